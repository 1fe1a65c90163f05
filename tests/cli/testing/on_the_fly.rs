//! `sennit test` against `sennit serve`.

use serde_json::json;

use super::{FILES, Folder, SENNIT, VENDING, assert_has, each};

const TEST: &str = "test m.snt --seed 1 --steps 600";

#[test]
fn a_model_passes_against_itself_and_a_seed_repeats_a_run() {
    let folder = Folder::model(VENDING);
    let [first, second] = [0, 1].map(|_| folder.served(0, TEST, "m.snt"));
    assert_eq!((&first["verdict"], &first["seed"]), (&json!("pass"), &json!(1)));
    assert_eq!(first["coverage"]["rules"], json!({"covered": 4, "total": 4}));
    assert_eq!(first["coverage"]["requirements"]["covered"], 1);
    assert_eq!(first["coverage"], second["coverage"]);
    assert!(first["tests"].as_u64() > Some(5));
}

#[test]
fn a_failure_is_shrunk_saved_and_replayed() {
    let folder = Folder::with_mutant(VENDING, "balance += v;", "balance += v % 0x1_0000_0000;");
    let report = folder.served(1, &format!("{TEST} --junit report.xml"), "mutant.snt");
    assert_eq!(report["trace"][0]["args"]["value"], 1u64 << 32);
    assert_eq!(each(&report["trace"], "action"), ["coin", "press"]);
    assert_has(&folder.read("report.xml"), &["<failure", "was refused"]);
    folder.served(0, "run failure-1.snt", "m.snt");
    std::fs::remove_file(folder.path("m.snt")).unwrap();
    folder.served(1, "run failure-1.snt", "mutant.snt");
}

#[test]
fn a_failure_shows_expected_and_actual() {
    let folder = Folder::with_mutant(VENDING, "a == balance", "a == balance + 1");
    let text = folder.text(
        1,
        &[
            "test",
            "m.snt",
            "--steps=600",
            "--seed=1",
            "--quiescence=20s",
            "--",
            SENNIT,
            "serve",
            "mutant.snt",
        ],
    );
    assert_has(&text, &["expected  refund(0)", "actual    refund(1)", "balance = 0", "seed 1"]);
}

#[test]
fn silence_is_an_output() {
    let folder = Folder::with_mutant(VENDING, "order == d", "false");
    let report = folder.served(1, TEST, "mutant.snt");
    assert_eq!(each(&report["trace"], "action"), ["coin", "press", "quiet"]);
    folder.served(1, "run failure-1.snt", "mutant.snt");
}

#[test]
fn a_saved_failure_carries_the_values_that_the_system_chooses() {
    let folder = Folder::with_mutant(FILES, "files[h] = data;", "files[h] = files[h] + data;");
    folder.served(0, TEST, "m.snt");
    let report = folder.served(1, TEST, "mutant.snt");
    assert_eq!(each(&report["trace"], "action"), ["open", "write", "write", "read"]);
    for seed in ["1", "2"] {
        folder.against(1, "run failure-1.snt", &[SENNIT, "serve", "mutant.snt", "--seed", seed]);
        folder.against(0, "run failure-1.snt", &[SENNIT, "serve", "m.snt", "--seed", seed]);
    }
}

#[test]
fn steering_reaches_what_chance_does_not() {
    let model = "input add(n: int); input check_sum -> bool;
        machine M {
          var sum: int = 0; var count: int = 0;
          on add(n) where n in 1..100_000 && count < 3 { sum += n; count += 1; }
          on check_sum { if sum == 234_567 { return true; } return false; }
        }";
    let folder = Folder::with_mutant(model, "return true", "return false");
    folder.served(1, TEST, "mutant.snt");
    folder.served(0, &format!("{TEST} --uniform"), "mutant.snt");
}

#[test]
fn a_purpose_steers_and_does_not_judge() {
    let folder = Folder::with_mutant(VENDING, "order = d;", "order = Tea;");
    let with = |purpose: &str| format!("{TEST} --purpose {purpose}");
    let report = folder.served(0, &with("coin(777);press(Tea);serve;refund"), "mutant.snt");
    assert!(report["fulfilled"].as_u64() > Some(0));
    folder.served(1, &with("coin;press(Coffee)"), "mutant.snt");
    let vain = folder.served(3, &with("coin(100);press(Tea);serve(Coffee)"), "m.snt");
    assert_has(vain["reason"].as_str().unwrap(), &["no test fulfilled the purpose"]);
    folder.served(3, &with("[false]"), "m.snt");
    let folder = Folder::with_mutant("input a -> bool; machine M = a*;", "a*", "(a/false)*");
    assert_eq!(folder.served(0, &with("a/true"), "mutant.snt")["fulfilled"], 0);
}

#[test]
fn hidden_choices_races_streams_and_bounds_never_fail_a_correct_system() {
    for model in [
        "input put(x: 0..3); output got(x: 0..3); internal lose;
         machine M { var q: Seq<0..3> = []; on put(x) where q.len() < 2 { q.push(x); }
           on lose where !q.is_empty() { q.remove(0); }
           on got(x) where !q.is_empty() && x == q[0] { q.remove(0); } }",
        "input start; input cancel; output finished;
         machine M { at Idle { on start { goto Busy; } }
           at Busy { on cancel { goto Idle; } on finished { goto Idle; } } accept at(Idle); }",
        "input flip -> bool; output tick; machine M { var b: bool = false; on tick; on flip { b = !b; return b; } }",
        "input add(n: int) -> int; machine M { var s: int = 0; on add(n) { s += n; return s; } bound s in 0..9; }",
        "input guess(n: int) -> bool; machine M { var secret: int; on guess(n) { return n < secret; } }",
        "input poke; output alarm; machine M = (poke; quiet; alarm)*;",
    ] {
        let folder = Folder::model(model);
        let report = folder.served(0, "test m.snt --seed 1 --steps 200", "m.snt");
        assert_eq!(report["coverage"]["rules"]["covered"], report["coverage"]["rules"]["total"]);
        folder.generate("-o suite.json");
        folder.served(0, "run suite.json", "m.snt");
    }
}

#[test]
fn an_error_state_of_the_model_is_a_failure_that_names_its_place() {
    let model = "input a; machine M { var n: int = 0; on a { n += 1; } invariant small: n < 3; }";
    let report = Folder::with_mutant(model, "n < 3", "true").served(1, TEST, "mutant.snt");
    assert_has(report["actual"].as_str().unwrap(), &["error in the model", "`small`"]);
}

#[test]
fn a_failure_or_a_broken_adapter_stops_the_other_jobs() {
    let model = "input a -> int; machine M = (a/1)*;";
    for (code, odd_one) in [(1, r#""$0" serve mutant.snt"#), (4, "true")] {
        let script = format!(r#"if mkdir first; then {odd_one}; else "$0" serve m.snt; fi"#);
        let folder = Folder::with_mutant(model, "/1", "/2");
        folder.against(
            code,
            "test m.snt --time-limit none --jobs 2",
            &["sh", "-c", &script, SENNIT],
        );
    }
}

#[test]
fn jobs_and_shards_share_the_work() {
    let report = Folder::model(VENDING).served(0, &format!("{TEST} --shard 2/3 --jobs 2"), "m.snt");
    assert!(report["steps"].as_u64() > Some(1000));
}

#[test]
fn serve_gives_an_output_that_leads_beyond_a_bound() {
    for hidden in ["", "on tau;"] {
        let folder = Folder::model(&format!(
            "input a; output b;
             machine M {{ var n: int = 0; bound n < 3;
               at Idle {{ on a {{ goto Busy; }} {hidden} }} at Busy {{ on b {{ n += 1; goto Idle; }} }} }}
             check sound: safe(M);"
        ));
        folder.served(0, "test m.snt --seed 1 --steps 50", "m.snt");
    }
}

#[test]
fn serve_goes_on_beyond_the_bounds_of_a_machine_without_internal_steps() {
    let model =
        "input a -> int; machine C { var n: int = 0; on a { n += 1; return n; } bound true; }
        machine M = C;";
    Folder::with_mutant(model, "true", "n < 3").served(0, "test m.snt --steps 20", "mutant.snt");
}

#[test]
fn shrinking_does_not_trade_a_failure_of_the_system_for_an_error_in_the_model() {
    let model = "input f(n: int) -> int; machine M { on f(n) where n >= 0 { return 1000 / n; } }";
    let folder = Folder::with_mutant(model, "1000 / n", "7");
    let report = folder.served(1, &format!("{TEST} --purpose f(500)"), "mutant.snt");
    assert_eq!(report["trace"], json!([{"action": "f", "args": {"n": 1}, "result": 7}]));
}

#[test]
fn a_real_is_shrunk_to_a_short_decimal() {
    let model = "input f(x: real) -> bool; machine M { on f { return true; } }";
    for (given, is_wrong, shrunk) in [
        ("0.8990234375", "x > 0.1 && x < 0.9", "0.5"),
        ("0.8990234375", "x > 0.885 && x < 0.9", "0.89"),
        ("1.0/3", "x > 0.3 && x < 0.4", "0.33"),
        ("-0.2509765625", "x > -0.3 && x < -0.2", "-0.26"),
        ("128.2509765625", "x > 7 && x != floor(x)", "7.2"),
    ] {
        let folder =
            Folder::with_mutant(model, "f { return true", &format!("f(x) {{ return !({is_wrong})"));
        let report = folder.served(1, &format!("{TEST} --purpose f({given})"), "mutant.snt");
        assert_eq!(report["trace"][0]["args"]["x"].to_string(), shrunk, "{is_wrong}");
    }
}

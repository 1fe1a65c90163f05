//! `sennit generate` and `sennit run`.

use std::collections::HashSet;
use std::fs;

use serde_json::{Value as Json, json};

use super::{FILES, Folder, VENDING, assert_has, each};

/// The steps of each test of `suite.json`.
fn tests(folder: &Folder) -> Vec<Vec<Json>> {
    let suite: Json = folder.read("suite.json").parse().unwrap();
    let tests = suite["tests"].as_array().unwrap().iter();
    tests.map(|test| test["steps"].as_array().unwrap().clone()).collect()
}

fn arguments(folder: &Folder, action: &str) -> HashSet<String> {
    let steps = tests(folder).into_iter().flatten().filter(|step| step["action"] == action);
    steps.map(|step| step["args"].to_string()).collect()
}

#[test]
fn every_method_and_format_passes_the_model_and_catches_a_mutant() {
    let folder = Folder::with_mutant(VENDING, "balance -= price(d);", "");
    for method in ["cover", "cover --tours", "random --tests 5", "exhaustive --max-depth 4"] {
        for file in ["suite.snt", "suite.json"] {
            let made = folder.generate(&format!("--method {method} -o {file}"));
            let ran = folder.served(0, &format!("run {file}"), "m.snt");
            assert_eq!((&ran["passed"], &ran["steps"]), (&made["tests"], &made["steps"]));
            folder.served(1, &format!("run {file}"), "mutant.snt");
        }
    }
}

#[test]
fn every_test_is_an_accepted_run_of_the_model() {
    let folder = Folder::model(VENDING);
    folder.generate("-o suite.snt");
    folder.json(0, &["explore", "suite.snt"]);
    let suite = folder.read("suite.snt");
    let both = format!("{VENDING}{}", &suite[suite.find("\nmachine").unwrap()..]);
    fs::write(folder.path("both.snt"), both).unwrap();
    let property = "equivalent(Suite, Suite || quiescent(Vending))";
    folder.json(0, &["check", "both.snt", "--that", property]);
}

#[test]
fn values_lie_on_both_sides_of_comparisons_and_at_the_limits() {
    let folder = Folder::model(
        "input a(n: int); input b(s: string); input c(r: 10..=5000);
         machine M { on a(n) { if n < 4242 { } } on b; on c; }",
    );
    folder.generate("-o suite.json");
    let numbers = arguments(&folder, "a");
    for n in [4241, 4242, 0, 1, -1, 127, -128, 255, 65535, i64::MIN.into(), i128::from(u64::MAX)] {
        assert!(numbers.contains(&format!(r#"{{"n":{n}}}"#)), "{n}");
    }
    let strings = arguments(&folder, "b");
    assert!(strings.contains(r#"{"s":""}"#) && strings.iter().any(|s| !s.is_ascii()));
    assert!(
        arguments(&folder, "c").is_superset(&[r#"{"r":10}"#.into(), r#"{"r":5000}"#.into()].into())
    );
}

#[test]
fn pairwise_has_every_pair_in_far_fewer_steps_than_all_combinations() {
    let fields: Vec<String> = (0..10).map(|i| format!("p{i}: bool")).collect();
    let folder = Folder::model(&format!("input a({}); machine M = a;", fields.join(", ")));
    folder.generate("--combine 2 -o suite.json");
    let rows: Vec<Json> = tests(&folder).into_iter().flatten().collect();
    for (i, j) in (0..10).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let pair = |row: &Json| [i, j].map(|at| row["args"][format!("p{at}")].as_bool());
        assert_eq!(rows.iter().map(pair).collect::<HashSet<_>>().len(), 4);
    }
    assert!(rows.len() < 40, "{}", rows.len());
}

#[test]
fn tests_carry_values_and_branch() {
    let folder = Folder::with_mutant(FILES, "files[h] = data;", "");
    for file in ["suite.snt", "suite.json"] {
        folder.generate(&format!("-o {file}"));
        folder.served(0, &format!("run {file}"), "m.snt");
        folder.served(1, &format!("run {file}"), "mutant.snt");
    }
    assert_has(&folder.read("suite.snt"), &["open/?open_1", "open_1.unwrap()"]);
    let folder = Folder::model(
        "enum Reply { Token(int, string), Busy } input ask -> Reply; input use(n: int); output a; output b;
         scenario M { do ask/?r; if r is Token(n, _) { do use(n); do (a & b); do use(n + 1); } }",
    );
    folder.generate("-o suite.snt");
    assert_has(&folder.read("suite.snt"), &["| ask/Busy", "; b\n", "; a )"]);
    folder.served(0, "run suite.snt", "m.snt");
}

#[test]
fn what_is_not_covered_has_its_reason() {
    let folder = Folder::model(
        "input a(n: int); input b; input c;
         machine M { var lost: bool = false;
           on a(n) where n > 0 { if n < 0 { cover \"never\"; } }
           on b { lost = true; }
           on c { assert false, \"broken\"; }
           accept !lost; }",
    );
    let text = folder.text(0, &["generate", "m.snt", "-o", "suite.snt"]);
    assert_has(
        &text,
        &["1/3 rules", "\"never\" at m.snt:3: it is unreachable", "accepting state", "broken"],
    );
}

#[test]
fn a_limit_is_inconclusive_and_an_empty_suite_is_an_error() {
    let folder = Folder::model(
        "input a; machine Never { on a; accept false; }
         machine M { var n: int = 0; on a { n += 1; if n == 300 { cover \"far\"; } } }",
    );
    let made = folder.generate("-o suite.snt");
    assert_eq!(made["coverage"]["requirements"]["covered"], 1);
    assert!(made["tests"].as_u64() < Some(5), "a deep test takes the steps before it along");
    folder.json(3, &["generate", "m.snt", "--max-states", "20", "-o", "suite.snt"]);
    folder.json(3, &["generate", "m.snt", "--method", "exhaustive", "-o", "suite.snt"]);
    let report = folder.json(2, &["generate", "m.snt", "-m", "Never", "-o", "empty.snt"]);
    assert_eq!(each(&report["errors"], "code"), ["E0008"]);
    assert!(!folder.path("empty.snt").exists());
    folder.json(2, &["generate", "m.snt", "-o", "m.snt"]);
}

#[test]
fn an_end_beyond_the_limits_is_not_called_impossible() {
    let folder = Folder::model(
        "input a; input b; input c;
         machine Far { var n: int = 0; on a { n += 1; } accept n == 30; }
         machine M { var n: int = 0; on c where n == 0; on b where n == 0 { n = 30; }
           on a where n > 0 { n -= 1; } accept n == 0; }",
    );
    for choice in
        ["-mM", "-mFar", "-mFar --method random --tests 1 --length 1", "-mM --method exhaustive"]
    {
        let command = format!("generate m.snt -o suite.snt --max-states 9 --max-depth 3 {choice}");
        let report = folder.json(3, &command.split(' ').collect::<Vec<_>>());
        assert_has(report["reason"].as_str().unwrap(), &["cut short"]);
    }
    assert_eq!(folder.generate("-o suite.snt")["coverage"]["rules"]["covered"], 3);
}

#[test]
fn a_purpose_picks_the_tests_and_the_model_ends_them() {
    let folder = Folder::model(VENDING);
    folder.generate("--purpose coin(200);press(Tea) -o suite.json");
    let [test] = &tests(&folder)[..] else { panic!("there is one test") };
    assert_eq!(each(&json!(test), "action"), ["coin", "press", "serve", "refund"]);
}

#[test]
fn shards_and_jobs_run_each_test_once() {
    let folder = Folder::model(VENDING);
    folder.generate("--method random --tests 7 -o suite.snt");
    let shard = |n| {
        folder.served(0, &format!("run suite.snt --shard {n}/2 --jobs 2 --junit {n}.xml"), "m.snt")
    };
    assert_eq!(each(&shard(1)["tests"], "name"), ["t1", "t3", "t5", "t7"]);
    assert_eq!(each(&shard(2)["tests"], "name"), ["t2", "t4", "t6"]);
    assert_eq!(folder.read("2.xml").matches("<testcase").count(), 3);
}

#[test]
fn the_first_version_of_both_formats_still_runs() {
    let snt = "\u{feff}// sennit-suite 1\r\ninput ask -> int; input tell(n: int); output a; output b;\r\n\
        machine t1 = ask/?n [n > 0]; tell(n);\r\n  ( a; quiet\r\n  | b );\r\nmachine Suite = t1;\r\n";
    let json = r#"{"format":"sennit-suite","version":1,
        "declarations":"input ask -> int; input tell(n: int); output a; output b;",
        "tests":[{"name":"t1","steps":[
          {"action":"ask","args":{},"bind":{"result":"n"},"where":"n > 0"},
          {"action":"tell","args":{},"computed":{"args":{"n":"n"}}},
          {"branches":[[{"action":"a"},{"action":"quiet"}],[{"action":"b"}]]}]}]}"#;
    let model =
        "input ask -> int; input tell(n: int); output a; output b; machine M = ask/5; tell(5); a;";
    let folder = Folder::with_mutant(model, "; a;", "; a; a;");
    for (file, text) in [("suite.snt", snt), ("suite.json", json)] {
        fs::write(folder.path(file), text).unwrap();
        assert_eq!(folder.served(0, &format!("run {file}"), "m.snt")["steps"], 3);
        folder.served(1, &format!("run {file}"), "mutant.snt");
    }
}

#[test]
fn a_file_that_is_no_suite_is_refused() {
    let start =
        r#"{"format":"sennit-suite","version":1,"declarations":"input a(n: int);","tests":"#;
    for (text, problem) in [
        (VENDING, "first line"),
        ("// sennit-suite 2\n", "version 2"),
        ("// sennit-suite 1\ninput a;\nmachine t1 = a;\nmachine t2 = a", "cut short"),
        ("// sennit-suite 1\ninput a;\nmachine t1 = b;\nmachine Suite = t1;", "suite:3"),
        (start, "EOF"),
        (&format!("{start}[]}}"), "no tests"),
        (
            &format!(r#"{start}[{{"name":"t","steps":[{{"action":"a","args":{{"n":true}}}}]}}]}}"#),
            "tests[0].steps[0]",
        ),
    ] {
        let run = Folder::with(&[("suite", text)]).run(&["run", "suite", "--", "cat"]);
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, &[problem]);
    }
}

#[test]
fn no_part_of_a_suite_goes_unread() {
    let json = |test: &str| {
        let start = r#""format":"sennit-suite","version":1"#;
        let declarations = r#""declarations":"input a(n: int) -> int; input b;""#;
        format!(r#"{{{start},{declarations},"tests":[{{"name":"t",{test}}}]}}"#)
    };
    let step = |fields: &str| json(&format!(r#""steps":[{{{fields}}}]"#));
    let snt =
        |end: &str| format!("// sennit-suite 1\ninput a;\nmachine t1 = a;\nmachine Suite = {end}");
    for (text, problem) in [
        (step(r#""action":"a","reslt":7"#), r#"no field "reslt""#),
        (step(r#""action":"a","args":[1]"#), "expected an object"),
        (step(r#""action":"a","computed":{"args":{"m":"1"}}"#), r#"no parameter "m""#),
        (step(r#""action":"a","computed":{"result":7}"#), "expected a string"),
        (step(r#""action":"a","where":false"#), "expected a string"),
        (step(r#""action":"b","result":1"#), "`b` has no result"),
        (step(r#""branches":[]"#), "no branches"),
        (step(r#""action":"b","branches":[[{"action":"b"}]]"#), "must stand alone"),
        (step(r#""idle":[{"action":"b"}],"where":"false""#), "must stand alone"),
        (json(r#""steps":[]"#), "the test `t` has no steps"),
        (step(r#""branches":[[],[]]"#), "the test `t` has no steps"),
        (snt("t1;").replace("t1 = a", "t1 = [true]"), "the test `t1` has no steps"),
        (snt("t1;").replace("t1 = a", "t1(n: int) = a [n > 0]"), "`t1` has parameters"),
        (json(r#""steps":[{"action":"b"}],"queit":true"#), "queit"),
        (snt("t1 | (a; a);"), "only name tests"),
        (snt("t1; a;"), "only name tests"),
        (snt("t1;\n  machine t2 = a;"), "must come last"),
    ] {
        let run = Folder::with(&[("suite", &text)]).run(&["run", "suite", "--", "cat"]);
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, &[problem]);
    }
}

#[test]
fn a_state_with_many_fresh_values_counts_as_many_states() {
    let folder = Folder::model(
        "input open -> int;
         machine M {
           var held: Set<int> = {};
           on open where held.len() < 15 { choose h: int where !(h in held); held.insert(h); return h; }
         }",
    );
    let made = folder.generate("--max-states 125 -o suite.snt");
    assert_eq!(made["coverage"]["steps"]["partial"], true);
}

#[test]
fn a_test_that_ends_in_a_stream_of_outputs_ends() {
    let suite = "// sennit-suite 1\noutput tick;\nmachine t1 = (tick)*;\nmachine Suite = t1;\n";
    let folder = Folder::with(&[("s.snt", suite), ("m.snt", "output tick; machine M = tick*;")]);
    assert_eq!(folder.served(0, "run s.snt", "m.snt")["passed"], 1);
}

#[test]
fn code_after_the_last_step_of_a_scenario_is_covered() {
    let folder = Folder::model(
        "input a(n: int); scenario M { do a(?n); if n == 4242 { cover \"rare\"; } else { cover \"usual\"; } }",
    );
    let made = folder.generate("-o suite.snt");
    assert_eq!(made["coverage"]["requirements"], json!({"covered": 2, "total": 2, "sure": 2}));
    assert_has(&folder.read("suite.snt"), &["a(4242)"]);
    let tested = folder.served(0, "test m.snt --seed 1 --steps 100", "m.snt");
    assert_eq!(tested["coverage"]["requirements"]["covered"], 2);
}

#[test]
fn max_states_sets_how_much_of_an_endless_model_is_covered() {
    let folder = Folder::model(
        "input a -> int; input b -> int;
         machine M { var x: int = 0; var y: int = 0; on a { x += 1; return x; } on b { y += 1; return y; } }",
    );
    let steps = &folder.generate("--max-states 150 --tours -o suite.snt")["coverage"]["steps"];
    assert_eq!(*steps, json!({"covered": 300, "total": 300, "sure": 300, "partial": true}));
}

#[test]
fn run_takes_defines_and_an_empty_shard_is_no_pass() {
    let suite =
        "// sennit-suite 1\nconst N = 1; input a -> int;\nmachine t1 = a/N;\nmachine Suite = t1;\n";
    let folder = Folder::with(&[("s.snt", suite), ("m.snt", "input a -> int; machine M = a/2;")]);
    folder.served(1, "run s.snt", "m.snt");
    folder.served(0, "run s.snt -D N=2", "m.snt");
    let empty = folder.served(3, "run s.snt --shard 2/2", "m.snt");
    assert_has(empty["reason"].as_str().unwrap(), &["nothing was run"]);
    folder.served(0, "run s.snt -D N=2 --jobs 3", "m.snt");
}

#[test]
fn only_a_suite_is_replaced() {
    let folder = Folder::with(&[("m.snt", VENDING), ("own.snt", VENDING), ("own.json", "{}")]);
    for file in ["own.snt", "own.json"] {
        let before = folder.read(file);
        folder.json(2, &["generate", "m.snt", "-o", file]);
        folder.served(2, &format!("test m.snt -o {file}"), "m.snt");
        assert_eq!(folder.read(file), before);
    }
    for file in ["suite.snt", "suite.json", "suite.snt", "suite.json"] {
        folder.generate(&format!("--method random --tests 1 -o {file}"));
    }
}

#[test]
fn two_parameters_get_the_same_value() {
    let model = "input link(a: int, b: int) -> bool; input tag(a: string, b: string) -> bool;
        machine M { on link(a, b) where a > 900 && b < 7000 { return true; } on tag(a, b) { return true; } }";
    for rule in ["7000 { return true", "b) { return true"] {
        let folder = Folder::with_mutant(model, rule, &rule.replace("true", "a != b"));
        for seed in 1..4 {
            folder.json(0, &["generate", "m.snt", "--seed", &seed.to_string(), "-o", "suite.snt"]);
            folder.served(1, "run suite.snt", "mutant.snt");
            folder.served(1, &format!("test m.snt --seed {seed} --steps 100"), "mutant.snt");
        }
    }
}

#[test]
fn a_queue_without_a_capacity_gets_a_suite_of_modest_depth() {
    let folder = Folder::model(
        "input push(n: int); input pop -> int;
         machine M { var q: Seq<int> = []; on push(n) { q.push(n); }
           on pop where !q.is_empty() { let n = q[0]; q.remove(0); return n; } }",
    );
    let steps = &folder.generate("-o suite.snt")["coverage"]["steps"];
    assert_eq!(steps["covered"], steps["total"]);
    assert!((50..250).contains(&steps["total"].as_u64().unwrap()), "{steps}");
}

#[test]
fn an_end_behind_a_step_that_cannot_be_followed_is_not_called_impossible() {
    // The purpose keeps the search for goals away from that step.
    let folder = Folder::model(
        "input a; input b; fn f(n: int) -> int = f(n + 1);
         machine M { at I { on a { goto P; } } at P { on b where f(0) > 0 { goto Q; } } at Q { }
           accept at(Q); }",
    );
    let report = folder.json(3, &["generate", "m.snt", "--purpose", "a", "-o", "suite.json"]);
    assert_has(report["reason"].as_str().unwrap(), &["calls nest"]);
}

#[test]
fn a_start_that_a_bound_has_cut_gives_no_test_and_no_pass() {
    let model = "output o;
        machine M { var n: int = 0; on tau where n < 5 { n += 1; } on o where n == 5 { n = 6; } bound n < 3; }";
    let folder = Folder::with_mutant(model, "bound n < 3;", "");
    let report = folder.json(2, &["generate", "m.snt", "--method=exhaustive", "-o", "suite.snt"]);
    assert_has(report["errors"][0]["message"].as_str().unwrap(), &["beyond its bounds"]);
    assert_eq!(folder.served(3, "test m.snt --steps 10", "mutant.snt")["steps"], 0);
}

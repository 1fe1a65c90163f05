//! `sennit simulate`, with its commands from a file.

use std::fs::{self, File};

use serde_json::{Value as Json, json};

use crate::{Folder, ROOT, assert_has, each};

const TILL: &str = "
input coin(value: int); input buy; output serve; internal jam;
machine Till {
  var paid: int = 0;
  at Idle {
    on coin(v) where v > 0 && v <= 200 { paid += v; }
    on buy where paid >= 150 { paid -= 150; goto Busy; }
  }
  at Busy { on serve { assert paid < 100; goto Idle; } on jam { goto Idle; } }
}";

const SECRET: &str = "
input below(n: int) -> bool; output tell(n: int); internal grow;
machine Secret {
  var secret: int;
  init { require secret in 0..100; }
  on below(n) { return secret < n; }
  on tell(n) where n == secret;
  on grow where all(secret > x for x in [3, 5]) { choose more: int where more > 7; secret += more; }
}";

impl Folder {
    /// All that a simulation prints for some commands. It must end with this code.
    #[track_caller]
    fn simulate(&self, code: i32, arguments: &[&str], commands: &str) -> String {
        fs::write(self.path("commands"), commands).unwrap();
        let mut command = self.command(&[&["simulate", "--seed=1"], arguments].concat());
        let output = command.stdin(File::open(self.path("commands")).unwrap()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{text}");
        text
    }
}

#[test]
fn it_lists_steps_with_their_constraints_and_undoes_them() {
    let commands = "\u{feff}coin(100)\r\n# a comment\r\n\r\ncoin(7);\r\nUNDO\r\n?coin(25 * 2)\r\n";
    let text = Folder::model(TILL).simulate(0, &["m.snt", "--json"], commands);
    let report: Json = text.parse().unwrap();
    let coin = |value| json!({"action": "coin", "args": {"value": value}});
    assert_eq!(report["trace"], json!([coin(100), coin(50)]));
    assert_eq!(report["state"]["variables"], json!({"at": "Idle", "paid": "150"}));
    assert_eq!(each(&report["enabled"], "label"), ["coin(value)", "buy"]);
    assert_eq!(report["enabled"][0]["guard"], json!(["value >= 1", "value <= 200"]));
}

#[test]
fn it_says_why_a_step_is_not_enabled() {
    let folder = Folder::model(TILL);
    let reasons = [
        "m.snt:6: `v <= 200` is false, with v = 201",
        "m.snt:7: `paid >= 150` is false, with paid = 0",
        "m.snt:9: `serve` is a rule at Busy, and the machine is at Idle",
    ];
    assert_has(&folder.simulate(1, &["m.snt"], "coin(201)\nwhy"), &reasons);
    let slice = folder.simulate(0, &["m.snt", "-m", "Till || (coin(5); buy)"], "why coin(6)");
    assert_has(&slice, &["coin(6) is not enabled", "refuses it", "`coin(5)` does not match"]);
    let far = Folder::model(
        "input a; input b; machine M { at P { on b; } at Q { on a; } at R { on a; } at S { on a; } }",
    );
    let summary = "it has rules at Q, R, S, and the machine is at P";
    assert_has(&far.simulate(0, &["m.snt"], "why a"), &[summary]);
}

#[test]
fn a_hidden_value_stays_symbolic_until_the_run_shows_it() {
    let commands = "below(2)/true\nwhy grow\nundo\nbelow(40)/false\nwhy tell(39)\ntell(40)";
    let parts = [
        "`all(secret > x for x in [3, 5])` is false",
        "where secret >= 40, where secret <= 99",
        " >= 8)",
        "tell(39) is not enabled",
        "state: secret = 40\n",
    ];
    assert_has(&Folder::model(SECRET).simulate(0, &["m.snt"], commands), &parts);
}

#[test]
fn a_script_with_a_mistake_ends_with_code_2() {
    let folder = Folder::model(SECRET);
    for (commands, message) in [
        ("frob", "neither a command nor an action"),
        ("tell(true)", "expected `int`"),
        ("99", "there is no step 99"),
        ("undo", "no step to undo"),
        ("random many", "takes a number"),
        ("below(5)", "none was taken"),
        ("below(5)\ntell", "none was taken"),
    ] {
        assert_has(&folder.simulate(2, &["m.snt"], commands), &[message]);
    }
    assert_has(&folder.simulate(0, &["m.snt"], "below(5)\n2"), &["step 1: below(5)/"]);
}

#[test]
fn a_saved_random_run_is_a_run_of_the_model_in_every_notation() {
    let [locker, scenarios] =
        ["examples/locker.snt", "tests/cases/scenarios.snt"].map(|file| format!("{ROOT}/{file}"));
    let folder = Folder::with(&[
        ("m.snt", SECRET),
        ("t.csv", "table Bell\n?push,T,\n?pull,,T\n!ring,X,\n"),
        ("g.dot", r#"digraph { __start0 -> p; p -> q [label="a b/1"]; q -> p [label="c/0"]; }"#),
    ]);
    for subject in [
        &["m.snt"][..],
        &["t.csv"],
        &["g.dot"],
        &[&locker, "-m", "Locker || SecondAttempt"],
        &[&scenarios, "-m", "Files || Session(3)"],
    ] {
        let command = [&["simulate", "--seed=2", "--steps=5", "-o", "run.snt"], subject].concat();
        let trace = folder.json(0, &command)["trace"].take();
        assert_eq!(folder.json(0, &command)["trace"], trace, "the seed decides the run");
        let steps = trace.as_array().unwrap();
        assert!(steps.len() >= 2, "{subject:?}");
        let visible = steps.iter().filter(|step| step["internal"].is_null()).count();
        assert_eq!(folder.json(0, &["explore", "run.snt"])["steps"], visible);
        assert_has(&folder.text(0, &["check", "run.snt"]), &["replay: holds"]);
    }
}

#[test]
fn a_saved_run_into_an_error_fails_its_check() {
    let folder = Folder::model(TILL);
    let commands = "coin(200)\ncoin(60)\nbuy\nserve\nsave run.snt";
    assert_has(&folder.simulate(1, &["m.snt"], commands), &["error state"]);
    assert_has(&folder.text(1, &["check", "run.snt"]), &["replay: fails", "paid < 100"]);
}

#[test]
fn saving_replaces_no_model_and_writes_nothing_that_would_not_load() {
    let graph = r#"digraph { __start0 -> p; p -> p [label="a`b/1"]; }"#;
    let folder = Folder::with(&[("m.snt", TILL), ("other.snt", SECRET), ("g.dot", graph)]);
    let refusals = folder.simulate(2, &["m.snt"], "save m.snt\nsave other.snt\nsave run.txt");
    assert_has(&refusals, &["an input", "other than a saved run", "must end in .snt"]);
    assert_eq!([folder.read("m.snt"), folder.read("other.snt")], [TILL, SECRET]);
    assert_has(&folder.simulate(2, &["g.dot"], "1\nsave run.snt"), &["backtick"]);
    assert!(!folder.path("run.snt").exists());
}

#[test]
fn a_saved_run_of_any_behaviour_loads() {
    let folder = Folder::model("input a; internal lose; machine Bad { on a { assert false; } }");
    folder.text(1, &["simulate", "m.snt", "-m", "lose; Bad; // why", "--steps=2", "-o", "r.snt"]);
    assert_has(&folder.text(1, &["check", "r.snt"]), &["assert false"]);
}

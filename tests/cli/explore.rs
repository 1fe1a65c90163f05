//! `sennit explore`: its summary and its graphs.

use serde_json::{Value as Json, json};

use crate::{Folder, ROOT, assert_has, each};

const DIAL: &str = "\
input up; input down; input kick;
machine Dial {
  var n: 0..4 = 0;
  on up { n += 1; }
  on down where n > 0 { n -= 1; }
  on kick where n > 7;
  accept n == 0;
}
";

const PURSE: &str = "\
input put(amount: int); output pay(amount: int);
machine Purse {
  var amount: int = 0;
  on put(n) where n >= 0 { amount += n; }
  on pay(n) where 0 < n && n <= amount { amount -= n; }
}
";

fn graph(folder: &Folder, code: i32, flags: &[&str]) -> Json {
    folder.text(code, &[&["explore", "m.snt", "-o", "g.json"], flags].concat());
    folder.read("g.json").parse().unwrap()
}

#[test]
fn it_goes_on_past_an_error_and_reports_the_first() {
    let mut report = Folder::model(DIAL).json(1, &["explore", "m.snt"]);
    let fields = report.as_object_mut().unwrap();
    assert!(fields.remove("seconds").unwrap().is_number());
    assert_has(fields.remove("reason").unwrap().as_str().unwrap(), &["0..4"]);
    let up = json!({"action": "up", "args": {}});
    let expected = json!({
        "verdict": "error", "states": 4, "steps": 7, "subsumed": 0, "accepting": 1, "errors": 1,
        "depth": 3, "bounded": false, "unfinished": null, "trace": [up, up, up, up],
        "unfired": [{"machine": "Dial", "rule": "kick where n > 7", "file": "m.snt", "line": 6}],
        "questions": 0, "solver_calls": 0, "generalised": false, "complete_depth": null, "growing": [],
    });
    assert_eq!(report, expected);
}

#[test]
fn text_lists_the_rules_that_never_fired_once_the_search_is_complete() {
    let folder = Folder::model(DIAL);
    assert_has(
        &folder.text(1, &["explore", "m.snt"]),
        &[
            "Dial: error",
            "4 states (1 accepting), 7 steps",
            "m.snt:6: kick where n > 7",
            "m.snt:4:",
        ],
    );
    assert!(!folder.text(3, &["explore", "m.snt", "--max-depth=1"]).contains("never fired"));
}

#[test]
fn a_graph_holds_error_states() {
    let graph = graph(&Folder::model(DIAL), 1, &[]);
    assert_eq!(graph["states"][3]["variables"], json!([{"name": "n", "value": "3"}]));
    assert_has(graph["states"][4]["error"].as_str().unwrap(), &["0..4"]);
    assert_eq!(each(&graph["steps"], "direction").len(), 7);
}

#[test]
fn a_symbolic_graph_has_only_maximal_states_in_the_models_names() {
    let graph = graph(&Folder::model(PURSE), 0, &[]);
    assert_eq!(graph["starts"], json!([0]));
    let state = json!({
        "id": 0, "accepting": true, "error": null, "position": [],
        "variables": [{"name": "amount", "value": "amount"}], "constraint": ["amount >= 0"],
    });
    assert_eq!(graph["states"], json!([state]));
    let steps = graph["steps"].as_array().unwrap();
    assert_eq!(steps.len(), 2);
    assert_eq!(steps[0]["label"], json!({"action": "put", "args": {"amount": "amount'"}}));
    assert_eq!(steps[0]["guard"], json!(["amount' >= 0"]));
    assert!(steps[1]["guard"].as_array().unwrap().contains(&json!("amount' <= amount")));
}

#[test]
fn a_step_into_a_wider_state_is_marked() {
    let folder = Folder::model(
        "input up; machine M { var n: int; init { require n >= 0; } on up where n < 9 { n += 1; } }",
    );
    assert_eq!(graph(&folder, 0, &[])["steps"][0]["subsumed"], true);
}

#[test]
fn a_search_that_is_cut_short_writes_what_it_has() {
    let graph = graph(&Folder::model(DIAL), 3, &["--max-states=2"]);
    assert_eq!(graph["states"].as_array().unwrap().len(), 2);
}

#[test]
fn a_written_graph_reads_back_the_same() {
    let (folder, model) = (Folder::with(&[]), format!("{ROOT}/benches/models/twophase.snt"));
    for file in ["g.dot", "g.aut"] {
        folder.text(0, &["explore", &model, "-D", "N=3", "-o", file]);
        let report = folder.json(0, &["explore", file]);
        assert_eq!([&report["states"], &report["steps"]], [288, 1145]);
    }
    folder.text(0, &["refine", "g.dot", "g.aut"]);
    folder.text(0, &["refine", "g.aut", "g.dot"]);
}

#[test]
fn a_mealy_machine_is_written_as_one() {
    let dot = r#"digraph { a -> b [label="x / \"1\""]; b -> a [label="x / a/b"] }"#;
    let folder = Folder::with(&[("in.dot", dot)]);
    folder.text(0, &["explore", "in.dot", "-o", "out.dot"]);
    folder.text(0, &["refine", "in.dot", "out.dot"]);
    folder.text(0, &["refine", "out.dot", "in.dot"]);
}

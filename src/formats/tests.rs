//! What is written, and that it reads back.

use std::io;

use serde_json::{Value, json};

use super::import::testing::outline;
use super::*;
use crate::model::Direction::{self, Input, Internal, Output};

const AWKWARD: [&str; 16] = [
    "i",
    "tau",
    "a/b",
    "/",
    "say \"a\", b)",
    "\"",
    "\\",
    "\\\"",
    "\\n\\N",
    "&amp; &#47;",
    "  a\t",
    "a?",
    "!a",
    "<b>|é",
    "r(1)",
    "\u{a0}",
];

fn label(direction: Direction, action: &str, result: Option<&str>) -> DrawnLabel {
    DrawnLabel {
        action: action.into(),
        direction,
        text: format!("`{action}`"),
        result: result.map(String::from),
        guard: Vec::new(),
        json: json!({"action": action, "args": {}}),
    }
}

/// Two states, with a step from the second, which is the start, to the first for each label.
fn drawing(labels: impl IntoIterator<Item = DrawnLabel>) -> Drawing {
    let step = |label: DrawnLabel| DrawnStep {
        source: 1,
        target: 0,
        label: label.into(),
        subsumed: false,
    };
    Drawing {
        states: vec![DrawnState::default(); 2],
        starts: vec![1],
        steps: labels.into_iter().map(step).collect(),
        ..Drawing::default()
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn through_dot(drawing: &Drawing) -> Vec<String> {
    outline(read_dot, &written(|out| write_dot(drawing, out)))
}

fn through_aut(drawing: &Drawing) -> Vec<String> {
    outline(read_aut, &written(|out| write_aut(drawing, out)))
}

#[test]
fn any_action_reads_back_with_its_direction() {
    for name in AWKWARD {
        for (direction, read) in [
            (Input, format!("in:{name}")),
            (Output, format!("out:{name}")),
            (Internal, "internal:tau".into()),
        ] {
            let drawing = drawing([label(direction, name, None)]);
            assert_eq!(through_dot(&drawing), ["s1", &format!("s1 {read} s0")]);
            assert_eq!(through_aut(&drawing), ["1", &format!("1 {read} 0")]);
        }
    }
}

#[test]
fn any_mealy_machine_reads_back_from_dot() {
    let long = "\\\"é&".repeat(9000);
    let texts = AWKWARD.into_iter().chain(["\na\r\nb\n", &long]);
    for (input, output) in texts.flat_map(|text| [(text, text), (text, "")]) {
        let drawing = drawing([label(Input, input, Some(output))]);
        assert_eq!(through_dot(&drawing), ["s1", &format!("s1 {input}={output} s0")]);
    }
}

#[test]
fn a_line_break_does_not_break_an_aut_file() {
    let drawing = drawing([label(Input, "a\r\nb", None)]);
    assert_eq!(through_aut(&drawing), ["1", r"1 in:a\r\nb 0"]);
}

#[test]
fn several_starts_read_back_behind_internal_steps() {
    let mut drawing = drawing([label(Output, "a", None)]);
    drawing.starts = vec![0, 1];
    let aut = "des (2, 3, 3)\n(2, \"tau\", 0)\n(2, \"tau\", 1)\n(1, \"!a\", 0)\n";
    assert_eq!(written(|out| write_aut(&drawing, out)), aut);
    let dot = ["__start", "s1 out:a s0", "__start internal:tau s0", "__start internal:tau s1"];
    assert_eq!(through_dot(&drawing), dot);
}

fn symbolic() -> Drawing {
    let get = DrawnLabel {
        text: "get(k)".into(),
        guard: vec!["k > 0".into(), "k < n".into()],
        ..label(Input, "get", Some("7"))
    };
    let mut drawing = drawing([get, label(Internal, "drop", None)]);
    drawing.steps[0].subsumed = true;
    drawing.states[0].error = Some("overflow".into());
    drawing.states[1] = DrawnState {
        accepting: true,
        error: None,
        variables: vec![("size".into(), "n".into())],
        position: vec!["S: after a (1:5)".into()],
        constraint: vec!["n > 1".into()],
    };
    drawing
}

#[test]
fn dot_shows_states_constraints_and_subsumption() {
    let expected = r#"digraph {
  node [shape=box, style=rounded];
  s0 [label="s0\nerror: overflow\l", color=red, fillcolor=mistyrose, style="rounded,filled"];
  s1 [label="s1\nsize = n\lS: after a (1:5)\lwhere n > 1\l", peripheries=2];
  __start0 [label="", shape=point];
  __start0 -> s1;
  s1 -> s0 [label="?get(k) -> 7 [k > 0 &amp;&amp; k < n]", style=dashed];
  s1 -> s0 [label="tau", xlabel="drop"];
}
"#;
    assert_eq!(written(|out| write_dot(&symbolic(), out)), expected);
}

#[test]
fn json_holds_the_whole_drawing() {
    let text = written(|out| write_json(&symbolic(), out));
    let expected = json!({
        "format": "sennit-graph", "version": 1, "starts": [1],
        "states": [
            {"id": 0, "accepting": false, "error": "overflow", "variables": [],
             "position": [], "constraint": []},
            {"id": 1, "accepting": true, "error": null,
             "variables": [{"name": "size", "value": "n"}],
             "position": ["S: after a (1:5)"], "constraint": ["n > 1"]},
        ],
        "steps": [
            {"source": 1, "target": 0, "label": {"action": "get", "args": {}},
             "direction": "input", "guard": ["k > 0", "k < n"], "subsumed": true},
            {"source": 1, "target": 0, "label": {"action": "drop", "args": {}},
             "direction": "internal", "guard": [], "subsumed": false},
        ],
    });
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
}

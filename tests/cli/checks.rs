//! `sennit check`: which checks run, and what it says of them.

use serde_json::json;

use crate::{Folder, assert_has, each};

const TANK: &str = "\
input fill(litres: int) -> int;
output alarm;
internal settle;
machine Tank {
  var level: int = 0;
  at Still { on fill(n) where n == 7 { level += n; goto Foaming; return level; } }
  at Foaming { on settle { goto Full; } }
  at Full { on alarm { level += level; } }
  invariant fits: level <= 10;
}
machine Idle = [true];
check fills: possible(Tank, fill);
check holds_water: safe(Tank);
check leaks: !safe(Tank);
";

#[test]
fn a_failure_shows_each_step_and_the_line_that_broke() {
    let text = Folder::model(TANK).text(1, &["check", "m.snt", "holds_water"]);
    let (headline, rest) = text.split_once('\n').unwrap();
    assert!(headline.starts_with("holds_water: fails (3 states, "), "{headline}");
    let expected = "
     start                at = Still, level = 0
  1  input     fill(7)/7  at: Still → Foaming, level: 0 → 7
  2  internal  settle     at: Foaming → Full
  3  output    alarm      level: 7 → 14

  error: the invariant `fits` is broken
   --> m.snt:9:19
    |
  9 |   invariant fits: level <= 10;
    |                   ^^^^^^^^^^^

";
    assert_eq!(rest, expected);
}

#[test]
fn json_has_every_field_and_marks_internal_steps() {
    let mut report = Folder::model(TANK).json(1, &["check", "m.snt", "holds_water"]);
    let check = report["checks"][0].as_object_mut().unwrap();
    for measure in ["seconds", "questions", "solver_calls"] {
        assert!(check.remove(measure).unwrap().is_number());
    }
    let expected = json!({"checks": [{
        "name": "holds_water", "verdict": "fails", "reason": "the invariant `fits` is broken",
        "bounded": false, "states": 3, "run": null, "warnings": [],
        "generalised": false, "invariant": null, "complete_depth": null, "growing": [],
        "trace": [
            {"action": "fill", "args": {"litres": 7}, "result": 7},
            {"action": "settle", "args": {}, "internal": true},
            {"action": "alarm", "args": {}},
        ],
    }]});
    assert_eq!(report, expected);
}

#[test]
fn witnesses_and_expected_failures_are_brief() {
    assert_has(
        &Folder::model(TANK).text(1, &["check", "m.snt"]),
        &[
            "witness: matches after fill(7)/7\n",
            "as expected, after fill(7)/7; settle; alarm: the invariant `fits` is broken\n",
            "3 checks: 2 hold, 1 fails\n",
        ],
    );
}

#[test]
fn a_failure_without_a_trace_says_what_was_not_found() {
    for (property, reason) in [
        ("!safe(Idle)", "the check is negated, but no error state is reachable"),
        ("nonempty([false])", "no accepting state is reachable"),
        ("possible(Idle, alarm)", "no run matches the pattern"),
    ] {
        let (folder, arguments) = (Folder::model(TANK), ["check", "m.snt", "--that", property]);
        let check = &folder.json(1, &arguments)["checks"][0];
        assert_eq!((&check["reason"], &check["trace"]), (&json!(reason), &json!([])));
        assert_has(&folder.text(1, &arguments), &[reason]);
    }
}

#[test]
fn the_arguments_pick_the_checks() {
    let graph = "des (0,1,2)\n(0,a,1)";
    let bare = TANK.split_once("check").unwrap().0;
    let folder = Folder::with(&[("m.snt", TANK), ("bare.snt", bare), ("g.aut", graph)]);
    let cases: [(&[&str], i32, &[&str]); 6] = [
        (&["m.snt"], 1, &["fills", "holds_water", "leaks"]),
        (&["m.snt", "leaks", "fills"], 0, &["leaks", "fills"]),
        (&["m.snt", "-m", "Tank || fill"], 0, &["safe(Tank || fill)"]),
        (&["m.snt", "--that", "deadlock_free(Idle)"], 1, &["deadlock_free(Idle)"]),
        (&["bare.snt"], 0, &["safe(Idle)"]),
        (&["g.aut"], 0, &["safe(g)"]),
    ];
    for (arguments, code, names) in cases {
        let report = folder.json(code, &[&["check"], arguments].concat());
        assert_eq!(each(&report["checks"], "name"), names);
    }
}

#[test]
fn a_verdict_that_met_a_bound_says_so() {
    let folder =
        Folder::model("input up; machine M { var n: int = 0; on up { n += 1; } bound n < 3; }");
    assert_has(&folder.text(0, &["check", "m.snt"]), &["holds within the model's bounds"]);
    assert_has(&folder.text(0, &["explore", "m.snt"]), &["complete within the model's bounds"]);
    assert_eq!(folder.json(0, &["check", "m.snt"])["checks"][0]["bounded"], true);
    assert_eq!(folder.json(0, &["explore", "m.snt"])["bounded"], true);
}

#[test]
fn a_long_trace_is_elided_only_in_text() {
    let folder = Folder::model(
        "input up; machine M { var n: int = 0; on up { n += 1; } invariant low: n < 200; }",
    );
    let text = folder.text(1, &["check", "m.snt"]);
    assert_has(&text, &[" 25  input", "… 150 steps left out …", "176  input", "n: 199 → 200"]);
    assert!(!text.contains(" 26  input"));
    assert_eq!(
        each(&folder.json(1, &["check", "m.snt"])["checks"][0]["trace"], "action").len(),
        200
    );
}

#[test]
fn numbers_in_a_trace_are_exact() {
    let folder = Folder::model(
        "input put(n: int, r: real, s: real);
         check c: nonempty(put(?n, ?r, ?s) [n == 123456789012345678901234567890 && 3 * r == 1 && s == 0.1]);",
    );
    let arguments = r#""args":{"n":123456789012345678901234567890,"r":"1/3","s":0.1}"#;
    assert_has(&folder.text(0, &["check", "m.snt", "--json"]), &[arguments]);
}

#[test]
fn strings_in_a_trace_are_legible_where_they_can_be() {
    let folder = Folder::model("input put(s: string);");
    for (guard, legible) in [
        ("s != \"\"", true),
        ("s.len() == 3 && s.contains(\".\")", true),
        ("s.contains(\"\\0\")", false),
    ] {
        let property = format!("nonempty(put(?s) [{guard}])");
        let report = folder.json(0, &["check", "m.snt", "--that", &property]);
        let text = report["checks"][0]["trace"][0]["args"]["s"].as_str().unwrap();
        assert_eq!(!text.contains(char::is_control), legible, "{text:?}");
    }
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = Folder::with(&[("g.aut", "des (0,1,2)\n(0,\"a\u{1b}[2J\",1)")]);
    let text = folder.text(1, &["check", "g.aut", "--that", "deadlock_free(g)"]);
    assert_has(&text, &[r"a\u{1b}[2J"]);
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Folder::model(TANK).command(&["check", "m.snt"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
}

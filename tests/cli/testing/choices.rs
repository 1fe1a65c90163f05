//! Systems that have a choice: of handles, of answers, and of leaving a recorded trace.

use serde_json::{Value as Json, json};

use super::{Folder, SENNIT, assert_has};

const HANDLES: &str = "
type Fd = 3..20;
input open -> Fd; input close(h: Fd) -> bool;
machine M {
  var used: Set<Fd> = {};
  on open where used.len() < 2 { choose h: Fd where !(h in used); used.insert(h); return h; }
  on close(h) { if h in used { used.remove(h); return true; } return false; }
}";

/// `dash` may reach the goal at once, or a trap. `walk` is sure, but each answer needs its own input.
const TRAP: &str = "
input dash -> bool; input walk -> bool; input left; input right; input up; input prize -> int;
machine M {
  at Start {
    on dash { either { goto Goal; return true; } or { goto Trap; return false; } }
    on walk { either { goto Left; return true; } or { goto Right; return false; } }
  }
  at Left { on left { goto Near; } }
  at Right { on right { goto Near; } }
  at Near { on up { goto Goal; } }
  at Goal { on prize { goto Trap; return 1; } }
  at Trap { }
}";

fn with_seeds(folder: &Folder, code: i32, command: &str, model: &str) -> [Json; 3] {
    ["1", "2", "3"]
        .map(|seed| folder.against(code, command, &[SENNIT, "serve", model, "--seed", seed]))
}

#[test]
fn a_handle_from_a_small_range_is_bound_and_carried() {
    let as_int =
        HANDLES.replace("Fd = 3..20", "Fd = int").replace("h: Fd where", "h in 3..20 where");
    for model in [HANDLES, &as_int] {
        let folder = Folder::with_mutant(model, "used.remove(h);", "");
        folder.served(1, "test m.snt --seed 1 --steps 600", "mutant.snt");
        assert_has(&folder.read("failure-1.snt"), &["open/?open_1", "close(open_1)"]);
        with_seeds(&folder, 1, "run failure-1.snt", "mutant.snt");
        with_seeds(&folder, 0, "run failure-1.snt", "m.snt");
        let made = folder.generate("-o suite.snt");
        assert_eq!(made["coverage"]["branches"]["sure"], 2);
        assert!(made["tests"].as_u64() < Some(40));
        with_seeds(&folder, 1, "run suite.snt", "mutant.snt");
        with_seeds(&folder, 0, "run suite.snt", "m.snt");
    }
}

#[test]
fn a_replay_that_leaves_the_trace_is_tried_again_and_never_passes() {
    let model = "input draw -> 0..3; input show -> 0..3;
        machine M { var n: 0..3 = 0; on draw { choose k: 0..3; n = k; return k; } on show { return n; } }";
    let folder = Folder::with_mutant(model, "return n;", "return n % 2;");
    std::fs::write(folder.path("other.snt"), model.replace("k: 0..3", "k: 0..1")).unwrap();
    for file in ["f.snt", "f.json"] {
        folder.served(1, &format!("test m.snt --seed 1 --steps 600 -o {file}"), "mutant.snt");
        with_seeds(&folder, 1, &format!("run {file}"), "mutant.snt");
        with_seeds(&folder, 0, &format!("run {file}"), "m.snt");
        let astray = folder.served(3, &format!("run {file}"), "other.snt");
        assert_has(astray["reason"].as_str().unwrap(), &["left the recorded trace"]);
    }
}

#[test]
fn a_replay_whose_input_is_legally_refused_never_passes() {
    let model = "input a; input b -> int; machine M { at S { on a { goto T; } on a { goto U; } }
        at T { on b { return 1; } } at U { } }";
    let folder = Folder::with_mutant(model, "return 1", "return 2");
    std::fs::write(folder.path("other.snt"), model.replace("goto T", "goto U")).unwrap();
    folder.served(1, "test m.snt --seed 1 --steps 600", "mutant.snt");
    with_seeds(&folder, 1, "run failure-1.snt", "mutant.snt");
    folder.served(0, "run failure-1.snt", "m.snt");
    folder.served(3, "run failure-1.snt", "other.snt");
}

#[test]
fn a_failure_that_needs_a_certain_handle_shows_again() {
    let folder = Folder::with_mutant(HANDLES, "if h in used", "if h in used && h > 8");
    folder.served(1, "test m.snt --seed 1 --steps 600", "mutant.snt");
    with_seeds(&folder, 1, "run failure-1.snt", "mutant.snt");
}

#[test]
fn a_goal_is_reached_whatever_the_system_answers() {
    let folder = Folder::model(TRAP);
    let made = folder.generate("-o suite.snt");
    let points = made["coverage"]["points"].as_array().unwrap();
    let prize = points.iter().find(|point| point["name"].as_str().unwrap().contains("prize"));
    assert_eq!(prize.unwrap()["reason"], Json::Null);
    assert_eq!(made["coverage"]["rules"], json!({"covered": 6, "total": 6, "sure": 4}));
    with_seeds(&folder, 0, "run suite.snt", "m.snt");
    let evasive =
        TRAP.replace("return 1", "return 2").replace("Goal; return true", "Trap; return false");
    for (old, new) in
        [("Left; return true", "Right; return false"), ("Right; return false", "Left; return true")]
    {
        std::fs::write(folder.path("mutant.snt"), evasive.replace(old, new)).unwrap();
        folder.served(1, "run suite.snt", "mutant.snt");
        // The deepest goal comes first, so the first test has to find the fault.
        assert_eq!(folder.served(1, "test m.snt --seed 1 --steps 600", "mutant.snt")["tests"], 1);
    }
}

#[test]
fn a_suite_says_what_depends_on_the_system() {
    let text = Folder::model(TRAP).text(0, &["generate", "m.snt", "-o", "suite.snt"]);
    assert_has(
        &text,
        &["covered 8/8 steps", "every run covers 2/8 steps, 4/6 rules, 0/4 branches"],
    );
    assert_has(&text, &["depends on the system: rule `left`"]);
}

//! What `check` and `explore` say of models that never close.

use serde_json::json;

use crate::{Folder, ROOT, assert_has};

const SEQUENCE: &str = "\
input send; output ack(seq: int);
machine Link {
  var sent: int = 0;
  var acked: int = 0;
  on send where sent < acked + 2 { sent += 1; }
  on ack(n) where n == acked && acked < sent { acked += 1; }
  invariant in_order: acked <= sent;
}
";

const QUEUE: &str = "\
struct Job { id: int, urgent: bool }
input add; input take;
machine Queue {
  var jobs: Seq<Job> = [];
  var debt: Option<int> = Some(0);
  var phase: int = 0;
  on add { jobs.push(Job(jobs.len(), false)); phase = (phase + 1) % 3; debt = Some(debt.unwrap() - 1); }
  invariant counted: jobs.len() + debt.unwrap() == 0;
}
";

#[test]
fn a_proof_says_so_and_shows_its_invariant_on_request() {
    let folder = Folder::model(SEQUENCE);
    let text = folder.text(0, &["check", "m.snt"]);
    assert_has(&text, &["holds, proved for all values (1 generalised state"]);
    assert!(!text.contains("acked"), "{text}");
    let report = &folder.json(0, &["check", "m.snt", "--invariant"])["checks"][0];
    assert_eq!(report["generalised"], true);
    // The invariant is a condition of the language, and the model meets it.
    let case = report["invariant"][0].as_str().unwrap();
    assert_has(case, &["acked"]);
    let stated = SEQUENCE.replace("acked <= sent", case);
    Folder::model(&stated).text(0, &["check", "m.snt"]);
}

#[test]
fn an_invariant_of_any_shape_is_a_condition_that_the_model_meets() {
    let model = |invariant: &str| {
        format!(
            "struct P {{ `in`: int, up: bool }} input a; input b;
             machine M {{
               var `if`: int = 0; var o: Option<P> = None; var q: Seq<(int, bool)> = [];
               var s: Set<int> = {{}}; var m: Map<bool, int> = {{}}; var k: Map<int, real> = {{}};
               at Idle {{ on a {{
                 `if` += 1; o = Some(P(`if`, true)); q = [(`if`, false)]; s = {{`if`, `if` + 1}};
                 m = {{true: `if`}}; k = {{`if`: 1.0 / 3}}; goto Busy;
               }} }}
               at Busy {{ on b {{
                 assert o.unwrap().`in` == q[0].0 && m[true] in s && k[`if`] < 1; goto Idle;
               }} }}
               invariant stated: {invariant};
             }}"
        )
    };
    let report = Folder::model(&model("true")).json(0, &["check", "m.snt", "--invariant"]);
    let cases = report["checks"][0]["invariant"].as_array().unwrap();
    let cases = Vec::from_iter(cases.iter().map(|case| case.as_str().unwrap()));
    let check = |code, cases: &[&str]| {
        Folder::model(&model(&cases.join(" || "))).text(code, &["check", "m.snt", "--max-depth=9"])
    };
    check(3, &cases);
    check(1, &cases[1..]);
    assert_has(
        &cases.concat(),
        &["at(Busy)", "o is Some(_1)", "q[0].0", "m[true]", " in s)", "1.0/3"],
    );
}

#[test]
fn the_benchmarks_are_proved_and_their_bugs_found() {
    let folder = Folder::with(&[]);
    for name in ["bakery", "ticket", "buffer"] {
        let file = format!("{ROOT}/benches/models/{name}.snt");
        assert_has(&folder.text(0, &["check", &file, "-D", "N=3"]), &["proved for all values"]);
        folder.text(1, &["check", &file, "-D", "N=3", "-D", "BUG=true"]);
    }
}

#[test]
fn a_depth_limit_or_exact_leaves_the_search_alone() {
    let folder = Folder::model(SEQUENCE);
    let report = &folder.json(3, &["check", "m.snt", "--max-depth=9000"])["checks"][0];
    assert_eq!(report["complete_depth"], 9000);
    folder.text(3, &["check", "m.snt", "--exact", "--max-states=20000"]);
    folder.text(0, &["check", "m.snt", "--max-states=20000"]);
    folder.text(0, &["check", "m.snt", "--plain"]);
}

#[test]
fn an_unfinished_search_names_what_grows_and_bounds_that_end_it() {
    let folder = Folder::model(QUEUE);
    let explored = folder.json(3, &["explore", "m.snt", "--max-states=400"]);
    let checked = folder.json(3, &["check", "m.snt", "--max-states=400"]);
    assert_eq!(explored["growing"], checked["checks"][0]["growing"]);
    assert_eq!(explored["complete_depth"], 399);
    assert_eq!(crate::each(&explored["growing"], "variable"), ["jobs", "jobs", "debt"]);
    for bound in crate::each(&explored["growing"], "bound") {
        let bounded = QUEUE.replace("  invariant", &format!("  bound {bound};\n  invariant"));
        assert_has(&Folder::model(&bounded).text(0, &["explore", "m.snt"]), &["model's bounds"]);
    }
    let text = folder.text(3, &["check", "m.snt", "--max-states=400"]);
    assert_has(
        &text,
        &["runs of up to 399 steps", "`jobs` was still growing; `bound jobs.len() <= "],
    );
    assert_has(&text, &["`debt` was still falling; `bound debt is Some(_1) ==> _1 >= "]);
}

#[test]
fn a_suggested_bound_lets_its_variable_move() {
    let folder = Folder::model(
        "input tick;
         machine M { var n: int = 0; var late: int = 0; on tick { n += 1; if n > 300 { late += 1; } } accept late >= 0; }",
    );
    let report = folder.json(3, &["explore", "m.snt", "--max-states=900"]);
    let bounds = crate::each(&report["growing"], "bound");
    assert!(bounds[1].starts_with("late <= ") && bounds[1] != "late <= 0", "{bounds:?}");
}

#[test]
fn no_bound_is_suggested_where_none_could_stand_or_help() {
    let counting = Folder::model(
        "input tick(n: int); machine C(n: int) = tick(n); C(n + 1); machine M = C(0);",
    );
    let report = counting.json(3, &["explore", "m.snt", "--max-states=400"]);
    assert_eq!(report["growing"], json!([{"variable": "n", "bound": null}]));
    let finite = Folder::model(
        "input up; input ask; fn deep(n: int) -> int = deep(n + 1);
         machine M { var n: int = 0; on up where n < 99 { n += 1; } on ask where n == 99 { n = deep(0); } }",
    );
    assert_eq!(finite.json(3, &["explore", "m.snt"])["growing"], json!([]));
}

#[test]
fn what_only_falls_behind_another_variable_is_not_said_to_grow() {
    let folder = Folder::model(
        "input take;
         machine Pool {
           var size: int; var free: int; var used: int = 0;
           init { require size >= 1 && free == size; }
           on take where free > 0 { free -= 1; used += 1; }
           invariant counted: used + free == size;
         }",
    );
    let report = folder.json(3, &["explore", "m.snt", "--max-states=100"]);
    assert_eq!(crate::each(&report["growing"], "variable"), ["size", "used"]);
}

#[test]
fn explore_draws_the_generalised_graph() {
    let folder = Folder::model(SEQUENCE);
    let report = folder.json(0, &["explore", "m.snt", "--generalise", "-o", "g.dot"]);
    let fields = ["verdict", "generalised", "states", "steps", "depth"].map(|field| &report[field]);
    assert_eq!(json!(fields), json!(["complete", true, 1, 2, 0]));
    assert_has(&folder.read("g.dot"), &["acked >= 0", "send", "ack("]);
}

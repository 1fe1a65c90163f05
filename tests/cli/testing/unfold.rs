//! The operator `unfold`.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::{Folder, VENDING, assert_has};

const FINITE: &str = "input a; input b -> bool; output x; output y;
    machine M = (a | b); (x | y; a); machine Tests = unfold(M);
    check same_traces: equivalent(M, hide start_wait, timeout in Tests);
    check waits_first: never(Tests, (!start_wait)*; (x | y));
    check stops_waiting: never(Tests, ...; start_wait; (!timeout)*; (a | b));
    check any_is_not_waiting: equivalent(_, a | b | x | y);
    check nests: nonempty(unfold(hide start_wait, timeout in Tests));";

#[test]
fn a_finite_model_unfolds_to_all_its_traces() {
    Folder::model(FINITE).json(0, &["check", "m.snt"]);
}

#[test]
fn an_unfolding_is_a_tree_of_active_and_passive_states() {
    for (model, behaviour) in [(FINITE, "Tests"), (VENDING, "unfold(Vending)")] {
        let folder = Folder::model(model);
        let report = folder.json(0, &["explore", "m.snt", "-m", behaviour, "-o", "graph.json"]);
        let graph: Json = folder.read("graph.json").parse().unwrap();
        let steps = graph["steps"].as_array().unwrap();
        let edges: HashSet<_> =
            steps.iter().map(|s| format!("{} {}", s["source"], s["target"])).collect();
        assert_eq!(report["states"], edges.len() + 1);
        for state in 1..=edges.len() {
            let own = || steps.iter().filter(|step| step["source"] == state);
            let calls: HashSet<_> =
                own().map(|s| format!("{}{}", s["label"]["action"], s["label"]["args"])).collect();
            assert!(calls.len() == 1 || own().all(|step| step["direction"] == "output"));
        }
    }
}

#[test]
fn timeout_is_an_ordinary_name_without_unfold() {
    let folder = Folder::model("input timeout(n: int); machine M = timeout;");
    folder.json(0, &["explore", "m.snt"]);
    folder.json(2, &["explore", "m.snt", "-m", "unfold(M)"]);
}

#[test]
fn an_operand_may_be_declared_later() {
    let model = "input a; input b; machine T = hide start_wait, timeout in unfold(B);
        machine A = a; machine B = b; check same: equivalent(T, b);";
    Folder::model(model).json(0, &["check", "m.snt"]);
}

#[test]
fn an_operand_may_use_local_names() {
    let model = "input a(n: int); input pick(n: 0..3); input name(s: (string, Option<int>)); output x;
        machine Count(k: int) = (; for i in 0..k: a(i)); x;
        machine Plain(unread: bool, k: int) = hide start_wait, timeout in unfold(Count(k));
        machine Named(s: (string, Option<int>)) = hide start_wait, timeout in unfold(name(s));
        machine Unused(k: int) = unfold(a(k));
        machine Nested(k: int) = hide start_wait, timeout in unfold(Plain(true, k + 1));
        check parameter: equivalent(Plain(true, 2) | Plain(false, 3), Count(2) | Count(3));
        check nested: equivalent(Nested(4), Count(5));
        check compound: equivalent(Named((\"s\", Some(1))), name((\"s\", Some(1))));
        check index: equivalent(hide start_wait, timeout in (; for i in 1..3: unfold(a(i))), a(1); a(2));
        check binder: equivalent(hide start_wait, timeout in (pick(?n); unfold(a(n + 1))), pick(?n); a(n + 1));";
    Folder::model(model).json(0, &["check", "m.snt"]);
    let endless = Folder::model("input a(n: int); machine M = a(?k); unfold(a(k));");
    let report = endless.json(2, &["explore", "m.snt"]);
    assert_has(report["errors"][0]["message"].as_str().unwrap(), &["each value that `k` can have"]);
}

#[test]
fn an_operand_may_use_imported_tables() {
    let model = "import \"t.csv\" as T;
        check same: equivalent(hide start_wait, timeout in unfold(T || go), go);";
    Folder::with(&[("m.snt", model), ("t.csv", "table Main\n?go,T\n")])
        .json(0, &["check", "m.snt"]);
}

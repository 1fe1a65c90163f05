//! Decision tables as machines, and `sennit convert`.

mod graphs;
mod reading;
mod rules;
mod workbooks;

use crate::{Folder, ROOT, assert_has};

const FORMATS: [&str; 4] = ["t.csv", "t.xlsx", "t.md", "t.snt"];

fn fixture(name: &str) -> String {
    format!("{ROOT}/tests/tables/{name}")
}

impl Folder {
    fn put(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Asserts that a command ends with exit code 2, and says these things.
    #[track_caller]
    fn rejects(&self, arguments: &[&str], parts: &[&str]) {
        let run = self.run(arguments);
        assert_eq!(run.code, 2, "{arguments:?}\n{}{}", run.stdout, run.stderr);
        assert_has(&run.stderr, parts);
    }
}

#[test]
fn nothing_is_written_over_an_input_or_after_a_refusal() {
    let folder = Folder::with(&[
        ("m.snt", "import \"g.aut\" as G; machine M = G; a;"),
        ("g.aut", "des (0, 1, 1)\n(0, a, 0)\n"),
        ("odd.aut", "des (0, 1, 1)\n(0, \"a`b\", 0)\n"),
        ("old.csv", "kept"),
    ]);
    folder.rejects(&["convert", "m.snt", "./m.snt"], &["an input"]);
    folder.rejects(&["convert", "m.snt", "g.aut"], &["an input"]);
    folder.rejects(&["convert", "m.snt", "m.txt"], &["cannot tell the format"]);
    folder.rejects(&["convert", "odd.aut", "old.csv"], &["E1006", "backtick"]);
    assert_eq!(folder.read("old.csv"), "kept");
}

#[test]
fn a_result_that_differs_is_not_written() {
    let folder = Folder::with(&[("g.dot", "digraph { a -> b [label=\"?two\\nlines\"]; }")]);
    let report = folder.json(1, &["convert", "g.dot", "g.aut"]);
    assert_eq!(report["verdict"], "differs");
    assert!(report["written"].is_null() && !folder.path("g.aut").exists());
}

#[test]
fn limits_are_inconclusive() {
    let folder = Folder::model(
        "input add(n: int); input pop;
         machine Queue { var q: Seq<int> = []; on add(n) { q.push(n); } on pop where q.len() > 0 { q.remove(0); } }
         machine Both = Queue ||| Queue;",
    );
    let report =
        folder.json(3, &["convert", "m.snt", "q.csv", "-m", "Queue", "--max-states", "20"]);
    assert_eq!((&report["verdict"], &report["written"]), (&"inconclusive".into(), &"q.csv".into()));
    assert_eq!(
        folder.json(3, &["convert", "m.snt", "b.csv", "--max-states", "20"])["verdict"],
        "inconclusive"
    );
    assert!(!folder.path("b.csv").exists());
}

//! A wrong command line or file: exit code 2, the cause on standard error, and JSON if asked for.

use serde_json::json;

use crate::{Folder, assert_has};

const GRAPH: &str = "des (0,1,2)\n(0,a,1)";

fn folder() -> Folder {
    Folder::with(&[
        ("m.snt", "import \"g.aut\" as G;\ncheck first: safe(G);\ncheck second: safe(a);"),
        ("g.aut", GRAPH),
        ("typo.snt", "input a;\nmachine É = a; b;"),
        ("empty.snt", ""),
        ("cut.aut", "des (0,1,2)\n(0,a"),
        ("late.snt", "input put(xs: Seq<int>);\nmachine M {\n  on put(xs) where xs.len() > 1;\n}"),
    ])
}

#[test]
fn each_mistake_has_a_code_and_a_cause() {
    let cases: [(&[&str], &str, &str); 23] = [
        (&["check"], "E0006", "<FILE>"),
        (&["check", "m.snt", "--fast"], "E0006", "--fast"),
        (&["check", "m.snt", "-D", "N"], "E0006", "NAME=VALUE"),
        (&["check", "m.snt", "--time-limit=soon"], "E0006", "expected a time"),
        (&["check", "m.snt", "--time-limit=-1"], "E0006", "expected a time"),
        (&["check", "m.snt", "--memory-limit=lots"], "E0006", "expected a size"),
        (&["check", "m.snt", "--threads=0"], "E0006", "--threads"),
        (&["check", "m.snt", "third"], "E0006", "its checks are first, second"),
        (&["check", "m.snt", "first", "-m", "G"], "E0006", "cannot be used with"),
        (&["check", "m.snt", "--that", "safe(a)", "-m", "G"], "E0006", "cannot be used with"),
        (&["generate", "m.snt", "-os.snt", "--tests=5"], "E0006", "not take `--tests`"),
        (&["generate", "m.snt", "-os.snt", "--method=w", "--tours"], "E0006", "`--tours`"),
        (&["generate", "m.snt", "-os.snt", "--method=w", "--length=5"], "E0006", "`--length`"),
        (&["generate", "m.snt", "-os.snt", "--method=w", "--combine=2"], "E0006", "`--combine`"),
        (&["check", "m.snt", "-D", "N=1"], "E0201", "`N`"),
        (&["check", "m.snt", "--that", "safe("], "E0102", "--that"),
        (&["check", "absent.snt"], "E0001", "absent.snt"),
        (&["check", "empty.snt"], "E0005", "no machine"),
        (&["explore", "cut.aut"], "E0902", "cut.aut:2"),
        (&["explore", "late.snt"], "E0806", "on put(xs) where xs.len() > 1;"),
        (&["check", "late.snt"], "E0806", "late.snt:3"),
        (&["explore", "late.snt", "-o", "g.png"], "E0007", "must end in"),
        (&["explore", "late.snt", "-o", "absent/g.dot"], "E0007", "folder does not exist"),
    ];
    let folder = folder();
    for (arguments, code, cause) in cases {
        let run = folder.run(arguments);
        assert_eq!((run.code, &*run.stdout), (2, ""), "{arguments:?}");
        assert_has(&run.stderr, &[cause]);
        assert_eq!(folder.json(2, arguments)["errors"][0]["code"], code, "{arguments:?}");
    }
}

#[test]
fn json_gives_the_place_and_the_text_stays_on_standard_error() {
    let run = folder().run(&["check", "typo.snt", "--json"]);
    assert_has(&run.stderr, &["typo.snt:2:16", "machine É = a; b;"]);
    let error = &run.stdout.parse::<serde_json::Value>().unwrap()["errors"][0];
    let place = json!([error["file"], error["line"], error["column"]]);
    assert_eq!(place, json!(["typo.snt", 2, 16]));
    assert_has(error["message"].as_str().unwrap(), &["`b`"]);
    assert!(error["hint"].is_string());
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = folder();
    std::os::unix::fs::symlink("g.aut", folder.path("link.aut")).unwrap();
    std::fs::hard_link(folder.path("g.aut"), folder.path("hard.aut")).unwrap();
    for input in ["g.aut", "m.snt"] {
        for output in ["./g.aut", "link.aut", "hard.aut"] {
            for arguments in [
                &["explore", input, "-o", output][..],
                &["test", input, "--log", output, "--", "true"],
                &["test", input, "--junit", output, "--", "true"],
            ] {
                assert_has(&folder.run(arguments).stderr, &["E0007", "is an input"]);
                assert_eq!(folder.read("g.aut"), GRAPH);
            }
        }
    }
}

#[test]
fn help_is_no_mistake() {
    assert_has(&folder().text(0, &["--help"]), &["explore", "check", "refine", "Exit codes"]);
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    let folder = folder();
    for (command, name, limit) in [
        ("check", "big.snt", "16 MiB"),
        ("check", "big.csv", "256 MiB"),
        ("check", "big.dot", "1024 MiB"),
        ("run", "big.json", "2048 MiB"),
    ] {
        std::fs::File::create(folder.path(name)).unwrap().set_len(3 << 30).unwrap();
        let adapter = if command == "run" { &["--", "true"][..] } else { &[] };
        let run = folder.run(&[&[command, name], adapter].concat());
        assert_has(&run.stderr, &["E0003", "is larger than", limit]);
    }
}

//! Limits and interrupts, which make a verdict inconclusive.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::{Folder, assert_has, each};

const FAR: &str = "\
input up; input slip;
machine Far { var n: int = 0; on up { n += 1; } invariant near: n < 1_000_000_000_000; }
machine Slipping { on slip { assert false; } }
check quick: nonempty(up);
check endless: safe(Far);
check also_quick: nonempty(up; up);
check broken: safe(Slipping);
";

#[test]
fn each_limit_is_named() {
    let folder = Folder::model(FAR);
    for (limit, reason) in [
        ("--time-limit=50ms", "time limit of 50ms"),
        ("--time-limit=0.05", "time limit of 50ms"),
        ("--memory-limit=1MiB", "memory limit of 1 MiB"),
        ("--max-states=10", "10 states"),
        ("--max-depth=5", "depth"),
    ] {
        let explored = folder.json(3, &["explore", "m.snt", "-m", "Far", limit]);
        let checked = folder.json(3, &["check", "m.snt", "--that", "!safe(Far)", limit]);
        for report in [&explored, &checked["checks"][0]] {
            assert_eq!(report["verdict"], "inconclusive");
            assert_has(report["reason"].as_str().unwrap(), &[reason]);
        }
        assert_has(&folder.text(3, &["check", "m.snt", "endless", limit]), &[reason]);
    }
}

#[test]
fn limits_that_a_search_just_meets_leave_it_complete() {
    let limits = ["--max-states=3", "--max-depth=2", "--time-limit=none", "--memory-limit=2G"];
    let arguments = [&["explore", "m.snt", "-m", "up; up"], &limits[..]].concat();
    assert_eq!(Folder::model(FAR).json(0, &arguments)["states"], 3);
}

#[test]
fn each_check_has_its_own_time_and_a_failure_wins() {
    let report = Folder::model(FAR).json(1, &["check", "m.snt", "--time-limit=3s"]);
    assert_eq!(each(&report["checks"], "verdict"), ["holds", "inconclusive", "holds", "fails"]);
}

#[test]
fn an_error_state_wins_over_a_limit() {
    let arguments = ["explore", "m.snt", "-m", "Far ||| Slipping", "--max-states=10"];
    let report = Folder::model(FAR).json(1, &arguments);
    assert_eq!(report["verdict"], "error");
    assert_has(report["unfinished"].as_str().unwrap(), &["10 states"]);
}

#[test]
fn a_graph_that_does_not_fit_in_memory_is_not_written() {
    // The search stores the text once, but the graph spells it out in every state.
    let folder = Folder::model(&format!(
        "input up; machine M {{ var n: int = 0; var text: string = {:?}; on up {{ n += 1; }} }}",
        "x".repeat(2000)
    ));
    let arguments =
        ["explore", "m.snt", "--max-states=50000", "--memory-limit=80MB", "-o", "g.aut"];
    assert_has(&folder.text(3, &arguments), &["so the graph was not written"]);
    assert!(!folder.path("g.aut").exists());
}

#[test]
fn ctrl_c_gives_an_inconclusive_summary() {
    assert_has(&interrupted(FAR, "--time-limit=60s"), &["endless: inconclusive", "interrupted"]);
}

#[test]
fn ctrl_c_stops_a_constant() {
    let slow = format!("fn f() -> int {{ {DOUBLING} while true {{ let u = t + t; }} }}");
    let text = interrupted(&format!("{FAR} {slow} const C = f();"), "--time-limit=3s");
    assert_has(&text, &["endless: inconclusive", "could not be computed: interrupted"]);
}

/// What is printed if Ctrl-C comes after the check `quick`, during `endless`.
fn interrupted(source: &str, limit: &str) -> String {
    let folder = Folder::model(source);
    let mut command = folder.command(&["check", "m.snt", "quick", "endless", limit]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    // The first verdict shows that the handler is in place.
    stdout.read_line(&mut text).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    stdout.read_to_string(&mut text).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    text
}

/// Makes `t` a string of 2 MiB.
const DOUBLING: &str = "var t = \"a\"; for i in 0..21 { t = t + t; }";

#[test]
fn limits_hold_inside_one_step_on_large_values() {
    for (body, limit, reason) in [
        ("while true { let u = t + t; }", "--time-limit=200ms", "time limit"),
        ("let s = [t + \"x\" for i in 0..100000];", "--memory-limit=150MB", "memory limit"),
        ("t = t + t + t;", "--time-limit=none", "a string grew past"),
    ] {
        let folder =
            Folder::model(&format!("input a; machine M {{ on a {{ {DOUBLING} {body} }} }}"));
        assert_has(&folder.text(3, &["check", "m.snt", limit]), &[reason]);
    }
}

#[test]
fn a_constant_that_outruns_its_budget_is_inconclusive() {
    let deep = "input a; fn f(n: int) -> int = f(n + 1); const C = f(0);";
    let folder = Folder::with(&[
        ("value.snt", &format!("{deep} machine M {{ var n: int = C; }}")),
        ("type.snt", &format!("{deep} machine M {{ var n: 0..C; }}")),
        ("fault.snt", "input a; const C = 1 / 0; machine M { var n: int = C; }"),
    ]);
    for report in [
        &folder.json(3, &["check", "value.snt"])["checks"][0],
        &folder.json(3, &["explore", "value.snt"]),
        &folder.json(3, &["check", "type.snt"]),
    ] {
        assert_eq!(report["verdict"], "inconclusive");
        assert_has(report["reason"].as_str().unwrap(), &["constant", "calls nest"]);
    }
    assert_eq!(folder.json(2, &["check", "fault.snt"])["errors"][0]["code"], "E0802");
}

#[test]
fn the_time_limit_holds_in_an_unfold() {
    let folder = Folder::model("input a; input b; machine M = unfold((a | b){60});");
    let report = folder.json(3, &["check", "m.snt", "--time-limit=100ms"]);
    assert_has(report["reason"].as_str().unwrap(), &["time limit of 100ms"]);
}

const STUCK: &str = "\
input a; input b;
fn huge() -> [[[int; 90]; 90]; 90] = [[[0; 90]; 90]; 90];
fn rows() -> Seq<[[[int; 90]; 90]; 90]> { var s = [huge()]; for i in 0..16 { s = s + s; } return s; }
machine Stuck { on a { assert rows() == rows(); } }
machine Late {
  var n: int = 0;
  on b { assert n > 0; }
  on a { n += 1; if n == 3 { assert rows() == rows(); } }
}
check wrong: empty(a); check stuck: safe(Stuck); check later: safe(a);
";

#[test]
fn an_operation_that_cannot_stop_keeps_the_error_that_was_explored_before_it() {
    let report = Folder::model(STUCK).json(1, &["explore", "m.snt", "--time-limit=3s"]);
    assert_eq!(report["verdict"], "error");
    assert_has(report["unfinished"].as_str().unwrap(), &["cannot be stopped"]);
}

#[test]
fn an_operation_that_cannot_stop_keeps_the_verdicts_before_it() {
    let folder = Folder::model(STUCK);
    let report = folder.json(1, &["check", "m.snt", "--time-limit=3s"]);
    assert_eq!(each(&report["checks"], "verdict"), ["fails", "inconclusive", "inconclusive"]);
    assert_has(report["checks"][1]["reason"].as_str().unwrap(), &["cannot be stopped"]);
}

#[test]
fn an_operation_that_cannot_stop_keeps_the_findings_of_the_tables_before_it() {
    let functions = STUCK.lines().filter(|line| line.starts_with("fn"));
    let text = functions.collect::<Vec<_>>().join("\n")
        + "\ninput a(n: int)\ntable First\n?a(n),T\nn > 0,T\ngoto Stuck,X\n\
           table Stuck\n?a(n),T\nrows() == rows(),T\n";
    let arguments = ["table", "check", "t.csv", "--time-limit=3s", "--solver-timeout=1s"];
    let report = Folder::with(&[("t.csv", &text)]).json(1, &arguments);
    assert_eq!(each(&report["tables"], "name"), ["First"]);
    assert_eq!(each(&report["tables"][0]["findings"], "kind"), ["gap"]);
    assert_has(report["reason"].as_str().unwrap(), &["cannot be stopped"]);
}

/// Runs the command within so many KiB. Its arguments are a shell's, where `$0` is the command.
#[cfg(target_os = "linux")]
fn capped(folder: &Folder, kib: u32, arguments: &str) -> std::process::Output {
    let script = format!("ulimit -v {kib}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_sennit")]).current_dir(folder.path(""));
    shell.output().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_cap_on_memory_gives_a_verdict_and_no_signal() {
    let body = format!("{DOUBLING} let s = [t + \"x\" for i in 0..100000];");
    let folder = Folder::model(&format!("input a; machine M {{ on a {{ {body} }} }}"));
    let output = capped(&folder, 700_000, "check m.snt --memory-limit=none");
    assert_has(&String::from_utf8_lossy(&output.stderr), &["inconclusive", "no more memory"]);
    assert_eq!(output.status.code(), Some(3));
}

#[test]
#[cfg(target_os = "linux")]
fn a_failure_is_kept_when_shrinking_it_ends_the_process() {
    // Only shrinking gives 0, and only at a depth that no search before the tests reaches.
    let model = format!(
        "input f(x: int) -> bool;
         machine M {{
           var n: int = 0;
           var first: int = 0;
           on f(x) {{
             n += 1;
             if n == 1 {{ first = x; }}
             if n == 40 && first == 0 {{ {DOUBLING} let s = [t + \"x\" for i in 0..100000]; }}
             return true;
           }}
         }}
         machine Wrong = (f/true){{39}}; f/false;"
    );
    let folder = Folder::model(&model);
    let test = "test m.snt -m M --purpose 'f(7)*' --steps 50 --uniform --reply-timeout 60s --json \
        -- \"$0\" serve m.snt -m Wrong";
    // Under the higher cap the memory limit may come first, and the failure is then saved. Near
    // 1.5 GB, the gigabyte that the allocator reserves can leave no room for a job's thread.
    let [ended, _] = [750_000, 1_800_000].map(|kib| {
        let output = capped(&folder, kib, test);
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(1), "{report}");
        assert_eq!(report["verdict"], "fail");
        assert_eq!(each(&report["trace"], "action"), ["f"; 40]);
        report
    });
    assert_has(ended["unfinished"].as_str().unwrap(), &["no more memory"]);
}

/// Each command that searches, with its arguments.
const SEARCHES: [&str; 6] = [
    "check m.snt",
    "explore m.snt",
    "refine m.snt m.snt",
    "fsm info m.snt",
    "generate m.snt -o suite.snt",
    "convert m.snt m.aut",
];

/// Runs them side by side, since each only waits for its limit.
fn assert_each_ends(model: &str, commands: &[&str], limit: &str, reason: &str) {
    let folder = &Folder::model(model);
    std::thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || {
                let command = command.replacen("m.snt", &format!("m.snt --time-limit={limit}"), 1);
                let run = folder.run(&command.split(' ').collect::<Vec<_>>());
                assert_eq!(run.code, 3, "{command}\n{}{}", run.stdout, run.stderr);
                assert_has(
                    &(run.stdout + &run.stderr),
                    &[&format!("time limit of {limit}"), reason],
                );
            });
        }
    });
}

#[test]
fn the_time_limit_holds_in_a_constant() {
    let slow = format!("fn f() -> int {{ {DOUBLING} while true {{ let u = t + t; }} }}");
    for variable in ["var n: int = C;", "var n: 0..C;"] {
        let model = format!("input a; {slow} const C = f(); machine M {{ {variable} on a; }}");
        assert_each_ends(&model, &SEARCHES, "200ms", "constant");
    }
}

#[test]
fn the_memory_limit_holds_in_a_constant() {
    let large = format!("fn f() -> int {{ {DOUBLING} return [t + \"x\" for i in 0..200].len(); }}");
    let folder = Folder::model(&format!("{large} const C = f(); machine M {{ var n: int = C; }}"));
    let text = folder.text(3, &["check", "m.snt", "--memory-limit=150MB"]);
    assert_has(&text, &["constant", "memory limit"]);
}

#[test]
fn an_operation_that_cannot_stop_ends_loading_generating_and_testing() {
    // The limit must leave even a busy machine the time to enter the operation.
    let constant = format!("{STUCK} type T = 0..if rows() == rows() {{ 1 }} else {{ 2 }};");
    assert_each_ends(&constant, &["fsm info m.snt"], "3s", "cannot be stopped");
    let test = format!("test m.snt -m Stuck -- {} serve m.snt -m a*", env!("CARGO_BIN_EXE_sennit"));
    assert_each_ends(
        STUCK,
        &["generate m.snt -m Stuck -o s.snt", &test],
        "3s",
        "cannot be stopped",
    );
}

//! The adapter protocol, and adapters that break it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::{Folder, VENDING, assert_has};

const ECHO: &str = "input ping; output pong; machine M = (ping; pong)*;";
const READY: &str = r#"echo '{"op":"ready"}'"#;
const DONE: &str = r#"echo '{"op":"done"}'"#;
const PONG: &str = r#"echo '{"op":"output","action":"pong"}'"#;
const TEST: &str = "test m.snt --seed 1 --steps 6 --quiescence 50ms";

/// A shell script that runs this for each input.
fn adapter(on_input: &str) -> String {
    format!("while read -r line; do case $line in *reset*) {READY};; *) {on_input};; esac; done")
}

#[test]
fn an_adapter_need_not_say_quiet() {
    // One write, so that the output is there as soon as the answer is.
    let answer = r#"echo noise >&2; printf '{"op":"done"}\n\n{"op":"output","action":"pong"}\n'"#;
    let folder = Folder::model(ECHO);
    folder.against(0, &format!("{TEST} --log log"), &["sh", "-c", &adapter(answer)]);
    assert_has(&folder.read("log"), &[r#"> {"op":"reset"}"#, r#"< {"op":"done"}"#, "noise"]);
}

#[test]
fn a_line_that_has_begun_may_end_after_the_quiescence() {
    let begin = r#"printf '{"op":"done"}\n{"op":"output",'"#;
    let (folder, slow) =
        (Folder::model(ECHO), format!(r#"{begin}; sleep 0.2; echo '"action":"pong"}}'"#));
    folder.against(0, TEST, &["sh", "-c", &adapter(&slow)]);
    folder.against(4, &format!("{TEST} --reply-timeout 500ms"), &["sh", "-c", &adapter(begin)]);
}

#[test]
fn an_earlier_report_is_withdrawn_and_a_link_to_it_stays() {
    let folder = Folder::with(&[("m.snt", ECHO), ("plain.xml", "old"), ("linked.xml", "old")]);
    std::os::unix::fs::symlink("linked.xml", folder.path("link.xml")).unwrap();
    for report in ["plain.xml", "link.xml"] {
        folder.against(4, &format!("{TEST} --junit {report}"), &["true"]);
    }
    assert!(!folder.path("plain.xml").exists() && folder.path("link.xml").is_symlink());
    assert_eq!(folder.read("linked.xml"), "");
}

#[test]
fn a_broken_adapter_gives_no_verdict() {
    let folder = Folder::model(ECHO);
    for (on_input, message) in [
        ("exit 7", "exit status: 7"),
        ("echo hello there", "hello there"),
        (r#"echo '{"op":"dun"}'"#, "dun"),
        (r#"echo '{"op":"done","result":1}'"#, "`ping` has no result"),
        (r#"echo '{"op":"output","action":"ping"}'"#, "not a declared output"),
        (r#"echo '{"op":"error","message":"no disk"}'"#, "no disk"),
        (r#"yes '{"op":"quiet"}'"#, "floods"),
        (&format!(r#"{DONE}; yes '{{"op":"output","action":"pong"}}'"#), "floods"),
        ("cat /dev/zero", "floods"),
    ] {
        let report = folder.against(4, TEST, &["sh", "-c", &adapter(on_input)]);
        assert_has(report["errors"][0]["message"].as_str().unwrap(), &[message]);
    }
    assert_eq!(folder.against(4, TEST, &["./no-such-adapter"])["errors"][0]["hint"], "");
    let quoted = folder.against(4, TEST, &["python3 adapter.py"]);
    assert_has(quoted["errors"][0]["hint"].as_str().unwrap(), &["leave out the quotes"]);
}

#[test]
fn a_script_that_cannot_start_is_told_how() {
    let folder = Folder::with(&[("m.snt", ECHO), ("system.py", "")]);
    for script in ["system.py", "./system.py"] {
        let report = folder.against(4, TEST, &[script]);
        assert_has(report["errors"][0]["hint"].as_str().unwrap(), &["its interpreter first"]);
    }
}

#[test]
fn a_result_of_the_wrong_type_names_its_action() {
    let folder = Folder::model("input size -> int; machine M = size/1;");
    let null = adapter(r#"echo '{"op":"done","result":null}'"#);
    let report = folder.against(4, TEST, &["sh", "-c", &null]);
    assert_has(report["errors"][0]["message"].as_str().unwrap(), &["`size.result`", "an integer"]);
}

#[test]
fn an_adapter_that_breaks_at_the_last_step_gives_no_pass() {
    let suite = "// sennit-suite 1\ninput ping;\nmachine t1 = ping;\nmachine Suite = t1;\n";
    let folder = Folder::with(&[("s.snt", suite)]);
    let twice = r#"printf '{"op":"done"}\n{"op":"done"}\n'"#;
    for on_input in [twice, r#"printf '{"op":"done"}\noops\n'"#] {
        folder.against(4, "run s.snt --junit j.xml", &["sh", "-c", &adapter(on_input)]);
    }
    folder.against(2, "run s.snt --log j.xml --junit j.xml", &["true"]);
}

#[test]
fn no_output_replaces_a_file_of_the_adapter() {
    let folder = Folder::with(&[("m.snt", ECHO), ("a.sh", "exit")]);
    folder.against(2, "test m.snt --log a.sh", &["sh", "a.sh"]);
    assert_eq!(folder.read("a.sh"), "exit");
}

#[test]
fn an_output_before_done_came_before_the_input() {
    let early = adapter(&format!("{PONG}; {DONE}"));
    let report = Folder::model(ECHO).against(1, TEST, &["sh", "-c", &early]);
    assert_has(report["note"].as_str().unwrap(), &["the other order would explain it"]);
    let folder = Folder::model("input ping; output pong; machine M = quiet*; (ping | pong);");
    let report = folder.against(3, &format!("{TEST} --log log"), &["sh", "-c", &early]);
    assert_has(report["reason"].as_str().unwrap(), &["got ahead of ping"]);
    assert_eq!(folder.read("log").matches(r#""ping""#).count(), 4);
}

#[test]
fn no_process_is_left_after_a_hang_or_ctrl_c() {
    // Standard error reaches its end only when every process that inherited it has gone.
    let hangs = "trap '' TERM INT; sleep 600 & echo started >&2; wait";
    let folder = Folder::model(ECHO);
    let run = folder.run(&["test", "m.snt", "--reply-timeout", "100ms", "--", "sh", "-c", hangs]);
    assert_eq!(run.code, 4);
    assert_has(&run.stderr, &["did not answer within 100ms", "reset"]);
    for interrupts in [1, 2] {
        let mut command =
            folder.command(&["test", "m.snt", "--reply-timeout=60s", "--", "sh", "-c", hangs]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "started");
        for _ in 0..interrupts {
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
            std::thread::sleep(Duration::from_millis(30));
        }
        let rest: Vec<String> = lines.map(Result::unwrap).collect();
        assert_eq!(child.wait().unwrap().code(), Some(3), "{rest:?}");
    }
}

#[test]
fn ctrl_c_reports_what_was_found_so_far() {
    let tests: String = (1..=6).map(|n| format!("machine t{n} = ping;\n")).collect();
    let suite = format!(
        "// sennit-suite 1\ninput ping;\n{tests}machine Suite = t1 | t2 | t3 | t4 | t5 | t6;\n"
    );
    let folder = Folder::with(&[("m.snt", "input ping; machine M = ping*;"), ("s.snt", &suite)]);
    for (first, code, verdict) in
        [(DONE, 3, "inconclusive"), (r#"echo '{"op":"refused"}'"#, 1, "fail")]
    {
        // It answers one input, and leaves Sennit waiting at the next reset or input.
        let script = format!(
            "read -r a; {READY}; read -r b; {first}; read -r c; echo waiting >&2; read -r d"
        );
        for (command, jobs) in
            [("test m.snt", 1), ("test m.snt", 2), ("run s.snt", 1), ("run s.snt", 2)]
        {
            let line = format!("{command} --jobs {jobs} --reply-timeout 60s --json -- sh -c");
            let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
            let mut child =
                command.arg(&script).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
            assert!(lines.by_ref().take(jobs).all(|line| line.unwrap() == "waiting"));
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
            let output = child.wait_with_output().unwrap();
            let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(output.status.code(), Some(code), "{line}: {report}");
            assert_eq!(
                (&report["verdict"], &report["steps"]),
                (&verdict.into(), &jobs.into()),
                "{line}"
            );
        }
    }
}

#[test]
fn an_adapter_may_listen_on_tcp() {
    let folder = Folder::model(VENDING);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let stream = listener.accept().unwrap().0;
            stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            let end = || OwnedFd::from(stream.try_clone().unwrap());
            folder.command(&["serve", "m.snt"]).stdin(end()).stdout(end()).status().unwrap();
        });
        folder
            .json(0, &["test", "m.snt", "--steps=100", "--quiescence=20s", "--connect", &address]);
    });
}

#[test]
fn serve_speaks_the_protocol() {
    let folder = Folder::model(VENDING);
    let mut command = folder.command(&["serve", "m.snt"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let press = r#"{"op": "input", "action": "press", "args": {"drink": "Tea"}}"#;
    let coin = r#"{"op": "input", "action": "coin", "args": {"value": "150"}}"#;
    write!(
        child.stdin.take().unwrap(),
        "{{\"op\":\"reset\"}}\r\n{press}\n\n{coin}\n{press}\nnonsense"
    )
    .unwrap();
    let output = child.wait_with_output().unwrap();
    let lines: Vec<serde_json::Value> =
        output.stdout.lines().map(|line| line.unwrap().parse().unwrap()).collect();
    let ops: Vec<&str> = lines.iter().map(|line| line["op"].as_str().unwrap()).collect();
    assert_eq!(
        ops.join(" "),
        "ready quiet refused quiet done quiet done output output quiet error"
    );
    assert_eq!((&lines[8]["args"]["amount"], output.status.code()), (&50.into(), Some(4)));
}

#[test]
fn a_slow_flood_is_reported_with_its_line() {
    let chatters = adapter(&format!("while {PONG}; do sleep 0.05; done"));
    let command = format!("{TEST} --reply-timeout 5s");
    let report = Folder::model(ECHO).against(4, &command, &["sh", "-c", &chatters]);
    assert_has(report["errors"][0]["message"].as_str().unwrap(), &["other lines", r#""pong""#]);
}

#[test]
fn the_backlog_of_a_stream_is_left_out_of_a_failure() {
    let backlog =
        adapter(&format!(r#"for n in $(seq 50); do {PONG}; done; echo '{{"op":"refused"}}'"#));
    let folder = Folder::model("input ping; output pong; machine M { on ping; on pong; }");
    let streams = backlog.replace(READY, &format!("{READY}; {PONG}; {PONG}; {PONG}; {PONG}"));
    let report = folder.against(
        1,
        "test m.snt --seed 1 --steps 600 --quiescence 1s",
        &["sh", "-c", &streams],
    );
    assert!(report["trace"].as_array().unwrap().len() < 6, "{report}");
}

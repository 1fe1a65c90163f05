//! The models in the repository.

use std::fs;

use regex::Regex;

use crate::{Folder, ROOT, assert_has, each};

fn checks_hold_and_fail_when_negated(folder: &str, flags: &[&str]) {
    let check = Regex::new(r"(?m)^check \w+:").unwrap();
    let paths = fs::read_dir(format!("{ROOT}/{folder}")).unwrap().map(|e| e.unwrap().path());
    let models: Vec<_> = paths.filter(|path| path.extension() == Some("snt".as_ref())).collect();
    assert!(!models.is_empty());
    for path in models {
        let text = fs::read_to_string(&path).unwrap();
        let negated = Folder::model(&check.replace_all(&text, "$0 !"));
        for (file, code, verdict) in [(path.to_str().unwrap(), 0, "holds"), ("m.snt", 1, "fails")] {
            let report = negated.json(code, &[&["check", file], flags].concat());
            let expected = vec![verdict; check.find_iter(&text).count()];
            assert_eq!(each(&report["checks"], "verdict"), expected, "{path:?}");
        }
    }
}

#[test]
fn cases() {
    checks_hold_and_fail_when_negated("tests/cases", &[]);
}

#[test]
fn cases_with_plain() {
    checks_hold_and_fail_when_negated("tests/cases", &["--plain"]);
}

#[test]
fn examples() {
    checks_hold_and_fail_when_negated("examples", &[]);
}

#[test]
fn examples_with_plain() {
    checks_hold_and_fail_when_negated("examples", &["--plain"]);
}

#[test]
fn examples_break_as_their_comments_say() {
    for (example, define, message) in [
        ("negative_scenario", "FORGETS=true", "three_guesses_at_most: fails"),
        ("protocol", "REMEMBERS=false", "but `Service` expects receipt"),
    ] {
        let file = format!("{ROOT}/examples/{example}.snt");
        assert_has(&Folder::with(&[]).text(1, &["check", &file, "-D", define]), &[message]);
    }
}

/// SPIN counts the same on their twins.
#[test]
fn finite_benchmarks_have_their_known_sizes() {
    for (model, size, states, steps) in [
        ("twophase", "N=3", 288, 1145),
        ("philosophers", "N=5", 82, 265),
        ("peterson", "N=3", 2248, 6011),
        ("gobackn", "N=1", 32_510, 143_045),
        ("paxos", "N=1", 275, 642),
        ("broker", "N=1", 144, 1143),
        ("banker", "N=3", 576, 2424),
        ("railway", "N=6", 1356, 3978),
        ("factory", "N=1", 308, 971),
        ("coherence", "N=2", 3381, 9888),
    ] {
        let file = format!("{ROOT}/benches/models/{model}.snt");
        let plain = (states < 10_000).then_some("--plain");
        for flag in ["--threads=1", "--threads=2"].into_iter().chain(plain) {
            let report = Folder::with(&[]).json(0, &["explore", &file, "-D", size, flag]);
            assert_eq!([&report["states"], &report["steps"]], [states, steps], "{model} {flag}");
            assert_eq!(report["solver_calls"], 0);
        }
    }
}

#[test]
fn symbolic_benchmarks_hold_until_their_bug_is_switched_on() {
    for model in ["fischer", "auction", "abp", "kvstore", "margin", "traingate"] {
        let file = format!("{ROOT}/benches/models/{model}.snt");
        for flag in ["--threads=1", "--plain"] {
            let arguments = ["check", &file, "-D", "N=2", flag];
            Folder::with(&[]).text(0, &arguments);
            let report = Folder::with(&[]).json(1, &[&arguments[..], &["-DBUG=true"]].concat());
            assert!(!each(&report["checks"][0]["trace"], "action").is_empty());
        }
    }
}

//! Warnings on checks that hold for an empty reason.

use sennit::check::{Verdict, check};
use sennit::explore::Options;
use sennit::load::{self, Request};

use crate::report;

const DOOR: &str = "input open; input close; input lock; input kick; output creak;
    machine Door {
      at Shut { on open { goto Open; } on lock where false; }
      at Open { on close { goto Shut; } }
      accept at(Shut);
    }";

fn warnings(rest: &str) -> Vec<String> {
    let (report, _) = report(&format!("{DOOR} {rest}"));
    assert_eq!(report.verdict, Verdict::Holds, "{rest}");
    report.warnings
}

#[test]
fn a_pattern_or_purpose_names_what_the_model_never_does() {
    let pattern = ["the pattern names `lock`, which `Door` never does"];
    assert_eq!(warnings("check c: never(Door, ...; lock);"), pattern);
    assert_eq!(warnings("machine P = ...; lock; check c: !possible(Door, P);"), pattern);
    let purpose = ["the purpose names `kick`, which `Door` never does"];
    assert_eq!(warnings("check c: safe((open; kick) || Door);"), purpose);
    assert_eq!(
        warnings("scenario P { do kick; } machine S = Door || P; check c: empty(S);"),
        purpose
    );
}

#[test]
fn an_action_that_only_the_pattern_rules_out_is_no_sign() {
    assert!(warnings("check c: never(Door, (!open)*; close);").is_empty());
    assert!(warnings("check c: never(Door, (!kick)*; open; open);").is_empty());
    assert!(warnings("check c: empty(Door || close);").is_empty());
}

#[test]
fn a_pattern_only_cannot_come_first() {
    for pattern in ["close", "close -> open", "P"] {
        let check = format!("machine P = (close; open)+; check c: never(Door, {pattern});");
        let [warning] = &warnings(&check)[..] else { panic!("{pattern}") };
        assert!(warning.contains("`Door` does it later") && warning.contains("`...;`"));
    }
    for property in
        ["never(Door, close; close)", "never(Door, open; open)", "!possible(Door, close)"]
    {
        assert!(warnings(&format!("check c: {property};")).is_empty(), "{property}");
    }
}

#[test]
fn empty_holds_only_because_the_model_does_not_accept() {
    let [warning] = &warnings("check c: empty(Door || open);")[..] else { panic!() };
    assert!(warning.contains("`Door` does not accept") && warning.contains("`never`"));
}

#[test]
fn two_different_writes_block_a_step() {
    let writers = |left: &str, right: &str| {
        warnings(&format!(
            "input put(v: int); var level: int = 0; machine A {{ on put(v) {left} }}
             machine B {{ on put(v) {right} }} check c: safe(A || B);"
        ))
    };
    let clash = ["a step was blocked because its two sides wrote different values to `level`"];
    assert_eq!(writers("{ level = 1; }", "{ level = 2; }"), clash);
    assert_eq!(writers("where v > 0 { level = v; }", "{ level = 0; }"), clash);
    assert!(writers("{ level = v; }", "{ level = 2; }").is_empty());
}

#[test]
fn a_comparison_never_gets_past_its_start() {
    let idle = ["the comparison never got past its start: it took no step"];
    for property in ["safe([true] ~> Door)", "conforms(Door, [true])", "includes(Door, [true])"] {
        assert_eq!(warnings(&format!("check c: {property};")), idle);
    }
    assert!(warnings("check c: conforms(Door, Door);").is_empty());
}

#[test]
fn a_check_that_fails_or_has_a_witness_gets_no_warning() {
    assert!(report(&format!("{DOOR} check c: possible(Door, kick);")).0.warnings.is_empty());
    assert!(warnings("check c: possible(Door, open | kick);").is_empty());
}

#[test]
fn only_the_cases_that_show_these_signs_get_a_warning() {
    let mut warned = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let model = load::file(&entry.unwrap().path(), &Request::default()).unwrap().model;
        for asked in &model.checks {
            let report = check(&model, asked, &Options::default()).unwrap();
            warned.extend(report.warnings.first().map(|_| asked.name.clone()));
        }
    }
    warned.sort();
    assert_eq!(warned, ["both_must_accept", "call_is_hidden", "states_clash"]);
}

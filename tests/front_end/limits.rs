//! Large and deep models.

use sennit::model::MachineBody;

use crate::{model, try_load};

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// Programs that nest `depth` levels, and a few more.
fn nested(depth: usize) -> Vec<String> {
    let around = |open: &str, core: &str, close: &str| {
        [&open.repeat(depth), core, &close.repeat(depth)].concat()
    };
    vec![
        format!("const C = {};", around("", "1", " + 1")),
        format!("const C = {};", around("!", "true", "")),
        format!("const C = {};", around("[", "1", "]")),
        format!("const C = {};", around("Some(", "1", ")")),
        format!("const C = {};", around("if true { 1 } else ", "{ 1 }", "")),
        format!("var v: {};", around("Seq<", "int", ">")),
        format!("input a; machine M = {};", around("(", "a", ")")),
        format!("input a; machine M = {};", around("", "a", "*")),
        format!("input a; scenario S {{ {} }}", around("while true { ", "do a;", "}")),
    ]
}

#[track_caller]
fn assert_too_large(source: &str) {
    let error = try_load(source).map(|_| ()).unwrap_err();
    assert_eq!(error.diagnostics[0].code, "E0003", "{error}");
}

#[test]
fn nesting_up_to_the_limit_loads() {
    for source in nested(990) {
        assert_eq!(model(&source).sources.text(Default::default()), source);
    }
}

#[test]
fn deeper_nesting_is_refused() {
    for source in nested(1001).iter().chain(&nested(50_000)) {
        assert_too_large(source);
    }
}

#[test]
fn flat_chains_may_be_long() {
    for operator in [";", "|", "|||"] {
        let model =
            model(&format!("input a; machine M = a{};", format!("{operator} a").repeat(20_000)));
        let MachineBody::Behaviour(chain) = &model.machines[0].body else {
            panic!("not a behaviour")
        };
        assert_eq!(chain.operands().len(), 20_001);
    }
    let conditions = format!("const C = true{};", " && true || false".repeat(10_000));
    assert_eq!(model(&conditions).constants.len(), 1);
}

#[test]
fn long_words_load() {
    let long = "é".repeat(1_000_000);
    let source = format!("// {long}\n/* {long} */ const {long} = \"{long}\";");
    assert_eq!(model(&source).constants[0].name, long);
}

#[test]
fn many_machines_may_call_each_other() {
    let ring = numbered(5000, |i| format!("machine M{i} = a; M{};", (i + 1) % 5000));
    assert_eq!(model(&format!("input a; {ring}")).machines.len(), 5000);
}

#[test]
fn huge_things_are_refused() {
    for source in [
        format!("const C = {}", "(".repeat(20_000)),
        format!("check k: {}", "!".repeat(20_000)),
        "var v: [int; 1_000_000_000];".to_owned(),
        "var v: [[int; 10_000]; 10_000];".to_owned(),
        "const C = [[0; 10_000]; 10_000];".to_owned(),
        "var v: Seq<int, 99999999999999999999999>;".to_owned(),
        "input a; machine M = a{4_000_000_000};".to_owned(),
        format!("var v: 0..{};", "9".repeat(50)),
        format!("const C = {};", "9".repeat(20_000)),
        numbered(80, |i| format!("type T{} = (T{i}, T{i});", i + 1)) + "type T0 = int;",
        numbered(80, |i| format!("const C{} = (C{i}, C{i});", i + 1)) + "const C0 = 1;",
        numbered(20_000, |i| format!("const C{i} = C{};\n", i + 1)) + "const C20000 = 1;",
        numbered(20_000, |i| format!("machine M{i} = M{}*;\n", i + 1)) + "machine M20000 { }",
    ] {
        assert_too_large(&source);
    }
}

#[test]
fn checking_stops_after_many_mistakes() {
    for source in [
        numbered(5000, |i| format!("const C{i} = Missing{i};")),
        numbered(5000, |i| format!("machine M{i} = Missing{i};")),
        numbered(5000, |i| format!("const C = {i};")),
    ] {
        assert_eq!(try_load(&source).unwrap_err().diagnostics.len(), 50);
    }
}

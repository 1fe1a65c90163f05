//! DMN files, through every command.

use std::fs;

use html_escape::encode_text;
use serde_json::{Value as Json, json};

use crate::{Folder, assert_has};

const SHIPPING: &str = include_str!("../../examples/shipping.dmn");

/// A file in Camunda's manner, which declares no inputs.
pub fn file(decisions: &str) -> String {
    format!(
        r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/">{decisions}</definitions>"#
    )
}

/// A decision whose rules have their inputs' entries and then one output.
pub fn decision<S: AsRef<str>>(name: &str, policy: &str, heads: &str, rules: &[Vec<S>]) -> String {
    let entry = |tag: &str, text: &S| format!("<{tag}><text>{}</text></{tag}>", encode_text(text));
    let rule = |cells: &Vec<S>| {
        let (output, inputs) = cells.split_last().unwrap();
        let inputs: String = inputs.iter().map(|cell| entry("inputEntry", cell)).collect();
        format!("<rule>{inputs}{}</rule>", entry("outputEntry", output))
    };
    let (policy, aggregation) = policy.split_once('+').unwrap_or((policy, ""));
    let table =
        format!(r#"<decisionTable hitPolicy="{policy}" aggregation="{aggregation}">{heads}"#);
    format!(
        r#"<decision name="{name}">{table}{}</decisionTable></decision>"#,
        rules.iter().map(rule).collect::<String>()
    )
}

pub fn input(expression: &str, ty: &str, values: &str) -> String {
    let expression =
        format!(r#"<inputExpression typeRef="{ty}"><text>{expression}</text></inputExpression>"#);
    format!("<input>{expression}<inputValues><text>{values}</text></inputValues></input>")
}

fn eval(text: &str, code: i32, given: Json) -> Json {
    Folder::with(&[("d.dmn", text)])
        .json(code, &["table", "eval", "d.dmn", "--input", &given.to_string()])
}

#[test]
fn each_hit_policy_gives_its_result() {
    let heads = input("x", "number", "")
        + "<output><outputValues><text>30, 10, 20</text></outputValues></output>";
    let rules = [vec!["> 0", "10"], vec!["> 1", "20"], vec!["> 2", "30"], vec!["> 0", "10"]];
    let expected = json!({
        "FIRST": [10, null], "PRIORITY": [30, null], "UNIQUE": [null, null], "ANY": [null, null],
        "RULE ORDER": [[10, 20, 30, 10], []], "OUTPUT ORDER": [[30, 10, 10, 20], []], "COLLECT": [[10, 20, 30, 10], []],
        "COLLECT+SUM": [70, null], "COLLECT+MIN": [10, null], "COLLECT+MAX": [30, null], "COLLECT+COUNT": [4, 0],
    });
    let expected = expected.as_object().unwrap();
    let text = file(
        &expected.keys().map(|policy| decision(policy, policy, &heads, &rules)).collect::<String>(),
    );
    let (all, none) = (eval(&text, 1, json!({"x": 3})), eval(&text, 0, json!({"x": 0})));
    for (policy, results) in expected {
        assert_eq!(json!([all[policy], none[policy]]), *results, "{policy}");
    }
    assert_eq!(eval(&text, 1, json!({"x": 1}))["ANY"], 10);
}

#[test]
fn unary_tests_match_as_feel_says() {
    let numbers = [
        "",
        "-",
        "5",
        "< 5",
        "[1..5]",
        "[1..5)",
        "]5..9]",
        "1, >= 5",
        "not(5)",
        "not(< 3)",
        "null",
        "not(null)",
        "? * 2 = 10",
        "<= y + 1",
    ];
    let dates = [r#"< date("2024-03-01")"#, r#"[@"2024-01-01"..@"2024-02-28"]"#];
    for (ty, tests, cases) in [
        (
            "number",
            &numbers[..],
            json!([
                [5, [0, 1, 2, 4, 7, 9, 11, 12, 13]],
                [5.5, [0, 1, 6, 7, 8, 9, 11]],
                [null, [0, 1, 8, 10]]
            ]),
        ),
        // The type that an editor gives a new column does not outweigh its cells.
        ("string", &["< 5", "7"], json!([[7, [1]]])),
        (
            "string",
            &[r#""a,b", "c""#, r#"not("c")"#, r#"starts with(?, "a")"#],
            json!([["a,b", [0, 1, 2]], ["c", [0]]]),
        ),
        ("date", &dates, json!([["2024-02-29", [0]]])),
    ] {
        let rules: Vec<_> = tests
            .iter()
            .enumerate()
            .map(|(at, test)| vec![test.to_string(), at.to_string()])
            .collect();
        let text = file(&decision("D", "RULE ORDER", &(input("x", ty, "") + "<output/>"), &rules));
        for case in cases.as_array().unwrap() {
            assert_eq!(eval(&text, 0, json!({"x": case[0], "y": 4}))["D"], case[1], "{case}");
        }
    }
}

#[test]
fn defaults_and_empty_outputs() {
    let heads = input("x / y", "number", "")
        + r#"<output><defaultOutputEntry><text>"else"</text></defaultOutputEntry></output>"#;
    let text = file(&decision(
        "D",
        "",
        &heads,
        &[vec!["1", ""], vec!["2", "-"], vec!["0.5", r#""half""#]],
    ));
    for (x, y, result) in
        [(1, 1, json!(null)), (2, 1, json!(null)), (1, 2, json!("half")), (1, 0, json!("else"))]
    {
        assert_eq!(eval(&text, 0, json!({"x": x, "y": y}))["D"], result);
    }
    Folder::with(&[("d.dmn", &text)]).text(0, &["table", "check", "d.dmn"]);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let plain = SHIPPING.replace("medium", "größer");
    let prefixed = regex::Regex::new("<(/?)([a-z])")
        .unwrap()
        .replace_all(&plain, "<${1}s:$2")
        .replace("xmlns=", "xmlns:s=");
    let wide = format!("\u{feff}{}", plain.replace("UTF-8", "UTF-16"));
    for bytes in [
        prefixed.into_bytes(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into_bytes(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        plain.replace("UTF-8", "ISO-8859-1").chars().map(|c| c as u8).collect(),
    ] {
        let folder = Folder::with(&[]);
        fs::write(folder.path("d.DMN"), bytes).unwrap();
        let given = r#"{"Weight": 2, "Packaging": 0.1, "Zone": "home"}"#;
        let results = folder.json(0, &["table", "eval", "d.DMN", "--input", given]);
        assert_eq!(results.to_string(), r#"{"Parcel Size":"größer","Postage":6.9}"#);
    }
}

#[test]
fn other_feel_is_refused_by_name_and_place() {
    let heads = input("x", "number", "") + "<output/>";
    let deep = "(".repeat(500);
    for (entry, cause) in [
        ("for i in x return i", "`for`"),
        ("sqrt(x)", "`sqrt`"),
        ("x[1]", "filter"),
        (&deep, "nested"),
    ] {
        let text = decision("Good", "", &heads, &[vec!["-", "1"]])
            + &decision("Bad", "", &heads, &[vec!["1", "1"], vec!["2", entry]]);
        let report = Folder::with(&[("d.dmn", &file(&text))]).json(2, &["table", "check", "d.dmn"]);
        assert_has(&report["errors"][0].to_string(), &["decision `Bad`, rule 2, output 1", cause]);
        assert_eq!(report["tables"][0]["verdict"], "holds");
    }
    let nested = file(&("<a>".repeat(200_000) + &"</a>".repeat(200_000)));
    for (text, cause) in
        [(&SHIPPING[..900], "well-formed"), ("<html/>", "no DMN decision"), (&nested, "E1101")]
    {
        assert_has(&eval(text, 2, json!({})).to_string(), &[cause]);
    }
    assert_has(&eval(SHIPPING, 2, json!({"Wieght": 1})).to_string(), &["Wieght", "Weight"]);
}

#[test]
fn decisions_are_actions_for_the_other_commands() {
    let mended = SHIPPING.replace(r#""small", "medium""#, r#""medium", "large""#);
    let moved = mended.replace("&lt;= 2", "&lt; 2").replace("(2..", "[2..");
    let model = r#"import "mended.dmn" as Rules;
        check cheap: never(Rules, Postage(_, _, _)/?price [price is Some(p) && p > 12.5]);"#;
    let folder = Folder::with(&[
        ("first.dmn", SHIPPING),
        ("mended.dmn", &mended),
        ("moved.dmn", &moved),
        ("m.snt", model),
    ]);
    assert_has(&folder.text(1, &["explore", "first.dmn"]), &["UNIQUE"]);
    folder.text(0, &["check", "m.snt"]);
    folder.text(0, &["refine", "mended.dmn", "mended.dmn"]);
    let change = folder.json(1, &["refine", "mended.dmn", "moved.dmn"]);
    let mut given = change["checks"][0]["trace"][0]["args"].clone();
    given["Zone"] = "home".into();
    assert_ne!(
        eval(&mended, 0, given.clone())["Parcel Size"],
        eval(&moved, 0, given.clone())["Parcel Size"]
    );

    folder.text(0, &["generate", "mended.dmn", "-o", "suite.json", "--seed", "1"]);
    let sennit = env!("CARGO_BIN_EXE_sennit");
    folder.text(0, &["run", "suite.json", "--", sennit, "serve", "mended.dmn"]);
    folder.text(1, &["run", "suite.json", "--", sennit, "serve", "moved.dmn"]);
}

//! Tables as people save them.

use super::fixture;
use crate::{Folder, assert_has};

/// The model that a file stands for, without comments.
fn model(name: &str, text: &str) -> String {
    let folder = Folder::with(&[(name, text)]);
    folder.text(0, &["convert", name, "out.snt"]);
    String::from_iter(folder.read("out.snt").lines().filter(|line| !line.contains("//")))
}

#[test]
fn tables_are_the_machines_that_they_describe() {
    let report = Folder::with(&[]).json(0, &["check", &fixture("coffee.snt")]);
    assert_eq!(crate::each(&report["checks"], "verdict"), ["holds"; 3]);
    Folder::with(&[]).text(0, &["check", &format!("{}/examples/parking/parking.snt", crate::ROOT)]);
}

#[test]
fn the_other_commands_take_tables() {
    let (folder, table) = (Folder::with(&[]), fixture("coffee_6_2.csv"));
    folder.text(0, &["explore", &table]);
    folder.text(0, &["refine", &table, &table]);
    folder.text(0, &["generate", &table, "-o", "suite.snt"]);
    let server = ["--", env!("CARGO_BIN_EXE_sennit"), "serve", &fixture("coffee_4_2.aut")];
    folder.text(0, &["convert", server[3], "t.xlsx"]);
    folder.text(0, &[&["test", "t.xlsx", "--seed", "1", "--steps", "30"], &server[..]].concat());
    folder.put("m.md", "| `input a -> string` |\n| - |\n\n| table T | 1 |\n| - | - |\n| ?a | T |\n| `return \"b\"` | X |\n");
    assert_eq!(folder.json(0, &["fsm", "info", "m.md"])["transitions"], 1);
}

#[test]
fn the_way_a_table_is_saved_changes_nothing() {
    let clean = std::fs::read_to_string(fixture("coffee_6_2.csv")).unwrap();
    let separated = |by: &str| clean.replace(", ", "\0").replace(',', by).replace('\0', ", ");
    let entries =
        |t: &str, f: &str, x: &str| clean.replace(",T", t).replace(",F", f).replace(",X", x);
    let expected = model("t.csv", &clean);
    for variant in [
        separated(";").replace('.', ","),
        separated("\t"),
        separated(" , "),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("Coffee machine,,\nVersion 2\n\n{}", clean.replace('\n', "\n,,,\n\n")),
        String::from_iter(clean.lines().map(|line| format!(",{line}\n"))),
        clean.replace('"', ""),
        entries(",Y", ",N", ",x"),
        entries(",t", ",f", ",X"),
        entries(",TRUE", ",false", ",X"),
        clean.replace("table", "Table").replace("goto Machine", "GOTO machine").replace(">=", "≥"),
    ] {
        assert_eq!(model("t.csv", &variant), expected, "{variant}");
    }
}

#[test]
fn remarks_and_headings_change_nothing() {
    let expected = model("t.csv", "const P = 1.5\ntable T\n?a,T,\n?b,,T\n!c,X,");
    for variant in [
        "const P = 1,5;in euros\ntable T;1;2;Remarks\n?a;T;;by phone\n?b;;T;yes\n;;;ask Anna\n!c;X;;-",
        "const P = 1.5\ntable T\nRules,Notes:,R1,R2\n?a,by phone,T,\n?b,,,T\nActions,,R1,R2\n!c,,X,",
        "const P = 1.5\ntable T,Post,Comment\n?a,T,\n?b,,T\nThen,Post,Comment\n!c,X,",
    ] {
        assert_eq!(model("t.csv", variant), expected, "{variant}");
    }
}

#[test]
fn a_bare_or_does_not_cut_a_markdown_declaration_short() {
    let text = |or: &str| {
        format!(
            "| table T | 1 | 2 |\n| - | - | - |\n| var a: bool |\n| bound a {or} !a |\n| ?x || T |\n"
        )
    };
    Folder::with(&[("t.md", &text("||"))]).rejects(&["check", "t.md"], &["C4", "`||`"]);
    assert_has(&model("t.md", &text(r"\|\|")), &["bound a || !a;"]);
}

#[test]
fn a_bare_or_is_never_taken_for_an_empty_cell() {
    let csv =
        |row: &str| format!("var a: bool\nvar y: bool\ntable T|1|Remarks\n?go|T\n{row}\n!o|X\n");
    let markdown = |row: &str| {
        let rows = csv(row).replace("table T|1|Remarks\n", "").replace('\n', "|\n|");
        format!("|table T|1|2|3|\n|-|-|-|-|\n|{}\n", rows.trim_end_matches(['\n', '|']))
    };
    for row in ["bound a || !a", "accept a||typo", "a || y|T", "a := a||y|X", "`bound a||y`"] {
        for (name, text) in [("t.csv", csv(row)), ("t.md", markdown(row))] {
            Folder::with(&[(name, &text)]).rejects(&["check", name], &["E1001", "`||`"]);
        }
    }
    for row in ["\"bound (a || y)\"", "bound (a || y)", "bound (a || y)||keeps it small"] {
        assert_has(&model("t.csv", &csv(row)), &["(a || y);"]);
    }
    let marks = "var x: int = 0\ntable T\n?a|t|\n?b||t\nx := 1|x|\nx := 2||x\n";
    assert_eq!(model("t.csv", marks), model("t.csv", &marks.replace('|', ",")));
}

#[test]
fn a_stub_without_quotes_keeps_its_strings() {
    let text = |stub: &str| format!("input say(a: int, b: string, c: string)\ntable T\n{stub},,T");
    for stub in [r#"?say(1,"a","b,c")"#, r#"?say(1, "a", "b ,  c")"#] {
        let quoted = format!("\"{}\"", stub.replace('"', "\"\""));
        assert_eq!(model("t.csv", &text(stub)), model("t.csv", &text(&quoted)));
    }
}

#[test]
fn a_string_in_markdown_holds_no_link() {
    let table = "| table T | 1 |\n| - | - |\n| var s: string | |\n| s.matches(\"[ab](c\\|d)\") | T |\n| goto [T](#t) | X |";
    assert_has(&model("t.md", table), &["s.matches(\"[ab](c|d)\")"]);
}

#[test]
fn a_capital_does_not_make_a_declaration_a_title() {
    let text =
        "Accept or reject\nvar n: int\nInvariant small: n in 0..3\nAccept n is 0\ntable T\n?a,T";
    assert_has(&model("t.csv", text), &["invariant small: n in 0..3;", "accept n is 0;"]);
}

#[test]
fn a_mistake_names_its_cell_and_cause() {
    for (text, parts) in [
        ("var n: int = 0\ntable T\n\nn > 0,T,maybe", ["C4", "`maybe` is no entry"]),
        ("table T\n?a,T\ncount > 0,T", ["A3", "`count`"]),
        ("table T\n?a,T\ngoto U,X", ["A3", "no table named `U`"]),
        ("table T\n?a,T\ngoto T,X\nstop,X", ["B4", "both"]),
        ("var n: real = 0\ntable T\nn > 1,000;T", ["A3", "thousands"]),
        ("table T\n?coin(v),T", ["A2", "no row declares"]),
        ("?a,T", ["A1", "in no table"]),
        ("const PRICE = 1,50\ntable T\n?a,T", ["B1", "no part of the declaration"]),
        ("var n: int;0\ntable T\n?a;T", ["B1", "no part of the declaration"]),
        ("table T\n?a,T,T\nCustomer,Gold,Silver\n!b,X,", ["B3", "`Gold` is no entry"]),
        ("table T,A,B\nMember,1,0\n?a,T,T", ["B2", "`1` is no entry"]),
        ("var n: int = 0; bound n < 3\ntable T\n?a;T", ["B1", "not its row's stub"]),
        ("Limits,bound 1 < 3\ntable T\n?a,T", ["B1", "not its row's stub"]),
        ("table T\n?a,T\n,invariant i: false", ["B3", "not its row's stub"]),
        ("table T\n?a,T,ask Anna", ["C2", "`Remarks`"]),
    ] {
        Folder::with(&[("t.csv", text)]).rejects(&["check", "t.csv"], &parts);
    }
}

#[test]
fn an_error_state_is_blamed_on_its_cell() {
    let folder = Folder::with(&[("t.csv", "var n: 0..2 = 0\ntable T\n?up,T\nn := n + 1,X")]);
    assert_has(&folder.text(1, &["check", "t.csv"]), &["t.csv", "A4"]);
}

#[test]
fn conditions_see_the_state_before_a_column_and_outputs_the_updates_above_them() {
    let table = "input a(x: 0..3)\ninput b(y: 0..3)\noutput o(z: int)\nvar n: int = 1\ntable T\n\
                 ?a(x),T\n?b(y),T\nx < y,T\nz = n,T\nn := n + y,X\n!o(z),X\n!o(n - x),X\nstop,X";
    let model = "import \"t.csv\" as T;
        machine AFirst = a(?x); b(?y) [x < y]; o(1); o(1 + y - x);
        machine BFirst = b(?y); a(?x) [x < y]; o(1); o(1 + y - x);
        check same: equivalent(T, (AFirst | BFirst)?);";
    Folder::with(&[("t.csv", table), ("m.snt", model)]).text(0, &["check", "m.snt"]);
}

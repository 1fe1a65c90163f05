//! Wrong programs, each with one mistake.

use crate::{mistakes, try_load};

/// Stands on line 1, before each program.
const DECLARATIONS: &str = "input a; input put(x: int); input get -> int; internal c; const N = 2; \
    var g: int = 0; enum Msg { Ping, Data(int) } struct P { x: int, y: bool }\n";

/// Each row has a program, a code, and words of the message or hint. The mistake is on the
/// program's last line.
#[track_caller]
fn assert_refused(wrap: impl Fn(&str) -> String, rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|&(program, code, words)| {
        let Err(error) = try_load(&format!("{DECLARATIONS}{}", wrap(program))) else {
            return Some(format!("accepted: {program}"));
        };
        let first = &error.diagnostics[0];
        let is_right = mistakes(&error) == [(code, 1 + program.lines().count())]
            && format!("{} {}", first.message, first.hint).contains(words)
            && !first.hint.is_empty();
        (!is_right).then(|| format!("expected {code} and {words:?} for {program}\n{error}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
#[rustfmt::skip]
fn wrong_syntax() {
    assert_refused(str::to_owned, &[
        ("const S = \"abc;", "E0101", "never closed"),
        ("/* abc", "E0101", "never closed"),
        ("const `S = 1;", "E0101", "backticks"),
        ("const S = \"\\d\";", "E0101", "backslash"),
        ("# note", "E0101", "comments are"),
        ("input type;", "E0102", "backticks"),
        ("machine M = a; check; a;", "E0102", "backticks"),
        ("machine M { var at: int = 0; }", "E0102", "backticks"),
        ("imput b;", "E0102", "did you mean `input`"),
        ("machine M = a;\nchek k: safe(M);", "E0102", "did you mean `check`"),
        ("machine M { }\non a;", "E0102", "inside a machine"),
        ("input b\ninput d;", "E0102", "`;` missing"),
        ("machine M = a; a", "E0102", "missing `;`"),
        ("machine M { on a {\n on a; }", "E0102", "`}` missing"),
        ("const B = 1 < 2 < 3;", "E0102", "do not chain"),
        ("const B = 1 +;", "E0102", "expected an expression, found `;`"),
        ("var v: = 1;", "E0102", "expected a type"),
        ("var v = 3;", "E0102", "give it a type"),
        ("var v: 3;", "E0102", "expected a type"),
        ("machine M = a | ;", "E0102", "expected a behaviour"),
        ("machine M = a ~> a ~> a;", "E0102", "does not chain"),
        ("machine M = a || a ||| a;", "E0102", "do not mix"),
        ("machine M { on put(x) where x = 1; }", "E0102", "`==`"),
        ("machine M { on put(N + 1); }", "E0102", "not a pattern"),
        ("scenario S { do a | a; }", "E0102", "parentheses"),
        ("fn f(x: int) -> int { x }", "E0102", "`return value;`"),
        ("const B = if true { 1 };", "E0102", "needs an `else`"),
        ("enum E { }", "E0102", "needs a variant"),
    ]);
}

#[test]
#[rustfmt::skip]
fn wrong_declarations() {
    assert_refused(str::to_owned, &[
        ("var v: Mgs;", "E0201", "did you mean `Msg`"),
        ("check k: saef(a);", "E0201", "did you mean `safe`"),
        ("const N = 3;", "E0202", "model.snt:1"),
        ("input a;", "E0202", "already"),
        ("machine a { }", "E0202", "already"),
        ("struct int { }", "E0202", "built-in"),
        ("enum E { A, A }", "E0202", "variant"),
        ("input b(x: int, x: int);", "E0202", "parameter"),
        ("check k: safe(a);\ncheck k: safe(a);", "E0202", "check"),
        ("machine M { accept true;\naccept false; }", "E0202", "at most one"),
        ("machine M { init { }\ninit { } }", "E0202", "at most one"),
        ("fn f(N: int) { }", "E0203", "constant"),
        ("machine M { var g: int; }", "E0203", "variable"),
        ("enum E { Ping } const C = Ping;", "E0204", "Msg::Ping"),
        ("const A = B; const B = A; var v: 0..A;", "E0205", "A → B → A"),
        ("const A = f(); fn f() -> int = A;", "E0205", "itself"),
        ("enum List { Nil, Cons(int, Seq<List>) }", "E0205", "itself"),
        ("type T = 0..f(0); fn f(x: T) -> int = 1;", "E0205", "itself"),
        ("input quiet;", "E0206", "every model"),
        ("var v: Seq;", "E0302", "Seq<T>"),
        ("var v: Map<int>;", "E0302", "Map<K, V>"),
        ("check k: conforms(a);", "E0302", "2 arguments"),
        ("const C = g;", "E0305", "`g`"),
        ("fn f() -> int = g; var v: 0..f();", "E0305", "as this call does"),
        ("machine M(n: int) { var v: [int; n]; }", "E0305", "not a constant"),
        ("var v: [int; 1 - N];", "E0308", "-1"),
        ("var v: 0..1 / 0;", "E0308", "zero"),
        ("const C: 0..3 = 3;", "E0308", "`0..3`"),
        ("output o -> int;", "E0401", "only an input"),
        ("var h: int = g;", "E0403", "initialiser"),
        ("machine M { var v: int = w; var w: int = 0; }", "E0403", "`w`"),
        ("machine M { fn f() -> int = v; var v: int = f(); }", "E0403", "`v`"),
        ("fn p() { q(); } fn q() { g = 1; } machine M { init { p(); } }", "E0403", "starting"),
        ("fn p() { g = 1; } scenario S { p(); }", "E0403", "scenario"),
        ("fn f() -> int { g = 1; return 1; }", "E0403", "change `g`"),
        ("fn f() -> int { require true; return 1; }", "E0403", "`require`"),
        ("fn p() { } fn f() -> int { p(); return 1; }", "E0403", "procedure"),
        ("fn f(b: bool) -> int { if b { return 1; } }", "E0404", "returns none"),
        ("machine M { on get; }", "E0404", "returns none"),
        ("machine M { on get { return; } }", "E0404", "`int`"),
        ("machine M { at Idle { on a { goto Idel; } } }", "E0201", "did you mean `Idle`"),
        ("machine M(n: int) { on a { n = 1; } }", "E0402", "only a `var`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn wrong_statements() {
    let wrap = |body: &str| format!("machine M {{ var o: Option<int>; var s: Set<int>; on put(x) {{ {body} }} }}");
    assert_refused(wrap, &[
        ("let total = 1; g = totl;", "E0201", "did you mean `total`"),
        ("if o is Some(y) || true { g = y; }", "E0201", "`y`"),
        ("if o is Some(y) { } else { g = y; }", "E0201", "`y`"),
        ("if !(o is Some(y)) { g = y; }", "E0201", "`y`"),
        ("match Ping { Pnig => { } _ => { } }", "E0201", "did you mean `Ping`"),
        ("g = P(1, true).z;", "E0201", "x, y"),
        ("require s.contains(1);", "E0201", "`x in collection`"),
        ("a();", "E0201", "`do a"),
        ("let x = 1;", "E0203", "shadow"),
        ("for g in 0..2 { }", "E0203", "shadow"),
        ("require o is Some(x);", "E0203", "shadow"),
        ("var best = None;", "E0204", "write it out"),
        ("g = 1.5;", "E0301", "floor"),
        ("g += 0.5;", "E0301", "floor"),
        ("g = o;", "E0301", "unwrap"),
        ("o = 1;", "E0301", "Some"),
        ("if x { }", "E0301", "!= 0"),
        ("require x == \"1\";", "E0301", "`string`"),
        ("require Ping < Ping;", "E0301", "without fields"),
        ("require 1.5 % 2 == 0;", "E0301", "integers"),
        ("require \"a\" in \"ab\";", "E0301", "contains"),
        ("let b: [int; 2] = [1, 2, 3];", "E0301", "[int; 3]"),
        ("require o is Data(_);", "E0301", "`Msg`"),
        ("return 1;", "E0301", "no result"),
        ("let m = Data;", "E0302", "1 argument"),
        ("let p = P(x: 1);", "E0302", "`y` is missing"),
        ("g = s.len;", "E0302", ".len()"),
        ("let r: real = 1 / 2;", "E0303", "remainder"),
        ("require 0.5 == x / 2;", "E0303", "remainder"),
        ("let r: Seq<Option<real>> = [Some(1 + x / 2)];", "E0303", "remainder"),
        ("g = match o { Some(1) => 1, None => 0 };", "E0304", "Some(_)"),
        ("match (Ping, true) { (Ping, _) => { } (_, true) => { } }", "E0304", "(Data(_), false)"),
        ("let k: 0..3 = x; match k { 0 => { } N => { } }", "E0304", "`1`"),
        ("let Some(y) = o;", "E0304", "None"),
        ("let b = [0; x];", "E0305", "not a constant"),
        ("for y in s { }", "E0306", "no order"),
        ("let b = [y for y in s];", "E0306", "no order"),
        ("require all(y > 0 for y in int);", "E0306", "infinitely"),
        ("require \"a\".matches(\"(\");", "E0307", "unclosed group"),
        ("require \"a\".matches(\"a\\\\b\");", "E0307", "word boundaries"),
        ("do a;", "E0401", "scenario"),
        ("goto Idle;", "E0401", "no locations"),
        ("s.len();", "E0401", "nothing uses"),
        ("let b = s.insert(1);", "E0401", "statement"),
        ("let b = 0..3;", "E0401", "range"),
        ("g = M.g;", "E0401", "look into"),
        ("x = 1;", "E0402", "only a `var`"),
        ("N = 1;", "E0402", "constant"),
        ("var t = \"ab\"; t[0] = \"c\";", "E0402", "characters"),
    ]);
}

#[test]
#[rustfmt::skip]
fn wrong_behaviours() {
    let others = "machine R(n: int) { var v: int; } machine B = c; scenario S { do a; do M; }";
    let wrap = |body: &str| format!("machine M = {body}; {}", if body == "S" { others } else { others.split("scenario").next().unwrap() });
    assert_refused(wrap, &[
        ("unfold([false])", "E0008", "no test ends in an accepting state"),
        ("putt(1)", "E0201", "did you mean `put`"),
        ("(put(?x)); put(x)", "E0201", "out of scope"),
        ("put(?x)*; put(x)", "E0201", "out of scope"),
        ("put(?x) | put(x)", "E0201", "out of scope"),
        ("!put(?x); put(x)", "E0201", "`x`"),
        ("[R.w > 0]", "E0201", "variable of `R`"),
        ("put(?x); put(?x)", "E0203", "shadow"),
        ("put(true)", "E0301", "`bool`"),
        ("put(1, 2)", "E0302", "1 argument"),
        ("a/1", "E0302", "no result"),
        ("R", "E0302", "1 argument"),
        ("put(?n); a{n}", "E0305", "not a constant"),
        ("put(?n); (| for i in 0..n: a)", "E0305", "`n`"),
        ("(; for i in {1, 2}: a)", "E0306", "no order"),
        ("a{3,2}", "E0308", "smaller count"),
        ("put(R.v)", "E0401", "square brackets"),
        ("[B.v]", "E0401", "not a rule machine"),
        ("B [true]", "E0401", "no result or guard"),
        ("hide B in a", "E0401", "machine"),
        ("translate a { put(?x) => a }", "E0401", "`x` alone"),
        ("translate a { a => a [true] }", "E0401", "left"),
        ("R(g)", "E0403", "starting"),
        ("M", "E0405", "without taking a step"),
        ("a?; [true]; M", "E0405", "without taking a step"),
        ("R(1); M", "E0405", "without taking a step"),
        ("a; M; a", "E0405", "last thing"),
        ("a; M*", "E0405", "last thing"),
        ("a; (M ||| a)", "E0405", "last thing"),
        ("a; hide a in M", "E0405", "last thing"),
        ("S", "E0405", "a scenario cannot recurse"),
        ("a || c", "E0406", "internal"),
        ("a |?| (a; B)", "E0406", "internal"),
        ("(|| for i in 0..2: !c)", "E0406", "internal"),
        ("a; check k: never(a, ...; B)", "E0406", "internal"),
    ]);
}

#[test]
fn each_wrong_declaration_is_reported_once() {
    let syntax =
        try_load("input a b;\nmachine M { on a { = } var v: int; }\ninput fine;\nconst = 1;");
    assert_eq!(mistakes(&syntax.unwrap_err()), [("E0102", 1), ("E0102", 2), ("E0102", 4)]);
    let source = "type T = Missing; input a(x: T); var v: T; fn f(x: T) -> T = x;
        machine M { on a(x) { v = f(x); }
          on tau where 1;
          on tau { goto L; } }
        check k: safe(M || a(1));
        check l: safe(Other);";
    let expected = [("E0201", 1), ("E0301", 3), ("E0401", 4), ("E0201", 6)];
    assert_eq!(mistakes(&try_load(source).unwrap_err()), expected);
}

#[test]
fn a_mistake_shows_its_line_code_and_hint() {
    let error = try_load("input coin;\nmachine M = coin; cion;").unwrap_err();
    let expected = "\
error[E0201]: there is no action or machine named `cion`
 --> model.snt:2:19
  |
2 | machine M = coin; cion;
  |                   ^^^^
  |
  = help: did you mean `coin`?";
    assert_eq!(error.to_string(), expected);
    assert!(error.render(true).contains('\u{1b}'));
}

#[test]
fn every_code_is_documented() {
    let codes: Vec<&str> =
        include_str!("../../src/syntax/code.rs").split('"').skip(1).step_by(2).collect();
    assert!(codes.len() > 20);
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let docs: String =
        pages.filter_map(|page| std::fs::read_to_string(page.ok()?.path()).ok()).collect();
    for code in codes {
        assert!(docs.contains(&format!("| {code} |")), "{code}");
    }
}

/// Drops each word of a model in turn, and cuts the model off there.
#[test]
fn damaged_models_never_panic() {
    let whole = include_str!("warehouse.snt")
        .replace("import \"parts/catalogue.snt\";", include_str!("parts/catalogue.snt"));
    let words: Vec<&str> = whole.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let damaged = (0..words.len()).filter(|at| !words[*at].trim().is_empty()).flat_map(|at| {
        let before = words[..at].concat();
        [before.clone() + &words[at + 1..].concat(), before]
    });
    let reports: Vec<String> =
        damaged.filter_map(|source| Some(try_load(&source).err()?.to_string())).collect();
    assert!(reports.len() > 1000);
    assert!(reports.iter().all(|report| report.starts_with("error[E0")));
}

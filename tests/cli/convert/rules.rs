//! Rule machines and STSs.

use super::FORMATS;
use crate::{Folder, ROOT, assert_has};

/// The machine `M` as CSV, without the padding of its lines.
fn table(declarations: &str, members: &str) -> String {
    let folder = Folder::model(&format!("{declarations} machine M {{ {members} }}"));
    assert_eq!(folder.json(0, &["convert", "m.snt", "t.csv"])["proof"], "steps");
    String::from_iter(
        folder.read("t.csv").lines().map(|line| line.trim_end_matches(',').to_owned() + "\n"),
    )
}

#[test]
fn conditions_that_are_logically_one_share_a_row() {
    let rules = "var x: int = 0; on a where x > 3; on b where 4 <= x { x += 1; } on c where x < 4;";
    let text = table("output a; output b; output c;", rules);
    assert_eq!(
        text,
        "var x: int = 0\n\ntable M\nx > 3,T,T,F\n!a,X\n!b,,X\n!c,,,X\nx := x + 1,,X\ngoto M,X,X,X\n"
    );
}

#[test]
fn branches_are_columns_unless_they_are_impossible() {
    let rule = "var x: int = 0; on a(n) where n > 5 { x = n + 1; if x > 3 { if n > 9 { x = 0; } } else { x = 7; } }";
    let text = table("output a(n: int);", rule);
    assert_has(&text, &["n > 9,T,F\n", "x := n + 1,X,X\nx := 0,X\ngoto M,X,X\n"]);
    assert!(!text.contains("x := 7"));
}

#[test]
fn a_constant_that_is_first_read_in_a_guard_keeps_the_branches_after_it() {
    let rule = "var xs: [int; N] = [1; N]; var n: int = 0;
        on a where xs[0] > 0 && all(xs[i] > 0 for i in 0..N) { either { n = 1; } or { n = 2; } }";
    assert_has(&table("const N = 2; output a;", rule), &["n := 1", "n := 2"]);
}

#[test]
fn a_condition_that_does_not_matter_is_a_dash() {
    let rule = "var p: bool; var q: bool; on a { if p { if q { q = false; } } else { if q { q = false; } else { p = true; } } }";
    assert_has(&table("output a;", rule), &["\nq,T,F,F\np,-,T,F\n"]);
}

#[test]
fn a_test_stays_below_what_may_fault_or_guards_it() {
    let rules = "var x: 0..3 = 0; var y: int = 1; var r: real = 0;
                 on a { x += 1; require y > 0; }
                 on b { choose k: int where k > y && y != 0; if 6 / y > 2 { y = k; } }
                 on c { r = 1; if r / 2 > 0 { y = 0; } }";
    assert_has(
        &table("output a; output b; output c;", rules),
        &["require y > 0,X", "require 6 / y > 2", "require r / 2 > 0"],
    );
}

#[test]
fn scopes_and_patterns_keep_their_names_apart() {
    let declarations = "enum E { A, B(int), C } input a(e: E, o: Option<int>) -> int; fn twice(x: int) -> int = 2 * x;";
    let rule = "var x: int = 0; var last: E = A;
        on a(e, o) {
          if o is Some(v) && v > 0 { let t = twice(v); x = t; } else { let v = 1; x = v; }
          last = e;
          match last { B(v) => { let t = v; return t; } A => { return 0; } _ => { return x; } }
        }";
    assert_has(
        &table(declarations, rule),
        &["fn twice(x_2: int) -> int = 2 * x_2", "o is Some(v),", "last is A"],
    );
}

#[test]
fn a_function_stands_for_a_loop_or_the_loop_is_refused() {
    let (actions, variable) =
        ("input a(n: 0..3) -> int; input b(n: 0..3);", "var xs: [int; 2] = [1, 2];");
    let rules = "on a(n) { var sum = 0; for x in xs { sum += x * n; } return sum; }
                 on a(n) { for x in xs { if x == n { return 1; } } return 0; }
                 on b(n) { for i in 0..2 { xs[i] += n; } }";
    assert_has(
        &table(actions, &format!("{variable} {rules}")),
        &["sum := a_loop(", "return a_loop_2(n)", "\nb_loop(n),"],
    );
    let rule = "on a(n) { var k = 0; for i in 0..2 { xs[i] = n; k += 1; } return k; }";
    let folder = Folder::model(&format!("{actions} machine M {{ {variable}\n{rule} }}"));
    folder.rejects(&["convert", "m.snt", "t.csv"], &["E1006", "loop in `on a`", "m.snt:2:"]);
}

#[test]
fn arguments_and_overrides_become_constants() {
    let folder = Folder::model(
        "const N = 1; input a; machine M(k: int) { var x: int = N; on a where x < k { x += 1; } }",
    );
    folder.text(0, &["convert", "m.snt", "t.snt", "-m", "M(5)", "-D", "N=2"]);
    assert_has(&folder.read("t.snt"), &["const N = 2;", "const k: int = 5;"]);
    assert_eq!(folder.json(0, &["explore", "t.snt"])["states"], 4);
}

fn random_block(random: &mut fastrand::Rng, depth: usize) -> String {
    let statement = |random: &mut fastrand::Rng| {
        let [a, b] = [(); 2].map(|()| ["x", "y", "z"][random.usize(..3)]);
        let (test, name) = (random_test(random), random.u32(..));
        match random.usize(..if depth == 0 { 5 } else { 8 }) {
            0 | 1 => format!("let t{name} = {a}; {a} = {b}; {b} = t{name};"),
            2 => format!("{a} = ({b} + n) % 4;"),
            3 => format!("require {test};"),
            4 => format!("goto L{};", random.usize(..2)),
            5 => format!(
                "either {} or {}",
                random_block(random, depth - 1),
                random_block(random, depth - 1)
            ),
            _ => format!(
                "if {test} {} else {}",
                random_block(random, depth - 1),
                random_block(random, depth - 1)
            ),
        }
    };
    format!(
        "{{ {} }}",
        Vec::from_iter((0..random.usize(1..3)).map(|_| statement(random))).join(" ")
    )
}

fn random_test(random: &mut fastrand::Rng) -> &'static str {
    ["x < y", "y <= x", "z == n", "x > 0 && y != 1", "n == 0 || z > x", "!(y < 2)", "2 / z == 1"]
        [random.usize(..7)]
}

#[test]
fn random_machines_with_swaps_come_back_bisimilar() {
    for seed in 0..8 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut rule = |action| {
            format!("on {action}(n) where {} {}", random_test(random), random_block(random, 2))
        };
        let folder = Folder::model(&format!(
            "input a(n: 0..2); output b(n: 0..2);
             machine M {{ var x: 0..3 = 0; var y: 0..3 = 1; var z: 0..3 = 2; at L0 {{ {} }} at L1 {{ {} }} {} }}",
            rule("a"), rule("b"), rule("a"),
        ));
        let format = FORMATS[seed as usize % 3];
        assert_eq!(folder.json(0, &["convert", "m.snt", format])["proof"], "steps", "seed {seed}");
        folder.text(0, &["convert", format, "back.snt"]);
        folder
            .put("both.snt", "import \"m.snt\"; import \"back.snt\"; check same: bisimilar(M, t);");
        folder.text(0, &["check", "both.snt"]);
    }
}

/// The steps of a machine with a collection of any size cannot be compared from any state, and a
/// search of the larger ones takes long.
#[test]
fn every_rule_machine_of_the_examples_makes_the_trip() {
    let declaration = regex::Regex::new(r"(?m)^machine (\w+) \{").unwrap();
    let (folder, mut formats) = (Folder::with(&[]), FORMATS[..3].iter().cycle());
    let list = |path: &std::path::Path| {
        std::fs::read_dir(path).into_iter().flatten().map(|own| own.unwrap().path())
    };
    let top = list(format!("{ROOT}/examples").as_ref()).flat_map(|path| list(&path).chain([path]));
    let mut trips = 0;
    for path in top.filter(|path| path.extension() == Some("snt".as_ref())) {
        let text = std::fs::read_to_string(&path).unwrap();
        for name in declaration.captures_iter(&text).map(|found| found[1].to_owned()) {
            let format = formats.next().unwrap();
            let run = folder.run(&[
                "convert",
                path.to_str().unwrap(),
                format,
                "-m",
                &name,
                "--max-states",
                "40",
            ]);
            let has_collection = ["Seq<", "Map<", "Set<"].iter().any(|ty| text.contains(ty));
            assert!(
                run.code == 0 || run.code == 3 && has_collection,
                "{name}: {}{}",
                run.stdout,
                run.stderr
            );
            folder.text(0, &["convert", format, "back.snt"]);
            trips += 1;
        }
    }
    assert!(trips >= 15);
}

//! `sennit fsm`, and KISS2 files.

use serde_json::{Value as Json, json};

use crate::{Folder, assert_has};

/// `twin` behaves as `on` does, and nothing leads to `lost`.
pub const LAMP: &str = r#"digraph {
    off -> on [label="press/lit"];   off -> off [label="wait/dark"];
    on -> off [label="press/dark"];  on -> twin [label="wait/lit"];
    twin -> off [label="press/dark"]; twin -> on [label="wait/lit"];
    lost -> off [label="kick/dark"];
}"#;

pub const TILL: &str = "
    input coin(value: 1..=2) -> bool; input cancel; output serve; output refund(sum: 0..=3);
    machine Till {
        var sum: 0..=3 = 0;
        at Idle {
            on coin(value) { sum += value; if sum >= 2 { goto Serving; } return sum >= 2; }
            on cancel { goto Refunding; }
        }
        at Serving { on serve { sum -= 2; goto Refunding; } }
        at Refunding { on refund(back) where back == sum { sum = 0; goto Idle; } }
    }";

const DICE: &str = r#"digraph {
    a -> b [label="roll/odd"]; a -> c [label="roll/even"];
    b -> a [label="back/ok"];  b -> d [label="go/ok"];
    c -> b [label="go/ok"];    d -> a [label="back/ok"];
}"#;

pub const NARROW: &str = ".i 2\n.o 2\n0- * a 0-\n1- a b 01\n10 b a 1-\n11 b b 00\n";

fn wide() -> String {
    let rest = "-".repeat(38);
    format!(
        ".i 40\n.o 1\n0-{rest} * a -\n1-{rest} a b 0\n1{rest}0 b c 1\n1{rest}1 b a 1\n1{rest}0 c b 1\n1{rest}1 c a 1\n"
    )
}

fn fields(report: &Json, names: &[&str]) -> Json {
    names.iter().map(|name| report[name].clone()).collect()
}

const FIGURES: [&str; 7] = [
    "states",
    "transitions",
    "inputs",
    "deterministic",
    "complete",
    "minimal_states",
    "strongly_connected",
];

#[test]
fn info_describes_the_reachable_part() {
    let folder = Folder::with(&[("lamp.dot", LAMP), ("dice.dot", DICE)]);
    let info = |file| fields(&folder.json(0, &["fsm", "info", file]), &FIGURES);
    assert_eq!(info("lamp.dot"), json!([3, 6, 2, true, true, 2, true]));
    assert_eq!(info("dice.dot"), json!([4, 6, 3, false, false, 4, true]));
    assert_has(
        &folder.text(0, &["fsm", "info", "lamp.dot"]),
        &["3, and 1 unreachable", "2 states would do"],
    );
    assert_has(
        &folder.text(0, &["fsm", "info", "dice.dot"]),
        &["`a` has several transitions on `roll`"],
    );
}

#[test]
fn the_minimal_machine_is_equivalent() {
    let model = r#"import "lamp.dot" as A; import "small.dot" as B; check same: equivalent(A, B);"#;
    let folder = Folder::with(&[("lamp.dot", LAMP), ("m.snt", model)]);
    assert_eq!(folder.json(0, &["fsm", "minimize", "lamp.dot", "-o", "small.dot"])["states"], 2);
    assert_has(&folder.text(0, &["fsm", "minimize", "small.dot"]), &["already minimal"]);
    folder.text(0, &["check", "m.snt"]);
    folder.text(2, &["fsm", "minimize", "lamp.dot", "-o", "lamp.dot"]);
}

#[test]
fn the_outputs_that_follow_an_input_are_its_response() {
    let text = Folder::model(TILL).text(0, &["fsm", "minimize", "m.snt"]);
    assert_has(
        &text,
        &[
            "2 states and 6 transitions",
            "coin(2) / true; serve; refund(1) → s0",
            "cancel / refund(0)",
        ],
    );
}

#[test]
fn an_input_that_may_cross_a_bound_is_undefined() {
    let model = "input up; machine M { var n: int = 0; on up { n += 1; } bound n < 3; }";
    let report = Folder::model(model).json(0, &["fsm", "info", "m.snt"]);
    assert_eq!(fields(&report, &["states", "transitions", "complete"]), json!([3, 2, false]));
}

#[test]
fn values_that_exploration_leaves_symbolic_are_listed() {
    for (model, inputs, example) in [
        (
            "input a(n: int) -> int; machine M { on a(n) where 0 <= n && n < 4 && n != 2 { return 2 * n; } }",
            3,
            "a(3) / 6",
        ),
        ("input a(n: 0..=99, b: Option<0..=70>); machine M = a(7, _)*;", 72, "a(7, Some(70))"),
        ("input a(n: (0..=99, bool)); machine M { on a(n) where n.1 {} }", 100, "a((99, true))"),
        (
            "input a(x: 0..=99, y: int); machine M { on a(x, y) where x > 96 && x + y == 100 {} }",
            3,
            "a(98, 2)",
        ),
    ] {
        let folder = Folder::model(model);
        assert_eq!(folder.json(0, &["fsm", "info", "m.snt"])["inputs"], inputs, "{model}");
        assert_has(&folder.text(0, &["fsm", "minimize", "m.snt"]), &[example]);
        generate(&folder, 0, "m.snt", &["tour", "-o", "suite.json"]);
        folder.text(0, &["run", "suite.json", "--", SENNIT, "serve", "m.snt"]);
    }
}

#[test]
fn any_line_end_gives_the_same_machine() {
    let dot = format!("// a lamp\n{LAMP}");
    let aut = "des (0,2,2)\n(0,?a,1)\n(1,!b,0)\n";
    let snt = format!("// a till\n{TILL}");
    for (name, text) in [("m.dot", &*dot), ("m.aut", aut), ("m.kiss2", NARROW), ("m.snt", &snt)] {
        let [plain, others @ ..] = ["\n", "\r\n", "\r"].map(|end| {
            Folder::with(&[(name, &text.replace('\n', end))]).json(0, &["fsm", "minimize", name])
        });
        assert_eq!(others, [plain.clone(), plain]);
    }
}

#[test]
fn a_machine_that_is_no_mealy_machine_is_refused_with_the_reason() {
    for (model, words) in [
        ("input a(x: int); output b(x: int); machine M = (a(?x); b(x))*;", "symbolic states"),
        ("input a(x: int); machine M = a*;", "`a` has too many values"),
        ("input a(x: 0..=99, y: 0..=99); machine M = a*;", "`a` has too many values"),
        ("input a(x: string); machine M = a*;", "`a` has too many values"),
        ("input a; output b; machine M = a; b*;", "for ever"),
        ("input a; output b; output c; machine M = (b | c); a;", "before its first input"),
        ("input a; machine M { on a { assert false; } }", "error state"),
        ("input a; input b; machine M = (a; quiet; b)*;", "`quiet` leads to another state"),
        ("input a; output b; machine M = (a; (b | quiet))*;", "`quiet` leads to another state"),
        (
            "input a; output b; machine M { at I { on a { goto P; } } at P { on b { goto I; } on quiet; } }",
            "`quiet` may be followed by an output",
        ),
        (
            "input a; input b -> int; machine M = (a; (b/1 | tau; b/2))*;",
            "internal step comes first",
        ),
        (
            "input a; input b; machine M = (a; (b; a | tau; tau; b; b))*;",
            "internal step comes first",
        ),
    ] {
        let run = Folder::model(model).run(&["fsm", "info", "m.snt"]);
        assert_eq!(run.code, 2, "{model}");
        assert_has(&run.stderr, &[words]);
    }
    let silent = Folder::model("input a; output b; machine M = quiescent((a; b; tau)*);");
    assert_eq!(silent.json(0, &["fsm", "info", "m.snt"])["transitions"], 1);
    // `b` does the same before the internal step and after it, and no test gives `c`.
    let racing = Folder::model(
        "input a; input b -> int; input c;
         machine M { at I { on a { goto P; } } at P { on tau { goto Q; } on c; } at Q { on a { goto I; } }
           on b { return 1; } }",
    );
    assert_eq!(racing.json(0, &["fsm", "info", "m.snt"])["transitions"], 4);
    let endless =
        Folder::model("input up -> int; machine M { var n: int = 0; on up { n += 1; return n; } }");
    assert_eq!(
        endless.json(3, &["fsm", "info", "m.snt", "--max-states", "50"])["verdict"],
        "inconclusive"
    );
}

#[test]
fn identify_tells_found_from_absent_from_unknown() {
    let folder = Folder::with(&[("lamp.dot", LAMP), ("m.snt", TILL), ("dice.dot", DICE)]);
    let till = folder.json(0, &["fsm", "identify", "m.snt"]);
    assert_eq!(till["preset"], json!({ "status": "found", "inputs": ["coin(1)"] }));
    let lamp = folder.json(0, &["fsm", "identify", "lamp.dot"]);
    assert_eq!(
        fields(&lamp, &["preset", "inseparable"]),
        json!([{ "status": "none" }, ["on", "twin"]])
    );
    assert_eq!(lamp["uio"]["off"]["status"], "found");
    let late = folder.json(3, &["fsm", "identify", "lamp.dot", "--time-limit", "0"]);
    assert_eq!(late["preset"]["status"], "unknown");
    assert_has(&folder.run(&["fsm", "identify", "dice.dot"]).stderr, &["nondeterministic"]);
}

#[test]
fn transfer_gives_a_strategy_and_a_picture_or_the_reason_for_none() {
    let folder = Folder::with(&[("dice.dot", DICE), ("lamp.dot", LAMP), ("m.snt", TILL)]);
    let transfer =
        |code, file, rest: &[&str]| folder.text(code, &[&["fsm", "transfer", file], rest].concat());
    let text = transfer(0, "dice.dot", &["--from", "a", "--to", "d", "-o", "way.dot"]);
    assert_has(
        &text,
        &["in a, give roll\n    even → c\n    odd → b", "in c, give go", "ok → d, done"],
    );
    assert_eq!(folder.json(0, &["fsm", "info", "way.dot"])["transitions"], 4);
    assert_has(&transfer(1, "dice.dot", &["--to", "c"]), &["can stay within {a, b, d}"]);
    assert_has(&transfer(1, "lamp.dot", &["--to", "lost"]), &["no path"]);
    assert_has(&transfer(0, "lamp.dot", &["--from", "lost", "--to", "on"]), &["give kick"]);
    assert_has(&transfer(0, "m.snt", &["--to", "sum=1"]), &["give coin(1)"]);
    transfer(2, "m.snt", &["--to", "Idle"]);
    assert_has(&transfer(1, "dice.dot", &["-m", "dice", "--to", "c"]), &["within {a, b, d}"]);
    transfer(2, "dice.dot", &["--to", "z"]);
}

#[test]
fn a_kiss2_row_is_one_step_however_many_bits_it_leaves_open() {
    let folder = Folder::with(&[("wide.kiss2", &wide())]);
    assert_eq!(
        fields(&folder.json(0, &["explore", "wide.kiss2"]), &["states", "steps"]),
        json!([3, 8])
    );
    let info = folder.json(0, &["fsm", "info", "wide.kiss2"]);
    assert_eq!(
        fields(&info, &["minimal_states", "complete", "sampled_inputs"]),
        json!([2, true, true])
    );
    // `b` and `c` are alike on all vectors, so no limit is in the way.
    let found = folder.json(0, &["fsm", "identify", "wide.kiss2"]);
    assert_eq!([&found["preset"], &found["uio"]["b"]], [&json!({ "status": "none" }); 2]);
    for (method, promise) in [("tour", "every row is"), ("transfer", "of a sample")] {
        let arguments = ["generate", "wide.kiss2", "--method", method, "-o", "suite.json"];
        assert_has(&folder.text(0, &arguments), &[promise]);
    }
}

#[test]
fn a_sample_of_the_vectors_gives_the_figures_that_all_of_them_do() {
    for seed in 0..12 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut rows = Vec::new();
        for state in 0..4 {
            rows.push((format!("{}---", state % 2), state, (state + 1) % 4));
            let cube = (0..4).map(|_| rng.choice(['0', '1', '-', '-', '-']).unwrap()).collect();
            rows.extend(rng.bool().then(|| (cube, state, rng.usize(..2))));
            rows.push((format!("{}---", 1 - state % 2), state, (state + 1) % 4));
        }
        let [all, sample] = [0, 20].map(|unused| {
            let rest = "-".repeat(unused);
            let rows =
                rows.iter().map(|(cube, from, to)| format!("{cube}{rest} s{from} s{to} 0\n"));
            let table = format!(".i {}\n.o 1\n{}", 4 + unused, rows.collect::<String>());
            let info = Folder::with(&[("m.kiss2", &table)]).json(0, &["fsm", "info", "m.kiss2"]);
            fields(&info, &["states", "deterministic", "complete", "minimal_states"])
        });
        assert_eq!(all, sample, "seed {seed}");
    }
}

#[test]
fn a_kiss2_row_that_leaves_everything_open_is_undefined() {
    let table = ".i 2\n.o 1\n0- a b 0\n0- b a 1\n10 * a 0\n11 * * -\n";
    let folder = Folder::with(&[("m.kiss2", table), ("n.kiss2", &table.replace("* -", "* 0"))]);
    let info = |file| fields(&folder.json(0, &["fsm", "info", file]), &FIGURES[1..5]);
    assert_eq!(info("m.kiss2"), json!([6, 4, true, false]));
    assert_eq!(info("n.kiss2"), json!([10, 4, false, true]));
    generate(&folder, 0, "m.kiss2", &["complete", "-o", "suite.json"]);
    folder.text(0, &["run", "suite.json", "--", SENNIT, "serve", "m.kiss2"]);
}

#[test]
fn a_kiss2_machine_composes_with_a_model() {
    let model = r#"
        import "narrow.kiss2" as K;
        input step(bits: [bool; 2]) -> [bool; 2];
        machine Echo = step(?x)/?y [x == y];
        check open: possible(K, step([false, true])/[false, true]);
        check fixed: never(K, step([false, true])/[true, true]);
        check moves: possible(K, step([true, true]); step([true, false])/[true, false]);"#;
    let folder = Folder::with(&[("narrow.kiss2", NARROW), ("m.snt", model)]);
    folder.text(0, &["check", "m.snt"]);
    assert_eq!(folder.json(0, &["explore", "m.snt", "-m", "K || Echo"])["steps"], 2);
    assert_eq!(folder.json(0, &["fsm", "info", "narrow.kiss2"])["transitions"], 8);
}

const SENNIT: &str = env!("CARGO_BIN_EXE_sennit");

fn generate(folder: &Folder, code: i32, file: &str, rest: &[&str]) -> Json {
    folder.json(code, &[&["generate", file, "--method"], rest].concat())
}

#[test]
fn each_method_gives_a_suite_that_the_machine_passes() {
    let folder = Folder::with(&[("lamp.dot", LAMP), ("m.snt", TILL), ("narrow.kiss2", NARROW)]);
    for method in ["tour", "ds", "uio", "w", "wp", "hsi", "complete"] {
        generate(&folder, 0, "lamp.dot", &[method, "-o", "suite.json"]);
        folder.text(0, &["run", "suite.json", "--", SENNIT, "serve", "lamp.dot"]);
    }
    for (file, suite) in [
        ("m.snt", "a.json"),
        ("m.snt", "a.snt"),
        ("narrow.kiss2", "b.json"),
        ("narrow.kiss2", "b.snt"),
    ] {
        generate(&folder, 0, file, &["complete", "-o", suite]);
        folder.text(0, &["run", suite, "--quiescence=20s", "--", SENNIT, "serve", file]);
    }
}

#[test]
fn a_complete_suite_fails_a_wrong_target_an_extra_state_and_an_extra_output() {
    let wrong_target = LAMP.replace("off -> off", "off -> on");
    let extra_state = LAMP.replace("twin -> on", "twin -> off");
    let extra_output = TILL.replace(
        "sum = 0; goto Idle; } }",
        "sum = 0; goto Bonus; } } at Bonus { on serve { goto Idle; } }",
    );
    for (name, right, wrong) in
        [("dot", LAMP, wrong_target), ("dot", LAMP, extra_state), ("snt", TILL, extra_output)]
    {
        let [spec, system] = ["right", "wrong"].map(|stem| format!("{stem}.{name}"));
        let folder = Folder::with(&[(&spec, right), (&system, &wrong)]);
        let report =
            generate(&folder, 0, &spec, &["complete", "--extra-states", "1", "-o", "suite.json"]);
        assert_eq!(fields(&report, &["states", "most_states"]), json!([2, 3]));
        folder.text(1, &["run", "suite.json", "--", SENNIT, "serve", &system]);
    }
}

#[test]
fn a_method_that_cannot_keep_its_guarantee_writes_nothing() {
    let folder = Folder::with(&[("lamp.dot", LAMP), ("dice.dot", DICE), ("wide.kiss2", &wide())]);
    for (code, file, rest, words) in [
        (2, "dice.dot", &["complete"][..], "nondeterministic"),
        (2, "wide.kiss2", &["w"], "too many bits"),
        (2, "lamp.dot", &["tour", "--extra-states", "1"], "cannot find extra states"),
        (2, "lamp.dot", &["cover", "--extra-states", "1"], "--extra-states"),
        (2, "lamp.dot", &["wp", "--purpose", "press"], "--purpose"),
        (3, "lamp.dot", &["complete", "--extra-states", "50"], "would have more than"),
    ] {
        let report = generate(&folder, code, file, &[rest, &["-o", "suite.json"]].concat());
        assert_has(&report.to_string(), &[words]);
        assert!(!folder.path("suite.json").exists());
    }
    generate(&folder, 0, "wide.kiss2", &["tour", "-o", "suite.json"]);
}

#[test]
fn states_that_cannot_be_separated_are_named_as_the_cause_of_a_huge_suite() {
    let row = |state: usize| {
        format!(
            "00 s{state} s{} -\n01 s{state} s0 -\n10 s{state} s1 {}\n",
            (state + 1) % 9,
            if state == 8 { "0" } else { "-" }
        )
    };
    let table = format!(".i 2\n.o 1\n{}", (0..9).map(row).collect::<String>());
    let folder = Folder::with(&[("m.kiss2", &table)]);
    for (code, method) in [(3, "complete"), (2, "ds"), (2, "uio")] {
        let report = generate(&folder, code, "m.kiss2", &[method, "-o", "suite.json"]);
        assert_has(&report.to_string(), &["no sequence separates `s0` from `s1`"]);
    }
    assert!(!folder.path("suite.json").exists());
}

#[test]
fn transfer_tests_reach_each_state_whatever_the_system_answers() {
    let coin = "input toss; input take; output heads; output again;
        machine M = (toss; (heads | again; heads); take)*;";
    let wrong = DICE.replace(r#"d -> a [label="back/ok"]"#, r#"d -> a [label="back/no"]"#);
    let blurred = DICE.replace("even", "odd");
    let folder = Folder::with(&[
        ("dice.dot", DICE),
        ("wrong.dot", &wrong),
        ("blurred.dot", &blurred),
        ("m.snt", coin),
    ]);
    for suite in ["suite.json", "suite.snt"] {
        let report = generate(&folder, 0, "dice.dot", &["transfer", "-o", suite]);
        assert_eq!(fields(&report, &["tests", "avoidable"]), json!([4, ["c"]]));
        for seed in ["1", "2", "3"] {
            folder.text(0, &["run", suite, "--", SENNIT, "serve", "dice.dot", "--seed", seed]);
            folder.text(1, &["run", suite, "--", SENNIT, "serve", "wrong.dot", "--seed", seed]);
        }
        generate(&folder, 0, "m.snt", &["transfer", "-o", suite]);
        folder.text(0, &["run", suite, "--quiescence=20s", "--", SENNIT, "serve", "m.snt"]);
    }
    generate(&folder, 2, "blurred.dot", &["transfer", "-o", "suite.json"]);
}

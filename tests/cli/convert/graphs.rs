//! Graphs and composed machines.

use std::collections::BTreeSet;

use super::{FORMATS, fixture};
use crate::{Folder, assert_has};

fn assert_bisimilar(folder: &Folder, [a, b]: [&str; 2]) {
    folder.put(
        "both.snt",
        format!("import {a:?} as A; import {b:?} as B; check same: bisimilar(A, B);"),
    );
    folder.text(0, &["check", "both.snt"]);
}

#[test]
fn the_coffee_machine_is_8_tables_with_16_rules() {
    let (folder, source) = (Folder::with(&[]), fixture("coffee_4_2.aut"));
    let report = folder.json(0, &["convert", &source, "t.csv"]);
    assert_eq!((&report["tables"], &report["rules"]), (&8.into(), &16.into()));
    let text = folder.read("t.csv");
    assert_has(
        &text,
        &["table 0,,,,\n?button1,F,T,F,F\n", "table 1,,,,\n!coffee,X,,,\ngoto 0,X,,,\n"],
    );
    assert_eq!(text.matches("quiet,X").count(), 4);
    folder.text(0, &["convert", "t.csv", "back.aut"]);
    assert_bisimilar(&folder, [&source, "back.aut"]);
}

#[test]
fn a_column_s_inputs_become_every_order() {
    let folder = Folder::with(&[]);
    let report = folder.json(0, &["convert", &fixture("coffee_2_2.csv"), "t.aut"]);
    // Per column, a state for each proper subset of its inputs but the empty one, and for each output.
    assert_eq!(report["states"], 1 + 1 + 2 * (2 + 2) + (6 + 3));
    assert_eq!(report["lost"][0], "which states accept");
}

#[test]
fn random_transition_systems_come_back_bisimilar() {
    let labels = [
        "?a",
        "!b",
        "tau",
        "?goto",
        "!stop",
        "?r1(d1, 2)",
        "!=1+1",
        "?a|b; c",
        "!“é”",
        "?*x*",
        "!quiet",
        "?1,5",
    ];
    for seed in 0..12 {
        let (folder, mut random) = (Folder::with(&[]), fastrand::Rng::with_seed(seed));
        let states = random.usize(1..8);
        let mut edge = |_| {
            (random.usize(..states), labels[random.usize(..labels.len())], random.usize(..states))
        };
        let edges: BTreeSet<_> = (0..3 * states).map(&mut edge).collect();
        let lines = edges.iter().map(|(from, label, to)| format!("({from}, \"{label}\", {to})\n"));
        folder.put("g.aut", format!("des ({}, 0, 0)\n{}", states - 1, String::from_iter(lines)));
        let (middle, back) =
            (FORMATS[seed as usize % 4], ["b.aut", "b.dot"][seed as usize / 4 % 2]);
        assert_eq!(folder.json(0, &["convert", "g.aut", middle])["proof"], "steps", "seed {seed}");
        folder.text(0, &["convert", middle, back]);
        assert_bisimilar(&folder, ["g.aut", back]);
    }
}

#[test]
fn mealy_machines_keep_their_outputs_and_their_free_bits() {
    let folder = Folder::with(&[
        (
            "m.dot",
            "digraph { idle -> paid [label=\"coin / ok\"]; paid -> idle [label=\"go / a \\\"tea\\\"\"]; }",
        ),
        ("k.kiss2", ".i 2\n.o 2\n0- a a 01\n1- a b -1\n-1 b a 00\n"),
    ]);
    folder.text(0, &["convert", "m.dot", "m.xlsx"]);
    folder.text(0, &["convert", "m.xlsx", "back.dot"]);
    assert_bisimilar(&folder, ["m.dot", "back.dot"]);
    assert_eq!(folder.json(0, &["convert", "k.kiss2", "k.csv"])["proof"], "steps");
    assert_has(&folder.read("k.csv"), &["bits[0],-,F,T\n", "result[1],-,-,T\n", "bits[1],-,T,\n"]);
    assert_bisimilar(&folder, ["k.kiss2", "k.csv"]);
}

#[test]
fn a_composition_keeps_its_values_starts_errors_and_bounds() {
    let folder = Folder::model(
        "input set(a: int, b: int); input swap; output show(n: int); input up;
         machine Pair {
           var x: int; var y: int = 0;
           init { require x > 0; }
           on set(a, b) where a < b { x = a; y = b; }
           on swap { let old = x; x = y; y = old; }
           on show(n) where n == x;
           accept x > y;
         }
         machine Counter { var n: 0..9; init { require n < 2; } on up { n += 1; } invariant small: n < 3; }
         machine Bounded { var n: int = 0; on swap { n += 1; } bound n < 2; }
         machine Long = (up; swap){20}; [true] | (up{1,2}; swap; swap){0,15};",
    );
    for machine in ["Pair || ...", "Counter ||| Bounded", "Long"] {
        assert_eq!(
            folder.json(0, &["convert", "m.snt", "t.csv", "-m", machine])["proof"],
            "search"
        );
    }
    assert_has(&folder.read("t.csv"), &["accept accepting"]);
    folder.rejects(&["convert", "m.snt", "t.aut", "-m", "Pair"], &["symbolic states"]);
    folder.rejects(&["convert", "m.snt", "t.dot", "-m", "Counter"], &["error states"]);
}

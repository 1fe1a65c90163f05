//! The edges of the evaluator's quick ways.

use sennit::check::Verdict;

use super::report;

fn verdict(members: &str) -> Verdict {
    report(&format!("input a; machine M {{ {members} }} check c: safe(M);")).0.verdict
}

#[test]
fn arithmetic_is_exact_past_a_word() {
    let members = "var most: int = 9_223_372_036_854_775_807; var least: int = -most - 1;
        invariant sum: most + 1 == 9_223_372_036_854_775_808 && least - 1 == -most - 2;
        invariant product: most * 2 == 18_446_744_073_709_551_614;
        invariant quotient: least / -1 == most + 1 && least % -1 == 0 && abs(least) > most;
        invariant euclid: -7 / 2 == -4 && -7 % 2 == 1 && 7 / -2 == -3 && -7 % -2 == 1;";
    assert_eq!(verdict(members), Verdict::Holds);
}

#[test]
fn a_decided_quantifier_still_faults_at_a_later_position() {
    let variables = "var xs: Seq<int> = [1, 2, 3]; var ys: Seq<int> = [1, 2];
        var rows: [Seq<int>; 2] = [[1, 2, 3], [1, 2]]; var long: 0..2 = 0; var short: 0..2 = 1;
        var both: (Seq<int>, Seq<int>) = ([1, 2, 3], [1, 2]);";
    for (clause, expected) in [
        ("xs[i] == 1 for i in 0..xs.len()", Verdict::Holds),
        ("rows[short][i] == 1 for i in 0..rows[short].len()", Verdict::Holds),
        ("xs[i] == 1 for i in 0..=xs.len()", Verdict::Fails),
        ("i < -1 || xs[i] == 1 for i in -2..xs.len()", Verdict::Fails),
        ("ys[i] == 1 for i in 0..xs.len()", Verdict::Fails),
        ("rows[short][i] == 1 for i in 0..rows[long].len()", Verdict::Fails),
        ("both.1[i] == 1 for i in 0..both.0.len()", Verdict::Fails),
    ] {
        assert_eq!(
            verdict(&format!("{variables} on a where any({clause});")),
            expected,
            "{clause}"
        );
    }
}

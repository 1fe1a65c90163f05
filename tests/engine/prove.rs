//! Models whose exploration never closes.

use std::time::Duration;

use fastrand::Rng;
use sennit::check::{Report, Verdict};
use sennit::explore::{Generalise, Options};

use crate::{report, report_with};

const ACTIONS: &str = "input a; input b; input c; input put(v: int); output got(v: int);";

/// Each holds with `BUG` false, and fails with it true.
const TWINS: &[(&str, &str)] = &[
    (
        "parity",
        "machine M { var x: int = 0; on a { x += 2; } on b { x -= if BUG { 3 } else { 4 }; }
           invariant i: x != 7; }
         check it: safe(M);",
    ),
    (
        "a sum that stays",
        "machine M { var cash: [int; 3] = [0; 3]; var total: int = 0;
           on put(v) where v in 1..3 { cash[0] += v; total += v; }
           on a where cash[0] > 0 { cash[0] -= 1; cash[1] += 1; }
           on b where cash[1] > 0 || BUG { cash[1] -= 1; cash[2] += 1; }
           invariant i: sum(x for x in cash) == total && all(x >= 0 for x in cash); }
         check it: safe(M);",
    ),
    (
        "a pattern",
        "machine M { var n: int = 0; on a { n += 1; } on got(v) where v == n { if !BUG { n += 1; } } }
         check it: never(M, ...; got(?x); ...; got(?y) [y <= x]);",
    ),
    (
        "deadlock",
        "machine M { var up: int = 0; var down: int = 0;
           on a where up == down { up += 1; } on b where up > down { down += if BUG { 2 } else { 1 }; } }
         check it: deadlock_free(M);",
    ),
    (
        "two ways to count",
        "machine Whole { var n: int = 0; on a { n += 1; } on got(v) where v == n; }
         machine Digits { var high: int = 0; var low: int = 0;
           on a { if low == 9 { low = 0; high += 1; } else { low += 1; } }
           on got(v) where v == high * (if BUG { 9 } else { 10 }) + low; }
         check it: equivalent(Whole, Digits);",
    ),
    (
        "a side in several states",
        "machine Spec { var n: int = 0; var late: bool = false;
           on a { n += 1; either { late = true; } or { late = false; } }
           on got(v) where v == n || late && v == n - 1; }
         machine Impl { var n: int = 0; on a { n += if BUG && n > 9 { 2 } else { 1 }; } on got(v) where v == n; }
         check it: safe(Spec ~> Impl);",
    ),
    (
        "a set of numbers",
        "machine M { var next: int = 0; var out: Set<int> = {};
           on a where out.len() < 3 { assert !(next in out); out.insert(next); if !BUG || next < 9 { next += 1; } }
           on b { choose x in out; out.remove(x); } }
         check it: safe(M);",
    ),
    (
        "logs that nothing reads",
        "machine M { var n: int = 0; var log: Seq<int> = []; var ups: Seq<bool> = [];
           on a { n += 1; log.push(n); ups.push(true); }
           on b where n > 0 || BUG { n -= 1; ups.push(false); } invariant i: n >= 0; }
         check it: safe(M);",
    ),
    (
        "a limit that a guard implies",
        "machine M { var n: int = 0; var total: int = 0;
           on a where n < 1000 { n += 500; total += 1; } on b { n = if BUG { 999 } else { 0 }; }
           invariant i: n <= 1000; }
         check it: safe(M);",
    ),
    (
        "reals",
        "machine M { var t: real = 0; var due: real = 1.5;
           on a where t + 0.25 < due || BUG { t += 0.25; } on b { due += 0.5; } invariant i: t < due; }
         check it: safe(M);",
    ),
];

fn twin(text: &str, bug: bool) -> String {
    format!("const BUG = {bug}; {ACTIONS} {text}")
}

fn forced(source: &str, time: Duration) -> Report {
    let options =
        Options { generalise: Generalise::First, time_limit: Some(time), ..Options::default() };
    report_with(source, &options).0
}

#[test]
fn endless_models_are_proved_by_default() {
    for (name, text) in TWINS {
        let (report, _) = report(&twin(text, false));
        assert_eq!(report.verdict, Verdict::Holds, "{name}: {:?}", report.gap);
        assert!(report.invariant.is_some(), "{name}");
    }
}

#[test]
fn their_buggy_twins_fail_and_are_not_proved_if_the_prover_goes_first() {
    for (name, text) in TWINS {
        let source = twin(text, true);
        assert_eq!(report(&source).0.verdict, Verdict::Fails, "{name}");
        assert_ne!(forced(&source, Duration::from_secs(1)).verdict, Verdict::Holds, "{name}");
    }
}

#[test]
fn a_deep_bug_is_found_beside_the_prover() {
    let (report, labels) = report(
        "input up; machine M { var n: int = 0; var m: int = 0; on up { n += 1; m += 3; }
           invariant i: n + m != 20_000; } check it: safe(M);",
    );
    assert_eq!((report.verdict, labels.len()), (Verdict::Fails, 5000));
}

#[test]
fn a_set_of_states_so_large_that_it_is_a_table_may_hold_terms() {
    let source = |bug: bool| {
        format!(
            "input tick; input put(x: int); input get -> int;
             machine Hiding(most: int) {{
               var n: int = 0; var v: int = 0; var a: 0..9 = 0; var b: 0..9 = 0;
               at Counting {{
                 on tick {{ n += 1; }}
                 on put(x) {{
                   choose i: 0..9; choose j: 0..9; require i <= most && j <= most;
                   v = if {bug} && most == 0 && n == 1_000_000 {{ x + 1 }} else {{ x }};
                   a = i; b = j; goto Holding;
                 }}
               }}
               at Holding {{ on get where a + b < 100 {{ return v; }} }}
             }}
             check it: includes(Hiding(9), Hiding(0));"
        )
    };
    assert!(forced(&source(false), Duration::from_secs(60)).invariant.is_some());
    assert_ne!(forced(&source(true), Duration::from_secs(1)).verdict, Verdict::Holds);
}

#[test]
fn a_search_that_closes_early_is_not_generalised() {
    let (report, _) = report(
        "input up; machine M { var n: int = 0; on up where n < 999 { n += 1; } } check it: safe(M);",
    );
    assert_eq!((report.counts.states, report.counts.tally.solver_calls), (1000, 0));
}

/// Three counters, with guards, updates and an invariant of small linear sums.
fn counter_machine(rng: &mut Rng) -> String {
    let name = |rng: &mut Rng| ["x", "y", "z"][rng.usize(0..3)];
    let test = |rng: &mut Rng| {
        let relation = ["<", "<=", "==", "!=", ">="][rng.usize(0..5)];
        match rng.u8(0..4) {
            0 => format!("{} {relation} {}", name(rng), rng.i8(-2..12)),
            1 => format!("{} % {} {relation} 1", name(rng), rng.u8(2..4)),
            2 => format!("{} + {} {relation} {}", name(rng), name(rng), name(rng)),
            _ => format!("{} {relation} {} + {}", name(rng), name(rng), rng.i8(-3..9)),
        }
    };
    let update = |rng: &mut Rng| match rng.u8(0..5) {
        0 => format!("{} = {};", name(rng), name(rng)),
        1 => "flag = !flag;".to_owned(),
        _ => format!("{} += {};", name(rng), rng.i8(-1..4)),
    };
    let rules = ["a", "b", "c"].map(|action| {
        format!("on {action} where {} {{ {} {} }}", test(rng), update(rng), update(rng))
    });
    format!(
        "{ACTIONS} machine M {{ var x: int = 0; var y: int = 0; var z: int = 1; var flag: bool = false;
           {} invariant i: flag || {} || {}; }} check it: safe(M);",
        rules.join(" "),
        test(rng),
        test(rng)
    )
}

#[test]
fn no_proof_contradicts_a_long_exact_search() {
    let exact =
        Options { generalise: Generalise::Never, max_states: Some(1500), ..Options::default() };
    let seeds = std::env::var("SENNIT_COUNTERS").map_or(40, |count| count.parse().unwrap());
    let (mut endless, mut proved, mut failed) = (0, 0, 0);
    for seed in 0..seeds {
        let source = counter_machine(&mut Rng::with_seed(seed));
        let expected = report_with(&source, &exact).0.verdict;
        let is_proved = forced(&source, Duration::from_millis(400)).invariant.is_some();
        assert!(!(is_proved && expected == Verdict::Fails), "{source}");
        endless += u64::from(expected == Verdict::Inconclusive);
        proved += u64::from(expected == Verdict::Inconclusive && is_proved);
        failed += u64::from(expected == Verdict::Fails);
    }
    println!("{failed} fail, {endless} do not close, {proved} of those are proved");
    assert!(proved > 0 && failed > 0);
}

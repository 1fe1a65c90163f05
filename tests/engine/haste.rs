//! A search that puts off covered states, against one that expands them all.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use fastrand::Rng;
use sennit::check::Verdict;
use sennit::explore::{Counts, Ending, Generalise, Goal, Options, Search};
use sennit::machine::{Subject, System};

use super::{loaded, report_with};

fn options(patience: Option<u32>) -> Options {
    Options {
        patience,
        // With more, haste may begin late or never.
        threads: 1,
        generalise: Generalise::Never,
        max_states: Some(2000),
        ..Options::default()
    }
}

/// Two timed automata of three places each. The step that passes time is first or last.
fn timed_model(random: &mut Rng) -> String {
    let pass = "on pass(d) where d >= 0 && all(t + d <= 6 for t in x) { x[0] += d; x[1] += d; }";
    let mut rules = vec![pass.to_owned()];
    for edge in 0..6 {
        let (own, other, limit) = (edge % 2, random.usize(..2), random.u8(1..5));
        let (from, to) = (edge / 2, random.usize(..3).max(edge / 2 + 1) % 3);
        let relation = random.choice(["<", "<=", ">", ">="]).unwrap();
        rules.push(format!(
            "on go({edge}) where pc[{own}] == {from} && x[{other}] {relation} {limit} \
             {{ pc[{own}] = {to}; x[{}] = 0; }}",
            random.usize(..2)
        ));
    }
    rules.rotate_left(random.usize(..2));
    format!(
        "input pass(d: real); input go(edge: 0..6);
         machine M {{
           var pc: [0..3; 2] = [0, 0]; var x: [real; 2] = [0, 0];
           {}
           invariant apart: !(pc == [2, {}] && x[0] > x[1] + {});
         }}
         check sound: safe(M);",
        rules.join("\n"),
        random.u8(..3),
        random.u8(..4)
    )
}

#[test]
fn haste_changes_no_verdict_and_lengthens_no_trace() {
    let (mut failures, mut savings) = (0, 0);
    for seed in 0..60 {
        let source = timed_model(&mut Rng::with_seed(seed));
        let [(hasty, trace), (patient, shortest)] =
            [Some(0), None].map(|patience| report_with(&source, &options(patience)));
        assert_ne!(patient.verdict, Verdict::Inconclusive, "{source}");
        assert_eq!((hasty.verdict, trace.len()), (patient.verdict, shortest.len()), "{source}");
        if patient.verdict == Verdict::Holds {
            assert_eq!(hasty.counts.states, patient.counts.states, "{source}");
            savings += usize::from(hasty.counts.steps < patient.counts.steps);
        }
        failures += usize::from(patient.verdict == Verdict::Fails);
    }
    assert!(failures >= 10 && savings >= 10, "{failures} failures, {savings} savings");
}

#[test]
fn haste_misses_no_deadlock_and_lengthens_no_trace_to_one() {
    let mut savings = 0;
    for seed in 0..40 {
        let source = (timed_model(&mut Rng::with_seed(seed)).replace("d >= 0", "d > 0"))
            .replace("safe(M)", "deadlock_free(M)")
            .replace(
                "t + d <= 6 for t in x",
                "t + d < 6 || pc[0] + pc[1] > 2 && t + d == 6 for t in x",
            );
        let [(hasty, trace), (patient, shortest)] =
            [Some(0), None].map(|patience| report_with(&source, &options(patience)));
        assert_ne!(patient.verdict, Verdict::Inconclusive, "{source}");
        assert_eq!((hasty.verdict, trace.len()), (patient.verdict, shortest.len()), "{source}");
        let is_deadlock = matches!(hasty.trace.map(|trace| trace.ending), Some(Ending::Deadlock));
        savings += usize::from(is_deadlock && hasty.counts.steps < patient.counts.steps);
    }
    assert!(savings >= 3, "{savings} savings");
}

/// Each state is covered by the one that `widen` leads to. A concrete one would never be put off.
fn widening(invariant: &str) -> String {
    format!(
        "input widen(d: int); input tick;
         machine M {{
           var x: int; var ticks: 0..=12 = 0;
           init {{ require x >= -1 && x <= 0; }}
           on widen(d) where d <= 1 && x + d >= -1 {{ x += d; }}
           on tick where ticks < 12 {{ ticks += 1; }}
           invariant small: {invariant};
         }}
         check sound: safe(M);"
    )
}

#[test]
fn ever_wider_states_do_not_hold_up_the_other_steps() {
    let (report, trace) = report_with(&widening("ticks < 12 || x < 2"), &options(Some(0)));
    assert_eq!((report.verdict, trace.len()), (Verdict::Fails, 14));
}

#[test]
fn a_search_in_haste_claims_only_the_depth_that_it_has_seen() {
    let source = widening("ticks < 12 || x < 2");
    for max_states in 4..13 {
        let options = Options { max_states: Some(max_states), ..options(Some(0)) };
        let (report, _) = report_with(&source, &options);
        let depth = report.unfinished.expect("the limit ends the search").depth;
        // A state for each number of ticks is the least that so many steps need.
        assert!(depth < max_states, "{depth} steps with {max_states} states");
    }
}

#[test]
fn an_exploration_that_a_limit_ends_still_has_a_shortest_trace() {
    let loaded = loaded(&widening("ticks < 12 || x < 2"));
    let system = System::new(&loaded.model, Subject::Machine(loaded.machine.unwrap())).unwrap();
    let mut options = Options { max_states: None, ..options(Some(0)) };
    let interrupt = options.interrupt.clone();
    let stop = move |counts: &Counts| interrupt.store(counts.depth > 60, Ordering::Relaxed);
    options.progress = Some(Arc::new(stop));
    let outcome = Search::new(&system, Goal::Everything, &options, options.solver()).run().unwrap();
    assert_eq!(outcome.gap.unwrap().reason, "interrupted");
    assert_eq!(outcome.trace.unwrap().steps.len(), 14);
}

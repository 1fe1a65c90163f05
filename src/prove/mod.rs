//! Proofs for the models whose exploration never closes.
//!
//! Between the levels of an exact search, a prover looks for an invariant that excludes the goal.
//! It can only prove: the way to a goal always comes from the search.

mod blame;
mod cell;
mod certificate;
mod companion;
mod growth;
mod invariant;
mod lore;
mod moves;
mod prover;
mod round;
mod shape;
mod template;
mod watch;

use std::ops::ControlFlow;

pub use growth::{Growing, Trend, Unfinished};
pub use invariant::{Case, Invariant, Step};

use self::companion::Companion;
use self::growth::Milestones;
use self::moves::Claim;
use self::prover::Proof;
use crate::explore::{Counts, Goal, Options, Outcome, Search};
use crate::machine::with_stack;
use crate::syntax::Diagnostic;

/// How a search ended, with what the prover has to add.
pub struct Conclusion {
    /// With an invariant it has no gap, and counts the invariant's cases and steps.
    pub outcome: Outcome,
    /// It holds every reachable state, leads to no goal, and has been certified.
    pub invariant: Option<Invariant>,
    pub unfinished: Option<Unfinished>,
}

/// Runs a new search that has this goal and these options, with the prover beside it.
pub fn run(search: &mut Search, goal: Goal, options: &Options) -> Result<Conclusion, Diagnostic> {
    let claim = Claim { system: search.system, goal };
    let (mut companion, mut proof) = (Companion::new(claim, options), None);
    let mut milestones = Milestones::default();
    let mut outcome = search.run_beside(&mut |search| {
        milestones.pass(search);
        proof = companion.as_mut().and_then(|companion| companion.pause(search));
        if proof.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if let Some(companion) = &mut companion {
        if proof.is_none() && outcome.gap.is_some() && outcome.trace.is_none() {
            proof = with_stack(|| companion.last_chance(search));
        }
        let elapsed = search.cx.solver.clock.elapsed();
        for tally in companion.tallies() {
            outcome.counts.add(&Counts { tally, elapsed, ..Counts::default() });
        }
    }
    Ok(match proof {
        Some(proof) => proved(claim, options, proof, outcome),
        None => {
            let unfinished =
                outcome.gap.as_ref().and_then(|gap| milestones.unfinished(search, gap));
            Conclusion { outcome, invariant: None, unfinished }
        }
    })
}

fn proved(claim: Claim, options: &Options, proof: Proof, mut outcome: Outcome) -> Conclusion {
    let (Proof { invariant, seen }, Claim { system, goal }) = (proof, claim);
    let (cases, mut cx) = (&invariant.cases, system.context(options.solver()));
    let accepts = |case: &&Case| goal == Goal::Everything && case.accepts(system, &mut cx);
    outcome.gap = None;
    outcome.counts = Counts {
        states: cases.len() as u64,
        steps: cases.iter().map(|case| case.steps.len() as u64).sum(),
        subsumed: 0,
        depth: invariant.depth(),
        accepting: cases.iter().filter(accepts).count() as u64,
        ..outcome.counts
    };
    outcome.seen.bound |= seen.bound;
    outcome.seen.actions.extend(&seen.actions);
    outcome.seen.rules.iter_mut().zip(seen.rules).for_each(|(fired, also)| *fired |= also);
    Conclusion { outcome, invariant: Some(invariant), unfinished: None }
}

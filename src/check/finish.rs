//! `can_finish`: every reachable valuation lies in the attractor of acceptance.

use super::attractor::{Attractor, Rules};
use super::{Finding, Inquiry};
use crate::explore::{Aim, Generalise, Goal, Graph, Options};
use crate::machine::{Subject, System, with_stack};
use crate::model::MachineId;
use crate::prove::{self, Conclusion};
use crate::syntax::Diagnostic;

const DEAD_END: &str = "no accepting state can be reached from here";

pub fn decide(inquiry: &Inquiry, machine: MachineId) -> Result<Finding, Diagnostic> {
    let system = System::new(inquiry.model, Subject::Machine(machine))?;
    let early = look_for_dead_end(&inquiry.preview(), &system)?;
    if early.gap.is_none() || !early.outgrew_preview() {
        return Ok(early);
    }
    // Only the whole graph can tell that no dead end is nearer.
    let whole = look_for_dead_end(inquiry, &system)?;
    Ok(Finding { trace: whole.trace.or(early.trace), ..whole })
}

fn look_for_dead_end(inquiry: &Inquiry, system: &System) -> Result<Finding, Diagnostic> {
    let mut search = inquiry.begin(system, Goal::Error);
    search.graph = Some(Graph::default());
    // An invariant holds valuations that no run reaches, which need not be able to finish.
    let exact = Options { generalise: Generalise::Never, ..inquiry.options.clone() };
    let Conclusion { outcome, unfinished, .. } = prove::run(&mut search, Goal::Error, &exact)?;
    if outcome.trace.is_some() {
        return Ok(outcome.into());
    }
    let outside = with_stack(|| {
        let transitions = search.transitions()?;
        Attractor::solve(&mut search, &transitions, Rules::Reach)?.first_outside()
    });
    let trace = match search.unless_stopped(outside)?.flatten() {
        Some((id, region)) => search.trace(Some(id), &Aim::Region(region, DEAD_END.to_owned()))?,
        None => None,
    };
    Ok(Finding { unfinished, ..search.outcome(trace).into() })
}

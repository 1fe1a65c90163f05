//! Verdicts on the properties that checks ask.

mod acceleration;
mod attractor;
mod behind;
mod bisimilar;
mod finish;
mod inquiry;
mod operands;
mod vacuity;

pub(crate) use bisimilar::partition::{Arrow, Partition};

use self::inquiry::{Finding, Inquiry};
use crate::explore::{Counts, Gap, Goal, Options, Trace};
use crate::machine::{Comparison, Subject};
use crate::model::{Check, Model, Property};
use crate::prove::{Invariant, Unfinished};
use crate::syntax::{Diagnostic, code};

/// The answer to a question about a model or a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It holds, within the model's own bounds.
    Holds,
    /// It does not hold.
    Fails,
    /// A limit, an interrupt or a question that Z3 could not answer left it open.
    Inconclusive,
}

/// The answer to one check.
#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    /// What a failure shows, or a witness that makes the check hold.
    pub trace: Option<Trace>,
    /// For a failed comparison: a side's name, and its run along the trace with its internal steps.
    pub run: Option<(String, Trace)>,
    /// Why the property fails, where the trace does not show it.
    pub reason: Option<String>,
    /// Why the verdict is inconclusive.
    pub gap: Option<Gap>,
    /// How far an inconclusive search came, and what kept it from closing.
    pub unfinished: Option<Unfinished>,
    /// What proves the verdict, if the search did not close by itself.
    pub invariant: Option<Invariant>,
    /// Whether the verdict rests on a search that the model's bounds cut short.
    pub is_bounded: bool,
    /// Signs that a check which holds does so for an empty reason.
    pub warnings: Vec<String>,
    pub counts: Counts,
}

/// Decides a check. An error is a mistake in the model that only running it could show.
pub fn check(model: &Model, check: &Check, options: &Options) -> Result<Report, Diagnostic> {
    let inquiry = Inquiry::new(model, options);
    let finding = match investigate(&inquiry, check) {
        Err(Diagnostic { code: code::BUDGET, message, span, .. }) => {
            Finding { gap: Some(Gap { reason: message, site: Some(span) }), ..Finding::default() }
        }
        finding => finding?,
    };
    let wants_witness = matches!(check.property, Property::Nonempty | Property::Possible);
    let verdict = match finding.is_shown() == wants_witness {
        _ if finding.is_open() => Verdict::Inconclusive,
        holds if holds != check.negated => Verdict::Holds,
        _ => Verdict::Fails,
    };
    let rests_on_absence = verdict == Verdict::Holds && !finding.is_shown();
    let warnings = if rests_on_absence {
        vacuity::warnings(&inquiry, check, &finding.seen)
    } else {
        Vec::new()
    };
    let Finding { trace, reason, gap, seen, counts, invariant, unfinished } = finding;
    let gap = gap.filter(|_| verdict == Verdict::Inconclusive);
    let unfinished = unfinished.filter(|_| gap.is_some());
    let failure = trace.as_ref().filter(|_| verdict == Verdict::Fails);
    let run = failure.and_then(|trace| behind::run(&inquiry, check, trace));
    let is_bounded = seen.bound;
    Ok(Report {
        verdict,
        trace,
        run,
        reason,
        gap,
        unfinished,
        invariant,
        is_bounded,
        warnings,
        counts,
    })
}

/// Looks for a counterexample, or for a witness where the property asks for one.
fn investigate(inquiry: &Inquiry, check: &Check) -> Result<Finding, Diagnostic> {
    let operand = |at: usize| check.operands[at];
    let (subject, goal) = search_for(check);
    match check.property {
        Property::CanFinish => finish::decide(inquiry, operand(0)),
        Property::Bisimilar => bisimilar::decide(inquiry, [operand(0), operand(1)]),
        _ => inquiry.decide(subject, goal),
    }
}

/// What a check is about, and what a search of that looks for. `can_finish` and `bisimilar` need
/// more than this search.
pub fn search_for(check: &Check) -> (Subject, Goal) {
    let operand = |at: usize| check.operands[at];
    match check.property {
        Property::CanFinish | Property::Bisimilar => {
            (Subject::Machine(operand(0)), Goal::Everything)
        }
        Property::Safe => (Subject::Machine(operand(0)), Goal::Error),
        Property::Empty => (Subject::Machine(operand(0)), Goal::ErrorOrAcceptance),
        Property::Nonempty => (Subject::Machine(operand(0)), Goal::Acceptance),
        Property::Never => (Subject::Pattern(operand(0), operand(1)), Goal::ErrorOrAcceptance),
        Property::Possible => (Subject::Pattern(operand(0), operand(1)), Goal::Acceptance),
        Property::DeadlockFree => (Subject::Machine(operand(0)), Goal::ErrorOrDeadlock),
        Property::Conforms => {
            (Subject::Pair(Comparison::Conformance, operand(1), operand(0)), Goal::Error)
        }
        Property::Includes => {
            (Subject::Pair(Comparison::Inclusion, operand(0), operand(1)), Goal::Error)
        }
        Property::Equivalent => {
            (Subject::Pair(Comparison::Equivalence, operand(0), operand(1)), Goal::Error)
        }
    }
}

//! Finds the small ranges from which a system picks a value that it then remembers.

use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};

use super::plan::leaves;
use super::route::Move;
use super::scout::{Reach, Scout};
use super::spec::{Result, Spec};
use super::tracker::{Followed, Tracker};
use crate::explore::{Options, State};
use crate::logic::Value;
use crate::model::{Handles, Type};

/// Among fewer values than this a test does better to branch.
const FEWEST: usize = 4;
/// How far it looks.
const REACH: Reach = Reach { states: 400, depth: 32, may_race: true, deadline: None };
const MOST_MOVES: usize = 5000;
const MOST_QUESTIONS: u64 = 20_000;
const MOST_SOLVER_CALLS: u64 = 100;

/// Without a `time`, only the work counts, so that a busy machine finds the same.
pub fn find(spec: &Spec, options: &Options, time: Option<Duration>) -> Result<Handles> {
    let (mut tracker, mut spans) = (Tracker::new(spec, options.solver()), IndexSet::new());
    if matches!(tracker.reset()?, Followed::Moved) {
        let (mut scout, mut seen) = (Scout::new(spec, options.solver()), 0);
        let reach =
            Reach { deadline: time.and_then(|time| Instant::now().checked_add(time)), ..REACH };
        scout.search(tracker.state(), reach, &mut |scout, _, _, moves| {
            spans.extend(picks(moves));
            seen += moves.len();
            let tally = scout.cx.solver.tally;
            let is_spent = seen > MOST_MOVES
                || tally.questions > MOST_QUESTIONS
                || tally.solver_calls > MOST_SOLVER_CALLS;
            Ok(is_spent.then_some(()))
        })?;
    }
    Ok(Handles(spans.into_iter().collect()))
}

/// The span of each number that tells enough outcomes of one action apart.
fn picks(moves: &[(Move, State)]) -> impl Iterator<Item = std::ops::Range<i128>> {
    let mut places = IndexMap::<_, (IndexSet<i128>, IndexSet<&[Value]>)>::new();
    for (step, target) in moves {
        let (given, observed) = step.label.values.split_at(step.given);
        for (place, leaf) in leaves(observed).iter().enumerate() {
            if let Some(number) = leaf.small() {
                let key = (step.label.action, given, &step.atoms, place);
                let (numbers, targets) = places.entry(key).or_default();
                numbers.insert(number.into());
                targets.insert(&target.values);
            }
        }
    }
    let many = places.into_values().filter(|(n, targets)| n.len().min(targets.len()) >= FEWEST);
    many.filter_map(|(numbers, _)| Some(*numbers.iter().min()?..numbers.iter().max()? + 1))
        .filter(|span| span.end - span.start <= Type::SMALL_RANGE.into())
}

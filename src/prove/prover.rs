//! The search for an invariant: rounds of rising precision, in lanes that take turns.

use std::time::{Duration, Instant};

use super::blame::Culprit;
use super::certificate::certify;
use super::invariant::Invariant;
use super::lore::Lore;
use super::moves::{Claim, Snapshot};
use super::round::Round;
use super::shape::Shape;
use super::template::{Pairs, Precision, sides};
use crate::explore::{Options, State};
use crate::logic::{Atom, Clock, Solver, Sort, Tally, Value};
use crate::machine::{Cx, Flow, Seen, Stop};

/// After this many rounds only new splits make another worth trying.
const RISING_ROUNDS: u32 = 6;
const WIDEST_RADIUS: i64 = 64;

/// An invariant that has passed its check, and what the paths through it met.
pub struct Proof {
    pub invariant: Invariant,
    pub seen: Seen,
}

/// How a lane chooses the splits of its next round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Plan {
    /// Where its alarms came from. That makes few cells, but may chase a counter for ever.
    Alarms,
    /// On ever wider differences of related leaves. That ends if the model is finite up to a shift.
    Distances,
}

struct Lane {
    plan: Plan,
    /// How many rounds came before this one.
    level: u32,
    round: Round,
    /// What the round found, and how many of its cases have been checked.
    found: Option<(Invariant, usize)>,
    spent: Duration,
}

pub struct Prover<'s> {
    claim: Claim<'s>,
    cx: Cx,
    /// A context in which Z3 answers everything.
    notary: Cx,
    most_cells: u64,
    lore: Lore,
    seeds: Vec<Shape>,
    lanes: Vec<Lane>,
}

impl<'s> Prover<'s> {
    /// The states are reachable. They give each cell a first guess, which saves widening.
    pub fn new(claim: Claim<'s>, options: &Options, clock: Clock, states: &[State]) -> Prover<'s> {
        let context =
            |plain| claim.system.context(Solver::new(plain, options.solver_timeout, clock.clone()));
        let (mut cx, mut lore) = (context(options.plain), Lore::default());
        let seeds: Vec<Shape> = states.iter().filter_map(|s| seed(claim, &mut cx, s)).collect();
        let round = Round::new(Precision::default(), &mut lore, &seeds);
        let first =
            Lane { plan: Plan::Alarms, level: 0, round, found: None, spent: Duration::ZERO };
        let most_cells = options.max_states.unwrap_or(u64::MAX);
        let mut notary = context(true);
        // Cases that differ only in which process is where ask the same questions.
        notary.solver.remembers = true;
        Prover { claim, cx, notary, most_cells, lore, seeds, lanes: vec![first] }
    }

    pub fn tallies(&self) -> [Tally; 2] {
        [&self.cx, &self.notary].map(|cx| cx.solver.tally)
    }

    pub fn has_given_up(&self) -> bool {
        self.lanes.is_empty()
    }

    /// Works for about so long. The clock cuts off a piece of work, which is then done again later.
    pub fn work(&mut self, time: Duration, clock: Clock) -> Option<Proof> {
        let started = Instant::now();
        (self.cx.solver.clock, self.notary.solver.clock) = (clock.clone(), clock);
        while started.elapsed() < time && self.cx.solver.clock.remaining().is_ok() {
            let turn = |&at: &usize| (self.lanes[at].found.is_none(), self.lanes[at].spent);
            let at = (0..self.lanes.len()).min_by_key(turn)?;
            let (mut lane, turn) = (self.lanes.swap_remove(at), Instant::now());
            let progress = self.advance(&mut lane);
            lane.spent += turn.elapsed();
            match progress {
                Ok(Some(invariant)) => {
                    return Some(Proof { invariant, seen: self.notary.seen.clone() });
                }
                Ok(None) => self.lanes.push(lane),
                Err(Stop::Doubt(doubt)) if doubt.0.is_final() => self.lanes.push(lane),
                Err(_) => self.retry(lane),
            }
        }
        None
    }

    /// Does one piece of a lane's work. It is stopped if its round has failed.
    fn advance(&mut self, lane: &mut Lane) -> Flow<Option<Invariant>> {
        let Lane { round, found, .. } = lane;
        if let Some((invariant, checked)) = found {
            let case = invariant.cases.get(*checked);
            certify(self.claim, &mut self.notary, invariant, case)?;
            *checked += 1;
            if case.is_none() {
                return Ok(found.take().map(|(invariant, _)| invariant));
            }
        } else if round.is_over() {
            Stop::unless(!round.history.has_alarm())?;
            *found = Some((round.invariant(self.claim, &self.cx.solver), 0));
        } else {
            Stop::unless(round.cells() as u64 <= self.most_cells)?;
            round.expand_next(self.claim, &mut self.cx, &mut self.lore)?;
        }
        Ok(None)
    }

    /// Starts what should follow a lane's failed round, if anything should.
    fn retry(&mut self, Lane { plan, level, round, spent, .. }: Lane) {
        // Precision cures alarms, but seldom a round that was too large or in doubt.
        if level >= 1 && !round.history.has_alarm() {
            return;
        }
        let Some(blamed) = self.blamed(&round) else { return self.lanes.clear() };
        let (level, mut precision) = (level + 1, round.precision);
        let splits = precision.splits.len();
        precision.pairs = if level < 4 { Pairs::Related } else { Pairs::All };
        precision.patience = level.min(RISING_ROUNDS);
        if level >= 2 {
            precision.has_strides |= level >= 3 || blamed.iter().any(|atom| !atom.is_linear());
            precision.splits.extend(blamed.into_iter().flat_map(sides));
        }
        let mut next = Vec::new();
        match (plan, precision.radius) {
            (Plan::Distances, Some(radius)) if radius < WIDEST_RADIUS => {
                precision.splits.extend(self.lore.tests.iter().cloned().flat_map(sides));
                next.push((plan, Precision { radius: Some(radius * 2 + 1), ..precision }));
            }
            (Plan::Alarms, _) if level <= RISING_ROUNDS || precision.splits.len() > splits => {
                if level == 2 {
                    next.push((
                        Plan::Distances,
                        Precision { radius: Some(0), ..precision.clone() },
                    ));
                }
                next.push((plan, precision));
            }
            _ => {}
        }
        for (plan, precision) in next {
            let round = Round::new(precision, &mut self.lore, &self.seeds);
            self.lanes.push(Lane { plan, level, round, found: None, spent });
        }
    }

    /// The atoms, over places, that might have kept a round from its alarms; `None` if one is real.
    fn blamed(&mut self, round: &Round) -> Option<Vec<Atom>> {
        let mut blamed = Vec::new();
        for culprit in round.history.culprits(&mut self.cx.solver).unwrap_or_default() {
            let Culprit::Cell(cell, atoms) = culprit else { return None };
            blamed.extend(self.lore.lift(&atoms, round.places(cell)));
        }
        Some(blamed)
    }
}

/// One valuation of a state, taken apart. An example of a string would make a shape of its own.
fn seed(claim: Claim, cx: &mut Cx, state: &State) -> Option<Shape> {
    let has_string = |value: &Value| value.has_variable(&mut |var| var.sort == Sort::String);
    if state.values.iter().any(has_string) {
        return None;
    }
    let values = cx.solver.corner(&state.constraint.atoms, &state.values).ok()?;
    State { values, constraint: Default::default() }.load(cx);
    Some(Shape::of(&claim.system.layout, Snapshot::take(claim.system, cx).ok()?))
}

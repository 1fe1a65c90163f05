//! Putting off the states that only a deeper one covers.
//!
//! To expand them keeps traces shortest, but where a step such as the passing of time widens every
//! state, that is most of the work. A search in haste leaves their steps to the coverer, and if it
//! then reaches its goal, a patient search finds the trace.

use hashbrown::HashSet;

use super::search::Search;
use super::store::StateId;
use super::{Goal, Options, Trace};
use crate::logic::Solver;
use crate::syntax::Diagnostic;

/// Haste pays once one stored state in so many has been expanded in vain.
const RARELY: u32 = 16;

#[derive(Default)]
pub struct Haste {
    in_vain: u32,
    /// The depth at which it began.
    since: Option<u64>,
    /// The states that stand in for one that was put off. They are not put off again, so that an
    /// endless series of ever wider states cannot hold up the other steps.
    stand_ins: HashSet<StateId>,
    /// Once the patient search has run, its trace, unless a limit ended it.
    pub shortest: Option<Option<Trace>>,
}

impl Haste {
    pub fn is_on(&self) -> bool {
        self.since.is_some()
    }
}

impl Search<'_> {
    /// Whether the steps of a state in this level are left to one that covers it.
    pub(super) fn is_left_to_coverer(&mut self, id: StateId) -> bool {
        let Some(&coverer) = self.covered.get(&id) else { return false };
        let (is_deeper, is_stand_in) =
            (coverer >= self.level_end, self.haste.stand_ins.contains(&id));
        if is_deeper && (is_stand_in || !self.hurries()) {
            return false;
        } else if is_deeper || is_stand_in {
            self.haste.stand_ins.insert(coverer);
        }
        true
    }

    /// The same for the rest of a state's steps, after one that has led to a new state.
    pub(super) fn is_left_to_successor(&mut self, id: StateId) -> bool {
        if self.patience().is_none() || self.index.is_empty() {
            return false;
        }
        self.look_for_coverer(id, self.store.len());
        self.is_left_to_coverer(id)
    }

    /// A graph and a depth limit need exact levels, and an error already found is the nearest.
    fn patience(&self) -> Option<u32> {
        let is_exact = self.graph.is_some() || self.options.max_depth.is_some();
        self.options.patience.filter(|_| !is_exact && (self.haste.is_on() || self.found.is_none()))
    }

    fn hurries(&mut self) -> bool {
        self.haste.in_vain += 1;
        if let Some(patience) = self.patience()
            && self.haste.in_vain > patience.saturating_add(self.store.len() / RARELY)
        {
            self.haste.since.get_or_insert(self.counts.depth);
        }
        self.haste.is_on()
    }

    /// The length up to which the levels down to this one hold every run.
    pub fn complete_depth(&self, level: u64) -> u64 {
        level - self.haste.since.map_or(0, |since| level.saturating_sub(since).div_ceil(2))
    }

    /// If haste has just reached the goal, looks for a shortest way there.
    pub(super) fn search_patiently(&mut self) -> Result<(), Diagnostic> {
        if !self.haste.is_on() || self.found.is_none() || self.haste.shortest.is_some() {
            return Ok(());
        }
        let goal = if self.goal == Goal::Everything { Goal::Error } else { self.goal };
        let options =
            Options { patience: None, max_states: None, progress: None, ..self.options.clone() };
        let clock = self.cx.solver.clock.clone();
        let solver = Solver::new(options.plain, options.solver_timeout, clock);
        let outcome = Search::new(self.system, goal, &options, solver).run()?;
        self.cx.solver.tally += outcome.counts.tally;
        self.haste.shortest = Some(outcome.trace);
        Ok(())
    }
}

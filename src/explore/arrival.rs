//! What happens to a state that is not in the store: it is covered, judged, and perhaps kept.

use std::ops::ControlFlow;

use super::Goal;
use super::graph::Target;
use super::search::{Go, Halt, Search};
use super::store::{NO_STATE, StateId};
use super::successor::judge;
use super::trace::Aim;
use crate::machine::{Cx, Flaw, Flow, Machine, Status, Stop};

/// What is known of a state when it arrives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    Nothing,
    /// It is neither an error state nor beyond a bound.
    Sound,
    /// It is sound, and whether it accepts.
    Accepts(bool),
}

/// A question about a state that has a cache of its own.
#[derive(Clone, Copy)]
enum Question {
    HasFlaw,
    Accepts,
}

impl Question {
    /// Has a path where the answer is yes.
    fn ask(self, machine: &dyn Machine, cx: &mut Cx) -> Flow {
        match self {
            Question::Accepts => machine.accept(cx),
            Question::HasFlaw => {
                let flaw = if cx.flip()? { Flaw::Bound } else { Flaw::Error };
                machine.flaw(cx, flaw)
            }
        }
    }
}

impl Search<'_> {
    #[inline]
    pub(super) fn arrive(
        &mut self,
        state: &[u64],
        hash: u64,
        source: StateId,
        known: Known,
    ) -> Go<Target> {
        let is_symbolic = self.packing.constraint_field().get(state) != 0;
        let mut probe = None;
        if is_symbolic || !self.index.is_empty() {
            let probe = probe.insert(self.index.probe(state, &self.packing));
            if let Some(coverer) =
                self.index.coverer(probe, 0..StateId::MAX, false, &mut self.cx.solver)
            {
                self.counts.subsumed += 1;
                return Ok(Target::Inside(coverer));
            }
        }
        if known == Known::Nothing && self.answer(Question::HasFlaw, state)? != Some(false) {
            match self.status(state)? {
                Some(Status::Sound) => {}
                Some(status) => return self.leave_out(status, source),
                None => return Ok(Target::Beyond),
            }
        }
        if self.is_past_limit()? {
            return Ok(Target::Beyond);
        }
        let pushed = self.store.push(state, hash, source, &mut self.cx.solver.clock);
        let id = self.unless_doubt(pushed)?;
        if let Some(probe) = probe.filter(|_| is_symbolic) {
            self.index.insert(probe, id, &mut self.cx.solver, |old| {
                self.covered.entry(old).or_insert(id);
            });
        }
        let accepts =
            if let Known::Accepts(accepts) = known { accepts } else { self.accepts(state)? };
        if accepts {
            self.note_acceptance(id)?;
        }
        Ok(Target::State(id))
    }

    #[inline]
    fn is_past_limit(&mut self) -> Go<bool> {
        if self.is_at_depth_limit {
            self.note_gap(format!("the depth limit of {} was reached", self.counts.depth), None);
        } else if let Some(limit) = self.options.max_states
            && u64::from(self.store.len()) - self.covered.len() as u64 >= limit
        {
            self.note_gap(format!("the limit of {limit} states was reached"), None);
            return Err(Halt::Done);
        }
        Ok(self.is_at_depth_limit)
    }

    fn accepts(&mut self, state: &[u64]) -> Go<bool> {
        let machine = &*self.system.machine;
        match self.answer(Question::Accepts, state)? {
            Some(accepts) => Ok(accepts),
            None => self.has_path(state, |cx| machine.accept(cx)),
        }
    }

    #[inline]
    fn note_acceptance(&mut self, id: StateId) -> Go {
        self.accepting.grow((id as usize + 1).next_multiple_of(1 << 16));
        self.accepting.insert(id as usize);
        self.counts.accepting += 1;
        if matches!(self.goal, Goal::Acceptance | Goal::ErrorOrAcceptance) {
            self.found = Some((Some(id), Aim::Acceptance));
            return Err(Halt::Done);
        }
        Ok(())
    }

    /// Deals with an error state, or one beyond a bound.
    pub(super) fn leave_out(&mut self, status: Status, source: StateId) -> Go<Target> {
        let Status::Error(fault) = status else {
            self.cx.seen.bound = true;
            return Ok(Target::Beyond);
        };
        if self.is_at_depth_limit && self.is_past_limit()? {
            return Ok(Target::Beyond);
        }
        if self.goal != Goal::Acceptance && self.found.is_none() {
            self.found = Some((Some(source).filter(|&id| id != NO_STATE), Aim::Error));
            self.announce_error();
            // A deadlock later in this level would be one step nearer.
            if !matches!(self.goal, Goal::Everything | Goal::ErrorOrDeadlock) {
                self.counts.errors += 1;
                return Err(Halt::Done);
            }
        }
        let Some(graph) = &mut self.graph else { return Ok(Target::Error(0)) };
        graph.faults.push(fault);
        Ok(Target::Error(graph.faults.len() as u32 - 1))
    }

    /// The cache's answer, if it has one or can learn it.
    fn answer(&mut self, question: Question, state: &[u64]) -> Go<Option<bool>> {
        let (cache, walk) = match question {
            Question::HasFlaw => (&mut self.flaws, &mut self.walks.flaws),
            Question::Accepts => (&mut self.accepts, &mut self.walks.accepts),
        };
        cache.walk_one(state, walk);
        let mut grown = Ok(());
        if walk.misses.is_empty() {
            cache.served += 1;
        } else if !self.options.plain && cache.has_room(self.store.len().into()) {
            self.packing.load(state, &mut self.cx);
            let run = &mut |cx: &mut Cx| question.ask(&*self.system.machine, cx).map(|()| 0);
            grown = cache.grow(&walk.misses, state, (&mut self.cx, &mut self.packing), run);
            cache.walk_one(state, walk);
        }
        let answer = cache.has_path(walk, 0);
        self.unless_doubt(grown.map(|()| answer))
    }

    /// Judges a concrete state, if that can be done.
    fn status(&mut self, state: &[u64]) -> Go<Option<Status>> {
        self.packing.load(state, &mut self.cx);
        let system = self.system;
        match self.cx.each_path(&[], |cx| judge(system, cx), |_, end| ControlFlow::Break(end)) {
            Some(Ok(status)) => Ok(Some(status)),
            end => self.note(end.and_then(Result::err).unwrap_or(Stop::Blocked)).map(|()| None),
        }
    }

    /// Whether some valuation of the state surely has a path.
    pub(super) fn has_path(&mut self, state: &[u64], run: impl FnMut(&mut Cx) -> Flow) -> Go<bool> {
        self.packing.load(state, &mut self.cx);
        let mut stops = Vec::new();
        let found = self.cx.each_path(&[], run, |_, end| match end {
            Ok(()) => ControlFlow::Break(true),
            Err(stop) => stop.note_in(&mut stops).map_break(|()| false),
        });
        if found != Some(true) {
            stops.into_iter().try_for_each(|stop| self.note(stop))?;
        }
        Ok(found == Some(true))
    }
}

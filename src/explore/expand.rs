//! Expanding the states that need the evaluator, because they are symbolic or new to the step cache.
//!
//! Any thread runs the evaluator. One stores what they find, in the order of the states.

use std::mem::take;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::Goal;
use super::arrival::Known;
use super::cache::{EVALUATE, EVERY_PATH, Walk};
use super::crew::Crew;
use super::graph::{Edge, Target};
use super::packing::{Packing, Words};
use super::paths::{End, Evaluation, Paths, fingerprint, is_ready};
use super::search::{Go, Halt, Search};
use super::store::{NO_STATE, StateId, hash};
use super::successor::{State, Successor, perform};
use super::trace::Aim;
use crate::logic::{Solver, Value};
use crate::machine::Cx;

/// About how long the threads evaluate at a time, and the least that is worth waking them for.
const SHIFT: Duration = Duration::from_millis(4);
const SHORTEST_SHIFT: Duration = Duration::from_micros(200);

/// The fields that differ from the source's, and their new codes.
type Changes = Vec<(usize, u32)>;

/// Where a step led, and a hash that tells apart the states that are not kept.
type Reached = (Target, u64);

impl Search<'_> {
    pub(super) fn start(&mut self) -> Go {
        let blank = State::blank(self.system);
        blank.load(&mut self.cx);
        let paths =
            Paths::from(self.system, &mut self.cx, None, &blank.constraint, EVERY_PATH.iter());
        let ends = self.encode(paths)?;
        if ends.is_empty() && self.gap.is_none() {
            return Err(Halt::Mistake(Box::new(self.system.no_start_state())));
        }
        let source = vec![0; self.packing.words];
        for (_, end) in ends {
            let (target, _) = self.reach(NO_STATE, &source, end)?;
            self.counts.errors += u64::from(matches!(target, Target::Error(_)));
            self.graph.iter_mut().for_each(|graph| graph.starts.push(target));
        }
        Ok(())
    }

    pub(super) fn expand_by_evaluator(&mut self, mut states: &[StateId]) -> Go {
        let mut group = Vec::new();
        while !states.is_empty() {
            let most = self.group_size(states.len());
            group.clear();
            for &id in states.split_off(..most).unwrap_or_default() {
                self.tick()?;
                if !self.is_redundant(id) {
                    self.grow_cache(id)?;
                    group.push(id);
                }
            }
            for (&id, paths) in group.iter().zip(self.evaluate(&group)) {
                self.take_steps(id, paths)?;
            }
        }
        Ok(())
    }

    /// How many of so many states to evaluate at once.
    fn group_size(&self, states: usize) -> usize {
        let threads = self.options.threads;
        if threads == 1 || self.pace.saturating_mul(states as u32) < SHORTEST_SHIFT {
            return 1;
        }
        (threads * (SHIFT.div_duration_f32(self.pace) as usize).max(4)).min(states)
    }

    fn is_redundant(&mut self, id: StateId) -> bool {
        if self.index.is_empty() {
            return false;
        }
        self.look_for_coverer(id, self.level_end);
        self.is_left_to_coverer(id)
    }

    fn grow_cache(&mut self, id: StateId) -> Go {
        if self.options.plain || !self.steps.has_room(self.store.len().into()) {
            return Ok(());
        }
        let state = self.store.get(id);
        let walk = &mut self.walks.steps;
        self.steps.walk_one(state, walk);
        if walk.misses.is_empty() {
            return Ok(());
        }
        self.packing.load(state, &mut self.cx);
        let run = &mut |cx: &mut Cx| match perform(self.system, cx, Some(&self.any_step))? {
            Some(label) if !cx.is_troubled() && cx.is_recorded() => {
                Ok(self.labels.insert_full((label, Vec::new())).0 as u32)
            }
            _ => Ok(EVALUATE),
        };
        let grown = self.steps.grow(&walk.misses, state, (&mut self.cx, &mut self.packing), run);
        self.unless_doubt(grown)?;
        self.make_room()
    }

    /// The paths of each state that the cache leaves open.
    fn evaluate(&mut self, group: &[StateId]) -> Vec<Paths> {
        let Search { system, any_step, packing, steps, store, cx, options, .. } = self;
        let evaluation = Evaluation { system, any_step, packing, cache: steps };
        let started = (options.threads > 1).then(Instant::now);
        if let [id] = *group {
            let paths = evaluation.open_paths(cx, &mut self.walks.steps, store.get(id));
            self.pace = started.map_or(self.pace, |started| (self.pace + started.elapsed()) / 2);
            return vec![paths];
        } else if group.is_empty() {
            return Vec::new();
        }
        let (clock, next) = (cx.solver.clock.clone(), AtomicUsize::new(0));
        let solver = || Solver::new(options.plain, options.solver_timeout, clock.clone());
        let work = |cx: &mut Cx| {
            let (mut walk, started) = (Walk::default(), Instant::now());
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let done = claims.map_while(|at| {
                Some((at, evaluation.open_paths(cx, &mut walk, store.get(*group.get(at)?))))
            });
            let done: Vec<_> = done.collect();
            (done, cx.seen.clone(), take(&mut cx.solver.tally), started.elapsed())
        };
        let crew = self.crew.get_or_insert_with(|| Crew::hire(options.threads - 1));
        let (mut all, mut busy) = (Vec::with_capacity(group.len()), Duration::ZERO);
        for (done, seen, tally, time) in crew.everywhere(cx, || system.context(solver()), work) {
            all.extend(done);
            cx.seen.add(&seen);
            cx.solver.tally += tally;
            busy += time;
        }
        self.pace = busy / group.len() as u32;
        all.sort_unstable_by_key(|(at, _)| *at);
        all.into_iter().map(|(_, paths)| paths).collect()
    }

    /// Takes a state's evaluated steps, and those that the cache has ready.
    fn take_steps(&mut self, id: StateId, paths: Paths) -> Go {
        if !paths.stops.is_empty() {
            self.packing.load(self.store.get(id), &mut self.cx);
        }
        self.steps.served += paths.cached;
        let mut ends = self.encode(paths)?;
        let state = Words::from_slice(self.store.get(id));
        let ready = self.ready_steps(&state);
        if self.goal == Goal::ErrorOrDeadlock && ready.is_empty() {
            self.look_for_deadlock(id, &state)?;
        }
        for (_, words, hash) in &ready {
            self.store.prefetch_state(*hash, words.len());
        }
        let mut steps = Vec::with_capacity(ready.len() + ends.len());
        for (label, words, hash) in ready {
            steps.push((label, self.find_or_arrive(&words, hash, id, Known::Nothing)?));
        }
        if self.haste.is_on() {
            ends.sort_by_key(|(_, end)| !self.may_widen(&state, end));
        }
        for (label, end) in ends {
            let (may_widen, stored) = (self.may_widen(&state, &end), self.store.len());
            steps.push((label, self.reach(id, &state, end)?));
            if may_widen && self.store.len() > stored && self.is_left_to_successor(id) {
                break;
            }
        }
        let identity = |&(label, (target, key)): &(u32, Reached)| (label, target.state(), key);
        steps.sort_unstable_by_key(identity);
        steps.dedup_by_key(|step| identity(step));
        for (label, (target, _)) in steps {
            self.counts.steps += 1;
            self.counts.errors += u64::from(matches!(target, Target::Error(_)));
            self.graph
                .iter_mut()
                .for_each(|graph| graph.edges.push(Edge { source: id, label, target }));
        }
        Ok(())
    }

    /// Whether a step changes only what can be symbolic, so that its target may cover its source.
    fn may_widen(&self, source: &[u64], end: &End<Changes>) -> bool {
        let is_harmless = |&(field, code): &(usize, u32)| {
            self.system.layout.slots.get(field).is_none_or(|slot| slot.is_open)
                || self.packing.fields[field].get(source) == code
        };
        matches!(end, End::State(changes) if changes.iter().all(is_harmless))
    }

    /// Each one's label, and its target with its hash.
    fn ready_steps(&mut self, state: &[u64]) -> Vec<(u32, Words, u64)> {
        let (cache, walk) = (&self.steps, &mut self.walks.steps);
        let constraint = &self.packing.zone(state).constraint;
        if constraint.variables > 0 {
            return Vec::new();
        }
        cache.walk_one(state, walk);
        let ready = walk.leaves(0).iter().filter(|&&leaf| is_ready(cache, leaf, constraint));
        let steps = ready.map(|&leaf| {
            let mut target = Words::from_slice(state);
            cache.apply(walk, leaf, &mut target);
            let hash = hash(&target);
            self.store.prefetch_entry(hash);
            (cache.outcome(leaf), target, hash)
        });
        steps.collect()
    }

    /// Numbers the paths' labels and values, and notes the paths that were given up.
    fn encode(&mut self, Paths { ends, stops, .. }: Paths) -> Go<Vec<(u32, End<Changes>)>> {
        stops.into_iter().try_for_each(|stop| self.note(stop))?;
        let slots = self.system.layout.end();
        let ends = ends.into_iter().map(|(label, end)| {
            let end = match end {
                End::State(next) => {
                    End::State(changes(&mut self.packing, next, label.is_none(), slots))
                }
                End::Other(status, key) => End::Other(status, key),
            };
            (label.map_or(0, |label| self.labels.insert_full(label).0 as u32), end)
        });
        let ends = ends.collect();
        self.make_room().map(|()| ends)
    }

    fn reach(&mut self, source: StateId, words: &[u64], end: End<Changes>) -> Go<Reached> {
        match end {
            End::State(changes) => {
                let mut words = Words::from_slice(words);
                for (field, code) in changes {
                    self.packing.fields[field].set(&mut words, code);
                }
                self.find_or_arrive(&words, hash(&words), source, Known::Sound)
            }
            End::Other(status, key) => Ok((self.leave_out(status, source)?, key)),
        }
    }

    fn find_or_arrive(
        &mut self,
        state: &[u64],
        hash: u64,
        source: StateId,
        known: Known,
    ) -> Go<Reached> {
        let target = match self.store.find(state, hash) {
            Some(id) => Target::State(id),
            None => self.arrive(state, hash, source, known)?,
        };
        let is_kept = target.state().is_some();
        Ok((target, if is_kept { 0 } else { fingerprint(self.packing.unpack(state)) }))
    }

    /// Having a successor proves nothing: some valuation of the state may still have none.
    fn look_for_deadlock(&mut self, id: StateId, state: &[u64]) -> Go {
        let (system, want) = (self.system, self.any_step.clone());
        if self.has_path(state, |cx| super::trace::stuck(system, cx, &want))? {
            self.found = Some((Some(id), Aim::Deadlock));
            return Err(Halt::Done);
        }
        Ok(())
    }
}

/// A start sets all its `slots`, since it has no source to take the rest from.
fn changes(packing: &mut Packing, successor: Successor, is_start: bool, slots: usize) -> Changes {
    let Successor { mut writes, renamed } = successor;
    if is_start {
        let mut all: Vec<_> = (0..slots).map(|slot| (slot, Value::Nothing)).collect();
        writes.into_iter().for_each(|(slot, value)| all[slot].1 = value);
        writes = all;
    }
    let mut codes: Vec<_> =
        writes.into_iter().map(|(slot, value)| (slot, packing.code(slot, value))).collect();
    codes.extend(renamed.map(|(constraint, _)| (slots, packing.constraint_code(constraint))));
    codes
}

//! The search as a whole: its levels, its limits, and what it has found.

use std::ops::ControlFlow;
use std::time::Duration;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::batch::Batch;
use super::cache::{Cache, Walk};
use super::crew::Crew;
use super::graph::{Graph, Labels};
use super::haste::Haste;
use super::index::Index;
use super::packing::Packing;
use super::store::{StateId, Store};
use super::successor::State;
use super::trace::{self, Aim, Move};
use super::{Counts, Gap, Goal, Options, Outcome, Trace};
use crate::logic::{Atom, Doubt, Solver};
use crate::machine::{Cx, Flow, Label, Stop, System, Want, with_stack};
use crate::syntax::{Diagnostic, Span};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const MOST_THREADS: usize = 256;

/// Why the search ends at once.
pub(super) enum Halt {
    /// The goal or a limit was reached, which the search has noted.
    Done,
    Mistake(Box<Diagnostic>),
}

pub(super) type Go<T = ()> = Result<T, Halt>;

type Companion<'c> = &'c mut dyn FnMut(&Search) -> ControlFlow<()>;

/// One thread's walk through each cache.
#[derive(Default)]
pub(super) struct Walks {
    pub steps: Walk,
    pub flaws: Walk,
    pub accepts: Walk,
}

pub struct Search<'s> {
    pub system: &'s System,
    pub cx: Cx,
    /// Is filled in if it is `Some` when the search runs.
    pub graph: Option<Graph>,
    pub(super) options: Options,
    pub(super) goal: Goal,
    pub(super) any_step: Want,
    pub(super) packing: Packing,
    pub(super) store: Store,
    pub(super) index: Index,
    pub(super) labels: Labels,
    pub(super) steps: Cache,
    pub(super) flaws: Cache,
    pub(super) accepts: Cache,
    pub(super) walks: Walks,
    pub(super) batches: Vec<Batch>,
    /// How many states a batch takes at a time.
    pub(super) run_length: u32,
    /// Hired once there is work enough.
    pub(super) crew: Option<Crew>,
    /// How long the evaluator has lately taken for a state.
    pub(super) pace: Duration,
    pub(super) accepting: FixedBitSet,
    /// The stored states that a later one covers.
    pub(super) covered: HashMap<StateId, StateId>,
    pub(super) haste: Haste,
    /// Where the level being expanded ends.
    pub(super) level_end: StateId,
    /// Whether the level being expanded is the last that the depth limit allows.
    pub(super) is_at_depth_limit: bool,
    pub(super) counts: Counts,
    /// The last stored state on the way to the goal, and the rest of the way.
    pub(super) found: Option<(Option<StateId>, Aim)>,
    pub(super) gap: Option<Gap>,
    progress_due: Duration,
}

impl<'s> Search<'s> {
    pub fn new(system: &'s System, goal: Goal, options: &Options, solver: Solver) -> Search<'s> {
        let packing = Packing::new(&system.layout);
        Search {
            system,
            cx: system.context(solver),
            graph: None,
            options: Options { threads: options.threads.clamp(1, MOST_THREADS), ..options.clone() },
            goal,
            any_step: system.any_step(),
            store: Store::new(packing.words),
            packing,
            index: Index::new(&system.layout),
            labels: Labels::default(),
            steps: Cache::new(true),
            flaws: Cache::new(false),
            accepts: Cache::new(false),
            walks: Walks::default(),
            batches: Vec::new(),
            run_length: 0,
            crew: None,
            pace: Duration::ZERO,
            accepting: FixedBitSet::new(),
            covered: HashMap::new(),
            haste: Haste::default(),
            level_end: 0,
            is_at_depth_limit: false,
            counts: Counts::default(),
            found: None,
            gap: None,
            progress_due: PROGRESS_INTERVAL,
        }
    }

    /// Searches, once. An error is a mistake in the model that only running it could show.
    pub fn run(&mut self) -> Result<Outcome, Diagnostic> {
        self.run_beside(&mut |_| ControlFlow::Continue(()))
    }

    /// The same, with a pause before each level in which a companion may end the search.
    pub fn run_beside(&mut self, companion: Companion) -> Result<Outcome, Diagnostic> {
        with_stack(|| {
            if let Err(Halt::Mistake(mistake)) = self.levels(companion) {
                return Err(*mistake);
            }
            self.search_patiently()?;
            let mut trace = self.haste.shortest.take().flatten();
            if let (None, Some((last, aim))) = (&trace, self.found.take()) {
                trace = self.trace(last, &aim)?;
            }
            self.drop_covered();
            self.graph.iter_mut().for_each(|graph| graph.edges.sort_by_key(|edge| edge.source));
            for (label, _) in &self.labels {
                self.cx.seen.actions.insert(label.action);
            }
            Ok(self.outcome(trace))
        })
    }

    /// How things stand, with this trace as what was found.
    pub fn outcome(&self, trace: Option<Trace>) -> Outcome {
        Outcome { counts: self.counts(), trace, gap: self.gap.clone(), seen: self.cx.seen.clone() }
    }

    pub fn has_gap(&self) -> bool {
        self.gap.is_some()
    }

    fn levels(&mut self, companion: Companion) -> Go {
        self.start()?;
        let mut level_start = 0;
        while level_start < self.store.len()
            && (self.found.is_none() || self.goal == Goal::Everything)
            && companion(self).is_continue()
        {
            self.level_end = self.store.len();
            self.is_at_depth_limit = self.options.max_depth == Some(self.counts.depth);
            self.expand(level_start..self.level_end)?;
            // A search that goes on past its first error may leave no time for this.
            self.search_patiently().map_err(|mistake| Halt::Mistake(Box::new(mistake)))?;
            level_start = self.level_end;
            self.counts.depth += u64::from(level_start < self.store.len());
        }
        Ok(())
    }

    /// A concrete way to a stored state, or from before the start, and on to the aim.
    pub fn trace(&mut self, last: Option<StateId>, aim: &Aim) -> Result<Option<Trace>, Diagnostic> {
        let ids = std::iter::successors(last, |&id| self.store.parent(id));
        let mut way: Vec<StateId> = ids.collect();
        way.reverse();
        let states = way.iter().map(|&id| self.state(id));
        let states: Vec<State> = [State::blank(self.system)].into_iter().chain(states).collect();
        if let Some(graph) = &mut self.graph {
            graph.way = way;
        }
        self.show(|system, cx| trace::build(system, cx, &states, aim))
    }

    /// The trace of these moves on concrete values, if they are a run that ends at the aim.
    pub fn replay(&mut self, moves: &[Move], aim: &Aim) -> Result<Option<Trace>, Diagnostic> {
        self.show(|system, cx| trace::replay(system, cx, moves, aim))
    }

    fn show(
        &mut self,
        build: impl FnOnce(&System, &mut Cx) -> Flow<Trace>,
    ) -> Result<Option<Trace>, Diagnostic> {
        // A failure found in time is worth showing after it, and after an interrupt too.
        let afresh = Options { interrupt: Default::default(), ..self.options.clone() };
        let clock = std::mem::replace(&mut self.cx.solver.clock, afresh.solver().clock);
        let trace = with_stack(|| build(self.system, &mut self.cx));
        self.cx.solver.clock = clock;
        self.unless_stopped(trace)
    }

    /// The result of some work on the search's states, or else a gap that says why there is none.
    pub fn unless_stopped<T>(&mut self, result: Flow<T>) -> Result<Option<T>, Diagnostic> {
        match result.map_err(|stop| self.note(stop)) {
            Ok(result) => Ok(Some(result)),
            Err(Err(Halt::Mistake(mistake))) => Err(*mistake),
            Err(_) => Ok(None),
        }
    }

    /// Finds the states that a wider one of another bucket has come to cover.
    fn drop_covered(&mut self) {
        for id in 0..if self.index.is_empty() { 0 } else { self.store.len() } {
            self.look_for_coverer(id, self.store.len());
            // Past a limit the counts are too high, which the gap tells.
            if (id % 1024 == 0 || id + 1 == self.store.len()) && self.tick().is_err() {
                break;
            }
        }
    }

    pub(super) fn look_for_coverer(&mut self, id: StateId, before: StateId) {
        if self.covered.contains_key(&id) {
            return;
        }
        let probe = self.index.probe(self.store.get(id), &self.packing);
        if let Some(coverer) = self.index.coverer(&probe, id + 1..before, true, &mut self.cx.solver)
        {
            self.covered.insert(id, coverer);
        }
    }

    pub fn counts(&self) -> Counts {
        let covered_accepting = self.covered.keys().filter(|&&id| self.is_accepting(id)).count();
        Counts {
            states: u64::from(self.store.len()) - self.covered.len() as u64,
            subsumed: self.counts.subsumed + self.covered.len() as u64,
            accepting: self.counts.accepting - covered_accepting as u64,
            tally: self.cx.solver.tally,
            elapsed: self.cx.solver.clock.elapsed(),
            ..self.counts
        }
    }

    /// Looks at the clock, and reports progress.
    pub(super) fn tick(&mut self) -> Go {
        let left = self.cx.solver.clock.remaining();
        self.unless_doubt(left)?;
        if let Some(progress) = &self.options.progress
            && self.cx.solver.clock.elapsed() > self.progress_due
        {
            let counts = self.counts();
            progress(&counts);
            self.progress_due = counts.elapsed + PROGRESS_INTERVAL;
        }
        Ok(())
    }

    /// Tells of the first error at once, as the next operation may be one that never ends.
    #[cold]
    pub(super) fn announce_error(&self) {
        if let Some(progress) = &self.options.progress {
            progress(&Counts { errors: 1, ..self.counts() });
        }
    }

    #[inline]
    pub(super) fn unless_doubt<T>(&mut self, result: Result<T, Doubt>) -> Go<T> {
        result.map_err(|doubt| {
            self.note_gap(doubt.to_string(), None);
            Halt::Done
        })
    }

    pub(super) fn note_gap(&mut self, reason: String, site: Option<Span>) {
        self.gap.get_or_insert(Gap { reason, site });
    }

    /// Notes a path that could not be followed. The search goes on unless it must not.
    pub(super) fn note(&mut self, stop: Stop) -> Go {
        match stop {
            Stop::Doubt(doubt) => {
                let (mut doubt, site) = *doubt;
                if let Doubt::Solver(_, _, names) = &mut doubt {
                    names.extend(self.system.layout.names(self.cx.source()));
                }
                self.note_gap(doubt.to_string(), site.filter(|_| !doubt.is_final()));
                if doubt.is_final() { Err(Halt::Done) } else { Ok(()) }
            }
            Stop::Mistake(mistake) => Err(Halt::Mistake(mistake)),
            Stop::Unsized(span) => Err(Halt::Mistake(Box::new(Stop::unsized_mistake(span)))),
            Stop::Blocked | Stop::Fault(_) | Stop::Outer(_) => {
                self.note_gap(
                    "a failure was found but did not replay on concrete values".to_owned(),
                    None,
                );
                Ok(())
            }
        }
    }

    pub fn has_symbolic_states(&self) -> bool {
        !self.index.is_empty()
    }

    /// How many states are stored, covered ones included.
    pub fn stored(&self) -> StateId {
        self.store.len()
    }

    pub fn state(&self, id: StateId) -> State {
        let values = self.packing.unpack(self.store.get(id)).cloned().collect();
        State { values, constraint: self.constraint(id).clone() }
    }

    /// Whether some valuation of the state accepts.
    pub fn is_accepting(&self, id: StateId) -> bool {
        self.accepting.contains(id as usize)
    }

    /// The maximal state that covers a stored one, which may be that state itself.
    pub fn maximal(&self, id: StateId) -> StateId {
        std::iter::successors(Some(id), |id| self.covered.get(id).copied()).last().unwrap_or(id)
    }

    /// An edge's label, and what its step assumed.
    pub fn label(&self, label: u32) -> &(Label, Vec<Atom>) {
        &self.labels[label as usize]
    }

    /// Widens the fields, and repacks everything, if a new value needs it.
    pub(super) fn make_room(&mut self) -> Go {
        let former = self.packing.widen();
        for cache in [&mut self.steps, &mut self.flaws, &mut self.accepts] {
            cache.refresh(&self.packing, former.is_some());
        }
        let Some(former) = former else { return Ok(()) };
        let repacked = self
            .store
            .repack(self.packing.words, |old, new| self.packing.repack(&former, old, new));
        self.unless_doubt(repacked)
    }
}

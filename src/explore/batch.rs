//! The hot loop: expanding concrete states straight from the step cache.
//!
//! Each thread takes a run of states, makes their successors, looks them up and judges the new
//! ones, which only reads. One thread then stores those in order.

use std::ops::Range;

use super::Goal;
use super::arrival::Known;
use super::cache::{Cache, Walk};
use super::crew::Crew;
use super::graph::{Edge, Target};
use super::packing::{Field, Words};
use super::search::{Go, Search};
use super::store::{NO_STATE, StateId, Store, hash};

/// How many successors to gather before looking them up, so that their cache misses overlap.
const LOOKUPS: usize = 128;
/// How many states a thread takes at a time, at least and at most. Runs are short while the
/// cache is learning, since what one state teaches it serves only the runs after.
const SHORT_RUN: u32 = 64;
const LONG_RUN: u32 = 4096;
/// A shorter run is not worth waking a thread for.
const SHARED_RUN: u32 = 512;
/// How many of a run's new states are remembered, so that their repeats are dropped at once.
const RECENT: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
struct Successor {
    hash: u64,
    source: StateId,
    label: u32,
    /// The stored state that it is, if any.
    stored: StateId,
    known: Known,
}

/// One thread's work.
#[derive(Default)]
pub struct Batch {
    run: Range<StateId>,
    walk: Walk,
    /// The first `len` are those to act on. Their packed states are in `states`.
    successors: Vec<Successor>,
    states: Vec<u64>,
    len: usize,
    steps: u64,
    /// The states that need more than the cache.
    hard: Vec<StateId>,
    /// For each label, the last state that had a step on it, plus 1.
    last_source: Vec<StateId>,
    /// By hash, where among the successors a new and sound state may be.
    recent: Vec<u32>,
}

/// What the threads share.
#[derive(Clone, Copy)]
struct Shared<'a> {
    store: &'a Store,
    steps: &'a Cache,
    flaws: &'a Cache,
    accepts: &'a Cache,
    words: usize,
    labels: usize,
    constraint: Field,
    keeps_edges: bool,
    /// Whether a second step to a new state has anything to tell.
    keeps_repeats: bool,
    minds_deadlock: bool,
}

impl Batch {
    fn fill(&mut self, shared: Shared) {
        (self.len, self.steps) = (0, 0);
        self.hard.clear();
        self.last_source.resize(shared.labels, 0);
        self.recent.resize(RECENT, 0);
        // The usual sizes get code of their own, without loops over words.
        match shared.words {
            1 => self.fill_sized(shared, 1),
            2 => self.fill_sized(shared, 2),
            3 => self.fill_sized(shared, 3),
            words => self.fill_sized(shared, words),
        }
    }

    #[inline(always)]
    fn fill_sized(&mut self, shared: Shared, words: usize) {
        let mut sifted = 0;
        for id in self.run.clone() {
            if !self.gather(id, shared, words) {
                self.hard.push(id);
            }
            if self.len - sifted >= LOOKUPS || id + 1 == self.run.end {
                self.sift(sifted, shared, words);
                self.judge(sifted, shared, words);
                sifted = self.len;
            }
        }
    }

    /// Adds a state's successors, unless it needs more than the cache.
    #[inline(always)]
    fn gather(&mut self, id: StateId, shared: Shared, words: usize) -> bool {
        let (state, cache) = (shared.store.get_sized(id, words), shared.steps);
        if shared.constraint.get(state) != 0 {
            return false;
        }
        cache.walk(state, &mut self.walk);
        let leaves = self.walk.leaves().len();
        if !self.walk.misses.is_empty() || leaves == 0 && shared.minds_deadlock {
            return false;
        }
        let (mut len, mut has_repeats, mut is_ready) = (self.len, false, true);
        if (len + leaves) * words > self.states.len() || len + leaves > self.successors.len() {
            self.successors.resize(2 * (len + leaves), Successor::default());
            self.states.resize(self.successors.len() * words, 0);
        }
        self.walk.each_leaf(
            state,
            #[inline(always)]
            |leaf, base| {
                let label = cache.outcomes[leaf as usize];
                let Some(last_source) = self.last_source.get_mut(label as usize) else {
                    return is_ready = false;
                };
                has_repeats |= std::mem::replace(last_source, id + 1) == id + 1;
                let target = &mut self.states[len * words..][..words];
                cache.apply(leaf, &base[..words], target);
                let hash = hash(target);
                shared.store.prefetch_entry(hash);
                let known = Known::Nothing;
                self.successors[len] =
                    Successor { hash, source: id, label, stored: NO_STATE, known };
                len +=
                    usize::from(shared.keeps_edges | (0..words).any(|at| target[at] != state[at]));
            },
        );
        if !is_ready || has_repeats && has_same_step(cache, &self.walk, state) {
            return false;
        }
        self.steps += leaves as u64;
        self.len = len;
        true
    }

    /// Looks up the successors from `first` on, and drops those of no further interest.
    #[inline(always)]
    fn sift(&mut self, first: usize, shared: Shared, words: usize) {
        let store = shared.store;
        for successor in &mut self.successors[first..self.len] {
            successor.stored = store.prefetch_state(successor.hash, words).unwrap_or(NO_STATE);
        }
        self.retain(
            first,
            words,
            #[inline(always)]
            |batch, at| {
                let (successor, state) =
                    (&mut batch.successors[at], &batch.states[at * words..][..words]);
                if successor.stored != NO_STATE && !store.holds_at(successor.stored, state) {
                    successor.stored = NO_STATE;
                }
                shared.keeps_edges | (successor.stored == NO_STATE)
            },
        );
    }

    /// Asks the caches about the new states from `first` on, and drops the repeats of sound ones.
    #[inline(always)]
    fn judge(&mut self, first: usize, shared: Shared, words: usize) {
        self.retain(
            first,
            words,
            #[inline(always)]
            |batch, at| {
                let Batch { successors, states, recent, walk, .. } = batch;
                let state = &states[at * words..][..words];
                let recent = &mut recent[successors[at].hash as usize % RECENT];
                let earlier = *recent as usize;
                if successors[at].stored != NO_STATE {
                    return true;
                } else if earlier < at
                    && successors[earlier].known != Known::Nothing
                    && (0..words).all(|word| states[earlier * words + word] == state[word])
                {
                    successors[at].known = successors[earlier].known;
                    return shared.keeps_repeats;
                }
                *recent = at as u32;
                if shared.flaws.has_path(state, walk) == Some(false) {
                    let accepts = shared.accepts.has_path(state, walk);
                    successors[at].known = accepts.map_or(Known::Sound, Known::Accepts);
                }
                true
            },
        );
    }

    /// Keeps the successors from `first` on that pass a test, which sees each in its new place.
    #[inline(always)]
    fn retain(
        &mut self,
        first: usize,
        words: usize,
        mut test: impl FnMut(&mut Batch, usize) -> bool,
    ) {
        let mut len = first;
        for at in first..self.len {
            self.successors[len] = self.successors[at];
            (0..words)
                .for_each(|word| self.states[len * words + word] = self.states[at * words + word]);
            len += usize::from(test(self, len));
        }
        self.len = len;
    }
}

/// Whether two of a walk's leaves have the same label and lead to the same state.
#[inline(never)]
fn has_same_step(cache: &Cache, walk: &Walk, state: &[u64]) -> bool {
    let (mut target, mut steps) = (Words::from_slice(state), smallvec::SmallVec::<[_; 32]>::new());
    walk.each_leaf(state, |leaf, base| {
        cache.apply(leaf, base, &mut target);
        steps.push((cache.outcomes[leaf as usize], hash(&target)));
    });
    steps.sort_unstable();
    steps.windows(2).any(|pair| pair[0] == pair[1])
}

impl Search<'_> {
    pub(super) fn expand(&mut self, mut level: Range<StateId>) -> Go {
        let mut batches = std::mem::take(&mut self.batches);
        while !level.is_empty() {
            self.tick()?;
            let most = self.run_length.clamp(SHORT_RUN, LONG_RUN);
            let threads = if most < SHARED_RUN { 1 } else { level.len() / SHARED_RUN as usize };
            let threads = threads.clamp(1, self.options.threads);
            batches.resize_with(batches.len().max(threads), Batch::default);
            let length = level.len().div_ceil(threads).min(most as usize) as u32;
            for batch in &mut batches[..threads] {
                batch.run = level.start..level.end.min(level.start.saturating_add(length));
                level.start = batch.run.end;
            }
            self.fill(&mut batches[..threads]);
            batches[..threads].iter().try_for_each(|batch| self.keep(batch))?;
            // These come last, as they may repack the states.
            let (size, mut hard) = (self.steps.size(), 0);
            for batch in &batches[..threads] {
                self.expand_by_evaluator(&batch.hard)?;
                hard += batch.hard.len() as u32;
            }
            let is_learning = self.steps.size() != size && hard > length / 8;
            self.run_length = if is_learning { most / 2 } else { most * 2 };
        }
        self.batches = batches;
        Ok(())
    }

    fn fill(&mut self, batches: &mut [Batch]) {
        let shared = Shared {
            store: &self.store,
            steps: &self.steps,
            flaws: &self.flaws,
            accepts: &self.accepts,
            words: self.packing.words,
            labels: self.labels.len(),
            constraint: self.packing.constraint_field(),
            keeps_edges: self.graph.is_some(),
            keeps_repeats: self.graph.is_some() || !self.index.is_empty(),
            minds_deadlock: self.goal == Goal::ErrorOrDeadlock,
        };
        match batches {
            [only] => only.fill(shared),
            _ => (self.crew.get_or_insert_with(|| Crew::hire(self.options.threads - 1)))
                .each(batches, |batch| batch.fill(shared)),
        }
    }

    /// Stores the successors that are new.
    fn keep(&mut self, batch: &Batch) -> Go {
        const AHEAD: usize = 8;
        self.counts.steps += batch.steps;
        self.steps.served += batch.steps;
        let successors = &batch.successors[..batch.len];
        let judged =
            successors.iter().filter(|successor| successor.known != Known::Nothing).count();
        self.flaws.served += judged as u64;
        self.accepts.served += judged as u64;
        let states = batch.states.chunks_exact(self.packing.words);
        for (at, (&Successor { hash, source, label, stored, known }, state)) in
            successors.iter().zip(states).enumerate()
        {
            if let Some(next) = successors.get(at + AHEAD) {
                self.store.prefetch_entry(next.hash);
            }
            let stored = Some(stored).filter(|&id| id != NO_STATE);
            let target = match stored.or_else(|| self.store.find(state, hash)) {
                Some(id) => Target::State(id),
                None => self.arrive(state, hash, source, known)?,
            };
            self.counts.errors += u64::from(matches!(target, Target::Error(_)));
            if let Some(graph) = &mut self.graph {
                graph.edges.push(Edge { source, label, target });
            }
        }
        Ok(())
    }
}

//! The hot loop: expanding concrete states straight from the step cache.
//!
//! Each thread takes a run of states, makes their successors, looks them up and judges the new
//! ones, which only reads. One thread then stores those in order.

use std::ops::Range;

use super::Goal;
use super::arrival::Known;
use super::cache::{Cache, Visit, Walk};
use super::crew::Crew;
use super::graph::{Edge, Target};
use super::packing::{Field, Words};
use super::search::{Go, Search, Walks};
use super::store::{NO_STATE, StateId, Store, hash};

/// A run pauses once its steps' targets have so many words, which bounds its memory and its time.
const MOST_WORDS: u64 = 1 << 19;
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
    /// How many later steps to the same state were dropped.
    repeats: u32,
}

/// One thread's work.
#[derive(Default)]
pub struct Batch {
    /// The states that are still to do.
    run: Range<StateId>,
    walks: Walks,
    /// The first `len` are those to act on. Their packed states are in `states`.
    successors: Vec<Successor>,
    states: Vec<u64>,
    len: usize,
    steps: u64,
    /// The states that need more than the cache.
    hard: Vec<StateId>,
    /// For each label, the last state that had a step on it, plus 1.
    last_source: Vec<StateId>,
    /// By hash, where among the successors a new state may be.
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
        while !self.run.is_empty() && self.steps * (words as u64) < MOST_WORDS {
            let (first, sifted) = (self.run.start, self.len);
            let states = shared.store.span(self.run.clone());
            let count = shared.steps.walk_some(states, words, &mut self.walks.steps);
            let most = self.len + self.walks.steps.leaf_count();
            if most > self.successors.len() {
                self.successors.resize(2 * most, Successor::default());
            }
            self.states.resize(self.states.len().max(self.successors.len() * words), 0);
            for (at, state) in states[..count * words].chunks_exact(words).enumerate() {
                if !self.gather(at, first + at as u32, state, shared) {
                    self.hard.push(first + at as u32);
                }
            }
            self.sift(sifted, shared, words);
            if !shared.keeps_repeats {
                self.drop_repeats(sifted, words);
            }
            self.judge(sifted, shared, words);
            self.run.start += count as u32;
        }
    }

    /// Adds the successors of one of the walk's sources, unless it needs more than the cache.
    #[inline(always)]
    fn gather(&mut self, at: usize, source: StateId, state: &[u64], shared: Shared) -> bool {
        let (walk, cache, words) = (&self.walks.steps, shared.steps, state.len());
        let leaves = walk.leaves(at);
        if shared.constraint.get(state) != 0
            || walk.is_missed[at]
            || leaves.is_empty() && shared.minds_deadlock
        {
            return false;
        }
        let (mut len, mut has_repeats) = (self.len, false);
        for &leaf in leaves {
            let label = cache.outcome(leaf);
            let Some(last_source) = self.last_source.get_mut(label as usize) else { return false };
            has_repeats |= std::mem::replace(last_source, source + 1) == source + 1;
            let target = &mut self.states[len * words..][..words];
            cache.apply(walk, leaf, target);
            let hash = hash(&*target);
            shared.store.prefetch_entry(hash);
            self.successors[len] = Successor { hash, source, label, ..Successor::default() };
            len += usize::from(shared.keeps_edges | !is_same(target, state));
        }
        if has_repeats && has_same_step(cache, walk, leaves, words) {
            return false;
        }
        self.steps += leaves.len() as u64;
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

    /// Drops most of the successors from `first` on that repeat an earlier one.
    #[inline(always)]
    fn drop_repeats(&mut self, first: usize, words: usize) {
        self.retain(
            first,
            words,
            #[inline(always)]
            |Batch { successors, states, recent, .. }, at| {
                let recent = &mut recent[successors[at].hash as usize % RECENT];
                let earlier = at.min(*recent as usize);
                let state = |at: usize| &states[at * words..][..words];
                let is_repeat = (earlier < at) & is_same(state(earlier), state(at));
                successors[earlier].repeats += u32::from(is_repeat);
                *recent = if is_repeat { earlier } else { at } as u32;
                !is_repeat
            },
        );
    }

    /// Asks the caches about the states from `first` on.
    #[inline(always)]
    fn judge(&mut self, mut first: usize, shared: Shared, words: usize) {
        while first < self.len {
            let (states, walks) = (&self.states[first * words..self.len * words], &mut self.walks);
            let count = shared.flaws.walk_some(states, words, &mut walks.flaws);
            let count =
                shared.accepts.walk_some(&states[..count * words], words, &mut walks.accepts);
            for (at, successor) in self.successors[first..][..count].iter_mut().enumerate() {
                if shared.flaws.has_path(&walks.flaws, at) == Some(false) {
                    let accepts = shared.accepts.has_path(&walks.accepts, at);
                    successor.known = accepts.map_or(Known::Sound, Known::Accepts);
                }
            }
            first += count;
        }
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

/// Makes no branch.
#[inline(always)]
fn is_same(first: &[u64], second: &[u64]) -> bool {
    first.iter().zip(second).fold(0, |bits, (first, second)| bits | first ^ second) == 0
}

/// Whether two of the leaves have the same label and lead to the same state.
#[inline(never)]
fn has_same_step(cache: &Cache, walk: &Walk, leaves: &[Visit], words: usize) -> bool {
    let mut target = Words::from_elem(0, words);
    let step = |&leaf: &Visit| {
        cache.apply(walk, leaf, &mut target);
        (cache.outcome(leaf), hash(&target))
    };
    let mut steps: smallvec::SmallVec<[_; 32]> = leaves.iter().map(step).collect();
    steps.sort_unstable();
    steps.windows(2).any(|pair| pair[0] == pair[1])
}

impl Search<'_> {
    pub(super) fn expand(&mut self, mut level: Range<StateId>) -> Go {
        let mut batches = std::mem::take(&mut self.batches);
        while !level.is_empty() {
            let most = self.run_length.clamp(SHORT_RUN, LONG_RUN);
            let threads = if most < SHARED_RUN { 1 } else { level.len() / SHARED_RUN as usize };
            let threads = threads.clamp(1, self.options.threads);
            batches.resize_with(batches.len().max(threads), Batch::default);
            let length = level.len().div_ceil(threads).min(most as usize) as u32;
            for batch in &mut batches[..threads] {
                batch.run = level.start..level.end.min(level.start.saturating_add(length));
                level.start = batch.run.end;
                batch.hard.clear();
            }
            while batches[..threads].iter().any(|batch| !batch.run.is_empty()) {
                self.tick()?;
                self.fill(&mut batches[..threads]);
                batches[..threads].iter().try_for_each(|batch| self.keep(batch))?;
            }
            // These come last, as they may repack the states.
            let (lessons, mut hard) = (self.steps.lessons, 0);
            for batch in &batches[..threads] {
                self.expand_by_evaluator(&batch.hard)?;
                hard += batch.hard.len() as u32;
            }
            let is_learning = self.steps.lessons != lessons && hard > length / 8;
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
        for (at, (&Successor { hash, source, label, stored, known, repeats }, state)) in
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
            if let Target::Error(_) = target {
                self.counts.errors += 1 + u64::from(repeats);
            }
            if let Some(graph) = &mut self.graph {
                graph.edges.push(Edge { source, label, target });
            }
        }
        Ok(())
    }
}

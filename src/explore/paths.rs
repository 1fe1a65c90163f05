//! Running the evaluator on the paths that the step cache leaves open, on any thread.

use std::borrow::Borrow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use super::cache::{Cache, EVALUATE, Prefix, Visit, Walk};
use super::graph::Guarded;
use super::packing::Packing;
use super::successor::{Successor, advance, settle};
use crate::logic::{Constraint, Value};
use crate::machine::{Cx, Flow, Label, Status, Stop, System, Want};

/// Where a path ended.
pub enum End<S> {
    State(S),
    /// A state that is not kept, and a hash that tells it from others.
    Other(Status, u64),
}

#[derive(Default)]
pub struct Paths {
    /// Each with its label, unless it is a start.
    pub ends: Vec<(Option<Guarded>, End<Successor>)>,
    /// Why the others could not be followed.
    pub stops: Vec<Stop>,
    /// How many paths of the state the cache knew.
    pub cached: u64,
}

/// What it takes to evaluate a stored state.
#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    pub system: &'a System,
    pub any_step: &'a Want,
    pub packing: &'a Packing,
    pub cache: &'a Cache,
}

/// Whether a leaf is a step of a state as it stands.
pub fn is_ready(cache: &Cache, leaf: Visit, constraint: &Constraint) -> bool {
    constraint.variables == 0 && cache.outcome(leaf) != EVALUATE
}

impl Evaluation<'_> {
    pub fn open_paths(self, cx: &mut Cx, walk: &mut Walk, state: &[u64]) -> Paths {
        let Evaluation { system, any_step, packing, cache } = self;
        let constraint = &packing.zone(state).constraint;
        cache.walk_one(state, walk);
        let open = walk.leaves(0).iter().filter(|&&leaf| !is_ready(cache, leaf, constraint));
        let missed = walk.misses.iter().flat_map(|&miss| cache.miss_prefixes(miss));
        let mut prefixes = open.map(|&leaf| cache.leaf_prefix(leaf)).chain(missed).peekable();
        if prefixes.peek().is_some() {
            packing.load(state, cx);
        }
        let cached = walk.leaves(0).len() as u64;
        Paths { cached, ..Paths::from(system, cx, Some(any_step), constraint, prefixes) }
    }
}

impl Paths {
    /// Runs the steps of the loaded state that begin with these decisions, or else its starts.
    pub fn from<'p>(
        system: &System,
        cx: &mut Cx,
        want: Option<&Want>,
        source: &Constraint,
        mut prefixes: impl Iterator<Item = &'p Prefix>,
    ) -> Paths {
        let mut paths = Paths::default();
        let mut visit = |cx: &mut Cx, end: Flow<(Option<Label>, Status)>| {
            let (label, status) = match end {
                Ok(end) => end,
                Err(stop) => return stop.note_in(&mut paths.stops),
            };
            let label = label.map(|label| {
                let is_guarded = source.variables > 0 || !label.is_concrete();
                (label, if is_guarded { cx.atoms()[source.atoms.len()..].to_vec() } else { vec![] })
            });
            let end = match status {
                Status::Sound => End::State(settle(system, cx, source)),
                // All the states after a fault count as one.
                Status::Error(ref fault) if !fault.yields_to_bounds => End::Other(status, 0),
                _ => End::Other(status, fingerprint((0..cx.source().len()).map(|at| cx.get(at)))),
            };
            paths.ends.push((label, end));
            ControlFlow::Continue(())
        };
        let run = |cx: &mut Cx| advance(system, cx, want);
        prefixes.find_map(|prefix| cx.each_path(prefix, run, &mut visit));
        paths
    }
}

/// Tells apart the states that are not kept, by their slots' values.
pub fn fingerprint(values: impl Iterator<Item = impl Borrow<Value>>) -> u64 {
    let mut hasher = DefaultHasher::new();
    values.for_each(|value| value.borrow().hash(&mut hasher));
    hasher.finish()
}

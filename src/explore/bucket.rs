//! The maximal regions that differ only in their constraints, in a tree that branches on the facts
//! of their signatures, so that a look-up passes over most of them.

use std::ops::Range;

use super::store::StateId;
use crate::logic::{Region, Signature, Solver};

/// Fewer entries than this are quicker to scan than to split.
const FEWEST_SPLIT: usize = 32;

/// It is small, as most are ruled out by their signatures alone.
pub struct Entry {
    pub id: StateId,
    pub signature: Signature,
    pub region: Box<Region>,
}

#[derive(Default)]
pub struct Bucket {
    /// Oldest first. After a split, only those whose signatures are incomplete.
    entries: Vec<Entry>,
    /// A fact, the entries that lack it, and those that have it.
    split: Option<Box<(usize, [Bucket; 2])>>,
    /// How many entries there were when no fact last split them.
    tried: usize,
}

impl Bucket {
    /// A state among `ids` that covers the region.
    pub fn coverer(
        &self,
        narrow: (&Region, &Signature),
        ids: &Range<StateId>,
        solver: &mut Solver,
    ) -> Option<StateId> {
        let (region, signature) = narrow;
        let own = (self.entries.iter().rev().take_while(|entry| entry.id >= ids.start))
            .filter(|entry| entry.signature.may_cover(signature) && entry.id < ids.end)
            .find(|entry| entry.region.covers(region, solver));
        own.map(|entry| entry.id).or_else(|| {
            let (fact, halves) = self.split.as_deref()?;
            let may_have = signature.has(*fact) || !signature.is_complete();
            let mut halves = halves[..=usize::from(may_have)].iter().rev();
            halves.find_map(|half| half.coverer(narrow, ids, solver))
        })
    }

    /// Takes out the entries that a new one covers.
    pub fn evict(&mut self, wide: &Entry, solver: &mut Solver, evicted: &mut impl FnMut(StateId)) {
        let is_covered = |old: &mut Entry| {
            wide.signature.may_cover(&old.signature) && wide.region.covers(&old.region, solver)
        };
        self.entries.extract_if(.., is_covered).for_each(|old| evicted(old.id));
        if let Some((fact, halves)) = self.split.as_deref_mut() {
            for half in &mut halves[usize::from(wide.signature.has(*fact))..] {
                half.evict(wide, solver, evicted);
            }
        }
    }

    pub fn insert(&mut self, entry: Entry) {
        if let Some((fact, halves)) = self.split.as_deref_mut()
            && entry.signature.is_complete()
        {
            return halves[usize::from(entry.signature.has(*fact))].insert(entry);
        }
        self.entries.push(entry);
        if self.split.is_none() && self.entries.len() >= FEWEST_SPLIT.max(2 * self.tried) {
            self.tried = self.entries.len();
            if let Some(fact) = self.evenest_fact() {
                self.split = Some(Box::new((fact, Default::default())));
                std::mem::take(&mut self.entries).into_iter().for_each(|entry| self.insert(entry));
            }
        }
    }

    /// The fact that splits the entries best, if that is well enough.
    fn evenest_fact(&self) -> Option<usize> {
        let complete = self.entries.iter().map(|entry| &entry.signature);
        let complete: Vec<_> = complete.filter(|signature| signature.is_complete()).collect();
        let smaller_half = |fact| {
            let holders = complete.iter().filter(|signature| signature.has(fact)).count();
            (holders.min(complete.len() - holders), fact)
        };
        let (size, fact) = (0..Signature::FACTS).map(smaller_half).max()?;
        (size >= self.entries.len() / 8).then_some(fact)
    }
}

//! Finds the stored symbolic states that may cover a state.
//!
//! States are grouped by shape, then by which of their leaves are symbolic, then by the constants
//! at the other leaves. Only within one such bucket does a look-up compare constraints.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap};
use smallvec::SmallVec;

use super::bucket::{Bucket, Entry};
use super::packing::Packing;
use super::store::StateId;
use crate::logic::{Region, Signature, Solver, Value};
use crate::machine::Layout;

/// For each leaf, whether it is symbolic.
type Pattern = SmallVec<[bool; 24]>;

/// The states of one shape in which the same leaves are symbolic.
struct Group {
    symbolic: Pattern,
    /// By a hash of their constants. Regions compare those too.
    buckets: HashMap<u64, Bucket>,
}

/// The values that an open slot has held, taken apart.
#[derive(Default)]
struct Anatomy {
    shapes: HashMap<Value, u32>,
    by_code: Vec<(u32, Vec<Value>)>,
}

pub struct Index {
    /// For each slot that can hold logical variables.
    anatomies: Vec<Option<Anatomy>>,
    shapes: HashMap<Vec<u32>, Vec<Group>>,
    hasher: DefaultHashBuilder,
}

/// A state, taken apart for the index.
pub struct Probe {
    shape: Vec<u32>,
    symbolic: Pattern,
    pub region: Region,
}

impl Index {
    pub fn new(layout: &Layout) -> Index {
        let anatomies =
            layout.slots.iter().map(|slot| slot.is_open.then(Anatomy::default)).collect();
        Index { anatomies, shapes: HashMap::new(), hasher: DefaultHashBuilder::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    pub fn probe(&mut self, state: &[u64], packing: &Packing) -> Probe {
        let (mut shape, mut leaves) =
            (Vec::with_capacity(self.anatomies.len()), Vec::with_capacity(8));
        for (slot, anatomy) in self.anatomies.iter_mut().enumerate() {
            let code = packing.fields[slot].get(state);
            let Some(Anatomy { shapes, by_code }) = anatomy else {
                shape.push(code);
                continue;
            };
            for unseen in by_code.len() as u32..=code {
                let (mut leaves, next) = (Vec::new(), shapes.len() as u32);
                by_code.push((
                    *shapes.entry(packing.value(slot, unseen).shape(&mut leaves)).or_insert(next),
                    leaves,
                ));
            }
            shape.push(by_code[code as usize].0);
            leaves.extend_from_slice(&by_code[code as usize].1);
        }
        let symbolic = leaves.iter().map(|leaf| !leaf.is_concrete()).collect();
        Probe { shape, symbolic, region: Region::new(leaves, packing.zone(state).clone()) }
    }

    fn constants(&self, probe: &Probe, symbolic: &[bool]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        let leaves = probe.region.leaves().iter().zip(symbolic);
        leaves
            .filter(|(_, is_symbolic)| !**is_symbolic)
            .for_each(|(leaf, _)| leaf.hash(&mut hasher));
        hasher.finish()
    }

    /// A state among `ids` that covers the probe. With `wider_only`, those in the probe's own
    /// bucket are passed over.
    pub fn coverer(
        &self,
        probe: &Probe,
        ids: Range<StateId>,
        wider_only: bool,
        solver: &mut Solver,
    ) -> Option<StateId> {
        let mut groups = self.shapes.get(&probe.shape)?.iter().filter(|group| {
            probe.symbolic.iter().zip(&group.symbolic).all(|(narrow, wide)| narrow <= wide)
                && !(wider_only && probe.symbolic == group.symbolic)
        });
        groups.find_map(|group| {
            let bucket = group.buckets.get(&self.constants(probe, &group.symbolic))?;
            let narrow = signature(&probe.region, &group.symbolic, solver);
            bucket.coverer((&probe.region, &narrow), &ids, solver)
        })
    }

    /// Adds a symbolic state, and takes out those of its bucket that it covers.
    pub fn insert(
        &mut self,
        probe: Probe,
        id: StateId,
        solver: &mut Solver,
        mut evicted: impl FnMut(StateId),
    ) {
        let constants = self.constants(&probe, &probe.symbolic);
        let Probe { shape, symbolic, region } = probe;
        let signature = signature(&region, &symbolic, solver);
        let groups = self.shapes.entry(shape).or_default();
        let at = groups.iter().position(|group| group.symbolic == symbolic).unwrap_or_else(|| {
            groups.push(Group { symbolic, buckets: HashMap::new() });
            groups.len() - 1
        });
        let bucket = groups[at].buckets.entry(constants).or_default();
        let entry = Entry { id, signature, region: Box::new(region) };
        bucket.evict(&entry, solver, &mut evicted);
        bucket.insert(entry);
    }
}

fn signature(region: &Region, symbolic: &[bool], solver: &Solver) -> Signature {
    let leaves = (0..symbolic.len()).filter(|&at| symbolic[at]);
    if solver.is_plain() { Signature::default() } else { region.signature(leaves) }
}

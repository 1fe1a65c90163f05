//! The step cache: a tree of what the evaluator did, which branches on what it asked of the state.
//!
//! A node reads one slot, or runs one loop, and has a fan for each answer. A fan holds the paths
//! that end there, as leaves, and a node for each question that the other paths ask next. The tree
//! grows on demand, and knows nothing of machines: a composition is cached as a single machine is.

mod effects;
mod grow;
mod loops;
mod nodes;
mod recall;
mod walk;

use hashbrown::HashSet;
use smallvec::SmallVec;

use self::effects::Effects;
use self::loops::Loops;
use self::nodes::{Nodes, Target};
pub use self::walk::{Visit, Walk};
use super::packing::Packing;
use crate::machine::Site;

/// The decisions that lead the evaluator to some point of a path.
pub type Prefix = SmallVec<[u32; 4]>;

/// A node that has no fan for a state yet; `None` is the root.
pub type Miss = Option<u32>;

/// The outcome of a path that the tree does not hold, such as a symbolic one.
pub const EVALUATE: u32 = u32::MAX;

/// The prefixes of all paths.
pub const EVERY_PATH: &[Prefix] = &[Prefix::new_const()];

#[derive(Clone, Copy, Default)]
struct Fan {
    leaves: [u32; 2],
    nodes: [u32; 2],
}

impl Target for Fan {
    const UNKNOWN: Fan = Fan { leaves: [u32::MAX; 2], nodes: [0; 2] };

    #[inline(always)]
    fn is_unknown(self) -> bool {
        self.leaves[0] == u32::MAX
    }
}

/// What only growing the tree needs to know of a node.
struct Origin {
    /// How many questions came before it.
    depth: usize,
    prefixes: SmallVec<[Prefix; 1]>,
}

pub struct Cache {
    /// Whether a leaf has its path's writes as well as its outcome.
    keeps_writes: bool,
    root: Fan,
    nodes: Nodes<Fan>,
    origins: Vec<Origin>,
    /// Each leaf's outcome, its writes and its decisions.
    outcomes: Vec<u32>,
    effects: Effects,
    prefixes: Vec<Prefix>,
    loops: Loops,
    /// The loops whose reads are nodes of the tree like any other.
    inlined: HashSet<Site>,
    /// Changes when the loops' nodes or the state's bits come to mean something else.
    edition: u32,
    /// How often it has grown.
    pub lessons: u64,
    /// How many leaves and answers it has given.
    pub served: u64,
}

impl Cache {
    pub fn new(keeps_writes: bool) -> Cache {
        let (nodes, origins, outcomes, effects, prefixes, loops, inlined) = Default::default();
        let (root, edition, lessons, served) = (Fan::UNKNOWN, 0, 0, 0);
        Cache {
            keeps_writes,
            root,
            nodes,
            origins,
            outcomes,
            effects,
            prefixes,
            loops,
            inlined,
            edition,
            lessons,
            served,
        }
    }

    fn size(&self) -> usize {
        self.nodes.len() as usize + self.outcomes.len() + self.loops.size()
    }

    /// Whether it may grow, in a search of so many states. Learning a path costs several times
    /// what running it does, so past a start the cache must have earned its size.
    pub fn has_room(&self, states: u64) -> bool {
        let reused = self.served.saturating_sub(self.outcomes.len() as u64);
        let earned = (1 << 14) + states / 32 + 4 * reused;
        (self.size() as u64) < earned.min((1 << 18) + (states / 8).min(1 << 22))
    }

    /// Such as the number of its label.
    #[inline(always)]
    pub fn outcome(&self, leaf: Visit) -> u32 {
        self.outcomes[leaf.id() as usize]
    }

    pub fn leaf_prefix(&self, leaf: Visit) -> &Prefix {
        &self.prefixes[leaf.id() as usize]
    }

    /// The prefixes of the paths that a miss leaves open.
    pub fn miss_prefixes(&self, miss: Miss) -> &[Prefix] {
        miss.map_or(EVERY_PATH, |node| &self.origins[node as usize].prefixes)
    }

    /// Packs the new writes, or with `all`, after the fields have moved, everything.
    pub fn refresh(&mut self, packing: &Packing, all: bool) {
        self.effects.refresh(packing, all);
        self.loops.refresh(packing, all);
        if all {
            self.nodes.refresh(packing);
            self.edition += 1;
        }
    }
}

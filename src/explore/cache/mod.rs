//! The step cache: a tree of what the evaluator did, which branches on what it asked of the state.
//!
//! A node reads one slot, or runs one loop, and has a fan for each answer. A fan holds the paths
//! that end there, as leaves, and a node for each question that the other paths ask next. The tree
//! grows on demand, and knows nothing of machines: a composition is cached as a single machine is.

mod effects;
mod grow;
mod loops;
mod nodes;

use std::ops::Range;

use hashbrown::HashSet;
use smallvec::SmallVec;

use self::effects::Effects;
use self::loops::{Call, Loops};
use self::nodes::{Nodes, Target, Test};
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

/// A list of numbers that takes the next few without a branch, which no predictor could learn.
#[derive(Default)]
struct Ids {
    items: Vec<u32>,
    len: usize,
}

impl Ids {
    const FEW: usize = 4;

    #[inline(always)]
    fn extend(&mut self, [start, end]: [u32; 2]) {
        let count = (end - start) as usize;
        match self.items.get_mut(self.len..self.len + Ids::FEW) {
            Some(next) if count <= Ids::FEW => {
                next.iter_mut().zip(0..).for_each(|(id, at)| *id = start + at)
            }
            _ => self.extend_by_many(start, count),
        }
        self.len += count;
    }

    fn extend_by_many(&mut self, start: u32, count: usize) {
        self.items.resize(self.items.len().max(self.len + count + Ids::FEW), 0);
        self.items[self.len..][..count].iter_mut().zip(start..).for_each(|(id, next)| *id = next);
    }
}

/// What a walk through the tree found for one state.
#[derive(Default)]
pub struct Walk {
    leaves: Ids,
    nodes: Ids,
    pub misses: Vec<Miss>,
    /// How many of the leaves follow no loop that writes.
    direct: usize,
    /// The fan after each loop that writes, and the leaves found from there.
    detours: Vec<(Fan, Range<usize>)>,
    /// The states that those loops left.
    states: Vec<u64>,
}

impl Walk {
    #[inline(always)]
    pub fn leaves(&self) -> &[u32] {
        &self.leaves.items[..self.leaves.len]
    }

    /// Shows `visit` each leaf, with the state that its writes apply to.
    #[inline(always)]
    pub fn each_leaf(&self, source: &[u64], mut visit: impl FnMut(u32, &[u64])) {
        let (mut leaves, mut state, mut next) = (0..self.direct, source, 0);
        loop {
            for &leaf in &self.leaves.items[leaves] {
                visit(leaf, state);
            }
            let Some((_, more)) = self.detours.get(next) else { return };
            (leaves, state) = (more.clone(), &self.states[next * source.len()..][..source.len()]);
            next += 1;
        }
    }
}

pub struct Cache {
    /// Whether a leaf has its path's writes as well as its outcome.
    keeps_writes: bool,
    root: Fan,
    nodes: Nodes<Fan>,
    origins: Vec<Origin>,
    /// Each leaf's outcome, such as the number of its label, its writes and its decisions.
    pub outcomes: Vec<u32>,
    effects: Effects,
    prefixes: Vec<Prefix>,
    loops: Loops,
    /// The loops whose reads are nodes of the tree like any other.
    inlined: HashSet<Site>,
    /// How many leaves and answers it has given.
    pub served: u64,
}

impl Cache {
    pub fn new(keeps_writes: bool) -> Cache {
        let (nodes, origins, outcomes, effects, prefixes, loops, inlined) = Default::default();
        let (root, served) = (Fan::UNKNOWN, 0);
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
            served,
        }
    }

    pub fn size(&self) -> usize {
        self.nodes.len() as usize + self.outcomes.len() + self.loops.size()
    }

    /// Whether it may grow, in a search of so many states. Learning a path costs several times
    /// what running it does, so past a start the cache must have earned its size.
    pub fn has_room(&self, states: u64) -> bool {
        let reused = self.served.saturating_sub(self.outcomes.len() as u64);
        let earned = (1 << 14) + states / 32 + 4 * reused;
        (self.size() as u64) < earned.min((1 << 18) + (states / 8).min(1 << 22))
    }

    #[inline(always)]
    pub fn walk(&self, state: &[u64], walk: &mut Walk) {
        (walk.leaves.len, walk.direct) = (0, 0);
        walk.misses.clear();
        walk.detours.clear();
        if self.root.is_unknown() {
            return walk.misses.push(None);
        }
        self.walk_from(self.root, state, walk);
        walk.direct = walk.leaves.len;
        if !walk.detours.is_empty() {
            self.take_detours(state.len(), walk);
        }
    }

    #[inline(always)]
    fn walk_from(&self, fan: Fan, state: &[u64], walk: &mut Walk) {
        walk.nodes.len = 0;
        walk.leaves.extend(fan.leaves);
        walk.nodes.extend(fan.nodes);
        let mut next = 0;
        while next < walk.nodes.len {
            let mut fan = self.follow(walk.nodes.items[next], state, walk);
            next += 1;
            while fan.nodes[1] - fan.nodes[0] == 1 && fan.leaves[0] == fan.leaves[1] {
                fan = self.follow(fan.nodes[0], state, walk);
            }
            walk.leaves.extend(fan.leaves);
            walk.nodes.extend(fan.nodes);
        }
    }

    #[inline(never)]
    fn take_detours(&self, words: usize, walk: &mut Walk) {
        let mut next = 0;
        while let Some(&(fan, _)) = walk.detours.get(next) {
            let state = SmallVec::<[u64; 8]>::from_slice(&walk.states[next * words..][..words]);
            let first = walk.leaves.len;
            self.walk_from(fan, &state, walk);
            walk.detours[next].1 = first..walk.leaves.len;
            next += 1;
        }
    }

    #[inline(always)]
    fn follow(&self, node: u32, state: &[u64], walk: &mut Walk) -> Fan {
        let fan = match self.nodes.get(node).test {
            Test::Field(field) => self.nodes.target(node, field.get(state)),
            Test::Loop(call) => self.follow_loop(node, call, state, walk),
        };
        fan.unwrap_or_else(|| {
            walk.misses.push(Some(node));
            Fan::default()
        })
    }

    #[inline(never)]
    fn follow_loop(&self, node: u32, call: Call, state: &[u64], walk: &mut Walk) -> Option<Fan> {
        let start = walk.detours.len() * state.len();
        walk.states.truncate(start);
        walk.states.extend(state.iter().copied());
        let fan = self.nodes.target(node, self.loops.run(call, &mut walk.states[start..])?)?;
        if !call.is_writing {
            return Some(fan);
        }
        walk.detours.push((fan, 0..0));
        Some(Fan::default())
    }

    /// Whether the state has a path, if the tree knows.
    #[inline(always)]
    pub fn has_path(&self, state: &[u64], walk: &mut Walk) -> Option<bool> {
        self.walk(state, walk);
        let is_sure = walk.leaves().iter().any(|&leaf| self.outcomes[leaf as usize] != EVALUATE);
        (is_sure || walk.leaves().is_empty() && walk.misses.is_empty()).then_some(is_sure)
    }

    /// Writes the state after a leaf's step.
    #[inline(always)]
    pub fn apply(&self, leaf: u32, state: &[u64], target: &mut [u64]) {
        let words = target.iter_mut().zip(state).zip(self.effects.get(leaf, state.len()));
        words.for_each(|((target, word), (kept, set))| *target = word & kept | set);
    }

    pub fn leaf_prefix(&self, leaf: u32) -> &Prefix {
        &self.prefixes[leaf as usize]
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
        }
    }
}

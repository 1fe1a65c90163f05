//! Walking the tree for many states at once.
//!
//! Which way a state goes is beyond any branch predictor, and each node waits for the one before.
//! So all the states share one queue of nodes, whose visits overlap and make no branch.

use super::loops::Call;
use super::nodes::{Target, Test};
use super::recall::Recall;
use super::{Cache, EVALUATE, Fan, Miss};

const FEW: usize = 4;
/// About how many nodes and leaves to visit in one walk. The successors that it finds are looked up
/// together, so that their cache misses overlap.
const VISITS: usize = 2048;
const MOST_SOURCES: usize = 128;
/// A walk with this many times too many sources is made again with fewer.
const EXCESS: usize = 8;

/// A node or a leaf, and the row that has reached it.
#[derive(Clone, Copy, Default)]
pub struct Visit(u64);

impl Visit {
    #[inline(always)]
    fn new(row: u32, id: u32) -> Visit {
        Visit(u64::from(row) << 32 | u64::from(id))
    }

    #[inline(always)]
    fn row(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.0 as u32
    }
}

/// A list that takes the next few without a branch.
#[derive(Default)]
struct Visits {
    items: Vec<Visit>,
    len: usize,
}

impl Visits {
    #[inline(always)]
    fn extend(&mut self, row: u32, [start, end]: [u32; 2]) {
        let (first, count) = (Visit::new(row, start), (end - start) as usize);
        match self.items.get_mut(self.len..).and_then(<[_]>::first_chunk_mut::<FEW>) {
            Some(next) if count <= FEW => number(next, first),
            _ => self.extend_by_many(first, count),
        }
        self.len += count;
    }

    #[inline(never)]
    fn extend_by_many(&mut self, first: Visit, count: usize) {
        if self.items.len() < self.len + count + FEW {
            self.items.resize(2 * (self.len + count) + FEW, Visit::default());
        }
        number(&mut self.items[self.len..][..count], first);
    }
}

#[inline(always)]
fn number(visits: &mut [Visit], first: Visit) {
    visits.iter_mut().zip(0..).for_each(|(visit, at)| *visit = Visit(first.0 + at));
}

/// What a walk found for some states, its sources. It serves one cache.
#[derive(Default)]
pub struct Walk {
    /// The cache's edition and lessons at the time.
    version: (u32, u64),
    words: usize,
    /// How many sources the next walk should have.
    appetite: usize,
    /// The sources, and then the states that writing loops have left.
    rows: Vec<u64>,
    /// The source of each row.
    sources: Vec<u32>,
    nodes: Visits,
    unsorted: Visits,
    /// By source. Those of source `i` begin at `starts[i]`.
    leaves: Vec<Visit>,
    starts: Vec<u32>,
    pub misses: Vec<Miss>,
    /// For each source, whether some miss is its own.
    pub is_missed: Vec<bool>,
    recall: Recall,
}

impl Walk {
    #[inline(always)]
    pub fn leaves(&self, source: usize) -> &[Visit] {
        &self.leaves[self.starts[source] as usize..self.starts[source + 1] as usize]
    }

    /// How many leaves its sources have in all.
    pub fn leaf_count(&self) -> usize {
        self.unsorted.len
    }

    #[inline(always)]
    fn enter(&mut self, row: u32, fan: &Fan) {
        self.unsorted.extend(row, fan.leaves);
        self.nodes.extend(row, fan.nodes);
    }

    fn miss(&mut self, row: u32, miss: Miss) {
        self.misses.push(miss);
        self.is_missed[self.sources[row as usize] as usize] = true;
    }

    fn sort_leaves(&mut self) {
        let (unsorted, sources) = (&self.unsorted.items[..self.unsorted.len], &self.sources[..]);
        let source = |leaf: &Visit| sources[leaf.row() as usize] as usize;
        self.starts.clear();
        self.starts.resize(self.is_missed.len() + 1, 0);
        self.leaves.resize(self.leaves.len().max(unsorted.len()), Visit::default());
        let (starts, leaves) = (&mut self.starts[..], &mut self.leaves[..]);
        unsorted.iter().for_each(|leaf| starts[source(leaf)] += 1);
        starts.iter_mut().fold(0, |sum, start| {
            *start += sum;
            *start
        });
        for leaf in unsorted.iter().rev() {
            let start = &mut starts[source(leaf)];
            *start -= 1;
            leaves[*start as usize] = *leaf;
        }
    }
}

impl Cache {
    /// Walks for one state, unless the last walk did just that.
    pub fn walk_one(&self, state: &[u64], walk: &mut Walk) {
        let is_current = walk.version == (self.edition, self.lessons) && walk.is_missed.len() == 1;
        if !is_current || !walk.rows.starts_with(state) {
            self.walk(state, state.len(), walk);
        }
    }

    /// Walks for the first of some states, and for as many more as pays. Gives their number.
    #[inline(always)]
    pub fn walk_some(&self, states: &[u64], words: usize, walk: &mut Walk) -> usize {
        loop {
            let count = walk.appetite.clamp(1, MOST_SOURCES).min(states.len() / words);
            self.walk(&states[..count * words], words, walk);
            walk.appetite = count * VISITS / (walk.nodes.len + walk.unsorted.len).max(1);
            if walk.appetite >= count / EXCESS {
                return count;
            }
        }
    }

    /// Finds the leaves and the misses of states that have so many words each.
    fn walk(&self, states: &[u64], words: usize, walk: &mut Walk) {
        let count = states.len() / words;
        (walk.words, walk.nodes.len, walk.unsorted.len) = (words, 0, 0);
        walk.version = (self.edition, self.lessons);
        walk.rows.clear();
        walk.rows.extend_from_slice(states);
        walk.sources.clear();
        walk.sources.extend(0..count as u32);
        walk.misses.clear();
        walk.is_missed.clear();
        walk.is_missed.resize(count, false);
        walk.recall.prepare(self.edition, words);
        for row in 0..count as u32 {
            if self.root.is_unknown() { walk.miss(row, None) } else { walk.enter(row, &self.root) }
        }
        let mut next = 0;
        while next < walk.nodes.len {
            let (row, node) = (walk.nodes.items[next].row(), walk.nodes.items[next].id());
            next += 1;
            let (row, fan) = match self.nodes.get(node).test {
                Test::Field(field) => {
                    let word = walk.rows[row as usize * words + field.word as usize];
                    (row, self.nodes.target(node, field.get_from(word)))
                }
                Test::Loop(call) => self.follow_loop(node, call, row, walk),
            };
            match fan {
                Some(fan) => walk.enter(row, fan),
                None => walk.miss(row, Some(node)),
            }
        }
        walk.sort_leaves();
    }

    /// The row that a loop leaves, and the fan for its result.
    #[inline(never)]
    fn follow_loop(&self, node: u32, call: Call, row: u32, walk: &mut Walk) -> (u32, Option<&Fan>) {
        let state = row as usize * walk.words..(row as usize + 1) * walk.words;
        let (row, result) = if call.is_writing {
            let end = walk.rows.len();
            walk.rows.extend_from_within(state);
            walk.sources.push(walk.sources[row as usize]);
            (
                walk.sources.len() as u32 - 1,
                self.loops.run(call, &mut walk.rows[end..], &mut |_| ()),
            )
        } else {
            (row, walk.recall.result(&self.loops, call, &walk.rows[state]))
        };
        (row, result.and_then(|result| self.nodes.target(node, result)))
    }

    /// Whether one of a walk's sources has a path, if the tree knows.
    #[inline(always)]
    pub fn has_path(&self, walk: &Walk, source: usize) -> Option<bool> {
        let leaves = walk.leaves(source);
        let is_sure = leaves.iter().any(|&leaf| self.outcome(leaf) != EVALUATE);
        (is_sure || leaves.is_empty() && !walk.is_missed[source]).then_some(is_sure)
    }

    /// Writes the state after a leaf's step.
    #[inline(always)]
    pub fn apply(&self, walk: &Walk, leaf: Visit, target: &mut [u64]) {
        let (words, row) = (target.len(), leaf.row() as usize);
        let effect = self.effects.get(leaf.id(), words);
        let words = target.iter_mut().zip(&walk.rows[row * words..][..words]).zip(effect);
        words.for_each(|((target, word), (kept, set))| *target = word & kept | set);
    }
}

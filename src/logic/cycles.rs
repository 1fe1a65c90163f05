//! Decides bounds and disequalities on differences, and equalities among strings, in one pass or few.
//!
//! Bounds can all hold unless some make a cycle with a negative sum, in which case lowering values
//! to meet them never ends. Only a disequality that the values then break is split in two.

use smallvec::SmallVec;

use super::matrix::{Difference, SCALE};
use super::{Atom, Predicate, Relation, Sort, Value, Var};

/// Past this, it pays to pick out the atoms that bear on a question first.
const MOST_EDGES: usize = 64;
/// Each number up to the last variable's has a node, and plans number theirs from millions up.
const MOST_NODES: usize = 1024;
const MOST_SPLITS: usize = 32;
/// Strictness takes 1 off a weight, and no cycle has enough edges for that to add up to this.
const GRAIN: i128 = 128;
const ONE: i128 = SCALE * GRAIN;

/// Two nodes and an amount. Node 0 is the constant 0.
type Edge = (usize, usize, i128);
type Values = SmallVec<[i128; 16]>;

#[derive(Default)]
struct Graph<'a> {
    /// `x - y <= amount`.
    edges: SmallVec<[Edge; MOST_EDGES]>,
    /// `x - y != amount`, with the least distance from there.
    holes: SmallVec<[(Edge, i128); 16]>,
    /// The constant strings, which count as their positions here.
    strings: SmallVec<[&'a str; 4]>,
    last_node: usize,
    has_reals: bool,
    splits: usize,
}

/// Whether the atoms can all hold, if they are that simple.
pub fn decide_differences<'a>(mut atoms: impl Iterator<Item = &'a Atom>) -> Option<bool> {
    let mut graph = Graph::default();
    atoms.try_for_each(|atom| graph.add(atom))?;
    // Reals would move node 0 by fractions, and an integer could then slip between two holes.
    if graph.has_reals && graph.holes.iter().any(|&(_, distance)| distance == ONE) {
        return None;
    }
    // Values that start far apart seldom fall into a hole.
    graph.solve((0..=graph.last_node).map(|node| node as i128 * 1009 * ONE).collect())
}

impl<'a> Graph<'a> {
    #[inline]
    fn add(&mut self, atom: &'a Atom) -> Option<()> {
        if let Atom::Test(Predicate::Same, sides, holds) = atom {
            let ((x, above), (y, below)) = (self.string(&sides[0])?, self.string(&sides[1])?);
            match holds {
                true => self.edges.extend([(x, y, below - above), (y, x, above - below)]),
                false => self.holes.push(((x, y, below - above), ONE)),
            }
        } else {
            let difference = Difference::of(atom)?;
            let (x, y) = (self.node(difference.plus), self.node(difference.minus));
            let is_real = difference.plus.or(difference.minus)?.sort == Sort::Real;
            let amount = (difference.limit >> 1) * GRAIN;
            match difference.relation {
                Relation::AtMost => self.edges.push((x, y, amount)),
                Relation::Less => self.edges.push((x, y, amount - 1)),
                Relation::Equal => self.edges.extend([(x, y, amount), (y, x, -amount)]),
                Relation::NotEqual => {
                    self.holes.push(((x, y, amount), if is_real { 1 } else { ONE }))
                }
            }
            self.has_reals |= is_real;
        }
        (self.edges.len() < MOST_EDGES && self.last_node < MOST_NODES).then_some(())
    }

    fn node(&mut self, var: Option<Var>) -> usize {
        let node = var.map_or(0, |var| var.index as usize + 1);
        self.last_node = self.last_node.max(node);
        node
    }

    /// A string as a node plus an amount.
    fn string(&mut self, side: &'a Value) -> Option<(usize, i128)> {
        let Value::Str(constant) = side else {
            return Some((self.node(Some(side.as_variable()?)), 0));
        };
        let at = self.strings.iter().take_while(|known| **known != &**constant).count();
        self.strings.extend((at == self.strings.len()).then_some(&**constant));
        Some((0, at as i128 * ONE))
    }

    fn solve(&mut self, mut values: Values) -> Option<bool> {
        if !(0..=self.edges.len().min(values.len())).any(|_| !self.lower(&mut values)) {
            return Some(false);
        }
        let hit = self.holes.iter().find(|&&((x, y, amount), _)| values[x] - values[y] == amount);
        let Some(&((x, y, amount), distance)) = hit else { return Some(true) };
        self.splits = Some(self.splits + 1).filter(|&splits| splits <= MOST_SPLITS)?;
        for side in [(x, y, amount - distance), (y, x, -amount - distance)] {
            self.edges.push(side);
            if self.solve(values.clone())? {
                return Some(true);
            }
            self.edges.pop();
        }
        Some(false)
    }

    /// Meets each bound in turn, and says whether that changed anything.
    fn lower(&self, values: &mut [i128]) -> bool {
        let mut has_changed = false;
        for &(x, y, amount) in &self.edges {
            if values[y] + amount < values[x] {
                (values[x], has_changed) = (values[y] + amount, true);
            }
        }
        has_changed
    }
}

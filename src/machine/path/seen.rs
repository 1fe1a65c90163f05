//! What paths have passed, for coverage and for telling an empty verdict from an earned one.

use crate::machine::ActionSet;
use crate::syntax::Span;

/// A place in a model that a path can pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Point {
    /// One of the system's rules.
    Rule(usize),
    /// A `cover` statement, or this block of an `if`, a `match` or an `either`.
    Statement(Span, usize),
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// For each of the system's rules, whether it gave a step.
    pub rules: Vec<bool>,
    /// The points that they passed, for those who ask by setting it.
    pub points: Option<Vec<Point>>,
    pub actions: ActionSet,
    /// Whether a `bound` cut anything off.
    pub bound: bool,
    /// A shared variable to which the two sides of a step wrote different values.
    pub clash: Option<usize>,
}

impl Seen {
    /// Takes in what the paths of another thread have met, but for their points.
    pub fn add(&mut self, other: &Seen) {
        self.rules.iter_mut().zip(&other.rules).for_each(|(rule, has_fired)| *rule |= has_fired);
        self.actions.extend(&other.actions);
        self.bound |= other.bound;
        self.clash = self.clash.or(other.clash);
    }
}

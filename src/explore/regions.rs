//! A few symbolic states, to be asked which of them hold another. A search has an index of its own.

use hashbrown::HashMap;

use super::State;
use crate::logic::{Region, Solver, Value};

/// Each state has a number that its owner gives it.
#[derive(Default)]
pub struct Regions {
    by_shape: HashMap<Value, Vec<(usize, Region)>>,
}

impl Regions {
    pub fn is_empty(&self) -> bool {
        self.by_shape.is_empty()
    }

    pub fn insert(&mut self, state: &State, number: usize) {
        let (shape, region) = state.region();
        self.by_shape.entry(shape).or_default().push((number, region));
    }

    /// The states that surely hold all of this one.
    pub fn covering(&self, state: &State, solver: &mut Solver) -> impl Iterator<Item = usize> {
        let (shape, narrow) = state.region();
        let rivals = self.by_shape.get(&shape).into_iter().flatten();
        rivals.filter(move |(_, wide)| wide.covers(&narrow, solver)).map(|(number, _)| *number)
    }
}

//! The explored graph, for those who want more than its size.

use std::sync::Arc;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::store::StateId;
use crate::logic::Atom;
use crate::machine::{Fault, Label};

/// A label, and what its step assumed about the source's and its own variables.
pub type Guarded = (Label, Vec<Atom>);

pub type Labels = IndexSet<Guarded, DefaultHashBuilder>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    State(StateId),
    /// A state that lies inside this one.
    Inside(StateId),
    /// An error state, by the number of its fault.
    Error(u32),
    /// A state beyond a bound or a limit.
    Beyond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub source: StateId,
    pub label: u32,
    pub target: Target,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub starts: Vec<Target>,
    /// In the order of their sources.
    pub edges: Vec<Edge>,
    pub faults: Vec<Arc<Fault>>,
    /// The stored states that the search's trace goes through.
    pub way: Vec<StateId>,
}

impl Target {
    pub fn state(self) -> Option<StateId> {
        match self {
            Target::State(id) | Target::Inside(id) => Some(id),
            Target::Error(_) | Target::Beyond => None,
        }
    }
}

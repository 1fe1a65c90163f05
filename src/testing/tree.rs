//! The states that a search has found, indexed for subsumption.

use hashbrown::HashMap;

use super::route::Move;
use crate::explore::{Regions, State};
use crate::logic::{Atom, Predicate, Relation, Solver, Value};

const SYMBOLIC_WEIGHT: usize = 8;
const DISEQUALITIES_PER_WEIGHT: usize = 2;
const VARIABLES_PER_WEIGHT: usize = 4;

/// A state, and the number of one of its moves.
pub type Edge = (usize, usize);

/// Each state has the move that led to it.
#[derive(Default)]
pub struct Tree {
    pub states: Vec<State>,
    /// Each move that was followed, with a state that holds its target.
    pub edges: Vec<(Edge, usize)>,
    parents: Vec<Option<(Edge, Move)>>,
    concrete: HashMap<Vec<Value>, usize>,
    /// The symbolic states.
    regions: Regions,
    /// What the states cost, in concrete ones.
    pub weight: usize,
    /// Whether states were left out for lack of room.
    pub is_cut: bool,
}

impl Tree {
    pub fn is_symbolic(&self) -> bool {
        !self.regions.is_empty()
    }

    /// The states that hold all of this one.
    pub fn covering(&self, state: &State, solver: &mut Solver) -> Vec<usize> {
        let mut found = Vec::from_iter(self.concrete.get(&state.values).copied());
        if !self.regions.is_empty() {
            found.extend(self.regions.covering(state, solver));
        }
        found
    }

    pub fn insert(&mut self, state: State, parent: Option<(Edge, Move)>) -> usize {
        let id = self.states.len();
        if state.constraint.held == 0 {
            self.concrete.insert(state.values.clone(), id);
            self.weight += 1;
        } else {
            self.regions.insert(&state, id);
            self.weight += symbolic_weight(&state);
        }
        self.states.push(state);
        self.parents.push(parent);
        id
    }

    pub fn parent(&self, id: usize) -> Option<&(Edge, Move)> {
        self.parents[id].as_ref()
    }

    /// The moves from the root to a state.
    pub fn path(&self, to: usize) -> Vec<&(Edge, Move)> {
        let parent = |id| self.parent(id);
        let mut path: Vec<_> =
            std::iter::successors(parent(to), |((id, _), _)| parent(*id)).collect();
        path.reverse();
        path
    }
}

/// A growing collection has ever more variables, and a set of fresh values a disequality for each
/// pair. The time of its tests is quadratic in both.
fn symbolic_weight(state: &State) -> usize {
    let differs = |atom: &&Atom| {
        matches!(atom, Atom::Compare(_, Relation::NotEqual) | Atom::Test(Predicate::Same, _, false))
    };
    let disequalities = state.constraint.atoms.iter().filter(differs).count();
    let variables = state.constraint.held as usize / VARIABLES_PER_WEIGHT;
    SYMBOLIC_WEIGHT.max(variables.max(disequalities / DISEQUALITIES_PER_WEIGHT).pow(2))
}

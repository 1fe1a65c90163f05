//! A set of states, as a list of cases, that is meant to hold every reachable one.

use indexmap::IndexMap;

use crate::explore::State;
use crate::logic::{Atom, Constraint, Solver, Value};
use crate::machine::{Cx, Label, Layout, Slot, System, with_stack};

#[derive(Clone, Debug)]
pub struct Invariant {
    pub layout: Layout,
    pub cases: Vec<Case>,
    /// The cases that hold the start states.
    pub starts: Vec<usize>,
}

/// The states of one shape that satisfy some atoms.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The slots. A term is a bare variable that stands nowhere else, and a set is in the order of
    /// its elements' values.
    pub pattern: Vec<Value>,
    pub atoms: Vec<Atom>,
    /// Its variables are below this number.
    pub variables: u32,
    /// The slots that hold a stand-in, as nothing can read them again.
    pub dead: Vec<Slot>,
    pub steps: Vec<Step>,
}

/// A way from some states of one case into another.
#[derive(Clone, Debug)]
pub struct Step {
    pub label: Label,
    pub guard: Vec<Atom>,
    pub target: usize,
}

impl Invariant {
    /// How many steps the farthest case is from a start.
    pub fn depth(&self) -> u64 {
        let mut depths: IndexMap<usize, u64> = self.starts.iter().map(|&case| (case, 0)).collect();
        let mut next = 0;
        while let Some((&case, &depth)) = depths.get_index(next) {
            for step in &self.cases[case].steps {
                depths.entry(step.target).or_insert(depth + 1);
            }
            next += 1;
        }
        depths.last().map_or(0, |(_, &depth)| depth)
    }
}

impl Case {
    pub fn state(&self) -> State {
        let Case { atoms, variables, .. } = self;
        let constraint =
            Constraint { atoms: atoms.clone(), held: *variables, variables: *variables };
        State { values: self.pattern.iter().map(sorted).collect(), constraint }
    }

    /// Whether some of its states may accept.
    pub fn accepts(&self, system: &System, cx: &mut Cx) -> bool {
        self.state().load(cx);
        with_stack(|| cx.can(|cx| system.machine.accept(cx))).unwrap_or(true)
    }

    /// The state for people to read: a dead slot is free, and no atom follows from the others.
    pub fn legible(&self, solver: &mut Solver) -> State {
        let mut state = self.state();
        self.dead.iter().for_each(|&slot| state.values[slot] = Value::Free(0));
        let atoms = &mut state.constraint.atoms;
        let size = |atom: &Atom| if let Atom::Compare(sum, _) = atom { sum.size() } else { 0 };
        atoms.sort_by_key(|atom| (!atom.is_equation(), size(atom)));
        for at in (0..atoms.len()).rev() {
            let atom = atoms.remove(at);
            if !matches!(solver.satisfiable(atoms, &[atom.clone().negated()]), Ok(false)) {
                atoms.insert(at, atom);
            }
        }
        state
    }
}

/// The value with its sets in the order that the evaluator expects.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Node(kind, children) => Value::node(*kind, children.iter().map(sorted).collect()),
        _ => value.clone(),
    }
}

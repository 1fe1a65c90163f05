//! Steps still to come, whose values are chosen only when their turn comes.

use std::collections::VecDeque;

use crate::logic::{Atom, Solver, Truth, Value, Var};
use crate::machine::Label;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub labels: VecDeque<Label>,
    /// What the values must satisfy for all the labels to be a run.
    pub atoms: Vec<Atom>,
    /// The variables from here up are the plan's own. The others stand for observed values.
    pub first: u32,
    /// Whether it gives an input while an output is due.
    pub races: bool,
}

impl Plan {
    pub fn of_step(label: Label, atoms: Vec<Atom>) -> Plan {
        Plan { labels: [label].into(), atoms, ..Plan::default() }
    }

    /// Whether the labels can still be a run with these atoms too. A doubt counts as no.
    pub fn allows(&self, atoms: &[Atom], solver: &mut Solver) -> bool {
        atoms.is_empty() || solver.satisfiable(&self.atoms, atoms).unwrap_or(false)
    }

    /// The first of its own variables in some values.
    pub fn own_variable(&self, values: &[Value]) -> Option<Var> {
        let mut found = None;
        let mut is_own = |var: Var| var.index >= self.first && found.insert(var).index == var.index;
        values.iter().any(|value| value.has_variable(&mut is_own));
        found
    }

    /// Gives a variable a value, if the labels can then still be a run.
    pub fn assign(&mut self, var: Var, value: &Value, solver: &mut Solver) -> bool {
        let value_of = |other| (other == var).then(|| value.clone());
        let mut changed = Vec::new();
        for atom in self.atoms.iter().filter(|atom| atom.mentions(var)) {
            if atom.substitute(&value_of).add_to(&mut changed).is_none() {
                return false;
            }
        }
        if !changed.is_empty() {
            let kept: Vec<Atom> = self.atoms.iter().filter(|a| !a.mentions(var)).cloned().collect();
            if !solver.satisfiable(&kept, &changed).unwrap_or(false) {
                return false;
            }
        }
        self.atoms.retain(|atom| !atom.mentions(var));
        self.atoms.extend(changed);
        for value in self.labels.iter_mut().flat_map(|label| &mut label.values) {
            *value = value.substitute(&value_of);
        }
        true
    }

    /// Makes one of its labels agree with another, where the atoms hold, if that can be.
    pub fn narrow(
        &mut self,
        at: usize,
        other: &Label,
        atoms: &[Atom],
        solver: &mut Solver,
    ) -> bool {
        let mut added = atoms.to_vec();
        match self.labels.get(at).and_then(|own| meet(own, other, &mut added)) {
            Some(label) if self.allows(&added, solver) => self.labels[at] = label,
            _ => return false,
        }
        self.atoms.extend(added);
        true
    }

    /// Goes past the next label, if that can be the one which happened.
    pub fn pass(&mut self, actual: &Label, atoms: &[Atom], solver: &mut Solver) -> bool {
        self.narrow(0, actual, atoms, solver) && self.labels.pop_front().is_some()
    }
}

/// The label that both describe, where the equations that this adds hold.
pub fn meet(a: &Label, b: &Label, equations: &mut Vec<Atom>) -> Option<Label> {
    (a.action == b.action).then_some(())?;
    let values = a.values.iter().zip(&b.values).map(|(a, b)| meet_values(a, b, equations));
    Some(Label { action: a.action, values: values.collect::<Option<_>>()? })
}

/// Whether two labels, each with variables of its own, agree where both are constant.
pub fn may_be(a: &Label, b: &Label) -> bool {
    let constants = |label: &Label| {
        let blank =
            |v: &Value| v.map_leaves(&mut |leaf| (!leaf.is_concrete()).then_some(Value::Nothing));
        Label { action: label.action, values: label.values.iter().map(blank).collect() }
    };
    a.action == b.action && meet(&constants(a), &constants(b), &mut Vec::new()).is_some()
}

/// Pairs the elements of sets in order, and so may miss a way for symbolic ones to be equal.
fn meet_values(a: &Value, b: &Value, equations: &mut Vec<Atom>) -> Option<Value> {
    match (a, b) {
        (Value::Nothing, known) | (known, Value::Nothing) => Some(known.clone()),
        (Value::Node(kind, xs), Value::Node(other, ys))
            if kind == other && xs.len() == ys.len() =>
        {
            let children = xs.iter().zip(ys.iter()).map(|(x, y)| meet_values(x, y, equations));
            Some(Value::node(*kind, children.collect::<Option<_>>()?))
        }
        (Value::Term(_), _) | (_, Value::Term(_)) => {
            Truth::equal(a, b).add_to(equations).map(|()| b.clone())
        }
        _ => (a == b).then(|| a.clone()),
    }
}

/// The numbers and strings in some values, constant or not.
pub fn leaves(values: &[Value]) -> Vec<Value> {
    let mut leaves = Vec::new();
    values.iter().for_each(|value| drop(value.shape(&mut leaves)));
    leaves
}

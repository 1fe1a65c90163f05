//! From moves between canonical states to a plan with one set of variables.

use super::plan::{Plan, may_be, meet};
use crate::logic::{Atom, Solver, Truth, Value, Var};
use crate::machine::{Label, Point};

/// A route numbers its variables from here, above those that a test has bound.
const FIRST_PLANNED: u32 = 1 << 24;

/// A step from a canonical state. Its variables are the state's, and then its own.
#[derive(Clone, Debug)]
pub struct Move {
    pub label: Label,
    /// How many of the label's values the tester chooses.
    pub given: usize,
    pub atoms: Vec<Atom>,
    pub points: Vec<Point>,
    /// Whether it is an input that has to get ahead of an output.
    pub races: bool,
    /// Whether the system may do without it: refuse it, get ahead of it, or stay silent instead.
    pub is_avoidable: bool,
    pub variables: u32,
    /// What the target's variables stand for, unless they are the source's.
    pub meanings: Option<Vec<Value>>,
}

impl Move {
    /// Whether it can be the same step as a move from a state that overlaps its own.
    pub fn is_like(&self, other: &Move) -> bool {
        self.points == other.points && may_be(&self.label, &other.label)
    }

    /// Whether the system chooses a variable on this step. The source has those below `own`.
    pub fn chooses(&self, var: Var, own: u32) -> bool {
        let is_in =
            |values: &[Value]| values.iter().any(|v| v.has_variable(&mut |other| other == var));
        let (given, observed) = self.label.values.split_at(self.given);
        var.index >= own && is_in(observed) && !is_in(given)
    }
}

/// A plan that is being made, and what the variables of its last state stand for.
#[derive(Clone)]
pub struct Route {
    pub plan: Plan,
    /// The goals that were claimed for it, each with the position of its step.
    pub met: Vec<(usize, usize)>,
    meanings: Vec<Value>,
    variables: u32,
    /// The variables whose values the system chooses.
    chosen: Vec<Var>,
}

impl Route {
    /// An empty route. The atoms are what is known of the observed values.
    pub fn new(atoms: Vec<Atom>, meanings: Vec<Value>) -> Route {
        let chosen = variables(&meanings);
        let plan = Plan { atoms, first: FIRST_PLANNED, ..Plan::default() };
        Route { plan, met: Vec::new(), meanings, variables: FIRST_PLANNED, chosen }
    }

    /// Puts what is said in the last state's variables in terms of the plan's.
    fn translation(&self) -> impl Fn(Var) -> Option<Value> + use<> {
        let (meanings, fresh) = (self.meanings.clone(), self.variables);
        move |var| {
            meanings.get(var.index as usize).cloned().or(Some(var.at(fresh + var.index).into()))
        }
    }

    /// Adds a condition on the last state or on the move that comes next, if that can hold.
    pub fn demand(&mut self, atoms: &[Atom], solver: &mut Solver) -> bool {
        let (translate, mut added) = (self.translation(), Vec::new());
        let holds =
            atoms.iter().all(|atom| atom.substitute(&translate).add_to(&mut added).is_some())
                && self.plan.allows(&added, solver);
        self.plan.atoms.extend(added.into_iter().filter(|_| holds));
        holds
    }

    /// Gives one of its inputs a probe's values, and says whether that settles the probe. It does
    /// so too where a value has to be one that the system chose, as no test can then have its way.
    pub fn probe(&mut self, at: usize, probe: &Label, solver: &mut Solver) -> bool {
        let (mut equations, mut is_tied) = (Vec::new(), false);
        if meet(&self.plan.labels[at], probe, &mut equations).is_none() {
            return false;
        }
        for equation in &equations {
            equation.each_variable(|var| {
                is_tied |= self.chosen.iter().filter(|other| other.sort == var.sort).any(|other| {
                    let mut differs = Vec::new();
                    let can =
                        Truth::equal(&var.into(), &(*other).into()).negated().add_to(&mut differs);
                    can.is_none() || !self.plan.allows(&differs, solver)
                });
            });
        }
        is_tied || self.plan.narrow(at, probe, &[], solver)
    }

    pub fn push(&mut self, step: &Move) {
        let translate = self.translation();
        let values = step.label.values.iter().map(|value| value.substitute(&translate)).collect();
        self.plan.labels.push_back(Label { action: step.label.action, values });
        for atom in &step.atoms {
            atom.substitute(&translate).add_to(&mut self.plan.atoms);
        }
        let own = self.meanings.len() as u32;
        let chosen =
            variables(&step.label.values).into_iter().filter(|var| step.chooses(*var, own));
        self.chosen.extend(chosen.map(|var| var.at(self.variables + var.index)));
        self.plan.races |= step.races;
        if let Some(meanings) = &step.meanings {
            self.meanings = meanings.iter().map(|value| value.substitute(&translate)).collect();
        }
        self.variables += step.variables;
    }
}

fn variables(values: &[Value]) -> Vec<Var> {
    let mut found = Vec::new();
    for value in values {
        value.each_variable(|var| {
            found.push(var);
        });
    }
    found
}

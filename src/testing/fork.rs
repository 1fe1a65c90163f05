//! Everything that a system may do at one point of a test, as steps with patterns and guards.
//!
//! What the system chooses stays a logical variable, which the test binds to a name.

use std::ops::ControlFlow;

use super::phrase::Phrase;
use super::spec::{Result, Spec};
use super::suite::Step;
use crate::explore::State;
use crate::explore::successor::judge;
use crate::logic::{Atom, Canonical, Constraint, Doubt, Names, Value};
use crate::machine::{Cx, Flow, Label, Point, Status, Stop, Takers, Want};
use crate::model::ActionId;

/// How many ways a system may have to go on at one point.
const MOST_BRANCHES: usize = 4096;

/// A point of a test. The state's variables are the values that the test has bound.
#[derive(Clone)]
pub struct Position {
    pub state: State,
    names: Names,
    binders: usize,
    /// Whether the test cannot go on: the model has no sound state here, or the test cannot say which.
    pub is_end: bool,
}

impl Position {
    pub fn start(state: State) -> Position {
        Position { state, names: Names::for_source(), binders: 0, is_end: false }
    }

    pub fn with_state(&self, state: State) -> Position {
        Position { state, ..self.clone() }
    }

    fn phrase(&self) -> Phrase {
        let (names, bound) = (self.names.clone(), self.state.constraint.variables);
        Phrase { names, binders: self.binders, bound, guards: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Branch {
    pub step: Step,
    pub label: Label,
    /// The step's guard.
    pub atoms: Vec<Atom>,
    pub points: Vec<Point>,
    pub target: Position,
}

#[derive(Default)]
pub struct Fork {
    pub branches: Vec<Branch>,
    /// Whether the input may be refused, or is not allowed for some of the bound values.
    pub is_optional: bool,
}

impl Fork {
    /// The results of an input, or without one the outputs and silence.
    pub fn at(spec: &Spec, cx: &mut Cx, from: &Position, input: Option<&Label>) -> Result<Fork> {
        let mut fork = Fork::default();
        from.state.load(cx);
        let run = |cx: &mut Cx| {
            let (takers, want) = match input {
                Some(input) => {
                    (spec.side.takers(cx, input)?, Want::This(cx.without_result(input)?))
                }
                None => (Takers::All, spec.observation.clone()),
            };
            Ok((
                takers,
                (takers != Takers::None).then(|| branch(spec, cx, from, &want)).transpose()?,
            ))
        };
        let stop = cx.each_path(&[], run, |cx, end| {
            let (takers, branch) = end.map_or_else(ControlFlow::Break, ControlFlow::Continue)?;
            fork.is_optional |= takers != Takers::All;
            fork.branches
                .extend(branch.filter(|new| fork.branches.iter().all(|old| old.step != new.step)));
            if fork.branches.len() > MOST_BRANCHES {
                let reason = format!("the system has more than {MOST_BRANCHES} ways to go on");
                return ControlFlow::Break(cx.doubt(Doubt::Other(reason)));
            }
            ControlFlow::Continue(())
        });
        stop.map_or(Ok(fork), |stop: Stop| Err(stop.into()))
    }

    pub fn has_output(&self) -> bool {
        self.branches.iter().any(|branch| branch.label.action != ActionId::QUIET)
    }
}

fn branch(spec: &Spec, cx: &mut Cx, from: &Position, want: &Want) -> Flow<Branch> {
    let label = spec.system.machine.step(cx, want)?.label;
    let is_sound = matches!(judge(&spec.system, cx)?, Status::Sound) && !spec.side.is_cut(cx);
    spec.pass_ending(cx)?;
    let points = cx.seen.points.clone().unwrap_or_default();
    cx.confirm()?;
    let (known, mut label) = (&from.state.constraint, cx.known_label(&label));
    let slots = (0..from.state.values.len()).filter(|_| is_sound);
    let values: Vec<Value> =
        label.values.iter().cloned().chain(slots.map(|slot| cx.get(slot))).collect();
    let added = &cx.atoms()[known.atoms.len()..];
    let Canonical { mut values, constraint: Constraint { mut atoms, variables, .. }, .. } =
        cx.solver.canonical(&values, added, known.variables, cx.variables());
    atoms.retain(|atom| {
        cx.solver.satisfiable(&known.atoms, &[atom.clone().negated()]).unwrap_or(true)
    });
    label.values = values.drain(..label.values.len()).collect();
    let mut phrase = from.phrase();
    let exact =
        phrase.step(&label, spec.action(&label), &atoms).filter(|_| phrase.bound == variables);
    let constraint =
        Constraint { atoms: [&known.atoms[..], &atoms].concat(), held: variables, variables };
    let is_end = !is_sound || exact.is_none();
    let step = exact.unwrap_or_else(|| from.phrase().loose_step(&label, spec.action(&label)));
    let target = Position {
        state: State { values, constraint },
        names: phrase.names,
        binders: phrase.binders,
        is_end,
    };
    Ok(Branch { step, label, atoms, points, target })
}

//! A model as a tester sees it, and why testing can stop short of a verdict.

use std::sync::Arc;

use super::AdapterError;
use crate::explore::Gap;
use crate::logic::Doubt;
use crate::machine::{ActionSet, Cx, Flow, Label, Side, Stop, System, Want};
use crate::model::{Action, ActionId, Direction, MachineBody, MachineId, Model, Type};
use crate::syntax::Diagnostic;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in the model that only running it could show.
    #[error("{}", .0.message)]
    Model(Box<Diagnostic>),
    /// A limit, an interrupt, or a question that the solver could not answer.
    #[error("{}", .0.reason)]
    Inconclusive(Gap),
    #[error(transparent)]
    Adapter(AdapterError),
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    pub(super) fn inconclusive(reason: impl ToString) -> Error {
        Error::Inconclusive(Gap { reason: reason.to_string(), site: None })
    }
}

impl From<Diagnostic> for Error {
    fn from(mistake: Diagnostic) -> Error {
        Error::Model(Box::new(mistake))
    }
}

impl From<Doubt> for Error {
    fn from(doubt: Doubt) -> Error {
        Error::inconclusive(doubt)
    }
}

impl From<AdapterError> for Error {
    fn from(error: AdapterError) -> Error {
        match error {
            AdapterError::Interrupted => Doubt::Interrupt.into(),
            error => Error::Adapter(error),
        }
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Error {
        match stop {
            Stop::Mistake(mistake) => Error::Model(mistake),
            Stop::Unsized(span) => Stop::unsized_mistake(span).into(),
            Stop::Doubt(doubt) => {
                let site = doubt.1.filter(|_| !doubt.0.is_final());
                Error::Inconclusive(Gap { reason: doubt.0.to_string(), site })
            }
            other => Error::inconclusive(other),
        }
    }
}

/// The traces of a machine. Its states are the sets of states that the machine can be in.
pub struct Spec {
    pub system: System,
    pub side: Arc<Side>,
    pub inputs: Vec<ActionId>,
    /// Any of those.
    pub input: Want,
    /// Any output but `quiet`.
    pub output: Want,
    /// Any output, or `quiet`.
    pub observation: Want,
    pub any: Want,
    /// Whether silence can be a step of the machine's own, and not just the lack of an output.
    pub names_quiet: bool,
    /// Whether code can follow a last step, as in a scenario.
    has_endings: bool,
}

impl Spec {
    /// A model, which is quiet where it has no output; with a purpose, the part that this allows.
    pub fn of_model(model: &Model, machine: MachineId, purpose: Option<MachineId>) -> Result<Spec> {
        let is_scenario =
            |used: &MachineId| matches!(model.machines[used.0].body, MachineBody::Scenario(_));
        let has_endings = model.machines_used(machine).iter().any(is_scenario);
        Ok(Spec { has_endings, ..Spec::new(System::tracking(model, machine, purpose, true)?) })
    }

    /// A test, which is quiet only where it says so.
    pub fn of_test(suite: &Model, test: MachineId) -> Result<Spec> {
        Ok(Spec::new(System::tracking(suite, test, None, false)?))
    }

    fn new((system, side): (System, Arc<Side>)) -> Spec {
        let all = system.machine.outline().actions.clone();
        let is_input = |action: &ActionId| system.actions[action.0].direction == Direction::Input;
        let inputs: Vec<ActionId> = all.iter().filter(is_input).collect();
        let given: ActionSet = inputs.iter().copied().collect();
        let observations = all.without(&given);
        let outputs = observations.without(&ActionSet::from_iter([ActionId::QUIET]));
        let [input, output, observation, any] = [given, outputs, observations, all].map(Want::Any);
        let names_quiet = system.machine.outline().signature.contains(ActionId::QUIET);
        Spec {
            system,
            side,
            inputs,
            input,
            output,
            observation,
            any,
            names_quiet,
            has_endings: false,
        }
    }

    /// Counts the code after a last step as passed by that step.
    pub fn pass_ending(&self, cx: &mut Cx) -> Flow {
        if self.has_endings && !cx.is_troubled() { self.side.pass_ending(cx) } else { Ok(()) }
    }

    pub fn action(&self, label: &Label) -> &Action {
        &self.system.actions[label.action.0]
    }

    pub fn is_input(&self, label: &Label) -> bool {
        self.action(label).direction == Direction::Input
    }

    pub fn has_outputs(&self) -> bool {
        has_outputs(&self.system.actions)
    }

    /// How many of a label's values the tester chooses.
    pub fn given(&self, label: &Label) -> usize {
        if self.is_input(label) { self.action(label).parameters.len() } else { 0 }
    }

    pub fn given_types(&self, label: &Label) -> &[Type] {
        &self.action(label).types[..self.given(label)]
    }
}

/// Whether any output is declared, so that a system might give one.
pub fn has_outputs(actions: &[Action]) -> bool {
    actions[ActionId::QUIET.0 + 1..].iter().any(|action| action.direction == Direction::Output)
}

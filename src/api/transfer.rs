//! Finite-state machines, and the strategies that lead from one of their states to another.

use std::fmt;

use super::Error;
use super::model::NO_COLOUR;
use crate::fsm::{self, Choice, Mealy, State, Trouble};
use crate::load::LoadError;
use crate::report::fsm::Transfer;

/// A behaviour as a finite Mealy machine, from [`Model::fsm`](crate::Model::fsm).
///
/// A state is given by its name, or by its variables as in `sum = 1`.
#[derive(Clone, Debug)]
pub struct Fsm(pub(super) Mealy);

/// A convergent transfer subgraph: inputs that lead to a state whatever the system answers.
/// It displays as `sennit fsm transfer` prints it.
#[derive(Clone, Debug)]
pub struct Strategy<'f> {
    fsm: &'f Fsm,
    from: State,
    to: State,
    subgraph: fsm::Strategy,
}

impl Fsm {
    /// The strategy with the fewest inputs in the worst case, unless the system can avoid `to`.
    pub fn transfer(&self, from: &str, to: &str) -> Result<Option<Strategy<'_>>, Error> {
        let (from, to) = (self.state(from)?, self.state(to)?);
        let subgraph = fsm::Strategy::between(&self.0, from, to).ok();
        Ok(subgraph.map(|subgraph| Strategy { fsm: self, from, to, subgraph }))
    }

    fn state(&self, text: &str) -> Result<State, Error> {
        match self.0.states_called(text)[..] {
            [state] => Ok(state),
            _ => Err(Error::Fsm(format!("`{text}` does not name exactly one state"))),
        }
    }
}

impl<'f> Strategy<'f> {
    /// The input to give in a state. There is none in the target, or outside the strategy.
    pub fn input(&self, state: &str) -> Result<Option<&'f str>, Error> {
        Ok(match self.subgraph.choices[self.fsm.state(state)?] {
            Some(Choice::Give(input)) => Some(&self.fsm.0.inputs[input].text),
            Some(Choice::Sink) | None => None,
        })
    }

    /// The projection: what is left of it from a state, if that is one of its own.
    pub fn project(&self, state: &str) -> Result<Option<Strategy<'f>>, Error> {
        let from = self.fsm.state(state)?;
        let project =
            |_| Strategy { from, subgraph: self.subgraph.project(&self.fsm.0, from), ..*self };
        Ok(self.subgraph.choices[from].map(project))
    }

    /// The composition ⊕, which follows this strategy until it meets a state of the second.
    /// There is none unless the second is of the same [`Fsm`], and starts where this one ends.
    pub fn compose(&self, second: &Strategy) -> Option<Strategy<'f>> {
        (std::ptr::eq(self.fsm, second.fsm) && self.to == second.from).then(|| {
            let subgraph = self.subgraph.compose(&second.subgraph).project(&self.fsm.0, self.from);
            Strategy { to: second.to, subgraph, ..*self }
        })
    }
}

impl fmt::Display for Strategy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (machine, outcome) = (&self.fsm.0, Ok(self.subgraph.clone()));
        f.write_str(&Transfer { machine, from: self.from, to: self.to, outcome }.text(NO_COLOUR))
    }
}

pub(super) fn troubled(trouble: Trouble) -> Error {
    match trouble {
        Trouble::Refused { reason, .. } | Trouble::Limit(reason) => Error::Fsm(reason),
        Trouble::Mistake(mistake, sources) => {
            LoadError { diagnostics: vec![*mistake], sources }.into()
        }
    }
}

//! Finite-state machines: their analysis, and test suites with a guarantee.
//!
//! A [`Mealy`] machine has names and may be nondeterministic. The algorithms for deterministic
//! machines read a [`Table`] of numbers. Either may be partial: where an input is undefined the
//! implementation may do anything, so no test gives it there.

mod adaptive;
mod bits;
mod complete;
mod extract;
mod flow;
mod identify;
mod instances;
mod mealy;
mod method;
mod plan;
mod search;
mod separation;
mod table;
mod tour;
mod transfer;

pub use identify::{Finding, Identification};
pub use mealy::{Mealy, Response, StateName, Stimulus, Transition};
pub use method::{Method, Recipe, Suite};
pub use table::Table;
pub use tour::Tour;
pub use transfer::{Arena, Choice, Obstacle, Pull, Strategy};

use crate::logic::Doubt;
use crate::syntax::{Diagnostic, Sources};

pub type State = usize;
pub type Input = usize;
pub type Output = usize;
pub type Word = Vec<Input>;

/// Why there is no result.
#[derive(Debug)]
pub enum Trouble {
    /// What was asked cannot be done for this machine.
    Refused { reason: String, hint: &'static str },
    /// It might be done with more time or memory.
    Limit(String),
    /// A mistake in the model that only running it could show.
    Mistake(Box<Diagnostic>, Sources),
}

impl From<Doubt> for Trouble {
    fn from(doubt: Doubt) -> Trouble {
        Trouble::Limit(doubt.to_string())
    }
}

fn refuse<T>(reason: String, hint: &'static str) -> Result<T, Trouble> {
    Err(Trouble::Refused { reason, hint })
}

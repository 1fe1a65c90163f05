//! Testing real systems against a model.
//!
//! A `Spec` is a model made deterministic: its state is the set of states that the
//! model can be in after a trace. A tracker follows that on concrete labels, for `test`, `run`
//! and `serve`. A scout looks ahead in it on symbolic ones and makes plans, whose values a picker
//! chooses. `test` acts on a plan at once; `generate` writes it out with all its branches.

mod adapter;
mod budget;
mod connection;
mod coverage;
mod demands;
mod draft;
mod finite;
mod fork;
mod game;
mod generate;
mod goals;
mod guide;
mod handles;
mod lines;
mod online;
mod phrase;
mod picker;
mod plan;
mod process;
mod route;
mod run;
mod samples;
mod scout;
mod serve;
mod session;
mod shrink;
mod spec;
mod suite;
mod tracker;
mod tree;
mod writer;

pub use adapter::{Adapter, AdapterError, Answer, Link, Reply};
pub use connection::{Connection, Manners};
pub use coverage::{Coverage, Covered, Feature};
pub use finite::{Finite, Transfers};
pub use generate::{Generated, Method, Reason, Recipe, Steps, generate, record};
pub use lines::was_adapter_awaited;
pub use online::{Outcome, Settings, test};
pub(crate) use picker::Picker;
pub(crate) use plan::Plan;
pub use process::kill_adapters;
pub use run::{Verdict, run};
pub use serve::serve;
pub use session::Failure;
pub use spec::Error;
pub use suite::{Argument, FAILURE, Item, Step, Test};

use std::time::Duration;

use crate::explore::Options;
use crate::model::{MachineId, Model};
use spec::{Result, Spec};

/// What a system is tested against.
#[derive(Clone, Copy)]
pub struct Target<'m> {
    pub model: &'m Model,
    pub machine: MachineId,
    /// A behaviour that steers the tests, and has no say in their verdicts.
    pub purpose: Option<MachineId>,
}

impl<'m> Target<'m> {
    pub fn new(model: &'m Model, machine: MachineId) -> Target<'m> {
        Target { model, machine, purpose: None }
    }

    /// The machine, and the part of it that the purpose allows. `time` limits the look for handles.
    fn specs(self, options: &Options, time: Option<Duration>) -> Result<(Spec, Option<Spec>)> {
        let of = |model, purpose| Spec::of_model(model, self.machine, purpose);
        let spec = of(self.model, None)?;
        let handles = handles::find(&spec, options, time)?;
        let wider = (!handles.0.is_empty()).then(|| Model { handles, ..self.model.clone() });
        let model = wider.as_ref().unwrap_or(self.model);
        let purpose = self.purpose.map(|purpose| of(model, Some(purpose))).transpose()?;
        Ok((if wider.is_some() { of(model, None)? } else { spec }, purpose))
    }
}

/// One of several parts of the work, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Whether the test or goal with this number is in it.
    pub fn has(self, number: usize) -> bool {
        number % self.count == self.index
    }

    /// Its parts, which together hold just what it does.
    pub fn split(self, parts: usize) -> impl Iterator<Item = Shard> {
        (0..parts).map(move |part| Shard {
            index: self.index + part * self.count,
            count: self.count * parts,
        })
    }

    fn seed(self, seed: u64) -> u64 {
        seed ^ (self.index as u64).rotate_right(16)
    }
}

//! A suite that has been written, and what it promises.

use serde_json::{Value as Json, json};

use super::names;
use crate::formats::suite::Size;
use crate::fsm::{Mealy, State, Suite};
use crate::logic::Doubt;
use crate::report::words::{count, printable};

pub enum Promise<'a> {
    Planned(&'a Suite),
    /// Every input is given in every state, but for these states.
    Transfers(&'a Mealy, &'a [State]),
}

impl Promise<'_> {
    fn machine(&self) -> &Mealy {
        match self {
            Promise::Planned(suite) => &suite.machine,
            Promise::Transfers(machine, _) => machine,
        }
    }

    /// Why there is no suite, when a limit came while it was being written.
    pub fn unfinished(&self, doubt: &Doubt, tests: u64) -> String {
        let whole = match self {
            Promise::Planned(suite) => {
                format!(" of a suite of {}", count(suite.inputs as u64, "input"))
            }
            Promise::Transfers(..) => String::new(),
        };
        format!("{doubt} after {}{whole}, so nothing was written", count(tests, "test"))
    }
}

pub struct Written<'a> {
    pub promise: Promise<'a>,
    pub size: Size,
    pub file: &'a str,
}

impl Written<'_> {
    pub fn json(&self) -> Json {
        let Size { tests, steps } = self.size;
        let mut json =
            json!({ "verdict": "complete", "tests": tests, "steps": steps, "file": self.file });
        json["states"] = json!(self.promise.machine().states.len());
        json["sampled_inputs"] = json!(self.promise.machine().is_sampled);
        match self.promise {
            Promise::Planned(suite) => {
                json["inputs"] = json!(suite.inputs);
                json["sequences"] = json!(suite.sequences);
                json["most_states"] = json!(suite.most_states);
            }
            Promise::Transfers(machine, avoidable) => {
                json["avoidable"] =
                    avoidable.iter().map(|&state| &*machine.states[state].name).collect();
            }
        }
        json
    }

    pub fn text(&self) -> String {
        let count = |n: usize, noun| count(n as u64, noun);
        let (transition, input) = match self.promise.machine().is_sampled {
            true => ("row", "input of a sample that takes every row"),
            false => ("transition", "input"),
        };
        let promise = match self.promise {
            Promise::Planned(&Suite { most_states: Some(states), .. }) => {
                format!(
                    "every implementation with at most {} that differs fails",
                    count(states, "state")
                )
            }
            Promise::Planned(_) => {
                format!("every {transition} is taken, but not every target is checked")
            }
            Promise::Transfers(_, []) => format!("every {input} is given in every state"),
            Promise::Transfers(machine, avoidable) => {
                format!(
                    "every {input} is given in every state but those that the system can avoid: {}",
                    names(machine, avoidable)
                )
            }
        };
        let (tests, steps) = (count(self.size.tests, "test"), count(self.size.steps, "step"));
        let file = printable(self.file);
        format!("wrote {tests} with {steps} to {file}\n  {promise}")
    }
}

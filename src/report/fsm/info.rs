//! A machine's vital figures, and its minimal form.

use hashbrown::HashSet;
use serde_json::{Value as Json, json};

use super::{draw, transition_json};
use crate::formats::Drawing;
use crate::fsm::{Mealy, Tour, Transition};
use crate::logic::{Clock, Doubt};
use crate::report::words::{count, printable};

pub struct Info {
    /// The reachable part.
    machine: Mealy,
    unreachable: usize,
    minimal_states: usize,
    components: usize,
    tour: usize,
}

impl Info {
    pub fn new(whole: &Mealy, clock: &mut Clock) -> Result<Info, Doubt> {
        let machine = whole.reachable();
        Ok(Info {
            unreachable: whole.states.len() - machine.states.len(),
            minimal_states: machine.minimal(clock)?.states.len(),
            components: machine.components(),
            tour: Tour::new(&machine, clock)?.length(),
            machine,
        })
    }

    fn outputs(&self) -> usize {
        HashSet::<_>::from_iter(
            self.machine.transitions.iter().flatten().map(|transition| transition.output),
        )
        .len()
    }

    pub fn json(&self) -> Json {
        let machine = &self.machine;
        json!({
            "states": machine.states.len(),
            "transitions": machine.transition_count(),
            "inputs": machine.inputs.len(),
            "outputs": self.outputs(),
            "deterministic": machine.nondeterminism().is_none(),
            "observable": machine.blur().is_none(),
            "complete": machine.omission().is_none(),
            "minimal_states": self.minimal_states,
            "strongly_connected": self.components == 1,
            "components": self.components,
            "start": machine.states[machine.start].name,
            "unreachable_states": self.unreachable,
            "tour": self.tour,
            "sampled_inputs": machine.is_sampled,
        })
    }

    pub fn text(&self) -> String {
        let machine = &self.machine;
        let unless = |objection: Option<String>| {
            objection.map_or("yes".to_owned(), |why| format!("no: {why}"))
        };
        let example = |has: &str, (state, input): (usize, usize)| {
            format!("`{}` has {has} `{}`", machine.states[state].name, machine.inputs[input].text)
        };
        let unreachable =
            (self.unreachable > 0).then(|| format!(", and {} unreachable", self.unreachable));
        let sampled = if machine.is_sampled { ", a sample that takes every row" } else { "" };
        let is_minimal = self.minimal_states == machine.states.len();
        let rows = [
            ("states", format!("{}{}", machine.states.len(), unreachable.unwrap_or_default())),
            ("transitions", machine.transition_count().to_string()),
            ("inputs", format!("{}{sampled}", machine.inputs.len())),
            ("outputs", self.outputs().to_string()),
            (
                "deterministic",
                unless(machine.nondeterminism().map(|at| example("several transitions on", at))),
            ),
            ("complete", unless(machine.omission().map(|at| example("no transition on", at)))),
            (
                "minimal",
                unless(
                    (!is_minimal).then(|| {
                        format!("{} would do", count(self.minimal_states as u64, "state"))
                    }),
                ),
            ),
            (
                "strongly connected",
                unless((self.components > 1).then(|| format!("{} components", self.components))),
            ),
            ("shortest tour", format!("{}, resets included", count(self.tour as u64, "step"))),
        ];
        rows.map(|(name, value)| format!("{name:20}{}", printable(&value))).join("\n")
    }
}

pub struct Minimised<'a> {
    pub original: &'a Mealy,
    pub minimal: &'a Mealy,
}

impl Minimised<'_> {
    fn transitions(&self) -> impl Iterator<Item = (usize, &Transition)> {
        let all = self.minimal.transitions.iter().enumerate();
        all.flat_map(|(source, all)| all.iter().map(move |transition| (source, transition)))
    }

    pub fn json(&self) -> Json {
        let steps =
            self.transitions().map(|(source, each)| transition_json(self.minimal, source, each));
        json!({
            "original_states": self.original.states.len(),
            "states": self.minimal.states.len(),
            "transitions": self.minimal.transition_count(),
            "start": self.minimal.states[self.minimal.start].name,
            "steps": steps.collect::<Json>(),
        })
    }

    pub fn summary(&self) -> String {
        let [before, after] = [self.original, self.minimal].map(|machine| {
            let transitions = count(machine.transition_count() as u64, "transition");
            format!("{} and {transitions}", count(machine.states.len() as u64, "state"))
        });
        if before == after {
            format!("already minimal: {after}")
        } else {
            format!("{after}, from {before}")
        }
    }

    /// A line for each transition, those of the start first.
    pub fn listing(&self) -> String {
        let Mealy { states, inputs, outputs, .. } = self.minimal;
        let lines = self.transitions().map(|(source, each)| {
            let (input, output) = (&inputs[each.input].text, &outputs[each.output].text);
            printable(&format!(
                "  {}: {input} / {output} → {}",
                states[source].name, states[each.target].name
            ))
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn drawing(&self) -> Drawing {
        let states = Vec::from_iter(0..self.minimal.states.len());
        let drawing = draw(self.minimal, &states, |state| &self.minimal.transitions[state]);
        Drawing { title: "The minimal machine".to_owned(), ..drawing }
    }
}

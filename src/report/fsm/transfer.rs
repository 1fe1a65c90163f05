//! A strategy for reaching a state, or why there is none.

use serde_json::{Value as Json, json};

use super::{draw, names, state_text, transition_json};
use crate::formats::Drawing;
use crate::fsm::{Mealy, Obstacle, State, Strategy, Transition};
use crate::report::Palette;
use crate::report::words::printable;

pub struct Transfer<'a> {
    pub machine: &'a Mealy,
    pub from: State,
    pub to: State,
    pub outcome: Result<Strategy, Obstacle>,
}

impl Transfer<'_> {
    pub fn json(&self) -> Json {
        let name = |state: State| &self.machine.states[state].name;
        let mut json =
            json!({ "from": name(self.from), "to": name(self.to), "exists": self.outcome.is_ok() });
        match &self.outcome {
            Ok(strategy) => {
                let steps = self.plan(strategy).flat_map(|(state, all)| {
                    all.iter()
                        .map(move |transition| transition_json(self.machine, state, transition))
                });
                json["steps"] = steps.collect();
                json["observable"] = json!(self.is_observable(strategy));
            }
            Err(obstacle) => json["reason"] = json!(self.reason(obstacle)),
        }
        json
    }

    pub fn text(&self, palette: Palette) -> String {
        let [from, to] = [self.from, self.to].map(|state| state_text(self.machine, state));
        let strategy = match &self.outcome {
            Ok(_) if self.from == self.to => return format!("{from} is the target already"),
            Ok(strategy) => strategy,
            Err(obstacle) => {
                return format!("no strategy leads from {from} to {to}: {}", self.reason(obstacle));
            }
        };
        let mut lines = vec![palette.strong(&format!("from {from} to {to}:"))];
        for (state, all) in self.plan(strategy) {
            let input = printable(&self.machine.inputs[all[0].input].text);
            lines.push(format!("  in {}, give {input}", state_text(self.machine, state)));
            lines.extend(all.iter().map(|&Transition { output, target, .. }| {
                let (output, name) =
                    (&self.machine.outputs[output].text, &self.machine.states[target].name);
                printable(&format!(
                    "    {output} → {name}{}",
                    if target == self.to { ", done" } else { "" }
                ))
            }));
        }
        if !self.is_observable(strategy) {
            lines.push(palette.warning("one response can lead to several states, so a tester needs another way to see which"));
        }
        lines.join("\n")
    }

    /// The subgraph, in which only the target accepts.
    pub fn drawing(&self, strategy: &Strategy) -> Drawing {
        let states = strategy.states_from(self.machine, self.from);
        let mut drawing =
            draw(self.machine, &states, |state| strategy.outcomes(self.machine, state));
        for (drawn, state) in drawing.states.iter_mut().zip(states) {
            drawn.accepting = state == self.to;
        }
        let [from, to] = [self.from, self.to].map(|state| state_text(self.machine, state));
        Drawing { title: format!("From {from} to {to}"), ..drawing }
    }

    /// Each state but the target, with the transitions on its input.
    fn plan(&self, strategy: &Strategy) -> impl Iterator<Item = (State, &[Transition])> {
        let states = strategy.states_from(self.machine, self.from).into_iter();
        states
            .filter(|&state| state != self.to)
            .map(|state| (state, strategy.outcomes(self.machine, state)))
    }

    fn is_observable(&self, strategy: &Strategy) -> bool {
        self.plan(strategy).all(|(_, all)| !self.machine.is_blurred(all))
    }

    fn reason(&self, obstacle: &Obstacle) -> String {
        let Obstacle::Evasion(states) = obstacle else { return "no path leads there".to_owned() };
        format!(
            "whatever input it is given, the system can stay within {{{}}}",
            names(self.machine, states)
        )
    }
}

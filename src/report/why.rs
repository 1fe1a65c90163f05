//! Why a step is not enabled.

use indexmap::{IndexMap, IndexSet};

use super::gap::quote;
use super::words::{clipped, one_line, printable};
use super::{Palette, Simulation};
use crate::logic::{Names, Value};
use crate::machine::{Obstacle, Reading, Status};
use crate::simulate::Explanation;
use crate::syntax::Span;

const MOST_REASONS: usize = 12;
/// More rules at other locations than this are summed up in one line.
const MOST_ELSEWHERE: usize = 2;
const MOST_VALUE_CHARACTERS: usize = 80;

impl Simulation<'_> {
    /// Whether the label is enabled, and a line for each thing that blocks some of its paths.
    pub fn why(&self, explanation: &Explanation, palette: Palette) -> String {
        let Explanation { label, menu, .. } = explanation;
        let mut reasons = self.reasons(explanation);
        let verdict = match (&menu.offers[..], &menu.trouble) {
            ([], Some(_)) => "may not be enabled",
            ([], None) => "is not enabled",
            _ if reasons.is_empty() => "is enabled",
            _ => "is enabled, but not in every way",
        };
        if reasons.is_empty() && menu.offers.is_empty() && menu.trouble.is_none() {
            reasons.push(self.absence(explanation));
        }
        if reasons.len() > MOST_REASONS {
            let more = format!("… and {} more", reasons.len() - MOST_REASONS);
            reasons.splice(MOST_REASONS.., [more]);
        }
        let is_bare = label.values.iter().all(|value| *value == Value::Nothing);
        let name = if is_bare {
            self.model.actions[label.action.0].name.clone()
        } else {
            self.label(label).trim_end_matches("/_").to_owned()
        };
        let lines = reasons.iter().map(|reason| printable(reason));
        let lines = lines.chain(menu.trouble.iter().map(|trouble| self.trouble(trouble, palette)));
        format!(
            "{} {verdict}{}",
            palette.strong(&name),
            String::from_iter(lines.map(|l| format!("\n  {l}")))
        )
    }

    fn reasons(&self, Explanation { obstacles, clash, .. }: &Explanation) -> Vec<String> {
        let names = self.simulator.system.layout.names(&self.simulator.state().values);
        let clash = clash.map(|variable| {
            let name = &self.model.shared[variable].name;
            format!("the operands would give `{name}` different values")
        });
        // A rule for another location is the least likely to be the one that was meant.
        let mut sorted = Vec::from_iter(obstacles);
        sorted.sort_by_key(|obstacle| match obstacle {
            Obstacle::Operand(_) => 0,
            Obstacle::Condition { .. } | Obstacle::Pattern { .. } | Obstacle::Result(_) => 1,
            Obstacle::Location { .. } => 2,
        });
        let summaries = sum_up_locations(&mut sorted);
        let reasons = sorted.into_iter().filter_map(|obstacle| self.reason(obstacle, &names));
        reasons.chain(clash).chain(summaries).collect::<IndexSet<_>>().into_iter().collect()
    }

    fn reason(&self, obstacle: &Obstacle, names: &Names) -> Option<String> {
        let sources = &self.model.sources;
        let at = |span: &Span| format!("{}: `{}`", sources.place(*span), quote(*span, sources));
        Some(match obstacle {
            Obstacle::Condition { conjunct, readings } => {
                format!("{} is false{}", at(conjunct), self.readings(readings, names))
            }
            Obstacle::Pattern { site, readings } => {
                format!("{} does not match{}", at(site), self.readings(readings, names))
            }
            Obstacle::Result(reading) => match self.value(reading, names) {
                Some(result) => format!("{} gives the result {result}", at(&reading.span)),
                None => format!("{} cannot give this result", at(&reading.span)),
            },
            Obstacle::Location { site, needed, actual } => {
                format!("{} is a rule at {needed}, and the machine is at {actual}", at(site))
            }
            Obstacle::Operand(slots) => {
                let operand = quote(self.positions.operand(slots)?, sources);
                let position = self.positions.within(slots, self.simulator.state(), names);
                let own = format!("{operand}: ");
                let position = position.iter().map(|line| line.trim_start_matches(&own).to_owned());
                format!("the operand `{operand}` refuses it{}", listed(", being ", position))
            }
        })
    }

    fn readings(&self, readings: &[Reading], names: &Names) -> String {
        let texts = readings.iter().filter_map(|reading| {
            let place = one_line(self.model.sources.snippet(reading.span));
            let value = self.value(reading, names).filter(|value| *value != place)?;
            Some(format!("{place} = {value}"))
        });
        listed(", with ", texts.collect::<IndexSet<_>>())
    }

    /// Unless it is still open, or depends on a value that the step itself chooses.
    fn value(&self, Reading { value, ty, .. }: &Reading, names: &Names) -> Option<String> {
        let held = self.simulator.state().constraint.held;
        let is_open = *value == Value::Nothing || value.has_variable(&mut |var| var.index >= held);
        (!is_open).then(|| clipped(&names.value(value, ty), MOST_VALUE_CHARACTERS))
    }

    /// The reason when no guard is to blame.
    fn absence(&self, Explanation { label, .. }: &Explanation) -> String {
        let (system, state) = (self.simulator.system, self.simulator.state());
        match self.simulator.status() {
            None => "a start state is still to be chosen".to_owned(),
            Some(Status::Error(_)) => "an error state has no steps".to_owned(),
            Some(Status::Beyond) => "a state beyond a `bound` is not explored".to_owned(),
            _ if !system.machine.outline().actions.contains(label.action) => {
                format!("`{}` never takes this action", one_line(&system.name))
            }
            _ => {
                let position = self.positions.describe(state).position;
                format!("this state has no such step{}", listed("; ", position))
            }
        }
    }
}

/// Takes out the rules at other locations where they are many, and gives a line for each machine.
fn sum_up_locations(obstacles: &mut Vec<&Obstacle>) -> Vec<String> {
    let mut places: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for &obstacle in obstacles.iter() {
        if let Obstacle::Location { needed, actual, .. } = obstacle {
            places.entry(actual).or_default().insert(needed);
        }
    }
    places.retain(|_, needed| needed.len() > MOST_ELSEWHERE);
    obstacles.retain(|obstacle| {
        !matches!(obstacle, Obstacle::Location { actual, .. } if places.contains_key(&**actual))
    });
    let line = |(actual, needed): (&str, IndexSet<&str>)| {
        let needed = clipped(&Vec::from_iter(needed).join(", "), MOST_VALUE_CHARACTERS);
        format!("it has rules at {needed}, and the machine is at {actual}")
    };
    places.into_iter().map(line).collect()
}

fn listed(lead: &str, items: impl IntoIterator<Item = String>) -> String {
    let text = Vec::from_iter(items).join(", ");
    if text.is_empty() { text } else { format!("{lead}{text}") }
}

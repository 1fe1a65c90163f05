//! A simulation's state, steps and run.

use hashbrown::HashSet;
use serde_json::{Value as Json, json};

use super::drawing::{names_in_step, simplified};
use super::position::Positions;
use super::trace::{Columns, trace_json, trace_table, wrap};
use super::words::{clipped, printable};
use super::{Palette, gap};
use crate::check::Verdict;
use crate::explore::{Change, State, TraceStep};
use crate::formats::DrawnState;
use crate::logic::{Atom, Constraint, Names, Var};
use crate::machine::{Label, Status};
use crate::model::{Direction, Model};
use crate::simulate::{Menu, Offer, Simulator};
use crate::testing::Error;

/// The state that is shown after each step takes at most so many lines.
const BRIEF_LINES: usize = 4;
const LINE_WIDTH: usize = 100;

pub struct Simulation<'a> {
    pub model: &'a Model,
    pub simulator: Simulator<'a>,
    pub(super) positions: Positions<'a>,
}

/// An offer in words.
#[derive(PartialEq)]
struct Entry {
    direction: Option<Direction>,
    label: String,
    guard: Vec<String>,
    changes: Vec<Change>,
    /// What is special about where it leads.
    note: Option<String>,
}

impl<'a> Simulation<'a> {
    pub fn new(model: &'a Model, simulator: Simulator<'a>) -> Simulation<'a> {
        Simulation { model, positions: Positions::new(model, &simulator.system.layout), simulator }
    }

    pub fn verdict(&self) -> Verdict {
        match self.simulator.status() {
            Some(Status::Error(_)) => Verdict::Fails,
            _ => Verdict::Holds,
        }
    }

    fn drawn(&self) -> DrawnState {
        self.positions.describe(self.simulator.state())
    }

    /// All of the state with a line for each part, or else its start on a few lines.
    pub fn state(&mut self, is_whole: bool, palette: Palette) -> String {
        let accepts = matches!(self.simulator.accepts(), Ok(true));
        let title = match self.simulator.status() {
            None => return "Choose a start state.".to_owned(),
            Some(Status::Sound) if accepts => "accepting state",
            Some(Status::Sound) => "state",
            Some(Status::Beyond) => "state beyond a `bound`",
            Some(Status::Error(_)) => "error state",
        };
        let parts = self.drawn().lines().into_iter().map(|line| printable(&line));
        let body = if is_whole {
            parts.map(|line| format!("\n  {line}")).collect()
        } else {
            let mut lines = wrap(parts.map(|part| clipped(&part, LINE_WIDTH)), LINE_WIDTH);
            if lines.len() > BRIEF_LINES {
                lines.splice(BRIEF_LINES - 1.., ["… (`state` shows all)".to_owned()]);
            }
            format!(" {}", lines.join(",\n  "))
        };
        let head = format!("{}:{body}", palette.strong(title));
        let head = head.trim_end_matches([' ', ':']);
        let Some(Status::Error(fault)) = self.simulator.status() else { return head.to_owned() };
        let (level, span) = (annotate_snippets::Level::ERROR, Some(fault.span));
        format!(
            "{head}\n{}",
            self.model.sources.annotate(level, &fault.message, span, palette.colour)
        )
    }

    /// The run so far.
    pub fn trace(&self, palette: Palette) -> String {
        let steps: Vec<TraceStep> = self.simulator.steps().collect();
        let table = trace_table(self.simulator.start(), &steps, &self.model.actions, palette);
        if table.is_empty() { "no steps yet".to_owned() } else { table }
    }

    /// A line for each step after the first so many, or for the last of these.
    pub fn taken(&self, before: usize, palette: Palette) -> Vec<String> {
        const MOST: usize = 50;
        let first = before.max(self.simulator.len().saturating_sub(MOST));
        let gap =
            (first > before).then(|| palette.faint(&format!("… {} left out …", first - before)));
        let line = |(step, number): (TraceStep, usize)| {
            let direction = self.model.actions[step.label.action.0].direction;
            format!("step {number}: {}", palette.direction(direction, &self.label(&step.label)))
        };
        gap.into_iter().chain(self.simulator.steps_from(first).zip(first + 1..).map(line)).collect()
    }

    pub(super) fn label(&self, label: &Label) -> String {
        label.text(&self.model.actions[label.action.0], &Names::default())
    }

    /// The offers by number, each with its conditions and what it would change.
    pub fn menu(&self, menu: &Menu, palette: Palette) -> String {
        let entries = self.entries(menu);
        let labels: Vec<String> = entries.iter().map(Entry::caption).collect();
        let columns = Columns::new(&format!("  [{}]", entries.len()), &labels, palette);
        let mut lines = Vec::new();
        for ((entry, label), number) in entries.iter().zip(&labels).zip(1..) {
            let row = columns.row(&format!("[{number}]"), entry.direction, label, &entry.changes);
            let note = entry.note.as_ref().map(|note| format!("  ({})", printable(note)));
            lines.push(row + &note.unwrap_or_default());
        }
        lines.extend(menu.cut.iter().map(|action| match action {
            Some(action) => palette.faint(&format!(
                "  … and more of `{0}`: type one, or `steps {0}`",
                self.model.actions[action.0].name
            )),
            None => palette.faint("  … and more start states: `random` draws from them too"),
        }));
        lines.extend(menu.trouble.iter().map(|trouble| self.trouble(trouble, palette)));
        if lines.is_empty() { "  no step is enabled".to_owned() } else { lines.join("\n") }
    }

    pub fn trouble(&self, trouble: &Error, palette: Palette) -> String {
        let sources = &self.model.sources;
        let reason = match trouble {
            Error::Model(mistake) => {
                format!("{} at {}", mistake.message, sources.place(mistake.span))
            }
            Error::Inconclusive(gap) => gap::reason(gap, sources),
            other => other.to_string(),
        };
        palette.warning(&format!("there may be more steps: {reason}"))
    }

    /// Offers that would read the same also say where they lead.
    fn entries(&self, menu: &Menu) -> Vec<Entry> {
        let mut entries: Vec<Entry> = menu.offers.iter().map(|offer| self.entry(offer)).collect();
        let has_twin = |entry| entries.iter().filter(|other| *other == entry).count() > 1;
        let twins: Vec<bool> = entries.iter().map(has_twin).collect();
        for ((entry, offer), _) in entries.iter_mut().zip(&menu.offers).zip(twins).filter(|t| t.1) {
            let constraint =
                Constraint { atoms: offer.atoms.clone(), held: 0, variables: offer.variables };
            let DrawnState { position, constraint, .. } =
                self.positions.describe(&State { values: offer.target.clone(), constraint });
            let place =
                Some([position, constraint].concat().join(", ")).filter(|text| !text.is_empty());
            entry.note = entry.note.take().or(place);
        }
        entries
    }

    fn entry(&self, offer: &Offer) -> Entry {
        let (system, source) = (self.simulator.system, self.simulator.state());
        let added = &offer.atoms[source.constraint.atoms.len()..];
        let (mut names, mut text, mut guard) = (Names::default(), String::new(), Vec::new());
        if let Some(label) = &offer.label {
            let (simple, atoms) = simplified(label, added, source, self.simulator.solver());
            let own = names_in_step(system, source, &simple);
            text = simple.text(&system.actions[label.action.0], &own);
            guard = atoms.iter().map(|atom| own.atom(atom)).collect();
            names = names_in_step(system, source, label);
        }
        names.extend(system.layout.names(&offer.target).primed());
        let note = match &offer.status {
            Status::Sound => hidden_choices(offer, source, &names),
            Status::Beyond => Some("beyond a `bound`".to_owned()),
            Status::Error(fault) => Some(format!("error: {}", fault.message)),
        };
        Entry {
            direction: offer.label.as_ref().map(|label| system.actions[label.action.0].direction),
            changes: Change::named(&system.layout, [&source.values, &offer.target], [&names; 2]),
            label: text,
            guard,
            note,
        }
    }

    pub fn json(&mut self) -> Json {
        let (menu, accepts) = (self.simulator.menu(), self.simulator.accepts().ok());
        let DrawnState { variables, position, constraint, .. } = self.drawn();
        let enabled = self.entries(&menu).into_iter().map(|entry| {
            json!({
                "label": entry.label,
                "direction": entry.direction.map_or("start", Direction::word),
                "guard": entry.guard,
                "note": entry.note,
            })
        });
        let error = match self.simulator.status() {
            Some(Status::Error(fault)) => Some(&fault.message),
            _ => None,
        };
        json!({
            "trace": trace_json(&Vec::from_iter(self.simulator.steps()), &self.model.actions),
            "state": {
                "accepting": accepts,
                "error": error,
                "variables": variables.into_iter().collect::<Json>(),
                "position": position,
                "constraint": constraint,
            },
            "enabled": enabled.collect::<Json>(),
            "more": !menu.cut.is_empty() || menu.trouble.is_some(),
        })
    }
}

/// What a step assumes of the values that it chooses and keeps, and that its label does not show.
fn hidden_choices(offer: &Offer, source: &State, names: &Names) -> Option<String> {
    let mut hidden = HashSet::new();
    offer
        .target
        .iter()
        .for_each(|value| value.each_variable(&mut |var: Var| _ = hidden.insert(var.index)));
    for value in offer.label.iter().flat_map(|label| &label.values) {
        value.each_variable(&mut |var: Var| _ = hidden.remove(&var.index));
    }
    hidden.retain(|&index| index >= source.constraint.variables);
    let is_about = |atom: &&Atom| {
        let mut is_found = false;
        atom.each_variable(&mut |var: Var| is_found |= hidden.contains(&var.index));
        is_found
    };
    let atoms = Vec::from_iter(offer.atoms.iter().filter(is_about).map(|atom| names.atom(atom)));
    (!atoms.is_empty()).then(|| format!("where {}", atoms.join(" && ")))
}

impl Entry {
    fn caption(&self) -> String {
        printable(&match &self.guard[..] {
            [] => self.label.clone(),
            guard => format!("{} [{}]", self.label, guard.join(" && ")),
        })
    }
}

//! An explored graph, with everything in it already turned into text.

use std::sync::Arc;

use serde::Serialize;

use crate::model::Direction;

/// States are numbered by their place in `states`.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    pub states: Vec<DrawnState>,
    pub starts: Vec<u32>,
    pub steps: Vec<DrawnStep>,
    /// This and what follows are only for pictures.
    pub title: String,
    pub run: Option<DrawnRun>,
    pub finding: Option<Finding>,
    pub listings: Vec<Listing>,
}

#[derive(Clone, Debug, Default)]
pub struct DrawnState {
    pub accepting: bool,
    /// What went wrong, in an error state.
    pub error: Option<String>,
    /// Names and values.
    pub variables: Vec<(String, String)>,
    /// How far its behaviours and scenarios have come.
    pub position: Vec<String>,
    /// Conditions on the symbolic values, all of which hold.
    pub constraint: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct DrawnStep {
    pub source: u32,
    pub target: u32,
    /// Shared, since a large graph has far fewer labels than steps.
    pub label: Arc<DrawnLabel>,
    /// Whether `target` only covers the state that the step really leads to.
    pub subsumed: bool,
}

#[derive(Clone, Debug)]
pub struct DrawnLabel {
    /// The name, without backticks.
    pub action: String,
    pub direction: Direction,
    /// The action and its arguments, without the result: `coin(150)`.
    pub text: String,
    /// A string is given without quotes or escapes.
    pub result: Option<String>,
    /// Conditions on the label's symbolic values, all of which hold.
    pub guard: Vec<String>,
    /// The label as JSON reports give it.
    pub json: serde_json::Value,
}

/// A trace on concrete values, and the drawn states that it goes through.
#[derive(Clone, Debug)]
pub struct DrawnRun {
    pub start: u32,
    /// The variables at the start.
    pub values: Vec<String>,
    pub steps: Vec<RunStep>,
    /// What its last state shows.
    pub ending: String,
}

#[derive(Clone, Debug)]
pub struct RunStep {
    pub label: DrawnLabel,
    pub target: u32,
    pub changes: Vec<String>,
}

/// A command's verdict, and the text that it printed.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub verdict: &'static str,
    pub tone: Tone,
    pub report: String,
    /// What the graph lacks.
    pub caveat: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Bad,
    Unsure,
}

/// A source file with notes on its lines.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub text: String,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub line: usize,
    pub kind: MarkKind,
    pub note: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Covered,
    Missed,
    /// Not covered by a search that is unfinished.
    Unknown,
    Fault,
}

/// `name = value`. A symbolic value is named after the first variable that holds it, and is `_` there.
pub fn assignment(name: &str, value: &str) -> String {
    format!("{name} = {}", if name == value { "_" } else { value })
}

/// The text with escapes for its control characters and for those that XML cannot hold, so that a
/// name can neither steer a terminal nor break an image.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if is_hidden(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

impl DrawnState {
    /// All that there is to say of it, the variables first.
    pub fn lines(&self) -> Vec<String> {
        let variables = self.variables.iter().map(|(name, value)| assignment(name, value));
        let constraint = self.constraint.iter().map(|atom| format!("where {atom}"));
        let error = self.error.iter().filter(|error| !error.is_empty()).cloned();
        variables.chain(self.position.iter().cloned()).chain(constraint).chain(error).collect()
    }
}

impl DrawnRun {
    pub fn states(&self) -> impl Iterator<Item = u32> {
        [self.start].into_iter().chain(self.steps.iter().map(|step| step.target))
    }
}

impl DrawnLabel {
    /// The label in full: `get(x) -> 7 [x > 0]`.
    pub fn caption(&self) -> String {
        let mut caption = if self.has_arguments() { &self.text } else { &self.action }.clone();
        if let Some(result) = &self.result {
            caption += &format!(" -> {result}");
        }
        if !self.guard.is_empty() {
            caption += &format!(" [{}]", self.guard.join(" && "));
        }
        caption
    }

    /// The caption after `?` for an input, or `!` for an output.
    pub(super) fn signed(&self) -> String {
        match self.direction {
            Direction::Input => format!("?{}", self.caption()),
            Direction::Output => format!("!{}", self.caption()),
            Direction::Internal => self.caption(),
        }
    }

    /// The label in a transition system. The sign keeps an action called `i` or `tau` observable.
    pub fn marked(&self) -> String {
        if self.direction == Direction::Internal { "tau".into() } else { self.signed() }
    }

    /// The output, if a Mealy machine could have this label.
    pub(super) fn mealy_output(&self) -> Option<&str> {
        let fits =
            self.direction == Direction::Input && !self.has_arguments() && self.guard.is_empty();
        self.result.as_deref().filter(|_| fits)
    }

    fn has_arguments(&self) -> bool {
        self.text != self.action && self.text.ends_with(')')
    }
}

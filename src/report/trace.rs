//! Concrete runs, in the model's own names.

use annotate_snippets::Level;
use serde_json::Value as Json;

use super::Palette;
use super::words::{clipped, count, printable};
use crate::explore::{Change, Ending, Trace, TraceStep};
use crate::logic::Names;
use crate::machine::Label;
use crate::model::{Action, Direction, Model};
use crate::syntax::Span;

/// How many steps are shown at each end of a long trace, in a table and on one line.
const TABLE_ENDS: usize = 25;
const LINE_ENDS: usize = 5;
/// The widest that the column of labels gets; a longer label pushes its changes to the right.
const LABEL_WIDTH: usize = 36;
const LINE_WIDTH: usize = 110;
const MOST_VALUE_CHARACTERS: usize = 400;

/// The steps of a system under test, whose changes nobody sees.
pub(super) fn bare_steps(labels: &[Label]) -> Vec<TraceStep> {
    labels.iter().map(|label| TraceStep { label: label.clone(), changes: Vec::new() }).collect()
}

/// Every label, internal ones included.
pub fn trace_json(steps: &[TraceStep], actions: &[Action]) -> Json {
    let label = |step: &TraceStep| step.label.to_json(action(step, actions), &Names::default());
    steps.iter().map(label).collect()
}

/// The start and the numbered steps, each with what it changed.
pub fn trace_table(
    start: &[Change],
    steps: &[TraceStep],
    actions: &[Action],
    palette: Palette,
) -> String {
    let (head, left_out, tail) = ends(steps, TABLE_ENDS);
    let labels: Vec<String> = head.iter().chain(tail).map(|step| label(step, actions)).collect();
    let columns = Columns::new(&steps.len().to_string(), &labels, palette);
    let row = |(step, number): (&TraceStep, usize)| {
        let direction = Some(action(step, actions).direction);
        columns.row(&number.to_string(), direction, &label(step, actions), &step.changes)
    };
    let gap = || palette.faint(&format!("… {} left out …", count(left_out as u64, "step")));
    let rows = ((!start.is_empty()).then(|| columns.row("", None, "", start)).into_iter())
        .chain(head.iter().zip(1..).map(row))
        .chain((left_out > 0).then(gap))
        .chain(tail.iter().zip(head.len() + left_out + 1..).map(row));
    rows.collect::<Vec<_>>().join("\n")
}

/// The table, and then what is wrong at its end, with the line that broke or else the `subject`.
pub(super) fn in_full(
    trace: &Trace,
    meaning: &str,
    subject: Span,
    model: &Model,
    palette: Palette,
) -> String {
    let span = match &trace.ending {
        Ending::Error(fault) => fault.span,
        _ => subject,
    };
    let table = trace_table(&trace.start, &trace.steps, &model.actions, palette);
    let ending = model.sources.annotate(Level::ERROR, meaning, Some(span), palette.colour);
    if table.is_empty() { ending } else { format!("{table}\n\n{ending}") }
}

/// `after coin(150); press(Tea)`, or `at the start`.
pub(super) fn in_brief(trace: &Trace, actions: &[Action]) -> String {
    if trace.steps.is_empty() {
        return "at the start".to_owned();
    }
    let (head, left_out, tail) = ends(&trace.steps, LINE_ENDS);
    let text = |step| label(step, actions);
    let gap = (left_out > 0).then(|| format!("… {left_out} more …"));
    let labels: Vec<String> =
        head.iter().map(text).chain(gap).chain(tail.iter().map(text)).collect();
    format!("after {}", labels.join("; "))
}

/// What the last state of a trace is.
pub(super) fn meaning(ending: &Ending) -> &str {
    match ending {
        Ending::Error(fault) => &fault.message,
        Ending::Acceptance => "an accepting state is reachable",
        Ending::Deadlock => "deadlock: no step is possible",
        Ending::Other(meaning) => meaning,
    }
}

fn action<'a>(step: &TraceStep, actions: &'a [Action]) -> &'a Action {
    &actions[step.label.action.0]
}

fn label(step: &TraceStep, actions: &[Action]) -> String {
    printable(&step.label.text(action(step, actions), &Names::default()))
}

/// The first steps, how many are left out, and the last steps.
fn ends(steps: &[TraceStep], each: usize) -> (&[TraceStep], usize, &[TraceStep]) {
    if steps.len() <= 3 * each {
        return (steps, 0, &[]);
    }
    (&steps[..each], steps.len() - 2 * each, &steps[steps.len() - each..])
}

pub(super) struct Columns {
    number: usize,
    label: usize,
    palette: Palette,
}

impl Columns {
    pub fn new(last_number: &str, labels: &[String], palette: Palette) -> Columns {
        let widths = labels.iter().map(|label| label.chars().count().min(LABEL_WIDTH));
        Columns { number: last_number.len(), label: widths.max().unwrap_or(0), palette }
    }

    pub fn row(
        &self,
        number: &str,
        direction: Option<Direction>,
        label: &str,
        changes: &[Change],
    ) -> String {
        let kind = direction.map_or("start", Direction::word);
        let width = if changes.is_empty() { 0 } else { self.label };
        let head = format!("{kind:8}  {label:width$}");
        let head = direction.map_or(head.clone(), |way| self.palette.direction(way, &head));
        let margin = self.number + "  internal  ".len() + self.label;
        let lines = wrap(changes.iter().map(change), LINE_WIDTH - margin);
        let lines: Vec<String> =
            lines.iter().map(|line| format!("  {}", printable(line))).collect();
        let changes = lines.join(&format!(",\n{:margin$}", ""));
        format!("{number:>0$}  {head}{changes}", self.number)
    }
}

pub(super) fn change(Change { name, old, new }: &Change) -> String {
    let new = clipped(new, MOST_VALUE_CHARACTERS);
    match old {
        Some(old) => format!("{name}: {} → {new}", clipped(old, MOST_VALUE_CHARACTERS)),
        None => format!("{name} = {new}"),
    }
}

/// Joins items with commas into lines, breaking only between items.
pub(super) fn wrap(items: impl Iterator<Item = String>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.chars().count() + item.chars().count() + 4 < width => {
                *line += &format!(", {item}")
            }
            _ => lines.push(item),
        }
    }
    lines
}

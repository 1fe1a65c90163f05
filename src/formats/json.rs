//! A drawing as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Drawing, DrawnState, DrawnStep};

/// Writes one object, with each state and each step on a line of its own.
pub fn write_json(drawing: &Drawing, mut out: impl Write) -> io::Result<()> {
    let starts = json!(drawing.starts);
    write!(out, r#"{{"format":"sennit-graph","version":1,"starts":{starts}"#)?;
    write_list(&mut out, "states", drawing.states.iter().enumerate().map(state))?;
    write_list(&mut out, "steps", drawing.steps.iter().map(step))?;
    writeln!(out, "}}")
}

/// Streams the items, because a large graph would not fit in memory as one [`Value`].
fn write_list(
    out: &mut impl Write,
    key: &str,
    items: impl Iterator<Item = Value>,
) -> io::Result<()> {
    write!(out, ",\n\"{key}\":[")?;
    for (index, item) in items.enumerate() {
        write!(out, "{}\n{item}", if index == 0 { "" } else { "," })?;
    }
    write!(out, "]")
}

fn state((id, state): (usize, &DrawnState)) -> Value {
    let variables = state.variables.iter();
    let variables = variables.map(|(name, value)| json!({"name": name, "value": value}));
    json!({
        "id": id,
        "accepting": state.accepting,
        "error": state.error,
        "variables": variables.collect::<Value>(),
        "position": state.position,
        "constraint": state.constraint,
    })
}

fn step(step: &DrawnStep) -> Value {
    json!({
        "source": step.source,
        "target": step.target,
        "label": step.label.json,
        "direction": step.label.direction.word(),
        "guard": step.label.guard,
        "subsumed": step.subsumed,
    })
}

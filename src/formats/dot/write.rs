//! A drawing as DOT that Graphviz shows and `read_dot` reads back.

use std::io::{self, Write};

use super::read::START_MARKER;
use crate::formats::{Drawing, DrawnLabel, DrawnState, DrawnStep};
use crate::model::Direction;

/// Graphviz refuses a line of more than 16,384 bytes in a string.
const MAX_LINE: usize = 2000;

/// Writes a Mealy machine if every label fits one, else a transition system.
pub fn write_dot(drawing: &Drawing, mut out: impl Write) -> io::Result<()> {
    let is_mealy = drawing.steps.iter().all(|step| step.label.mealy_output().is_some());
    writeln!(out, "digraph {{\n  node [shape=box, style=rounded];")?;
    for (index, state) in drawing.states.iter().enumerate() {
        writeln!(out, "  s{index} [{}];", state_attributes(index, state))?;
    }
    for (index, start) in drawing.starts.iter().enumerate() {
        writeln!(out, "  {START_MARKER}{index} [label=\"\", shape=point];")?;
        writeln!(out, "  {START_MARKER}{index} -> s{start};")?;
    }
    for step in &drawing.steps {
        let attributes = step_attributes(step, is_mealy);
        writeln!(out, "  s{} -> s{} [{attributes}];", step.source, step.target)?;
    }
    writeln!(out, "}}")
}

fn state_attributes(index: usize, state: &DrawnState) -> String {
    let prefix = if state.error.is_some() { "error: " } else { "" };
    let line = |line: &String| format!(r"{prefix}{}\l", escape(line));
    let lines: String = state.lines().iter().map(line).collect();
    let mut attributes = if lines.is_empty() {
        format!("label=\"s{index}\"")
    } else {
        format!("label={}", quote(&format!(r"s{index}\n{lines}")))
    };
    if state.accepting {
        attributes += ", peripheries=2";
    }
    if state.error.is_some() {
        attributes += ", color=red, fillcolor=mistyrose, style=\"rounded,filled\"";
    }
    attributes
}

fn step_attributes(step: &DrawnStep, is_mealy: bool) -> String {
    let label = &step.label;
    let mut attributes = format!("label={}", quote(&label_text(label, is_mealy)));
    if label.direction == Direction::Internal && label.caption() != "tau" {
        attributes += &format!(", xlabel={}", quote(&escape(&label.caption())));
    }
    if step.subsumed {
        attributes += ", style=dashed";
    }
    attributes
}

/// Only the slash after a Mealy machine's input may be read as a separator.
fn label_text(label: &DrawnLabel, is_mealy: bool) -> String {
    let without_slashes = |text: &str| escape(text).replace('/', "&#47;");
    match label.mealy_output().filter(|_| is_mealy) {
        Some(output) => format!("{} / {}", without_slashes(&label.action), escape(output)),
        None => without_slashes(&label.marked()),
    }
}

/// Makes `text` show as it is, and keeps the spaces at its ends from being trimmed.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        let is_outermost = index == 0 || index + c.len_utf8() == text.len();
        match c {
            _ if c == '\r' || c.is_whitespace() && is_outermost => {
                escaped += &format!("&#{};", u32::from(c));
            }
            '"' | '\\' => escaped.extend(['\\', c]),
            '\n' => escaped += r"\n",
            '&' => escaped += "&amp;",
            '\0' => escaped.push('␀'),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Quotes escaped text, continuing a long line on the next but never inside an escape.
fn quote(escaped: &str) -> String {
    let mut quoted = String::from('"');
    let mut line_start = 0;
    let mut in_escape = false;
    for c in escaped.chars() {
        if !in_escape && quoted.len() - line_start > MAX_LINE {
            quoted += "\\\n";
            line_start = quoted.len();
        }
        in_escape = c == '\\' && !in_escape;
        quoted.push(c);
    }
    quoted + "\""
}

//! Small pieces of wording that reports share.

use std::time::Duration;

use indicatif::HumanCount;

use crate::explore::Counts;
pub(super) use crate::formats::printable;

pub(super) const WITHIN_BOUNDS: &str = "within the model's bounds";

/// `1 state`, `1,145 steps`.
pub fn count(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(n), if n == 1 { "" } else { "s" })
}

/// How far a search has come.
pub fn size(counts: &Counts) -> String {
    let (states, steps) = (count(counts.states, "state"), count(counts.steps, "step"));
    format!("{states}, {steps}, depth {}, {}", counts.depth, seconds(counts.elapsed))
}

pub(super) fn seconds(time: Duration) -> String {
    format!("{:.2} s", time.as_secs_f64())
}

/// The text with a single space for each run of spaces and line breaks.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text, ending in `…` if it has more than so many characters.
pub(super) fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(super) fn indented(text: &str) -> String {
    let indent = |line: &str| if line.is_empty() { String::new() } else { format!("  {line}") };
    text.split('\n').map(indent).collect::<Vec<_>>().join("\n")
}

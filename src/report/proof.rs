//! An invariant in the model's own names, and what keeps a search from closing.

use serde_json::{Value as Json, json};

use super::condition;
use super::position::Positions;
use super::words::{count, printable};
use crate::explore::{Options, State};
use crate::model::Model;
use crate::prove::{Growing, Invariant, Trend, Unfinished};

pub(super) const PROVED: &str = "proved for all values";

/// A condition for each case. Every reachable state meets one of them.
pub(super) fn cases(model: &Model, invariant: &Invariant) -> Vec<String> {
    let (mut solver, layout) = (Options::default().solver(), &invariant.layout);
    let positions = Positions::new(model, layout);
    let states = invariant.cases.iter().map(|case| case.legible(&mut solver));
    let line = |state: State| {
        let (condition, mut remarks) = condition::of(layout, &state);
        remarks.extend(positions.describe(&state).position);
        if remarks.is_empty() {
            condition
        } else {
            format!("{condition}  // {}", remarks.join("; "))
        }
    };
    states.map(line).collect()
}

pub(super) fn invariant_text(cases: Vec<String>) -> String {
    let lines = cases.into_iter().map(|case| format!("\n  {}", printable(&case)));
    format!("every reachable state meets one of these:{}", lines.collect::<String>())
}

pub(super) fn unfinished_text(Unfinished { depth, growing }: &Unfinished) -> String {
    let lines = growing.iter().map(|Growing { variable, trend, bound }| {
        let change = match trend {
            Trend::Up => "growing",
            Trend::Down => "falling",
            Trend::Finer => "taking finer fractions",
        };
        let advice = bound.as_ref().map(|bound| format!("; `bound {bound};` would limit it"));
        format!("`{variable}` was still {change}{}", advice.unwrap_or_default())
    });
    let lines = lines.map(|line| format!("\n{}", printable(&line))).collect::<String>();
    format!("the search is complete for runs of up to {}{lines}", count(*depth, "step"))
}

/// The value of `complete_depth`, and that of `growing`.
pub(super) fn unfinished_json(unfinished: Option<&Unfinished>) -> (Option<u64>, Json) {
    let growing = unfinished.iter().flat_map(|unfinished| &unfinished.growing);
    let growing = growing.map(|one| json!({"variable": one.variable, "bound": one.bound}));
    (unfinished.map(|unfinished| unfinished.depth), growing.collect())
}

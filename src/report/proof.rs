//! An invariant in the model's own names, and what keeps a search from closing.

use serde_json::{Value as Json, json};

use super::position::Positions;
use super::words::{count, printable};
use crate::explore::{Options, State};
use crate::machine::Layout;
use crate::model::Model;
use crate::prove::{Invariant, Unfinished};

pub(super) const PROVED: &str = "proved for all values";

/// A condition for each case. Every reachable state meets one of them.
pub(super) fn cases(model: &Model, invariant: &Invariant) -> Vec<String> {
    let (mut solver, layout) = (Options::default().solver(), &invariant.layout);
    let positions = Positions::new(model, layout);
    let states = invariant.cases.iter().map(|case| case.legible(&mut solver));
    let line = |state: State| match &positions.describe(&state).position[..] {
        [] => condition(layout, &state),
        position => format!("{}  // {}", condition(layout, &state), position.join("; ")),
    };
    states.map(line).collect()
}

fn condition(layout: &Layout, state: &State) -> String {
    let names = layout.names(&state.values);
    let apart = layout.describe(&state.values, &names, true);
    let mut parts = Vec::new();
    for (name, value) in layout.describe(&state.values, &names, false) {
        let elements = || apart.iter().filter(|(own, _)| own.starts_with(&format!("{name}[")));
        let says_nothing = |name: &str, value: &str| name == value || value == "_";
        if elements().any(|(name, value)| says_nothing(name, value)) {
            let fixed = elements().filter(|(name, value)| !says_nothing(name, value));
            parts.extend(fixed.map(|(name, value)| format!("{name} == {value}")));
        } else if !says_nothing(&name, &value) {
            parts.push(format!("{name} == {value}"));
        }
    }
    parts.extend(state.constraint.atoms.iter().map(|atom| names.atom(atom)));
    if parts.is_empty() { "true".to_owned() } else { parts.join(" && ") }
}

pub(super) fn invariant_text(cases: Vec<String>) -> String {
    let lines = cases.into_iter().map(|case| format!("\n  {}", printable(&case)));
    format!("every reachable state meets one of these:{}", lines.collect::<String>())
}

pub(super) fn unfinished_text(Unfinished { depth, growing }: &Unfinished) -> String {
    let lines = growing.iter().map(|growing| match &growing.bound {
        Some(bound) => {
            format!("`{}` keeps growing; `bound {bound};` would stop it", growing.variable)
        }
        None => format!("`{}` keeps taking finer fractions", growing.variable),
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

//! A machine as a `.dot` or `.aut` file, which holds its steps and nothing else.

use hashbrown::HashSet;

use super::{Conversion, Converted, Error, Format, Proof, Verdict};
use crate::explore::Target;
use crate::formats::{Drawing, read_aut, read_dot, write_aut, write_dot};
use crate::load::ReadGraph;
use crate::model::{Direction, ImportedGraph};
use crate::report;
use crate::syntax::FileId;

pub fn write(conversion: &Conversion) -> Result<Converted, Error> {
    let system = conversion.system()?;
    let (search, graph) = conversion.explore(&system)?;
    let drawing = report::draw(conversion.model(), &search, &graph, None)
        .map_err(|limit| Error::Limit(limit.to_string()))?;
    let obstacles = [
        ((0..search.stored()).any(|id| !search.is_plain(id)), "symbolic states"),
        (drawing.states.iter().any(|state| state.error.is_some()), "error states"),
        (drawing.starts.len() != 1, "several start states"),
    ];
    if let Some((_, what)) = obstacles.iter().find(|(is_there, _)| *is_there) {
        let message = format!("this machine has {what}, which a transition system cannot hold");
        let hint = "write tables or a `.snt` file, or draw it with `sennit explore -o`";
        return Err(conversion.refusal(message, hint));
    }
    let mut bytes = Vec::new();
    let (written, read, prefix) = match conversion.format {
        Format::Dot => (write_dot(&drawing, &mut bytes), read_dot as ReadGraph, "s"),
        _ => (write_aut(&drawing, &mut bytes), read_aut as ReadGraph, ""),
    };
    written.expect("memory takes every write");
    let (verdict, is_mealy) = match read(&String::from_utf8_lossy(&bytes), FileId::default()) {
        Ok(back) => (
            compare(&drawing, &back, prefix),
            back.edges.iter().any(|(_, edge)| edge.result.is_some()),
        ),
        Err(mistake) => (Verdict::Differs(mistake.message), false),
    };
    let has_values =
        |action: &str| system.actions.iter().any(|own| own.name == action && !own.types.is_empty());
    let actions: HashSet<&str> = drawing.steps.iter().map(|step| &*step.label.action).collect();
    let lost = [
        (drawing.states.iter().any(|state| !state.accepting), "which states accept"),
        (
            !is_mealy && actions.into_iter().any(has_values),
            "values, except as parts of the actions' names",
        ),
        (
            graph.edges.iter().any(|edge| edge.target == Target::Beyond),
            "the steps beyond the model's bounds",
        ),
    ];
    let lost = lost.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect();
    Ok(Converted { bytes, states: drawing.states.len(), steps: drawing.steps.len(), lost, verdict })
}

/// The file names each state by the prefix and its number, so the two must be the very same graph.
fn compare(drawing: &Drawing, back: &ImportedGraph, prefix: &str) -> Verdict {
    let number = |state: u32| back.states[state as usize].strip_prefix(prefix)?.parse::<u32>().ok();
    let theirs = back.edges.iter().map(|(source, edge)| {
        let action = &back.actions[edge.action.0];
        let result = edge.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
        let label = match action.direction {
            Some(Direction::Input) => format!("?{}{result}", action.name),
            Some(Direction::Output) => format!("!{}", action.name),
            _ => action.name.clone(),
        };
        (number(*source), label, number(edge.target))
    });
    let ours = drawing
        .steps
        .iter()
        .map(|step| (Some(step.source), step.label.marked(), Some(step.target)));
    let (ours, theirs): (HashSet<_>, HashSet<_>) = (ours.collect(), theirs.collect());
    match ours.difference(&theirs).min().or_else(|| theirs.difference(&ours).min()) {
        Some((_, label, _)) => {
            Verdict::Differs(format!("the step {label:?} does not read back as it is"))
        }
        None if number(back.start) != Some(drawing.starts[0]) => {
            Verdict::Differs("it has another start state".to_owned())
        }
        None => Verdict::Same(Proof::Steps),
    }
}

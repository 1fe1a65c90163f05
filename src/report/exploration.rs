//! The summary of a whole exploration.

use serde_json::{Value as Json, json};

use super::drawing::{draw, draw_invariant};
use super::words::{WITHIN_BOUNDS, count, indented, one_line, printable, seconds};
use super::{Palette, gap, proof, trace};
use crate::check::Verdict;
use crate::explore::{Counts, Gap, Goal, Graph, Options, Outcome, Search};
use crate::formats::Drawing;
use crate::machine::{RuleSite, Subject, System};
use crate::model::{MachineId, Model};
use crate::prove::{self, Conclusion};
use crate::syntax::Diagnostic;

const GENERALISED: &str =
    "the states are generalised: they hold every reachable state, and perhaps others";

pub struct Exploration<'a> {
    pub(super) model: &'a Model,
    pub(super) system: System,
    pub conclusion: Conclusion,
}

impl<'a> Exploration<'a> {
    /// Explores all of a machine. If it `draws`, it gives the graph too, unless that does not fit.
    pub fn of(
        model: &'a Model,
        machine: MachineId,
        options: &Options,
        draws: bool,
    ) -> Result<(Exploration<'a>, Option<Drawing>), Diagnostic> {
        let system = System::new(model, Subject::Machine(machine))?;
        let mut search = Search::new(&system, Goal::Everything, options, options.solver());
        search.graph = draws.then(Graph::default);
        let mut conclusion = prove::run(&mut search, Goal::Everything, options)?;
        let drawing = search.graph.as_ref().map(|graph| match &conclusion.invariant {
            Some(invariant) => Ok(draw_invariant(model, &system, invariant)),
            None => draw(model, &search, graph, conclusion.outcome.trace.as_ref()),
        });
        let drawing = drawing.transpose().unwrap_or_else(|limit| {
            let reason = format!("{limit}, so the graph was not written");
            conclusion.outcome.gap = Some(Gap { reason, site: None });
            None
        });
        drop(search);
        let exploration = Exploration { model, system, conclusion };
        let drawing = drawing.map(|drawing| exploration.illustrate(drawing));
        Ok((exploration, drawing))
    }

    /// Whether the machine is safe. An error state counts even if the search was cut short.
    pub fn verdict(&self) -> Verdict {
        match &self.conclusion.outcome {
            Outcome { counts: Counts { errors: 1.., .. }, .. } => Verdict::Fails,
            Outcome { gap: Some(_), .. } => Verdict::Inconclusive,
            _ => Verdict::Holds,
        }
    }

    pub fn json(&self) -> Json {
        let (Outcome { counts, trace, gap, seen }, sources) =
            (&self.conclusion.outcome, &self.model.sources);
        let error = trace.as_ref().map(|trace| trace::meaning(&trace.ending).to_owned());
        let unfinished = gap.as_ref().map(|gap| gap::reason(gap, sources));
        let bounded = seen.bound.then(|| WITHIN_BOUNDS.to_owned());
        let unfired = self.unfired().map(|rule| {
            json!({
                "machine": self.model.machines[rule.machine.0].name,
                "rule": gap::quote(rule.span, sources),
                "file": sources.name(rule.span.file),
                "line": sources.line(rule.span),
            })
        });
        let steps = trace.as_ref().map_or(&[][..], |trace| &trace.steps);
        let (complete_depth, growing) = proof::unfinished_json(self.conclusion.unfinished.as_ref());
        json!({
            "verdict": self.word(),
            "reason": error.or(unfinished.clone()).or(bounded),
            "states": counts.states,
            "steps": counts.steps,
            "subsumed": counts.subsumed,
            "accepting": counts.accepting,
            "errors": counts.errors,
            "depth": counts.depth,
            "bounded": seen.bound,
            "unfinished": unfinished,
            "complete_depth": complete_depth,
            "growing": growing,
            "generalised": self.conclusion.invariant.is_some(),
            "unfired": unfired.collect::<Json>(),
            "trace": trace::trace_json(steps, &self.model.actions),
            "questions": counts.tally.questions,
            "solver_calls": counts.tally.solver_calls,
            "seconds": counts.elapsed.as_secs_f64(),
        })
    }

    pub fn text(&self, palette: Palette) -> String {
        let Outcome { counts, trace, gap, seen } = &self.conclusion.outcome;
        let scope = if seen.bound { format!(" {WITHIN_BOUNDS}") } else { String::new() };
        let mut details = sizes(counts);
        details.extend(gap.iter().map(|gap| gap::text(gap, &self.model.sources, palette)));
        details.extend(self.conclusion.unfinished.iter().map(proof::unfinished_text));
        details.extend(self.conclusion.invariant.iter().map(|_| GENERALISED.to_owned()));
        details.extend(self.unfired_text(palette));
        details.extend(trace.iter().map(|trace| {
            let meaning = trace::meaning(&trace.ending);
            let run = trace::in_full(trace, meaning, self.system.span, self.model, palette);
            format!("\nA shortest way to an error state:\n\n{run}")
        }));
        format!(
            "{}: {}{scope} {}\n{}",
            palette.strong(&one_line(&self.system.name)),
            palette.verdict(self.verdict(), self.word()),
            palette.faint(&format!("({})", seconds(counts.elapsed))),
            indented(&details.join("\n"))
        )
    }

    pub(super) fn word(&self) -> &'static str {
        match self.verdict() {
            Verdict::Holds => "complete",
            Verdict::Fails => "error",
            Verdict::Inconclusive => "inconclusive",
        }
    }

    /// The rules that gave no step, which only a finished search can tell.
    fn unfired(&self) -> impl Iterator<Item = &RuleSite> {
        let rules = self.system.rules.iter().zip(&self.conclusion.outcome.seen.rules);
        rules
            .filter(|(_, fired)| !**fired && self.conclusion.outcome.gap.is_none())
            .map(|(rule, _)| rule)
    }

    fn unfired_text(&self, palette: Palette) -> Option<String> {
        let sources = &self.model.sources;
        let line = |rule: &RuleSite| {
            printable(&format!("{}: {}", sources.place(rule.span), gap::quote(rule.span, sources)))
        };
        let lines: Vec<String> = self.unfired().map(line).collect();
        let title = palette.warning(&format!("{} never fired", count(lines.len() as u64, "rule")));
        (!lines.is_empty()).then(|| format!("{title}\n{}", indented(&lines.join("\n"))))
    }
}

fn sizes(counts: &Counts) -> Vec<String> {
    let Counts { states, steps, subsumed, accepting, errors, depth, tally, .. } = *counts;
    let (states, steps) = (count(states, "state"), count(steps, "step"));
    let accepting = indicatif::HumanCount(accepting);
    let mut lines = vec![format!("{states} ({accepting} accepting), {steps}, depth {depth}")];
    if errors > 0 {
        lines.push(format!("{} into an error state", count(errors, "step")));
    }
    if tally.questions + subsumed > 0 {
        let (subsumed, questions) = (count(subsumed, "state"), count(tally.questions, "question"));
        let calls = count(tally.solver_calls, "call");
        lines.push(format!("{subsumed} subsumed, {questions} about constraints, {calls} to Z3"));
    }
    lines
}

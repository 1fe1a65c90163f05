//! What a page shows beside a graph: the verdict, the report, and the source with its marks.

use super::drawing::{draw, draw_trace};
use super::trace::bare_steps;
use super::words::count;
use super::{Answer, Exploration, Palette, Testing};
use crate::check::{Verdict, search_for};
use crate::explore::{Ending, Goal, Graph, Options, Outcome, Search, Trace};
use crate::formats::{Drawing, Finding, Listing, Mark, MarkKind, Tone};
use crate::machine::System;
use crate::syntax::{FileId, Sources, Span};
use crate::testing::{self, Covered, Feature};

/// A check keeps no graph, so its page searches again, within these limits.
const MOST_STATES: u64 = 10_000;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

type Marks = Vec<(Span, MarkKind, String)>;

impl Exploration<'_> {
    /// The graph of this exploration, with what was found.
    pub(super) fn illustrate(&self, drawing: Drawing) -> Drawing {
        let outcome @ Outcome { gap, trace, .. } = &self.conclusion.outcome;
        let caveat = gap.as_ref().map(|gap| format!("Unfinished: {}.", gap.reason));
        let marks = [rules(&self.system, outcome), fault(trace.as_ref())].concat();
        let report = self.text(Palette::default());
        Drawing {
            finding: Some(finding(self.verdict(), self.word(), report, caveat)),
            listings: listings(&self.model.sources, marks),
            ..drawing
        }
    }
}

impl Answer<'_> {
    /// The graph that the check is about with its trace, or else the trace alone.
    pub fn illustrate(&self, options: &Options) -> Drawing {
        let trace = self.report.trace.as_ref();
        let (graph, marks, caveat) = self.survey(options).unwrap_or_default();
        let (mut drawing, caveat) = match trace {
            Some(trace) if graph.run.is_none() => {
                let caveat = "Only the trace is drawn, each state with what has changed.";
                (draw_trace(trace, &self.model.actions), Some(caveat.to_owned()))
            }
            _ => (graph, caveat),
        };
        drawing.run.iter_mut().for_each(|run| run.ending = self.reason());
        let (verdict, report) = (self.report.verdict, self.text(Palette::default()));
        Drawing {
            title: self.check.name.clone(),
            finding: Some(finding(verdict, super::answer::word(verdict), report, caveat)),
            listings: listings(&self.model.sources, [marks, fault(trace)].concat()),
            ..drawing
        }
    }

    /// The graph near the start, the rules that fire in it, and what it lacks.
    fn survey(&self, options: &Options) -> Option<(Drawing, Marks, Option<String>)> {
        let (subject, goal) = search_for(self.check);
        let goal = if goal == Goal::Error { Goal::Everything } else { goal };
        let max_states = Some(options.max_states.map_or(MOST_STATES, |n| n.min(MOST_STATES)));
        let options = Options { max_states, time_limit: Some(PATIENCE), ..options.clone() };
        let system = System::new(self.model, subject).ok()?;
        let mut search = Search::new(&system, goal, &options, options.solver());
        search.graph = Some(Graph::default());
        let mut outcome = search.run().ok()?;
        if outcome.trace.is_some() && goal != Goal::Everything {
            let reason = "the search stopped at the end of the trace".to_owned();
            outcome.gap = Some(crate::explore::Gap { reason, site: None });
        }
        let labels = |trace: &Trace| Vec::from_iter(trace.steps.iter().map(|s| s.label.clone()));
        let own = self.report.trace.as_ref().map(labels);
        let same = outcome.trace.as_ref().filter(|trace| Some(labels(trace)) == own);
        let drawing = draw(self.model, &search, search.graph.as_ref()?, same).ok()?;
        let part = count(outcome.counts.states, "state");
        let caveat = outcome
            .gap
            .as_ref()
            .map(|_| format!("The graph is only the first {part} of the search."));
        Some((drawing, rules(&system, &outcome), caveat))
    }
}

impl Testing<'_> {
    /// The coverage on the source, and any failure as a trace.
    pub fn illustrate(&self) -> Drawing {
        let mut marks: Marks = self.outcome.coverage.points.values().map(covered).collect();
        let mut drawing = Drawing::default();
        if let testing::Verdict::Fail(failure) = &self.outcome.verdict {
            let message = format!("expected {}, but got {}", failure.expected, failure.actual);
            marks.extend(failure.site.map(|site| (site, MarkKind::Fault, message.clone())));
            let steps = bare_steps(&failure.trace);
            let trace = Trace { start: Vec::new(), steps, ending: Ending::Other(message.clone()) };
            drawing = draw_trace(&trace, &self.model.actions);
            if let [.., before, last] = &mut drawing.states[..] {
                (before.variables, last.error) = (failure.variables.clone(), Some(message));
            }
        }
        let (verdict, report) = (self.result.verdict, self.text(Palette::default()));
        Drawing {
            title: self.result.name.clone(),
            finding: Some(finding(verdict, super::testing::word(verdict), report, None)),
            listings: listings(&self.model.sources, marks),
            ..drawing
        }
    }
}

fn finding(
    verdict: Verdict,
    word: &'static str,
    report: String,
    caveat: Option<String>,
) -> Finding {
    let tone = match verdict {
        Verdict::Holds => Tone::Good,
        Verdict::Fails => Tone::Bad,
        Verdict::Inconclusive => Tone::Unsure,
    };
    Finding { verdict: word, tone, report, caveat }
}

fn rules(system: &System, outcome: &Outcome) -> Marks {
    let marks = system.rules.iter().zip(&outcome.seen.rules).map(|(rule, fired)| {
        let (kind, note) = match (fired, &outcome.gap) {
            (true, _) => (MarkKind::Covered, "fired"),
            (false, None) => (MarkKind::Missed, "never fired"),
            (false, Some(_)) => (MarkKind::Unknown, "not fired in this part of the graph"),
        };
        (rule.span, kind, note.to_owned())
    });
    marks.collect()
}

fn fault(trace: Option<&Trace>) -> Marks {
    match trace.map(|trace| &trace.ending) {
        Some(Ending::Error(fault)) => vec![(fault.span, MarkKind::Fault, fault.message.clone())],
        _ => Vec::new(),
    }
}

fn covered(Covered { feature, span, hits }: &Covered) -> (Span, MarkKind, String) {
    let name = match feature {
        Feature::Rule => "rule",
        Feature::Branch(which) => which,
        Feature::Requirement(_) => "requirement",
    };
    match hits {
        0 => (*span, MarkKind::Missed, format!("{name}: not covered")),
        _ => (*span, MarkKind::Covered, format!("{name}: {}", count(*hits, "step"))),
    }
}

/// Each model file, and any other text that has a mark.
fn listings(sources: &Sources, marks: Marks) -> Vec<Listing> {
    let listing = |(name, file): (&str, FileId)| {
        let own = marks.iter().filter(|(span, ..)| span.file == file && span.start < span.end);
        let marks: Vec<Mark> = own
            .map(|(span, kind, note)| Mark {
                line: sources.line(*span),
                kind: *kind,
                note: note.clone(),
            })
            .collect();
        let text = sources.text(file);
        let is_model = name.to_lowercase().ends_with(".snt") && !text.is_empty();
        (is_model || !marks.is_empty()).then(|| Listing {
            name: name.to_owned(),
            text: text.to_owned(),
            marks,
        })
    };
    sources.names().zip((0..).map(FileId)).filter_map(listing).collect()
}

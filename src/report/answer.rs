//! The answer to a check.

use serde_json::{Value as Json, json};

use super::proof::{self, PROVED};
use super::words::{WITHIN_BOUNDS, count, indented, one_line, printable, seconds};
use super::{Palette, gap, trace};
use crate::check::{Report, Verdict};
use crate::explore::{Ending, Trace};
use crate::model::{Check, Model, Property};

pub struct Answer<'a> {
    pub model: &'a Model,
    pub check: &'a Check,
    pub report: Report,
    /// Whether to spell out the invariant behind a proof.
    pub shows_invariant: bool,
}

impl Answer<'_> {
    pub fn json(&self) -> Json {
        let Report { verdict, trace, is_bounded, warnings, counts, .. } = &self.report;
        let steps = trace.as_ref().map_or(&[][..], |trace| &trace.steps);
        let (complete_depth, growing) = proof::unfinished_json(self.report.unfinished.as_ref());
        json!({
            "name": self.check.name,
            "verdict": word(*verdict),
            "reason": self.reason(),
            "bounded": is_bounded,
            "states": counts.states,
            "trace": trace::trace_json(steps, &self.model.actions),
            "run": self.report.run.as_ref().map(|(side, run)| json!({
                "machine": side,
                "trace": trace::trace_json(&run.steps, &self.model.actions),
            })),
            "generalised": self.report.invariant.is_some(),
            "invariant": self.invariant(),
            "complete_depth": complete_depth,
            "growing": growing,
            "warnings": warnings,
            "seconds": counts.elapsed.as_secs_f64(),
            "questions": counts.tally.questions,
            "solver_calls": counts.tally.solver_calls,
        })
    }

    /// A line with the verdict, and below it whatever explains that.
    pub fn text(&self, palette: Palette) -> String {
        let Report { verdict, warnings, counts, invariant, unfinished, .. } = &self.report;
        let (scope, noun) =
            (self.scope(), if invariant.is_some() { "generalised state" } else { "state" });
        let effort = format!("({}, {})", count(counts.states, noun), seconds(counts.elapsed));
        let headline = format!(
            "{}: {}{scope} {}",
            palette.strong(&one_line(&self.check.name)),
            palette.verdict(*verdict, word(*verdict)),
            palette.faint(&effort)
        );
        let warnings = warnings.iter().map(|warning| palette.warning(warning));
        let details = (warnings.chain(self.explanation(palette)))
            .chain(unfinished.as_ref().map(proof::unfinished_text))
            .chain(self.invariant().map(proof::invariant_text))
            .map(|text| indented(&text));
        std::iter::once(headline).chain(details).collect::<Vec<_>>().join("\n")
    }

    fn invariant(&self) -> Option<Vec<String>> {
        let invariant = self.report.invariant.as_ref().filter(|_| self.shows_invariant)?;
        Some(proof::cases(self.model, invariant))
    }

    /// What follows a verdict to say how far it reaches.
    fn scope(&self) -> String {
        let proved = self.report.invariant.as_ref().map(|_| format!(", {PROVED}"));
        let bounded = self.report.is_bounded.then(|| format!(" {WITHIN_BOUNDS}"));
        proved.into_iter().chain(bounded).collect()
    }

    fn explanation(&self, palette: Palette) -> Option<String> {
        let Report { verdict, trace, gap, .. } = &self.report;
        Some(match (verdict, trace) {
            (Verdict::Inconclusive, _) => gap::text(gap.as_ref()?, &self.model.sources, palette),
            (Verdict::Fails, Some(trace)) => {
                let (meaning, span) = (self.meaning(trace), self.check.span);
                let failure = trace::in_full(trace, meaning, span, self.model, palette);
                format!("\n{failure}\n{}", self.run_behind(palette).unwrap_or_default())
            }
            (Verdict::Fails, None) => printable(&self.reason()),
            (Verdict::Holds, Some(trace)) => {
                let way = trace::in_brief(trace, &self.model.actions);
                palette.faint(&match trace.ending {
                    Ending::Acceptance => format!("witness: {} {way}", self.acceptance()),
                    _ => format!("as expected, {way}: {}", self.meaning(trace)),
                })
            }
            (Verdict::Holds, None) => return None,
        })
    }

    fn run_behind(&self, palette: Palette) -> Option<String> {
        let (side, run) = self.report.run.as_ref()?;
        let table = trace::trace_table(&run.start, &run.steps, &self.model.actions, palette);
        Some(format!(
            "\nA run of `{}` along this trace, with its internal steps:\n\n{table}\n",
            one_line(side)
        ))
    }

    /// Why the verdict is what it is, on one line.
    pub(super) fn reason(&self) -> String {
        let Report { verdict, trace, reason, gap, .. } = &self.report;
        match (gap, trace, reason) {
            (Some(gap), ..) => gap::reason(gap, &self.model.sources),
            (None, Some(trace), _) => self.meaning(trace).to_owned(),
            (None, None, Some(reason)) => reason.clone(),
            (None, None, None) => {
                let is_true = (*verdict == Verdict::Holds) != self.check.negated;
                let but =
                    if is_true && self.check.negated { "the check is negated, but " } else { "" };
                format!("{but}{}{}", finding(self.check.property, is_true), self.scope())
            }
        }
    }

    fn has_pattern(&self) -> bool {
        matches!(self.check.property, Property::Never | Property::Possible)
    }

    fn acceptance(&self) -> &'static str {
        if self.has_pattern() { "matches" } else { "accepts" }
    }

    fn meaning<'t>(&'t self, trace: &'t Trace) -> &'t str {
        match (&self.report.reason, &trace.ending) {
            (Some(reason), _) => reason,
            (None, Ending::Acceptance) if self.has_pattern() => "this run matches the pattern",
            (None, ending) => trace::meaning(ending),
        }
    }
}

/// What a search that gave no trace has shown.
fn finding(property: Property, is_true: bool) -> &'static str {
    match property {
        Property::Empty | Property::Nonempty => "no accepting state is reachable",
        Property::Never | Property::Possible => "no run matches the pattern",
        Property::Bisimilar if is_true => "the two are bisimilar",
        Property::Bisimilar => "the two are not bisimilar",
        Property::Safe => "no error state is reachable",
        Property::DeadlockFree => "every reachable state has a step",
        Property::CanFinish => "an accepting state is reachable from every reachable state",
        Property::Conforms => "the implementation conforms",
        Property::Includes => "every trace of the second is one of the first",
        Property::Equivalent => "the two have the same traces",
    }
}

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Fails => "fails",
        Verdict::Inconclusive => "inconclusive",
    }
}

/// The line that follows several answers: `5 checks: 4 hold, 1 fails`.
pub fn tally(answers: &[Answer]) -> String {
    let kinds = [
        (Verdict::Holds, "hold"),
        (Verdict::Fails, "fail"),
        (Verdict::Inconclusive, "inconclusive"),
    ];
    let parts = kinds.into_iter().filter_map(|(verdict, plural)| {
        match answers.iter().filter(|answer| answer.report.verdict == verdict).count() {
            0 => None,
            1 => Some(format!("1 {}", word(verdict))),
            n => Some(format!("{n} {plural}")),
        }
    });
    format!("{}: {}", count(answers.len() as u64, "check"), parts.collect::<Vec<_>>().join(", "))
}

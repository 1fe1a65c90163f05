//! What tests have covered, and what a generated suite has not.

use serde_json::{Value as Json, json};

use super::gap::{quote, reason};
use super::words::{count, printable};
use super::{Palette, one_line};
use crate::check::Verdict;
use crate::formats::suite::Size;
use crate::machine::Point;
use crate::syntax::Sources;
use crate::testing::{Coverage, Covered, Feature, Generated, Reason, Steps};

const KINDS: [&str; 3] = ["rules", "branches", "requirements"];
const MOST_LISTED: usize = 20;

fn kind(feature: &Feature) -> &'static str {
    match feature {
        Feature::Rule => KINDS[0],
        Feature::Branch(_) => KINDS[1],
        Feature::Requirement(_) => KINDS[2],
    }
}

fn name(covered: &Covered, sources: &Sources) -> String {
    match &covered.feature {
        Feature::Rule => format!("rule `{}`", quote(covered.span, sources)),
        Feature::Branch(which) => {
            let head = sources.snippet(covered.span).split('{').next().unwrap_or_default();
            format!("{which} of `{}`", one_line(head))
        }
        Feature::Requirement(name) => format!("requirement {name:?}"),
    }
}

/// How many of a kind are covered, and how many there are.
fn tally(coverage: &Coverage, wanted: &str) -> (usize, usize) {
    let all = coverage.points.values().filter(|covered| kind(&covered.feature) == wanted);
    (all.clone().filter(|covered| covered.hits > 0).count(), all.count())
}

fn fractions(steps: Option<(usize, usize)>, tallies: [(&str, (usize, usize)); 3]) -> String {
    let parts = steps.map(|steps| ("steps", steps)).into_iter().chain(tallies);
    let parts = parts.filter(|(_, (_, all))| *all > 0);
    parts.map(|(kind, (hit, all))| format!("{hit}/{all} {kind}")).collect::<Vec<_>>().join(", ")
}

/// Says why a point was not covered, where that is known.
pub(super) type Why<'a> = &'a dyn Fn(&Point) -> Option<String>;

pub(super) fn lines(
    coverage: &Coverage,
    steps: Option<(usize, usize)>,
    why: Why,
    sources: &Sources,
) -> Vec<String> {
    let tallies = KINDS.map(|kind| (kind, tally(coverage, kind)));
    let parts = fractions(steps, tallies);
    let missed = || coverage.points.iter().filter(|(_, covered)| covered.hits == 0);
    let listed = missed().take(MOST_LISTED).map(|(point, covered)| {
        let why = why(point).map(|why| format!(": {why}")).unwrap_or_default();
        let place = sources.place(covered.span);
        printable(&format!("not covered: {} at {place}{why}", name(covered, sources)))
    });
    let more =
        missed().count().checked_sub(MOST_LISTED + 1).map(|more| format!("and {} more", more + 1));
    let summary = (!parts.is_empty()).then(|| format!("covered {parts}"));
    summary.into_iter().chain(listed).chain(more).collect()
}

pub(super) fn json(coverage: &Coverage, why: Why, sources: &Sources) -> Json {
    let mut json = json!({});
    for kind in KINDS {
        let (covered, total) = tally(coverage, kind);
        json[kind] = json!({"covered": covered, "total": total});
    }
    let point = |(point, covered): (&Point, &Covered)| {
        json!({
            "name": name(covered, sources),
            "file": sources.name(covered.span.file),
            "line": sources.line(covered.span),
            "hits": covered.hits,
            "reason": why(point),
        })
    };
    json["points"] = coverage.points.iter().map(point).collect();
    json
}

/// What `generate` made.
pub struct Generation<'a> {
    pub generated: &'a Generated,
    pub size: Size,
    pub seed: u64,
    pub file: &'a str,
    pub sources: &'a Sources,
}

impl Generation<'_> {
    pub fn verdict(&self) -> Verdict {
        if self.generated.gap.is_some() { Verdict::Inconclusive } else { Verdict::Holds }
    }

    fn why(&self, point: &Point) -> Option<String> {
        Some(match self.generated.unsure.get(point)? {
            Reason::Unreachable => "it is unreachable".to_owned(),
            Reason::OutsidePurpose => "no run within the purpose reaches it".to_owned(),
            Reason::Error(fault) => format!("it leads only to an error state ({fault})"),
            Reason::Bound => "it is not reachable within the model's bounds".to_owned(),
            Reason::NoEnd => "no test that passes it could end in an accepting state".to_owned(),
            Reason::Limit => "it was not reached within the limits".to_owned(),
            Reason::Chance => "none of these tests passes it".to_owned(),
            Reason::Choice => "whether a run passes it depends on the system's choices".to_owned(),
        })
    }

    /// The points that are covered only if the system's choices go a certain way.
    fn chancy(&self) -> impl Iterator<Item = &Covered> {
        let Generated { coverage, unsure, .. } = self.generated;
        let is_chancy = |(point, _): &(&Point, _)| unsure.get(*point) == Some(&Reason::Choice);
        coverage.points.iter().filter(is_chancy).map(|(_, covered)| covered)
    }

    /// How many of a kind every run passes.
    fn sure(&self, wanted: &str) -> usize {
        let chancy = self.chancy().filter(|covered| kind(&covered.feature) == wanted);
        tally(&self.generated.coverage, wanted).0 - chancy.count()
    }

    /// What is covered whatever the system chooses, unless that is all that is covered.
    fn assurance(&self) -> Vec<String> {
        let Generated { coverage, steps, .. } = self.generated;
        if self.chancy().next().is_none() && steps.is_none_or(|steps| steps.sure == steps.taken) {
            return Vec::new();
        }
        let tallies = KINDS.map(|kind| (kind, (self.sure(kind), tally(coverage, kind).1)));
        let sure = fractions(steps.map(|steps| (steps.sure, steps.all)), tallies);
        let listed = self.chancy().take(MOST_LISTED).map(|covered| {
            let (name, place) = (name(covered, self.sources), self.sources.place(covered.span));
            printable(&format!("depends on the system: {name} at {place}"))
        });
        let summary = format!("every run covers {sure}; the rest depends on the system's choices");
        [summary].into_iter().chain(listed).collect()
    }

    /// What is covered, and what is not and why.
    pub fn details(&self) -> Vec<String> {
        let Generated { coverage, steps, is_partial, .. } = self.generated;
        let taken = steps.map(|steps| (steps.taken, steps.all));
        let mut lines = lines(coverage, taken, &|point| self.why(point), self.sources);
        match steps {
            _ if *is_partial => lines.push(
                "the steps are those of the states nearest to the start, as the model has too many"
                    .into(),
            ),
            Some(Steps { taken, all, .. }) if taken < all => {
                let lost = count((all - taken) as u64, "step");
                let why = if self.generated.gap.is_some() {
                    "a limit was reached"
                } else {
                    "no test could go on to an accepting state"
                };
                lines.push(format!("not covered: {lost}: {why}"));
            }
            _ => {}
        }
        lines.extend(self.assurance());
        lines
    }

    pub fn text(&self, palette: Palette) -> String {
        let (tests, steps) =
            (count(self.size.tests as u64, "test"), count(self.size.steps as u64, "step"));
        let head =
            format!("wrote {tests} with {steps} to {} (seed {})", printable(self.file), self.seed);
        let gap = self.generated.gap.as_ref().map(|gap| {
            let word = palette.verdict(Verdict::Inconclusive, "inconclusive");
            format!("{word}: {}", printable(&reason(gap, self.sources)))
        });
        [head].into_iter().chain(self.details()).chain(gap).collect::<Vec<_>>().join("\n  ")
    }

    pub fn json(&self) -> Json {
        let Generated { coverage, steps, is_partial, gap, .. } = self.generated;
        let mut coverage = json(coverage, &|point| self.why(point), self.sources);
        KINDS.into_iter().for_each(|kind| coverage[kind]["sure"] = json!(self.sure(kind)));
        if let Some(Steps { taken, all, sure }) = steps {
            coverage["steps"] =
                json!({"covered": taken, "total": all, "sure": sure, "partial": is_partial});
        }
        json!({
            "verdict": if gap.is_some() { "inconclusive" } else { "complete" },
            "reason": gap.as_ref().map(|gap| reason(gap, self.sources)),
            "seed": self.seed,
            "file": self.file,
            "tests": self.size.tests,
            "steps": self.size.steps,
            "coverage": coverage,
        })
    }
}

//! Verdicts on a system: of on-the-fly testing and of a suite, as text, JSON and JUnit XML.

use std::time::Duration;

use annotate_snippets::Level;
use indicatif::HumanCount;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value as Json, json};

use super::gap::reason;
use super::trace::{bare_steps, trace_json, trace_table};
use super::words::{clipped, count, indented, printable, seconds};
use super::{Palette, coverage};
use crate::check::Verdict;
use crate::model::Model;
use crate::testing::{self, Failure, Outcome};

/// How many failures of a suite are shown in full.
const MOST_SHOWN: usize = 5;
const MOST_VALUE_CHARACTERS: usize = 200;

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "pass",
        Verdict::Fails => "fail",
        Verdict::Inconclusive => "inconclusive",
    }
}

/// One test's verdict, in words that need its model no longer.
pub struct TestResult {
    pub name: String,
    pub verdict: Verdict,
    pub steps: u64,
    pub time: Duration,
    /// What is wrong, unless the test passed.
    trouble: Option<Box<Trouble>>,
}

struct Trouble {
    reason: String,
    /// The whole story, without and with colours.
    details: [String; 2],
    json: Json,
}

impl TestResult {
    pub fn new(
        name: &str,
        verdict: &testing::Verdict,
        model: &Model,
        steps: u64,
        time: Duration,
    ) -> TestResult {
        let (verdict, trouble) = match verdict {
            testing::Verdict::Pass => (Verdict::Holds, None),
            testing::Verdict::Fail(failure) => (Verdict::Fails, Some(Trouble::of(failure, model))),
            testing::Verdict::Inconclusive(gap) => {
                let reason = reason(gap, &model.sources);
                let details = [printable(&reason), printable(&reason)];
                (
                    Verdict::Inconclusive,
                    Some(Trouble { reason, details, json: json!({"trace": []}) }),
                )
            }
        };
        TestResult { name: name.to_owned(), verdict, steps, time, trouble: trouble.map(Box::new) }
    }

    fn details(&self, palette: Palette) -> Option<String> {
        self.trouble.as_ref().map(|trouble| indented(&trouble.details[usize::from(palette.colour)]))
    }

    fn json(&self) -> Json {
        let mut json =
            self.trouble.as_ref().map_or(json!({"trace": []}), |trouble| trouble.json.clone());
        json["name"] = json!(self.name);
        json["verdict"] = json!(word(self.verdict));
        json["reason"] = json!(self.trouble.as_ref().map(|trouble| &trouble.reason));
        json["steps"] = json!(self.steps);
        json
    }
}

impl Trouble {
    fn of(failure: &Failure, model: &Model) -> Trouble {
        let Failure { trace, expected, actual, note, .. } = failure;
        let trace = trace_json(&bare_steps(trace), &model.actions);
        Trouble {
            reason: format!("expected {expected}, but got {actual}"),
            details: [false, true].map(|colour| failure_text(failure, model, Palette { colour })),
            json: json!({"trace": trace, "expected": expected, "actual": actual, "note": note}),
        }
    }
}

fn failure_text(failure: &Failure, model: &Model, palette: Palette) -> String {
    let variables = failure.variables.iter();
    let variables: Vec<String> = variables
        .map(|(name, value)| format!("{name} = {}", clipped(value, MOST_VALUE_CHARACTERS)))
        .collect();
    let mut lines = vec![
        String::new(),
        trace_table(&[], &bare_steps(&failure.trace), &model.actions, palette),
        String::new(),
        format!("expected  {}", palette.verdict(Verdict::Holds, &failure.expected)),
        format!("actual    {}", palette.verdict(Verdict::Fails, &failure.actual)),
    ];
    lines.extend(
        (!variables.is_empty()).then(|| format!("where     {}", printable(&variables.join(", ")))),
    );
    lines.extend(failure.note.as_ref().map(|note| format!("note      {}", printable(note))));
    let mark = |site| {
        model.sources.annotate(Level::ERROR, "the model fails here", Some(site), palette.colour)
    };
    lines.extend(failure.site.map(mark));
    lines.join("\n") + "\n"
}

/// What on-the-fly testing found.
pub struct Testing<'a> {
    pub model: &'a Model,
    pub outcome: &'a Outcome,
    pub result: &'a TestResult,
    pub seed: u64,
    /// The file that holds the failure.
    pub saved: Option<&'a str>,
}

impl Testing<'_> {
    pub fn text(&self, palette: Palette) -> String {
        let Testing { outcome, result, seed, .. } = self;
        let verdict = palette.verdict(result.verdict, word(result.verdict));
        let (steps, tests) = (count(outcome.steps, "step"), count(outcome.tests, "test"));
        let (name, time) = (palette.strong(&result.name), seconds(result.time));
        let mut lines =
            vec![format!("{name}: {verdict} ({steps} in {tests}, {time}, seed {seed})")];
        lines.extend(result.details(palette));
        let mut notes = Vec::new();
        notes.extend(self.saved.map(|file| {
            format!("saved as {0}; replay it with `sennit run {0} -- COMMAND`", printable(file))
        }));
        notes.extend(outcome.fulfilled.map(|tests| match tests {
            0 => palette.warning("no test fulfilled the purpose"),
            _ => format!("{} fulfilled the purpose", count(tests, "test")),
        }));
        if result.verdict != Verdict::Fails {
            notes.extend(coverage::lines(&outcome.coverage, None, &|_| None, &self.model.sources));
        }
        lines.extend(notes.iter().map(|note| indented(note)));
        lines.join("\n")
    }

    pub fn json(&self) -> Json {
        let mut json = self.result.json();
        json["seed"] = json!(self.seed);
        json["tests"] = json!(self.outcome.tests);
        json["fulfilled"] = json!(self.outcome.fulfilled);
        json["saved"] = json!(self.saved);
        json["seconds"] = json!(self.result.time.as_secs_f64());
        json["coverage"] = coverage::json(&self.outcome.coverage, &|_| None, &self.model.sources);
        json
    }
}

/// What running a suite found.
pub struct SuiteRun<'a> {
    pub results: &'a [TestResult],
    /// How many tests the suite has in all its shards.
    pub all: usize,
    pub time: Duration,
}

impl SuiteRun<'_> {
    fn with(&self, verdict: Verdict) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(move |result| result.verdict == verdict)
    }

    /// The failures first.
    fn troubled(&self) -> impl Iterator<Item = &TestResult> {
        self.with(Verdict::Fails).chain(self.with(Verdict::Inconclusive))
    }

    pub fn verdict(&self) -> Verdict {
        let best = if self.results.is_empty() { Verdict::Inconclusive } else { Verdict::Holds };
        self.troubled().next().map_or(best, |worst| worst.verdict)
    }

    /// Why nothing was run, if so.
    fn emptiness(&self) -> Option<String> {
        let all = count(self.all as u64, "test");
        (self.results.is_empty())
            .then(|| format!("nothing was run: this shard has none of the suite's {all}"))
    }

    fn steps(&self) -> u64 {
        self.results.iter().map(|result| result.steps).sum()
    }

    pub fn text(&self, palette: Palette) -> String {
        if let Some(reason) = self.emptiness() {
            return format!("{}: {reason}", palette.verdict(self.verdict(), word(self.verdict())));
        }
        let mut lines = Vec::new();
        for result in self.troubled().take(MOST_SHOWN) {
            let verdict = palette.verdict(result.verdict, word(result.verdict));
            lines.push(format!("{}: {verdict}", palette.strong(&result.name)));
            lines.extend(result.details(palette));
        }
        let more = self.troubled().skip(MOST_SHOWN).count();
        lines.extend(
            (more > 0).then(|| format!("and {more} more, which `--json` and `--junit` list")),
        );
        let tallies = [
            (Verdict::Holds, "passed"),
            (Verdict::Fails, "failed"),
            (Verdict::Inconclusive, "inconclusive"),
        ];
        let tallies = tallies.into_iter().filter_map(|(verdict, word)| {
            let number = self.with(verdict).count();
            (number > 0)
                .then(|| palette.verdict(verdict, &format!("{} {word}", HumanCount(number as u64))))
        });
        let (tests, steps) =
            (count(self.results.len() as u64, "test"), count(self.steps(), "step"));
        let parts: Vec<String> = [tests].into_iter().chain(tallies).collect();
        lines.push(format!("{} ({steps}, {})", parts.join(", "), seconds(self.time)));
        lines.join("\n")
    }

    pub fn json(&self) -> Json {
        let worst = self
            .troubled()
            .next()
            .map_or(json!({"trace": [], "reason": self.emptiness()}), TestResult::json);
        json!({
            "verdict": word(self.verdict()),
            "reason": worst["reason"],
            "trace": worst["trace"],
            "passed": self.with(Verdict::Holds).count(),
            "failed": self.with(Verdict::Fails).count(),
            "inconclusive": self.with(Verdict::Inconclusive).count(),
            "steps": self.steps(),
            "seconds": self.time.as_secs_f64(),
            "tests": self.results.iter().map(TestResult::json).collect::<Json>(),
        })
    }
}

/// An inconclusive test is an error, so that nothing takes it for a pass.
pub fn junit(name: &str, results: &[TestResult]) -> Report {
    let case = |result: &TestResult| {
        let status = result.trouble.as_ref().map_or_else(TestCaseStatus::success, |trouble| {
            let is_failure = result.verdict == Verdict::Fails;
            let kind = if is_failure { NonSuccessKind::Failure } else { NonSuccessKind::Error };
            let mut status = TestCaseStatus::non_success(kind);
            status.set_message(&trouble.reason).set_description(&trouble.details[0]);
            status
        });
        let mut case = TestCase::new(&result.name, status);
        case.set_classname(name).set_time(result.time);
        case
    };
    let (mut report, mut suite) = (Report::new("sennit"), TestSuite::new(name));
    suite.add_test_cases(results.iter().map(case));
    report.add_test_suite(suite);
    report
}

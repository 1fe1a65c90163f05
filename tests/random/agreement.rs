//! The engine, the plain engine, the engine that generalises from its first step and the reference
//! give the same verdicts and equally short traces.
//!
//! `SENNIT_SEEDS=0..20000` runs other seeds than the usual few.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use sennit::check::{self, Report, Verdict};
use sennit::explore::{Generalise, Options};
use sennit::logic::{Names, Value};
use sennit::model::{Check, Model, Property};
use sennit::prove::Case;

use crate::generator::RandomModel;
use crate::load;
use crate::reference::{self, NoAnswer, Replay};

/// How many checks ended in each way.
type Tally = BTreeMap<&'static str, usize>;

pub fn options(plain: bool) -> Options {
    let patience = Duration::from_millis(
        if plain { 50 } else { 100 } * if cfg!(debug_assertions) { 10 } else { 1 },
    );
    Options { plain, time_limit: Some(patience), solver_timeout: patience, ..Options::default() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Default,
    Plain,
    Generalising,
}

fn modes() -> [(Mode, Options); 3] {
    let generalising = Options { generalise: Generalise::First, ..options(false) };
    // Models this small would never exhaust the usual patience.
    let hasty = Options { patience: Some(0), ..options(false) };
    [(Mode::Default, hasty), (Mode::Plain, options(true)), (Mode::Generalising, generalising)]
}

fn trace_fault(
    model: &Model,
    check: &Check,
    report: &Report,
    shortest: Option<usize>,
) -> Option<String> {
    let steps = &report.trace.as_ref().filter(|_| check.property != Property::Bisimilar)?.steps;
    let json = |step: &sennit::explore::TraceStep| {
        step.label.to_json(&model.actions[step.label.action.0], &Names::default())
    };
    let labels: Vec<_> = steps.iter().map(json).collect();
    let text = serde_json::to_string(&labels).unwrap();
    match reference::replay(model, check, &labels) {
        Ok(Replay::Impossible | Replay::Run) => Some(format!("false trace: {text}")),
        _ if shortest.is_some_and(|len| len != labels.len()) => {
            Some(format!("trace length: not {shortest:?}, {text}"))
        }
        _ => None,
    }
}

/// What is wrong with the engine's answers to one check, as "kind: details".
fn fault(model: &Model, check: &Check, tally: &mut Tally) -> Option<String> {
    let mut count = |what| *tally.entry(what).or_default() += 1;
    count("checks");
    let expected = reference::check(model, check);
    if expected.is_err() {
        count("without the reference");
    }
    let mut holds = expected.as_ref().ok().map(|verdict| verdict.holds);
    for (mode, options) in modes() {
        let report = match catch_unwind(AssertUnwindSafe(|| check::check(model, check, &options))) {
            Err(_) => return Some(format!("panic: {mode:?}")),
            Ok(Err(mistake)) if mistake.code == "E0801" && expected.is_err() => return None,
            Ok(Err(mistake)) => return Some(format!("mistake: {}", mistake.message)),
            Ok(Ok(report)) => report,
        };
        if mode == Mode::Default && report.counts.tally.questions > 0 {
            count("symbolic");
        }
        if let Some(invariant) = report.invariant.as_ref().filter(|_| mode == Mode::Generalising) {
            count("proved");
            let is_wide = |case: &Case| !case.pattern.iter().all(Value::is_concrete);
            if invariant.cases.iter().any(is_wide) {
                count("proved with variables");
            }
        }
        if let Some(gap) = report.gap.as_ref().filter(|_| report.verdict == Verdict::Inconclusive) {
            count(if mode == Mode::Default {
                "inconclusive"
            } else {
                "inconclusive in another mode"
            });
            if gap.reason.contains("replay") {
                return Some(format!("replay: {mode:?}"));
            } else if mode == Mode::Default {
                return None;
            }
            continue;
        }
        if expected == Err(NoAnswer::NoStart) {
            return None;
        }
        if *holds.get_or_insert(report.verdict == Verdict::Holds)
            != (report.verdict == Verdict::Holds)
        {
            return Some(format!(
                "verdict: {mode:?} says {:?}, the reference {expected:?}",
                report.verdict
            ));
        }
        let shortest =
            expected.as_ref().ok().and_then(|verdict| verdict.trace.as_ref()).map(Vec::len);
        if let Some(fault) =
            expected.is_ok().then(|| trace_fault(model, check, &report, shortest)).flatten()
        {
            return Some(fault);
        }
    }
    None
}

fn first_fault(source: &str, only: Option<&str>, tally: &mut Tally) -> Option<(String, String)> {
    let model = load(source).unwrap();
    let mut checks = model.checks.iter().filter(|check| only.is_none_or(|name| name == check.name));
    checks.find_map(|check| Some((check.name.clone(), fault(&model, check, tally)?)))
}

/// The smallest model found that has the same kind of fault, and that fault.
fn shrunk(model: RandomModel, name: &str, fault: &str) -> String {
    let kind = fault.split(':').next().unwrap();
    let find =
        |source: &str| first_fault(source, Some(name), &mut Tally::new()).map(|(_, fault)| fault);
    let source =
        model.shrink(|source| find(source).is_some_and(|fault| fault.starts_with(kind))).source();
    format!("{source}\n{name}: {}", find(&source).unwrap_or_else(|| fault.to_owned()))
}

pub fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SENNIT_SEEDS") else { return 0..24 };
    let (start, end) = text.split_once("..").expect("a range such as 0..100");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_models_get_the_same_verdicts() {
    let (mut tally, mut faulty) = (Tally::new(), Vec::new());
    for seed in seeds() {
        let model = RandomModel::new(seed);
        if seed % 500 == 0 {
            println!("before seed {seed}: {tally:?}");
        }
        if let Some((name, fault)) = first_fault(&model.source(), None, &mut tally) {
            // Shrinking takes long, and may be interrupted.
            println!("--- seed {seed}, {name}: {fault}");
            println!("{}", shrunk(model, &name, &fault));
            faulty.push(seed);
            if faulty.len() == 8 {
                break;
            }
        }
    }
    println!("{tally:?}");
    assert_eq!(faulty, [0u64; 0]);
    assert!(tally.get("inconclusive").unwrap_or(&0) * 4 < tally["checks"]);
    assert!(tally["symbolic"] * 5 > tally["checks"]);
    assert!(tally["proved with variables"] * 30 > tally["checks"]);
}

#[test]
fn known_checks_get_the_same_verdicts() {
    let mut faults = Vec::new();
    for (path, model) in crate::known::models() {
        let found = model
            .checks
            .iter()
            .filter_map(|check| Some((&check.name, fault(&model, check, &mut Tally::new())?)));
        faults.extend(found.map(|(name, fault)| format!("{} {name}: {fault}", path.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

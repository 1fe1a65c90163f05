//! The engine: states, constraints and searches.

mod bisimilar;
mod can_finish;
mod forgetting;
mod haste;
mod interrupt;
mod library;
mod logic;
mod prove;
mod search;
mod shortcuts;
mod steps;
mod vacuity;

use sennit::check::{Report, check};
use sennit::explore::{Counts, Goal, Options, Search};
use sennit::load::{self, Loaded, Request};
use sennit::machine::{Subject, System};

fn loaded(source: &str) -> Loaded {
    load::text("test.snt", source, &Request::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// Explores the whole of a model's last machine.
fn explore(source: &str) -> Counts {
    let Loaded { model, machine, .. } = loaded(source);
    let system = System::new(&model, Subject::Machine(machine.unwrap())).unwrap();
    let options = Options { max_states: Some(100_000), ..Options::default() };
    let outcome = Search::new(&system, Goal::Everything, &options, options.solver()).run().unwrap();
    assert!(outcome.gap.is_none(), "{:?} in\n{source}", outcome.gap);
    outcome.counts
}

/// The report on a model's only check, and the labels of its trace.
fn report_with(source: &str, options: &Options) -> (Report, Vec<String>) {
    let model = loaded(source).model;
    let report = check(&model, &model.checks[0], options).unwrap();
    let labels = report.trace.iter().flat_map(|trace| &trace.steps).map(|step| &step.label);
    let texts = labels.map(|label| label.text(&model.actions[label.action.0], &Default::default()));
    let texts = texts.collect();
    (report, texts)
}

fn report(source: &str) -> (Report, Vec<String>) {
    report_with(source, &Options::default())
}

//! `sennit test`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use sennit::explore::Options;
use sennit::formats::suite;
use sennit::report::{Palette, TestResult, Testing};
use sennit::testing::{self, Connection, Outcome, Settings, Target, Verdict};

use super::adapter::{Adapter, stop_jobs};
use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::check_output;
use super::last_resort;
use super::limits::{TimeLimit, time_limit};
use super::page::Page;
use super::standing::standing;
use super::steering::Steering;

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    steering: Steering,
    /// Stop after this time, or `none` [default: 3s, unless --steps is given]
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    time_limit: Option<TimeLimit>,
    /// Stop after this many steps and resets [default: 50000, unless --time-limit is given]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroU64>,
    /// Reset the system after this many steps, beyond those that lead to a test's goal
    #[arg(long, value_name = "N", default_value = "100")]
    length: NonZeroUsize,
    /// Choose inputs and values uniformly at random, without steering
    #[arg(long)]
    uniform: bool,
    /// Save a failure in this .snt or .json file [default: failure-SEED.snt]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    adapter: Adapter,
}

impl Test {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let loaded = self.steering.input.read(&self.steering.request())?;
        let (target, model) = (self.steering.target(&loaded)?, &loaded.model);
        self.output.as_deref().map(suite::check_replaceable).transpose()?;
        self.adapter.check_outputs(
            self.output.as_deref(),
            model.sources.names().map(Path::new).chain(self.page.html.as_deref()).collect(),
        )?;
        self.page.check(model)?;
        let (settings, options, started) =
            (self.settings(), self.adapter.options(), Instant::now());
        let (name, seed) = (&model.machines[target.machine.0].name, settings.seed);
        let result_of = |outcome: &Outcome| {
            TestResult::new(name, &outcome.verdict, model, outcome.steps, started.elapsed())
        };
        let keep = |outcome: &Outcome| {
            let report = Testing { model, outcome, result: &result_of(outcome), seed, saved: None };
            standing().failure = Some((report.text(Palette { colour: false }), report.json()));
        };
        let job = |shard, link: &mut Connection| {
            let settings = Settings { shard, ..settings };
            let outcome = match testing::test(target, link, &settings, &options, keep) {
                Err(testing::Error::Inconclusive(gap)) => Outcome::untried(gap),
                outcome => outcome.map_err(|error| Failure::in_testing(model, error))?,
            };
            match outcome.verdict {
                Verdict::Pass => link.confirm()?,
                Verdict::Fail(_) => stop_jobs(),
                Verdict::Inconclusive(_) => {}
            }
            Ok(outcome)
        };
        let limits = Options { time_limit: settings.duration, ..options.clone() };
        let outcomes = last_resort::guard_testing(&limits, || self.adapter.each_job(job));
        let outcomes = outcomes.inspect_err(|_| console.aside(|_| format!("seed {seed}")))?;
        let outcome = outcomes.into_iter().reduce(Outcome::and).expect("there is a job");
        let result = result_of(&outcome);
        let saved = self.save(target, &outcome, seed).unwrap_or_else(|failure| {
            console
                .aside(|palette| format!("the failure was not saved: {}", failure.text(palette)));
            None
        });
        let report =
            Testing { model, outcome: &outcome, result: &result, seed, saved: saved.as_deref() };
        self.adapter.write_junit(&self.steering.input.file, std::slice::from_ref(&result))?;
        console.text(|palette| report.text(palette));
        self.page.write(console, || vec![report.illustrate()])?;
        console.json(|| report.json());
        Ok(result.verdict.into())
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings {
            seed: self.steering.seed.draw(),
            length: self.length.get(),
            strength: self.steering.combine.get(),
            is_uniform: self.uniform,
            ..Settings::default()
        };
        if self.steps.is_some() || self.time_limit.is_some() {
            (settings.steps, settings.duration) =
                (self.steps.map(u64::from), self.time_limit.flatten());
        }
        settings
    }

    /// Saves a failure as a suite of one test, and gives the file's name.
    fn save(
        &self,
        target: Target,
        outcome: &Outcome,
        seed: u64,
    ) -> Result<Option<String>, Failure> {
        let Verdict::Fail(failure) = &outcome.verdict else { return Ok(None) };
        if failure.site.is_some() {
            return Ok(None);
        }
        let test = testing::record(target, failure, &Options::default());
        let test = test.map_err(|error| Failure::in_testing(target.model, error))?;
        let path = self.output.clone().unwrap_or_else(|| format!("failure-{seed}.snt").into());
        check_output(&path, target.model)?;
        suite::save_failure(&path, &target.model.actions, test)?;
        Ok(Some(path.to_string_lossy().into_owned()))
    }
}

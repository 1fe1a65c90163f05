//! `sennit run`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Instant;

use clap::Args;
use sennit::check::Verdict;
use sennit::explore::Options;
use sennit::load::Suite;
use sennit::model::MachineId;
use sennit::report::{SuiteRun, TestResult};
use sennit::testing::{self, AdapterError, Connection, Link, Shard};

use super::adapter::Adapter;
use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Defines;

#[derive(Args)]
pub struct Run {
    /// A suite or a saved failure, as .snt or .json
    suite: PathBuf,
    #[command(flatten)]
    defines: Defines,
    #[command(flatten)]
    adapter: Adapter,
}

impl Run {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let suite = Suite::open(&self.suite, self.defines.request())?;
        self.adapter.check_outputs(None, vec![&self.suite])?;
        let (options, started) = (self.adapter.options(), Instant::now());
        let jobs = self.adapter.each_job(|shard, link| run_shard(&suite, shard, link, &options))?;
        let mut results: Vec<_> = jobs.into_iter().flatten().collect();
        results.sort_by_key(|(number, _)| *number);
        let results: Vec<TestResult> = results.into_iter().map(|(_, result)| result).collect();
        let report =
            SuiteRun { results: &results, all: suite.test_count(), time: started.elapsed() };
        self.adapter.write_junit(&self.suite, &results)?;
        console.text(|palette| report.text(palette));
        console.json(|| report.json());
        Ok(report.verdict().into())
    }
}

/// The results, each with its test's number. After Ctrl-C the last is inconclusive.
fn run_shard(
    suite: &Suite,
    shard: Shard,
    link: &mut Connection,
    options: &Options,
) -> Result<Vec<(usize, TestResult)>, Failure> {
    let mut results: Vec<(usize, TestResult)> = Vec::new();
    for model in suite.batches(|number| shard.has(number)) {
        let model = model?;
        for (id, machine) in model.machines.iter().enumerate() {
            let started = Instant::now();
            let ran = testing::run(&model, MachineId(id), link, options);
            let (verdict, steps) = ran.map_err(|error| Failure::in_testing(&model, error))?;
            let result = TestResult::new(&machine.name, &verdict, &model, steps, started.elapsed());
            results.push((shard.index + results.len() * shard.count, result));
            if matches!(verdict, testing::Verdict::Inconclusive(_))
                && options.interrupt.load(Ordering::Relaxed)
            {
                return Ok(results);
            }
        }
    }
    match results.last().map(|(_, last)| last.verdict) {
        Some(Verdict::Holds) => link.confirm()?,
        // A wrong answer may have been the first sign of a broken adapter.
        Some(Verdict::Fails) => {
            link.restart().err().filter(AdapterError::is_discrediting).map_or(Ok(()), Err)?
        }
        _ => {}
    }
    Ok(results)
}

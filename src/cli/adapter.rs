//! The arguments that say how to reach a system, which `test` and `run` share.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use sennit::explore::Options;
use sennit::formats::{SaveError, write_whole};
use sennit::machine::STACK_RESERVE;
use sennit::report::{self, TestResult};
use sennit::syntax::code;
use sennit::testing::{Connection, Manners, Shard};

use super::exit::Failure;
use super::input::check_output_beside;
use super::interrupt;
use super::limits::duration;

const MOST_JOBS: u64 = 1024;

#[derive(Args)]
#[command(next_help_heading = "Adapter")]
pub struct Adapter {
    /// The adapter's command line
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "connect")]
    command: Vec<OsString>,
    /// Connect to an adapter over TCP instead
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "command", value_parser = address)]
    connect: Option<String>,
    /// How long the adapter may take to answer
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    reply_timeout: Duration,
    /// How long the system must have no output to count as quiet
    #[arg(long, value_name = "TIME", default_value = "500ms", value_parser = duration)]
    quiescence: Duration,
    /// Write every line, and the adapter's standard error, to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Do only the Ith of N parts of the work, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: Shard,
    /// Test with this many adapters at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=MOST_JOBS))]
    jobs: u64,
    /// Write the verdicts to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Adapter {
    /// Refuses to write over an input, a file that the command names, or another output.
    pub fn check_outputs<'a>(
        &'a self,
        failure: Option<&'a Path>,
        mut taken: Vec<&'a Path>,
    ) -> Result<(), Failure> {
        taken.extend(self.command.iter().map(Path::new));
        for path in [self.log.as_deref(), self.junit.as_deref(), failure].into_iter().flatten() {
            check_output_beside(path, taken.iter().copied())?;
            taken.push(path);
        }
        Ok(())
    }

    /// For testing, which has no time limit of a search. From this call on, Ctrl-C ends it.
    pub fn options(&self) -> Options {
        Options { time_limit: None, interrupt: interrupt::flag(), ..Options::default() }
    }

    /// Does each job's part of the work on a thread and an adapter of its own.
    pub fn each_job<T: Send>(
        &self,
        work: impl Fn(Shard, &mut Connection) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let create = |path: &PathBuf| {
            File::create(path)
                .map(Arc::new)
                .map_err(|cause| SaveError::Io { path: path.clone(), cause })
        };
        let manners = Manners {
            reply_timeout: self.reply_timeout,
            quiescence: self.quiescence,
            log: self.log.as_ref().map(create).transpose()?,
            interrupt: interrupt::flag(),
        };
        // An earlier run's report must not speak for a run that ends without a verdict.
        match &self.junit {
            Some(link) if link.is_symlink() => drop(File::create(link)),
            Some(report) => drop(std::fs::remove_file(report)),
            None => {}
        }
        let job = &|shard| {
            let mut link = self.connect(manners.clone()).inspect_err(|_| stop_jobs())?;
            work(shard, &mut link).inspect_err(|_| stop_jobs())
        };
        std::thread::scope(|scope| {
            let start = |shard| {
                let thread = std::thread::Builder::new().stack_size(2 * STACK_RESERVE);
                thread.spawn_scoped(scope, move || job(shard)).map_err(|error| {
                    Failure::Inconclusive(format!("cannot start {} jobs: {error}", self.jobs))
                })
            };
            let threads = self.shard.split(self.jobs as usize).map(start);
            let threads = threads.collect::<Result<Vec<_>, _>>().inspect_err(|_| stop_jobs())?;
            let ends = threads.into_iter().map(|thread| thread.join());
            ends.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    fn connect(&self, manners: Manners) -> Result<Connection, Failure> {
        if let Some(address) = &self.connect {
            return Ok(Connection::connect(address, manners)?);
        }
        let (program, arguments) = (Path::new(&self.command[0]), &self.command[1..]);
        Connection::spawn(Command::new(program).args(arguments), manners).map_err(|error| {
            let hint = if program.is_file() {
                "put its interpreter first, as in `-- python3 adapter.py`, or make it executable \
                and give its path, as in `-- ./adapter`"
            } else if program.to_string_lossy().contains(' ') {
                "all of it was taken for a program's name: leave out the quotes around the \
                command, or give a shell's line as `-- sh -c '…'`"
            } else {
                ""
            };
            Failure::new(code::ADAPTER, error.to_string(), hint)
        })
    }

    pub fn write_junit(&self, name: &Path, results: &[TestResult]) -> Result<(), Failure> {
        let Some(path) = &self.junit else { return Ok(()) };
        let report = report::junit(&name.to_string_lossy(), results);
        Ok(write_whole(path, |out| report.serialize(out).map_err(io::Error::other))?)
    }
}

/// Ends the work of all jobs as Ctrl-C does, once one of them has settled the outcome.
pub fn stop_jobs() {
    interrupt::flag().store(true, Ordering::Relaxed);
}

fn address(text: &str) -> Result<String, &'static str> {
    let port = text.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    port.map(|_| text.to_owned()).ok_or("expected HOST:PORT, such as localhost:7000")
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let number = |text: &str| text.trim().parse::<NonZeroU32>().ok().map(|n| n.get() as usize);
    match text.split_once('/').map(|(index, count)| (number(index), number(count))) {
        Some((Some(index), Some(count))) if index <= count => Ok(Shard { index: index - 1, count }),
        _ => Err("expected I/N with I from 1 to N, such as 2/4"),
    }
}

//! The arguments that every search takes.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use sennit::explore::{Memory, Options};
use sennit::load::Request;

use super::{interrupt, last_resort};

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct Limits {
    /// The time for each search, such as 90, 500ms or 5min, or `none`
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    time_limit: TimeLimit,
    /// Such as 500MB, 2G or 1GiB, or `none` [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    memory_limit: Option<Memory>,
    /// Store at most this many states
    #[arg(long, value_name = "N")]
    max_states: Option<u64>,
    /// Go at most this many steps from a start state
    #[arg(long, value_name = "N")]
    max_depth: Option<u64>,
    /// The time that Z3 gets for one question
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    solver_timeout: Duration,
    /// Use at most this many threads [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Turn off every cache and decision procedure, so that Z3 answers every question
    #[arg(long)]
    plain: bool,
}

/// An alias, because clap takes a field that is spelt `Option` for an optional argument.
pub type TimeLimit = Option<Duration>;

impl Limits {
    /// Loads a request within these limits. Ctrl-C still ends the process as usual.
    pub fn load<T>(&self, request: Request, load: impl FnOnce(&Request) -> T) -> T {
        let options = self.without_interrupt();
        let limits =
            Some(Options { interrupt: interrupt::FLAG.clone(), ..options.clone() }.limits());
        last_resort::guard(&options, || load(&Request { limits, ..request }))
    }

    /// From this call on, Ctrl-C ends a search with an inconclusive verdict.
    pub fn options(&self) -> Options {
        Options { interrupt: interrupt::flag(), ..self.without_interrupt() }
    }

    fn without_interrupt(&self) -> Options {
        let defaults = Options::default();
        Options {
            time_limit: self.time_limit,
            memory_limit: self.memory_limit.unwrap_or_default(),
            max_states: self.max_states,
            max_depth: self.max_depth,
            solver_timeout: self.solver_timeout,
            threads: self.threads.map_or(defaults.threads, usize::from),
            plain: self.plain,
            ..defaults
        }
    }
}

/// A time with a unit, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.ok_or("expected a time, such as 90, 500ms or 5min")
}

pub fn time_limit(text: &str) -> Result<TimeLimit, String> {
    let limit = (text != "none").then(|| duration(text));
    limit.transpose().map_err(|problem| format!("{problem}, or `none`"))
}

fn memory(text: &str) -> Result<Memory, &'static str> {
    if text == "none" {
        return Ok(Memory::Unlimited);
    }
    let size = text.parse().map(|ByteSize(bytes)| Memory::Bytes(bytes));
    size.map_err(|_| "expected a size, such as 500MB, 2G or 1GiB, or `none`")
}

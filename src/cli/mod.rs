//! Arguments and exit codes, and the only code that prints. Each command has a file.

mod adapter;
mod check;
mod console;
mod convert;
mod exit;
mod explore;
mod fsm;
mod generate;
mod help;
mod input;
mod interrupt;
mod last_resort;
mod limits;
mod page;
mod progress;
mod refine;
mod run;
mod serve;
mod simulate;
mod standing;
mod steering;
mod table;
mod test;

use clap::{FromArgMatches, Parser, Subcommand};

use console::Console;
use exit::{Exit, Failure};
pub use last_resort::Allocator;
use sennit::machine::with_stack;

const EXIT_CODES: &str = "\
Exit codes:
  0  complete, holds, passed
  1  an error state was found, a check fails, a test failed
  2  the command line or an input file is wrong
  3  inconclusive: a limit, an interrupt, or a question that the solver could not answer
  4  the adapter broke; no verdict on the system";

/// Model-based testing with action machines
#[derive(Parser)]
#[command(name = "sennit", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Explore a machine's states, and optionally write its graph
    Explore(explore::Explore),
    /// Run a file's checks, the named ones, or one property
    Check(check::Check),
    /// Check that one file's machine refines another's
    Refine(refine::Refine),
    /// Step through a machine, by hand or at random
    Simulate(simulate::Simulate),
    /// Analyse a finite-state machine
    #[command(subcommand)]
    Fsm(fsm::Fsm),
    /// Check decision tables, or evaluate DMN decisions
    #[command(subcommand)]
    Table(table::Table),
    /// Test a system against a model, on the fly
    Test(test::Test),
    /// Write a test suite for a model
    Generate(generate::Generate),
    /// Run a suite or a saved failure against a system
    Run(run::Run),
    /// Play a model as a system under test
    Serve(serve::Serve),
    /// Convert between models, decision tables and graphs
    Convert(convert::Convert),
    /// Print a script that completes commands and options in a shell
    Completions(help::Completions),
}

impl Command {
    fn run(self, console: Console) -> Result<Exit, Failure> {
        match self {
            Command::Explore(command) => command.run(console),
            Command::Check(command) => command.run(console),
            Command::Refine(command) => command.run(console),
            Command::Simulate(command) => command.run(console),
            Command::Fsm(command) => command.run(console),
            Command::Table(command) => command.run(console),
            Command::Test(command) => command.run(console),
            Command::Generate(command) => command.run(console),
            Command::Run(command) => command.run(console),
            Command::Serve(command) => command.run(console),
            Command::Convert(command) => command.run(console),
            Command::Completions(command) => command.run(console),
        }
    }
}

pub fn run() -> Exit {
    match help::command().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command, json }) => {
            let console = Console { json };
            standing::standing().console = console;
            // One stack, taken at the start, serves also once the memory has run out.
            with_stack(|| command.run(console)).unwrap_or_else(|failure| console.fail(&failure))
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            let mut ours = std::env::args_os().take_while(|argument| argument != "--");
            Console { json: ours.any(|argument| argument == "--json") }.fail(&mistake.into())
        }
    }
}

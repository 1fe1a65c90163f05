//! `sennit fsm`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use sennit::formats::{Drawing, GraphFormat, save};
use sennit::fsm::{Identification, Mealy, State, Strategy, Trouble};
use sennit::logic::Clock;
use sennit::model::{MachineId, Model};
use sennit::report::fsm::{Identified, Info, Minimised, Transfer, state_text};
use sennit::syntax::code;

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::{Input, check_output};
use super::limits::Limits;
use super::progress;

#[derive(Subcommand)]
pub enum Fsm {
    /// Show the size, determinism, completeness and connectivity
    Info(Subject),
    /// Find the equivalent machine with the fewest states
    Minimize(Drawn),
    /// Find distinguishing, UIO and synchronising sequences, and a characterising set
    Identify(Subject),
    /// Find a strategy that leads from one state to another whatever the system answers
    Transfer {
        /// A state's name or the values of its variables [default: the start]
        #[arg(long, value_name = "STATE")]
        from: Option<String>,
        /// The state to reach
        #[arg(long, value_name = "STATE")]
        to: String,
        #[command(flatten)]
        drawn: Drawn,
    },
}

#[derive(Args)]
pub struct Subject {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Drawn {
    /// Write the result as a graph to this file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

/// A machine as a Mealy machine, and the clock with the time that is left.
pub fn load(model: &Model, machine: MachineId, limits: &Limits) -> Result<(Mealy, Clock), Failure> {
    let (name, options) = (&model.machines[machine.0].name, limits.options());
    let mut clock = options.solver().clock;
    let extract = |options: &_| Mealy::of(model, machine, options, &mut clock);
    Ok((progress::watch(name, &options, extract)?, clock))
}

impl Fsm {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let (subject, output) = match &self {
            Fsm::Info(subject) | Fsm::Identify(subject) => (subject, None),
            Fsm::Minimize(drawn) | Fsm::Transfer { drawn, .. } => {
                (&drawn.subject, drawn.output.as_deref())
            }
        };
        let (model, machine) = subject.input.load_within(&subject.limits)?;
        if let Some(path) = output {
            GraphFormat::of(path)?;
            check_output(path, &model)?;
        }
        let (mealy, clock) = &mut load(&model, machine, &subject.limits)?;
        match &self {
            Fsm::Info(_) => info(mealy, clock, console),
            Fsm::Minimize(_) => minimize(mealy, output, clock, console),
            Fsm::Identify(_) => identify(&mealy.reachable(), clock, console),
            Fsm::Transfer { from, to, .. } => {
                let from = from.as_ref().map_or(Ok(mealy.start), |from| state(mealy, from))?;
                transfer(mealy, (from, state(mealy, to)?), output, console)
            }
        }
    }
}

fn info(machine: &Mealy, clock: &mut Clock, console: Console) -> Result<Exit, Failure> {
    let info = Info::new(machine, clock).map_err(Trouble::from)?;
    console.text(|_| info.text());
    console.json(|| info.json());
    Ok(Exit::Success)
}

fn minimize(
    original: &Mealy,
    output: Option<&Path>,
    clock: &mut Clock,
    console: Console,
) -> Result<Exit, Failure> {
    let minimised =
        Minimised { original, minimal: &original.minimal(clock).map_err(Trouble::from)? };
    if output.is_some() && (original.is_sampled || !original.greeting.is_empty()) {
        let what = if original.is_sampled {
            "so many input bits"
        } else {
            "outputs before the first input"
        };
        let reason = format!("a Mealy graph cannot hold {what}");
        return Err(Trouble::Refused { reason, hint: "leave out `-o`" }.into());
    }
    console.text(|_| minimised.summary());
    match output {
        Some(path) => write(path, &minimised.drawing(), console)?,
        None => console.text(|_| minimised.listing()),
    }
    console.json(|| minimised.json());
    Ok(Exit::Success)
}

fn identify(machine: &Mealy, clock: &mut Clock, console: Console) -> Result<Exit, Failure> {
    let identified = Identified { machine, found: &Identification::new(machine, clock)? };
    console.text(|palette| identified.text(palette));
    console.json(|| identified.json());
    Ok(if identified.found.is_settled() { Exit::Success } else { Exit::Inconclusive })
}

fn transfer(
    machine: &Mealy,
    (from, to): (State, State),
    output: Option<&Path>,
    console: Console,
) -> Result<Exit, Failure> {
    let transfer = Transfer { machine, from, to, outcome: Strategy::between(machine, from, to) };
    console.text(|palette| transfer.text(palette));
    if let (Some(path), Ok(strategy)) = (output, &transfer.outcome) {
        write(path, &transfer.drawing(strategy), console)?;
    }
    console.json(|| transfer.json());
    Ok(if transfer.outcome.is_ok() { Exit::Success } else { Exit::Failed })
}

fn write(path: &Path, drawing: &Drawing, console: Console) -> Result<(), Failure> {
    save(path, drawing)?;
    console.text(|_| format!("\nwrote the graph to {}", path.display()));
    Ok(())
}

fn state(machine: &Mealy, text: &str) -> Result<State, Failure> {
    let (problem, examples) = match machine.states_called(text)[..] {
        [state] => return Ok(state),
        [] => ("no state is", Vec::from_iter(0..machine.states.len())),
        ref several => ("several states are", several.to_vec()),
    };
    let examples: Vec<_> =
        examples.iter().take(5).map(|&state| state_text(machine, state)).collect();
    let hint = format!("name one, such as {}", examples.join(", "));
    Err(Failure::new(code::USAGE, format!("{problem} called `{text}`"), hint))
}

//! `sennit simulate`.

mod order;
mod prompt;
mod session;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::Args;
use sennit::explore::Options;
use sennit::machine::{Subject, System};
use sennit::report::{Simulation, one_line};
use sennit::simulate::Simulator;
use sennit::syntax::code;

use self::order::Order;
use self::prompt::Prompt;
use self::session::Session;
use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Input;
use super::interrupt;
use super::steering::Seed;

#[derive(Args)]
#[command(after_help = order::HELP)]
pub struct Simulate {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    seed: Seed,
    /// Take this many random steps, and read no commands
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// At the end, save the run as a scenario in this .snt file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let (model, machine) = self.input.load(&self.input.request())?;
        self.output.iter().try_for_each(|path| session::check_destination(path, &model))?;
        let system = System::new(&model, Subject::Machine(machine));
        let system = system.map_err(|mistake| Failure::in_model(&model, mistake))?;
        let (seed, mut options) = (self.seed.draw(), Options::default());
        let is_typed = self.steps.is_none() && io::stdin().is_terminal();
        if is_typed {
            options.interrupt = interrupt::flag();
        }
        let simulator = Simulator::new(&system, seed, options);
        let simulator = simulator.map_err(|error| Failure::in_testing(&model, error))?;
        let mut session =
            Session::new(&self.input, Simulation::new(&model, simulator), console, is_typed);
        let hint = if is_typed { "; `help` lists the commands" } else { "" };
        session.say(|palette| {
            format!("{} (seed {seed}){hint}", palette.strong(&one_line(&system.name)))
        });
        match self.steps {
            Some(steps) => session.obey(Order::Random(steps)),
            None if is_typed => converse(&mut session)?,
            None => read_script(&mut session)?,
        }
        self.output.iter().try_for_each(|path| session.save(path))?;
        Ok(session.finish(seed))
    }
}

fn converse(session: &mut Session) -> Result<(), Failure> {
    let mut prompt = Prompt::new().map_err(unreadable)?;
    session.show_state();
    while let Some(line) = prompt.read(session.completions()).map_err(unreadable)? {
        interrupt::flag().store(false, Ordering::Relaxed);
        if session.hear(&line).is_break() {
            break;
        }
    }
    Ok(())
}

fn read_script(session: &mut Session) -> Result<(), Failure> {
    session.show_state();
    for line in io::stdin().lines() {
        if session.hear(&line.map_err(unreadable)?).is_break() {
            break;
        }
    }
    Ok(())
}

fn unreadable(error: impl std::error::Error) -> Failure {
    Failure::new(code::UNREADABLE, format!("cannot read the commands: {error}"), "")
}

//! `sennit serve`.

use std::io;
use std::os::fd::AsFd;

use clap::Args;
use sennit::explore::Options;
use sennit::machine::Fault;
use sennit::testing::{self, AdapterError};

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Input;
use super::steering::Seed;

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    seed: Seed,
}

impl Serve {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let (model, machine) = self.input.load(&self.input.request())?;
        let (seed, options) =
            (self.seed.draw(), Options { time_limit: None, ..Options::default() });
        let name = &model.machines[machine.0].name;
        console.aside(|palette| format!("serving {} (seed {seed})", palette.strong(name)));
        let own = |stream: &dyn AsFd| {
            stream
                .as_fd()
                .try_clone_to_owned()
                .map_err(|error| AdapterError::Failed(error.to_string()))
        };
        let streams = [own(&io::stdin())?, own(&io::stdout())?];
        let mut reported = Vec::new();
        let mut report = |fault: &Fault| {
            if !reported.contains(&fault.span) {
                reported.push(fault.span);
                let place = model.sources.place(fault.span);
                let message =
                    format!("{} at {place}; refusing inputs until a reset", fault.message);
                console.aside(|palette| palette.warning(&message));
            }
        };
        let served = testing::serve(&model, machine, seed, streams, &options, &mut report);
        served.map_err(|error| Failure::in_testing(&model, error))?;
        Ok(Exit::Success)
    }
}

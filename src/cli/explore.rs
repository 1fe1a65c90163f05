//! `sennit explore`.

use std::path::PathBuf;

use clap::Args;
use sennit::explore::{Generalise, Options};
use sennit::formats::{GraphFormat, save};
use sennit::report::Exploration;

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::{Input, check_output};
use super::limits::Limits;
use super::progress;
use super::standing::standing;

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    input: Input,
    /// Write the graph to this .html, .svg, .dot, .aut or .json file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// If the search does not close, end it with generalised states that hold all reachable ones
    #[arg(long)]
    generalise: bool,
    #[command(flatten)]
    limits: Limits,
}

impl Explore {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let (model, machine) = self.input.load_within(&self.limits)?;
        if let Some(path) = &self.output {
            GraphFormat::of(path)?;
            check_output(path, &model)?;
        }
        let generalise = if self.generalise { Generalise::OnGrowth } else { Generalise::Never };
        let options = Options { generalise, ..self.limits.options() };
        standing().is_exploring = true;
        let explore =
            |options: &_| Exploration::of(&model, machine, options, self.output.is_some());
        let (exploration, drawing) =
            progress::watch(&model.machines[machine.0].name, &options, explore)
                .map_err(|mistake| Failure::in_model(&model, mistake))?;
        let written = self.output.zip(drawing);
        if let Some((path, drawing)) = &written {
            save(path, drawing)?;
        }
        console.text(|palette| exploration.text(palette));
        if let Some((path, _)) = written {
            let is_partial = exploration.conclusion.outcome.gap.is_some();
            let part = if is_partial { "the explored part of " } else { "" };
            console.text(|_| format!("\nwrote {part}the graph to {}", path.display()));
        }
        console.json(|| exploration.json());
        Ok(exploration.verdict().into())
    }
}

//! `sennit explore`.

use std::path::PathBuf;

use clap::Args;
use sennit::explore::{Gap, Generalise, Goal, Graph, Options, Search};
use sennit::formats::{Drawing, GraphFormat, save};
use sennit::machine::{Subject, System};
use sennit::model::Model;
use sennit::prove::{self, Conclusion};
use sennit::report::{self, Exploration};
use sennit::syntax::Diagnostic;

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::{Input, check_output};
use super::last_resort;
use super::limits::Limits;
use super::progress;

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
        let (model, machine) = self.input.load_as(&self.limits.on(self.input.request()))?;
        if let Some(path) = &self.output {
            GraphFormat::of(path)?;
            check_output(path, &model)?;
        }
        let mistake = |mistake| Failure::in_model(&model, mistake);
        let system = System::new(&model, Subject::Machine(machine)).map_err(mistake)?;
        let generalise = if self.generalise { Generalise::OnGrowth } else { Generalise::Never };
        let options = Options { generalise, ..self.limits.options() };
        last_resort::standing().is_exploring = true;
        let (conclusion, drawing) = progress::watch(&system.name, &options, |options| {
            search(&model, &system, options, self.output.is_some())
        })
        .map_err(mistake)?;
        let exploration = Exploration { model: &model, system: &system, conclusion: &conclusion };
        let written = self.output.zip(drawing.map(|drawing| exploration.illustrate(drawing)));
        if let Some((path, drawing)) = &written {
            save(path, drawing)?;
        }
        console.text(|palette| exploration.text(palette));
        if let Some((path, _)) = written {
            let part = if conclusion.outcome.gap.is_some() { "the explored part of " } else { "" };
            console.text(|_| format!("\nwrote {part}the graph to {}", path.display()));
        }
        console.json(|| exploration.json());
        Ok(exploration.verdict().into())
    }
}

fn search(
    model: &Model,
    system: &System,
    options: &Options,
    draws: bool,
) -> Result<(Conclusion, Option<Drawing>), Diagnostic> {
    let mut search = Search::new(system, Goal::Everything, options, options.solver());
    search.graph = draws.then(Graph::default);
    let mut conclusion = prove::run(&mut search, Goal::Everything, options)?;
    let drawing = search.graph.as_ref().map(|graph| match &conclusion.invariant {
        Some(invariant) => Ok(report::draw_invariant(model, system, invariant)),
        None => report::draw(model, &search, graph, conclusion.outcome.trace.as_ref()),
    });
    let drawing = drawing.transpose().unwrap_or_else(|limit| {
        let reason = format!("{limit}, so the graph was not written");
        conclusion.outcome.gap = Some(Gap { reason, site: None });
        None
    });
    Ok((conclusion, drawing))
}

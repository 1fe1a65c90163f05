//! `sennit refine`.

use std::path::PathBuf;

use clap::Args;
use sennit::load;

use super::check::{Settings, run_all};
use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Defines;

#[derive(Args)]
pub struct Refine {
    /// The file whose default machine is the specification
    spec: PathBuf,
    /// The file whose default machine is the implementation
    #[arg(value_name = "IMPL")]
    implementation: PathBuf,
    /// Check `conforms(Impl, Spec)` instead of `safe(Spec ~> Impl)`
    #[arg(long)]
    ioco: bool,
    #[command(flatten)]
    defines: Defines,
    #[command(flatten)]
    settings: Settings,
}

impl Refine {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let read =
            |request: &_| load::refinement(&self.spec, &self.implementation, self.ioco, request);
        let model = self.settings.limits.load(self.defines.request(), read)?.model;
        run_all(&model, &model.checks, &self.settings, console)
    }
}

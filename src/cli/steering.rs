//! The arguments that say which tests to make, which `test` and `generate` share.

use std::num::NonZeroUsize;

use clap::Args;
use sennit::load::{Loaded, Request};
use sennit::testing::Target;

use super::exit::Failure;
use super::input::Input;

#[derive(Args)]
pub struct Seed {
    /// Make the same random choices as the run that printed this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Seed {
    pub fn draw(&self) -> u64 {
        self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000_000))
    }
}

#[derive(Args)]
pub struct Steering {
    #[command(flatten)]
    pub input: Input,
    /// Steer along this behaviour; the model alone gives the verdict
    #[arg(long, value_name = "BEHAVIOUR")]
    pub purpose: Option<String>,
    /// Combine the sample values of each N parameters of an input; 2 is pairwise
    #[arg(long, value_name = "N", default_value = "1")]
    pub combine: NonZeroUsize,
    #[command(flatten)]
    pub seed: Seed,
}

impl Steering {
    pub fn request(&self) -> Request {
        Request { purpose: self.purpose.clone(), ..self.input.request() }
    }

    pub fn target<'m>(&self, loaded: &'m Loaded) -> Result<Target<'m>, Failure> {
        let machine = loaded.machine.ok_or_else(|| self.input.no_machine())?;
        Ok(Target { model: &loaded.model, machine, purpose: loaded.purpose })
    }
}

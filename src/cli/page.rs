//! The argument that asks for a page beside a verdict.

use std::path::PathBuf;

use clap::Args;
use sennit::formats::{Drawing, GraphFormat, write_page, write_whole};
use sennit::model::Model;
use sennit::syntax::code;

use super::console::Console;
use super::exit::Failure;
use super::input::check_output;

#[derive(Args)]
pub struct Page {
    /// Also write a page with the trace, the graph and the coverage on the source
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl Page {
    /// Refuses a bad path before any long work.
    pub fn check(&self, model: &Model) -> Result<(), Failure> {
        let Some(path) = &self.html else { return Ok(()) };
        if !matches!(GraphFormat::of(path), Ok(GraphFormat::Html)) {
            let message =
                format!("cannot write {}: a page's name must end in .html", path.display());
            return Err(Failure::new(
                code::UNWRITABLE,
                message,
                "`explore -o` writes other formats",
            ));
        }
        check_output(path, model)
    }

    pub fn write(
        &self,
        console: Console,
        draw: impl FnOnce() -> Vec<Drawing>,
    ) -> Result<(), Failure> {
        let Some(path) = &self.html else { return Ok(()) };
        write_whole(path, |out| write_page(&draw(), out))?;
        console.text(|_| format!("wrote the page to {}", path.display()));
        Ok(())
    }
}

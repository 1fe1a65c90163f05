//! Results as text for people and as JSON for programs. Nothing here prints.

mod answer;
mod complaint;
mod condition;
mod coverage;
mod drawing;
mod exploration;
pub mod fsm;
mod gap;
mod page;
mod palette;
mod position;
mod proof;
mod simulation;
pub mod table;
mod testing;
mod trace;
mod why;
mod words;

pub use answer::{Answer, tally};
pub use complaint::{Complaint, diagnostic_json};
pub use coverage::Generation;
pub use drawing::draw;
pub use exploration::Exploration;
pub use palette::Palette;
pub use simulation::Simulation;
pub use testing::{SuiteRun, TestResult, Testing, junit};
pub use words::{count, one_line, size};

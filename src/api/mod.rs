//! What the library offers its users. The crate's root exports all of it.

mod machine;
mod model;
mod report;
mod transfer;

pub use machine::{Label, Machine};
pub use model::Model;
pub use report::{Error, Report};
pub use transfer::{Fsm, Strategy};

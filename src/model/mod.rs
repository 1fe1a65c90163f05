//! The checked model: names resolved, types known. Every notation and importer produces one.

mod behaviour;
pub mod checker;
mod code;
mod declarations;
mod limits;
mod native;
mod parts;
mod types;

pub use behaviour::*;
pub use code::*;
pub use declarations::*;
pub use limits::{Limits, Memory};
pub use native::Native;
pub use types::*;

//! Machines that are written in Rust, as the engine sees them.

use std::fmt::Debug;

use serde_json::Value as Json;

/// Its states are numbered as they are found, and it starts in state 0.
pub trait Native: Debug + Send + Sync {
    fn actions(&self) -> &[&str];

    /// Each step's label and target.
    fn steps(&self, state: u32) -> Vec<(Json, u32)>;

    fn accepts(&self, state: u32) -> bool;

    /// Why this is an error state, if it is one.
    fn error(&self, state: u32) -> Option<String>;

    fn describe(&self, state: u32) -> String;
}

#![doc = include_str!("../docs/library.md")]

mod api;

pub use api::{Error, Fsm, Label, Machine, Model, Report, Strategy};
pub use check::Verdict;
pub use explore::{Generalise, Memory, Options};
#[doc(no_inline)]
pub use serde_json::{Value as Json, json};
pub use testing::{Adapter, Answer, Settings};

// The engine, which is public only for the `sennit` command, the tests and the benchmarks.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod convert;
#[doc(hidden)]
pub mod explore;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod fsm;
#[doc(hidden)]
pub mod load;
#[doc(hidden)]
pub mod logic;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod prove;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod tables;
#[doc(hidden)]
pub mod testing;

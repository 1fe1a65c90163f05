//! Decision tables. A grid of cells is read into a [`Book`], and that is lowered to the text of an
//! STS, so that the ordinary checker and machines give it its meaning. [`dmn`] does the same for DMN
//! files, and [`check`] finds the gaps and overlaps of either.

mod book;
pub mod check;
pub(crate) mod code;
pub mod dmn;
mod grid;
mod lower;
mod read;
mod spelling;
mod stubs;
pub(crate) mod vocabulary;

pub use book::{Book, Column, Kind, Row, Table};
pub use grid::{Line, Mistake, Sheet, is_mark};
pub use lower::Lowered;

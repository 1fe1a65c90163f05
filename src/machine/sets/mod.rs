//! The operators that follow sets of states: `~>` and its kin, and `quiescent`.
//!
//! What the trace has shown is in the logical variables of the enclosing state. A path forks until
//! it is certain which states are in a set, so a member needs a guard only for choices that are
//! still hidden.

mod explain;
mod member;
mod memo;
mod pair;
mod quiescent;
mod rows;
mod side;
mod space;
mod states;
mod tracked;

pub use member::unsealed;
pub use memo::Memo;
pub use pair::{Comparison, Pair};
pub use quiescent::Quiescent;
pub use side::{Side, Takers, no_start_state};
pub use space::Space;
pub use tracked::Tracked;

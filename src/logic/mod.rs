//! Values, the terms and constraints that make them symbolic, and the procedures that decide those.
//!
//! A constraint is a conjunction of [`Atom`]s. A disjunction is never built: the evaluator forks.

mod alphabet;
mod atom;
mod canonical;
mod cases;
mod clock;
mod cycles;
mod json;
mod matrix;
mod memo;
mod num;
mod project;
mod region;
mod signature;
mod simplex;
mod solver;
mod term;
mod text;
mod value;
mod z3;
mod zone;

pub use atom::{Atom, Predicate, Relation, Truth};
pub use canonical::{Canonical, Constraint};
pub use clock::{Clock, Doubt};
pub use cycles::decide_differences;
pub use json::JsonError;
pub use num::Num;
pub use region::Region;
pub use signature::Signature;
pub use simplex::{Solution, corner, simplex};
pub use solver::{Solver, Tally};
pub use term::{Factor, Linear, Op, Sort, Var};
pub use text::Names;
pub use value::{Kind, Sealed, Value};
pub use zone::Zone;

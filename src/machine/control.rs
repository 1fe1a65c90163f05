//! What the slots of operators mean, so that people can be told how far a behaviour has come.

use std::ops::Range;

use super::Slot;
use crate::model::MachineId;
use crate::syntax::Span;

/// Part of a machine's text, and the slots of one use of it.
#[derive(Clone, Debug)]
pub struct Piece {
    pub slots: Range<Slot>,
    pub owner: MachineId,
    pub span: Span,
}

/// An operator that keeps its place in slots. Operands are given by their slots.
#[derive(Clone, Debug)]
pub enum Control {
    /// One step, whose slot is set once it is taken.
    Step(Slot),
    /// Operands that run one at a time. `running` holds the number of the one that does.
    Turns { slots: Range<Slot>, operands: Vec<Range<Slot>>, running: Slot, progress: Progress },
    /// A substitution, whose first slot is set during a call.
    Call(Range<Slot>),
    /// One side of a comparison. Unless `members` holds `true`, it holds sets of values for `slots`.
    Set { name: String, members: Slot, slots: Range<Slot> },
}

/// Where an operator notes which operands have had their turn.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Nowhere,
    /// The slot holds the latest one's number, the first being numbered so.
    Latest(Slot, u32),
    /// It is set once one has been chosen.
    Chosen(Slot),
    /// It holds the set of their numbers.
    Started(Slot),
    /// It holds how many rounds the only one has begun.
    Rounds(Slot),
}

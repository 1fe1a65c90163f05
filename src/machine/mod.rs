//! Machines: every notation and every operator behind one trait.
//!
//! A machine's state is a range of slots in a [`Cx`]. Its methods follow one path each, asking the
//! `Cx` to decide wherever there is a choice; [`Cx::each_path`] runs them again for the other paths.

mod build;
mod control;
mod eval;
mod game;
mod graph;
mod isolated;
mod label;
mod layout;
mod liveness;
mod native;
mod operators;
mod path;
mod routines;
mod rules;
mod script;
mod sets;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

pub use build::{MOST_CASES, RuleSite, Subject, System, arguments_of};
pub use control::{Control, Piece, Progress};
pub use eval::{Obstacle, Reading, evaluate_integer, evaluate_label};
pub use game::Game;
pub use isolated::{Isolated, Part};
pub use label::{ActionSet, Label, Want};
pub use layout::{Content, Layout, Shown, Slot};
pub use path::{Cx, Fault, Flow, Point, STACK_RESERVE, Seen, Stop, with_stack};
pub(crate) use path::{Event, Loop, Recording, Round, Site, Writes};
pub use routines::Routines;
pub use rules::unless_faulty;
pub use sets::{Comparison, Side, Takers, unsealed};

use crate::logic::Value;

pub trait Machine: Send + Sync {
    fn outline(&self) -> &Outline;

    /// Writes a start state into its slots, which hold nothing. A fault goes to [`Cx::fail`].
    fn start(&self, cx: &mut Cx) -> Flow;

    /// Takes a wanted step. A fault goes to [`Cx::fail`], since the step still has a label.
    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step>;

    /// Goes on only where the state accepts. It may leave anything in its slots.
    fn accept(&self, cx: &mut Cx) -> Flow;

    /// The operands that are running.
    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        Parts::new()
    }

    /// Goes on only where the state has the flaw.
    fn flaw(&self, cx: &mut Cx, flaw: Flaw) -> Flow {
        flaw_of_a_part(self.parts(cx), cx, flaw)
    }

    /// Lists the slots whose values nothing can read again, each with a value to stand in.
    fn dead(&self, cx: &mut Cx, dead: &mut Vec<(Slot, Value)>) {
        self.parts(cx).into_iter().for_each(|part| part.dead(cx, dead));
    }
}

pub type Parts<'a> = SmallVec<[&'a dyn Machine; 2]>;

fn flaw_of_a_part(mut parts: Parts, cx: &mut Cx, flaw: Flaw) -> Flow {
    parts.retain(|part| part.outline().may_have(flaw));
    parts[cx.pick(parts.len())?].flaw(cx, flaw)
}

pub struct Step {
    pub label: Label,
    /// Whether the machine now accepts, and will do nothing else ever again.
    pub done: bool,
}

impl From<Label> for Step {
    fn from(label: Label) -> Step {
        Step { label, done: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It breaks a `bound`.
    Bound,
    /// It is an error state; the path reports why with [`Cx::fail`].
    Error,
}

/// What is known of a machine without running it.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub slots: Range<Slot>,
    /// The actions that its text names, for `|?|`.
    pub signature: ActionSet,
    /// At least the actions of all its steps, internal ones included.
    pub actions: ActionSet,
    /// Whether a start may fail or a state be an error state.
    pub may_fail: bool,
    pub has_bounds: bool,
    /// Whether it ends in a tail call, whose actions are not among `actions` yet.
    pub jumps: bool,
    pub lead: Lead,
}

/// Of two machines that step together the lesser goes first, as it says more about the label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lead {
    #[default]
    Graph,
    Pattern,
    Rules,
}

impl Outline {
    /// Takes in all that an operand may do.
    fn include(&mut self, operand: &Outline) {
        self.signature.extend(&operand.signature);
        self.actions.extend(&operand.actions);
        self.may_fail |= operand.may_fail;
        self.has_bounds |= operand.has_bounds;
        self.jumps |= operand.jumps;
        self.lead = self.lead.max(operand.lead);
    }

    /// That of an operator in these slots that does what its operands do.
    fn around<'a>(
        slots: Range<Slot>,
        operands: impl IntoIterator<Item = &'a dyn Machine>,
    ) -> Outline {
        let mut outline = Outline { slots, ..Outline::default() };
        operands.into_iter().for_each(|operand| outline.include(operand.outline()));
        outline
    }

    fn may_have(&self, flaw: Flaw) -> bool {
        self.jumps || if flaw == Flaw::Bound { self.has_bounds } else { self.may_fail }
    }
}

/// What kind of state a start or a step has led to.
#[derive(Clone, Debug)]
pub enum Status {
    Sound,
    Error(Arc<Fault>),
    /// It is beyond a `bound`.
    Beyond,
}

impl Status {
    /// Judges the state that the machine has just reached, forking where its valuations differ.
    pub fn of(machine: &dyn Machine, cx: &mut Cx) -> Flow<Status> {
        let (fault, is_beyond) = cx.take_trouble();
        if let Some(fault) = fault.clone().filter(|fault| !fault.yields_to_bounds) {
            return Ok(Status::Error(fault));
        }
        let outline = machine.outline();
        if is_beyond
            || outline.may_have(Flaw::Bound) && cx.holds(|cx| machine.flaw(cx, Flaw::Bound))?
        {
            return Ok(Status::Beyond);
        }
        let fault = match fault {
            None if outline.may_have(Flaw::Error) => cx.find(|cx| {
                machine.flaw(cx, Flaw::Error)?;
                cx.take_trouble().0.ok_or(Stop::Blocked)
            })?,
            known => known,
        };
        Ok(fault.map_or(Status::Sound, Status::Error))
    }
}

/// Replaces the values that nothing can read again, so that states which differ only there meet.
pub fn forget(machine: &dyn Machine, cx: &mut Cx) {
    let mut dead = Vec::with_capacity(16);
    machine.dead(cx, &mut dead);
    for (slot, value) in dead {
        if cx.get(slot) != value {
            cx.set(slot, value);
        }
    }
}

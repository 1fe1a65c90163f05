//! Typed behaviours and the properties that checks ask of them.

use super::{ActionId, Expr, MachineId, Model, Pattern};
use crate::syntax::Span;
pub use crate::syntax::tree::Joiner as Operator;

#[derive(Clone, Debug)]
pub struct Behaviour {
    pub kind: BehaviourKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum BehaviourKind {
    /// `?x` binds a private variable.
    Action(ActionPattern),
    /// `!(…)`; with no patterns it is `_`. `...` is its repetition.
    AnyBut(Vec<ActionPattern>),
    /// `[c]`.
    Condition(Expr),
    /// A use of a machine, with one narrowed argument for each parameter.
    Instance(MachineId, Vec<Expr>),
    /// At least two operands. `A -> B` is the sequence `A; ...; B`.
    Joined(Operator, Vec<Behaviour>),
    /// One body for each match of the pattern, which binds private variables. The elements are a
    /// sequence or set that reads only constants, machine parameters and enclosing indexes.
    Indexed {
        operator: Operator,
        pattern: Pattern,
        elements: Expr,
        body: Box<Behaviour>,
    },
    /// `B{least,most}`, and `*`, `+` and `?`.
    Repeat {
        body: Box<Behaviour>,
        least: u32,
        most: Option<u32>,
    },
    /// `Spec ~> Impl`.
    Refine(Box<Behaviour>, Box<Behaviour>),
    /// The index of the private variable that starts at every value.
    Let(usize, Box<Behaviour>),
    Hide(Vec<ActionId>, Box<Behaviour>),
    Bind(Vec<ActionPattern>, Box<Behaviour>),
    Translate(Box<Behaviour>, Vec<Rewrite>),
    Substitute(Box<Substitution>),
    Quiescent(Box<Behaviour>),
}

/// A set of labels: a rule's head, an action in a behaviour, or a side of a rewriting rule.
#[derive(Clone, Debug)]
pub struct ActionPattern {
    pub action: ActionId,
    /// One for each parameter, then one for the result if there is one; `Any` where left out.
    /// An `Equal` here is not narrowed.
    pub values: Vec<Pattern>,
    pub guard: Option<Expr>,
    pub span: Span,
}

/// A rule of `translate`. `from` binds locals; `to` holds only `Any` and `Equal`, and no guard.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub from: ActionPattern,
    pub to: ActionPattern,
}

/// `substitute caller with callee { call => entry until exits }`.
#[derive(Clone, Debug)]
pub struct Substitution {
    pub caller: Behaviour,
    pub callee: Behaviour,
    /// In these heads every occurrence of a shared name is a `Bind` of the same local, of the same
    /// type, and no name stands twice in one head. They have no guards.
    pub call: ActionPattern,
    pub entry: ActionPattern,
    pub exits: Vec<ActionPattern>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    /// Whether an odd number of `!` stands before the property.
    pub negated: bool,
    pub property: Property,
    /// The property's arguments as written, each an unnamed machine without parameters.
    pub operands: Vec<MachineId>,
    pub span: Span,
}

impl Model {
    /// The check that stands in where none is given.
    pub fn safety(&self, machine: MachineId) -> Check {
        let definition = &self.machines[machine.0];
        Check {
            name: format!("safe({})", definition.name),
            negated: false,
            property: Property::Safe,
            operands: vec![machine],
            span: definition.span,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Safe,
    Empty,
    Nonempty,
    Never,
    Possible,
    DeadlockFree,
    CanFinish,
    Conforms,
    Includes,
    Equivalent,
    Bisimilar,
}

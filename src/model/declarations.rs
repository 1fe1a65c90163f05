//! What a checked model declares.

use std::sync::Arc;

use super::{ActionPattern, Behaviour, Block, Check, Expr, Stmt, StmtKind, Type};
pub use crate::syntax::tree::Direction;
use crate::syntax::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstantId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MachineId(pub usize);

impl ActionId {
    /// The built-in actions, which come first in every model.
    pub const TAU: ActionId = ActionId(0);
    pub const QUIET: ActionId = ActionId(1);
}

/// Everything that a file and its imports declare, indexed by the id types.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub sources: Sources,
    pub actions: Vec<Action>,
    /// Each reads only constants before it, and calls only functions that do the same.
    pub constants: Vec<Constant>,
    pub functions: Vec<Function>,
    pub shared: Vec<Variable>,
    pub machines: Vec<MachineDef>,
    pub checks: Vec<Check>,
    /// The built-in `start_wait` and `timeout`, if the text uses `unfold`.
    pub waiting: Vec<ActionId>,
    /// Each `unfold` that the checker was given no suite for, which loading leaves none of.
    pub unfolds: Vec<Unfold>,
    /// For computing its constants, each time that a machine is built.
    pub constant_limits: super::Limits,
    /// Only testing sets these.
    pub handles: super::Handles,
}

#[derive(Clone, Debug)]
pub struct Unfold {
    pub span: Span,
    /// Its parameters are the private variables that were declared before it.
    pub operand: MachineId,
    /// The parameters that it reads.
    pub locals: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub name: String,
    pub direction: Direction,
    pub parameters: Vec<String>,
    /// The types of a label's values: each parameter's, then the result's if there is one.
    pub types: Vec<Type>,
}

impl Action {
    pub fn result(&self) -> Option<&Type> {
        self.types.get(self.parameters.len())
    }
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub value: Expr,
}

/// One declared in a machine uses the private variables of the instance that calls it.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// `fn f() -> T = e;` is one `Return`. With a result, every path returns.
    pub body: Block,
    pub span: Span,
}

impl Function {
    /// Its result, if its body is nothing else.
    pub fn formula(&self) -> Option<&Expr> {
        match &self.body[..] {
            [Stmt { kind: StmtKind::Return(result), .. }] => result.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty for one that the checker made up.
    pub name: String,
    pub ty: Type,
    /// A `var`'s initialiser, which reads only constants and private variables before it.
    pub initial: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct MachineDef {
    /// As declared, or the source text of an unnamed behaviour.
    pub name: String,
    /// How many of the first variables are parameters.
    pub parameters: usize,
    /// After the parameters: a rule machine's `var`s; a behaviour's binders; a scenario's binders
    /// and every name that its statements declare.
    pub variables: Vec<Variable>,
    pub body: MachineBody,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum MachineBody {
    Rules(Rules),
    Scenario(Scenario),
    /// Only this kind may lead back to itself, and only by tail calls that follow a step.
    Behaviour(Behaviour),
    Graph(Graph),
    Native(Arc<dyn super::Native>),
}

#[derive(Clone, Debug)]
pub struct Rules {
    /// An STS's location: the private variable `at`, of an enum whose variants are the locations.
    pub location: Option<usize>,
    pub init: Block,
    pub rules: Vec<Rule>,
    pub accept: Option<Expr>,
    pub invariants: Vec<Invariant>,
    pub bounds: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// The location's variant, for a rule in an `at` block.
    pub location: Option<u32>,
    /// Binds locals; its guard is the `where`, and its result is `Any`.
    pub head: ActionPattern,
    /// For an action with a result, every path returns one.
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Invariant {
    pub name: String,
    pub condition: Expr,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub body: Block,
    pub steps: Vec<ScenarioStep>,
}

/// A `do` statement.
#[derive(Clone, Debug)]
pub struct ScenarioStep {
    pub behaviour: Behaviour,
    /// The private variables that this `do`, or anything that can run after it, may still read.
    pub live: Vec<usize>,
}

/// An imported machine. Every state accepts.
#[derive(Clone, Debug)]
pub struct Graph {
    pub states: Vec<String>,
    pub start: u32,
    /// Each state's edges, sorted and without repeats.
    pub edges: Vec<Vec<Edge>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub action: ActionId,
    /// A Mealy machine's output.
    pub result: Option<Arc<str>>,
    pub bits: Option<Arc<Bits>>,
    pub target: u32,
}

/// The argument and the result in a KISS2 row, with `None` where either bit will do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits {
    pub input: Vec<Option<bool>>,
    pub output: Vec<Option<bool>>,
}

impl Bits {
    /// As in the file: `1-0`.
    pub fn text(bits: &[Option<bool>]) -> String {
        bits.iter().map(|bit| bit.map_or('-', |bit| if bit { '1' } else { '0' })).collect()
    }
}

/// A graph as a file gives it, before its labels are matched with the model's actions.
#[derive(Clone, Debug, Default)]
pub struct ImportedGraph {
    pub states: Vec<String>,
    pub start: u32,
    pub actions: Vec<ImportedAction>,
    /// Each edge with its source; its action is an index into `actions`.
    pub edges: Vec<(u32, Edge)>,
    pub kind: GraphKind,
}

/// What values a graph's actions have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GraphKind {
    /// None.
    #[default]
    Transitions,
    /// Each is an input with a `string` result.
    Mealy,
    /// The one action is an input that takes and gives so many bits.
    Bits { inputs: usize, outputs: usize },
}

#[derive(Clone, Debug)]
pub struct ImportedAction {
    /// `tau` for every internal label.
    pub name: String,
    /// `None` where the label does not say.
    pub direction: Option<Direction>,
    /// Its first label.
    pub span: Span,
}

//! Typed expressions, patterns and statements.

use std::sync::Arc;

use num_rational::BigRational;

use super::{ConstantId, FunctionId, MachineId, Type};
use crate::syntax::Span;
pub use crate::syntax::tree::Comparator;

/// A resolved variable name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// Lives within one evaluation. Numbered from 0 in each function, rule, rewriting rule and
    /// free-standing expression, a function's parameters first.
    Local(usize),
    /// An index into the enclosing [`MachineDef::variables`](super::MachineDef::variables).
    Private(usize),
    /// An index into [`Model::shared`](super::Model::shared).
    Shared(usize),
    /// `M.v`: a private variable of the one use of the rule machine `M`.
    Inside(MachineId, usize),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

/// An `int` is a `real` as it stands, also inside other values, so nothing converts it.
#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    Integer(i64),
    /// A number that is no `i64`.
    Number(BigRational),
    String(Arc<str>),
    Constant(ConstantId),
    /// Also `at(L)` and `M.at(L)`, as a comparison of the location variable.
    Variable(Name),
    /// The operand, or a fault if it breaks a range or capacity of this node's type. It wraps
    /// whatever is stored, passed or returned, unless the operand's type already guarantees that.
    Narrow(Box<Expr>),
    /// A tuple or struct (variant 0), or an enum's variant, with its fields in declared order.
    Record(u32, Vec<Expr>),
    /// An array, sequence, set or map, as the type says. A map's elements are (key, value) tuples.
    Collection(Vec<Expr>),
    /// `[e; N]`.
    Repeat(Box<Expr>, usize),
    Field(Box<Expr>, usize),
    /// Of an array, sequence, map or string.
    Index(Box<Expr>, Box<Expr>),
    /// Of a sequence or string; the end is exclusive.
    Slice(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    Unary(UnaryOp, Box<Expr>),
    /// Evaluates both operands, left first.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `a ==> b` is `Or(Not(a), b)`.
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    In(Box<Expr>, Box<Domain>),
    Is(Box<Expr>, Pattern),
    /// Whether the whole string matches.
    Matches(Box<Expr>, Regex),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Exhaustive; the first arm that matches counts.
    Match(Box<Expr>, Vec<(Pattern, Expr)>),
    Call(FunctionId, Vec<Expr>),
    Comprehension(Fold, Box<Expr>, Vec<Clause>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
    Abs,
    Floor,
    /// Of a string or any collection; `.is_empty()` compares it with 0.
    Len,
    Last,
    Keys,
    Values,
    Unwrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    /// Exact division of reals.
    Divide,
    /// Euclidean division of integers.
    Quotient,
    Remainder,
    Min,
    Max,
    /// The four orderings apply to numbers and to enums without fields.
    Compare(Comparator),
    /// Of two strings or two sequences.
    Concat,
    Union,
    Difference,
    Intersection,
    Subset,
    Contains,
    StartsWith,
    EndsWith,
    /// `map.get(key)`.
    Get,
    UnwrapOr,
}

/// A regular expression without look-around or word boundaries, anchored at both ends.
#[derive(Clone, Debug)]
pub struct Regex {
    pub source: Arc<str>,
    pub tree: Arc<regex_syntax::hir::Hir>,
    pub whole: Arc<regex::Regex>,
}

impl Regex {
    pub fn new(source: &str) -> Result<Regex, String> {
        let tree = regex_syntax::parse(source).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;
        if !tree.properties().look_set().is_empty() {
            return Err("word boundaries and inner anchors are not supported".to_owned());
        }
        // The line break ends a last comment, and `(?x)` makes it nothing where there is none.
        let whole = regex::Regex::new(&format!("^(?:{source}(?x)\n)$"))
            .map_err(|error| error.to_string())?;
        Ok(Regex { source: source.into(), tree: tree.into(), whole: whole.into() })
    }
}

impl PartialEq for Regex {
    fn eq(&self, other: &Regex) -> bool {
        self.source == other.source
    }
}

impl Eq for Regex {}

impl PartialOrd for Regex {
    fn partial_cmp(&self, other: &Regex) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Regex {
    fn cmp(&self, other: &Regex) -> std::cmp::Ordering {
        self.source.cmp(&other.source)
    }
}

impl std::hash::Hash for Regex {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

/// What a comprehension makes of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// A sequence, set or map, as the type says. A map's elements are (key, value) tuples.
    Collect,
    All,
    Any,
    Count,
    Sum,
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub enum Clause {
    /// Skips elements that do not match.
    For(Pattern, Domain),
    If(Expr),
}

/// What `in`, `for` and `choose` range over.
#[derive(Clone, Debug)]
pub enum Domain {
    /// The integers from the first up to, but not including, the second.
    Range(Expr, Expr),
    /// Every value of a type, which is finite except in `choose`.
    Type(Type),
    /// A map gives (key, value) tuples, but `in` tests its keys.
    Collection(Expr),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Any,
    Bind(Name),
    /// Matches what equals this: a literal, a constant, or an argument in a behaviour.
    Equal(Box<Expr>),
    /// As [`ExprKind::Record`].
    Record(u32, Vec<Pattern>),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub type Block = Vec<Stmt>;

/// A place is an [`Expr`] made of a `Variable` under any number of `Field`s and `Index`es.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `let` and `var`; the pattern always matches.
    Let(Pattern, Expr),
    /// A place and its new value; also `+=`, `-=` and `goto`. Only a last index may add a map key.
    Assign(Expr, Expr),
    /// Changes the collection at a place; exceeding the place's capacity is a fault.
    Update(Expr, Update),
    If(Expr, Block, Block),
    Match(Expr, Vec<(Pattern, Block)>),
    /// Never holds a `Do`: such a loop becomes a `While` over unnamed private variables.
    For(Pattern, Box<Domain>, Block),
    While(Expr, Block),
    Call(FunctionId, Vec<Expr>),
    Return(Option<Expr>),
    /// Also the `where` of a `choose`.
    Require(Expr),
    Assert(Expr, Option<Arc<str>>),
    Choose(Pattern, Box<Domain>),
    Either(Vec<Block>),
    Cover(Arc<str>),
    /// An index into [`Scenario::steps`](super::Scenario::steps).
    Do(usize),
}

#[derive(Clone, Debug)]
pub enum Update {
    Push(Expr),
    /// A sequence's `insert(index, element)`.
    InsertAt(Expr, Box<Expr>),
    RemoveAt(Expr),
    /// A set's `insert`.
    Insert(Expr),
    /// Removes a set's element or a map's key.
    Remove(Expr),
    Clear,
}

impl Update {
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        use Update::*;
        let operands = match self {
            Push(only) | RemoveAt(only) | Insert(only) | Remove(only) => [Some(only), None],
            InsertAt(index, element) => [Some(index), Some(&**element)],
            Clear => [None, None],
        };
        operands.into_iter().flatten()
    }
}

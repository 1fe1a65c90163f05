//! The syntax tree: a model as it is written, before any name is resolved.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;

use super::Span;

#[derive(Clone, Debug)]
pub struct Node<K> {
    pub kind: Box<K>,
    pub span: Span,
}

/// A name without its backticks.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: Arc<str>,
    pub span: Span,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// `name` or `Owner::name`.
#[derive(Clone, Debug)]
pub struct Path {
    pub owner: Option<Name>,
    pub name: Name,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    Import(Import),
    Constant(Constant),
    Type(TypeDeclaration),
    Function(Function),
    Action(Action),
    Variable(Variable),
    Machine(Machine),
    Check(Name, Property),
}

#[derive(Clone, Debug)]
pub struct Import {
    pub path: String,
    pub alias: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct TypeDeclaration {
    pub name: Name,
    pub definition: TypeDefinition,
}

#[derive(Clone, Debug)]
pub enum TypeDefinition {
    Alias(Type),
    Enum(Vec<(Name, Vec<Type>)>),
    Struct(Vec<Parameter>),
}

/// `name: Type`.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Action {
    pub direction: Direction,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Input,
    Output,
    Internal,
}

impl Direction {
    /// The keyword that declares it.
    pub fn word(self) -> &'static str {
        match self {
            Direction::Input => "input",
            Direction::Output => "output",
            Direction::Internal => "internal",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Type,
    pub initial: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: MachineBody,
}

#[derive(Clone, Debug)]
pub enum MachineBody {
    Rules(Vec<Member>),
    Scenario(Block),
    Behaviour(Behaviour),
}

#[derive(Clone, Debug)]
pub enum Member {
    Variable(Variable),
    Function(Function),
    Rule(Rule),
    Location(Name, Vec<Rule>),
    Init(Span, Block),
    Accept(Expr),
    Invariant(Name, Expr),
    Bound(Expr),
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub head: Label,
    pub body: Block,
}

/// `!safe(B)` and the like.
#[derive(Clone, Debug)]
pub struct Property {
    pub negated: bool,
    pub name: Name,
    pub operands: Vec<Behaviour>,
    pub span: Span,
}

pub type Type = Node<TypeKind>;

#[derive(Clone, Debug)]
pub enum TypeKind {
    /// A type's name, or the capacity that ends a collection's arguments.
    Plain(Expr),
    Generic(Name, Vec<Type>),
    Range(Range),
    Tuple(Vec<Type>),
    Array(Type, Expr),
}

#[derive(Clone, Debug)]
pub struct Range {
    pub start: Expr,
    pub end: Expr,
    pub inclusive: bool,
}

/// Patterns are written as expressions; the checker tells them apart.
pub type Expr = Node<ExprKind>;

#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    Integer(BigInt),
    Decimal(BigRational),
    String(String),
    /// `_`.
    Any,
    /// `?x`.
    Binder(Name),
    Path(Path),
    Call(Path, Vec<Argument>),
    Tuple(Vec<Expr>),
    /// The entries of a map are tuples.
    Collection(Brackets, Vec<Expr>),
    Comprehension(Brackets, Expr, Vec<Clause>),
    /// `all(p for …)` and the like.
    Fold(Path, Expr, Vec<Clause>),
    Repeat(Expr, Expr),
    /// The name may be a tuple's position.
    Field(Expr, Name),
    Method(Expr, Name, Vec<Expr>),
    /// `at(L)` or `M.at(L)`.
    At(Option<Expr>, Name),
    Index(Expr, Expr),
    /// The flag says whether the end is included.
    Slice(Expr, Option<Expr>, Option<Expr>, bool),
    Not(Expr),
    Negate(Expr),
    Binary(Operator, Expr, Expr),
    Range(Range),
    In(Expr, Expr),
    Is(Expr, Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Expr, Expr),
    If(Expr, Expr, Expr),
    Match(Expr, Vec<(Expr, Expr)>),
}

impl Expr {
    /// The name, if the expression is nothing else.
    pub fn as_name(&self) -> Option<&Name> {
        match &*self.kind {
            ExprKind::Path(Path { owner: None, name }) => Some(name),
            _ => None,
        }
    }
}

/// How a collection is written. `{}` counts as a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    List,
    Set,
    Map,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub field: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Expr, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Compare(Comparator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

pub type Stmt = Node<StmtKind>;
pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum StmtKind {
    Let(Declared),
    Var(Declared),
    /// The operator is that of `+=` or `-=`.
    Assign(Expr, Option<Operator>, Expr),
    /// A procedure's call or a collection's update.
    Call(Expr),
    If(Expr, Block, Block),
    Match(Expr, Vec<(Expr, Block)>),
    For(Expr, Expr, Block),
    While(Expr, Block),
    Return(Option<Expr>),
    Require(Expr),
    Assert(Expr, Option<String>),
    /// The pattern, what it is chosen from, and the `where`.
    Choose(Expr, Choices, Option<Expr>),
    Either(Vec<Block>),
    Cover(String),
    Goto(Name),
    Do(Behaviour),
}

/// `pattern: Type = value`.
#[derive(Clone, Debug)]
pub struct Declared {
    pub pattern: Expr,
    pub ty: Option<Type>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Choices {
    Type(Type),
    In(Expr),
}

/// `name(arguments)/result [guard]`: an action pattern, a rule's head or the use of a machine.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: Name,
    pub arguments: Option<Vec<Expr>>,
    pub result: Option<Expr>,
    pub guard: Option<Expr>,
    pub span: Span,
}

pub type Behaviour = Node<BehaviourKind>;

#[derive(Clone, Debug)]
pub enum BehaviourKind {
    Label(Label),
    /// `!(…)`; with no labels it is `_`.
    AnyBut(Vec<Label>),
    /// `...`, also as the gap that `->` leaves.
    Anything,
    Condition(Expr),
    /// Parentheses, which end the scope of a `?x`.
    Group(Behaviour),
    Joined(Joiner, Vec<Behaviour>),
    /// The operator, the pattern, the elements and the body.
    Indexed(Joiner, Expr, Expr, Behaviour),
    Repeat(Behaviour, Rounds),
    Refine(Behaviour, Behaviour),
    Let(Parameter, Behaviour),
    Hide(Vec<Name>, Behaviour),
    Bind(Vec<Label>, Behaviour),
    Translate(Behaviour, Vec<(Label, Label)>),
    Substitute(Box<Substitution>),
    Quiescent(Behaviour),
    Unfold(Behaviour),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joiner {
    /// `;`
    Sequence,
    /// `|`
    Choice,
    /// `&`
    Permutation,
    /// `||`
    Intersection,
    /// `|?|`
    SyncShared,
    /// `|||`
    Interleaving,
}

#[derive(Clone, Debug)]
pub enum Rounds {
    Any,
    AtLeastOne,
    AtMostOne,
    Exactly(Expr),
    Between(Expr, Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Substitution {
    pub caller: Behaviour,
    pub callee: Behaviour,
    pub call: Label,
    pub entry: Label,
    pub exits: Vec<Label>,
}

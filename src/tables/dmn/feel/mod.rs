//! The syntax of FEEL, DMN's expression language, as far as decision tables use it.

mod lexer;
mod parser;

use itertools::Itertools;

pub use parser::{expression, unary_tests};

use super::temporal::Temporal;
use super::types::Kind;
use crate::logic::Num;

/// Why some FEEL cannot be translated.
pub type Refusal = String;

/// What a cell calls the value of its column.
pub const INPUT: &str = "?";
/// The value under test in an [`Expr::In`]. No FEEL name is spelled so.
pub const SUBJECT: &str = "`";

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Null,
    Bool(bool),
    Number(Num),
    Text(String),
    Time(Temporal, i64),
    Name(String),
    Field(Box<Expr>, String),
    Arithmetic(&'static str, Box<Expr>, Box<Expr>),
    Compare(&'static str, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// A value, and a condition on it as the [`SUBJECT`].
    In(Box<Expr>, Box<Expr>),
    /// The [`SUBJECT`] equals this, or is in it if it is a list.
    Among(Box<Expr>),
    If(Box<[Expr; 3]>),
    List(Vec<Expr>),
    Context(Vec<(String, Expr)>),
    /// The arguments may have names.
    Call(String, Vec<(Option<String>, Expr)>),
}

impl Expr {
    /// Whether it is a constant that is not null, and equals only what is written alike.
    pub fn is_literal(&self) -> bool {
        matches!(self, Expr::Bool(_) | Expr::Number(_) | Expr::Text(_) | Expr::Time(..))
    }

    /// The kind of the first literal that unary tests compare their subject with.
    pub fn kind_tested(&self) -> Option<Kind> {
        let value = match self {
            Expr::And(tests) | Expr::Or(tests) => return tests.iter().find_map(Expr::kind_tested),
            Expr::Not(test) => return test.kind_tested(),
            Expr::Compare(_, subject, value) if **subject == Expr::Name(SUBJECT.to_owned()) => {
                value
            }
            Expr::Among(value) => value,
            _ => return None,
        };
        match **value {
            Expr::Bool(_) => Some(Kind::Bool),
            Expr::Number(_) => Some(Kind::Number),
            Expr::Text(_) => Some(Kind::Text),
            Expr::Time(temporal, _) => Some(Kind::Time(temporal)),
            _ => None,
        }
    }

    /// The values that unary tests list, if they do nothing else.
    pub fn listed(&self) -> Option<Vec<&Expr>> {
        match self {
            Expr::Among(value) if value.is_literal() || **value == Expr::Null => Some(vec![value]),
            Expr::Or(tests) => {
                Some(tests.iter().map(Expr::listed).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}

/// A name with single spaces between its words.
pub fn plain_name(name: &str) -> String {
    name.split_whitespace().join(" ")
}

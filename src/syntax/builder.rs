//! What the grammar's actions call to make the tree.

use lalrpop_util::ParseError;
use num_bigint::BigInt;
use num_rational::BigRational;

use super::token::Token;
use super::tree::{
    Behaviour, BehaviourKind, Declaration, Expr, ExprKind, Joiner, Name, Node, Property,
};
use super::{Diagnostic, FileId, Span, code};

/// How deep the tree may be. Each operator of `a + b + …` counts as a level.
pub const MAX_NESTING: usize = 1000;
const MAX_DIGITS: usize = 10_000;

pub type Built<'s, T> = Result<T, ParseError<u32, Token<'s>, Diagnostic>>;

/// What the grammar gives for each [`Goal`](super::token::Goal).
pub enum Parsed {
    Declaration(Declaration),
    Behaviour(Behaviour),
    Property(Property),
    Expression(Expr),
}

pub struct Builder {
    file: FileId,
    /// The start and height of each finished node that has no parent yet.
    roots: Vec<(u32, usize)>,
}

impl Builder {
    pub fn new(file: FileId) -> Self {
        Builder { file, roots: Vec::new() }
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    /// Nodes are made bottom-up, so a node's children are the roots that start inside it.
    pub fn node<'s, K>(&mut self, start: u32, kind: K, end: u32) -> Built<'s, Node<K>> {
        let span = self.span(start, end);
        let children = self.roots.partition_point(|root| root.0 < start);
        let below = self.roots.drain(children..).map(|root| root.1).max();
        let height = below.unwrap_or(0) + 1;
        if height > MAX_NESTING {
            return Err(too_deep(span).into());
        }
        self.roots.push((start, height));
        Ok(Node { kind: Box::new(kind), span })
    }

    pub fn name(&self, start: u32, text: &str, end: u32) -> Name {
        Name { text: text.trim_matches('`').into(), span: self.span(start, end) }
    }

    pub fn number<'s>(&self, start: u32, text: &str, end: u32) -> Built<'s, ExprKind> {
        if text.len() > MAX_DIGITS {
            let message = format!("this number has more than {MAX_DIGITS} digits");
            return refuse(code::LIMIT, self.span(start, end), message, "use a smaller one");
        }
        let text = text.replace('_', "").to_lowercase();
        let value = |digits: &str, radix| {
            BigInt::parse_bytes(digits.as_bytes(), radix).expect("the lexer admits only digits")
        };
        Ok(match (text.strip_prefix("0x"), text.split_once('.')) {
            (Some(digits), _) => ExprKind::Integer(value(digits, 16)),
            (None, None) => ExprKind::Integer(value(&text, 10)),
            (None, Some((whole, fraction))) => ExprKind::Decimal(BigRational::new(
                value(&[whole, fraction].concat(), 10),
                BigInt::from(10).pow(fraction.len() as u32),
            )),
        })
    }

    pub fn text<'s>(&self, start: u32, quoted: &str) -> Built<'s, String> {
        let (mut text, mut wrong) = (String::new(), None);
        let inner = &quoted[1..quoted.len() - 1];
        rustc_literal_escaper::unescape_str(inner, |range, unescaped| match unescaped {
            Ok(character) => text.push(character),
            Err(error) if error.is_fatal() => _ = wrong.get_or_insert(range),
            Err(_) => {}
        });
        let Some(range) = wrong else { return Ok(text) };
        let span = self.span(start + 1 + range.start as u32, start + 1 + range.end as u32);
        let hint = r#"write `\\` for a backslash; the other escapes are \n \r \t \0 \" \' \x41 and \u{e9}"#;
        refuse(code::TOKEN, span, "this is not an escape".to_owned(), hint)
    }

    /// `.0`, or `.0.1`, whose two positions were read as one number.
    pub fn positions<'s>(
        &mut self,
        start: u32,
        tuple: Expr,
        number: &str,
        end: u32,
    ) -> Built<'s, Expr> {
        let span = self.span(end - number.len() as u32, end);
        number.split('.').try_fold(tuple, |tuple, position| {
            let position = Name { text: position.into(), span };
            self.node(start, ExprKind::Field(tuple, position), end)
        })
    }

    /// Parallel operands, each but the last with the operator after it.
    pub fn parallel<'s>(
        &self,
        before: Vec<(Behaviour, Joiner)>,
        last: Behaviour,
    ) -> Built<'s, BehaviourKind> {
        let joiner = before[0].1;
        if let Some(other) = before.iter().position(|operand| operand.1 != joiner) {
            let next = before.get(other + 1).map_or(&last, |operand| &operand.0);
            let span = self.span(before[other].0.span.end, next.span.start);
            let message = "`||`, `|?|` and `|||` do not mix".to_owned();
            let hint = "say which comes first with parentheses, as in `(A ||| B) || C`";
            return refuse(code::SYNTAX, span, message, hint);
        }
        let operands = before.into_iter().map(|operand| operand.0).chain([last]);
        Ok(BehaviourKind::Joined(joiner, operands.collect()))
    }
}

pub fn too_deep(span: Span) -> Diagnostic {
    let message = format!("this is nested more than {MAX_NESTING} levels deep");
    Diagnostic::new(code::LIMIT, span, message, "give names to some of its parts")
}

fn refuse<'s, T>(code: &'static str, span: Span, message: String, hint: &str) -> Built<'s, T> {
    Err(Diagnostic::new(code, span, message, hint).into())
}

pub fn pushed<T>(mut items: Vec<T>, last: T) -> Vec<T> {
    items.push(last);
    items
}

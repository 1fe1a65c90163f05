//! How checking fails, and the messages that many parts share.

use std::collections::HashSet;

use super::habits;
use crate::model::{Expr, Type};
use crate::syntax::tree::Name;
use crate::syntax::{Diagnostic, Span, code};

pub type Checked<T> = Result<T, Failure>;

pub enum Failure {
    New(Box<Diagnostic>),
    /// Something that this depends on is wrong, and has its own diagnostic.
    Reported,
}

pub fn fail<T>(
    code: &'static str,
    span: Span,
    message: impl Into<String>,
    hint: impl Into<String>,
) -> Checked<T> {
    Err(Failure::New(Box::new(Diagnostic::new(code, span, message, hint))))
}

/// Translates a name from another language, suggests the closest known one, or gives `advice`.
pub fn unknown<T>(
    what: &str,
    name: &Name,
    known: impl IntoIterator<Item = impl AsRef<str>>,
    advice: &str,
) -> Checked<T> {
    let known: Vec<_> = known.into_iter().collect();
    let is_known = known.iter().any(|other| other.as_ref().eq_ignore_ascii_case(&name.text));
    let habit = habits::advice(what, &name.text).filter(|_| !is_known).map(str::to_owned);
    let hint = habit.or_else(|| suggestion(&name.text, known)).unwrap_or_else(|| advice.to_owned());
    fail(code::UNKNOWN_NAME, name.span, format!("there is no {what} named `{name}`"), hint)
}

pub fn suggestion(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    const LONGEST_COMPARED: usize = 100;
    let wanted = name.to_lowercase();
    let tolerance = (wanted.chars().count() + 1) / 3;
    let (_, closest) = (known.into_iter())
        .filter(|other| other.as_ref().len() <= LONGEST_COMPARED && name.len() <= LONGEST_COMPARED)
        .map(|other| (strsim::osa_distance(&wanted, &other.as_ref().to_lowercase()), other))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)?;
    Some(format!("did you mean `{}`?", closest.as_ref()))
}

/// `wanted` is a type in backticks or a description such as "a number".
pub fn mismatch<T>(wanted: &str, found: &Expr) -> Checked<T> {
    let hint = match &found.ty {
        Type::Real if wanted == "`int`" => "`floor(x)` turns a `real` into an `int`".to_owned(),
        Type::Int | Type::Range(_) if wanted == "`bool`" => "compare it, as in `x != 0`".to_owned(),
        ty if ty.option_inner().is_some() && !wanted.starts_with("`Option") => {
            "take the value out with `.unwrap()`, `.unwrap_or(x)` or `is Some(x)`".to_owned()
        }
        ty if wanted == format!("`Option<{ty}>`") => "wrap it in `Some(…)`".to_owned(),
        Type::Seq(..) if wanted.starts_with("`Set") || wanted.starts_with("`Map") => {
            "a set is `{}` or `{a, b}`, and a map `{}` or `{key: value}`".to_owned()
        }
        _ => format!("write something here that gives {wanted}"),
    };
    let message = format!("expected {wanted}, found `{}`", found.ty);
    fail(code::TYPE_MISMATCH, found.span, message, hint)
}

pub fn expect_count(callee: &Name, expected: usize, given: usize) -> Checked<()> {
    if expected == given {
        return Ok(());
    }
    let plural = if expected == 1 { "" } else { "s" };
    let message = format!("`{callee}` takes {expected} argument{plural}, but has {given} here");
    let hint = format!("write `{callee}({})`", vec!["…"; expected].join(", "));
    fail(code::ARGUMENTS, callee.span, message, hint)
}

pub fn expect_distinct<'n>(what: &str, names: impl IntoIterator<Item = &'n Name>) -> Checked<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(&name.text)) {
        None => Ok(()),
        Some(name) => {
            let message = format!("there is already {what} named `{name}`");
            fail(code::DUPLICATE, name.span, message, "rename or remove one of them")
        }
    }
}

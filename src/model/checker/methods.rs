//! Fields, indexes, slices and methods.

use super::calls::{BUILT_IN_FUNCTIONS, field_position};
use super::context::Context;
use super::expressions::spelled_out;
use super::failure::{Checked, expect_count, fail, mismatch, unknown};
use crate::model::{BinaryOp, Comparator, Expr, ExprKind, FunctionId, Regex, Type, UnaryOp};
use crate::syntax::{Span, code, tree};

#[rustfmt::skip]
const BUILT_IN_METHODS: &[&str] = &[
    "len", "is_empty", "contains", "starts_with", "ends_with", "matches", "last", "get", "keys",
    "values", "unwrap", "unwrap_or", "push", "insert", "remove", "clear",
];

/// The methods of a type that give a value.
fn queries(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::String => &["len", "is_empty", "contains", "starts_with", "ends_with", "matches"],
        Type::Array(..) | Type::Set(..) => &["len", "is_empty"],
        Type::Seq(..) => &["len", "is_empty", "last"],
        Type::Map(..) => &["len", "is_empty", "get", "keys", "values"],
        Type::Enum(declared) if declared.is_option => &["unwrap", "unwrap_or"],
        _ => &[],
    }
}

/// The methods of a type that are statements.
pub fn updates(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Seq(..) => &["push", "insert", "remove", "clear"],
        Type::Set(..) => &["insert", "remove", "clear"],
        Type::Map(..) => &["remove", "clear"],
        _ => &[],
    }
}

pub fn wrong_method<T>(ty: &Type, name: &tree::Name) -> Checked<T> {
    if updates(ty).contains(&&*name.text) {
        let message = format!("`.{name}` changes a variable and gives no value");
        return fail(code::MISPLACED, name.span, message, "make it a statement of its own");
    }
    if queries(ty).contains(&&*name.text) {
        return unused_value(name.span);
    }
    let known = [queries(ty), updates(ty)].concat();
    let advice = match (ty, &*name.text) {
        (Type::Map(..), "insert") => "write `map[key] = value;`".to_owned(),
        _ if known.is_empty() => {
            format!("declare `fn {name}` with the receiver as its first parameter")
        }
        _ => format!("its methods are {}", known.join(", ")),
    };
    unknown(&format!("method of `{ty}`"), name, &known, &advice)
}

pub fn unused_value<T>(span: Span) -> Checked<T> {
    let hint = "assign it, or use it in `return`, `assert` or `require`";
    fail(code::MISPLACED, span, "this gives a value that nothing uses", hint)
}

impl Context<'_, '_> {
    pub fn field(&mut self, base: &tree::Expr, name: &tree::Name, span: Span) -> Checked<Expr> {
        if let Some(machine) = self.machine_named(base) {
            return self.inside(machine, name, span);
        }
        if let Some(owner) =
            base.as_name().filter(|owner| !self.is_value(&owner.text) && self.is_type(&owner.text))
        {
            let hint = format!("name a variant as `{owner}::{name}`");
            return fail(
                code::TYPE_MISMATCH,
                span,
                format!("`{owner}` is a type, not a value"),
                hint,
            );
        }
        let base = self.infer(base, None)?;
        if queries(&base.ty).contains(&&*name.text) {
            let message = format!("`{name}` is a method");
            return fail(code::ARGUMENTS, name.span, message, format!("write `.{name}()`"));
        }
        if !matches!(base.ty, Type::Struct(_) | Type::Tuple(_)) {
            return match queries(&base.ty) {
                [] => mismatch("a struct or a tuple", &base),
                known => {
                    let advice = format!("it has no fields; its methods are {}", known.join(", "));
                    unknown(&format!("method or field of `{}`", base.ty), name, known, &advice)
                }
            };
        }
        let position = field_position(&base.ty, name)?;
        let ty = base.ty.fields(0)[position].clone();
        Ok(Expr::new(ExprKind::Field(base.into(), position), ty, span))
    }

    pub fn index(&mut self, base: &tree::Expr, index: &tree::Expr, span: Span) -> Checked<Expr> {
        let base = self.infer(base, None)?;
        let (key, ty) = match &base.ty {
            Type::Array(element, _) | Type::Seq(element, _) => (Type::Int, Type::clone(element)),
            Type::Map(entry, _) => (entry[0].clone(), entry[1].clone()),
            Type::String => (Type::Int, Type::String),
            _ => return mismatch("an array, a sequence, a map or a string", &base),
        };
        let index = self.check(index, &key)?;
        Ok(Expr::new(ExprKind::Index(base.into(), index.into()), ty, span))
    }

    pub fn slice(
        &mut self,
        base: &tree::Expr,
        start: Option<&tree::Expr>,
        end: Option<&tree::Expr>,
        inclusive: bool,
        span: Span,
    ) -> Checked<Expr> {
        let base = self.infer(base, None)?;
        if !matches!(base.ty, Type::Seq(..) | Type::String) {
            return mismatch("a sequence or a string", &base);
        }
        let start = start.map(|start| self.check(start, &Type::Int)).transpose()?;
        let end = end.map(|end| self.end(end, inclusive)).transpose()?;
        let ty = base.ty.clone();
        Ok(Expr::new(
            ExprKind::Slice(base.into(), start.map(Box::new), end.map(Box::new)),
            ty,
            span,
        ))
    }

    pub fn method(
        &mut self,
        receiver: &tree::Expr,
        name: &tree::Name,
        arguments: &[tree::Expr],
        span: Span,
    ) -> Checked<Expr> {
        let all: Vec<_> = [receiver].into_iter().chain(arguments).collect();
        if let Some(id) = self.declared_method(name) {
            return self.function_call(id, name, &all, span);
        } else if BUILT_IN_FUNCTIONS.contains(&&*name.text) {
            return self.built_in_call(name, &all, span);
        }
        let base = self.infer(receiver, None)?;
        if !queries(&base.ty).contains(&&*name.text) {
            return wrong_method(&base.ty, name);
        }
        let is_binary =
            !["len", "is_empty", "last", "keys", "values", "unwrap"].contains(&&*name.text);
        expect_count(name, usize::from(is_binary), arguments.len())?;
        match arguments.first() {
            Some(argument) => self.binary_method(base, &name.text, argument, span),
            None => Ok(unary_method(base, &name.text, span)),
        }
    }

    /// The function that `x.name(…)` calls, with `x` as its first argument.
    pub fn declared_method(&self, name: &tree::Name) -> Option<FunctionId> {
        self.function(&name.text).filter(|_| !BUILT_IN_METHODS.contains(&&*name.text))
    }

    fn binary_method(
        &mut self,
        base: Expr,
        name: &str,
        argument: &tree::Expr,
        span: Span,
    ) -> Checked<Expr> {
        let (op, parameter, ty) = match (name, base.ty.arguments()) {
            ("matches", _) => {
                let regex = self.regex(argument)?;
                return Ok(Expr::new(ExprKind::Matches(base.into(), regex), Type::Bool, span));
            }
            ("unwrap_or", [inner]) => {
                let other = self.infer(argument, Some(inner))?;
                let ty = inner.join(&other.ty).unwrap_or_else(|| inner.clone());
                return Ok(Expr::binary(BinaryOp::UnwrapOr, base, other.fitted(&ty)?, ty, span));
            }
            ("get", [key, value]) => (BinaryOp::Get, key.clone(), Type::option(value.clone())),
            ("starts_with", _) => (BinaryOp::StartsWith, Type::String, Type::Bool),
            ("ends_with", _) => (BinaryOp::EndsWith, Type::String, Type::Bool),
            _ => (BinaryOp::Contains, Type::String, Type::Bool),
        };
        Ok(Expr::binary(op, base, self.check(argument, &parameter)?, ty, span))
    }

    fn regex(&mut self, written: &tree::Expr) -> Checked<Regex> {
        let value = self.check(written, &Type::String)?;
        let ExprKind::String(source) = &spelled_out(&value, &self.checker.model).kind else {
            let message = "a regular expression must be known beforehand";
            return fail(
                code::NOT_CONSTANT,
                written.span,
                message,
                "write a string literal, or a constant that is one",
            );
        };
        compile_regex(source).or_else(|reason| {
            let hint = "use literals, classes, groups, `|` and repetitions; it always matches the whole string";
            fail(code::REGEX, written.span, format!("this regular expression is wrong: {reason}"), hint)
        })
    }
}

fn unary_method(base: Expr, name: &str, span: Span) -> Expr {
    let set =
        |element: &Type, capacity: &Option<usize>| Type::Set(element.clone().into(), *capacity);
    let (op, ty) = match (name, &base.ty) {
        ("keys", Type::Map(entry, capacity)) => (UnaryOp::Keys, set(&entry[0], capacity)),
        ("values", Type::Map(entry, capacity)) => (UnaryOp::Values, set(&entry[1], capacity)),
        ("last", ty) => (UnaryOp::Last, ty.arguments()[0].clone()),
        ("unwrap", ty) => (UnaryOp::Unwrap, ty.arguments()[0].clone()),
        _ => (UnaryOp::Len, Type::Int),
    };
    let value = Expr::unary(op, base, ty, span);
    match name {
        "is_empty" => Expr::comparison(value, Comparator::Equal, Expr::integer(0, span), span),
        _ => value,
    }
}

fn compile_regex(written: &str) -> Result<Regex, String> {
    // Anchors at the two ends say nothing new, since the whole string must match.
    let source = written.strip_prefix('^').unwrap_or(written);
    let is_unescaped =
        |before: &&str| (before.len() - before.trim_end_matches('\\').len()).is_multiple_of(2);
    let source = source.strip_suffix('$').filter(is_unescaped).unwrap_or(source);
    Regex::new(source)
}

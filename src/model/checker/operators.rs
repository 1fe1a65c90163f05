//! Logical, arithmetic and comparing operators.

use super::context::{Context, Storage};
use super::expressions::number;
use super::failure::{Checked, fail, mismatch};
use crate::model::{BinaryOp, Comparator, Expr, ExprKind, Type, UnaryOp};
use crate::syntax::tree::{self, ExprKind as Written, Operator};
use crate::syntax::{Span, code};

impl Context<'_, '_> {
    /// A condition whose `is` bindings stay in scope, for what it guards.
    pub fn condition(&mut self, written: &tree::Expr, storage: Storage) -> Checked<Expr> {
        match &*written.kind {
            Written::Is(subject, pattern) => {
                let subject = self.infer(subject, None)?;
                let pattern = self.pattern(pattern, &subject.ty, storage)?;
                Ok(Expr::new(ExprKind::Is(subject.into(), pattern), Type::Bool, written.span))
            }
            Written::And(operands) => {
                // A chain in parentheses keeps its bindings to itself.
                let operands = operands.iter().map(|operand| match *operand.kind {
                    Written::And(_) => self.check(operand, &Type::Bool),
                    _ => self.condition(operand, storage),
                });
                Ok(chain(operands.collect::<Checked<_>>()?, ExprKind::And))
            }
            _ => self.check(written, &Type::Bool),
        }
    }

    pub fn disjunction(&mut self, written: &[tree::Expr]) -> Checked<Expr> {
        let operands = written.iter().map(|operand| self.check(operand, &Type::Bool));
        Ok(chain(operands.collect::<Checked<_>>()?, ExprKind::Or))
    }

    pub fn implication(
        &mut self,
        premise: &tree::Expr,
        conclusion: &tree::Expr,
        span: Span,
    ) -> Checked<Expr> {
        self.scoped(|this| {
            let unless = Expr::unary(
                UnaryOp::Not,
                this.condition(premise, Storage::Local)?,
                Type::Bool,
                premise.span,
            );
            let conclusion = this.check(conclusion, &Type::Bool)?;
            Ok(Expr::new(ExprKind::Or(unless.into(), conclusion.into()), Type::Bool, span))
        })
    }

    pub fn not(&mut self, operand: &tree::Expr, span: Span) -> Checked<Expr> {
        Ok(Expr::unary(UnaryOp::Not, self.check(operand, &Type::Bool)?, Type::Bool, span))
    }

    pub fn negate(
        &mut self,
        operand: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        match &*operand.kind {
            Written::Integer(value) => Ok(number((-value).into(), Type::Int, hint, span)),
            Written::Decimal(value) => Ok(number(-value, Type::Real, None, span)),
            _ => {
                let operand = self.numeric(operand)?;
                let ty = operand.ty.widened();
                Ok(Expr::unary(UnaryOp::Negate, operand, ty, span))
            }
        }
    }

    pub fn numeric(&mut self, written: &tree::Expr) -> Checked<Expr> {
        let value = self.infer(written, None)?;
        if value.ty.is_numeric() { Ok(value) } else { mismatch("a number", &value) }
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: &tree::Expr,
        right: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        let hint = hint.filter(|hint| matches!(hint, Type::Seq(..) | Type::Set(..)));
        let ([left, right], common) = self.operands(left, right, hint)?;
        let Some((op, ty)) = meaning(operator, &common) else {
            let (symbol, takes) = usage(operator);
            let message = format!("`{symbol}` does not apply to `{common}`");
            return fail(code::TYPE_MISMATCH, span, message, format!("it takes {takes}"));
        };
        Ok(Expr::binary(op, left, right, ty, span))
    }
}

/// Joins the operands as a balanced tree, so that a long chain is not a deep one.
fn chain(mut operands: Vec<Expr>, join: fn(Box<Expr>, Box<Expr>) -> ExprKind) -> Expr {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let right = chain(operands.split_off(operands.len().div_ceil(2)), join);
    let left = chain(operands, join);
    let span = Span { end: right.span.end, ..left.span };
    Expr::new(join(left.into(), right.into()), Type::Bool, span)
}

/// What an operator does with operands of a common type, and the type of its result.
fn meaning(operator: Operator, common: &Type) -> Option<(BinaryOp, Type)> {
    let is_ordered = common.is_numeric()
        || matches!(common, Type::Enum(declared) if declared.variants.iter().all(|variant| variant.fields.is_empty()));
    let test = |op| (op, Type::Bool);
    let grown = |op| (op, common.without_capacity());
    let computed = |op| (op, common.widened());
    Some(match (operator, common) {
        (Operator::Compare(Comparator::LessOrEqual), Type::Set(..)) => test(BinaryOp::Subset),
        (Operator::Compare(how), _)
            if is_ordered || matches!(how, Comparator::Equal | Comparator::NotEqual) =>
        {
            test(BinaryOp::Compare(how))
        }
        (Operator::Add, Type::String | Type::Seq(..)) => grown(BinaryOp::Concat),
        (Operator::Add, Type::Set(..)) => grown(BinaryOp::Union),
        (Operator::Subtract, Type::Set(..)) => (BinaryOp::Difference, common.clone()),
        (Operator::Multiply, Type::Set(..)) => (BinaryOp::Intersection, common.clone()),
        _ if !common.is_numeric() => return None,
        (Operator::Add, _) => computed(BinaryOp::Add),
        (Operator::Subtract, _) => computed(BinaryOp::Subtract),
        (Operator::Multiply, _) => computed(BinaryOp::Multiply),
        (Operator::Divide, Type::Real) => computed(BinaryOp::Divide),
        (Operator::Divide, _) => computed(BinaryOp::Quotient),
        (Operator::Remainder, Type::Int | Type::Range(_)) => computed(BinaryOp::Remainder),
        _ => return None,
    })
}

/// An operator's symbol and what it takes.
fn usage(operator: Operator) -> (&'static str, &'static str) {
    const ORDERED: &str = "numbers, or an enum without fields";
    match operator {
        Operator::Add => ("+", "numbers, strings, sequences or sets"),
        Operator::Subtract => ("-", "numbers or sets"),
        Operator::Multiply => ("*", "numbers or sets"),
        Operator::Divide => ("/", "numbers"),
        Operator::Remainder => ("%", "integers"),
        Operator::Compare(how) => match how {
            Comparator::Equal => ("==", "anything"),
            Comparator::NotEqual => ("!=", "anything"),
            Comparator::Less => ("<", ORDERED),
            Comparator::LessOrEqual => ("<=", "numbers, sets, or an enum without fields"),
            Comparator::Greater => (">", ORDERED),
            Comparator::GreaterOrEqual => (">=", ORDERED),
        },
    }
}

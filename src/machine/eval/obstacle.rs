//! Noting what blocks a path, for those who ask why a step is not enabled.

use std::ops::{ControlFlow, Range};

use super::Eval;
use super::footprint::Footprint;
use crate::logic::Value;
use crate::machine::{Cx, Flow, Slot, Stop};
use crate::model::{ActionPattern, Expr, ExprKind, Name, Type, UnaryOp};
use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// A conjunct of a guard or a `require` is false.
    Condition { conjunct: Span, readings: Vec<Reading> },
    /// The label's values do not match the rule's head or the pattern.
    Pattern { site: Span, readings: Vec<Reading> },
    /// The rule with this head gives another result than the wanted one.
    Result(Reading),
    /// The rule is for another location than its machine is at.
    Location { site: Span, needed: String, actual: String },
    /// The operand in these slots has to join in, and has no such step.
    Operand(Range<Slot>),
}

/// The value of an expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub span: Span,
    pub value: Value,
    pub ty: Type,
}

impl Eval<'_> {
    /// Goes on only where a guard or a `require` holds.
    #[inline]
    pub(super) fn demand(&mut self, condition: &Expr) -> Flow {
        match self.cx.obstacles {
            None => self.expect(condition, true),
            Some(_) => self.demand_by_conjunct(condition),
        }
    }

    #[cold]
    fn demand_by_conjunct(&mut self, condition: &Expr) -> Flow {
        match &condition.kind {
            ExprKind::And(a, b) => {
                return match self.demand_by_conjunct(a) {
                    Err(Stop::Unsized(_)) => self.expect(condition, true),
                    first => first.and_then(|()| self.demand_by_conjunct(b)),
                };
            }
            ExprKind::Call(function, arguments)
                if let Some(result) = self.scope.library.functions[function.0].formula() =>
            {
                return self
                    .with_arguments(arguments, true, |eval| eval.demand_by_conjunct(result));
            }
            _ => {}
        }
        self.cx.confirm()?;
        let outcome = self.expect(condition, true).and_then(|()| self.cx.confirm());
        if let Err(Stop::Blocked) = outcome {
            let (mut readings, inner) = (Vec::new(), Footprint::binders(condition));
            condition.each_part(&mut |part| self.take_readings(part, &inner, &mut readings));
            self.cx.note(Obstacle::Condition { conjunct: condition.span, readings });
        }
        outcome
    }

    /// Goes on only where the values match the pattern, whatever its guard says.
    #[cold]
    pub(super) fn note_mismatch(&mut self, pattern: &ActionPattern, values: &[Value]) -> Flow {
        self.cx.confirm()?;
        let mut pairs = pattern.values.iter().zip(values);
        let outcome = pairs
            .try_for_each(|(part, value)| Stop::unless(self.matches(part, value, true)?))
            .and_then(|()| self.cx.confirm());
        let Err(Stop::Blocked) = outcome else { return outcome };
        let mut readings = Vec::new();
        for value in &pattern.values {
            value.each_part(&mut |part| {
                self.take_readings(part, &Footprint::binders(part), &mut readings)
            });
        }
        self.cx.note(Obstacle::Pattern { site: pattern.span, readings });
        outcome
    }

    /// Reads the places and calls in an expression, except those that need an `inner` name.
    fn take_readings(&mut self, expr: &Expr, inner: &[Name], readings: &mut Vec<Reading>) {
        use ExprKind::*;
        let mut is_readable = matches!(
            expr.kind,
            Variable(_) | Constant(_) | Field(..) | Index(..) | Call(..) | Unary(UnaryOp::Len, _)
        );
        expr.each_name(&mut |name| is_readable &= !inner.contains(&name));
        let Some(value) = is_readable.then(|| self.glance(expr)).flatten() else {
            return expr.each_part(&mut |part| self.take_readings(part, inner, readings));
        };
        readings.push(Reading { span: expr.span, value, ty: expr.ty.clone() });
        match &expr.kind {
            Index(_, index) => self.take_readings(index, inner, readings),
            Call(..) => expr.each_part(&mut |part| self.take_readings(part, inner, readings)),
            _ => {}
        }
    }

    /// An expression's value as far as it is decided, if it has just one.
    fn glance(&mut self, expr: &Expr) -> Option<Value> {
        // A variable can be read even after the path has contradicted itself.
        if let ExprKind::Variable(_) | ExprKind::Constant(_) = expr.kind {
            return self.lazy(expr).ok().map(|value| self.cx.known(&value));
        }
        let mut values = Vec::new();
        let mut note = |cx: &mut Cx, end: Flow<Value>| {
            values.push(end.ok().map(|value| cx.known(&value)));
            if values.len() > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.nested(|cx, run| cx.each_path(&[], run, &mut note), |eval| eval.lazy(expr));
        values.pop().filter(|_| values.is_empty())?
    }
}

//! Conditions and patterns. A `bool` is never symbolic: a test forks, and a demand assumes.

use super::Eval;
use super::comprehension::Body;
use super::footprint::{Code, Purpose};
use super::loops::Carried;
use crate::logic::{Predicate, Relation, Truth, Value};
use crate::machine::{Flow, Stop};
use crate::model::{BinaryOp, Comparator, Domain, Expr, ExprKind, Fold, Name, Pattern, UnaryOp};
use crate::syntax::Span;

impl Eval<'_> {
    /// Forks on a condition.
    pub fn test(&mut self, expr: &Expr) -> Flow<bool> {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => Ok(!self.test(operand)?),
            ExprKind::And(a, b) => Ok(self.test(a)? && self.test(b)?),
            ExprKind::Or(a, b) => Ok(self.test(a)? || self.test(b)?),
            ExprKind::Binary(op, a, b) if op.is_test() => self.comparison(*op, a, b, None),
            ExprKind::In(element, domain) => self.is_in(element, domain, false),
            ExprKind::Is(subject, pattern) => {
                let value = self.lazy(subject);
                self.matches(pattern, value.as_ref()?, false)
            }
            ExprKind::Matches(text, regex) => {
                let arguments = vec![self.value(text)?];
                self.cx.branch(Truth::test(Predicate::Matches(regex.clone()), arguments))
            }
            _ => {
                let value = &mut self.lazy(expr);
                Ok(matches!(self.cx.force_in(value)?, Value::Bool(true)))
            }
        }
    }

    /// Goes on only where a condition has the wanted value. Unlike a test, this gives a free value
    /// whatever it is equated with.
    pub fn expect(&mut self, expr: &Expr, wanted: bool) -> Flow {
        let actual = match (&expr.kind, wanted) {
            (ExprKind::Unary(UnaryOp::Not, operand), _) => return self.expect(operand, !wanted),
            (ExprKind::And(a, b), true) | (ExprKind::Or(a, b), false) => {
                return match self.expect(a, wanted) {
                    Err(Stop::Unsized(site)) if self.can_wait(a) => {
                        self.expect_early(b, wanted, site).and_then(|()| self.expect(a, wanted))
                    }
                    first => first.and_then(|()| self.expect(b, wanted)),
                };
            }
            (ExprKind::And(a, b) | ExprKind::Or(a, b), _) => {
                return match self.test(a) {
                    Ok(first) if first == wanted => Ok(()),
                    Err(Stop::Unsized(site)) if self.can_wait(a) => {
                        if self.cx.flip()? {
                            self.expect(a, wanted)
                        } else {
                            self.expect_early(b, wanted, site)
                        }
                    }
                    first => first.and_then(|_| self.expect(b, wanted)),
                };
            }
            (ExprKind::Binary(op, a, b), _) if op.is_test() => {
                self.comparison(*op, a, b, Some(wanted))?
            }
            (ExprKind::In(element, domain), true) => self.is_in(element, domain, true)?,
            (ExprKind::Is(subject, pattern), true) => {
                let value = self.lazy(subject)?;
                self.matches(pattern, &value, true)?
            }
            (ExprKind::Comprehension(Fold::All, element, clauses), true)
            | (ExprKind::Comprehension(Fold::Any, element, clauses), false)
                if !self.scope.can_fault(expr) =>
            {
                let code = Code::Clauses(clauses, element, Purpose::Demand);
                let demand: Body = &|eval, _| eval.expect(element, wanted).map(|()| true);
                return self.each(code, &mut Carried::new(), demand).map(drop);
            }
            (ExprKind::Comprehension(Fold::Any, element, clauses), true) => match self.test(expr) {
                Err(Stop::Unsized(_)) if self.can_wait(expr) => {
                    return self.some(clauses).and_then(|()| self.expect(element, true));
                }
                actual => actual?,
            },
            (ExprKind::If(condition, then, otherwise), _) => {
                let branch = if self.test(condition)? { then } else { otherwise };
                return self.expect(branch, wanted);
            }
            (ExprKind::Match(subject, arms), _) => {
                let arm = self.arm(subject, arms)?;
                return self.expect(arm, wanted);
            }
            (ExprKind::Call(function, arguments), _)
                if let Some(result) = self.scope.library.functions[function.0].formula() =>
            {
                return self.with_arguments(arguments, true, |eval| eval.expect(result, wanted));
            }
            _ => self.test(expr)?,
        };
        Stop::unless(actual == wanted)
    }

    /// Whether the operand after this one may go first, and so say how large a free collection is.
    fn can_wait(&self, operand: &Expr) -> bool {
        !binds(operand) && !self.scope.can_fault(operand)
    }

    /// A fault says nothing here, since the operand that was passed over may have prevented it.
    fn expect_early(&mut self, expr: &Expr, wanted: bool, site: Span) -> Flow {
        let outcome = self.expect(expr, wanted);
        if let Err(Stop::Fault(_)) = outcome { Err(Stop::Unsized(site)) } else { outcome }
    }

    /// Goes on only where a condition is false or faults. Each conjunct is a path of its own, which
    /// reads few slots.
    pub fn refute(&mut self, expr: &Expr) -> Flow {
        match &expr.kind {
            ExprKind::And(a, b) if !binds(a) => {
                let conjunct = if self.cx.flip()? { a } else { b };
                self.refute(conjunct)
            }
            ExprKind::Comprehension(Fold::All, element, clauses) => {
                self.some(clauses)?;
                self.refute(element)
            }
            _ => self.expect(expr, false),
        }
    }

    /// Evaluates a condition only for the faults that it may have.
    pub fn fault_in(&mut self, expr: &Expr) -> Flow {
        if self.scope.can_fault(expr) { self.test(expr).map(drop) } else { Ok(()) }
    }

    /// With `wanted`, the caller has no use for the valuations that give the other answer.
    fn comparison(
        &mut self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        wanted: Option<bool>,
    ) -> Flow<bool> {
        let a = &mut self.lazy(left);
        let (first, b) = (a.as_ref()?, &mut self.lazy(right));
        let second = b.as_ref()?;
        if let BinaryOp::Compare(how @ (Comparator::Equal | Comparator::NotEqual)) = op {
            let is_equal = how == Comparator::Equal;
            return Ok(self.cx.compare(first, second, wanted == Some(is_equal))? == is_equal);
        }
        let (a, b) = (self.cx.force_in(a)?, self.cx.force_in(b)?);
        let holds = |predicate| Truth::test(predicate, vec![a.clone(), b.clone()]);
        let (low, relation, high) = match op {
            BinaryOp::Compare(Comparator::Less) => (a, Relation::Less, b),
            BinaryOp::Compare(Comparator::LessOrEqual) => (a, Relation::AtMost, b),
            BinaryOp::Compare(Comparator::Greater) => (b, Relation::Less, a),
            BinaryOp::Compare(Comparator::GreaterOrEqual) => (b, Relation::AtMost, a),
            BinaryOp::Subset => return Ok(self.filter(a, b, false)?.children().is_empty()),
            BinaryOp::Contains => {
                return self.cx.branch(holds(Predicate::Contains));
            }
            BinaryOp::StartsWith => {
                return self.cx.branch(holds(Predicate::StartsWith));
            }
            _ => return self.cx.branch(holds(Predicate::EndsWith)),
        };
        match (wanted, relation) {
            (Some(false), Relation::Less) => {
                Ok(!self.relates(high, Relation::AtMost, low, true)?)
            }
            (Some(false), _) => Ok(!self.relates(high, Relation::Less, low, true)?),
            _ => self.relates(low, relation, high, wanted.is_some()),
        }
    }

    /// Forks on the order of two numbers, or two variants.
    #[inline]
    pub(super) fn relates(
        &mut self,
        low: &Value,
        relation: Relation,
        high: &Value,
        must: bool,
    ) -> Flow<bool> {
        match (low, high) {
            _ if let (Some(low), Some(high)) = (low.small(), high.small()) => {
                Ok(low < high || low == high && relation != Relation::Less)
            }
            (Value::Term(_), _) | (_, Value::Term(_)) => {
                self.cx.settle(Truth::relate(low, relation, high), must)
            }
            _ if relation == Relation::Less => Ok(low < high),
            _ => Ok(low <= high),
        }
    }

    fn is_in(&mut self, element: &Expr, domain: &Domain, must: bool) -> Flow<bool> {
        match domain {
            Domain::Range(start, end) => {
                let [value, start, end] =
                    [self.value(element)?, self.value(start)?, self.value(end)?];
                self.cx.is_between(&value, &start, &end, must)
            }
            Domain::Type(ty) => {
                let value = self.lazy(element)?;
                Ok(self.cx.narrow(&value, ty)?.is_some())
            }
            Domain::Collection(collection) => self.contains(collection, element, must),
        }
    }

    /// Forks on whether a value matches, and binds the pattern's names.
    pub fn matches(&mut self, pattern: &Pattern, value: &Value, must: bool) -> Flow<bool> {
        match pattern {
            Pattern::Any => Ok(true),
            Pattern::Bind(Name::Local(index)) if let Some(n) = value.small() => {
                self.set_local(*index, Value::int(n));
                Ok(true)
            }
            Pattern::Bind(name) => self.bind(*name, value.clone()).map(|()| true),
            Pattern::Equal(expr) => {
                let expected = self.lazy(expr)?;
                self.cx.compare(value, &expected, must)
            }
            Pattern::Record(..) if matches!(value, Value::Free(_)) => {
                let value = self.cx.force(value.clone())?;
                self.matches(pattern, &value, must)
            }
            Pattern::Record(variant, fields) => {
                if value.variant() != Some(*variant) {
                    return Ok(false);
                }
                for (field, child) in fields.iter().zip(value.children()) {
                    if !self.matches(field, child, must)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }

    /// The first arm of a `match` that matches.
    pub(super) fn arm<'e, T>(&mut self, subject: &Expr, arms: &'e [(Pattern, T)]) -> Flow<&'e T> {
        let value = self.lazy(subject);
        let value = value.as_ref()?;
        for (pattern, arm) in arms {
            if self.matches(pattern, value, false)? {
                return Ok(arm);
            }
        }
        Err(Stop::fault("no arm matches", subject.span))
    }
}

/// Whether a condition may bind names for what follows it.
fn binds(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Is(..) => true,
        ExprKind::And(a, b) => binds(a) || binds(b),
        ExprKind::Unary(UnaryOp::Not, operand) => binds(operand),
        _ => false,
    }
}

//! Which expressions cannot fault, so that skipping them changes nothing.

use std::ops::Range;

use super::Scope;
use crate::model::{BinaryOp, Clause, Domain, Expr, ExprKind, Fold, Name, Pattern, Type, UnaryOp};

/// How far to follow calls. It also ends the look into a recursive function.
const MOST_CALLS: u32 = 3;

/// What the enclosing `for` clauses say of their variables.
struct Bound<'e> {
    name: Name,
    domain: &'e Domain,
    outer: Option<&'e Bound<'e>>,
}

impl Scope {
    /// Errs on the side of `true`.
    pub fn can_fault(&self, expr: &Expr) -> bool {
        self.faults(expr, None, 0)
    }

    fn faults(&self, expr: &Expr, bound: Option<&Bound>, calls: u32) -> bool {
        let is_within = |e: &Expr, outer: Range<i128>| {
            self.span_of(e, bound)
                .is_some_and(|inner| outer.start <= inner.start && inner.end <= outer.end)
        };
        let faults_itself = match &expr.kind {
            ExprKind::Narrow(operand) => {
                !matches!(&expr.ty, Type::Range(range) if is_within(operand, (**range).clone()))
            }
            ExprKind::Index(whole, index) => match &whole.ty {
                Type::Array(_, len) => !is_within(index, 0..*len as i128),
                Type::Map(..) => !is_key_of(index, whole, bound),
                _ => !self.is_position_in(index, whole, bound),
            },
            ExprKind::Binary(
                BinaryOp::Divide | BinaryOp::Quotient | BinaryOp::Remainder,
                _,
                divisor,
            ) => !is_within(divisor, 1..i128::MAX),
            ExprKind::Slice(..) | ExprKind::Unary(UnaryOp::Last | UnaryOp::Unwrap, _) => true,
            ExprKind::Collection(_) => matches!(expr.ty, Type::Map(..)),
            ExprKind::Call(function, _) => {
                let result =
                    self.library.functions[function.0].formula().filter(|_| calls < MOST_CALLS);
                result.is_none_or(|result| self.faults(result, None, calls + 1))
            }
            ExprKind::Comprehension(fold, element, clauses) => {
                return matches!(fold, Fold::Min | Fold::Max)
                    || matches!(expr.ty, Type::Map(..))
                    || self.clauses_fault(clauses, element, bound, calls);
            }
            _ => false,
        };
        let mut faults = faults_itself;
        expr.each_part(&mut |part| faults = faults || self.faults(part, bound, calls));
        faults
    }

    fn clauses_fault(
        &self,
        clauses: &[Clause],
        element: &Expr,
        outer: Option<&Bound>,
        calls: u32,
    ) -> bool {
        match clauses {
            [] => self.faults(element, outer, calls),
            [Clause::If(condition), rest @ ..] => {
                self.faults(condition, outer, calls)
                    || self.clauses_fault(rest, element, outer, calls)
            }
            [Clause::For(pattern, domain), rest @ ..] => {
                let mut faults = false;
                domain.each_part(&mut |part| faults |= self.faults(part, outer, calls));
                let bound = match pattern {
                    Pattern::Bind(name) => Some(Bound { name: *name, domain, outer }),
                    _ => None,
                };
                faults || self.clauses_fault(rest, element, bound.as_ref().or(outer), calls)
            }
        }
    }

    /// Whether `index` runs through some of `0..sequence.len()`.
    fn is_position_in(&self, index: &Expr, sequence: &Expr, bound: Option<&Bound>) -> bool {
        let Some(Domain::Range(start, end)) = domain_of(index, bound) else { return false };
        matches!(&end.kind, ExprKind::Unary(UnaryOp::Len, whole) if is_same_place(whole, sequence))
            && self.span_of(start, bound).is_some_and(|span| span.start >= 0)
    }

    /// A range that holds every value of an integer expression.
    fn span_of(&self, expr: &Expr, bound: Option<&Bound>) -> Option<Range<i128>> {
        let exactly = |n: i64| Some(n.into()..i128::from(n) + 1);
        match (&expr.kind, &expr.ty) {
            (ExprKind::Integer(n), _) => exactly(*n),
            (ExprKind::Constant(id), _) => exactly(self.library.constants[id.0].1.get()?.small()?),
            (_, Type::Range(range)) => Some((**range).clone()),
            (ExprKind::Binary(BinaryOp::Remainder, _, divisor), _) => self
                .span_of(divisor, bound)
                .filter(|span| span.start > 0)
                .map(|span| 0..span.end - 1),
            _ => match domain_of(expr, bound)? {
                Domain::Range(start, end) => {
                    Some(self.span_of(start, bound)?.start..self.span_of(end, bound)?.end - 1)
                }
                _ => None,
            },
        }
    }
}

fn domain_of<'e>(expr: &Expr, bound: Option<&'e Bound<'e>>) -> Option<&'e Domain> {
    let ExprKind::Variable(name) = expr.kind else { return None };
    std::iter::successors(bound, |bound| bound.outer)
        .find(|bound| bound.name == name)
        .map(|bound| bound.domain)
}

/// Whether `key` runs through `map.keys()`.
fn is_key_of(key: &Expr, map: &Expr, bound: Option<&Bound>) -> bool {
    let Some(Domain::Collection(Expr { kind: ExprKind::Unary(UnaryOp::Keys, source), .. })) =
        domain_of(key, bound)
    else {
        return false;
    };
    is_same_place(source, map)
}

fn is_same_place(a: &Expr, b: &Expr) -> bool {
    match (&a.kind, &b.kind) {
        (ExprKind::Variable(a), ExprKind::Variable(b)) => a == b,
        (ExprKind::Field(a, i), ExprKind::Field(b, j)) => i == j && is_same_place(a, b),
        (ExprKind::Index(a, i), ExprKind::Index(b, j)) => {
            is_same_place(a, b) && is_same_place(i, j)
        }
        _ => false,
    }
}

//! Expressions. A hint flows down to tell what `[]`, `{}`, `None` and a variant's name mean; the
//! type that flows back up is compared with what is expected.

use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::context::{Context, Scope, Storage};
use super::failure::{Checked, fail, mismatch};
use super::types::limited;
use crate::model::{BinaryOp, Comparator, Expr, ExprKind, Fold, Model, Type, UnaryOp};
use crate::syntax::tree::{self, Brackets, ExprKind as Written};
use crate::syntax::{Span, code};

impl Expr {
    pub(super) fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr { kind, ty, span }
    }

    pub(super) fn integer(value: i64, span: Span) -> Expr {
        Expr::new(ExprKind::Integer(value), Type::Int, span)
    }

    pub(super) fn unary(op: UnaryOp, operand: Expr, ty: Type, span: Span) -> Expr {
        Expr::new(ExprKind::Unary(op, operand.into()), ty, span)
    }

    pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr, ty: Type, span: Span) -> Expr {
        Expr::new(ExprKind::Binary(op, left.into(), right.into()), ty, span)
    }

    pub(super) fn comparison(left: Expr, how: Comparator, right: Expr, span: Span) -> Expr {
        Expr::binary(BinaryOp::Compare(how), left, right, Type::Bool, span)
    }

    pub(super) fn successor(self) -> Expr {
        let span = self.span;
        Expr::binary(BinaryOp::Add, self, Expr::integer(1, span), Type::Int, span)
    }

    /// Fails unless this may stand where `ty` is expected.
    pub(super) fn fitted(self, ty: &Type) -> Checked<Expr> {
        if !self.ty.fits(ty) {
            return mismatch(&format!("`{ty}`"), &self);
        }
        refuse_quotient(&self, ty)?;
        Ok(self)
    }

    /// Adds the test of `ty`'s ranges and capacities, if one is needed.
    pub(super) fn narrowed(self, ty: &Type) -> Expr {
        if self.ty.lies_within(ty) {
            return self;
        }
        let span = self.span;
        Expr::new(ExprKind::Narrow(self.into()), ty.clone(), span)
    }
}

impl Context<'_, '_> {
    pub fn check(&mut self, written: &tree::Expr, ty: &Type) -> Checked<Expr> {
        self.infer(written, Some(ty))?.fitted(ty)
    }

    /// A value that is stored, passed or returned.
    pub fn store(&mut self, written: &tree::Expr, ty: &Type) -> Checked<Expr> {
        Ok(self.check(written, ty)?.narrowed(ty))
    }

    /// The value of a name, which has exactly the declared type if there is one.
    pub fn value(&mut self, written: &tree::Expr, declared: Option<&Type>) -> Checked<Expr> {
        match declared {
            Some(ty) => Ok(Expr { ty: ty.clone(), ..self.store(written, ty)? }),
            None => self.infer(written, None),
        }
    }

    pub fn infer(&mut self, written: &tree::Expr, hint: Option<&Type>) -> Checked<Expr> {
        self.deeper(|this| this.expression(written, hint))
    }

    fn expression(&mut self, written: &tree::Expr, hint: Option<&Type>) -> Checked<Expr> {
        let span = written.span;
        match &*written.kind {
            Written::Bool(value) => Ok(Expr::new(ExprKind::Bool(*value), Type::Bool, span)),
            Written::Integer(value) => Ok(number(value.clone().into(), Type::Int, hint, span)),
            Written::Decimal(value) => Ok(number(value.clone(), Type::Real, None, span)),
            Written::String(text) => {
                Ok(Expr::new(ExprKind::String(text.as_str().into()), Type::String, span))
            }
            Written::Any | Written::Binder(_) | Written::Range(_) => no_value(written),
            Written::Path(path) => self.path(path, hint, span),
            Written::Call(path, arguments) => self.call(path, arguments, hint, span),
            Written::Tuple(fields) => self.tuple(fields, hint, span),
            Written::Collection(brackets, elements) => {
                self.collection(*brackets, elements, hint, span)
            }
            Written::Comprehension(brackets, element, clauses) => {
                self.comprehension(*brackets, element, clauses, hint, span)
            }
            Written::Fold(path, element, clauses) => self.fold(path, element, clauses, span),
            Written::Repeat(element, len) => self.repeat(element, len, hint, span),
            Written::Field(base, name) => self.field(base, name, span),
            Written::Method(receiver, name, arguments) => {
                self.method(receiver, name, arguments, span)
            }
            Written::At(machine, location) => self.at(machine.as_ref(), location, span),
            Written::Index(base, index) => self.index(base, index, span),
            Written::Slice(base, start, end, inclusive) => {
                self.slice(base, start.as_ref(), end.as_ref(), *inclusive, span)
            }
            Written::Not(operand) => self.not(operand, span),
            Written::Negate(operand) => self.negate(operand, hint, span),
            Written::Binary(operator, left, right) => {
                self.binary(*operator, left, right, hint, span)
            }
            Written::In(element, container) => self.membership(element, container, span),
            Written::Is(..) | Written::And(_) => {
                self.scoped(|this| this.condition(written, Storage::Local))
            }
            Written::Or(operands) => self.disjunction(operands),
            Written::Implies(premise, conclusion) => self.implication(premise, conclusion, span),
            Written::If(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, hint, span)
            }
            Written::Match(subject, arms) => self.selection(subject, arms, hint, span),
        }
    }

    fn tuple(&mut self, written: &[tree::Expr], hint: Option<&Type>, span: Span) -> Checked<Expr> {
        let hints = hint.map(Type::arguments).unwrap_or_default();
        let fields = (written.iter().enumerate())
            .map(|(index, field)| self.infer(field, hints.get(index)))
            .collect::<Checked<Vec<_>>>()?;
        let ty = Type::Tuple(fields.iter().map(|field| field.ty.clone()).collect());
        Ok(Expr::new(ExprKind::Record(0, fields), limited(ty, span)?, span))
    }

    fn conditional(
        &mut self,
        condition: &tree::Expr,
        then: &tree::Expr,
        otherwise: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        let (condition, guarded) = self
            .scoped(|this| Ok((this.condition(condition, Storage::Local)?, this.scope.clone())))?;
        let (branches, ty) =
            self.peers(vec![(then, guarded), (otherwise, self.scope.clone())], hint)?;
        let [then, otherwise] = pair(branches);
        Ok(Expr::new(ExprKind::If(condition.into(), then.into(), otherwise.into()), ty, span))
    }

    fn selection(
        &mut self,
        subject: &tree::Expr,
        arms: &[(tree::Expr, tree::Expr)],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        let subject = self.infer(subject, None)?;
        let (mut patterns, mut values) = (Vec::new(), Vec::new());
        for (pattern, value) in arms {
            self.scoped(|this| {
                patterns.push(this.pattern(pattern, &subject.ty, Storage::Local)?);
                values.push((value, this.scope.clone()));
                Ok(())
            })?;
        }
        self.expect_exhaustive(&patterns, &subject)?;
        let (values, ty) = self.peers(values, hint)?;
        let arms = patterns.into_iter().zip(values).collect();
        Ok(Expr::new(ExprKind::Match(subject.into(), arms), ty, span))
    }

    /// Two operands that must have a common type, and that type.
    pub fn operands(
        &mut self,
        left: &tree::Expr,
        right: &tree::Expr,
        hint: Option<&Type>,
    ) -> Checked<([Expr; 2], Type)> {
        let (operands, ty) =
            self.peers(vec![(left, self.scope.clone()), (right, self.scope.clone())], hint)?;
        Ok((pair(operands), ty))
    }

    /// Expressions that must have a common type, and that type. The clearer ones guide the others.
    pub fn peers(
        &mut self,
        written: Vec<(&tree::Expr, Scope)>,
        hint: Option<&Type>,
    ) -> Checked<(Vec<Expr>, Type)> {
        let mut written = Vec::from_iter(written.into_iter().enumerate());
        written.sort_by_cached_key(|(_, (expr, _))| self.vagueness(expr));
        let (mut checked, mut common) = (Vec::new(), Type::unknown());
        for (position, (expr, scope)) in written {
            let guide = hint.and_then(|hint| hint.join(&common)).unwrap_or_else(|| common.clone());
            let expr = self.within(scope, |this| this.infer(expr, Some(&guide)))?;
            let Some(joined) = common.join(&expr.ty) else {
                return mismatch(&format!("`{}`", common.widened()), &expr);
            };
            common = joined;
            checked.push((position, expr));
        }
        checked.sort_by_key(|(position, _)| *position);
        let fitted = checked.into_iter().map(|(_, expr)| expr.fitted(&common));
        Ok((fitted.collect::<Checked<_>>()?, common))
    }

    pub fn vagueness(&self, written: &tree::Expr) -> Vagueness {
        let most = |parts: &mut dyn Iterator<Item = &tree::Expr>| {
            parts.map(|part| self.vagueness(part)).max().unwrap_or(Vagueness::Vague)
        };
        match &*written.kind {
            Written::Path(path) | Written::Call(path, _) if self.is_ambiguous(path) => {
                Vagueness::Vague
            }
            Written::Path(path) if &*path.name.text == "None" => Vagueness::Vague,
            Written::Call(path, arguments) if &*path.name.text == "Some" => {
                most(&mut arguments.iter().map(|argument| &argument.value))
            }
            Written::Collection(Brackets::List, parts) => {
                most(&mut parts.iter()).max(Vagueness::List)
            }
            Written::Collection(_, parts) | Written::Tuple(parts) => most(&mut parts.iter()),
            Written::Repeat(element, _) | Written::Comprehension(_, element, _) => {
                self.vagueness(element)
            }
            Written::If(_, then, otherwise) => self.vagueness(then).min(self.vagueness(otherwise)),
            Written::Match(_, arms) => (arms.iter().map(|(_, value)| self.vagueness(value)).min())
                .unwrap_or(Vagueness::Vague),
            _ => Vagueness::Clear,
        }
    }
}

/// How much an expression's type depends on a hint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vagueness {
    Clear,
    /// It holds `[a, b]`, which is a sequence unless an array is expected.
    List,
    Vague,
}

fn pair(two: Vec<Expr>) -> [Expr; 2] {
    two.try_into().expect("two expressions were given")
}

/// An integer takes the type of an expected range that holds it, and so needs no narrowing.
pub fn number(value: BigRational, ty: Type, hint: Option<&Type>, span: Span) -> Expr {
    let Some(small) = value.is_integer().then(|| value.numer().to_i64()).flatten() else {
        return Expr::new(ExprKind::Number(value), ty, span);
    };
    let range =
        hint.filter(|hint| matches!(hint, Type::Range(range) if range.contains(&small.into())));
    Expr::new(ExprKind::Integer(small), range.cloned().unwrap_or(ty), span)
}

/// What a constant's name stands for; any other expression as it is.
pub fn spelled_out<'m>(mut value: &'m Expr, model: &'m Model) -> &'m Expr {
    loop {
        match &value.kind {
            ExprKind::Constant(id) => value = &model.constants[id.0].value,
            ExprKind::Narrow(operand) => value = operand,
            _ => return value,
        }
    }
}

fn no_value<T>(written: &tree::Expr) -> Checked<T> {
    let (message, hint) = match *written.kind {
        Written::Any => {
            ("`_` is not a value", "it stands only in a pattern or for an action's argument")
        }
        Written::Binder(_) => {
            ("`?` binds only the values of an action in a behaviour", "write the name alone")
        }
        _ => ("a range is not a value", "it stands after `in`; `[i for i in a..b]` lists it"),
    };
    fail(code::MISPLACED, written.span, message, hint)
}

/// Refuses `1 / 2` where it would become the `real` 0.
fn refuse_quotient(value: &Expr, target: &Type) -> Checked<()> {
    if value.ty == *target || target.is_integer() {
        return Ok(());
    }
    let item = || target.element().unwrap_or_else(|| target.clone());
    match &value.kind {
        ExprKind::Binary(BinaryOp::Quotient, ..) => {
            let message =
                "this divides two integers and drops the remainder, but a `real` is expected";
            let hint = "make one side real, as in `1.0 * a / b`, or say `floor(a / b)`";
            fail(code::INTEGER_QUOTIENT, value.span, message, hint)
        }
        ExprKind::Binary(
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Min | BinaryOp::Max,
            left,
            right,
        )
        | ExprKind::If(_, left, right) => {
            refuse_quotient(left, target).and(refuse_quotient(right, target))
        }
        ExprKind::Unary(UnaryOp::Negate | UnaryOp::Abs, part)
        | ExprKind::Comprehension(Fold::Sum | Fold::Min | Fold::Max, part, _) => {
            refuse_quotient(part, target)
        }
        ExprKind::Match(_, arms) => {
            arms.iter().try_for_each(|(_, value)| refuse_quotient(value, target))
        }
        ExprKind::Collection(parts) => {
            parts.iter().try_for_each(|part| refuse_quotient(part, &item()))
        }
        ExprKind::Repeat(part, _) | ExprKind::Comprehension(Fold::Collect, part, _) => {
            refuse_quotient(part, &item())
        }
        ExprKind::Record(_, fields) => (fields.iter().zip(target.arguments()))
            .try_for_each(|(field, target)| refuse_quotient(field, target)),
        _ => Ok(()),
    }
}

//! Collection literals, comprehensions, and what `in` ranges over.

use super::context::{Context, Storage};
use super::expressions::Vagueness;
use super::failure::{Checked, fail, mismatch, unknown};
use super::types::limited;
use crate::model::{Clause, Domain, Expr, ExprKind, Fold, Name, Pattern, Type};
use crate::syntax::tree::{self, Brackets, ExprKind as Written};
use crate::syntax::{Span, code};

const FOLDS: [(&str, Fold); 6] = [
    ("all", Fold::All),
    ("any", Fold::Any),
    ("count", Fold::Count),
    ("sum", Fold::Sum),
    ("min", Fold::Min),
    ("max", Fold::Max),
];

/// Whether the order in which a domain gives its items matters.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Needed,
    Free,
}

impl Context<'_, '_> {
    pub fn collection(
        &mut self,
        brackets: Brackets,
        written: &[tree::Expr],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        let expected = hint.and_then(Type::element);
        let elements = written.iter().map(|element| (element, self.scope.clone()));
        let (elements, item) = self.peers(elements.collect(), expected.as_ref())?;
        let ty = match (brackets, hint) {
            (Brackets::List, Some(ty @ (Type::Seq(..) | Type::Array(_, 0))))
            | (Brackets::Set, Some(ty @ (Type::Set(..) | Type::Map(..))))
                if elements.is_empty() =>
            {
                ty.clone()
            }
            (Brackets::List, Some(Type::Array(..))) => Type::Array(item.into(), elements.len()),
            _ => collection_type(brackets, item),
        };
        Ok(Expr::new(ExprKind::Collection(elements), limited(ty, span)?, span))
    }

    pub fn repeat(
        &mut self,
        element: &tree::Expr,
        len: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        let element = self.infer(element, hint.and_then(Type::element).as_ref())?;
        let len = self.count(len)?;
        let ty = limited(Type::Array(element.ty.clone().into(), len), span)?;
        Ok(Expr::new(ExprKind::Repeat(element.into(), len), ty, span))
    }

    pub fn comprehension(
        &mut self,
        brackets: Brackets,
        element: &tree::Expr,
        clauses: &[tree::Clause],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        self.scoped(|this| {
            let order = if brackets == Brackets::List { Order::Needed } else { Order::Free };
            let clauses = this.clauses(clauses, order)?;
            let element = this.infer(element, hint.and_then(Type::element).as_ref())?;
            let ty = limited(collection_type(brackets, element.ty.clone()), span)?;
            Ok(Expr::new(ExprKind::Comprehension(Fold::Collect, element.into(), clauses), ty, span))
        })
    }

    pub fn fold(
        &mut self,
        path: &tree::Path,
        element: &tree::Expr,
        clauses: &[tree::Clause],
        span: Span,
    ) -> Checked<Expr> {
        let Some(&(_, fold)) =
            FOLDS.iter().find(|(name, _)| path.owner.is_none() && **name == *path.name.text)
        else {
            let advice = "use `all`, `any`, `count`, `sum`, `min` or `max`, or pass a list: `f([… for x in c])`";
            return unknown("comprehension", &path.name, FOLDS.map(|(name, _)| name), advice);
        };
        self.scoped(|this| {
            let clauses = this.clauses(clauses, Order::Free)?;
            let element = match fold {
                Fold::All | Fold::Any | Fold::Count => this.check(element, &Type::Bool)?,
                _ => this.numeric(element)?,
            };
            let ty = if fold == Fold::Count { Type::Int } else { element.ty.widened() };
            Ok(Expr::new(ExprKind::Comprehension(fold, element.into(), clauses), ty, span))
        })
    }

    fn clauses(&mut self, written: &[tree::Clause], order: Order) -> Checked<Vec<Clause>> {
        let clauses = written.iter().map(|clause| match clause {
            tree::Clause::If(condition) => {
                Ok(Clause::If(self.condition(condition, Storage::Local)?))
            }
            tree::Clause::For(pattern, domain) => {
                let (domain, item) = self.domain(domain, order)?;
                Ok(Clause::For(self.item_pattern(pattern, &item, Storage::Local)?, domain))
            }
        });
        clauses.collect()
    }

    /// A domain that can be listed, and the type of its items.
    pub fn domain(&mut self, written: &tree::Expr, order: Order) -> Checked<(Domain, Type)> {
        let (domain, item) = self.any_domain(written, None)?;
        match &domain {
            Domain::Type(ty) if ty.cardinality().is_none() => {
                let message = format!("`{ty}` has infinitely many values");
                let hint = "use a range or a collection, or take any one value with `choose x: T`";
                fail(code::DOMAIN, written.span, message, hint)
            }
            Domain::Collection(Expr { ty: ty @ (Type::Set(..) | Type::Map(..)), .. })
                if order == Order::Needed =>
            {
                let message = format!("`{ty}` has no order to go through");
                let hint = "use a sequence, `choose`, `{… for …}` or `all(… for …)`, or go through a finite type and test with `in`";
                fail(code::DOMAIN, written.span, message, hint)
            }
            _ => Ok((domain, item)),
        }
    }

    pub fn any_domain(
        &mut self,
        written: &tree::Expr,
        hint: Option<&Type>,
    ) -> Checked<(Domain, Type)> {
        if let Written::Range(range) = &*written.kind {
            let start = self.check(&range.start, &Type::Int)?;
            let end = self.end(&range.end, range.inclusive)?;
            return Ok((Domain::Range(start, end), Type::Int));
        }
        if let Some(name) =
            written.as_name().filter(|name| !self.is_value(&name.text) && self.is_type(&name.text))
        {
            let ty = self.named_type(name)?;
            return Ok((Domain::Type(ty.clone()), ty));
        }
        let collection = self.infer(written, hint)?;
        match collection.ty.element() {
            Some(item) => Ok((Domain::Collection(collection), item)),
            None if collection.ty == Type::String => {
                let hint = "use `.contains(part)`, or go through `0..text.len()`";
                fail(code::TYPE_MISMATCH, written.span, "a string is not a collection", hint)
            }
            None => mismatch("a range, a collection or a type's name", &collection),
        }
    }

    /// The exclusive end of a range or slice.
    pub fn end(&mut self, written: &tree::Expr, inclusive: bool) -> Checked<Expr> {
        let end = self.check(written, &Type::Int)?;
        Ok(if inclusive { end.successor() } else { end })
    }

    pub fn membership(
        &mut self,
        element: &tree::Expr,
        container: &tree::Expr,
        span: Span,
    ) -> Checked<Expr> {
        let is_led_by_element = self.vagueness(element) == Vagueness::Clear;
        let early = is_led_by_element.then(|| self.infer(element, None)).transpose()?;
        let hint = early.as_ref().map(|element| Type::Seq(element.ty.clone().into(), None));
        let (domain, mut member) = self.any_domain(container, hint.as_ref())?;
        if let Domain::Collection(Expr { ty: Type::Map(entry, _), .. }) = &domain {
            member = entry[0].clone();
        }
        let element = early.map_or_else(|| self.infer(element, Some(&member)), Ok)?;
        let common = match &domain {
            Domain::Type(ty) if ty.cardinality().is_none() => {
                let hint = "test against a range, a collection or a finite type";
                return fail(
                    code::DOMAIN,
                    container.span,
                    format!("`{ty}` has infinitely many values"),
                    hint,
                );
            }
            Domain::Collection(_) => member.join(&element.ty).unwrap_or(member),
            _ => member,
        };
        Ok(Expr::new(
            ExprKind::In(element.fitted(&common)?.into(), domain.into()),
            Type::Bool,
            span,
        ))
    }

    /// The domain's items as a sequence, or as a set if they have no order.
    pub fn listed(&self, domain: Domain, item: &Type, span: Span) -> Expr {
        let brackets = match domain {
            Domain::Collection(list @ Expr { ty: Type::Seq(..) | Type::Set(..), .. }) => {
                return list;
            }
            Domain::Collection(Expr { ty: Type::Map(..), .. }) => Brackets::Set,
            _ => Brackets::List,
        };
        let each = Name::Local(self.scope.locals);
        let element = Expr::new(ExprKind::Variable(each), item.clone(), span);
        let clauses = vec![Clause::For(Pattern::Bind(each), domain)];
        let kind = ExprKind::Comprehension(Fold::Collect, element.into(), clauses);
        Expr::new(kind, collection_type(brackets, item.clone()), span)
    }
}

fn collection_type(brackets: Brackets, item: Type) -> Type {
    match (brackets, item.arguments()) {
        (Brackets::Map, [key, value]) => Type::Map([key.clone(), value.clone()].into(), None),
        (Brackets::List, _) => Type::Seq(item.into(), None),
        _ => Type::Set(item.into(), None),
    }
}

//! Running through a domain, for comprehensions and `choose`.

use super::Eval;
use super::expr::add;
use super::footprint::{Code, Purpose};
use super::loops::Carried;
use super::place::Found;
use crate::logic::Value;
use crate::machine::{Flow, Stop};
use crate::model::{Clause, Domain, Expr, Fold, Pattern, Type};

/// What a comprehension does with each binding. It says whether to go on.
pub(super) type Body<'b> = &'b dyn Fn(&mut Eval, &mut Carried) -> Flow<bool>;

impl<'a> Eval<'a> {
    /// Goes on with each element of a domain that the pattern might match.
    pub(super) fn some_element(&mut self, pattern: &Pattern, domain: &Domain) -> Flow<Value> {
        match domain {
            Domain::Range(start, end) => {
                let (start, end) = (self.value(start)?, self.value(end)?);
                let holds_handles = |count: i64| {
                    let first = start.small().map(i128::from);
                    first.is_some_and(|n| self.cx.handles.are_within(&(n..n + i128::from(count))))
                };
                match add(&end, &start, -1).small() {
                    Some(count) if count <= Type::SMALL_RANGE as i64 && !holds_handles(count) => {
                        Ok(add(&start, &Value::int(self.cx.pick(count.max(0) as usize)? as i64), 1))
                    }
                    _ => self.cx.between(&start, &end),
                }
            }
            Domain::Type(ty) => self.cx.free(ty),
            Domain::Collection(_) => {
                let elements = self.elements(domain, None)?;
                let might_match = |at: usize| match (pattern, elements.set_key(at)) {
                    (Pattern::Record(variant, _), Some(key)) => key.variant() == Some(*variant),
                    _ => true,
                };
                let at = self.cx.pick_where(elements.places().unwrap_or(0), might_match)?;
                self.element(&elements, at).ok_or(Stop::Blocked)
            }
        }
    }

    /// Runs the body for each binding that the code's clauses give. Gives whether it never stopped.
    pub(super) fn each(&mut self, code: Code, carried: &mut Carried, body: Body) -> Flow<bool> {
        let Code::Clauses([clause, rest @ ..], element, purpose) = code else {
            return body(self, carried);
        };
        let rest = Code::Clauses(rest, element, purpose);
        match clause {
            Clause::If(condition) => Ok(!self.test(condition)? || self.each(rest, carried, body)?),
            Clause::For(pattern, domain) => {
                let elements = self.elements(domain, None)?;
                self.run_loop(code, elements, carried, &|eval, element, carried| {
                    Ok(!eval.matches(pattern, element, false)? || eval.each(rest, carried, body)?)
                })
            }
        }
    }

    /// Goes on with each binding that the clauses give. Concrete elements stay concrete.
    pub(super) fn some(&mut self, clauses: &[Clause]) -> Flow {
        for clause in clauses {
            match clause {
                Clause::If(condition) => self.expect(condition, true)?,
                Clause::For(pattern, domain) => {
                    let element = self.some_listed(pattern, domain)?;
                    Stop::unless(self.matches(pattern, &element, true)?)?;
                }
            }
        }
        Ok(())
    }

    fn some_listed(&mut self, pattern: &Pattern, domain: &Domain) -> Flow<Value> {
        let (start, end) = match domain {
            Domain::Range(start, end) => (self.value(start)?, self.value(end)?),
            Domain::Type(Type::Range(range)) => {
                (Value::Num(range.start.into()), Value::Num(range.end.into()))
            }
            Domain::Type(ty) => {
                let mut values = self.cx.values_of(ty)?;
                return Ok(values.swap_remove(self.cx.pick(values.len())?));
            }
            Domain::Collection(_) => return self.some_element(pattern, domain),
        };
        match add(&end, &start, -1).small().and_then(|count| u16::try_from(count.max(0)).ok()) {
            Some(count) => Ok(add(&start, &Value::int(self.cx.pick(count.into())? as i64), 1)),
            None => self.cx.between(&start, &end),
        }
    }

    /// How many elements a set or map has that has a slot for each key.
    pub(super) fn size(&mut self, collection: Found<'a>, expr: &Expr) -> Flow<Value> {
        let (elements, mut count) = (self.elements_of(collection)?, Carried::from([Value::int(0)]));
        self.run_loop(Code::Size(expr), elements, &mut count, &|_, _, count| {
            count[0] = add(&count[0], &Value::int(1), 1);
            Ok(true)
        })?;
        Ok(count.swap_remove(0))
    }

    pub(super) fn fold(
        &mut self,
        fold: Fold,
        element: &Expr,
        clauses: &[Clause],
        expr: &Expr,
    ) -> Flow<Value> {
        if let Fold::All | Fold::Any = fold {
            let decisive = fold == Fold::Any;
            return Ok(Value::Bool(self.some_is(decisive, element, clauses, expr)? == decisive));
        }
        // The elements so far, or their total.
        let mut found = Carried::new();
        found.extend(matches!(fold, Fold::Count | Fold::Sum).then(|| Value::int(0)));
        self.each(Code::Clauses(clauses, element, Purpose::Value), &mut found, &|eval, found| {
            let value = match fold {
                Fold::Count => Value::int(eval.test(element)?.into()),
                Fold::Collect => eval.lazy(element)?,
                _ => eval.value(element)?,
            };
            let value = match if fold == Fold::Collect { None } else { found.pop() } {
                None => value,
                Some(sum) if matches!(fold, Fold::Count | Fold::Sum) => add(&sum, &value, 1),
                Some(best) => eval.extreme(best, value, fold == Fold::Max)?,
            };
            found.push(value);
            Ok(true)
        })?;
        match fold {
            Fold::Collect => {
                let collection = self.collect(found.into_vec(), &expr.ty, expr.span)?;
                self.within_limits(collection)
            }
            _ => found.pop().ok_or_else(|| Stop::fault("`min` or `max` of nothing", expr.span)),
        }
    }

    /// Whether some element has the `decisive` value.
    fn some_is(
        &mut self,
        decisive: bool,
        element: &Expr,
        clauses: &[Clause],
        expr: &Expr,
    ) -> Flow<bool> {
        let code = Code::Clauses(clauses, element, Purpose::Value);
        let goes_on: Body = &|eval, _| Ok(eval.test(element)? != decisive);
        let found = !self.each(code, &mut Carried::new(), goes_on)?;
        if found && self.scope.can_fault(expr) {
            self.fault_in_any(element, clauses)?;
        }
        Ok(found)
    }

    /// The elements after the decisive one matter only if they fault, so they do not fork.
    fn fault_in_any(&mut self, element: &Expr, clauses: &[Clause]) -> Flow {
        let code = Code::Clauses(clauses, element, Purpose::Faults);
        let all = |eval: &mut Eval| {
            eval.each(code, &mut Carried::new(), &|eval, _| eval.test(element).map(|_| true))
        };
        let fault_of = |outcome: Flow<bool>| match outcome {
            Err(Stop::Fault(fault)) => Ok(Some(fault)),
            other => other.map(|_| None),
        };
        let fault = match self.nested(|cx, run| cx.first_case(run), |eval| fault_of(all(eval)))? {
            Some(only) if only.atoms.is_empty() => only.value,
            _ => self.nested(
                |cx, run| cx.find(run),
                |eval| {
                    let outcome = eval.some(clauses).and_then(|()| eval.test(element));
                    fault_of(outcome)?.ok_or(Stop::Blocked)
                },
            )?,
        };
        fault.map_or(Ok(()), |fault| Err(Stop::Fault(fault)))
    }
}

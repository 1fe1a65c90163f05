//! Whether values are equal, or within a range or type. Either may decide a free value.

use super::{Cx, Flow, Stop};
use crate::logic::{Kind, Num, Op, Relation, Sort, Truth, Value};
use crate::model::Type;

impl Cx {
    /// Forks on which element, if any, is the first whose `key` equals the wanted one.
    pub fn position(
        &mut self,
        elements: &[Value],
        wanted: &Value,
        key: fn(&Value) -> &Value,
    ) -> Flow<Option<usize>> {
        if let Some(at) = elements.iter().position(|element| key(element) == wanted) {
            return Ok(Some(at));
        }
        let is_concrete = wanted.is_concrete();
        for (at, element) in elements.iter().enumerate() {
            if !(is_concrete && key(element).is_concrete()) && self.equal(key(element), wanted)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Forks on whether two values are equal.
    #[inline]
    pub fn equal(&mut self, a: &Value, b: &Value) -> Flow<bool> {
        self.compare(a, b, false)
    }

    /// Goes on only where two values are equal.
    pub fn unify(&mut self, a: &Value, b: &Value) -> Flow {
        Stop::unless(self.compare(a, b, true)?)
    }

    /// With `must`, the caller has no use for the valuations in which they differ.
    #[inline]
    pub fn compare(&mut self, a: &Value, b: &Value, must: bool) -> Flow<bool> {
        let is_atomic = |v: &Value| !matches!(v, Value::Free(_) | Value::Term(_) | Value::Node(..));
        if is_atomic(a) && is_atomic(b) { Ok(a == b) } else { self.compare_deeply(a, b, must) }
    }

    fn compare_deeply(&mut self, a: &Value, b: &Value, must: bool) -> Flow<bool> {
        let (a, b) = (self.peek(a).clone(), self.peek(b).clone());
        match (&a, &b) {
            _ if a == b => Ok(true),
            (&Value::Free(id), other) | (other, &Value::Free(id))
                if must && id >= self.own_free =>
            {
                let ty = self.free[id as usize].ty.clone();
                match self.narrow(other, &ty) {
                    Ok(Some(value)) => {
                        self.free[id as usize].value = Some(value);
                        Ok(true)
                    }
                    // Its own type may have the capacity that the other's lacks.
                    Err(Stop::Unsized(_)) => {
                        self.instantiate(id).and_then(|()| self.compare(&a, &b, must))
                    }
                    outside => outside.map(|_| false),
                }
            }
            (Value::Free(_), _) | (_, Value::Free(_)) => {
                let (a, b) = (self.force(a)?, self.force(b)?);
                self.compare(&a, &b, must)
            }
            (Value::Node(kind, xs), Value::Node(other_kind, ys)) => {
                if kind != other_kind || xs.len() != ys.len() || a.is_concrete() && b.is_concrete()
                {
                    return Ok(false);
                }
                for (x, y) in xs.iter().zip(ys.iter()) {
                    let is_met = match kind {
                        Kind::Set if xs.len() > 1 => self.position(ys, x, |y| y)?.is_some(),
                        _ => self.compare(x, y, must)?,
                    };
                    if !is_met {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (Value::Term(_), _) | (_, Value::Term(_)) => self.settle(Truth::equal(&a, &b), must),
            _ => Ok(false),
        }
    }

    /// Assumes the condition if it `must` hold, and otherwise branches on it.
    #[inline]
    pub fn settle(&mut self, condition: Truth, must: bool) -> Flow<bool> {
        if must { self.assume(condition).map(|()| true) } else { self.branch(condition) }
    }

    /// Forks on whether an integer is from `start` up to, but not including, `end`.
    pub fn is_between(
        &mut self,
        value: &Value,
        start: &Value,
        end: &Value,
        must: bool,
    ) -> Flow<bool> {
        if let (Value::Num(n), Value::Num(start), Value::Num(end)) = (value, start, end) {
            return Ok(start <= n && n < end);
        }
        Ok(self.settle(Truth::relate(start, Relation::AtMost, value), must)?
            && self.settle(Truth::relate(value, Relation::Less, end), must)?)
    }

    /// Forks on which of the `count` integers from `start` a value is, if any; gives its distance.
    pub fn among(&mut self, value: &Value, start: &Num, count: usize) -> Flow<Option<usize>> {
        let nth = |n: usize| Value::Num(start + &Num::Small(n as i64));
        if !self.is_between(value, &nth(0), &nth(count), false)? {
            return Ok(None);
        }
        if let Value::Num(n) = value {
            return Ok((n - start).small().map(|distance| distance as usize));
        }
        let distance = self.pick(count)?;
        self.assume(Truth::equal(value, &nth(distance)))?;
        self.confirm().map(|()| Some(distance))
    }

    /// Forks on whether a value is within a type's ranges and capacities, and gives it with
    /// those of its parts that have small ranges made concrete.
    pub fn narrow(&mut self, value: &Value, ty: &Type) -> Flow<Option<Value>> {
        let value = match self.peek(value) {
            Value::Free(id) if self.free[*id as usize].ty == *ty => return Ok(Some(value.clone())),
            _ => self.force(value.clone())?,
        };
        match ty {
            Type::Int | Type::Range(_) if value.sort() == Some(Sort::Real) => {
                let whole = Op::Floor.apply(std::slice::from_ref(&value));
                if self.equal(&whole, &value)? { self.narrow(&whole, ty) } else { Ok(None) }
            }
            Type::Range(range) if let Some(n) = value.small() => {
                Ok(range.contains(&n.into()).then_some(value))
            }
            Type::Range(range) if self.is_open(ty) => {
                let [start, end] = [range.start, range.end].map(|n| Value::Num(n.into()));
                Ok(self.is_between(&value, &start, &end, false)?.then_some(value))
            }
            Type::Range(range) => {
                let distance = self.among(
                    &value,
                    &range.start.into(),
                    (range.end - range.start).max(0) as usize,
                )?;
                Ok(distance.map(|distance| Value::Num((range.start + distance as i128).into())))
            }
            _ if ty.capacity().is_some_and(|capacity| value.children().len() > capacity) => {
                Ok(None)
            }
            _ => self.narrow_children(value, ty),
        }
    }

    fn narrow_children(&mut self, value: Value, ty: &Type) -> Flow<Option<Value>> {
        let Value::Node(kind, _) = value else { return Ok(Some(value)) };
        let mut children = Vec::new();
        let may_change = !value.is_concrete();
        for (child, child_type) in value.typed_children(ty) {
            let Some(child) = self.narrow(child, &child_type)? else { return Ok(None) };
            children.extend(may_change.then_some(child));
        }
        Ok(Some(if may_change { Value::node(kind, children) } else { value }))
    }
}

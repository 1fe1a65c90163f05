//! The walk through expressions, patterns and places.

use smallvec::{SmallVec, smallvec};

use super::probe::Path;
use super::walk::Walk;
use crate::logic::Value;
use crate::machine::layout::Storage;
use crate::model::{BinaryOp, Clause, Domain, Expr, ExprKind, Name, Pattern, Type, UnaryOp};

/// A larger domain is walked as one unknown element.
const MOST_ELEMENTS: usize = 128;

/// Where a place may be.
#[derive(Default)]
pub struct Found {
    /// It is in one of these.
    pub storages: SmallVec<[Storage; 1]>,
    /// Whether it is only a part of a slot's value.
    pub is_inside: bool,
    local: Option<usize>,
}

impl Found {
    /// Goes on to a field, an element or an entry.
    fn descend(mut self, key: Option<Value>) -> Found {
        for storage in std::mem::take(&mut self.storages) {
            match &storage {
                Storage::Parts(_, parts) => {
                    match key.as_ref().and_then(|key| parts.get(key.small()?.try_into().ok()?..)) {
                        Some([part, ..]) => self.storages.push(part.clone()),
                        _ => self.storages.extend(parts.iter().cloned()),
                    }
                }
                Storage::Keyed { keys, first, .. } => {
                    match key.as_ref().and_then(|key| keys.binary_search(key).ok()) {
                        Some(at) => self.storages.push(Storage::Slot(first + at)),
                        None => self.storages.extend(storage.slots().map(Storage::Slot)),
                    }
                }
                _ => {
                    self.is_inside = true;
                    self.storages.push(storage);
                }
            }
        }
        self
    }
}

impl Walk<'_> {
    /// Notes what an expression reads, and gives its value if that is known.
    pub(super) fn expr(&mut self, expr: &Expr, path: &mut Path) -> Option<Value> {
        use ExprKind::*;
        if let Some(value) = self.probe.run(path, |eval| eval.resolved(expr)) {
            return Some(value);
        }
        match &expr.kind {
            _ if !self.probe.spend(0) => {}
            And(a, b) | Or(a, b) => return self.connective(expr, a, b, path).map(Value::Bool),
            Unary(UnaryOp::Not, operand) => {
                return self.test(operand, path).map(|b| Value::Bool(!b));
            }
            Variable(_) | Field(..) | Index(..) => {
                let found = self.locate(expr, path);
                self.read_at(&found, path);
            }
            Binary(BinaryOp::Get, map, key) => self.look_up(map, key, path),
            In(key, domain)
                if let Domain::Collection(keyed) = &**domain
                    && matches!(keyed.ty, Type::Set(..) | Type::Map(..)) =>
            {
                self.look_up(keyed, key, path)
            }
            Is(subject, pattern) => {
                let value = self.expr(subject, path);
                return self.matches(pattern, &value, path).map(Value::Bool);
            }
            If(test, a, b) => self.one_of(|walk| walk.sides(test, &**a, &**b, path)),
            Match(subject, arms) => self.one_of(|walk| walk.arms(subject, arms, path)),
            Call(function, arguments) => drop(self.call(*function, arguments, path.clone(), true)),
            Comprehension(_, element, clauses) => self.comprehension(element, clauses, path),
            _ => expr.each_part(&mut |part| drop(self.expr(part, path))),
        }
        None
    }

    pub(super) fn test(&mut self, condition: &Expr, path: &mut Path) -> Option<bool> {
        self.expr(condition, path).map(|value| value == Value::Bool(true))
    }

    fn connective(&mut self, whole: &Expr, a: &Expr, b: &Expr, path: &mut Path) -> Option<bool> {
        let decisive = Some(matches!(whole.kind, ExprKind::Or(..)));
        let start = self.now();
        let first = self.test(a, path);
        if first == decisive {
            return decisive;
        }
        let middle = self.now();
        let second = self.test(b, path);
        self.gate(start..middle, middle..self.now());
        self.gate(middle..self.now(), start..middle);
        if second != decisive {
            return first.and(second);
        }
        if first.is_none() && !self.machine.scope.can_fault(whole) {
            self.effect.reads[start..].fill(None);
        }
        decisive
    }

    fn one_of<'e>(&mut self, branches: impl FnOnce(&mut Self) -> Vec<(&'e Expr, Path)>) {
        let start = self.now();
        let branches = branches(self);
        let middle = self.now();
        for (branch, mut path) in branches {
            self.expr(branch, &mut path);
        }
        self.gate(start..middle, middle..self.now());
    }

    /// The sides of an `if` that may be taken.
    pub(super) fn sides<'e, T>(
        &mut self,
        condition: &Expr,
        then: &'e T,
        otherwise: &'e T,
        path: &mut Path,
    ) -> Vec<(&'e T, Path)> {
        match self.test(condition, path) {
            Some(holds) => vec![(if holds { then } else { otherwise }, path.clone())],
            None => vec![(then, path.clone()), (otherwise, path.clone())],
        }
    }

    /// The arms of a `match` that may be taken.
    pub(super) fn arms<'e, T>(
        &mut self,
        subject: &Expr,
        arms: &'e [(Pattern, T)],
        path: &mut Path,
    ) -> Vec<(&'e T, Path)> {
        let value = self.expr(subject, path);
        let mut possible = Vec::new();
        for (pattern, arm) in arms {
            let mut path = path.clone();
            let outcome = self.matches(pattern, &value, &mut path);
            possible.extend((outcome != Some(false)).then_some((arm, path)));
            if outcome == Some(true) {
                break;
            }
        }
        possible
    }

    /// Binds the pattern's names, and says whether the value matches if that is known.
    pub(super) fn matches(
        &mut self,
        pattern: &Pattern,
        value: &Option<Value>,
        path: &mut Path,
    ) -> Option<bool> {
        if let Some(value) = value
            && let Some(outcome) = self.probe.run(path, |eval| eval.matches(pattern, value, false))
        {
            return Some(outcome);
        }
        pattern.each_part(&mut |part| drop(self.expr(part, path)));
        pattern.each_binder(&mut |name| {
            if let Name::Local(index) = name {
                path.blur_local(index);
            }
        });
        pattern.matches_all().then_some(true)
    }

    /// The elements of a small known domain, or else one unknown.
    pub(super) fn elements(&mut self, domain: &Domain, path: &mut Path) -> Vec<Option<Value>> {
        let is_small = |ty: &Type| ty.cardinality().is_some_and(|n| n <= MOST_ELEMENTS as u64);
        if matches!(domain, Domain::Type(ty) if !is_small(ty)) {
            return vec![None];
        }
        if let Some(Some(elements)) = self.probe.run(path, |eval| eval.list(domain, MOST_ELEMENTS))
        {
            return elements.into_iter().map(Some).collect();
        }
        domain.each_part(&mut |part| drop(self.expr(part, path)));
        vec![None]
    }

    fn comprehension(&mut self, element: &Expr, clauses: &[Clause], path: &mut Path) {
        let [clause, rest @ ..] = clauses else { return drop(self.expr(element, path)) };
        let start = self.now();
        let (pattern, values) = match clause {
            Clause::For(pattern, domain) => (pattern, self.elements(domain, path)),
            Clause::If(condition) if self.test(condition, path) == Some(false) => return,
            Clause::If(_) => (&Pattern::Any, vec![None]),
        };
        let middle = self.now();
        for value in &values {
            if self.matches(pattern, value, path) != Some(false) {
                self.comprehension(element, rest, path);
            }
        }
        self.gate(start..middle, middle..self.now());
    }

    /// Notes what finding a place reads, but not the place itself.
    pub(super) fn locate(&mut self, place: &Expr, path: &mut Path) -> Found {
        let scope = &self.machine.scope;
        let stored = |at: &Storage| Found { storages: smallvec![at.clone()], ..Found::default() };
        match &place.kind {
            ExprKind::Variable(Name::Private(index)) => stored(&scope.private[*index]),
            ExprKind::Variable(Name::Shared(index)) => stored(&scope.world.shared[*index]),
            ExprKind::Variable(Name::Local(at)) => Found { local: Some(*at), ..Found::default() },
            ExprKind::Variable(Name::Inside(..)) => unreachable!("only behaviours look inside"),
            ExprKind::Field(whole, field) => {
                self.locate(whole, path).descend(Some(Value::int(*field as i64)))
            }
            ExprKind::Index(whole, index) => {
                self.locate(whole, path).descend(self.expr(index, path))
            }
            _ => {
                self.expr(place, path);
                Found::default()
            }
        }
    }

    fn look_up(&mut self, collection: &Expr, key: &Expr, path: &mut Path) {
        let found = self.locate(collection, path).descend(self.expr(key, path));
        self.read_at(&found, path);
    }

    fn read_at(&mut self, found: &Found, path: &Path) {
        found.storages.iter().for_each(|storage| self.read(storage, path));
    }

    pub(super) fn read(&mut self, storage: &Storage, path: &Path) {
        self.probe.spend(storage.slots().len());
        self.effect.reads.extend(storage.slots().filter(|&slot| !path.overwrites(slot)).map(Some));
    }

    /// Gives a place an unknown value, in a way that `reads` the old one or not.
    pub(super) fn change(&mut self, found: &Found, reads: bool, path: &mut Path) {
        if reads {
            self.read_at(found, path);
        }
        for slot in found.storages.iter().flat_map(Storage::slots) {
            self.probe.spend(1);
            path.blur(slot, found.storages.len() == 1);
        }
        found.local.into_iter().for_each(|index| path.blur_local(index));
    }
}

//! Reading and writing variables, touching no more slots than the place needs.

use smallvec::SmallVec;

use super::Eval;
use super::collection::{key_in, missing_key};
use super::expr::copy;
use crate::logic::{Kind, Value};
use crate::machine::layout::Storage;
use crate::machine::{Flow, Slot, Stop};
use crate::model::{Expr, ExprKind, Name, Type, Update};
use crate::syntax::Span;

/// How far a place has been followed.
#[derive(Clone)]
pub(super) enum Found<'a> {
    /// To slots, and whether they are read as they were before the step.
    Stored(&'a Storage, bool),
    Local(usize),
    Value(Value),
}

/// A field or element on the way to a place.
struct Access<'e> {
    /// The field's number, the index or the key.
    key: Value,
    /// The type of what it is a part of.
    whole: &'e Type,
    expr: &'e Expr,
}

/// Makes a place's new value from the old.
type Change<'c, 'a> = &'c mut dyn FnMut(&mut Eval<'a>, Value) -> Flow<Value>;

impl<'a> Eval<'a> {
    #[inline]
    fn storage(&self, name: Name) -> Found<'a> {
        let scope = self.scope;
        match name {
            Name::Local(index) => match self.aliases.iter().find(|alias| alias.0 == index) {
                Some(&(_, storage, before)) => Found::Stored(storage, before),
                None => Found::Local(index),
            },
            Name::Private(index) => match &scope.private[index] {
                Storage::Transient => {
                    let binding = self.transient.iter().rfind(|(bound, _)| *bound == index);
                    Found::Value(binding.map(|(_, value)| value.clone()).unwrap_or_default())
                }
                storage => Found::Stored(storage, false),
            },
            Name::Shared(index) => Found::Stored(&scope.world.shared[index], !scope.is_rules),
            Name::Inside(machine, index) => {
                let inside = scope.world.inside(machine).expect("the builder found the machine");
                Found::Stored(&inside.variables[index], true)
            }
        }
    }

    #[inline]
    pub(super) fn slot(&mut self, slot: Slot, before: bool) -> Value {
        if before { self.cx.before(slot) } else { self.cx.get(slot) }
    }

    #[inline]
    pub(super) fn fetch(&mut self, found: Found) -> Value {
        match found {
            Found::Value(value) => value,
            Found::Local(index) => self.local(index),
            Found::Stored(Storage::Slot(slot), before) => self.slot(*slot, before),
            Found::Stored(storage, before) => storage.gather(&mut |slot| self.slot(slot, before)),
        }
    }

    pub(super) fn fetch_forced(&mut self, found: Found) -> Flow<Value> {
        let value = self.fetch(found);
        self.cx.force(value)
    }

    /// What was found, if it lies in one piece.
    #[inline(always)]
    pub(super) fn view<'v>(&'v mut self, found: &'v Found) -> Option<&'v Value> {
        match found {
            Found::Value(value) => Some(value),
            Found::Local(index) => Some(self.cx.peek(&self.cx.locals[self.frame + index])),
            Found::Stored(Storage::Slot(slot), false) => Some(self.cx.look(*slot)),
            Found::Stored(..) => None,
        }
    }

    #[inline(never)]
    pub(super) fn read(&mut self, place: &Expr) -> Flow<Value> {
        let found = self.locate(place);
        let found = found.as_ref()?;
        match self.view(found) {
            Some(value) => copy(value),
            None => Ok(self.fetch(found.clone())),
        }
    }

    #[inline(always)]
    pub(super) fn locate(&mut self, place: &Expr) -> Flow<Found<'a>> {
        match &place.kind {
            ExprKind::Variable(name) => Ok(self.storage(*name)),
            ExprKind::Field(whole, field) => self.locate_field(whole, *field),
            ExprKind::Index(whole, index) => self.locate_element(whole, index, place.span),
            _ => self.lazy(place).map(Found::Value),
        }
    }

    fn locate_field(&mut self, whole: &Expr, field: usize) -> Flow<Found<'a>> {
        match self.locate(whole).as_ref()? {
            &Found::Stored(Storage::Parts(_, parts), before) => {
                Ok(Found::Stored(&parts[field], before))
            }
            found if let Some(value) = self.child(found, field) => Ok(Found::Value(value.clone())),
            found => Ok(Found::Value(self.fetch_forced(found.clone())?.children()[field].clone())),
        }
    }

    fn locate_element(&mut self, whole: &Expr, index: &Expr, span: Span) -> Flow<Found<'a>> {
        let found = self.locate(whole);
        let (found, key) = (found.as_ref()?, &mut self.lazy(index));
        let key = self.cx.resolve_in(key)?;
        match found {
            &Found::Stored(Storage::Parts(_, parts), before) => {
                Ok(Found::Stored(&parts[self.position_in(parts.len(), key, span)?], before))
            }
            Found::Stored(Storage::Keyed { .. }, _) => {
                let value = self.entry(found.clone(), &whole.ty, key)?;
                value.map(Found::Value).ok_or_else(|| missing_key(key, &index.ty, span))
            }
            _ if !matches!(whole.ty, Type::Map(..))
                && let Some(at) = key.small().and_then(|at| usize::try_from(at).ok())
                && let Some(element) = self.child(found, at) =>
            {
                Ok(Found::Value(element.clone()))
            }
            _ => {
                let value = self.fetch_forced(found.clone())?;
                self.index(&value, &whole.ty, key, span).map(Found::Value)
            }
        }
    }

    /// A part of what was found, if that is at hand without a choice or a copy of the whole.
    #[inline(always)]
    fn child<'v>(&'v mut self, whole: &'v Found, at: usize) -> Option<&'v Value> {
        self.view(whole)?.children().get(at)
    }

    /// A map's value for a key, or for any other collection something if it has the element.
    fn entry(&mut self, collection: Found, ty: &Type, key: &Value) -> Flow<Option<Value>> {
        if let Found::Stored(Storage::Keyed { keys, first, .. }, before) = collection
            && key.is_concrete()
        {
            let value = keys.binary_search(key).map(|at| self.slot(first + at, before));
            return Ok(value.ok().filter(|value| *value != Value::Nothing));
        }
        let collection = self.fetch_forced(collection)?;
        let elements = collection.children();
        let at = self.cx.position(elements, key, key_in(ty))?;
        Ok(at.map(|at| elements[at].children().last().cloned().unwrap_or_default()))
    }

    pub(super) fn look_up(&mut self, map: &Expr, key: &Expr) -> Flow<Option<Value>> {
        let (found, key) = (self.locate(map)?, self.resolved(key)?);
        self.entry(found, &map.ty, &key)
    }

    pub(super) fn contains(&mut self, collection: &Expr, element: &Expr, must: bool) -> Flow<bool> {
        let value = self.lazy(element)?;
        let found = self.locate(collection)?;
        if must
            && element.ty.cardinality().is_none()
            && matches!(self.cx.peek(&value), Value::Free(_))
        {
            let elements = self.fetch_forced(found)?;
            let chosen = &elements.children()[self.cx.pick(elements.children().len())?];
            return self.cx.compare(&value, key_in(&collection.ty)(chosen), true);
        }
        let value = self.cx.resolve(value)?;
        let Found::Stored(Storage::Parts(_, parts), before) = found else {
            return Ok(self.entry(found, &collection.ty, &value)?.is_some());
        };
        for part in parts.iter() {
            let part = self.fetch(Found::Stored(part, before));
            if self.cx.equal(&part, &value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives a variable a whole new value.
    #[inline]
    pub fn bind(&mut self, name: Name, value: Value) -> Flow {
        match name {
            Name::Local(index) => self.set_local(index, value),
            Name::Private(index) if matches!(self.scope.private[index], Storage::Transient) => {
                self.transient.push((index, value));
            }
            _ => {
                if let Found::Stored(storage, _) = self.storage(name) {
                    self.store(storage, value)?;
                }
            }
        }
        Ok(())
    }

    pub fn store(&mut self, storage: &Storage, value: Value) -> Flow {
        match storage {
            Storage::Slot(slot) => self.cx.set(*slot, value),
            Storage::Parts(_, parts) => {
                let value = self.cx.force(value)?;
                for (part, child) in parts.iter().zip(value.children()) {
                    self.store(part, child.clone())?;
                }
            }
            Storage::Keyed { keys, first, is_map } => {
                let value = self.cx.force(value)?;
                self.cx.clear(storage.slots());
                for element in value.children() {
                    let (key, content) = match element.children() {
                        [key, content] if *is_map => (key, content.clone()),
                        _ => (element, Value::Bool(true)),
                    };
                    let at = self.cx.position(keys, key, |key| key)?.ok_or(Stop::Blocked)?;
                    self.cx.set(first + at, content);
                }
            }
            Storage::Constant(_) | Storage::Transient => {}
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, place: &Expr, value: &Expr) -> Flow {
        let value = self.lazy(value);
        let value = value.as_ref()?;
        self.change(place, false, &mut |_, _| copy(value))
    }

    pub(super) fn update(&mut self, place: &Expr, update: &Update) -> Flow {
        let (index, element) = match update {
            Update::Push(element) => (Value::Nothing, self.lazy(element)?),
            Update::InsertAt(index, element) => (self.value(index)?, self.lazy(element)?),
            Update::RemoveAt(index) => (self.value(index)?, Value::Nothing),
            Update::Insert(key) | Update::Remove(key) => (Value::Nothing, self.resolved(key)?),
            Update::Clear => {
                // Unlike an assignment, it needs a map's entry to be there.
                return self
                    .change(place, place.is_entry(), &mut |_, _| Ok(Value::first_of(&place.ty)));
            }
        };
        if let Update::Insert(_) | Update::Remove(_) = update
            && let Found::Stored(Storage::Keyed { keys, first, .. }, _) = self.locate(place)?
            && let Ok(at) = keys.binary_search(&element)
        {
            let is_insert = matches!(update, Update::Insert(_));
            self.cx.set(first + at, if is_insert { Value::Bool(true) } else { Value::Nothing });
            return Ok(());
        }
        self.change(place, true, &mut |eval, old| {
            let old = eval.cx.force(old)?;
            let mut elements = old.children().to_vec();
            let (len, span) = (elements.len(), place.span);
            match update {
                Update::Push(_) => elements.push(element.clone()),
                Update::InsertAt(..) => {
                    elements.insert(eval.position_in(len + 1, &index, span)?, element.clone())
                }
                Update::RemoveAt(_) => drop(elements.remove(eval.position_in(len, &index, span)?)),
                _ => match (eval.cx.position(&elements, &element, key_in(&place.ty))?, update) {
                    (None, Update::Insert(_)) => elements.push(element.clone()),
                    (Some(at), Update::Remove(_)) => drop(elements.remove(at)),
                    _ => {}
                },
            }
            eval.within_limits(within_capacity(elements, place)?)
        })
    }

    /// Changes the value at a place. Unless it `reads`, the change is not given the old value.
    fn change(&mut self, place: &Expr, reads: bool, change: Change<'_, 'a>) -> Flow {
        let mut accesses = SmallVec::new();
        let name = self.accesses(place, &mut accesses)?;
        let mut accesses = &accesses[..];
        let mut storage = match self.storage(name) {
            Found::Stored(storage, _) => storage,
            found => {
                let old = self.fetch(found);
                let new = self.changed(old, accesses, reads, change)?;
                return self.bind(name, new);
            }
        };
        while let (Storage::Parts(_, parts), [access, rest @ ..]) = (storage, accesses) {
            (storage, accesses) =
                (&parts[self.position_in(parts.len(), &access.key, access.expr.span)?], rest);
        }
        if let (Storage::Keyed { keys, first, .. }, [access, rest @ ..]) = (storage, accesses)
            && let Ok(at) = keys.binary_search(&access.key)
        {
            let old = if reads || !rest.is_empty() { Some(self.cx.get(first + at)) } else { None };
            if old == Some(Value::Nothing) {
                return Err(access.missing());
            }
            let new = self.changed(old.unwrap_or_default(), rest, reads, change)?;
            self.cx.set(first + at, new);
            return Ok(());
        }
        let old = if reads || !accesses.is_empty() {
            self.fetch(Found::Stored(storage, false))
        } else {
            Value::Nothing
        };
        let new = self.changed(old, accesses, reads, change)?;
        self.store(storage, new)
    }

    fn accesses<'e>(
        &mut self,
        place: &'e Expr,
        accesses: &mut SmallVec<[Access<'e>; 2]>,
    ) -> Flow<Name> {
        let (whole, key) = match &place.kind {
            ExprKind::Variable(name) => return Ok(*name),
            ExprKind::Field(whole, field) => (whole, Value::int(*field as i64)),
            ExprKind::Index(whole, index) => (whole, self.resolved(index)?),
            _ => unreachable!("the checker makes sure that this is a place"),
        };
        let name = self.accesses(whole, accesses)?;
        accesses.push(Access { key, whole: &whole.ty, expr: place });
        Ok(name)
    }

    /// A value with one of its parts changed.
    fn changed(
        &mut self,
        whole: Value,
        accesses: &[Access],
        reads: bool,
        change: Change<'_, 'a>,
    ) -> Flow<Value> {
        let [access, rest @ ..] = accesses else { return change(self, whole) };
        let whole = self.cx.force(whole)?;
        let mut children = whole.children().to_vec();
        let Type::Map(..) = access.whole else {
            let at = self.position_in(children.len(), &access.key, access.expr.span)?;
            children[at] = self.changed(children[at].clone(), rest, reads, change)?;
            return Ok(Value::node(whole.variant().map_or(Kind::Seq, Kind::Record), children));
        };
        let (key, old) = match self.cx.position(&children, &access.key, key_in(access.whole))? {
            Some(at) => {
                let entry = children.remove(at);
                (entry.children()[0].clone(), entry.children()[1].clone())
            }
            None if reads || !rest.is_empty() => return Err(access.missing()),
            None => (access.key.clone(), Value::Nothing),
        };
        children.push(Value::record(0, [key, self.changed(old, rest, reads, change)?]));
        match &access.expr.kind {
            ExprKind::Index(map, _) => within_capacity(children, map),
            _ => unreachable!("a map has no fields"),
        }
    }
}

impl Access<'_> {
    fn missing(&self) -> Stop {
        match &self.expr.kind {
            ExprKind::Index(_, key) => missing_key(&self.key, &key.ty, self.expr.span),
            _ => unreachable!("a map has no fields"),
        }
    }
}

/// The collection of these elements, if the place can hold so many.
fn within_capacity(elements: Vec<Value>, place: &Expr) -> Flow<Value> {
    match place.ty.capacity() {
        Some(capacity) if elements.len() > capacity => {
            Err(Stop::fault(format!("the capacity of {capacity} is exceeded"), place.span))
        }
        _ => Ok(Value::node(
            if matches!(place.ty, Type::Seq(..)) { Kind::Seq } else { Kind::Set },
            elements,
        )),
    }
}

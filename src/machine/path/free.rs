//! Free values, which stay undecided until a path looks at them or equates them.

use super::{Cx, Flow, Stop};
use crate::logic::{Kind, Names, Relation, Sort, Truth, Value};
use crate::machine::Label;
use crate::model::{Action, ActionId, Type};

/// How many values a type may have for a loop to run through them.
const MOST_VALUES: u64 = 1 << 24;
/// How many keys a free set or map may have for its subsets to be listed one by one.
const MOST_LISTED_KEYS: u64 = 4096;
/// Up to this many labels are made for the small values that a step leaves free.
const MOST_LABELS: u64 = 4096;

pub struct FreeValue {
    pub ty: Type,
    pub value: Option<Value>,
    /// The action and position of the label value that it is.
    origin: Option<(ActionId, usize)>,
    /// Whether a finished label shows it as "any value", however small its type.
    is_symbolic: bool,
}

impl FreeValue {
    pub fn name_variable(&self, actions: &[Action], names: &mut Names) {
        if let (Some(value), Some((action, position))) = (&self.value, self.origin) {
            let name = actions[action.0].parameters.get(position).map_or("result", String::as_str);
            names.learn(name, value, &self.ty);
        }
    }
}

impl Cx {
    /// Any value of a type.
    pub fn free(&mut self, ty: &Type) -> Flow<Value> {
        Stop::unless(ty.is_inhabited())?;
        self.free.push(FreeValue { ty: ty.clone(), value: None, origin: None, is_symbolic: false });
        Ok(Value::Free(self.free.len() as u32 - 1))
    }

    /// Any label of an action.
    pub fn free_label(&mut self, action: ActionId) -> Flow<Label> {
        let mut label = Label::bare(action);
        for (position, ty) in self.actions[action.0].types.iter().enumerate() {
            Stop::unless(ty.is_inhabited())?;
            label.values.push(Value::Free(self.free.len() as u32));
            self.free.push(FreeValue {
                ty: ty.clone(),
                value: None,
                origin: Some((action, position)),
                is_symbolic: false,
            });
        }
        Ok(label)
    }

    /// A label with the same arguments and any result.
    pub fn without_result(&mut self, label: &Label) -> Flow<Label> {
        let mut general = self.free_label(label.action)?;
        let arguments = self.actions[label.action.0].parameters.len();
        general.values[..arguments].clone_from_slice(&label.values[..arguments]);
        Ok(general)
    }

    /// Keeps a value that stays free from being spelled out in the step's label.
    pub fn leave_symbolic(&mut self, value: &Value) {
        if let Value::Free(id) = *self.peek(value) {
            self.free[id as usize].is_symbolic = true;
            if id < self.own_free {
                self.note_other_input();
            }
        }
    }

    /// The value, as far as its top has been decided.
    #[inline]
    pub fn peek<'a>(&'a self, mut value: &'a Value) -> &'a Value {
        while let Value::Free(id) = value
            && let Some(decided) = &self.free[*id as usize].value
        {
            value = decided;
        }
        value
    }

    /// The value with its top decided; its children may still be free.
    #[inline(always)]
    pub fn force(&mut self, value: Value) -> Flow<Value> {
        if matches!(value, Value::Free(_)) { self.force_free(&value) } else { Ok(value) }
    }

    /// The same for a result, without moving it.
    #[inline(always)]
    pub fn force_in<'v>(&mut self, result: &'v mut Flow<Value>) -> Flow<&'v Value> {
        if let Ok(free @ Value::Free(_)) = result {
            *result = self.force_free(free);
        }
        Ok(result.as_ref()?)
    }

    fn force_free(&mut self, value: &Value) -> Flow<Value> {
        if let Value::Free(id) = *self.peek(value) {
            self.instantiate(id)?;
        }
        Ok(self.peek(value).clone())
    }

    /// The value with nothing free in it.
    #[inline(always)]
    pub fn resolve(&mut self, value: Value) -> Flow<Value> {
        match self.force(value)? {
            Value::Node(kind, children)
                if !self.free.is_empty() && children.iter().any(has_free) =>
            {
                self.resolve_all(kind, &children)
            }
            value => Ok(value),
        }
    }

    /// The same for a result, without moving a simple one.
    #[inline(always)]
    pub fn resolve_in<'v>(&mut self, result: &'v mut Flow<Value>) -> Flow<&'v Value> {
        if let Ok(value @ (Value::Free(_) | Value::Node(..))) = result {
            *result = self.resolve(std::mem::take(value));
        }
        Ok(result.as_ref()?)
    }

    fn resolve_all(&mut self, kind: Kind, children: &[Value]) -> Flow<Value> {
        let children = children.iter().map(|child| self.resolve(child.clone()));
        Ok(Value::node(kind, children.collect::<Flow<_>>()?))
    }

    /// Resolves what the path has stored since a mark, or all along.
    pub fn resolve_writes(&mut self, since: Option<&super::Mark>) -> Flow {
        if self.free.is_empty() && self.variables == 0 {
            return Ok(());
        }
        let is_unsettled = |slot: &usize| self.written[*slot].as_ref().is_some_and(is_unsettled);
        for slot in self.writes(since).filter(is_unsettled).collect::<Vec<_>>() {
            let value = self.get(slot);
            let value = self.resolve(value)?;
            let value = self.spell_few_in(&value, |term| !term.is_linear())?;
            self.set(slot, value);
        }
        Ok(())
    }

    /// The label as a state graph shows it: small free values spelled out, others as `Nothing`.
    pub fn finish_label(&mut self, label: Label) -> Flow<Label> {
        if self.free.is_empty() {
            return Ok(label);
        }
        let mut room = MOST_LABELS;
        label.values.iter().try_for_each(|value| self.spell_out(value, &mut room))?;
        Ok(self.known_label(&label))
    }

    /// The label as far as it has been decided, with `Nothing` for the rest.
    pub fn known_label(&self, label: &Label) -> Label {
        Label {
            action: label.action,
            values: label.values.iter().map(|value| self.known(value)).collect(),
        }
    }

    /// Decides a free value of this path, if its type has few values.
    pub fn force_few(&mut self, value: &Value) -> Flow {
        if let Value::Free(id) = *self.peek(value)
            && let FreeValue { ty, .. } = &self.free[id as usize]
            && id >= self.own_free
            && ty.cardinality().is_some_and(|count| count <= Type::SMALL_RANGE)
        {
            self.resolve(value.clone())?;
        }
        Ok(())
    }

    /// The value as far as it has been decided, with `Nothing` for the rest.
    pub(in crate::machine) fn known(&self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| match (leaf, self.peek(leaf)) {
            (_, Value::Free(_)) => Some(Value::Nothing),
            (Value::Free(_), decided) => Some(self.known(decided)),
            _ => None,
        })
    }

    fn spell_out(&mut self, value: &Value, room: &mut u64) -> Flow {
        let value = self.peek(value).clone();
        // "Any value" cannot say that two places hold the same one, so it serves only once.
        if let Value::Free(id) = value
            && !std::mem::take(&mut self.free[id as usize].is_symbolic)
            && let ty = &self.free[id as usize].ty
            && let Some(count) = ty.cardinality().filter(|count| count <= room && !self.is_open(ty))
        {
            *room /= count;
            return self.resolve(value).map(drop);
        }
        value.children().iter().try_for_each(|child| self.spell_out(child, room))
    }

    /// Every value of a finite type, in order.
    pub fn values_of(&mut self, ty: &Type) -> Flow<Vec<Value>> {
        if ty.cardinality().is_none_or(|count| count > MOST_VALUES) {
            return Err(self.give_up(format!("a loop ranges over more than {MOST_VALUES} values")));
        }
        if matches!(ty, Type::Enum(_)) && (0..ty.variants()).all(|at| ty.fields(at).is_empty()) {
            return Ok((0..ty.variants()).map(Value::Tag).collect());
        }
        let cases = self.cases(|cx| cx.make(ty, true))?;
        Ok(cases.into_iter().map(|case| case.value).collect())
    }

    #[inline(never)]
    pub(super) fn instantiate(&mut self, id: u32) -> Flow {
        if id < self.own_free {
            return Err(Stop::Outer(id));
        }
        let ty = self.free[id as usize].ty.clone();
        self.free[id as usize].value = Some(self.make(&ty, false)?);
        Ok(())
    }

    /// Goes on with each shape that a value of the type can have, or with `explicit` each value.
    fn make(&mut self, ty: &Type, explicit: bool) -> Flow<Value> {
        let parts = |cx: &mut Cx, types: &mut dyn Iterator<Item = &Type>| {
            types
                .map(|ty| if explicit { cx.make(ty, true) } else { cx.free(ty) })
                .collect::<Flow<Vec<_>>>()
        };
        Ok(match ty {
            Type::Bool => Value::Bool(self.pick(2)? == 1),
            Type::Range(range) if explicit || !self.is_open(ty) => {
                let count = (range.end - range.start).max(0);
                Value::Num((range.start + self.pick(count as usize)? as i128).into())
            }
            Type::Range(range) => {
                let [start, end] = [range.start, range.end].map(|n| Value::Num(n.into()));
                self.between(&start, &end)?
            }
            Type::Int => self.variable(Sort::Int).into(),
            Type::Real => self.variable(Sort::Real).into(),
            Type::String => self.variable(Sort::String).into(),
            Type::Tuple(_) | Type::Struct(_) | Type::Enum(_) => {
                let variant = self.pick(ty.variants() as usize)? as u32;
                Value::record(variant, parts(self, &mut ty.fields(variant).iter())?)
            }
            Type::Array(element, len) => {
                Value::node(Kind::Seq, parts(self, &mut std::iter::repeat_n(&**element, *len))?)
            }
            Type::Seq(element, capacity) => {
                let len = self.pick(capacity.ok_or_else(|| self.unsized_value())? + 1)?;
                Value::node(Kind::Seq, parts(self, &mut std::iter::repeat_n(&**element, len))?)
            }
            Type::Set(key, capacity) => {
                Value::node(Kind::Set, self.make_keys(key, *capacity, explicit)?)
            }
            Type::Map(entry, capacity) => {
                let keys = self.make_keys(&entry[0], *capacity, explicit)?;
                let values = parts(self, &mut std::iter::repeat_n(&entry[1], keys.len()))?;
                Value::node(
                    Kind::Set,
                    keys.into_iter().zip(values).map(|(k, v)| Value::record(0, [k, v])).collect(),
                )
            }
        })
    }

    /// A new integer variable from `start` up to, but not including, `end`.
    pub fn between(&mut self, start: &Value, end: &Value) -> Flow<Value> {
        let value = self.variable(Sort::Int).into();
        self.is_between(&value, start, end, true).map(|_| value)
    }

    /// Runs one part of a step. If that needs a size, `other` goes first for what it equates, and
    /// its effects are taken back. The step must have no path where `other` has none.
    #[inline]
    pub fn sized_by<T, U>(
        &mut self,
        mut part: impl FnMut(&mut Cx) -> Flow<T>,
        other: impl FnOnce(&mut Cx) -> Flow<U>,
    ) -> Flow<T> {
        let mark = self.mark();
        match part(self) {
            Err(Stop::Unsized(_)) => self.undo(&mark),
            outcome => return outcome,
        }
        other(self)?;
        self.undo(&mark);
        part(self)
    }

    fn unsized_value(&self) -> Stop {
        Stop::Unsized(self.site.unwrap_or_default())
    }

    /// Goes on with each set of distinct keys.
    fn make_keys(
        &mut self,
        ty: &Type,
        capacity: Option<usize>,
        explicit: bool,
    ) -> Flow<Vec<Value>> {
        let count = ty.cardinality();
        let most = [capacity.map(|n| n as u64), count].into_iter().flatten().min();
        let most = most.ok_or_else(|| self.unsized_value())?.min(u32::MAX.into()) as usize;
        let mut keys: Vec<Value> = Vec::new();
        if explicit || !self.is_open(ty) && count <= Some(MOST_LISTED_KEYS) {
            for key in self.values_of(ty)? {
                if keys.len() < most && !self.flip()? {
                    keys.push(key);
                }
            }
            return Ok(keys);
        }
        for _ in 0..self.pick(most + 1)? {
            let key = self.free(ty)?;
            let key = self.resolve(key)?;
            match keys.last() {
                // Numbers can go in order, which says the same in fewer atoms.
                Some(last) if key.sort().is_some_and(|sort| sort != Sort::String) => {
                    self.assume(Truth::relate(last, Relation::Less, &key))?;
                }
                _ => Stop::unless(self.position(&keys, &key, |key| key)?.is_none())?,
            }
            keys.push(key);
        }
        Ok(keys)
    }
}

fn has_free(value: &Value) -> bool {
    matches!(value, Value::Free(_)) || value.children().iter().any(has_free)
}

fn is_unsettled(value: &Value) -> bool {
    match value {
        Value::Free(_) => true,
        Value::Term(term) => !term.is_linear(),
        _ => value.children().iter().any(is_unsettled),
    }
}

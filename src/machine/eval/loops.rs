//! The rounds of every kind of loop. Each reads only its own element, and is recorded by itself.

use smallvec::SmallVec;

use super::Eval;
use super::expr::add;
use super::footprint::{Code, Footprint};
use super::place::Found;
use crate::logic::{Kind, Relation, Value};
use crate::machine::layout::Storage;
use crate::machine::path::Tape;
use crate::machine::{Flow, Slot, Stop};
use crate::model::{Domain, Stmt, Type};

/// A loop with fewer rounds than this is cached as well without a record of its own.
const FEWEST_ROUNDS: usize = 3;

/// What a round hands to the next, besides locals and the state.
pub(super) type Carried = SmallVec<[Value; 1]>;

/// A round, given its element. It says whether to go on.
type Round<'r> = &'r dyn Fn(&mut Eval, &Value, &mut Carried) -> Flow<bool>;

/// What a loop runs through. Slots come with whether they are read as they were before the step.
pub(super) enum Elements<'a> {
    Range(Value, Value),
    /// A collection's children.
    Listed(Value),
    Parts(&'a [Storage], bool),
    Keyed {
        keys: &'a [Value],
        first: Slot,
        is_map: bool,
        before: bool,
    },
    Endless,
}

impl Elements<'_> {
    /// How many places there are that may hold an element, if that is known.
    pub fn places(&self) -> Option<usize> {
        match self {
            Elements::Range(start, end) => Some(add(end, start, -1).small()?.max(0) as usize),
            Elements::Listed(collection) => Some(collection.children().len()),
            Elements::Parts(parts, _) => Some(parts.len()),
            Elements::Keyed { keys, .. } => Some(keys.len()),
            Elements::Endless => Some(usize::MAX),
        }
    }

    /// The element that a set has at a place, if it has any there.
    pub fn set_key(&self, at: usize) -> Option<&Value> {
        if let Elements::Keyed { keys, is_map: false, .. } = self { keys.get(at) } else { None }
    }

    /// What tells them from the others that the same loop may run through.
    fn identity(&self) -> [Value; 2] {
        let slot = |slot: Slot, before: bool| [Value::int(slot as i64), Value::Bool(before)];
        match self {
            Elements::Range(start, end) => [start.clone(), end.clone()],
            Elements::Listed(collection) => [collection.clone(), Value::Nothing],
            Elements::Parts(parts, before) => slot(parts[0].slots().start, *before),
            Elements::Keyed { first, before, .. } => slot(*first, *before),
            Elements::Endless => Default::default(),
        }
    }
}

/// A loop that is recorded by itself.
struct Taped {
    tape: Tape,
    footprint: Footprint,
}

impl<'a> Eval<'a> {
    /// A statement that may write the state runs through a copy.
    pub(super) fn elements(&mut self, domain: &Domain, stmt: Option<&Stmt>) -> Flow<Elements<'a>> {
        Ok(match domain {
            Domain::Range(start, end) => Elements::Range(self.value(start)?, self.value(end)?),
            Domain::Type(Type::Range(range)) => {
                Elements::Range(Value::Num(range.start.into()), Value::Num(range.end.into()))
            }
            Domain::Type(ty) => Elements::Listed(Value::node(Kind::Seq, self.cx.values_of(ty)?)),
            Domain::Collection(collection) => match self.locate(collection)? {
                found @ Found::Stored(storage, _)
                    if storage.is_spread()
                        && stmt.is_some_and(|stmt| {
                            Footprint::of(Code::Statement(stmt)).is_writing
                        }) =>
                {
                    Elements::Listed(self.fetch(found))
                }
                found => self.elements_of(found)?,
            },
        })
    }

    pub(super) fn elements_of<'s>(&mut self, collection: Found<'s>) -> Flow<Elements<'s>> {
        Ok(match collection {
            Found::Stored(Storage::Parts(_, parts), before) => Elements::Parts(parts, before),
            Found::Stored(&Storage::Keyed { ref keys, first, is_map }, before) => {
                Elements::Keyed { keys, first, is_map, before }
            }
            found => Elements::Listed(self.fetch_forced(found)?),
        })
    }

    /// The element at a place, unless the set or map lacks that key.
    #[inline]
    pub(super) fn element(&mut self, elements: &Elements, at: usize) -> Option<Value> {
        Some(match *elements {
            Elements::Range(ref start, _) => add(start, &Value::int(at as i64), 1),
            Elements::Listed(ref collection) => collection.children()[at].clone(),
            Elements::Parts(parts, before) => self.fetch(Found::Stored(&parts[at], before)),
            Elements::Keyed { keys, first, is_map, before } => {
                match self.slot(first + at, before) {
                    Value::Nothing => return None,
                    value if is_map => Value::record(0, [keys[at].clone(), value]),
                    _ => keys[at].clone(),
                }
            }
            Elements::Endless => Value::Nothing,
        })
    }

    /// A domain's elements, if they are concrete and at most so many.
    pub fn list(&mut self, domain: &Domain, most: usize) -> Flow<Option<Vec<Value>>> {
        let (elements, mut list) = (self.elements(domain, None)?, Carried::new());
        let is_listed =
            self.rounds(&elements, None, &mut None, &mut list, &|_, element, list| {
                list.push(element.clone());
                Ok(element.is_concrete() && list.len() <= most)
            })?;
        Ok(is_listed.then(|| list.into_vec()))
    }

    /// Runs a round for each element, until one says to stop. Gives whether none did.
    pub(super) fn run_loop(
        &mut self,
        code: Code,
        elements: Elements<'a>,
        carried: &mut Carried,
        round: Round,
    ) -> Flow<bool> {
        let mut taped = self.begin_loop(code, &elements, carried)?;
        let outcome = self.rounds(&elements, code.variable(), &mut taped, carried, round);
        if let Some(Taped { tape, footprint }) = taped {
            let result = match outcome {
                Ok(is_done) => Some(self.key([Value::Bool(is_done)], &footprint, carried)),
                Err(Stop::Blocked) => Some(vec![Value::Tag(0)]),
                Err(Stop::Fault(_)) => Some(vec![Value::Tag(1)]),
                Err(_) => None,
            };
            self.cx.end_loop(tape, result);
        }
        outcome
    }

    /// A loop's `variable` stands for an element's slots, if it has several.
    fn rounds(
        &mut self,
        elements: &Elements<'a>,
        variable: Option<usize>,
        taped: &mut Option<Taped>,
        carried: &mut Carried,
        round: Round,
    ) -> Flow<bool> {
        let places = elements.places();
        for at in 0..places.unwrap_or(usize::MAX) {
            if let (None, Elements::Range(start, end)) = (places, elements)
                && !self.relates(
                    &add(start, &Value::int(at as i64), 1),
                    Relation::Less,
                    end,
                    false,
                )?
            {
                break;
            }
            self.cx.spend()?;
            if let Some(Taped { tape, footprint }) = taped {
                if elements
                    .set_key(at)
                    .is_some_and(|key| self.ignores(key, carried, footprint, round))
                {
                    continue;
                }
                let [subject, more] = elements.identity();
                let key = self.key([Value::int(at as i64), subject, more], footprint, carried);
                self.cx.begin_round(tape, key);
            }
            let goes_on = match (variable, elements) {
                (Some(local), &Elements::Parts(parts, before)) if parts[at].is_spread() => {
                    self.aliases.push((local, &parts[at], before));
                    let goes_on = round(self, &Value::Nothing, carried);
                    self.aliases.pop();
                    goes_on?
                }
                (_, Elements::Listed(collection)) => {
                    round(self, &collection.children()[at], carried)?
                }
                _ => match &self.element(elements, at) {
                    Some(element) => round(self, element, carried)?,
                    None => true,
                },
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn begin_loop(
        &mut self,
        code: Code,
        elements: &Elements,
        carried: &Carried,
    ) -> Flow<Option<Taped>> {
        let is_free = |local: &Value| matches!(self.cx.peek(local), Value::Free(_));
        if !self.scope.is_rules
            || elements.places().is_none_or(|places| places < FEWEST_ROUNDS)
            || !self.cx.is_recorded() && !self.cx.locals[self.frame..].iter().any(is_free)
        {
            return Ok(None);
        }
        // A recorded loop must make no choice, and a path makes the same ones recorded or not.
        let footprint = Footprint::of(code);
        for &index in &footprint.locals {
            self.cx.force_few(&self.local(index))?;
        }
        let is_known = |value: &Value| value.is_concrete() && !value.has_nothing();
        if !self.cx.is_recorded()
            || !self.key([], &footprint, carried).iter().all(is_known)
            || !elements.identity().iter().all(Value::is_concrete)
        {
            return Ok(None);
        }
        let [code, purpose] = code.identity();
        let site = [std::ptr::from_ref(self.scope).addr(), code, purpose];
        Ok(self.cx.begin_loop(site, footprint.is_writing).map(|tape| Taped { tape, footprint }))
    }

    /// Some values, then the locals that a loop shares with the code around it, and what it carries.
    fn key<const N: usize>(
        &self,
        head: [Value; N],
        footprint: &Footprint,
        carried: &Carried,
    ) -> Vec<Value> {
        let local = |&index: &usize| match self.aliases.iter().find(|alias| alias.0 == index) {
            Some((_, storage, _)) => Value::int(storage.slots().start as i64),
            None => self.cx.known(&self.cx.locals[self.frame + index]),
        };
        let carried = carried.iter().map(|value| self.cx.known(value));
        head.into_iter().chain(footprint.locals.iter().map(local)).chain(carried).collect()
    }

    /// Whether a round would do nothing with an element, so that it need not ask if it is there.
    fn ignores(
        &mut self,
        element: &Value,
        carried: &Carried,
        footprint: &Footprint,
        round: Round,
    ) -> bool {
        let frame = self.frame;
        self.nested(
            |cx, run| cx.is_idle(run),
            |eval| {
                let mut after = carried.clone();
                let goes_on = round(eval, element, &mut after)?;
                let locals = &eval.cx.locals;
                let is_kept = |index: &usize| locals[eval.frame + index] == locals[frame + index];
                Ok(goes_on && after == *carried && footprint.locals.iter().all(is_kept))
            },
        )
    }
}

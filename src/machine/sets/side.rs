//! One side of a pair: the set of states that a machine can be in after the trace so far.
//!
//! A set of one plain state lives in the machine's own slots, so that it costs what a product
//! costs and the step cache can see into it.

use std::sync::Arc;

use indexmap::IndexMap;

use super::memo::Question;
use super::rows::{Set, is_plain};
use super::space::Space;
use super::states::States;
use crate::logic::{Truth, Value};
use crate::machine::path::Case;
use crate::machine::{Cx, Fault, Flow, Label, Slot, Stop, Want};
use crate::syntax::{Diagnostic, Span, code};

pub struct Side {
    pub name: String,
    pub span: Span,
    pub space: Space,
    /// Holds `true` while the one state is in the machine's slots, and otherwise the set.
    pub members: Slot,
    /// Holds `true` once a bound has cut a state from the set.
    pub is_cut: Slot,
    /// If errors are compared and not reported, holds `true` while the set has an error state.
    pub has_error: Option<Slot>,
}

/// A step's result, if that was asked for, and its writes.
type Effect = (Option<Value>, Vec<(Slot, Value)>);

/// Which of a side's states take an input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takers {
    None,
    Some,
    All,
}

impl Side {
    /// The set, unless it is in the machine's slots.
    pub fn set(&self, cx: &mut Cx) -> Option<Set> {
        Some(cx.get(self.members)).filter(|members| *members != Value::Bool(true)).map(Set)
    }

    pub fn is_cut(&self, cx: &mut Cx) -> bool {
        cx.get(self.is_cut) != Value::Nothing
    }

    pub fn has_error(&self, cx: &mut Cx) -> bool {
        self.has_error.is_some_and(|slot| cx.get(slot) != Value::Nothing)
    }

    /// Goes on with each state in the machine's slots.
    pub fn enter_any(&self, cx: &mut Cx) -> Flow {
        let Some(set) = self.set(cx) else { return Ok(()) };
        let member = set.member(cx.pick(set.len())?);
        self.space.enter(cx, &member)
    }

    fn enter_among(&self, cx: &mut Cx, set: &Set, members: &[usize]) -> Flow {
        let member = set.member(members[cx.pick(members.len())?]);
        self.space.enter(cx, &member)
    }

    /// Forks on whether a question has a path from some state.
    pub(super) fn holds(&self, cx: &mut Cx, question: Question) -> Flow<bool> {
        let run = |cx: &mut Cx| question.run(&*self.space.machine, cx);
        let Some(set) = self.set(cx) else { return cx.holds(run) };
        let samples = self.space.samples(cx, &set, question.clone())?;
        cx.holds(|cx| self.enter_among(cx, &set, &samples).and_then(|()| run(cx)))
    }

    pub fn accepts(&self, cx: &mut Cx) -> Flow<bool> {
        self.holds(cx, Question::Accepts)
    }

    /// Passes the points of the code that runs if the trace ends here, and forks on which they are.
    pub fn pass_ending(&self, cx: &mut Cx) -> Flow {
        let end = |cx: &mut Cx| self.enter_any(cx).and_then(|()| self.space.machine.accept(cx));
        let points = cx.seen.points.take();
        let cases = cx.cases(end);
        cx.seen.points = points;
        for case in cases? {
            cx.decide(case.atoms, case.own.start)?;
        }
        cx.cases(end).map(drop)
    }

    pub fn start(&self, cx: &mut Cx) -> Flow {
        let start = |cx: &mut Cx| self.space.machine.start(cx);
        match self.gather(cx, |cx, states| states.add(cx, None, start))? {
            true => Ok(()),
            false => Err(Stop::Mistake(Box::new(no_start_state(&self.name, self.span)))),
        }
    }

    /// Goes on with each label that some state may have a step on, leaving the states as they are.
    /// Also gives the fault with which that step surely ends, if it does.
    pub fn lead(&self, cx: &mut Cx, want: &Want) -> Flow<(Label, Option<Arc<Fault>>)> {
        let step = |cx: &mut Cx| {
            let mark = cx.mark();
            cx.take_trouble();
            let label = self.space.machine.step(cx, want)?.label;
            let fault = cx.take_trouble().0.filter(|fault| !fault.yields_to_bounds);
            cx.undo(&mark);
            Ok((label, fault))
        };
        let Some(set) = self.set(cx) else { return step(cx) };
        let samples = self.space.samples(cx, &set, Question::Lead(want.clone()))?;
        let cases = cx.cases(|cx| {
            self.enter_among(cx, &set, &samples)?;
            let (mut label, fault) = step(cx)?;
            for value in &mut label.values {
                let is_free = matches!(cx.peek(value), Value::Free(_));
                *value = if is_free { Value::Nothing } else { cx.resolve(value.clone())? };
            }
            Ok((label, fault))
        })?;
        // Many states share a label, which must not be followed once for each of them.
        let distinct = cases.into_iter().map(|Case { value: (label, fault), atoms, own }| {
            let is_own = |value: &Value| value.has_variable(&mut |var| own.contains(&var.index));
            match fault.is_some() || label.values.iter().any(is_own) {
                true => ((label, atoms, own.len(), fault.is_some()), fault),
                false => ((label, Vec::new(), 0, false), None),
            }
        });
        let mut distinct: IndexMap<_, _> = distinct.collect();
        let ((found, atoms, variables, _), fault) =
            distinct.swap_remove_index(cx.pick(distinct.len())?).ok_or(Stop::Blocked)?;
        if variables > 0 {
            cx.reserve(variables as u32);
        }
        atoms.into_iter().try_for_each(|atom| cx.assume(Truth::If(atom)))?;
        let label = want.label(cx, found.action)?;
        for (value, found) in
            label.values.iter().zip(&found.values).filter(|(_, found)| **found != Value::Nothing)
        {
            cx.unify(value, found)?;
        }
        Ok((label, fault))
    }

    /// Forks on whether some state takes an input.
    pub fn takes(&self, cx: &mut Cx, input: &Label) -> Flow<bool> {
        self.holds(cx, Question::Takes(input.clone()))
    }

    /// Forks on which states take an input, at once or after internal steps.
    pub fn takers(&self, cx: &mut Cx, input: &Label) -> Flow<Takers> {
        if !self.takes(cx, input)? {
            return Ok(Takers::None);
        }
        let Some(set) = self.set(cx) else { return Ok(Takers::All) };
        let take = Question::Takes(input.clone());
        let doubtful = self.space.with_memo(cx, |cx, memo| {
            let rows = memo.codes.rows(&set);
            let mut states = States::new(&self.space, memo);
            for row in rows {
                let member = states.memo.member(row);
                states.push(member);
            }
            let known = states.members.len();
            let mut closure = states.close(cx, Some(&take))?;
            // That some states of a member take it says nothing of the others.
            let members = closure.reaches.iter_mut().zip(&states.members);
            members.for_each(|(takes, &member)| *takes &= is_plain(states.memo.row(member)));
            closure.spread();
            let places = (0..known).filter(|&at| !closure.reaches[at]);
            Ok(places.map(|at| states.memo.value(states.members[at])).collect::<Vec<_>>())
        })?;
        for member in doubtful {
            let refuses = |cx: &mut Cx| {
                self.space.enter(cx, &member)?;
                Stop::unless(self.space.reaches(cx, &take)? != Some(true))
            };
            if cx.holds(refuses)? {
                return Ok(Takers::Some);
            }
        }
        Ok(Takers::All)
    }

    /// Moves the set along a label. Gives whether any state had such a step.
    pub fn follow(&self, cx: &mut Cx, label: &Label) -> Flow<bool> {
        let want = Want::This(label.clone());
        let step = |cx: &mut Cx| self.space.machine.step(cx, &want).map(drop);
        match self.set(cx) {
            None if let Some(only) = self.only_step(cx, |cx| step(cx).map(|()| None))? => {
                Ok(only.map(|(_, writes)| self.write(cx, writes)).is_some())
            }
            None => self.gather(cx, |cx, states| states.add(cx, None, step)),
            Some(set) => self.gather(cx, |cx, states| {
                let rows = states.memo.codes.rows(&set);
                states.follow(cx, &rows, &want)
            }),
        }
    }

    /// Takes an input and gives it its result, if there is one state with just one way to do so.
    /// That saves asking in turn whether it is taken, with which results, and where each leads.
    pub fn answer(&self, cx: &mut Cx, input: &Label) -> Flow<bool> {
        if !cx.may_recall() || cx.seen.points.is_some() || self.set(cx).is_some() {
            return Ok(false);
        }
        let place = cx.actions[input.action.0].parameters.len();
        let step = |cx: &mut Cx| {
            let label = cx.without_result(input)?;
            let result = label.values.get(place).cloned();
            self.space.machine.step(cx, &Want::This(label)).map(|_| result)
        };
        let Some(Some((result, writes))) = self.only_step(cx, step)? else { return Ok(false) };
        result.map_or(Ok(()), |result| cx.unify(&input.values[place], &result))?;
        self.write(cx, writes);
        Ok(true)
    }

    /// Forks on the one state's only step, or that it has none, if it is that simple. This does not
    /// read the rest of the state, so the pair's own flaws must include the new state's.
    fn only_step(
        &self,
        cx: &mut Cx,
        step: impl Fn(&mut Cx) -> Flow<Option<Value>>,
    ) -> Flow<Option<Option<Effect>>> {
        let outline = self.space.machine.outline();
        if !self.space.internal.is_empty() || self.has_error.is_some() && outline.may_fail {
            return Ok(None);
        }
        let mut only = None;
        for case in cx.cases(|cx| simple_effect(cx, &step))? {
            if cx.decide(case.atoms, case.own.start)? {
                if case.value.is_none() || only.is_some() && only != case.value {
                    return Ok(None);
                }
                only = case.value;
            }
        }
        Ok(Some(only))
    }

    fn write(&self, cx: &mut Cx, writes: Vec<(Slot, Value)>) {
        writes.into_iter().for_each(|(slot, value)| cx.set(slot, value));
        self.has_error.into_iter().for_each(|slot| cx.set(slot, Value::Nothing));
    }

    /// Makes the states that `add` finds, closed under internal steps, the side's set. Gives
    /// whether it found any.
    fn gather(&self, cx: &mut Cx, add: impl FnOnce(&mut Cx, &mut States) -> Flow) -> Flow<bool> {
        self.space.with_memo(cx, |cx, memo| {
            let mut states = States::new(&self.space, memo);
            add(cx, &mut states)?;
            if states.is_empty() {
                return Ok(false);
            }
            states.close(cx, None)?;
            self.settle(cx, states).map(|()| true)
        })
    }

    fn settle(&self, cx: &mut Cx, mut states: States) -> Flow {
        let has_error = states.fault.is_some();
        match (self.has_error, states.fault.take()) {
            (Some(slot), _) => {
                cx.set(slot, if has_error { Value::Bool(true) } else { Value::Nothing })
            }
            (None, Some(fault)) => cx.fail(fault),
            (None, None) => {}
        }
        if states.is_cut {
            cx.seen.bound = true;
            cx.set(self.is_cut, Value::Bool(true));
            if states.members.is_empty() && !has_error {
                cx.exceed();
            }
        }
        let (rows, codes) = (states.maximal(cx)?, &states.memo.codes);
        match &rows[..] {
            [only] if is_plain(only) => {
                cx.set(self.members, Value::Bool(true));
                cx.with_views(|cx| self.space.enter(cx, &codes.member(only)))?;
            }
            _ => {
                cx.set(self.members, codes.set(rows));
                self.space.slots.iter().for_each(|slots| cx.clear(slots.clone()));
            }
        }
        Ok(())
    }
}

/// What a step does, unless it ends in trouble or hides a choice.
fn simple_effect(
    cx: &mut Cx,
    step: &impl Fn(&mut Cx) -> Flow<Option<Value>>,
) -> Flow<Option<Effect>> {
    let (mark, outer) = (cx.mark(), cx.variables());
    let result = step(cx)?;
    if cx.is_troubled() {
        return Ok(None);
    }
    cx.resolve_writes(Some(&mark))?;
    let slots: smallvec::SmallVec<[Slot; 8]> = cx.writes(Some(&mark)).collect();
    let writes: Vec<(Slot, Value)> = slots.into_iter().map(|slot| (slot, cx.get(slot))).collect();
    let result = result.map(|result| cx.known(&result));
    let is_hidden = |value: &Value| value.has_variable(&mut |var| var.index >= outer);
    let is_simple = !writes.iter().any(|(_, value)| is_hidden(value))
        && result.as_ref().is_none_or(|result| !result.has_nothing() && !is_hidden(result));
    Ok(is_simple.then_some((result, writes)))
}

pub fn no_start_state(name: &str, span: Span) -> Diagnostic {
    Diagnostic {
        code: code::NO_START,
        message: format!("`{name}` has no start state"),
        span,
        hint: "some start values must pass every `require` in `init`, and no variable's range may be empty".to_owned(),
    }
}

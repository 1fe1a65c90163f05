//! Searches through the states of one operand, within a single step of the whole.

use std::ops::Range;

use hashbrown::HashSet;

use super::member::open;
use super::memo::{Inquiry, Member, Memo, Question};
use super::rows::{Set, is_plain};
use super::states::States;
use crate::logic::{Kind, Value};
use crate::machine::{ActionSet, Cx, Flow, Machine, Slot};

/// A machine, with all the slots that make up one of its states.
pub struct Space {
    pub machine: Box<dyn Machine>,
    pub slots: [Range<Slot>; 2],
    /// The machine's internal actions.
    pub internal: ActionSet,
}

/// Whether there is a step, or `None` where that depends on what lies beyond a bound.
type Answer = Option<bool>;

impl Space {
    fn all_slots(&self) -> impl Iterator<Item = Slot> + use<> {
        self.slots.clone().into_iter().flatten()
    }

    /// Where a member has a slot's value.
    pub(super) fn place(&self, slot: Slot) -> Option<u32> {
        let [own, shared] = &self.slots;
        let in_shared = || shared.contains(&slot).then(|| own.len() + slot - shared.start);
        own.contains(&slot).then(|| slot - own.start).or_else(in_shared).map(|at| at as u32)
    }

    /// Makes what the slots hold the state before the step.
    pub fn view(&self, cx: &mut Cx) {
        self.slots.iter().for_each(|slots| cx.view(slots.clone()));
    }

    /// Puts a member in the slots.
    pub fn enter(&self, cx: &mut Cx, member: &Value) -> Flow {
        open(cx, member).map(|values| self.put(cx, values.iter()))
    }

    pub(super) fn put<'v>(&self, cx: &mut Cx, values: impl Iterator<Item = &'v Value>) {
        self.all_slots().zip(values).for_each(|(slot, value)| cx.set(slot, value.clone()));
        self.view(cx);
    }

    /// What the slots hold. Few values go apart, or the set would fork on every way to order them.
    pub(super) fn capture(&self, cx: &mut Cx) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(self.slots[0].len() + self.slots[1].len());
        for slot in self.all_slots() {
            let value = cx.get(slot);
            values.push(if cx.atoms().is_empty() {
                value
            } else {
                cx.spell_few_in(&value, |_| true)?
            });
        }
        Ok(values)
    }

    /// Lends out the context's memo of this space.
    pub(super) fn with_memo<T>(
        &self,
        cx: &mut Cx,
        work: impl FnOnce(&mut Cx, &mut Memo) -> Flow<T>,
    ) -> Flow<T> {
        cx.confirm()?;
        let key = std::ptr::from_ref(self).addr();
        let mut memo = cx.memos.remove(&key).unwrap_or_default();
        let result = work(cx, &mut memo);
        if !memo.is_full() {
            cx.memos.insert(key, memo);
        }
        result
    }

    /// The numbers of some of a set's members, which between them give all of its answers.
    pub(super) fn samples(&self, cx: &mut Cx, set: &Set, question: Question) -> Flow<Vec<usize>> {
        if !cx.may_recall() {
            return Ok((0..set.len()).collect());
        }
        let (mut inquiry, mut samples, mut leaves) =
            (Inquiry::from(question), vec![], HashSet::new());
        self.with_memo(cx, |cx, memo| {
            for (at, row) in memo.codes.rows(set).iter().enumerate() {
                match memo.ask(cx, self, &mut inquiry, row)? {
                    Some(leaf) if memo.count(leaf) == 0 => {}
                    Some(_) if inquiry.question.is_yes_or_no() => return Ok(vec![at]),
                    Some(leaf) if !leaves.insert(leaf) => {}
                    _ => samples.push(at),
                }
            }
            Ok(samples)
        })
    }

    /// Forks on whether the state in the slots has a step, at once or after internal ones.
    pub(super) fn reaches(&self, cx: &mut Cx, step: &Question) -> Flow<Answer> {
        let at_once = cx.holds(|cx| step.run(&*self.machine, cx))?;
        if at_once || self.internal.is_empty() {
            return Ok(Some(at_once));
        }
        let mut values = Vec::new();
        for slot in self.all_slots() {
            let value = cx.get(slot);
            values.push(cx.resolve(value)?);
        }
        self.with_memo(cx, |cx, memo| {
            let source = memo.codes.row(&Value::node(Kind::Seq, values));
            let source = memo.member(source);
            if cx.may_recall() {
                let key = (memo.root(cx, &mut step.clone().into()), source);
                if !memo.reaches.contains_key(&key) {
                    self.learn_answers(cx, memo, step, key);
                }
                if let Some(&Some(known)) = memo.reaches.get(&key) {
                    return Ok(known);
                }
            }
            Ok(self.answers(cx, memo, step, source)?[0].1)
        })
    }

    /// The answer for a state, and after it those for the states that were tried on the way. These
    /// hold only if all are plain and none was left out as covered.
    fn answers(
        &self,
        cx: &mut Cx,
        memo: &mut Memo,
        step: &Question,
        source: Member,
    ) -> Flow<Vec<(Member, Answer)>> {
        let mut states = States::new(self, memo);
        states.insert(cx, source)?;
        let mut closure = states.close(cx, Some(step))?;
        closure.spread();
        (closure.reaches[0], closure.is_cut[0]) = (closure.reaches.contains(&true), states.is_cut);
        let answers = closure.reaches.into_iter().zip(closure.is_cut);
        let answers = answers.map(|(reaches, is_cut)| (reaches || !is_cut).then_some(reaches));
        Ok(states.members.into_iter().zip(answers).collect())
    }

    /// Notes the answers that hold on any path.
    fn learn_answers(&self, cx: &mut Cx, memo: &mut Memo, step: &Question, key: (u32, Member)) {
        let (answers, inputs) =
            cx.aside(|cx| cx.first_path(|cx| self.answers(cx, memo, step, key.1)).ok());
        let is_closed = inputs.slots.iter().all(|&slot| self.place(slot).is_some());
        let answers = answers.filter(|answers| {
            is_closed
                && !inputs.has_others
                && answers.iter().all(|&(member, _)| is_plain(memo.row(member)))
        });
        memo.reaches.insert(key, None);
        let answers = answers.into_iter().flatten();
        memo.reaches.extend(answers.map(|(member, answer)| ((key.0, member), Some(answer))));
    }
}

//! A set of states as it is gathered, and closed under internal steps.

use std::ops::ControlFlow;
use std::sync::Arc;

use hashbrown::HashMap;

use super::member::{covers, seal};
use super::memo::{Inquiry, Member, Memo, Question};
use super::rows::{Row, is_plain};
use super::space::Space;
use crate::logic::Value;
use crate::machine::path::Case;
use crate::machine::{ActionSet, Cx, Fault, Flow, Status, Want, forget};
use crate::model::ActionId;

/// A set past this size is taken to have no end.
const MOST_MEMBERS: usize = 2_000_000;

pub struct States<'s> {
    space: &'s Space,
    pub memo: &'s mut Memo,
    pub members: Vec<Member>,
    /// Why one of the states, which is not among the members, is an error state.
    pub fault: Option<Arc<Fault>>,
    /// Whether a state was left out for breaking a bound.
    pub is_cut: bool,
    /// The members that stand for more than their text shows, by shape.
    symbolic: HashMap<Row, Vec<usize>>,
    /// The places of the members that the latest steps have led to.
    reached: Vec<usize>,
    /// Whether any of those steps took the evaluator.
    has_evaluated: bool,
    judge: Inquiry,
    /// For a symbolic value, whether the constraint leaves one of its terms only a few values.
    has_few: HashMap<u32, bool>,
}

impl<'s> States<'s> {
    pub fn new(space: &'s Space, memo: &'s mut Memo) -> States<'s> {
        let (members, symbolic, reached, has_few) = Default::default();
        let judge = Question::Judge.into();
        States {
            space,
            memo,
            members,
            fault: None,
            is_cut: false,
            symbolic,
            reached,
            has_evaluated: false,
            judge,
            has_few,
        }
    }

    /// Whether nothing at all led here.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.fault.is_none() && !self.is_cut
    }

    /// Adds a member, unless another covers it.
    pub fn insert(&mut self, cx: &mut Cx, member: Member) -> Flow {
        let known = self.memo.places[member as usize] as usize;
        if self.members.get(known) == Some(&member) {
            self.reached.push(known);
            return Ok(());
        }
        if self.members.len() >= MOST_MEMBERS {
            return Err(cx.give_up(format!(
                "internal steps lead to more than {MOST_MEMBERS} states at once"
            )));
        }
        // With no constraint, plain members that are written differently are different.
        let Memo { codes, rows, .. } = self.memo;
        let row = &rows[member as usize];
        let is_symbolic = !is_plain(row)
            || !cx.atoms().is_empty() && !row.iter().all(|&code| codes.is_concrete(code));
        if is_symbolic || !self.symbolic.is_empty() {
            let shape = codes.shape(row);
            for &rival in self.symbolic.get(&shape).into_iter().flatten() {
                if self.covers(cx, self.members[rival], member)? {
                    return Ok(());
                }
            }
            if is_symbolic {
                self.symbolic.entry(shape).or_default().push(self.members.len());
            }
        }
        self.reached.push(self.members.len());
        self.push(member);
        Ok(())
    }

    /// Adds a member that is known to be new.
    pub fn push(&mut self, member: Member) {
        self.memo.places[member as usize] = self.members.len() as u32;
        self.members.push(member);
    }

    fn insert_row(&mut self, cx: &mut Cx, row: Row) -> Flow {
        let member = self.memo.member(row);
        self.insert(cx, member)
    }

    fn covers(&self, cx: &mut Cx, wide: Member, narrow: Member) -> Flow<bool> {
        let (codes, wide, narrow) = (&self.memo.codes, self.memo.row(wide), self.memo.row(narrow));
        let differ =
            |(&a, &b): (&u32, &u32)| a != b && codes.is_concrete(a) && codes.is_concrete(b);
        if is_plain(wide) && is_plain(narrow) && wide.iter().zip(narrow).any(differ) {
            return Ok(false);
        }
        covers(cx, &codes.member(wide), &codes.member(narrow))
    }

    /// The members, less those that a later one covers.
    pub fn maximal(&mut self, cx: &mut Cx) -> Flow<Vec<Row>> {
        let mut rows: Vec<Row> = self.members.iter().map(|&id| self.memo.row(id).clone()).collect();
        if rows.iter().all(|row| is_plain(row)) {
            return Ok(rows);
        }
        for at in (0..rows.len()).rev() {
            let rivals = self.symbolic.get(&self.memo.codes.shape(&rows[at])).into_iter().flatten();
            for rival in rivals.filter(|&&rival| rival > at).map(|&rival| self.members[rival]) {
                if !is_plain(self.memo.row(rival)) && self.covers(cx, rival, self.members[at])? {
                    rows.swap_remove(at);
                    break;
                }
            }
        }
        Ok(rows)
    }

    /// Adds the states in which the paths of `run` end, from a member or from the state in the slots.
    pub fn add(
        &mut self,
        cx: &mut Cx,
        from: Option<&[u32]>,
        mut run: impl FnMut(&mut Cx) -> Flow,
    ) -> Flow {
        let (space, from) = (self.space, from.map(|row| self.memo.codes.member(row)));
        self.has_evaluated = true;
        let cases = cx.cases(|cx| {
            from.as_ref().map_or(Ok(()), |member| space.enter(cx, member))?;
            let mark = cx.mark();
            run(cx)?;
            space.view(cx);
            match Status::of(&*space.machine, cx)? {
                Status::Sound => {
                    cx.resolve_writes(Some(&mark))?;
                    if cx.has_variables() {
                        forget(&*space.machine, cx);
                    }
                    space.capture(cx).map(Ok)
                }
                status => Ok(Err(status)),
            }
        })?;
        for Case { value, atoms, own } in cases {
            match value {
                Ok(value) => {
                    if let Some(member) = seal(cx, Case { value, atoms, own })? {
                        let row = self.memo.codes.row(&member);
                        self.insert_row(cx, row)?;
                    }
                }
                Err(_) if !cx.decide(atoms, own.start)? => {}
                Err(Status::Error(fault))
                    if self.fault.as_ref().is_none_or(|first| first.yields_to_bounds) =>
                {
                    self.fault = Some(fault);
                }
                Err(status) => self.is_cut |= matches!(status, Status::Beyond),
            }
        }
        Ok(())
    }

    /// Adds the states that the wanted steps of these members lead to.
    pub fn follow(&mut self, cx: &mut Cx, rows: &[Row], want: &Want) -> Flow {
        let (space, mut inquiry) = (self.space, Question::Follow(want.clone()).into());
        for (at, row) in rows.iter().enumerate() {
            self.begin_member(cx, at)?;
            if !self.recall(cx, row, &mut inquiry)? {
                self.add(cx, Some(row), |cx| inquiry.question.run(&*space.machine, cx))?;
            }
        }
        Ok(())
    }

    fn begin_member(&mut self, cx: &mut Cx, at: usize) -> Flow {
        self.reached.clear();
        self.has_evaluated = false;
        self.memo.trim();
        if at % 1024 == 1023 {
            cx.solver.clock.remaining().map_err(|doubt| cx.doubt(doubt))?;
        }
        Ok(())
    }

    /// Adds where a member's steps lead, if the memo can say.
    fn recall(&mut self, cx: &mut Cx, from: &[u32], steps: &mut Inquiry) -> Flow<bool> {
        let Some(leaf) = self.memo.ask(cx, self.space, steps, from)? else { return Ok(false) };
        cx.seen.points.iter_mut().for_each(|points| points.extend(self.memo.points(leaf)));
        for end in 0..self.memo.count(leaf) {
            self.arrive(cx, &self.memo.after(leaf, end, from))?;
        }
        Ok(true)
    }

    /// Judges a state that a step has led to, and adds it.
    fn arrive(&mut self, cx: &mut Cx, row: &[u32]) -> Flow {
        let leaf = match !cx.atoms().is_empty() && row.iter().any(|&code| self.has_few(cx, code)) {
            true => None,
            false => self.memo.ask(cx, self.space, &mut self.judge, row)?,
        };
        let Some(leaf) = leaf else { return self.add(cx, Some(row), |_| Ok(())) };
        self.is_cut |= self.memo.count(leaf) == 0;
        (0..self.memo.count(leaf))
            .try_for_each(|end| self.insert_row(cx, self.memo.after(leaf, end, row)))
    }

    /// Whether [`Space::capture`] would spell out a part of the value.
    fn has_few(&mut self, cx: &mut Cx, code: u32) -> bool {
        let value = self.memo.codes.value(code);
        let spell = |cx: &mut Cx| cx.spell_few_in(value, |_| true);
        let differs = |_: &mut Cx, end: Flow<Value>| {
            ControlFlow::Break(!end.is_ok_and(|spelled| spelled == *value))
        };
        !self.memo.codes.is_concrete(code)
            && *self
                .has_few
                .entry(code)
                .or_insert_with(|| cx.each_path(&[], spell, differs) != Some(false))
    }

    /// Adds what internal steps lead to, going on only from the members that do not stop it.
    pub fn close(&mut self, cx: &mut Cx, stops: Option<&Question>) -> Flow<Closure> {
        let each = |action| Question::Follow(Want::Any([action].into_iter().collect())).into();
        let mut steps: Vec<_> = self.space.internal.iter().map(|id| (id, each(id))).collect();
        let (mut stops, mut closure) = (stops.cloned().map(Inquiry::from), Closure::default());
        while let Some(&member) = self.members.get(closure.reaches.len()) {
            let (at, was_cut) = (closure.reaches.len(), std::mem::take(&mut self.is_cut));
            self.begin_member(cx, at)?;
            closure
                .reaches
                .push(stops.as_mut().map_or(Ok(false), |stops| self.holds(cx, member, stops))?);
            if !closure.reaches[at] && !steps.is_empty() {
                self.step_inside(cx, member, &mut steps)?;
            }
            if stops.is_some() && is_plain(self.memo.row(member)) {
                closure.edges.extend(self.reached.iter().map(|&to| (at, to)));
            }
            closure.is_cut.push(self.is_cut);
            self.is_cut |= was_cut;
        }
        Ok(closure)
    }

    /// Adds where a member's internal steps lead. Each action is a question of its own, as it reads
    /// fewer slots than all of them do.
    fn step_inside(
        &mut self,
        cx: &mut Cx,
        member: Member,
        steps: &mut [(ActionId, Inquiry)],
    ) -> Flow {
        let is_general = cx.may_recall() && cx.atoms().is_empty() && cx.seen.points.is_none();
        let root = is_general.then(|| self.memo.root(cx, &mut self.judge));
        if let Some((targets, is_cut)) = root.and_then(|at| self.memo.internal(at, member).clone())
        {
            self.is_cut = is_cut;
            return targets.into_iter().try_for_each(|target| self.insert(cx, target));
        }
        let (space, row, mut left) =
            (self.space, self.memo.row(member).clone(), ActionSet::default());
        for (action, inquiry) in steps {
            if !self.recall(cx, &row, inquiry)? {
                left.insert(*action);
            }
        }
        if !left.is_empty() {
            let want = Want::Any(left);
            self.add(cx, Some(&row), |cx| space.machine.step(cx, &want).map(drop))?;
        }
        if let Some(root) = root.filter(|_| !self.has_evaluated && self.symbolic.is_empty()) {
            let targets = self.reached.iter().map(|&at| self.members[at]).collect();
            *self.memo.internal(root, member) = Some((targets, self.is_cut));
        }
        Ok(())
    }

    /// Forks on whether a question has a path from a member.
    fn holds(&mut self, cx: &mut Cx, member: Member, inquiry: &mut Inquiry) -> Flow<bool> {
        let row = self.memo.row(member).clone();
        if let Some(leaf) = self.memo.ask(cx, self.space, inquiry, &row)? {
            return Ok(self.memo.count(leaf) > 0);
        }
        let (space, member) = (self.space, self.memo.value(member));
        cx.holds(|cx| {
            space.enter(cx, &member).and_then(|()| inquiry.question.run(&*space.machine, cx))
        })
    }
}

/// What closing a set found out about each member.
#[derive(Default)]
pub struct Closure {
    /// Whether it has the step that stops the closure.
    pub reaches: Vec<bool>,
    /// Whether it has an internal step that breaks a bound.
    pub is_cut: Vec<bool>,
    /// Internal steps from a plain member to all of another.
    edges: Vec<(usize, usize)>,
}

impl Closure {
    /// Lets what is true of a member count for those that have internal steps to it.
    pub fn spread(&mut self) {
        self.edges.sort_unstable_by_key(|&(_, target)| target);
        for marked in [&mut self.reaches, &mut self.is_cut] {
            let mut queue: Vec<usize> =
                (0..marked.len()).filter(|&member| marked[member]).collect();
            while let Some(member) = queue.pop() {
                let incoming =
                    &self.edges[self.edges.partition_point(|&(_, target)| target < member)..];
                for &(source, _) in incoming.iter().take_while(|&&(_, target)| target == member) {
                    if !std::mem::replace(&mut marked[source], true) {
                        queue.push(source);
                    }
                }
            }
        }
    }
}

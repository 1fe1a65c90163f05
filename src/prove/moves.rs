//! Everything that can happen in a state, as both the search for an invariant and its check see it.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use crate::explore::successor::{advance, judge};
use crate::explore::{Goal, State, stuck};
use crate::logic::{Kind, Relation, Sort, Truth, Value};
use crate::machine::{Cx, Flow, Label, Slot, Status, Stop, System, Want};

/// What is to be proved: that no run of the system reaches the goal.
#[derive(Clone, Copy)]
pub struct Claim<'s> {
    pub system: &'s System,
    pub goal: Goal,
}

/// Where a path ends.
pub enum End {
    /// A start has no label.
    State(Option<Label>, Snapshot),
    Goal,
    /// Beyond a `bound`.
    Beyond,
}

/// A state's slots, in which each set is in the order of its elements' values.
pub struct Snapshot {
    pub values: Vec<Value>,
    /// The slots that hold a stand-in, as nothing can read them again.
    pub dead: Vec<Slot>,
}

impl Claim<'_> {
    /// Shows `visit` each path from a state, or with none each start. Any doubt ends it.
    pub fn each_end(
        self,
        cx: &mut Cx,
        source: Option<&State>,
        mut visit: impl FnMut(&mut Cx, End) -> Flow,
    ) -> Flow {
        let any_step = self.system.any_step();
        let want = source.map(|_| &any_step);
        source.unwrap_or(&State::blank(self.system)).load(cx);
        all_paths(cx, |cx| self.follow(cx, want), &mut visit)
    }

    /// Something of each path on which the loaded state is itself an error state.
    pub fn flaws<T>(self, cx: &mut Cx, mut note: impl FnMut(&Cx) -> T) -> Flow<Vec<T>> {
        let mut flaws = Vec::new();
        let run = |cx: &mut Cx| judge(self.system, cx);
        all_paths(cx, run, |cx, status| {
            let is_goal = matches!(status, Status::Error(_)) && self.goal != Goal::Acceptance;
            flaws.extend(is_goal.then(|| note(cx)));
            Ok(())
        })?;
        Ok(flaws)
    }

    fn follow(self, cx: &mut Cx, want: Option<&Want>) -> Flow<End> {
        let Claim { system, goal } = self;
        match (want, goal) {
            (Some(_), Goal::Acceptance | Goal::ErrorOrAcceptance) if cx.flip()? => {
                return system.machine.accept(cx).map(|()| End::Goal);
            }
            (Some(want), Goal::ErrorOrDeadlock) if cx.flip()? => {
                return stuck(system, cx, want).map(|()| End::Goal);
            }
            _ => {}
        }
        match advance(system, cx, want)? {
            (label, Status::Sound) => Ok(End::State(label, Snapshot::take(system, cx)?)),
            (_, Status::Error(_)) => Stop::unless(goal != Goal::Acceptance).map(|()| End::Goal),
            (_, Status::Beyond) => Ok(End::Beyond),
        }
    }
}

/// Visits every path, unless one cannot be followed or visited.
pub fn all_paths<T>(
    cx: &mut Cx,
    run: impl FnMut(&mut Cx) -> Flow<T>,
    mut visit: impl FnMut(&mut Cx, T) -> Flow,
) -> Flow {
    let stop = cx.each_path(&[], run, |cx, end| match end.and_then(|end| visit(cx, end)) {
        Ok(()) => ControlFlow::Continue(()),
        Err(stop) => ControlFlow::Break(stop),
    });
    stop.map_or(Ok(()), Err)
}

impl Snapshot {
    /// Forks on the order of symbolic elements.
    pub fn take(system: &System, cx: &mut Cx) -> Flow<Snapshot> {
        let mut values: Vec<Value> = (0..system.layout.end()).map(|slot| cx.get(slot)).collect();
        let mut stand_ins = Vec::new();
        system.machine.dead(cx, &mut stand_ins);
        let dead = stand_ins.iter().map(|(slot, _)| *slot).collect();
        stand_ins.into_iter().for_each(|(slot, stand_in)| values[slot] = stand_in);
        for value in values.iter_mut().filter(|value| !value.children().is_empty()) {
            *value = arranged(cx, value)?;
        }
        Ok(Snapshot { values, dead })
    }
}

fn arranged(cx: &mut Cx, value: &Value) -> Flow<Value> {
    let Value::Node(kind, children) = value else { return Ok(value.clone()) };
    if value.is_concrete() {
        return Ok(value.clone());
    }
    let mut done: Vec<Value> = Vec::with_capacity(children.len());
    for child in children.iter() {
        let (child, mut at) = (arranged(cx, child)?, done.len());
        while *kind == Kind::Set && at > 0 && order(cx, &child, &done[at - 1])?.is_lt() {
            at -= 1;
        }
        done.insert(at, child);
    }
    Ok(Value::Node(*kind, done.into()))
}

/// Forks on how two values compare once their numbers are constants.
fn order(cx: &mut Cx, a: &Value, b: &Value) -> Flow<Ordering> {
    let is_number = |value: &Value| value.sort().is_some_and(|sort| sort != Sort::String);
    match (a, b) {
        (Value::Node(kind, xs), Value::Node(other, ys)) if kind == other => {
            for (x, y) in xs.iter().zip(ys.iter()) {
                let ordering = order(cx, x, y)?;
                if ordering.is_ne() {
                    return Ok(ordering);
                }
            }
            Ok(xs.len().cmp(&ys.len()))
        }
        _ if !is_number(a) || !is_number(b) => Ok(a.cmp(b)),
        _ if cx.branch(Truth::relate(a, Relation::Less, b))? => Ok(Ordering::Less),
        _ if cx.branch(Truth::relate(b, Relation::Less, a))? => Ok(Ordering::Greater),
        _ => Ok(Ordering::Equal),
    }
}

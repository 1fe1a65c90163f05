//! `substitute`: a caller whose matching steps are played out by a co-routine.

use std::sync::Arc;

use super::parallel::Turn;
use crate::logic::{Kind, Value};
use crate::machine::eval::{Eval, Scope};
use crate::machine::{Cx, Flow, Label, Machine, Outline, Parts, Slot, Status, Step, Stop, Want};
use crate::model::{ActionPattern, Name, Pattern};

pub struct Substitute {
    pub outline: Outline,
    pub scope: Arc<Scope>,
    pub caller: Box<dyn Machine>,
    pub callee: Box<dyn Machine>,
    pub call: ActionPattern,
    pub entry: ActionPattern,
    pub exits: Vec<ActionPattern>,
    /// During a call, holds the values that the entry gave the heads' names.
    pub pending: Slot,
}

/// The values of the heads' names by their number, `Nothing` where there is none yet.
type Bindings = Vec<Value>;

impl Substitute {
    /// Forks on whether a label matches a head, its names taken as `_`, and gives their values.
    fn read(
        &self,
        cx: &mut Cx,
        head: &ActionPattern,
        label: &Label,
        must: bool,
    ) -> Flow<Option<Bindings>> {
        let mut eval = Eval::new(cx, &self.scope, head.span);
        if head.action != label.action || !eval.matches_label(head, &label.values, must)? {
            return Ok(None);
        }
        let mut bindings = Bindings::new();
        let mut note = |name| {
            if let Name::Local(index) = name {
                bindings.resize(bindings.len().max(index + 1), Value::Nothing);
                bindings[index] = eval.local(index);
            }
        };
        head.values.iter().for_each(|part: &Pattern| part.each_binder(&mut note));
        Ok(Some(bindings))
    }

    /// Takes a step of the caller that matches the call with all the given values.
    fn step_caller(&self, cx: &mut Cx, given: &[&[Value]]) -> Flow {
        let label = cx.free_label(self.call.action)?;
        let own = self.read(cx, &self.call, &label, true)?.ok_or(Stop::Blocked)?;
        let all = || given.iter().copied().chain([&own[..]]);
        for name in 0..all().map(<[Value]>::len).max().unwrap_or(0) {
            let values: Vec<&Value> =
                all().filter_map(|b| b.get(name)).filter(|v| **v != Value::Nothing).collect();
            values.windows(2).try_for_each(|pair| cx.unify(pair[0], pair[1]))?;
        }
        self.caller.step(cx, &Want::This(label)).map(drop)
    }

    /// Takes a step of the callee, and gives the `until` head's values if it ends the call.
    fn step_callee(&self, cx: &mut Cx, want: &Want) -> Flow<(Label, Option<Bindings>)> {
        let label = self.callee.step(cx, want)?.label;
        let mut ends = Vec::new();
        for exit in &self.exits {
            ends.extend(self.read(cx, exit, &label, false)?);
        }
        let accepts = |cx: &mut Cx| {
            cx.view(0..usize::MAX);
            Stop::unless(matches!(Status::of(&*self.callee, cx)?, Status::Sound | Status::Beyond))?;
            self.callee.accept(cx)
        };
        if ends.is_empty() || cx.is_failed() || !cx.holds(accepts)? {
            return Ok((label, None));
        }
        Ok((label, Some(ends.swap_remove(cx.pick(ends.len())?))))
    }

    /// Goes on where the caller has a step for a call that begins so.
    fn probe(&self, cx: &mut Cx, entry: &[Value]) -> Flow {
        let mark = cx.mark();
        self.step_caller(cx, &[entry])?;
        cx.undo(&mark);
        Ok(())
    }

    fn run_call(&self, cx: &mut Cx, want: &Want, entry: &[Value]) -> Flow<Label> {
        let turn = Turn::take(cx, &self.scope.world, |cx| self.step_callee(cx, want))?;
        let Some(exit) = turn.outcome.1.clone() else {
            cx.set(self.pending, Value::node(Kind::Seq, entry.to_vec()));
            return Ok(turn.outcome.0);
        };
        cx.set(self.pending, Value::Nothing);
        let ((label, _), ()) = turn.then(cx, |cx| self.step_caller(cx, &[entry, &exit]))?;
        Ok(label)
    }
}

impl Machine for Substitute {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.caller.start(cx)?;
        self.callee.start(cx)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let pending = cx.get(self.pending);
        if pending != Value::Nothing {
            return Ok(self.run_call(cx, want, pending.children())?.into());
        }
        if want.allows(self.entry.action) && !cx.flip()? {
            let label = want.label(cx, self.entry.action)?;
            let entry = self.read(cx, &self.entry, &label, true)?.ok_or(Stop::Blocked)?;
            let want = Want::This(label);
            cx.sized_by(|cx| self.probe(cx, &entry), |cx| self.callee.step(cx, &want))?;
            return Ok(self.run_call(cx, &want, &entry)?.into());
        }
        let label = self.caller.step(cx, want)?.label;
        Stop::unless(self.read(cx, &self.call, &label, false)?.is_none())?;
        Ok(label.into())
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        Stop::unless(cx.get(self.pending) == Value::Nothing)?;
        self.caller.accept(cx)
    }

    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        [&*self.caller, &*self.callee].into()
    }
}

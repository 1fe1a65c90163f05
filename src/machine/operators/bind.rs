//! `bind`: a machine without the steps on a named action that match none of its patterns.

use std::sync::Arc;

use crate::machine::eval::{Eval, Scope};
use crate::machine::rules::unless_faulty;
use crate::machine::{ActionSet, Cx, Flow, Label, Machine, Outline, Parts, Step, Stop, Want};
use crate::model::ActionPattern;

pub struct Bind {
    operand: Box<dyn Machine>,
    scope: Arc<Scope>,
    patterns: Vec<ActionPattern>,
    /// The numbers of the patterns that can fault.
    fallible: Vec<usize>,
    /// The operand's actions that no pattern names.
    unnamed: ActionSet,
}

impl Bind {
    pub fn new(scope: Arc<Scope>, operand: Box<dyn Machine>, patterns: Vec<ActionPattern>) -> Bind {
        let can_fault = |&at: &usize| {
            let mut can_fault = false;
            patterns[at].each_part(&mut |part| can_fault |= scope.can_fault(part));
            can_fault
        };
        let fallible = (0..patterns.len()).filter(can_fault).collect();
        let named = patterns.iter().map(|pattern| pattern.action).collect();
        let unnamed = operand.outline().actions.without(&named);
        Bind { operand, scope, patterns, fallible, unnamed }
    }

    /// Goes on where the given pattern matches the label or faults on it, unless an earlier one
    /// would end the step otherwise.
    fn admit(&self, cx: &mut Cx, which: usize, label: &Label) -> Flow {
        let mut matches = |at: usize, must: bool| {
            let pattern = &self.patterns[at];
            let mut eval = Eval::new(cx, &self.scope, pattern.span);
            Ok(pattern.action == label.action
                && eval.matches_label(pattern, &label.values, must)?)
        };
        let outcome = matches(which, true).and_then(Stop::unless);
        let mut misses = |at| Stop::unless(!unless_faulty(matches(at, false))?);
        match outcome {
            Ok(()) => self.fallible.iter().copied().filter(|&at| at < which).try_for_each(misses),
            Err(Stop::Fault(_)) => (0..which).try_for_each(&mut misses).and(outcome),
            stop => stop,
        }
    }
}

impl Machine for Bind {
    fn outline(&self) -> &Outline {
        self.operand.outline()
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.operand.start(cx)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        if want.meets(&self.unnamed) && cx.flip()? {
            return self.operand.step(cx, &want.within(&self.unnamed));
        }
        // The pattern goes first, so that the operand never enumerates the other labels.
        let which = cx.pick_where(self.patterns.len(), |i| want.allows(self.patterns[i].action))?;
        let label = want.label(cx, self.patterns[which].action)?;
        let admitted = cx.sized_by(
            |cx| self.admit(cx, which, &label),
            |cx| self.operand.step(cx, &Want::This(label.clone())),
        );
        cx.catch(admitted)?;
        cx.afresh(|cx| self.operand.step(cx, &Want::This(label)))
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        self.operand.accept(cx)
    }

    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        Parts::from_elem(&*self.operand, 1)
    }
}

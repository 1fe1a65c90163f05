//! `bind`: a machine without the steps on a named action that match none of its patterns.

use std::sync::Arc;

use crate::machine::eval::{Eval, Scope};
use crate::machine::{ActionSet, Cx, Flow, Label, Machine, Outline, Parts, Step, Stop, Want};
use crate::model::ActionPattern;

pub struct Bind {
    pub operand: Box<dyn Machine>,
    pub scope: Arc<Scope>,
    pub patterns: Vec<ActionPattern>,
    /// The operand's actions that no pattern names.
    pub unnamed: ActionSet,
}

impl Bind {
    /// Goes on where the first pattern to match the label, or to fault on it, is the given one.
    fn admit(&self, cx: &mut Cx, which: usize, label: &Label) -> Flow {
        let mut matches = |pattern: &ActionPattern, must: bool| {
            Eval::new(cx, &self.scope, pattern.span).matches_label(pattern, &label.values, must)
        };
        let outcome = matches(&self.patterns[which], true);
        if let Err(Stop::Fault(_)) = outcome {
            for earlier in
                self.patterns[..which].iter().filter(|pattern| pattern.action == label.action)
            {
                Stop::unless(!matches(earlier, false)?)?;
            }
        }
        Stop::unless(outcome?)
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

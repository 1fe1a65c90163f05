//! `translate`, and `hide`, which translates to `tau`.

use std::sync::Arc;

use crate::machine::eval::{Eval, Scope};
use crate::machine::{ActionSet, Cx, Flow, Label, Machine, Outline, Parts, Step, Stop, Want};
use crate::model::{ActionId, Pattern, Rewrite};

pub struct Translate {
    outline: Outline,
    scope: Arc<Scope>,
    operand: Box<dyn Machine>,
    rules: Vec<Rewrite>,
    /// The operand's actions that no rule is about.
    untouched: ActionSet,
    /// Its actions that some rule is about, and whose steps may still keep their label.
    partly_kept: ActionSet,
}

impl Translate {
    pub fn new(
        scope: Arc<Scope>,
        operand: Box<dyn Machine>,
        rules: Vec<Rewrite>,
        internal: &ActionSet,
    ) -> Translate {
        let takes_all = |rule: &&Rewrite| {
            rule.from.guard.is_none() && rule.from.values.iter().all(Pattern::matches_all)
        };
        // Computing the new label can fault, and that step keeps the old one.
        let computes =
            |rule: &&Rewrite| !takes_all(rule) || !rule.to.values.iter().all(Pattern::matches_all);
        let sources = |test: &dyn Fn(&&Rewrite) -> bool| -> ActionSet {
            rules.iter().filter(test).map(|rule| rule.from.action).collect()
        };
        let images = |of: &ActionSet| -> ActionSet {
            rules
                .iter()
                .filter(|rule| of.contains(rule.from.action))
                .map(|rule| rule.to.action)
                .collect()
        };
        let inner = operand.outline();
        let untouched = inner.actions.without(&sources(&|_| true));
        let partly_kept = inner.actions.and(&sources(&computes));
        let mut outline =
            Outline { signature: inner.signature.without(&sources(&takes_all)), ..inner.clone() };
        outline.signature.extend(&images(&inner.signature).without(internal));
        outline.actions = images(&inner.actions);
        outline.actions.extend(&untouched);
        outline.actions.extend(&partly_kept);
        Translate { outline, scope, operand, rules, untouched, partly_kept }
    }

    /// The new label, if a rule gives one.
    fn rewrite(&self, cx: &mut Cx, label: &Label) -> Flow<Option<Label>> {
        for Rewrite { from, to } in
            self.rules.iter().filter(|rule| rule.from.action == label.action)
        {
            let mut eval = Eval::new(cx, &self.scope, from.span);
            if eval.matches_label(from, &label.values, false)? {
                let mut new = eval.cx.free_label(to.action)?;
                let types = &self.scope.library.actions[to.action.0].types;
                for ((part, ty), value) in to.values.iter().zip(types).zip(&mut new.values) {
                    if let Pattern::Equal(expr) = part {
                        let computed = eval.lazy(expr)?;
                        *value = eval.narrowed(&computed, ty, expr.span)?;
                    }
                }
                return Ok(Some(new));
            }
        }
        Ok(None)
    }

    /// Goes on only where one of the operand's labels ends up as a wanted one, and gives that.
    #[inline]
    fn show(&self, cx: &mut Cx, label: Label, want: &Want) -> Flow<Label> {
        let rewritten = self.rewrite(cx, &label);
        let label = cx.catch(rewritten)?.flatten().unwrap_or(label);
        want.meet(cx, &label).map(|()| label)
    }

    /// Rewrites before the operand steps, as the wanted label may say how large a collection is.
    #[cold]
    fn step_backwards(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let sources = self.sources(want);
        let action = Want::Any(sources.clone()).pick(cx, &sources)?;
        let source = cx.free_label(action)?;
        let label = self.show(cx, source.clone(), want)?;
        let step = cx.afresh(|cx| self.operand.step(cx, &Want::This(source)))?;
        Ok(Step { label, ..step })
    }

    fn sources(&self, want: &Want) -> ActionSet {
        let sources = self.rules.iter().map(|rule| rule.from.action);
        sources.filter(|&action| self.may_become(action, want)).collect()
    }

    /// Whether a step on an action that the rules are about may end up with a wanted label.
    fn may_become(&self, action: ActionId, want: &Want) -> bool {
        self.partly_kept.contains(action) && want.allows(action)
            || self
                .rules
                .iter()
                .any(|rule| rule.from.action == action && want.allows(rule.to.action))
    }
}

impl Machine for Translate {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.operand.start(cx)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        if want.meets(&self.untouched) && cx.flip()? {
            return self.operand.step(cx, &want.within(&self.untouched));
        }
        let sources = self.sources(want);
        Stop::unless(!sources.is_empty())?;
        let mark = cx.mark();
        match self.operand.step(cx, &Want::Any(sources)) {
            Ok(Step { label, done }) => Ok(Step { label: self.show(cx, label, want)?, done }),
            Err(Stop::Unsized(_)) if matches!(want, Want::This(_)) => {
                cx.undo(&mark);
                self.step_backwards(cx, want)
            }
            stop => stop,
        }
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        self.operand.accept(cx)
    }

    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        Parts::from_elem(&*self.operand, 1)
    }
}

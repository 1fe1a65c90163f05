//! What code reads and writes, also through its calls, and where that is limited.

use std::collections::HashSet;

use super::context::Context;
use super::failure::{Checked, fail};
use crate::model::{FunctionId, Name};
use crate::syntax::{Span, code};

#[derive(Clone, Copy)]
pub struct Use {
    pub effect: Effect,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read(Name),
    Write(Name),
    Call(FunctionId),
}

#[derive(Clone, Copy)]
pub enum Restriction {
    Constant,
    /// A `var`'s initialiser, with how many private variables come before it.
    Initialiser(usize),
    /// `init`, or a machine's arguments.
    Start,
    Scenario,
    /// The elements of an indexed behaviour.
    Elements,
}

impl Context<'_, '_> {
    /// Does `work`, and refuses what it used against the restriction. Checks every function that
    /// it can reach.
    pub fn restricted<T>(
        &mut self,
        restriction: Restriction,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let first = self.uses.len();
        let outcome = work(self)?;
        let mut seen = HashSet::new();
        for index in first..self.uses.len() {
            let direct = self.uses[index];
            let mut waiting = vec![direct];
            while let Some(next) = waiting.pop() {
                match next.effect {
                    Effect::Call(id) if seen.insert(id) => {
                        waiting.extend(self.checker.function_uses(id)?.iter());
                    }
                    effect if self.forbids(restriction, effect) => {
                        return self.refuse_use(restriction, direct, next);
                    }
                    _ => {}
                }
            }
        }
        Ok(outcome)
    }

    fn forbids(&self, restriction: Restriction, effect: Effect) -> bool {
        match (restriction, effect) {
            (_, Effect::Call(_) | Effect::Read(Name::Local(_)) | Effect::Write(Name::Local(_))) => {
                false
            }
            (Restriction::Scenario, effect) => matches!(effect, Effect::Write(Name::Shared(_))),
            (
                Restriction::Start,
                Effect::Read(Name::Private(_)) | Effect::Write(Name::Private(_)),
            ) => false,
            (Restriction::Initialiser(earlier), Effect::Read(Name::Private(index))) => {
                index >= earlier
            }
            (Restriction::Elements, Effect::Read(Name::Private(index))) => {
                !self.fixed.contains(&index)
            }
            _ => true,
        }
    }

    fn refuse_use<T>(&self, restriction: Restriction, direct: Use, culprit: Use) -> Checked<T> {
        let (code, rule, hint) = match restriction {
            Restriction::Constant => (
                code::NOT_CONSTANT,
                "a constant expression cannot read",
                "use only literals, constants and functions of them",
            ),
            Restriction::Initialiser(_) => (
                code::EFFECT,
                "this initialiser cannot read",
                "use only constants and, in a machine, its parameters and the variables above this one",
            ),
            Restriction::Start => (
                code::EFFECT,
                "starting a machine cannot use the shared variable",
                "use it in a rule or a guard instead",
            ),
            Restriction::Scenario => (
                code::EFFECT,
                "a scenario cannot assign the shared variable",
                "assign it in a rule of a machine that runs beside the scenario",
            ),
            Restriction::Elements => (
                code::NOT_CONSTANT,
                "the elements of an indexed behaviour cannot read",
                "use only constants, the machine's parameters and enclosing indexes; a scenario can loop over anything",
            ),
        };
        let sources = &self.checker.model.sources;
        let mut message = format!("{rule} `{}`", sources.snippet(culprit.span));
        if direct.span != culprit.span {
            message += &format!(", as this call does at {}", sources.place(culprit.span));
        }
        fail(code, direct.span, message, hint)
    }
}

//! Two machines compared along the same trace: refinement, conformance, inclusion and equivalence.

use super::memo::Question;
use super::side::{Side, Takers};
use crate::machine::path::Mark;
use crate::machine::rules::fail_state;
use crate::machine::{
    ActionSet, Cx, Flaw, Flow, Label, Machine, Outline, Parts, Step, Stop, Want, flaw_of_a_part,
};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `Spec ~> Impl`.
    Refinement,
    /// The same, but only an input that every `Spec` state takes may not be refused.
    Conformance,
    /// Every trace of the second is one of the first.
    Inclusion,
    Equivalence,
}

pub struct Pair {
    pub outline: Outline,
    pub comparison: Comparison,
    pub span: Span,
    pub spec: Side,
    pub implementation: Side,
    /// The actions whose labels the spec proposes, and those whose labels the implementation does.
    pub proposals: [ActionSet; 2],
}

impl Pair {
    /// Makes the step lead to an error state, unless a bound may be what keeps a side from it.
    fn blame(
        &self,
        cx: &mut Cx,
        is_excused: bool,
        explain: impl FnOnce(&mut Cx) -> Flow<String>,
    ) -> Flow {
        if is_excused {
            cx.exceed();
            return Ok(());
        }
        let message = if cx.explains { explain(cx)? } else { String::new() };
        cx.catch::<()>(Err(Stop::fault(message, self.span))).map(drop)
    }

    /// Moves both sides along a label that the giver must have for there to be a step.
    fn echo(&self, cx: &mut Cx, giver: &Side, other: &Side, label: &Label) -> Flow {
        let mark = cx.mark();
        Stop::unless(giver.follow(cx, label)?)?;
        self.catch_up(cx, &mark, giver, other, label)
    }

    /// Moves the other side along a label that the giver has taken since the mark.
    fn catch_up(
        &self,
        cx: &mut Cx,
        mark: &Mark,
        giver: &Side,
        other: &Side,
        label: &Label,
    ) -> Flow {
        let is_cut = other.is_cut(cx);
        if !other.follow(cx, label)? {
            let (fault, _) = cx.take_trouble();
            cx.undo(mark);
            self.blame(cx, is_cut, |cx| self.explain_unexpected(cx, giver, other, label))?;
            cx.add_trouble((fault, false));
        }
        Ok(())
    }

    fn input(&self, cx: &mut Cx, want: &Want) -> Flow<Label> {
        let (spec, implementation) = (&self.spec, &self.implementation);
        // The result is the implementation's to give.
        let asked = match want {
            Want::This(label) => &Want::This(cx.without_result(label)?),
            Want::Any(_) => want,
        };
        let (proposal, _) = spec.lead(cx, asked)?;
        let label = cx.without_result(&proposal)?;
        want.meet(cx, &label)?;
        let mark = cx.mark();
        if spec.set(cx).is_none() && implementation.answer(cx, &label)? {
            return self.catch_up(cx, &mark, implementation, spec, &label).map(|()| label);
        }
        let takers = implementation.takers(cx, &label)?;
        if takers != Takers::All {
            let demand = spec.takers(cx, &label)?;
            Stop::unless(demand != Takers::None)?;
            let is_unanswered = takers == Takers::None && self.comparison == Comparison::Refinement;
            if is_unanswered || demand == Takers::All {
                let is_excused = implementation.is_cut(cx) || !is_unanswered && spec.is_cut(cx);
                self.blame(cx, is_excused, |cx| self.explain_refusal(cx, &label, demand, takers))?;
                return Ok(label);
            }
        } else if spec.set(cx).is_some() {
            Stop::unless(spec.takes(cx, &label)?)?;
        }
        if cx.actions[label.action.0].result().is_some() {
            return self.given(cx, &Want::This(label));
        }
        self.echo(cx, implementation, spec, &label).map(|()| label)
    }

    /// A step whose label, or whose result, is the implementation's to give.
    fn given(&self, cx: &mut Cx, want: &Want) -> Flow<Label> {
        let (label, fault) = self.implementation.lead(cx, want)?;
        match fault.filter(|_| self.comparison != Comparison::Equivalence) {
            // What the fault left free need not be compared, and may have no size.
            Some(fault) => cx.fail(fault),
            None => self.echo(cx, &self.implementation, &self.spec, &label)?,
        }
        Ok(label)
    }

    /// A step of the spec that the other side of an equivalence lacks.
    fn unmatched(&self, cx: &mut Cx, want: &Want) -> Flow<Label> {
        let (label, _) = self.spec.lead(cx, want)?;
        let other = &self.implementation;
        Stop::unless(!other.holds(cx, Question::Has(Want::This(label.clone())))?)?;
        self.echo(cx, &self.spec, other, &label).map(|()| label)
    }

    /// Goes on only where one side of an equivalence accepts, or has an error, and the other not.
    fn differ(&self, cx: &mut Cx) -> Flow {
        let sides = [&self.spec, &self.implementation];
        let first = cx.pick(2)?;
        let (one, other) = (sides[first], sides[1 - first]);
        Stop::unless(!other.is_cut(cx))?;
        let what = if one.has_error(cx) && !other.has_error(cx) {
            "can be in an error state"
        } else {
            Stop::unless(one.accepts(cx)? && !other.accepts(cx)?)?;
            "accepts"
        };
        Err(Stop::fault(format!("`{}` {what} here, but not `{}`", one.name, other.name), self.span))
    }
}

impl Machine for Pair {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.spec.start(cx)?;
        self.implementation.start(cx)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let proposer = cx.pick_where(2, |side| want.meets(&self.proposals[side]))?;
        let want = want.within(&self.proposals[proposer]);
        let label = match (proposer, self.comparison) {
            (0, Comparison::Equivalence) => self.unmatched(cx, &want),
            (0, _) => self.input(cx, &want),
            _ => self.given(cx, &want),
        };
        label.map(Step::from)
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        Stop::unless(self.spec.accepts(cx)? && self.implementation.accepts(cx)?)
    }

    fn parts(&self, cx: &mut Cx) -> Parts<'_> {
        let in_place =
            [&self.spec, &self.implementation].into_iter().filter(|side| side.set(cx).is_none());
        in_place.map(|side| &*side.space.machine).collect()
    }

    fn flaw(&self, cx: &mut Cx, flaw: Flaw) -> Flow {
        if flaw == Flaw::Error && self.comparison == Comparison::Equivalence {
            let outcome = self.differ(cx);
            return fail_state(cx, outcome);
        }
        flaw_of_a_part(self.parts(cx), cx, flaw)
    }
}

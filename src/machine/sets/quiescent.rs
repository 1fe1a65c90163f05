//! `quiescent`: a machine that can also be seen to stay silent.

use super::memo::Question;
use super::space::Space;
use crate::machine::{Cx, Flow, Machine, Outline, Parts, Step, Stop, Want};
use crate::model::ActionId;

pub struct Quiescent {
    pub outline: Outline,
    pub space: Space,
    /// Any output of the operand.
    pub output: Want,
}

impl Machine for Quiescent {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.space.machine.start(cx)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let operand = &self.space.machine;
        if !want.allows(ActionId::QUIET) || cx.flip()? {
            return Ok(operand.step(cx, want)?.label.into());
        }
        match self.space.reaches(cx, &Question::Has(self.output.clone()))? {
            Some(has_output) => Stop::unless(!has_output)?,
            None => cx.exceed(),
        }
        Ok(want.label(cx, ActionId::QUIET)?.into())
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        self.space.machine.accept(cx)
    }

    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        Parts::from_elem(&*self.space.machine, 1)
    }
}

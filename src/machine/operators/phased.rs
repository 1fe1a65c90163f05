//! Operands that run one at a time, each new one offered where the last accepts. A [`Schedule`]
//! says which may come next, and so makes this `;`, `|`, `&`, a repetition or a scenario.

use smallvec::SmallVec;

use crate::logic::Value;
use crate::machine::rules::{fail_state, unless_faulty};
use crate::machine::{
    Cx, Flaw, Flow, Machine, Outline, Parts, Progress, Slot, Status, Step, Stop, Want,
    flaw_of_a_part,
};
use crate::model::ActionId;

/// What a path through the schedule is after.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// A step of one of the operands that pass this test.
    Step(&'a dyn Fn(usize) -> bool),
    End,
    /// A fault in the schedule's own code.
    Fault,
}

/// What a schedule has noted since the path began to move on.
pub type Memory = SmallVec<[Value; 1]>;

pub trait Schedule: Send + Sync {
    fn progress(&self) -> Progress;

    /// Whether its start states are those of its first operand.
    fn starts_with_operand(&self) -> bool {
        false
    }

    /// Whether its own code can fault.
    fn has_code(&self) -> bool {
        false
    }

    /// Goes on with each operand that may come next, or with `None` where it may end.
    fn next(&self, cx: &mut Cx, aim: Aim, memory: &mut Memory) -> Flow<Option<usize>>;

    /// The one operand that may come next, if starting it at once is the same as offering it.
    fn successor(&self, _cx: &mut Cx) -> Option<usize> {
        None
    }

    /// Tidies up after an operand.
    fn leave(&self, _cx: &mut Cx, _operand: usize) {}

    /// Whether no operand can follow the one that came last.
    fn is_over(&self, cx: &mut Cx) -> bool;
}

pub struct Phased {
    pub outline: Outline,
    pub schedule: Box<dyn Schedule>,
    pub operands: Vec<Box<dyn Machine>>,
    /// Holds the number of the running operand, if one is running.
    pub running: Slot,
}

impl Phased {
    fn running(&self, cx: &mut Cx) -> Option<usize> {
        cx.get(self.running).variant().map(|operand| operand as usize)
    }

    /// A tail call replaces its caller's slots, so ours are not touched after a last operand starts.
    fn launch(&self, cx: &mut Cx, operand: usize) -> Flow {
        cx.set(self.running, Value::Tag(operand as u32));
        self.operands[operand].start(cx)
    }

    /// Starts an operand in the middle of a step, and judges its start state.
    fn offer(&self, cx: &mut Cx, operand: usize) -> Flow<Status> {
        cx.afresh(|cx| {
            self.launch(cx, operand)?;
            let machine = &*self.operands[operand];
            cx.view(machine.outline().slots.clone());
            Status::of(machine, cx)
        })
    }

    fn leave(&self, cx: &mut Cx, operand: usize) {
        cx.clear(self.operands[operand].outline().slots.clone());
        cx.set(self.running, Value::Nothing);
        self.schedule.leave(cx, operand);
    }

    fn take_step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let may_step = |operand: usize| {
            let outline = self.operands[operand].outline();
            outline.jumps || want.meets(&outline.actions)
        };
        let is_useful = |operand: usize| may_step(operand) || want.allows(ActionId::TAU);
        let (mut running, mut memory) = (self.running(cx), Memory::new());
        let mut is_last = self.schedule.is_over(cx);
        loop {
            if let Some(operand) = running {
                if may_step(operand) && (is_last || cx.flip()?) {
                    let Step { label, done } = self.operands[operand].step(cx, want)?;
                    if done {
                        self.leave(cx, operand);
                        self.schedule.successor(cx).map_or(Ok(()), |next| self.launch(cx, next))?;
                    }
                    return Ok(Step { label, done: done && is_last });
                }
                Stop::unless(!is_last)?;
                self.operands[operand].accept(cx)?;
                self.leave(cx, operand);
            }
            let next = unless_faulty(self.schedule.next(cx, Aim::Step(&is_useful), &mut memory))?;
            is_last = self.schedule.is_over(cx);
            match self.offer(cx, next.ok_or(Stop::Blocked)?)? {
                Status::Sound => running = next,
                status => {
                    let label = want.label(cx, ActionId::TAU)?;
                    match status {
                        Status::Error(fault) => cx.fail(fault),
                        _ => cx.exceed(),
                    }
                    return Ok(label.into());
                }
            }
        }
    }

    /// Goes on where the schedule can get to its end without a step.
    fn run_out(&self, cx: &mut Cx, aim: Aim) -> Flow {
        let (mut running, mut memory) = (self.running(cx), Memory::new());
        let mut is_last = self.schedule.is_over(cx);
        loop {
            if let Some(operand) = running {
                self.operands[operand].accept(cx)?;
                if is_last {
                    return Ok(());
                }
                self.leave(cx, operand);
            }
            running = self.schedule.next(cx, aim, &mut memory)?;
            let Some(operand) = running else { return Ok(()) };
            is_last = self.schedule.is_over(cx);
            Stop::unless(matches!(self.offer(cx, operand)?, Status::Sound))?;
        }
    }
}

impl Machine for Phased {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        if self.schedule.starts_with_operand()
            && let Some(first) = self.schedule.next(cx, Aim::Step(&|_| true), &mut Memory::new())?
        {
            self.launch(cx, first)?;
        }
        Ok(())
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        cx.with_views(|cx| self.take_step(cx, want))
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        unless_faulty(cx.with_views(|cx| self.run_out(cx, Aim::End)))
    }

    fn parts(&self, cx: &mut Cx) -> Parts<'_> {
        self.running(cx).map(|operand| &*self.operands[operand]).into_iter().collect()
    }

    fn flaw(&self, cx: &mut Cx, flaw: Flaw) -> Flow {
        if flaw == Flaw::Error && self.schedule.has_code() && !cx.flip()? {
            let outcome = self.run_out(cx, Aim::Fault);
            return fail_state(cx, outcome);
        }
        flaw_of_a_part(self.parts(cx), cx, flaw)
    }
}

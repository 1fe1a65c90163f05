//! The schedule of a scenario: its program, which runs from one `do` to the next.

use std::ops::Range;
use std::sync::Arc;

use super::phased::{Aim, Memory, Schedule};
use crate::logic::Value;
use crate::machine::eval::{End, Eval, Scope};
use crate::machine::{Cx, Flow, Progress, Slot, Stop};
use crate::model::Block;
use crate::syntax::Span;

pub struct Program {
    pub scope: Arc<Scope>,
    pub body: Block,
    pub span: Span,
    /// Holds the number of the last `do` reached.
    pub position: Slot,
    /// The slots of all its variables.
    pub variables: Range<Slot>,
    /// For each `do`, the slots of the variables that are of no more use there.
    pub dead: Vec<Vec<Range<Slot>>>,
}

impl Schedule for Program {
    fn progress(&self) -> Progress {
        Progress::Latest(self.position, 0)
    }

    fn has_code(&self) -> bool {
        true
    }

    fn next(&self, cx: &mut Cx, _aim: Aim, memory: &mut Memory) -> Flow<Option<usize>> {
        let position = cx.get(self.position).variant();
        let mut eval = Eval::new(cx, &self.scope, self.span);
        let end = match position {
            Some(last) => eval.resume(&self.body, last as usize)?,
            None => eval.block(&self.body)?,
        };
        let End::Do(next) = end else { return Ok(None) };
        cx.set(self.position, Value::Tag(next as u32));
        self.leave(cx, next);
        // A loop whose `do`s take no step may come back to where it has been.
        let place = Value::record(
            next as u32,
            self.variables.clone().map(|slot| cx.get(slot)).collect::<Vec<_>>(),
        );
        Stop::unless(!memory.contains(&place))?;
        memory.push(place);
        if memory.len() > MOST_EMPTY_STEPS {
            return Err(
                cx.give_up(format!("a scenario passed {MOST_EMPTY_STEPS} `do`s without a step"))
            );
        }
        Ok(Some(next))
    }

    fn leave(&self, cx: &mut Cx, operand: usize) {
        self.dead[operand].iter().for_each(|slots| cx.clear(slots.clone()));
    }

    fn is_over(&self, _cx: &mut Cx) -> bool {
        false
    }
}

const MOST_EMPTY_STEPS: usize = 1000;

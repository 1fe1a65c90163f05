//! The schedules of `;`, `|`, `&` and repetition. Each keeps its progress in one slot.

use std::ops::Range;

use super::phased::{Aim, Memory, Schedule};
use crate::logic::{Kind, Value};
use crate::machine::{Cx, Flow, Progress, Slot, Stop};

fn count(cx: &mut Cx, slot: Slot) -> u32 {
    cx.get(slot).variant().unwrap_or(0)
}

/// `A; B; C`.
pub struct Sequence {
    /// Holds how many operands have been started.
    pub started: Slot,
    /// For each operand, the slots of the binders that nothing after it reads.
    pub expiring: Vec<Vec<Range<Slot>>>,
    /// The operands of the form `B*`. Waiting before one would repeat the states between its rounds.
    pub loops: Vec<usize>,
}

impl Schedule for Sequence {
    fn progress(&self) -> Progress {
        Progress::Latest(self.started, 1)
    }

    fn starts_with_operand(&self) -> bool {
        true
    }

    fn next(&self, cx: &mut Cx, _aim: Aim, _memory: &mut Memory) -> Flow<Option<usize>> {
        let next = count(cx, self.started);
        if next as usize == self.expiring.len() {
            return Ok(None);
        }
        cx.set(self.started, Value::Tag(next + 1));
        Ok(Some(next as usize))
    }

    fn successor(&self, cx: &mut Cx) -> Option<usize> {
        let next = count(cx, self.started);
        self.loops.contains(&(next as usize)).then(|| {
            cx.set(self.started, Value::Tag(next + 1));
            next as usize
        })
    }

    fn leave(&self, cx: &mut Cx, operand: usize) {
        self.expiring[operand].iter().for_each(|slots| cx.clear(slots.clone()));
    }

    fn is_over(&self, cx: &mut Cx) -> bool {
        count(cx, self.started) as usize == self.expiring.len()
    }
}

/// `A | B | C`.
pub struct Choice {
    /// Holds `true` once the choice is made.
    pub chosen: Slot,
    /// For each operand, whether it can never accept before its first step.
    pub needs_step: Vec<bool>,
}

impl Schedule for Choice {
    fn progress(&self) -> Progress {
        Progress::Chosen(self.chosen)
    }

    fn next(&self, cx: &mut Cx, aim: Aim, _memory: &mut Memory) -> Flow<Option<usize>> {
        if self.is_over(cx) {
            return Ok(None);
        }
        cx.set(self.chosen, Value::Bool(true));
        let is_useful = |operand: usize| match aim {
            Aim::Step(is_useful) => is_useful(operand),
            Aim::End | Aim::Fault => !self.needs_step[operand],
        };
        cx.pick_where(self.needs_step.len(), is_useful).map(Some)
    }

    fn is_over(&self, cx: &mut Cx) -> bool {
        cx.get(self.chosen) != Value::Nothing
    }
}

/// `A & B & C`.
pub struct Permutation {
    /// Holds the set of the operands that have been started.
    pub started: Slot,
    pub operands: usize,
}

impl Schedule for Permutation {
    fn progress(&self) -> Progress {
        Progress::Started(self.started)
    }

    fn next(&self, cx: &mut Cx, aim: Aim, _memory: &mut Memory) -> Flow<Option<usize>> {
        let mut started = cx.get(self.started).children().to_vec();
        let is_new = |operand: usize| !started.contains(&Value::Tag(operand as u32));
        let Some(first) = (0..self.operands).find(|&operand| is_new(operand)) else {
            return Ok(None);
        };
        // Whether new operands all accept does not depend on their order.
        let next =
            if let Aim::Step(_) = aim { cx.pick_where(self.operands, is_new)? } else { first };
        started.push(Value::Tag(next as u32));
        cx.set(self.started, Value::node(Kind::Set, started));
        Ok(Some(next))
    }

    fn is_over(&self, cx: &mut Cx) -> bool {
        cx.get(self.started).children().len() == self.operands
    }
}

/// `B{least,most}`.
pub struct Repetition {
    /// Holds how many rounds have been started, as far as that still matters.
    pub rounds: Slot,
    pub least: u32,
    pub most: Option<u32>,
}

impl Schedule for Repetition {
    fn progress(&self) -> Progress {
        Progress::Rounds(self.rounds)
    }

    fn starts_with_operand(&self) -> bool {
        self.least > 0
    }

    fn next(&self, cx: &mut Cx, aim: Aim, memory: &mut Memory) -> Flow<Option<usize>> {
        let rounds = count(cx, self.rounds);
        if self.most == Some(rounds) || rounds >= self.least && !matches!(aim, Aim::Step(_)) {
            return Ok(None);
        }
        cx.spend()?;
        if self.most.is_some() || rounds < self.least {
            cx.set(self.rounds, Value::Tag(rounds + 1));
        } else {
            // An uncounted round that takes no step only leads back here.
            Stop::unless(memory.is_empty())?;
            memory.push(Value::Nothing);
        }
        Ok(Some(0))
    }

    fn is_over(&self, cx: &mut Cx) -> bool {
        self.most.is_some_and(|most| count(cx, self.rounds) == most)
    }
}

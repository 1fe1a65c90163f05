//! Loops as automata over the state. Runs that begin a round with the same key share what follows,
//! so a sum over `n` slots takes about `n²` nodes where a tree would take `2ⁿ`.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::effects::{Codes, Effects, codes};
use super::nodes::{Nodes, Question, Target, Test};
use crate::explore::packing::{Field, Packing, Words};
use crate::logic::Value;
use crate::machine::{Event, Loop, Round, Site, Writes};

/// The effect that writes nothing.
const NO_WRITES: u32 = u32::MAX;
/// Marks the number of a result, in place of a node's.
const DONE: u32 = 1 << 31;

/// A loop as some point of a path enters it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub entry: u32,
    prelude: u32,
    pub is_writing: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    writes: u32,
    next: u32,
}

impl Target for Edge {
    const UNKNOWN: Edge = Edge { writes: NO_WRITES, next: u32::MAX };

    #[inline(always)]
    fn is_unknown(self) -> bool {
        self.next == u32::MAX
    }
}

/// What only learning needs to know of one loop.
#[derive(Default)]
struct Keys {
    /// The node at which each round begins.
    rounds: HashMap<Vec<Value>, u32>,
    results: HashMap<Vec<Value>, u32>,
}

#[derive(Default)]
pub struct Loops {
    nodes: Nodes<Edge>,
    effects: Effects,
    effect_numbers: HashMap<Codes, u32>,
    keys: HashMap<Site, Keys>,
}

impl Loops {
    pub fn size(&self) -> usize {
        self.nodes.len() as usize
    }

    #[inline(always)]
    fn write(&self, writes: u32, state: &mut [u64]) {
        if writes != NO_WRITES {
            let effect = self.effects.get(writes, state.len());
            state.iter_mut().zip(effect).for_each(|(word, (kept, set))| *word = *word & kept | set);
        }
    }

    /// Makes the writes that came before the loop, and gives the rest of the call.
    #[inline(always)]
    pub fn begin(&self, call: Call, state: &mut [u64]) -> Call {
        self.write(call.prelude, state);
        Call { prelude: NO_WRITES, ..call }
    }

    /// The number of the loop's result, if it is known. The state is left as the loop leaves it.
    pub fn run(&self, call: Call, state: &mut [u64], read: &mut impl FnMut(Field)) -> Option<u32> {
        let mut edge = Edge { writes: call.prelude, next: call.entry };
        loop {
            self.write(edge.writes, state);
            if edge.next >= DONE {
                return Some(edge.next - DONE);
            }
            let answer = match self.nodes.get(edge.next).test {
                Test::Field(field) => {
                    read(field);
                    field.get(state)
                }
                Test::Loop(inner) if inner.is_writing || inner.prelude == NO_WRITES => {
                    self.run(inner, state, read)?
                }
                Test::Loop(inner) => self.run(inner, &mut Words::from_slice(state), read)?,
            };
            edge = *self.nodes.target(edge.next, answer)?;
        }
    }

    /// What an event asked of the state, and the answer that it got. It learns a loop's run.
    pub fn learn(
        &mut self,
        event: Event,
        source: &[u64],
        packing: &mut Packing,
    ) -> (Question, u32) {
        let Loop { site, prelude, is_writing, rounds, result } = match event {
            Event::Read(slot, None) => {
                return (Question::Slot(slot), packing.fields[slot].get(source));
            }
            Event::Read(slot, Some(value)) => {
                return (Question::Slot(slot), packing.code(slot, value));
            }
            Event::Loop(run) => *run,
        };
        let results = &mut self.keys.entry(site).or_default().results;
        let count = results.len() as u32;
        let result = *results.entry(result).or_insert(count);
        let entry = rounds.into_iter().rfold(DONE + result, |next, round| {
            self.learn_round(site, round, next, source, packing)
        });
        let prelude = self.effect(prelude, packing);
        (Question::Loop(Call { entry, prelude, is_writing }), result)
    }

    /// Gives the node at which the round begins.
    fn learn_round(
        &mut self,
        site: Site,
        Round { key, events, writes }: Round,
        next: u32,
        source: &[u64],
        packing: &mut Packing,
    ) -> u32 {
        let mut steps: SmallVec<[(Question, u32); 4]> =
            events.into_iter().map(|event| self.learn(event, source, packing)).collect();
        if steps.is_empty() && writes.is_empty() {
            return next;
        } else if steps.is_empty() {
            steps.push((Question::Nothing, 0));
        }
        let rounds = &mut self.keys.entry(site).or_default().rounds;
        let first = *rounds.entry(key).or_insert_with(|| self.nodes.add(steps[0].0, packing));
        let mut node = first;
        for (at, &(question, answer)) in steps.iter().enumerate() {
            debug_assert_eq!(self.nodes.question(node), question, "a round's key says too little");
            let edge = self.nodes.target(node, answer).copied().unwrap_or_else(|| {
                let edge = match steps.get(at + 1) {
                    Some(&(then, _)) => {
                        Edge { writes: NO_WRITES, next: self.nodes.add(then, packing) }
                    }
                    None => Edge { writes: self.effect(writes.clone(), packing), next },
                };
                self.nodes.attach(node, answer, edge);
                edge
            });
            node = edge.next;
        }
        debug_assert_eq!(node, next, "a round's key says too little");
        first
    }

    fn effect(&mut self, writes: Writes, packing: &mut Packing) -> u32 {
        if writes.is_empty() {
            return NO_WRITES;
        }
        let entry = self.effect_numbers.entry(codes(writes, packing));
        *entry.or_insert_with_key(|codes| self.effects.add(codes.clone()))
    }

    pub fn refresh(&mut self, packing: &Packing, all: bool) {
        self.effects.refresh(packing, all);
        if all {
            self.nodes.refresh(packing);
        }
    }
}

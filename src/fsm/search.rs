//! The search for a word that brings a list of states into a wanted shape.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::{Finding, Input, State, Word};
use crate::logic::Clock;

/// What a list costs beside its states.
const OVERHEAD: usize = 8;
pub const TOO_LARGE: &str = "the search reached its limit of size";

pub struct Puzzle<S, D> {
    pub start: Vec<State>,
    pub inputs: usize,
    /// Gives `None` where the input rules success out.
    pub step: S,
    /// How far a list seems from the goal, where it is 0.
    pub distance: D,
}

impl<S: Fn(&[State], Input) -> Option<Vec<State>>, D: Fn(&[State]) -> usize> Puzzle<S, D> {
    /// A shortest word if that is easy to find, and otherwise any. `budget` bounds the states in
    /// all the lists that are looked at.
    pub fn solve(&self, budget: usize, clock: &mut Clock) -> Finding<Word> {
        match self.search(false, budget / 4, clock) {
            Finding::Unknown(_) => self.search(true, budget, clock),
            settled => settled,
        }
    }

    fn search(&self, is_greedy: bool, budget: usize, clock: &mut Clock) -> Finding<Word> {
        if (self.distance)(&self.start) == 0 {
            return Finding::Found(Word::new());
        }
        let mut seen = IndexMap::<_, Option<(usize, Input)>, DefaultHashBuilder>::default();
        seen.insert(self.start.clone(), None);
        let (mut heap, mut spent) = (BinaryHeap::from([Reverse((0, 0))]), 0);
        while let Some(Reverse((_, index))) = heap.pop() {
            if let Err(doubt) = clock.remaining() {
                return Finding::Unknown(doubt.to_string());
            } else if spent > budget {
                return Finding::Unknown(TOO_LARGE.into());
            }
            let list = seen.get_index(index).map(|(list, _)| list.clone()).unwrap_or_default();
            spent += (list.len() + OVERHEAD) * self.inputs;
            for input in 0..self.inputs {
                let Some(next) = (self.step)(&list, input).filter(|next| !seen.contains_key(next))
                else {
                    continue;
                };
                let distance = (self.distance)(&next);
                if distance == 0 {
                    let steps =
                        std::iter::successors(Some((index, input)), |&(index, _)| seen[index]);
                    let mut word: Word = steps.map(|(_, input)| input).collect();
                    word.reverse();
                    return Finding::Found(word);
                }
                heap.push(Reverse((if is_greedy { distance } else { 0 }, seen.len())));
                seen.insert(next, Some((index, input)));
            }
        }
        Finding::Absent
    }
}

//! Nodes that each test a state, and have a target for every answer met so far.

use hashbrown::HashMap;

use super::loops::Call;
use crate::explore::packing::{Field, Packing};
use crate::machine::Slot;

/// What a node asks, in terms that outlast a repacking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Slot(Slot),
    Loop(Call),
    /// The answer is always 0.
    Nothing,
}

#[derive(Clone, Copy)]
pub enum Test {
    Field(Field),
    Loop(Call),
}

#[derive(Clone, Copy)]
pub struct Node {
    pub test: Test,
    /// Where its targets are, by answer. Those of rare, large answers are in `overflow`.
    table: u32,
    len: u32,
}

pub trait Target: Copy {
    const UNKNOWN: Self;

    fn is_unknown(self) -> bool;
}

pub struct Nodes<T> {
    nodes: Vec<Node>,
    /// Each node's question, and how many answers it has met.
    origins: Vec<(Question, u32)>,
    targets: Vec<T>,
    overflow: HashMap<(u32, u32), T>,
}

impl<T> Default for Nodes<T> {
    fn default() -> Nodes<T> {
        let (nodes, origins, targets, overflow) = Default::default();
        Nodes { nodes, origins, targets, overflow }
    }
}

impl Question {
    fn test(self, packing: &Packing) -> Test {
        match self {
            Question::Slot(slot) => Test::Field(packing.fields[slot]),
            Question::Loop(call) => Test::Loop(call),
            Question::Nothing => Test::Field(Field::default()),
        }
    }
}

impl<T: Target> Nodes<T> {
    pub fn len(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn add(&mut self, question: Question, packing: &Packing) -> u32 {
        self.nodes.push(Node { test: question.test(packing), table: 0, len: 0 });
        self.origins.push((question, 0));
        self.len() - 1
    }

    pub fn question(&self, id: u32) -> Question {
        self.origins[id as usize].0
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> &Node {
        &self.nodes[id as usize]
    }

    #[inline(always)]
    pub fn target(&self, id: u32, answer: u32) -> Option<&T> {
        let node = self.get(id);
        if answer >= node.len {
            return self.rare_target(id, answer);
        }
        Some(&self.targets[(node.table + answer) as usize]).filter(|target| !target.is_unknown())
    }

    #[inline(never)]
    fn rare_target(&self, id: u32, answer: u32) -> Option<&T> {
        self.overflow.get(&(id, answer))
    }

    pub fn attach(&mut self, id: u32, answer: u32, target: T) {
        let (node, (_, known)) = (&mut self.nodes[id as usize], &mut self.origins[id as usize]);
        *known += 1;
        if answer >= node.len && answer < 16 + 8 * *known {
            let (table, len) = (self.targets.len(), (answer + 1).next_power_of_two().max(2));
            self.targets.extend_from_within(node.table as usize..(node.table + node.len) as usize);
            let rare = (node.len..len).map(|answer| self.overflow.remove(&(id, answer)));
            self.targets.extend(rare.map(|target| target.unwrap_or(T::UNKNOWN)));
            (node.table, node.len) = (table as u32, len);
        }
        if answer < node.len {
            self.targets[(node.table + answer) as usize] = target;
        } else {
            self.overflow.insert((id, answer), target);
        }
    }

    /// Follows the fields to where they have moved.
    pub fn refresh(&mut self, packing: &Packing) {
        for (node, (question, _)) in self.nodes.iter_mut().zip(&self.origins) {
            node.test = question.test(packing);
        }
    }
}

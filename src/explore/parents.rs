//! Each state's parent, in about a byte: in a breadth-first search it is near the one before.

use super::store::StateId;

/// How many states at most lie between two whose parents are written out.
const SPAN: usize = 256;

#[derive(Default)]
pub struct Parents {
    /// How far each parent is from the one before, or 0 if it is written out.
    moves: Vec<i8>,
    /// Some states and their parents, in order.
    written: Vec<(StateId, StateId)>,
    last: StateId,
}

impl Parents {
    pub fn len(&self) -> usize {
        self.moves.len()
    }

    #[inline(always)]
    pub fn push(&mut self, parent: StateId) {
        let distance = parent.wrapping_sub(std::mem::replace(&mut self.last, parent)).cast_signed();
        let near = i8::try_from(distance).ok().filter(|_| !self.len().is_multiple_of(SPAN));
        if near.is_none() {
            self.written.push((self.len() as StateId, parent));
        }
        self.moves.push(near.unwrap_or(0));
    }

    pub fn get(&self, id: StateId) -> StateId {
        let (from, parent) = self.written[self.written.partition_point(|(at, _)| *at <= id) - 1];
        let moves = &self.moves[from as usize..=id as usize];
        moves.iter().fold(parent, |parent, &distance| parent.wrapping_add_signed(distance.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_come_back_as_pushed() {
        let (mut random, mut parents) = (fastrand::Rng::with_seed(1), Parents::default());
        let parent = |id: u32| match random.u8(..20) {
            0 => StateId::MAX,
            1 => random.u32(..),
            _ => (id / 3).saturating_sub(random.u32(..140)),
        };
        let pushed: Vec<StateId> = (0..5000).map(parent).collect();
        pushed.iter().for_each(|&parent| parents.push(parent));
        assert_eq!((0..5000).map(|id| parents.get(id)).collect::<Vec<_>>(), pushed);
    }
}

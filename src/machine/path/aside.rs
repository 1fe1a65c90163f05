//! Runs that leave no mark on the path around them, and say what their result depends on.

use std::mem::replace;

use fixedbitset::FixedBitSet;

use super::{Cx, Point};
use crate::machine::Slot;

/// What a run has depended on.
#[derive(Default)]
pub struct Inputs {
    /// In the order first read.
    pub slots: Vec<Slot>,
    was_read: FixedBitSet,
    /// Whether it looked at the constraint, or touched a free value of the path around it.
    pub has_others: bool,
    /// The points that its paths passed, if the context notes those.
    pub points: Vec<Point>,
}

impl Cx {
    /// Whether memos may stand in for the evaluator. They do not note what blocks a path.
    #[inline]
    pub(in crate::machine) fn may_recall(&self) -> bool {
        !self.solver.is_plain() && self.obstacles.is_none()
    }

    /// Runs a search for a memo. Whether it was run cannot be told from the trail, the tally or
    /// the recording, so a path is the same path with the memo full and with it empty.
    pub(in crate::machine) fn aside<T>(
        &mut self,
        search: impl FnOnce(&mut Cx) -> T,
    ) -> (T, Inputs) {
        let (mark, questions) = (self.mark(), self.solver.tally.questions);
        let (watched, recording) = (self.watched.replace(Box::default()), self.recording.take());
        let points = self.seen.points.as_mut().map(std::mem::take);
        let result = search(self);
        self.undo(&mark);
        self.recording = recording;
        let mut inputs = *replace(&mut self.watched, watched).unwrap_or_default();
        inputs.has_others |= replace(&mut self.solver.tally.questions, questions) != questions;
        inputs.points = replace(&mut self.seen.points, points).unwrap_or_default();
        (result, inputs)
    }

    #[inline]
    pub(super) fn note_read(&mut self, slot: Slot) {
        if let Some(inputs) = &mut self.watched {
            inputs.read(slot);
        }
    }

    pub(super) fn note_other_input(&mut self) {
        self.watched.iter_mut().for_each(|inputs| inputs.has_others = true);
    }
}

impl Inputs {
    fn read(&mut self, slot: Slot) {
        if !self.was_read.contains(slot) {
            self.was_read.grow_and_insert(slot);
            self.slots.push(slot);
        }
    }
}

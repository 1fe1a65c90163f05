//! What an outermost path depended on, up to the point where it became symbolic.
//!
//! A list of the slots that it read would make the step cache as large as the state space once a
//! rule loops over the state. So each round of a loop is recorded by itself, with all that it takes
//! over from the rounds before, and the rest of the path depends on the loop's result alone.

use std::mem::replace;

use fixedbitset::FixedBitSet;
use hashbrown::HashSet;

use super::{Cx, Flow, Mark};
use crate::logic::Value;
use crate::machine::Slot;

/// A loop with more rounds than this is not worth recording by itself.
const MOST_ROUNDS: usize = 1024;

pub type Writes = Vec<(Slot, Value)>;

/// Tells a loop from all others of a system: its scope, its code, and what it is run for.
pub type Site = [usize; 3];

#[derive(Debug)]
pub enum Event {
    /// A slot, and its value unless that is the source's.
    Read(Slot, Option<Value>),
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub struct Loop {
    pub site: Site,
    /// What had been written when it began.
    pub prelude: Writes,
    /// Whether it may write. What follows it then reads the state that it leaves.
    pub is_writing: bool,
    pub rounds: Vec<Round>,
    pub result: Vec<Value>,
}

#[derive(Debug)]
pub struct Round {
    /// All that this round and the later ones depend on, but for the state.
    pub key: Vec<Value>,
    pub events: Vec<Event>,
    pub writes: Writes,
}

/// A round, or the path outside any recorded loop.
#[derive(Debug, Default)]
struct Stretch {
    /// Each with the number of decisions before it.
    events: Vec<(Event, usize)>,
    read: FixedBitSet,
    /// Where its own writes begin in the log. It has to read what was written before that.
    start: usize,
    site: Option<Site>,
}

#[derive(Debug, Default)]
pub struct Recording {
    pub decisions: Vec<u32>,
    /// Whether it met a logical variable. Such a path stands for all that go on from that point.
    pub is_symbolic: bool,
    /// The loops that are not recorded by themselves, unless none is.
    inlined: Option<HashSet<Site>>,
    /// Whether a loop is recorded by itself though it writes, or follows a write.
    takes_writes: bool,
    /// The loops that should have been among those. If there are any, the recording is wrong.
    pub spoiled: Vec<Site>,
    stretch: Stretch,
    /// The writing loops that have ended.
    writers: Vec<Site>,
}

/// A loop that is being recorded.
pub struct Tape {
    record: Loop,
    outer: Stretch,
    writers: usize,
    /// What the loop must leave as it is, since neither its keys nor its result would tell.
    untouched: (usize, usize),
}

impl Recording {
    pub fn with_loops(inlined: HashSet<Site>, takes_writes: bool) -> Recording {
        Recording { inlined: Some(inlined), takes_writes, ..Recording::default() }
    }

    pub(super) fn restart(&mut self) {
        self.stretch.events.clear();
        self.stretch.read.clear();
        (self.stretch.start, self.stretch.site, self.is_symbolic) = (0, None, false);
        self.decisions.clear();
        self.spoiled.clear();
        self.writers.clear();
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = (Event, usize)> {
        self.stretch.events.drain(..)
    }

    pub(super) fn writers(&self) -> usize {
        self.writers.len()
    }

    #[inline]
    pub(super) fn read(&mut self, slot: Slot, value: &Value, is_written: bool) {
        if !self.is_symbolic && !self.stretch.read.contains(slot) {
            self.stretch.read.grow_and_insert(slot);
            let event = Event::Read(slot, is_written.then(|| value.clone()));
            self.stretch.events.push((event, self.decisions.len()));
            self.is_symbolic = !value.is_concrete();
        }
    }

    /// Notes a look at a slot that the path has written, which is news only to a later stretch.
    #[inline]
    pub(super) fn reread(&mut self, slot: Slot, value: &Value, log: &[(Slot, Option<Value>)]) {
        let start = self.stretch.start;
        if start > 0 && !log.iter().skip(start).any(|(written, _)| *written == slot) {
            self.read(slot, value, true);
        }
    }

    /// Notes that the path depends on how things were before so many writing loops had ended.
    #[inline]
    pub(super) fn look_back(&mut self, writers: usize) {
        self.spoiled.extend(self.writers.iter().skip(writers));
    }

    /// Notes a look at the state before the step, which no recorded loop has at hand.
    pub(super) fn look_before(&mut self) {
        self.look_back(0);
        self.spoiled.extend(self.stretch.site);
    }
}

impl Event {
    fn reads_only(&self, is_known: &dyn Fn(Slot) -> bool) -> bool {
        match self {
            Event::Read(slot, _) => is_known(*slot),
            Event::Loop(inner) => inner.reads_only(is_known),
        }
    }
}

impl Loop {
    fn reads_only(&self, is_known: &dyn Fn(Slot) -> bool) -> bool {
        self.rounds.iter().flat_map(|round| &round.events).all(|event| event.reads_only(is_known))
    }
}

impl Cx {
    /// Begins or ends the recording of the paths from the loaded state.
    pub fn record(&mut self, recording: Option<Recording>) {
        self.overlooked = if recording.is_some() { self.variables } else { 0 };
        self.recording = recording;
    }

    /// Whether there are logical variables. A recording overlooks its source's, since it must also
    /// be right for a state that has none.
    #[inline]
    pub(in crate::machine) fn has_variables(&self) -> bool {
        self.variables > self.overlooked
    }

    /// Whether the path is being recorded, and is still concrete.
    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.recording.as_ref().is_some_and(|recording| !recording.is_symbolic)
    }

    /// What the current stretch has written. Free values in it that are decided give way for good.
    pub fn recorded_writes(&mut self) -> Writes {
        let start = self.recording.as_ref().map_or(0, |recording| recording.stretch.start);
        let mut slots: Vec<Slot> = self.writes(None).skip(start).collect();
        slots.sort_unstable();
        slots.dedup();
        let write = |slot: Slot| {
            let value = self.written[slot].as_ref()?.map_leaves(&mut |leaf| {
                Some(self.known(leaf)).filter(|known| known != leaf && !known.has_nothing())
            });
            Some((slot, self.written[slot].insert(value).clone()))
        };
        slots.into_iter().filter_map(write).collect()
    }

    /// The slots among these that were written since a mark, for a path that depends on which.
    pub fn writes_among(&mut self, since: &Mark, slots: &std::ops::Range<Slot>) -> Vec<Slot> {
        if let Some(recording) = self.recording.as_mut().filter(|_| !slots.is_empty()) {
            recording.look_back(since.writers);
        }
        self.writes(Some(since)).filter(|slot| slots.contains(slot)).collect()
    }

    pub(in crate::machine) fn begin_loop(&mut self, site: Site, is_writing: bool) -> Option<Tape> {
        self.recording.as_ref()?.inlined.as_ref().filter(|sites| !sites.contains(&site))?;
        let prelude = self.recorded_writes();
        let recording =
            self.recording.as_mut().filter(|recording| match recording.takes_writes {
                true => is_concrete(&prelude),
                false => prelude.is_empty() && !is_writing,
            })?;
        let inner = Stretch { start: self.log.len(), site: Some(site), ..Stretch::default() };
        Some(Tape {
            record: Loop { site, prelude, is_writing, rounds: Vec::new(), result: Vec::new() },
            outer: replace(&mut recording.stretch, inner),
            writers: recording.writers.len(),
            untouched: (self.trail.len(), self.free.len()),
        })
    }

    pub(in crate::machine) fn begin_round(&mut self, tape: &mut Tape, key: Vec<Value>) {
        self.end_round(tape);
        if tape.record.rounds.len() <= MOST_ROUNDS {
            tape.record.rounds.push(Round { key, events: Vec::new(), writes: Vec::new() });
        }
    }

    fn end_round(&mut self, tape: &mut Tape) {
        let writes = self.recorded_writes();
        if let (Some(Recording { stretch, .. }), Some(round)) =
            (&mut self.recording, tape.record.rounds.last_mut())
        {
            round.events = stretch.events.drain(..).map(|(event, _)| event).collect();
            round.writes = writes;
            stretch.read.clear();
            stretch.start = self.log.len();
        }
    }

    /// A loop has no result if it ended in a way that another state need not share.
    pub(in crate::machine) fn end_loop(&mut self, mut tape: Tape, result: Option<Vec<Value>>) {
        self.end_round(&mut tape);
        let Tape { mut record, outer, writers, untouched } = tape;
        let Some(recording) = &mut self.recording else { return };
        recording.stretch = outer;
        let is_sound = !recording.is_symbolic
            && untouched == (self.trail.len(), self.free.len())
            && record.rounds.len() <= MOST_ROUNDS
            && record.rounds.iter().all(|round| is_concrete(&round.writes));
        let Some(result) = result.filter(|_| is_sound) else {
            return recording.spoiled.push(record.site);
        };
        let stretch = &mut recording.stretch;
        let is_written = |slot| record.prelude.binary_search_by_key(&slot, |(at, _)| *at).is_ok();
        if record.reads_only(&|slot| stretch.read.contains(slot) || is_written(slot)) {
            // It does the same in every state that gets here.
            return recording.writers.truncate(writers);
        }
        if record.is_writing {
            stretch.read.clear();
            stretch.start = self.log.len();
            recording.writers.push(record.site);
        }
        record.result = result;
        stretch.events.push((Event::Loop(Box::new(record)), recording.decisions.len()));
    }

    /// Whether `run` says yes without a choice, and without reading or writing the state.
    pub(in crate::machine) fn is_idle(&mut self, run: impl FnMut(&mut Cx) -> Flow<bool>) -> bool {
        let start = self.log.len();
        let stretch = Stretch { start, ..Stretch::default() };
        let outer = self.recording.replace(Recording { stretch, ..Recording::default() });
        let is_idle = self.each_path(&[], run, |cx, end| {
            let is_blind = cx.is_recorded()
                && cx.recording.as_ref().is_some_and(|inner| inner.stretch.events.is_empty());
            let is_alone = cx.trail.len() == 0;
            let is_idle = matches!(end, Ok(true)) && is_blind && is_alone && cx.log.len() == start;
            std::ops::ControlFlow::Break(is_idle)
        });
        self.recording = outer;
        is_idle == Some(true)
    }
}

fn is_concrete(writes: &Writes) -> bool {
    writes.iter().all(|(_, value)| value.is_concrete())
}

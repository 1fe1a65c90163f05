//! Looks at a running search for signs that it will never close.

use std::collections::BinaryHeap;
use std::ops::Range;

use indexmap::IndexSet;

use super::moves::all_paths;
use crate::explore::successor::{advance, settle};
use crate::explore::{Regions, Search, State, StateId};
use crate::logic::{Atom, Num, Value};
use crate::machine::{Cx, Status, System};

/// How many stored states one look takes in.
const SAMPLE: u32 = 32;
/// A dive that breaks one record so many times shows that nothing near stops the growth.
const FAR: u32 = 48;
/// How many states the first dive expands without a record before it gives up.
const FIRST_BREATH: u32 = 64;

/// Some stored states, evenly spread.
pub fn sample<'a>(
    search: &'a Search,
    ids: Range<StateId>,
    most: u32,
) -> impl Iterator<Item = State> + 'a {
    let stride = ids.len().div_ceil(most as usize).max(1);
    ids.rev().step_by(stride).map(|id| search.state(id))
}

fn magnitude(n: &Num) -> u64 {
    n.small().map_or(u64::MAX / 4 + n.bits(), i64::unsigned_abs)
}

fn size(value: &Value) -> u64 {
    match value {
        Value::Num(n) => magnitude(n),
        Value::Str(text) => text.len() as u64,
        Value::Term(term) => magnitude(&term.constant),
        _ => value
            .children()
            .iter()
            .map(size)
            .fold(value.children().len() as u64, u64::saturating_add),
    }
}

/// The size of each slot that can grow, and last that of the constraint's constants.
fn sizes(system: &System, state: &State) -> Vec<u64> {
    let slots = state.values.iter().zip(&system.layout.slots);
    let sizes = slots.map(|(value, slot)| if slot.can_grow() { size(value) } else { 0 });
    let constants = state.constraint.atoms.iter().filter_map(|atom| match atom {
        Atom::Compare(sum, _) => Some(magnitude(&sum.constant)),
        Atom::Test(..) => None,
    });
    sizes.chain([constants.max().unwrap_or(0)]).collect()
}

pub struct Watch {
    /// The largest sizes seen, each with the look that saw it.
    records: Vec<(u64, Option<u32>)>,
    looks: u32,
    /// How many states there were at the last look.
    stored: StateId,
    breath: u32,
}

impl Watch {
    pub fn new(system: &System) -> Watch {
        let records = vec![(0, None); system.layout.end() + 1];
        Watch { records, looks: 0, stored: 0, breath: FIRST_BREATH }
    }

    /// Takes in some of the states stored since the last look. Gives whether anything still grows.
    pub fn look(&mut self, search: &Search) -> bool {
        let ids = std::mem::replace(&mut self.stored, search.stored())..search.stored();
        self.looks += 1;
        for state in sample(search, ids.clone(), SAMPLE.min(1 + ids.len() as u32 / 16)) {
            let records = self.records.iter_mut().zip(sizes(search.system, &state));
            for (record, size) in records.filter(|(record, size)| *size > record.0) {
                *record = (size, Some(self.looks));
            }
        }
        self.growing().next().is_some()
    }

    /// The records that one of the last two looks broke.
    fn growing(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&at| self.records[at].1 >= Some(self.looks - 1))
    }

    /// Whether a search that always goes on from the largest state takes something that grows far.
    /// After one that does not, the next tries twice as hard.
    pub fn dive(&mut self, search: &Search, cx: &mut Cx) -> bool {
        let mut chased: Vec<_> = self.growing().map(|at| (at, self.records[at].0, 0)).collect();
        let (mut known, mut open, mut stale) = (IndexSet::new(), BinaryHeap::new(), 0);
        let mut found: Vec<State> = sample(search, self.stored / 2..self.stored, SAMPLE).collect();
        let mut regions = Regions::default();
        while stale < self.breath && cx.solver.clock.remaining().is_ok() {
            // Growth inside a state that is already known does not keep a search open.
            found.retain(|state| {
                let is_symbolic = state.constraint.held > 0;
                let is_new =
                    !is_symbolic || regions.covering(state, &mut cx.solver).next().is_none();
                if is_symbolic && is_new {
                    regions.insert(state, 0);
                }
                is_new
            });
            let sizes: Vec<_> = found.iter().map(|state| sizes(search.system, state)).collect();
            for (at, record, breaks) in &mut chased {
                let peak = sizes.iter().map(|sizes| sizes[*at]).max().unwrap_or(0);
                if peak > *record {
                    (*record, *breaks, stale) = (peak, *breaks + 1, 0);
                }
            }
            for (state, sizes) in found.into_iter().zip(sizes) {
                if let (id, true) = known.insert_full((state.values, state.constraint)) {
                    open.push((chased.iter().map(|(at, ..)| sizes[*at]).max(), id));
                }
            }
            if chased.iter().any(|(.., breaks)| *breaks >= FAR) {
                return true;
            }
            let Some((_, id)) = open.pop() else { break };
            let (values, constraint) = known[id].clone();
            found = successors(search.system, cx, &State { values, constraint });
            stale += 1;
        }
        self.breath = self.breath.saturating_mul(2);
        false
    }
}

/// As many of a state's successors as can be had.
fn successors(system: &System, cx: &mut Cx, state: &State) -> Vec<State> {
    let (any_step, mut all) = (system.any_step(), Vec::new());
    state.load(cx);
    let run = |cx: &mut Cx| advance(system, cx, Some(&any_step));
    let _ = all_paths(cx, run, |cx, (_, status)| {
        if let Status::Sound = status {
            all.push(state.after(&settle(system, cx, &state.constraint)));
        }
        Ok(())
    });
    all
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::explore::{Goal, Options};
    use crate::load;
    use crate::machine::{Subject, with_stack};

    /// Whether a dive between the levels of a search of the model's first check ever goes far.
    fn runs_away(source: &str) -> bool {
        let model = load::text("a.snt", source, &Default::default()).unwrap().model;
        let system = System::new(&model, Subject::Machine(model.checks[0].operands[0])).unwrap();
        let (options, mut watch, mut is_runaway) = (Options::default(), Watch::new(&system), false);
        let mut pause = |search: &Search| {
            let mut cx = system.context(options.solver());
            is_runaway = watch.look(search) && with_stack(|| watch.dive(search, &mut cx));
            if is_runaway { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        Search::new(&system, Goal::Error, &options, options.solver())
            .run_beside(&mut pause)
            .unwrap();
        is_runaway
    }

    #[test]
    fn bids_that_rise_inside_known_states_are_no_runaway() {
        let auction = include_str!("../../benches/models/auction.snt").replace("N = 5", "N = 2");
        assert!(!runs_away(&auction));
        assert!(runs_away(
            "input up; machine M { var n: int = 0; on up { n += 1; } invariant i: n >= 0; }
             check it: safe(M);"
        ));
    }
}

//! From a path through a machine to the canonical state that it ends in.

use std::sync::Arc;

use crate::logic::{Canonical, Constraint, Kind, Region, Value, Zone};
use crate::machine::{Cx, Flow, Label, Slot, Status, System, Want, forget};

/// A state, unpacked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub values: Vec<Value>,
    pub constraint: Constraint,
}

impl State {
    /// What there is before a start.
    pub fn blank(system: &System) -> State {
        State {
            values: vec![Value::Nothing; system.layout.end()],
            constraint: Constraint::default(),
        }
    }

    /// Makes it the state from which paths begin.
    pub fn load(&self, cx: &mut Cx) {
        cx.load(&self.constraint).clone_from_slice(&self.values);
    }

    /// Its shape, and the valuations of that shape's leaves.
    pub fn region(&self) -> (Value, Region) {
        let mut leaves = Vec::new();
        let shape = Value::Node(Kind::Seq, self.values.as_slice().into()).shape(&mut leaves);
        (shape, Region::new(leaves, Arc::new(Zone::new(self.constraint.clone()))))
    }

    pub fn after(&self, change: &Successor) -> State {
        let mut values = self.values.clone();
        change.writes.iter().for_each(|(slot, value)| values[*slot] = value.clone());
        let constraint =
            change.renamed.as_ref().map_or(&self.constraint, |(zone, _)| &zone.constraint).clone();
        State { values, constraint }
    }
}

/// How a state differs from the one before it.
pub struct Successor {
    pub writes: Vec<(Slot, Value)>,
    /// The new constraint, and what its variables stand for, unless they are the old ones.
    pub renamed: Option<(Arc<Zone>, Vec<Value>)>,
}

/// Takes a wanted step, or with no want starts the system, and leaves nothing free in the state.
pub fn perform(system: &System, cx: &mut Cx, want: Option<&Want>) -> Flow<Option<Label>> {
    let label = match want {
        Some(want) => Some(system.machine.step(cx, want)?.label),
        None => system.machine.start(cx).map(|()| None)?,
    };
    if !cx.is_troubled() {
        cx.resolve_writes(None)?;
    }
    label.map(|label| cx.finish_label(label)).transpose()
}

/// Judges the state that [`perform`] led to.
pub fn judge(system: &System, cx: &mut Cx) -> Flow<Status> {
    cx.view(0..system.layout.end());
    Status::of(&*system.machine, cx)
}

/// A whole move, after which a symbolic state has forgotten its dead values.
pub fn advance(system: &System, cx: &mut Cx, want: Option<&Want>) -> Flow<(Option<Label>, Status)> {
    let label = perform(system, cx, want)?;
    let status = judge(system, cx)?;
    if matches!(status, Status::Sound) && cx.variables() > 0 {
        forget(&*system.machine, cx);
    }
    Ok((label, status))
}

/// The state at the end of a path from one with the given constraint.
pub fn settle(system: &System, cx: &mut Cx, source: &Constraint) -> Successor {
    let slots = &system.layout.slots;
    let written: smallvec::SmallVec<[Slot; 16]> = cx.writes(None).collect();
    let is_unchanged = cx.variables() == source.variables
        && cx.atoms().len() == source.atoms.len()
        && (source.variables == 0 || !written.iter().any(|&slot| slots[slot].is_open));
    let plain = written.into_iter().filter(|&slot| is_unchanged || !slots[slot].is_open);
    let mut writes = Vec::with_capacity(8);
    writes.extend(plain.map(|slot| (slot, cx.get(slot))));
    if is_unchanged {
        return Successor { writes, renamed: None };
    }
    let open = || (0..slots.len()).filter(|&slot| slots[slot].is_open);
    let mut values = Vec::with_capacity(slots.len());
    values.extend(open().map(|slot| cx.get(slot)));
    let Canonical { values, constraint, meanings } = cx.canonical(values);
    writes.extend(open().zip(values).filter(|(slot, value)| *value != cx.source()[*slot]));
    Successor { writes, renamed: Some((constraint, meanings)) }
}

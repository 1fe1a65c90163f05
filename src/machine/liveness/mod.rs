//! Finds the open slots of a rule machine whose values nothing can observe again.
//!
//! Whether a slot is dead depends on a few closed slots, its *controls*, such as the location. One
//! walk through the rules with nothing known chooses them. More walks, one for each valuation of the
//! controls, give a small graph, in which a slot is live wherever a use can be reached before an
//! overwrite. The work is limited, and a slot that it does not get to stays live.

mod expr;
mod probe;
mod table;
mod walk;

use std::sync::OnceLock;

use indexmap::IndexMap;

use self::table::{Control, Table};
use self::walk::{Effect, Source, Walk};
use super::layout::{SlotInfo, Storage};
use super::rules::RuleMachine;
use super::{Cx, Layout, Slot};
use crate::logic::Value;
use crate::model::Type;

/// How many valuations a slot's controls may have.
const MOST_VALUATIONS: u64 = 512;

pub struct Liveness {
    /// The slots of the machine's private variables.
    slots: IndexMap<Slot, SlotInfo>,
    tables: OnceLock<Vec<Table>>,
}

impl Liveness {
    pub fn new(private: &[Storage], layout: &Layout) -> Liveness {
        let slots = private.iter().flat_map(Storage::slots);
        let slots = slots.map(|slot| (slot, layout.slots[slot].clone())).collect();
        Liveness { slots, tables: OnceLock::new() }
    }

    /// Lists the slots that are dead in the current state, each with its blank value.
    pub fn dead(&self, machine: &RuleMachine, cx: &mut Cx, dead: &mut Vec<(Slot, Value)>) {
        for table in self.tables.get_or_init(|| self.tabulate(machine)) {
            dead.extend_from_slice(table.dead(cx));
        }
    }

    fn tabulate(&self, machine: &RuleMachine) -> Vec<Table> {
        let forgettable = self.forgettable(machine);
        if forgettable.is_empty() {
            return Vec::new();
        }
        let mut walk = Walk::new(machine);
        let sources = walk.sources();
        let effects: Option<Vec<Effect>> = sources.iter().map(|s| walk.effect(s)).collect();
        let Some(effects) = effects else { return Vec::new() };
        let mut groups: IndexMap<Vec<Slot>, Vec<(Slot, Value)>> = IndexMap::new();
        for slot in forgettable {
            let controls = self.controls(machine, slot, &effects);
            groups.entry(controls).or_default().push((slot, self.slots[&slot].blank.clone()));
        }
        groups.sort_by_cached_key(|controls, _| self.valuations(controls));
        let tables = groups.into_iter().filter_map(|(controls, slots)| {
            let matters = |effect: &Effect| {
                slots.iter().any(|(slot, _)| effect.uses(*slot))
                    || controls.iter().any(|&control| effect.may_write(control))
            };
            let sources: Vec<&Source> =
                sources.iter().zip(&effects).filter(|(_, e)| matters(e)).map(|(s, _)| s).collect();
            let controls = controls.iter().map(|&slot| control(machine, slot));
            Table::new(&mut walk, controls.collect::<Option<_>>()?, &slots, &sources)
        });
        tables.collect()
    }

    /// The slots that can grow and that no behaviour looks into.
    fn forgettable(&self, machine: &RuleMachine) -> Vec<Slot> {
        let scope = &machine.scope;
        let watched = scope.world.inside(machine.id).map_or(&[][..], |inside| &inside.watched);
        let unwatched = (0..scope.private.len()).filter(|index| !watched.contains(index));
        let slots = unwatched.flat_map(|index| scope.private[index].slots());
        slots.filter(|slot| self.slots[slot].can_grow()).collect()
    }

    /// The location, and then as many as fit of the closed slots that decide whether a slot is used.
    fn controls(&self, machine: &RuleMachine, slot: Slot, effects: &[Effect]) -> Vec<Slot> {
        let mut conditions: Vec<Vec<Slot>> =
            effects.iter().flat_map(|effect| effect.conditions_of(slot)).collect();
        for condition in &mut conditions {
            condition.retain(|read| self.slots.get(read).is_some_and(|info| !info.is_open));
        }
        conditions.sort_by_key(Vec::len);
        let location = machine.rules.location.map(|index| machine.scope.private[index].slots());
        let mut controls = Vec::new();
        for candidate in location.into_iter().flatten().chain(conditions.into_iter().flatten()) {
            let more = [&controls[..], &[candidate]].concat();
            if !controls.contains(&candidate) && self.valuations(&more) <= MOST_VALUATIONS {
                controls = more;
            }
        }
        controls.sort_unstable();
        controls
    }

    fn valuations(&self, controls: &[Slot]) -> u64 {
        let counts = controls.iter().map(|slot| self.slots[slot].values.unwrap_or(u64::MAX));
        counts.fold(1, u64::saturating_mul)
    }
}

fn control(machine: &RuleMachine, slot: Slot) -> Option<Control> {
    let mut variables = machine.scope.private.iter().zip(&machine.variables);
    let (storage, variable) = variables.find(|(storage, _)| storage.slots().contains(&slot))?;
    let mut values = values_in(slot, storage, &variable.ty, &mut machine.scope.scratch(0))?;
    values.sort();
    Some(Control { slot, values })
}

/// All that one of the slots of a variable can hold.
fn values_in(slot: Slot, storage: &Storage, ty: &Type, cx: &mut Cx) -> Option<Vec<Value>> {
    match (storage, ty) {
        (Storage::Parts(_, parts), _) => {
            let at = parts.iter().position(|part| part.slots().contains(&slot))?;
            let ty = ty.element().unwrap_or_else(|| ty.fields(0)[at].clone());
            values_in(slot, &parts[at], &ty, cx)
        }
        (Storage::Keyed { .. }, Type::Map(entry, _)) => {
            Some([vec![Value::Nothing], cx.values_of(&entry[1]).ok()?].concat())
        }
        (Storage::Keyed { .. }, _) => Some(vec![Value::Nothing, Value::Bool(true)]),
        _ => cx.values_of(ty).ok(),
    }
}

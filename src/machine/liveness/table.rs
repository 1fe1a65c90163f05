//! Which slots are dead under each valuation of their controls.

use hashbrown::HashMap;

use super::probe::{Path, Write};
use super::walk::{Effect, Source, Walk};
use crate::logic::Value;
use crate::machine::{Cx, Slot};

pub struct Control {
    pub slot: Slot,
    /// All that it can hold, sorted.
    pub values: Vec<Value>,
}

pub struct Table {
    controls: Vec<Control>,
    /// The dead slots with their blank values, by valuation. The last control counts fastest.
    rows: Vec<Vec<(Slot, Value)>>,
}

/// The position of each control's value, where it is known.
type Valuation = Vec<Option<usize>>;

impl Table {
    /// Gives `None` if the walk runs out of fuel.
    pub fn new(
        walk: &mut Walk,
        controls: Vec<Control>,
        slots: &[(Slot, Value)],
        sources: &[&Source],
    ) -> Option<Table> {
        let valuations = valuations(&controls);
        let effects = valuations.iter().map(|valuation| {
            let known = controls.iter().zip(valuation.iter().flatten());
            walk.probe.suppose(known.map(|(control, &at)| (control.slot, &control.values[at])));
            sources.iter().map(|source| walk.effect(source)).collect()
        });
        let effects: Vec<Vec<Effect>> = effects.collect::<Option<_>>()?;
        let mut table = Table { controls, rows: vec![Vec::new(); valuations.len()] };
        for (slot, blank) in slots {
            let live = table.live(*slot, &valuations, &effects);
            for (row, _) in table.rows.iter_mut().zip(live).filter(|(_, is_live)| !is_live) {
                row.push((*slot, blank.clone()));
            }
        }
        Some(table)
    }

    pub fn dead(&self, cx: &mut Cx) -> &[(Slot, Value)] {
        let row = self.controls.iter().try_fold(0, |row, Control { slot, values }| {
            let value = cx.get(*slot);
            // The variants of an enum stand at their own numbers.
            let guess =
                value.variant().map(|at| at as usize).filter(|&at| values.get(at) == Some(&value));
            Some(row * values.len() + guess.or_else(|| values.binary_search(&value).ok())?)
        });
        row.map_or(&[], |row| &self.rows[row])
    }

    /// For each valuation, whether steps that keep the slot's value can lead from it to a use.
    fn live(&self, slot: Slot, valuations: &[Valuation], effects: &[Vec<Effect>]) -> Vec<bool> {
        let mut rows_before: HashMap<Valuation, Vec<usize>> = HashMap::new();
        let mut pending = Vec::new();
        for (row, effects) in effects.iter().enumerate() {
            if effects.iter().any(|effect| effect.uses(slot)) {
                pending.push(row);
                continue;
            }
            let ends = effects.iter().flat_map(|effect| &effect.ends);
            for end in ends.filter(|end| !end.overwrites(slot)) {
                rows_before.entry(self.after(&valuations[row], end)).or_default().push(row);
            }
        }
        let mut live = vec![false; valuations.len()];
        while let Some(row) = pending.pop() {
            if !std::mem::replace(&mut live[row], true) {
                let may_be_here = |target: &Valuation, _: &mut Vec<usize>| {
                    target.iter().zip(&valuations[row]).all(|(a, b)| a.is_none() || a == b)
                };
                pending.extend(rows_before.extract_if(may_be_here).flat_map(|(_, rows)| rows));
            }
        }
        live
    }

    fn after(&self, before: &Valuation, end: &Path) -> Valuation {
        let after = |(control, old): (&Control, &Option<usize>)| match end.writes.get(&control.slot)
        {
            None => *old,
            Some(Write::Known(value)) => control.values.binary_search(value).ok(),
            Some(Write::Unknown | Write::Perhaps) => None,
        };
        self.controls.iter().zip(before).map(after).collect()
    }
}

fn valuations(controls: &[Control]) -> Vec<Valuation> {
    controls.iter().fold(vec![Vec::new()], |starts, control| {
        super::walk::extended(&starts, &(0..control.values.len()).map(Some).collect::<Vec<_>>())
    })
}

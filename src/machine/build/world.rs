//! A world: one copy of the shared variables, and the machines that can look into each other.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::{Builder, Built};
use crate::machine::Slot;
use crate::machine::eval::{Inside, Scope, World};
use crate::machine::operators::Prelude;
use crate::model::{MachineId, Name};
use crate::syntax::{Diagnostic, Span, code};

/// The uses of rule machines in one world, and the looks into them.
#[derive(Default)]
pub struct Census {
    pub uses: HashMap<MachineId, Vec<Inside>>,
    pub looks: Vec<(MachineId, usize, Span)>,
}

impl Builder<'_> {
    /// Builds a machine with shared variables of its own, which exist while `alive` holds `true`.
    pub(super) fn in_new_world(
        &mut self,
        alive: Option<Slot>,
        build: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let (start, shown, model) = (self.layout.end(), self.layout.shown.len(), self.model);
        let prefix = self.prefix.clone();
        let shared = model
            .shared
            .iter()
            .map(|variable| self.variable(&prefix, variable, alive, true))
            .collect();
        let world = Arc::new(World {
            shared,
            shared_slots: start..self.layout.end(),
            insides: OnceLock::new(),
        });
        let outer = (
            std::mem::replace(&mut self.world, world),
            std::mem::take(&mut self.census),
            self.group.take(),
        );
        let shown = shown..self.layout.shown.len();
        let body = build(self)?;
        if self.census.uses.is_empty()
            && self.layout.slots[start..].iter().any(|slot| slot.is_derived)
        {
            // The sides of a refinement show their own copies, and nothing here assigns these.
            self.layout.shown.drain(shown);
        }
        let variables =
            model.shared.iter().cloned().enumerate().map(|(index, v)| (Name::Shared(index), v));
        let scope = Arc::new(Scope { is_rules: true, ..(*self.scope()).clone() });
        let mut frame = self.frame(start, scope, Prelude::Variables(variables.collect()), body);
        frame.own = 0..0;
        self.resolve_looks()?;
        (self.world, self.census, self.group) = outer;
        Ok(Box::new(frame))
    }

    fn resolve_looks(&mut self) -> Result<(), Diagnostic> {
        let mut insides: HashMap<MachineId, Inside> = HashMap::new();
        for &(machine, variable, span) in &self.census.looks {
            let uses = self.census.uses.get(&machine).map_or(&[][..], Vec::as_slice);
            let [only] = uses else {
                let name = &self.model.machines[machine.0].name;
                return Err(Diagnostic {
                    code: code::LOOK_INSIDE,
                    message: format!(
                        "this looks into `{name}`, which the behaviour uses {} times",
                        uses.len()
                    ),
                    span,
                    hint: format!(
                        "the behaviour must use `{name}` exactly once, on the same side of any `~>`"
                    ),
                });
            };
            insides.entry(machine).or_insert_with(|| only.clone()).watched.push(variable);
        }
        self.world.insides.get_or_init(|| insides);
        Ok(())
    }
}

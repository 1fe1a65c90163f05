//! Builds the operators that follow sets of states.

use super::{Builder, Built, prefix_of};
use crate::logic::Value;
use crate::machine::game::{Game, Player, STATUS};
use crate::machine::sets::{Pair, Quiescent, Side, Space, Tracked};
use crate::machine::{ActionSet, Comparison, Content, Control, Lead, Machine, Outline, Slot, Want};
use crate::model::{ActionId, Direction, MachineId};
use crate::syntax::{Diagnostic, Span};

/// Builds the behaviour of side 0 or side 1.
type BuildSide<'b, 'm> = &'b mut dyn FnMut(&mut Builder<'m>, usize) -> Built;

impl<'m> Builder<'m> {
    pub(super) fn quiescent(&mut self, machine: Box<dyn Machine>) -> Box<dyn Machine> {
        self.named.insert(ActionId::QUIET);
        let mut outline = machine.outline().clone();
        let output =
            Want::Any(outline.actions.and(&self.with_direction(|d| d == Direction::Output)));
        let internal = outline.actions.and(&self.internal());
        outline.signature.insert(ActionId::QUIET);
        outline.actions.insert(ActionId::QUIET);
        let slots = [outline.slots.clone(), self.world.shared_slots.clone()];
        Box::new(Quiescent { outline, space: Space { machine, slots, internal }, output })
    }

    /// Compares a spec and an implementation, which have these names and places.
    pub(super) fn pair(
        &mut self,
        comparison: Comparison,
        span: Span,
        names: [(String, Span); 2],
        build: BuildSide<'_, 'm>,
    ) -> Built {
        let start = self.layout.end();
        let [mut spec, mut implementation] = names;
        // Two versions of a file often give their machines one name.
        if spec.0 == implementation.0 {
            (spec.0, implementation.0) = ("Spec".to_owned(), "Impl".to_owned());
        }
        let spec = self.side(comparison, spec, |builder| build(builder, 0))?;
        let implementation = self.side(comparison, implementation, |builder| build(builder, 1))?;
        self.layout.slots[start..].iter_mut().for_each(|slot| slot.is_derived = true);
        let machines = [&*spec.space.machine, &*implementation.space.machine];
        let among =
            |side: usize, actions: ActionSet| machines[side].outline().actions.and(&actions);
        let proposals = match comparison {
            Comparison::Refinement | Comparison::Conformance => {
                [(0, Direction::Input), (1, Direction::Output)]
                    .map(|(i, d)| among(i, self.with_direction(|e| e == d)))
            }
            Comparison::Inclusion => [ActionSet::default(), among(1, self.visible())],
            Comparison::Equivalence => [0, 1].map(|side| among(side, self.visible())),
        };
        let mut outline = Outline::around(start..self.layout.end(), machines);
        outline.actions = proposals[0].clone();
        outline.actions.extend(&proposals[1]);
        outline.may_fail |= comparison == Comparison::Equivalence
            || !spec.space.internal.is_empty()
            || !implementation.space.internal.is_empty();
        outline.lead = Lead::Rules;
        Ok(Box::new(Pair { outline, comparison, span, spec, implementation, proposals }))
    }

    pub(super) fn tracked(
        &mut self,
        main: MachineId,
        pattern: Option<MachineId>,
        is_quiescent: bool,
    ) -> Result<Tracked, Diagnostic> {
        let definition = &self.model.machines[main.0];
        let comparison = if is_quiescent { Comparison::Conformance } else { Comparison::Inclusion };
        let mut signature = ActionSet::default();
        let side =
            self.side(comparison, (definition.name.clone(), definition.span), |builder| {
                let machine = match pattern {
                    Some(pattern) => builder.pattern(main, pattern)?,
                    None => builder.whole(main)?,
                };
                signature = machine.outline().signature.clone();
                Ok(machine)
            })?;
        let mut outline = Outline::around(0..self.layout.end(), [&*side.space.machine]);
        // The signature says whether `quiet` is the machine's own.
        (outline.actions, outline.signature) = (outline.actions.and(&self.visible()), signature);
        Ok(Tracked { outline, side: side.into() })
    }

    pub(super) fn game(&mut self, sides: [MachineId; 2]) -> Built {
        Game::lay_out(&mut self.layout);
        let [first, second] = [0, 1].map(|side| {
            let (id, definition) = (sides[side], &self.model.machines[sides[side].0]);
            let (name, span) = (definition.name.clone(), definition.span);
            let machine = self.in_named_world(&name, STATUS[side], |builder| builder.whole(id))?;
            Ok(Player { name, span, machine })
        });
        Ok(Box::new(Game::new([first?, second?], self.internal())))
    }

    /// Builds a side whose shared variables are its own, and are shown under its name.
    fn in_named_world(
        &mut self,
        name: &str,
        alive: Slot,
        build: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let outer = std::mem::replace(&mut self.prefix, prefix_of(name));
        let machine = self.in_new_world(Some(alive), build);
        self.prefix = outer;
        machine
    }

    fn side(
        &mut self,
        comparison: Comparison,
        (name, span): (String, Span),
        build: impl FnOnce(&mut Self) -> Built,
    ) -> Result<Side, Diagnostic> {
        let members = self.layout.slot(None, true, Value::Nothing);
        let is_cut = self.layout.control(2);
        let has_error = (comparison == Comparison::Equivalence).then(|| self.layout.control(2));
        let machine = self.in_named_world(&name, members, |builder| {
            let machine = build(builder)?;
            Ok(if comparison == Comparison::Conformance {
                builder.quiescent(machine)
            } else {
                machine
            })
        })?;
        let (slots, internal) =
            (machine.outline().slots.clone(), machine.outline().actions.and(&self.internal()));
        self.layout.slots[members].content = Content::States(slots.clone());
        let set = Control::Set { name: name.clone(), members, slots: slots.clone() };
        self.layout.controls.push(set);
        Ok(Side {
            name,
            span,
            space: Space { machine, slots: [slots, 0..0], internal },
            members,
            is_cut,
            has_error,
        })
    }
}

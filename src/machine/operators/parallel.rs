//! `||`, `|?|` and `|||`, which differ only in the actions on which they synchronise.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::logic::Value;
use crate::machine::eval::World;
use crate::machine::path::Mark;
use crate::machine::{
    ActionSet, Cx, Flow, Machine, Obstacle, Outline, Parts, Slot, Step, Stop, Want,
};

pub struct Parallel {
    outline: Outline,
    world: Arc<World>,
    sides: [Box<dyn Machine>; 2],
    /// The actions that the left side takes alone, the right side alone, and both together.
    moves: [ActionSet; 3],
    /// The actions that neither side may take alone.
    joint: ActionSet,
}

impl Parallel {
    /// The outline needs only its slots and signature.
    pub fn new(
        mut outline: Outline,
        world: Arc<World>,
        sides: [Box<dyn Machine>; 2],
        joint: &ActionSet,
    ) -> Parallel {
        let [left, right] = [0, 1].map(|side| &sides[side].outline().actions);
        let moves = [left.without(joint), right.without(joint), left.and(right).and(joint)];
        outline.actions = ActionSet::default();
        moves.iter().for_each(|actions| outline.actions.extend(actions));
        Parallel { outline, world, sides, moves, joint: joint.clone() }
    }

    #[cold]
    fn note_refusers(&self, cx: &mut Cx, want: &Want) {
        let want = want.within(&self.joint);
        for side in &self.sides {
            if let Ok(false) = cx.can(|cx| side.step(cx, &want).map(drop)) {
                cx.note(Obstacle::Operand(side.outline().slots.clone()));
            }
        }
    }

    fn step_both(&self, cx: &mut Cx, want: &Want, first: usize) -> Flow<Step> {
        let turn = Turn::take(cx, &self.world, |cx| self.sides[first].step(cx, want))?;
        let label = Want::This(turn.outcome.label.clone());
        let (one, other) = turn.then(cx, |cx| self.sides[1 - first].step(cx, &label))?;
        Ok(Step { done: one.done && other.done, label: other.label })
    }

    /// Lets the other side go first, as it may say how large a collection is.
    #[cold]
    fn step_both_again(&self, cx: &mut Cx, mark: &Mark, want: &Want, first: usize) -> Flow<Step> {
        cx.undo(mark);
        let Want::Any(actions) = want else { return self.step_both(cx, want, first) };
        // One label keeps what each try equates, since each side may lack a size that the other has.
        let action = want.pick(cx, actions)?;
        let want = Want::This(cx.free_label(action)?);
        match self.step_both(cx, &want, first) {
            Err(Stop::Unsized(_)) => self.step_both_again(cx, mark, &want, 1 - first),
            step => step,
        }
    }
}

impl Machine for Parallel {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        self.sides.iter().try_for_each(|side| side.start(cx))
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        if cx.obstacles.is_some() && want.meets(&self.joint) {
            self.note_refusers(cx, want);
        }
        let mover = cx.pick_where(3, |mover| want.meets(&self.moves[mover]))?;
        let want = want.within(&self.moves[mover]);
        if let Some(side) = self.sides.get(mover) {
            return Ok(side.step(cx, &want)?.label.into());
        }
        let first = usize::from(self.sides[1].outline().lead < self.sides[0].outline().lead);
        let mark = cx.mark();
        match self.step_both(cx, &want, first) {
            Err(Stop::Unsized(_)) => self.step_both_again(cx, &mark, &want, 1 - first),
            step => step,
        }
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        self.sides.iter().try_for_each(|side| side.accept(cx))
    }

    fn parts(&self, _cx: &mut Cx) -> Parts<'_> {
        self.sides.iter().map(|side| &**side).collect()
    }
}

/// The first half of a synchronised step, in which both halves read the state before it.
pub struct Turn<'a, T> {
    pub outcome: T,
    world: &'a World,
    /// Its writes to shared variables.
    writes: SmallVec<[(Slot, Value); 2]>,
}

impl<'a, T> Turn<'a, T> {
    pub fn take(
        cx: &mut Cx,
        world: &'a World,
        run: impl FnOnce(&mut Cx) -> Flow<T>,
    ) -> Flow<Turn<'a, T>> {
        let mark = cx.mark();
        let outcome = run(cx)?;
        let shared = cx.writes_among(&mark, &world.shared_slots);
        Ok(Turn {
            outcome,
            world,
            writes: shared.into_iter().map(|slot| (slot, cx.get(slot))).collect(),
        })
    }

    /// Runs the second half, and merges what the two wrote.
    pub fn then<U>(self, cx: &mut Cx, run: impl FnOnce(&mut Cx) -> Flow<U>) -> Flow<(T, U)> {
        for (slot, _) in &self.writes {
            let old = cx.before(*slot);
            cx.set(*slot, old);
        }
        let second = Turn::take(cx, self.world, |cx| cx.afresh(run))?;
        let is_failed = cx.is_failed();
        for (variable, storage) in self.world.shared.iter().enumerate().filter(|_| !is_failed) {
            let slots = storage.slots();
            if self.assigns(&slots) && second.assigns(&slots) {
                let one = storage.gather(&mut |slot| self.value(cx, slot));
                let other = storage.gather(&mut |slot| second.value(cx, slot));
                cx.confirm()?;
                let agreement = cx.unify(&one, &other).and_then(|()| cx.confirm());
                if let Err(Stop::Blocked) = agreement {
                    cx.seen.clash = Some(variable);
                }
                agreement?;
            }
        }
        for (slot, value) in self.writes {
            cx.set(slot, value);
        }
        Ok((self.outcome, second.outcome))
    }

    fn assigns(&self, slots: &std::ops::Range<Slot>) -> bool {
        self.writes.iter().any(|(slot, _)| slots.contains(slot))
    }

    fn value(&self, cx: &mut Cx, slot: Slot) -> Value {
        let written = self.writes.iter().find(|(written, _)| *written == slot);
        written.map_or_else(|| cx.before(slot), |(_, value)| value.clone())
    }
}

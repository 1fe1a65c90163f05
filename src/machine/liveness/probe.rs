//! Runs the evaluator on a state of which only a part is known.

use std::collections::BTreeMap;
use std::mem::replace;
use std::ops::ControlFlow;

use crate::logic::{Constraint, Value};
use crate::machine::eval::{Eval, Scope};
use crate::machine::{Cx, Flow, Recording, Slot};
use crate::model::Type;
use crate::syntax::Span;

/// How many evaluations, loop rounds and calls the analysis of one machine may take.
const FUEL: u32 = 300_000;
/// Stands for an unknown slot. Unknown locals take the numbers after it.
const UNKNOWN: Value = Value::Free(0);

#[derive(Clone, PartialEq)]
pub enum Write {
    Known(Value),
    Unknown,
    /// The slot may still hold its old value.
    Perhaps,
}

/// What is known of some of the ways to a point in a rule.
#[derive(Clone, Default, PartialEq)]
pub struct Path {
    pub writes: BTreeMap<Slot, Write>,
    pub locals: Vec<Option<Value>>,
}

impl Path {
    pub fn overwrites(&self, slot: Slot) -> bool {
        self.writes.get(&slot).is_some_and(|write| *write != Write::Perhaps)
    }

    /// Notes that a slot gets an unknown value, or unless `surely` that it may.
    pub fn blur(&mut self, slot: Slot, surely: bool) {
        let write = if surely || self.overwrites(slot) { Write::Unknown } else { Write::Perhaps };
        self.writes.insert(slot, write);
    }

    pub fn blur_local(&mut self, index: usize) {
        self.locals.resize(self.locals.len().max(index + 1), None);
        self.locals[index] = None;
    }

    /// What is known on both paths.
    pub fn join(&self, other: &Path) -> Path {
        let writes = self.writes.iter().chain(&other.writes).map(|(&slot, write)| {
            let joined = if self.writes.get(&slot) == other.writes.get(&slot) {
                write.clone()
            } else if self.overwrites(slot) && other.overwrites(slot) {
                Write::Unknown
            } else {
                Write::Perhaps
            };
            (slot, joined)
        });
        let locals = self.locals.iter().zip(&other.locals);
        let locals = locals.map(|(a, b)| a.clone().filter(|_| a == b));
        Path { writes: writes.collect(), locals: locals.collect() }
    }
}

/// Unknowns are free values of the path around each evaluation, so looking into one stops it.
pub struct Probe<'m> {
    scope: &'m Scope,
    cx: Cx,
    unknowns: usize,
    fuel: u32,
}

impl<'m> Probe<'m> {
    pub fn new(scope: &'m Scope) -> Probe<'m> {
        let storages = scope.private.iter().chain(&scope.world.shared);
        let mut cx = scope.scratch(storages.map(|s| s.slots().end).max().unwrap_or(0));
        cx.recording = Some(Recording::default());
        let mut probe = Probe { scope, cx, unknowns: 0, fuel: FUEL };
        probe.suppose([]);
        probe
    }

    /// Says all that is known of the state before a step.
    pub fn suppose<'v>(&mut self, known: impl IntoIterator<Item = (Slot, &'v Value)>) {
        let state = self.state();
        state.fill(UNKNOWN);
        known.into_iter().for_each(|(slot, value)| state[slot] = value.clone());
    }

    fn state(&mut self) -> &mut [Value] {
        self.cx.load(&Constraint::default())
    }

    /// Pays for some work, and says whether any fuel is left.
    pub fn spend(&mut self, work: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(work as u32);
        self.fuel > 0
    }

    /// The result, if it depends on nothing unknown. Then the path has the evaluation's effects.
    pub fn run<T>(
        &mut self,
        path: &mut Path,
        mut run: impl FnMut(&mut Eval) -> Flow<T>,
    ) -> Option<T> {
        self.spend(1 + path.writes.len() / 8).then_some(())?;
        while self.unknowns <= path.locals.len() {
            self.cx.free(&Type::Bool).ok()?;
            self.unknowns += 1;
        }
        let replaced = self.enter(path);
        let (scope, locals, fuel) = (self.scope, &path.locals, &mut self.fuel);
        self.cx.speculate(*fuel);
        let evaluate = |cx: &mut Cx| {
            let mut eval = Eval::new(cx, scope, Span::default());
            for (index, local) in locals.iter().enumerate() {
                eval.set_local(index, local.clone().unwrap_or(Value::Free(index as u32 + 1)));
            }
            run(&mut eval)
        };
        let end = self.cx.each_path(&[], evaluate, |cx, end| {
            *fuel = cx.rounds_left();
            // An unknown entry of a set or map passes for present without being looked into.
            let is_known = cx.recording.as_ref().is_some_and(|recording| !recording.is_symbolic);
            ControlFlow::Break(end.ok().filter(|_| is_known).map(|result| (result, effects(cx))))
        });
        let state = self.state();
        replaced.into_iter().for_each(|(slot, value)| state[slot] = value);
        let (result, Path { writes, locals }) = end??;
        path.writes.extend(writes);
        path.locals = locals;
        Some(result)
    }

    /// Puts a path's writes into the state, and gives what they replace.
    fn enter(&mut self, path: &Path) -> Vec<(Slot, Value)> {
        let state = self.state();
        let replaced = path.writes.iter().map(|(&slot, write)| {
            let value = if let Write::Known(value) = write { value.clone() } else { UNKNOWN };
            (slot, replace(&mut state[slot], value))
        });
        replaced.collect()
    }
}

fn effects(cx: &mut Cx) -> Path {
    let known = |value: Value| Some(value).filter(Value::is_concrete);
    let locals = cx.locals.iter().cloned().map(known).collect();
    let written: Vec<Slot> = cx.writes(None).collect();
    let write = |slot| (slot, known(cx.get(slot)).map_or(Write::Unknown, Write::Known));
    Path { writes: written.into_iter().map(write).collect(), locals }
}

//! One path through a start or a step: the state as it changes, and the constraint as it grows.

mod aside;
mod compare;
mod fork;
mod free;
mod linear;
mod recording;
mod seen;
mod stop;
mod trail;

use std::ops::Range;
use std::sync::Arc;

pub use fork::Case;
pub use recording::{Event, Loop, Recording, Round, Site, Tape, Writes};
pub use seen::{Point, Seen};
pub use stop::{Fault, Flow, Stop};

use self::aside::Inputs;
use self::free::FreeValue;
use self::trail::Trail;
use super::sets::Memo;
use super::{Obstacle, Slot};
use crate::logic::{Atom, Canonical, Constraint, Doubt, Names, Solver, Value, Zone};
use crate::model::{Action, Handles, Type};
use crate::syntax::Span;

/// How many loop rounds and calls one path may make.
const BUDGET: u32 = 10_000_000;
/// How deep calls may nest.
const MOST_CALLS: u32 = 10_000;

/// The stack that the evaluator needs at most between two calls of [`with_stack`].
pub const STACK_RESERVE: usize = 32 << 20;

/// Runs something that may recurse as deep as a model's text can nest.
#[inline]
pub fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_RESERVE, 8 * STACK_RESERVE, run)
}

/// The context in which machines run.
pub struct Cx {
    pub solver: Solver,
    pub seen: Seen,
    /// Whether a fault's message is going to be read, and so is worth a search.
    pub explains: bool,
    pub recording: Option<Recording>,
    /// What has blocked the paths, for those who ask by setting it.
    pub obstacles: Option<Vec<Obstacle>>,
    pub(super) actions: Arc<[Action]>,
    pub(super) handles: Handles,
    /// The rule or pattern being evaluated.
    pub(super) site: Option<Span>,
    pub(super) locals: Vec<Value>,
    pub(super) calls: u32,
    pub(super) is_speculating: bool,
    /// For each machine whose sets of states are followed, by the address of its space.
    pub(super) memos: hashbrown::HashMap<usize, Box<Memo>>,
    state: Vec<Value>,
    written: Vec<Option<Value>>,
    /// Each write, with the entry of `written` that it replaced.
    log: Vec<(Slot, Option<Value>)>,
    /// For these slots the state before the step is the state when the log was this long.
    views: Vec<(Range<Slot>, usize)>,
    atoms: Vec<Atom>,
    /// The zone that the first atoms came from, if any.
    zone: Option<Arc<Zone>>,
    /// How many of the atoms are known to be satisfiable together.
    checked: usize,
    /// The latest atom that may be too hard for the solver, and where it was assumed.
    hard: Option<(Atom, Span)>,
    variables: u32,
    /// How many of them [`Cx::has_variables`] overlooks.
    overlooked: u32,
    free: Vec<FreeValue>,
    /// The free values before this one belong to an enclosing path.
    own_free: u32,
    trail: Trail,
    /// How many searches for paths are under way, one inside the other.
    depth: u32,
    fault: Option<Arc<Fault>>,
    is_beyond: bool,
    fired: Vec<Point>,
    spent: u32,
    paths: u32,
    /// What a search for a memo has depended on so far.
    watched: Option<Box<Inputs>>,
}

/// A point to which a path's effects can be undone.
pub struct Mark {
    log: usize,
    views: usize,
    fired: usize,
    writers: usize,
    trouble: (Option<Arc<Fault>>, bool),
}

impl Cx {
    pub(super) fn new(
        solver: Solver,
        actions: Arc<[Action]>,
        handles: Handles,
        slots: usize,
        rules: usize,
    ) -> Cx {
        Cx {
            solver,
            seen: Seen { rules: vec![false; rules], ..Seen::default() },
            explains: false,
            recording: None,
            obstacles: None,
            actions,
            handles,
            site: None,
            locals: Vec::new(),
            calls: 0,
            is_speculating: false,
            state: vec![Value::Nothing; slots],
            written: vec![None; slots],
            log: Vec::new(),
            views: Vec::new(),
            atoms: Vec::new(),
            zone: None,
            checked: 0,
            hard: None,
            variables: 0,
            overlooked: 0,
            free: Vec::new(),
            own_free: 0,
            trail: Trail::default(),
            depth: 0,
            fault: None,
            is_beyond: false,
            fired: Vec::new(),
            spent: 0,
            paths: 0,
            watched: None,
            memos: Default::default(),
        }
    }

    /// Whether values of a type may stay symbolic.
    #[inline]
    pub fn is_open(&self, ty: &Type) -> bool {
        ty.is_open_with(&self.handles)
    }

    /// Sets the constraint from which paths start, and gives the slots to be filled in.
    pub fn load(&mut self, constraint: &Constraint) -> &mut [Value] {
        self.atoms.clone_from(&constraint.atoms);
        self.checked = self.atoms.len();
        (self.variables, self.zone) = (constraint.variables, None);
        &mut self.state
    }

    /// The same for a constraint that is shared.
    pub fn load_zone(&mut self, zone: &Arc<Zone>) -> &mut [Value] {
        self.load(&zone.constraint);
        self.zone = (zone.constraint.variables > 0).then(|| zone.clone());
        &mut self.state
    }

    /// The canonical form of some values under the path's constraint.
    pub fn canonical(&self, values: Vec<Value>) -> Canonical<Arc<Zone>> {
        self.solver.canonical_after(self.zone.as_ref(), values, &self.atoms, 0, self.variables)
    }

    /// The state from which the path started.
    pub fn source(&self) -> &[Value] {
        &self.state
    }

    /// The source's constraint, and after it what the path has added.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// How many logical variables there are.
    pub fn variables(&self) -> u32 {
        self.variables
    }

    #[inline]
    pub fn get(&mut self, slot: Slot) -> Value {
        self.look(slot).clone()
    }

    /// The same without a copy.
    #[inline]
    pub fn look(&mut self, slot: Slot) -> &Value {
        self.note_read(slot);
        let written = self.written[slot].as_ref();
        match (&mut self.recording, written) {
            (Some(recording), Some(value)) => recording.reread(slot, value, &self.log),
            (Some(recording), None) => recording.read(slot, &self.state[slot], false),
            (None, _) => {}
        }
        written.unwrap_or(&self.state[slot])
    }

    /// What the path has put in a slot. This does not count as reading it.
    pub(super) fn written(&self, slot: Slot) -> Option<&Value> {
        self.written[slot].as_ref()
    }

    fn read_source(&mut self, slot: Slot) -> Value {
        if let Some(recording) = &mut self.recording {
            recording.read(slot, &self.state[slot], false);
        }
        self.state[slot].clone()
    }

    /// What a slot held before the step.
    pub fn before(&mut self, slot: Slot) -> Value {
        self.note_read(slot);
        self.recording.iter_mut().for_each(Recording::look_before);
        let view = self.views.iter().rfind(|(slots, _)| slots.contains(&slot));
        match self.log[view.map_or(0, |(_, at)| *at)..].iter().find(|(written, _)| *written == slot)
        {
            Some((_, Some(old))) => old.clone(),
            Some((_, None)) => self.read_source(slot),
            None => self.get(slot),
        }
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: Value) {
        let old = self.written[slot].replace(value);
        self.log.push((slot, old));
    }

    pub fn clear(&mut self, slots: Range<Slot>) {
        slots.for_each(|slot| self.set(slot, Value::Nothing));
    }

    /// The slots written since a mark, or on the whole path. Some may repeat.
    pub fn writes(&self, since: Option<&Mark>) -> impl Iterator<Item = Slot> {
        self.log[since.map_or(0, |mark| mark.log)..].iter().map(|(slot, _)| *slot)
    }

    /// From here on, what these slots now hold counts as the state before the step.
    pub fn view(&mut self, slots: Range<Slot>) {
        self.views.push((slots, self.log.len()));
    }

    /// Runs `inner`, and ends the views that it opens.
    pub(super) fn with_views<T>(&mut self, inner: impl FnOnce(&mut Cx) -> T) -> T {
        let views = self.views.len();
        let result = inner(self);
        self.views.truncate(views);
        result
    }

    pub fn mark(&self) -> Mark {
        let trouble = (self.fault.clone(), self.is_beyond);
        let (log, views, fired) = (self.log.len(), self.views.len(), self.fired.len());
        let writers = self.recording.as_ref().map_or(0, Recording::writers);
        Mark { log, views, fired, writers, trouble }
    }

    /// Takes back writes and faults. What the path has assumed stays.
    pub fn undo(&mut self, mark: &Mark) {
        if let Some(recording) = &mut self.recording {
            recording.look_back(mark.writers);
        }
        for (slot, old) in self.log.drain(mark.log..).rev() {
            self.written[slot] = old;
        }
        self.views.truncate(mark.views);
        self.fired.truncate(mark.fired);
        (self.fault, self.is_beyond) = mark.trouble.clone();
    }

    /// Makes the path end in an error state.
    pub fn fail(&mut self, fault: Arc<Fault>) {
        if self.fault.as_ref().is_none_or(|first| first.yields_to_bounds) {
            self.fault = Some(fault);
        }
    }

    /// Turns a fault that ended an evaluation into a path to an error state.
    #[inline]
    pub(super) fn catch<T>(&mut self, result: Flow<T>) -> Flow<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Fault(fault)) => {
                self.fail(fault);
                Ok(None)
            }
            Err(stop) => Err(stop),
        }
    }

    /// Makes the path end beyond a bound.
    pub(super) fn exceed(&mut self) {
        self.is_beyond = true;
    }

    /// Whether the path has failed or left the bounds.
    pub fn is_troubled(&self) -> bool {
        self.fault.is_some() || self.is_beyond
    }

    pub fn is_failed(&self) -> bool {
        self.fault.is_some()
    }

    /// Takes the path's fault, and whether it has left the bounds.
    pub fn take_trouble(&mut self) -> (Option<Arc<Fault>>, bool) {
        (self.fault.take(), std::mem::take(&mut self.is_beyond))
    }

    pub(super) fn add_trouble(&mut self, (fault, is_beyond): (Option<Arc<Fault>>, bool)) {
        self.is_beyond |= is_beyond;
        fault.into_iter().for_each(|fault| self.fail(fault));
    }

    /// Runs an operand's part of a step out of sight of the path's trouble so far, which it would
    /// take for its own.
    #[inline]
    pub(super) fn afresh<T>(&mut self, part: impl FnOnce(&mut Cx) -> T) -> T {
        let earlier = self.is_troubled().then(|| self.take_trouble());
        let result = part(self);
        if let Some(earlier) = earlier {
            let later = self.take_trouble();
            self.add_trouble(earlier);
            self.add_trouble(later);
        }
        result
    }

    #[inline]
    pub(super) fn fire(&mut self, point: Point) {
        if matches!(point, Point::Rule(_)) || self.seen.points.is_some() {
            self.fired.push(point);
        }
    }

    pub(super) fn note(&mut self, obstacle: Obstacle) {
        if let Some(obstacles) = &mut self.obstacles {
            obstacles.push(obstacle);
        }
    }

    /// For code that may never really run: allows about so many loop rounds and calls, and no
    /// large value.
    pub(super) fn speculate(&mut self, rounds: u32) {
        (self.spent, self.is_speculating) = (BUDGET.saturating_sub(rounds), true);
    }

    pub(super) fn rounds_left(&self) -> u32 {
        BUDGET.saturating_sub(self.spent)
    }

    /// Pays for a loop round or a call.
    #[inline]
    pub(super) fn spend(&mut self) -> Flow {
        self.spent += 1;
        if self.spent.is_multiple_of(64) {
            self.solver.clock.remaining().map_err(|doubt| self.doubt(doubt))?;
            if self.spent > BUDGET {
                return Err(
                    self.give_up(format!("one step made more than {BUDGET} loop rounds and calls"))
                );
            }
        }
        Ok(())
    }

    /// Pays for a call, and makes room on the stack for it.
    pub(super) fn deeper<T>(&mut self, call: impl FnOnce(&mut Cx) -> Flow<T>) -> Flow<T> {
        self.enter_call()?;
        let result = with_stack(|| call(self));
        self.calls -= 1;
        result
    }

    pub(super) fn enter_call(&mut self) -> Flow {
        self.spend()?;
        if self.calls >= MOST_CALLS {
            return Err(self.give_up(format!("calls nest more than {MOST_CALLS} deep")));
        }
        self.calls += 1;
        Ok(())
    }

    #[cold]
    pub fn doubt(&self, doubt: Doubt) -> Stop {
        let Doubt::Solver(question, reason, _) = doubt else {
            return Stop::Doubt(Box::new((doubt, self.site)));
        };
        // An assumption is checked late, when another rule or pattern may be running.
        let unchecked = &self.atoms[self.checked..];
        let blamed = self.hard.as_ref().filter(|(atom, _)| unchecked.contains(atom));
        let site = blamed.map(|(_, site)| *site).or(self.site);
        Stop::Doubt(Box::new((Doubt::Solver(question, reason, self.label_names()), site)))
    }

    #[cold]
    pub(super) fn give_up(&self, reason: String) -> Stop {
        self.doubt(Doubt::Other(reason))
    }

    fn label_names(&self) -> Names {
        let mut names = Names::default();
        self.free.iter().for_each(|free| free.name_variable(&self.actions, &mut names));
        names
    }
}

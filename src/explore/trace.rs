//! From a path of symbolic states to a concrete run.
//!
//! Values are chosen backward from the goal, one small question a step. The run is then replayed
//! forward on those values, with nothing forgotten, and only what the replay did is shown.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::successor::{State, advance, judge, perform, settle};
use crate::logic::{Constraint, Names, Truth, Value, Var};
use crate::machine::{Cx, Fault, Flow, Label, Layout, Status, Stop, System, Want};
use crate::model::Type;

/// What is to be shown of the last state on a path.
#[derive(Clone)]
pub enum Aim {
    /// That it has a step to an error state.
    Error,
    Acceptance,
    Deadlock,
    /// Only that it is reached.
    Arrival,
    /// That its variables can satisfy these atoms, which means what the text says.
    Region(Constraint, String),
}

/// A run on concrete values.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The variables at the start.
    pub start: Vec<Change>,
    pub steps: Vec<TraceStep>,
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub struct TraceStep {
    pub label: Label,
    pub changes: Vec<Change>,
}

/// A variable, or an element of an array, that has a new value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub name: String,
    pub old: Option<String>,
    pub new: String,
}

impl Change {
    pub fn between(layout: &Layout, before: &State, after: &State) -> Vec<Change> {
        let states = [&before.values[..], &after.values];
        Change::named(layout, states, states.map(|values| layout.names(values)).each_ref())
    }

    /// The same from the slots' values, with these names for the variables in each.
    pub fn named(
        layout: &Layout,
        [before, after]: [&[Value]; 2],
        names: [&Names; 2],
    ) -> Vec<Change> {
        let old: hashbrown::HashMap<String, String> =
            layout.describe(before, names[0], true).into_iter().collect();
        let new = layout.describe(after, names[1], !old.is_empty()).into_iter();
        let new = new.filter(|(name, new)| old.get(name) != Some(new));
        new.map(|(name, new)| Change { old: old.get(&name).cloned(), name, new }).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Ending {
    Error(Arc<Fault>),
    Acceptance,
    Deadlock,
    Other(String),
}

/// Goes on only where the state has no step.
pub fn stuck(system: &System, cx: &mut Cx, any_step: &Want) -> Flow {
    Stop::unless(!cx.holds(|cx| system.machine.step(cx, any_step).map(drop))?)
}

/// Constants for a state's variables.
type Point = Vec<(Var, Value)>;

/// A start or a step, and the concrete state that it should reach unless that is an error state.
pub struct Move {
    pub label: Option<Label>,
    pub target: Option<State>,
}

/// Each state but the first, which is blank, is a successor of the one before.
pub fn build(system: &System, cx: &mut Cx, states: &[State], aim: &Aim) -> Flow<Trace> {
    let moves = Tracer::new(system, cx).choose_values(states, aim)?;
    replay(system, cx, &moves, aim)
}

/// The first move is a start.
pub fn replay(system: &System, cx: &mut Cx, moves: &[Move], aim: &Aim) -> Flow<Trace> {
    let mut tracer = Tracer::new(system, cx);
    tracer.cx.explains = true;
    let trace = tracer.replay(moves, aim);
    tracer.cx.explains = false;
    trace.map_err(|stop| tracer.given_up.unwrap_or(stop))
}

struct Tracer<'a> {
    system: &'a System,
    cx: &'a mut Cx,
    any_step: Want,
    /// Why a path of the replay was given up, which is then why the replay may fail.
    given_up: Option<Stop>,
}

/// The result of the first path for which `visit` has one, or else why a path was given up.
pub(super) fn first<T, R>(
    cx: &mut Cx,
    run: impl FnMut(&mut Cx) -> Flow<T>,
    mut visit: impl FnMut(&mut Cx, T) -> Flow<R>,
) -> Flow<R> {
    let mut reason = Stop::Blocked;
    let found = cx.each_path(&[], run, |cx, end| match end.and_then(|value| visit(cx, value)) {
        Ok(result) => ControlFlow::Break(Ok(result)),
        Err(Stop::Blocked) => ControlFlow::Continue(()),
        Err(stop) if stop.is_final() => ControlFlow::Break(Err(stop)),
        Err(stop) => {
            reason = stop;
            ControlFlow::Continue(())
        }
    });
    found.unwrap_or(Err(reason))
}

fn variables_of(values: &[Value]) -> Vec<Var> {
    let mut variables = Vec::new();
    for value in values {
        value.each_variable(|var| {
            variables.push(var);
        });
    }
    variables.sort_unstable();
    variables.dedup();
    variables
}

pub(super) fn at_point(values: &[Value], point: &Point) -> Vec<Value> {
    let value_of =
        |var| point.binary_search_by_key(&var, |(var, _)| *var).ok().map(|at| point[at].1.clone());
    values.iter().map(|value| value.substitute(&value_of)).collect()
}

/// Constants for the variables of some values that satisfy the path so far.
pub(super) fn example(cx: &mut Cx, values: &[Value]) -> Flow<Point> {
    let variables = variables_of(values);
    let (atoms, terms): (_, Vec<Value>) =
        (cx.atoms().to_vec(), variables.iter().map(|&var| var.into()).collect());
    let constants = cx.solver.example(&atoms, &terms).map_err(|doubt| cx.doubt(doubt))?;
    Ok(variables.into_iter().zip(constants).collect())
}

/// Puts some value wherever any would do.
fn fill(value: &Value, ty: &Type) -> Value {
    match value {
        Value::Nothing => Value::first_of(ty),
        Value::Node(kind, _) => {
            Value::node(*kind, value.typed_children(ty).map(|(v, ty)| fill(v, &ty)).collect())
        }
        _ => value.clone(),
    }
}

pub(super) fn label_at(system: &System, label: &Label, point: &Point) -> Label {
    let (values, types) = (at_point(&label.values, point), &system.actions[label.action.0].types);
    Label { values: values.iter().zip(types).map(|(v, ty)| fill(v, ty)).collect(), ..*label }
}

/// Constants for the source's variables, and the label with constants in it.
fn concretise(system: &System, cx: &mut Cx, label: Option<Label>) -> Flow<(Point, Option<Label>)> {
    let values: Vec<Value> =
        cx.source().iter().chain(label.iter().flat_map(|label| &label.values)).cloned().collect();
    let mut point = example(cx, &values)?;
    let label = label.map(|label| label_at(system, &label, &point));
    point.truncate(variables_of(cx.source()).len());
    Ok((point, label))
}

impl<'a> Tracer<'a> {
    fn new(system: &'a System, cx: &'a mut Cx) -> Tracer<'a> {
        Tracer { system, cx, any_step: system.any_step(), given_up: None }
    }

    fn choose_values(&mut self, states: &[State], aim: &Aim) -> Flow<Vec<Move>> {
        let (system, any_step) = (self.system, &self.any_step);
        let want = |at: usize| Some(any_step).filter(|_| at > 0);
        let last = states.len() - 1;
        states[last].load(self.cx);
        let reach_aim = |cx: &mut Cx| match aim {
            Aim::Error => match advance(system, cx, want(last))? {
                (label, Status::Error(_)) => Ok(label),
                _ => Err(Stop::Blocked),
            },
            Aim::Acceptance => system.machine.accept(cx).map(|()| None),
            Aim::Deadlock => stuck(system, cx, any_step).map(|()| None),
            Aim::Arrival => Ok(None),
            Aim::Region(region, _) => {
                cx.reserve(region.variables.saturating_sub(cx.variables()));
                region
                    .atoms
                    .iter()
                    .try_for_each(|atom| cx.assume(Truth::If(atom.clone())))
                    .map(|()| None)
            }
        };
        let (mut point, label) =
            first(self.cx, reach_aim, |cx, label| concretise(system, cx, label))?;
        let mut moves: Vec<Move> =
            matches!(aim, Aim::Error).then_some(Move { label, target: None }).into_iter().collect();
        for (at, pair) in states.windows(2).enumerate().rev() {
            let [source, target] = pair else { continue };
            source.load(self.cx);
            let (earlier, label) = first(
                self.cx,
                |cx| advance(system, cx, want(at)),
                |cx, (label, status)| {
                    Stop::unless(matches!(status, Status::Sound))?;
                    let successor = settle(system, cx, &source.constraint);
                    Stop::unless(source.after(&successor) == *target)?;
                    for (var, constant) in &point {
                        let meaning = successor
                            .renamed
                            .as_ref()
                            .map(|(_, meanings)| meanings[var.index as usize].clone());
                        cx.assume(Truth::equal(
                            &meaning.unwrap_or_else(|| (*var).into()),
                            constant,
                        ))?;
                    }
                    concretise(system, cx, label)
                },
            )?;
            let target = State {
                values: at_point(&target.values, &point),
                constraint: Constraint::default(),
            };
            moves.push(Move { label, target: Some(target) });
            point = earlier;
        }
        moves.reverse();
        Ok(moves)
    }

    fn replay(&mut self, moves: &[Move], aim: &Aim) -> Flow<Trace> {
        // The labels do not always tell which sets of states a run went through, so a layer may
        // hold several states, each with its place in the layer before.
        let mut layers = vec![vec![(State::blank(self.system), 0)]];
        let mut fault = None;
        for step in moves {
            let mut layer = Vec::new();
            for (at, (source, _)) in layers[layers.len() - 1].iter().enumerate() {
                for (state, status) in self.replay_move(source, step) {
                    if let Status::Error(found) = status {
                        fault.get_or_insert(found);
                    }
                    if !layer.iter().any(|(known, _)| *known == state) {
                        layer.push((state, at));
                    }
                }
            }
            layers.push(layer);
        }
        let (system, any_step) = (self.system, &self.any_step.clone());
        let mut shows_aim = |(state, _): &(State, usize)| {
            state.load(self.cx);
            let run = |cx: &mut Cx| match aim {
                Aim::Acceptance => system.machine.accept(cx),
                Aim::Deadlock => stuck(system, cx, any_step),
                Aim::Error | Aim::Arrival | Aim::Region(..) => Ok(()),
            };
            let end = first(self.cx, run, |_, ()| Ok(()));
            self.succeeds(end)
        };
        let mut at =
            layers[layers.len() - 1].iter().position(&mut shows_aim).ok_or(Stop::Blocked)?;
        let mut run = Vec::new();
        for layer in layers.iter().rev() {
            run.push(&layer[at].0);
            at = layer[at].1;
        }
        run.reverse();
        let mut changes =
            run.windows(2).map(|pair| Change::between(&system.layout, pair[0], pair[1]));
        let start = changes.next().unwrap_or_default();
        let labels = moves.iter().filter_map(|step| step.label.clone());
        let steps =
            labels.zip(changes).map(|(label, changes)| TraceStep { label, changes }).collect();
        let ending = match aim {
            Aim::Error => Ending::Error(fault.ok_or(Stop::Blocked)?),
            Aim::Acceptance => Ending::Acceptance,
            Aim::Deadlock => Ending::Deadlock,
            Aim::Arrival => Ending::Other(String::new()),
            Aim::Region(_, meaning) => Ending::Other(meaning.clone()),
        };
        Ok(Trace { start, steps, ending })
    }

    fn succeeds(&mut self, end: Flow) -> bool {
        if let Err(stop) = &end
            && !matches!(stop, Stop::Blocked)
        {
            self.given_up.get_or_insert_with(|| stop.clone());
        }
        end.is_ok()
    }

    /// The states that a move can really reach and that agree with its target.
    fn replay_move(&mut self, source: &State, step: &Move) -> Vec<(State, Status)> {
        let system = self.system;
        let guides = step.target.as_ref().map(|target| self.guides(target));
        let want = step.label.clone().map(Want::This);
        let run = |cx: &mut Cx| {
            perform(system, cx, want.as_ref())?;
            for (slot, expected) in guides.iter().flatten() {
                let actual = cx.get(*slot);
                Stop::unless(
                    !cx.is_troubled()
                        && (actual == Value::Nothing) == (*expected == Value::Nothing),
                )?;
                cx.unify(&actual, expected)?;
            }
            let is_whole = !cx.is_troubled();
            match judge(system, cx)? {
                status @ Status::Error(_) if guides.is_none() => Ok((status, is_whole)),
                Status::Sound if guides.is_some() => Ok((Status::Sound, is_whole)),
                _ => Err(Stop::Blocked),
            }
        };
        let mut reached = Vec::new();
        source.load(self.cx);
        let end = first(self.cx, run, |cx, (status, is_whole)| {
            let state = if is_whole { pinned(system, cx, source)? } else { source.clone() };
            reached.push((state, status));
            Stop::unless(guides.is_none())
        });
        self.succeeds(end);
        reached
    }

    /// The slots in which a replay must agree with a target: those chosen freely, and not forgotten.
    fn guides(&mut self, target: &State) -> Vec<(usize, Value)> {
        let mut dead = Vec::new();
        target.load(self.cx);
        self.system.machine.dead(self.cx, &mut dead);
        let mut guides: Vec<_> = target.values.iter().cloned().map(Some).collect();
        dead.into_iter().for_each(|(slot, _)| guides[slot] = None);
        let slots = guides
            .into_iter()
            .enumerate()
            .filter(|(slot, _)| !self.system.layout.slots[*slot].is_derived);
        slots.filter_map(|(slot, value)| Some((slot, value?))).collect()
    }
}

/// The state at the end of a path, with constants for whatever was chosen and not yet fixed.
fn pinned(system: &System, cx: &mut Cx, source: &State) -> Flow<State> {
    let slots = (0..system.layout.end()).filter(|&slot| !system.layout.slots[slot].is_derived);
    let chosen: Vec<Value> = slots.map(|slot| cx.get(slot)).collect();
    for (var, constant) in example(cx, &chosen)? {
        cx.assume(Truth::equal(&var.into(), &constant))?;
    }
    Ok(source.after(&settle(system, cx, &source.constraint)))
}

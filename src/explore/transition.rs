//! The explored states as a transition system over their variables.
//!
//! An edge of the graph says that some valuation of its source has a step into its target. A
//! transition says which valuations do, and where in the target each of them lands.

use std::ops::ControlFlow;

use super::graph::Edge;
use super::search::Search;
use super::store::{StateId, hash};
use super::successor::{State, advance, settle};
use super::trace::{Move, at_point, example, first, label_at};
use crate::logic::{Atom, Constraint, Truth, Value, Zone};
use crate::machine::{Cx, Flow, Status, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A maximal state.
    State(StateId),
    /// The transition is no step: it stands for the valuations that accept.
    Acceptance,
    /// Somewhere beyond a bound, or where the search has not been.
    Unexplored,
}

impl Destination {
    pub fn state(self) -> Option<StateId> {
        if let Destination::State(id) = self { Some(id) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub source: StateId,
    pub destination: Destination,
    pub label: u32,
    /// `None` if no logical variable plays a part.
    pub effect: Option<Box<Effect>>,
}

/// A relation between the valuations of two states.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// What it requires, beyond the source's constraint.
    pub guard: Vec<Atom>,
    /// How many variables there are: the source's, and then its own.
    pub variables: u32,
    /// What each of the destination's held variables becomes.
    pub values: Vec<Value>,
}

impl Effect {
    /// That of the path so far, from a source with this constraint.
    pub fn of(cx: &Cx, source: &Constraint, values: Vec<Value>) -> Effect {
        let guard = cx.atoms()[source.atoms.len()..].to_vec();
        Effect { guard, variables: cx.variables(), values }
    }

    /// Goes on only where it can be taken. The path has made no variable yet.
    pub fn enter(&self, cx: &mut Cx) -> Flow {
        cx.reserve(self.variables.saturating_sub(cx.variables()));
        self.guard.iter().try_for_each(|atom| cx.assume(Truth::If(atom.clone())))
    }
}

impl Transition {
    /// Goes on only where it can be taken, with the values of the destination's variables.
    pub fn enter(&self, cx: &mut Cx) -> Flow<&[Value]> {
        let Some(effect) = &self.effect else { return Ok(&[]) };
        effect.enter(cx).map(|()| &effect.values[..])
    }
}

impl Search<'_> {
    pub fn constraint(&self, id: StateId) -> &Constraint {
        &self.packing.zone(self.store.get(id)).constraint
    }

    /// Whether a stored state is concrete, and lies in no other.
    pub fn is_plain(&self, id: StateId) -> bool {
        self.index.is_empty() || self.constraint(id).variables == 0 && self.maximal(id) == id
    }

    /// The transitions of the maximal states, by source, from a search that has kept its graph.
    pub fn transitions(&mut self) -> Flow<Vec<Transition>> {
        let edges = self.graph.take().unwrap_or_default().edges;
        let (mut rest, mut all) = (&edges[..], Vec::new());
        for id in 0..self.stored() {
            self.cx.solver.clock.remaining().map_err(|doubt| self.cx.doubt(doubt))?;
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|edge| edge.source == id).count());
            let is_plain = |edge: &Edge| {
                self.label(edge.label).0.is_concrete()
                    && edge.target.state().is_none_or(|target| self.is_plain(target))
            };
            let plain =
                |destination, label| Transition { source: id, destination, label, effect: None };
            if self.gap.is_none() && self.is_plain(id) && own.iter().all(is_plain) {
                all.extend(self.is_accepting(id).then(|| plain(Destination::Acceptance, 0)));
                all.extend(own.iter().map(|edge| {
                    let target = edge.target.state();
                    plain(target.map_or(Destination::Unexplored, Destination::State), edge.label)
                }));
            } else if self.maximal(id) == id && !self.retrace(id, &mut all)? {
                all.push(plain(Destination::Unexplored, 0));
            }
        }
        Ok(all)
    }

    /// Follows a state's paths again. Gives whether all of them could be followed.
    fn retrace(&mut self, id: StateId, all: &mut Vec<Transition>) -> Flow<bool> {
        let (system, source, want) = (self.system, self.state(id), &self.any_step);
        let run = |cx: &mut Cx| match cx.flip()? {
            true => system.machine.accept(cx).map(|()| None),
            false => advance(system, cx, Some(want)).map(Some),
        };
        let (mut ends, mut stops) = (Vec::new(), Vec::new());
        source.load(&mut self.cx);
        let last = self.cx.each_path(&[], run, |cx, end| {
            let effect = Effect::of(cx, &source.constraint, Vec::new());
            match end {
                Ok(Some((Some(label), Status::Sound))) => {
                    ends.push((effect, Ok((label, settle(system, cx, &source.constraint)))));
                }
                Ok(Some(_)) => ends.push((effect, Err(Destination::Unexplored))),
                Ok(None) => ends.push((effect, Err(Destination::Acceptance))),
                Err(stop) if stop.is_final() => return ControlFlow::Break(stop),
                Err(stop) => stops.push(stop),
            }
            ControlFlow::Continue(())
        });
        last.map_or(Ok(()), Err)?;
        for (mut effect, end) in ends {
            let (destination, label) = match end {
                Ok((label, successor)) => {
                    let (destination, values) = self.locate(source.after(&successor));
                    effect.values = match &successor.renamed {
                        Some((_, meanings)) => values.iter().map(|v| v.at(meanings)).collect(),
                        None => values,
                    };
                    (destination, self.labels.insert_full((label, Vec::new())).0 as u32)
                }
                Err(destination) => (destination, 0),
            };
            all.push(Transition { source: id, destination, label, effect: Some(Box::new(effect)) });
        }
        let is_whole = stops.is_empty();
        stops.into_iter().for_each(|stop| drop(self.note(stop)));
        Ok(is_whole)
    }

    /// The maximal state that covers a successor, and its variables in terms of the successor's.
    fn locate(&mut self, state: State) -> (Destination, Vec<Value>) {
        let slots = state.values.into_iter().enumerate();
        let mut codes: Vec<u32> = slots.map(|(slot, v)| self.packing.code(slot, v)).collect();
        codes.push(self.packing.constraint_code(Zone::new(state.constraint).into()));
        if self.make_room().is_ok() {
            let mut words = vec![0; self.packing.words];
            self.packing.fields.iter().zip(codes).for_each(|(field, c)| field.set(&mut words, c));
            let known = self.store.find(&words, hash(&words)).or_else(|| {
                let probe = self.index.probe(&words, &self.packing);
                self.index.coverer(&probe, 0..StateId::MAX, false, &mut self.cx.solver)
            });
            if let Some(id) = known.map(|id| self.maximal(id)) {
                return (Destination::State(id), self.bind(id, &words));
            }
        }
        // The index gives up on a state when a limit is reached, which is then the better reason.
        if self.tick().is_ok() {
            self.note_gap("a successor could not be found again among the states".to_owned(), None);
        }
        (Destination::Unexplored, Vec::new())
    }

    /// The held variables of a stored state, in terms of those of a state that it covers.
    fn bind(&mut self, wide: StateId, narrow: &[u64]) -> Vec<Value> {
        if self.is_plain(wide) {
            return Vec::new();
        }
        let narrow = self.index.probe(narrow, &self.packing).region;
        self.index.probe(self.store.get(wide), &self.packing).region.bind(narrow.leaves())
    }

    /// The maximal state that covers a stored one, and its variables in terms of that one's.
    pub fn within_maximal(&mut self, id: StateId) -> (StateId, Vec<Value>) {
        let (maximal, words) = (self.maximal(id), self.store.get(id).to_vec());
        (maximal, self.bind(maximal, &words))
    }

    /// Takes a transition from one valuation of its source to one of its destination that
    /// satisfies the atoms. Gives that valuation, and the step on concrete values.
    pub fn take(
        &mut self,
        transition: &Transition,
        from: &[Value],
        to: &[Atom],
    ) -> Flow<(Vec<Value>, Move)> {
        let Destination::State(target) = transition.destination else { return Err(Stop::Blocked) };
        let (system, target) = (self.system, self.state(target));
        let (_, variables) = self.within_maximal(transition.source);
        let label = self.label(transition.label).0.clone();
        let run = |cx: &mut Cx| {
            let values = transition.enter(cx)?;
            variables.iter().zip(from).try_for_each(|(a, b)| cx.assume(Truth::equal(a, b)))?;
            to.iter().try_for_each(|atom| cx.assume(atom.at(values))).map(|()| values)
        };
        self.state(transition.source).load(&mut self.cx);
        first(&mut self.cx, run, |cx, values| {
            let point = example(cx, &[values, &label.values].concat())?;
            let reached = at_point(values, &point);
            let values = target.values.iter().map(|value| value.at(&reached)).collect();
            let target = Some(State { values, constraint: Constraint::default() });
            Ok((reached, Move { label: Some(label_at(system, &label, &point)), target }))
        })
    }
}

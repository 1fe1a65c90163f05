//! How far the behaviours and scenarios in a state have come.

use std::cell::OnceCell;
use std::ops::Range;

use hashbrown::HashMap;

use super::words::{clipped, one_line};
use crate::explore::State;
use crate::formats::{DrawnState, assignment};
use crate::logic::{Names, Value};
use crate::machine::{Control, Layout, Progress, Slot};
use crate::model::{MachineId, Model};
use crate::syntax::{Span, quoted};

const MOST_QUOTED: usize = 20;
const MOST_MEMBERS: usize = 16;

pub(super) struct Positions<'a> {
    model: &'a Model,
    layout: &'a Layout,
    /// The outermost piece of text that has just these slots.
    places: HashMap<Range<Slot>, Place>,
}

struct Place {
    owner: MachineId,
    span: Span,
    /// Which use of that text it is, from 1.
    copy: usize,
    text: OnceCell<String>,
}

/// What an operator says of some slots, such as `at` or `after`.
type Fact = (String, Range<Slot>);

impl<'a> Positions<'a> {
    pub fn new(model: &'a Model, layout: &'a Layout) -> Positions<'a> {
        let mut latest: HashMap<Span, (usize, &Range<Slot>)> = HashMap::new();
        let places = layout.pieces.iter().map(|piece| {
            // `...` is a repetition around a step, and both have its text.
            let copy = latest
                .get(&piece.span)
                .map_or(1, |&(copy, inner)| copy + usize::from(!holds(&piece.slots, inner)));
            latest.insert(piece.span, (copy, &piece.slots));
            let place = Place { owner: piece.owner, span: piece.span, copy, text: OnceCell::new() };
            (piece.slots.clone(), place)
        });
        Positions { model, layout, places: places.collect() }
    }

    /// A state's variables, position and constraint.
    pub fn describe(&self, state: &State) -> DrawnState {
        let names = self.layout.names(&state.values);
        DrawnState {
            variables: self.layout.describe(&state.values, &names, false),
            position: self.within(&(0..self.layout.end()), state, &names),
            constraint: state.constraint.atoms.iter().map(|atom| names.atom(atom)).collect(),
            ..DrawnState::default()
        }
    }

    /// The text of the operand in some slots.
    pub fn operand(&self, slots: &Range<Slot>) -> Option<Span> {
        self.places.get(slots).map(|place| place.span)
    }

    /// Lines such as "Purpose: after `enter` (25:63)" for the operators in some slots.
    pub fn within(&self, slots: &Range<Slot>, state: &State, names: &Names) -> Vec<String> {
        let mut said: Vec<Fact> = Vec::new();
        for fact in self.layout.controls.iter().flat_map(|control| facts(control, &state.values)) {
            let Some(place) = self.places.get(&fact.1).filter(|_| holds(slots, &fact.1)) else {
                continue;
            };
            let is_finer = |(_, inner): &Fact| {
                holds(&fact.1, inner) && self.places[inner].owner == place.owner
            };
            if fact.0 != "at" || !said.iter().any(is_finer) {
                said.push(fact);
            }
        }
        let lines = said.iter().map(|(word, slots)| self.line(word, &self.places[slots]));
        let sets = self.layout.controls.iter().flat_map(|control| match control {
            Control::Set { name, members, slots: own } if slots.contains(members) => {
                self.members(name, *members, own, state, names)
            }
            _ => Vec::new(),
        });
        lines.chain(sets).collect()
    }

    fn line(&self, word: &str, place: &Place) -> String {
        let (sources, owner) = (&self.model.sources, &self.model.machines[place.owner.0].name);
        let text = place.text.get_or_init(|| {
            let text = clipped(&one_line(sources.snippet(place.span)), MOST_QUOTED);
            let copy = if place.copy > 1 { format!(", use {}", place.copy) } else { String::new() };
            format!("`{text}` ({}:{}{copy})", sources.line(place.span), sources.column(place.span))
        });
        match *quoted(owner) == **owner {
            true => format!("{owner}: {word} {text}"),
            false => format!("{word} {text}"),
        }
    }

    /// A line for each state that a side of a comparison can be in, unless it is in a single one.
    fn members(
        &self,
        side: &str,
        members: Slot,
        slots: &Range<Slot>,
        state: &State,
        names: &Names,
    ) -> Vec<String> {
        let (all, side) = (state.values[members].children(), clipped(&one_line(side), MOST_QUOTED));
        let line = |(member, number): (&Value, usize)| {
            let mut alone =
                State { values: vec![Value::Nothing; state.values.len()], ..state.clone() };
            let (values, atoms) = crate::machine::unsealed(member, state.constraint.variables);
            alone.values[slots.clone()].clone_from_slice(&values);
            alone.values[members] = Value::Bool(true);
            let mut names = names.clone();
            names.extend(self.layout.names(&alone.values));
            let variables = self.layout.describe(&alone.values, &names, false);
            let parts = (variables.iter().map(|(name, value)| assignment(name, value)))
                .chain(self.within(slots, &alone, &names))
                .chain(atoms.iter().map(|atom| names.atom(atom)));
            let parts = parts.collect::<Vec<_>>().join(", ").replace(&format!("{side}."), "");
            format!("{side} {number}/{}: {parts}", all.len())
        };
        all.iter().zip(1..=MOST_MEMBERS).map(line).collect()
    }
}

fn holds(outer: &Range<Slot>, inner: &Range<Slot>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn facts(control: &Control, state: &[Value]) -> Vec<Fact> {
    let is_set = |slot: Slot| state[slot] != Value::Nothing;
    let number = |value: &Value| value.variant().map(|number| number as usize);
    let fact = |word: &str, slots: &Range<Slot>| (word.to_owned(), slots.clone());
    match control {
        Control::Step(slot) if is_set(*slot) => vec![fact("after", &(*slot..slot + 1))],
        Control::Call(slots) if is_set(slots.start) => vec![fact("in a call of", slots)],
        Control::Turns { slots, operands, running, progress } => {
            let running = number(&state[*running]);
            let after =
                |operand| (Some(operand) != running).then(|| fact("after", &operands[operand]));
            let mut facts = match *progress {
                Progress::Latest(slot, first) => {
                    Vec::from_iter(number(&state[slot]).and_then(|n| after(n - first as usize)))
                }
                Progress::Chosen(slot) if is_set(slot) && running.is_none() => {
                    vec![fact("after", slots)]
                }
                Progress::Started(slot) => {
                    state[slot].children().iter().filter_map(number).filter_map(after).collect()
                }
                Progress::Rounds(slot) if let Some(round) = number(&state[slot]) => {
                    vec![fact(&format!("round {round} of"), slots)]
                }
                _ => Vec::new(),
            };
            facts.extend(running.map(|operand| fact("at", &operands[operand])));
            facts
        }
        _ => Vec::new(),
    }
}

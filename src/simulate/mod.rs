//! Stepping through a machine, by hand or at random.
//!
//! A run's labels are concrete. What the machine chooses and has not shown yet stays symbolic in
//! its state, so no such choice has to be guessed.
//!
//! ```
//! use sennit::machine::{Subject, System};
//! use sennit::simulate::Simulator;
//!
//! let source = "input up; machine Counter { var n: int = 0; on up where n < 3 { n += 1; } }";
//! let loaded = sennit::load::text("counter.snt", source, &Default::default()).unwrap();
//! let system = System::new(&loaded.model, Subject::Machine(loaded.machine.unwrap())).unwrap();
//! let mut simulator = Simulator::new(&system, 1, Default::default()).unwrap();
//! while simulator.take_any().unwrap() {}
//! assert_eq!(simulator.steps().count(), 3);
//! ```

mod offer;

pub use offer::{Explanation, Menu, Offer};

use crate::explore::{Change, Options, State, TraceStep};
use crate::logic::{Canonical, Constraint, Solver, Value};
use crate::machine::{Cx, Label, Slot, Status, System};
use crate::testing::{Error, Picker, Plan};

pub struct Simulator<'s> {
    pub system: &'s System,
    cx: Cx,
    options: Options,
    picker: Picker,
    state: State,
    /// The start, and then each step. It is empty while there are several starts to choose from.
    history: Vec<Taken>,
}

/// A start or a step, and what it takes to undo it.
struct Taken {
    label: Option<Label>,
    changes: Vec<Change>,
    status: Status,
    old_values: Vec<(Slot, Value)>,
    old_constraint: Constraint,
}

impl<'s> Simulator<'s> {
    /// It is in the start state, if there is just one. The time limit is that of each command.
    pub fn new(system: &'s System, seed: u64, options: Options) -> Result<Simulator<'s>, Error> {
        let (mut cx, state) = (system.context(options.solver()), State::blank(system));
        cx.explains = true;
        let picker = Picker::new(seed);
        let mut simulator = Simulator { system, cx, options, picker, state, history: Vec::new() };
        simulator.reset()?;
        Ok(simulator)
    }

    pub fn reset(&mut self) -> Result<(), Error> {
        (self.state, self.history) = (State::blank(self.system), Vec::new());
        let Menu { offers, trouble, .. } = self.menu();
        match (&offers[..], trouble) {
            ([], trouble) => Err(trouble.unwrap_or_else(|| self.system.no_start_state().into())),
            ([only], None) => self.take(only),
            _ => Ok(()),
        }
    }

    /// Gives the next command the whole time limit.
    pub fn wind_clock(&mut self) {
        self.cx.solver.clock = self.options.solver().clock;
    }

    pub fn solver(&self) -> &Solver {
        &self.cx.solver
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// What kind of state it is in, unless a start is still to be chosen.
    pub fn status(&self) -> Option<&Status> {
        self.history.last().map(|taken| &taken.status)
    }

    /// The variables at the start.
    pub fn start(&self) -> &[Change] {
        self.history.first().map_or(&[], |start| &start.changes)
    }

    pub fn len(&self) -> usize {
        self.history.len().saturating_sub(1)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn steps(&self) -> impl Iterator<Item = TraceStep> {
        self.steps_from(0)
    }

    /// The steps after the first so many.
    pub fn steps_from(&self, first: usize) -> impl Iterator<Item = TraceStep> {
        self.history.iter().skip(first + 1).filter_map(|Taken { label, changes, .. }| {
            Some(TraceStep { label: label.clone()?, changes: changes.clone() })
        })
    }

    /// Takes an offer of the current state, with ordinary values for what its label leaves open.
    pub fn take(&mut self, offer: &Offer) -> Result<(), Error> {
        self.picker.is_uniform = true;
        self.advance(offer)
    }

    /// Takes a step within the bounds, if there is one. Each action that has one is as likely as
    /// any other, and the values are those that a test would favour.
    pub fn take_any(&mut self) -> Result<bool, Error> {
        self.cx.solver.clock.remaining()?;
        let (mut wishes, mut first_trouble) = (self.wishes(), None);
        self.picker.random.shuffle(&mut wishes);
        for wish in wishes {
            let Menu { mut offers, trouble, .. } = self.offers(wish.as_ref());
            offers.retain(|offer| !matches!(offer.status, Status::Beyond));
            if let Some(offer) = self.picker.random.choice(&offers) {
                self.picker.is_uniform = false;
                return self.advance(offer).map(|()| true);
            }
            first_trouble = first_trouble.or(trouble);
        }
        first_trouble.map_or(Ok(false), Err)
    }

    /// Takes back the last step, if there is one.
    pub fn undo(&mut self) -> bool {
        let Some(taken) = self.history.pop_if(|taken| taken.label.is_some()) else { return false };
        taken.old_values.into_iter().for_each(|(slot, value)| self.state.values[slot] = value);
        self.state.constraint = taken.old_constraint;
        true
    }

    fn advance(&mut self, offer: &Offer) -> Result<(), Error> {
        let Offer { label, target, atoms, variables, status } = self.fill_in(offer)?;
        let Canonical { values, constraint, .. } =
            self.cx.solver.canonical(&target, &atoms, 0, variables);
        let old = std::mem::replace(&mut self.state, State { values, constraint });
        let changes = Change::between(&self.system.layout, &old, &self.state);
        let old_values = old.values.into_iter().enumerate();
        self.history.push(Taken {
            label,
            changes,
            status,
            old_values: old_values.filter(|(slot, old)| *old != self.state.values[*slot]).collect(),
            old_constraint: old.constraint,
        });
        Ok(())
    }

    /// The offer with a concrete label.
    fn fill_in(&mut self, offer: &Offer) -> Result<Offer, Error> {
        let Some(mut label) = offer.label.clone() else { return Ok(offer.clone()) };
        // The target rides behind the label's values, and so gets each value that is chosen.
        label.values.extend(offer.target.iter().cloned());
        let types = &self.system.actions[label.action.0].types;
        let mut plan = Plan::of_step(label, offer.atoms.clone());
        let mut label = self.picker.choose(&mut plan, types, &mut self.cx.solver)?;
        label.values = label.values[..types.len()].into();
        self.picker.remember(&label);
        let target = plan.labels[0].values[types.len()..].to_vec();
        let (variables, status) = (offer.variables, offer.status.clone());
        Ok(Offer { label: Some(label), target, atoms: plan.atoms, variables, status })
    }
}

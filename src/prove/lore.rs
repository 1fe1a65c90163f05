//! What the model's own paths suggest that an invariant should speak of.

use hashbrown::HashMap;
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;

use super::cell::Template;
use super::shape::{Place, Shape, variables};
use super::template::{Draft, Precision};
use crate::logic::{Atom, Factor, Num, Predicate, Solver, Truth, Value};

/// How many atoms of each kind are kept.
const MOST_ATOMS: usize = 600;

#[derive(Default)]
pub struct Lore {
    places: IndexSet<Place>,
    /// What paths required of the state before them.
    pub tests: IndexSet<Atom>,
    /// What that says of the state after them.
    outcomes: IndexSet<Atom>,
    related: UnionFind<usize>,
}

impl Lore {
    fn number(&mut self, place: Place) -> usize {
        let (number, is_new) = self.places.insert_full(place);
        if is_new {
            self.related.new_set();
        }
        number
    }

    /// Atoms over a shape's variables, as atoms over places. Quantified ones are left out.
    pub fn lift(&mut self, atoms: &[Atom], places: &[Place]) -> Vec<Atom> {
        let numbers: Vec<u32> = places.iter().map(|&place| self.number(place) as u32).collect();
        let plain =
            atoms.iter().filter(|atom| !matches!(atom, Atom::Test(Predicate::Exists(_), ..)));
        plain.map(|atom| atom.rename(|var| numbers[var.index as usize])).collect()
    }

    /// Learns from a path's guard, whose first variables are those of the source's places.
    pub fn note_guard(&mut self, solver: &Solver, source: &[Place], guard: &[Atom]) {
        let tests = solver.exists(guard.to_vec(), source.len() as u32).unwrap_or_default();
        let tests = self.relate(&tests, source);
        self.tests.extend(tests.into_iter().take(MOST_ATOMS.saturating_sub(self.tests.len())));
    }

    /// Learns from the state that a path with this guard ends in.
    pub fn note_step(&mut self, solver: &Solver, source: &[Place], guard: &[Atom], to: &Shape) {
        let held = to.places.len() as u32;
        let mut atoms: Vec<Atom> = guard.iter().map(|a| a.rename(|v| v.index + held)).collect();
        for ((var, leaf), &place) in variables(&to.places).zip(&to.leaves).zip(&to.places) {
            let Value::Term(term) = leaf else { continue };
            let shifted = term.substitute(&|old| Some(old.at(old.index + held).into()));
            Truth::equal(&var.into(), &shifted).add_to(&mut atoms);
            if let [(Factor::Var(old), Num::Small(1))] = term.terms[..]
                && let Some(&origin) = source.get(old.index as usize)
            {
                let (a, b) = (self.number(origin), self.number(place));
                self.related.union(a, b);
            }
        }
        let outcomes = self.relate(&solver.exists(atoms, held).unwrap_or_default(), &to.places);
        let room = MOST_ATOMS.saturating_sub(self.outcomes.len());
        self.outcomes.extend(outcomes.into_iter().take(room));
    }

    /// Lifts atoms, and relates the places that each one mentions.
    fn relate(&mut self, atoms: &[Atom], places: &[Place]) -> Vec<Atom> {
        let atoms = self.lift(atoms, places);
        for atom in &atoms {
            let mut first = None;
            atom.each_variable(|var| {
                self.related.union(*first.get_or_insert(var.index as usize), var.index as usize);
            });
        }
        atoms
    }

    pub fn template(&mut self, places: &[Place], precision: &Precision) -> Template {
        let numbers: Vec<usize> = places.iter().map(|&place| self.number(place)).collect();
        let local: HashMap<u32, u32> = numbers.iter().map(|&n| n as u32).zip(0..).collect();
        let lower = |atom: &Atom| {
            let is_foreign = atom.has_variable(&mut |var| !local.contains_key(&var.index));
            (!is_foreign).then(|| atom.rename(|var| local[&var.index]))
        };
        let mut draft = Draft::new(precision, places, precision.splits.iter().filter_map(lower));
        for (i, j) in (0..places.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
            draft.pair(i, j, self.related.equiv(numbers[i], numbers[j]));
        }
        self.tests.iter().chain(&self.outcomes).filter_map(lower).for_each(|atom| draft.heed(atom));
        draft.finish()
    }
}

//! The canonical form of symbolic values, in which most equal states are written alike.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;
use smallvec::{SmallVec, smallvec};

use super::matrix::Difference;
use super::memo::Memo;
use super::project::{project, replace, take_connected, variables};
use super::{Atom, Solver, Sort, Truth, Value, Var, Zone};

/// How many variables and zones are kept at hand to be shared.
const MOST_VARIABLES: u32 = 256;
const MOST_ZONES: usize = 1 << 15;

/// What a state requires of its variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub atoms: Vec<Atom>,
    /// The variables below this number stand in the state's values; the others are existential.
    pub held: u32,
    pub variables: u32,
}

impl Constraint {
    /// The atoms that bear on the held variables from `first` up, once those before are given.
    pub fn bearing_on_held(&self, first: u32) -> Vec<Atom> {
        let mut atoms = self.atoms.clone();
        keep_connected(&mut atoms, first..self.held);
        atoms
    }
}

/// Values whose variables are numbered by position, each standing alone where it first appears.
#[derive(Debug)]
pub struct Canonical<C = Constraint> {
    pub values: Vec<Value>,
    pub constraint: C,
    /// What each new held variable stands for, in the old variables.
    pub meanings: Vec<Value>,
}

/// What becomes of a constraint once the values' symbolic leaves have new variables.
#[derive(Clone)]
struct Reduction {
    zone: Arc<Zone>,
    /// The new variables that equalities have replaced.
    solved: Vec<u32>,
    /// If there are any of those, what each new variable has become.
    images: Vec<Value>,
}

/// The zone whose atoms come first, the first variable that may be renamed, and what the new
/// ones stand for.
type Setting = (Option<Arc<Zone>>, u32, Vec<Value>);

/// What earlier canonical forms leave to later ones. Whatever is shared compares by its address.
#[derive(Default)]
pub(super) struct Forms {
    /// By the atoms after those of the zone.
    reductions: Memo<Setting, Reduction>,
    zones: HashSet<Arc<Zone>>,
    /// By number and sort.
    variables: Vec<[Value; 3]>,
}

impl Forms {
    fn share(&mut self, zone: Arc<Zone>) -> Arc<Zone> {
        if self.zones.len() > MOST_ZONES {
            self.zones.clear();
        }
        self.zones.get_or_insert(zone).clone()
    }
}

impl Solver {
    /// Renames the variables from `fixed` up, substitutes equalities, and eliminates what the
    /// values no longer hold. The atoms, whose variables are below `count`, are satisfiable.
    pub fn canonical(&self, values: &[Value], atoms: &[Atom], fixed: u32, count: u32) -> Canonical {
        let Canonical { values, constraint: zone, meanings } =
            self.canonical_after(None, values.to_vec(), atoms, fixed, count);
        Canonical { values, constraint: zone.constraint.clone(), meanings }
    }

    /// The same, and quicker if the atoms begin with those of a zone.
    pub fn canonical_after(
        &self,
        source: Option<&Arc<Zone>>,
        mut values: Vec<Value>,
        atoms: &[Atom],
        fixed: u32,
        count: u32,
    ) -> Canonical<Arc<Zone>> {
        let forms = &mut *self.forms.borrow_mut();
        let mut naming = Naming {
            fixed,
            index: smallvec![None; count as usize],
            meanings: Vec::with_capacity(values.len().min(count as usize)),
            variables: &mut forms.variables,
        };
        for value in values.iter_mut().filter(|value| !value.is_concrete()) {
            *value = value.map_leaves(&mut |leaf| naming.name(leaf));
        }
        let (index, key) = (naming.index, (source.cloned(), fixed, naming.meanings));
        let added = &atoms[source.map_or(0, |zone| zone.constraint.atoms.len())..];
        let known = forms.reductions.get(added, &key).cloned();
        let Reduction { zone, solved, images } = known.unwrap_or_else(|| {
            let mut reduction = self.reduce(atoms, fixed, &index, &key.2);
            if !self.is_plain() {
                if source.is_some() {
                    reduction.zone = forms.share(reduction.zone);
                }
                forms.reductions.insert(added.to_vec(), key.clone(), reduction.clone());
            }
            reduction
        });
        let mut meanings = key.2;
        if !solved.is_empty() {
            let image = |var: Var| Some(images[var.index.checked_sub(fixed)? as usize].clone());
            values.iter_mut().for_each(|value| *value = value.substitute(&image));
            let remaining = (fixed..).zip(meanings).filter(|(index, _)| !solved.contains(index));
            meanings = remaining.map(|(_, meaning)| meaning).collect();
        }
        Canonical { values, constraint: zone, meanings }
    }

    /// `index` has the new number of each old variable that is one of the meanings.
    fn reduce(
        &self,
        atoms: &[Atom],
        fixed: u32,
        index: &[Option<u32>],
        meanings: &[Value],
    ) -> Reduction {
        let held = fixed + meanings.len() as u32;
        let rename = |var: Var| match index[var.index as usize] {
            _ if var.index < fixed => var.index,
            Some(new) => new,
            None => held + var.index,
        };
        let mut renamed = Vec::with_capacity(atoms.len() + meanings.len());
        renamed.extend(atoms.iter().map(|atom| atom.rename(rename)));
        let mut images = Vec::with_capacity(meanings.len());
        for (index, meaning) in (fixed..).zip(meanings) {
            let new = Var { index, sort: meaning.sort().expect("a meaning is a term") }.into();
            if meaning.as_variable().is_none() {
                let meaning = meaning.substitute(&|var| Some(var.at(rename(var)).into()));
                Truth::equal(&new, &meaning).add_to(&mut renamed);
            }
            images.push(new);
        }
        let (mut atoms, solved) = self.simplify(renamed, &mut images, fixed, held);
        images.retain(|_| !solved.is_empty());
        let spare = variables(&atoms, held);
        let still_held = held - solved.len() as u32;
        if !solved.is_empty() || !spare.is_empty() {
            let close_up = |var: Var| match spare.iter().position(|&other| other == var) {
                Some(position) => still_held + position as u32,
                None => var.index - solved.iter().filter(|&&gone| gone < var.index).count() as u32,
            };
            atoms = atoms.iter().map(|atom| atom.rename(close_up)).collect();
            let close_up = |var: Var| Some(var.at(close_up(var)).into());
            images.iter_mut().for_each(|image| *image = image.substitute(&close_up));
        }
        let constraint =
            Constraint { atoms, held: still_held, variables: still_held + spare.len() as u32 };
        Reduction { zone: Arc::new(Zone::new(constraint)), solved, images }
    }

    /// Projects onto the held variables, and moves their equalities into the values. Also gives
    /// the variables that this replaced.
    fn simplify(
        &self,
        mut atoms: Vec<Atom>,
        values: &mut [Value],
        fixed: u32,
        held: u32,
    ) -> (Vec<Atom>, Vec<u32>) {
        const SATISFIABLE: &str = "a state's constraint is satisfiable";
        let mut solved = Vec::new();
        loop {
            atoms = project(atoms, held, !self.is_plain()).expect(SATISFIABLE);
            let known = solved.len();
            while let Some((var, value)) =
                atoms.iter().find_map(|atom| solve_for_last(atom, fixed, held))
            {
                replace(&mut atoms, var, &value).expect(SATISFIABLE);
                for old in
                    values.iter_mut().filter(|old| old.has_variable(&mut |other| other == var))
                {
                    *old = old.substitute(&|other| (other == var).then(|| value.clone()));
                }
                solved.push(var.index);
            }
            if solved.len() == known || atoms.is_empty() {
                break;
            }
        }
        if !atoms.iter().all(|atom| Difference::of(atom).is_some())
            || !variables(&atoms, held).is_empty()
        {
            keep_connected(&mut atoms, 0..held);
            self.drop_implied(&mut atoms);
        }
        (atoms, solved)
    }
}

/// Keeps the atoms that are connected to these variables, through them or through later ones.
fn keep_connected(atoms: &mut Vec<Atom>, held: Range<u32>) {
    let mut seeds = variables(atoms, held.start);
    seeds.retain(|var| var.index < held.end);
    let connected = take_connected(&mut atoms.iter().collect(), seeds, held.start);
    if connected.len() < atoms.len() {
        atoms.retain(|atom| connected.contains(atom));
    }
}

/// The value that an equation among held variables gives the last of them.
fn solve_for_last(atom: &Atom, fixed: u32, held: u32) -> Option<(Var, Value)> {
    if !atom.is_equation() {
        return None;
    }
    let last = variables(std::slice::from_ref(atom), 0).into_iter().max()?;
    (fixed..held).contains(&last.index).then(|| Some((last, atom.solve_for(last)?)))?
}

/// Gives each symbolic leaf a variable of its own, unless it repeats one.
struct Naming<'a> {
    fixed: u32,
    /// The new number of each old variable that stands alone in a leaf.
    index: SmallVec<[Option<u32>; 16]>,
    meanings: Vec<Value>,
    variables: &'a mut Vec<[Value; 3]>,
}

impl Naming<'_> {
    fn name(&mut self, leaf: &Value) -> Option<Value> {
        let Value::Term(term) = leaf else { return None };
        if !term.has_variable(&mut |var| var.index >= self.fixed) {
            return None;
        }
        let next = self.fixed + self.meanings.len() as u32;
        let old = term.as_variable();
        let index = old.map_or(next, |var| *self.index[var.index as usize].get_or_insert(next));
        if index == next {
            self.meanings.push(leaf.clone());
        }
        let new = Var { index, sort: term.sort() };
        (old != Some(new)).then(|| self.variable(new))
    }

    fn variable(&mut self, var: Var) -> Value {
        if var.index >= MOST_VARIABLES {
            return var.into();
        }
        let of_each_sort = |index| {
            [Sort::Int, Sort::Real, Sort::String].map(|sort| Value::from(Var { index, sort }))
        };
        self.variables.extend((self.variables.len() as u32..=var.index).map(of_each_sort));
        self.variables[var.index as usize][var.sort as usize].clone()
    }
}

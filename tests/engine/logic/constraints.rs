//! Satisfiability, projection, canonical forms and covering, against Z3.

use std::sync::Arc;
use std::time::Duration;

use sennit::logic::{
    Atom, Canonical, Linear, Predicate, Region, Sealed, Solver, Sort, Truth, Value, Var, Zone,
};

use super::generator::{FRAGMENTS, Fragment, Generator};
use super::{Oracle, ours, seeds};

/// The values that some terms take where the atoms hold.
#[derive(Clone, Debug)]
struct Set {
    terms: Vec<Value>,
    atoms: Vec<Atom>,
    variables: u32,
}

impl Set {
    fn random(generator: &mut Generator, oracle: &mut Oracle) -> Option<Set> {
        let terms = (0..generator.rng.usize(1..=3)).map(|_| generator.term()).collect();
        let set = Set { terms, atoms: generator.atoms(5), variables: generator.count() };
        oracle.satisfiable(&set.atoms)?.then_some(set)
    }

    fn canonical(&self, solver: &Solver) -> Canonical {
        solver.canonical(&self.terms, &self.atoms, 0, self.variables)
    }

    fn region(&self, solver: &Solver) -> Region {
        let Canonical { values, constraint, .. } = self.canonical(solver);
        Region::new(values, Arc::new(Zone::new(constraint)))
    }

    /// The atoms that hold where the terms have these values.
    fn at(&self, values: &[Value]) -> Option<Vec<Atom>> {
        let mut atoms = self.atoms.clone();
        let mut pairs = self.terms.iter().zip(values);
        pairs.try_for_each(|(term, value)| Truth::equal(term, value).add_to(&mut atoms))?;
        Some(atoms)
    }

    /// Whether Z3 decides quantified questions about it quickly.
    fn is_easy(&self, sort: Sort) -> bool {
        let is_other = &mut |var: Var| var.sort != sort;
        let is_easy = |atom: &Atom| matches!(atom, Atom::Compare(sum, _) if sum.is_linear());
        self.atoms.iter().all(|atom| is_easy(atom) && !atom.has_variable(is_other))
            && self.terms.iter().all(|term| {
                !term.has_variable(is_other)
                    && term.sort() <= Some(sort)
                    && Linear::of(term).is_linear()
            })
    }

    /// `None` if it is too hard to prove, and no point says otherwise.
    fn is_inside(&self, wide: &Set, oracle: &mut Oracle) -> Option<bool> {
        if ![Sort::Int, Sort::Real].iter().any(|&sort| self.is_easy(sort) && wide.is_easy(sort)) {
            return self.has_point_outside(wide, oracle).then_some(false);
        }
        let parameter = |(term, index): (&Value, u32)| Var { index, sort: term.sort().unwrap() };
        let parameters = self.terms.iter().zip(wide.variables..).map(parameter).map(Value::from);
        let mut atoms = self.atoms.clone();
        if let Some(inner) = wide.at(&parameters.collect::<Vec<_>>()) {
            let body = Sealed { values: Vec::new(), atoms: inner, bound: wide.variables };
            atoms.push(Atom::Test(Predicate::Exists(Arc::new(body)), self.terms.clone(), false));
        }
        oracle.satisfiable(&atoms).map(|escapes| !escapes)
    }

    /// Tries points that differ from the last in one term, which leads along the edges.
    fn has_point_outside(&self, wide: &Set, oracle: &mut Oracle) -> bool {
        let (mut rng, mut atoms) = (fastrand::Rng::with_seed(0), self.atoms.clone());
        for _ in 0..8 {
            let Ok(point) = oracle.solver.example(&atoms, &self.terms) else { break };
            if oracle.satisfiable(&atoms) == Some(true)
                && wide.at(&point).is_none_or(|at| oracle.satisfiable(&at) == Some(false))
            {
                return true;
            }
            let Some((term, old)) = rng.choice(self.terms.iter().zip(&point)) else { break };
            Truth::equal(term, old).negated().add_to(&mut atoms);
        }
        false
    }

    fn differs_from(&self, other: &Set, oracle: &mut Oracle) -> bool {
        [self.is_inside(other, oracle), other.is_inside(self, oracle)].contains(&Some(false))
    }
}

fn generators(count: u64) -> impl Iterator<Item = (String, Generator)> {
    seeds(count).flat_map(|(seed, rng)| {
        FRAGMENTS.map(|kind| (format!("{kind:?}, seed {seed}"), Generator::new(rng.clone(), kind)))
    })
}

#[test]
fn satisfiability_agrees_with_z3() {
    let (mut solver, mut oracle) = (ours(), Oracle::new());
    for (case, mut generator) in generators(150) {
        let mut known = Vec::new();
        for _ in 0..4 {
            let added = generator.atoms(3);
            let all = [&known[..], &added[..]].concat();
            let Some(expected) = oracle.satisfiable(&all) else { break };
            let calls = solver.tally.solver_calls;
            assert_ne!(solver.satisfiable(&known, &added).ok(), Some(!expected), "{case}");
            if let Fragment::Differences(_) | Fragment::Strings = generator.fragment {
                assert_eq!(solver.tally.solver_calls, calls, "{case} needed Z3");
            }
            known = if expected { all } else { known };
        }
    }
}

#[test]
fn projection_is_exact() {
    let (solvers, mut oracle) = ([ours(), Oracle::new().solver], Oracle::new());
    for (case, mut generator) in generators(30) {
        let (atoms, kept) = (generator.atoms(6), generator.rng.u32(..generator.count()));
        let terms = generator.variables[..kept as usize].iter().map(|&var| var.into()).collect();
        let before = Set { terms, atoms, variables: generator.count() };
        let solver = generator.rng.choice(&solvers).unwrap();
        let Some(atoms) = solver.exists(before.atoms.clone(), kept) else {
            assert_ne!(oracle.satisfiable(&before.atoms), Some(true), "{case}");
            continue;
        };
        assert!(!atoms.iter().any(|atom| atom.has_variable(&mut |var| var.index >= kept)));
        assert!(!before.differs_from(&Set { atoms, ..before.clone() }, &mut oracle), "{case}");
    }
}

#[test]
fn a_canonical_form_stands_for_the_same_values() {
    let (solvers, mut oracle) = ([ours(), Oracle::new().solver], Oracle::new());
    for (case, mut generator) in generators(30) {
        let Some(mut before) = Set::random(&mut generator, &mut oracle) else { continue };
        // The variables of an enclosing state keep their names, so they count as values.
        let fixed = generator.rng.choice([0, 0, 1]).unwrap();
        before.terms.extend(generator.variables[..fixed].iter().map(|&var| Value::from(var)));
        let solver = generator.rng.choice(&solvers).unwrap();
        let Canonical { values, constraint, meanings } =
            solver.canonical(&before.terms, &before.atoms, fixed as u32, before.variables);
        let meaning = |var: Var| Some(meanings[(var.index as usize).checked_sub(fixed)?].clone());
        for (new, old) in values.iter().zip(&before.terms) {
            let mut atoms = before.atoms.clone();
            if Truth::equal(&new.substitute(&meaning), old).negated().add_to(&mut atoms).is_some() {
                assert_ne!(oracle.satisfiable(&atoms), Some(true), "{case}: a meaning is wrong");
            }
        }
        let after = Set { terms: values, atoms: constraint.atoms, variables: constraint.variables };
        assert!(!before.differs_from(&after, &mut oracle), "{case}");
    }
}

#[test]
fn equal_sets_of_differences_are_written_alike() {
    let (solver, mut oracle) = (ours(), Oracle::new());
    for (seed, rng) in seeds(100) {
        let sort = [Sort::Int, Sort::Real][seed as usize % 2];
        let mut generator = Generator::new(rng, Fragment::Differences(sort));
        let Some(set) = Set::random(&mut generator, &mut oracle) else { continue };
        let mut atoms = set.atoms.clone();
        for atom in generator.atoms(12) {
            let doubted = [set.atoms.clone(), vec![atom.clone().negated()]].concat();
            atoms.extend((oracle.satisfiable(&doubted) == Some(false)).then_some(atom));
        }
        let mut order = generator.variables.clone();
        generator.rng.shuffle(&mut order);
        generator.rng.shuffle(&mut atoms);
        let renamed = |var: Var| order[var.index as usize];
        let twin = Set {
            terms: set.terms.iter().map(|t| t.substitute(&|v| Some(renamed(v).into()))).collect(),
            atoms: atoms.iter().map(|atom| atom.rename(|var| renamed(var).index)).collect(),
            variables: set.variables,
        };
        let [a, b] = [set, twin].map(|set| set.canonical(&solver));
        assert_eq!((a.values, a.constraint), (b.values, b.constraint), "seed {seed}");
    }
}

/// A set with as many terms, of which some and some of whose atoms are the given one's.
fn neighbour(set: &Set, generator: &mut Generator) -> Set {
    let mut other = set.clone();
    other.atoms.retain(|_| generator.rng.u8(..3) > 0);
    if generator.rng.bool() {
        other.atoms.extend(generator.atoms(1));
    }
    for term in &mut other.terms {
        if generator.rng.u8(..4) == 0 {
            *term = generator.term();
        }
    }
    other
}

#[test]
fn covering_is_sound_and_on_differences_complete() {
    let (mut solvers, mut oracle) = ([ours(), Oracle::new().solver], Oracle::new());
    let mut covered = 0;
    for (case, mut generator) in generators(40) {
        let Some(first) = Set::random(&mut generator, &mut oracle) else { continue };
        let second = neighbour(&first, &mut generator);
        if oracle.satisfiable(&second.atoms) != Some(true) {
            continue;
        }
        let solver = &mut solvers[usize::from(generator.rng.u8(..4) == 0)];
        let is_decidable = matches!(generator.fragment, Fragment::Differences(_));
        solver.patience = Duration::from_millis(if is_decidable { 1000 } else { 20 });
        for (narrow, wide) in [(&first, &second), (&second, &first)] {
            if wide.region(solver).covers(&narrow.region(solver), solver) {
                assert_ne!(narrow.is_inside(wide, &mut oracle), Some(false), "{case}");
                covered += 1;
            } else if is_decidable {
                assert_ne!(narrow.is_inside(wide, &mut oracle), Some(true), "{case} was missed");
            }
        }
    }
    assert!(covered > 50);
}

/// Memory for each number up to this one would be more than any machine has.
#[test]
fn a_variable_with_a_high_number_costs_no_more() {
    let (far, mut atoms) = (Var { index: u32::MAX - 1, sort: Sort::Int }.into(), Vec::new());
    for (value, is_satisfiable) in [(1, true), (2, false)] {
        Truth::equal(&far, &Value::int(value)).add_to(&mut atoms).unwrap();
        assert_eq!(ours().satisfiable(&[], &atoms).ok(), Some(is_satisfiable));
    }
}

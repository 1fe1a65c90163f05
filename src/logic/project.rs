//! Exact elimination of existential variables. A variable that cannot go exactly stays.

use smallvec::SmallVec;

use super::matrix::{Difference, Matrix};
use super::{Atom, Linear, Num, Predicate, Relation, Sort, Truth, Value, Var};

/// Pairing bounds squares their number, so a variable with more pairs than this stays.
const MOST_PAIRS: usize = 100;

/// Rewrites a conjunction to one that allows the same values of the variables below `kept`.
/// `None` if it turns out to be false. With `matrices`, differences are decided and made canonical.
pub fn project(mut atoms: Vec<Atom>, kept: u32, matrices: bool) -> Option<Vec<Atom>> {
    loop {
        while let Some((at, var, value)) = definition(&atoms, kept) {
            atoms.swap_remove(at);
            replace(&mut atoms, var, &value)?;
        }
        if matrices {
            atoms = close_differences(atoms, kept)?;
        }
        keep_tightest(&mut atoms);
        let spare = variables(&atoms, kept);
        if spare.is_empty() {
            return Some(atoms);
        }
        if definition(&atoms, kept).is_some() {
            continue;
        }
        let plans = spare.iter().filter_map(|&var| Some((pairs_to_eliminate(&atoms, var)?, var)));
        let Some((pairs, var)) = plans.min() else { return Some(atoms) };
        atoms = eliminate(atoms, var, pairs > 0)?;
    }
}

/// The variables from `first` up, in order of appearance.
pub fn variables(atoms: &[Atom], first: u32) -> SmallVec<[Var; 8]> {
    let mut found = SmallVec::new();
    for atom in atoms {
        atom.each_variable(|var| {
            if var.index >= first && !found.contains(&var) {
                found.push(var);
            }
        });
    }
    found
}

/// The atoms with each variable numbered by its place in the order.
pub fn renumbered(atoms: &[Atom], order: &[Var]) -> Vec<Atom> {
    let position = |var| order.iter().take_while(|&&other| other != var).count() as u32;
    atoms.iter().map(|atom| atom.rename(position)).collect()
}

/// Moves out the atoms that shared variables from `first` up connect to the seeds.
pub fn take_connected(
    atoms: &mut Vec<&Atom>,
    mut seeds: SmallVec<[Var; 8]>,
    first: u32,
) -> Vec<Atom> {
    let mut taken = Vec::with_capacity(atoms.len() + 1);
    loop {
        let known = seeds.len();
        atoms.retain(|atom| {
            let connected = atom.has_variable(&mut |var| seeds.contains(&var));
            if connected {
                atom.each_variable(|var| {
                    if var.index >= first && !seeds.contains(&var) {
                        seeds.push(var);
                    }
                });
                taken.push((*atom).clone());
            }
            !connected
        });
        if seeds.len() == known || atoms.is_empty() {
            return taken;
        }
    }
}

/// Substitutes for a variable throughout; `None` if that makes an atom false.
pub fn replace(atoms: &mut Vec<Atom>, var: Var, value: &Value) -> Option<()> {
    let mut holds = true;
    atoms.retain_mut(|atom| {
        if !atom.mentions(var) {
            return true;
        }
        match atom.substitute(&|other| (other == var).then(|| value.clone())) {
            Truth::If(new) => *atom = new,
            Truth::Known(known) => {
                holds &= known;
                return false;
            }
        }
        true
    });
    holds.then_some(())
}

/// An equation that gives a spare variable a value. The oldest variable goes first, which turns
/// a constraint on `x` into a difference when the state now holds `x + d`.
fn definition(atoms: &[Atom], kept: u32) -> Option<(usize, Var, Value)> {
    let mut equations = atoms.iter().enumerate().filter(|(_, atom)| atom.is_equation());
    equations.find_map(|(at, atom)| {
        variables(std::slice::from_ref(atom), kept).into_iter().find_map(|var| {
            let value = atom.solve_for(var)?;
            // Nesting applications would let terms double in size with every step.
            let nests = value.is_nonlinear() && atoms.iter().any(|other| applies_to(other, var));
            (!nests).then_some((at, var, value))
        })
    })
}

fn applies_to(atom: &Atom, var: Var) -> bool {
    match atom {
        Atom::Compare(sum, _) => sum.buries(var),
        Atom::Test(_, arguments, _) => arguments
            .iter()
            .any(|argument| matches!(argument, Value::Term(term) if term.buries(var))),
    }
}

/// Rewrites the differences from their closed matrix, less the spare variables that only they hold.
fn close_differences(mut atoms: Vec<Atom>, kept: u32) -> Option<Vec<Atom>> {
    let mut differences: SmallVec<[Difference; 24]> = SmallVec::new();
    let mut unequal = Vec::new();
    atoms.retain(|atom| match Difference::of(atom) {
        Some(difference) if difference.relation == Relation::NotEqual => {
            unequal.push((difference, atom.clone()));
            false
        }
        Some(difference) => {
            differences.push(difference);
            false
        }
        None => true,
    });
    if differences.is_empty() {
        atoms.extend(unequal.into_iter().map(|(_, atom)| atom));
        return Some(atoms);
    }
    let matrix = loop {
        let mut others: Vec<Var> =
            unequal.iter().flat_map(|(d, _)| [d.plus, d.minus]).flatten().collect();
        others.sort_unstable();
        others.dedup();
        let matrix = Matrix::close(&differences, others.into_iter())?;
        let known = differences.len();
        unequal.retain(|(difference, _)| match matrix.sharpen(*difference) {
            Some(bound) if bound.relation != Relation::NotEqual => {
                differences.push(bound);
                false
            }
            left => left.is_some(),
        });
        if differences.len() == known {
            break matrix;
        }
    };
    atoms.extend(unequal.into_iter().map(|(_, atom)| atom));
    let held_elsewhere = variables(&atoms, kept);
    matrix.write(|var| var.index < kept || held_elsewhere.contains(&var), &mut atoms);
    Some(atoms)
}

/// Sorts the atoms, and of the inequalities on one sum keeps the tightest.
fn keep_tightest(atoms: &mut Vec<Atom>) {
    use Relation::{AtMost, Less};
    let is_order = |atom: &Atom| matches!(atom, Atom::Compare(_, Less | AtMost));
    atoms.sort_unstable_by(|a, b| match (a, b) {
        (Atom::Compare(x, r), Atom::Compare(y, s)) => (x.terms.cmp(&y.terms))
            .then_with(|| is_order(a).cmp(&is_order(b)))
            .then_with(|| y.constant.cmp(&x.constant))
            .then(r.cmp(s)),
        _ => a.cmp(b),
    });
    atoms.dedup_by(|later, earlier| match (&*later, &*earlier) {
        (Atom::Compare(x, Less | AtMost), Atom::Compare(y, Less | AtMost)) => x.terms == y.terms,
        _ => later == earlier,
    });
}

/// How many new atoms eliminating a variable makes, if that is exact.
fn pairs_to_eliminate(atoms: &[Atom], var: Var) -> Option<usize> {
    let mut bounds: [SmallVec<[&Linear; 4]>; 2] = Default::default();
    let mut holes = 0;
    for atom in atoms.iter().filter(|atom| atom.mentions(var)) {
        match atom {
            Atom::Test(Predicate::Same, _, false) if !applies_to(atom, var) => holes += 1,
            _ if atom.buries(var) => return None,
            Atom::Compare(_, Relation::NotEqual) => holes += 1,
            Atom::Compare(sum, Relation::Less | Relation::AtMost) => {
                bounds[usize::from(sum.coefficient(var)?.is_negative())].push(sum);
            }
            _ => return None,
        }
    }
    let [uppers, lowers] = &bounds;
    let pairs = uppers.len() * lowers.len();
    if pairs == 0 {
        // It can always go far enough to miss every hole.
        return Some(0);
    }
    // An integer lies between two integer bounds; between fractions there may be none.
    let is_whole = |sum: &&Linear| sum.terms.iter().all(|(factor, _)| factor.sort() == Sort::Int);
    if var.sort == Sort::Int && !bounds.iter().flatten().all(is_whole) {
        return None;
    }
    if holes > 0 {
        let (&[upper], &[lower]) = (&uppers[..], &lowers[..]) else { return None };
        let mut overlap = upper.clone();
        overlap.add(lower, &Num::ONE);
        let room = if var.sort == Sort::Int { Num::Small(holes) } else { Num::ZERO };
        let is_roomy = overlap.terms.is_empty() && -&overlap.constant > room;
        return (is_roomy && upper.coefficient(var)?.is_unit()).then_some(0);
    }
    let has_units =
        |side: &[&Linear]| side.iter().all(|sum| sum.coefficient(var).is_some_and(Num::is_unit));
    let is_exact = var.sort == Sort::Real || has_units(uppers) || has_units(lowers);
    (is_exact && pairs <= MOST_PAIRS).then_some(pairs)
}

/// Drops the variable's atoms and, with `pair`, requires each lower bound to be below each upper.
fn eliminate(atoms: Vec<Atom>, var: Var, pair: bool) -> Option<Vec<Atom>> {
    let (own, mut rest): (Vec<Atom>, Vec<Atom>) = atoms.into_iter().partition(|a| a.mentions(var));
    let side = |lower: bool| {
        own.iter().filter_map(move |atom| {
            let Atom::Compare(sum, relation) = atom else { return None };
            let times = sum.coefficient(var)?;
            (pair && times.is_negative() == lower).then(|| (sum, times.abs(), *relation))
        })
    };
    for (upper, upper_times, upper_relation) in side(false) {
        for (lower, lower_times, lower_relation) in side(true) {
            let mut sum = upper.clone().scaled(&lower_times);
            sum.add(lower, &upper_times);
            Truth::compare(sum, upper_relation.min(lower_relation)).add_to(&mut rest)?;
        }
    }
    Some(rest)
}

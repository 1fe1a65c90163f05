//! Deciding by cases what projection leaves: a disequality has two, a bounded integer a few.

use super::project::{project, replace, variables};
use super::{Atom, Factor, Linear, Num, Op, Predicate, Relation, Sealed, Sort, Truth, Value, Var};

/// How many cases we try for one question before Z3 is the quicker way.
const MOST_CASES: i64 = 600;

/// Whether projected atoms can hold, if few enough cases tell.
pub fn by_cases(atoms: &[Atom]) -> Option<bool> {
    Cases { budget: MOST_CASES }.split(atoms)
}

/// The least and greatest value that the atoms on a variable alone allow it.
pub fn interval(atoms: &[Atom], var: Var) -> Option<[Num; 2]> {
    let mut ends = [None, None];
    for atom in atoms {
        if let Atom::Compare(sum, relation) = atom
            && let [(Factor::Var(only), times)] = &sum.terms[..]
            && *only == var
        {
            let end = Some(-&(&sum.constant / times));
            match relation {
                Relation::NotEqual => {}
                Relation::Equal => ends = [end.clone(), end],
                Relation::Less | Relation::AtMost => ends[usize::from(!times.is_negative())] = end,
            }
        }
    }
    let [least, greatest] = ends;
    Some([least?, greatest?])
}

struct Cases {
    budget: i64,
}

impl Cases {
    fn decide(&mut self, atoms: Option<Vec<Atom>>) -> Option<bool> {
        self.budget -= 1;
        match atoms.and_then(|atoms| project(atoms, 0, true)) {
            None => Some(false),
            Some(_) if self.budget < 0 => None,
            Some(rest) => self.split(&rest),
        }
    }

    fn split(&mut self, atoms: &[Atom]) -> Option<bool> {
        let without = |at: usize| [&atoms[..at], &atoms[at + 1..]].concat();
        let is_linear = atoms.iter().all(Atom::is_linear_comparison);
        for (at, atom) in atoms.iter().enumerate() {
            match atom {
                Atom::Test(Predicate::Exists(body), arguments, holds)
                    if arguments.iter().all(Value::is_concrete) =>
                {
                    let is_met = self.decide(instance(body, arguments))? == *holds;
                    return self.decide(is_met.then(|| without(at)));
                }
                Atom::Compare(sum, Relation::NotEqual) if is_linear => {
                    return self.any([sum.clone(), sum.clone().negated()].into_iter().map(
                        |side| {
                            let mut case = without(at);
                            Truth::compare(side, Relation::Less).add_to(&mut case).map(|()| case)
                        },
                    ));
                }
                _ => {}
            }
        }
        if let Some(linear) = without_a_floor(atoms) {
            return self.decide(linear);
        }
        if atoms.is_empty() { Some(true) } else { self.enumerate(atoms) }
    }

    /// Tries each value of the integer that has the fewest.
    fn enumerate(&mut self, atoms: &[Atom]) -> Option<bool> {
        let integers = variables(atoms, 0).into_iter().filter(|var| var.sort == Sort::Int);
        let sized = integers.filter_map(|var| {
            let [least, greatest] = interval(atoms, var)?;
            Some(((&greatest - &least).small()?, var, least))
        });
        let (width, var, least) = sized.min().filter(|(width, ..)| *width < self.budget)?;
        self.any((0..=width).map(|distance| {
            let mut case = atoms.to_vec();
            replace(&mut case, var, &Value::Num(&least + &Num::Small(distance))).map(|()| case)
        }))
    }

    /// A case is `None` if it is false as it stands.
    fn any(&mut self, cases: impl Iterator<Item = Option<Vec<Atom>>>) -> Option<bool> {
        for case in cases {
            if self.decide(case)? {
                return Some(true);
            }
        }
        Some(false)
    }
}

fn instance(body: &Sealed, arguments: &[Value]) -> Option<Vec<Atom>> {
    let (opening, mut atoms) = (body.opening(0, arguments), Vec::new());
    body.atoms.iter().try_for_each(|atom| atom.substitute(&opening).add_to(&mut atoms))?;
    Some(atoms)
}

/// The atoms with a new integer `k` for some `floor(t)`, and `k <= t < k + 1`, if they have a floor.
/// Z3 can search for ever on what is then plain to see.
fn without_a_floor(atoms: &[Atom]) -> Option<Option<Vec<Atom>>> {
    let (floor, argument) = atoms.iter().find_map(|atom| match atom {
        Atom::Compare(sum, _) => sum.terms.iter().find_map(|(factor, _)| match factor {
            Factor::Apply(call) if call.op == Op::Floor => Some((factor, &call.arguments[0])),
            _ => None,
        }),
        Atom::Test(..) => None,
    })?;
    let index = variables(atoms, 0).iter().map(|var| var.index + 1).max()?;
    let whole = Var { index, sort: Sort::Int };
    let mut excess = Linear::difference(argument, &whole.into());
    let at_least = Truth::compare(excess.clone().negated(), Relation::AtMost);
    excess.constant = &excess.constant - &Num::ONE;
    let replaced = atoms.iter().map(|atom| match atom {
        Atom::Compare(sum, relation) => {
            let mut new = Linear::constant(sum.constant.clone());
            for (factor, times) in &sum.terms {
                new.add_factor(
                    if factor == floor { Factor::Var(whole) } else { factor.clone() },
                    times.clone(),
                );
            }
            Truth::compare(new, *relation)
        }
        Atom::Test(..) => Truth::If(atom.clone()),
    });
    let mut linear = Vec::new();
    let mut all = replaced.chain([at_least, Truth::compare(excess, Relation::Less)]);
    Some(all.try_for_each(|truth| truth.add_to(&mut linear)).map(|()| linear))
}

//! The ladder that answers questions about constraints: our own procedures, a memo, then Z3.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use super::canonical::Forms;
use super::cases::{by_cases, interval};
use super::cycles::decide_differences;
use super::matrix::Difference;
use super::memo::Memo;
use super::project::{project, renumbered, take_connected, variables};
use super::simplex::{Solution, corner, simplex};
use super::z3::Z3;
use super::{
    Atom, Clock, Doubt, Factor, Linear, Names, Num, Op, Predicate, Relation, Sealed, Sort, Value,
    Var,
};
use crate::model::Regex;

/// What the strings in an example are best made of, and how long each try may take.
const ALPHABETS: [&str; 2] = ["[a-z]*", "[ -~]*"];
const LEGIBLE_PATIENCE: Duration = Duration::from_millis(500);
/// A question with more atoms than this takes long enough to look at the clock first.
const MANY_ATOMS: usize = 32;

/// How many questions were asked, and how many of them reached Z3.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub questions: u64,
    pub solver_calls: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.questions += other.questions;
        self.solver_calls += other.solver_calls;
    }
}

pub struct Solver {
    pub clock: Clock,
    pub tally: Tally,
    /// The time that Z3 gets for one question.
    pub patience: Duration,
    /// Whether an answer is kept for when the same question comes again.
    pub remembers: bool,
    plain: bool,
    /// By the question as projection left it.
    answers: Memo<(), bool>,
    pub(super) forms: RefCell<Forms>,
    /// Started by the first question that needs it.
    z3: Option<Z3>,
}

impl Solver {
    /// A `plain` solver sends every question to Z3.
    pub fn new(plain: bool, patience: Duration, clock: Clock) -> Solver {
        let (tally, answers, forms) = Default::default();
        Solver { clock, tally, patience, remembers: !plain, plain, answers, forms, z3: None }
    }

    pub fn is_plain(&self) -> bool {
        self.plain
    }

    /// Whether the `added` atoms can hold along with those `known` to be satisfiable.
    pub fn satisfiable(&mut self, known: &[Atom], added: &[Atom]) -> Result<bool, Doubt> {
        self.tally.questions += 1;
        if !self.plain {
            if let Some(answer) = decide_differences(known.iter().chain(added)) {
                return Ok(answer);
            } else if added.iter().all(|atom| known.contains(atom)) {
                return Ok(true);
            }
        }
        let mut atoms = take_connected(&mut known.iter().collect(), variables(added, 0), 0);
        atoms.extend_from_slice(added);
        if atoms.len() > MANY_ATOMS {
            self.clock.remaining()?;
        }
        if self.plain {
            return self.settle(&atoms);
        }
        if let Some(answer) = decide_quickly(&atoms) {
            return Ok(answer);
        }
        let Some(rest) = project(atoms, 0, true) else { return Ok(false) };
        if rest.is_empty() { Ok(true) } else { self.settle(&rest) }
    }

    /// The last rungs: the memo, cases and Z3.
    fn settle(&mut self, atoms: &[Atom]) -> Result<bool, Doubt> {
        if !self.remembers {
            return self.ask(atoms, |z3, time| z3.satisfiable(atoms, time));
        }
        let key = renumbered(atoms, &variables(atoms, 0));
        if let Some(&answer) = self.answers.get(&key, &()) {
            return Ok(answer);
        }
        let answer = match (!self.plain).then(|| by_cases(&key)).flatten() {
            Some(answer) => answer,
            None => self.ask(atoms, |z3, time| z3.satisfiable(&key, time))?,
        };
        self.answers.insert(key, (), answer);
        Ok(answer)
    }

    /// Whether an atom holds, if those `known` to be satisfiable have it or its opposite.
    pub fn look_up(&mut self, known: &[Atom], atom: &Atom, opposite: &Atom) -> Option<bool> {
        let known = if self.plain { &[] } else { known };
        let found = known.iter().rev().find(|&other| other == atom || other == opposite)?;
        self.tally.questions += 1;
        Some(found == atom)
    }

    /// Constants for the values that satisfy the atoms, which are satisfiable.
    pub fn example(&mut self, atoms: &[Atom], values: &[Value]) -> Result<Vec<Value>, Doubt> {
        if values.iter().all(Value::is_concrete) {
            return Ok(values.to_vec());
        }
        self.tally.questions += 1;
        let first = self.ask(atoms, |z3, time| z3.example(atoms, values, time))?;
        Ok(self.legible_example(atoms, values, &first).unwrap_or(first))
    }

    /// The same for when nobody will read it: a corner of linear atoms will do, which needs no Z3.
    pub fn corner(&mut self, atoms: &[Atom], values: &[Value]) -> Result<Vec<Value>, Doubt> {
        let has_string = |value: &Value| value.has_variable(&mut |var| var.sort == Sort::String);
        let is_simple = !self.plain && !values.iter().any(has_string);
        let point = is_simple.then(|| corner(atoms, values)).flatten();
        point.map_or_else(|| self.example(atoms, values), Ok)
    }

    /// Another example without the control characters that Z3 likes, if `first` needs one.
    fn legible_example(
        &mut self,
        atoms: &[Atom],
        values: &[Value],
        first: &[Value],
    ) -> Option<Vec<Value>> {
        let is_illegible =
            |found: &Value| matches!(found, Value::Str(s) if s.contains(char::is_control));
        let illegible = values.iter().zip(first).filter(|(_, found)| is_illegible(found));
        let strings: Vec<&Value> = illegible.map(|(value, _)| value).collect();
        ALPHABETS.iter().filter(|_| !strings.is_empty()).find_map(|alphabet| {
            let test = Predicate::Matches(Regex::new(alphabet).expect("a valid expression"));
            let mut atoms = atoms.to_vec();
            atoms.extend(strings.iter().map(|&s| Atom::Test(test.clone(), vec![s.clone()], true)));
            self.ask(&atoms, |z3, time| z3.example(&atoms, values, time.min(LEGIBLE_PATIENCE))).ok()
        })
    }

    fn ask<T>(
        &mut self,
        question: &[Atom],
        ask: impl FnOnce(&Z3, Duration) -> Result<T, String>,
    ) -> Result<T, Doubt> {
        let time = self.clock.remaining()?.min(self.patience);
        self.tally.solver_calls += 1;
        let z3 = match &mut self.z3 {
            Some(z3) => z3,
            unstarted => {
                unstarted.insert(Z3::start(self.clock.interrupt.clone()).map_err(Doubt::Other)?)
            }
        };
        ask(z3, time).or_else(|reason| {
            self.clock.remaining()?;
            Err(Doubt::Solver(question.to_vec(), reason, Names::default()))
        })
    }

    /// The atoms on the variables below `outer` that hold just when some values of the others
    /// satisfy the given ones; `None` if none do.
    pub fn exists(&self, atoms: Vec<Atom>, outer: u32) -> Option<Vec<Atom>> {
        let atoms = project(atoms, outer, !self.plain)?;
        let (mut inner, free): (Vec<&Atom>, Vec<&Atom>) =
            atoms.iter().partition(|atom| atom.has_variable(&mut |var| var.index >= outer));
        let mut conditions: Vec<Atom> = free.into_iter().cloned().collect();
        while let Some(&seed) = inner.first() {
            let body =
                take_connected(&mut inner, variables(std::slice::from_ref(seed), outer), outer);
            let (mut order, arguments): (Vec<Var>, Vec<Var>) =
                variables(&body, 0).into_iter().partition(|var| var.index >= outer);
            let bound = order.len() as u32;
            order.extend(&arguments);
            let atoms = renumbered(&body, &order);
            let exists = Predicate::Exists(Arc::new(Sealed { values: Vec::new(), atoms, bound }));
            conditions.push(Atom::Test(
                exists,
                arguments.into_iter().map(Value::from).collect(),
                true,
            ));
        }
        Some(conditions)
    }

    /// Bounds on a term's values under the atoms, if it has both. They need not be the tightest.
    pub fn bounds(&self, atoms: &[Atom], term: &Linear) -> Option<[Num; 2]> {
        let mut bounds = [term.constant.clone(), term.constant.clone()];
        for (factor, times) in &term.terms {
            let mut ends = match factor {
                Factor::Var(var) if !atoms.iter().any(|atom| may_bound(atom, *var)) => return None,
                Factor::Var(var) => {
                    let connected = take_connected(
                        &mut atoms.iter().collect(),
                        [*var].into_iter().collect(),
                        0,
                    );
                    let first = |other: Var| if other == *var { 0 } else { other.index + 1 };
                    let alone = project(
                        connected.iter().map(|atom| atom.rename(first)).collect(),
                        1,
                        !self.plain,
                    )?;
                    interval(&alone, var.at(0))?
                }
                Factor::Apply(application) => match (application.op, &application.arguments[..]) {
                    (Op::Remainder, [_, Value::Num(divisor)]) => {
                        [Num::ZERO, &divisor.abs() - &Num::ONE]
                    }
                    _ => return None,
                },
            };
            ends.rotate_left(usize::from(times.is_negative()));
            bounds = [0, 1].map(|end| &bounds[end] + &(&ends[end] * times));
        }
        Some(bounds)
    }

    /// Drops the comparisons that our own procedures can derive from the other atoms. Matrices
    /// have done so for the differences among themselves.
    pub(super) fn drop_implied(&self, atoms: &mut Vec<Atom>) {
        let is_linear = Atom::is_linear_comparison;
        if self.plain || !atoms.iter().any(|atom| is_linear(atom) && Difference::of(atom).is_none())
        {
            return;
        }
        for at in (0..atoms.len()).rev() {
            if is_linear(&atoms[at]) && !atoms[at].is_equation() {
                atoms[at] = atoms[at].clone().negated();
                let escapes = decide_quickly(atoms);
                if escapes.unwrap_or_else(|| project(atoms.clone(), 0, true).is_some()) {
                    atoms[at] = atoms[at].clone().negated();
                } else {
                    atoms.remove(at);
                }
            }
        }
    }
}

/// Whether the atoms can hold, if looking for values tells.
fn decide_quickly(atoms: &[Atom]) -> Option<bool> {
    decide_differences(atoms.iter()).or_else(|| Some(matches!(simplex(atoms)?, Solution::At(_))))
}

fn may_bound(atom: &Atom, var: Var) -> bool {
    !matches!(atom, Atom::Compare(_, Relation::NotEqual)) && atom.mentions(var)
}

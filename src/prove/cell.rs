//! The abstract domain: the least description, in a template's terms, of some points.
//!
//! Each part of a cell can weaken only finitely often, so a cell stops growing.

use crate::logic::{Atom, Factor, Linear, Num, Op, Relation, Sort, Truth, Value, Var};

/// An upper bound. Tighter ones are less.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub value: Num,
    pub is_reached: bool,
}

/// What the cells of one shape can say, besides equations.
#[derive(Default)]
pub struct Template {
    pub variables: Vec<Var>,
    /// The sums to bound from above, each with the sorted limits at which widening stops.
    pub sums: Vec<(Linear, Vec<Limit>)>,
    /// How often a bound moves only as far as a point needs, before it is widened.
    pub patience: u32,
    /// The sums whose remainders are followed.
    pub strided: Vec<Linear>,
    /// Atoms that are kept until a point breaks them.
    pub guesses: Vec<Atom>,
    /// Points that differ on one of these go to different cells.
    pub splits: Vec<Atom>,
}

pub struct Cell {
    /// Sums that are 0 at every point: a basis of the affine hull.
    equations: Vec<Linear>,
    /// For each of the template's sums, its bound and how often that has moved.
    bounds: Vec<Option<(Limit, u32)>>,
    /// For each strided sum, one value and what divides the distance to any other.
    strides: Vec<(Num, Num)>,
    /// The guesses that stand, and the cell's side of each split.
    facts: Vec<Atom>,
}

fn value_at(sum: &Linear, point: &[Value]) -> Num {
    sum.terms.iter().fold(sum.constant.clone(), |total, (factor, times)| match factor {
        Factor::Var(var) if let Value::Num(n) = &point[var.index as usize] => &total + &(n * times),
        _ => unreachable!("a template's sums are linear, and a point is concrete"),
    })
}

pub fn holds_at(atom: &Atom, point: &[Value]) -> bool {
    atom.at(point) == Truth::Known(true)
}

impl Cell {
    pub fn new(template: &Template, point: &[Value]) -> Cell {
        let numbers = template.variables.iter().zip(point).filter(|(v, _)| v.sort != Sort::String);
        let bound = |sum| Some((Limit { value: value_at(sum, point), is_reached: true }, 0));
        let side = |split: &Atom| match holds_at(split, point) {
            true => split.clone(),
            false => split.clone().negated(),
        };
        let guesses = template.guesses.iter().filter(|guess| holds_at(guess, point));
        Cell {
            equations: numbers.map(|(&var, at)| Linear::difference(&var.into(), at)).collect(),
            bounds: template.sums.iter().map(|(sum, _)| bound(sum)).collect(),
            strides: template.strided.iter().map(|s| (value_at(s, point), Num::ZERO)).collect(),
            facts: guesses.cloned().chain(template.splits.iter().map(side)).collect(),
        }
    }

    /// Takes in a point. With `widens`, a bound that keeps moving jumps to its next limit, or goes.
    pub fn add(&mut self, template: &Template, point: &[Value], widens: bool) {
        self.extend_hull(point);
        for (bound, (sum, limits)) in self.bounds.iter_mut().zip(&template.sums) {
            let Some((limit, moves)) = bound else { continue };
            let needed = Limit { value: value_at(sum, point), is_reached: true };
            if needed > *limit {
                let moves = *moves + u32::from(widens);
                let next = match widens && moves > template.patience {
                    true => limits.iter().find(|&limit| *limit >= needed).cloned(),
                    false => Some(needed),
                };
                *bound = next.map(|limit| (limit, moves));
            }
        }
        for ((first, stride), sum) in self.strides.iter_mut().zip(&template.strided) {
            *stride = stride.gcd(&(&value_at(sum, point) - first));
        }
        self.facts.retain(|fact| holds_at(fact, point));
    }

    /// Gives up one broken equation to mend the others. The least broken keeps coefficients whole.
    fn extend_hull(&mut self, point: &[Value]) {
        let errors = self.equations.iter().map(|equation| value_at(equation, point));
        let broken = errors.enumerate().filter(|(_, error)| !error.is_zero());
        let Some((at, error)) = broken.min_by_key(|(_, error)| error.abs()) else { return };
        let dropped = self.equations.remove(at);
        for equation in &mut self.equations {
            let times = &value_at(equation, point) / &error;
            equation.add(&dropped, &-&times);
        }
    }

    /// The constant that each variable has at every point, where it has one.
    pub fn constants(&self, template: &Template) -> Vec<Option<Value>> {
        let mut constants = vec![None; template.variables.len()];
        for equation in &self.equations {
            if let [(Factor::Var(var), times)] = &equation.terms[..] {
                constants[var.index as usize] = Some(Value::Num(-&(&equation.constant / times)));
            }
        }
        constants
    }

    /// All that it says, much of it more than once.
    pub fn truths<'a>(&'a self, template: &'a Template) -> impl Iterator<Item = Truth> + 'a {
        let equations = self.equations.iter().map(|e| Truth::compare(e.clone(), Relation::Equal));
        let bounds = self.bounds.iter().zip(&template.sums).filter_map(|(bound, (sum, _))| {
            let (Limit { value, is_reached }, _) = bound.as_ref()?;
            let relation = if *is_reached { Relation::AtMost } else { Relation::Less };
            Some(Truth::compare(Linear { constant: -value, terms: sum.terms.clone() }, relation))
        });
        let strides = self.strides.iter().zip(&template.strided);
        let strides = strides.filter(|((_, stride), _)| *stride > Num::ONE);
        let remainders = strides.map(|((first, stride), sum)| {
            let remainder = Op::Remainder.apply(&[sum.clone().into(), Value::Num(stride.clone())]);
            Truth::equal(&remainder, &Value::Num(first.remainder(stride)))
        });
        equations.chain(bounds).chain(remainders).chain(self.facts.iter().cloned().map(Truth::If))
    }
}

//! Random numbers, terms and constraints.

use fastrand::Rng;
use sennit::logic::{Atom, Linear, Num, Op, Relation, Sort, Truth, Value, Var};

pub const RELATIONS: [Relation; 4] =
    [Relation::AtMost, Relation::Less, Relation::Equal, Relation::NotEqual];

/// The kind of atom that a constraint is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fragment {
    /// Bounds and equations on one variable or the difference of two, all of one sort.
    Differences(Sort),
    /// With disequalities, both sorts, and constants that no matrix holds.
    OddDifferences,
    Linear,
    /// With `%`, `/` and `floor`.
    Rounding,
    /// Equalities and disequalities of strings.
    Strings,
}

pub const FRAGMENTS: [Fragment; 6] = [
    Fragment::Differences(Sort::Int),
    Fragment::Differences(Sort::Real),
    Fragment::OddDifferences,
    Fragment::Linear,
    Fragment::Rounding,
    Fragment::Strings,
];

pub fn fraction(numerator: i64, denominator: i64) -> Num {
    &Num::Small(numerator) / &Num::Small(denominator)
}

/// A number near 0 or near the limit of some representation, of either sign.
pub fn extreme(rng: &mut Rng) -> Num {
    let bits = rng.choice([0, 1, 31, 32, 62, 63, 64, 67, 68, 69, 126]).unwrap();
    let whole = Num::from(rng.choice([1, -1]).unwrap() * (1i128 << bits) + rng.i128(-2..=2));
    &whole
        / &Num::Small(rng.choice([1, 1, 1, 2, 3, 11, u32::MAX.into(), 1 << 32, i64::MAX]).unwrap())
}

pub struct Generator {
    pub rng: Rng,
    pub fragment: Fragment,
    pub variables: Vec<Var>,
    /// Added to every variable, which keeps huge constants close enough to interact.
    shift: Num,
}

impl Generator {
    pub fn new(mut rng: Rng, fragment: Fragment) -> Generator {
        let sorts = match fragment {
            Fragment::Differences(sort) => vec![sort],
            Fragment::Strings => vec![Sort::String],
            _ => [vec![Sort::Int], vec![Sort::Real], vec![Sort::Int, Sort::Real]][rng.usize(..3)]
                .clone(),
        };
        let variables =
            (0..rng.u32(2..=4)).map(|index| Var { index, sort: *rng.choice(&sorts).unwrap() });
        let variables = variables.collect();
        let is_far = fragment == Fragment::OddDifferences && rng.u8(..3) == 0;
        let shift = if is_far { extreme(&mut rng).floor() } else { Num::ZERO };
        Generator { rng, fragment, variables, shift }
    }

    pub fn count(&self) -> u32 {
        self.variables.len() as u32
    }

    pub fn variable(&mut self) -> Value {
        (*self.rng.choice(&self.variables).unwrap()).into()
    }

    fn constant(&mut self) -> Num {
        let denominators: &[i64] = match self.fragment {
            Fragment::Differences(Sort::Int) => &[1],
            Fragment::Differences(_) => &[1, 1, 2],
            _ => &[1, 1, 1, 1, 2, 3, 11],
        };
        fraction(self.rng.i64(-3..=3), *self.rng.choice(denominators).unwrap())
    }

    fn factor(&mut self) -> Value {
        let variable = self.variable();
        if self.fragment != Fragment::Rounding || self.rng.bool() {
            return variable;
        }
        let divisor = Value::int(self.rng.choice([2, 3, -2]).unwrap());
        match variable.sort() {
            Some(Sort::Real) => Op::Floor.apply(&[variable]),
            _ if self.rng.bool() => Op::Quotient.apply(&[variable, divisor]),
            _ => Op::Remainder.apply(&[variable, divisor]),
        }
    }

    /// What a state may hold.
    pub fn term(&mut self) -> Value {
        if self.fragment == Fragment::Strings {
            let text = self.rng.choice(["", "a"]).unwrap();
            return if self.rng.u8(..4) == 0 { Value::Str(text.into()) } else { self.variable() };
        }
        let mut sum = Linear::constant(if self.rng.bool() { Num::ZERO } else { self.constant() });
        if matches!(self.fragment, Fragment::Linear | Fragment::Rounding) {
            for _ in 0..self.rng.usize(1..=2) {
                let times = fraction(self.rng.choice([2, 2, 2, -2, 4, -6, 1]).unwrap(), 2);
                sum.add_value(&self.factor(), &times);
            }
        } else if self.rng.u8(..4) > 0 {
            sum.add_value(&self.variable(), &Num::ONE);
            sum.constant = &sum.constant + &self.shift;
        }
        sum.into()
    }

    fn condition(&mut self) -> Truth {
        let (left, right) = (self.term(), self.term());
        let relations = match self.fragment {
            Fragment::Strings if self.rng.bool() => return Truth::equal(&left, &right),
            Fragment::Strings => return Truth::equal(&left, &right).negated(),
            Fragment::Differences(_) => &RELATIONS[..3],
            _ => &RELATIONS[..],
        };
        let relations = if self.rng.bool() { &relations[..2] } else { relations };
        Truth::relate(&left, *self.rng.choice(relations).unwrap(), &right)
    }

    pub fn atoms(&mut self, most: usize) -> Vec<Atom> {
        let mut atoms = Vec::new();
        for _ in 0..self.rng.usize(1..=most) {
            self.condition().add_to(&mut atoms);
        }
        atoms
    }
}

//! Chooses what the cells of a shape can say, for a round of some precision.

use indexmap::{IndexMap, IndexSet};

use super::cell::{Limit, Template};
use super::shape::{Place, variables};
use crate::logic::{Atom, Factor, Linear, Num, Op, Relation, Sort, Truth, Value, Var};

/// A shape with more leaves than this never bounds every pair of them.
const MOST_PAIRED: usize = 16;

/// Which pairs of leaves have their difference bounded.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pairs {
    /// Those in one collection.
    #[default]
    Neighbours,
    /// Those that the model compares or copies, directly or through others.
    Related,
    All,
}

/// How hard a round tries. Its atoms are over the numbers that the lore gives places.
#[derive(Clone, Default)]
pub struct Precision {
    pub pairs: Pairs,
    pub patience: u32,
    pub has_strides: bool,
    pub splits: IndexSet<Atom>,
    /// Splits on each value, up to this size, of the difference of two related leaves.
    pub radius: Option<i64>,
}

/// The splits that part an atom from its negation. What is not on an equation is below or above it.
pub fn sides(atom: Atom) -> Vec<Atom> {
    let mut atoms = Vec::new();
    match atom {
        Atom::Compare(sum, Relation::Equal) if sum.is_linear() => {
            Truth::compare(sum.clone(), Relation::Less).add_to(&mut atoms);
            Truth::compare(sum, Relation::AtMost).add_to(&mut atoms);
        }
        _ => atoms.push(atom),
    }
    atoms.into_iter().map(|atom| atom.clone().negated().max(atom)).collect()
}

/// A template being put together.
pub struct Draft<'p> {
    precision: &'p Precision,
    places: &'p [Place],
    variables: Vec<Var>,
    sums: IndexMap<Linear, Vec<Limit>>,
    strided: IndexSet<Linear>,
    guesses: IndexSet<Atom>,
    splits: IndexSet<Atom>,
}

impl<'p> Draft<'p> {
    /// Begins with bounds on each number.
    pub fn new(
        precision: &'p Precision,
        places: &'p [Place],
        splits: impl Iterator<Item = Atom>,
    ) -> Draft<'p> {
        let (sums, strided, guesses) = Default::default();
        let (all, splits) = (variables(places).collect(), splits.collect());
        let mut draft = Draft { precision, places, variables: all, sums, strided, guesses, splits };
        for var in variables(places).filter(|var| var.sort != Sort::String) {
            draft.bound(var.into(), true);
        }
        draft
    }

    /// Bounds a sum's variable part on both sides, with limits where the whole is 0.
    fn bound(&mut self, sum: Linear, is_strided: bool) {
        let bare = |sum: &Linear| Linear { constant: Num::ZERO, terms: sum.terms.clone() };
        if is_strided && self.precision.has_strides && sum.sort() == Sort::Int {
            self.strided.insert(bare(&sum));
        }
        for sum in [sum.clone().negated(), sum] {
            let limits = self.sums.entry(bare(&sum)).or_default();
            for value in [Num::ZERO, Num::ONE, -&sum.constant, &Num::ONE - &sum.constant] {
                limits.extend(
                    [false, true].map(|is_reached| Limit { value: value.clone(), is_reached }),
                );
            }
        }
    }

    /// Compares two leaves, if the precision reaches that far.
    pub fn pair(&mut self, i: usize, j: usize, is_related: bool) {
        let (a, b) = (self.variables[i], self.variables[j]);
        let is_reached = match self.precision.pairs {
            _ if self.places[i].slot == self.places[j].slot => true,
            Pairs::Neighbours => false,
            Pairs::Related => is_related,
            Pairs::All => is_related || self.places.len() <= MOST_PAIRED,
        };
        if !is_reached || (a.sort == Sort::String) != (b.sort == Sort::String) {
            return;
        }
        if let Truth::If(equal) = Truth::equal(&a.into(), &b.into()) {
            self.guess(equal);
        }
        if a.sort == Sort::String {
            return;
        }
        let difference = Linear::difference(&a.into(), &b.into());
        for distance in
            self.precision.radius.filter(|_| is_related).into_iter().flat_map(|r| -r..=r)
        {
            let at = Linear { constant: Num::Small(distance), ..difference.clone() };
            self.splits.extend(sides(Atom::Compare(at, Relation::Equal)));
        }
        self.bound(difference, self.precision.pairs == Pairs::All);
    }

    /// Guesses that an atom holds, and that it does not, unless bounds or equations would tell.
    fn guess(&mut self, atom: Atom) {
        let is_told = |atom: &Atom| matches!(atom, Atom::Compare(sum, relation) if sum.is_linear() && *relation != Relation::NotEqual);
        self.guesses.extend([atom.clone().negated(), atom].into_iter().filter(|a| !is_told(a)));
    }

    /// Takes a hint from an atom of the model.
    pub fn heed(&mut self, atom: Atom) {
        match &atom {
            Atom::Compare(sum, _) if sum.is_linear() => self.bound(sum.clone(), false),
            Atom::Compare(sum, _) => {
                for (factor, _) in &sum.terms {
                    if let Factor::Apply(call) = factor
                        && let (Op::Remainder, Value::Term(dividend)) =
                            (call.op, &call.arguments[0])
                        && dividend.is_linear()
                    {
                        self.bound((**dividend).clone(), true);
                    }
                }
            }
            Atom::Test(..) => {}
        }
        self.guess(atom);
    }

    pub fn finish(mut self) -> Template {
        for limits in self.sums.values_mut() {
            limits.sort();
            limits.dedup();
        }
        Template {
            variables: self.variables,
            sums: self.sums.into_iter().collect(),
            patience: self.precision.patience,
            strided: self.strided.into_iter().collect(),
            guesses: self.guesses.into_iter().collect(),
            splits: self.splits.into_iter().collect(),
        }
    }
}

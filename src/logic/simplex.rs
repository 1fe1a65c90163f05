//! The simplex method, for linear comparisons that are not differences. It works over the reals,
//! so on integers it answers only if there is no solution at all or its own is whole.

use super::project::variables;
use super::{Atom, Factor, Linear, Num, Relation, Sort, Truth, Value, Var};

/// Bland's rule never cycles, but it can be slow, and the other procedures watch the clock.
const MOST_PIVOTS: usize = 200;
const MOST_CELLS: usize = 4096;

pub enum Solution {
    None,
    /// A value for each variable of the atoms.
    At(Vec<(Var, Num)>),
}

/// A number plus a multiple of something positive that is small enough to make bounds strict.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Amount(Num, Num);

impl Amount {
    const ZERO: Amount = Amount(Num::ZERO, Num::ZERO);

    fn add(&mut self, other: &Amount, times: &Num) {
        for (own, other) in [(&mut self.0, &other.0), (&mut self.1, &other.1)] {
            if !other.is_zero() && !times.is_zero() {
                *own = &*own + &(other * times);
            }
        }
    }
}

/// A variable, or a sum of several.
#[derive(Clone)]
struct Unknown {
    value: Amount,
    least: Option<Amount>,
    most: Option<Amount>,
}

impl Unknown {
    const FREE: Unknown = Unknown { value: Amount::ZERO, least: None, most: None };

    /// Requires `times * self + constant RELATION 0`.
    fn restrict(&mut self, times: &Num, constant: &Num, relation: Relation) {
        let (limit, is_lower) = (-&(constant / times), times.is_negative());
        let margin =
            Num::Small(i64::from(relation == Relation::Less) * if is_lower { 1 } else { -1 });
        let limit = Amount(limit, margin);
        if is_lower || relation == Relation::Equal {
            self.least = self.least.take().max(Some(limit.clone()));
        }
        if !is_lower || relation == Relation::Equal {
            self.most = self.most.take().into_iter().chain([limit]).min();
        }
    }

    fn broken_bound(&self) -> Option<&Amount> {
        let below = self.least.as_ref().filter(|&least| self.value < *least);
        below.or(self.most.as_ref().filter(|&most| self.value > *most))
    }

    fn can_move(&self, up: bool) -> bool {
        (if up { &self.most } else { &self.least }).as_ref() != Some(&self.value)
    }
}

/// Each row gives one unknown as a sum of those of the columns, which are within their bounds.
struct Tableau {
    unknowns: Vec<Unknown>,
    rows: Vec<usize>,
    columns: Vec<usize>,
    cells: Vec<Num>,
}

/// Solves the atoms, if they are all linear comparisons and that comes easily.
pub fn simplex(atoms: &[Atom]) -> Option<Solution> {
    let variables = variables(atoms, 0);
    let mut tableau = Tableau::new(atoms, &variables)?;
    if !tableau.enter_bounds() || !tableau.settle()? {
        return Some(Solution::None);
    }
    let small = tableau.small_enough();
    let values =
        tableau.unknowns.iter().map(|unknown| &unknown.value.0 + &(&unknown.value.1 * &small));
    let point: Vec<(Var, Num)> = variables.into_iter().zip(values).collect();
    let value_of =
        |var| point.iter().find(|(own, _)| *own == var).map(|(_, n)| Value::Num(n.clone()));
    let is_in_hole = |atom: &Atom| {
        matches!(atom, Atom::Compare(_, Relation::NotEqual))
            && atom.substitute(&value_of) != Truth::Known(true)
    };
    let is_whole = point.iter().all(|(var, value)| var.sort != Sort::Int || value.is_integer());
    (is_whole && !atoms.iter().any(is_in_hole)).then_some(Solution::At(point))
}

/// The values at a point of the atoms, if [`simplex`] finds one. Strings stay as they are.
pub fn corner(atoms: &[Atom], values: &[Value]) -> Option<Vec<Value>> {
    let Solution::At(point) = simplex(atoms)? else { return None };
    let value_of = |var: Var| {
        let known = point.iter().find(|(own, _)| *own == var).map(|(_, n)| n.clone());
        (var.sort != Sort::String).then(|| Value::Num(known.unwrap_or(Num::ZERO)))
    };
    Some(values.iter().map(|value| value.substitute(&value_of)).collect())
}

impl Tableau {
    /// Leaves out the disequalities.
    fn new(atoms: &[Atom], variables: &[Var]) -> Option<Tableau> {
        let width = variables.len();
        let column =
            |factor: &Factor| variables.iter().position(|&var| *factor == Factor::Var(var));
        let (mut unknowns, mut cells) = (vec![Unknown::FREE; width], Vec::new());
        for atom in atoms {
            let Atom::Compare(sum @ Linear { terms, constant }, relation) = atom else {
                return None;
            };
            match &terms[..] {
                _ if !sum.is_linear() || cells.len() > MOST_CELLS => return None,
                _ if *relation == Relation::NotEqual => {}
                [(factor, times)] => unknowns[column(factor)?].restrict(times, constant, *relation),
                _ => {
                    let row = cells.len();
                    cells.resize(row + width, Num::ZERO);
                    for (factor, times) in terms {
                        cells[row + column(factor)?] = times.clone();
                    }
                    unknowns.push(Unknown::FREE);
                    unknowns.last_mut()?.restrict(&Num::ONE, constant, *relation);
                }
            }
        }
        let (columns, rows) = ((0..width).collect(), (width..unknowns.len()).collect());
        Some(Tableau { unknowns, rows, columns, cells })
    }

    /// Brings the columns within their bounds; false if those of one contradict each other.
    fn enter_bounds(&mut self) -> bool {
        (0..self.columns.len()).all(|column| {
            if let Some(bound) = self.unknowns[column].broken_bound() {
                let mut change = bound.clone();
                change.add(&self.unknowns[column].value, &Num::Small(-1));
                self.shift(column, &change);
            }
            self.unknowns[column].broken_bound().is_none()
        })
    }

    fn row(&self, row: usize) -> &[Num] {
        &self.cells[row * self.columns.len()..][..self.columns.len()]
    }

    fn shift(&mut self, column: usize, change: &Amount) {
        self.unknowns[self.columns[column]].value.add(change, &Num::ONE);
        for (row, cells) in self.rows.iter().zip(self.cells.chunks_exact(self.columns.len())) {
            self.unknowns[*row].value.add(change, &cells[column]);
        }
    }

    /// Brings the rows within their bounds too, or finds that nothing can.
    fn settle(&mut self) -> Option<bool> {
        for _ in 0..MOST_PIVOTS {
            let broken = self
                .rows
                .iter()
                .zip(0..)
                .filter_map(|(&id, row)| Some((id, row, self.unknowns[id].broken_bound()?)));
            let Some((id, row, bound)) = broken.min() else { return Some(true) };
            let mut gap = bound.clone();
            gap.add(&self.unknowns[id].value, &Num::Small(-1));
            let (cells, up) = (self.row(row), gap > Amount::ZERO);
            let helps = |&column: &usize| {
                !cells[column].is_zero()
                    && self.unknowns[self.columns[column]]
                        .can_move(up != cells[column].is_negative())
            };
            let column = (0..cells.len()).filter(helps).min_by_key(|&column| self.columns[column]);
            let Some(column) = column else { return Some(false) };
            self.shift(column, &Amount(&gap.0 / &cells[column], &gap.1 / &cells[column]));
            self.pivot(row, column);
        }
        None
    }

    /// Swaps the unknowns of a row and a column.
    fn pivot(&mut self, row: usize, column: usize) {
        let inverse = &Num::ONE / &self.row(row)[column];
        let mut solved: Vec<Num> = self.row(row).iter().map(|cell| -&(cell * &inverse)).collect();
        solved[column] = inverse;
        for (at, cells) in self.cells.chunks_exact_mut(solved.len()).enumerate() {
            let times = std::mem::replace(&mut cells[column], Num::ZERO);
            if at == row {
                cells.clone_from_slice(&solved);
            } else if !times.is_zero() {
                let terms = cells.iter_mut().zip(&solved).filter(|(_, term)| !term.is_zero());
                terms.for_each(|(cell, term)| *cell = &*cell + &(term * &times));
            }
        }
        std::mem::swap(&mut self.rows[row], &mut self.columns[column]);
    }

    /// A number that can be the small part of every amount.
    fn small_enough(&self) -> Num {
        let pairs = self.unknowns.iter().flat_map(|Unknown { value, least, most }| {
            [least.as_ref().map(|least| (least, value)), most.as_ref().map(|most| (value, most))]
        });
        let closing = pairs.flatten().filter(|(low, high)| low.1 > high.1);
        closing
            .map(|(low, high)| &(&high.0 - &low.0) / &(&low.1 - &high.1))
            .fold(Num::ONE, Num::min)
    }
}

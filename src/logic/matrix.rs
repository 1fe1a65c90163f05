//! Difference constraints, `x - y <= c`, as closed matrices: O(n³) to build, O(1) to consult.
//!
//! A closed matrix is tight, over integers as over reals, as long as no atom joins the two sorts.

use num_traits::ToPrimitive;
use smallvec::{SmallVec, smallvec};

use super::{Atom, Factor, Linear, Num, Relation, Sort, Truth, Var};

/// An upper bound in fixed point, doubled, plus 1 unless it is strict. Tighter bounds are smaller.
pub type Bound = i128;

const UNBOUNDED: Bound = i128::MAX;
const AT_MOST_ZERO: Bound = 1;
/// Holds nine decimals, and thirds and sevenths. Other constants are left to the general procedures.
pub const SCALE: i128 = 63_000_000_000;
/// Leaves room to add up a path through any matrix that fits in memory.
const LARGEST: i128 = 1 << 104;

/// A constant as the amount that it adds to a [`Bound`].
#[inline]
pub fn offset(n: &Num) -> Option<i128> {
    let scaled = match n {
        Num::Small(n) => i128::from(*n) * SCALE,
        _ => scaled_fraction(n)?,
    };
    (scaled.unsigned_abs() < LARGEST as u128).then(|| scaled * 2)
}

fn scaled_fraction(n: &Num) -> Option<i128> {
    let big = || n.rational().numer().to_i128().zip(n.rational().denom().to_i128());
    let (numerator, denominator) = n.parts().or_else(big).filter(|(_, d)| SCALE % d == 0)?;
    numerator.checked_mul(SCALE / denominator)
}

fn constant(bound: Bound) -> Num {
    let scaled = bound >> 1;
    match i64::try_from(scaled) {
        Ok(small) => &Num::Small(small) / &Num::Small(SCALE as i64),
        Err(_) => &Num::from(scaled) / &Num::from(SCALE),
    }
}

/// The bound on a sum of two bounded differences.
#[inline]
fn add(a: Bound, b: Bound) -> Bound {
    a + b - ((a | b) & 1)
}

/// The atom `plus - minus RELATION limit`, where a missing variable is 0.
#[derive(Clone, Copy)]
pub struct Difference {
    pub plus: Option<Var>,
    pub minus: Option<Var>,
    pub relation: Relation,
    /// As an [`offset`].
    pub limit: i128,
}

impl Difference {
    #[inline]
    pub fn of(atom: &Atom) -> Option<Difference> {
        use {Factor::Var as V, Num::Small};
        let Atom::Compare(sum, relation) = atom else { return None };
        let (plus, minus) = match sum.terms[..] {
            [(V(x), Small(1))] => (Some(x), None),
            [(V(x), Small(-1))] => (None, Some(x)),
            [(V(x), Small(1)), (V(y), Small(-1))] | [(V(y), Small(-1)), (V(x), Small(1))]
                if x.sort == y.sort =>
            {
                (Some(x), Some(y))
            }
            _ => return None,
        };
        Some(Difference { plus, minus, relation: *relation, limit: -offset(&sum.constant)? })
    }

    /// The bounds that it puts on `plus - minus` and on `minus - plus`.
    fn limits(self) -> (Bound, Bound) {
        match self.relation {
            Relation::Equal => (self.limit + 1, 1 - self.limit),
            Relation::NotEqual => (UNBOUNDED, UNBOUNDED),
            Relation::Less => (self.limit, UNBOUNDED),
            Relation::AtMost => (self.limit + 1, UNBOUNDED),
        }
    }

    /// Each `(x, y, bound)` on `x - y` that it states.
    pub fn bounds(self) -> impl Iterator<Item = (Option<Var>, Option<Var>, Bound)> {
        let (upper, lower) = self.limits();
        let both = [(self.plus, self.minus, upper), (self.minus, self.plus, lower)];
        both.into_iter().filter(|(_, _, bound)| *bound != UNBOUNDED)
    }
}

/// The tightest bound on each difference. Row 0 is the constant 0.
#[derive(Debug)]
pub struct Matrix {
    rows: SmallVec<[Option<Var>; 12]>,
    /// Row 0 and the rows that an atom joins to another variable: no path needs any other.
    hubs: SmallVec<[usize; 12]>,
    cells: Vec<Bound>,
}

/// Where a variable is among sorted rows, or belongs. Counting beats searching at this size.
#[inline]
fn row_among(rows: &[Option<Var>], var: Option<Var>) -> usize {
    let rank = |var: &Option<Var>| var.map_or(0, |var| var.index + 1);
    rows.iter().filter(|other| rank(other) < rank(&var)).count()
}

impl Matrix {
    /// Closes the differences over these variables and their own; `None` if they contradict.
    pub fn close(
        differences: &[Difference],
        variables: impl Iterator<Item = Var>,
    ) -> Option<Matrix> {
        let mut rows: SmallVec<[Option<Var>; 12]> = smallvec![None];
        let mut add = |var: Var| {
            let at = row_among(&rows, Some(var));
            if rows.get(at) != Some(&Some(var)) {
                rows.insert(at, Some(var));
            }
        };
        variables.for_each(&mut add);
        for difference in differences {
            difference.plus.into_iter().chain(difference.minus).for_each(&mut add);
        }
        let size = rows.len();
        let mut matrix =
            Matrix { rows, hubs: SmallVec::new(), cells: vec![UNBOUNDED; size * size] };
        matrix.cells.iter_mut().step_by(size + 1).for_each(|cell| *cell = AT_MOST_ZERO);
        matrix.hubs.push(0);
        for difference in differences {
            let (i, j) = (matrix.row(difference.plus), matrix.row(difference.minus));
            let (upper, lower) = difference.limits();
            matrix.cells[i * size + j] = upper.min(matrix.upper(i, j));
            matrix.cells[j * size + i] = lower.min(matrix.upper(j, i));
            for hub in [i, j] {
                if i != 0 && j != 0 && !matrix.hubs.contains(&hub) {
                    matrix.hubs.push(hub);
                }
            }
        }
        for hub in matrix.hubs.clone() {
            matrix.relax_through(hub)?;
        }
        Some(matrix)
    }

    fn relax_through(&mut self, k: usize) -> Option<()> {
        let size = self.rows.len();
        let onward: SmallVec<[Bound; 12]> = SmallVec::from_slice(&self.cells[k * size..][..size]);
        for (i, row) in self.cells.chunks_exact_mut(size).enumerate() {
            let first = row[k];
            if first == UNBOUNDED || i == k {
                continue;
            }
            for (cell, &second) in row.iter_mut().zip(&onward) {
                if second != UNBOUNDED {
                    *cell = add(first, second).min(*cell);
                }
            }
            if row[i] < AT_MOST_ZERO {
                return None;
            }
        }
        Some(())
    }

    fn row(&self, var: Option<Var>) -> usize {
        row_among(&self.rows, var)
    }

    #[inline]
    fn upper(&self, i: usize, j: usize) -> Bound {
        self.cells[i * self.rows.len() + j]
    }

    /// Whether row `i` minus row `j` is always within the bound.
    #[inline]
    pub fn entails(&self, i: usize, j: usize, bound: Bound) -> bool {
        self.upper(i, j) <= bound
    }

    /// Whether row `i` minus row `j` has any bound.
    #[inline]
    pub fn is_bounded(&self, i: usize, j: usize) -> bool {
        self.upper(i, j) != UNBOUNDED
    }

    /// What is left of a disequality here: nothing if it is implied, a strict bound if it only
    /// takes an end off, else itself.
    pub fn sharpen(&self, mut unequal: Difference) -> Option<Difference> {
        let (i, j) = (self.row(unequal.plus), self.row(unequal.minus));
        let (above, below) = (self.upper(i, j), self.upper(j, i));
        if above <= unequal.limit || below <= -unequal.limit {
            return None;
        }
        if below == 1 - unequal.limit {
            (unequal.plus, unequal.minus, unequal.limit) =
                (unequal.minus, unequal.plus, -unequal.limit);
        } else if above != unequal.limit + 1 {
            return Some(unequal);
        }
        unequal.relation = Relation::Less;
        if unequal.plus.or(unequal.minus).is_some_and(|var| var.sort == Sort::Int) {
            (unequal.relation, unequal.limit) = (Relation::AtMost, unequal.limit - 2 * SCALE);
        }
        Some(unequal)
    }

    /// Adds the fewest atoms that say all that the matrix says of the kept variables. Equal
    /// matrices give equal atoms.
    pub fn write(&self, keep: impl Fn(Var) -> bool, atoms: &mut Vec<Atom>) {
        let via = |i, k, j| match (self.upper(i, k), self.upper(k, j)) {
            (UNBOUNDED, _) | (_, UNBOUNDED) => UNBOUNDED,
            (first, second) => add(first, second),
        };
        let mut distinct: SmallVec<[usize; 12]> = SmallVec::new();
        for i in (0..self.rows.len()).filter(|&i| self.rows[i].is_none_or(&keep)) {
            match distinct.iter().find(|&&j| via(i, j, i) == AT_MOST_ZERO) {
                Some(&j) => self.write_cell(i, j, Relation::Equal, atoms),
                None => distinct.push(i),
            }
        }
        let hubs: SmallVec<[usize; 12]> =
            distinct.iter().copied().filter(|i| self.hubs.contains(i)).collect();
        for &i in &distinct {
            for &j in &distinct {
                let bound = self.upper(i, j);
                let implied = |&k: &usize| k != i && k != j && via(i, k, j) <= bound;
                if i != j && bound != UNBOUNDED && !hubs.iter().any(implied) {
                    let relation = if bound & 1 == 1 { Relation::AtMost } else { Relation::Less };
                    self.write_cell(i, j, relation, atoms);
                }
            }
        }
    }

    fn write_cell(&self, i: usize, j: usize, relation: Relation, atoms: &mut Vec<Atom>) {
        let mut sum = Linear::constant(-&constant(self.upper(i, j)));
        for (var, sign) in [(self.rows[i], 1), (self.rows[j], -1)] {
            if let Some(var) = var {
                sum.add_factor(Factor::Var(var), Num::Small(sign));
            }
        }
        Truth::compare(sum, relation).add_to(atoms);
    }
}

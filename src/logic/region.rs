//! The set of concrete states that a symbolic one stands for, and whether one set holds another.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use smallvec::{SmallVec, smallvec};

use super::matrix::{Bound, offset};
use super::simplex::corner;
use super::{Atom, Constraint, Factor, Num, Signature, Solver, Truth, Value, Var, Zone};

/// Failing to show that a state is covered only costs exploring it, so Z3 gets little time.
const PATIENCE: Duration = Duration::from_secs(1);

/// The numbers and strings of a canonical state, in order, with their constraint.
#[derive(Debug)]
pub struct Region {
    leaves: Vec<Value>,
    zone: Arc<Zone>,
    /// For each held variable, a leaf in which it stands alone.
    anchors: SmallVec<[usize; 8]>,
    /// Each leaf as a matrix row plus a constant, where it is that simple.
    rows: Vec<Option<(usize, i128)>>,
    /// The leaves at a point that the simplex method finds.
    corner: OnceLock<Option<Vec<Value>>>,
}

impl Region {
    pub fn new(leaves: Vec<Value>, zone: Arc<Zone>) -> Region {
        let mut anchors: SmallVec<_> = smallvec![0; zone.constraint.held as usize];
        for (at, leaf) in leaves.iter().enumerate().rev() {
            if let Some(var) = leaf.as_variable() {
                anchors[var.index as usize] = at;
            }
        }
        let row = |leaf: &Value| match leaf {
            Value::Num(n) => Some((0, offset(n)?)),
            Value::Term(term) => match term.terms[..] {
                [(Factor::Var(var), Num::Small(1))] => {
                    Some((var.index as usize + 1, offset(&term.constant)?))
                }
                _ => None,
            },
            _ => None,
        };
        Region {
            rows: leaves.iter().map(row).collect(),
            leaves,
            zone,
            anchors,
            corner: OnceLock::new(),
        }
    }

    pub fn leaves(&self) -> &[Value] {
        &self.leaves
    }

    /// The values of this region's held variables at a state of the same shape.
    pub fn bind(&self, leaves: &[Value]) -> Vec<Value> {
        self.anchors.iter().map(|&at| leaves[at].clone()).collect()
    }

    /// That of the first of these leaves, and 0.
    pub fn signature(&self, leaves: impl Iterator<Item = usize>) -> Signature {
        let differences = self.zone.differences();
        let Some(matrix) = &differences.matrix else { return Signature::default() };
        let rows = leaves.take(Signature::MOST_LEAVES - 1).map(|at| self.rows[at]);
        let rows: SmallVec<[_; Signature::MOST_LEAVES]> = rows.chain([Some((0, 0))]).collect();
        Signature::of(matrix, &rows, differences.is_exact)
    }

    /// Whether `narrow`, which has the same shape, surely lies inside this region.
    pub fn covers(&self, narrow: &Region, solver: &mut Solver) -> bool {
        if !solver.is_plain()
            && let Some(answer) = self.covers_by_matrix(narrow)
        {
            solver.tally.questions += 1;
            return answer && self.has_sorts_for(&narrow.leaves);
        }
        let patience = solver.patience;
        solver.patience = patience.min(PATIENCE);
        let answer = self.covers_by_solver(narrow, solver);
        solver.patience = patience;
        answer == Some(true)
    }

    fn covers_by_matrix(&self, narrow: &Region) -> Option<bool> {
        let (outer, inner) = (self.zone.differences(), narrow.zone.differences());
        let matrix = inner.matrix.as_ref()?;
        let image =
            |row: usize| if row == 0 { Some((0, 0)) } else { narrow.rows[self.anchors[row - 1]] };
        let entails = |(i, above): (usize, i128), (j, below): (usize, i128), bound: Bound| {
            matrix.entails(i, j, bound - above + below)
        };
        let refuted = inner.is_exact.then_some(false);
        for &(i, j, bound) in &outer.bounds {
            if !entails(image(i)?, image(j)?, bound) {
                return refuted;
            }
        }
        for (at, own) in self.rows.iter().enumerate() {
            if self.leaves[at].is_concrete() && self.leaves[at] == narrow.leaves[at] {
                continue;
            }
            let (row, plus) = (*own)?;
            if row > 0 && self.anchors[row - 1] == at {
                continue;
            }
            let ((base, base_plus), actual) = (image(row)?, narrow.rows[at]?);
            let expected = (base, base_plus + plus);
            if !entails(actual, expected, 1) || !entails(expected, actual, 1) {
                return refuted;
            }
        }
        outer.is_exact.then_some(true)
    }

    /// An integer variable cannot stand for a leaf that may be a fraction.
    fn has_sorts_for(&self, leaves: &[Value]) -> bool {
        self.anchors.iter().all(|&at| leaves[at].sort() <= self.leaves[at].sort())
    }

    fn covers_by_solver(&self, narrow: &Region, solver: &mut Solver) -> Option<bool> {
        let Constraint { atoms, variables, .. } = &narrow.zone.constraint;
        if !solver.is_plain() && self.lacks_corner_of(narrow) {
            solver.tally.questions += 1;
            return Some(false);
        }
        let mut conditions = self.conditions(&narrow.leaves, *variables, solver)?;
        if solver.is_plain() {
            // One that the state does not spell out is the likeliest to fail.
            conditions.sort_by_cached_key(|condition| atoms.contains(condition));
        } else {
            conditions.retain(|condition| !atoms.contains(condition));
        }
        if !solver.is_plain()
            && !conditions.is_empty()
            && (self.zone.is_hard() || narrow.zone.is_hard())
            && let Some(sample) = narrow.sample(solver)
            && conditions.iter().any(|condition| condition.at(sample) == Truth::Known(false))
        {
            solver.tally.questions += 1;
            return Some(false);
        }
        for condition in conditions {
            if solver.satisfiable(atoms, &[condition.negated()]).ok()? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Whether one point of `narrow` shows at a glance that it is not inside this region.
    fn lacks_corner_of(&self, narrow: &Region) -> bool {
        let find = || corner(&narrow.zone.constraint.atoms, &narrow.leaves);
        let Some(corner) = narrow.corner.get_or_init(find) else { return false };
        let value_of = |var: Var| {
            Some(corner[*self.anchors.get(var.index as usize)?].clone()).filter(Value::is_concrete)
        };
        let mut atoms = self.zone.constraint.atoms.iter();
        atoms.any(|atom| atom.substitute(&value_of) == Truth::Known(false))
    }

    /// When a state of the same shape, whose variables are below `outer`, lies in this region.
    fn conditions(&self, leaves: &[Value], outer: u32, solver: &Solver) -> Option<Vec<Atom>> {
        if !self.has_sorts_for(leaves) {
            return None;
        }
        let value_of = |var: Var| match self.anchors.get(var.index as usize) {
            Some(&at) => Some(leaves[at].clone()),
            None => Some(var.at(outer + var.index).into()),
        };
        let mut atoms = Vec::new();
        for (own, other) in self.leaves.iter().zip(leaves) {
            Truth::equal(&own.substitute(&value_of), other).add_to(&mut atoms)?;
        }
        let constraint = &self.zone.constraint;
        for atom in &constraint.atoms {
            atom.substitute(&value_of).add_to(&mut atoms)?;
        }
        if constraint.variables == constraint.held {
            Some(atoms)
        } else {
            solver.exists(atoms, outer)
        }
    }

    /// One value for each held variable: evaluating there refutes most would-be coverers.
    fn sample(&self, solver: &mut Solver) -> Option<&[Value]> {
        let find = || solver.example(&self.zone.constraint.atoms, &self.bind(&self.leaves)).ok();
        self.zone.sample.get_or_init(find).as_deref()
    }
}

//! A constraint that many states share, so that none has to copy, hash or take it apart.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use hashbrown::DefaultHashBuilder;

use super::matrix::{Bound, Difference, Matrix};
use super::{Atom, Constraint, Relation, Sort, Value, Var};

/// A matrix for more variables than this costs more memory than it saves time.
const MOST_ROWS: u32 = 48;

/// Equal zones hash alike on all threads.
static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

#[derive(Debug)]
pub struct Zone {
    pub constraint: Constraint,
    hash: u64,
    differences: OnceLock<Differences>,
    /// A value for each held variable.
    pub(super) sample: OnceLock<Option<Vec<Value>>>,
}

/// The differences among a zone's held variables, laid out for quick comparison.
#[derive(Debug)]
pub(super) struct Differences {
    /// Row `i + 1` is held variable `i`.
    pub matrix: Option<Matrix>,
    /// Those that the constraint spells out, by row.
    pub bounds: Vec<(usize, usize, Bound)>,
    /// Whether they say all that the constraint does.
    pub is_exact: bool,
}

impl Zone {
    pub fn new(constraint: Constraint) -> Zone {
        let (differences, sample) = Default::default();
        Zone { hash: HASHER.hash_one(&constraint), constraint, differences, sample }
    }

    #[inline]
    pub(super) fn differences(&self) -> &Differences {
        self.differences.get_or_init(|| Differences::of(&self.constraint))
    }

    /// Whether it is beyond our own procedures.
    pub(super) fn is_hard(&self) -> bool {
        let Constraint { atoms, held, variables } = &self.constraint;
        variables > held || !atoms.iter().all(Atom::is_linear)
    }
}

impl Differences {
    fn of(constraint: &Constraint) -> Differences {
        let is_held = |var: Option<Var>| var.is_none_or(|var| var.index < constraint.held);
        let differences: Vec<Difference> = (constraint.atoms.iter().filter_map(Difference::of))
            .filter(|d| d.relation != Relation::NotEqual && is_held(d.plus) && is_held(d.minus))
            .collect();
        let row = |var: Option<Var>| var.map_or(0, |var| var.index as usize + 1);
        let bounds = differences.iter().flat_map(|d| d.bounds());
        let mut variables: Vec<Var> =
            (0..constraint.held).map(|index| Var { index, sort: Sort::Int }).collect();
        for var in differences.iter().flat_map(|d| [d.plus, d.minus]).flatten() {
            variables[var.index as usize] = var;
        }
        Differences {
            matrix: (constraint.held <= MOST_ROWS)
                .then(|| Matrix::close(&differences, variables.into_iter()))
                .flatten(),
            bounds: bounds.map(|(x, y, bound)| (row(x), row(y), bound)).collect(),
            is_exact: differences.len() == constraint.atoms.len(),
        }
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Zone) -> bool {
        self.hash == other.hash && self.constraint == other.constraint
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

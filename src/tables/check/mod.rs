//! Finds the gaps, overlaps and dead columns of a decision table, whatever file it came from.
//!
//! Each variable is an axis, and each cell a set of intervals on one axis, so a column is a box and
//! most questions are about boxes. A cell that is no such set gets an axis of its own, on which it
//! holds or not. Boxes may therefore show points that do not exist, but they miss none: every
//! point that is reported is first found by the evaluator.

mod axis;
mod example;
mod findings;
mod intervals;
mod probe;
mod search;
mod sheet;
mod space;

use std::sync::Arc;

use serde_json::Value as Json;

pub use findings::check;
pub use probe::probes;
pub use sheet::{Runs, of_book};

use crate::check::Verdict;

/// A table as pieces of a model's text.
#[derive(Clone, Default)]
pub struct Table {
    pub name: String,
    pub policy: Policy,
    /// What the file calls the policy, or else what sets these columns apart from others.
    pub subtitle: String,
    /// Whether it says what happens where no column applies.
    pub may_have_gaps: bool,
    /// Whether nothing leads to it, so that none of its columns is ever tried.
    pub is_cut_off: bool,
    pub variables: Vec<Variable>,
    /// Statements that bind the name of each variable that is no input.
    pub setup: Vec<String>,
    /// Conditions that the inputs meet.
    pub allowed: Vec<String>,
    /// What the variables are known to meet.
    pub domain: Vec<Cell>,
    pub outcome_type: String,
    /// In the order in which they win, if the policy has one.
    pub columns: Vec<Column>,
    /// Why the columns' cells may not say all about when they apply.
    pub doubt: Option<String>,
}

#[derive(Clone)]
pub struct Variable {
    /// What people call it.
    pub label: String,
    pub name: String,
    pub ty: String,
    /// Whether an example gives it.
    pub is_input: bool,
    /// Rewrites a value as the file would write it.
    pub written: Arc<dyn Fn(Json) -> Json + Send + Sync>,
}

impl Variable {
    /// An input whose values are written as the model writes them.
    pub fn plain(label: &str, name: &str, ty: &str) -> Variable {
        let [label, name, ty] = [label, name, ty].map(str::to_owned);
        Variable { label, name, ty, is_input: true, written: Arc::new(|json| json) }
    }
}

#[derive(Clone)]
pub struct Column {
    /// Its place in the file, from 1.
    pub number: usize,
    pub name: String,
    pub cells: Vec<Cell>,
    /// An expression.
    pub outcome: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cell {
    /// A statement on the variables, which has a path where the condition is true.
    pub statement: String,
    /// The condition as a reader knows it.
    pub text: String,
    pub holds: bool,
}

impl Cell {
    pub fn of(condition: &str, holds: bool) -> Cell {
        Cell { statement: format!("require {condition};"), text: condition.to_owned(), holds }
    }
}

/// What it means for several columns to apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// It is a mistake.
    Unique,
    /// It is a mistake unless they agree.
    #[default]
    Any,
    /// The first one wins.
    First,
    /// The same, but among columns that agree their order means nothing.
    Priority,
    /// They all count.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// No column applies.
    Gap,
    /// Two columns apply, and the policy forbids that.
    Overlap,
    /// The column never applies, or others always win.
    Unreachable,
    /// Without the column every outcome is the same.
    Redundant,
}

#[derive(Clone)]
pub struct Finding {
    pub kind: Kind,
    /// Indexes into [`Table::columns`].
    pub columns: Vec<usize>,
    /// The columns that make a dead one so.
    pub others: Vec<usize>,
    /// For a gap, conditions that together describe it.
    pub conditions: Vec<String>,
    /// A value for each input. A column that never applies has none.
    pub example: Option<Json>,
    /// Whether the column could apply, but no run from the start comes to that.
    pub is_by_runs: bool,
}

impl Finding {
    fn of(kind: Kind, columns: Vec<usize>) -> Finding {
        Finding {
            kind,
            columns,
            others: vec![],
            conditions: vec![],
            example: None,
            is_by_runs: false,
        }
    }
}

#[derive(Clone, Default)]
pub struct Checked {
    pub table: Table,
    pub findings: Vec<Finding>,
    /// The kinds of which there are more than were asked for.
    pub cut: Vec<Kind>,
    /// Why there may be findings that were missed.
    pub doubt: Option<String>,
    pub solver_calls: u64,
    /// How many findings of each kind there have been.
    counts: [usize; 4],
}

impl Checked {
    /// Keeps at most so many of a kind.
    fn add(&mut self, finding: Finding, most: usize) {
        let count = &mut self.counts[finding.kind as usize];
        *count += 1;
        if *count <= most {
            self.findings.push(finding);
        } else if *count == most + 1 {
            self.cut.push(finding.kind);
        }
    }

    fn sort(&mut self) {
        let numbers = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&at| self.table.columns[at].number))
        };
        self.findings.sort_by_cached_key(|finding| (finding.kind, numbers(&finding.columns)));
    }

    pub fn verdict(&self) -> Verdict {
        match (&self.findings[..], &self.doubt) {
            ([], None) => Verdict::Holds,
            ([], Some(_)) => Verdict::Inconclusive,
            _ => Verdict::Fails,
        }
    }
}

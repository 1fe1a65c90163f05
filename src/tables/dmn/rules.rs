//! A table's rules as `if` statements.

use itertools::Itertools;

use crate::tables::check::{Cell, Column};

const ANYTHING: &str = "true";

pub struct Rule {
    pub number: usize,
    /// A condition for each column.
    pub cells: Vec<String>,
    pub outcome: String,
}

impl Rule {
    pub fn numbered(number: usize) -> Rule {
        Rule { number, cells: Vec::new(), outcome: String::new() }
    }

    fn conditions(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| *cell != ANYTHING)
    }

    pub fn for_check(&self) -> Column {
        Column {
            number: self.number,
            name: format!("rule {}", self.number),
            cells: self.conditions().map(|cell| Cell::of(cell, true)).collect(),
            outcome: self.outcome.clone(),
        }
    }
}

/// The lines that run `give` on the outcome of each rule that matches.
pub fn written(rules: &[Rule], give: &dyn Fn(&str) -> String) -> Vec<String> {
    let line = |rule: &Rule| {
        let condition = rule.conditions().join(" && ");
        let condition = if condition.is_empty() { ANYTHING } else { &condition };
        format!("if {condition} {{ {} }} // rule {}", give(&rule.outcome), rule.number)
    };
    rules.iter().map(line).collect()
}

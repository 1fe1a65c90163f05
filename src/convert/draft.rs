//! Tables whose columns are known, but not yet their rows.

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::arrange::{Order, are_independent, is_total};
use crate::model::{Action, ActionId, Direction};
use crate::tables::{Book, Column, Kind, Row, Table, code};

/// A column with at most one label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Case {
    /// The action, its kind of row and the row's text; none for `tau`.
    pub label: Option<(ActionId, Kind, String)>,
    /// In the order in which they are tested, on the state before the step.
    pub conditions: Vec<(String, bool)>,
    pub updates: Vec<String>,
    /// The number of the next table.
    pub target: usize,
    /// The number of the rule or edge that it comes from.
    pub origin: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub declarations: Vec<String>,
    /// Each table's name and columns.
    pub tables: Vec<(String, Vec<Case>)>,
    /// Each table's location or state in the source, unless that was explored.
    pub locations: Vec<u32>,
}

impl Case {
    pub fn labelled(id: ActionId, action: &Action, text: String) -> Case {
        let kind = if action.direction == Direction::Input { Kind::Input } else { Kind::Output };
        Case { label: (id != ActionId::TAU).then_some((id, kind, text)), ..Case::default() }
    }

    fn is_input(&self) -> bool {
        matches!(self.label, Some((_, Kind::Input, _)))
    }
}

impl Draft {
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.tables.iter().flat_map(|(_, cases)| cases)
    }

    pub fn actions(&self) -> IndexSet<ActionId> {
        self.cases().filter_map(|case| Some(case.label.as_ref()?.0)).collect()
    }

    /// Adds empty tables, under names that a cell can hold and that differ in more than letter case.
    pub fn add_tables(&mut self, names: impl IntoIterator<Item = String>) {
        let mut taken: HashSet<_> =
            self.tables.iter().map(|(name, _)| name.to_lowercase()).collect();
        for name in names {
            let words = name.split(|c: char| c.is_whitespace() || c.is_control() || c == '`');
            let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            let name = if name.is_empty() { "Unnamed" } else { &name };
            let name = code::fresh(name, |name| taken.contains(&name.to_lowercase()));
            taken.insert(name.to_lowercase());
            self.tables.push((name, Vec::new()));
        }
    }

    /// Lowered, its rules are the cases in their order.
    pub fn book(&self) -> Book {
        Book {
            preamble: self
                .declarations
                .iter()
                .map(|text| Row::new(Kind::Declaration, text))
                .collect(),
            tables: (0..self.tables.len()).map(|index| self.table(index)).collect(),
        }
    }

    fn table(&self, index: usize) -> Table {
        let (name, cases) = &self.tables[index];
        let mut order = Order::default();
        let goto = |order: &mut Order, target: usize| order.row(Kind::Goto, &self.tables[target].0);
        let tests = cases.iter().flat_map(|case| &case.conditions).map(|(text, _)| &**text);
        let mut total: HashSet<&str> = tests.collect();
        total.retain(|text| is_total(text));
        let mut columns = Vec::new();
        if cases.iter().all(Case::is_input) {
            columns.push(vec![(order.row(Kind::Quiet, ""), true), (goto(&mut order, index), true)]);
        }
        for case in cases {
            let conditions = case.conditions.iter().map(|(text, _)| &**text);
            let conditions = order
                .rows(Kind::Condition, conditions, |a, b| total.contains(a) && total.contains(b));
            let mut marks: Vec<_> = conditions
                .into_iter()
                .zip(case.conditions.iter().map(|(_, holds)| *holds))
                .collect();
            let updates = case.updates.iter().map(String::as_str);
            let mut others = order.rows(Kind::Update, updates, are_independent);
            others.extend(case.label.iter().map(|(_, kind, text)| order.row(*kind, text)));
            others.push(goto(&mut order, case.target));
            marks.extend(others.into_iter().map(|row| (row, true)));
            columns.push(marks);
        }
        let (rows, places) = order.finish();
        let column = |mut marks: Vec<(usize, bool)>| {
            marks.iter_mut().for_each(|(row, _)| *row = places[*row]);
            marks.sort_unstable();
            Column { marks, ..Column::default() }
        };
        let columns = columns.into_iter().map(column).collect();
        Table { name: name.clone(), rows, columns, ..Table::default() }
    }
}

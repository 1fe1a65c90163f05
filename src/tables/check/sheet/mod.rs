//! A spreadsheet's tables as `table check` sees them. The columns that wait for the same inputs are
//! checked together, over every value of the variables and of the inputs' parameters.

mod column;
mod runs;
mod state;

use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

pub use runs::Runs;

use self::column::{Label, Reading};
use super::{Cell, Column, Table, Variable};
use crate::syntax::quoted;
use crate::tables::vocabulary::Vocabulary;
use crate::tables::{self, Book, Kind, code};

/// The declarations of a book that has been loaded, and its named tables or all.
pub fn of_book(book: &Book, names: &[String]) -> (String, Vec<Table>) {
    let vocabulary = Vocabulary::of(book.declarations()).unwrap_or_default();
    let (entered, mut tables) = (entered(book), Vec::new());
    for table in book.tables.iter().filter(|table| names.is_empty() || names.contains(&table.name))
    {
        let labels = table.rows.iter().map(Label::of).collect_vec();
        let mut groups = IndexMap::<Vec<&str>, Vec<usize>>::new();
        for (at, column) in table.columns.iter().enumerate() {
            let inputs =
                column.marks.iter().filter(|(row, _)| table.rows[*row].kind == Kind::Input);
            let actions = inputs.flat_map(|(row, _)| &labels[*row]).map(|label| &*label.action);
            groups.entry(actions.sorted().collect()).or_default().push(at);
        }
        for (inputs, columns) in &groups {
            let group = Group::new(&vocabulary, table, &labels, columns);
            // A table that takes inputs may well have nothing to do of its own accord.
            let may_have_gaps = inputs.is_empty() && groups.len() > 1;
            let subtitle = match inputs.is_empty() {
                true => "no input".to_owned(),
                false => inputs.iter().map(|action| format!("?{action}")).join(" "),
            };
            let is_cut_off = !entered.contains(&*table.name);
            tables.push(Table {
                subtitle,
                may_have_gaps,
                is_cut_off,
                ..group.table(book, columns)
            });
        }
    }
    (state::declarations(book, &vocabulary), tables)
}

/// The tables to which some chain of `goto`s leads from the first.
fn entered(book: &Book) -> IndexSet<&str> {
    let tables: HashMap<&str, _> = book.tables.iter().map(|table| (&*table.name, table)).collect();
    let (mut entered, mut next) = (IndexSet::from([&*book.tables[0].name]), 0);
    while let Some(table) = entered.get_index(next).map(|name| tables[name]) {
        let rows = table.columns.iter().flat_map(|column| table.marked(column));
        entered.extend(rows.filter(|(row, _)| row.kind == Kind::Goto).map(|(row, _)| &*row.text));
        next += 1;
    }
    entered
}

/// What the columns that wait for the same inputs share.
struct Group<'a> {
    vocabulary: &'a Vocabulary,
    table: &'a tables::Table,
    /// For each row, its action if it has one.
    labels: &'a [Option<Label>],
    /// The name and type of each parameter of the inputs, in the order of the actions' names.
    parameters: IndexMap<String, String>,
    /// The rows that are part of any of the columns.
    rows: Vec<usize>,
}

impl<'a> Group<'a> {
    fn new(
        vocabulary: &'a Vocabulary,
        table: &'a tables::Table,
        labels: &'a [Option<Label>],
        columns: &[usize],
    ) -> Self {
        let marks = columns.iter().flat_map(|&at| &table.columns[at].marks);
        let rows = marks.map(|(row, _)| *row).unique().sorted().collect_vec();
        let mut group = Group { vocabulary, table, labels, parameters: IndexMap::new(), rows };
        let taken = group.bound_names();
        for (_, label) in group.inputs(&table.columns[columns[0]]) {
            for (at, (name, ty)) in vocabulary.parameters(&label.action).iter().enumerate() {
                let written =
                    label.arguments.get(at).and_then(|argument| argument.new_name(vocabulary));
                let is_taken = |name: &str| {
                    vocabulary.is_value(name)
                        || taken.contains(name)
                        || group.parameters.contains_key(name)
                };
                let name = code::fresh(written.unwrap_or(&name.to_lowercase()), is_taken);
                group.parameters.insert(name, ty.clone());
            }
        }
        group
    }

    /// The names that something other than an input's plain argument may bind.
    fn bound_names(&self) -> HashSet<String> {
        let mut names = HashSet::new();
        for &at in &self.rows {
            let row = &self.table.rows[at];
            if let Some(label) = &self.labels[at] {
                names.extend(label.binders(row.kind, self.vocabulary));
            } else if let (Kind::Condition, Ok(parsed)) = (row.kind, code::expression(&row.text)) {
                names.extend(self.vocabulary.bound_by(&parsed, &row.text));
            }
        }
        let inputs = self.rows.iter().filter(|&&at| self.table.rows[at].kind == Kind::Input);
        let everywhere = |name: &String| {
            let mut labels = inputs.clone().flat_map(|&at| &self.labels[at]);
            labels.all(|label| label.arguments.iter().any(|own| own.text == *name))
        };
        names.retain(|name| inputs.clone().next().is_none() || !everywhere(name));
        names
    }

    /// A column's inputs with their rows, in the order of their names.
    fn inputs(&self, column: &tables::Column) -> Vec<(usize, &'a Label)> {
        let rows = column.marks.iter().filter(|(row, _)| self.table.rows[*row].kind == Kind::Input);
        let labels = rows.filter_map(|&(row, _)| Some((row, self.labels[row].as_ref()?)));
        labels.sorted_by_key(|(_, label)| &label.action).collect()
    }

    fn stateless(&self, text: &str) -> String {
        state::stateless(text, self.vocabulary, &format!("{:?}", self.table.name))
    }

    /// The variables that a text reads.
    fn state_in<'t>(&'t self, text: &'t str) -> impl Iterator<Item = &'t str> {
        self.vocabulary.state_in(text).into_iter().filter(|name| *name != code::LOCATION)
    }

    fn table(&self, book: &Book, columns: &[usize]) -> Table {
        let rows =
            self.rows.iter().map(|&at| &self.table.rows[at]).filter(|row| row.kind < Kind::Quiet);
        let mut state: IndexSet<&str> = rows.flat_map(|row| self.state_in(&row.text)).collect();
        let limits = book.declarations().filter_map(|row| limit(&row.text)).collect_vec();
        state.extend(limits.iter().flat_map(|limit| self.state_in(limit)));
        let variables = state.iter().map(|&name| (name, &self.vocabulary.variables[name]));
        let variables = variables.chain(self.parameters.iter().map(|(name, ty)| (&**name, ty)));
        let mut reading = Reading::new(self);
        let column = |&at: &usize| {
            let own = &self.table.columns[at];
            let title =
                if own.title.is_empty() { String::new() } else { format!(", {}", own.title) };
            let name = format!("rule {} (cell {}{title})", at + 1, own.cell);
            let (cells, outcome) = reading.column(own);
            Column { number: at + 1, name, cells, outcome }
        };
        Table {
            name: self.table.name.clone(),
            variables: variables
                .map(|(name, ty)| Variable::plain(name, &quoted(name), ty))
                .collect(),
            domain: limits.iter().map(|limit| Cell::of(&self.stateless(limit), true)).collect(),
            columns: columns.iter().map(column).collect(),
            outcome_type: reading.outcome_type(),
            doubt: reading.doubt,
            ..Table::default()
        }
    }
}

/// The condition of an invariant or a bound, outside which no column is ever tried.
fn limit(declaration: &str) -> Option<&str> {
    match code::first_word(declaration) {
        "invariant" => {
            let colon = code::nesting(declaration).find(|(symbol, ..)| *symbol == ":")?;
            Some(declaration[colon.1.end..].trim())
        }
        "bound" => Some(declaration["bound".len()..].trim()),
        _ => None,
    }
}

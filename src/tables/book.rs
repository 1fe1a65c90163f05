//! The tables of one file, whatever its format.

use super::{Mistake, code};
use crate::syntax::code::SYNTAX;
use crate::syntax::tree::{BehaviourKind, Label};
use crate::syntax::{Cell, FileId, parse_behaviour};

#[derive(Clone, Debug, Default)]
pub struct Book {
    /// The declarations and notes that stand outside the tables.
    pub preamble: Vec<Row>,
    /// The first is the start.
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub cell: Cell,
    pub rows: Vec<Row>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub kind: Kind,
    /// As a model writes it, without a last `;`. For a `goto` it is the table's name.
    pub text: String,
    pub cell: Cell,
}

/// In the order of a table's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Declaration,
    /// A title, a comment, or a row that no column uses.
    Note,
    Input,
    Condition,
    Output,
    /// Any statement without a block.
    Update,
    Quiet,
    Goto,
    Stop,
}

/// One rule.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// What stands above it, unless that is only its number.
    pub title: String,
    /// Its cell in the table's first row.
    pub cell: Cell,
    /// The rows that are part of it, top to bottom. The flag is false for a condition's `F`.
    pub marks: Vec<(usize, bool)>,
}

impl Book {
    pub fn declarations(&self) -> impl Iterator<Item = &Row> {
        self.preamble.iter().filter(|row| row.kind == Kind::Declaration)
    }
}

impl Table {
    /// The first cell of its first row.
    pub fn stub(&self) -> String {
        format!("table {}", spelt(&self.name))
    }

    pub fn marked<'a>(&'a self, column: &'a Column) -> impl Iterator<Item = (&'a Row, bool)> {
        column.marks.iter().map(|&(row, holds)| (&self.rows[row], holds))
    }

    /// For each row, the entry of each column.
    pub fn entries(&self) -> Vec<Vec<&'static str>> {
        let blanks = self.rows.iter().map(|row| vec![row.kind.entry(None); self.columns.len()]);
        let mut entries: Vec<_> = blanks.collect();
        for (index, column) in self.columns.iter().enumerate() {
            for &(row, holds) in &column.marks {
                entries[row][index] = self.rows[row].kind.entry(Some(holds));
            }
        }
        entries
    }
}

impl Column {
    /// Its cell in a row.
    pub fn entry(&self, row: &Row) -> Cell {
        Cell { column: self.cell.column, ..row.cell.clone() }
    }
}

impl Kind {
    fn entry(self, mark: Option<bool>) -> &'static str {
        match (self, mark) {
            (Kind::Input | Kind::Condition, Some(true)) => "T",
            (Kind::Input, _) | (Kind::Condition, Some(false)) => "F",
            (Kind::Condition, None) => "-",
            (_, Some(_)) => "X",
            (_, None) => "",
        }
    }
}

impl Row {
    /// A row that no file holds yet.
    pub fn new(kind: Kind, text: impl Into<String>) -> Row {
        let text = text.into();
        Row { kind, cell: Cell { text: text.as_str().into(), ..Cell::default() }, text }
    }

    /// The action of an input's or output's row. Its spans are ranges of the row's text.
    pub fn label(&self) -> Result<Label, Mistake> {
        let parsed = parse_behaviour(&self.text, FileId::default());
        match *parsed.map_err(|error| Mistake::parsing(&self.cell, &self.text, error))?.kind {
            BehaviourKind::Label(label) if label.guard.is_none() => Ok(label),
            _ => {
                let hint =
                    "write one action, as in `?coin(money)`, and give conditions their own rows";
                Err(Mistake::at(&self.cell, SYNTAX, "this is not an action", hint))
            }
        }
    }

    /// Its first cell as a table shows it.
    pub fn stub(&self) -> String {
        let text = &self.text;
        match self.kind {
            Kind::Declaration | Kind::Note | Kind::Condition => text.clone(),
            Kind::Input => format!("?{text}"),
            Kind::Output => format!("!{text}"),
            Kind::Update => match code::assignment(text) {
                Some((place, value)) => format!("{place} := {value}"),
                None => text.clone(),
            },
            Kind::Quiet => "quiet".to_owned(),
            Kind::Goto => format!("goto {}", spelt(text)),
            Kind::Stop => "stop".to_owned(),
        }
    }
}

/// A table's name, in backticks if it starts with a symbol.
fn spelt(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    if is_word { name.to_owned() } else { format!("`{name}`") }
}

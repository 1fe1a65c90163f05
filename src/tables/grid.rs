//! Cells of text, as every format of table file gives them.

use std::sync::Arc;

use crate::syntax::{Cell, Diagnostic, Span};

/// A worksheet, a CSV file or one table of a Markdown file.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub name: Option<Arc<str>>,
    pub lines: Vec<Line>,
}

/// A row that is not empty.
#[derive(Clone, Debug)]
pub struct Line {
    pub row: u32,
    /// The column and the trimmed text of each cell that is not empty, left to right.
    pub cells: Vec<(u32, String)>,
    /// Whether the first ends at a bare `||`, which is an empty cell unless it is an operator.
    pub has_bars: bool,
}

impl Sheet {
    /// Cells must come row by row.
    pub fn add(&mut self, row: u32, column: u32, text: &str) {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}');
        if text.is_empty() {
            return;
        }
        match self.lines.last_mut().filter(|line| line.row == row) {
            Some(line) => line.cells.push((column, text.to_owned())),
            None => self.lines.push(Line {
                row,
                cells: vec![(column, text.to_owned())],
                has_bars: false,
            }),
        }
    }

    pub fn cell(&self, row: u32, column: u32, text: &str) -> Cell {
        Cell { sheet: self.name.clone(), row, column, text: text.into() }
    }
}

/// What an entry says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    True,
    Cross,
    /// A spelling of either `T` or `X`.
    Yes,
    False,
    Dash,
}

impl Mark {
    pub fn of(entry: &str) -> Option<Mark> {
        Some(match &*entry.to_lowercase() {
            "t" => Mark::True,
            "x" | "×" => Mark::Cross,
            "y" | "yes" | "true" | "✓" | "✔" => Mark::Yes,
            "f" | "n" | "no" | "false" => Mark::False,
            "-" | "–" | "—" | "−" => Mark::Dash,
            _ => return None,
        })
    }
}

pub fn is_mark(entry: &str) -> bool {
    Mark::of(entry).is_some()
}

/// What is wrong with a cell, or with the whole file.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub cell: Option<Cell>,
    /// Its span is a range of the cell's text; an empty one stands for all of it.
    pub diagnostic: Box<Diagnostic>,
}

impl Mistake {
    pub fn at(
        cell: &Cell,
        code: &'static str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Mistake {
        Mistake { cell: Some(cell.clone()), ..Mistake::in_file(code, message, hint) }
    }

    pub fn in_file(
        code: &'static str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Mistake {
        let diagnostic = Diagnostic::new(code, Span::default(), message, hint).into();
        Mistake { cell: None, diagnostic }
    }

    /// The parser's complaint about what was made of a cell's text.
    pub(super) fn parsing(cell: &Cell, text: &str, diagnostic: Diagnostic) -> Mistake {
        let cell = Some(Cell { text: text.into(), ..cell.clone() });
        Mistake { cell, diagnostic: diagnostic.into() }
    }
}

//! Source files, places in them, and errors that point at those places.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// Where reading and checking stop. Each hint searches all names, so a file full of mistakes would
/// take quadratic time.
pub const MAX_MISTAKES: usize = 50;

/// A file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

/// A mistake in a model, with its place and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    pub hint: String,
}

impl Diagnostic {
    pub fn new(
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Diagnostic { code, message: message.into(), span, hint: hint.into() }
    }
}

/// A cell of a spreadsheet. Rows and columns count from 1.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub sheet: Option<Arc<str>>,
    pub row: u32,
    pub column: u32,
    pub text: Arc<str>,
}

impl Cell {
    /// Its column as a spreadsheet names it.
    pub fn letters(&self) -> String {
        let (mut letters, mut rest) = (String::new(), self.column);
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        letters
    }
}

/// `D9` or `Sheet!D9`.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.sheet.iter().try_for_each(|sheet| write!(f, "{sheet}!"))?;
        write!(f, "{}{}", self.letters(), self.row)
    }
}

/// Every text that a model was read from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<(String, String)>,
    /// For a text that was made from cells: the byte at which each cell's part of it begins.
    origins: HashMap<FileId, Vec<(u32, Cell)>>,
}

impl Sources {
    pub fn add(&mut self, name: String, text: String) -> FileId {
        self.files.push((name, text));
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds a text that stands for a spreadsheet, so that places in it are given as cells.
    pub fn add_derived(&mut self, name: String, text: String, origins: Vec<(u32, Cell)>) -> FileId {
        let file = self.add(name, text);
        self.origins.insert(file, origins);
        file
    }

    /// The cell from which the start of a span was made.
    pub fn cell(&self, span: Span) -> Option<&Cell> {
        let origins = self.origins.get(&span.file)?;
        let after = origins.partition_point(|(start, _)| *start <= span.start);
        origins.get(after.saturating_sub(1)).map(|(_, cell)| cell)
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].0
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].1
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[span.start as usize..span.end as usize]
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        if let Some(cell) = self.cell(span) {
            return cell.row as usize;
        }
        self.text(span.file)[..span.start as usize].matches('\n').count() + 1
    }

    /// The character of its line at which a span starts, counted from 1.
    pub fn column(&self, span: Span) -> usize {
        if let Some(cell) = self.cell(span) {
            return cell.column as usize;
        }
        let before = &self.text(span.file)[..span.start as usize];
        before.chars().rev().take_while(|&c| c != '\n').count() + 1
    }

    /// `file:line`, or `file, cell D9`.
    pub fn place(&self, span: Span) -> String {
        match self.cell(span) {
            Some(cell) => format!("{}, cell {cell}", self.name(span.file)),
            None => format!("{}:{}", self.name(span.file), self.line(span)),
        }
    }
}

//! Files of decision tables.

mod csv;
mod markdown;
mod workbook;
mod xlsx;

use crate::syntax::code;
use crate::tables::{Book, Mistake, Table};

const MOST_CELLS: usize = 50_000_000;
const MOST_SHEET_RULES: usize = 16_383;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GridFormat {
    Csv,
    Markdown,
    Xlsx,
}

impl GridFormat {
    /// The format of an extension in lower case.
    pub fn named(extension: &str) -> Option<GridFormat> {
        match extension {
            "csv" => Some(GridFormat::Csv),
            "md" => Some(GridFormat::Markdown),
            "xlsx" => Some(GridFormat::Xlsx),
            _ => None,
        }
    }

    pub fn read(self, bytes: &[u8]) -> Result<Book, Mistake> {
        match self {
            GridFormat::Csv => csv::read(&text(bytes)?),
            GridFormat::Markdown => Book::read(&markdown::read(&text(bytes)?)?, false),
            GridFormat::Xlsx => Book::read(&xlsx::read(bytes)?, false),
        }
    }

    pub fn write(self, book: &Book) -> Result<Vec<u8>, String> {
        let widest = book.tables.iter().map(|table| table.columns.len()).max().unwrap_or(0);
        // Every line of a CSV file has as many cells.
        let width =
            |table: &Table| if self == GridFormat::Csv { widest } else { table.columns.len() };
        if book.tables.iter().map(|table| table.rows.len() * width(table)).sum::<usize>()
            > MOST_CELLS
        {
            return Err(format!("it would have over {} million cells", MOST_CELLS / 1_000_000));
        }
        match self {
            GridFormat::Csv => Ok(csv::write(book).into_bytes()),
            GridFormat::Markdown => Ok(markdown::write(book).into_bytes()),
            GridFormat::Xlsx if widest > MOST_SHEET_RULES => {
                Err(format!("a sheet holds {MOST_SHEET_RULES} rules, but a table has {widest}"))
            }
            GridFormat::Xlsx => workbook::write(book).map_err(|error| error.to_string()),
        }
    }
}

fn text(bytes: &[u8]) -> Result<String, Mistake> {
    super::decode(bytes).map_err(|line| {
        let hint = "save the file with the encoding UTF-8, which a spreadsheet calls \"CSV UTF-8\"";
        Mistake::in_file(code::UNREADABLE, format!("line {line} is not UTF-8 text"), hint)
    })
}

/// What stands above each column: its title, or else its number.
fn headings(table: &Table) -> impl Iterator<Item = String> {
    let heading = |(number, title): (usize, &String)| match title.is_empty() {
        true => number.to_string(),
        false => title.clone(),
    };
    (1..).zip(table.columns.iter().map(|column| &column.title)).map(heading)
}

//! A sheet's lines, each split into its stub and its entries.

use super::grid::Mark;
use super::{Line, Sheet, code};
use crate::syntax::Cell;

/// The titles, in the singular, of a column that is there for people.
const REMARKS: [&str; 6] =
    ["remark", "comment", "note", "description", "annotation", "explanation"];
const MOST_REMARKS: usize = 16;

pub struct Stubbed<'a> {
    pub stub: Cell,
    pub entries: Vec<&'a (u32, String)>,
    /// The cell after a bare `||` that ends the stub.
    pub after_bars: Option<&'a (u32, String)>,
}

impl Stubbed<'_> {
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.entries.iter().filter_map(|(_, entry)| Mark::of(entry))
    }

    pub fn has_marks(&self) -> bool {
        self.marks().any(|mark| mark != Mark::Dash)
    }

    /// The first word in lower case, and the rest.
    pub fn words(&self) -> (String, &str) {
        let word = code::first_word(&self.stub.text);
        (word.to_lowercase(), self.stub.text[word.len()..].trim())
    }

    /// What follows the keyword, if that can be a table's name.
    pub fn name_after(&self, keyword: &str) -> Option<&str> {
        let (word, name) = self.words();
        let is_name = name.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '`' | '_'));
        (word == keyword && is_name).then_some(name.trim_matches('`'))
    }

    /// A variable may be called `table` too.
    pub fn table_name(&self) -> Option<&str> {
        let is_condition =
            |name: &&str| self.has_marks() && matches!(code::first_word(name), "in" | "is");
        self.name_after("table").filter(|name| !is_condition(name))
    }

    pub fn entry(&self, (column, text): &(u32, String)) -> Cell {
        Cell { column: *column, text: text.as_str().into(), ..self.stub.clone() }
    }
}

/// The stubs are in the column of the last `table` row, so a table need not start at the left.
pub fn stubbed(sheet: &Sheet) -> Vec<Stubbed<'_>> {
    let mut stubs = None;
    let mut lines = Vec::new();
    for Line { row, cells, has_bars } in &sheet.lines {
        let (column, text) = &cells[0];
        let entries = cells[1..].iter().collect();
        let after_bars = cells.get(1).filter(|(own, _)| *has_bars && *own == column + 2);
        let mut line = Stubbed { stub: sheet.cell(*row, *column, text), entries, after_bars };
        if line.table_name().is_some() {
            stubs = Some(*column);
        } else if let Some(stubs) = stubs.filter(|stubs| stubs < column) {
            let (stub, entries) = (sheet.cell(*row, stubs, ""), cells.iter().collect());
            line = Stubbed { stub, entries, after_bars: None };
        }
        lines.push(line);
    }
    lines.chunk_by_mut(|_, next| next.table_name().is_none()).for_each(drop_remarks);
    lines.retain(|line| !line.stub.text.is_empty() || !line.entries.is_empty());
    lines
}

/// A rule may be called "Comment" too, so a column of remarks must hold more prose than marks.
fn drop_remarks(table: &mut [Stubbed]) {
    let is_title = |text: &str| REMARKS.contains(&text.to_lowercase().trim_end_matches([':', 's']));
    let is_prose = |column: &u32| {
        let cells = table.iter().flat_map(|line| &line.entries).filter(|(at, _)| at == column);
        let weights = cells.map(|(_, text)| match Mark::of(text) {
            None => i64::from(!is_title(text)),
            Some(mark) => -i64::from(mark != Mark::Dash),
        });
        weights.sum::<i64>() > 0
    };
    let titles = table.iter().take(2).flat_map(|line| &line.entries);
    let titled = titles.filter(|(_, text)| is_title(text)).map(|(column, _)| *column);
    let remarks: Vec<u32> = titled.take(MOST_REMARKS).filter(is_prose).collect();
    table.iter_mut().for_each(|line| line.entries.retain(|(at, _)| !remarks.contains(at)));
}

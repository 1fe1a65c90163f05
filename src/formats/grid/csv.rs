//! Tables as values between commas, semicolons or tabs.

use crate::tables::{Book, Line, Mistake, Sheet, code, is_mark};

/// What makes a spreadsheet take a cell for a formula.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// The separator is the one that gives the most entries.
pub fn read(text: &str) -> Result<Book, Mistake> {
    let entries = |(sheet, _): &(Sheet, u8)| {
        let entries = sheet.lines.iter().flat_map(|line| &line.cells[1..]);
        entries.filter(|(_, entry)| is_mark(entry)).count()
    };
    let separators =
        b"|\t;,".iter().filter(|byte| **byte == b',' || text.as_bytes().contains(byte));
    let readings = separators.map(|&separator| (cells(text, separator), separator));
    let (mut sheet, separator) = readings.max_by_key(entries).unwrap_or_default();
    sheet.lines.iter_mut().for_each(|line| mend(line, separator));
    Book::read(&[sheet], separator == b';')
}

fn cells(text: &str, separator: u8) -> Sheet {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let (mut sheet, mut row) = (Sheet::default(), 0);
    // Text from memory gives no errors.
    for record in builder.from_reader(text.as_bytes()).into_records().flatten() {
        // The reader skips empty lines, which a spreadsheet counts.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        row +=
            1 + text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count() as u32;
        for (column, field) in (1..).zip(&record) {
            sheet.add(row, column, unguarded(field.trim()));
        }
    }
    sheet
}

/// Without the apostrophe that keeps it from being a formula, and the quotes that a space before
/// them has hidden from the reader.
fn unguarded(field: &str) -> &str {
    let inner = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let field = inner.filter(|inner| !inner.contains('"')).unwrap_or(field);
    field.strip_prefix('\'').filter(|rest| *rest == "-" || is_formula(rest)).unwrap_or(field)
}

/// Joins again a stub that was typed without quotes and has the separator inside its brackets.
fn mend(line: &mut Line, separator: u8) {
    let mut stub = String::new();
    for (index, (_, text)) in line.cells.iter().enumerate().take(100) {
        if index > 0 {
            stub.extend([char::from(separator), ' ']);
        }
        stub += text;
        if code::nesting(&stub).last().is_none_or(|(.., depth)| depth <= 0) {
            line.cells.drain(1..=index);
            line.cells[0].1 = stub;
            line.cells[1..].iter_mut().for_each(|(column, _)| *column -= index as u32);
            return;
        }
    }
}

pub fn write(book: &Book) -> String {
    let width = book.tables.iter().map(|table| table.columns.len()).max().unwrap_or(0).max(1);
    let mut text = String::new();
    let mut line = |stub: &str, entries: &[&str]| {
        put(stub, &mut text);
        for entry in entries {
            text.push(',');
            put(entry, &mut text);
        }
        text.extend(std::iter::repeat_n(',', width - entries.len()).chain(['\n']));
    };
    book.preamble.iter().for_each(|row| line(&row.stub(), &[]));
    for (index, table) in book.tables.iter().enumerate() {
        if index > 0 || !book.preamble.is_empty() {
            line("", &[]);
        }
        let titles: Vec<&str> = table.columns.iter().map(|column| &*column.title).collect();
        line(&table.stub(), &titles);
        for (row, entries) in table.rows.iter().zip(table.entries()) {
            line(&row.stub(), &entries);
        }
    }
    text
}

/// Quotes hold any separator, as a spreadsheet that splits at another could find a formula after it.
fn put(cell: &str, text: &mut String) {
    let guard = if is_formula(cell) { "'" } else { "" };
    if cell.contains([',', ';', '\t', '|', '"', '\n', '\r']) {
        text.extend(["\"", guard, &cell.replace('"', "\"\""), "\""]);
    } else {
        text.extend([guard, cell]);
    }
}

/// Apostrophes before a formula get one more too, so that reading can always take one off.
fn is_formula(cell: &str) -> bool {
    cell != "-" && cell.trim_start_matches('\'').starts_with(FORMULA)
}

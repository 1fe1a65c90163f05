//! Tables as values between commas, semicolons or tabs.

use crate::tables::{Book, Line, Mistake, Sheet, code, is_mark};

/// What makes a spreadsheet take a cell for a formula.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];
/// How many separators a stub without quotes may hold.
const MOST_MENDED: usize = 100;

/// The separator is the one that gives the most entries.
pub fn read(text: &str) -> Result<Book, Mistake> {
    let entries = |((sheet, _), _): &((Sheet, _), u8)| {
        let entries = sheet.lines.iter().flat_map(|line| &line.cells[1..]);
        entries.filter(|(_, entry)| is_mark(entry)).count()
    };
    let separators =
        b"|\t;,".iter().filter(|byte| **byte == b',' || text.as_bytes().contains(byte));
    let readings = separators.map(|&separator| (cells(text, separator), separator));
    let ((mut sheet, typed), separator) = readings.max_by_key(entries).unwrap_or_default();
    sheet.lines.iter_mut().zip(typed).for_each(|(line, typed)| mend(line, typed, separator));
    Book::read(&[sheet], separator == b';')
}

/// The sheet, and each of its lines as it was typed.
fn cells(text: &str, separator: u8) -> (Sheet, Vec<&str>) {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let (mut sheet, mut lines, mut row, mut end) = (Sheet::default(), Vec::new(), 0, 0);
    // Text from memory gives no errors.
    while let Ok(true) = reader.read_record(&mut record) {
        let start = std::mem::replace(&mut end, reader.position().byte() as usize);
        let typed = text.get(start..end).unwrap_or_default();
        // The reader skips empty lines, which a spreadsheet counts.
        row += 1 + typed.bytes().take_while(|byte| *byte == b'\n').count() as u32;
        for (column, field) in (1..).zip(&record) {
            sheet.add(row, column, unguarded(field.trim()));
        }
        lines.resize(sheet.lines.len(), typed);
    }
    (sheet, lines)
}

/// Without the apostrophe that keeps it from being a formula, and the quotes that a space before
/// them has hidden from the reader.
fn unguarded(field: &str) -> &str {
    let inner = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let field = inner.filter(|inner| !inner.contains('"')).unwrap_or(field);
    field.strip_prefix('\'').filter(|rest| *rest == "-" || is_formula(rest)).unwrap_or(field)
}

/// A stub that was typed without quotes ends at the first separator outside its brackets.
fn mend(line: &mut Line, typed: &str, separator: u8) {
    let typed = typed.trim_start_matches(|c: char| c == separator.into() || c.is_whitespace());
    if typed.starts_with('"') {
        return;
    }
    let ends = typed.match_indices(char::from(separator)).map(|(at, _)| at).chain([typed.len()]);
    let is_closed = |(_, end): &(usize, usize)| {
        code::nesting(&typed[..*end]).last().is_none_or(|(.., depth)| depth <= 0)
    };
    let Some((inside, end)) = ends.take(MOST_MENDED).enumerate().find(is_closed) else { return };
    let ((stub, rest), first) = (typed.split_at(end), line.cells[0].0);
    if inside > 0 {
        let entries = cells(rest, separator).0.lines.into_iter().flat_map(|rest| rest.cells);
        line.cells = vec![(first, unguarded(stub.trim()).to_owned())];
        line.cells.extend(entries.map(|(column, entry)| (first + column - 1, entry)));
    }
    line.has_bars = rest.starts_with("||");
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

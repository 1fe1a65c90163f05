//! Writing a workbook that people can work with. Every cell is a string, and so never a formula.

use hashbrown::HashMap;
use rust_xlsxwriter::{
    Color, Format, FormatAlign, FormatBorder, FormatUnderline, Url, Workbook, Worksheet, XlsxError,
};

use super::headings;
use crate::tables::{Book, Kind, Row, Table};

/// A sheet holds at most 65,530 links.
const ROWS_PER_SHEET: u32 = 60_000;
/// Widths, in characters.
const STUB_WIDTHS: (usize, usize) = (18, 64);
const ENTRY_WIDTHS: (usize, usize) = (3, 16);
const DECLARATION_WIDTHS: (usize, usize) = (30, 110);
const LINE_HEIGHT: f64 = 15.0;

const HEADING: Color = Color::RGB(0x1F3864);
const CONDITIONS: Color = Color::RGB(0xDDEBF7);
const ACTIONS: Color = Color::RGB(0xFFF2CC);
const JUMPS: Color = Color::RGB(0xEDEDED);
const FAINT: Color = Color::RGB(0x8C8C8C);
const LINK: Color = Color::RGB(0x0563C1);

/// Each table's sheet and first row.
type Places<'a> = HashMap<&'a str, (usize, u32)>;

pub fn write(book: &Book) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    if !book.preamble.is_empty() {
        preamble(workbook.add_worksheet().set_name("Declarations")?, &book.preamble)?;
    }
    let places = places(&book.tables);
    let sheets = book.tables.chunk_by(|a, b| places[&*a.name].0 == places[&*b.name].0);
    for (number, tables) in sheets.enumerate() {
        let sheet = workbook.add_worksheet().set_name(sheet_name(number))?;
        let stub_width = set_up(sheet.set_active(number == 0), tables)?;
        let mut pen = Pen { sheet, places: &places, stub_width };
        tables.iter().try_for_each(|table| pen.table(table))?;
    }
    workbook.save_to_buffer()
}

fn sheet_name(number: usize) -> String {
    if number == 0 { "Tables".to_owned() } else { format!("Tables{}", number + 1) }
}

fn places(tables: &[Table]) -> Places<'_> {
    let (mut places, mut sheet, mut row) = (Places::new(), 0, 0);
    for table in tables {
        let height = table.rows.len() as u32 + 2;
        if row > 0 && row + height > ROWS_PER_SHEET {
            (sheet, row) = (sheet + 1, 0);
        }
        places.insert(&table.name, (sheet, row));
        row += height;
    }
    places
}

fn width(texts: impl Iterator<Item = String>, (least, most): (usize, usize)) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0).clamp(least, most) + 2
}

/// Makes a row high enough for a text that wraps.
fn fit(sheet: &mut Worksheet, row: u32, text: &str, width: usize) -> Result<(), XlsxError> {
    let lines = text.chars().count().div_ceil(width);
    if lines > 1 {
        sheet.set_row_height(row, (lines as f64 * LINE_HEIGHT).min(400.0))?;
    }
    Ok(())
}

fn preamble(sheet: &mut Worksheet, rows: &[Row]) -> Result<(), XlsxError> {
    let width = width(rows.iter().map(Row::stub), DECLARATION_WIDTHS);
    sheet
        .set_screen_gridlines(false)
        .set_print_fit_to_pages(1, 0)
        .set_column_width(0, width as f64)?;
    for (at, row) in (0..).zip(rows) {
        let format = match row.kind {
            Kind::Note => ruled().set_italic(),
            _ => ruled().set_background_color(JUMPS),
        };
        sheet.write_string_with_format(at, 0, row.stub(), &format)?;
        fit(sheet, at, &row.text, width)?;
    }
    Ok(())
}

/// Gives the width of the stubs.
fn set_up(sheet: &mut Worksheet, tables: &[Table]) -> Result<usize, XlsxError> {
    let stubs =
        tables.iter().flat_map(|table| table.rows.iter().map(Row::stub).chain([table.stub()]));
    let stub_width = width(stubs, STUB_WIDTHS);
    let entry_width = width(tables.iter().flat_map(headings), ENTRY_WIDTHS);
    let columns = tables.iter().map(|table| table.columns.len()).max().unwrap_or(0).max(1);
    let columns = u16::try_from(columns).map_err(|_| XlsxError::RowColumnLimitError)?;
    sheet.set_column_width(0, stub_width as f64)?.set_column_range_width(
        1,
        columns,
        entry_width as f64,
    )?;
    sheet.set_freeze_panes(u32::from(tables.len() == 1), 1)?.set_screen_gridlines(false);
    if stub_width + entry_width * usize::from(columns) > 90 {
        sheet.set_landscape();
    }
    sheet.set_repeat_columns(0, 0)?.set_print_fit_to_pages(columns.div_ceil(30), 0);
    Ok(stub_width)
}

/// Its number format is text, so that editing a cell does not make it a formula either.
fn ruled() -> Format {
    let format =
        Format::new().set_num_format("@").set_text_wrap().set_align(FormatAlign::VerticalCenter);
    format.set_border(FormatBorder::Thin).set_border_color(Color::RGB(0xBFBFBF))
}

/// The colour of a row's part of the table.
fn part(kind: Kind) -> Option<Color> {
    match kind {
        Kind::Declaration | Kind::Note => None,
        Kind::Input | Kind::Condition => Some(CONDITIONS),
        Kind::Output | Kind::Update | Kind::Quiet => Some(ACTIONS),
        Kind::Goto | Kind::Stop => Some(JUMPS),
    }
}

struct Pen<'a> {
    sheet: &'a mut Worksheet,
    places: &'a Places<'a>,
    stub_width: usize,
}

impl Pen<'_> {
    fn table(&mut self, table: &Table) -> Result<(), XlsxError> {
        let top = self.places[&*table.name].1;
        let heading = ruled().set_bold().set_font_color(Color::White).set_background_color(HEADING);
        self.sheet.write_string_with_format(top, 0, table.stub(), &heading)?;
        for (column, title) in (1..).zip(headings(table)) {
            let format = heading.clone().set_align(FormatAlign::Center);
            match title.parse::<u16>().ok().filter(|number| *number == column) {
                Some(number) => {
                    self.sheet.write_with_format(top, column, number, &format.set_num_format("0"))
                }
                None => self.sheet.write_string_with_format(top, column, title, &format),
            }?;
        }
        let parts: Vec<_> = table.rows.iter().map(|row| part(row.kind)).collect();
        for (index, (row, entries)) in table.rows.iter().zip(table.entries()).enumerate() {
            let mut format = ruled();
            if parts.get(index + 1).is_none() {
                format =
                    format.set_border_bottom(FormatBorder::Medium).set_border_bottom_color(HEADING);
            } else if parts[index].is_some() && parts[index + 1] != parts[index] {
                format =
                    format.set_border_bottom(FormatBorder::Double).set_border_bottom_color(HEADING);
            }
            if index > 0 && parts[index - 1].is_some() && parts[index - 1] != parts[index] {
                format = format.set_border_top(FormatBorder::Double).set_border_top_color(HEADING);
            }
            self.stub(top + 1 + index as u32, row, format.clone())?;
            self.entries(top + 1 + index as u32, row.kind, &entries, format)?;
        }
        Ok(())
    }

    fn stub(&mut self, at: u32, row: &Row, format: Format) -> Result<(), XlsxError> {
        let format = format.set_border_right(FormatBorder::Double).set_border_right_color(HEADING);
        let format = match part(row.kind) {
            Some(colour) => format.set_background_color(colour),
            None => format.set_italic(),
        };
        let stub = row.stub();
        if row.kind == Kind::Goto {
            let (sheet, top) = self.places[&*row.text];
            let link = Url::new(format!("internal:{}!A{}", sheet_name(sheet), top + 1));
            let format = format.set_font_color(LINK).set_underline(FormatUnderline::Single);
            self.sheet.write_url_with_format(at, 0, link.set_text(&stub), &format)?;
        } else {
            self.sheet.write_string_with_format(at, 0, &stub, &format)?;
        }
        fit(self.sheet, at, &stub, self.stub_width)
    }

    fn entries(
        &mut self,
        at: u32,
        kind: Kind,
        entries: &[&str],
        format: Format,
    ) -> Result<(), XlsxError> {
        let format = format.set_align(FormatAlign::Center);
        let (strong, faint) = (format.clone().set_bold(), format.set_font_color(FAINT));
        for (column, &entry) in (1..).zip(entries) {
            let is_faint = entry == "-" || kind == Kind::Input && entry == "F";
            let mut format = if is_faint { &faint } else { &strong };
            let first;
            if column == 1 {
                first = format
                    .clone()
                    .set_border_left(FormatBorder::Double)
                    .set_border_left_color(HEADING);
                format = &first;
            }
            self.sheet.write_string_with_format(at, column, entry, format)?;
        }
        Ok(())
    }
}

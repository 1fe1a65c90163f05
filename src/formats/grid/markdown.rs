//! Tables in Markdown. The prose around them is not read.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::headings;
use crate::syntax::code::GRID;
use crate::tables::{Book, Kind, Mistake, Row, Sheet};

/// Wider columns are not lined up.
const MOST_PADDING: usize = 60;
/// The heading of the declarations, which is no note.
const PREAMBLE: &str = "Declarations";

/// A sheet for each table, whose rows are numbered as the file's lines are.
pub fn read(text: &str) -> Result<Vec<Sheet>, Mistake> {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |at: usize| breaks.partition_point(|end| *end < at) as u32 + 1;
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    let (mut sheets, mut sheet) = (Vec::new(), Sheet::default());
    let (mut column, mut read) = (0, 0);
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::TableHead | Tag::TableRow) => (column, read) = (0, range.start),
            Event::Start(Tag::TableCell) => {
                let inside = events
                    .by_ref()
                    .take_while(|(event, _)| *event != Event::End(TagEnd::TableCell));
                (column, read) = (column + 1, range.end);
                let row = line(range.start);
                if let Some(line) = sheet.lines.last_mut().filter(|line| line.row == row)
                    && line.cells[0].0 + 2 == column
                {
                    line.has_bars = text[..range.start].trim_end().ends_with("||");
                }
                sheet.add(row, column, &cell_text(text, inside.collect()));
            }
            Event::End(TagEnd::TableRow) => {
                let rest = text.get(read..range.end).unwrap_or_default();
                if rest.contains(|c: char| c != '|' && !c.is_whitespace()) {
                    let cell = sheet.cell(line(range.start), column + 1, text[range].trim());
                    let hint =
                        "widen the table's first two lines, or write `\\|` for a `|` in a cell";
                    return Err(Mistake::at(
                        &cell,
                        GRID,
                        "this row has more cells than its table",
                        hint,
                    ));
                }
            }
            Event::End(TagEnd::TableHead) => {
                sheet
                    .lines
                    .retain(|line| !matches!(&line.cells[..], [(_, only)] if only == PREAMBLE));
            }
            Event::End(TagEnd::Table) => sheets.push(std::mem::take(&mut sheet)),
            Event::Start(Tag::Paragraph) => {
                let mut lines = (line(range.start)..).zip(text[range].lines());
                if let Some((row, stray)) = lines.find(|(_, line)| line.trim().starts_with('|')) {
                    let hint = "a table has no empty lines, and its second line is `| --- | --- |`, with as many cells as its first";
                    let message = "this row is in no Markdown table";
                    return Err(Mistake::at(&sheet.cell(row, 1, stray), GRID, message, hint));
                }
            }
            _ => {}
        }
    }
    Ok(sheets)
}

/// Code and emphasis around a whole cell are decoration. Inside it, `a*b*c` is a product, and
/// `"[ab](c)"` a string without a link.
fn cell_text(text: &str, events: Vec<(Event, Range<usize>)>) -> String {
    let mut events = &events[..];
    while let [(Event::Start(_), first), inner @ .., (Event::End(_), last)] = events
        && first == last
    {
        events = inner;
    }
    if let [(Event::Code(code), _)] = events {
        return code.to_string();
    }
    let (mut cell, mut copied) = (String::new(), 0);
    for (event, range) in events {
        match event {
            _ if range.start < copied => {}
            Event::Text(text) | Event::InlineHtml(text) => cell += text,
            Event::Code(code) => cell.extend(["`", code, "`"]),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => {
                cell += &text[range.start..][..1]
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => {
                cell += &text[range.start..][..2]
            }
            Event::Start(Tag::Link { .. } | Tag::Image { .. })
                if cell.matches('"').count() % 2 == 1 =>
            {
                cell += &text[range.clone()].replace("\\|", "|");
                copied = range.end;
            }
            _ => {}
        }
    }
    cell
}

pub fn write(book: &Book) -> String {
    let preamble = [vec![PREAMBLE.to_owned()]]
        .into_iter()
        .chain(book.preamble.iter().map(|row| vec![stub(row)]));
    let mut blocks = Vec::from_iter((!book.preamble.is_empty()).then(|| preamble.collect()));
    for table in &book.tables {
        let header = [table.stub()].into_iter().chain(headings(table)).map(|text| escaped(&text));
        let rows = table.rows.iter().zip(table.entries()).map(|(row, entries)| {
            [stub(row)].into_iter().chain(entries.into_iter().map(String::from)).collect()
        });
        blocks.push([header.collect()].into_iter().chain(rows).collect::<Vec<_>>());
    }
    blocks.iter().map(|rows| block(rows)).collect::<Vec<_>>().join("\n")
}

fn block(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> =
        (0..rows[0].len()).map(|at| width(at).unwrap_or(0).clamp(3, MOST_PADDING)).collect();
    let rule = widths.iter().enumerate().map(|(column, width)| match column {
        0 => "-".repeat(*width),
        _ => format!(":{}:", "-".repeat(width - 2)),
    });
    let rule = rule.collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| match column {
                0 => format!("| {cell:width$} "),
                _ => format!("| {cell:^width$} "),
            });
        cells.chain(["|\n".to_owned()]).collect::<String>()
    };
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).collect()
}

/// Code goes between backticks, where only `|` means anything.
fn stub(row: &Row) -> String {
    let text = row.stub();
    if matches!(row.kind, Kind::Note | Kind::Quiet | Kind::Goto | Kind::Stop) {
        return escaped(&text);
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", text.replace('|', "\\|"))
}

fn escaped(text: &str) -> String {
    let mut result = String::new();
    for c in text.chars() {
        if "\\`*_[]<>|&~$".contains(c) {
            result.push('\\');
        }
        result.push(if c.is_control() { ' ' } else { c });
    }
    result
}

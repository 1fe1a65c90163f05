//! Reading a workbook.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use calamine::{Data, DataRef, Dimensions, Reader, SheetType, Xlsx};

use crate::syntax::code::{GRID, LIMIT};
use crate::tables::{Mistake, Sheet, is_mark};

const MOST_UNPACKED_MIB: u64 = 512;
/// A cell may repeat a long text that the file holds once, and a merged one fills its range.
const MOST_TEXT_MIB: usize = 512;
/// About what a cell takes beside its text.
const CELL_BYTES: usize = 64;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The texts of a sheet by row and column, which count from 0.
struct Cells {
    texts: BTreeMap<(u32, u32), String>,
    room: usize,
}

pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>, Mistake> {
    expect_no_bomb(bytes)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(broken)?;
    let mut cells = Cells { texts: BTreeMap::new(), room: MOST_TEXT_MIB << 20 };
    let sheets = workbook.sheets_metadata().to_vec();
    let sheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    sheets.map(|sheet| cells.sheet(&mut workbook, &sheet.name)).collect()
}

/// An archive need not state its sizes truly, so those that it states only serve to refuse early.
fn expect_no_bomb(bytes: &[u8]) -> Result<(), Mistake> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    let mut room = MOST_UNPACKED_MIB << 20;
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(broken)?;
        let size = match file.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut file.take(room + 1), &mut io::sink()).map_err(broken)?,
        };
        let left = room.checked_sub(size);
        room =
            left.ok_or_else(|| too_large(format!("unpacks to more than {MOST_UNPACKED_MIB} MiB")))?;
    }
    Ok(())
}

impl Cells {
    fn sheet(&mut self, workbook: &mut Workbook, name: &str) -> Result<Sheet, Mistake> {
        let merged = workbook.merge_cells_by_sheet_name(name).map_err(broken)?;
        let mut reader = workbook.worksheet_cells_reader(name).map_err(broken)?;
        while let Some(cell) = reader.next_cell_with_formula().map_err(broken)? {
            // A formula that was never computed must not pass for an empty cell.
            let text = match (cell.value, cell.formula) {
                (DataRef::Empty, Some(formula)) => format!("={formula}"),
                (value, _) => Data::from(value).to_string(),
            };
            self.put(cell.pos, text)?;
        }
        merged.iter().try_for_each(|range| self.spread(range))?;
        let mut sheet = Sheet { name: Some(name.into()), lines: Vec::new() };
        for ((row, column), text) in std::mem::take(&mut self.texts) {
            sheet.add(row.saturating_add(1), column.saturating_add(1), &text);
        }
        Ok(sheet)
    }

    fn put(&mut self, place: (u32, u32), text: String) -> Result<(), Mistake> {
        if !text.is_empty() {
            self.room = self.room_after(text.len() + CELL_BYTES)?;
            self.texts.insert(place, text);
        }
        Ok(())
    }

    fn room_after(&self, bytes: usize) -> Result<usize, Mistake> {
        let room = self.room.checked_sub(bytes);
        room.ok_or_else(|| too_large(format!("has over {MOST_TEXT_MIB} MiB of cells")))
    }

    /// An entry that is merged over several cells stands in each.
    fn spread(&mut self, Dimensions { start, end }: &Dimensions) -> Result<(), Mistake> {
        let Some(entry) = self.texts.get(start).filter(|text| is_mark(text.trim())).cloned() else {
            return Ok(());
        };
        let [rows, columns] =
            [end.0.abs_diff(start.0), end.1.abs_diff(start.1)].map(|more| more as usize + 1);
        self.room_after(rows.saturating_mul(columns).saturating_mul(CELL_BYTES))?;
        let mut places =
            (start.0..=end.0).flat_map(|row| (start.1..=end.1).map(move |at| (row, at)));
        places.try_for_each(|place| self.put(place, entry.clone()))
    }
}

fn broken(error: impl std::fmt::Display) -> Mistake {
    let hint = "save it as an Excel workbook (.xlsx), without a password";
    Mistake::in_file(GRID, format!("this is no workbook that can be read: {error}"), hint)
}

fn too_large(how: String) -> Mistake {
    Mistake::in_file(LIMIT, format!("the workbook {how}"), "keep only the tables in it")
}

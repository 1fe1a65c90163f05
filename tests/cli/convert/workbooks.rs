//! What spreadsheets are given, and what they may give.

use std::io::{Cursor, Read};

use rust_xlsxwriter::{Format, Workbook, Worksheet};

use crate::{Folder, assert_has};

fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Rules").unwrap();
    sheet.write(0, 0, "table T").unwrap().write(1, 0, "?a").unwrap();
    fill(sheet);
    workbook.save_to_buffer().unwrap()
}

fn part(folder: &Folder, name: &str) -> String {
    let bytes = std::fs::read(folder.path("t.xlsx")).unwrap();
    let (mut archive, mut text) =
        (zip::ZipArchive::new(Cursor::new(bytes)).unwrap(), String::new());
    archive.by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

#[test]
fn text_never_becomes_a_formula() {
    let text =
        "=cmd()\n''=twice\nvar x: int = 0\ntable T,@first,+1;=2\n?a,T,T\n-x > 0,T,F\ngoto T,X,X\n";
    let folder = Folder::with(&[("in.csv", text)]);
    folder.text(0, &["convert", "in.csv", "t.csv"]);
    let written = folder.read("t.csv");
    assert_has(&written, &["'=cmd(),", "\n''=twice,", ",'@first,\"'+1;=2\"\n", "\n'-x > 0,"]);
    folder.text(0, &["convert", "t.csv", "t.xlsx"]);
    let sheets = [1, 2].map(|number| part(&folder, &format!("xl/worksheets/sheet{number}.xml")));
    assert!(sheets.iter().all(|sheet| !sheet.contains("<f>") && !sheet.contains("<f ")));
    assert_has(&sheets[1], &["state=\"frozen\"", "<hyperlink ref=\"A4\" location=\"Tables!A1\""]);
    folder.text(0, &["convert", "t.xlsx", "t.md"]);
    folder.text(0, &["convert", "t.md", "again.csv"]);
    assert_eq!(folder.read("again.csv"), written);
}

#[test]
fn a_mistake_names_its_sheet_however_far_the_cell() {
    let folder = Folder::with(&[]);
    folder.put(
        "t.xlsx",
        workbook(|sheet| _ = sheet.write(1_048_575, 0, "?b").unwrap().write(1_048_575, 16_383, 7)),
    );
    folder.rejects(&["check", "t.xlsx"], &["Rules!XFD1048576", "`7` is no entry"]);
}

#[test]
fn a_merged_entry_stands_in_each_column() {
    let folder = Folder::with(&[]);
    folder.put("t.xlsx", workbook(|sheet| _ = sheet.merge_range(1, 1, 1, 3, "T", &Format::new())));
    assert_eq!(folder.json(0, &["convert", "t.xlsx", "t.csv"])["rules"], 3);
}

#[test]
fn a_workbook_that_is_broken_or_too_large_is_refused() {
    let (folder, mut bytes) = (Folder::with(&[]), workbook(|_| ()));
    folder.put("t.xlsx", &bytes[..bytes.len() / 2]);
    folder.rejects(&["check", "t.xlsx"], &["E1001", "no workbook"]);
    // The unpacked size in the first entry of the archive's directory.
    let size = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    folder.put("t.xlsx", &bytes);
    folder.rejects(&["check", "t.xlsx"], &["E0003", "unpacks to more than 512 MiB"]);
}

//! Test suites as `.snt` and as JSON. Both are written one test at a time.

mod json;
mod snt;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::{SaveError, write_whole};
use crate::model::{Action, Direction};
use crate::testing::{FAILURE, Test};

pub use json::JsonSuite;
pub use snt::behaviour;

pub const FORMAT: &str = "sennit-suite";
pub const VERSION: u64 = 1;
/// How much of a file is read to tell whether it is a suite.
const OPENING_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Snt,
    Json,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Format, SaveError> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("snt") => Ok(Format::Snt),
            Some("json") => Ok(Format::Json),
            _ => Err(SaveError::SuiteExtension(path.into())),
        }
    }
}

/// How much a suite holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub tests: usize,
    pub steps: usize,
}

/// The version that the first line of a `.snt` suite gives.
pub fn snt_version(text: &str) -> Option<u64> {
    let heading = text.lines().find(|line| !line.trim().is_empty())?.trim_start();
    heading.strip_prefix("//")?.trim().strip_prefix(FORMAT)?.trim().parse().ok()
}

/// Refuses a path that names no format, or a file that holds something other than a suite.
pub fn check_replaceable(path: &Path) -> Result<Format, SaveError> {
    let (format, mut opening) = (Format::of(path)?, Vec::new());
    let cannot = |cause| SaveError::Io { path: path.into(), cause };
    if path.is_file() {
        let read = |file: File| file.take(OPENING_BYTES).read_to_end(&mut opening);
        File::open(path).and_then(read).map_err(cannot)?;
    }
    let opening = String::from_utf8_lossy(&opening);
    let opening = opening.trim_start_matches('\u{feff}').trim();
    let is_json = opening.starts_with('{') && opening.contains(&format!("{FORMAT:?}"));
    match opening.is_empty() || is_json || snt_version(opening).is_some() {
        true => Ok(format),
        false => Err(cannot(io::Error::other(
            "it holds something other than a suite; remove it or give the output another name",
        ))),
    }
}

/// Writes tests over a model's actions in the format that the path names. A suite without tests
/// is an error, and leaves the file as it was.
pub fn save(
    path: &Path,
    actions: &[Action],
    tests: impl IntoIterator<Item = Test>,
) -> Result<Size, SaveError> {
    try_save(path, actions, tests.into_iter().map(Ok))
}

/// As [`save`], but an error in place of a test ends it, and leaves the file as it was.
pub fn try_save<E: From<SaveError>>(
    path: &Path,
    actions: &[Action],
    tests: impl Iterator<Item = Result<Test, E>>,
) -> Result<Size, E> {
    save_named(path, "t", actions, tests)
}

/// As [`save`], for the one test that replays a failure.
pub fn save_failure(path: &Path, actions: &[Action], test: Test) -> Result<(), SaveError> {
    save_named(path, FAILURE, actions, [Ok(test)].into_iter()).map(drop)
}

fn save_named<E: From<SaveError>>(
    path: &Path,
    stem: &str,
    actions: &[Action],
    tests: impl Iterator<Item = Result<Test, E>>,
) -> Result<Size, E> {
    let (format, mut size, mut error) = (check_replaceable(path)?, Size::default(), None);
    let saved = write_whole(path, |out| {
        let tests = tests.map_while(|test| test.map_err(|cause| error = Some(cause)).ok());
        size = write(format, stem, actions, tests, out)?;
        if error.is_some() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    });
    error.map_or_else(|| Ok(saved.map(|()| size)?), Err)
}

/// Refuses a visible action whose name a model cannot spell.
pub(super) fn check_names<'a>(actions: impl IntoIterator<Item = &'a Action>) -> io::Result<()> {
    let is_unwritable = |action: &&Action| {
        action.direction != Direction::Internal && action.name.contains(['`', '\n'])
    };
    actions.into_iter().find(is_unwritable).map_or(Ok(()), |Action { name, .. }| {
        Err(io::Error::other(format!("the name {name:?} holds a backtick or a line end")))
    })
}

fn write(
    format: Format,
    stem: &str,
    actions: &[Action],
    tests: impl IntoIterator<Item = Test>,
    out: &mut dyn Write,
) -> io::Result<Size> {
    check_names(actions)?;
    let (prefix, mut size) = (unused(stem, actions), Size::default());
    let named = tests.into_iter().map(|test| {
        size = Size { tests: size.tests + 1, steps: size.steps + test.size() };
        (format!("{prefix}{}", size.tests), test)
    });
    match format {
        Format::Snt => snt::write(actions, named, out)?,
        Format::Json => json::write(actions, named, out)?,
    }
    if size.tests == 0 { Err(io::Error::other("the suite has no tests")) } else { Ok(size) }
}

/// A name that no action has, with or without digits after it.
fn unused(name: &str, actions: &[Action]) -> String {
    let clashes =
        |action: &Action| action.name.trim_end_matches(|c: char| c.is_ascii_digit()) == name;
    if actions.iter().any(clashes) { unused(&format!("{name}_"), actions) } else { name.to_owned() }
}

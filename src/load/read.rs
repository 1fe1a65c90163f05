//! From a path to a text, within a limit on its size.

use std::io::{self, Read};
use std::path::Path;

use super::{LoadError, Loader, attempt};
use crate::formats::decode;
use crate::syntax::{Diagnostic, FileId, Span, code};

pub(super) const MAX_MODEL_MIB: usize = 16;
pub(super) const MAX_TABLE_MIB: usize = 256;
pub(super) const MAX_GRAPH_MIB: usize = 1024;

impl Loader {
    pub(super) fn read(&mut self, path: &Path, most_mib: usize, span: Span) -> Option<FileId> {
        let (name, bytes) = (path.to_string_lossy(), self.bytes(path, most_mib, span)?);
        self.add(&name, bytes, most_mib)
    }

    /// A pipe has no size beforehand, so it is read up to the limit.
    pub(super) fn bytes(&mut self, path: &Path, most_mib: usize, span: Span) -> Option<Vec<u8>> {
        let (name, size) = (path.to_string_lossy(), path.metadata().map_or(0, |file| file.len()));
        self.expect_within(&name, size as usize, most_mib)?;
        let (mut bytes, enough) = (Vec::with_capacity(size as usize), (most_mib << 20) as u64 + 1);
        let read =
            std::fs::File::open(path).and_then(|file| file.take(enough).read_to_end(&mut bytes));
        self.note(read.map_err(|error| unreadable(path, &error, span)))?;
        self.expect_within(&name, bytes.len(), most_mib).map(|()| bytes)
    }

    pub(super) fn expect_within(&mut self, name: &str, size: usize, most_mib: usize) -> Option<()> {
        if size <= most_mib << 20 {
            return Some(());
        }
        let (span, message) =
            (self.nowhere(name), format!("`{name}` is larger than {most_mib} MiB"));
        self.refuse(code::LIMIT, span, message, "split it into smaller files")
    }

    pub(super) fn add(
        &mut self,
        name: &str,
        bytes: impl Into<Vec<u8>>,
        most_mib: usize,
    ) -> Option<FileId> {
        let bytes = bytes.into();
        self.expect_within(name, bytes.len(), most_mib)?;
        let text = self.decoded(name, bytes)?;
        Some(self.sources.add(name.to_owned(), text))
    }

    fn decoded(&mut self, name: &str, bytes: Vec<u8>) -> Option<String> {
        let line = match decode(bytes) {
            Ok(text) => return Some(text),
            Err(line) => line,
        };
        let (span, message) =
            (self.nowhere(name), format!("line {line} of `{name}` is not UTF-8 text"));
        self.refuse(code::UNREADABLE, span, message, "save the file with the encoding UTF-8")
    }
}

/// The text of a file that is no part of a model.
pub(super) fn read_text(path: &Path, most_mib: usize) -> Result<String, LoadError> {
    attempt(path, |loader, span| {
        let bytes = loader.bytes(path, most_mib, span)?;
        loader.decoded(&path.to_string_lossy(), bytes)
    })
}

pub(super) fn unreadable(path: &Path, error: &io::Error, span: Span) -> Diagnostic {
    let message = format!("cannot read `{}`: {error}", path.display());
    let hint = "check the path; an import's is relative to the file that holds it";
    Diagnostic::new(code::UNREADABLE, span, message, hint)
}

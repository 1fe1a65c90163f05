//! Decision tables as modules.

use std::path::Path;

use super::{Loader, MAX_TABLE_MIB};
use crate::formats::grid::GridFormat;
use crate::syntax::tree::Name;
use crate::syntax::{Diagnostic, Span};
use crate::tables::{Book, Lowered, Mistake};

impl Loader {
    /// The module of a file whose one machine has the name that the import gives, or the file's.
    pub(super) fn table_file(
        &mut self,
        path: &Path,
        format: GridFormat,
        span: Span,
        alias: Option<&Name>,
    ) -> Option<usize> {
        let bytes = self.bytes(path, MAX_TABLE_MIB, span)?;
        self.table_bytes(path, format, &bytes, alias)
    }

    pub(super) fn table_bytes(
        &mut self,
        path: &Path,
        format: GridFormat,
        bytes: &[u8],
        alias: Option<&Name>,
    ) -> Option<usize> {
        let name = path.to_string_lossy();
        let book = self.note_in(&name, format.read(bytes))?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(['`', '\n'], "_");
        let module = self.book(&name, &book, &stem, alias);
        self.book = alias.is_none().then_some(book).or(self.book.take());
        module
    }

    pub(super) fn book(
        &mut self,
        name: &str,
        book: &Book,
        machine: &str,
        alias: Option<&Name>,
    ) -> Option<usize> {
        let Lowered { text, origins, .. } = self.note_in(name, book.lower(machine))?;
        let file = self.sources.add_derived(name.to_owned(), text, origins);
        self.derived_module(file, alias)
    }

    fn note_in<T>(&mut self, name: &str, outcome: Result<T, Mistake>) -> Option<T> {
        let outcome = outcome.map_err(|Mistake { cell, diagnostic }| {
            let text = cell.as_ref().map(|cell| cell.text.to_string()).unwrap_or_default();
            let origins = cell.map(|cell| (0, cell)).into_iter().collect();
            let file = self.sources.add_derived(name.to_owned(), text, origins);
            Diagnostic { span: Span { file, ..diagnostic.span }, ..*diagnostic }
        });
        self.note(outcome)
    }
}

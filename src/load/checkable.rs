//! What `table check` reads, from a DMN file or a spreadsheet.

use std::path::Path;

use super::dmn::derived;
use super::{Format, LoadError, Loaded, Loader, Request, attempt, file};
use crate::model::Model;
use crate::syntax::{Span, code};
use crate::tables::check::{self, Runs, Table, probes};
use crate::tables::dmn;

pub struct Checkable {
    /// Each group of tables with a model that holds its probes.
    pub groups: Vec<(Model, Vec<Table>)>,
    /// The machine of a spreadsheet.
    pub runs: Option<Runs>,
    /// Why other tables are left out.
    pub refused: Option<LoadError>,
}

/// The named tables of a file, or all.
pub fn tables_to_check(
    path: &Path,
    names: &[String],
    request: &Request,
) -> Result<Checkable, LoadError> {
    let mut runs = None;
    let (groups, refused) = attempt(path, |loader, span| match loader.format(path, span)? {
        Format::Dmn => {
            let (groups, diagnostics) =
                loader.translated(path, span, |text, file| dmn::tables(text, file, names))?;
            let sources = std::mem::take(&mut loader.sources);
            Some((groups, (!diagnostics.is_empty()).then_some(LoadError { diagnostics, sources })))
        }
        Format::Tables(_) => {
            let book = &runs.insert(loader.sheets(path, span, names, request)?).book;
            Some((vec![check::of_book(book, names)], None))
        }
        _ => loader.unsuitable(path, span, "use a `.dmn`, `.csv`, `.xlsx` or `.md` file"),
    })?;
    let with_model =
        |(text, tables): dmn::Group| Ok((derived(path, text + &probes(&tables), request)?, tables));
    Ok(Checkable {
        groups: groups.into_iter().map(with_model).collect::<Result<_, LoadError>>()?,
        runs,
        refused,
    })
}

impl Loader {
    /// The file is first loaded as a machine, which tells its mistakes by their cells.
    fn sheets(
        &mut self,
        path: &Path,
        span: Span,
        names: &[String],
        request: &Request,
    ) -> Option<Runs> {
        let loaded = file(path, request)
            .map_err(|error| (self.diagnostics, self.sources) = (error.diagnostics, error.sources));
        let Loaded { model, machine, book, .. } = loaded.ok()?;
        let (book, machine) = (book?, machine?);
        if let Some(name) =
            names.iter().find(|name| book.tables.iter().all(|table| table.name != **name))
        {
            return self.refuse(
                code::UNKNOWN_NAME,
                span,
                format!("this file has no table `{name}`"),
                "",
            );
        }
        Some(Runs { book, model, machine })
    }
}

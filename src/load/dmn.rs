//! DMN files as modules, and what `table check` and `table eval` read.

use std::path::Path;

use serde_json::{Map, Value as Json};

use super::{Format, LoadError, Loaded, Loader, MAX_TABLE_MIB, Request, file, load};
use crate::formats::xml_in_utf8;
use crate::model::Model;
use crate::model::checker::Goal;
use crate::syntax::tree::Name;
use crate::syntax::{Diagnostic, FileId, Span, code};
use crate::tables::check::{self, Runs, Table, probes};
use crate::tables::dmn::{self, Evaluation};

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

/// The named decisions of a DMN file, or all, ready to be evaluated on these inputs.
pub fn decisions(
    path: &Path,
    names: &[String],
    given: &Map<String, Json>,
    request: &Request,
) -> Result<(Model, Evaluation), LoadError> {
    let (text, evaluation) = attempt(path, |loader, span| match loader.format(path, span)? {
        Format::Dmn => {
            loader.translated(path, span, |text, file| dmn::evaluation(text, file, names, given))
        }
        _ => loader.unsuitable(path, span, "use a `.dmn` file"),
    })?;
    Ok((derived(path, text, request)?, evaluation))
}

fn attempt<T>(
    path: &Path,
    read: impl FnOnce(&mut Loader, Span) -> Option<T>,
) -> Result<T, LoadError> {
    let mut loader = Loader::default();
    let span = loader.nowhere(&path.to_string_lossy());
    read(&mut loader, span)
        .ok_or(LoadError { diagnostics: loader.diagnostics, sources: loader.sources })
}

fn derived(path: &Path, text: String, request: &Request) -> Result<Model, LoadError> {
    let loaded = load(request, |loader| {
        Some(Goal::File {
            root: loader.derived(path, text, None)?,
            behaviour: None,
            property: None,
        })
    });
    Ok(loaded?.model)
}

impl Loader {
    pub(super) fn dmn_file(
        &mut self,
        path: &Path,
        span: Span,
        alias: Option<&Name>,
    ) -> Option<usize> {
        let text = self.translated(path, span, dmn::to_snt)?;
        self.derived(path, text, alias)
    }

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

    fn unsuitable<T>(&mut self, path: &Path, span: Span, hint: &str) -> Option<T> {
        self.refuse(
            code::UNSUPPORTED,
            span,
            format!("this command cannot use `{}`", path.display()),
            hint,
        )
    }

    fn translated<T>(
        &mut self,
        path: &Path,
        span: Span,
        translate: impl FnOnce(&str, FileId) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        let bytes = self.bytes(path, MAX_TABLE_MIB, span)?;
        let file = self.add(&path.to_string_lossy(), xml_in_utf8(&bytes), MAX_TABLE_MIB)?;
        self.note(crate::machine::with_stack(|| translate(self.sources.text(file), file)))
    }

    fn derived(&mut self, path: &Path, text: String, alias: Option<&Name>) -> Option<usize> {
        let file = self.sources.add(format!("{} (as .snt)", path.display()), text);
        self.derived_module(file, alias)
    }
}

//! DMN files as modules, and as `table eval` reads them.

use std::path::Path;

use serde_json::{Map, Value as Json};

use super::{Format, LoadError, Loader, MAX_TABLE_MIB, Request, attempt, load};
use crate::formats::xml_in_utf8;
use crate::model::Model;
use crate::model::checker::Goal;
use crate::syntax::tree::Name;
use crate::syntax::{Diagnostic, FileId, Span};
use crate::tables::dmn::{self, Evaluation};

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

/// The model of a text that was made from a file.
pub(super) fn derived(path: &Path, text: String, request: &Request) -> Result<Model, LoadError> {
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

    pub(super) fn translated<T>(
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

//! Why files give no model.

use std::collections::HashSet;
use std::fmt;

use crate::syntax::{Diagnostic, Sources, code};

const MAX_ERRORS_SHOWN: usize = 30;

/// At least one mistake, with the texts that the mistakes point into.
#[derive(Clone, thiserror::Error)]
#[error("{}", self.render(false))]
pub struct LoadError {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

impl LoadError {
    /// Tells a cell's mistake once, however many columns use the cell.
    pub(super) fn new(mut diagnostics: Vec<Diagnostic>, sources: Sources) -> LoadError {
        let mut told = HashSet::new();
        diagnostics.retain(|Diagnostic { span, message, .. }| {
            sources.cell(*span).is_none() || told.insert((sources.place(*span), message.clone()))
        });
        LoadError { diagnostics, sources }
    }

    /// Why there is no verdict, if a budget ran out and nothing is known to be wrong.
    pub fn doubt(&self) -> Option<&str> {
        let is_spent = self.diagnostics.iter().all(|each| each.code == code::BUDGET);
        self.diagnostics.first().filter(|_| is_spent).map(|first| &*first.message)
    }

    pub fn render(&self, colour: bool) -> String {
        let shown = self.diagnostics.iter().take(MAX_ERRORS_SHOWN);
        let hidden = self.diagnostics.len() - shown.len();
        let parts: Vec<String> = shown
            .map(|diagnostic| self.sources.render(diagnostic, colour))
            .chain((hidden > 0).then(|| format!("and at least {hidden} more")))
            .collect();
        parts.join("\n\n")
    }
}

/// So that `unwrap` shows the mistakes and not whole files.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

//! Mistakes in the command line and in files.

use annotate_snippets::{Group, Level};
use serde_json::{Value as Json, json};

use super::Palette;
use super::words::printable;
use crate::syntax::{Diagnostic, Sources, render_group};

/// A mistake that has no place in a file.
#[derive(Clone, Debug)]
pub struct Complaint {
    pub code: &'static str,
    pub message: String,
    pub hint: String,
}

impl Complaint {
    pub fn text(&self, palette: Palette) -> String {
        let title = Level::ERROR.primary_title(&self.message).id(self.code);
        let hint = (!self.hint.is_empty()).then(|| Level::HELP.message(printable(&self.hint)));
        render_group(Group::with_title(title).elements(hint), palette.colour)
    }

    pub fn json(&self) -> Json {
        let Complaint { code, message, hint } = self;
        json!({
            "code": code, "message": message, "hint": hint,
            "file": null, "line": null, "column": null,
        })
    }
}

pub fn diagnostic_json(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let Diagnostic { code, message, span, hint } = diagnostic.clone();
    let mut json = Complaint { code, message, hint }.json();
    json["file"] = json!(sources.name(span.file));
    if !sources.text(span.file).is_empty() {
        json["line"] = json!(sources.line(span));
        json["column"] = json!(sources.column(span));
    }
    if let Some(cell) = sources.cell(span) {
        json["sheet"] = json!(cell.sheet.as_deref());
        json["cell"] = json!(format!("{}{}", cell.letters(), cell.row));
    }
    json
}

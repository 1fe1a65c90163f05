//! From one kind of file to another. What would be written is read back and compared with its source.

mod arrange;
mod declarations;
mod draft;
mod explored;
mod graphs;
mod labels;
mod outcome;
mod rules;
mod simplify;
mod stepwise;
mod verify;

use std::path::Path;

use crate::explore::Options;
use crate::formats::GraphFormat;
use crate::formats::grid::GridFormat;
use crate::load::{LoadError, Loaded, Request};
use crate::machine::with_stack;
use crate::model::{Behaviour, BehaviourKind, Expr, MachineBody, MachineId, Model};
use crate::syntax::{Diagnostic, FileId, Span, code};
use crate::tables::Book;
use draft::Draft;
pub use outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Model,
    Tables(GridFormat),
    Dot,
    Aut,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Option<Format> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        match GraphFormat::of(path) {
            Ok(GraphFormat::Dot) => Some(Format::Dot),
            Ok(GraphFormat::Aut) => Some(Format::Aut),
            _ if extension == "snt" => Some(Format::Model),
            _ => GridFormat::named(&extension).map(Format::Tables),
        }
    }
}

/// One machine of a loaded file, and the file to make of it.
pub struct Conversion<'a> {
    pub input: &'a Path,
    pub request: &'a Request,
    pub loaded: &'a Loaded,
    pub machine: MachineId,
    pub output: &'a Path,
    pub format: Format,
    pub options: &'a Options,
}

pub struct Converted {
    pub bytes: Vec<u8>,
    /// How many tables, locations or states it has.
    pub states: usize,
    /// How many columns, rules or steps.
    pub steps: usize,
    /// What the machine has that the format cannot hold.
    pub lost: Vec<&'static str>,
    pub verdict: Verdict,
}

/// How the result, read back, compares with its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same(Proof),
    Differs(String),
    Inconclusive(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// They stand for the same text of a model.
    Text,
    /// Each step is the same, from any state.
    Steps,
    /// They are bisimilar.
    Search,
    /// They are bisimilar as far as the model's bounds let a search go.
    BoundedSearch,
}

/// Why there is no result.
#[derive(Debug)]
pub enum Error {
    /// A mistake in the source, or a part of it that the format cannot hold.
    Refused(Box<Diagnostic>),
    /// What would be written cannot be read.
    Unreadable(LoadError),
    Limit(String),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Refused(diagnostic.into())
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        Error::Unreadable(error)
    }
}

fn refusal(span: Span, message: impl Into<String>, hint: &str) -> Error {
    Diagnostic::new(code::NOT_CONVERTIBLE, span, message, hint).into()
}

/// The machine that a behaviour only names, with its arguments; or else the behaviour.
fn named(model: &Model, machine: MachineId) -> (MachineId, &[Expr]) {
    let mut found = (machine, &[][..]);
    while let MachineBody::Behaviour(Behaviour {
        kind: BehaviourKind::Instance(id, values), ..
    }) = &model.machines[found.0.0].body
        && found.1.is_empty()
    {
        found = (*id, values);
    }
    found
}

impl Conversion<'_> {
    /// Makes the file's bytes. It is for the caller to write them.
    pub fn run(&self) -> Result<Converted, Error> {
        with_stack(|| match self.format {
            Format::Dot | Format::Aut => graphs::write(self),
            Format::Model => self.model_file(),
            Format::Tables(format) => self.table_file(format),
        })
    }

    fn model(&self) -> &Model {
        &self.loaded.model
    }

    fn refusal(&self, message: impl Into<String>, hint: &str) -> Error {
        refusal(self.model().machines[self.machine.0].span, message, hint)
    }

    fn model_file(&self) -> Result<Converted, Error> {
        if let Some(file) = self.whole_text() {
            let text = self.model().sources.text(file);
            return self.checked(text.into(), None);
        }
        let draft = self.draft()?;
        let name = &self.model().machines[named(self.model(), self.machine).0.0].name;
        let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let lowered = self.book(&draft)?.lower(if is_word { name } else { "Machine" });
        let lowered = lowered.map_err(|mistake| self.refusal(mistake.diagnostic.message, ""))?;
        self.checked(lowered.text.into(), Some(&draft))
    }

    fn table_file(&self, format: GridFormat) -> Result<Converted, Error> {
        let (draft, made);
        let (book, draft) = match self.loaded.book.as_ref().filter(|_| self.whole_text().is_some())
        {
            Some(book) => (book, None),
            None => {
                draft = self.draft()?;
                made = self.book(&draft)?;
                (&made, Some(&draft))
            }
        };
        let bytes = format.write(book).map_err(|problem| {
            self.refusal(format!("this does not fit the format: {problem}"), "write a `.snt` file")
        })?;
        let steps = book.tables.iter().map(|table| table.columns.len()).sum();
        Ok(Converted { states: book.tables.len(), steps, ..self.checked(bytes, draft)? })
    }

    /// The one text that stands for the input, if the machine is its last and is made of rules.
    fn whole_text(&self) -> Option<FileId> {
        let (model, &[file]) = (self.model(), &self.loaded.texts[..]) else { return None };
        let (machine, _) = named(model, self.machine);
        let is_last = model.machines[machine.0 + 1..].iter().all(|later| later.span.file != file);
        let is_alone = machine.0 == 0 && is_last && model.machines[0].parameters == 0;
        let has_rules = matches!(model.machines[0].body, MachineBody::Rules(_));
        (is_alone && has_rules && self.request.defines.is_empty()).then_some(file)
    }

    fn draft(&self) -> Result<Draft, Error> {
        let (machine, arguments) = named(self.model(), self.machine);
        let catalogue = declarations::Catalogue::of(self.loaded);
        match &self.model().machines[machine.0].body {
            MachineBody::Rules(_) => {
                simplify::simplified(rules::draft(&catalogue, machine, arguments)?, self.options)
            }
            MachineBody::Graph(graph) => Ok(labels::draft(&catalogue, graph)),
            _ => explored::draft(self, &catalogue),
        }
    }

    fn book(&self, draft: &Draft) -> Result<Book, Error> {
        let actions = draft.cases().filter_map(|case| case.label.as_ref());
        let mut names = actions.map(|(action, ..)| &self.model().actions[action.0].name);
        if let Some(name) = names.find(|name| name.contains(['`', '\n', '\r'])) {
            let message = format!("the action {name:?} has a backtick or a line break in its name");
            return Err(self.refusal(message, "rename it, or write a `.dot` file"));
        }
        Ok(draft.book())
    }
}

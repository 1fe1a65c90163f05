//! From files to a checked model, with what the caller adds to them.

mod checkable;
mod dmn;
mod error;
mod given;
mod imports;
mod label;
mod read;
mod suite;
mod tables;
mod unfold;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkable::{Checkable, tables_to_check};
pub use dmn::decisions;
pub use error::LoadError;
pub use given::{beside, book};
pub(crate) use imports::ReadGraph;
pub use label::label;
pub use suite::Suite;

use self::imports::Format;
use self::read::{MAX_MODEL_MIB, MAX_TABLE_MIB, read_text};
use crate::explore::Options;
use crate::logic::Clock;
use crate::machine::{evaluate_integer, with_stack};
use crate::model::checker::{self, Goal, Module, Program};
use crate::model::{Limits, MachineId, Model, Native};
use crate::syntax::tree::{Name, Property};
use crate::syntax::{
    Diagnostic, FileId, Sources, Span, has_keyword, parse_behaviour, parse_property,
};
use crate::tables::Book;

/// What the caller adds to a file.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Each constant to override, with the text of its new value. The last for a name counts.
    pub defines: Vec<(String, String)>,
    /// The behaviour to pick instead of the file's default machine.
    pub behaviour: Option<String>,
    /// The property to check instead of the file's checks.
    pub property: Option<String>,
    /// A behaviour that steers tests. It takes the place of the property and the file's checks.
    pub purpose: Option<String>,
    /// Machines in Rust, each with the name that it gets in the file.
    pub natives: Vec<(String, Arc<dyn Native>)>,
    /// For the constants and for each `unfold`, in place of a search's defaults.
    pub limits: Option<Limits>,
    /// Whether the caller is a Rust program, whose messages name no option of the command.
    pub is_from_rust: bool,
}

impl Request {
    fn options(&self) -> Options {
        let mut options = Options::default();
        if let Some(Limits { time, memory, interrupt }) = self.limits.clone() {
            (options.time_limit, options.memory_limit, options.interrupt) =
                (time, memory, interrupt);
        }
        options
    }

    /// What messages call one of its texts.
    fn origin(&self, option: &str, meaning: &str) -> String {
        if self.is_from_rust { format!("<{meaning}>") } else { option.to_owned() }
    }
}

#[derive(Clone, Debug)]
pub struct Loaded {
    pub model: Model,
    /// The requested behaviour as an unnamed machine, or else the file's last machine without
    /// parameters. For a refinement, the implementation's.
    pub machine: Option<MachineId>,
    pub purpose: Option<MachineId>,
    /// The tables, if the file is one of tables.
    pub book: Option<Book>,
    /// The sources that are the text of a model, each after those that it imports.
    pub texts: Vec<FileId>,
}

/// Loads a `.snt` model, or a file of a graph or of tables as a model with one machine.
pub fn file(path: &Path, request: &Request) -> Result<Loaded, LoadError> {
    load(request, |loader| {
        let root = loader.root(path);
        loader.file_goal(root, request)
    })
}

/// Loads the text of a `.snt` model as if it were the file `name`.
pub fn text(name: &str, source: &str, request: &Request) -> Result<Loaded, LoadError> {
    load(request, |loader| {
        let file = loader.add(name, source.as_bytes(), MAX_MODEL_MIB);
        let root = file.and_then(|file| loader.model(Path::new(name), file));
        loader.file_goal(root, request)
    })
}

/// Loads two files that share only their actions. The one check, `refines`, is
/// `safe(Spec ~> Impl)` or `conforms(Impl, Spec)` on their default machines. Of the request only
/// the overrides count.
pub fn refinement(
    spec: &Path,
    implementation: &Path,
    ioco: bool,
    request: &Request,
) -> Result<Loaded, LoadError> {
    load(request, |loader| {
        let (spec, implementation) = (loader.root(spec), loader.root(implementation));
        Some(Goal::Refinement { spec: spec?, implementation: implementation?, ioco })
    })
}

fn load(
    request: &Request,
    read: impl FnOnce(&mut Loader) -> Option<Goal>,
) -> Result<Loaded, LoadError> {
    with_stack(|| {
        let mut loader = Loader::default();
        let goal = read(&mut loader).filter(|_| loader.diagnostics.is_empty());
        let Loader { mut sources, diagnostics, modules, has_unfold, book, .. } = loader;
        let Some(goal) = goal else {
            return Err(LoadError::new(diagnostics, sources));
        };
        let origin =
            |name: &str| request.origin(&format!("-D {name}"), &format!("value of {name}"));
        let defines = (request.defines.iter())
            .map(|(name, value)| (name.clone(), sources.add(origin(name), value.clone())))
            .collect();
        let texts = modules.iter().filter(|own| !own.declarations.is_empty());
        let texts = texts.map(|module| module.file).collect();
        let program = Program { modules, defines, goal, suites: HashMap::new() };
        let checked = match has_unfold {
            true => unfold::check_unfolding(program, sources, &request.options()),
            false => check(&program, sources, &request.options()),
        };
        let (model, machine) =
            checked.map_err(|(sources, diagnostics)| LoadError::new(diagnostics, sources))?;
        let purpose = request.purpose.as_ref().map(|_| model.checks[0].operands[0]);
        Ok(Loaded { model, machine, purpose, book, texts })
    })
}

type Checked = Result<(Model, Option<MachineId>), (Sources, Vec<Diagnostic>)>;

fn check(program: &Program, sources: Sources, options: &Options) -> Checked {
    let clock = Clock::within(&options.limits());
    let evaluate = |model: &_, expr: &_| evaluate_integer(model, expr, &clock);
    let (model, machine) = checker::check(program, sources, &evaluate)?;
    Ok((Model { constant_limits: options.limits(), ..model }, machine))
}

/// Reads a file into something other than a model.
fn attempt<T>(
    path: &Path,
    read: impl FnOnce(&mut Loader, Span) -> Option<T>,
) -> Result<T, LoadError> {
    let mut loader = Loader::default();
    let span = loader.nowhere(&path.to_string_lossy());
    read(&mut loader, span)
        .ok_or(LoadError { diagnostics: loader.diagnostics, sources: loader.sources })
}

/// Each method gives `None` after noting why.
#[derive(Default)]
struct Loader {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    modules: Vec<Module>,
    /// The module of each `.snt` file that is done, by its canonical path.
    done: HashMap<PathBuf, Option<usize>>,
    /// The canonical paths of the files that are being read, each imported by the one before.
    open: Vec<PathBuf>,
    has_unfold: bool,
    book: Option<Book>,
}

impl Loader {
    fn refuse<T>(
        &mut self,
        code: &'static str,
        span: Span,
        message: String,
        hint: &str,
    ) -> Option<T> {
        self.note(Err(Diagnostic::new(code, span, message, hint)))
    }

    fn note<T>(&mut self, outcome: Result<T, Diagnostic>) -> Option<T> {
        outcome.map_err(|diagnostic| self.diagnostics.push(diagnostic)).ok()
    }

    /// A place for mistakes that concern a whole file.
    fn nowhere(&mut self, name: &str) -> Span {
        Span { file: self.sources.add(name.to_owned(), String::new()), ..Span::default() }
    }

    fn file_goal(&mut self, root: Option<usize>, request: &Request) -> Option<Goal> {
        let behaviour =
            self.option(&request.origin("-m", "behaviour"), &request.behaviour, parse_behaviour);
        let property =
            self.option(&request.origin("--that", "property"), &request.property, parse_property);
        // The checker makes a machine of each operand of a property.
        let purpose = self.option("--purpose", &request.purpose, parse_behaviour).map(|purpose| {
            let (span, text) = (purpose.span, "nonempty".into());
            Property { negated: false, name: Name { text, span }, operands: vec![purpose], span }
        });
        for (name, native) in &request.natives {
            let span = self.nowhere(&format!("{name}, in Rust"));
            let name = Name { text: name.as_str().into(), span };
            self.modules[root?].natives.push((name, native.clone()));
        }
        Some(Goal::File { root: root?, behaviour, property: purpose.or(property) })
    }

    fn option<T>(
        &mut self,
        flag: &str,
        text: &Option<String>,
        parse: fn(&str, FileId) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        let file = self.add(flag, text.as_ref()?.as_bytes(), MAX_MODEL_MIB)?;
        self.has_unfold |= has_keyword(self.sources.text(file), "unfold");
        self.note(parse(self.sources.text(file), file))
    }
}

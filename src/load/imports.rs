//! From a file of any kind to its module, and those of its imports.

use std::path::Path;

use super::Loader;
use super::read::{MAX_GRAPH_MIB, MAX_MODEL_MIB, unreadable};
use crate::formats::grid::GridFormat;
use crate::formats::{read_aut, read_dot, read_kiss};
use crate::model::ImportedGraph;
use crate::model::checker::Module;
use crate::syntax::tree::{Declaration, Import, Name};
use crate::syntax::{Diagnostic, FileId, Span, code, has_keyword, parse_file};

const MAX_IMPORT_DEPTH: usize = 64;

pub(crate) type ReadGraph = fn(&str, FileId) -> Result<ImportedGraph, Diagnostic>;

pub(super) enum Format {
    Model,
    Graph(ReadGraph),
    Tables(GridFormat),
    Dmn,
}

impl Loader {
    pub(super) fn root(&mut self, path: &Path) -> Option<usize> {
        let span = self.nowhere(&path.to_string_lossy());
        let read = match self.format(path, span)? {
            Format::Model => return self.model_file(path, span),
            Format::Tables(format) => return self.table_file(path, format, span, None),
            Format::Dmn => return self.dmn_file(path, span, None),
            Format::Graph(read) => read,
        };
        let (file, graph) = self.graph(path, read, span)?;
        let mut name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        // Actions and machines share a namespace, and `coin.aut` may well have the action `coin`.
        while graph.actions.iter().any(|action| action.name == name) {
            name += "_machine";
        }
        let name = Name { text: name.into(), span: Span { file, ..Span::default() } };
        self.modules.push(Module { file, graphs: vec![(name, graph)], ..Module::default() });
        Some(self.modules.len() - 1)
    }

    pub(super) fn format(&mut self, path: &Path, span: Span) -> Option<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "snt" => return Some(Format::Model),
            "dot" | "gv" => return Some(Format::Graph(read_dot)),
            "aut" => return Some(Format::Graph(read_aut)),
            _ if let Some(grid) = GridFormat::named(&extension) => {
                return Some(Format::Tables(grid));
            }
            "dmn" | "xml" => return Some(Format::Dmn),
            "kiss" | "kiss2" => return Some(Format::Graph(read_kiss)),
            _ => {}
        }
        let message =
            format!("cannot read `{}`: its extension does not say what it holds", path.display());
        self.refuse(
            code::UNSUPPORTED,
            span,
            message,
            "use a `.snt`, `.dot`, `.aut`, `.kiss2`, `.dmn`, `.csv`, `.xlsx` or `.md` file",
        )
    }

    pub(super) fn unsuitable<T>(&mut self, path: &Path, span: Span, hint: &str) -> Option<T> {
        self.refuse(
            code::UNSUPPORTED,
            span,
            format!("this command cannot use `{}`", path.display()),
            hint,
        )
    }

    fn graph(
        &mut self,
        path: &Path,
        read: ReadGraph,
        span: Span,
    ) -> Option<(FileId, ImportedGraph)> {
        let file = self.read(path, MAX_GRAPH_MIB, span)?;
        Some((file, self.note(read(self.sources.text(file), file))?))
    }

    /// Reads a model once, however often and by whatever path it is imported.
    fn model_file(&mut self, path: &Path, span: Span) -> Option<usize> {
        let identity = path.canonicalize().map_err(|error| unreadable(path, &error, span));
        let identity = self.note(identity)?;
        if let Some(module) = self.done.get(&identity) {
            return *module;
        }
        if self.open.contains(&identity) {
            let message = format!("`{}` imports itself through this", path.display());
            return self.refuse(
                code::IMPORT,
                span,
                message,
                "move what the files share to a third one",
            );
        }
        if self.open.len() > MAX_IMPORT_DEPTH {
            let message = format!("imports are nested more than {MAX_IMPORT_DEPTH} deep");
            return self.refuse(code::LIMIT, span, message, "import the files side by side");
        }
        self.open.push(identity);
        let module = self.read(path, MAX_MODEL_MIB, span).and_then(|file| self.model(path, file));
        self.done.extend(self.open.pop().map(|identity| (identity, module)));
        module
    }

    pub(super) fn model(&mut self, path: &Path, file: FileId) -> Option<usize> {
        self.has_unfold |= has_keyword(self.sources.text(file), "unfold");
        let declarations = self.declarations(file)?;
        let mut module = Module { file, ..Module::default() };
        for declaration in &declarations {
            if let Declaration::Import(import) = declaration {
                self.import(&path.with_file_name(&import.path), import, &mut module);
            }
        }
        self.modules.push(Module { declarations, ..module });
        Some(self.modules.len() - 1)
    }

    fn import(&mut self, path: &Path, import: &Import, module: &mut Module) -> Option<()> {
        let span = import.span;
        match (self.format(path, span)?, &import.alias) {
            (Format::Model, None) => module.imports.push(self.model_file(path, span)?),
            (Format::Graph(read), Some(name)) => {
                module.graphs.push((name.clone(), self.graph(path, read, span)?.1))
            }
            (Format::Tables(format), Some(name)) => {
                module.tables.push(self.table_file(path, format, span, Some(name))?)
            }
            (Format::Dmn, Some(name)) => {
                module.tables.push(self.dmn_file(path, span, Some(name))?)
            }
            (Format::Model, Some(name)) => {
                let message = "a `.snt` file brings its own names".to_owned();
                return self.refuse(
                    code::IMPORT,
                    name.span,
                    message,
                    "remove the `as` and this name",
                );
            }
            (_, None) => {
                let message = "an imported machine needs a name".to_owned();
                return self.refuse(code::IMPORT, span, message, "add `as Name` after the path");
            }
        }
        Some(())
    }

    /// The module of a text that was made from a file. Its machine takes the name of an import.
    pub(super) fn derived_module(&mut self, file: FileId, alias: Option<&Name>) -> Option<usize> {
        let mut declarations = self.declarations(file)?;
        if let (Some(Declaration::Machine(machine)), Some(alias)) = (declarations.last_mut(), alias)
        {
            machine.name = alias.clone();
        }
        self.modules.push(Module { file, declarations, ..Module::default() });
        Some(self.modules.len() - 1)
    }

    fn declarations(&mut self, file: FileId) -> Option<Vec<Declaration>> {
        let parsed = parse_file(self.sources.text(file), file);
        parsed.map_err(|errors| self.diagnostics.extend(errors)).ok()
    }
}

//! The names that each file can see.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use super::failure::{Checked, fail};
use super::items::Item;
use super::machines::MachineSource;
use super::types::BUILT_IN_TYPES;
use super::{Checker, Module};
use crate::model::{ActionId, FunctionId, MachineId};
use crate::syntax::tree::{self, Declaration, Name, TypeDefinition};
use crate::syntax::{Sources, Span, code};

/// A file's own declarations and those of everything that it imports.
#[derive(Clone, Default)]
pub struct Namespace {
    pub values: Table<Global>,
    pub functions: Table<FunctionId>,
    /// Indexes into the checker's types.
    pub types: Table<usize>,
    /// The enums that have a variant of each name.
    pub variants: OrdMap<Arc<str>, OrdSet<usize>>,
    pub behaviours: Table<Named>,
}

/// An index into the checker's constants or shared variables.
#[derive(Clone, Copy, PartialEq)]
pub enum Global {
    Constant(usize),
    Shared(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Named {
    Action(ActionId),
    Machine(MachineId),
}

/// What names mean, and where they are declared.
#[derive(Clone)]
pub struct Table<T>(OrdMap<Arc<str>, (T, Span)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(OrdMap::new())
    }
}

impl<T: Copy + PartialEq> Table<T> {
    pub fn get(&self, name: &str) -> Option<T> {
        self.0.get(name).map(|entry| entry.0)
    }

    pub fn span(&self, name: &str) -> Option<Span> {
        self.0.get(name).map(|entry| entry.1)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }

    pub fn declare(&mut self, name: &Name, meaning: T, sources: &Sources) -> Checked<()> {
        let (earlier, span) = *self.0.entry(name.text.clone()).or_insert((meaning, name.span));
        if earlier == meaning {
            return Ok(());
        }
        let message = format!("`{name}` is already declared at {}", sources.place(span));
        fail(code::DUPLICATE, name.span, message, "rename or remove one of them")
    }

    fn import(&mut self, other: &Self, sources: &Sources) -> Checked<()> {
        let declare = |(text, &(meaning, span)): (&Arc<str>, _)| {
            self.declare(&Name { text: text.clone(), span }, meaning, sources)
        };
        // Names after a clash are still imported, or each use of them would be an error too.
        let outcomes: Vec<_> = other.0.iter().map(declare).collect();
        outcomes.into_iter().collect()
    }

    /// Takes the other's names that mean nothing here yet.
    fn fill_from(&mut self, other: &Self) {
        for (name, entry) in &other.0 {
            self.0.entry(name.clone()).or_insert(*entry);
        }
    }
}

impl Namespace {
    fn import_table(&mut self, table: &Namespace, sources: &Sources) -> Checked<()> {
        self.values.fill_from(&table.values);
        self.functions.fill_from(&table.functions);
        self.types.fill_from(&table.types);
        let visible: OrdSet<usize> = self.types.0.values().map(|entry| entry.0).collect();
        for (variant, enums) in &table.variants {
            for index in enums.iter().filter(|index| visible.contains(*index)) {
                self.variants.entry(variant.clone()).or_default().insert(*index);
            }
        }
        self.behaviours.import(&table.behaviours, sources)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_names(&mut self) {
        self.add_built_in_actions();
        for (index, module) in self.program.modules.iter().enumerate() {
            let mut names = self.imported_names(module);
            for declaration in &module.declarations {
                if self.has_given_up() {
                    break;
                }
                let declared = self.declare(&mut names, index, declaration);
                self.record(declared);
            }
            for (name, graph) in &module.graphs {
                for label in &graph.actions {
                    let declared = self.declare_label(&mut names, graph, label);
                    self.record(declared);
                }
                self.declare_foreign(&mut names, index, name, MachineSource::Graph(graph));
            }
            for (name, native) in &module.natives {
                self.declare_foreign(&mut names, index, name, MachineSource::Native(native));
            }
            for &table in &module.tables {
                let imported = names.import_table(&self.namespaces[table], &self.model.sources);
                self.record(imported);
            }
            self.namespaces.push(names);
        }
    }

    /// Declares a machine that is not written in the language.
    fn declare_foreign(
        &mut self,
        names: &mut Namespace,
        module: usize,
        name: &'a tree::Name,
        source: MachineSource<'a>,
    ) {
        let id = self.add_machine(module, name, source);
        let declared = names.behaviours.declare(name, Named::Machine(id), &self.model.sources);
        self.record(declared);
    }

    fn imported_names(&mut self, module: &Module) -> Namespace {
        let mut names = Namespace::default();
        for &import in &module.imports {
            let (other, sources) = (&self.namespaces[import], &self.model.sources);
            names.variants = names.variants.union_with(other.variants.clone(), OrdSet::union);
            let outcomes = [
                names.values.import(&other.values, sources),
                names.functions.import(&other.functions, sources),
                names.types.import(&other.types, sources),
                names.behaviours.import(&other.behaviours, sources),
            ];
            for outcome in outcomes {
                self.record(outcome);
            }
        }
        names
    }

    fn declare(
        &mut self,
        names: &mut Namespace,
        module: usize,
        declaration: &'a Declaration,
    ) -> Checked<()> {
        match declaration {
            Declaration::Import(_) | Declaration::Check(..) => Ok(()),
            Declaration::Type(declared) => self.declare_type(names, module, declared),
            Declaration::Action(declared) => self.declare_action(names, module, declared),
            Declaration::Constant(declared) => {
                let meaning = Global::Constant(self.constants.len());
                self.constants.push(Item::new(module, declared));
                names.values.declare(&declared.name, meaning, &self.model.sources)
            }
            Declaration::Variable(declared) => {
                let meaning = Global::Shared(self.shared.len());
                self.shared.push(Item::new(module, declared));
                names.values.declare(&declared.name, meaning, &self.model.sources)
            }
            Declaration::Function(declared) => {
                let id = self.add_function(module, None, declared);
                names.functions.declare(&declared.name, id, &self.model.sources)
            }
            Declaration::Machine(declared) => {
                let id = self.add_machine(module, &declared.name, MachineSource::Text(declared));
                names.behaviours.declare(&declared.name, Named::Machine(id), &self.model.sources)
            }
        }
    }

    fn declare_type(
        &mut self,
        names: &mut Namespace,
        module: usize,
        declared: &'a tree::TypeDeclaration,
    ) -> Checked<()> {
        let (name, index) = (&declared.name, self.types.len());
        self.types.push(Item::new(module, declared));
        if let TypeDefinition::Enum(variants) = &declared.definition {
            for (variant, _) in variants {
                names.variants.entry(variant.text.clone()).or_default().insert(index);
            }
        }
        if BUILT_IN_TYPES.contains(&&*name.text) {
            let message = format!("`{name}` is a built-in type");
            return fail(code::DUPLICATE, name.span, message, "choose another name");
        }
        names.types.declare(name, index, &self.model.sources)
    }
}

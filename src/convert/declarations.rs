//! The declarations of a model, each on one line, and which of them a machine needs.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::load::Loaded;
use crate::model::{ActionId, Direction, Expr, ExprKind, Model, Type};
use crate::syntax::tree::{self, Declaration, Parameter, StmtKind, TypeDefinition};
use crate::syntax::{FileId, Span, Token, parse_file, quoted, tokens};
use crate::tables::code;

pub struct Catalogue<'m> {
    pub model: &'m Model,
    pub files: Vec<(FileId, Vec<Declaration>)>,
}

/// Every name in a text, also those of fields, methods and variants.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).into_iter().filter_map(|(_, token, _)| match token {
        Token::Name(name) => Some(name.trim_matches('`')),
        _ => None,
    })
}

/// The name of a declaration among those of its kind, and the other names that it brings.
fn names(declaration: &Declaration) -> Option<((u8, &str), Vec<&str>)> {
    let (kind, name, variants) = match declaration {
        Declaration::Constant(constant) => (0, &constant.name, &[][..]),
        Declaration::Variable(variable) => (0, &variable.name, &[][..]),
        Declaration::Function(function) => (1, &function.name, &[][..]),
        Declaration::Type(tree::TypeDeclaration { name, definition }) => match definition {
            TypeDefinition::Enum(variants) => (2, name, &variants[..]),
            _ => (2, name, &[][..]),
        },
        _ => return None,
    };
    Some(((kind, &name.text), variants.iter().map(|(name, _)| &*name.text).collect()))
}

impl<'m> Catalogue<'m> {
    pub fn of(loaded: &'m Loaded) -> Catalogue<'m> {
        let model = &loaded.model;
        let parsed = |&file| (file, parse_file(model.sources.text(file), file).unwrap_or_default());
        Catalogue { model, files: loaded.texts.iter().map(parsed).collect() }
    }

    pub fn text(&self, span: Span) -> String {
        code::tidy(self.model.sources.snippet(span))
    }

    /// Those of one file come last, and so win over others of their names.
    fn all(&self, own: Option<FileId>) -> impl Iterator<Item = &Declaration> {
        let files =
            move |is_own| self.files.iter().filter(move |(file, _)| (Some(*file) == own) == is_own);
        files(false).chain(files(true)).flat_map(|(_, declarations)| declarations)
    }

    /// The declarations of the actions, and all that these or the texts name, however indirectly.
    /// `private` are the variables that are about to join them.
    pub fn needed(
        &self,
        own: Option<FileId>,
        actions: impl IntoIterator<Item = ActionId>,
        texts: &[String],
        private: &HashSet<&str>,
    ) -> Vec<String> {
        let actions = self.actions(own, actions);
        let mut items: IndexMap<_, _> = self
            .all(own)
            .filter_map(|each| names(each).map(|(key, more)| (key, (each, more))))
            .collect();
        items.retain(|(kind, name), _| *kind != 0 || !private.contains(name));
        let mut providers = HashMap::<&str, Vec<usize>>::new();
        for (index, ((_, name), (_, more))) in items.iter().enumerate() {
            more.iter()
                .chain([name])
                .for_each(|name| providers.entry(name).or_default().push(index));
        }
        let mut found = vec![None; items.len()];
        let mut open: Vec<String> = texts.iter().chain(&actions).cloned().collect();
        while let Some(text) = open.pop() {
            for index in words(&text).filter_map(|word| providers.remove(word)).flatten() {
                if found[index].is_none() {
                    found[index] = Some(self.declaration(items[index].0, private));
                    open.extend(found[index].clone());
                }
            }
        }
        found.into_iter().flatten().chain(actions).collect()
    }

    /// An input or output without values needs no declaration.
    fn actions(&self, own: Option<FileId>, ids: impl IntoIterator<Item = ActionId>) -> Vec<String> {
        let written = self.all(own).filter_map(|declaration| match declaration {
            Declaration::Action(action) => Some((&*action.name.text, action)),
            _ => None,
        });
        let written: HashMap<&str, &tree::Action> = written.collect();
        let declare = |id: ActionId| {
            let action = &self.model.actions[id.0];
            let word = match action.direction {
                Direction::Internal if id != ActionId::TAU => "internal",
                _ if action.types.is_empty() => return None,
                Direction::Input => "input",
                _ => "output",
            };
            let (parameters, result) = match written.get(&*action.name) {
                Some(own) => (
                    self.parameters(&own.parameters),
                    own.result.as_ref().map(|ty| self.text(ty.span)),
                ),
                None => {
                    let parameters = action.parameters.iter().zip(&action.types);
                    let parameters = parameters.map(|(name, ty)| format!("{}: {ty}", quoted(name)));
                    (parameters.collect(), action.result().map(ToString::to_string))
                }
            };
            let result = result.map(|ty| format!(" -> {ty}")).unwrap_or_default();
            Some(format!("{word} {}{result}", code::call(&action.name, &parameters)))
        };
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(declare).collect()
    }

    fn declaration(&self, declaration: &Declaration, private: &HashSet<&str>) -> String {
        match declaration {
            Declaration::Constant(constant) => self.constant(constant),
            Declaration::Variable(variable) => self.variable(variable),
            Declaration::Function(function) => self.function(function, private),
            Declaration::Type(tree::TypeDeclaration { name, definition }) => {
                self.definition(&quoted(&name.text), definition)
            }
            _ => String::new(),
        }
    }

    fn definition(&self, name: &str, definition: &TypeDefinition) -> String {
        match definition {
            TypeDefinition::Alias(ty) => format!("type {name} = {}", self.text(ty.span)),
            TypeDefinition::Struct(fields) => {
                format!("struct {name} {{ {} }}", self.parameters(fields).join(", "))
            }
            TypeDefinition::Enum(variants) => {
                let variant = |(name, fields): &(tree::Name, Vec<tree::Type>)| {
                    code::call(
                        &name.text,
                        &Vec::from_iter(fields.iter().map(|ty| self.text(ty.span))),
                    )
                };
                format!(
                    "enum {name} {{ {} }}",
                    Vec::from_iter(variants.iter().map(variant)).join(", ")
                )
            }
        }
    }

    /// With the value that the command line gave it, if that gave one.
    fn constant(&self, tree::Constant { name, ty, value }: &tree::Constant) -> String {
        let mut ty = ty.as_ref().map(|ty| self.text(ty.span));
        let is_override = |own: &&crate::model::Constant| {
            *own.name == *name.text
                && self.files.iter().all(|(file, _)| *file != own.value.span.file)
        };
        let given = self.model.constants.iter().find(is_override).map(|own| &own.value);
        let is_plain = |value: &&Expr| matches!(value.ty, Type::Bool | Type::Int | Type::Range(_));
        ty = ty.or(given.filter(|value| !is_plain(value)).map(|value| value.ty.to_string()));
        let value = match given {
            Some(given) if let ExprKind::String(text) = &given.kind => format!("{text:?}"),
            _ => self.text(given.map_or(value.span, |given| given.span)),
        };
        let ty = ty.map(|ty| format!(": {ty}")).unwrap_or_default();
        format!("const {}{ty} = {value}", quoted(&name.text))
    }

    pub fn variable(&self, tree::Variable { name, ty, initial }: &tree::Variable) -> String {
        let initial = initial.as_ref().map(|value| format!(" = {}", self.text(value.span)));
        format!("var {}: {}{}", quoted(&name.text), self.text(ty.span), initial.unwrap_or_default())
    }

    /// Its local names make way for the variables that it could not see where it stood.
    pub fn function(&self, function: &tree::Function, unseen: &HashSet<&str>) -> String {
        let body = match &function.body[..] {
            [only]
                if let StmtKind::Return(Some(value)) = &*only.kind
                    && function.result.is_some() =>
            {
                format!("= {}", self.text(value.span))
            }
            body => self.block(body),
        };
        let own: HashSet<&str> = function.parameters.iter().map(|own| &*own.name.text).collect();
        let is_taken = |name: &str| {
            unseen.contains(name) || own.contains(name) || words(&body).any(|word| word == name)
        };
        let renamed = |name: &str| {
            unseen.contains(name).then(|| quoted(&code::fresh(name, is_taken)).into_owned())
        };
        let parameter = |Parameter { name, ty }: &Parameter| {
            let name = renamed(&name.text).unwrap_or_else(|| quoted(&name.text).into_owned());
            format!("{name}: {}", self.text(ty.span))
        };
        let parameters = Vec::from_iter(function.parameters.iter().map(parameter)).join(", ");
        let result = function.result.as_ref().map(|ty| format!(" -> {}", self.text(ty.span)));
        let (name, body) = (quoted(&function.name.text), code::substitute(&body, renamed));
        format!("fn {name}({parameters}){} {body}", result.unwrap_or_default())
    }

    pub fn block(&self, block: &[tree::Stmt]) -> String {
        let statements: String = block.iter().map(|each| self.text(each.span) + " ").collect();
        format!("{{ {statements}}}")
    }

    fn parameters(&self, parameters: &[Parameter]) -> Vec<String> {
        let parameter =
            |own: &Parameter| format!("{}: {}", quoted(&own.name.text), self.text(own.ty.span));
        parameters.iter().map(parameter).collect()
    }
}

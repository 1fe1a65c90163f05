//! What a book's declarations make of each name.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;

use super::code::{self, LOCATION, part};
use super::{Kind, Mistake, Row};
use crate::syntax::tree::{self, Declaration, Direction, Expr, ExprKind, TypeDefinition};
use crate::syntax::{FileId, parse_file};

/// The first words of what stands inside a machine and declares no name.
pub const MEMBERS: [&str; 4] = ["accept", "invariant", "bound", "init"];
pub const DECLARATIONS: [&str; 9] =
    ["input", "output", "internal", "var", "enum", "const", "struct", "type", "fn"];

/// Types are given as text.
#[derive(Default)]
pub struct Vocabulary {
    pub variables: HashMap<String, String>,
    pub actions: HashMap<String, Signature>,
    pub functions: HashMap<String, Function>,
    pub constants: HashSet<String>,
    variants: HashSet<String>,
}

#[derive(Clone)]
pub struct Signature {
    pub direction: Direction,
    /// Each parameter's name and type.
    pub parameters: Vec<(String, String)>,
    pub result: Option<String>,
}

pub struct Function {
    pub is_procedure: bool,
    text: String,
}

/// A declaration as a model writes it, with a `;` unless it ends in a block.
pub fn terminated(text: &str) -> String {
    let has_block = match code::first_word(text) {
        "fn" => !code::has_value(text),
        word => matches!(word, "enum" | "struct" | "init"),
    };
    if has_block { text.to_owned() } else { format!("{text};") }
}

/// Whether the text parses as a declaration, which a title that starts like one seldom does.
pub fn is_declaration(text: &str) -> bool {
    let (word, text) = (code::first_word(text), terminated(text));
    let file = if MEMBERS.contains(&word) { format!("machine M {{ {text} }}") } else { text };
    (DECLARATIONS.contains(&word) || MEMBERS.contains(&word))
        && parse_file(&file, FileId::default()).is_ok()
}

impl Vocabulary {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Result<Vocabulary, Mistake> {
        let mut vocabulary = Vocabulary::default();
        rows.into_iter().try_for_each(|row| vocabulary.declare(row))?;
        Ok(vocabulary)
    }

    /// That of declarations which no file holds yet. A mistake in them shows when they are read back.
    pub fn of_texts(declarations: &[String]) -> Vocabulary {
        let rows =
            Vec::from_iter(declarations.iter().map(|text| Row::new(Kind::Declaration, text)));
        Vocabulary::of(&rows).unwrap_or_default()
    }

    pub fn declare(&mut self, row: &Row) -> Result<(), Mistake> {
        if !MEMBERS.contains(&code::first_word(&row.text)) {
            let text = terminated(&row.text);
            let parsed = parse_file(&text, FileId::default())
                .map_err(|mut errors| Mistake::parsing(&row.cell, &text, errors.remove(0)))?;
            parsed.iter().for_each(|declaration| self.add(declaration, &text));
        }
        Ok(())
    }

    fn add(&mut self, declaration: &Declaration, text: &str) {
        let written = |ty: &tree::Type| part(text, ty.span).to_owned();
        match declaration {
            Declaration::Variable(variable) => {
                self.variables.insert(variable.name.to_string(), written(&variable.ty));
            }
            Declaration::Constant(constant) => _ = self.constants.insert(constant.name.to_string()),
            Declaration::Type(declared) => {
                if let TypeDefinition::Enum(variants) = &declared.definition {
                    self.variants.extend(variants.iter().map(|(name, _)| name.to_string()));
                }
            }
            Declaration::Function(function) => {
                let (is_procedure, text) = (function.result.is_none(), text.to_owned());
                self.functions.insert(function.name.to_string(), Function { is_procedure, text });
            }
            Declaration::Action(tree::Action { direction, name, parameters, result }) => {
                let parameters = parameters.iter().map(|p| (p.name.to_string(), written(&p.ty)));
                let (parameters, result) = (parameters.collect(), result.as_ref().map(written));
                let signature = Signature { direction: *direction, parameters, result };
                self.actions.insert(name.to_string(), signature);
            }
            Declaration::Import(_) | Declaration::Machine(_) | Declaration::Check(..) => {}
        }
    }

    /// The name and type of each parameter of an action. One that no row declares has none.
    pub fn parameters(&self, action: &str) -> &[(String, String)] {
        self.actions.get(action).map_or(&[], |signature| &signature.parameters)
    }

    pub fn is_procedure(&self, name: &str) -> bool {
        self.functions.get(name).is_some_and(|function| function.is_procedure)
    }

    pub fn calls_procedure(&self, statement: &str) -> bool {
        code::mentions(statement).iter().any(|own| own.is_call && self.is_procedure(own.name))
    }

    pub fn is_value(&self, name: &str) -> bool {
        self.variables.contains_key(name)
            || self.constants.contains(name)
            || self.variants.contains(name)
    }

    /// Whether the name, in a pattern, binds a value.
    pub fn is_new(&self, name: &str) -> bool {
        !name.starts_with(char::is_uppercase) && !self.is_value(name)
    }

    /// The names that a pattern binds.
    pub fn binders(&self, pattern: &str) -> Vec<String> {
        let names = code::names(pattern).filter(|name| self.is_new(name));
        let is_owner = |name: &&str| pattern.contains(&format!("{name}::"));
        names.filter(|name| !is_owner(name)).map(str::to_owned).collect()
    }

    /// The names that a condition binds with `is`, for what it guards.
    pub fn bound_by(&self, condition: &Expr, text: &str) -> Vec<String> {
        match &*condition.kind {
            ExprKind::Is(_, pattern) => self.binders(part(text, pattern.span)),
            ExprKind::And(all) => all.iter().flat_map(|each| self.bound_by(each, text)).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables that a text names, itself or through the functions that it calls.
    pub fn state_in<'a>(&'a self, text: &'a str) -> IndexSet<&'a str> {
        let called = self.state_behind(text).into_iter();
        code::names(text).filter(|name| self.is_state(name)).chain(called).collect()
    }

    /// The variables that the functions which a text calls name.
    pub fn state_behind<'a>(&'a self, text: &'a str) -> IndexSet<&'a str> {
        let (mut texts, mut state) = (IndexSet::from([text]), IndexSet::new());
        let mut next = 0;
        while let Some(&text) = texts.get_index(next) {
            for mention in code::mentions(text) {
                if mention.is_call {
                    texts.extend(self.functions.get(mention.name).map(|called| &*called.text));
                } else if next > 0 && self.is_state(mention.name) {
                    state.insert(mention.name);
                }
            }
            next += 1;
        }
        state
    }

    fn is_state(&self, name: &str) -> bool {
        name == LOCATION || self.variables.contains_key(name)
    }

    /// The variables that a statement may change, and a local if that is what it assigns.
    pub fn changed_by<'a>(&'a self, statement: &'a str) -> IndexSet<&'a str> {
        let is_keyword = |(symbol, ..): (&str, _, _)| !symbol.is_empty();
        match code::mentions(statement).first() {
            _ if code::nesting(statement).next().is_some_and(is_keyword) => IndexSet::new(),
            _ if self.calls_procedure(statement) => self.state_behind(statement),
            place => place.map(|place| place.name).into_iter().collect(),
        }
    }
}

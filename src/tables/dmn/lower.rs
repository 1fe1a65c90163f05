//! From decisions to the functions of a model.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::document::{Document, Element};
use super::inputs::Shape;
use super::names::Namer;
use super::types::{Code, Kind, Type};
use crate::syntax::Diagnostic;
use crate::tables::check::Table;

/// How many decisions or knowledge models may lead to one another.
const MOST_DEPTH: usize = 200;

pub type Lowered<T = Code> = Result<T, Diagnostic>;

/// One pass over a file. If it learns anything about the inputs, its text is out of date.
pub struct Lowering<'a> {
    pub document: &'a Document<'a>,
    pub inputs: Shape<'a>,
    pub has_learned: bool,
    pub locals: Vec<Local>,
    /// Each after those that it requires.
    pub decisions: IndexMap<Element<'a>, Decision>,
    /// Each with the unit that holds it.
    pub tables: Vec<(Element<'a>, Table)>,
    /// The fields of inputs that were read while their types were unknown.
    pub fields: Vec<Code>,
    /// The name and declaration of each structure.
    pub structures: IndexMap<Kind, (String, String)>,
    pub functions: IndexSet<String>,
    pub frame: Frame,
    pub namer: Namer,
    /// The function and result of a knowledge model, for the types of its arguments.
    pub instances: HashMap<(Element<'a>, Vec<Type>), (String, Type)>,
    /// The units that are being lowered, each for the one before.
    pub open: Vec<Element<'a>>,
}

/// A value with a name that is the same in every function.
pub struct Local {
    /// What the file calls it.
    pub label: String,
    pub code: Code,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Input,
    Decision(usize),
    Computed,
}

pub struct Decision {
    pub function: String,
    pub parameters: Vec<usize>,
    pub local: usize,
    /// The conditions that it puts on the inputs.
    pub allowed: Vec<String>,
    /// If it is a table that gives only written strings, those.
    pub strings: Option<Vec<String>>,
}

/// The function that is being written.
#[derive(Default)]
pub struct Frame {
    pub owner: String,
    /// Whether it is a knowledge model that was called, and so sees no inputs.
    pub is_call: bool,
    /// Each name, its value, and the local that this reads.
    pub scope: Vec<(String, Code, Option<usize>)>,
    pub statements: Vec<String>,
    pub reads: BTreeSet<usize>,
    pub allowed: Vec<String>,
    pub strings: Option<Vec<String>>,
    pub binders: usize,
}

/// What it takes to compute some locals.
pub struct Needs {
    /// By name, so that the order of a table's columns does not matter.
    pub inputs: Vec<usize>,
    /// A `let` for each decision.
    pub statements: Vec<String>,
    pub allowed: Vec<String>,
}

impl<'a> Lowering<'a> {
    pub fn new(document: &'a Document<'a>, inputs: Shape<'a>) -> Self {
        let mut namer = Namer::default();
        ["hits", "hit", "divide", "round"].iter().for_each(|ours| drop(namer.value(ours)));
        Lowering {
            document,
            inputs,
            has_learned: false,
            locals: Vec::new(),
            decisions: IndexMap::new(),
            tables: Vec::new(),
            fields: Vec::new(),
            structures: IndexMap::new(),
            functions: IndexSet::new(),
            frame: Frame::default(),
            namer,
            instances: HashMap::new(),
            open: Vec::new(),
        }
    }

    /// Writes the function of a decision, or of a knowledge model whose parameters are the inputs.
    pub fn decision(&mut self, unit: Element<'a>) -> Lowered<usize> {
        if let Some(known) = self.decisions.get(&unit) {
            return Ok(known.local);
        }
        let (function, result, frame) = self.inside(unit, |this| {
            for required in this.document.required(unit)? {
                let local = this.decision(required)?;
                this.bind_decision(required, local)?;
            }
            let result = this.body(unit)?;
            let function = this.namer.value(&format!("decide {}", unit.name()));
            this.frame.reads.retain(|&local| this.locals[local].source != Source::Computed);
            let parameters = Vec::from_iter(this.frame.reads.clone());
            this.function(&function, &parameters, &result)?;
            Ok((function, result, take(&mut this.frame)))
        })?;
        let local =
            self.local(&unit.name(), result.ty.clone(), Source::Decision(self.decisions.len()));
        let Frame { reads, allowed, strings, .. } = frame;
        let parameters = Vec::from_iter(reads);
        self.decisions.insert(unit, Decision { function, parameters, local, allowed, strings });
        Ok(local)
    }

    pub fn inside<T>(
        &mut self,
        unit: Element<'a>,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if self.open.contains(&unit) {
            return Err(unit.refuse("it depends on itself".to_owned()));
        }
        if self.open.len() > MOST_DEPTH {
            return Err(unit.refuse(format!("it ends a chain of more than {MOST_DEPTH}")));
        }
        self.open.push(unit);
        let outer = replace(&mut self.frame, Frame { owner: unit.name(), ..Frame::default() });
        let lowered = lower(self);
        self.frame = outer;
        self.open.pop();
        lowered
    }

    /// Camunda 8 calls a decision's result by its id, and Camunda 7 by its outputs' names.
    fn bind_decision(&mut self, decision: Element<'a>, local: usize) -> Lowered<()> {
        let result = self.locals[local].code.clone();
        let mut names = vec![(decision.name(), result.clone())];
        names.extend(decision.child("variable").map(|variable| (variable.name(), result.clone())));
        if !self.document.declares_inputs {
            names.extend(decision.attribute("id").map(|id| (id.to_owned(), result.clone())));
            let tables = decision.children("decisionTable");
            let outputs = tables.flat_map(|table| table.children("output")).collect_vec();
            for output in &outputs {
                let value = match outputs.len() {
                    1 => result.clone(),
                    _ => self.field(&result, &output.name()).map_err(|why| output.refuse(why))?,
                };
                names.push((output.name(), value));
            }
        }
        self.frame.scope.extend(names.into_iter().map(|(name, code)| (name, code, Some(local))));
        Ok(())
    }

    pub fn local(&mut self, label: &str, ty: Type, source: Source) -> usize {
        let code = Code::new(self.namer.value(label), ty);
        self.locals.push(Local { label: label.to_owned(), code, source });
        self.locals.len() - 1
    }

    /// A local with this value, which is new unless the value is just a local.
    pub fn named(&mut self, label: &str, value: &Code) -> (Code, usize) {
        if let Some(local) = self.locals.iter().position(|local| local.code.text == value.text) {
            return (value.clone(), local);
        }
        let local = self.local(label, value.ty.clone(), Source::Computed);
        let code = Code { origin: value.origin.clone(), ..self.locals[local].code.clone() };
        let statement = format!("let {} = {};", self.declaration(local), value.bare());
        self.frame.statements.push(statement);
        (code, local)
    }

    /// Writes the frame's statements as a function, which first asserts that its inputs are allowed.
    pub fn function(&mut self, name: &str, parameters: &[usize], result: &Code) -> Lowered<()> {
        let mut lines = Vec::new();
        for (path, condition) in self.allowed(parameters)? {
            lines.push(format!(
                "assert {condition}, {:?};",
                format!("`{path}` is not an allowed value")
            ));
            self.frame.allowed.push(condition);
        }
        lines.append(&mut self.frame.statements);
        lines.push(format!("return {};", result.bare()));
        let parameters = parameters.iter().map(|&local| self.declaration(local)).join(", ");
        let (ty, body) = (self.type_text(&result.ty), lines.join("\n  "));
        self.functions.insert(format!("fn {name}({parameters}) -> {ty} {{\n  {body}\n}}"));
        Ok(())
    }

    pub fn needs(&self, locals: impl IntoIterator<Item = usize>) -> Needs {
        let (mut pending, mut all) = (Vec::from_iter(locals), BTreeSet::new());
        while let Some(local) = pending.pop() {
            if let (true, Source::Decision(at)) = (all.insert(local), self.locals[local].source) {
                pending.extend(&self.decisions[at].parameters);
            }
        }
        let decisions = || self.decisions.values().filter(|decision| all.contains(&decision.local));
        let statement = |Decision { function, parameters, local, .. }: &Decision| {
            format!(
                "let {} = {};",
                self.locals[*local].code.text,
                self.call_text(function, parameters)
            )
        };
        let inputs =
            all.iter().copied().filter(|&local| self.locals[local].source == Source::Input);
        Needs {
            inputs: inputs.sorted_by_key(|&local| &self.locals[local].label).collect(),
            statements: decisions().map(statement).collect(),
            allowed: decisions().flat_map(|decision| decision.allowed.clone()).unique().collect(),
        }
    }

    pub fn call_text(&self, function: &str, locals: &[usize]) -> String {
        format!(
            "{function}({})",
            locals.iter().map(|&local| &self.locals[local].code.text).join(", ")
        )
    }

    fn declaration(&mut self, local: usize) -> String {
        let Code { text, ty, .. } = self.locals[local].code.clone();
        format!("{text}: {}", self.type_text(&ty))
    }
}

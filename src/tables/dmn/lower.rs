//! From decisions to the functions of a model.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::document::{Document, Element};
use super::feel::{Refusal, SUBJECT};
use super::inputs::Shape;
use super::names::{Namer, verbatim};
use super::types::{Code, Kind, Type, common};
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
    instances: HashMap<(Element<'a>, Vec<Type>), (String, Type)>,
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

    fn inside<T>(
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

    fn body(&mut self, unit: Element<'a>) -> Lowered {
        let holder = unit.child("encapsulatedLogic").unwrap_or(unit);
        if let Some(kind) = holder.attribute("kind").filter(|kind| *kind != "FEEL") {
            return Err(unit.refuse(format!("a function of the kind `{kind}` is not supported")));
        }
        match holder.logic() {
            Some(table) if table.tag() == "decisionTable" => self.table(table, &[]),
            _ => self.logic(holder),
        }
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

    /// The value of the boxed expression in an element.
    fn logic(&mut self, holder: Element<'a>) -> Lowered {
        let logic = holder.logic().ok_or_else(|| holder.refuse("it has no logic".to_owned()))?;
        self.boxed(logic)
    }

    fn boxed(&mut self, logic: Element<'a>) -> Lowered {
        match logic.tag() {
            "literalExpression" => self.literal(logic),
            "decisionTable" => self.inner_table(logic),
            "context" => self.context(logic),
            "invocation" => self.invocation(logic),
            "list" => {
                let items = logic.elements().filter(|item| item.is_logic());
                let items: Vec<Code> = items.map(|item| self.boxed(item)).try_collect()?;
                list(&items).map_err(|why| logic.refuse(why))
            }
            other => Err(logic.refuse(format!("a boxed `{other}` is not supported"))),
        }
    }

    pub fn literal(&mut self, element: Element<'a>) -> Lowered {
        let value = self.document.expression(element).and_then(|expr| self.value(&expr));
        let value = value.map_err(|why| element.refuse(why))?;
        Ok(self.learn(value, &self.declared(element)?))
    }

    /// The kind that an element's `typeRef` names.
    pub fn declared(&self, element: Element<'a>) -> Lowered<Kind> {
        match element.type_name() {
            Some(_) => Ok(Shape::declared(element, self.document)?.ty().kind),
            None => Ok(Kind::Unknown),
        }
    }

    /// A table that is a part of something gets a function, so that it can return early.
    fn inner_table(&mut self, table: Element<'a>) -> Lowered {
        let (statements, reads) = (take(&mut self.frame.statements), self.frame.reads.clone());
        let own = self.locals.len();
        let result = self.table(table, &statements)?;
        let is_outer = |&local: &usize| local < own || self.locals[local].source == Source::Input;
        let parameters = self.frame.reads.iter().copied().filter(is_outer).collect_vec();
        let function = self.namer.value(&format!("look up {}", self.frame.owner));
        self.function(&function, &parameters, &result)?;
        (self.frame.statements, self.frame.strings) = (statements, None);
        self.frame.reads = reads.into_iter().chain(parameters.iter().copied()).collect();
        Ok(Code::new(self.call_text(&function, &parameters), result.ty))
    }

    fn context(&mut self, context: Element<'a>) -> Lowered {
        let (outer, owner) = (self.frame.scope.len(), self.frame.owner.clone());
        let (mut fields, mut result) = (Vec::new(), None);
        for entry in context.children("contextEntry") {
            let Some(variable) = entry.child("variable") else {
                result = Some(self.logic(entry)?);
                break;
            };
            self.frame.owner = format!("{owner}.{}", variable.name());
            let value = self.logic(entry)?;
            self.frame.owner.clone_from(&owner);
            let value = self.learn(value, &self.declared(variable)?);
            let (code, local) = self.named(&variable.name(), &value);
            self.frame.scope.push((variable.name(), code.clone(), Some(local)));
            fields.push((variable.name(), code));
        }
        self.frame.scope.truncate(outer);
        result.map_or_else(|| self.record(&fields).map_err(|why| context.refuse(why)), Ok)
    }

    fn invocation(&mut self, invocation: Element<'a>) -> Lowered {
        let callee = invocation.logic().map(Element::content).unwrap_or_default();
        let mut arguments = Vec::new();
        for binding in invocation.children("binding") {
            let value = binding.logic().map_or(Ok(Code::null()), |logic| self.boxed(logic))?;
            arguments.push((binding.child("parameter").map(Element::name), value));
        }
        self.call(&super::feel::plain_name(&callee), arguments)
            .map_err(|why| invocation.refuse(why))
    }

    /// A knowledge model gets a function for each list of types that it is called with.
    pub fn invoke(
        &mut self,
        model: Element<'a>,
        mut given: Vec<(Option<String>, Code)>,
    ) -> Result<Code, Refusal> {
        let mut arguments = Vec::new();
        for parameter in model.parameters() {
            let is_for =
                |name: &Option<String>| name.as_ref().is_none_or(|n| *n == parameter.name());
            let at = given.iter().position(|(name, _)| is_for(name));
            let value = at.map_or_else(Code::null, |at| given.remove(at).1);
            let kind = self.declared(parameter).map_err(|mistake| mistake.message)?;
            arguments.push(self.learn(value, &kind));
        }
        if !given.is_empty() {
            return Err(format!(
                "`{}` is given an argument that it has no parameter for",
                model.name()
            ));
        }
        let key = (model, arguments.iter().map(|argument| argument.ty.clone()).collect());
        if !self.instances.contains_key(&key) {
            let instance = self.inside(model, |this| this.instance(model, &arguments));
            self.instances.insert(key.clone(), instance.map_err(|mistake| mistake.message)?);
        }
        let (function, ty) = &self.instances[&key];
        Ok(Code::new(
            format!("{function}({})", arguments.iter().map(Code::bare).join(", ")),
            ty.clone(),
        ))
    }

    fn instance(&mut self, model: Element<'a>, arguments: &[Code]) -> Lowered<(String, Type)> {
        self.frame.is_call = true;
        let mut parameters = Vec::new();
        for (parameter, argument) in model.parameters().zip(arguments) {
            let local = self.local(&parameter.name(), argument.ty.clone(), Source::Computed);
            let code = Code { origin: argument.origin.clone(), ..self.locals[local].code.clone() };
            self.frame.scope.push((parameter.name(), code, Some(local)));
            parameters.push(local);
        }
        let result = self.body(model)?;
        let function = self.namer.value(&format!("call {}", model.name()));
        self.function(&function, &parameters, &result)?;
        Ok((function, result.ty))
    }

    /// Writes the frame's statements as a function, which first asserts that its inputs are allowed.
    fn function(&mut self, name: &str, parameters: &[usize], result: &Code) -> Lowered<()> {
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

    /// What the item definitions demand of the inputs among some locals, and of which field.
    pub fn allowed(&mut self, locals: &[usize]) -> Lowered<Vec<(String, String)>> {
        let locals = locals.iter().map(|&local| &self.locals[local]);
        let inputs = locals.filter(|local| local.source == Source::Input);
        let mut pending = inputs.map(|input| input.code.clone()).collect_vec();
        let mut conditions = Vec::new();
        while let Some(value) = pending.pop() {
            conditions
                .extend(self.allowed_of(&value)?.into_iter().map(|c| (value.origin.join("."), c)));
            if let Kind::Record(fields) = &value.ty.kind {
                pending.extend(fields.iter().filter_map(|(name, _)| self.field(&value, name).ok()));
            }
        }
        Ok(conditions)
    }

    /// What its item definition demands of a value that is an input or a field of one.
    pub fn allowed_of(&mut self, value: &Code) -> Lowered<Vec<String>> {
        let shape = self.inputs.at(&value.origin);
        let tests = if shape.is_list { Vec::new() } else { shape.allowed.clone() };
        let condition = |tests: Element<'a>| {
            let passes = self.passes(value, None, tests, SUBJECT)?;
            Ok(if value.ty.nullable {
                format!("({} == None || {passes})", value.text)
            } else {
                passes
            })
        };
        tests.into_iter().map(condition).collect()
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

    pub fn type_text(&mut self, ty: &Type) -> String {
        let text = match &ty.kind {
            // Such a value is only ever null, so any type will do.
            Kind::Unknown | Kind::Bool => "bool".to_owned(),
            Kind::Number => "real".to_owned(),
            Kind::Integer | Kind::Time(_) => "int".to_owned(),
            Kind::Text => "string".to_owned(),
            Kind::List(element) => format!("Seq<{}>", self.type_text(element)),
            Kind::Record(fields) => self.structure(fields, &ty.kind),
        };
        if ty.nullable { format!("Option<{text}>") } else { text }
    }

    /// A structure is named after its fields, so that two versions of a file agree on it.
    fn structure(&mut self, fields: &[(String, Type)], kind: &Kind) -> String {
        if !self.structures.contains_key(kind) {
            let mut field =
                |(name, ty): &(String, Type)| format!("{}: {}", verbatim(name), self.type_text(ty));
            let body = fields.iter().map(&mut field).join(", ");
            let name = self.namer.structure(&fields.iter().take(3).map(|(name, _)| name).join(" "));
            self.structures
                .insert(kind.clone(), (name.clone(), format!("struct {name} {{ {body} }}")));
        }
        self.structures[kind].0.clone()
    }

    pub fn record(&mut self, fields: &[(String, Code)]) -> Result<Code, Refusal> {
        if fields.is_empty() || !fields.iter().map(|(name, _)| name).all_unique() {
            return Err("a structure needs fields, each with a name of its own".to_owned());
        }
        let types = fields.iter().map(|(name, value)| (name.clone(), value.ty.clone()));
        let ty = Type::from(Kind::Record(types.collect()));
        let values = fields.iter().map(|(_, value)| value.bare()).join(", ");
        Ok(Code::new(format!("{}({values})", self.type_text(&ty)), ty))
    }
}

pub fn list(items: &[Code]) -> Result<Code, Refusal> {
    let element = common(items)?;
    let text = format!("[{}]", items.iter().map(|item| item.as_a(&element)).join(", "));
    Ok(Code::new(text, Kind::List(element.into())))
}

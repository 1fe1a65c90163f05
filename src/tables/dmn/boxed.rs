//! Boxed expressions, and the calls of knowledge models.

use std::mem::take;

use itertools::Itertools;

use super::document::Element;
use super::feel::{Refusal, plain_name};
use super::inputs::Shape;
use super::lower::{Lowered, Lowering, Source};
use super::types::{Code, Kind, Type, list};

impl<'a> Lowering<'a> {
    pub fn body(&mut self, unit: Element<'a>) -> Lowered {
        let holder = unit.child("encapsulatedLogic").unwrap_or(unit);
        if let Some(kind) = holder.attribute("kind").filter(|kind| *kind != "FEEL") {
            return Err(unit.refuse(format!("a function of the kind `{kind}` is not supported")));
        }
        match holder.logic() {
            Some(table) if table.tag() == "decisionTable" => self.table(table, &[]),
            _ => self.logic(holder),
        }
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
        self.call(&plain_name(&callee), arguments).map_err(|why| invocation.refuse(why))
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
}

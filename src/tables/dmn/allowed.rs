//! What item definitions demand of the inputs.

use itertools::Itertools;

use super::document::Element;
use super::feel::SUBJECT;
use super::lower::{Lowered, Lowering, Source};
use super::types::{Code, Kind};

impl<'a> Lowering<'a> {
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
}

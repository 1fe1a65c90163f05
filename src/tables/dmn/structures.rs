//! FEEL's types as the model writes them, with a `struct` for each structure.

use itertools::Itertools;

use super::feel::Refusal;
use super::lower::Lowering;
use super::names::verbatim;
use super::types::{Code, Kind, Type};

impl Lowering<'_> {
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

    /// The type of a value that is free to be anything: a date or a time has its range.
    pub fn parameter_type(&mut self, ty: &Type) -> String {
        match (&ty.kind, ty.nullable) {
            (Kind::Time(temporal), false) if let Some(range) = temporal.range() => {
                format!("{range:?}")
            }
            _ => self.type_text(ty),
        }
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

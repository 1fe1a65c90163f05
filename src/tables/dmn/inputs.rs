//! What is known of the inputs: from their item definitions, and then from how they are used.

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::document::{Document, Element};
use super::types::{Kind, Type};
use crate::syntax::Diagnostic;

/// How many fields a type may have once all that it names is written out.
const MOST_PARTS: usize = 5_000;

/// An input or one of its fields. The inputs together are the fields of one shape.
#[derive(Clone, Default)]
pub struct Shape<'a> {
    /// Unknown for a structure.
    pub kind: Kind,
    pub fields: IndexMap<String, Shape<'a>>,
    /// Whether an item definition lists all its fields.
    pub is_closed: bool,
    pub is_list: bool,
    /// Whether the file tests it for null, or it is evaluated with one.
    pub is_nullable: bool,
    /// Unary tests that its values pass.
    pub allowed: Vec<Element<'a>>,
}

impl<'a> Shape<'a> {
    /// The shape of what an element's type names. A type ends where it would hold itself.
    pub fn declared(element: Element<'a>, document: &Document<'a>) -> Result<Self, Diagnostic> {
        let mut expansion = Expansion { root: document.root, open: Vec::new(), parts: 0 };
        expansion.shape(element)
    }

    /// The inputs that a unit sees: a knowledge model's parameters, or the file's input data.
    pub fn of_inputs(document: &Document<'a>, unit: Element<'a>) -> Result<Self, Diagnostic> {
        let is_closed = document.declares_inputs || unit.is_knowledge();
        let mut inputs = Shape { is_closed, ..Shape::default() };
        let data = document.root.children("inputData").filter(|_| !unit.is_knowledge());
        for input in unit.parameters().chain(data) {
            let variable = input.child("variable").filter(|own| own.attribute("name").is_some());
            inputs
                .fields
                .insert(variable.unwrap_or(input).name(), Shape::declared(input, document)?);
        }
        Ok(inputs)
    }

    /// Lets each field be null that an object lacks or has null in, and says whether that is news.
    pub fn admit(&mut self, object: Option<&Map<String, Json>>) -> bool {
        let mut is_news = false;
        for (name, field) in object.map(|_| &mut self.fields).into_iter().flatten() {
            match object.and_then(|object| object.get(name)) {
                None | Some(Json::Null) => {
                    is_news |= !std::mem::replace(&mut field.is_nullable, true)
                }
                Some(Json::Array(items)) => {
                    items.iter().for_each(|item| is_news |= field.admit(item.as_object()))
                }
                Some(value) => is_news |= field.admit(value.as_object()),
            }
        }
        is_news
    }

    /// Fields whose types nothing has shown are left out.
    pub fn ty(&self) -> Type {
        let fields = self.fields.iter().map(|(name, field)| (name.clone(), field.ty()));
        let fields: Vec<_> = fields.filter(|(_, ty)| ty.kind != Kind::Unknown).collect();
        let kind = if fields.is_empty() { self.kind.clone() } else { Kind::Record(fields.into()) };
        let kind = match self.is_list && kind != Kind::Unknown {
            true => Kind::List(Type::from(kind).into()),
            false => kind,
        };
        Type { kind, nullable: self.is_nullable }
    }

    pub fn is_unknown(&self) -> bool {
        self.kind == Kind::Unknown && self.fields.is_empty()
    }

    pub fn at(&mut self, path: &[String]) -> &mut Shape<'a> {
        path.iter().fold(self, |shape, name| shape.fields.entry(name.clone()).or_default())
    }
}

struct Expansion<'a> {
    root: Element<'a>,
    open: Vec<Element<'a>>,
    parts: usize,
}

impl<'a> Expansion<'a> {
    fn shape(&mut self, element: Element<'a>) -> Result<Shape<'a>, Diagnostic> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return Err(element.mistake(format!("a type has more than {MOST_PARTS} parts"), ""));
        }
        if self.open.contains(&element) {
            return Ok(Shape::default());
        }
        self.open.push(element);
        let name = element.type_name().unwrap_or_default();
        let local = name.rsplit(':').next().unwrap_or_default();
        let definition = self.root.children("itemDefinition").find(|item| item.name() == local);
        let mut shape = match definition.filter(|item| *item != element) {
            Some(item) => self.shape(item)?,
            None => Shape { kind: Kind::named(&name).unwrap_or_default(), ..Shape::default() },
        };
        for component in element.children("itemComponent") {
            shape.fields.insert(component.name(), self.shape(component)?);
            shape.is_closed = true;
        }
        let constraints = element.children("allowedValues").chain(element.child("typeConstraint"));
        shape.allowed.extend(constraints.filter(|tests| !tests.content().is_empty()));
        if element.attribute("isCollection") == Some("true") {
            if shape.is_list {
                shape.kind = Kind::List(Type::from(shape.ty().kind).into());
                (shape.fields, shape.allowed, shape.is_list) = Default::default();
            } else {
                shape.is_list = true;
            }
        }
        self.open.pop();
        Ok(shape)
    }
}

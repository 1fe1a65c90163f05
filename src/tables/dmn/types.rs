//! The static types of FEEL values, and pieces of model text that have one.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value as Json;

use super::feel::Refusal;
use super::temporal::Temporal;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// That of `null`, and of an input until some use shows what it is.
    #[default]
    Unknown,
    Bool,
    Number,
    Integer,
    Text,
    Time(Temporal),
    List(Arc<Type>),
    Record(Arc<[(String, Type)]>),
}

/// A type whose values may be null is an `Option` in the model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub nullable: bool,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        Type { kind, nullable: false }
    }
}

impl Kind {
    /// One of FEEL's, XML Schema's or Camunda's types.
    pub fn named(name: &str) -> Option<Kind> {
        let name = name.rsplit(':').next()?.to_lowercase().replace(' ', "");
        Some(match name.as_str() {
            "boolean" => Kind::Bool,
            "number" | "double" | "decimal" | "float" => Kind::Number,
            "integer" | "long" | "int" => Kind::Integer,
            "string" => Kind::Text,
            "date" => Kind::Time(Temporal::Date),
            "time" => Kind::Time(Temporal::Time),
            "datetime" | "dateandtime" => Kind::Time(Temporal::DateTime),
            "daytimeduration" | "daysandtimeduration" => Kind::Time(Temporal::Seconds),
            "yearmonthduration" | "yearsandmonthsduration" => Kind::Time(Temporal::Months),
            _ => return None,
        })
    }

    pub fn or_null(self) -> Type {
        Type { kind: self, nullable: true }
    }

    /// The kind of a value that has either, if no part of it needs converting.
    fn join(&self, other: &Kind) -> Option<Kind> {
        let part = |a: &Type, b: &Type| match (a.kind == Kind::Unknown, b.kind == Kind::Unknown) {
            (true, _) if b.nullable || !a.nullable => Some(b.clone()),
            (_, true) if a.nullable || !b.nullable => Some(a.clone()),
            _ => a.join(b).ok().filter(|_| a.nullable == b.nullable),
        };
        Some(match (self, other) {
            (Kind::Unknown, kind) | (kind, Kind::Unknown) => kind.clone(),
            (Kind::Number, Kind::Integer) | (Kind::Integer, Kind::Number) => Kind::Number,
            (Kind::List(a), Kind::List(b)) => Kind::List(part(a, b)?.into()),
            _ => return (self == other).then(|| self.clone()),
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Unknown => f.write_str("null"),
            Kind::Bool => f.write_str("a boolean"),
            Kind::Number | Kind::Integer => f.write_str("a number"),
            Kind::Text => f.write_str("a string"),
            Kind::Time(temporal) => write!(f, "a {}", temporal.name()),
            Kind::List(_) => f.write_str("a list"),
            Kind::Record(_) => f.write_str("a structure"),
        }
    }
}

impl Type {
    pub fn join(&self, other: &Type) -> Result<Type, Refusal> {
        let kind = self.kind.join(&other.kind).ok_or_else(|| {
            format!("{} meets {}, and they are not of one type", self.kind, other.kind)
        })?;
        Ok(Type { kind, nullable: self.nullable || other.nullable })
    }

    /// The model's JSON for a value, with its dates, times and durations as FEEL writes them.
    pub fn written(&self, json: Json) -> Json {
        match (&self.kind, json) {
            (Kind::Time(temporal), json) => {
                json.as_i64().and_then(|value| temporal.write(value)).map_or(json, Json::String)
            }
            (Kind::List(element), Json::Array(items)) => {
                items.into_iter().map(|item| element.written(item)).collect()
            }
            (Kind::Record(fields), Json::Object(object)) => (fields.iter().zip(object))
                .map(|((name, ty), (_, value))| (name.clone(), ty.written(value)))
                .collect(),
            (_, json) => json,
        }
    }
}

/// An expression of the model, which can stand as an operand.
#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub ty: Type,
    /// The input and fields whose value it is; empty if it is computed.
    pub origin: Vec<String>,
}

impl Code {
    pub fn new(text: impl Into<String>, ty: impl Into<Type>) -> Code {
        Code { text: text.into(), ty: ty.into(), origin: Vec::new() }
    }

    pub fn null() -> Code {
        Code::new("None", Kind::Unknown.or_null())
    }

    pub fn is_null(&self) -> bool {
        self.text == "None" || self.ty == Kind::Unknown.or_null() && self.origin.is_empty()
    }

    /// Its text as a value of a type that was joined with its own.
    pub fn as_a(&self, ty: &Type) -> String {
        match ty.nullable && !self.ty.nullable {
            true => format!("Some({})", self.bare()),
            false if self.is_null() => "None".to_owned(),
            false => self.text.clone(),
        }
    }

    /// Its text where it needs no parentheses. A text that starts with one is wholly inside it,
    /// unless a field follows.
    pub fn bare(&self) -> &str {
        self.text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(&self.text)
    }
}

/// The type that all of some values have.
pub fn common<'a>(values: impl IntoIterator<Item = &'a Code>) -> Result<Type, Refusal> {
    values.into_iter().try_fold(Type::default(), |ty, value| ty.join(&value.ty))
}

pub fn list(items: &[Code]) -> Result<Code, Refusal> {
    let element = common(items)?;
    let text = format!("[{}]", items.iter().map(|item| item.as_a(&element)).join(", "));
    Ok(Code::new(text, Kind::List(element.into())))
}

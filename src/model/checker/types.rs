//! Written types, and the constant integers inside them.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::context::{Context, Scope};
use super::effects::Restriction;
use super::failure::{Checked, Failure, expect_distinct, fail, unknown};
use crate::model::{Enum, Expr, ExprKind, Struct, Type, Variant};
use crate::syntax::tree::{self, TypeDefinition, TypeKind};
use crate::syntax::{Span, code};

pub const BUILT_IN_TYPES: [&str; 8] =
    ["bool", "int", "real", "string", "Option", "Seq", "Set", "Map"];

/// The largest array size, capacity or repetition count.
const MAX_COUNT: usize = 100_000;
/// How many types one may be made of, with aliases, structs and enums written out.
const MAX_PARTS: usize = 10_000;
/// The same, counting each element of an array.
const MAX_CELLS: usize = 1_000_000;

impl Context<'_, '_> {
    pub fn define_type(&mut self, declared: &tree::TypeDeclaration) -> Checked<Type> {
        let name = declared.name.to_string();
        let ty = match &declared.definition {
            TypeDefinition::Alias(ty) => self.resolve_type(ty)?,
            TypeDefinition::Struct(fields) => Type::Struct(Arc::new(Struct {
                name,
                field_names: fields.iter().map(|field| field.name.to_string()).collect(),
                fields: self.parameter_types(fields)?,
            })),
            TypeDefinition::Enum(variants) if variants.is_empty() => {
                let hint = format!("write `enum {name} {{ First, Second }}`");
                return fail(code::SYNTAX, declared.name.span, "an enum needs a variant", hint);
            }
            TypeDefinition::Enum(variants) => {
                expect_distinct("a variant", variants.iter().map(|(name, _)| name))?;
                let variants = variants.iter().map(|(name, fields)| {
                    Ok(Variant { name: name.to_string(), fields: self.resolve_types(fields)? })
                });
                let variants = variants.collect::<Checked<_>>()?;
                Type::Enum(Arc::new(Enum { name, variants, is_option: false }))
            }
        };
        limited(ty, declared.name.span)
    }

    pub fn resolve_type(&mut self, written: &tree::Type) -> Checked<Type> {
        let ty = self.deeper(|this| match &*written.kind {
            TypeKind::Plain(plain) => match plain.as_name() {
                Some(name) => this.named_type(name),
                None => {
                    let hint = "write a type's name, a range such as `0..4`, or an array such as `[int; 3]`";
                    fail(code::SYNTAX, written.span, "expected a type, found a value", hint)
                }
            },
            TypeKind::Generic(name, arguments) => this.generic_type(name, arguments),
            TypeKind::Tuple(fields) => Ok(Type::Tuple(this.resolve_types(fields)?.into())),
            TypeKind::Array(element, len) => {
                Ok(Type::Array(this.resolve_type(element)?.into(), this.count(len)?))
            }
            TypeKind::Range(range) => {
                let start = this.bound(&range.start, false)?;
                Ok(Type::Range(Arc::new(start..this.bound(&range.end, range.inclusive)?)))
            }
        })?;
        limited(ty, written.span)
    }

    fn resolve_types(&mut self, written: &[tree::Type]) -> Checked<Vec<Type>> {
        written.iter().map(|ty| self.resolve_type(ty)).collect()
    }

    pub fn is_type(&self, name: &str) -> bool {
        BUILT_IN_TYPES.contains(&name) || self.names().types.get(name).is_some()
    }

    pub fn named_type(&mut self, name: &tree::Name) -> Checked<Type> {
        match &*name.text {
            "bool" => Ok(Type::Bool),
            "int" => Ok(Type::Int),
            "real" => Ok(Type::Real),
            "string" => Ok(Type::String),
            "Option" | "Seq" | "Set" | "Map" => wrong_arguments(name),
            text => match self.names().types.get(text) {
                Some(index) => self.checker.declared_type(index),
                None => self.unknown_type(name),
            },
        }
    }

    fn unknown_type<T>(&self, name: &tree::Name) -> Checked<T> {
        let known = self.names().types.names().chain(BUILT_IN_TYPES);
        let advice = format!(
            "declare it with `type`, `enum` or `struct`; the built-in ones are {}",
            BUILT_IN_TYPES.join(", ")
        );
        unknown("type", name, known, &advice)
    }

    fn generic_type(&mut self, name: &tree::Name, arguments: &[tree::Type]) -> Checked<Type> {
        match (&*name.text, arguments) {
            ("Option", [inner]) => Ok(Type::option(self.resolve_type(inner)?)),
            ("Seq", [element, rest @ ..]) => {
                Ok(Type::Seq(self.resolve_type(element)?.into(), self.capacity(name, rest)?))
            }
            ("Set", [element, rest @ ..]) => {
                Ok(Type::Set(self.resolve_type(element)?.into(), self.capacity(name, rest)?))
            }
            ("Map", [key, value, rest @ ..]) => {
                let entry = [self.resolve_type(key)?, self.resolve_type(value)?];
                Ok(Type::Map(entry.into(), self.capacity(name, rest)?))
            }
            (text, _) if self.is_type(text) => wrong_arguments(name),
            _ => self.unknown_type(name),
        }
    }

    fn capacity(&mut self, collection: &tree::Name, rest: &[tree::Type]) -> Checked<Option<usize>> {
        match rest {
            [] => Ok(None),
            [last] if let TypeKind::Plain(count) = &*last.kind => self.count(count).map(Some),
            _ => wrong_arguments(collection),
        }
    }

    fn bound(&mut self, written: &tree::Expr, is_included: bool) -> Checked<i128> {
        let value = self.constant_integer(written)? + u8::from(is_included);
        value.to_i128().map_or_else(
            || {
                fail(
                    code::LIMIT,
                    written.span,
                    "a range's bounds must lie within ±2^127",
                    "use `int`",
                )
            },
            Ok,
        )
    }

    /// An array's size, a capacity or a number of repetitions.
    pub fn count(&mut self, written: &tree::Expr) -> Checked<usize> {
        let value = self.constant_integer(written)?;
        match value.to_usize() {
            Some(count) if count <= MAX_COUNT => Ok(count),
            _ if value.is_negative() => {
                let message = format!("a size or count cannot be {value}");
                fail(code::BAD_CONSTANT, written.span, message, "make it 0 or more")
            }
            _ => {
                let message =
                    format!("a size or count can be at most {MAX_COUNT}, but this is {value}");
                fail(code::LIMIT, written.span, message, "use a smaller one, or leave it unbounded")
            }
        }
    }

    fn constant_integer(&mut self, written: &tree::Expr) -> Checked<BigInt> {
        let names = self.scope.names.clone();
        let scope = Scope { names, level: self.scope.level + 1, ..Scope::default() };
        let value = self.within(scope, |this| {
            this.restricted(Restriction::Constant, |this| this.check(written, &Type::Int))
        })?;
        self.evaluate(&value)
    }

    pub fn evaluate(&self, value: &Expr) -> Checked<BigInt> {
        if let ExprKind::Integer(literal) = value.kind {
            return Ok(literal.into());
        }
        (self.checker.evaluate)(&self.checker.model, value).map_err(|why| Failure::New(why.into()))
    }
}

fn wrong_arguments<T>(name: &tree::Name) -> Checked<T> {
    let hint = match &*name.text {
        "Option" => "write `Option<T>`".to_owned(),
        "Seq" | "Set" => format!("write `{name}<T>`, or `{name}<T, 4>` with a capacity"),
        "Map" => "write `Map<K, V>`, or `Map<K, V, 4>` with a capacity".to_owned(),
        _ => format!("write `{name}` alone"),
    };
    fail(code::ARGUMENTS, name.span, format!("`{name}` has the wrong type arguments"), hint)
}

/// Refuses a type so large that merely comparing it or making a value of it would not end.
pub fn limited(ty: Type, span: Span) -> Checked<Type> {
    let mut parts = 0;
    let cells = count_cells(&ty, &mut parts);
    if parts <= MAX_PARTS && cells <= MAX_CELLS {
        return Ok(ty);
    }
    let message = format!(
        "this type has more than {MAX_PARTS} parts, or its arrays more than {MAX_CELLS} cells"
    );
    fail(
        code::LIMIT,
        span,
        message,
        "use smaller arrays, or a `Map` that holds only the entries in use",
    )
}

fn count_cells(ty: &Type, parts: &mut usize) -> usize {
    *parts += 1;
    if *parts > MAX_PARTS {
        return 0;
    }
    let mut sum = |fields: &[Type]| {
        fields.iter().map(|field| count_cells(field, parts)).fold(0, usize::saturating_add)
    };
    let cells = match ty {
        Type::Struct(declared) => sum(&declared.fields),
        Type::Enum(declared) => {
            declared.variants.iter().map(|variant| sum(&variant.fields)).max().unwrap_or(0)
        }
        Type::Array(_, len) => sum(ty.arguments()).saturating_mul(*len),
        _ => sum(ty.arguments()),
    };
    cells.max(1)
}

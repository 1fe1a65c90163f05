//! The types of values.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::syntax::quoted;

/// A type with its aliases expanded. Types are never recursive, and compare by content.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    /// The integers `start..end`; it may be empty.
    Range(Arc<std::ops::Range<i128>>),
    Real,
    String,
    Tuple(Arc<[Type]>),
    Struct(Arc<Struct>),
    /// A declared enum, or an `Option`.
    Enum(Arc<Enum>),
    Array(Arc<Type>, usize),
    /// The element type and the capacity, if there is one.
    Seq(Arc<Type>, Option<usize>),
    Set(Arc<Type>, Option<usize>),
    /// The key and value types, and the capacity.
    Map(Arc<[Type; 2]>, Option<usize>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: String,
    pub field_names: Vec<String>,
    pub fields: Vec<Type>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    pub name: String,
    pub variants: Vec<Variant>,
    /// `Option<T>` is the enum `{ None, Some(T) }`.
    pub is_option: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<Type>,
}

impl Type {
    /// The variant numbers of `Option`.
    pub const NONE: u32 = 0;
    pub const SOME: u32 = 1;

    /// A range of at most this many integers never stays symbolic.
    pub const SMALL_RANGE: u64 = 64;

    pub fn option(inner: Type) -> Type {
        let variant = |name: &str, fields| Variant { name: name.to_owned(), fields };
        Type::Enum(Arc::new(Enum {
            name: "Option".to_owned(),
            variants: vec![variant("None", vec![]), variant("Some", vec![inner])],
            is_option: true,
        }))
    }

    /// The field types of a tuple or struct, or of one variant of an enum.
    pub fn fields(&self, variant: u32) -> &[Type] {
        match self {
            Type::Tuple(fields) => fields,
            Type::Struct(declared) => &declared.fields,
            Type::Enum(declared) => &declared.variants[variant as usize].fields,
            _ => &[],
        }
    }

    /// An enum's number of variants; any other type has one.
    pub fn variants(&self) -> u32 {
        match self {
            Type::Enum(declared) => declared.variants.len() as u32,
            _ => 1,
        }
    }

    /// The type of a collection's elements. A map's are (key, value) tuples.
    pub fn element(&self) -> Option<Type> {
        match self {
            Type::Array(element, _) | Type::Seq(element, _) | Type::Set(element, _) => {
                Some((**element).clone())
            }
            Type::Map(entry, _) => Some(Type::Tuple(entry.clone())),
            _ => None,
        }
    }

    pub fn capacity(&self) -> Option<usize> {
        match self {
            Type::Seq(_, capacity) | Type::Set(_, capacity) | Type::Map(_, capacity) => *capacity,
            _ => None,
        }
    }

    /// Whether it has any value at all, which an empty range can prevent.
    pub fn is_inhabited(&self) -> bool {
        match self {
            Type::Range(range) => !range.is_empty(),
            Type::Array(element, len) => *len == 0 || element.is_inhabited(),
            _ => (0..self.variants())
                .any(|variant| self.fields(variant).iter().all(Type::is_inhabited)),
        }
    }

    /// How many values the type has, saturating at `u64::MAX`; `None` if infinitely many.
    pub fn cardinality(&self) -> Option<u64> {
        let product = |fields: &[Type]| {
            fields.iter().try_fold(1u64, |n, field| Some(n.saturating_mul(field.cardinality()?)))
        };
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.min(64) as u32);
        // The sum over sizes k of (keys choose k) * values^k.
        let subsets = |keys: u64, values: u64, capacity: Option<usize>| {
            let largest = capacity.map_or(keys, |capacity| keys.min(capacity as u64)).min(64);
            let (mut ways, mut total) = (1u128, 1u64);
            for size in 1..=largest {
                ways = ways * u128::from(keys - size + 1) / u128::from(size);
                let Ok(choices) = u64::try_from(ways) else {
                    return u64::MAX;
                };
                total = total.saturating_add(choices.saturating_mul(power(values, size)));
            }
            total
        };
        Some(match self {
            Type::Bool => 2,
            Type::Int | Type::Real | Type::String | Type::Seq(_, None) => return None,
            Type::Range(range) => {
                range.end.saturating_sub(range.start).clamp(0, u64::MAX.into()) as u64
            }
            Type::Tuple(_) | Type::Struct(_) => product(self.fields(0))?,
            Type::Enum(declared) => (declared.variants.iter())
                .try_fold(0u64, |n, variant| Some(n.saturating_add(product(&variant.fields)?)))?,
            Type::Array(element, len) => power(element.cardinality()?, *len as u64),
            Type::Seq(element, Some(capacity)) => {
                let elements = element.cardinality()?;
                (0..=*capacity as u64).fold(0, |n, len| n.saturating_add(power(elements, len)))
            }
            Type::Set(element, capacity) => subsets(element.cardinality()?, 1, *capacity),
            Type::Map(entry, capacity) => {
                subsets(entry[0].cardinality()?, entry[1].cardinality()?, *capacity)
            }
        })
    }

    /// Whether a value of this type can hold a symbolic leaf in a stored state.
    pub fn is_open(&self) -> bool {
        self.is_open_with(&Handles::default())
    }

    pub fn is_open_with(&self, handles: &Handles) -> bool {
        let is_open = |part: &Type| part.is_open_with(handles);
        match self {
            Type::Bool => false,
            Type::Int | Type::Real | Type::String => true,
            Type::Range(range) => {
                self.cardinality() > Some(Self::SMALL_RANGE) || handles.are_within(range)
            }
            Type::Tuple(_) | Type::Struct(_) => self.fields(0).iter().any(is_open),
            Type::Enum(declared) => declared.variants.iter().flat_map(|v| &v.fields).any(is_open),
            Type::Array(element, _) | Type::Seq(element, _) | Type::Set(element, _) => {
                is_open(element)
            }
            Type::Map(entry, _) => entry.iter().any(is_open),
        }
    }
}

/// Spans of integers from which a system under test picks. A range that holds one stays symbolic
/// however small it is, so that a test can name the pick and need not have a branch for each.
#[derive(Clone, Debug, Default)]
pub struct Handles(pub Vec<Range<i128>>);

impl Handles {
    #[inline]
    pub fn are_within(&self, range: &Range<i128>) -> bool {
        self.0.iter().any(|span| range.start <= span.start && span.end <= range.end)
    }
}

/// As a model writes it, with aliases expanded.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let most =
            |capacity: &Option<usize>| capacity.map(|n| format!(", {n}")).unwrap_or_default();
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Int => f.write_str("int"),
            Type::Range(range) => write!(f, "{range:?}"),
            Type::Real => f.write_str("real"),
            Type::String => f.write_str("string"),
            Type::Tuple(fields) => {
                let fields: Vec<String> = fields.iter().map(Type::to_string).collect();
                write!(f, "({})", fields.join(", "))
            }
            Type::Struct(declared) => f.write_str(&quoted(&declared.name)),
            Type::Enum(declared) if declared.is_option => {
                write!(f, "Option<{}>", self.fields(Type::SOME)[0])
            }
            Type::Enum(declared) if self.is_unknown() => f.write_str(&declared.name),
            Type::Enum(declared) => f.write_str(&quoted(&declared.name)),
            Type::Array(element, len) => write!(f, "[{element}; {len}]"),
            Type::Seq(element, capacity) => write!(f, "Seq<{element}{}>", most(capacity)),
            Type::Set(element, capacity) => write!(f, "Set<{element}{}>", most(capacity)),
            Type::Map(entry, capacity) => {
                write!(f, "Map<{}, {}{}>", entry[0], entry[1], most(capacity))
            }
        }
    }
}

//! The types that random models use.

use std::fmt::{self, Display};

use super::context::Generator;

/// What every model declares for these types.
pub const DECLARATIONS: [&str; 6] = [
    "const N = 3;",
    "type Small = 0..N;",
    "type Wide = 0..66;",
    "enum Color { Red, Green, Blue }",
    "enum Msg { Ping, Data(Wide), Pair(Small, bool) }",
    "struct Packet { seq: Wide, bit: bool }",
];

pub const SMALL: Ty = Ty::Range(0, 3);
pub const WIDE: Ty = Ty::Range(0, 66);
pub const SIGNED: Ty = Ty::Range(-3, 64);

#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    Int,
    Range(i64, i64),
    Real,
    String,
    Color,
    Msg,
    Packet,
    Tuple(Box<Ty>, Box<Ty>),
    Option(Box<Ty>),
    /// Of two elements.
    Array(Box<Ty>),
    /// The element type and the capacity.
    Seq(Box<Ty>, Option<usize>),
    Set(Box<Ty>, Option<usize>),
    Map(Box<Ty>, Box<Ty>, Option<usize>),
}

impl Ty {
    pub fn is_integer(&self) -> bool {
        matches!(self, Ty::Int | Ty::Range(..))
    }

    pub fn is_wide(&self) -> bool {
        matches!(self, Ty::Range(start, end) if end - start > 64)
    }

    /// Whether the engine can keep a part of such a value symbolic.
    pub fn is_open(&self) -> bool {
        match self {
            Ty::Bool | Ty::Color => false,
            Ty::Int | Ty::Real | Ty::String | Ty::Msg | Ty::Packet => true,
            Ty::Range(..) => self.is_wide(),
            Ty::Option(a) | Ty::Array(a) | Ty::Seq(a, _) | Ty::Set(a, _) => a.is_open(),
            Ty::Tuple(a, b) | Ty::Map(a, b, _) => a.is_open() || b.is_open(),
        }
    }

    /// Whether a value of this type can be stored as the other without a fault.
    pub fn is_within(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Range(..), Ty::Int) => true,
            (Ty::Range(start, end), Ty::Range(least, most)) => least <= start && end <= most,
            _ => self == other,
        }
    }

    /// What a `for` over a collection of this type gives.
    pub fn element(&self) -> Option<Ty> {
        match self {
            Ty::Array(element) | Ty::Seq(element, _) | Ty::Set(element, _) => {
                Some(*element.clone())
            }
            Ty::Map(key, value, _) => Some(Ty::Tuple(key.clone(), value.clone())),
            _ => None,
        }
    }

    /// What `[…]` takes and gives on a value of this type.
    pub fn indexing(&self) -> Option<(Ty, Ty)> {
        match self {
            Ty::Array(element) | Ty::Seq(element, _) => Some((Ty::Int, *element.clone())),
            Ty::Map(key, value, _) => Some((*key.clone(), *value.clone())),
            _ => None,
        }
    }

    /// The parts that can be read without a fault, as what to append and its type.
    pub fn projections(&self) -> Vec<(&'static str, Ty)> {
        match self {
            Ty::Packet => vec![(".seq", WIDE), (".bit", Ty::Bool)],
            Ty::Tuple(first, second) => vec![(".0", *first.clone()), (".1", *second.clone())],
            Ty::Array(element) => vec![("[0]", *element.clone()), ("[1]", *element.clone())],
            _ => vec![],
        }
    }

    /// The simplest value.
    pub fn zero(&self) -> String {
        match self {
            Ty::Bool => "false".into(),
            Ty::Int | Ty::Range(..) => "0".into(),
            Ty::Real => "0.5".into(),
            Ty::String => "\"\"".into(),
            Ty::Color => "Red".into(),
            Ty::Msg => "Ping".into(),
            Ty::Packet => "Packet(0, false)".into(),
            Ty::Tuple(first, second) => format!("({}, {})", first.zero(), second.zero()),
            Ty::Option(_) => "None".into(),
            Ty::Array(element) => format!("[{}; 2]", element.zero()),
            Ty::Seq(..) => "[]".into(),
            Ty::Set(..) | Ty::Map(..) => "{}".into(),
        }
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let capacity =
            |most: &Option<usize>| most.map_or(String::new(), |most| format!(", {most}"));
        match self {
            Ty::Bool => write!(f, "bool"),
            Ty::Int => write!(f, "int"),
            Ty::Range(..) if *self == SMALL => write!(f, "Small"),
            Ty::Range(..) if *self == WIDE => write!(f, "Wide"),
            Ty::Range(start, end) => write!(f, "{start}..={}", end - 1),
            Ty::Real => write!(f, "real"),
            Ty::String => write!(f, "string"),
            Ty::Color => write!(f, "Color"),
            Ty::Msg => write!(f, "Msg"),
            Ty::Packet => write!(f, "Packet"),
            Ty::Tuple(first, second) => write!(f, "({first}, {second})"),
            Ty::Option(inner) => write!(f, "Option<{inner}>"),
            Ty::Array(element) => write!(f, "[{element}; 2]"),
            Ty::Seq(element, most) => write!(f, "Seq<{element}{}>", capacity(most)),
            Ty::Set(element, most) => write!(f, "Set<{element}{}>", capacity(most)),
            Ty::Map(key, value, most) => write!(f, "Map<{key}, {value}{}>", capacity(most)),
        }
    }
}

pub fn small(g: &mut Generator) -> Ty {
    g.pick([Ty::Bool, Ty::Bool, SMALL, SMALL, Ty::Color])
}

pub fn wide(g: &mut Generator) -> Ty {
    g.pick([WIDE, WIDE, WIDE, SIGNED])
}

/// A type of at most a few hundred values, as in a label.
pub fn listable(g: &mut Generator) -> Ty {
    one_of! { g;
        24 => wide(g),
        4 => small(g),
        3 => Ty::Msg,
        1 => Ty::Packet,
        2 => Ty::Option(wide(g).into()),
        1 => Ty::Option(Ty::Option(small(g).into()).into()),
        1 => Ty::Tuple(small(g).into(), small(g).into()),
        1 => Ty::Array(small(g).into()),
        1 => Ty::Seq(WIDE.into(), Some(1)),
        1 => Ty::Seq(small(g).into(), Some(2)),
        1 => Ty::Set(WIDE.into(), Some(1)),
        1 => Ty::Set(small(g).into(), None),
        1 => Ty::Map(Ty::Bool.into(), small(g).into(), None),
    }
}

pub fn scalar(g: &mut Generator) -> Ty {
    one_of! { g; 10 => wide(g), 6 => Ty::Int, 5 => small(g), 2 => Ty::Real, 2 => Ty::String }
}

/// The type of a variable.
pub fn storable(g: &mut Generator) -> Ty {
    one_of! { g;
        14 => scalar(g),
        2 => g.pick([Ty::Msg, Ty::Packet]),
        2 => Ty::Option(element(g).into()),
        1 => Ty::Tuple(element(g).into(), small(g).into()),
        2 => Ty::Array(scalar(g).into()),
        3 => Ty::Seq(element(g).into(), g.pick([None, Some(2)])),
        2 => Ty::Set(element(g).into(), g.pick([None, Some(2)])),
        2 => Ty::Map(element(g).into(), scalar(g).into(), g.pick([None, Some(2)])),
        6 => nested(g),
    }
}

/// A collection or a record inside another value.
fn nested(g: &mut Generator) -> Ty {
    let leaf = |g: &mut Generator| Box::new(one_of! { g; 2 => wide(g), 1 => small(g) });
    let inner = Box::new(one_of! { g;
        4 => Ty::Seq(leaf(g), g.pick([None, None, Some(1)])),
        3 => Ty::Set(leaf(g), g.pick([None, None, Some(1)])),
        2 => Ty::Map(Ty::Bool.into(), leaf(g), None),
        1 => Ty::Array(leaf(g)),
        1 => Ty::Packet,
    });
    one_of! { g;
        4 => Ty::Map(small(g).into(), inner.clone(), None),
        2 => Ty::Map(wide(g).into(), inner.clone(), Some(1)),
        3 => Ty::Array(inner.clone()),
        2 => Ty::Seq(inner.clone(), g.pick([Some(1), Some(2)])),
        1 => Ty::Set(inner.clone(), Some(1)),
        1 => Ty::Tuple(inner.clone(), small(g).into()),
        1 => Ty::Option(inner.clone()),
    }
}

fn element(g: &mut Generator) -> Ty {
    one_of! { g; 8 => wide(g), 4 => scalar(g), 1 => Ty::Msg, 1 => Ty::Packet }
}

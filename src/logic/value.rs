//! Values: an explicit shape with constants or terms at the leaves.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Atom, Linear, Num, Sort, Var};
use crate::model::Type;

/// `==` and the order are syntactic. On concrete values of one type they are the language's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// The content of an unused slot, or a part of a label that can be anything.
    #[default]
    Nothing,
    Bool(bool),
    /// A variant without fields.
    Tag(u32),
    Num(Num),
    Str(Arc<str>),
    /// A number or string that depends on logical variables.
    Term(Arc<Linear>),
    Node(Kind, Arc<[Value]>),
    /// A value that the current step has not looked at yet. No state holds one.
    Free(u32),
    Sealed(Arc<Sealed>),
    /// Numbers that only the machine which wrote them can read.
    Cells(Arc<[u32]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// A tuple or struct (number 0), or a variant with fields.
    Record(u32),
    /// An array or sequence.
    Seq,
    /// Sorted elements that the constraint keeps distinct. A map is a set of pairs.
    Set,
}

/// Values and a constraint in a namespace of their own, which substitution does not enter.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sealed {
    pub values: Vec<Value>,
    pub atoms: Vec<Atom>,
    /// The variables below this number are bound here; the others stand for arguments.
    pub bound: u32,
}

impl Value {
    pub fn int(n: i64) -> Value {
        Value::Num(Num::Small(n))
    }

    pub fn record(variant: u32, fields: impl IntoIterator<Item = Value>) -> Value {
        let mut fields = fields.into_iter().peekable();
        match fields.peek() {
            None => Value::Tag(variant),
            Some(_) => Value::Node(Kind::Record(variant), fields.collect()),
        }
    }

    pub fn option(value: Option<Value>) -> Value {
        Value::record(if value.is_some() { Type::SOME } else { Type::NONE }, value)
    }

    /// A collection or record of these children, which are distinct if it is a set.
    pub fn node(kind: Kind, mut children: Vec<Value>) -> Value {
        if kind == Kind::Set {
            children.sort();
        }
        Value::Node(kind, children.into())
    }

    /// Some value of a type that has one.
    pub fn first_of(ty: &Type) -> Value {
        match ty {
            Type::Bool => Value::Bool(false),
            Type::Range(range) if !range.contains(&0) => Value::Num(range.start.into()),
            Type::Int | Type::Real | Type::Range(_) => Value::int(0),
            Type::String => Value::Str("".into()),
            Type::Tuple(_) | Type::Struct(_) | Type::Enum(_) => {
                let inhabited = |&variant: &u32| ty.fields(variant).iter().all(Type::is_inhabited);
                let variant = (0..ty.variants()).find(inhabited).unwrap_or(0);
                Value::record(variant, ty.fields(variant).iter().map(Value::first_of))
            }
            Type::Array(element, len) => {
                Value::node(Kind::Seq, vec![Value::first_of(element); *len])
            }
            Type::Seq(..) => Value::node(Kind::Seq, vec![]),
            Type::Set(..) | Type::Map(..) => Value::node(Kind::Set, vec![]),
        }
    }

    /// A record's fields or a collection's elements.
    #[inline]
    pub fn children(&self) -> &[Value] {
        match self {
            Value::Node(_, children) => children,
            _ => &[],
        }
    }

    pub fn variant(&self) -> Option<u32> {
        match self {
            Value::Tag(variant) | Value::Node(Kind::Record(variant), _) => Some(*variant),
            _ => None,
        }
    }

    pub fn small(&self) -> Option<i64> {
        match self {
            Value::Num(n) => n.small(),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<Var> {
        match self {
            Value::Term(term) => term.as_variable(),
            _ => None,
        }
    }

    /// The sort of a number or string, constant or not.
    pub fn sort(&self) -> Option<Sort> {
        match self {
            Value::Num(n) if n.is_integer() => Some(Sort::Int),
            Value::Num(_) => Some(Sort::Real),
            Value::Str(_) => Some(Sort::String),
            Value::Term(term) => Some(term.sort()),
            _ => None,
        }
    }

    #[inline]
    pub fn is_concrete(&self) -> bool {
        match self {
            Value::Term(_) | Value::Free(_) => false,
            Value::Node(_, children) => children.iter().all(Value::is_concrete),
            _ => true,
        }
    }

    /// Whether it is a term that is not linear.
    #[inline]
    pub fn is_nonlinear(&self) -> bool {
        matches!(self, Value::Term(term) if !term.is_linear())
    }

    /// Whether any of its logical variables passes the test.
    pub fn has_variable(&self, test: &mut dyn FnMut(Var) -> bool) -> bool {
        match self {
            Value::Term(term) => term.has_variable(test),
            _ => self.children().iter().any(|child| child.has_variable(test)),
        }
    }

    pub fn each_variable(&self, mut visit: impl FnMut(Var)) {
        self.has_variable(&mut |var| {
            visit(var);
            false
        });
    }

    /// Replaces, from left to right, the childless parts for which `change` gives a value.
    pub fn map_leaves(&self, change: &mut dyn FnMut(&Value) -> Option<Value>) -> Value {
        self.changed(change).unwrap_or_else(|| self.clone())
    }

    fn changed(&self, change: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
        let Value::Node(kind, children) = self else { return change(self) };
        let mut copy: Option<Vec<Value>> = None;
        for (i, child) in children.iter().enumerate() {
            if let Some(new) = child.changed(change) {
                copy.get_or_insert_with(|| children.to_vec())[i] = new;
            }
        }
        copy.map(|children| Value::node(*kind, children))
    }

    pub fn substitute(&self, value_of: &dyn Fn(Var) -> Option<Value>) -> Value {
        self.map_leaves(&mut |leaf| match leaf {
            Value::Term(term) => Some(term.substitute(value_of)),
            _ => None,
        })
    }

    /// The value where the first variables, by number, have these values.
    pub fn at(&self, values: &[Value]) -> Value {
        self.substitute(&|var| values.get(var.index as usize).cloned())
    }

    /// Whether some part of it is `Nothing`.
    pub fn has_nothing(&self) -> bool {
        *self == Value::Nothing || self.children().iter().any(Value::has_nothing)
    }

    /// The value with every number and string blanked, which it adds to `leaves` in order.
    pub fn shape(&self, leaves: &mut Vec<Value>) -> Value {
        match self {
            Value::Num(_) | Value::Str(_) | Value::Term(_) => {
                leaves.push(self.clone());
                Value::Nothing
            }
            Value::Node(kind, children) => {
                Value::Node(*kind, children.iter().map(|child| child.shape(leaves)).collect())
            }
            Value::Nothing => Value::Tag(u32::MAX),
            _ => self.clone(),
        }
    }
}

/// Gives the hasher one word for most parts, where a derived one would give it three or four.
impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut word = |variant: u64, content: u64| state.write_u64(variant << 56 ^ content);
        match self {
            Value::Nothing => word(1, 0),
            Value::Bool(holds) => word(2, u64::from(*holds)),
            Value::Tag(tag) => word(3, u64::from(*tag)),
            Value::Free(id) => word(4, u64::from(*id)),
            Value::Num(n) => n.hash(state),
            Value::Str(s) => s.hash(state),
            Value::Term(term) => term.hash(state),
            Value::Sealed(sealed) => sealed.hash(state),
            Value::Cells(cells) => cells.hash(state),
            Value::Node(_, children) => {
                word(5, u64::from(self.variant().unwrap_or(0)) << 32 ^ children.len() as u64);
                Value::hash_slice(children, state);
            }
        }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Value {
        Linear::from(var).into()
    }
}

impl From<Linear> for Value {
    fn from(linear: Linear) -> Value {
        if linear.terms.is_empty() {
            Value::Num(linear.constant)
        } else {
            Value::Term(Arc::new(linear))
        }
    }
}

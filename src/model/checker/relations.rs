//! How types relate: which stands for which, and what two have in common.

use std::sync::Arc;

use crate::model::{Enum, Type};

/// The name of the type without values that `[]`, `{}` and `None` hold where nothing says more.
const UNKNOWN: &str = "_";

impl Type {
    pub(super) fn unknown() -> Type {
        Type::Enum(Arc::new(Enum {
            name: UNKNOWN.to_owned(),
            variants: Vec::new(),
            is_option: false,
        }))
    }

    pub(in crate::model) fn is_unknown(&self) -> bool {
        matches!(self, Type::Enum(declared) if declared.variants.is_empty())
    }

    pub(super) fn holds_unknown(&self) -> bool {
        self.is_unknown() || self.arguments().iter().any(Type::holds_unknown)
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self, Type::Int | Type::Range(_))
    }

    pub(super) fn is_numeric(&self) -> bool {
        self.is_integer() || *self == Type::Real
    }

    /// The `T` of an `Option<T>`.
    pub(super) fn option_inner(&self) -> Option<&Type> {
        matches!(self, Type::Enum(declared) if declared.is_option)
            .then(|| &self.fields(Type::SOME)[0])
    }

    /// The number of this enum's variant of that name.
    pub(super) fn variant_named(&self, name: &str) -> Option<u32> {
        let Type::Enum(declared) = self else {
            return None;
        };
        let position = declared.variants.iter().position(|variant| variant.name == name)?;
        Some(position as u32)
    }

    /// The types from which a tuple, `Option` or collection is made.
    pub(super) fn arguments(&self) -> &[Type] {
        match self {
            Type::Tuple(fields) => fields,
            Type::Enum(declared) if declared.is_option => self.fields(Type::SOME),
            Type::Array(element, _) | Type::Seq(element, _) | Type::Set(element, _) => {
                std::slice::from_ref(element)
            }
            Type::Map(entry, _) => &**entry,
            _ => &[],
        }
    }

    /// The same kind of type, made from others.
    fn rebuilt(&self, arguments: Vec<Type>, capacity: Option<usize>) -> Type {
        let first = || arguments[0].clone();
        match self {
            Type::Tuple(_) => Type::Tuple(arguments.into()),
            Type::Enum(declared) if declared.is_option => Type::option(first()),
            Type::Array(_, len) => Type::Array(first().into(), *len),
            Type::Seq(..) => Type::Seq(first().into(), capacity),
            Type::Set(..) => Type::Set(first().into(), capacity),
            Type::Map(..) => Type::Map([first(), arguments[1].clone()].into(), capacity),
            _ => self.clone(),
        }
    }

    pub(super) fn without_capacity(&self) -> Type {
        self.rebuilt(self.arguments().to_vec(), None)
    }

    /// Without ranges and capacities, except inside structs and enums.
    pub(super) fn widened(&self) -> Type {
        match self {
            Type::Range(_) => Type::Int,
            _ => self.rebuilt(self.arguments().iter().map(Type::widened).collect(), None),
        }
    }

    /// The two types' arguments in pairs, if the types differ at most in those and in capacity.
    pub(super) fn paired<'t>(
        &'t self,
        other: &'t Type,
    ) -> Option<impl Iterator<Item = (&'t Type, &'t Type)>> {
        let is_alike = match (self, other) {
            (Type::Tuple(ours), Type::Tuple(theirs)) => ours.len() == theirs.len(),
            (Type::Enum(ours), Type::Enum(theirs)) => ours.is_option && theirs.is_option,
            (Type::Array(_, ours), Type::Array(_, theirs)) => ours == theirs,
            (Type::Seq(..), Type::Seq(..))
            | (Type::Set(..), Type::Set(..))
            | (Type::Map(..), Type::Map(..)) => true,
            _ => false,
        };
        is_alike.then(|| self.arguments().iter().zip(other.arguments()))
    }

    /// Whether a value of this type may stand where `target` is expected, ranges and capacities aside.
    pub(super) fn fits(&self, target: &Type) -> bool {
        self == target
            || self.is_unknown()
            || self.is_integer() && target.is_numeric()
            || self
                .paired(target)
                .is_some_and(|mut pairs| pairs.all(|(ours, theirs)| ours.fits(theirs)))
    }

    /// Whether every value of this type is one of `target`.
    pub(super) fn lies_within(&self, target: &Type) -> bool {
        match (self, target) {
            (Type::Range(ours), Type::Range(theirs)) => {
                theirs.start <= ours.start && ours.end <= theirs.end
            }
            (Type::Int | Type::Range(_), Type::Int | Type::Real) => true,
            _ if self == target || self.is_unknown() => true,
            _ => {
                let most = |ty: &Type| ty.capacity().unwrap_or(usize::MAX);
                most(self) <= most(target)
                    && self.paired(target).is_some_and(|mut pairs| {
                        pairs.all(|(ours, theirs)| ours.lies_within(theirs))
                    })
            }
        }
    }

    /// The narrowest type that holds the values of both.
    pub(super) fn join(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            _ if other.lies_within(self) => self.clone(),
            _ if self.lies_within(other) => other.clone(),
            (Type::Range(ours), Type::Range(theirs)) => {
                Type::Range(Arc::new(ours.start.min(theirs.start)..ours.end.max(theirs.end)))
            }
            _ => {
                let arguments = self.paired(other)?.map(|(ours, theirs)| ours.join(theirs));
                let capacities = self.capacity().zip(other.capacity());
                let capacity = capacities.map(|(ours, theirs)| ours.max(theirs));
                self.rebuilt(arguments.collect::<Option<_>>()?, capacity)
            }
        })
    }
}

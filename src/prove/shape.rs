//! Takes a state apart into its explicit shape and the leaves that may be generalised.

use super::moves::Snapshot;
use crate::logic::{Kind, Sort, Value, Var};
use crate::machine::{Content, Layout, Slot};
use crate::model::Type;

/// A cell may bound every pair of leaves. A slot with more is taken to grow for ever.
const MOST_LEAVES: usize = 256;
const MOST_IN_A_SLOT: usize = 32;

/// Identifies a leaf across shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub slot: Slot,
    /// How many leaves of the slot come before it.
    ordinal: usize,
    pub sort: Sort,
}

#[derive(Clone)]
pub struct Shape {
    /// The slots, with variable `i` in place of leaf `i`.
    pub pattern: Vec<Value>,
    pub places: Vec<Place>,
    pub leaves: Vec<Value>,
    pub dead: Vec<Slot>,
}

impl Shape {
    pub fn of(layout: &Layout, Snapshot { mut values, dead }: Snapshot) -> Shape {
        let mut cutter = Cutter { layout, slot: 0, places: Vec::new(), leaves: Vec::new() };
        for (slot, value) in values.iter_mut().enumerate() {
            if layout.slots[slot].is_open && !dead.contains(&slot) {
                cutter.slot = slot;
                *value = cutter.content(value, slot);
            }
        }
        Shape { pattern: values, places: cutter.places, leaves: cutter.leaves, dead }
    }

    /// Whether it has few enough leaves to be generalised.
    pub fn is_modest(&self) -> bool {
        self.places.len() <= MOST_LEAVES && self.places.iter().all(|p| p.ordinal < MOST_IN_A_SLOT)
    }
}

/// The variable of each place in a pattern.
pub fn variables(places: &[Place]) -> impl Iterator<Item = Var> + Clone {
    (0..).zip(places).map(|(index, place)| Var { index, sort: place.sort })
}

/// The evaluator counts on a small range being concrete, so only a type can say that a constant may
/// become a variable. A concrete string is part of the shape, as a variant is.
struct Cutter<'a> {
    layout: &'a Layout,
    slot: Slot,
    places: Vec<Place>,
    leaves: Vec<Value>,
}

impl Cutter<'_> {
    fn content(&mut self, value: &Value, slot: Slot) -> Value {
        match (&self.layout.slots[slot].content, value) {
            (Content::Typed(ty), _) => self.typed(value, ty),
            // A large set is a table instead, whose values have no one type.
            (Content::States(slots), Value::Node(Kind::Set, members)) => {
                let cut = members.iter().map(|member| self.member(member, slots.start));
                Value::Node(Kind::Set, cut.collect())
            }
            _ => self.untyped(value),
        }
    }

    fn member(&mut self, member: &Value, first: Slot) -> Value {
        let Value::Node(kind, parts) = member else { return member.clone() };
        let cut = parts.iter().zip(first..).map(|(part, slot)| match (kind, part) {
            (Kind::Seq, _) => self.content(part, slot),
            // The observed terms that fill in a sealed member.
            (_, Value::Num(_)) => self.leaf(part, Sort::Int),
            _ => self.untyped(part),
        });
        Value::Node(*kind, cut.collect())
    }

    fn typed(&mut self, value: &Value, ty: &Type) -> Value {
        match value {
            Value::Num(_) | Value::Term(_) if *ty == Type::Real => self.leaf(value, Sort::Real),
            Value::Num(_) if ty.is_open() => self.leaf(value, Sort::Int),
            Value::Node(kind, _) if ty.is_open() => {
                let children = value.typed_children(ty).map(|(child, ty)| self.typed(child, &ty));
                Value::Node(*kind, children.collect())
            }
            _ => self.untyped(value),
        }
    }

    fn untyped(&mut self, value: &Value) -> Value {
        match value {
            Value::Term(_) => self.leaf(value, Sort::Int),
            Value::Node(kind, children) if !value.is_concrete() => {
                Value::Node(*kind, children.iter().map(|child| self.untyped(child)).collect())
            }
            _ => value.clone(),
        }
    }

    fn leaf(&mut self, value: &Value, least: Sort) -> Value {
        let (slot, sort) = (self.slot, value.sort().map_or(least, |sort| sort.max(least)));
        let before = self.places.last().filter(|place| place.slot == slot);
        self.places.push(Place { slot, ordinal: before.map_or(0, |p| p.ordinal + 1), sort });
        self.leaves.push(value.clone());
        Var { index: self.leaves.len() as u32 - 1, sort }.into()
    }
}

//! Where a state keeps its variables. The finer the slots, the less a step reads and writes.

use std::ops::Range;
use std::sync::Arc;

use super::{Control, Cx, Piece};
use crate::logic::{Kind, Names, Value};
use crate::model::{Native, Type};

pub type Slot = usize;

/// A variable takes at most this many slots; a larger part of it stays in one.
const MOST_SLOTS: usize = 1024;
/// A set or map with more possible keys than this stays in one slot.
const MOST_KEYS: u64 = 256;

#[derive(Clone, Debug)]
pub enum Storage {
    Constant(Value),
    Slot(Slot),
    /// An array, tuple or struct.
    Parts(Kind, Arc<[Storage]>),
    /// A set or map over few keys. Each key's slot holds nothing, or `true` or the map's value.
    Keyed {
        keys: Arc<[Value]>,
        first: Slot,
        is_map: bool,
    },
    /// A binder that does not outlive the step that binds it.
    Transient,
}

impl Storage {
    /// Puts the value together from its slots.
    pub fn gather(&self, get: &mut impl FnMut(Slot) -> Value) -> Value {
        match self {
            Storage::Constant(value) => value.clone(),
            Storage::Slot(slot) => get(*slot),
            Storage::Parts(kind, parts) => {
                Value::Node(*kind, parts.iter().map(|part| part.gather(get)).collect())
            }
            Storage::Keyed { keys, first, is_map } => {
                let entries = keys.iter().zip(*first..).filter_map(|(key, slot)| match get(slot) {
                    Value::Nothing => None,
                    value if *is_map => Some(Value::record(0, [key.clone(), value])),
                    _ => Some(key.clone()),
                });
                Value::Node(Kind::Set, entries.collect())
            }
            Storage::Transient => Value::Nothing,
        }
    }

    /// Whether its parts have slots of their own.
    pub fn is_spread(&self) -> bool {
        matches!(self, Storage::Parts(..) | Storage::Keyed { .. })
    }

    pub fn slots(&self) -> Range<Slot> {
        match self {
            Storage::Slot(slot) => *slot..slot + 1,
            Storage::Parts(_, parts) => parts[0].slots().start..parts[parts.len() - 1].slots().end,
            Storage::Keyed { keys, first, .. } => *first..first + keys.len(),
            Storage::Constant(_) | Storage::Transient => 0..0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SlotInfo {
    /// About how many different values it will hold, if that is known.
    pub values: Option<u64>,
    /// Whether it can hold logical variables.
    pub is_open: bool,
    /// A value that it may hold.
    pub blank: Value,
    /// Whether it belongs to a set of states, which the trace so far determines.
    pub is_derived: bool,
    pub content: Content,
}

impl SlotInfo {
    /// Whether it can hold more values than a search could list.
    pub fn can_grow(&self) -> bool {
        self.is_open || self.values.is_none()
    }
}

/// What a slot holds when it holds something.
#[derive(Clone, Debug)]
pub enum Content {
    Typed(Type),
    /// A set of states, each with a value for these slots.
    States(Range<Slot>),
    /// Something that only its operator understands.
    Control,
}

/// A variable as people see it.
#[derive(Clone, Debug)]
pub struct Shown {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    /// The variable exists while this slot holds `true`.
    pub alive: Option<Slot>,
    pub state_names: Option<StateNames>,
    /// Whether it is a rule machine's or a shared one, so that a `bound` can read it.
    pub is_boundable: bool,
}

/// What a machine calls its states, which a variable numbers.
#[derive(Clone, Debug)]
pub enum StateNames {
    Imported(Arc<[String]>),
    Native(Arc<dyn Native>),
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub slots: Vec<SlotInfo>,
    pub shown: Vec<Shown>,
    /// In both lists, what is inside comes before what is around it.
    pub pieces: Vec<Piece>,
    pub controls: Vec<Control>,
}

impl Layout {
    /// Where the next slot will be.
    pub fn end(&self) -> Slot {
        self.slots.len()
    }

    pub(super) fn slot(&mut self, values: Option<u64>, is_open: bool, blank: Value) -> Slot {
        let content = Content::Control;
        self.slots.push(SlotInfo { values, is_open, blank, is_derived: false, content });
        self.slots.len() - 1
    }

    fn typed(&mut self, values: Option<u64>, ty: &Type, blank: Value, cx: &Cx) -> Slot {
        let slot = self.slot(values, cx.is_open(ty), blank);
        self.slots[slot].content = Content::Typed(ty.clone());
        slot
    }

    /// A slot in which an operator keeps one of so many values.
    pub(super) fn control(&mut self, values: u64) -> Slot {
        self.slot(Some(values), false, Value::Nothing)
    }

    /// Slots for a variable. The `Cx` is only used to list the values of key types.
    pub(super) fn place(&mut self, ty: &Type, cx: &mut Cx) -> Storage {
        self.spread(ty, MOST_SLOTS, cx)
    }

    fn spread(&mut self, ty: &Type, room: usize, cx: &mut Cx) -> Storage {
        let mut parts = |kind, types: &[&Type]| {
            Storage::Parts(
                kind,
                types.iter().map(|part| self.spread(part, room / types.len(), cx)).collect(),
            )
        };
        match ty {
            Type::Array(element, len) if (1..=room).contains(len) => {
                parts(Kind::Seq, &vec![&**element; *len])
            }
            Type::Tuple(_) | Type::Struct(_) if (1..=room).contains(&ty.fields(0).len()) => {
                parts(Kind::Record(0), &ty.fields(0).iter().collect::<Vec<_>>())
            }
            Type::Set(key, _) if let Some(keys) = few_keys(ty, key, room, cx) => {
                self.keyed(keys, None, cx)
            }
            Type::Map(entry, _) if let Some(keys) = few_keys(ty, &entry[0], room, cx) => {
                self.keyed(keys, Some(&entry[1]), cx)
            }
            _ => Storage::Slot(self.typed(ty.cardinality(), ty, Value::first_of(ty), cx)),
        }
    }

    fn keyed(&mut self, keys: Vec<Value>, value: Option<&Type>, cx: &Cx) -> Storage {
        let first = self.end();
        let values = value.map_or(Some(1), Type::cardinality).map(|n| n.saturating_add(1));
        for _ in &keys {
            self.typed(values, value.unwrap_or(&Type::Bool), Value::Nothing, cx);
        }
        Storage::Keyed { keys: keys.into(), first, is_map: value.is_some() }
    }

    /// The variables that exist in a state, with their values.
    pub fn variables<'a>(&'a self, state: &'a [Value]) -> impl Iterator<Item = (&'a Shown, Value)> {
        let alive = self
            .shown
            .iter()
            .filter(|shown| shown.alive.is_none_or(|slot| state[slot] == Value::Bool(true)));
        let values =
            alive.map(|shown| (shown, shown.storage.gather(&mut |slot| state[slot].clone())));
        values.filter(|(_, value)| !value.has_nothing())
    }

    /// Calls a state's logical variables after the places that hold them.
    pub fn names(&self, state: &[Value]) -> Names {
        let mut names = Names::default();
        self.variables(state)
            .for_each(|(shown, value)| names.learn(&shown.name, &value, &shown.ty));
        names
    }

    /// Each variable's name and value as text. With `apart`, arrays go element by element.
    pub fn describe(&self, state: &[Value], names: &Names, apart: bool) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        for (shown, value) in self.variables(state) {
            match (&shown.state_names, &value, &shown.ty) {
                (Some(StateNames::Imported(states)), Value::Tag(state), _) => {
                    lines.push((shown.name.clone(), states[*state as usize].clone()))
                }
                (Some(StateNames::Native(native)), Value::Tag(state), _) => {
                    lines.push((shown.name.clone(), native.describe(*state)))
                }
                (_, _, Type::Array(element, _)) if apart => {
                    let elements = value.children().iter().enumerate();
                    lines.extend(
                        elements.map(|(i, v)| {
                            (format!("{}[{i}]", shown.name), names.value(v, element))
                        }),
                    );
                }
                _ => lines.push((shown.name.clone(), names.value(&value, &shown.ty))),
            }
        }
        lines
    }
}

/// The sorted keys of a set or map that can have a slot for each.
fn few_keys(collection: &Type, key: &Type, room: usize, cx: &mut Cx) -> Option<Vec<Value>> {
    let count = key.cardinality().filter(|n| (1..=MOST_KEYS.min(room as u64)).contains(n))?;
    let fits =
        !cx.is_open(key) && collection.capacity().is_none_or(|capacity| capacity as u64 >= count);
    let mut keys = fits.then(|| cx.values_of(key).ok())??;
    keys.sort();
    Some(keys)
}

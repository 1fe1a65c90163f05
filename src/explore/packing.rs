//! States as a few machine words: each slot is a bit field that numbers the values it has held.

use std::sync::Arc;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::logic::{Constraint, Value, Zone};
use crate::machine::{Cx, Layout, Slot};

/// The bits that a field starts with at most, if its type is finite and if it is not.
const FINITE_BITS: u32 = 10;
const UNBOUNDED_BITS: u32 = 4;
/// What a field of a large type grows by, so that it seldom has to.
const GROWTH: u32 = 3;

/// A packed state.
pub type Words = smallvec::SmallVec<[u64; 4]>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub word: u32,
    shift: u32,
    mask: u32,
}

impl Field {
    #[inline(always)]
    pub fn get(self, words: &[u64]) -> u32 {
        self.get_from(words[self.word as usize])
    }

    /// The same, given its own word.
    #[inline(always)]
    pub fn get_from(self, word: u64) -> u32 {
        (word >> self.shift) as u32 & self.mask
    }

    #[inline]
    pub fn set(self, words: &mut [u64], code: u32) {
        let word = &mut words[self.word as usize];
        *word = *word & !(u64::from(self.mask) << self.shift) | u64::from(code) << self.shift;
    }

    /// Sets all its bits.
    #[inline(always)]
    pub fn fill(self, words: &mut [u64]) {
        words[self.word as usize] |= u64::from(self.mask) << self.shift;
    }

    fn bits(self) -> u32 {
        self.mask.count_ones()
    }
}

pub struct Packing {
    /// One for each slot, then one for the constraint.
    pub fields: Vec<Field>,
    pub words: usize,
    /// The bits that each field would ever need.
    limits: Vec<u32>,
    values: Vec<IndexSet<Value, DefaultHashBuilder>>,
    /// Number 0 is that of a concrete state.
    zones: IndexSet<Arc<Zone>, DefaultHashBuilder>,
    is_cramped: bool,
}

fn bits_for(values: u64) -> u32 {
    (u64::BITS - values.saturating_sub(1).leading_zeros()).clamp(1, 32)
}

impl Packing {
    pub fn new(layout: &Layout) -> Packing {
        let limits: Vec<u32> =
            layout.slots.iter().map(|slot| slot.values.map_or(32, bits_for)).chain([32]).collect();
        let first = |&limit: &u32| if limit <= FINITE_BITS { limit } else { UNBOUNDED_BITS };
        let widths: Vec<u32> = limits.iter().map(first).collect();
        let values = vec![IndexSet::default(); layout.end()];
        let mut packing = Packing {
            fields: Vec::new(),
            words: 0,
            limits,
            values,
            zones: IndexSet::default(),
            is_cramped: false,
        };
        packing.arrange(&widths);
        packing.constraint_code(Arc::new(Zone::new(Constraint::default())));
        packing
    }

    /// Fits the fields into words, the widest first, none across two.
    fn arrange(&mut self, widths: &[u32]) {
        let mut order: Vec<usize> = (0..widths.len()).collect();
        order.sort_by_key(|&field| std::cmp::Reverse(widths[field]));
        self.fields = vec![Field::default(); widths.len()];
        let (mut used, mut word, mut last_bits): (Vec<u32>, usize, u32) = (Vec::new(), 0, 0);
        for field in order {
            let bits = widths[field];
            if bits != std::mem::replace(&mut last_bits, bits) {
                word = 0;
            }
            word += used[word..].iter().take_while(|&&used| used + bits > u64::BITS).count();
            used.resize(used.len().max(word + 1), 0);
            self.fields[field] =
                Field { word: word as u32, shift: used[word], mask: u32::MAX >> (32 - bits) };
            used[word] += bits;
        }
        self.words = used.len();
    }

    pub fn constraint_field(&self) -> Field {
        self.fields[self.values.len()]
    }

    /// Numbers a value. Until [`Packing::widen`] has been called, the number may not fit.
    pub fn code(&mut self, slot: Slot, value: Value) -> u32 {
        let code = self.values[slot].insert_full(value).0 as u32;
        self.is_cramped |= code > self.fields[slot].mask;
        code
    }

    pub fn constraint_code(&mut self, zone: Arc<Zone>) -> u32 {
        let code = self.zones.insert_full(zone).0 as u32;
        self.is_cramped |= code > self.constraint_field().mask;
        code
    }

    pub fn value(&self, slot: Slot, code: u32) -> &Value {
        &self.values[slot][code as usize]
    }

    pub fn zone(&self, words: &[u64]) -> &Arc<Zone> {
        &self.zones[self.constraint_field().get(words) as usize]
    }

    /// What each slot holds.
    #[inline]
    pub fn unpack(&self, words: &[u64]) -> impl Iterator<Item = &Value> {
        let slots = self.fields.iter().zip(&self.values);
        slots.map(|(field, values)| &values[field.get(words) as usize])
    }

    /// Makes it the state from which paths begin.
    pub fn load(&self, words: &[u64], cx: &mut Cx) {
        let slots = cx.load_zone(self.zone(words));
        slots.iter_mut().zip(self.unpack(words)).for_each(|(slot, value)| slot.clone_from(value));
    }

    /// Makes room for every number given out, if some has none, and gives the former fields.
    pub fn widen(&mut self) -> Option<Vec<Field>> {
        if !std::mem::take(&mut self.is_cramped) {
            return None;
        }
        let counts = self.values.iter().map(IndexSet::len).chain([self.zones.len()]);
        let width = |((count, field), &limit): ((usize, &Field), &u32)| {
            let needed = bits_for(count as u64);
            if needed < field.bits() {
                field.bits()
            } else {
                (needed + GROWTH).min(limit).max(needed).max(field.bits())
            }
        };
        let widths: Vec<u32> = counts.zip(&self.fields).zip(&self.limits).map(width).collect();
        let former = std::mem::take(&mut self.fields);
        self.arrange(&widths);
        Some(former)
    }

    /// Copies a state from the former fields.
    pub fn repack(&self, former: &[Field], old: &[u64], new: &mut [u64]) {
        new.fill(0);
        former.iter().zip(&self.fields).for_each(|(from, to)| to.set(new, from.get(old)));
    }
}

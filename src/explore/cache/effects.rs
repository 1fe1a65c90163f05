//! Sets of writes, packed so that applying one takes two operations a word.

use crate::explore::packing::Packing;
use crate::machine::{Slot, Writes};

/// Slots and their new codes.
pub type Codes = Box<[(Slot, u32)]>;

pub fn codes(writes: Writes, packing: &mut Packing) -> Codes {
    writes.into_iter().map(|(slot, value)| (slot, packing.code(slot, value))).collect()
}

#[derive(Default)]
pub struct Effects {
    writes: Vec<Codes>,
    /// For each, the mask of the bits that it keeps and then the bits that it sets.
    packed: Vec<u64>,
}

impl Effects {
    /// Gives its number, which is good after the next [`Effects::refresh`].
    pub fn add(&mut self, writes: Codes) -> u32 {
        self.writes.push(writes);
        self.writes.len() as u32 - 1
    }

    /// Each word's mask and bits.
    #[inline(always)]
    pub fn get(&self, id: u32, words: usize) -> impl Iterator<Item = (u64, u64)> {
        let (kept, set) = self.packed[id as usize * 2 * words..][..2 * words].split_at(words);
        kept.iter().copied().zip(set.iter().copied())
    }

    /// Packs the new ones, or with `all`, after the fields have moved, every one.
    pub fn refresh(&mut self, packing: &Packing, all: bool) {
        if all {
            self.packed.clear();
        }
        let size = 2 * packing.words;
        let known = self.packed.len() / size;
        self.packed.resize(self.writes.len() * size, 0);
        for (writes, packed) in
            self.writes[known..].iter().zip(self.packed[known * size..].chunks_exact_mut(size))
        {
            let (kept, set) = packed.split_at_mut(packing.words);
            for &(slot, code) in writes {
                packing.fields[slot].fill(kept);
                packing.fields[slot].set(set, code);
            }
            kept.iter_mut().for_each(|word| *word = !*word);
        }
    }
}

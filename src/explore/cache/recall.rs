//! The recent results of loops that only read, by the bits of the state that they may read.
//!
//! A run that reads more bits adds them to its loop's mask. That spoils no earlier row: states that
//! agree on the wider mask agree on all that the earlier run read.

use super::loops::{Call, Loops};
use crate::explore::store::hash;

const FEWEST_ROWS: usize = 64;
/// More would not stay in the processor's caches.
const MOST_WORDS: usize = 1 << 15;
const ROWS_A_MASK: usize = 16;

#[derive(Default)]
pub struct Recall {
    /// That of the cache whose results these are.
    edition: u32,
    /// How many rows there are, which is a power of two.
    size: usize,
    /// Each is a masked state, then a word with the loop's first node plus 1, and its result.
    rows: Vec<u64>,
    /// By first node. Loops may share one.
    masks: Vec<u64>,
    runs: usize,
    state: Vec<u64>,
}

impl Recall {
    /// Starts afresh if the cache has changed, or if there have been runs enough for more rows.
    #[inline]
    pub fn prepare(&mut self, edition: u32, words: usize) {
        let is_small = self.runs > self.size && self.rows.len() < MOST_WORDS;
        if is_small || edition != self.edition || words != self.state.len() {
            let size = if is_small { 2 * self.size } else { FEWEST_ROWS };
            let (rows, masks) = (vec![0; size * (words + 1)], vec![0; size / ROWS_A_MASK * words]);
            *self = Recall { edition, size, rows, masks, runs: 0, state: vec![0; words] };
        }
    }

    #[inline(always)]
    pub fn result(&mut self, loops: &Loops, call: Call, state: &[u64]) -> Option<u32> {
        match state.len() {
            1 => self.result_sized(loops, call, state, 1),
            2 => self.result_sized(loops, call, state, 2),
            3 => self.result_sized(loops, call, state, 3),
            words => self.result_sized(loops, call, state, words),
        }
    }

    #[inline(always)]
    fn result_sized(
        &mut self,
        loops: &Loops,
        call: Call,
        source: &[u64],
        words: usize,
    ) -> Option<u32> {
        let state = &mut self.state[..words];
        state.copy_from_slice(&source[..words]);
        let call = loops.begin(call, state);
        let name = u64::from(call.entry) + 1;
        let mask = call.entry as usize & (self.size / ROWS_A_MASK - 1);
        let mask = &mut self.masks[mask * words..][..words];
        let place = |state: &[u64], mask: &[u64]| {
            (hash(masked(state, mask).chain([name])) >> 32) as usize & (self.size - 1)
        };
        let row = &self.rows[place(state, mask) * (words + 1)..][..words + 1];
        if row[words] >> 32 == name && masked(state, mask).zip(row).all(|(key, word)| key == *word)
        {
            return Some(row[words] as u32);
        }
        let result = loops.run(call, state, &mut |field| field.fill(mask))?;
        let row = &mut self.rows[place(state, mask) * (words + 1)..][..words + 1];
        row.iter_mut().zip(masked(state, mask)).for_each(|(word, key)| *word = key);
        row[words] = name << 32 | u64::from(result);
        self.runs += 1;
        Some(result)
    }
}

#[inline(always)]
fn masked(state: &[u64], mask: &[u64]) -> impl Iterator<Item = u64> {
    state.iter().zip(mask).map(|(word, mask)| word & mask)
}

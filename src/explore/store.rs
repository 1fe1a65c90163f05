//! Every state found, whole and in the order found, with a table that finds it again.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use memmap2::MmapMut;

use super::parents::Parents;
use crate::logic::{Clock, Doubt};

pub type StateId = u32;

/// The parent of a start state.
pub const NO_STATE: StateId = StateId::MAX;

const CHUNK_WORDS: usize = 1 << 18;
/// A look-up compares so many entries at once, and seldom needs the next lot.
const LOT: usize = 8;
const FIRST_ENTRIES: usize = 1 << 10;
/// A table of this many entries is a fair part of the memory, so it grows by half, not doubles.
const MANY_ENTRIES: usize = 1 << 22;

/// Zeroed memory straight from the system, in huge pages where there are any: look-ups are random,
/// so with small pages each would miss the TLB too.
struct Pages<T>(MmapMut, PhantomData<T>);

impl<T: Pod> Pages<T> {
    fn new(len: usize, is_large: bool) -> Result<Pages<T>, Doubt> {
        let map = MmapMut::map_anon(len * size_of::<T>());
        let map = map
            .map_err(|error| Doubt::Exhausted(format!("the system has no more memory: {error}")))?;
        #[cfg(target_os = "linux")]
        if is_large {
            // It is only advice.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Pages(map, PhantomData))
    }

    #[inline(always)]
    fn get(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline(always)]
    fn get_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

pub struct Store {
    words: usize,
    /// A chunk holds 2 to this power of states.
    chunk_bits: u32,
    chunks: Vec<Pages<u64>>,
    parents: Parents,
    /// Open addressing, by lots. An entry is 0, or a state's id plus 1 below as many hash bits as fit.
    table: Pages<[u32; LOT]>,
    entries: usize,
    id_mask: u32,
}

#[inline(always)]
pub fn hash(words: impl IntoIterator<Item = impl Borrow<u64>>) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    let words = words.into_iter().map(|word| *word.borrow());
    words.fold(0x243F_6A88_85A3_08D3, mix).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

impl Store {
    pub fn new(words: usize) -> Store {
        let chunk_bits = (CHUNK_WORDS / words).max(1).ilog2();
        let table = Pages::new(FIRST_ENTRIES / LOT, false).expect("one page of memory");
        Store {
            words,
            chunk_bits,
            chunks: Vec::new(),
            parents: Parents::default(),
            table,
            entries: FIRST_ENTRIES,
            id_mask: FIRST_ENTRIES as u32 - 1,
        }
    }

    pub fn len(&self) -> StateId {
        self.parents.len() as StateId
    }

    pub fn parent(&self, id: StateId) -> Option<StateId> {
        Some(self.parents.get(id)).filter(|&parent| parent != NO_STATE)
    }

    #[inline(always)]
    pub fn get(&self, id: StateId) -> &[u64] {
        self.get_sized(id, self.words)
    }

    /// Where the caller's `words` is a constant, this compiles to less.
    #[inline(always)]
    pub fn get_sized(&self, id: StateId, words: usize) -> &[u64] {
        let at = (id & ((1 << self.chunk_bits) - 1)) as usize * words;
        &self.chunks[(id >> self.chunk_bits) as usize].get()[at..at + words]
    }

    /// The first of these states, and as many more as lie next to it.
    pub fn span(&self, ids: Range<StateId>) -> &[u64] {
        let (chunk, size) = (ids.start >> self.chunk_bits, 1 << self.chunk_bits);
        let first = ids.start as usize % size;
        let last = size.min(first + ids.len());
        &self.chunks[chunk as usize].get()[first * self.words..last * self.words]
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * (self.entries / LOT) as u64) >> 32) as usize
    }

    /// Starts to fetch the table entry at which a look-up begins.
    #[inline(always)]
    pub fn prefetch_entry(&self, hash: u64) {
        prefetch(&self.table.get()[self.home(hash)]);
    }

    /// The first state whose entry agrees with a hash, and that passes the test.
    #[inline(always)]
    fn candidate(&self, hash: u64, test: impl Fn(StateId) -> bool) -> Option<StateId> {
        let (table, ids, mut at) = (self.table.get(), self.id_mask, self.home(hash));
        loop {
            // This is at least `ids` where the entry is empty or disagrees.
            let lot = table[at].map(|entry| (entry ^ (hash as u32 & !ids)).wrapping_sub(1));
            let mut places = (0..LOT).fold(0, |all, at| all | u32::from(lot[at] < ids) << at);
            while places != 0 {
                let id = lot[places.trailing_zeros() as usize];
                if test(id) {
                    return Some(id);
                }
                places &= places - 1;
            }
            if table[at][LOT - 1] == 0 {
                return None;
            }
            at = if at + 1 == table.len() { 0 } else { at + 1 };
        }
    }

    /// Starts to fetch the state that a look-up will most likely compare with, and gives its id.
    #[inline(always)]
    pub fn prefetch_state(&self, hash: u64, words: usize) -> Option<StateId> {
        self.candidate(hash, |_| true).inspect(|&id| prefetch(&self.get_sized(id, words)[0]))
    }

    #[inline(always)]
    pub fn find(&self, state: &[u64], hash: u64) -> Option<StateId> {
        self.candidate(hash, |id| self.holds_at(id, state))
    }

    #[inline(always)]
    pub fn holds_at(&self, id: StateId, state: &[u64]) -> bool {
        self.get_sized(id, state.len()).iter().zip(state).all(|(a, b)| a == b)
    }

    /// Adds a state that is not there yet.
    #[inline(always)]
    pub fn push(
        &mut self,
        state: &[u64],
        hash: u64,
        parent: StateId,
        clock: &mut Clock,
    ) -> Result<StateId, Doubt> {
        let id = self.len();
        if id as usize >= self.entries / 4 * 3 {
            let more = if self.entries < MANY_ENTRIES { self.entries } else { self.entries / 2 };
            self.rebuild_table(self.entries + more, clock)?;
        }
        self.append(id, state)?;
        self.parents.push(parent);
        self.enter(id, hash);
        Ok(id)
    }

    #[inline(always)]
    fn append(&mut self, id: StateId, state: &[u64]) -> Result<(), Doubt> {
        let (chunk, at) =
            ((id >> self.chunk_bits) as usize, (id & ((1 << self.chunk_bits) - 1)) as usize);
        if chunk == self.chunks.len() {
            // A whole number of huge pages, so that the system aligns them.
            self.chunks.push(Pages::new(
                (self.words << self.chunk_bits).next_multiple_of(CHUNK_WORDS),
                chunk > 0,
            )?);
        }
        self.chunks[chunk].get_mut()[at * state.len()..][..state.len()].copy_from_slice(state);
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, id: StateId, hash: u64) {
        let (ids, mut at) = (self.id_mask, self.home(hash));
        let table = self.table.get_mut();
        while table[at][LOT - 1] != 0 {
            at = if at + 1 == table.len() { 0 } else { at + 1 };
        }
        let used: u32 = table[at].iter().map(|&entry| u32::from(entry != 0)).sum();
        table[at][used as usize] = hash as u32 & !ids | (id + 1);
    }

    #[inline(never)]
    fn rebuild_table(&mut self, entries: usize, clock: &mut Clock) -> Result<(), Doubt> {
        const AHEAD: u32 = 16;
        let Ok(last) = u32::try_from(entries - 1) else {
            return Err(Doubt::Exhausted(format!(
                "a search can hold at most {} states",
                self.len()
            )));
        };
        let is_large = 4 * entries >= CHUNK_WORDS * 8;
        if is_large {
            clock.reserve(4 * (entries - self.entries) as u64)?;
        }
        self.table = Pages::new(entries / LOT, is_large)?;
        (self.entries, self.id_mask) = (entries, u32::MAX >> last.leading_zeros());
        for id in 0..self.len() {
            if id + AHEAD < self.len() {
                self.prefetch_entry(hash(self.get(id + AHEAD)));
            }
            self.enter(id, hash(self.get(id)));
        }
        Ok(())
    }

    /// Rewrites every state into a new number of words.
    pub fn repack(
        &mut self,
        words: usize,
        convert: impl Fn(&[u64], &mut [u64]),
    ) -> Result<(), Doubt> {
        let mut new = Store::new(words);
        let (mut state, mut id) = (vec![0; words], 0);
        for chunk in std::mem::take(&mut self.chunks) {
            for old in chunk
                .get()
                .chunks_exact(self.words)
                .take(1 << self.chunk_bits)
                .take((self.len() - id) as usize)
            {
                convert(old, &mut state);
                new.append(id, &state)?;
                id += 1;
            }
        }
        (self.words, self.chunk_bits, self.chunks) = (words, new.chunk_bits, new.chunks);
        self.rebuild_table(self.entries, &mut Clock::default())
    }
}

#[inline(always)]
fn prefetch<T: Copy>(place: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch has no visible effect.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            std::ptr::from_ref(place).cast(),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(*place);
}

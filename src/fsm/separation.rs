//! Telling two states apart: how long it takes, and with which words.
//!
//! A word separates two states if both take it and their outputs differ. Time and memory are
//! quadratic in the states, since in a partial machine being inseparable is not transitive.

use super::table::drop_prefixes;
use super::{Input, State, Table, Word};
use crate::logic::{Clock, Doubt};

const MAX_STATES: usize = 20_000;

pub(super) struct Separation<'t> {
    pub table: &'t Table,
    /// The length of a shortest separating word for each pair, or 0.
    lengths: Vec<u32>,
    inseparable: usize,
}

/// A characterising set, and the part of it that each state needs.
pub(super) struct Characterisation {
    pub words: Vec<Word>,
    /// Harmonised: two separable states have a separating prefix in common.
    pub identifiers: Vec<Vec<Word>>,
}

pub(super) fn pairs(states: usize) -> impl Iterator<Item = (State, State)> {
    (0..states).flat_map(|high| (0..high).map(move |low| (low, high)))
}

#[inline]
fn place(a: State, b: State) -> usize {
    let (low, high) = (a.min(b), a.max(b));
    high * (high + 1) / 2 + low
}

impl<'t> Separation<'t> {
    pub fn new(table: &'t Table, clock: &mut Clock) -> Result<Self, Doubt> {
        let states = table.states();
        if states > MAX_STATES {
            let reason =
                format!("{states} states are too many to compare: the limit is {MAX_STATES}");
            return Err(Doubt::Exhausted(reason));
        }
        let mut this = Separation { table, lengths: vec![0; place(0, states)], inseparable: 0 };
        for (low, high) in pairs(states) {
            if low == 0 {
                clock.remaining()?;
            }
            let differs = (0..table.inputs()).any(|input| this.differ(low, high, input));
            this.lengths[place(low, high)] = differs.into();
            this.inseparable += usize::from(!differs);
        }
        this.spread(clock)?;
        Ok(this)
    }

    fn differ(&self, a: State, b: State, input: Input) -> bool {
        matches!((self.table.step(a, input), self.table.step(b, input)), (Some(a), Some(b)) if self.table.differ(a.0, b.0))
    }

    /// Searches backwards from the pairs that one input separates.
    fn spread(&mut self, clock: &mut Clock) -> Result<(), Doubt> {
        let (states, inputs) = (self.table.states(), self.table.inputs());
        let mut sources = vec![Vec::new(); states * inputs];
        let mut arrivals = vec![Vec::new(); states];
        for source in 0..states {
            for (input, target) in self.table.moves(source) {
                if sources[target * inputs + input].is_empty() {
                    arrivals[target].push(input);
                }
                sources[target * inputs + input].push(source);
            }
        }
        let mut first = pairs(states);
        let mut queue = std::collections::VecDeque::new();
        let mut turn = 0;
        while self.inseparable > 0
            && let Some((a, b)) =
                first.find(|&(a, b)| self.length(a, b) == Some(1)).or_else(|| queue.pop_front())
        {
            turn += 1;
            if turn % 1024 == 0 {
                clock.remaining()?;
            }
            let length = self.lengths[place(a, b)] + 1;
            let (a, b) = if arrivals[a].len() <= arrivals[b].len() { (a, b) } else { (b, a) };
            for input in &arrivals[a] {
                for &from_b in &sources[b * inputs + input] {
                    for &from_a in &sources[a * inputs + input] {
                        if self.lengths[place(from_a, from_b)] == 0 {
                            self.lengths[place(from_a, from_b)] = length;
                            self.inseparable -= 1;
                            queue.push_back((from_a, from_b));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// That of a shortest separating word.
    #[inline]
    pub fn length(&self, a: State, b: State) -> Option<usize> {
        Some(self.lengths[place(a, b)] as usize).filter(|&length| length > 0)
    }

    pub fn inseparable_pair(&self) -> Option<(State, State)> {
        (0..self.table.states()).find_map(|state| Some((state, self.twins(state).next()?)))
    }

    /// The other states that no word separates from this one.
    pub fn twins(&self, state: State) -> impl Iterator<Item = State> {
        let states = if self.inseparable == 0 { 0 } else { self.table.states() };
        (0..states).filter(move |&other| other != state && self.length(state, other).is_none())
    }

    /// A shortest separating word.
    pub fn word(&self, mut a: State, mut b: State) -> Option<Word> {
        let mut word = Word::new();
        for left in (0..self.length(a, b)?).rev() {
            let input;
            (input, a, b) = self.table.moves(a).find_map(|(input, next_a)| {
                let (_, next_b) = self.table.step(b, input)?;
                let helps = self.differ(a, b, input) || self.length(next_a, next_b) == Some(left);
                helps.then_some((input, next_a, next_b))
            })?;
            word.push(input);
        }
        Some(word)
    }

    /// Words that separate every pair that can be separated.
    pub fn characterise(&self, clock: &mut Clock) -> Result<Characterisation, Doubt> {
        let mut words: Vec<Word> = Vec::new();
        // How much of each word each state needs.
        let mut needs: Vec<Vec<usize>> = vec![Vec::new(); self.table.states()];
        for (a, b) in pairs(self.table.states()) {
            if a % 256 == 0 {
                clock.remaining()?;
            }
            let Some(shortest) = self.length(a, b) else { continue };
            let known = (words.iter().enumerate())
                .filter(|(_, word)| word.len() >= shortest)
                .find_map(|(index, word)| Some((index, self.table.separating_prefix(a, b, word)?)));
            let (index, length) = known.unwrap_or_else(|| {
                words.extend(self.word(a, b));
                (words.len() - 1, shortest)
            });
            for state in [a, b] {
                let need = &mut needs[state];
                need.resize(need.len().max(index + 1), 0);
                need[index] = need[index].max(length);
            }
        }
        let identifier = |need: &Vec<usize>| {
            let mut own = words.iter().zip(need).map(|(word, &len)| word[..len].to_vec()).collect();
            drop_prefixes(&mut own);
            own
        };
        let identifiers = needs.iter().map(identifier).collect();
        drop_prefixes(&mut words);
        Ok(Characterisation { words, identifiers })
    }

    /// Groups of pairwise separable states that cannot be enlarged, and that leave no state out.
    pub fn groups(&self, clock: &mut Clock) -> Result<Vec<Vec<State>>, Doubt> {
        let states = self.table.states();
        let (mut groups, mut is_grouped) = (Vec::new(), vec![false; states]);
        // Each state that a group lacks costs a walk one more input, so those that rule the
        // fewest others out go first.
        let mut order = Vec::from_iter(0..states);
        order.sort_by_cached_key(|&state| self.twins(state).count());
        for &seed in &order {
            if is_grouped[seed] {
                continue;
            }
            clock.remaining()?;
            let mut group = Vec::new();
            for state in std::iter::once(seed).chain(order.iter().copied()) {
                if group.iter().all(|&member| self.length(member, state).is_some()) {
                    group.push(state);
                    is_grouped[state] = true;
                }
            }
            groups.push(group);
        }
        Ok(groups)
    }
}

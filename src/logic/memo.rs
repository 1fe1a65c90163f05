//! Results by the atoms that they were computed from, in bounded memory.

use std::hash::Hash;

use hashbrown::{Equivalent, HashMap};

use super::Atom;

/// A memo whose keys have more atoms than this, some megabytes, starts afresh.
/// A larger one hits more often, but loses as much in the processor's caches.
const MOST_ATOMS: usize = 1 << 16;

/// `K` is whatever else a result depends on.
pub struct Memo<K, V> {
    results: HashMap<(Vec<Atom>, K), V>,
    atoms: usize,
}

#[derive(Hash)]
struct Key<'a, K>(&'a [Atom], &'a K);

impl<K: Eq> Equivalent<(Vec<Atom>, K)> for Key<'_, K> {
    fn equivalent(&self, (atoms, rest): &(Vec<Atom>, K)) -> bool {
        self.0 == atoms && self.1 == rest
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Memo<K, V> {
        Memo { results: HashMap::new(), atoms: 0 }
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub fn get(&self, atoms: &[Atom], rest: &K) -> Option<&V> {
        self.results.get(&Key(atoms, rest))
    }

    pub fn insert(&mut self, atoms: Vec<Atom>, rest: K, result: V) {
        if self.atoms > MOST_ATOMS {
            *self = Memo::default();
        }
        self.atoms += atoms.len() + 1;
        self.results.insert((atoms, rest), result);
    }
}

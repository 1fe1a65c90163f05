//! The decisions along a path, by which it is run again up to its last open alternative.

use std::any::Any;

use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Decision {
    pub taken: u32,
    pub next: Option<u32>,
}

#[derive(Default)]
pub struct Trail {
    decisions: SmallVec<[Decision; 6]>,
    position: usize,
    /// How many decisions were given, and so have no alternatives.
    given: usize,
    /// How many nested searches this run has made.
    searches: usize,
    /// The results of the costly ones: the decisions and the searches before each, and what it found.
    results: Vec<(usize, usize, Box<dyn Any + Send>)>,
}

impl Trail {
    pub fn following(prefix: &[u32]) -> Trail {
        let decisions = prefix.iter().map(|&taken| Decision { taken, next: None }).collect();
        Trail { decisions, given: prefix.len(), ..Trail::default() }
    }

    pub fn len(&self) -> usize {
        self.position
    }

    /// The decision made here on an earlier run, if this run has not gone past those yet.
    #[inline]
    pub fn replay(&mut self) -> Option<u32> {
        let taken = self.decisions.get(self.position)?.taken;
        self.position += 1;
        Some(taken)
    }

    /// The decision just replayed, if it is the one whose alternative this run explores.
    #[inline]
    pub fn frontier(&mut self) -> Option<&mut Decision> {
        let is_frontier = self.position == self.decisions.len() && self.position > self.given;
        self.decisions.last_mut().filter(|_| is_frontier)
    }

    #[inline]
    pub fn push(&mut self, decision: Decision) {
        self.decisions.push(decision);
        self.position += 1;
    }

    /// Begins a nested search, and gives its result if an earlier run has noted that.
    #[inline]
    pub fn recall<T: 'static>(&mut self) -> Option<&T> {
        self.searches += 1;
        let at =
            self.results.binary_search_by_key(&self.searches, |(_, search, _)| *search).ok()?;
        self.results[at].2.downcast_ref()
    }

    /// Notes the result of the search just begun, for the runs that share the decisions so far.
    pub fn note<T: Send + 'static>(&mut self, result: T) {
        if self.results.last().is_none_or(|(_, search, _)| *search < self.searches) {
            self.results.push((self.position, self.searches, Box::new(result)));
        }
    }

    /// Drops the alternatives after the first `len` decisions.
    pub fn cut(&mut self, len: usize) {
        self.decisions.truncate(len.max(self.given));
    }

    /// Prepares the next path, if there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        (self.position, self.searches) = (0, 0);
        while let Some(last) = self.decisions.pop() {
            if let Some(taken) = last.next {
                let shared = self.results.partition_point(|(at, ..)| *at <= self.decisions.len());
                self.results.truncate(shared);
                self.decisions.push(Decision { taken, next: None });
                return true;
            }
        }
        false
    }
}

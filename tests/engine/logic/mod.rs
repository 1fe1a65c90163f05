//! Our decision procedures against Z3 and against plain arithmetic, on seeded random questions.
//! `SENNIT_EFFORT=100` asks a hundred times as many.

mod constraints;
mod generator;
mod numbers;
mod procedures;
mod strings;

use std::time::Duration;

use fastrand::Rng;
use sennit::logic::{Atom, Clock, Solver};

fn seeds(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    let effort = std::env::var("SENNIT_EFFORT").map_or(1, |text| text.parse().unwrap());
    (0..count * effort).map(|seed| (seed, Rng::with_seed(seed)))
}

fn ours() -> Solver {
    Solver::new(false, Duration::from_secs(2), Clock::default())
}

/// Sends every question to Z3, and fails the test if that leaves more than a few open.
struct Oracle {
    solver: Solver,
    open: u64,
}

impl Oracle {
    fn new() -> Oracle {
        Oracle { solver: Solver::new(true, Duration::from_millis(500), Clock::default()), open: 0 }
    }

    fn satisfiable(&mut self, atoms: &[Atom]) -> Option<bool> {
        let answer = self.solver.satisfiable(&[], atoms).ok();
        self.open += u64::from(answer.is_none());
        assert!(self.open <= 5 + self.solver.tally.questions / 20, "Z3 leaves too much open");
        answer
    }
}

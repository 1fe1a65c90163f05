//! The methods `random` and `exhaustive`: tests for some runs, or for all.

use super::{Generator, STATES};
use crate::explore::State;
use crate::machine::with_stack;
use crate::testing::draft::MOST_FORKS;
use crate::testing::route::Route;
use crate::testing::spec::{Error, Result};

/// Where endless runs are cut unless the options say otherwise.
const EXHAUSTIVE_DEPTH: usize = 8;
const MOST_TESTS: usize = 100_000;

impl Generator<'_> {
    pub(super) fn sample(&mut self, tests: usize) -> Result {
        // A small model has few different tests, and a walk may lead where no test can end.
        for attempt in 0..tests.saturating_mul(4) {
            if self.tests.len() == tests {
                break;
            }
            let length = if attempt < 2 * tests {
                self.recipe.length
            } else {
                self.writer.picker.random.usize(..=self.recipe.length)
            };
            let (route, state) = self.wander(self.root.0.clone(), self.root.1.clone(), length)?;
            self.fulfil(&route, &state)?;
        }
        Ok(())
    }

    /// A test for each longest run, and for each that cannot go on to an accepting state.
    pub(super) fn exhaust(&mut self, depth: Option<u64>) -> Result {
        let mut is_cut = false;
        let (route, state) = self.root.clone();
        // A finite model is exhausted whatever its depth; an endless one only as deep as is useful.
        let most = match depth {
            Some(depth) => depth as usize,
            None if self.is_endless()? => EXHAUSTIVE_DEPTH,
            None => MOST_FORKS,
        };
        self.exhaust_from(&route, &state, most, &mut is_cut)?;
        match is_cut && depth.is_none() {
            true => Err(Error::inconclusive(format!(
                "the model has endless runs, which were cut after {most} steps; choose a depth with `--max-depth`"
            ))),
            false => self.ending_limit.as_ref().map(Error::inconclusive).map_or(Ok(()), Err),
        }
    }

    pub(super) fn is_endless(&mut self) -> Result<bool> {
        self.has_run_of(&self.root.1.clone(), MOST_FORKS, &mut { STATES })
    }

    fn has_run_of(&mut self, state: &State, steps: usize, budget: &mut usize) -> Result<bool> {
        *budget = budget.saturating_sub(1);
        if steps == 0 || *budget == 0 {
            return Ok(steps == 0);
        }
        for (_, target) in self.scout.moves(state)? {
            if self.has_run_of(&target, steps - 1, budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether any test passes through the state.
    fn exhaust_from(
        &mut self,
        route: &Route,
        state: &State,
        depth: usize,
        is_cut: &mut bool,
    ) -> Result<bool> {
        if self.tests.len() >= MOST_TESTS {
            return Err(Error::inconclusive(format!("the suite was cut at {MOST_TESTS} tests")));
        }
        let moves = self.scout.moves(state)?;
        *is_cut |= depth == 0 && !moves.is_empty();
        let mut is_tested = false;
        for (step, target) in moves.iter().filter(|_| depth > 0) {
            let mut longer = route.clone();
            longer.push(step);
            is_tested |= with_stack(|| self.exhaust_from(&longer, target, depth - 1, is_cut))?;
        }
        Ok(is_tested || self.fulfil(route, state)?.is_some())
    }
}

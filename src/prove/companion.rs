//! When the prover works, and for how long: its share of the time follows the signs of growth.

use std::time::{Duration, Instant};

use super::moves::Claim;
use super::prover::{Proof, Prover};
use super::watch::{Watch, sample};
use crate::explore::{Generalise, Options, Search, State};
use crate::logic::{Clock, Solver, Tally};

/// In less work than this, in states and questions, growth means nothing.
const LEAST_WORK: u64 = 4096;
/// The least time that the prover gets at once.
const SLICE: Duration = Duration::from_millis(10);
/// The same for its first turn beside a search that may well close, which pays for starting Z3.
const FIRST_SLICE: Duration = Duration::from_millis(40);
/// For each second of a search that may well close, the time for proving and that for diving.
const SMALL_SHARE: f64 = 0.02;
const DIVING_SHARE: f64 = 0.01;
/// The prover's share beside a runaway search, until it has had its head start. Then they are even.
const LARGE_SHARE: f64 = 5.0;
const HEAD_START: Duration = Duration::from_secs(2);
/// The least time that the prover gets once the search has run into a limit.
const LAST_CHANCE: Duration = Duration::from_secs(1);
/// How many of the first states seed the cells, and how many of those may be symbolic.
const SEEDS: u32 = 2000;
const SYMBOLIC_SEEDS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    None,
    /// Something grew once.
    Past,
    /// Something has grown lately.
    Growth,
    /// It still does, and a run takes it far beyond what the search has seen.
    Runaway,
}

pub struct Companion<'s> {
    claim: Claim<'s>,
    options: &'s Options,
    watch: Watch,
    evidence: Evidence,
    /// The work after which to look at the search again.
    next_look: u64,
    /// The time of the dives that showed nothing.
    wasted: Duration,
    /// The time that the prover's share has come to, and what it has used.
    earned: Duration,
    spent: Duration,
    /// The search's own time at the last pause.
    searched: Duration,
    prover: Option<Prover<'s>>,
}

impl<'s> Companion<'s> {
    /// `None` if nothing is to be generalised.
    pub fn new(claim: Claim<'s>, options: &'s Options) -> Option<Companion<'s>> {
        let is_wanted = match options.generalise {
            Generalise::Never => false,
            Generalise::OnGrowth => claim.system.layout.slots.iter().any(|slot| slot.can_grow()),
            Generalise::First => true,
        };
        (is_wanted && options.max_depth.is_none()).then(|| Companion {
            claim,
            options,
            watch: Watch::new(claim.system),
            evidence: Evidence::None,
            next_look: 0,
            wasted: Duration::ZERO,
            earned: Duration::ZERO,
            spent: Duration::ZERO,
            searched: Duration::ZERO,
            prover: None,
        })
    }

    /// Takes its turn between two levels of the search.
    pub fn pause(&mut self, search: &Search) -> Option<Proof> {
        match &self.prover {
            Some(prover) if prover.has_given_up() => return None,
            None if self.options.generalise == Generalise::First => {
                return self.work(search, self.time_left(search) / 2);
            }
            _ => self.review(search),
        }
        let searched = search.cx.solver.clock.elapsed().saturating_sub(self.spent);
        self.earned += searched.saturating_sub(self.searched).mul_f64(self.share(search, searched));
        self.searched = searched;
        let is_cold = self.prover.is_none() && search.cx.solver.tally.solver_calls == 0;
        let least = if is_cold && self.evidence != Evidence::Runaway { FIRST_SLICE } else { SLICE };
        self.work(search, self.earned.checked_sub(self.spent).filter(|time| *time >= least)?)
    }

    /// The search has run into a limit, so nothing is held up but the answer.
    pub fn last_chance(&mut self, search: &Search) -> Option<Proof> {
        let time = search.cx.solver.clock.elapsed().max(LAST_CHANCE);
        self.work(search, Some(time).filter(|_| self.evidence != Evidence::None)?)
    }

    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        self.prover.iter().flat_map(Prover::tallies)
    }

    /// Weighs the evidence anew whenever the search's work has doubled.
    fn review(&mut self, search: &Search) {
        let work = u64::from(search.stored()) + search.cx.solver.tally.questions / 4;
        if work < self.next_look {
            return;
        }
        self.next_look = 2 * work;
        let is_growing = self.watch.look(search);
        let is_runaway = work >= LEAST_WORK && is_growing && self.dive(search);
        self.evidence = match self.evidence {
            _ if work < LEAST_WORK => Evidence::None,
            _ if is_runaway => Evidence::Runaway,
            _ if is_growing => Evidence::Growth,
            Evidence::None => Evidence::None,
            _ => Evidence::Past,
        };
    }

    fn dive(&mut self, search: &Search) -> bool {
        let (elapsed, started) = (search.cx.solver.clock.elapsed(), Instant::now());
        if self.wasted > elapsed.mul_f64(DIVING_SHARE) {
            return false;
        }
        let clock = self.clock(search, elapsed.max(5 * SLICE));
        let solver = Solver::new(self.options.plain, self.options.solver_timeout, clock);
        let is_runaway = self.watch.dive(search, &mut search.system.context(solver));
        self.wasted = if is_runaway { Duration::ZERO } else { self.wasted + started.elapsed() };
        is_runaway
    }

    fn share(&self, search: &Search, searched: Duration) -> f64 {
        let is_late = self.options.time_limit.is_some_and(|limit| searched > limit / 2);
        match self.evidence {
            Evidence::Runaway if self.spent < HEAD_START => LARGE_SHARE,
            Evidence::Runaway => 1.0,
            Evidence::Growth if is_late => 1.0,
            // The search can no longer show that the goal is out of reach.
            _ if search.has_gap() => 1.0,
            _ => SMALL_SHARE,
        }
    }

    fn work(&mut self, search: &Search, time: Duration) -> Option<Proof> {
        let started = Instant::now();
        // A piece of work that outlasts its turn gets ever longer to finish.
        let clock = self.clock(search, time.saturating_add(self.spent + 3 * SLICE));
        let begin = || Prover::new(self.claim, self.options, clock.clone(), &seeds(search));
        let proof = self.prover.get_or_insert_with(begin).work(time, clock);
        self.spent += started.elapsed();
        proof
    }

    fn time_left(&self, search: &Search) -> Duration {
        let elapsed = search.cx.solver.clock.elapsed();
        self.options.time_limit.map_or(Duration::MAX, |limit| limit.saturating_sub(elapsed))
    }

    /// A clock for some work beside a search, which ends no later than the search's.
    fn clock(&self, search: &Search, time: Duration) -> Clock {
        let time = time.min(self.time_left(search));
        Clock::start(Some(time), self.options.memory_limit, self.options.interrupt.clone())
    }
}

fn seeds(search: &Search) -> Vec<State> {
    let states = sample(search, 0..search.stored().min(SEEDS), SEEDS);
    let (mut seeds, symbolic): (Vec<_>, Vec<_>) = states.partition(|s| s.constraint.variables == 0);
    let stride = symbolic.len().div_ceil(SYMBOLIC_SEEDS).max(1);
    seeds.extend(symbolic.into_iter().step_by(stride));
    seeds.reverse();
    seeds
}

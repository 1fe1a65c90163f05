//! Breadth-first exploration, closed by subsumption.

mod arrival;
mod batch;
mod bucket;
mod cache;
mod crew;
mod expand;
mod graph;
mod haste;
mod index;
mod packing;
mod parents;
mod paths;
mod regions;
mod search;
mod store;
pub(crate) mod successor;
mod trace;
mod transition;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use graph::{Edge, Graph, Target};
pub use regions::Regions;
pub use search::Search;
pub use store::StateId;
pub use successor::State;
pub(crate) use trace::stuck;
pub use trace::{Aim, Change, Ending, Move, Trace, TraceStep};
pub use transition::{Destination, Effect, Transition};

use crate::logic::{Clock, Doubt, Solver, Tally};
use crate::machine::Seen;
use crate::model::Limits;
pub use crate::model::Memory;
use crate::syntax::Span;

/// The limits of a search, and how it goes about its work.
#[derive(Clone)]
pub struct Options {
    /// The time for each search: 60 s by default.
    pub time_limit: Option<Duration>,
    /// The most that the whole process may hold.
    pub memory_limit: Memory,
    /// The most states to store.
    pub max_states: Option<u64>,
    /// The most steps from a start state.
    pub max_depth: Option<u64>,
    /// The time that Z3 gets for one question.
    pub solver_timeout: Duration,
    /// How many threads it may use. It takes at least one, and at most 256.
    pub threads: usize,
    /// Turns off the caches and our own decision procedures.
    pub plain: bool,
    /// When a check looks for an invariant. An exploration is always exact.
    pub generalise: Generalise,
    /// How many states it may expand only to keep traces shortest before it hurries, if it ever may.
    #[doc(hidden)]
    pub patience: Option<u32>,
    /// Setting it ends the search, inconclusively.
    pub interrupt: Arc<AtomicBool>,
    /// Is told about ten times a second how far the search has come, and at its first error.
    #[doc(hidden)]
    pub progress: Option<Progress>,
}

/// When a check looks for an invariant beside its search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generalise {
    /// The search alone decides.
    Never,
    /// Once the search shows signs that it will not close.
    OnGrowth,
    /// Before the search's first step, for up to half of the time limit, and then as `OnGrowth`.
    First,
}

pub type Progress = Arc<dyn Fn(&Counts) + Send + Sync>;

impl Default for Options {
    fn default() -> Options {
        Options {
            time_limit: Some(Duration::from_secs(60)),
            memory_limit: Memory::Automatic,
            max_states: None,
            max_depth: None,
            solver_timeout: Duration::from_secs(10),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            plain: false,
            generalise: Generalise::OnGrowth,
            patience: Some(32),
            interrupt: Arc::default(),
            progress: None,
        }
    }
}

impl Options {
    /// A solver whose clock starts now.
    #[doc(hidden)]
    pub fn solver(&self) -> Solver {
        Solver::new(self.plain, self.solver_timeout, Clock::within(&self.limits()))
    }

    #[doc(hidden)]
    pub fn limits(&self) -> Limits {
        Limits {
            time: self.time_limit,
            memory: self.memory_limit,
            interrupt: self.interrupt.clone(),
        }
    }
}

/// What ends a search early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Nothing does, though the way to the first error state is kept.
    Everything,
    Error,
    Acceptance,
    ErrorOrAcceptance,
    ErrorOrDeadlock,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The maximal states that are not error states.
    pub states: u64,
    /// The distinct (source, label, target).
    pub steps: u64,
    /// The states that were found to lie inside another.
    pub subsumed: u64,
    pub accepting: u64,
    /// The steps, and the starts, that lead to an error state.
    pub errors: u64,
    pub depth: u64,
    pub tally: Tally,
    pub elapsed: Duration,
}

impl Counts {
    /// Takes in the counts of a later search on the same clock.
    pub fn add(&mut self, later: &Counts) {
        self.states += later.states;
        self.steps += later.steps;
        self.subsumed += later.subsumed;
        self.accepting += later.accepting;
        self.errors += later.errors;
        self.depth = self.depth.max(later.depth);
        self.tally += later.tally;
        self.elapsed = later.elapsed;
    }
}

/// Why a search may have missed something.
#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: String,
    /// The rule, pattern or condition that could not be followed.
    pub site: Option<Span>,
}

impl From<Doubt> for Gap {
    fn from(doubt: Doubt) -> Gap {
        Gap { reason: doubt.to_string(), site: None }
    }
}

/// How a search ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub counts: Counts,
    /// A shortest way to the goal, replayed on concrete values.
    pub trace: Option<Trace>,
    pub gap: Option<Gap>,
    pub seen: Seen,
}

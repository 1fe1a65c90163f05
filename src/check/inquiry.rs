//! The searches that one check makes, which share its limits and its clock.

use std::time::Duration;

use crate::explore::{Counts, Gap, Goal, Graph, Options, Outcome, Search, Trace};
use crate::logic::{Clock, Solver};
use crate::machine::{Seen, Subject, System};
use crate::model::Model;
use crate::prove::{self, Conclusion, Invariant, Unfinished};
use crate::syntax::Diagnostic;

/// How many states a first look covers, so that a failure near the start is found even in a model
/// whose search would use up all the time.
const PREVIEW_STATES: u64 = 2_000;

#[derive(Clone)]
pub struct Inquiry<'m> {
    pub model: &'m Model,
    pub options: Options,
    pub clock: Clock,
}

/// What the searches found, before it is read as a verdict.
#[derive(Default)]
pub struct Finding {
    pub trace: Option<Trace>,
    /// A failure that no trace shows.
    pub reason: Option<String>,
    pub gap: Option<Gap>,
    pub seen: Seen,
    pub counts: Counts,
    pub invariant: Option<Invariant>,
    pub unfinished: Option<Unfinished>,
}

impl<'m> Inquiry<'m> {
    pub fn new(model: &'m Model, options: &Options) -> Inquiry<'m> {
        Inquiry { model, options: options.clone(), clock: options.solver().clock }
    }

    /// The same, for only the states nearest to the start.
    pub fn preview(&self) -> Inquiry<'m> {
        let mut preview = self.clone();
        let limit = preview.options.max_states.get_or_insert(PREVIEW_STATES);
        *limit = PREVIEW_STATES.min(*limit);
        preview
    }

    /// The same with a short clock of its own, for a search that only adds to a verdict.
    pub fn aside(mut self, patience: Duration) -> Inquiry<'m> {
        let patience = self.clock.remaining().unwrap_or_default().min(patience);
        self.clock =
            Clock::start(Some(patience), self.options.memory_limit, self.options.interrupt.clone());
        self.options.progress = None;
        self
    }

    pub fn search(&self, subject: Subject, goal: Goal) -> Result<Outcome, Diagnostic> {
        self.begin(&System::new(self.model, subject)?, goal).run()
    }

    /// A search with the prover beside it.
    pub fn decide(&self, subject: Subject, goal: Goal) -> Result<Finding, Diagnostic> {
        let system = System::new(self.model, subject)?;
        let Conclusion { outcome, invariant, unfinished } =
            prove::run(&mut self.begin(&system, goal), goal, &self.options)?;
        Ok(Finding { invariant, unfinished, ..outcome.into() })
    }

    /// A finished search that has kept its graph.
    pub fn graph<'s>(
        &self,
        system: &'s System,
        goal: Goal,
    ) -> Result<(Search<'s>, Outcome), Diagnostic> {
        let mut search = self.begin(system, goal);
        search.graph = Some(Graph::default());
        search.run().map(|outcome| (search, outcome))
    }

    pub fn begin<'s>(&self, system: &'s System, goal: Goal) -> Search<'s> {
        let Options { plain, solver_timeout, .. } = self.options;
        let solver = Solver::new(plain, solver_timeout, self.clock.clone());
        Search::new(system, goal, &self.options, solver)
    }
}

impl Finding {
    /// Whether it has a counterexample or a witness.
    pub fn is_shown(&self) -> bool {
        self.trace.is_some() || self.reason.is_some()
    }

    /// Whether it settles nothing.
    pub fn is_open(&self) -> bool {
        self.gap.is_some() && !self.is_shown()
    }

    /// Whether a preview may have stopped at its own limit.
    pub fn outgrew_preview(&self) -> bool {
        self.counts.states + self.counts.subsumed >= PREVIEW_STATES
    }
}

impl From<Outcome> for Finding {
    fn from(Outcome { counts, trace, gap, seen }: Outcome) -> Finding {
        Finding { trace, gap, seen, counts, ..Finding::default() }
    }
}

//! One test at a time against a system: each step is taken on both, and judged.

use std::ops::Range;

use super::adapter::Link;
use super::coverage::Coverage;
use super::spec::{Error, Result, Spec};
use super::tracker::{Followed, Tracker};
use crate::logic::{Names, Solver};
use crate::machine::{Label, Takers};
use crate::model::ActionId;
use crate::syntax::Span;

/// How many outputs in a row are followed while waiting for silence.
const MOST_OUTPUTS: usize = 100;
const MOST_POLLS: usize = 3;
/// How often a test is tried again after an output got ahead of an input.
pub const RETRIES: usize = 3;

/// A trace of the system that the model does not have.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its last label is the wrong one. A refused input has no result.
    pub trace: Vec<Label>,
    pub expected: String,
    pub actual: String,
    pub note: Option<String>,
    /// The place in the model, if the trace leads to one of its error states.
    pub site: Option<Span>,
    /// The model's variables before the last step, if they are certain.
    pub variables: Vec<(String, String)>,
    /// Whether an input was given while an output was due.
    pub(super) races: bool,
}

/// Why a test goes no further.
pub enum Halt {
    Failed(Box<Failure>),
    /// An output got ahead of this input, which is no longer allowed.
    Overtaken(String),
    /// The model or the test has nothing to say about what follows.
    Over,
    Error(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Halt {
        Halt::Error(error.into())
    }
}

pub struct Session<'a> {
    pub tracker: Tracker<'a>,
    pub link: &'a mut dyn Link,
    /// Without the silences that changed nothing.
    pub trace: Vec<Label>,
    pub coverage: Coverage,
    /// The inputs and outputs of all its tests.
    pub steps: u64,
    /// Whether silence has been seen since the last input, and nothing more is due.
    pub is_silent: bool,
    pub races: bool,
    /// Whether it follows a test, which may end wherever it accepts, and not a model.
    pub is_scripted: bool,
    /// How often it has polled since the last input.
    polls: usize,
    /// The parts of the trace that are a stream's backlog: outputs that had piled up before an
    /// input's answer, and lead the model in a circle.
    backlogs: Vec<Range<usize>>,
}

impl<'a> Session<'a> {
    pub fn new(spec: &'a Spec, link: &'a mut dyn Link, solver: Solver) -> Session<'a> {
        Session {
            tracker: Tracker::new(spec, solver),
            link,
            trace: Vec::new(),
            coverage: Coverage::default(),
            steps: 0,
            is_silent: false,
            races: false,
            is_scripted: false,
            polls: 0,
            backlogs: Vec::new(),
        }
    }

    pub fn reset(&mut self) -> Result<(), Halt> {
        self.trace.clear();
        self.backlogs.clear();
        (self.is_silent, self.races, self.polls) = (false, false, 0);
        let started = self.tracker.reset()?;
        self.link.restart()?;
        self.judge(started, None).map(drop)
    }

    /// Whether an output is allowed, and silence has not been seen instead.
    pub fn awaits_output(&mut self) -> Result<bool> {
        Ok(!self.is_silent && self.tracker.can(&self.tracker.spec.output)?)
    }

    /// Whether silence can be checked at no cost.
    pub fn can_hear_silence(&self) -> bool {
        !self.is_silent && self.link.says_quiet()
    }

    /// The system's next output, which has not been judged. Without `waits`, only if it is there.
    pub fn listen(&mut self, waits: bool) -> Result<Option<Label>> {
        Ok(self.link.observe(waits, &self.tracker.spec.system.actions)?)
    }

    /// An output that is already there. After a few it says no, so that a stream lets inputs in.
    pub fn poll(&mut self) -> Result<Option<Label>> {
        self.polls += 1;
        if self.polls > MOST_POLLS { Ok(None) } else { self.listen(false) }
    }

    /// Waits for an output or for silence, and judges it.
    pub fn observe(&mut self) -> Result<(), Halt> {
        match self.listen(true)? {
            Some(output) => self.follow(output),
            None if self.tracker.spec.names_quiet || self.awaits_output()? => {
                self.follow(Label::bare(ActionId::QUIET))
            }
            None => {
                self.is_silent = true;
                Ok(())
            }
        }
    }

    /// Follows the outputs that are due, and checks for silence if that is free or `insists`.
    pub fn calm(&mut self, insists: bool) -> Result<(), Halt> {
        for _ in 0..MOST_OUTPUTS {
            if !(insists && !self.is_silent || self.can_hear_silence() || self.awaits_output()?) {
                break;
            }
            self.observe()?;
        }
        Ok(())
    }

    /// Gives an input, and says whether the system took it.
    pub fn give(&mut self, input: &Label) -> Result<bool, Halt> {
        let reply = self.link.give(input, &self.tracker.spec.system.actions)?;
        (self.is_silent, self.polls) = (false, 0);
        if !reply.before.is_empty() {
            self.follow_early(&reply.before, input, reply.taken.as_ref())?;
        }
        let Some(taken) = reply.taken else {
            self.steps += 1;
            if self.tracker.takers(input)? != Takers::All || self.tracker.is_cut() {
                return Ok(false);
            } else if self.is_scripted && self.tracker.accepts()? {
                return Err(Halt::Over);
            }
            let text = self.tracker.text(input);
            return Err(self.fail(
                Some(input),
                format!("{text} is taken"),
                format!("{text} was refused"),
            ));
        };
        self.follow(taken).map(|()| true)
    }

    /// Follows the outputs that came before an input's answer.
    fn follow_early(
        &mut self,
        outputs: &[Label],
        input: &Label,
        taken: Option<&Label>,
    ) -> Result<(), Halt> {
        let (before, text) = (self.tracker.state(), self.tracker.text(input));
        let (start, mut states) = (self.trace.len(), vec![before.clone()]);
        let followed = outputs.iter().try_for_each(|output| {
            self.follow(output.clone()).map(|()| states.push(self.tracker.state()))
        });
        if followed.is_ok() {
            let circle = states.iter().position(|state| Some(state) == states.last());
            self.backlogs.extend(circle.map(|circle| start + circle..self.trace.len()));
        }
        match followed {
            Ok(()) if self.tracker.takers(input)? != Takers::None => Ok(()),
            Ok(()) | Err(Halt::Over) => Err(Halt::Overtaken(text)),
            Err(Halt::Failed(mut failure)) => {
                before.load(&mut self.tracker.cx);
                let mut is_explained = taken.is_some();
                for label in taken.into_iter().chain(outputs) {
                    is_explained &=
                        matches!(self.tracker.follow(label)?, Followed::Moved | Followed::Stayed);
                }
                if is_explained {
                    failure.note = Some(format!(
                        "the other order would explain it: the adapter wrote this output before its \
                         `done` for {text}, but must write `done` first and the reaction after it"
                    ));
                }
                Err(Halt::Failed(failure))
            }
            Err(halt) => Err(halt),
        }
    }

    pub fn follow(&mut self, label: Label) -> Result<(), Halt> {
        let followed = self.tracker.follow(&label)?;
        let is_quiet = label.action == ActionId::QUIET;
        let followed = self.judge(followed, Some(&label));
        // No pass may rest on steps about which the model has nothing to say.
        self.steps += u64::from(!is_quiet && !matches!(followed, Err(Halt::Over)));
        let followed = followed?;
        self.is_silent = is_quiet && self.tracker.is_at_rest(&followed)?;
        if !is_quiet || matches!(followed, Followed::Moved) {
            self.trace.push(label);
        }
        Ok(())
    }

    fn judge(&mut self, followed: Followed, label: Option<&Label>) -> Result<Followed, Halt> {
        let text = |session: &Session| match label {
            None => "the start".to_owned(),
            Some(label) if label.action == ActionId::QUIET => "quiet (no output)".to_owned(),
            Some(label) => session.tracker.text(label),
        };
        match (followed, label) {
            (followed @ (Followed::Moved | Followed::Stayed), _) => {
                self.coverage.hit(self.tracker.points());
                Ok(followed)
            }
            (Followed::Faulted(fault), _) => {
                let actual =
                    format!("{} leads to an error in the model: {}", text(self), fault.message);
                let mut halt = self.fail(label, "a state without errors".to_owned(), actual);
                if let Halt::Failed(failure) = &mut halt {
                    failure.site = Some(fault.span);
                }
                Err(halt)
            }
            (Followed::Unexpected, Some(label))
                if !self.is_scripted || self.tracker.can(&self.tracker.spec.any)? =>
            {
                let (expected, actual) = (self.tracker.expected(label)?, text(self));
                Err(self.fail(Some(label), expected, actual))
            }
            _ => Err(Halt::Over),
        }
    }

    fn fail(&mut self, last: Option<&Label>, expected: String, actual: String) -> Halt {
        let (layout, state) = (&self.tracker.spec.system.layout, self.tracker.cx.source());
        let mut trace: Vec<Label> = self.trace.iter().chain(last).cloned().collect();
        let hidden: usize =
            self.backlogs.iter().rev().map(|part| trace.drain(part.clone()).len()).sum();
        Halt::Failed(Box::new(Failure {
            trace,
            expected,
            actual,
            note: (hidden > 0)
                .then(|| format!("streamed outputs that change nothing are left out ({hidden})")),
            site: None,
            variables: layout.describe(state, &Names::default(), false),
            races: self.races,
        }))
    }
}

pub fn overtaken(input: &str) -> Error {
    Error::inconclusive(format!(
        "an output got ahead of {input}, which is then no longer allowed, and {RETRIES} more tries \
         went the same way; an adapter must write `done` before the system's reaction"
    ))
}

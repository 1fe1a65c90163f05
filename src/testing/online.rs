//! On-the-fly testing: each input is chosen when the system's earlier steps are known.

use std::time::Duration;

use super::adapter::Link;
use super::budget::Budget;
use super::coverage::Coverage;
use super::guide::Guide;
use super::run::Verdict;
use super::session::{Failure, Halt, RETRIES, Session, overtaken};
use super::shrink::Shrinker;
use super::spec::{Error, Result, Spec};
use super::tracker::{Followed, Tracker};
use super::{Shard, Target};
use crate::explore::{Gap, Options};
use crate::model::ActionId;

/// How many steps follow the plan of a test that has an urgent goal.
const URGENT_TAIL: usize = 6;

/// How a system is tested on the fly.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Equal seeds make the same random choices.
    pub seed: u64,
    /// Testing ends after so many steps and resets: 50,000 by default.
    pub steps: Option<u64>,
    /// Or after this time: 3 s by default.
    pub duration: Option<Duration>,
    /// The most steps of one test, beyond those that lead to its goal.
    pub length: usize,
    /// Sample values are combined for each so many of an input's parameters.
    pub strength: usize,
    /// Whether to choose inputs and values uniformly, without steering.
    pub is_uniform: bool,
    #[doc(hidden)]
    pub shard: Shard,
    /// How long a failure may be shrunk.
    pub shrink_time: Duration,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            seed: 0,
            steps: Some(50_000),
            duration: Some(Duration::from_secs(3)),
            length: 100,
            strength: 1,
            is_uniform: false,
            shard: Shard::WHOLE,
            shrink_time: Duration::from_secs(10),
        }
    }
}

impl Settings {
    /// How long each look at the model before the first test may take.
    pub(super) fn time_to_look(&self) -> Duration {
        self.duration.map_or(Duration::from_secs(10), |time| time / 4)
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The inputs and outputs, up to the first failure.
    pub steps: u64,
    pub tests: u64,
    /// How many tests fulfilled the purpose, if there is one.
    pub fulfilled: Option<u64>,
    pub coverage: Coverage,
}

impl Outcome {
    /// That of testing which could not begin.
    pub fn untried(gap: Gap) -> Outcome {
        let (verdict, coverage) = (Verdict::Inconclusive(gap), Coverage::default());
        Outcome { verdict, steps: 0, tests: 0, fulfilled: None, coverage }
    }

    /// The outcome of two shards together.
    pub fn and(mut self, other: Outcome) -> Outcome {
        let weight = |verdict: &Verdict| match verdict {
            Verdict::Fail(failure) => failure.trace.len(),
            Verdict::Inconclusive(_) => usize::MAX - 1,
            Verdict::Pass => usize::MAX,
        };
        self.coverage.add(&other.coverage);
        Outcome {
            verdict: std::cmp::min_by_key(self.verdict, other.verdict, weight),
            steps: self.steps + other.steps,
            tests: self.tests + other.tests,
            fulfilled: self.fulfilled.zip(other.fulfilled).map(|(a, b)| a + b),
            coverage: self.coverage,
        }
    }
}

/// Tests a system against a model until it fails or the settings say that it is enough.
/// `before_shrinking` hears of a failure as it was found.
pub fn test(
    target: Target,
    link: &mut dyn Link,
    settings: &Settings,
    options: &Options,
    before_shrinking: impl FnOnce(&Outcome),
) -> Result<Outcome> {
    let (spec, purpose) = target.specs(options, Some(settings.time_to_look()))?;
    let mut session = Session::new(&spec, link, options.solver());
    session.coverage = Coverage::new(target.model, target.machine, &spec.system);
    let (mut tests, mut fulfilled) = (0, 0);
    let found =
        Tester::new(&mut session, purpose.as_ref(), settings, options).and_then(|mut tester| {
            let found = tester.run();
            (tests, fulfilled) = (tester.tests, tester.fulfilled);
            found
        });
    let (steps, coverage) = (session.steps, std::mem::take(&mut session.coverage));
    let verdict = match found {
        Ok(None) => Verdict::Pass,
        Ok(Some(failure)) => Verdict::Fail(Box::new(failure)),
        Err(Error::Inconclusive(gap)) => Verdict::Inconclusive(gap),
        Err(error) => return Err(error),
    };
    let fulfilled = purpose.is_some().then_some(fulfilled);
    let mut outcome = Outcome { verdict, steps, tests, fulfilled, coverage };
    if let Verdict::Fail(_) = outcome.verdict {
        before_shrinking(&outcome);
    }
    if let Verdict::Fail(failure) = outcome.verdict {
        outcome.verdict = Verdict::Fail(Box::new(shrink(&mut session, *failure, settings)?));
    }
    Ok(outcome)
}

fn shrink(session: &mut Session, failure: Failure, settings: &Settings) -> Result<Failure> {
    let mut shrinker = Shrinker::new(session, failure, settings.shrink_time);
    match shrinker.run() {
        Err(Error::Adapter(error)) if error.is_discrediting() => Err(Error::Adapter(error)),
        Err(Error::Adapter(error)) => {
            shrinker.best.note.get_or_insert(format!("shrinking ended early, because {error}"));
            Ok(shrinker.best)
        }
        _ => Ok(shrinker.best),
    }
}

struct Tester<'s, 'a> {
    session: &'s mut Session<'a>,
    /// The model within its purpose, which steers but does not judge.
    purpose: Option<Tracker<'a>>,
    guide: Guide<'a>,
    settings: &'s Settings,
    budget: Budget,
    tests: u64,
    fulfilled: u64,
}

impl<'s, 'a> Tester<'s, 'a> {
    fn new(
        session: &'s mut Session<'a>,
        purpose: Option<&'a Spec>,
        settings: &'s Settings,
        options: &Options,
    ) -> Result<Self> {
        let mut purpose = purpose.map(|spec| Tracker::new(spec, options.solver()));
        let has_purpose = purpose.is_some();
        let steering = purpose.as_mut().unwrap_or(&mut session.tracker);
        let is_sound = matches!(steering.reset()?, Followed::Moved);
        let settings_here = Settings { is_uniform: settings.is_uniform || !is_sound, ..*settings };
        let guide = Guide::new(steering, has_purpose && is_sound, &settings_here, options)?;
        let budget = Budget::start(None);
        Ok(Tester { session, purpose, guide, settings, budget, tests: 0, fulfilled: 0 })
    }

    fn is_enough(&self) -> bool {
        self.settings.steps.is_some_and(|most| self.session.steps + self.tests > most)
            || self.budget.is_spent()
    }

    fn run(&mut self) -> Result<Option<Failure>> {
        let mut retries = 0;
        while self.tests == 0 || retries > 0 || !self.is_enough() {
            self.session.tracker.cx.solver.clock.remaining()?;
            self.tests += 1;
            match self.test(retries > 0) {
                Ok(()) | Err(Halt::Over) => retries = 0,
                Err(Halt::Overtaken(input)) if retries == RETRIES => return Err(overtaken(&input)),
                Err(Halt::Overtaken(_)) => retries += 1,
                Err(Halt::Failed(failure)) => return Ok(Some(*failure)),
                Err(Halt::Error(error)) => return Err(error),
            }
        }
        let is_vain = self.purpose.is_some() && self.guide.fulfilment.is_none();
        match self.session.steps {
            0 => Err(Error::inconclusive("nothing was tested: no input or output was possible")),
            _ if is_vain && self.fulfilled == 0 => Err(Error::inconclusive(
                "no test fulfilled the purpose, and no run of the model was found that does",
            )),
            _ => Ok(None),
        }
    }

    /// A patient test never races an output.
    fn test(&mut self, is_patient: bool) -> Result<(), Halt> {
        self.session.reset()?;
        if self.tests == 1 {
            // The clock starts once the system is up.
            self.budget = Budget::start(self.settings.duration);
        }
        if let Some(purpose) = &mut self.purpose {
            purpose.reset()?;
        }
        self.guide.reset();
        let is_urgent = self.budget.plan(|_| self.guide.begin(&self.session.coverage));
        let tail = match is_urgent.transpose()? {
            Some(true) => URGENT_TAIL.min(self.settings.length),
            _ => self.settings.length,
        };
        let mut is_fulfilled = false;
        let (mut left, mut is_first) = (self.guide.plan.labels.len() + tail, true);
        while left > 0 {
            let known = self.session.trace.len();
            let goes_on = self.step(is_patient)? && self.steer(known)?;
            if let Some(purpose) = self.purpose.as_mut().filter(|_| goes_on && !is_fulfilled) {
                is_fulfilled = purpose.accepts()?;
                self.fulfilled += u64::from(is_fulfilled);
            }
            if !goes_on || !std::mem::take(&mut is_first) && !is_patient && self.is_enough() {
                break;
            }
            left -= usize::from(!self.guide.is_on_detour());
        }
        self.session.calm(self.session.tracker.spec.has_outputs())
    }

    /// Observes or gives an input. Says whether there was anything to do.
    fn step(&mut self, is_patient: bool) -> Result<bool, Halt> {
        let Tester { session, purpose, guide, budget, .. } = self;
        let awaits_output = session.awaits_output()?;
        if !awaits_output && session.can_hear_silence() {
            let known = session.trace.len();
            session.observe()?;
            if session.trace.len() > known {
                return Ok(true);
            }
        }
        if session.is_silent {
            guide.pass_silence();
        }
        if guide.plan.labels.is_empty() {
            let tracker = purpose.as_ref().unwrap_or(&session.tracker);
            budget.plan(|deadline| guide.look_ahead(tracker, deadline)).transpose()?;
        }
        let races = awaits_output
            && !is_patient
            && !guide.awaits()
            && (guide.plan.races && !guide.plan.labels.is_empty()
                || guide.picker.random.u8(..4) == 0);
        let observes = !session.is_silent && (guide.awaits() || awaits_output && !races);
        let input = match observes {
            true => None,
            false => guide.input(purpose.as_mut().unwrap_or(&mut session.tracker))?,
        };
        match input {
            None if !observes && !awaits_output => return Ok(false),
            None => session.observe()?,
            Some(_) if races && let Some(output) = session.poll()? => session.follow(output)?,
            Some(input) => {
                session.races |= races;
                if !session.give(&input)? {
                    guide.plan.labels.clear();
                }
            }
        }
        Ok(true)
    }

    /// Tells the guide and the purpose of the trace from here on. Says whether the purpose goes on.
    fn steer(&mut self, known: usize) -> Result<bool> {
        for label in &self.session.trace[known..] {
            self.guide.pass(label);
            if let Some(purpose) = &mut self.purpose
                && !matches!(purpose.follow(label)?, Followed::Moved | Followed::Stayed)
                && label.action != ActionId::QUIET
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

//! Runs the tests of a suite.

use std::time::{Duration, Instant};

use super::adapter::Link;
use super::picker::Picker;
use super::session::{Failure, Halt, RETRIES, Session, overtaken};
use super::spec::{Error, Result, Spec};
use super::suite::FAILURE;
use crate::explore::{Gap, Options};
use crate::machine::{Label, Want};
use crate::model::{ActionId, MachineId, Model};

/// How many steps a test may take beyond one for each part of its text.
const MOST_ROUNDS: usize = 100_000;
/// How many outputs that change nothing a test watches where it may end.
const MOST_IDLE: usize = 3;
/// How often and how long a saved failure is replayed once it has passed, as it may need luck.
const CONFIRMING: (usize, Duration) = (100, Duration::from_secs(1));
/// How often and how long a test is tried while the system leads it astray.
const INSISTING: (usize, Duration) = (1000, Duration::from_secs(10));

#[derive(Clone, Debug)]
pub enum Verdict {
    Pass,
    Fail(Box<Failure>),
    Inconclusive(Gap),
}

/// Runs one test, which is a machine of a suite, and gives its verdict and its number of steps.
///
/// It gives an input wherever the test has one and otherwise observes, until the test has no step.
pub fn run(
    suite: &Model,
    test: MachineId,
    link: &mut dyn Link,
    options: &Options,
) -> Result<(Verdict, u64)> {
    let spec = Spec::of_test(suite, test)?;
    let mut session = Session::new(&spec, link, options.solver());
    session.is_scripted = true;
    let verdict = settle(&mut session, suite.machines[test.0].name.starts_with(FAILURE));
    match verdict {
        Err(Error::Inconclusive(gap)) => Ok((Verdict::Inconclusive(gap), session.steps)),
        verdict => Ok((verdict?, session.steps)),
    }
}

/// Attempts a test until it has a verdict.
fn settle(session: &mut Session, is_failure: bool) -> Result<Verdict> {
    let (started, mut tries, mut overtakings, mut has_passed) = (Instant::now(), 0, 0, false);
    loop {
        tries += 1;
        match attempt(session, overtakings >= RETRIES) {
            Ok(()) | Err(Halt::Over) => has_passed |= session.tracker.accepts()?,
            Err(Halt::Failed(failure)) => return Ok(Verdict::Fail(failure)),
            Err(Halt::Overtaken(input)) if overtakings == RETRIES && !has_passed => {
                return Err(overtaken(&input));
            }
            Err(Halt::Overtaken(_)) => overtakings += 1,
            Err(Halt::Error(error)) => return Err(error),
        }
        // A slow system gets a few tries too.
        let is_past = |(most, time)| tries >= most || tries > RETRIES && started.elapsed() > time;
        if has_passed && (!is_failure || is_past(CONFIRMING)) {
            return Ok(Verdict::Pass);
        } else if is_past(INSISTING) {
            return Err(Error::inconclusive(format!(
                "in each of {tries} tries the system did nothing wrong, but left the recorded trace"
            )));
        }
    }
}

/// A patient attempt does not race an output that the test allows.
fn attempt(session: &mut Session, is_patient: bool) -> Result<(), Halt> {
    let spec = session.tracker.spec;
    let mut picker = Picker::new(0);
    let quiet = Want::This(Label::bare(ActionId::QUIET));
    session.reset()?;
    let mut idle = 0;
    for _ in 0..spec.system.layout.end() + MOST_ROUNDS {
        session.tracker.cx.solver.clock.remaining()?;
        let Some(mut plan) = session.tracker.offer(&spec.input, &mut picker.random)? else {
            if !session.tracker.can(&spec.observation)? {
                return Ok(());
            }
            let ending = session.tracker.accepts()?.then(|| session.tracker.state());
            match session.is_silent && session.tracker.can(&quiet)? {
                true => session.follow(Label::bare(ActionId::QUIET))?,
                false => {
                    let seen = session.listen(true)?;
                    session.follow(seen.unwrap_or(Label::bare(ActionId::QUIET)))?;
                }
            }
            let is_idle = ending.is_some_and(|before| before == session.tracker.state());
            idle = if is_idle { idle + 1 } else { 0 };
            if idle == MOST_IDLE {
                return Ok(());
            }
            continue;
        };
        let output = match session.awaits_output()? {
            true if !is_patient => session.poll()?,
            false if !session.can_hear_silence() => None,
            _ => session.listen(true)?,
        };
        if let Some(output) = output {
            session.follow(output)?;
            continue;
        }
        let types = spec.given_types(&plan.labels[0]);
        let input = picker.choose(&mut plan, types, &mut session.tracker.cx.solver)?;
        if !session.give(&input)? {
            return Ok(());
        }
    }
    Err(Error::inconclusive("the test has a loop that does not end").into())
}

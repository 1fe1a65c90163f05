//! A model played as a system under test.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::adapter::{AdapterError, read_label};
use super::lines::{self, Lines, Patience, push_message};
use super::picker::Picker;
use super::spec::{Error, Result, Spec};
use super::tracker::{Followed, Tracker};
use crate::explore::Options;
use crate::logic::Names;
use crate::machine::{Fault, Label, Takers, Want};
use crate::model::{ActionId, Direction, MachineBody, MachineId, Model};

/// After so many outputs in a row it looks for an input.
const BURST: usize = 16;
/// How long it holds an output back, to let an input get ahead of it.
const PAUSE: Duration = Duration::from_millis(1);

/// Answers the adapter protocol until its input ends, making the model's choices at random.
///
/// In an error state it refuses every input and has no output; `report` is told of the fault.
pub fn serve(
    model: &Model,
    machine: MachineId,
    seed: u64,
    [input, output]: [OwnedFd; 2],
    options: &Options,
    report: &mut dyn FnMut(&Fault),
) -> Result {
    // Bounds limit a search and not the system, but internal steps may need them in order to end.
    let mut spec = Spec::of_model(&without_bounds(model), machine, None)?;
    if !spec.side.space.internal.is_empty() {
        spec = Spec::of_model(model, machine, None)?;
    }
    let mut server = Server {
        tracker: Tracker::new(&spec, options.solver()),
        picker: Picker::new(seed),
        patience: Patience { deadline: None, interrupt: &options.interrupt },
        lines: Lines::new(input),
        output,
        unsent: Vec::new(),
        is_stuck: false,
        report,
    };
    let served = server.run();
    if let Err(error) = &served {
        push_message(&mut server.unsent, "error", &json!({"message": error.to_string()}));
        server.flush()?;
    }
    served
}

fn without_bounds(model: &Model) -> Model {
    let mut model = model.clone();
    for machine in &mut model.machines {
        if let MachineBody::Rules(rules) = &mut machine.body {
            rules.bounds.clear();
        }
    }
    model
}

struct Server<'a> {
    tracker: Tracker<'a>,
    picker: Picker,
    patience: Patience<'a>,
    lines: Lines,
    output: OwnedFd,
    unsent: Vec<u8>,
    /// Whether it is in an error state or beyond a bound.
    is_stuck: bool,
    report: &'a mut dyn FnMut(&Fault),
}

impl Server<'_> {
    fn run(&mut self) -> Result {
        self.reset()?;
        while let Some(line) = self.lines.next(self.patience).map_err(broken)? {
            if line.is_empty() {
                continue;
            }
            let garbage = |problem: &dyn ToString| AdapterError::garbage(problem.to_string(), line);
            let request: Json =
                serde_json::from_slice(line).map_err(|_| garbage(&"this line is not JSON"))?;
            match request["op"].as_str() {
                Some("reset") => {
                    self.reset()?;
                    push_message(&mut self.unsent, "ready", &Json::Null);
                }
                Some("input") => {
                    let input =
                        read_label(&request, Direction::Input, &self.tracker.spec.system.actions);
                    let input = input.map_err(|problem| garbage(&problem))?;
                    self.answer(input)?;
                }
                _ => return Err(garbage(&r#""op" must be "reset" or "input""#).into()),
            }
            self.react()?;
            self.flush()?;
        }
        Ok(())
    }

    fn reset(&mut self) -> Result {
        self.picker.seen.clear();
        self.is_stuck = false;
        let started = self.tracker.reset()?;
        self.note(&started);
        Ok(())
    }

    fn note(&mut self, followed: &Followed) {
        if let Followed::Faulted(fault) = followed {
            (self.report)(fault);
        }
        self.is_stuck |= matches!(followed, Followed::Faulted(_) | Followed::Beyond);
    }

    /// A wanted label that the model has, within its bounds if there is one.
    fn choose(&mut self, want: &Want) -> Result<Option<Label>> {
        let random = &mut self.picker.random;
        let plan = match self.tracker.offer(want, random)? {
            None => self.tracker.draw(want, false, random)?,
            within => within,
        };
        let Some(mut plan) = plan else { return Ok(None) };
        let types = &self.tracker.spec.action(&plan.labels[0]).types;
        self.picker.choose(&mut plan, types, &mut self.tracker.cx.solver).map(Some)
    }

    fn answer(&mut self, input: Label) -> Result {
        let action = self.tracker.spec.action(&input);
        let is_uncertain = self.tracker.spec.side.set(&mut self.tracker.cx).is_some();
        let refuses = self.is_stuck
            || is_uncertain
                && self.picker.random.bool()
                && self.tracker.takers(&input)? != Takers::All;
        let label = match action.result() {
            _ if refuses => None,
            Some(_) => self.choose(&Want::This(input))?,
            None => Some(input),
        };
        let followed = label.as_ref().map(|label| self.tracker.follow(label)).transpose()?;
        followed.iter().for_each(|followed| self.note(followed));
        match label.filter(|_| matches!(followed, Some(Followed::Moved | Followed::Stayed))) {
            Some(label) => {
                let result = action.result().zip(label.values.last());
                let fields = result.map(|(ty, result)| json!({"result": result.to_json(ty)}));
                push_message(&mut self.unsent, "done", &fields.unwrap_or_default());
                self.picker.remember(&label);
            }
            None => push_message(&mut self.unsent, "refused", &Json::Null),
        }
        Ok(())
    }

    /// Gives outputs until the model is quiet or an input gets ahead.
    fn react(&mut self) -> Result {
        let spec = self.tracker.spec;
        for count in 1.. {
            if self.is_stuck || !spec.names_quiet && !self.tracker.can(&spec.output)? {
                break;
            }
            let Some(label) = self.choose(&spec.observation)? else { return Ok(()) };
            let is_quiet = label.action == ActionId::QUIET;
            if !is_quiet && self.is_overtaken(count)? {
                return Ok(());
            }
            let followed = self.tracker.follow(&label)?;
            self.note(&followed);
            if !is_quiet {
                let output = label.to_json(spec.action(&label), &Names::default());
                push_message(&mut self.unsent, "output", &output);
            } else if self.tracker.is_at_rest(&followed)? {
                break;
            } else {
                push_message(&mut self.unsent, "quiet", &Json::Null);
            }
        }
        push_message(&mut self.unsent, "quiet", &Json::Null);
        Ok(())
    }

    /// Now and then pauses before an output, and says whether a request came meanwhile.
    fn is_overtaken(&mut self, count: usize) -> Result<bool> {
        // Requests that did not wait for their answers come from a script, which is not racing.
        let lingers = self.picker.random.bool()
            && self.lines.pending().is_empty()
            && self.tracker.can(&self.tracker.spec.input)?;
        if !lingers && !count.is_multiple_of(BURST) {
            return Ok(false);
        }
        self.flush()?;
        Ok(self.lines.is_ready(Patience::of(PAUSE, self.patience.interrupt)))
    }

    fn flush(&mut self) -> Result {
        let written = lines::write(&self.output, &self.unsent, self.patience);
        self.unsent.clear();
        match written {
            // The tester has gone, and so the input is about to end.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(broken),
        }
    }
}

fn broken(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::Interrupted => AdapterError::Interrupted.into(),
        _ => AdapterError::Failed(error.to_string()).into(),
    }
}

//! The set of states that a model can be in after a concrete trace.

use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use smallvec::SmallVec;

use super::plan::Plan;
use super::spec::{Error, Result, Spec};
use crate::explore::State;
use crate::explore::successor::judge;
use crate::logic::{Constraint, Names, Solver, Value};
use crate::machine::{Cx, Fault, Flaw, Flow, Label, Point, Slot, Status, Stop, Takers, Want};
use crate::model::Direction;

/// A step is drawn from the first so many paths.
const MOST_OFFERS: u32 = 4096;

pub struct Tracker<'a> {
    pub spec: &'a Spec,
    /// Its source is the current state.
    pub cx: Cx,
    start: Option<State>,
}

/// What came of following a label.
pub enum Followed {
    Moved,
    /// The set of states is as it was.
    Stayed,
    /// No state has such a step. The set is as it was.
    Unexpected,
    /// It leads to an error state.
    Faulted(Arc<Fault>),
    /// It leads beyond the model's bounds, or a state that those cut off may have had it.
    Beyond,
}

impl<'a> Tracker<'a> {
    pub fn new(spec: &'a Spec, solver: Solver) -> Tracker<'a> {
        let mut cx = spec.system.context(solver);
        cx.seen.points = Some(Vec::new());
        Tracker { spec, cx, start: None }
    }

    pub fn reset(&mut self) -> Result<Followed> {
        if let Some(start) = &self.start {
            start.load(&mut self.cx);
            return Ok(Followed::Moved);
        }
        State::blank(&self.spec.system).load(&mut self.cx);
        let machine = &self.spec.system.machine;
        let started = self.take(|cx| machine.start(cx))?;
        self.start = matches!(started, Followed::Moved).then(|| self.state());
        Ok(started)
    }

    pub fn state(&self) -> State {
        State { values: self.cx.source().to_vec(), constraint: Constraint::default() }
    }

    /// The points that the latest step passed, on any of the runs that explain it.
    pub fn points(&self) -> &[Point] {
        self.cx.seen.points.as_deref().unwrap_or_default()
    }

    pub fn follow(&mut self, label: &Label) -> Result<Followed> {
        let side = &self.spec.side;
        Ok(match self.take(|cx| Stop::unless(side.follow(cx, label)?))? {
            Followed::Unexpected if self.is_cut() => Followed::Beyond,
            followed => followed,
        })
    }

    /// Moves along the one path that concrete values leave.
    fn take(&mut self, run: impl Fn(&mut Cx) -> Flow) -> Result<Followed> {
        let spec = self.spec;
        self.cx.seen.points.iter_mut().for_each(Vec::clear);
        let end = self.first(|cx| {
            run(cx)?;
            let status = judge(&spec.system, cx)?;
            spec.pass_ending(cx)?;
            let slots: SmallVec<[Slot; 8]> = cx.writes(None).collect();
            let writes: SmallVec<[_; 8]> = slots.iter().map(|&s| (s, cx.get(s))).collect();
            Ok((status, writes))
        })?;
        Ok(match end {
            None => Followed::Unexpected,
            Some((Status::Error(fault), _)) => Followed::Faulted(fault),
            Some((Status::Beyond, _)) => Followed::Beyond,
            Some((Status::Sound, mut writes)) => {
                let state = self.cx.load(&Constraint::default());
                writes.retain(|(slot, value)| state[*slot] != *value);
                let followed = if writes.is_empty() { Followed::Stayed } else { Followed::Moved };
                writes.into_iter().for_each(|(slot, value)| state[slot] = value);
                followed
            }
        })
    }

    fn first<T>(&mut self, run: impl FnMut(&mut Cx) -> Flow<T>) -> Result<Option<T>> {
        self.cx
            .each_path(&[], run, |_, end| ControlFlow::Break(end))
            .transpose()
            .map_err(Error::from)
    }

    /// Whether a bound has taken states from the set, so that it blames nobody.
    pub fn is_cut(&mut self) -> bool {
        self.spec.side.is_cut(&mut self.cx)
    }

    pub fn takers(&mut self, input: &Label) -> Result<Takers> {
        let side = &self.spec.side;
        Ok(self.first(|cx| side.takers(cx, input))?.unwrap_or(Takers::None))
    }

    pub fn accepts(&mut self) -> Result<bool> {
        let side = &self.spec.side;
        Ok(self.first(|cx| side.accepts(cx))? == Some(true))
    }

    /// Whether nothing more is due after a silence that went like this.
    pub fn is_at_rest(&mut self, silence: &Followed) -> Result<bool> {
        Ok(!matches!(silence, Followed::Moved) || !self.can(&self.spec.output)?)
    }

    /// Whether some state has a wanted step.
    pub fn can(&mut self, want: &Want) -> Result<bool> {
        let side = &self.spec.side;
        let step = |cx: &mut Cx| {
            Stop::unless(want.meets(&side.space.machine.outline().actions))?;
            side.enter_any(cx).and_then(|()| side.space.machine.step(cx, want))
        };
        Ok(self.first(step)?.is_some())
    }

    /// One of the wanted steps that stay within the bounds.
    pub fn offer(&mut self, want: &Want, random: &mut Rng) -> Result<Option<Plan>> {
        self.draw(want, true, random)
    }

    /// One of the wanted steps, each path as likely as any other. Its values are still to be
    /// chosen. Of a wanted label only the arguments count.
    pub fn draw(
        &mut self,
        want: &Want,
        is_bounded: bool,
        random: &mut Rng,
    ) -> Result<Option<Plan>> {
        let (side, machine) = (&self.spec.side, &self.spec.side.space.machine);
        let step = |cx: &mut Cx| {
            side.enter_any(cx)?;
            let label = match want {
                Want::This(input) => {
                    let want = Want::This(cx.without_result(input)?);
                    machine.step(cx, &want)?.label
                }
                Want::Any(_) => machine.step(cx, want)?.label,
            };
            if is_bounded && machine.outline().has_bounds && !cx.is_failed() {
                cx.resolve_writes(None)?;
                side.space.view(cx);
                Stop::unless(!cx.holds(|cx| machine.flaw(cx, Flaw::Bound))?)?;
            }
            Ok(label)
        };
        let (mut offers, mut chosen, mut doubt) = (0, None, None);
        self.cx.each_path(&[], step, |cx, end| {
            offers += 1;
            match end {
                Ok(label) if chosen.is_none() || random.u32(..offers) == 0 => {
                    chosen = Some(Plan::of_step(cx.known_label(&label), cx.atoms().to_vec()));
                }
                Ok(_) => {}
                Err(stop) if doubt.insert(stop.clone()).is_final() => return ControlFlow::Break(()),
                Err(_) => {}
            }
            if offers < MOST_OFFERS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        match doubt {
            Some(stop) if stop.is_final() || chosen.is_none() => Err(stop.into()),
            _ => Ok(chosen),
        }
    }

    /// What was allowed instead of a label: the input's other results, or else the outputs.
    pub fn expected(&mut self, actual: &Label) -> Result<String> {
        let (side, input) = (&self.spec.side, Some(actual).filter(|l| self.spec.is_input(l)));
        let text = self.first(|cx| side.steps_text(cx, Some(Direction::Output), input))?;
        Ok(text.unwrap_or_default())
    }

    pub fn text(&self, label: &Label) -> String {
        let mut action = self.spec.action(label).clone();
        if label.values.last() == Some(&Value::Nothing) {
            action.types.truncate(action.parameters.len());
        }
        label.text(&action, &Names::default())
    }
}

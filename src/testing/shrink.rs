//! Makes a failure shorter and its values simpler, by trying variations on the system.

use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::plan::leaves;
use super::samples::fraction;
use super::session::{Failure, Halt, Session};
use super::spec::{Error, Result};
use crate::logic::{Kind, Num, Value};
use crate::machine::{Label, Takers};
use crate::model::{Action, Type};

const MOST_TRIES: usize = 5000;
/// More decimal places than these are no worse than endless ones.
const MOST_PLACES: usize = 20;

/// An input and the observations after it. The first of a trace may lack the input.
type Segment = Vec<Label>;

pub struct Shrinker<'s, 'a> {
    session: &'s mut Session<'a>,
    pub best: Failure,
    deadline: Option<Instant>,
    tries: usize,
}

impl<'s, 'a> Shrinker<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, failure: Failure, time: Duration) -> Self {
        Shrinker { session, best: failure, deadline: Instant::now().checked_add(time), tries: 0 }
    }

    /// Whatever ends it, `best` is a failure that the system has shown.
    pub fn run(&mut self) -> Result {
        // Even if there is nothing to shrink, an adapter that floods must not go unnoticed.
        self.session.link.restart()?;
        while self.drop_steps()? | self.simplify_values()? {}
        Ok(())
    }

    fn segments(&self) -> Vec<Segment> {
        let spec = self.session.tracker.spec;
        self.best.trace.chunk_by(|_, next| !spec.is_input(next)).map(<[_]>::to_vec).collect()
    }

    fn drop_steps(&mut self) -> Result<bool> {
        let (mut size, mut has_shrunk) = (self.segments().len() / 2, false);
        while size > 0 {
            let mut start = 0;
            while let mut script = self.segments()
                && start + size <= script.len()
            {
                script.drain(start..start + size);
                match self.improves(&script)? {
                    true => has_shrunk = true,
                    false => start += size.div_ceil(2),
                }
            }
            size = if size > 4 { size / 2 } else { size - 1 };
        }
        Ok(has_shrunk)
    }

    fn simplify_values(&mut self) -> Result<bool> {
        let (spec, mut has_shrunk, mut at) = (self.session.tracker.spec, false, 0);
        'inputs: while let script = self.segments()
            && let Some([input, ..]) = script.get(at).map(Vec::as_slice)
        {
            let arguments = input.values.iter().zip(spec.given_types(input));
            for (position, (value, ty)) in arguments.enumerate() {
                for simple in simpler(value, ty) {
                    // A key or a name often has to change everywhere at once.
                    let (mut alone, mut everywhere) = (script.clone(), script.clone());
                    alone[at][0].values[position] = simple.clone();
                    for other in everywhere.iter_mut().map(|segment| &mut segment[0]) {
                        let types = spec.given_types(other);
                        let same = other
                            .values
                            .iter_mut()
                            .zip(types)
                            .filter(|(v, t)| *v == value && *t == ty);
                        same.for_each(|(other, _)| *other = simple.clone());
                    }
                    if everywhere != alone && self.improves(&everywhere)?
                        || self.improves(&alone)?
                    {
                        has_shrunk = true;
                        continue 'inputs;
                    }
                }
            }
            at += 1;
        }
        Ok(has_shrunk)
    }

    /// Tries a script, and keeps its failure if it has one that is smaller.
    fn improves(&mut self, script: &[Segment]) -> Result<bool> {
        self.tries += 1;
        if self.tries > MOST_TRIES || self.deadline.is_some_and(|end| Instant::now() > end) {
            return Err(Error::inconclusive("shrinking has reached its limit"));
        }
        match self.replay(script) {
            // An error in the model would hide the system's failure, and could not be saved.
            Err(Halt::Failed(failure)) if failure.site.is_some() && self.best.site.is_none() => {
                Ok(false)
            }
            Err(Halt::Failed(failure)) if self.weight(&failure) < self.weight(&self.best) => {
                self.best = *failure;
                Ok(true)
            }
            Err(Halt::Error(error)) => Err(error),
            _ => Ok(false),
        }
    }

    fn weight(&self, failure: &Failure) -> (usize, Num) {
        let spec = self.session.tracker.spec;
        let given = failure.trace.iter().flat_map(|label| &label.values[..spec.given(label)]);
        (failure.trace.len(), given.fold(Num::ZERO, |sum, value| &sum + &complexity(value)))
    }

    /// Gives the inputs that the model allows, with the values that the system now chooses in the
    /// place of those that it chose before.
    fn replay(&mut self, script: &[Segment]) -> Result<(), Halt> {
        let (session, races) = (&mut *self.session, self.best.races);
        let (spec, mut carried) = (session.tracker.spec, HashMap::new());
        session.reset()?;
        session.races = races;
        for segment in script {
            let mut start = session.trace.len();
            if spec.is_input(&segment[0]) {
                let input = carry(&segment[0], spec.action(&segment[0]), &carried);
                if !races || session.tracker.takers(&input)? == Takers::None {
                    session.calm(false)?;
                }
                if session.tracker.takers(&input)? == Takers::None {
                    continue;
                }
                start = session.trace.len();
                session.give(&input)?;
            }
            while session.trace.len() < start + segment.len() && session.awaits_output()? {
                session.observe()?;
            }
            for (old, new) in
                segment.iter().zip(&session.trace[start..]).filter(|(a, b)| a.action == b.action)
            {
                let [old, new] = [old, new].map(|label| leaves(&label.values[spec.given(label)..]));
                carried.extend(old.into_iter().zip(new));
            }
        }
        session.calm(self.best.trace.last().is_some_and(|last| !spec.is_input(last)))
    }
}

/// The input without its result, and with carried values wherever their types allow.
fn carry(input: &Label, action: &Action, carried: &HashMap<Value, Value>) -> Label {
    let mut input = input.clone();
    for (value, ty) in input.values.iter_mut().zip(&action.types) {
        let new = value.map_leaves(&mut |leaf| carried.get(leaf).cloned());
        if new != *value && Value::from_json(&new.to_json(ty), ty).as_ref() == Ok(&new) {
            *value = new;
        }
    }
    input.values[action.parameters.len()..].fill(Value::Nothing);
    input
}

fn complexity(value: &Value) -> Num {
    let own = match value {
        Value::Num(n) => {
            let places = roundings(n).count() as i64;
            &n.abs().ceiling() + &Num::Small(i64::from(n.is_negative()) + places)
        }
        Value::Str(text) => {
            Num::Small(text.bytes().map(|byte| 256 + i64::from(byte.abs_diff(b'a'))).sum())
        }
        Value::Bool(b) => Num::Small((*b).into()),
        _ => Num::Small(value.variant().unwrap_or(0).into()),
    };
    value.children().iter().fold(own, |sum, child| &(&sum + &complexity(child)) + &Num::ONE)
}

/// A number rounded down and up, to each count of decimal places that changes it.
fn roundings(n: &Num) -> impl Iterator<Item = [Num; 2]> {
    let scales = std::iter::successors(Some(Num::ONE), |scale| Some(scale * &Num::Small(10)));
    scales.take(MOST_PLACES).map_while(move |scale| {
        let scaled = n * &scale;
        (!scaled.is_integer()).then(|| [scaled.floor(), scaled.ceiling()].map(|r| &r / &scale))
    })
}

/// Values of the same type that are simpler, the simplest first.
fn simpler(value: &Value, ty: &Type) -> Vec<Value> {
    let first = Value::first_of(ty);
    let mut found = vec![first.clone()];
    match (value, &first) {
        (Value::Num(n), Value::Num(origin)) => {
            let half = |gap: &Num| Some(gap.quotient(&Num::Small(2))).filter(|half| half != gap);
            let gaps = std::iter::successors(half(&(n - origin)), half);
            let small = (1..=2).map(|by| origin + &Num::Small(by)).filter(|small| small < n);
            found.extend(small.chain(gaps.clone().map(|gap| &n.floor() - &gap)).map(Value::Num));
            if !n.is_integer() {
                // The failure may need a fraction, though seldom all its digits.
                let nearer = [n.floor()].into_iter().chain(gaps).map(|gap| n - &gap);
                let shorter = [fraction(1, 2)].into_iter().chain(roundings(n).flatten());
                found.extend(shorter.chain(nearer).map(Value::Num));
            }
        }
        (Value::Str(text), _) => {
            let len = text.chars().count();
            let part = |skip, take| text.chars().skip(skip).take(take).collect::<String>();
            let parts = [
                "a".into(),
                part(0, len / 2),
                part(len / 2, len),
                part(1, len),
                part(0, len.saturating_sub(1)),
            ];
            found.extend(parts.map(|part| Value::Str(part.into())));
        }
        (Value::Node(kind, children), _) => {
            for (at, (child, child_type)) in value.typed_children(ty).enumerate() {
                let with = |new: Option<Value>| {
                    let mut children = children.to_vec();
                    children.splice(at..=at, new);
                    Value::node(*kind, children)
                };
                if matches!(ty, Type::Seq(..) | Type::Set(..) | Type::Map(..)) {
                    found.push(with(None));
                }
                if *kind != Kind::Set {
                    found.extend(simpler(child, &child_type).into_iter().map(Some).map(with));
                }
            }
        }
        _ => {}
    }
    found.retain(|simple| complexity(simple) < complexity(value));
    found
}

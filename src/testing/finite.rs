//! Tests of a Mealy machine: those of a planned suite, and those that follow transfer strategies.

use indexmap::IndexMap;

use super::spec::has_outputs;
use super::{Argument, Item, Test};
use crate::fsm::{Mealy, State, Strategy, Suite, Transition, Trouble};
use crate::logic::{Clock, Value};
use crate::machine::Label;
use crate::model::{Action, ActionId};

const MOST_STEPS: usize = 5_000_000;
/// How often a test may branch along one run.
const MOST_FORKS: usize = 24;

/// A machine, and how a tester sees its transitions.
pub struct Finite<'m> {
    machine: &'m Mealy,
    /// Where a system has outputs, only a silence shows that a response is over.
    silence: Option<Label>,
}

/// A test for each input of each state that a strategy can reach from the start.
#[derive(Default)]
pub struct Transfers {
    pub tests: Vec<Test>,
    /// The states that the system can avoid.
    pub avoidable: Vec<State>,
}

impl<'m> Finite<'m> {
    pub fn new(machine: &'m Mealy, actions: &[Action]) -> Self {
        Finite { machine, silence: has_outputs(actions).then(|| Label::bare(ActionId::QUIET)) }
    }

    /// The tests of a suite for this machine.
    pub fn tests(&self, suite: &Suite) -> impl Iterator<Item = Test> {
        suite
            .words()
            .map(|word| linear(0, self.labels(self.machine.run(self.machine.start, &word))))
    }

    fn labels(&self, run: impl IntoIterator<Item = Transition>) -> impl Iterator<Item = Label> {
        let Mealy { greeting, inputs, outputs, .. } = self.machine;
        let steps = run.into_iter().flat_map(|Transition { input, output, .. }| {
            let (mut label, response) = (inputs[input].label.clone(), &outputs[output]);
            label.values.extend(response.result.clone());
            std::iter::once(label).chain(response.outputs.iter().chain(&self.silence).cloned())
        });
        greeting.iter().chain(&self.silence).cloned().chain(steps)
    }

    pub fn transfers(&self, clock: &mut Clock) -> Result<Transfers, Trouble> {
        let (machine, mut found, mut room) = (self.machine, Transfers::default(), MOST_STEPS);
        machine.expect_visible_choices()?;
        for state in 0..machine.states.len() {
            clock.remaining()?;
            let Ok(strategy) = Strategy::between(machine, machine.start, state) else {
                found.avoidable.push(state);
                continue;
            };
            for outcomes in machine.choices(state) {
                found.tests.push(branching(&self.plays(&strategy, outcomes, &mut room)?, 0));
            }
        }
        Ok(found)
    }

    /// Each way that the strategy can go, followed by each of the last transitions.
    fn plays(
        &self,
        strategy: &Strategy,
        last: &[Transition],
        room: &mut usize,
    ) -> Result<Vec<Vec<Label>>, Trouble> {
        let (mut plays, mut open) = (Vec::new(), vec![(Vec::<Transition>::new(), 0)]);
        while let Some((run, forks)) = open.pop() {
            let state = run.last().map_or(self.machine.start, |transition| transition.target);
            let outcomes = strategy.outcomes(self.machine, state);
            let longer = |transition: &Transition| [&run[..], &[*transition]].concat();
            if outcomes.is_empty() {
                plays.extend(
                    last.iter().map(|transition| self.labels(longer(transition)).collect()),
                );
                *room = room.saturating_sub((run.len() + 1) * last.len());
            }
            if *room == 0 || forks > MOST_FORKS {
                return Err(Trouble::Limit(
                    "the strategies are too large to write out as tests".into(),
                ));
            }
            let forks = forks + usize::from(outcomes.len() > 1);
            open.extend(outcomes.iter().map(|transition| (longer(transition), forks)));
        }
        Ok(plays)
    }
}

/// The test that allows just these plays, which agree on the steps before `from`.
fn branching(plays: &[impl AsRef<[Label]>], from: usize) -> Test {
    let first = plays[0].as_ref();
    let is_shared = |at: &usize| plays.iter().all(|play| play.as_ref().get(*at) == first.get(*at));
    let fork = (from..first.len()).find(|at| !is_shared(at));
    let mut test = linear(from, first[from..fork.unwrap_or(first.len())].iter().cloned());
    if let Some(fork) = fork {
        let mut branches = IndexMap::<_, Vec<&[Label]>>::new();
        for play in plays.iter().map(AsRef::as_ref) {
            branches.entry(play.get(fork)).or_default().push(play);
        }
        test.0.push(Item::Choice(branches.values().map(|plays| branching(plays, fork)).collect()));
    }
    test
}

/// The part of a test that begins at a position.
fn linear(from: usize, labels: impl Iterator<Item = Label>) -> Test {
    Test((from + 1..).zip(labels).map(|(position, label)| item(label, position)).collect())
}

/// A result with open bits gets a name, and a condition on its other bits.
fn item(label: Label, position: usize) -> Item {
    let open =
        label.values.last().filter(|result| result.children().contains(&Value::Nothing)).cloned();
    let mut item = Item::from(label);
    if let (Some(bits), Item::Step(step)) = (open, &mut item) {
        let name = format!("result_{position}");
        let demand = |(index, bit): (usize, &Value)| match bit {
            Value::Bool(bit) => Some(format!("{name}[{index}] == {bit}")),
            _ => None,
        };
        let demands: Vec<String> = bits.children().iter().enumerate().filter_map(demand).collect();
        step.guard = (!demands.is_empty()).then(|| demands.join(" && "));
        step.values.pop();
        step.values.push(if demands.is_empty() {
            Argument::Value(Value::Nothing)
        } else {
            Argument::Bind(name)
        });
    }
    item
}

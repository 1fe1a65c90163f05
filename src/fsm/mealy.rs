//! Mealy machines with names, which may be partial and nondeterministic.

use hashbrown::HashMap;
use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{Input, Output, State, Table, Trouble, refuse};
use crate::check::{Arrow, Partition};
use crate::logic::{Clock, Doubt, Value};
use crate::machine::Label;

/// How many states times inputs a table may have.
const MAX_CELLS: usize = 1 << 26;

#[derive(Clone, Debug, Default)]
pub struct Mealy {
    pub states: Vec<StateName>,
    pub start: State,
    pub inputs: Vec<Stimulus>,
    pub outputs: Vec<Response>,
    /// Each state's transitions, sorted and without repeats.
    pub transitions: Vec<Vec<Transition>>,
    /// What the system puts out before any input.
    pub greeting: Vec<Label>,
    /// Whether `inputs` is a sample of more, on which each two states do all that they can.
    pub is_sampled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct StateName {
    pub name: String,
    /// The names and values of an explored state's variables.
    pub variables: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stimulus {
    pub text: String,
    /// Without a result.
    pub label: Label,
}

/// An input's result, and the outputs that follow until the system is quiet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Response {
    pub text: String,
    /// Only an array of bits may leave parts open.
    pub result: Option<Value>,
    pub outputs: Vec<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transition {
    pub input: Input,
    pub output: Output,
    pub target: State,
}

impl Mealy {
    pub fn transition_count(&self) -> usize {
        self.transitions.iter().map(Vec::len).sum()
    }

    /// A state's transitions, input by input.
    pub fn choices(&self, state: State) -> impl Iterator<Item = &[Transition]> {
        self.transitions[state].chunk_by(|a, b| a.input == b.input)
    }

    pub fn on(&self, state: State, input: Input) -> &[Transition] {
        let all = &self.transitions[state];
        let rest = &all[all.partition_point(|transition| transition.input < input)..];
        &rest[..rest.partition_point(|transition| transition.input == input)]
    }

    /// A state and an input with several transitions.
    pub fn nondeterminism(&self) -> Option<(State, Input)> {
        self.find_choice(|choice| choice.len() > 1)
    }

    /// A state and an input whose response may not tell which transition was taken.
    pub fn blur(&self) -> Option<(State, Input)> {
        self.find_choice(|choice| self.is_blurred(choice))
    }

    /// Whether one answer could satisfy two of the transitions on an input.
    pub fn is_blurred(&self, choice: &[Transition]) -> bool {
        choice.windows(2).any(|two| two[0].output == two[1].output)
            || self.overlaps(choice.iter().map(|transition| transition.output)).next().is_some()
    }

    fn find_choice(&self, test: impl Fn(&[Transition]) -> bool) -> Option<(State, Input)> {
        (0..self.states.len()).find_map(|state| {
            Some((state, self.choices(state).find(|choice| test(choice))?[0].input))
        })
    }

    /// A state and an input with no transition.
    pub fn omission(&self) -> Option<(State, Input)> {
        let mut pairs = (0..self.states.len())
            .flat_map(|state| (0..self.inputs.len()).map(move |input| (state, input)));
        pairs.find(|&(state, input)| self.on(state, input).is_empty())
    }

    /// The number of strongly connected components.
    pub fn components(&self) -> usize {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = self.states.iter().map(|_| graph.add_node(())).collect();
        for (&source, all) in nodes.iter().zip(&self.transitions) {
            graph
                .extend_with_edges(all.iter().map(|transition| (source, nodes[transition.target])));
        }
        kosaraju_scc(&graph).len()
    }

    /// The states that have this name, or else these values: `s3`, `n = 2, at = Idle` or `Idle`.
    pub fn states_called(&self, text: &str) -> Vec<State> {
        if let Some(state) = self.states.iter().position(|state| state.name == text) {
            return vec![state];
        }
        let squeezed = |text: &str| text.replace(' ', "");
        let wanted = format!(",{},", squeezed(text));
        let fits = |state: &State| {
            let variables = &self.states[*state].variables;
            let all: String =
                variables.iter().map(|(name, value)| format!(",{name}={value}")).collect();
            (squeezed(&all) + ",").contains(&wanted)
                || variables.iter().any(|(_, value)| value == text)
        };
        (0..self.states.len()).filter(fits).collect()
    }

    /// The part that the start can reach, with the start first.
    pub fn reachable(&self) -> Mealy {
        self.quotient(|state| state)
    }

    /// The reachable part with bisimilar states made one, each under the name of the first.
    /// An undefined input counts as behaviour, so states that differ only there stay apart.
    pub fn minimal(&self, clock: &mut Clock) -> Result<Mealy, Doubt> {
        let (mut labels, mut arrows) = (IndexSet::new(), Vec::new());
        for (source, all) in (0..).zip(&self.transitions) {
            arrows.extend(all.iter().map(|&Transition { input, output, target }| Arrow {
                source,
                label: labels.insert_full((input, output)).0 as u32,
                target: target as u32,
            }));
        }
        let partition = Partition::bisimilar(self.states.len() as u32, &[], arrows, clock)?;
        Ok(self.quotient(|state| partition.block(state as u32) as usize))
    }

    fn quotient(&self, class: impl Fn(State) -> usize) -> Mealy {
        let mut kept = vec![self.start];
        let mut numbers = HashMap::<_, _>::from([(class(self.start), 0)]);
        let mut transitions = Vec::new();
        while let Some(&state) = kept.get(transitions.len()) {
            let mut all = self.transitions[state].clone();
            for Transition { target, .. } in &mut all {
                *target = *numbers.entry(class(*target)).or_insert_with(|| {
                    kept.push(*target);
                    kept.len() - 1
                });
            }
            transitions.push(all);
        }
        let mut quotient = Mealy {
            states: kept.iter().map(|&state| self.states[state].clone()).collect(),
            start: 0,
            inputs: Vec::new(),
            outputs: self.outputs.clone(),
            transitions,
            greeting: self.greeting.clone(),
            is_sampled: self.is_sampled,
        };
        quotient.take_inputs_of(self);
        quotient.tidy()
    }

    /// Takes over the inputs of a larger machine, but for those that only its other states take.
    fn take_inputs_of(&mut self, whole: &Mealy) {
        let mut is_kept = vec![true; whole.inputs.len()];
        whole.transitions.iter().flatten().for_each(|transition| is_kept[transition.input] = false);
        self.transitions.iter().flatten().for_each(|transition| is_kept[transition.input] = true);
        let kept: Vec<Input> = (0..is_kept.len()).filter(|&input| is_kept[input]).collect();
        self.inputs = kept.iter().map(|&input| whole.inputs[input].clone()).collect();
        for transition in self.transitions.iter_mut().flatten() {
            transition.input = kept.partition_point(|&input| input < transition.input);
        }
    }

    /// Sorts the transitions and drops repeats.
    pub(super) fn tidy(mut self) -> Mealy {
        for all in &mut self.transitions {
            all.sort_unstable();
            all.dedup();
        }
        self
    }

    /// Of a machine that [`Mealy::reachable`] or [`Mealy::minimal`] gave.
    pub fn table(&self) -> Result<Table, Trouble> {
        if let Some((state, input)) = self.nondeterminism() {
            let (state, input) = (&self.states[state].name, &self.inputs[input].text);
            return refuse(
                format!(
                    "the machine is nondeterministic: `{input}` has several outcomes in `{state}`"
                ),
                "`sennit test`, `--method transfer` and `--method cover` adapt to what the system answers",
            );
        }
        let (states, inputs) = (self.states.len(), self.inputs.len());
        if states * inputs > MAX_CELLS {
            let size = format!("{states} states by {inputs} inputs");
            return Err(Trouble::Limit(format!("{size} are too many: the limit is {MAX_CELLS}")));
        }
        let table = Table::new(states, inputs, |state, input| {
            self.on(state, input).first().map(|transition| (transition.output, transition.target))
        });
        Ok(table.with_overlaps(self.overlaps(0..self.outputs.len())))
    }

    /// The pairs of different outputs that one answer could satisfy.
    fn overlaps(
        &self,
        outputs: impl Iterator<Item = Output> + Clone,
    ) -> impl Iterator<Item = (Output, Output)> {
        let bits =
            |output: Output| self.outputs[output].result.as_ref().map_or(&[][..], Value::children);
        let agree = |(a, b): (&Value, &Value)| a == b || [a, b].contains(&&Value::Nothing);
        (outputs.clone().filter(move |&open| bits(open).contains(&Value::Nothing)))
            .flat_map(move |open| outputs.clone().map(move |other| (open, other)))
            .filter(move |&(a, b)| a != b && bits(a).iter().zip(bits(b)).all(agree))
    }

    /// The transitions of a deterministic machine on a word that is defined.
    pub fn run(&self, mut state: State, word: &[Input]) -> impl Iterator<Item = Transition> {
        word.iter().map(move |&input| {
            let transition = self.on(state, input)[0];
            state = transition.target;
            transition
        })
    }

    /// Refuses a machine in which a tester could not tell which transition was taken.
    pub fn expect_visible_choices(&self) -> Result<(), Trouble> {
        let Some((state, input)) = self.blur() else { return Ok(()) };
        let (state, input) = (&self.states[state].name, &self.inputs[input].text);
        let reason = format!(
            "the response to `{input}` in `{state}` does not tell which transition was taken"
        );
        refuse(reason, "`sennit test` follows every state that the system may be in")
    }
}

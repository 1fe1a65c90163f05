//! From a machine of a model to a Mealy machine.
//!
//! Its states are those in which the system is at rest. All that an input sets off until the next
//! such state is the input's response.

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::instances::instances;
use super::{Mealy, Response, StateName, Stimulus, Transition, Trouble, bits, refuse};
use crate::explore::{self, Goal, Options, Search, StateId, Target};
use crate::logic::{Clock, Names, Solver, Value};
use crate::machine::{Label, Subject, System};
use crate::model::{
    Action, ActionId, BehaviourKind, Direction, Graph, MachineBody, MachineId, Model,
};

const FINITE_HINT: &str = "give variables and parameters small types, such as `bool`, enums and ranges of at most 64 integers";
const ADAPTIVE_HINT: &str =
    "no Mealy machine does that; `sennit test` and `--method cover` take it";

impl Mealy {
    /// An imported Mealy machine as it is, unreachable states included, or any other as explored.
    /// The clock counts in the place of the options' own, so that further work can share it.
    pub fn of(
        model: &Model,
        machine: MachineId,
        options: &Options,
        clock: &mut Clock,
    ) -> Result<Mealy, Trouble> {
        if let MachineBody::Behaviour(behaviour) = &model.machines[machine.0].body
            && let BehaviourKind::Instance(named, _) = behaviour.kind
            && let MachineBody::Graph(_) = model.machines[named.0].body
        {
            return Mealy::of(model, named, options, clock);
        }
        if let MachineBody::Graph(graph) = &model.machines[machine.0].body
            && let Some(edge) = graph.edges.iter().flatten().next()
        {
            if edge.bits.is_some() {
                return Ok(bits::expand(graph, edge.action, clock)?);
            } else if edge.result.is_some() {
                return Ok(imported(graph, &model.actions));
            }
        }
        let mistake = |mistake| Trouble::Mistake(Box::new(mistake), model.sources.clone());
        let system = System::new(model, Subject::Machine(machine)).map_err(mistake)?;
        let solver = || Solver::new(options.plain, options.solver_timeout, clock.clone());
        let mut search = Search::new(&system, Goal::Everything, options, solver());
        search.graph = Some(explore::Graph::default());
        let gap = search.run().map_err(mistake)?.gap;
        let graph = search.graph.take().unwrap_or_default();
        if let Some(fault) = graph.faults.first() {
            let reason = format!("the machine can reach an error state: {}", fault.message);
            return refuse(reason, "`sennit explore` shows the way there");
        }
        if let Some(gap) = gap {
            return Err(Trouble::Limit(gap.reason));
        }
        if (0..search.stored()).any(|id| search.state(id).constraint.variables > 0) {
            return refuse("the machine has symbolic states".into(), FINITE_HINT);
        }
        let labels = concrete_labels(&search, &graph, solver())?;
        let explored = Explored::new(&search, &graph, &labels)?;
        explored.expect_plain_silences(&graph)?;
        explored.expect_no_hidden_races(clock)?;
        explored.mealy(&graph.starts, clock)
    }

    /// One with a graph's states, and nothing else yet.
    pub(super) fn with_states_of(graph: &Graph) -> Mealy {
        let name = |name: &String| StateName { name: name.clone(), variables: Vec::new() };
        Mealy {
            states: graph.states.iter().map(name).collect(),
            start: graph.start as usize,
            ..Mealy::default()
        }
    }
}

fn imported(graph: &Graph, actions: &[Action]) -> Mealy {
    let (mut inputs, mut outputs) = (IndexSet::new(), IndexSet::new());
    let mut mealy = Mealy::with_states_of(graph);
    for edges in &graph.edges {
        let all = edges.iter().map(|edge| Transition {
            input: inputs.insert_full(edge.action).0,
            output: outputs.insert_full(edge.result.clone().unwrap_or_default()).0,
            target: edge.target as usize,
        });
        mealy.transitions.push(all.collect());
    }
    for action in inputs {
        mealy
            .inputs
            .push(Stimulus { text: actions[action.0].name.clone(), label: Label::bare(action) });
    }
    for text in outputs {
        let result = Some(Value::Str(text.clone()));
        mealy.outputs.push(Response { text: text.to_string(), result, outputs: Vec::new() });
    }
    mealy.tidy()
}

/// For each label of a graph, those that a tester can give or see.
type Labels = HashMap<u32, Vec<Label>>;

fn concrete_labels(
    search: &Search,
    graph: &explore::Graph,
    solver: Solver,
) -> Result<Labels, Trouble> {
    let (mut labels, cx) = (Labels::new(), &mut search.system.context(solver));
    for edge in &graph.edges {
        let Entry::Vacant(entry) = labels.entry(edge.label) else { continue };
        let guarded = search.label(edge.label);
        let action = &search.system.actions[guarded.0.action.0];
        if action.direction == Direction::Internal {
            entry.insert(vec![guarded.0.clone()]);
        } else if let Some(all) = instances(cx, guarded)? {
            entry.insert(all);
        } else {
            return refuse(format!("`{}` has too many values to list", action.name), FINITE_HINT);
        }
    }
    Ok(labels)
}

type Steps<'a> = Vec<(&'a Label, Target)>;
/// The outputs on the way to a quiet state, and that state.
type Ending<'a> = (Vec<&'a Label>, StateId);

struct Explored<'a> {
    search: &'a Search<'a>,
    /// For each state, the steps that the tester takes, and those that the system does.
    inputs: Vec<Steps<'a>>,
    reactions: Vec<Steps<'a>>,
    /// For each state, whether internal steps alone lead to no output.
    is_quiet: Vec<bool>,
}

impl<'a> Explored<'a> {
    fn new(
        search: &'a Search<'a>,
        graph: &explore::Graph,
        labels: &'a Labels,
    ) -> Result<Self, Trouble> {
        let none = vec![Vec::new(); search.stored() as usize];
        let is_quiet = vec![true; none.len()];
        let mut this = Explored { search, inputs: none.clone(), reactions: none, is_quiet };
        let mut reactions = DiGraph::<(), ()>::new();
        for edge in &graph.edges {
            let (label, _) = search.label(edge.label);
            let steps = labels[&edge.label].iter().map(|label| (label, edge.target));
            if this.action(label).direction == Direction::Input {
                this.inputs[edge.source as usize].extend(steps);
            } else if label.action != ActionId::QUIET {
                this.reactions[edge.source as usize].extend(steps);
                reactions
                    .extend_with_edges(edge.target.state().map(|target| (edge.source, target)));
            }
        }
        let order = toposort(&reactions, None).or_else(|cycle| {
            let state = this.name(cycle.node_id().index() as StateId).name;
            let reason = format!("from `{state}` the machine can go on for ever without an input");
            refuse(reason, "each response must end; `sennit explore -o` draws the states")
        })?;
        for state in order.into_iter().rev().map(|node| node.index()) {
            this.is_quiet[state] = this.reactions[state].iter().all(|(label, target)| {
                this.action(label).direction == Direction::Internal
                    && target.state().is_none_or(|target| this.is_quiet[target as usize])
            });
        }
        Ok(this)
    }

    /// A silence ends a response, so it may neither move the machine nor let an output follow.
    fn expect_plain_silences(&self, graph: &explore::Graph) -> Result<(), Trouble> {
        let is_silence =
            |edge: &&explore::Edge| self.search.label(edge.label).0.action == ActionId::QUIET;
        for edge in graph.edges.iter().filter(is_silence) {
            let what = if edge.target.state() != Some(edge.source) {
                "leads to another state"
            } else if !self.is_quiet[edge.source as usize] {
                "may be followed by an output"
            } else {
                continue;
            };
            let reason = format!("`quiet` {what} in `{}`", self.name(edge.source).name);
            return refuse(reason, ADAPTIVE_HINT);
        }
        Ok(())
    }

    /// No test can wait for the internal steps of a quiet state. So an input that gets ahead of
    /// them may do only what it can do after them.
    fn expect_no_hidden_races(&self, clock: &mut Clock) -> Result<(), Trouble> {
        for (state, inputs) in self.inputs.iter().enumerate() {
            if inputs.is_empty() || !self.is_quiet[state] {
                continue;
            }
            let onward = Vec::from_iter(self.reactions[state].iter().map(|step| step.1));
            let mut later = HashSet::new();
            for (_, rest) in self.endings(&onward, clock)?.unwrap_or_default() {
                later.extend(self.outcomes(rest, clock)?);
            }
            let given: HashSet<_> = later.iter().map(|(label, _)| self.given(label)).collect();
            for &(label, target) in inputs.iter().filter(|it| given.contains(&self.given(it.0))) {
                let is_known = |ending| later.contains(&(label, ending));
                if !self.endings(&[target], clock)?.is_some_and(|all| all.into_iter().all(is_known))
                {
                    let (input, state) = (self.stimulus(label).text, self.name(state as StateId));
                    let reason = format!(
                        "what `{input}` does in `{}` depends on whether an internal step comes first",
                        state.name
                    );
                    return refuse(reason, ADAPTIVE_HINT);
                }
            }
        }
        Ok(())
    }

    /// An input without its result.
    fn given(&self, label: &'a Label) -> (ActionId, &'a [Value]) {
        (label.action, &label.values[..self.action(label).parameters.len()])
    }

    fn action(&self, label: &Label) -> &'a Action {
        &self.search.system.actions[label.action.0]
    }

    fn name(&self, id: StateId) -> StateName {
        let values = self.search.state(id).values;
        let variables = self.search.system.layout.describe(&values, &Names::default(), false);
        StateName { name: format!("s{id}"), variables }
    }

    fn mealy(&self, starts: &[Target], clock: &mut Clock) -> Result<Mealy, Trouble> {
        let Some([(greeting, start)]) =
            self.endings(starts, clock)?.and_then(|all| <[_; 1]>::try_from(all).ok())
        else {
            let reason = "the machine does not always settle in one state before its first input";
            return refuse(reason.into(), "a reset must lead to one state, with the same outputs");
        };
        let mut mealy =
            Mealy { greeting: greeting.into_iter().cloned().collect(), ..Mealy::default() };
        let (mut states, mut inputs, mut outputs) =
            (IndexSet::from([start]), IndexSet::new(), IndexSet::new());
        while let Some(&state) = states.get_index(mealy.transitions.len()) {
            let mut all = Vec::new();
            for (label, (reaction, target)) in self.outcomes(state, clock)? {
                all.push(Transition {
                    input: inputs.insert_full(self.stimulus(label)).0,
                    output: outputs.insert_full(self.response(label, &reaction)).0,
                    target: states.insert_full(target).0,
                });
            }
            mealy.transitions.push(all);
        }
        mealy.states = states.iter().map(|&id| self.name(id)).collect();
        mealy.inputs = inputs.into_iter().collect();
        mealy.outputs = outputs.into_iter().collect();
        Ok(mealy.tidy())
    }

    /// What the inputs of a quiet state lead to. One that may lead beyond a bound is left out.
    fn outcomes(
        &self,
        state: StateId,
        clock: &mut Clock,
    ) -> Result<Vec<(&'a Label, Ending<'a>)>, Trouble> {
        let (mut outcomes, mut leaves) = (Vec::new(), HashMap::new());
        for &(label, target) in &self.inputs[state as usize] {
            let endings = self.endings(&[target], clock)?;
            *leaves.entry(self.given(label)).or_default() |= endings.is_none();
            outcomes.extend(endings.into_iter().flatten().map(|ending| (label, ending)));
        }
        outcomes.retain(|(label, _)| leaves.get(&self.given(label)) == Some(&false));
        Ok(outcomes)
    }

    /// Each way to fall quiet, or `None` if one leads beyond a bound.
    fn endings(
        &self,
        from: &[Target],
        clock: &mut Clock,
    ) -> Result<Option<Vec<Ending<'a>>>, Trouble> {
        let mut stack: Vec<_> = from.iter().map(|&target| (Vec::new(), target)).collect();
        let (mut endings, mut seen) = (Vec::new(), HashSet::new());
        while let Some((outputs, target)) = stack.pop() {
            clock.remaining()?;
            let Some(state) = target.state() else { return Ok(None) };
            if !seen.insert((outputs.clone(), state)) {
                continue;
            }
            for &(label, target) in &self.reactions[state as usize] {
                let shown = (self.action(label).direction == Direction::Output).then_some(label);
                stack.push((outputs.iter().copied().chain(shown).collect(), target));
            }
            if self.reactions[state as usize].is_empty() {
                endings.push((outputs, state));
            }
        }
        Ok(Some(endings))
    }

    fn stimulus(&self, label: &'a Label) -> Stimulus {
        let (action, values) = self.given(label);
        let label = Label { action, values: values.into() };
        Stimulus { text: label.text(self.action(&label), &Names::default()), label }
    }

    fn response(&self, input: &Label, outputs: &[&Label]) -> Response {
        let (action, names) = (self.action(input), Names::default());
        let result = input.values.last().zip(action.result());
        let mut parts = Vec::from_iter(result.map(|(value, ty)| match value {
            Value::Str(text) => text.to_string(),
            _ => names.value(value, ty),
        }));
        parts.extend(outputs.iter().map(|label| label.text(self.action(label), &names)));
        Response {
            text: if parts.is_empty() { "quiet".into() } else { parts.join("; ") },
            result: result.map(|(value, _)| value.clone()),
            outputs: outputs.iter().copied().cloned().collect(),
        }
    }
}

//! From a finished search to the graph that people see: its maximal states, in the model's names.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::position::Positions;
use super::trace::{change, meaning};
use crate::explore::{
    Change, Edge, Ending, Graph, Options, Search, State, StateId, Target, Trace, TraceStep,
};
use crate::formats::{Drawing, DrawnLabel, DrawnRun, DrawnState, DrawnStep, RunStep};
use crate::logic::{Atom, Doubt, Names, Solver, Value, Var};
use crate::machine::{Cx, Fault, Label, System};
use crate::model::{Action, Model};
use crate::prove::{Invariant, Step};
use crate::syntax::Span;

/// How many states are drawn between two looks at the memory in use.
const STATES_PER_LOOK: StateId = 1 << 13;

/// Draws the graph that a search has filled in, unless that passes the search's memory limit.
/// Steps beyond a bound or a limit are left out. A trace must be the search's own.
pub fn draw(
    model: &Model,
    search: &Search,
    graph: &Graph,
    trace: Option<&Trace>,
) -> Result<Drawing, Doubt> {
    let mut clock = search.cx.solver.clock.clone();
    let mut look =
        |id| if id % STATES_PER_LOOK == STATES_PER_LOOK - 1 { clock.reserve(0) } else { Ok(()) };
    let is_symbolic = search.has_symbolic_states();
    let mut drawer = Drawer {
        search,
        graph,
        positions: Positions::new(model, &search.system.layout),
        forgetful: is_symbolic.then(|| search.system.context(Options::default().solver())),
        drawing: Drawing::default(),
        numbers: HashMap::new(),
        errors: HashMap::new(),
        concrete_labels: HashMap::new(),
    };
    for id in (0..search.stored()).filter(|&id| search.maximal(id) == id) {
        look(id)?;
        drawer.add_state(id);
    }
    let mut starts: Vec<u32> = graph.starts.iter().filter_map(|&to| drawer.number(to)).collect();
    starts.sort_unstable();
    starts.dedup();
    for edges in graph.edges.chunk_by(|a, b| a.source == b.source) {
        look(edges[0].source)?;
        drawer.add_steps(edges);
    }
    let run = trace.and_then(|trace| drawer.run(trace));
    Ok(Drawing { starts, run, title: search.system.name.clone(), ..drawer.drawing })
}

/// A trace as a graph of its own, whose states show what has changed.
pub(super) fn draw_trace(trace: &Trace, actions: &[Action]) -> Drawing {
    let state = |changes: &Vec<Change>| DrawnState {
        variables: changes.iter().map(|c| (c.name.clone(), c.new.clone())).collect(),
        ..DrawnState::default()
    };
    let changes = [&trace.start].into_iter().chain(trace.steps.iter().map(|step| &step.changes));
    let mut states: Vec<DrawnState> = changes.map(state).collect();
    let last = &mut states[trace.steps.len()];
    match &trace.ending {
        Ending::Error(fault) => last.error = Some(fault.message.clone()),
        ending => last.accepting = matches!(ending, Ending::Acceptance),
    }
    let run = draw_run(trace, &Vec::from_iter(0..states.len() as u32), actions);
    let steps = run.steps.iter().map(|RunStep { label, target, .. }| DrawnStep {
        source: target - 1,
        target: *target,
        label: label.clone().into(),
        subsumed: false,
    });
    Drawing {
        states,
        starts: vec![0],
        steps: steps.collect(),
        run: Some(run),
        ..Drawing::default()
    }
}

fn draw_run(trace: &Trace, states: &[u32], actions: &[Action]) -> DrawnRun {
    let step = |(TraceStep { label, changes }, &target): (&TraceStep, _)| RunStep {
        label: draw_label(label, &[], &actions[label.action.0], &Names::default()),
        target,
        changes: changes.iter().map(change).collect(),
    };
    DrawnRun {
        start: states[0],
        values: trace.start.iter().map(change).collect(),
        steps: trace.steps.iter().zip(&states[1..]).map(step).collect(),
        ending: meaning(&trace.ending).to_owned(),
    }
}

/// Draws the cases of an invariant. A step leads to a case that holds the state which it reaches.
pub(super) fn draw_invariant(model: &Model, system: &System, invariant: &Invariant) -> Drawing {
    let (mut cx, mut drawing) = (system.context(Options::default().solver()), Drawing::default());
    let positions = Positions::new(model, &system.layout);
    for (source, case) in (0..).zip(&invariant.cases) {
        let (state, mut drawn) = (case.legible(&mut cx.solver), HashSet::new());
        let accepting = case.accepts(system, &mut cx);
        drawing.states.push(DrawnState { accepting, ..positions.describe(&state) });
        for Step { label, guard, target } in &case.steps {
            let (label, guard) = simplified(label, guard, &state, &cx.solver);
            let (names, target) = (names_in_step(system, &state, &label), *target as u32);
            let label = draw_label(&label, &guard, &system.actions[label.action.0], &names);
            if drawn.insert((label.caption(), target)) {
                let label = label.into();
                drawing.steps.push(DrawnStep { source, target, label, subsumed: false });
            }
        }
    }
    let starts = invariant.starts.iter().map(|&start| start as u32).collect();
    Drawing { starts, title: system.name.clone(), ..drawing }
}

struct Drawer<'a> {
    search: &'a Search<'a>,
    graph: &'a Graph,
    positions: Positions<'a>,
    /// For asking which values are dead, if the search may have forgotten any.
    forgetful: Option<Cx>,
    drawing: Drawing,
    /// The place of each maximal state in the drawing.
    numbers: HashMap<StateId, u32>,
    /// One error state stands for all that have the same cause.
    errors: HashMap<(&'a str, Span), u32>,
    concrete_labels: HashMap<u32, Arc<DrawnLabel>>,
}

impl Drawer<'_> {
    fn add_state(&mut self, id: StateId) {
        let mut state = self.search.state(id);
        if let Some(cx) = &mut self.forgetful {
            hide_forgotten(self.search.system, cx, &mut state);
        }
        self.numbers.insert(id, self.drawing.states.len() as u32);
        let accepting = self.search.is_accepting(id);
        self.drawing.states.push(DrawnState { accepting, ..self.positions.describe(&state) });
    }

    fn number(&mut self, target: Target) -> Option<u32> {
        let Target::Error(fault) = target else {
            return Some(self.numbers[&self.search.maximal(target.state()?)]);
        };
        let (fault, drawing) = (&self.graph.faults[fault as usize], &mut self.drawing);
        let cause = (&*fault.message, fault.span);
        Some(*self.errors.entry(cause).or_insert_with(|| add_error(drawing, fault)))
    }

    fn run(&mut self, trace: &Trace) -> Option<DrawnRun> {
        let way = self.graph.way.iter().map(|&id| self.numbers[&self.search.maximal(id)]);
        let mut states: Vec<u32> = way.collect();
        if let Ending::Error(fault) = &trace.ending {
            states.push(self.error_after(states.last().copied(), fault));
        }
        let actions = &self.search.system.actions;
        (states.len() == trace.steps.len() + 1).then(|| draw_run(trace, &states, actions))
    }

    /// The error state in which a trace ends. Its message may say more than the search's did.
    fn error_after(&mut self, last: Option<u32>, fault: &Fault) -> u32 {
        let steps = self.drawing.steps.iter().filter(|step| Some(step.source) == last);
        let targets: HashSet<u32> = steps.map(|step| step.target).collect();
        let candidates = self.errors.iter().filter(|((_, span), state)| {
            *span == fault.span && (last.is_none() || targets.contains(*state))
        });
        let best =
            candidates.map(|((message, _), &state)| (*message != fault.message, state)).min();
        best.map_or_else(|| add_error(&mut self.drawing, fault), |(_, state)| state)
    }

    /// Adds the steps of one state, unless another state covers it.
    fn add_steps(&mut self, edges: &[Edge]) {
        let Some(&source) = self.numbers.get(&edges[0].source) else { return };
        let (state, mut drawn) = (self.search.state(edges[0].source), HashSet::new());
        for edge in edges {
            let Some(target) = self.number(edge.target) else { continue };
            let subsumed = match edge.target {
                Target::State(id) => self.search.maximal(id) != id,
                other => matches!(other, Target::Inside(_)),
            };
            let label = self.label(edge.label, &state);
            if drawn.insert((label.caption(), target)) {
                self.drawing.steps.push(DrawnStep { source, target, label, subsumed });
            }
        }
    }

    fn label(&mut self, id: u32, source: &State) -> Arc<DrawnLabel> {
        let (system, (label, atoms)) = (self.search.system, self.search.label(id));
        let action = &system.actions[label.action.0];
        if label.is_concrete() && atoms.is_empty() {
            let draw = || draw_label(label, &[], action, &Names::default()).into();
            return self.concrete_labels.entry(id).or_insert_with(draw).clone();
        }
        let (label, guard) = simplified(label, atoms, source, &self.search.cx.solver);
        draw_label(&label, &guard, action, &names_in_step(system, source, &label)).into()
    }
}

fn add_error(drawing: &mut Drawing, fault: &Fault) -> u32 {
    drawing.states.push(DrawnState { error: Some(fault.message.clone()), ..DrawnState::default() });
    drawing.states.len() as u32 - 1
}

/// A label, and what its step assumed of the label's values and of the source's variables.
pub(super) fn simplified(
    label: &Label,
    atoms: &[Atom],
    source: &State,
    solver: &Solver,
) -> (Label, Vec<Atom>) {
    let fixed = source.constraint.variables;
    let variables = variables_needed(label, atoms).max(fixed);
    let canonical = solver.canonical(&label.values, atoms, fixed, variables);
    (Label { action: label.action, values: canonical.values.into() }, canonical.constraint.atoms)
}

/// Calls variables after the source's places, and then after the label's parameters.
pub(super) fn names_in_step(system: &System, source: &State, label: &Label) -> Names {
    let (action, mut names) =
        (&system.actions[label.action.0], system.layout.names(&source.values));
    let primed = |name: &String| if names.has(name) { format!("{name}'") } else { name.clone() };
    let parameters = action.parameters.iter().map(primed).collect();
    label.name_variables(&Action { parameters, ..action.clone() }, &mut names);
    names
}

/// Marks the stand-ins for forgotten values as free, which shows as `_`.
fn hide_forgotten(system: &System, cx: &mut Cx, state: &mut State) {
    let mut dead = Vec::new();
    state.load(cx);
    system.machine.dead(cx, &mut dead);
    for (slot, stand_in) in dead {
        if state.values[slot] == stand_in {
            state.values[slot] = Value::Free(0);
        }
    }
}

/// One more than the highest number of a variable in the label or its guard.
fn variables_needed(label: &Label, atoms: &[Atom]) -> u32 {
    let mut needed = 0;
    let mut note = |var: Var| needed = needed.max(var.index + 1);
    label.values.iter().for_each(|value| value.each_variable(&mut note));
    atoms.iter().for_each(|atom| atom.each_variable(&mut note));
    needed
}

fn draw_label(label: &Label, guard: &[Atom], action: &Action, names: &Names) -> DrawnLabel {
    let (arguments, result) = label.values.split_at(action.parameters.len());
    let result = result.first().zip(action.result()).map(|(result, ty)| match result {
        Value::Str(text) => text.to_string(),
        _ => names.value(result, ty),
    });
    DrawnLabel {
        action: action.name.clone(),
        direction: action.direction,
        text: Label { action: label.action, values: arguments.into() }.text(action, names),
        result,
        guard: guard.iter().map(|atom| names.atom(atom)).collect(),
        json: label.to_json(action, names),
    }
}

//! Builds one use of a named machine, in whichever notation.

use std::sync::{Arc, OnceLock};

use super::{Builder, Built, RuleSite, prefix_of};
use crate::logic::Value;
use crate::machine::eval::{Inside, Scope};
use crate::machine::graph::GraphMachine;
use crate::machine::layout::{Shown, StateNames, Storage};
use crate::machine::liveness::Liveness;
use crate::machine::native::NativeMachine;
use crate::machine::operators::{Body, Group, Prelude, Program, TailCall};
use crate::machine::rules::RuleMachine;
use crate::machine::script::Script;
use crate::machine::{ActionSet, Control, Label, Lead, Machine, Outline, Progress};
use crate::model::{
    ActionId, BehaviourKind, Direction, Expr, Graph, MachineBody, MachineId, Native, Rules,
    Scenario, Type,
};
use crate::syntax::{Diagnostic, Span, code};

impl Builder<'_> {
    pub(super) fn instance(
        &mut self,
        id: MachineId,
        arguments: &[Expr],
        caller: &Arc<Scope>,
        span: Span,
    ) -> Built {
        if let Some((members, group)) = &self.group
            && let Some(callee) = members.iter().position(|&member| member == id)
        {
            let end = self.layout.end();
            let outline = Outline { slots: end..end, jumps: true, ..Outline::default() };
            let (scope, group, arguments) =
                (caller.clone(), Arc::downgrade(group), arguments.to_vec());
            return Ok(Box::new(TailCall {
                outline,
                scope,
                span,
                group,
                owned: None,
                callee,
                arguments,
            }));
        }
        let cycle = self.cycle_through(id);
        if !cycle.is_empty() {
            return self.recursion(cycle, arguments, caller, span);
        }
        let (start, definition) = (self.layout.end(), &self.model.machines[id.0]);
        let mut scope = self.scope_of(id);
        let mut computed = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            scope.private[index] =
                match caller.is_constant(argument).then(|| caller.evaluate(argument)) {
                    Some(Ok(value)) => Storage::Constant(value),
                    _ => {
                        let storage = self.private(id, index, None);
                        computed.push((argument.clone(), storage.clone()));
                        storage
                    }
                };
        }
        if let Some((_, uses)) = self.watched.as_mut().filter(|(watched, _)| *watched == id) {
            uses.push(scope.private[..arguments.len()].to_vec());
        }
        let body = match &definition.body {
            MachineBody::Rules(rules) => self.rule_machine(id, rules, scope),
            MachineBody::Scenario(scenario) => self.scenario(id, scenario, scope),
            MachineBody::Behaviour(behaviour) => self.behaviour(behaviour, id, &Arc::new(scope)),
            MachineBody::Graph(graph) => self.graph(id, graph),
            MachineBody::Native(native) => self.native(id, native),
        }?;
        if computed.is_empty() {
            return Ok(body);
        }
        Ok(Box::new(self.frame(start, caller.clone(), Prelude::Arguments(computed), body)))
    }

    fn scope_of(&self, id: MachineId) -> Scope {
        let private = vec![Storage::Transient; self.model.machines[id.0].variables.len()];
        Scope { private, ..(*self.scope()).clone() }
    }

    /// Slots for one of a machine's variables.
    pub(super) fn private(&mut self, id: MachineId, index: usize, alive: Option<usize>) -> Storage {
        let definition = &self.model.machines[id.0];
        let own = prefix_of(&definition.name);
        let prefix = if own == self.prefix { own } else { format!("{}{own}", self.prefix) };
        let has_rules = matches!(definition.body, MachineBody::Rules(_));
        self.variable(&prefix, &definition.variables[index], alive, has_rules)
    }

    /// The outline of a machine in the slots from `start` on that names these actions.
    pub(super) fn naming(&mut self, start: usize, actions: ActionSet, lead: Lead) -> Outline {
        self.named.extend(&actions);
        let signature =
            actions.iter().filter(|a| self.model.actions[a.0].direction != Direction::Internal);
        Outline {
            slots: start..self.layout.end(),
            signature: signature.collect(),
            actions,
            lead,
            ..Outline::default()
        }
    }

    fn rule_machine(&mut self, id: MachineId, rules: &Rules, mut scope: Scope) -> Built {
        let definition = &self.model.machines[id.0];
        let running = self.layout.control(2);
        for index in definition.parameters..definition.variables.len() {
            scope.private[index] = self.private(id, index, Some(running));
        }
        scope.is_rules = true;
        let inside = Inside { running, variables: scope.private.clone(), watched: Vec::new() };
        self.census.uses.entry(id).or_default().push(inside);
        let (rules, first_rule) = (self.code.entry(id))
            .or_insert_with(|| {
                self.rules.extend(
                    rules.rules.iter().map(|rule| RuleSite { machine: id, span: rule.head.span }),
                );
                (Arc::new(rules.clone()), self.rules.len() - rules.rules.len())
            })
            .clone();
        let mut outline = self.naming(
            running,
            rules.rules.iter().map(|rule| rule.head.action).collect(),
            Lead::Rules,
        );
        let initials = definition.variables.iter().flat_map(|variable| &variable.initial);
        let mut code = initials.chain(&rules.accept).chain(&rules.bounds);
        outline.may_fail = !rules.invariants.is_empty()
            || !rules.init.is_empty()
            || code.any(|e| scope.can_fault(e));
        outline.has_bounds = !rules.bounds.is_empty();
        let (variables, parameters, span) =
            (definition.variables.clone(), definition.parameters, definition.span);
        Ok(Box::new(RuleMachine {
            stretches: crate::machine::rules::stretches(&rules, &variables),
            liveness: Liveness::new(&scope.private, &self.layout),
            outline,
            id,
            scope,
            rules,
            variables,
            parameters,
            span,
            running,
            first_rule,
        }))
    }

    fn show_state(&mut self, id: MachineId, state: usize, names: StateNames) {
        self.layout.shown.push(Shown {
            name: format!("{}.state", self.model.machines[id.0].name),
            ty: Type::Int,
            storage: Storage::Slot(state),
            alive: None,
            state_names: Some(names),
            is_boundable: false,
        });
    }

    fn native(&mut self, id: MachineId, native: &Arc<dyn Native>) -> Built {
        let (actions, span) = (self.library.actions.clone(), self.model.machines[id.0].span);
        let find = |name: &&str| {
            actions.iter().position(|action| action.name == *name).map(ActionId).ok_or_else(|| {
                let message = format!("`ACTIONS` has `{name}`, which the model does not declare");
                let hint = "declare it with `input`, `output` or `internal`";
                Diagnostic::new(code::UNKNOWN_NAME, span, message, hint)
            })
        };
        let own = native.actions().iter().map(find).collect::<Result<_, _>>()?;
        let (state, native) = (self.layout.slot(None, false, Value::Nothing), native.clone());
        self.show_state(id, state, StateNames::Native(native.clone()));
        let outline = Outline { may_fail: true, ..self.naming(state, own, Lead::Graph) };
        let edges = Default::default();
        Ok(Box::new(NativeMachine { outline, native, actions, span, state, edges }))
    }

    fn graph(&mut self, id: MachineId, graph: &Graph) -> Built {
        let state = self.layout.control(graph.states.len() as u64);
        self.show_state(id, state, StateNames::Imported(graph.states.clone().into()));
        let outline = self.naming(
            state,
            graph.edges.iter().flatten().map(|edge| edge.action).collect(),
            Lead::Graph,
        );
        let graph = self.graphs.entry(id).or_insert_with(|| Arc::new(graph.clone())).clone();
        Ok(Box::new(GraphMachine { outline, graph, state }))
    }

    pub(super) fn script(&mut self, labels: &[Label]) -> Box<dyn Machine> {
        let done = self.layout.control(labels.len() as u64 + 1);
        let outline =
            self.naming(done, labels.iter().map(|label| label.action).collect(), Lead::Graph);
        Box::new(Script { outline, labels: labels.to_vec(), done })
    }

    fn scenario(&mut self, id: MachineId, scenario: &Scenario, mut scope: Scope) -> Built {
        let definition = &self.model.machines[id.0];
        let position = self.layout.control(scenario.steps.len() as u64 + 1);
        let own = definition.parameters..definition.variables.len();
        for index in own.clone() {
            scope.private[index] = self.private(id, index, None);
        }
        let variables = position + 1..self.layout.end();
        let dead_at = |live: &[usize]| {
            own.clone().filter(|i| !live.contains(i)).map(|i| scope.private[i].slots()).collect()
        };
        let dead = scenario.steps.iter().map(|step| dead_at(&step.live)).collect();
        let scope = Arc::new(scope);
        let operands =
            scenario.steps.iter().map(|step| self.behaviour(&step.behaviour, id, &scope));
        let operands = operands.collect::<Result<_, _>>()?;
        let program = Program {
            scope,
            body: scenario.body.clone(),
            span: definition.span,
            position,
            variables,
            dead,
        };
        Ok(self.phased(position, program, operands))
    }

    /// The machines that `id` leads to and that lead back to it, itself first; or none.
    fn cycle_through(&self, id: MachineId) -> Vec<MachineId> {
        let reached = self.reached_from(id);
        if !reached.contains(&id) {
            return Vec::new();
        }
        let others = reached
            .into_iter()
            .filter(|&other| other != id && self.reached_from(other).contains(&id));
        [id].into_iter().chain(others).collect()
    }

    fn reached_from(&self, id: MachineId) -> indexmap::IndexSet<MachineId> {
        let mut reached = indexmap::IndexSet::new();
        let (mut caller, mut next) = (Some(id), 0);
        while let Some(id) = caller {
            if let MachineBody::Behaviour(behaviour) = &self.model.machines[id.0].body {
                behaviour.each_behaviour(&mut |part| {
                    if let BehaviourKind::Instance(callee, _) = part.kind {
                        reached.insert(callee);
                    }
                });
            }
            (caller, next) = (reached.get_index(next).copied(), next + 1);
        }
        reached
    }

    fn recursion(
        &mut self,
        cycle: Vec<MachineId>,
        arguments: &[Expr],
        caller: &Arc<Scope>,
        span: Span,
    ) -> Built {
        let running = self.layout.control(cycle.len() as u64 + 1);
        let cell = Arc::new(OnceLock::new());
        let outer = self.group.replace((cycle.clone(), cell.clone()));
        let mut bodies = Vec::new();
        for id in cycle {
            let (definition, mut scope) = (&self.model.machines[id.0], self.scope_of(id));
            let parameters: Vec<_> =
                (0..definition.parameters).map(|index| self.private(id, index, None)).collect();
            scope.private[..parameters.len()].clone_from_slice(&parameters);
            if let MachineBody::Behaviour(behaviour) = &definition.body {
                bodies.push(Body {
                    parameters,
                    machine: self.behaviour(behaviour, id, &Arc::new(scope))?,
                });
            }
        }
        self.group = outer;
        let mut outline =
            Outline::around(running..self.layout.end(), bodies.iter().map(|body| &*body.machine));
        outline.jumps = false;
        outline.may_fail |= bodies.iter().any(|body| !body.parameters.is_empty());
        if outline.may_fail || outline.has_bounds {
            outline.actions.insert(ActionId::TAU);
        }
        self.layout.controls.push(Control::Turns {
            slots: outline.slots.clone(),
            operands: bodies.iter().map(|body| body.machine.outline().slots.clone()).collect(),
            running,
            progress: Progress::Nowhere,
        });
        cell.get_or_init(|| Group { slots: outline.slots.clone(), running, bodies });
        let (scope, group, arguments) = (caller.clone(), Arc::downgrade(&cell), arguments.to_vec());
        Ok(Box::new(TailCall {
            outline,
            scope,
            span,
            group,
            owned: Some(cell),
            callee: 0,
            arguments,
        }))
    }
}

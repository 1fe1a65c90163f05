//! The rules that look through machine names: recursion, nesting, and internal actions that could
//! never synchronise.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Checker;
use super::expressions::spelled_out;
use super::failure::{Checked, fail};
use crate::model::{
    ActionId, ActionPattern, Behaviour, BehaviourKind, BinaryOp, Block, Comparator, Direction,
    Expr, ExprKind, MachineBody, MachineDef, MachineId, Model, Name, Operator, Property, Scenario,
    StmtKind, UnaryOp,
};
use crate::syntax::{MAX_NESTING, Span, code};

/// How deep behaviours may nest, counted through the machines that they name.
const MAX_HEIGHT: usize = 10 * MAX_NESTING;

/// What the users of a behaviour must know of it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Summary {
    /// Whether it may accept before its first step. In doubt it may.
    may_be_empty: bool,
    /// A pattern that names a declared internal action, with no `hide` or `translate` above it.
    internal: Option<Span>,
    height: usize,
}

/// A use of a machine's name.
struct Call {
    callee: MachineId,
    is_tail: bool,
    follows_step: bool,
    span: Span,
}

struct Analysis<'m> {
    model: &'m Model,
    summaries: Vec<Summary>,
}

impl Checker<'_> {
    pub(super) fn check_machine_uses(&mut self) {
        let machines = &self.model.machines;
        let mut analysis =
            Analysis { model: &self.model, summaries: vec![Summary::default(); machines.len()] };
        let mut outcomes = Vec::new();
        let all: Vec<MachineId> = (0..machines.len()).map(MachineId).collect();
        for group in analysis.groups(&all, |_| true) {
            analysis.summarise(&group);
            outcomes.push(analysis.expect_tail_calls(&group));
        }
        outcomes.push(analysis.expect_steps_before_recursion(&all));
        outcomes.push(analysis.expect_shallow());
        for behaviour in machines.iter().flat_map(MachineDef::behaviours) {
            outcomes.push(analysis.expect_synchronisable(behaviour));
        }
        for check in &self.model.checks {
            if let (Property::Never | Property::Possible, [_, pattern]) =
                (check.property, &check.operands[..])
            {
                outcomes.push(expect_observable(analysis.summaries[pattern.0]));
            }
        }
        for outcome in outcomes {
            self.record(outcome);
        }
    }
}

impl Analysis<'_> {
    /// The machines in groups that reach each other by the chosen calls, callees first.
    fn groups(&self, all: &[MachineId], counts: impl Fn(&Call) -> bool) -> Vec<Vec<MachineId>> {
        let mut graph = DiGraph::<MachineId, ()>::new();
        let nodes: Vec<NodeIndex> = all.iter().map(|id| graph.add_node(*id)).collect();
        for caller in all {
            for call in self.calls(*caller).iter().filter(|call| counts(call)) {
                graph.add_edge(nodes[caller.0], nodes[call.callee.0], ());
            }
        }
        let members = |group: Vec<NodeIndex>| group.into_iter().map(|node| graph[node]).collect();
        kosaraju_scc(&graph).into_iter().map(members).collect()
    }

    fn calls(&self, caller: MachineId) -> Vec<Call> {
        let machine = &self.model.machines[caller.0];
        let mut calls = Vec::new();
        let is_tail = matches!(machine.body, MachineBody::Behaviour(_));
        let mut waiting: Vec<_> =
            machine.behaviours().into_iter().map(|root| (root, is_tail, false)).collect();
        while let Some((behaviour, is_tail, mut follows_step)) = waiting.pop() {
            if let BehaviourKind::Instance(callee, _) = behaviour.kind {
                calls.push(Call { callee, is_tail, follows_step, span: behaviour.span });
            }
            let operands = behaviour.operands();
            for (position, &operand) in operands.iter().enumerate() {
                let is_last = position + 1 == operands.len();
                waiting.push((
                    operand,
                    is_tail && ends_with_operand(behaviour, is_last),
                    follows_step,
                ));
                if !is_last
                    && matches!(behaviour.kind, BehaviourKind::Joined(Operator::Sequence, _))
                {
                    follows_step = follows_step || !self.summary(operand).may_be_empty;
                }
            }
        }
        calls
    }

    /// The calls that stay within a group.
    fn inner_calls(&self, group: &[MachineId]) -> impl Iterator<Item = Call> {
        let members: HashSet<&MachineId> = group.iter().collect();
        (group.iter().flat_map(|caller| self.calls(*caller)))
            .filter(move |call| members.contains(&call.callee))
    }

    fn expect_tail_calls(&self, group: &[MachineId]) -> Checked<()> {
        let Some(call) = self.inner_calls(group).find(|call| !call.is_tail) else {
            return Ok(());
        };
        let machines = group.iter().map(|id| &self.model.machines[id.0]);
        if let Some(MachineDef { name, .. }) = machines
            .filter(|machine| matches!(machine.body, MachineBody::Scenario(_)))
            .min_by_key(|machine| machine.span)
        {
            let message = format!("the scenario `{name}` leads back to itself through this");
            let hint = "a scenario cannot recurse, even in its last `do`; repeat with `while`, or write it as a behaviour such as `machine M = a; M;`";
            return fail(code::RECURSION, call.span, message, hint);
        }
        let name = &self.model.machines[call.callee.0].name;
        let message = format!(
            "`{name}` leads back to itself here, but not as the last thing that a behaviour does"
        );
        let hint = "recurse only at the end of a `;`, under nothing but `|`, `?` and `let`; otherwise use `*`, or a `while` in a scenario";
        fail(code::RECURSION, call.span, message, hint)
    }

    fn expect_steps_before_recursion(&self, all: &[MachineId]) -> Checked<()> {
        let is_early = |call: &Call| call.is_tail && !call.follows_step;
        let groups = self.groups(all, is_early);
        let Some(call) = groups.iter().find_map(|group| self.inner_calls(group).find(is_early))
        else {
            return Ok(());
        };
        let name = &self.model.machines[call.callee.0].name;
        let message = format!("`{name}` may lead back to itself here without taking a step");
        fail(code::RECURSION, call.span, message, "put an action before it, or use `*`")
    }

    fn expect_shallow(&self) -> Checked<()> {
        let heights = self.summaries.iter().map(|summary| summary.height).zip(&self.model.machines);
        let Some((_, machine)) =
            heights.filter(|(height, _)| *height > MAX_HEIGHT).min_by_key(|(height, _)| *height)
        else {
            return Ok(());
        };
        let message = format!(
            "this nests more than {MAX_HEIGHT} levels deep, through the machines that it names"
        );
        fail(
            code::LIMIT,
            machine.span,
            message,
            "write long chains as one sequence, or as the locations of a rule machine",
        )
    }

    fn expect_synchronisable(&self, behaviour: &Behaviour) -> Checked<()> {
        match behaviour.kind {
            BehaviourKind::Joined(Operator::Intersection | Operator::SyncShared, _)
            | BehaviourKind::Indexed {
                operator: Operator::Intersection | Operator::SyncShared,
                ..
            } => {
                expect_observable(self.summary(behaviour))?;
            }
            _ => {}
        }
        behaviour.operands().into_iter().try_for_each(|operand| self.expect_synchronisable(operand))
    }

    /// Finds the least summaries that fit a group whose callees outside it are done.
    fn summarise(&mut self, group: &[MachineId]) {
        // Recursion adds no height.
        let heights: Vec<usize> = group.iter().map(|id| self.machine_summary(*id).height).collect();
        let mut is_stable = false;
        while !is_stable {
            is_stable = true;
            // Both directions, so that a long chain settles in one round however it is ordered.
            for (id, &height) in group.iter().zip(&heights).chain(group.iter().zip(&heights).rev())
            {
                let (old, new) = (self.summaries[id.0], self.machine_summary(*id));
                let new = Summary { internal: old.internal.or(new.internal), height, ..new };
                is_stable &= old == new;
                self.summaries[id.0] = new;
            }
        }
    }

    fn machine_summary(&self, id: MachineId) -> Summary {
        let machine = &self.model.machines[id.0];
        let parts: Vec<Summary> =
            machine.behaviours().into_iter().map(|part| self.summary(part)).collect();
        let may_be_empty = match &machine.body {
            MachineBody::Behaviour(_) => parts[0].may_be_empty,
            MachineBody::Scenario(Scenario { body, .. }) => {
                stepless_ends(body, &parts) != (false, false)
            }
            MachineBody::Rules(rules) => {
                let accepts = rules
                    .accept
                    .as_ref()
                    .and_then(|accept| value_at_start(accept, machine, self.model));
                !rules.init.is_empty() || accepts != Some(0)
            }
            MachineBody::Graph(_) => true,
            MachineBody::Native(native) => native.accepts(0),
        };
        Summary { may_be_empty, ..combined(&parts) }
    }

    fn summary(&self, behaviour: &Behaviour) -> Summary {
        let parts: Vec<Summary> =
            behaviour.operands().into_iter().map(|part| self.summary(part)).collect();
        let mut summary = combined(&parts);
        match &behaviour.kind {
            BehaviourKind::Action(label) => return self.step_summary(std::slice::from_ref(label)),
            BehaviourKind::AnyBut(labels) => return self.step_summary(labels),
            BehaviourKind::Instance(id, _) => return combined(&[self.summaries[id.0]]),
            BehaviourKind::Joined(Operator::Choice, _) => {
                summary.may_be_empty = parts.iter().any(|part| part.may_be_empty)
            }
            BehaviourKind::Indexed { operator, .. } => {
                summary.may_be_empty |= *operator != Operator::Choice
            }
            BehaviourKind::Repeat { least: 0, .. } | BehaviourKind::Refine(..) => {
                summary.may_be_empty = true
            }
            BehaviourKind::Substitute(_) => summary.may_be_empty = parts[0].may_be_empty,
            BehaviourKind::Hide(..) | BehaviourKind::Translate(..) => summary.internal = None,
            _ => {}
        }
        summary
    }

    fn step_summary(&self, labels: &[ActionPattern]) -> Summary {
        let is_internal = |id: ActionId| {
            id != ActionId::TAU && self.model.actions[id.0].direction == Direction::Internal
        };
        let internal =
            labels.iter().find(|label| is_internal(label.action)).map(|label| label.span);
        Summary { may_be_empty: false, internal, height: 1 }
    }
}

/// The summary of a behaviour that needs all of these parts to accept.
fn combined(parts: &[Summary]) -> Summary {
    Summary {
        may_be_empty: parts.iter().all(|part| part.may_be_empty),
        internal: parts.iter().find_map(|part| part.internal),
        height: 1 + parts.iter().map(|part| part.height).max().unwrap_or(0),
    }
}

/// Whether nothing is left of a behaviour once it has moved into an operand.
fn ends_with_operand(behaviour: &Behaviour, is_last: bool) -> bool {
    match behaviour.kind {
        BehaviourKind::Joined(Operator::Sequence, _) => is_last,
        BehaviourKind::Joined(operator, _) | BehaviourKind::Indexed { operator, .. } => {
            operator == Operator::Choice
        }
        BehaviourKind::Repeat { most, .. } => most == Some(1),
        BehaviourKind::Let(..) => true,
        _ => false,
    }
}

fn expect_observable(summary: Summary) -> Checked<()> {
    let Some(span) = summary.internal else {
        return Ok(());
    };
    let message = "this action is internal, so it never synchronises as `||`, `|?|`, `never` and `possible` need";
    let hint = "declare it as an output and `hide` it outside the composition, or `hide` it here if it should just interleave";
    fail(code::INTERNAL_ACTION, span, message, hint)
}

/// Whether a scenario's block can reach its end, and whether a `return`, without a step.
fn stepless_ends(block: &Block, steps: &[Summary]) -> (bool, bool) {
    let any = |blocks: &mut dyn Iterator<Item = &Block>| {
        (blocks.map(|block| stepless_ends(block, steps)))
            .fold((false, false), |a, b| (a.0 || b.0, a.1 || b.1))
    };
    let mut returns = false;
    let completes = block.iter().all(|statement| {
        let ends = match &statement.kind {
            StmtKind::Do(index) => (steps[*index].may_be_empty, false),
            StmtKind::Return(_) => (false, true),
            StmtKind::If(_, then, otherwise) => any(&mut [then, otherwise].into_iter()),
            StmtKind::Match(_, arms) => any(&mut arms.iter().map(|(_, body)| body)),
            StmtKind::Either(branches) => any(&mut branches.iter()),
            StmtKind::For(_, _, body) | StmtKind::While(_, body) => {
                (true, stepless_ends(body, steps).1)
            }
            _ => (true, false),
        };
        returns |= ends.1;
        ends.0
    });
    (completes, returns)
}

/// The value, as a number, that a simple condition has after a rule machine's initialisers.
fn value_at_start(value: &Expr, machine: &MachineDef, model: &Model) -> Option<i64> {
    let literal = |value: &Expr| match &spelled_out(value, model).kind {
        ExprKind::Bool(value) => Some(i64::from(*value)),
        ExprKind::Integer(value) => Some(*value),
        ExprKind::Record(variant, fields) if fields.is_empty() => Some(i64::from(*variant)),
        _ => None,
    };
    let of = |part: &Expr| value_at_start(part, machine, model);
    match &value.kind {
        ExprKind::Variable(Name::Private(index)) => {
            literal(machine.variables[*index].initial.as_ref()?)
        }
        ExprKind::Unary(UnaryOp::Not, operand) => Some(1 - of(operand)?),
        ExprKind::And(left, right) => {
            of(left).filter(|holds| *holds == 0).or_else(|| of(right).filter(|holds| *holds == 0))
        }
        ExprKind::Or(left, right) => Some(of(left)? | of(right)?),
        ExprKind::Binary(BinaryOp::Compare(how), left, right) => {
            let order = of(left)?.cmp(&of(right)?);
            let holds = match how {
                Comparator::Equal => order.is_eq(),
                Comparator::NotEqual => order.is_ne(),
                Comparator::Less => order.is_lt(),
                Comparator::LessOrEqual => order.is_le(),
                Comparator::Greater => order.is_gt(),
                Comparator::GreaterOrEqual => order.is_ge(),
            };
            Some(holds.into())
        }
        _ => literal(value),
    }
}

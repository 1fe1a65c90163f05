//! What the text of a behaviour says without being run.

use std::collections::BTreeSet;

use sennit::model::{
    ActionId, Behaviour, BehaviourKind, MachineBody, MachineDef, MachineId, Model, Operator,
    Pattern, Rewrite, Type,
};

use super::interpreter::Interpreter;

type Actions = BTreeSet<ActionId>;

impl<'m> Interpreter<'m> {
    pub fn signature(&self, behaviour: &Behaviour) -> Actions {
        &self.actions(behaviour, &mut vec![]) & &self.visible
    }

    /// The signature and the internal actions, which a `translate` may bring into it.
    fn actions(&self, behaviour: &Behaviour, callers: &mut Vec<MachineId>) -> Actions {
        let each: Vec<_> = (operands(behaviour).into_iter())
            .map(|operand| self.actions(operand, callers))
            .collect();
        let mut all: Actions = each.iter().flatten().copied().collect();
        match &behaviour.kind {
            BehaviourKind::Action(pattern) => all.extend([pattern.action]),
            BehaviourKind::AnyBut(_) => all.extend(&self.visible),
            BehaviourKind::Quiescent(_) => all.extend([ActionId::QUIET]),
            BehaviourKind::Instance(machine, _) if !callers.contains(machine) => {
                let body = &self.model.machines[machine.0].body;
                all = step_actions(body);
                callers.push(*machine);
                all.extend(behaviours(body).iter().flat_map(|b| self.actions(b, callers)));
                callers.pop();
            }
            BehaviourKind::Joined(Operator::Intersection, _) => all.retain(|action| {
                !self.visible.contains(action) || each.iter().all(|some| some.contains(action))
            }),
            BehaviourKind::Hide(hidden, _) => {
                let hide = |a| {
                    if hidden.contains(&a) { ActionId::TAU } else { a }
                };
                all = all.into_iter().map(hide).collect();
            }
            BehaviourKind::Translate(_, rules) => {
                all = all.iter().flat_map(|&a| self.image(rules, a)).collect();
            }
            _ => {}
        }
        all
    }

    fn image(&self, rules: &[Rewrite], action: ActionId) -> Actions {
        let types = &self.model.actions[action.0].types;
        let mut image = Actions::new();
        for Rewrite { from, to } in rules.iter().filter(|rule| rule.from.action == action) {
            image.insert(to.action);
            if from.guard.is_none() && match_everything(&from.values, types) {
                return image;
            }
        }
        image.insert(action);
        image
    }

    /// The machine in whose text a behaviour stands.
    pub fn owner(&self, behaviour: &Behaviour) -> &'m MachineDef {
        let is_it = &mut |part: &Behaviour| std::ptr::eq(part, behaviour);
        (self.model.machines.iter())
            .find(|machine| any_part(behaviours(&machine.body), is_it))
            .expect("every behaviour stands in a machine")
    }
}

fn match_everything(patterns: &[Pattern], types: &[Type]) -> bool {
    (patterns.iter().zip(types)).all(|(pattern, ty)| match (pattern, ty) {
        (Pattern::Any | Pattern::Bind(_), _) => true,
        (Pattern::Record(..), Type::Enum(declared)) if declared.variants.len() > 1 => false,
        (Pattern::Record(_, fields), _) => match_everything(fields, ty.fields(0)),
        (Pattern::Equal(_), _) => false,
    })
}

/// Whether a machine, or one that it uses, names `quiet` or has a `quiescent`.
pub fn uses_quiet(model: &Model, machine: MachineId) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![machine]);
    while let Some(machine) = pending.pop() {
        let body = &model.machines[machine.0].body;
        let names_quiet = &mut |part: &Behaviour| {
            if let BehaviourKind::Instance(used, _) = part.kind
                && seen.insert(used)
            {
                pending.push(used);
            }
            own_actions(part).contains(&ActionId::QUIET)
        };
        if step_actions(body).contains(&ActionId::QUIET) || any_part(behaviours(body), names_quiet)
        {
            return true;
        }
    }
    false
}

fn any_part(behaviours: Vec<&Behaviour>, test: &mut impl FnMut(&Behaviour) -> bool) -> bool {
    (behaviours.into_iter()).any(|whole| test(whole) || any_part(operands(whole), test))
}

/// The actions that an operator names apart from its operands.
fn own_actions(behaviour: &Behaviour) -> Actions {
    let patterns: Vec<_> = match &behaviour.kind {
        BehaviourKind::Hide(actions, _) => return actions.iter().copied().collect(),
        BehaviourKind::Quiescent(_) => return Actions::from([ActionId::QUIET]),
        BehaviourKind::Action(pattern) => vec![pattern],
        BehaviourKind::AnyBut(patterns) | BehaviourKind::Bind(patterns, _) => {
            patterns.iter().collect()
        }
        BehaviourKind::Translate(_, rules) => rules.iter().flat_map(|r| [&r.from, &r.to]).collect(),
        BehaviourKind::Substitute(text) => {
            text.exits.iter().chain([&text.call, &text.entry]).collect()
        }
        _ => vec![],
    };
    patterns.iter().map(|pattern| pattern.action).collect()
}

fn step_actions(body: &MachineBody) -> Actions {
    match body {
        MachineBody::Rules(rules) => rules.rules.iter().map(|rule| rule.head.action).collect(),
        MachineBody::Graph(graph) => graph.edges.iter().flatten().map(|e| e.action).collect(),
        MachineBody::Scenario(_) | MachineBody::Behaviour(_) | MachineBody::Native(_) => {
            Actions::new()
        }
    }
}

fn behaviours(body: &MachineBody) -> Vec<&Behaviour> {
    match body {
        MachineBody::Behaviour(behaviour) => vec![behaviour],
        MachineBody::Scenario(scenario) => scenario.steps.iter().map(|s| &s.behaviour).collect(),
        MachineBody::Rules(_) | MachineBody::Graph(_) | MachineBody::Native(_) => vec![],
    }
}

fn operands(behaviour: &Behaviour) -> Vec<&Behaviour> {
    use BehaviourKind::*;
    match &behaviour.kind {
        Action(_) | AnyBut(_) | Condition(_) | Instance(..) => vec![],
        Joined(_, operands) => operands.iter().collect(),
        Indexed { body, .. } | Repeat { body, .. } => vec![body],
        Let(_, body) | Hide(_, body) | Bind(_, body) | Translate(body, _) | Quiescent(body) => {
            vec![body]
        }
        Refine(spec, system) => vec![spec, system],
        Substitute(text) => vec![&text.caller, &text.callee],
    }
}

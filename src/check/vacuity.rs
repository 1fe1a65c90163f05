//! Signs that a check holds for an empty reason. They never change a verdict.

use std::time::Duration;

use hashbrown::HashSet;

use super::Inquiry;
use super::operands::{definition, named};
use crate::explore::Goal;
use crate::machine::{ActionSet, Seen, Subject, System};
use crate::model::{
    ActionId, Behaviour, BehaviourKind, Check, Direction, MachineBody, MachineId, Model, Operator,
    Property,
};

/// How long the searches for signs may take, all together.
const PATIENCE: Duration = Duration::from_millis(300);

/// For a check that holds because its search, which saw this much, found nothing.
pub fn warnings(inquiry: &Inquiry, check: &Check, seen: &Seen) -> Vec<String> {
    let (model, first) = (inquiry.model, check.operands[0]);
    let side = inquiry.preview().aside(PATIENCE);

    let mut warnings = Vec::new();
    if let Property::Never | Property::Possible = check.property {
        let pattern = Text::of(model, check.operands[1]);
        warnings.extend(unknown_actions(&side, first, &pattern, "pattern", seen));
    }
    if check.property == Property::Never && warnings.is_empty() {
        warnings.extend(later_match(&side, first, check.operands[1], seen));
    }
    let asks_acceptance = matches!(check.property, Property::Empty | Property::Nonempty);
    for &operand in &check.operands {
        let Some(slice) = Slice::of(model, operand) else { continue };
        let side = Inquiry { model: &slice.model, ..side.clone() };
        let purpose = Text::of(&slice.model, slice.purpose);
        warnings.extend(unknown_actions(&side, slice.subject, &purpose, "purpose", seen));
        warnings.extend(asks_acceptance.then(|| slice.unaccepted_match(&side)).flatten());
    }
    warnings.extend(seen.clash.map(|variable| {
        let name = &model.shared[variable].name;
        format!("a step was blocked because its two sides wrote different values to `{name}`")
    }));
    if compares_traces(model, check) && seen.actions.iter().all(|action| action == ActionId::QUIET)
    {
        warnings.push("the comparison never got past its start: it took no step".to_owned());
    }
    warnings
}

fn compares_traces(model: &Model, check: &Check) -> bool {
    let top = definition(model, check.operands[0]).map(|(_, behaviour)| &behaviour.kind);
    matches!(check.property, Property::Conforms | Property::Includes)
        || matches!(top, Some(BehaviourKind::Refine(..)))
}

/// A warning for each action that a purpose asks for and its subject never does.
fn unknown_actions(
    side: &Inquiry,
    subject: MachineId,
    purpose: &Text,
    role: &str,
    seen: &Seen,
) -> Vec<String> {
    let (model, mut missing) = (side.model, purpose.actions.without(&seen.actions));
    let Some(Ok(system)) =
        (!missing.is_empty()).then(|| System::new(model, Subject::Machine(subject)))
    else {
        return Vec::new();
    };
    let possible = &system.machine.outline().actions;
    if missing.meets(possible) {
        // A purpose that assigns shared variables may enable what the subject never does alone.
        let is_alone = !purpose.has_rules || model.shared.is_empty();
        let alone = is_alone.then(|| side.begin(&system, Goal::Everything).run().ok()).flatten();
        let whole = alone.filter(|outcome| outcome.gap.is_none());
        missing = missing.without(whole.as_ref().map_or(possible, |outcome| &outcome.seen.actions));
    }
    let actions = missing.iter().map(|action| &model.actions[action.0]);
    actions
        .filter(|action| action.direction != Direction::Internal)
        .map(|action| {
            format!("the {role} names `{}`, which `{}` never does", action.name, system.name)
        })
        .collect()
}

/// A warning if a pattern cannot even begin at the start of a run, but is met later in one.
fn later_match(
    side: &Inquiry,
    subject: MachineId,
    pattern: MachineId,
    seen: &Seen,
) -> Option<String> {
    let (owner, behaviour) = definition(side.model, pattern)?;
    let is_internal =
        |action: ActionId| side.model.actions[action.0].direction == Direction::Internal;
    if !(seen.actions.iter().all(is_internal) && opens_with_action(side.model, behaviour)) {
        return None;
    }
    let part = |kind| Behaviour { kind, ..*behaviour };
    let body = part(BehaviourKind::AnyBut(Vec::new())).into();
    let operands =
        vec![part(BehaviourKind::Repeat { body, least: 0, most: None }), behaviour.clone()];
    let anywhere = part(BehaviourKind::Joined(Operator::Sequence, operands));
    let (model, [anywhere]) = named(side.model, owner, [anywhere]);
    let side = Inquiry { model: &model, ..side.clone() };
    side.search(Subject::Pattern(subject, anywhere), Goal::Acceptance).ok()?.trace?;
    let name = &model.machines[subject.0].name;
    Some(format!(
        "the pattern cannot come first, but `{name}` does it later: to forbid it anywhere, put `...;` before it"
    ))
}

/// Whether its first step must be one that it names, so that it says nothing of what comes before.
fn opens_with_action(model: &Model, behaviour: &Behaviour) -> bool {
    let mut open = vec![behaviour];
    let mut known = HashSet::new();
    while let Some(behaviour) = open.pop() {
        match &behaviour.kind {
            BehaviourKind::Action(_) => {}
            BehaviourKind::Joined(Operator::Sequence, operands) => open.push(&operands[0]),
            BehaviourKind::Instance(id, _) => match &model.machines[id.0].body {
                MachineBody::Behaviour(body) => open.extend(known.insert(*id).then_some(body)),
                _ => return false,
            },
            BehaviourKind::Joined(..)
            | BehaviourKind::Indexed { .. }
            | BehaviourKind::Let(..)
            | BehaviourKind::Repeat { least: 1.., .. } => open.extend(behaviour.operands()),
            _ => return false,
        }
    }
    true
}

/// What a machine's text says, with that of the machines that it names.
#[derive(Default)]
struct Text {
    /// The actions that it asks for by name, and does not rename.
    actions: ActionSet,
    has_rules: bool,
}

impl Text {
    fn of(model: &Model, id: MachineId) -> Text {
        Text::gather(model, vec![id], Vec::new())
    }

    fn gather<'m>(
        model: &'m Model,
        mut machines: Vec<MachineId>,
        mut open: Vec<&'m Behaviour>,
    ) -> Text {
        let (mut text, mut renamed) = (Text::default(), ActionSet::default());
        let mut known = HashSet::new();
        while !(machines.is_empty() && open.is_empty()) {
            for id in machines.drain(..).filter(|&id| known.insert(id)) {
                match &model.machines[id.0].body {
                    MachineBody::Behaviour(behaviour) => open.push(behaviour),
                    MachineBody::Scenario(scenario) => {
                        open.extend(scenario.steps.iter().map(|step| &step.behaviour));
                    }
                    MachineBody::Rules(rules) => {
                        text.has_rules = true;
                        rules.rules.iter().for_each(|rule| text.actions.insert(rule.head.action));
                    }
                    MachineBody::Graph(_) | MachineBody::Native(_) => text.has_rules = true,
                }
            }
            let Some(behaviour) = open.pop() else { continue };
            open.extend(behaviour.operands());
            match &behaviour.kind {
                BehaviourKind::Action(pattern) => text.actions.insert(pattern.action),
                BehaviourKind::Instance(id, _) => machines.push(*id),
                BehaviourKind::Hide(actions, _) => {
                    renamed.extend(&actions.iter().copied().collect())
                }
                BehaviourKind::Translate(_, rules) => {
                    rules.iter().for_each(|rule| renamed.insert(rule.from.action));
                }
                BehaviourKind::Substitute(substitution) => renamed.insert(substitution.call.action),
                _ => {}
            }
        }
        Text { actions: text.actions.without(&renamed), ..text }
    }
}

/// An intersection taken apart, in a copy of the model in which both parts are machines.
struct Slice {
    model: Model,
    /// The first operand with rules or a graph in it.
    subject: MachineId,
    /// The other operands.
    purpose: MachineId,
}

impl Slice {
    fn of(model: &Model, id: MachineId) -> Option<Slice> {
        let (owner, whole) = definition(model, id)?;
        let BehaviourKind::Joined(Operator::Intersection, operands) = &whole.kind else {
            return None;
        };
        let has_rules = |operand| Text::gather(model, Vec::new(), vec![operand]).has_rules;
        let mut others = operands.clone();
        let subject = others.remove(operands.iter().position(has_rules)?);
        let purpose = match <[Behaviour; 1]>::try_from(others) {
            Ok([only]) => only,
            Err(all) => {
                Behaviour { kind: BehaviourKind::Joined(Operator::Intersection, all), ..*whole }
            }
        };
        let (model, [subject, purpose]) = named(model, owner, [subject, purpose]);
        Some(Slice { model, subject, purpose })
    }

    /// A warning if the purpose is met, though only where the subject does not accept.
    fn unaccepted_match(&self, side: &Inquiry) -> Option<String> {
        side.search(Subject::Pattern(self.subject, self.purpose), Goal::Acceptance).ok()?.trace?;
        let name = &self.model.machines[self.subject.0].name;
        Some(format!(
            "the purpose is met, but only where `{name}` does not accept: to forbid it, check `never`"
        ))
    }
}

//! Taking the behaviour of a check apart, to search its operands alone.

use crate::model::{Behaviour, BehaviourKind, MachineBody, MachineDef, MachineId, Model};

/// The behaviour that a machine stands for, through names without arguments, and its owner.
pub fn definition(model: &Model, id: MachineId) -> Option<(&MachineDef, &Behaviour)> {
    let mut owner = &model.machines[id.0];
    while let MachineBody::Behaviour(behaviour) = &owner.body {
        match &behaviour.kind {
            BehaviourKind::Instance(named, arguments) if arguments.is_empty() => {
                owner = &model.machines[named.0];
            }
            _ => return Some((owner, behaviour)),
        }
    }
    None
}

/// A copy of the model in which some parts of a machine's text are machines of their own.
pub fn named<const N: usize>(
    model: &Model,
    owner: &MachineDef,
    parts: [Behaviour; N],
) -> (Model, [MachineId; N]) {
    let mut model = model.clone();
    let ids = parts.map(|part| {
        let name = model.sources.snippet(part.span).to_owned();
        let (variables, span, body) =
            (owner.variables.clone(), part.span, MachineBody::Behaviour(part));
        model.machines.push(MachineDef { name, parameters: 0, variables, body, span });
        MachineId(model.machines.len() - 1)
    });
    (model, ids)
}

//! Labels that people type.

use std::path::Path;

use super::{LoadError, Loaded, Request};
use crate::machine::{Label, Stop, evaluate_label};
use crate::model::{ActionId, ActionPattern, BehaviourKind, MachineBody, Model};
use crate::syntax::{Diagnostic, code};

/// Reads a label such as `put(N - 1, _)/true` for a model that `request` loaded from `path`.
/// What it leaves open is `Nothing`.
pub fn label(
    text: &str,
    model: &Model,
    path: &Path,
    request: &Request,
) -> Result<Label, LoadError> {
    if let Some(action) = model.actions.iter().position(|action| action.name == text) {
        return Ok(Label::any(ActionId(action), &model.actions));
    }
    // Only the checker knows the file's names, and it takes them in together with a behaviour.
    let request = Request { behaviour: Some(text.to_owned()), ..request.clone() };
    let Loaded { model: again, machine, .. } = super::file(path, &request)?;
    let typed = &again.machines[machine.expect("a behaviour was asked for").0];
    let refuse = |message: &str, hint: &str| LoadError {
        diagnostics: vec![Diagnostic::new(code::USAGE, typed.span, message, hint)],
        sources: again.sources.clone(),
    };
    if again.actions != model.actions {
        return Err(refuse("the file's actions have changed since it was read", "start again"));
    }
    let hint = "write an action with constants or `_`, as in `put(3, _)`";
    let pattern = match &typed.body {
        MachineBody::Behaviour(behaviour) if let BehaviourKind::Action(one) = &behaviour.kind => {
            one
        }
        _ => return Err(refuse("this is not one label", hint)),
    };
    if !is_constant(pattern) {
        return Err(refuse("a label has no variables and no guard", hint));
    }
    evaluate_label(&again, pattern).map_err(|stop| match stop {
        Stop::Blocked => refuse("a value is outside its parameter's type", ""),
        stop => refuse(&stop.to_string(), ""),
    })
}

fn is_constant(pattern: &ActionPattern) -> bool {
    let mut has_names = pattern.guard.is_some();
    pattern.values.iter().for_each(|value| value.each_binder(&mut |_| has_names = true));
    pattern.each_part(&mut |expr| {
        expr.each_name(&mut |name| has_names |= !matches!(name, crate::model::Name::Local(_)));
    });
    !has_names
}

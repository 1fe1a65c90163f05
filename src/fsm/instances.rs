//! The concrete labels that a symbolic one stands for, such as `set(n)` where `0 <= n < 3`.

use std::ops::ControlFlow;

use crate::logic::{Atom, Doubt, Num, Sort, Truth, Value, Var};
use crate::machine::{Cx, Flow, Label, Stop};

const MOST_INSTANCES: usize = 4096;

/// The labels that fit one from a concrete state and its guard, or `None` if they are too many.
pub(super) fn instances(
    cx: &mut Cx,
    (label, guard): &(Label, Vec<Atom>),
) -> Result<Option<Vec<Label>>, Doubt> {
    if label.is_concrete() && !label.values.iter().any(Value::has_nothing) {
        return Ok(Some(vec![label.clone()]));
    }
    let mut variables = 0;
    let mut note = |var: Var| variables = variables.max(var.index + 1);
    label.values.iter().for_each(|value| value.each_variable(&mut note));
    guard.iter().for_each(|atom| atom.each_variable(&mut note));
    let run = |cx: &mut Cx| {
        cx.reserve(variables);
        guard.iter().try_for_each(|atom| cx.assume(Truth::If(atom.clone())))?;
        let mut instance = cx.free_label(label.action)?;
        for (value, known) in instance.values.iter_mut().zip(&label.values) {
            let Some(constant) = spell(cx, value, known)? else { return Ok(None) };
            *value = constant;
        }
        Ok(Some(instance))
    };
    let mut all = Vec::new();
    let early = cx.each_path(&[], run, |_, end| match end {
        Ok(Some(instance)) if all.len() < MOST_INSTANCES => {
            all.push(instance);
            ControlFlow::Continue(())
        }
        Err(Stop::Doubt(doubt)) => ControlFlow::Break(Err(doubt.0)),
        _ => ControlFlow::Break(Ok(None)),
    });
    early.unwrap_or(Ok(Some(all)))
}

/// Goes on with each constant that a free value can be, given what is known of it.
fn spell(cx: &mut Cx, value: &Value, known: &Value) -> Flow<Option<Value>> {
    if !known.has_nothing() {
        cx.unify(value, known)?;
    }
    match cx.force(value.clone())? {
        Value::Node(kind, children) => {
            let is_alike = |other: &Value| matches!(other, Value::Node(its, all) if *its == kind && all.len() == children.len());
            Stop::unless(*known == Value::Nothing || is_alike(known))?;
            let known = known.children().iter().chain(std::iter::repeat(&Value::Nothing));
            let parts = children.iter().zip(known).map(|(child, known)| spell(cx, child, known));
            Ok(parts.collect::<Flow<Option<_>>>()?.map(|parts| Value::node(kind, parts)))
        }
        Value::Term(term) if term.sort() == Sort::Int => {
            cx.confirm()?;
            let Some([least, most]) = cx.solver.bounds(cx.atoms(), &term) else { return Ok(None) };
            let width = (&most - &least).small().filter(|&width| width < MOST_INSTANCES as i64);
            let Some(width) = width else { return Ok(None) };
            let above = cx.pick((width + 1).max(0) as usize)?;
            let constant = Value::Num(&least + &Num::Small(above as i64));
            cx.unify(&Value::Term(term), &constant).map(|()| Some(constant))
        }
        other => Ok(Some(other).filter(Value::is_concrete)),
    }
}

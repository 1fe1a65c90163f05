//! Checked expressions and behaviours as short, fully bracketed text.

use sennit::model::{Behaviour, BehaviourKind, BinaryOp, Expr, ExprKind, Model, Name};

fn bracketed(head: String, parts: Vec<String>) -> String {
    if parts.is_empty() { head } else { format!("({head} {})", parts.join(" ")) }
}

/// The name of a variant, from its `Debug` form.
fn variant(value: &dyn std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

pub fn expr(value: &Expr, model: &Model) -> String {
    let head = match &value.kind {
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Integer(value) => value.to_string(),
        ExprKind::Number(value) => value.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Variable(Name::Shared(index)) => model.shared[*index].name.clone(),
        ExprKind::Variable(name) => format!("{name:?}"),
        ExprKind::Unary(op, _) => variant(op),
        ExprKind::Binary(BinaryOp::Compare(how), ..) => variant(how),
        ExprKind::Binary(op, ..) => variant(op),
        ExprKind::Field(_, position) => format!(".{position}"),
        other => variant(other),
    };
    let mut parts = Vec::new();
    value.each_part(&mut |part| parts.push(expr(part, model)));
    bracketed(head, parts)
}

pub fn behaviour(whole: &Behaviour, model: &Model) -> String {
    let head = match &whole.kind {
        BehaviourKind::Action(label) => model.actions[label.action.0].name.clone(),
        BehaviourKind::AnyBut(labels) => format!("!{}", labels.len()),
        BehaviourKind::Joined(operator, _) => variant(operator),
        BehaviourKind::Repeat { least, most, .. } => {
            format!("{least}..{}", most.map(|most| most.to_string()).unwrap_or_default())
        }
        other => variant(other),
    };
    let parts = whole.operands().into_iter().map(|part| behaviour(part, model));
    bracketed(head, parts.collect())
}

//! DMN files, translated into the text of a model.
//!
//! Each decision becomes a function and an input action with a result, so the ordinary checker and
//! evaluator do everything else. FEEL is untyped, so the types of inputs are learned from their
//! use: a pass that learns something is run again.

mod allowed;
mod boxed;
mod condition;
mod document;
mod eval;
mod expression;
mod feel;
mod functions;
mod inputs;
mod lower;
mod names;
mod policy;
mod rules;
mod structures;
mod table;
mod temporal;
mod text;
mod types;

use itertools::Itertools;
use serde_json::{Map, Value as Json};

pub use eval::{Decided, Evaluation};

use self::document::{Document, Element};
use self::inputs::Shape;
use self::lower::{Lowering, Source};
use self::types::Kind;
use super::check::Table;
use crate::syntax::{Diagnostic, FileId};

/// The model of a file's decisions, with one machine that takes them all.
pub fn to_snt(text: &str, file: FileId) -> Result<String, Diagnostic> {
    let xml = document::parse(text, file)?;
    let document = Document::new(&xml, file)?;
    Ok(settle(&document, &chosen(&document, &[])?, None)?.text())
}

/// Some tables, after the text of the model that they read.
pub type Group = (String, Vec<Table>);

/// The tables of the named decisions or of all, and why any others cannot be checked.
pub fn tables(
    text: &str,
    file: FileId,
    names: &[String],
) -> Result<(Vec<Group>, Vec<Diagnostic>), Diagnostic> {
    let xml = document::parse(text, file)?;
    let document = Document::new(&xml, file)?;
    let mut units =
        if names.is_empty() { document.units.clone() } else { chosen(&document, names)? };
    units.retain(|unit| unit.holds("decisionTable"));
    if units.is_empty() {
        return Err(document.root.mistake("there is no decision table to check", ""));
    }
    let (mut alone, decisions): (Vec<_>, Vec<_>) =
        units.into_iter().partition(|unit| unit.is_knowledge());
    let together = (!decisions.is_empty()).then(|| group(&document, &decisions).ok()).flatten();
    if together.is_none() {
        alone.splice(..0, decisions);
    }
    let groups =
        together.map(Ok).into_iter().chain(alone.iter().map(|&unit| group(&document, &[unit])));
    let (groups, refusals): (_, Vec<Diagnostic>) = groups.partition_result();
    Ok((
        groups,
        refusals.into_iter().unique_by(|refusal| (refusal.span, refusal.message.clone())).collect(),
    ))
}

fn group<'a>(document: &'a Document<'a>, units: &[Element<'a>]) -> Result<Group, Diagnostic> {
    let mut lowering = settle(document, units, None)?;
    let tables = lowering.tables.drain(..).filter(|(unit, _)| units.contains(unit));
    let tables = tables.map(|(_, table)| table).collect();
    Ok((lowering.text(), tables))
}

/// A model of the named decisions or of all, and how to evaluate it on these inputs.
pub fn evaluation(
    text: &str,
    file: FileId,
    names: &[String],
    given: &Map<String, Json>,
) -> Result<(String, Evaluation), Diagnostic> {
    let xml = document::parse(text, file)?;
    let document = Document::new(&xml, file)?;
    let units = chosen(&document, names)?;
    if let Some(model) = units.iter().find(|unit| unit.is_knowledge() && units.len() > 1) {
        return Err(model.mistake("a knowledge model is evaluated alone", "name only this one"));
    }
    let mut lowering = settle(&document, &units, Some(given))?;
    Ok((lowering.text(), Evaluation::new(&lowering, &units)))
}

/// The units with these names or ids; without any, every decision.
fn chosen<'a>(document: &Document<'a>, names: &[String]) -> Result<Vec<Element<'a>>, Diagnostic> {
    let units = || document.units.iter().copied();
    let named = |name: &String| {
        let by_name = units().find(|unit| unit.name() == feel::plain_name(name));
        by_name.or_else(|| units().find(|unit| unit.attribute("id") == Some(name))).ok_or_else(
            || {
                let hint = format!("its decisions are {}", units().map(Element::name).join(", "));
                document.root.mistake(format!("this file has no decision `{name}`"), &hint)
            },
        )
    };
    match names {
        [] if units().all(Element::is_knowledge) => {
            Err(document.root.mistake("this file has no decision", ""))
        }
        [] => Ok(units().filter(|unit| !unit.is_knowledge()).collect()),
        _ => names.iter().map(named).collect(),
    }
}

/// Lowers the units until there is nothing more to learn about their inputs.
fn settle<'a>(
    document: &'a Document<'a>,
    units: &[Element<'a>],
    given: Option<&Map<String, Json>>,
) -> Result<Lowering<'a>, Diagnostic> {
    let mut inputs = Shape::of_inputs(document, units[0])?;
    loop {
        let mut lowering = Lowering::new(document, inputs);
        let lowered = units.iter().try_for_each(|&unit| lowering.decision(unit).map(drop));
        lowering.has_learned |= given.is_some_and(|given| lowering.inputs.admit(Some(given)));
        if !lowering.has_learned {
            let is_untyped = |code: &types::Code| code.ty.kind == Kind::Unknown;
            let read = lowering.locals.iter().filter(|local| local.source == Source::Input);
            let untyped =
                read.map(|local| &local.code).chain(&lowering.fields).find(|code| is_untyped(code));
            return match (lowered, untyped) {
                (Err(mistake), _) => Err(mistake),
                (_, Some(code)) => {
                    let message =
                        format!("nothing shows the type of the input `{}`", code.origin.join("."));
                    Err(document.root.mistake(message, "give it a `typeRef`"))
                }
                _ => Ok(lowering),
            };
        }
        inputs = lowering.inputs;
    }
}

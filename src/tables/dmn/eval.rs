//! Evaluates a file's decisions on given inputs, by calling their functions.

use hashbrown::HashMap;
use itertools::Itertools;
use serde_json::{Map, Value as Json};

use super::document::Element;
use super::lower::{Lowering, Source};
use super::types::{Kind, Type};
use crate::logic::{self, JsonError, Solver, Value};
use crate::machine::{Cx, Routines, Stop};
use crate::model::{self, ActionId, Model};

/// The calls that give the wanted decisions. Inputs and results are known by their locals.
pub struct Evaluation {
    inputs: Vec<(usize, String, Type)>,
    /// The names that the given object may hold.
    known: Vec<String>,
    calls: Vec<Call>,
}

struct Call {
    name: String,
    function: String,
    parameters: Vec<usize>,
    local: usize,
    ty: Type,
    is_wanted: bool,
}

pub struct Decided {
    pub name: String,
    /// The result, or why there is none.
    pub result: Result<Json, Stop>,
}

impl Evaluation {
    pub(super) fn new(lowering: &Lowering, wanted: &[Element]) -> Evaluation {
        let inputs = lowering.locals.iter().enumerate().filter(|(_, l)| l.source == Source::Input);
        let calls = lowering.decisions.iter().map(|(unit, decision)| Call {
            name: unit.name(),
            function: decision.function.clone(),
            parameters: decision.parameters.clone(),
            local: decision.local,
            ty: lowering.locals[decision.local].code.ty.clone(),
            is_wanted: wanted.contains(unit),
        });
        Evaluation {
            inputs: inputs
                .map(|(at, input)| (at, input.label.clone(), input.code.ty.clone()))
                .collect(),
            known: lowering.inputs.fields.keys().cloned().collect(),
            calls: calls.collect(),
        }
    }

    /// The inputs that are read but not given, and so are null.
    pub fn missing<'a>(&'a self, given: &Map<String, Json>) -> Vec<&'a str> {
        let names = self.inputs.iter().map(|(_, name, _)| name.as_str());
        names.filter(|name| !given.contains_key(*name)).collect()
    }

    /// A decision that requires one without a result has none either.
    pub fn run(
        &self,
        model: &Model,
        given: &Map<String, Json>,
        solver: Solver,
    ) -> Result<Vec<Decided>, JsonError> {
        if !self.missing(given).is_empty() {
            refuse_unknown(given, self.known.iter())?;
        }
        let mut values = HashMap::new();
        for (local, name, ty) in &self.inputs {
            values.insert(*local, Ok(read_field(given, name, ty)?));
        }
        let routines = Routines::new(model);
        let (mut cx, mut decided) = (routines.cx(solver), Vec::new());
        for (call, action) in self.calls.iter().zip(&model.actions[ActionId::QUIET.0 + 1..]) {
            let arguments = call.parameters.iter().map(|local| values[local].clone());
            let result = arguments.try_collect().and_then(|arguments: Vec<Value>| {
                let run = |cx: &mut Cx| routines.run(cx, routines.body(&call.function), &arguments);
                cx.first_path(run)
            });
            values.insert(call.local, result.clone());
            let json = |value: Value| {
                let value = if call.ty.nullable { value } else { Value::option(Some(value)) };
                call.ty.written(value.to_json(&action.types[action.parameters.len()]))
            };
            decided.extend(
                call.is_wanted
                    .then(|| Decided { name: call.name.clone(), result: result.map(json) }),
            );
        }
        Ok(decided)
    }
}

/// Beside a name that is missing, an unknown one is most likely that name misspelt.
fn refuse_unknown<'a>(
    object: &'a Map<String, Json>,
    mut names: impl Iterator<Item = &'a String> + Clone,
) -> Result<(), JsonError> {
    match object.keys().find(|key| !names.clone().contains(key)) {
        Some(key) => Err(JsonError::new(format!("{key:?} is none of {}", names.join(", ")))),
        None => Ok(()),
    }
}

fn read_field(object: &Map<String, Json>, name: &str, ty: &Type) -> Result<Value, JsonError> {
    read(object.get(name).unwrap_or(&Json::Null), ty).map_err(|error| error.within(name))
}

fn read(json: &Json, ty: &Type) -> Result<Value, JsonError> {
    let value = match (&ty.kind, json) {
        (_, Json::Null) if ty.nullable => return Ok(Value::option(None)),
        (Kind::Bool, _) => Value::from_json(json, &model::Type::Bool)?,
        (Kind::Number, _) => Value::from_json(json, &model::Type::Real)?,
        (Kind::Integer, _) => Value::from_json(json, &model::Type::Int)?,
        (Kind::Text, _) => Value::from_json(json, &model::Type::String)?,
        (Kind::Time(temporal), _) => {
            let value = json.as_str().map_or(json.as_i64(), |text| temporal.read(text));
            Value::int(value.ok_or_else(|| JsonError::expected(temporal.form(), json))?)
        }
        (Kind::List(element), Json::Array(items)) => Value::node(
            logic::Kind::Seq,
            items.iter().map(|item| read(item, element)).try_collect()?,
        ),
        (Kind::Record(fields), Json::Object(object)) => {
            let names = fields.iter().map(|(name, _)| name);
            if !names.clone().all(|name| object.contains_key(name)) {
                refuse_unknown(object, names)?;
            }
            let values: Vec<_> =
                fields.iter().map(|(name, ty)| read_field(object, name, ty)).try_collect()?;
            Value::record(0, values)
        }
        (kind, _) => return Err(JsonError::expected(kind, json)),
    };
    Ok(if ty.nullable { Value::option(Some(value)) } else { value })
}

//! A suite as JSON, with a test on each line.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::{FORMAT, VERSION, snt};
use crate::logic::{JsonError, Value};
use crate::machine::{Label, with_stack};
use crate::model::{Action, ActionId};
use crate::syntax::MAX_NESTING;
use crate::testing::{Argument, Item, Step, Test};

pub fn write(
    actions: &[Action],
    tests: impl Iterator<Item = (String, Test)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let declarations = json!(snt::declarations(actions));
    writeln!(out, r#"{{"format":"{FORMAT}","version":{VERSION},"declarations":{declarations},"#)?;
    write!(out, r#""tests":["#)?;
    for (index, (name, mut test)) in tests.enumerate() {
        let is_quiet =
            |item: &mut Item| matches!(item, Item::Step(s) if s.action == ActionId::QUIET);
        let quiet = test.0.pop_if(is_quiet).map_or("", |_| r#","quiet":true"#);
        write!(
            out,
            "{}\n{{\"name\":{},\"steps\":",
            if index == 0 { "" } else { "," },
            json!(name)
        )?;
        write_steps(actions, &test, out)?;
        write!(out, "{quiet}}}")?;
    }
    writeln!(out, "]}}")
}

fn write_steps(actions: &[Action], test: &Test, out: &mut dyn Write) -> io::Result<()> {
    write_list(&test.0, out, &|item, out| match item {
        Item::Step(step) => Ok(serde_json::to_writer(out, &step_json(step, actions))?),
        Item::Astray => write!(out, r#"{{"astray":true}}"#),
        Item::Idle(outputs) => {
            let outputs: Json = outputs.iter().map(|step| step_json(step, actions)).collect();
            write!(out, r#"{{"idle":{outputs}}}"#)
        }
        Item::Choice(branches) => {
            write!(out, r#"{{"branches":"#)?;
            write_list(branches, out, &|branch, out| write_steps(actions, branch, out))?;
            write!(out, "}}")
        }
    })
}

fn write_list<T>(
    items: &[T],
    out: &mut dyn Write,
    write_item: &dyn Fn(&T, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "[")?;
    for (index, item) in items.iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        write_item(item, out)?;
    }
    write!(out, "]")
}

/// A label, whose values that are not constants stand under `bind` and `computed` instead.
fn step_json(step: &Step, actions: &[Action]) -> Json {
    let action = &actions[step.action.0];
    let mut json = json!({"action": action.name, "args": {}});
    for (position, argument) in step.values.iter().enumerate() {
        let (owner, value) = match argument {
            Argument::Value(Value::Nothing) => continue,
            Argument::Value(value) => (&mut json, value.to_json(&action.types[position])),
            Argument::Bind(name) => (&mut json["bind"], json!(name)),
            Argument::Expression(text) => (&mut json["computed"], json!(text)),
        };
        match action.parameters.get(position) {
            Some(parameter) => owner["args"][parameter] = value,
            None => owner["result"] = value,
        }
    }
    if let Some(guard) = &step.guard {
        json["where"] = json!(guard);
    }
    json
}

/// A suite whose tests have not been parsed yet, since all of them at once might not fit in memory.
#[derive(Deserialize)]
pub struct JsonSuite<'a> {
    pub format: String,
    pub version: u64,
    pub declarations: Option<String>,
    #[serde(borrow)]
    pub tests: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonTest<'a> {
    name: String,
    #[serde(borrow)]
    steps: Vec<&'a RawValue>,
    #[serde(default)]
    quiet: bool,
}

impl JsonSuite<'_> {
    /// Reads the text of one of the tests, and gives its name too.
    pub fn test(text: &str, actions: &[Action]) -> Result<(String, Test), JsonError> {
        let JsonTest { name, steps, quiet } = parse(text)?;
        let mut test = read_steps(&steps, actions, 0).map_err(|error| error.within("steps"))?;
        test.0.extend(quiet.then(|| Label::bare(ActionId::QUIET).into()));
        Ok((name, test))
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, JsonError> {
    serde_json::from_str(text).map_err(|error| JsonError::new(error.to_string()))
}

fn read_steps(steps: &[&RawValue], actions: &[Action], depth: usize) -> Result<Test, JsonError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Group<'a> {
        Branches(#[serde(borrow)] Vec<Vec<&'a RawValue>>),
        Idle(Vec<Json>),
        Astray(bool),
    }
    let item = |text: &str| {
        let fields: BTreeMap<String, IgnoredAny> = parse(text)?;
        match ["branches", "idle", "astray"].into_iter().find(|key| fields.contains_key(*key)) {
            None => return read_step(&parse(text)?, actions).map(Item::Step),
            Some(key) if fields.len() > 1 => {
                return Err(JsonError::new(format!("{key:?} must stand alone")));
            }
            Some(_) => {}
        }
        match parse(text)? {
            Group::Astray(true) => Ok(Item::Astray),
            Group::Astray(false) => Err(JsonError::new(r#""astray" can only be true"#)),
            Group::Idle(outputs) => {
                let outputs = outputs.iter().map(|step| read_step(step, actions));
                outputs.collect::<Result<_, _>>().map(Item::Idle)
            }
            Group::Branches(all) if all.is_empty() => Err(JsonError::new("there are no branches")),
            Group::Branches(_) if depth == MAX_NESTING => {
                Err(JsonError::new("branches nest too deep"))
            }
            Group::Branches(all) => {
                let read = |steps: &Vec<_>| with_stack(|| read_steps(steps, actions, depth + 1));
                all.iter().map(read).collect::<Result<_, _>>().map(Item::Choice)
            }
        }
    };
    let items = steps.iter().enumerate();
    let items = items.map(|(at, step)| item(step.get()).map_err(|e| e.within(&format!("[{at}]"))));
    items.collect::<Result<_, _>>().map(Test)
}

fn read_step<'j>(json: &'j Json, actions: &[Action]) -> Result<Step, JsonError> {
    let id = actions.iter().position(|action| json["action"] == *action.name);
    let id = id.ok_or_else(|| JsonError::expected(r#"a declared "action""#, &json["action"]))?;
    let action = &actions[id];
    check_step(json, action)?;
    let argument = |(position, ty)| {
        let find = |owner: &'j Json| match action.parameters.get::<usize>(position) {
            Some(parameter) => owner["args"].get(parameter),
            None => owner.get("result"),
        };
        Ok(match (find(&json["bind"]), find(&json["computed"]), find(json)) {
            (Some(name), ..) => Argument::Bind(read_text(name)?),
            (_, Some(text), _) => Argument::Expression(read_text(text)?),
            (_, _, Some(value)) => Argument::Value(Value::from_json(value, ty)?),
            _ => Argument::Value(Value::Nothing),
        })
    };
    let values = action.types.iter().enumerate().map(argument).collect::<Result<_, _>>()?;
    let guard = json.get("where").map(read_text).transpose()?;
    Ok(Step { action: ActionId(id), values, guard })
}

fn read_text(json: &Json) -> Result<String, JsonError> {
    json.as_str().map(str::to_owned).ok_or_else(|| JsonError::expected("a string", json))
}

/// What is left out may be anything, so a field that went unread would weaken the test.
fn check_step(json: &Json, action: &Action) -> Result<(), JsonError> {
    check_fields(json, &["action", "args", "result", "bind", "computed", "where"], "field")?;
    for owner in [&json["bind"], &json["computed"]] {
        check_fields(owner, &["args", "result"], "field")?;
    }
    for owner in [json, &json["bind"], &json["computed"]] {
        check_fields(&owner["args"], &action.parameters, "parameter")?;
        if action.result().is_none() && !owner["result"].is_null() {
            return Err(JsonError::new(format!("`{}` has no result", action.name)));
        }
    }
    Ok(())
}

fn check_fields(json: &Json, known: &[impl AsRef<str>], noun: &str) -> Result<(), JsonError> {
    let is_unknown = |name: &&String| known.iter().all(|known| known.as_ref() != *name);
    match json {
        Json::Null => Ok(()),
        Json::Object(fields) => fields.keys().find(is_unknown).map_or(Ok(()), |name| {
            Err(JsonError::new(format!("this step has no {noun} {name:?}")))
        }),
        _ => Err(JsonError::expected("an object", json)),
    }
}

//! What each kind of file goes through, up to the message that a user would see.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use sennit::explore::{Memory, Options};
use sennit::load::{self, LoadError, Loaded, Request, Suite};
use sennit::logic::Names;
use sennit::machine::Label;
use sennit::model::Action;
use sennit::report::{Exploration, Palette, diagnostic_json, table};
use sennit::tables::check::check;
use sennit::testing::{Connection, Link, Manners};

static ACTIONS: LazyLock<Vec<Action>> = LazyLock::new(|| {
    let source = include_str!("seeds/values.snt");
    load::text("values.snt", source, &Request::default()).unwrap().model.actions
});

fn shown(error: LoadError) -> String {
    for diagnostic in &error.diagnostics {
        assert!(diagnostic_json(diagnostic, &error.sources)["message"].is_string());
    }
    error.to_string()
}

fn brief() -> Options {
    Options {
        time_limit: Some(Duration::from_millis(100)),
        memory_limit: Memory::Unlimited,
        max_states: Some(6),
        threads: 1,
        ..Options::default()
    }
}

/// Also takes a few steps, since the engine trusts whatever a reader lets through.
pub fn machine(path: &Path) -> Result<(), String> {
    let Loaded { model, machine, .. } = load::file(path, &Request::default()).map_err(shown)?;
    let Some(machine) = machine else { return Ok(()) };
    let told = |mistake| model.sources.render(&mistake, false);
    let (exploration, _) = Exploration::of(&model, machine, &brief(), false).map_err(told)?;
    assert!(exploration.text(Palette { colour: false }).contains("state"));
    Ok(())
}

/// Checks them too.
pub fn tables(path: &Path) -> Result<(), String> {
    let checkable = load::tables_to_check(path, &[], &Request::default()).map_err(shown)?;
    for (model, tables) in &checkable.groups {
        for checked in check(model, tables, 2, &|| brief().solver()) {
            assert!(table::text(&checked, Palette { colour: false }).contains("rule"));
        }
    }
    machine(path)
}

/// Evaluates them too, with null for every input.
pub fn decisions(path: &Path) -> Result<(), String> {
    let given = serde_json::Map::new();
    let (model, evaluation) =
        load::decisions(path, &[], &given, &Request::default()).map_err(shown)?;
    evaluation.run(&model, &given, brief().solver()).map_err(|error| error.to_string())?;
    tables(path)
}

/// The first line is a rule's unary tests, and the rest is its output.
pub fn feel(path: &Path) -> Result<(), String> {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    let text = html_escape::encode_text(&text);
    let (tests, output) = text.split_once('\n').unwrap_or((&text, ""));
    let file = format!(
        "<definitions><decision name='D'><decisionTable>\
         <input><inputExpression><text>x</text></inputExpression></input><output/>\
         <rule><inputEntry><text>{tests}</text></inputEntry>\
         <outputEntry><text>{output}</text></outputEntry></rule>\
         </decisionTable></decision></definitions>"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("feel.dmn"), file).unwrap();
    decisions(&folder.path().join("feel.dmn"))
}

pub fn suite(path: &Path) -> Result<(), String> {
    let suite = Suite::open(path, Request::default()).map_err(shown)?;
    suite.batches(|_| true).try_for_each(|batch| batch.map(drop)).map_err(shown)
}

/// A label that can be read is the same once it has been written and read again.
pub fn label(path: &Path) -> Result<(), String> {
    let json = serde_json::from_slice(&std::fs::read(path).unwrap()).map_err(|e| e.to_string())?;
    let label = Label::from_json(&json, &ACTIONS).map_err(|error| error.to_string())?;
    let written = label.to_json(&ACTIONS[label.action.0], &Names::default());
    assert_eq!(Label::from_json(&written, &ACTIONS).unwrap().values, label.values);
    Ok(())
}

/// The file holds what an adapter answers to a reset and two inputs.
pub fn adapter(path: &Path) -> Result<(), String> {
    let input = serde_json::json!({"action": "ask", "args": {}, "result": null});
    let input = Label::from_json(&input, &ACTIONS).unwrap();
    let talk = || {
        let mut link = Connection::spawn(Command::new("cat").arg(path), Manners::default())?;
        link.restart()?;
        (0..2).try_for_each(|_| {
            link.give(&input, &ACTIONS)?;
            link.observe(true, &ACTIONS).map(drop)
        })
    };
    talk().map_err(|error| error.to_string())
}

//! A run as a model file that imports the model which it is a run of.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::suite::{behaviour, check_names};
use super::{SaveError, decode};
use crate::machine::{Label, Status};
use crate::model::{ActionId, Direction, Model};
use crate::syntax::quoted;
use crate::testing::{Argument, Item, Step, Test};

const OPENING: &str = "// A run saved by `sennit simulate`.";

pub struct SavedRun<'a> {
    pub model: &'a Model,
    /// The way to the model's file from the folder of the one that is written.
    pub import: &'a Path,
    /// The text of the behaviour that was run.
    pub machine: String,
    pub defines: &'a [(String, String)],
    pub labels: &'a [Label],
    pub status: &'a Status,
}

impl SavedRun<'_> {
    /// Refuses a file that holds something other than a saved run, such as another model.
    pub fn check_replaceable(path: &Path) -> Result<(), SaveError> {
        let old = if path.is_file() { fs::read(path) } else { Ok(Vec::new()) };
        let is_run = |text: String| text.trim().is_empty() || text.starts_with(OPENING);
        let cause = match old {
            Ok(bytes) if decode(&*bytes).is_ok_and(is_run) => return Ok(()),
            Ok(_) => io::Error::other(
                "it holds something other than a saved run; remove it or choose another name",
            ),
            Err(cause) => cause,
        };
        Err(SaveError::Io { path: path.into(), cause })
    }

    /// Writes the visible steps as a scenario, and a check that replays it.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let SavedRun { model, machine, .. } = self;
        check_names(self.labels.iter().map(|label| &model.actions[label.action.0]))?;
        writeln!(out, "{OPENING}")?;
        for (name, value) in self.defines {
            writeln!(
                out,
                "// Made with -D {:?}, which must be given again.",
                format!("{name}={value}")
            )?;
        }
        let is_model = self.import.extension().is_some_and(|e| e.eq_ignore_ascii_case("snt"));
        let alias = if is_model {
            String::new()
        } else {
            format!(" as {}", quoted(&model.machines[0].name))
        };
        let name = self.unused_name();
        writeln!(out, "import {:?}{alias};\n\nscenario {name} {{", self.import.to_string_lossy())?;
        for label in self.labels {
            let values = label.values.iter().cloned().map(Argument::Value).collect();
            let step = Item::Step(Step { action: label.action, values, guard: None });
            let text = behaviour(&model.actions, &Test(vec![step]));
            match model.actions[label.action.0].direction {
                Direction::Internal => writeln!(out, "  // {}", text.escape_debug())?,
                _ => writeln!(out, "  do {text};")?,
            }
        }
        writeln!(out, "}}")?;
        match self.status {
            Status::Sound => writeln!(out, "\ncheck replay: possible({machine}, {name});"),
            _ => writeln!(out, "\ncheck replay: safe(({}{machine}) || {name});", self.hiding()),
        }
    }

    /// Under `||` a behaviour may name a declared internal action only inside a `hide`.
    fn hiding(&self) -> String {
        let declared = self.model.actions[ActionId::TAU.0 + 1..].iter();
        let internal = declared.filter(|action| action.direction == Direction::Internal);
        let names: Vec<_> = internal.map(|action| quoted(&action.name)).collect();
        if names.is_empty() { String::new() } else { format!("hide {} in ", names.join(", ")) }
    }

    fn unused_name(&self) -> String {
        let Model { actions, machines, .. } = self.model;
        let names = || actions.iter().map(|a| &a.name).chain(machines.iter().map(|m| &m.name));
        let mut name = "Run".to_owned();
        while names().any(|taken| *taken == name) {
            name.push('_');
        }
        name
    }
}

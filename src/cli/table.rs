//! `sennit table`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use sennit::load;
use sennit::machine::Stop;
use sennit::report::{self, Complaint};
use sennit::syntax::code;
use sennit::tables::check::check;
use sennit::tables::dmn::Decided;
use serde_json::{Map, Value as Json};

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Defines;
use super::last_resort;
use super::limits::Limits;
use super::standing::standing;

#[derive(Subcommand)]
pub enum Table {
    /// Find gaps, overlaps, and redundant and unreachable rules
    Check(Check),
    /// Evaluate the decisions of a DMN file
    Eval(Eval),
}

#[derive(Args)]
pub struct Check {
    /// A .dmn, .csv, .xlsx or .md file
    file: PathBuf,
    /// Check only this decision or table; may be repeated
    #[arg(long = "decision", visible_alias = "table", value_name = "NAME")]
    names: Vec<String>,
    /// Report at most this many findings of each kind for a table
    #[arg(long, value_name = "N", default_value = "100")]
    max_findings: NonZeroUsize,
    #[command(flatten)]
    defines: Defines,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Eval {
    /// A .dmn file
    file: PathBuf,
    /// An object with a value for each input, such as '{"Age": 18}'
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = object)]
    input: Map<String, Json>,
    /// Evaluate only this decision; may be repeated
    #[arg(long = "decision", value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    defines: Defines,
    #[command(flatten)]
    limits: Limits,
}

fn object(text: &str) -> Result<Map<String, Json>, String> {
    serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))
}

impl Table {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        match self {
            Table::Check(command) => command.run(console),
            Table::Eval(command) => command.run(console),
        }
    }
}

impl Check {
    fn run(self, console: Console) -> Result<Exit, Failure> {
        let read = |request: &_| load::tables_to_check(&self.file, &self.names, request);
        let load::Checkable { groups, runs, refused } =
            self.limits.load(self.defines.request(), read)?;
        let (options, most, mut all) = (self.limits.options(), self.max_findings.get(), Vec::new());
        last_resort::guard_series(&options, || {
            for (model, tables) in &groups {
                for checked in check(model, tables, most, &|| options.solver()) {
                    let mut so_far = checked.clone();
                    if runs.is_some() {
                        so_far.doubt.get_or_insert("its runs were not searched".into());
                    }
                    standing().tables.push(so_far);
                    all.push(checked);
                }
            }
            if let Some(runs) = runs {
                runs.add_to(&mut all, most, &options);
            }
        });
        all.iter()
            .for_each(|checked| console.text(|palette| report::table::text(checked, palette)));
        let mut json = report::table::json(&all);
        if let Some(refusal) = refused.map(Failure::InFile) {
            console.aside(|palette| refusal.text(palette));
            (json["errors"], json["verdict"]) = (refusal.json()["errors"].take(), "refused".into());
            console.json(|| json);
            return Ok(refusal.exit());
        }
        console.json(|| json);
        Ok(all.iter().map(|checked| checked.verdict().into()).fold(Exit::Success, Exit::max))
    }
}

impl Eval {
    fn run(self, console: Console) -> Result<Exit, Failure> {
        let read = |request: &_| load::decisions(&self.file, &self.names, &self.input, request);
        let (model, evaluation) = self.limits.load(self.defines.request(), read)?;
        let options = self.limits.options();
        let decided =
            last_resort::guard(&options, || evaluation.run(&model, &self.input, options.solver()));
        let decided = decided
            .map_err(|error| Failure::new(code::USAGE, format!("in `--input`: {error}"), ""))?;
        for name in evaluation.missing(&self.input) {
            console.aside(|palette| {
                palette.warning(&format!("`{name}` is not given, and so is null"))
            });
        }
        let (mut results, mut exit) = (Map::new(), Exit::Success);
        for Decided { name, result } in decided {
            let value = match result {
                Ok(value) => value,
                Err(Stop::Fault(fault)) => {
                    let why = fault.message.trim_start_matches("assertion failed: ");
                    let (message, hint) = (format!("`{name}` has no result: {why}"), String::new());
                    console.aside(|palette| {
                        Complaint { code: code::NO_RESULT, message, hint }.text(palette)
                    });
                    exit = Exit::Failed;
                    Json::Null
                }
                Err(stop) => return Err(Failure::Inconclusive(stop.to_string())),
            };
            results.insert(name, value);
        }
        // The text is JSON as well, laid out for people.
        let results = Json::Object(results);
        console.text(|_| format!("{results:#}"));
        console.json(|| results);
        Ok(exit)
    }
}

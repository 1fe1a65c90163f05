//! A model, and what can be asked of it.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use super::machine::starter;
use super::transfer::troubled;
use super::{Error, Fsm, Machine, Report};
use crate::check::Verdict;
use crate::explore::{Generalise, Options};
use crate::fsm::Mealy;
use crate::load::{self, LoadError, Loaded, Request};
use crate::machine::with_stack;
use crate::model::{self, Check, MachineId, Native};
use crate::report::{Answer, Exploration, Palette, TestResult, Testing};
use crate::syntax::Diagnostic;
use crate::testing::{self, Adapter, Settings, Target};

pub(super) const NO_COLOUR: Palette = Palette { colour: false };

type Starter = Arc<dyn Fn() -> Arc<dyn Native> + Send + Sync>;

/// A model's file or text, with its constants, its machines in Rust and the limits of its searches.
///
/// Nothing is read until you ask it something, and each question reads it afresh. Properties and
/// behaviours are written in the model's language, and may use all its names.
#[must_use]
#[derive(Clone)]
pub struct Model {
    path: PathBuf,
    text: Option<String>,
    defines: Vec<(String, String)>,
    machines: Vec<(String, Starter)>,
    options: Options,
}

impl Model {
    /// A `.snt` file, or any file that a model can import.
    pub fn file(path: impl Into<PathBuf>) -> Model {
        let (defines, machines, options) = Default::default();
        Model { path: path.into(), text: None, defines, machines, options }
    }

    /// The text of a `.snt` file. Its imports are relative to the current folder.
    pub fn text(source: impl Into<String>) -> Model {
        Model { text: Some(source.into()), ..Model::file("model.snt") }
    }

    /// Overrides a constant with the text of an expression, as `-D` does.
    pub fn define(mut self, name: &str, value: impl Display) -> Model {
        self.defines.push((name.to_owned(), value.to_string()));
        self
    }

    /// Adds a machine that is written in Rust, by its start state. Behaviours and checks use it
    /// under this name, also those in the model's own text.
    pub fn machine(mut self, name: &str, start: impl Machine) -> Model {
        self.machines.push((name.to_owned(), Arc::new(starter(start))));
        self
    }

    /// Sets the limits of each search.
    pub fn options(self, options: Options) -> Model {
        Model { options, ..self }
    }

    /// Decides a property, such as `safe(Spec ~> Impl)`.
    pub fn check(&self, property: &str) -> Result<Report, Error> {
        let request = Request { property: Some(property.to_owned()), ..self.request() };
        match self.load(&request) {
            Ok(Loaded { model, .. }) => self.decide(&model, &model.checks[0]),
            Err(error) => undecided(error),
        }
    }

    /// Decides the model's own checks in order, or if it has none, that its last machine is safe.
    pub fn check_all(&self) -> Result<Vec<Report>, Error> {
        let Loaded { model, machine, .. } = match self.load(&self.request()) {
            Ok(loaded) => loaded,
            Err(error) => return Ok(vec![undecided(error)?]),
        };
        if !model.checks.is_empty() {
            return model.checks.iter().map(|check| self.decide(&model, check)).collect();
        }
        let nothing = || Error::Model(format!("`{}` has nothing to check", self.path.display()));
        Ok(vec![self.decide(&model, &model.safety(machine.ok_or_else(nothing)?))?])
    }

    /// Explores every state of a behaviour, such as `Shop` or `Shop || Purpose`.
    pub fn explore(&self, behaviour: &str) -> Result<Report, Error> {
        let options = &Options { generalise: Generalise::Never, ..self.options.clone() };
        let explored = self.behaviour(behaviour).and_then(|(ref model, machine)| {
            let (report, _) =
                Exploration::of(model, machine, options, false).map_err(wrong(model))?;
            Ok(Report::new(report.verdict(), report.text(NO_COLOUR), report.json()))
        });
        explored.or_else(undecided)
    }

    /// Tests a system against a behaviour, on the fly. A failure's trace is shrunk.
    ///
    /// The settings say how long that takes, in place of the options' time limit.
    pub fn test(
        &self,
        behaviour: &str,
        system: &mut impl Adapter,
        settings: &Settings,
    ) -> Result<Report, Error> {
        let (model, machine) = &match self.behaviour(behaviour) {
            Ok(loaded) => loaded,
            Err(error) => return undecided(error),
        };
        let (target, started) = (Target::new(model, *machine), Instant::now());
        let options = Options { time_limit: None, ..self.options.clone() };
        let tested = with_stack(|| testing::test(target, system, settings, &options, |_| ()));
        let outcome = &match tested {
            Ok(outcome) => outcome,
            Err(testing::Error::Inconclusive(gap)) => testing::Outcome::untried(gap),
            Err(testing::Error::Model(mistake)) => return undecided(wrong(model)(*mistake)),
            Err(testing::Error::Adapter(error)) => return Err(Error::Adapter(error.to_string())),
        };
        let result =
            &TestResult::new(behaviour, &outcome.verdict, model, outcome.steps, started.elapsed());
        let report = Testing { model, outcome, result, seed: settings.seed, saved: None };
        Ok(Report::new(result.verdict, report.text(NO_COLOUR), report.json()))
    }

    /// Explores a behaviour with finitely many concrete states, in order to find strategies in it.
    pub fn fsm(&self, behaviour: &str) -> Result<Fsm, Error> {
        let (model, machine) = &self.behaviour(behaviour)?;
        let clock = &mut self.options.solver().clock;
        with_stack(|| Mealy::of(model, *machine, &self.options, clock)).map(Fsm).map_err(troubled)
    }

    fn decide(&self, model: &model::Model, check: &Check) -> Result<Report, Error> {
        let report = crate::check::check(model, check, &self.options).map_err(wrong(model))?;
        let answer = Answer { model, check, report, shows_invariant: false };
        Ok(Report::new(answer.report.verdict, answer.text(NO_COLOUR), answer.json()))
    }

    fn request(&self) -> Request {
        let natives = self.machines.iter().map(|(name, start)| (name.clone(), start())).collect();
        let limits = Some(self.options.limits());
        let defines = self.defines.clone();
        Request { defines, natives, limits, is_from_rust: true, ..Request::default() }
    }

    fn behaviour(&self, behaviour: &str) -> Result<(model::Model, MachineId), LoadError> {
        let request = Request { behaviour: Some(behaviour.to_owned()), ..self.request() };
        let Loaded { model, machine, .. } = self.load(&request)?;
        Ok((model, machine.expect("a behaviour was asked for")))
    }

    fn load(&self, request: &Request) -> Result<Loaded, LoadError> {
        match &self.text {
            Some(text) => load::text(&self.path.to_string_lossy(), text, request),
            None => load::file(&self.path, request),
        }
    }
}

/// For a mistake in a model that only running it could show.
fn wrong(model: &model::Model) -> impl Fn(Diagnostic) -> LoadError {
    |mistake| LoadError { diagnostics: vec![mistake], sources: model.sources.clone() }
}

/// A constant that outruns its budget is no mistake, but leaves the question open.
fn undecided(error: LoadError) -> Result<Report, Error> {
    let Some(reason) = error.doubt() else { return Err(error.into()) };
    let json = json!({"verdict": "inconclusive", "reason": reason, "trace": []});
    Ok(Report::new(Verdict::Inconclusive, error.to_string(), json))
}

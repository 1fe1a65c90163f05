//! `sennit check`.

use clap::Args;
use sennit::explore::{Generalise, Options};
use sennit::load::{Loaded, Request};
use sennit::model::{self, Model};
use sennit::report::{self, Answer};
use sennit::syntax::code;

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::Input;
use super::limits::Limits;
use super::page::Page;
use super::progress;
use super::standing::standing;

#[derive(Args)]
#[command(mut_arg("html", |html| html.short('o')))]
pub struct Check {
    #[command(flatten)]
    input: Input,
    /// The checks to run [default: all; with -m or if there are none, that the machine is safe]
    #[arg(value_name = "NAME", conflicts_with = "machine")]
    names: Vec<String>,
    /// Check this property instead, such as 'deadlock_free(Server)'
    #[arg(long, value_name = "PROPERTY", conflicts_with_all = ["names", "machine"])]
    that: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

/// How checks are decided and shown.
#[derive(Args)]
pub struct Settings {
    /// Print the invariant behind each verdict that is proved for all values
    #[arg(long)]
    invariant: bool,
    /// Only search: look for no invariant when the search does not close
    #[arg(long, conflicts_with = "invariant")]
    exact: bool,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    pub limits: Limits,
}

impl Check {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let request = Request { property: self.that.clone(), ..self.input.request() };
        let Loaded { model, machine, .. } =
            self.settings.limits.load(request, |request| self.input.read(request))?;
        let checks = if !self.names.is_empty() {
            self.names.iter().map(|name| self.named(name, &model)).collect::<Result<_, _>>()?
        } else if self.input.machine.is_some() || model.checks.is_empty() {
            vec![model.safety(machine.ok_or_else(|| self.input.no_machine())?)]
        } else {
            model.checks.clone()
        };
        run_all(&model, &checks, &self.settings, console)
    }

    fn named(&self, name: &str, model: &Model) -> Result<model::Check, Failure> {
        model.checks.iter().find(|check| check.name == name).cloned().ok_or_else(|| {
            let message = format!("`{}` has no check `{name}`", self.input.file.display());
            let names: Vec<&str> = model.checks.iter().map(|check| &*check.name).collect();
            let hint = match names[..] {
                [] => "it has no checks; give a property with `--that`".to_owned(),
                _ => format!("its checks are {}", names.join(", ")),
            };
            Failure::new(code::USAGE, message, hint)
        })
    }
}

/// Decides each check within limits of its own, and reports it as soon as it is decided.
pub fn run_all(
    model: &Model,
    checks: &[model::Check],
    settings: &Settings,
    console: Console,
) -> Result<Exit, Failure> {
    let Settings { invariant, exact, page, limits } = settings;
    page.check(model)?;
    let generalise = if *exact { Generalise::Never } else { Generalise::OnGrowth };
    let (options, mut answers) = (Options { generalise, ..limits.options() }, Vec::new());
    standing().checks = checks.iter().map(|check| check.name.clone()).collect();
    for check in checks {
        let decide = |options: &_| sennit::check::check(model, check, options);
        let report = progress::watch(&check.name, &options, decide)
            .map_err(|mistake| Failure::in_model(model, mistake))?;
        let answer = Answer { model, check, report, shows_invariant: *invariant };
        console.text(|palette| answer.text(palette));
        let (json, mut standing) = (console.json.then(|| answer.json()), standing());
        standing.decided.extend(json);
        standing.exit = standing.exit.max(answer.report.verdict.into());
        answers.push(answer);
    }
    if answers.len() > 1 {
        console.text(|_| report::tally(&answers));
    }
    page.write(console, || answers.iter().map(|answer| answer.illustrate(&options)).collect())?;
    console
        .json(|| serde_json::json!({"checks": Vec::from_iter(answers.iter().map(Answer::json))}));
    Ok(answers.iter().map(|answer| answer.report.verdict.into()).fold(Exit::Success, Exit::max))
}

//! Carrying out what is typed.

use std::ops::ControlFlow;
use std::path::Path;

use indexmap::IndexSet;
use sennit::formats::{SavedRun, write_whole};
use sennit::load;
use sennit::logic::Names;
use sennit::machine::{Label, Status};
use sennit::model::{ActionId, Model};
use sennit::report::{Palette, Simulation, count};
use sennit::simulate::{Menu, Offer};
use sennit::syntax::{code, quoted};
use sennit::testing;
use serde_json::{Value as Json, json};

use super::order::{HELP, Order};
use super::prompt::Completions;
use crate::cli::console::Console;
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::{Input, check_output};

pub struct Session<'a> {
    input: &'a Input,
    simulation: Simulation<'a>,
    console: Console,
    /// Whether a person is typing, who sees a mistake and goes on.
    is_typed: bool,
    /// What numbers refer to: the latest list.
    menu: Menu,
    /// Whether a script's last label fitted several steps, so that a number has to follow.
    is_choosing: bool,
    /// For JSON, each command with its answer.
    transcript: Vec<Json>,
    /// The worst that has happened to a script.
    worst: Exit,
}

impl<'a> Session<'a> {
    pub fn new(
        input: &'a Input,
        simulation: Simulation<'a>,
        console: Console,
        is_typed: bool,
    ) -> Self {
        let (menu, transcript) = (Menu::default(), Vec::new());
        Session {
            input,
            simulation,
            console,
            is_typed,
            menu,
            is_choosing: false,
            transcript,
            worst: Exit::Success,
        }
    }

    pub fn say(&mut self, text: impl FnOnce(Palette) -> String) {
        self.tell(|_, palette| text(palette));
    }

    /// With `--json`, a person still has to see the answers.
    fn tell(&mut self, text: impl FnOnce(&mut Self, Palette) -> String) {
        let console = self.console;
        if !console.json {
            return console.text(|palette| text(self, palette));
        }
        let text = text(self, Palette::default());
        if self.is_typed {
            console.aside(|_| text.clone());
        }
        if let Some(Json::Array(lines)) = self.transcript.last_mut().map(|last| &mut last["answer"])
        {
            lines.extend(text.lines().map(Json::from));
        }
    }

    pub fn hear(&mut self, line: &str) -> ControlFlow<()> {
        let line = line.trim_start_matches('\u{feff}').trim().trim_end_matches(';');
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            return ControlFlow::Continue(());
        }
        let order = Order::parse(line, &self.simulation.model.actions);
        self.end_choice(matches!(order, Ok(Order::Number(_))));
        if !self.is_typed {
            self.console.text(|palette| format!("> {}", palette.strong(line)));
        }
        self.transcript.extend(self.console.json.then(|| json!({"command": line, "answer": []})));
        match order {
            Ok(Order::Quit) => return ControlFlow::Break(()),
            Ok(order) => self.obey(order),
            Err(message) => self.complain(&mistake(message, "`help` lists the commands")),
        }
        ControlFlow::Continue(())
    }

    /// A script must not lose a step unnoticed.
    fn end_choice(&mut self, is_made: bool) {
        if std::mem::take(&mut self.is_choosing) && !is_made {
            let message = "several steps fit the last label, so none was taken".to_owned();
            self.complain(&mistake(message, "put a step's number on the line after it"));
        }
    }

    pub fn obey(&mut self, order: Order) {
        self.simulation.simulator.wind_clock();
        self.carry_out(order).unwrap_or_else(|failure| self.complain(&failure));
    }

    fn complain(&mut self, failure: &Failure) {
        self.worst = self.worst.max(failure.exit());
        self.console.aside(|palette| failure.text(palette));
        self.transcript.last_mut().into_iter().for_each(|last| last["failure"] = failure.json());
    }

    fn carry_out(&mut self, order: Order) -> Result<(), Failure> {
        match order {
            Order::Number(number) => {
                let offer = number.checked_sub(1).and_then(|index| self.menu.offers.get(index));
                let hint = "`steps` lists them";
                let offer =
                    offer.ok_or_else(|| mistake(format!("there is no step {number}"), hint))?;
                self.take(offer.clone())?;
            }
            Order::Label(text) => self.follow(self.label(text)?)?,
            Order::Steps(label) => {
                let label = label.map(|text| self.label(text)).transpose()?;
                let simulator = &mut self.simulation.simulator;
                let menu = if label.is_some() {
                    simulator.offers(label.as_ref())
                } else {
                    simulator.menu()
                };
                self.show_menu(menu);
            }
            Order::Why(Some(text)) => self.explain(self.label(text)?),
            Order::Why(None) => self.explain_all(),
            Order::Random(steps) => self.wander(steps)?,
            Order::Undo(steps) => self.undo(steps)?,
            Order::Reset => {
                self.simulation.simulator.reset().map_err(self.failure())?;
                self.show_state();
            }
            Order::State => self.tell(|own, palette| own.simulation.state(true, palette)),
            Order::Trace => self.tell(|own, palette| own.simulation.trace(palette)),
            Order::Save(path) => self.save(Path::new(path))?,
            Order::Help => self.say(|_| HELP.to_owned()),
            Order::Quit => {}
        }
        Ok(())
    }

    fn failure(&self) -> impl Fn(testing::Error) -> Failure + use<'a> {
        let model = self.simulation.model;
        move |error| Failure::in_testing(model, error)
    }

    /// A label may have the `?` or `!` that pictures put before it.
    fn label(&self, text: &str) -> Result<Label, Failure> {
        let Session { input, simulation, .. } = self;
        let text = text.trim_start_matches(['?', '!']);
        let name = text.trim_start_matches('`');
        if !simulation.model.actions.iter().any(|action| name.starts_with(&action.name)) {
            let message = format!("`{text}` is neither a command nor an action");
            return Err(mistake(message, "`help` lists the commands, and `steps` the labels"));
        }
        load::label(text, simulation.model, &input.file, &input.request()).map_err(|error| {
            let first = &error.diagnostics[0];
            Failure::new(first.code, &first.message, &first.hint)
        })
    }

    fn follow(&mut self, label: Label) -> Result<(), Failure> {
        let menu = self.simulation.simulator.offers(Some(&label));
        match &menu.offers[..] {
            [] => {
                let exit = if menu.trouble.is_some() { Exit::Inconclusive } else { Exit::Failed };
                self.worst = self.worst.max(exit);
                self.explain(label);
            }
            [only] => self.take(only.clone())?,
            _ => {
                self.say(|_| "Several steps fit; choose one by its number.".to_owned());
                self.show_menu(menu);
                self.is_choosing = !self.is_typed;
            }
        }
        Ok(())
    }

    fn take(&mut self, offer: Offer) -> Result<(), Failure> {
        let before = self.simulation.simulator.len();
        self.simulation.simulator.take(&offer).map_err(self.failure())?;
        self.show_steps(before);
        Ok(())
    }

    fn wander(&mut self, steps: usize) -> Result<(), Failure> {
        let simulator = &mut self.simulation.simulator;
        let (before, mut outcome) = (simulator.len(), Ok(true));
        while simulator.len() - before < steps && matches!(outcome, Ok(true)) {
            outcome = simulator.take_any();
        }
        simulator.wind_clock();
        self.show_steps(before);
        outcome.map(drop).map_err(self.failure())
    }

    fn undo(&mut self, steps: usize) -> Result<(), Failure> {
        let simulator = &mut self.simulation.simulator;
        match (0..steps).take_while(|_| simulator.undo()).count() {
            0 => return Err(mistake("there is no step to undo".to_owned(), "")),
            undone => self.say(|_| format!("took back {}", count(undone as u64, "step"))),
        }
        self.show_state();
        Ok(())
    }

    fn explain(&mut self, label: Label) {
        let explanation = self.simulation.simulator.explain(label);
        self.tell(|own, palette| own.simulation.why(&explanation, palette));
    }

    /// Each action that the machine may take, or that one of its rules is for.
    fn explain_all(&mut self) {
        let actions = &self.simulation.model.actions;
        for action in (0..actions.len()).map(ActionId) {
            let explanation = self.simulation.simulator.explain(Label::any(action, actions));
            let outline = self.simulation.simulator.system.machine.outline();
            let is_named = outline.signature.contains(action) || !explanation.obstacles.is_empty();
            if is_named && action > ActionId::QUIET || !explanation.menu.offers.is_empty() {
                self.tell(|own, palette| own.simulation.why(&explanation, palette));
            }
        }
    }

    fn show_steps(&mut self, before: usize) {
        if self.simulation.simulator.len() > before {
            self.tell(|own, palette| own.simulation.taken(before, palette).join("\n"));
        }
        self.show_state();
    }

    pub fn show_state(&mut self) {
        self.tell(|own, palette| own.simulation.state(false, palette));
        let menu = self.simulation.simulator.menu();
        self.show_menu(menu);
    }

    fn show_menu(&mut self, menu: Menu) {
        self.menu = menu;
        self.tell(|own, palette| own.simulation.menu(&own.menu, palette));
    }

    pub fn completions(&self) -> Completions {
        let actions = &self.simulation.model.actions;
        let text = |label: &Label| {
            let mut action = actions[label.action.0].clone();
            action.name = quoted(&action.name).into_owned();
            action.types.truncate(action.parameters.len());
            let arguments = &label.values[..action.types.len()];
            match arguments.iter().all(|value| value.is_concrete() && !value.has_nothing()) {
                true => label.text(&action, &Names::for_source()),
                false => format!("{}(", action.name),
            }
        };
        let labels = self.menu.offers.iter().filter_map(|offer| offer.label.as_ref());
        Completions {
            enabled: labels.map(text).collect::<IndexSet<_>>().into_iter().collect(),
            actions: actions.iter().map(|action| quoted(&action.name).into_owned()).collect(),
        }
    }

    pub fn save(&mut self, path: &Path) -> Result<(), Failure> {
        let (Simulation { model, simulator, .. }, input) = (&self.simulation, self.input);
        check_destination(path, model)?;
        let labels: Vec<Label> = simulator.steps().map(|step| step.label).collect();
        write_whole(path, |out| {
            let folder = std::path::absolute(path)?.with_file_name(".").canonicalize()?;
            let file = input.file.canonicalize()?;
            let run = SavedRun {
                model,
                import: &pathdiff::diff_paths(&file, folder).unwrap_or(file),
                machine: match input.machine {
                    Some(_) => simulator.system.name.clone(),
                    None => quoted(&simulator.system.name).into_owned(),
                },
                defines: &input.request().defines,
                labels: &labels,
                status: simulator.status().unwrap_or(&Status::Sound),
            };
            run.write(out)
        })?;
        self.say(|_| format!("saved {} as {}", count(labels.len() as u64, "step"), path.display()));
        Ok(())
    }

    pub fn finish(mut self, seed: u64) -> Exit {
        self.end_choice(false);
        let last = Exit::from(self.simulation.verdict());
        let exit = if self.is_typed { last } else { last.max(self.worst) };
        self.simulation.simulator.wind_clock();
        self.console.json(|| {
            let mut json = self.simulation.json();
            json["seed"] = json!(seed);
            json["commands"] = json!(self.transcript);
            json
        });
        exit
    }
}

pub fn check_destination(path: &Path, model: &Model) -> Result<(), Failure> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("snt")) {
        let message =
            format!("cannot write {}: a scenario's name must end in .snt", path.display());
        return Err(Failure::new(code::UNWRITABLE, message, ""));
    }
    check_output(path, model)?;
    Ok(SavedRun::check_replaceable(path)?)
}

fn mistake(message: String, hint: &str) -> Failure {
    Failure::new(code::USAGE, message, hint)
}

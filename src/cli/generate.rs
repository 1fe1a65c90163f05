//! `sennit generate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use sennit::formats::suite::{self, Size};
use sennit::fsm;
use sennit::logic::Clock;
use sennit::report::Generation;
use sennit::report::fsm::{Promise, Written};
use sennit::syntax::code;
use sennit::testing::{self, Finite, Recipe, Target, Test, Transfers};

use super::console::Console;
use super::exit::{Exit, Failure};
use super::input::check_output;
use super::last_resort;
use super::limits::Limits;
use super::steering::Steering;

const RANDOM_TESTS: usize = 100;

#[derive(Clone, Copy)]
enum Method {
    Cover,
    Exhaustive,
    Random,
    Transfer,
    Plan(fsm::Method),
}

#[rustfmt::skip]
const METHODS: [(&str, Method, &str); 11] = [
    ("cover", Method::Cover, "Every step, rule branch and requirement, with boundary values"),
    ("exhaustive", Method::Exhaustive, "Every run, up to --max-depth steps"),
    ("random", Method::Random, "Random runs"),
    ("transfer", Method::Transfer, "Finite-state: every input in each state that can be reached whatever the system answers"),
    ("tour", Method::Plan(fsm::Method::Tour), "Finite-state: the shortest tour of all transitions"),
    ("ds", Method::Plan(fsm::Method::Ds), "Finite-state, complete: with a distinguishing sequence"),
    ("uio", Method::Plan(fsm::Method::Uio), "Finite-state, complete: with UIO sequences"),
    ("w", Method::Plan(fsm::Method::W), "Finite-state, complete: with a characterising set"),
    ("wp", Method::Plan(fsm::Method::Wp), "Finite-state, complete: with the parts of a characterising set"),
    ("hsi", Method::Plan(fsm::Method::Hsi), "Finite-state, complete: with harmonised state identifiers"),
    ("complete", Method::Plan(fsm::Method::Complete), "Finite-state, complete: the smallest"),
];

fn method() -> impl TypedValueParser<Value = Method> {
    let names = METHODS.map(|(name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names)
        .map(|name| METHODS.iter().find(|row| row.0 == name).expect("a listed name").1)
}

#[derive(Args)]
pub struct Generate {
    #[command(flatten)]
    steering: Steering,
    /// Write the suite to this .snt or .json file
    #[arg(short, long, value_name = "SUITE")]
    output: PathBuf,
    #[arg(long, value_parser = method(), default_value = "cover")]
    method: Method,
    /// For the complete methods: how many more states than the minimal machine a system may have
    #[arg(long, value_name = "K", default_value = "0")]
    extra_states: usize,
    /// For `cover`: make a few long tours instead of short tests
    #[arg(long)]
    tours: bool,
    /// For `random`: how many tests to make [default: 100]
    #[arg(long, value_name = "N")]
    tests: Option<NonZeroUsize>,
    /// The steps after which a short or random test heads for an accepting state [default: 20]
    #[arg(long, value_name = "N")]
    length: Option<NonZeroUsize>,
    #[command(flatten)]
    limits: Limits,
}

impl Generate {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        self.check_options()?;
        let loaded = self.limits.load(self.steering.request(), |r| self.steering.input.read(r))?;
        let target = self.steering.target(&loaded)?;
        check_output(&self.output, target.model)?;
        suite::check_replaceable(&self.output)?;
        let method = match self.method {
            Method::Cover => testing::Method::Cover { tours: self.tours },
            Method::Exhaustive => testing::Method::Exhaustive,
            Method::Random => {
                testing::Method::Random { tests: self.tests.map_or(RANDOM_TESTS, usize::from) }
            }
            Method::Transfer => return self.transfer(target, console),
            Method::Plan(method) => return self.plan(target, method, console),
        };
        self.unfold(target, method, console)
    }

    /// Refuses an option that the method would ignore.
    fn check_options(&self) -> Result<(), Failure> {
        let Generate { method, steering, .. } = self;
        let is_finite = matches!(method, Method::Transfer | Method::Plan(_));
        let has_length = matches!(method, Method::Cover | Method::Random);
        let (option, hint) = if self.extra_states > 0 && !matches!(method, Method::Plan(_)) {
            ("--extra-states", "use `--method complete`")
        } else if self.tours && !matches!(method, Method::Cover) {
            ("--tours", "use `--method cover`")
        } else if self.tests.is_some() && !matches!(method, Method::Random) {
            ("--tests", "use `--method random`")
        } else if self.length.is_some() && !has_length {
            ("--length", "use `--method cover` or `--method random`")
        } else if steering.combine.get() > 1 && is_finite {
            ("--combine", "it gives every input with each of its values anyway")
        } else if steering.purpose.is_some() && is_finite {
            ("--purpose", "it tests the whole machine; slice that with `-m 'Model || Purpose'`")
        } else {
            return Ok(());
        };
        Err(Failure::new(code::USAGE, format!("this method does not take `{option}`"), hint))
    }

    fn plan(&self, target: Target, method: fsm::Method, console: Console) -> Result<Exit, Failure> {
        let (mealy, mut clock) = super::fsm::load(target.model, target.machine, &self.limits)?;
        let suite = fsm::Recipe::new(method, self.extra_states).suite(&mealy, &mut clock)?;
        let finite = Finite::new(&suite.machine, &target.model.actions);
        self.write(target, finite.tests(&suite), Promise::Planned(&suite), clock, console)
    }

    fn transfer(&self, target: Target, console: Console) -> Result<Exit, Failure> {
        let (mealy, mut clock) = super::fsm::load(target.model, target.machine, &self.limits)?;
        let mealy = mealy.reachable();
        let Transfers { tests, avoidable } =
            Finite::new(&mealy, &target.model.actions).transfers(&mut clock)?;
        self.write(target, tests, Promise::Transfers(&mealy, &avoidable), clock, console)
    }

    fn write(
        &self,
        target: Target,
        tests: impl IntoIterator<Item = Test>,
        promise: Promise,
        mut clock: Clock,
        console: Console,
    ) -> Result<Exit, Failure> {
        let in_time = tests.into_iter().zip(0..).map(|(test, done)| match clock.remaining() {
            Ok(_) => Ok(test),
            Err(doubt) => Err(Failure::Inconclusive(promise.unfinished(&doubt, done))),
        });
        let size = suite::try_save(&self.output, &target.model.actions, in_time)?;
        let written = Written { promise, size, file: &self.output.to_string_lossy() };
        console.text(|_| written.text());
        console.json(|| written.json());
        Ok(Exit::Success)
    }

    fn unfold(
        &self,
        target: Target,
        method: testing::Method,
        console: Console,
    ) -> Result<Exit, Failure> {
        let (model, seed) = (target.model, self.steering.seed.draw());
        let recipe = Recipe {
            method,
            seed,
            length: self.length.map_or(Recipe::default().length, usize::from),
            strength: self.steering.combine.get(),
        };
        let options = &self.limits.options();
        let generated = last_resort::guard(options, || testing::generate(target, &recipe, options));
        let mut generated = generated.map_err(|error| Failure::in_testing(model, error))?;
        let (tests, file) = (std::mem::take(&mut generated.tests), &self.output.to_string_lossy());
        let sources = &model.sources;
        let mut report =
            Generation { generated: &generated, size: Size::default(), seed, file, sources };
        if tests.is_empty() {
            let message = "the suite is empty: no run with a step ends in an accepting state";
            return Err(match &generated.gap {
                Some(gap) => Failure::Inconclusive(format!("no test was made: {}", gap.reason)),
                None => Failure::new(code::NO_TESTS, message, report.details().join("; ")),
            });
        }
        report.size = suite::save(&self.output, &model.actions, tests)?;
        console.text(|palette| report.text(palette));
        console.json(|| report.json());
        Ok(report.verdict().into())
    }
}

//! Test suites from a model.

mod cover;
mod runs;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexSet;

use super::Target;
use super::coverage::Coverage;
use super::draft::{Draft, MOST_FORKS, Piece};
use super::fork::Position;
use super::goals::Goals;
use super::online::Settings;
use super::picker::Picker;
use super::plan::Plan;
use super::route::Route;
use super::scout::{CUT_SHORT, Reach, Scout};
use super::session::Failure;
use super::spec::{Error, Result, Spec};
use super::suite::Test;
use super::tracker::{Followed, Tracker};
use super::writer::{Aim, Promise, Writer};
use crate::explore::{Gap, Options, State};
use crate::fsm::Finding;
use crate::machine::{Point, Status};
use crate::syntax::{Diagnostic, code};

/// How far a model is explored unless the options say otherwise.
const STATES: usize = 10_000;
const DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every step, rule, branch, requirement, boundary and sample value.
    Cover {
        tours: bool,
    },
    /// Every run, up to [`Options::max_depth`] steps.
    Exhaustive,
    Random {
        tests: usize,
    },
    /// Trees whose branches never meet: every run of a finite model, and a cover of any other.
    Unfolding,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub method: Method,
    pub seed: u64,
    /// The steps after which a short or random test heads for an accepting state.
    pub length: usize,
    /// Sample values are combined for each so many of an input's parameters.
    pub strength: usize,
}

impl Default for Recipe {
    fn default() -> Recipe {
        Recipe { method: Method::Cover { tours: false }, seed: 0, length: 20, strength: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Unreachable,
    OutsidePurpose,
    /// It is passed only on the way into this error.
    Error(String),
    Bound,
    /// No test that passes it could be brought to an accepting state.
    NoEnd,
    /// The search for it, or the making of tests, was cut short.
    Limit,
    /// The method does not aim at it.
    Chance,
    /// It is covered, but only if the system's choices go a certain way.
    Choice,
}

/// How many steps the explored graph has, and how many of them the tests take.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub all: usize,
    /// If the system's choices go their way.
    pub taken: usize,
    /// Whatever it chooses.
    pub sure: usize,
}

#[derive(Clone, Debug)]
pub struct Generated {
    pub tests: Vec<Test>,
    /// What the main lines of the tests pass.
    pub coverage: Coverage,
    /// The points that a run of the suite is not sure to pass.
    pub unsure: HashMap<Point, Reason>,
    /// For `cover`.
    pub steps: Option<Steps>,
    /// Whether the explored graph is only a part of the model's.
    pub is_partial: bool,
    /// Why the suite falls short of what the method promises.
    pub gap: Option<Gap>,
}

/// Makes tests that end in accepting states. There may be none.
pub fn generate(target: Target, recipe: &Recipe, options: &Options) -> Result<Generated> {
    let (spec, purpose) = target.specs(options, None)?;
    let mut coverage = Coverage::new(target.model, target.machine, &spec.system);
    let start = start(&spec, options, &mut coverage)?;
    let mut writer = Writer::new(Scout::new(&spec, options.solver()), Picker::new(recipe.seed));
    writer.joins = recipe.method != Method::Unfolding;
    let mut scout = Scout::new(purpose.as_ref().unwrap_or(&spec), options.solver());
    let root = self::start(scout.spec, options, &mut Coverage::default())?;
    let reach = Reach {
        states: options.max_states.map_or(STATES, |most| most as usize),
        depth: options.max_depth.map_or(DEPTH, |most| most as usize),
        may_race: true,
        deadline: None,
    };
    let passed = coverage.points.keys().filter(|point| !coverage.is_missed(point));
    let mut generator = Generator {
        sure_points: passed.copied().collect(),
        sure_goals: HashSet::new(),
        root: scout.depart(&root),
        scout,
        has_purpose: purpose.is_some(),
        writer,
        start: Position::start(start),
        recipe,
        reach,
        tests: IndexSet::default(),
        coverage,
        ending_limit: None,
    };
    let (mut goals, mut abandoned) = (None, Vec::new());
    let made = generator.make(options, &mut goals, &mut abandoned);
    let gap = match made {
        Ok(()) => generator.scout.gap.take(),
        Err(Error::Inconclusive(gap)) => Some(gap),
        Err(error) => return Err(error),
    };
    Ok(generator.conclude(goals.as_ref(), &abandoned, gap))
}

/// A test that takes a system along a failure's trace, and expects of it what the model does.
pub fn record(target: Target, failure: &Failure, options: &Options) -> Result<Test> {
    let time = Settings::default().time_to_look();
    let (spec, _) = Target { purpose: None, ..target }.specs(options, Some(time))?;
    let mut draft = Draft::new(Position::start(start(&spec, options, &mut Coverage::default())?));
    let mut writer = Writer::new(Scout::new(&spec, options.solver()), Picker::new(0));
    let labels = failure.trace.iter().cloned().collect();
    let plan = Plan { labels, races: failure.races, first: u32::MAX, atoms: vec![] };
    writer.follow(&mut draft, plan, Aim::Failure)?;
    Ok(draft.finish().test)
}

fn start(spec: &Spec, options: &Options, coverage: &mut Coverage) -> Result<State> {
    let mut tracker = Tracker::new(spec, options.solver());
    let (message, span) = match tracker.reset()? {
        Followed::Faulted(fault) => {
            (format!("it starts in an error state: {}", fault.message), fault.span)
        }
        Followed::Beyond => ("it starts beyond its bounds".to_owned(), spec.system.span),
        _ if tracker.is_cut() => {
            ("it may be beyond its bounds before any step is seen".to_owned(), spec.system.span)
        }
        _ => {
            coverage.hit(tracker.points());
            return Ok(tracker.state());
        }
    };
    let message = format!("`{}` has no tests, because {message}", spec.system.name);
    Err(Diagnostic::new(code::NO_TESTS, span, message, "").into())
}

struct Generator<'a> {
    /// Looks into the model within its purpose, from `root`.
    scout: Scout<'a>,
    root: (Route, State),
    has_purpose: bool,
    /// Follows the model alone, from `start`.
    writer: Writer<'a>,
    start: Position,
    recipe: &'a Recipe,
    reach: Reach,
    tests: IndexSet<Test, DefaultHashBuilder>,
    coverage: Coverage,
    /// What some test passes on all its branches.
    sure_points: HashSet<Point>,
    sure_goals: HashSet<usize>,
    /// A limit that has kept a test from finding its end.
    ending_limit: Option<String>,
}

/// A test that can end.
struct Ending {
    draft: Draft,
    /// The way from there to an accepting state.
    way_out: Route,
}

impl Generator<'_> {
    fn make(
        &mut self,
        options: &Options,
        goals: &mut Option<Goals>,
        abandoned: &mut Vec<usize>,
    ) -> Result {
        let method = self.recipe.method;
        let tours = match method {
            Method::Random { tests } => return self.sample(tests),
            Method::Exhaustive => return self.exhaust(options.max_depth),
            Method::Unfolding if !self.is_endless()? => return self.exhaust(None),
            Method::Unfolding => false,
            Method::Cover { tours } => tours,
        };
        let found = self.explore(options)?;
        self.cover(goals.insert(found), tours, options, abandoned)
    }

    /// How far a test looks for its end.
    fn ending_reach(&self) -> Reach {
        let states = self.reach.states;
        Reach { states: states.min(states.max(STATES) / 3), ..self.reach }
    }

    /// The way to an end if there is one, with a note of any limit.
    fn noting_limit(&mut self, way_out: Finding<Route>) -> Option<Route> {
        if let Finding::Unknown(limit) = &way_out {
            self.ending_limit = Some(limit.clone());
        }
        way_out.found()
    }

    /// Adds a plan's steps to a draft, if the model has them and the test has room.
    fn follow(&mut self, draft: &mut Draft, plan: Plan, aim: Aim) -> Result<Option<Promise>> {
        let promise = self.writer.follow(draft, plan, aim)?;
        if promise.is_none() && draft.forks >= MOST_FORKS {
            self.ending_limit = Some(format!("a test would branch more than {MOST_FORKS} times"));
        }
        Ok(promise)
    }

    /// The draft after a plan, if the model has that and can then end.
    fn extend(&mut self, draft: &Draft, plan: Plan, aim: Aim) -> Result<Option<(Ending, Promise)>> {
        let mut draft = draft.clone();
        let Some(promise) = self.follow(&mut draft, plan, aim)? else { return Ok(None) };
        let way_out = self.writer.way_out(&draft, self.ending_reach())?;
        Ok(self.noting_limit(way_out).map(|way_out| (Ending { draft, way_out }, promise)))
    }

    fn complete(&mut self, Ending { mut draft, way_out }: Ending) -> Result<bool> {
        if self.follow(&mut draft, way_out.plan, Aim::Steps)?.is_none() {
            return Ok(false);
        }
        self.writer.close(&mut draft)?;
        let points: Vec<Vec<Point>> = draft.points().map(<[_]>::to_vec).collect();
        let Piece { test, sure } = draft.finish();
        self.sure_points.extend(sure);
        if !test.0.is_empty() && self.tests.insert(test) {
            points.iter().for_each(|points| self.coverage.hit(points));
        }
        Ok(true)
    }

    /// Makes a test of a route from the root, which goes on to fulfil the purpose and to end.
    fn fulfil(&mut self, route: &Route, state: &State) -> Result<Option<Promise>> {
        let route = self.scout.finish(route, state, self.ending_reach())?;
        let Some(route) = self.noting_limit(route) else { return Ok(None) };
        let Some((ending, promise)) =
            self.extend(&Draft::new(self.start.clone()), route.plan, Aim::Steps)?
        else {
            return Ok(None);
        };
        Ok(self.complete(ending)?.then_some(promise))
    }

    /// Adds random moves to a route, each action as likely as any other.
    fn wander(
        &mut self,
        mut route: Route,
        mut state: State,
        steps: usize,
    ) -> Result<(Route, State)> {
        for _ in 0..steps {
            let (mut moves, random) = (self.scout.moves(&state)?, &mut self.writer.picker.random);
            moves.retain(|(step, _)| !step.races);
            let actions: IndexSet<_> = moves.iter().map(|(step, _)| step.label.action).collect();
            let Some(action) = random.choice(actions) else { break };
            moves.retain(|(step, _)| step.label.action == action);
            let (step, target) = moves.swap_remove(random.usize(..moves.len()));
            route.push(&step);
            state = target;
        }
        Ok((route, state))
    }

    fn conclude(
        self,
        goals: Option<&Goals>,
        abandoned: &[usize],
        mut gap: Option<Gap>,
    ) -> Generated {
        let is_partial = goals.is_some_and(|goals| goals.game.tree.is_cut);
        let steps = || goals.into_iter().flat_map(|goals| &goals.game.steps);
        let explored: HashSet<&Point> = steps().flat_map(|step| &step.points).collect();
        let reason = |point: &Point| match self.scout.dead_ends.get(point) {
            _ if !self.coverage.is_missed(point) => Reason::Choice,
            _ if gap.is_some() => Reason::Limit,
            _ if goals.is_none() => Reason::Chance,
            _ if explored.contains(point) && self.ending_limit.is_some() => Reason::Limit,
            _ if explored.contains(point) => Reason::NoEnd,
            _ if is_partial => Reason::Limit,
            Some(Status::Error(fault)) => Reason::Error(fault.message.clone()),
            Some(_) => Reason::Bound,
            None if self.has_purpose => Reason::OutsidePurpose,
            None if self.scout.has_met_bound() => Reason::Bound,
            None => Reason::Unreachable,
        };
        let is_unsure = |p: &&Point| self.coverage.is_missed(p) || !self.sure_points.contains(*p);
        let unsure = self.coverage.points.keys().filter(is_unsure);
        let unsure: HashMap<_, _> = unsure.map(|point| (*point, reason(point))).collect();
        if unsure.values().any(|reason| *reason == Reason::Limit)
            || self.tests.is_empty() && self.ending_limit.is_some()
        {
            let reason = self.ending_limit.unwrap_or(CUT_SHORT.to_owned());
            gap.get_or_insert(Gap { reason, site: None });
        }
        let steps = goals.map(|goals| {
            let all = steps().count();
            let lost = (0..all).filter(|goal| goals.is_open(*goal)).count()
                + abandoned
                    .iter()
                    .filter(|goal| **goal < all && !self.sure_goals.contains(*goal))
                    .count();
            let sure = self.sure_goals.iter().filter(|goal| **goal < all).count();
            Steps { all, taken: all - lost, sure }
        });
        let tests = self.tests.into_iter().collect();
        Generated { tests, coverage: self.coverage, unsure, steps, is_partial, gap }
    }
}

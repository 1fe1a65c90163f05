//! Chooses the inputs of on-the-fly tests: toward open goals while there are any, else at random.

use std::time::Instant;

use super::coverage::Coverage;
use super::game::Course;
use super::goals::{Goals, Way};
use super::online::Settings;
use super::picker::Picker;
use super::plan::Plan;
use super::scout::{Reach, Scout};
use super::spec::Result;
use super::tracker::Tracker;
use crate::explore::Options;
use crate::machine::{Label, Want};
use crate::model::ActionId;

/// How far it looks: before the first test, and from the middle of a test.
const FAR: Reach = Reach { states: 2000, depth: 200, may_race: true, deadline: None };
const NEAR: Reach = Reach { states: 32, depth: 8, may_race: false, deadline: None };
/// After so many inputs it stops looking for near goals, so that long random runs get their turn.
const MOST_SEARCHES: usize = 2000;
/// How often one goal is planned for again after the system has gone another way.
const MOST_DETOURS: usize = 16;

pub struct Guide<'a> {
    pub picker: Picker,
    pub plan: Plan,
    /// How to go on to the plan's goal if the system leaves the plan, and how often that was done.
    course: Option<(Course, usize)>,
    scout: Scout<'a>,
    goals: Option<Goals>,
    /// The goals that tests start with, the last first.
    urgent: Vec<usize>,
    /// A plan that fulfils the purpose, if there is one.
    pub fulfilment: Option<Plan>,
    /// For each input, a want of it alone.
    inputs: Vec<Want>,
    searches: usize,
    /// Whether no goal was near when it last looked in this test.
    is_lost: bool,
}

impl<'a> Guide<'a> {
    /// The tracker is at its start.
    pub fn new(
        tracker: &Tracker<'a>,
        has_purpose: bool,
        settings: &Settings,
        options: &Options,
    ) -> Result<Self> {
        let spec = tracker.spec;
        let mut guide = Guide {
            picker: Picker::new(settings.shard.seed(settings.seed)),
            plan: Plan::default(),
            course: None,
            scout: Scout::new(spec, options.solver()),
            goals: None,
            urgent: Vec::new(),
            fulfilment: None,
            inputs: spec
                .inputs
                .iter()
                .map(|&input| Want::Any([input].into_iter().collect()))
                .collect(),
            searches: 0,
            is_lost: false,
        };
        guide.picker.is_uniform = settings.is_uniform;
        let deadline = || Instant::now().checked_add(settings.time_to_look());
        let (route, start) = guide.scout.depart(&tracker.state());
        if has_purpose {
            let route =
                guide.scout.finish(&route, &start, Reach { deadline: deadline(), ..FAR })?;
            guide.fulfilment = route.found().map(|route| route.plan);
        }
        if !settings.is_uniform {
            let reach = Reach { deadline: deadline(), ..FAR };
            let goals = Goals::new(&mut guide.scout, start, reach, settings.strength)?;
            guide.aim_at(goals, settings);
        }
        Ok(guide)
    }

    fn aim_at(&mut self, mut goals: Goals, settings: &Settings) {
        let all = 0..goals.goals.len();
        all.clone().filter(|goal| !settings.shard.has(*goal)).for_each(|goal| goals.claim(goal));
        self.urgent = all.filter(|goal| goals.is_urgent(*goal)).collect();
        self.picker.notable = std::mem::take(&mut goals.notable);
        self.goals = Some(goals);
    }

    pub fn reset(&mut self) {
        self.picker.seen.clear();
        (self.plan, self.course, self.is_lost) = (Plan::default(), None, false);
    }

    /// Plans the start of a test, and says whether that is for an urgent goal.
    pub fn begin(&mut self, coverage: &Coverage) -> Result<bool> {
        let (Some(goals), random) = (&mut self.goals, &mut self.picker.random) else {
            return Ok(false);
        };
        if let Some(plan) =
            self.fulfilment.as_ref().filter(|_| goals.claims() == 0 || random.u8(..4) == 0)
        {
            self.plan = plan.clone();
            return Ok(false);
        }
        self.urgent.retain(|goal| goals.is_open(*goal));
        let urgent = self.urgent.pop();
        let goal = urgent.or_else(|| goals.first_open().filter(|_| random.bool())).or_else(|| {
            // The system may have gone another way when a goal had its turn.
            let draws: Vec<usize> =
                (0..8).filter_map(|_| random.choice(0..goals.goals.len())).collect();
            let is_missed =
                |goal: &&usize| goals.step(**goal).points.iter().any(|p| coverage.is_missed(p));
            draws.iter().find(is_missed).or(draws.first().filter(|_| random.bool())).copied()
        });
        if let Some(goal) = goal {
            let (way, _) = goals.way_to(goal, &mut self.scout)?;
            self.take(way);
        }
        Ok(urgent.is_some())
    }

    fn take(&mut self, Way { route, course }: Way) {
        (self.plan, self.course) = (route.plan, course.map(|course| (course, 0)));
    }

    /// Whether the system has led it off the way to a goal that it may still reach.
    pub fn is_on_detour(&self) -> bool {
        self.course.as_ref().is_some_and(|(_, detours)| *detours > 0 || self.plan.labels.is_empty())
    }

    /// Where there is no plan, plans anew for a goal that the system evaded, or else for a near one.
    pub fn look_ahead(&mut self, tracker: &Tracker, deadline: Option<Instant>) -> Result {
        if let Some(goals) = &self.goals
            && let Some((course, detours)) = self.course.take()
            && detours < MOST_DETOURS
            && let Some(route) = goals.game.route(&course, &tracker.state(), &mut self.scout)?
        {
            (self.plan, self.course) = (route.plan, Some((course, detours + 1)));
        }
        let is_idle = self.plan.labels.is_empty() && !self.is_lost && self.searches < MOST_SEARCHES;
        if let Some(goals) = self.goals.as_mut().filter(|_| is_idle) {
            let way =
                goals.way_on(&mut self.scout, &tracker.state(), Reach { deadline, ..NEAR })?;
            self.searches += usize::from(goals.first_open().is_some());
            match way {
                Some(way) => self.take(way),
                None => self.is_lost = true,
            }
        }
        Ok(())
    }

    /// Whether the plan's next step is the system's.
    pub fn awaits(&self) -> bool {
        self.plan.labels.front().is_some_and(|next| !self.scout.spec.is_input(next))
    }

    /// The plan's next input, or else one at random.
    pub fn input(&mut self, tracker: &mut Tracker) -> Result<Option<Label>> {
        let spec = tracker.spec;
        let choose = |picker: &mut Picker, plan: &mut Plan, tracker: &mut Tracker| {
            picker.choose(plan, spec.given_types(&plan.labels[0]), &mut tracker.cx.solver).map(Some)
        };
        if self.plan.labels.front().is_some_and(|next| spec.is_input(next)) {
            return choose(&mut self.picker, &mut self.plan, tracker);
        }
        self.plan.labels.clear();
        for left in (1..=self.inputs.len()).rev() {
            self.inputs.swap(self.picker.random.usize(..left), left - 1);
            if let Some(mut plan) =
                tracker.offer(&self.inputs[left - 1], &mut self.picker.random)?
            {
                return choose(&mut self.picker, &mut plan, tracker);
            }
        }
        Ok(None)
    }

    /// Takes note of a step, and drops the plan if that had another.
    pub fn pass(&mut self, label: &Label) {
        self.picker.remember(label);
        if !self.plan.pass(label, &[], &mut self.scout.cx.solver) {
            self.plan.labels.clear();
        } else if self.plan.labels.is_empty() {
            self.course = None;
        }
    }

    /// Takes note of a silence that changed nothing.
    pub fn pass_silence(&mut self) {
        if self.plan.labels.front().is_some_and(|next| next.action == ActionId::QUIET) {
            self.pass(&Label::bare(ActionId::QUIET));
        }
    }
}

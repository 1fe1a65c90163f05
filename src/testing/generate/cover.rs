//! The method `cover`: tests for goals, until none is open.

use std::time::Instant;

use super::{DEPTH, Ending, Generator};
use crate::explore::Options;
use crate::testing::draft::{Draft, MOST_FORKS};
use crate::testing::goals::{Demand, Goals, Way};
use crate::testing::scout::{CUT_SHORT, Reach};
use crate::testing::spec::Result;
use crate::testing::writer::{Aim, Promise};

/// Of a model that is too large to explore, so many steps are covered, and one of each kind, unless
/// the options set the size of the search. A step of a symbolic state costs more.
const THOROUGH_STEPS: usize = 20_000;
const THOROUGH_SYMBOLIC_STEPS: usize = 4000;
/// How far a test looks for its next goal, in short tests and in tours.
const NEAR: [(usize, usize); 2] = [(40, 8), (4000, DEPTH)];
/// How many random steps follow the last goal of a test, to show the state that it left. A
/// symbolic state stands for many, and so takes more steps to show.
const TAIL: usize = 4;
const SYMBOLIC_TAIL: usize = 16;

impl Generator<'_> {
    pub(super) fn explore(&mut self, options: &Options) -> Result<Goals> {
        let deadline = options.time_limit.and_then(|time| Instant::now().checked_add(time / 3));
        let reach = Reach { deadline, ..self.reach };
        let mut goals =
            Goals::new(&mut self.scout, self.root.1.clone(), reach, self.recipe.strength)?;
        self.writer.picker.notable = std::mem::take(&mut goals.notable);
        Ok(goals)
    }

    pub(super) fn cover(
        &mut self,
        goals: &mut Goals,
        tours: bool,
        options: &Options,
        abandoned: &mut Vec<usize>,
    ) -> Result {
        let mut hopeless = true;
        for state in &goals.game.tree.states {
            hopeless = hopeless && self.scout.acceptance(state, false)?.is_none();
        }
        self.ending_limit = (hopeless && goals.game.tree.is_cut).then(|| CUT_SHORT.to_owned());
        let thorough = match &goals.game.tree {
            tree if !tree.is_cut || options.max_states.is_some() => usize::MAX,
            tree if tree.is_symbolic() => THOROUGH_SYMBOLIC_STEPS,
            _ => THOROUGH_STEPS,
        };
        for goal in 0..goals.goals.len() {
            let is_step = matches!(goals.goals[goal].demand, Demand::Step);
            let is_far = goal >= thorough && is_step;
            if hopeless || is_far && !goals.is_urgent(goal) {
                goals.claim(goal);
                abandoned.push(goal);
            }
        }
        // A deep goal takes shallow ones along. Beyond a short test's length, nothing else does.
        let is_deep = |step: &usize| !tours && goals.game.depth(*step) >= self.recipe.length;
        let deep = (0..goals.game.steps.len()).filter(|step| goals.is_open(*step)).filter(is_deep);
        let urgent = (0..goals.goals.len()).filter(|goal| goals.is_urgent(*goal));
        let mut first: Vec<usize> = deep.chain(urgent).collect();
        while let Some(goal) = first.pop().or_else(|| goals.first_open()) {
            let claims = goals.claims();
            if goals.is_open(goal) && !self.test_for(goal, goals, tours)? {
                goals.release(claims);
                goals.claim(goal);
                abandoned.push(goal);
            }
        }
        Ok(())
    }

    /// Makes a test for a goal and for those that lie on from it, if it can end.
    fn test_for(&mut self, goal: usize, goals: &mut Goals, tours: bool) -> Result<bool> {
        let (way, source) = goals.way_to(goal, &mut self.scout)?;
        let races = way.route.plan.races;
        if self.has_purpose {
            let last = goals.game.real_move(goals.goals[goal].step, &source, &mut self.scout)?;
            let Some((_, target)) = last else { return Ok(false) };
            let Some(Promise { steps, .. }) = self.fulfil(&way.route, &target)? else {
                return Ok(false);
            };
            self.sure_goals
                .extend(way.route.met.iter().filter(|(at, _)| *at < steps).map(|met| met.1));
            return Ok(true);
        }
        let mut sure = Vec::new();
        let Some(mut ending) = self.go(&Draft::new(self.start.clone()), way, goals, &mut sure)?
        else {
            return Ok(false);
        };
        let (states, depth) = NEAR[usize::from(tours)];
        let states = states.min(goals.game.tree.weight.max(NEAR[0].0));
        let near = Reach { states, depth, may_race: false, deadline: None };
        // What comes after a fork is run only if the system goes that way.
        let has_room = |draft: &Draft| match tours {
            true => draft.forks < MOST_FORKS / 2,
            false => draft.forks == 0 && draft.len() < self.recipe.length,
        };
        while !races && has_room(&ending.draft) {
            let claims = goals.claims();
            let Some(way) = goals.way_on(&mut self.scout, &ending.draft.at.state, near)? else {
                break;
            };
            let Some(longer) = self.go(&ending.draft, way, goals, &mut sure)? else {
                goals.release(claims);
                break;
            };
            ending = longer;
        }
        let (route, state) = self.scout.depart(&ending.draft.at.state);
        let steps = if goals.game.tree.is_symbolic() { SYMBOLIC_TAIL } else { TAIL };
        let (tail, _) = self.wander(route, state, steps)?;
        let longer = self.extend(&ending.draft, tail.plan, Aim::Steps)?;
        let is_made = self.complete(longer.map_or(ending, |(longer, _)| longer))?;
        self.sure_goals.extend(sure.into_iter().filter(|_| is_made));
        Ok(is_made)
    }

    /// Extends a draft along a way, and adds to `sure` the goals that every run then meets.
    fn go(
        &mut self,
        draft: &Draft,
        Way { route, course }: Way,
        goals: &Goals,
        sure: &mut Vec<usize>,
    ) -> Result<Option<Ending>> {
        let aim = course.as_ref().map_or(Aim::Steps, |course| Aim::Goal(&goals.game, course));
        let len = route.plan.labels.len();
        let Some((ending, promise)) = self.extend(draft, route.plan, aim)? else { return Ok(None) };
        let is_sure =
            |at| draft.forks == 0 && (at < promise.steps || at + 1 == len && promise.has_last);
        sure.extend(route.met.into_iter().filter(|(at, _)| is_sure(*at)).map(|(_, goal)| goal));
        Ok(Some(ending))
    }
}

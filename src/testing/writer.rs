//! Writes a plan out as a test, with a branch for everything that the system may do instead.

use super::draft::{Draft, MOST_FORKS, Piece};
use super::fork::{Branch, Fork, Position};
use super::game::{Course, Game};
use super::picker::Picker;
use super::plan::{Plan, leaves};
use super::route::Route;
use super::scout::{Reach, Scout};
use super::spec::Result;
use super::suite::Item;
use crate::fsm::Finding;
use crate::machine::{Label, Point};
use crate::model::ActionId;

/// How far a side branch looks for an accepting state.
const SIDE_REACH: Reach = Reach { states: 256, depth: 32, may_race: false, deadline: None };
/// How many side branches of one test may go on, and how deep those that only wind down may nest.
const MOST_SIDE_BRANCHES: usize = 200;
const MOST_NESTED: usize = 3;
/// How many forks may lie between branches that part and their meeting again.
const MOST_JOINED: usize = 64;

/// What a plan is for, which says what becomes of a branch that leaves it.
#[derive(Clone, Copy)]
pub enum Aim<'g> {
    /// Only its own steps. A side branch goes on to an accepting state.
    Steps,
    /// Its last step. A side branch heads for that too, if it is sure to get there.
    Goal(&'g Game, &'g Course),
    /// To show a failure again. A side branch has gone astray, and a value that the system chose
    /// stands for its next choice.
    Failure,
}

/// What every run of a test does of a plan, once it is at the plan's start.
#[derive(Clone, Copy)]
pub struct Promise {
    /// How many of the first steps it takes.
    pub steps: usize,
    /// Whether it takes the last step, on one branch or another.
    pub has_last: bool,
}

/// What else may happen at a step of the main line.
enum Taken {
    Only,
    /// Other branches that meet it again.
    Joined,
    /// Side branches, and whether they all reach the goal.
    Forked(bool),
}

/// Branches that meet again.
struct Joint {
    piece: Piece,
    points: Vec<Point>,
    end: Position,
}

pub struct Writer<'a> {
    pub scout: Scout<'a>,
    pub picker: Picker,
    /// Whether branches that meet again share what follows. If not, a test is a tree.
    pub joins: bool,
    side_branches: usize,
    /// How many branches that wind down it is inside.
    nesting: usize,
}

impl<'a> Writer<'a> {
    pub fn new(scout: Scout<'a>, picker: Picker) -> Writer<'a> {
        Writer { scout, picker, joins: true, side_branches: 0, nesting: 0 }
    }

    fn fork(&mut self, at: &Position, input: Option<&Label>) -> Result<Fork> {
        Fork::at(self.scout.spec, &mut self.scout.cx, at, input)
    }

    /// Adds a plan's steps to a draft, if the model has them all.
    pub fn follow(
        &mut self,
        draft: &mut Draft,
        mut plan: Plan,
        aim: Aim,
    ) -> Result<Option<Promise>> {
        if draft.len() == 0 {
            self.side_branches = 0;
        }
        let (all, mut promise) = (plan.labels.len(), Promise { steps: 0, has_last: true });
        while let left @ 1.. = plan.labels.len() {
            if draft.at.is_end || draft.forks >= MOST_FORKS {
                if let Aim::Failure = aim {
                    draft.end_with(vec![Item::Astray.into()]);
                }
                return Ok(None);
            }
            match self.step(draft, &mut plan, aim)? {
                None => return Ok(None),
                Some(Taken::Only) if promise.steps == all - left => {
                    promise.steps = all - plan.labels.len();
                }
                Some(Taken::Only) => {}
                Some(Taken::Joined) => promise.has_last &= !plan.labels.is_empty(),
                Some(Taken::Forked(arrive)) => promise.has_last &= arrive,
            }
        }
        Ok(Some(promise))
    }

    fn step(&mut self, draft: &mut Draft, plan: &mut Plan, aim: Aim) -> Result<Option<Taken>> {
        let (mut fork, mut others) = self.next_fork(draft, plan)?;
        if let Aim::Failure = aim {
            others = others.into_iter().map(astray).collect();
        }
        if self.joins
            && !plan.races
            && others.is_empty()
            && fork.branches.len() > 1
            && let Some(joint) = self.join(&draft.at, &fork, &mut { MOST_JOINED })?
        {
            draft.push(joint.piece, others, joint.points);
            draft.at = joint.end;
            plan.labels.pop_front();
            while plan.labels.pop_front_if(|next| !self.scout.spec.is_input(next)).is_some() {}
            return Ok(Some(Taken::Joined));
        }
        let (planned, solver) = (plan.labels[0].clone(), &mut self.scout.cx.solver);
        if matches!(aim, Aim::Failure) && plan.labels.len() == 1 {
            // Whatever the model allows in the place of a failure's last step shows that it is gone.
            let end = |branch: Branch| match plan.allows(&branch.atoms, solver) {
                true => Piece::leaf(branch),
                false => astray(Piece::leaf(branch)),
            };
            draft.end_with(fork.branches.into_iter().map(end).chain(others).collect());
            return Ok(None);
        }
        let main = fork.branches.iter().position(|b| plan.pass(&b.label, &b.atoms, solver));
        let main = main.map(|main| fork.branches.remove(main));
        // A branch beside the last step has already missed it.
        let side_aim = if plan.labels.is_empty() { Aim::Steps } else { aim };
        let mut arrive = others.is_empty();
        for (at, branch) in fork.branches.into_iter().enumerate() {
            let (piece, arrives) = self.side_branch(draft, branch, side_aim)?;
            others.insert(at, piece);
            arrive &= arrives;
        }
        let Some(main) = main else {
            draft.end_with(others);
            return Ok(None);
        };
        if let Aim::Failure = aim {
            carry(plan, &planned, &main.label);
        }
        self.picker.seen.clone_from(&draft.seen);
        self.picker.remember(&main.label);
        draft.seen.clone_from(&self.picker.seen);
        let taken = if others.is_empty() { Taken::Only } else { Taken::Forked(arrive) };
        let points = main.points.clone();
        draft.at = main.target.clone();
        draft.push(Piece::leaf(main), others, points);
        Ok(Some(taken))
    }

    /// The fork for the plan's next step. For an input, also the ways in which the test may end
    /// instead: an output gets ahead of it, or the system need not take it.
    fn next_fork(&mut self, draft: &mut Draft, plan: &mut Plan) -> Result<(Fork, Vec<Piece>)> {
        let spec = self.scout.spec;
        let mut observations = self.fork(&draft.at, None)?;
        let is_idle = |branch: &mut Branch| {
            let action = branch.label.action;
            self.joins
                && ![ActionId::QUIET, plan.labels[0].action].contains(&action)
                && branch.target.state == draft.at.state
        };
        let idle: Vec<_> = observations.branches.extract_if(.., is_idle).map(|b| b.step).collect();
        if !idle.is_empty() {
            draft.push(Item::Idle(idle).into(), Vec::new(), Vec::new());
        }
        if !spec.is_input(&plan.labels[0]) {
            return Ok((observations, Vec::new()));
        }
        let types = spec.given_types(&plan.labels[0]);
        self.picker.seen.clone_from(&draft.seen);
        let input = self.picker.choose(plan, types, &mut self.scout.cx.solver)?;
        let fork = self.fork(&draft.at, Some(&input))?;
        let mut others = Vec::new();
        if observations.has_output() {
            others.extend(observations.branches.into_iter().map(Piece::leaf));
        }
        others.extend(fork.is_optional.then(Piece::default));
        Ok((fork, others))
    }

    /// The branches, each followed until no output is due, if they all end in the same state.
    fn join(&mut self, from: &Position, fork: &Fork, budget: &mut usize) -> Result<Option<Joint>> {
        let (mut pieces, mut points, mut meeting) = (Vec::new(), Vec::new(), None);
        for branch @ Branch { target, .. } in &fork.branches {
            if *budget == 0 || target.is_end || target.state.constraint != from.state.constraint {
                return Ok(None);
            }
            *budget -= 1;
            points.extend(&branch.points);
            let (mut piece, mut end) = (Piece::leaf(branch.clone()), target.state.clone());
            let next = self.fork(target, None)?;
            if next.has_output() {
                let Some(rest) = self.join(target, &next, budget)? else { return Ok(None) };
                points.extend(rest.points);
                (piece, end) = (piece.then(rest.piece), rest.end.state);
            }
            if *meeting.get_or_insert_with(|| end.clone()) != end {
                return Ok(None);
            }
            pieces.push(piece);
        }
        // Names that a branch binds end with it.
        Ok(meeting.map(|end| Joint {
            piece: Piece::choice(pieces),
            points,
            end: from.with_state(end),
        }))
    }

    /// A branch off the main line, which goes on while there is room, and whether it is sure to
    /// reach the goal.
    fn side_branch(&mut self, main: &Draft, branch: Branch, aim: Aim) -> Result<(Piece, bool)> {
        self.side_branches += 1;
        if let Aim::Failure = aim {
            return Ok((astray(Piece::leaf(branch)), false));
        }
        let (mut draft, mut arrives) = (main.beside(branch), false);
        if draft.at.is_end || self.side_branches > MOST_SIDE_BRANCHES {
            return Ok((draft.finish(), false));
        }
        if let Aim::Goal(game, course) = aim
            && let (_, state) = self.scout.depart(&draft.at.state)
            && game.is_sure(course, &state, &mut self.scout.cx.solver)
            && let Some(route) = game.route(course, &draft.at.state, &mut self.scout)?
        {
            arrives = self.follow(&mut draft, route.plan, aim)?.is_some_and(|it| it.has_last);
        }
        if self.nesting < MOST_NESTED
            && let Finding::Found(route) = self.way_out(&draft, SIDE_REACH)?
        {
            self.nesting += 1;
            self.follow(&mut draft, route.plan, Aim::Steps)?;
            self.nesting -= 1;
            self.close(&mut draft)?;
        }
        Ok((draft.finish(), arrives))
    }

    /// A route from the end of a draft to an accepting state.
    pub fn way_out(&mut self, draft: &Draft, reach: Reach) -> Result<Finding<Route>> {
        if draft.at.is_end {
            return Ok(Finding::Absent);
        }
        let (route, state) = self.scout.depart(&draft.at.state);
        self.scout.finish(&route, &state, reach)
    }

    /// Ends a draft by checking that the system is quiet, where it may be.
    pub fn close(&mut self, draft: &mut Draft) -> Result {
        let is_checked =
            matches!(draft.last(), Some(Item::Step(step)) if step.action == ActionId::QUIET);
        if self.scout.spec.has_outputs() && !draft.at.is_end && !is_checked {
            let Fork { branches, .. } = self.fork(&draft.at, None)?;
            if branches.iter().any(|branch| branch.label.action == ActionId::QUIET) {
                draft.end_with(branches.into_iter().map(Piece::leaf).collect());
            }
        }
        Ok(())
    }
}

fn astray(piece: Piece) -> Piece {
    piece.then(Item::Astray.into())
}

/// Wherever the rest of a trace has a value that the system chose, puts the name bound to it.
fn carry(trace: &mut Plan, actual: &Label, pattern: &Label) {
    let [actual, pattern] = [actual, pattern].map(|label| leaves(&label.values));
    let pairs = actual.iter().zip(&pattern).filter(|_| actual.len() == pattern.len());
    for (constant, term) in pairs.filter(|(a, b)| a.is_concrete() && !b.is_concrete()) {
        for value in trace.labels.iter_mut().flat_map(|label| &mut label.values) {
            *value = value.map_leaves(&mut |leaf| (leaf == constant).then(|| term.clone()));
        }
    }
}

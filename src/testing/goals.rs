//! What is worth testing: each step of a model's state graph, both sides of each comparison on the
//! way, and the sample values of each input.

use hashbrown::{HashMap, HashSet};

use super::demands::{aliases, boundaries, probes, twins};
use super::game::{Course, Game};
use super::picker;
use super::plan::{Plan, leaves, meet};
use super::route::{Move, Route};
use super::scout::{Reach, Scout};
use super::spec::Result;
use crate::explore::State;
use crate::logic::{Atom, Solver, Value};
use crate::machine::{Label, Point};
use crate::model::ActionId;

/// The first goals are the game's steps, in their order.
pub struct Goal {
    /// A step on which it can be met.
    pub step: usize,
    pub demand: Demand,
}

pub enum Demand {
    Step,
    /// That one of the step's comparisons only just holds, or that two arguments are the same.
    Boundary(Atom),
    /// That an input has these values, on this step or any other of its rules.
    Probe(Label),
}

/// How to meet a goal.
pub struct Way {
    pub route: Route,
    /// How to go on if the system leaves the route, unless it cannot.
    pub course: Option<Course>,
}

/// An action and the rules that a step of it fires.
type Rules = (ActionId, Vec<Point>);

pub struct Goals {
    pub game: Game,
    pub goals: Vec<Goal>,
    /// The constants that the model compares with.
    pub notable: Vec<Value>,
    /// For each step, whether none before it has the same action, points and equal arguments.
    is_first: Vec<bool>,
    probes: HashMap<Rules, Vec<usize>>,
    is_open: Vec<bool>,
    /// The goals that plans have been made for, in that order.
    claimed: Vec<usize>,
    /// No goal before this one is open.
    cursor: usize,
}

impl Goals {
    /// Explores from the start. Sample values are combined for each `strength` parameters.
    pub fn new(scout: &mut Scout, start: State, reach: Reach, strength: usize) -> Result<Goals> {
        let game = Game::explore(scout, start, reach)?;
        let atoms = game.steps.iter().flat_map(|step| &step.atoms);
        let strings = game.steps.iter().flat_map(|step| leaves(&step.label.values));
        let strings = strings.filter(|leaf| matches!(leaf, Value::Str(_)));
        let notable: indexmap::IndexSet<_> =
            atoms.flat_map(picker::constants).chain(strings).collect();
        let mut kinds = HashSet::new();
        let spec = scout.spec;
        let is_first = game.steps.iter().map(move |Move { label, points, .. }| {
            let same = twins(spec.action(label)).map(|(a, b)| label.values[a] == label.values[b]);
            kinds.insert((label.action, points, same.collect::<Vec<_>>()))
        });
        let mut goals = Goals {
            goals: (0..game.steps.len()).map(|step| Goal { step, demand: Demand::Step }).collect(),
            notable: notable.into_iter().collect(),
            is_first: is_first.collect(),
            game,
            probes: HashMap::new(),
            is_open: Vec::new(),
            claimed: Vec::new(),
            cursor: 0,
        };
        goals.add_demands(scout, reach, strength)?;
        goals.is_open = vec![true; goals.goals.len()];
        Ok(goals)
    }

    /// Gives each boundary and probe to the first step on which it can be met.
    fn add_demands(&mut self, scout: &mut Scout, reach: Reach, strength: usize) -> Result {
        let (mut placed, mut unplaced) = (HashSet::new(), HashMap::new());
        let (spec, solver) = (scout.spec, &mut scout.cx.solver);
        for (step, found) in self.game.steps.iter().enumerate() {
            if reach.is_late() && !self.is_first[step] {
                continue;
            }
            solver.clock.remaining()?;
            let source = &self.game.source(step).constraint;
            let (known, own) = (&source.atoms, source.variables);
            let plan = Plan::of_step(found.label.clone(), [&known[..], &found.atoms].concat());
            let shape: Vec<Value> =
                found.label.values.iter().map(|v| v.shape(&mut vec![])).collect();
            let is_ours = |atom: &&Atom| !atom.has_variable(&mut |var| found.chooses(var, own));
            let edges = found.atoms.iter().filter(is_ours).flat_map(boundaries);
            let same = aliases(&found.label, spec.action(&found.label));
            for (index, atom) in edges.chain(same).enumerate() {
                let key = (
                    found.label.action,
                    shape.clone(),
                    found.points.clone(),
                    found.atoms.len(),
                    index,
                );
                if !placed.contains(&key) && plan.allows(std::slice::from_ref(&atom), solver) {
                    placed.insert(key);
                    self.goals.push(Goal { step, demand: Demand::Boundary(atom) });
                }
            }
            if spec.is_input(&found.label) {
                let all = || probes(&found.label, spec.action(&found.label), strength);
                let left: &mut Vec<Label> = unplaced.entry(rules(found)).or_insert_with(all);
                for probe in left.extract_if(.., |probe| admits(&plan, probe, solver)) {
                    self.probes.entry(rules(found)).or_default().push(self.goals.len());
                    self.goals.push(Goal { step, demand: Demand::Probe(probe) });
                }
            }
        }
        Ok(())
    }

    /// Whether a goal is a boundary, or the first step of its kind.
    pub fn is_urgent(&self, goal: usize) -> bool {
        matches!(self.goals[goal].demand, Demand::Boundary(_))
            || self.is_first.get(goal) == Some(&true)
    }

    pub fn step(&self, goal: usize) -> &Move {
        &self.game.steps[self.goals[goal].step]
    }

    pub fn claim(&mut self, goal: usize) {
        if std::mem::take(&mut self.is_open[goal]) {
            self.claimed.push(goal);
        }
    }

    pub fn claims(&self) -> usize {
        self.claimed.len()
    }

    /// Opens again all but the first so many goals that were claimed.
    pub fn release(&mut self, claims: usize) {
        for goal in self.claimed.drain(claims..) {
            self.is_open[goal] = true;
            self.cursor = self.cursor.min(goal);
        }
    }

    pub fn is_open(&self, goal: usize) -> bool {
        self.is_open[goal]
    }

    pub fn first_open(&mut self) -> Option<usize> {
        self.cursor += self.is_open[self.cursor..].iter().take_while(|open| !**open).count();
        (self.cursor < self.goals.len()).then_some(self.cursor)
    }

    /// A way from the start that meets a goal, and the source of its last step. It claims the goal,
    /// and the steps before it as far as the system has no choice.
    pub fn way_to(&mut self, goal: usize, scout: &mut Scout) -> Result<(Way, State)> {
        let Goal { step, demand } = &self.goals[goal];
        let mut walk = self.game.shortest_walk(*step);
        let course = self.game.course(*step, walk.path.iter().map(|(step, _)| *step));
        if let Some(course) = &course
            && let Some(surer) = self.game.walk(course, &self.game.tree.states[0], scout)?
            // A boundary speaks of the variables of its own state.
            && (!matches!(demand, Demand::Boundary(_)) || surer.last_source == *self.game.source(*step))
        {
            walk = surer;
        }
        let path = walk.path;
        let (mut route, solver) = (Route::new(Vec::new(), Vec::new()), &mut scout.cx.solver);
        for (at, (_, step)) in path.iter().enumerate() {
            if let (Demand::Boundary(atom), true) = (demand, at + 1 == path.len()) {
                route.demand(&[&step.atoms[..], std::slice::from_ref(atom)].concat(), solver);
            }
            route.push(step);
        }
        if let Demand::Probe(probe) = demand {
            route.probe(path.len() - 1, probe, solver);
        }
        let forced = path.iter().map(|(step, _)| *step).take_while(|s| self.game.is_forced(*s));
        route.met.extend(forced.enumerate().chain([(path.len() - 1, goal)]));
        route.met.iter().for_each(|(_, goal)| self.claim(*goal));
        self.add_probes(&mut route, path.iter().map(|(_, step)| step), solver);
        Ok((Way { route, course }, walk.last_source))
    }

    /// A way from a state to the nearest open goal, which it claims.
    pub fn way_on(&mut self, scout: &mut Scout, from: &State, reach: Reach) -> Result<Option<Way>> {
        if self.first_open().is_none() {
            return Ok(None);
        }
        let (mut route, root) = scout.depart(from);
        let (tree, found) = scout.search(root, reach, &mut |scout, tree, id, moves| {
            let best = self.best(&tree.states[id], moves, &mut scout.cx.solver);
            Ok(best.map(|(last, met)| (id, last.clone(), met)))
        })?;
        let Some((id, last, mut met)) = found else { return Ok(None) };
        let mut path: Vec<Move> = Vec::new();
        let mut steps = Vec::new();
        for ((source, _), step) in tree.path(id) {
            steps.extend(self.game.steps_like(&tree.states[*source], step, &mut scout.cx.solver));
            path.push(step.clone());
        }
        path.push(last);
        let course =
            met.first().and_then(|&aim| self.game.course(aim, steps.into_iter().chain([aim])));
        if let Some(course) = course.as_ref().filter(|_| id > 0)
            && let Some(walk) = self.game.walk(course, &tree.states[0], scout)?
        {
            path = walk.path.into_iter().map(|(_, step)| step).collect();
            met.truncate(1);
        }
        path.iter().for_each(|step| route.push(step));
        let claims = self.claims();
        route.met.extend(met.iter().map(|goal| (path.len() - 1, *goal)));
        met.into_iter().for_each(|goal| self.claim(goal));
        self.add_probes(&mut route, path.iter(), &mut scout.cx.solver);
        Ok((self.claims() > claims).then_some(Way { route, course }))
    }

    /// The move that is worth most, and the open steps that it is. Actions take turns.
    fn best<'m>(
        &self,
        state: &State,
        moves: &'m [(Move, State)],
        solver: &mut Solver,
    ) -> Option<(&'m Move, Vec<usize>)> {
        let sources = self.game.tree.covering(state, solver);
        let (before, after) = moves.split_at(self.claims() % moves.len().max(1));
        let moves = after.iter().chain(before).map(|(step, _)| step);
        let met = |step: &Move| {
            let is_same = |goal: &usize| self.is_open[*goal] && self.step(*goal).is_like(step);
            sources.iter().filter_map(|s| self.game.steps_of(*s).find(is_same)).collect::<Vec<_>>()
        };
        let mut has_probe = |step: &&Move| {
            let atoms = [&state.constraint.atoms[..], &step.atoms].concat();
            let plan = Plan::of_step(step.label.clone(), atoms);
            self.open_probes(step).any(|(_, probe)| admits(&plan, probe, solver))
        };
        (moves.clone().map(|step| (step, met(step))).find(|(_, met)| !met.is_empty()))
            .or_else(|| moves.clone().find(&mut has_probe).map(|step| (step, Vec::new())))
    }

    fn open_probes(&self, step: &Move) -> impl Iterator<Item = (usize, &Label)> + use<'_> {
        let goals = self.probes.get(&rules(step)).into_iter().flatten();
        goals.filter_map(|&goal| match &self.goals[goal].demand {
            Demand::Probe(probe) if self.is_open[goal] => Some((goal, probe)),
            _ => None,
        })
    }

    /// Gives a route's inputs as many open probes as they can take.
    fn add_probes<'m>(
        &mut self,
        route: &mut Route,
        path: impl Iterator<Item = &'m Move>,
        solver: &mut Solver,
    ) {
        for (at, step) in path.enumerate() {
            let taken = self.open_probes(step).filter(|(_, p)| route.probe(at, p, solver));
            for goal in taken.map(|(goal, _)| goal).collect::<Vec<_>>() {
                self.claim(goal);
            }
        }
    }
}

fn rules(step: &Move) -> Rules {
    let rules = step.points.iter().filter(|point| matches!(point, Point::Rule(_)));
    (step.label.action, rules.copied().collect())
}

fn admits(plan: &Plan, probe: &Label, solver: &mut Solver) -> bool {
    let mut equations = Vec::new();
    meet(&plan.labels[0], probe, &mut equations).is_some() && plan.allows(&equations, solver)
}

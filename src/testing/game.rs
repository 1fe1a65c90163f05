//! A model's explored graph as a game, in which the tester picks inputs and the system all else.
//!
//! An edge may lead into a state that merely covers its target. So a strategy only advises, and is
//! followed on the real states.

use std::ops::Range;
use std::rc::Rc;

use super::plan::meet;
use super::route::{Move, Route};
use super::scout::{Reach, Scout};
use super::spec::{Result, Spec};
use super::tree::Tree;
use crate::explore::State;
use crate::fsm::{Arena, Pull};
use crate::logic::{Atom, Solver, Value, Var};
use crate::machine::Label;

pub struct Game {
    pub tree: Tree,
    /// The moves of all states, in the order of the states.
    pub steps: Vec<Move>,
    /// The number of each state's first step, and last the number of steps.
    firsts: Vec<usize>,
    targets: Vec<Option<usize>>,
    /// For each step, whether the tester can make it happen.
    is_forced: Vec<bool>,
    arena: Arena,
    /// For each of the arena's plays, the steps among which the system chooses.
    plays: Vec<Vec<usize>>,
    /// The latest strategy and its goal. Steps of one state tend to be asked for in a row.
    latest: Option<(usize, Rc<[Option<Pull>]>)>,
}

/// A strategy that heads for a step.
#[derive(Clone)]
pub struct Course {
    step: usize,
    pulls: Rc<[Option<Pull>]>,
}

/// A real run. Each move has the number of the step that it is like.
pub struct Walk {
    pub path: Vec<(usize, Move)>,
    pub last_source: State,
}

impl Game {
    pub fn explore(scout: &mut Scout, start: State, reach: Reach) -> Result<Game> {
        let (mut steps, mut firsts) = (Vec::new(), Vec::new());
        let (tree, _) = scout.search::<()>(start, reach, &mut |_, _, _, found| {
            firsts.push(steps.len());
            steps.extend(found.iter().map(|(step, _)| step.clone()));
            Ok(None)
        })?;
        firsts.resize(tree.states.len() + 1, steps.len());
        let mut targets = vec![None; steps.len()];
        for &((source, at), target) in &tree.edges {
            targets[firsts[source] + at] = Some(target);
        }
        let (arena, is_forced) = (Arena::new(tree.states.len()), vec![false; steps.len()]);
        let mut game =
            Game { tree, steps, firsts, targets, is_forced, arena, plays: vec![], latest: None };
        for (state, chosen) in game.chosen_variables().iter().enumerate() {
            scout.cx.solver.clock.remaining()?;
            game.add_plays(state, chosen, scout.spec, &mut scout.cx.solver);
        }
        Ok(game)
    }

    /// For each state, the variables that hold something that the system chose on the way there.
    fn chosen_variables(&self) -> Vec<Vec<u32>> {
        let mut all: Vec<Vec<u32>> = vec![Vec::new()];
        for ((source, _), step) in (1..self.tree.states.len()).filter_map(|id| self.tree.parent(id))
        {
            let (before, own) = (&all[*source], self.tree.states[*source].constraint.variables);
            let mut is_chosen = |var: Var| before.contains(&var.index) || step.chooses(var, own);
            let held = |meanings: &Vec<Value>| {
                let held = (0..).zip(meanings).filter(|(_, m)| m.has_variable(&mut is_chosen));
                held.map(|(index, _)| index).collect()
            };
            all.push(step.meanings.as_ref().map_or_else(|| before.clone(), held));
        }
        all
    }

    fn add_plays(&mut self, state: usize, chosen: &[u32], spec: &Spec, solver: &mut Solver) {
        let (source, mut plays) = (&self.tree.states[state], Vec::<Vec<usize>>::new());
        for step in self.steps_of(state).filter(|step| !self.steps[*step].races) {
            let new = &self.steps[step];
            match plays
                .iter_mut()
                .find(|play| are_rivals(&self.steps[play[0]], new, source, spec, solver))
            {
                Some(play) => play.push(step),
                None => plays.push(vec![step]),
            }
        }
        for play in plays {
            let is_avoidable = play.iter().map(|step| &self.steps[*step]).any(|step| {
                step.is_avoidable || play.len() == 1 && needs_luck(step, source, chosen, solver)
            });
            self.is_forced[play[0]] = play.len() == 1 && !is_avoidable;
            // An output that changes nothing is taken not to keep the others away for ever.
            let matters = |step: &&usize| {
                self.targets[**step] != Some(state) || spec.is_input(&self.steps[**step].label)
            };
            let outcomes = play.iter().filter(matters).map(|step| self.targets[*step]);
            self.arena.add(state, outcomes.chain(is_avoidable.then_some(None)));
            self.plays.push(play);
        }
    }

    pub fn steps_of(&self, state: usize) -> Range<usize> {
        self.firsts[state]..self.firsts[state + 1]
    }

    fn source_id(&self, step: usize) -> usize {
        self.firsts.partition_point(|first| *first <= step) - 1
    }

    pub fn source(&self, step: usize) -> &State {
        &self.tree.states[self.source_id(step)]
    }

    pub fn is_forced(&self, step: usize) -> bool {
        self.is_forced[step]
    }

    /// The steps that a move from a real state may be.
    pub fn steps_like(&self, state: &State, step: &Move, solver: &mut Solver) -> Vec<usize> {
        let all = self.tree.covering(state, solver).into_iter().flat_map(|id| self.steps_of(id));
        all.filter(|own| self.steps[*own].is_like(step)).collect()
    }

    /// From the start and through a step, if the system plays along.
    pub fn shortest_walk(&self, step: usize) -> Walk {
        let path = self.tree.path(self.source_id(step)).into_iter();
        let path = path.map(|((source, at), _)| self.firsts[*source] + at).chain([step]);
        let path = path.map(|step| (step, self.steps[step].clone())).collect();
        Walk { path, last_source: self.source(step).clone() }
    }

    /// How many steps come before one, at least.
    pub fn depth(&self, step: usize) -> usize {
        self.tree.path(self.source_id(step)).len()
    }

    /// A strategy for a step, unless a known path through it leaves the system no choice.
    pub fn course(&mut self, step: usize, mut path: impl Iterator<Item = usize>) -> Option<Course> {
        if path.all(|step| self.is_forced[step]) {
            return None;
        }
        let goal = self.source_id(step);
        self.latest.take_if(|(latest, _)| *latest != goal);
        let (_, pulls) = self.latest.get_or_insert_with(|| (goal, self.arena.attract(goal).into()));
        Some(Course { step, pulls: pulls.clone() })
    }

    /// Whether a course gets from a canonical state to its step's source, whatever the system does.
    pub fn is_sure(&self, course: &Course, from: &State, solver: &mut Solver) -> bool {
        let goal = self.source_id(course.step);
        let is_sure = |id: &usize| *id == goal || course.pulls[*id].is_some_and(|p| p.is_sure);
        self.tree.covering(from, solver).iter().any(is_sure)
    }

    /// Follows a course from a canonical state, and through its step.
    pub fn walk(&self, course: &Course, from: &State, scout: &mut Scout) -> Result<Option<Walk>> {
        let (goal, mut state, mut path) = (self.source_id(course.step), from.clone(), Vec::new());
        let rank =
            |id: &usize| (*id != goal, course.pulls[*id].map_or(2, |p| u8::from(!p.is_sure)));
        let start = self.tree.covering(from, &mut scout.cx.solver).into_iter().min_by_key(rank);
        let Some(mut id) = start else { return Ok(None) };
        while let Some(Pull { play, via, .. }) = course.pulls[id] {
            let step = self.plays[play].iter().find(|step| self.targets[**step] == Some(via));
            let step = *step.expect("a pull's outcome is one of its play's");
            let Some((found, target)) = self.real_move(step, &state, scout)? else {
                return Ok(None);
            };
            path.push((step, found));
            (id, state) = (via, target);
        }
        let last = if id == goal { self.real_move(course.step, &state, scout)? } else { None };
        Ok(last.map(|(last, _)| {
            path.push((course.step, last));
            Walk { path, last_source: state }
        }))
    }

    /// The same from a state of a test.
    pub fn route(&self, course: &Course, from: &State, scout: &mut Scout) -> Result<Option<Route>> {
        let (mut route, state) = scout.depart(from);
        let Some(walk) = self.walk(course, &state, scout)? else { return Ok(None) };
        walk.path.iter().for_each(|(_, step)| route.push(step));
        Ok(Some(route))
    }

    /// What a step is in a state that its source covers, with its target.
    pub fn real_move(
        &self,
        step: usize,
        state: &State,
        scout: &mut Scout,
    ) -> Result<Option<(Move, State)>> {
        let (source, mut moves) =
            (self.source_id(step), scout.moves_of(state, &self.steps[step].label)?);
        let own = &self.steps[step];
        let is_own_state = *state == self.tree.states[source];
        moves.retain(|(real, target)| match self.targets[step] {
            _ if is_own_state => real.label == own.label && real.atoms == own.atoms,
            _ if !real.is_like(own) => false,
            Some(id) => self.tree.covering(target, &mut scout.cx.solver).contains(&id),
            None => true,
        });
        let with_flags = |(real, target)| (Move { races: own.races, ..real }, target);
        Ok(moves.into_iter().next().map(with_flags))
    }
}

/// Whether it is up to the system which of two moves happens.
fn are_rivals(a: &Move, b: &Move, source: &State, spec: &Spec, solver: &mut Solver) -> bool {
    let are_outputs = !spec.is_input(&a.label) && !spec.is_input(&b.label);
    if !are_outputs && (a.label.action != b.label.action || a.given == a.label.values.len()) {
        return false;
    }
    let own = source.constraint.variables;
    let apart = |var: Var| if var.index < own { var.index } else { var.index + a.variables };
    let given = |step: &Move, change: &dyn Fn(Var) -> Option<Value>| Label {
        action: a.label.action,
        values: step.label.values[..step.given].iter().map(|v| v.substitute(change)).collect(),
    };
    let (ours, theirs) = (given(a, &|_| None), given(b, &|var| Some(var.at(apart(var)).into())));
    let mut both = Vec::new();
    meet(&ours, &theirs, &mut both).is_some() && {
        both.extend(a.atoms.iter().cloned().chain(b.atoms.iter().map(|atom| atom.rename(apart))));
        both.is_empty() || solver.satisfiable(&source.constraint.atoms, &both).unwrap_or(true)
    }
}

/// Whether a move is possible only for some of the values that the system chose earlier.
fn needs_luck(step: &Move, source: &State, chosen: &[u32], solver: &mut Solver) -> bool {
    let is_about_chosen = |atom: &Atom| atom.has_variable(&mut |var| chosen.contains(&var.index));
    let known = &source.constraint;
    step.atoms.iter().any(is_about_chosen)
        && (solver.exists(step.atoms.clone(), known.variables).into_iter().flatten())
            .filter(is_about_chosen)
            .any(|atom| solver.satisfiable(&known.atoms, &[atom.negated()]).unwrap_or(true))
}

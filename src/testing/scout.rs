//! Looks ahead in a model with the values left open, and turns a path that it finds into a plan.
//!
//! Every state of a search is reached by its own path, not by one into a state that covers it, so
//! each plan is a real run.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Instant;

use hashbrown::{HashMap, HashSet};

use super::route::{Move, Route};
use super::spec::{Error, Result, Spec};
use super::tree::Tree;
use crate::explore::successor::{judge, settle};
use crate::explore::{Gap, State};
use crate::fsm::Finding;
use crate::logic::{Atom, Canonical, Solver};
use crate::machine::{Cx, Flow, Label, Point, Status, Stop, Takers, Want, forget};
use crate::model::{ActionId, Type};

/// How many moves of one state are looked at.
const MOST_MOVES: usize = 4096;
/// An action with at most so many labels has a move for each, even if the model ignores its values.
const MOST_SPELT: u64 = 256;

pub const CUT_SHORT: &str = "the search was cut short; raise `--max-states` or `--max-depth`";

/// How far a search may go.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// In concrete states, of which a symbolic one counts as several.
    pub states: usize,
    pub depth: usize,
    pub may_race: bool,
    pub deadline: Option<Instant>,
}

impl Reach {
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}

/// What a search shows of each state: its number, and its moves with their targets.
pub type Visit<'v, T> =
    &'v mut dyn FnMut(&mut Scout, &Tree, usize, &[(Move, State)]) -> Result<Option<T>>;

pub struct Scout<'a> {
    pub spec: &'a Spec,
    pub cx: Cx,
    /// The first path that could not be followed.
    pub gap: Option<Gap>,
    /// The points on steps that lead to an error state or beyond a bound, and which of these.
    pub dead_ends: HashMap<Point, Status>,
}

impl<'a> Scout<'a> {
    pub fn new(spec: &'a Spec, solver: Solver) -> Scout<'a> {
        let mut cx = spec.system.context(solver);
        cx.seen.points = Some(Vec::new());
        Scout { spec, cx, gap: None, dead_ends: HashMap::new() }
    }

    pub fn has_met_bound(&self) -> bool {
        self.cx.seen.bound || self.dead_ends.values().any(|end| matches!(end, Status::Beyond))
    }

    /// An empty route from a state, whose variables are observed values, and its canonical form.
    pub fn depart(&mut self, state: &State) -> (Route, State) {
        let machine = &*self.spec.system.machine;
        state.load(&mut self.cx);
        let live = |cx: &mut Cx| {
            forget(machine, cx);
            Ok((0..state.values.len()).map(|slot| cx.get(slot)).collect::<Vec<_>>())
        };
        let live = self.cx.each_path(&[], live, |_, end| ControlFlow::Break(end.ok())).flatten();
        let (values, known) = (live.as_ref().unwrap_or(&state.values), &state.constraint);
        let Canonical { values, constraint, meanings } =
            self.cx.solver.canonical(values, &known.atoms, 0, known.variables);
        (Route::new(known.atoms.clone(), meanings), State { values, constraint })
    }

    /// The steps that lead to sound states, less a silence that shows nothing.
    pub fn moves(&mut self, state: &State) -> Result<Vec<(Move, State)>> {
        let (spec, mut moves) = (self.spec, Vec::new());
        let (mut is_silent, mut has_output) = (false, false);
        for (step, target) in self.paths(state, &spec.any)? {
            let is_same = target.as_ref().is_ok_and(|target| target == state);
            let is_idle = is_same && step.label.action == ActionId::QUIET;
            let shows_nothing = is_idle && (step.points.is_empty() || !spec.names_quiet);
            is_silent |= is_idle;
            has_output |= !is_same && spec.output.allows(step.label.action);
            match target {
                Ok(_) if shows_nothing => {}
                Ok(target) => moves.push((step, target)),
                Err(end) => self.dead_ends.extend(step.points.iter().map(|p| (*p, end.clone()))),
            }
        }
        for (step, _) in &mut moves {
            let is_input = spec.is_input(&step.label);
            step.races = has_output && !is_silent && is_input;
            step.is_avoidable |= if is_input { has_output } else { is_silent && has_output };
        }
        Ok(moves)
    }

    /// Those with a label's action. They do not say whether they race.
    pub fn moves_of(&mut self, state: &State, like: &Label) -> Result<Vec<(Move, State)>> {
        let found = self.paths(state, &Want::Any([like.action].into_iter().collect()))?;
        Ok(found.into_iter().filter_map(|(step, target)| Some((step, target.ok()?))).collect())
    }

    /// The distinct moves. A path that cannot be followed leaves a gap.
    fn paths(&mut self, state: &State, want: &Want) -> Result<Vec<Arrival>> {
        let (spec, mut distinct, mut found) = (self.spec, HashSet::new(), Vec::new());
        state.load(&mut self.cx);
        self.cx.solver.clock.remaining()?;
        let visit = |_: &mut Cx, end: Flow<Arrival>| {
            match end.map_err(|stop| (stop.is_final(), stop.into())) {
                Ok(_) if found.len() == MOST_MOVES => {
                    let reason = format!("a state has more than {MOST_MOVES} steps");
                    self.gap.get_or_insert(Gap { reason, site: None });
                    return ControlFlow::Break(Ok(()));
                }
                Ok((step, _)) if !distinct.insert((step.label.clone(), step.atoms.clone())) => {}
                Ok(arrival) => found.push(arrival),
                Err((false, Error::Inconclusive(gap))) => drop(self.gap.get_or_insert(gap)),
                Err((_, error)) => return ControlFlow::Break(Err(error)),
            }
            ControlFlow::Continue(())
        };
        self.cx.each_path(&[], |cx| step(spec, cx, state, want), visit).transpose()?;
        Ok(found)
    }

    /// Searches breadth first, races last, until `visit` finds something.
    pub fn search<T>(
        &mut self,
        root: State,
        reach: Reach,
        visit: Visit<T>,
    ) -> Result<(Tree, Option<T>)> {
        let mut tree = Tree::default();
        let mut queue = VecDeque::from([(tree.insert(root, None), 0)]);
        let mut races = VecDeque::new();
        while let Some((id, depth)) = queue.pop_front() {
            let mut moves = self.moves(&tree.states[id])?;
            moves.retain(|(step, _)| reach.may_race || !step.races);
            if let Some(found) = visit(self, &tree, id, &moves)? {
                return Ok((tree, Some(found)));
            }
            if reach.is_late() {
                tree.is_cut = true;
                break;
            }
            let arrivals = (0..).zip(moves).map(|(at, (step, to))| ((id, at), depth + 1, step, to));
            let (racing, mut calm): (VecDeque<_>, VecDeque<_>) = arrivals.partition(|a| a.2.races);
            races.extend(racing);
            while let Some((edge, depth, step, target)) =
                calm.pop_front().or_else(|| races.pop_front_if(|_| queue.is_empty()))
            {
                if let Some(&known) = tree.covering(&target, &mut self.cx.solver).first() {
                    tree.edges.push((edge, known));
                } else if tree.weight < reach.states && depth < reach.depth {
                    let new = tree.insert(target, Some((edge, step)));
                    tree.edges.push((edge, new));
                    queue.push_back((new, depth));
                } else {
                    tree.is_cut = true;
                }
            }
        }
        Ok((tree, None))
    }

    /// Goes on to the nearest accepting state, if possible one in which silence can be seen.
    pub fn finish(&mut self, route: &Route, from: &State, reach: Reach) -> Result<Finding<Route>> {
        const CALM_STATES: usize = 256;
        if self.acceptance(from, true)?.is_some_and(|atoms| atoms.is_empty()) {
            return Ok(Finding::Found(route.clone()));
        }
        let calm = Reach { states: reach.states.min(CALM_STATES), may_race: false, ..reach };
        for (reach, is_calm) in [(calm, true), (reach, false)] {
            let mut visit = |scout: &mut Scout, tree: &Tree, id: usize, _: &[_]| {
                let Some(atoms) = scout.acceptance(&tree.states[id], is_calm)? else {
                    return Ok(None);
                };
                let mut route = route.clone();
                tree.path(id).into_iter().for_each(|(_, step)| route.push(step));
                Ok(route.demand(&atoms, &mut scout.cx.solver).then_some(route))
            };
            match self.search(from.clone(), reach, &mut visit)? {
                (_, Some(route)) => return Ok(Finding::Found(route)),
                (tree, None) if tree.is_cut && !is_calm => {
                    return Ok(Finding::Unknown(CUT_SHORT.into()));
                }
                _ => {}
            }
        }
        // A path that could not be followed may be the way.
        Ok(self.gap.as_ref().map_or(Finding::Absent, |gap| Finding::Unknown(gap.reason.clone())))
    }

    /// A condition under which a state accepts.
    pub fn acceptance(&mut self, state: &State, is_calm: bool) -> Result<Option<Vec<Atom>>> {
        let (machine, quiet) =
            (&self.spec.system.machine, Want::This(Label::bare(ActionId::QUIET)));
        let accept = |cx: &mut Cx| {
            machine.accept(cx)?;
            if is_calm {
                machine.step(cx, &quiet)?;
            }
            Ok(cx.atoms()[state.constraint.atoms.len()..].to_vec())
        };
        state.load(&mut self.cx);
        Ok(self.cx.each_path(&[], accept, |_, end| ControlFlow::Break(end)).transpose()?)
    }
}

/// A move, with its target or else what is wrong with that.
type Arrival = (Move, Result<State, Status>);

fn step(spec: &Spec, cx: &mut Cx, source: &State, want: &Want) -> Flow<Arrival> {
    let (label, _) = spec.side.lead(cx, want)?;
    let is_avoidable = spec.is_input(&label)
        && spec.side.set(cx).is_some()
        && spec.side.takers(cx, &label)? != Takers::All;
    cx.seen.points.iter_mut().for_each(Vec::clear);
    Stop::unless(spec.side.follow(cx, &label)?)?;
    let types = spec.action(&label).types.iter();
    let labels = types.filter(|ty| !cx.is_open(ty)).map(Type::cardinality);
    let label = match labels.flatten().fold(1, u64::saturating_mul) <= MOST_SPELT {
        true => cx.finish_label(label)?,
        false => cx.known_label(&label),
    };
    let status = judge(&spec.system, cx)?;
    spec.pass_ending(cx)?;
    cx.confirm()?;
    let mut points = cx.seen.points.clone().unwrap_or_default();
    points.sort_unstable();
    points.dedup();
    let atoms = cx.atoms()[source.constraint.atoms.len()..].to_vec();
    let mut step = Move {
        given: spec.given(&label),
        label,
        atoms,
        points,
        races: false,
        is_avoidable,
        variables: cx.variables(),
        meanings: None,
    };
    if !matches!(status, Status::Sound) {
        return Ok((step, Err(status)));
    }
    forget(&*spec.system.machine, cx);
    let successor = settle(&spec.system, cx, &source.constraint);
    let target = source.after(&successor);
    step.meanings = successor.renamed.map(|(_, meanings)| meanings);
    Ok((step, Ok(target)))
}

//! What a rule may use and write, from a state of which only a part is known.

use std::mem::{replace, take};
use std::ops::Range;

use super::expr::Found;
use super::probe::{Path, Probe};
use crate::logic::Value;
use crate::machine::layout::Storage;
use crate::machine::rules::RuleMachine;
use crate::machine::{Slot, with_stack};
use crate::model::{Domain, Expr, FunctionId, Pattern, Rule, Stmt, StmtKind, Update};

/// For how many lists of arguments a rule is walked apart.
const MOST_INSTANCES: usize = 256;
/// More paths than this to one point are joined.
const MOST_PATHS: usize = 32;
const MOST_CALLS: usize = 16;

/// Code that reads the state.
pub enum Source<'m> {
    /// A rule, with those of its arguments that are known.
    Rule(&'m Rule, Vec<Option<Value>>),
    /// An invariant, a bound or the condition for accepting.
    Condition(&'m Expr),
}

#[derive(Default)]
pub struct Effect {
    /// The slots whose values from before the step were read, or `None` where that did not matter.
    pub(super) reads: Vec<Option<Slot>>,
    /// Stretches of `reads`: a condition's, and those that matter only for one of its outcomes.
    gates: Vec<(Range<usize>, Range<usize>)>,
    /// The paths that may give a step to a sound state.
    pub ends: Vec<Path>,
}

impl Effect {
    pub fn uses(&self, slot: Slot) -> bool {
        self.reads.contains(&Some(slot))
    }

    pub fn may_write(&self, slot: Slot) -> bool {
        self.ends.iter().any(|end| end.writes.contains_key(&slot))
    }

    /// The slots read by each condition on which a use of this one depends.
    pub fn conditions_of(&self, slot: Slot) -> impl Iterator<Item = Vec<Slot>> {
        let uses: Vec<_> =
            (0..self.reads.len()).filter(|&at| self.reads[at] == Some(slot)).collect();
        let gates = if uses.is_empty() { &[][..] } else { &self.gates };
        let gates = gates.iter().filter(move |(_, gated)| uses.iter().any(|at| gated.contains(at)));
        gates
            .map(|(condition, _)| self.reads[condition.clone()].iter().flatten().copied().collect())
    }
}

/// Asks the evaluator first, and follows the syntax only where that needs an unknown.
pub struct Walk<'m> {
    pub probe: Probe<'m>,
    pub(super) machine: &'m RuleMachine,
    pub(super) effect: Effect,
    calls: Vec<FunctionId>,
}

impl<'m> Walk<'m> {
    pub fn new(machine: &'m RuleMachine) -> Walk<'m> {
        let probe = Probe::new(&machine.scope);
        Walk { probe, machine, effect: Effect::default(), calls: Vec::new() }
    }

    pub fn sources(&mut self) -> Vec<Source<'m>> {
        let rules = &*self.machine.rules;
        let invariants = rules.invariants.iter().map(|invariant| &invariant.condition);
        let conditions = invariants.chain(&rules.bounds).chain(&rules.accept);
        let mut sources: Vec<_> = conditions.map(Source::Condition).collect();
        for rule in &rules.rules {
            sources.extend(self.arguments(rule).into_iter().map(|list| Source::Rule(rule, list)));
        }
        sources
    }

    fn arguments(&mut self, rule: &Rule) -> Vec<Vec<Option<Value>>> {
        let types = &self.machine.scope.library.actions[rule.head.action.0].types;
        let mut lists = vec![Vec::new()];
        for (pattern, ty) in rule.head.values.iter().zip(types) {
            let mut values = vec![None];
            if !matches!(pattern, Pattern::Any) && !ty.is_open() {
                let listed = self.elements(&Domain::Type(ty.clone()), &mut Path::default());
                values = if listed.len() * lists.len() <= MOST_INSTANCES { listed } else { values };
            }
            lists = extended(&lists, &values);
        }
        lists
    }

    /// Gives `None` once the fuel has run out.
    pub fn effect(&mut self, source: &Source) -> Option<Effect> {
        match source {
            Source::Condition(condition) => drop(self.expr(condition, &mut Path::default())),
            Source::Rule(rule, arguments) => {
                let starts = self.head(rule, arguments);
                let ends = self.block(&rule.body, starts);
                self.effect.ends.extend(ends);
            }
        }
        Some(take(&mut self.effect)).filter(|_| self.probe.spend(1))
    }

    fn head(&mut self, rule: &Rule, arguments: &[Option<Value>]) -> Vec<Path> {
        let (machine, mut path) = (self.machine, Path::default());
        let is_elsewhere = rule.location.is_some_and(|at| {
            let location = self.probe.run(&mut path, |eval| Ok(machine.location(eval.cx)));
            location.flatten().is_some_and(|location| location != at)
        });
        let mut arguments = rule.head.values.iter().zip(arguments);
        if is_elsewhere || arguments.any(|(p, v)| self.matches(p, v, &mut path) == Some(false)) {
            return Vec::new();
        }
        match &rule.head.guard {
            Some(guard) => self.require(guard, path),
            None => vec![path],
        }
    }

    /// How many reads there have been.
    pub(super) fn now(&self) -> usize {
        self.effect.reads.len()
    }

    pub(super) fn gate(&mut self, condition: Range<usize>, gated: Range<usize>) {
        if !condition.is_empty() && !gated.is_empty() {
            self.effect.gates.push((condition, gated));
        }
    }

    /// Gives the paths that reach the end. Those that return go to the effect's `ends`.
    fn block(&mut self, block: &[Stmt], paths: Vec<Path>) -> Vec<Path> {
        block.iter().fold(paths, |paths, stmt| {
            few(paths.into_iter().flat_map(|path| self.stmt(stmt, path)).collect())
        })
    }

    fn stmt(&mut self, stmt: &Stmt, mut path: Path) -> Vec<Path> {
        use StmtKind::*;
        match &stmt.kind {
            _ if !self.probe.spend(1) => return Vec::new(),
            Let(..) | Assign(..) | Update(..) if self.performs(stmt, &mut path) => {}
            Let(pattern, value) => {
                let value = self.expr(value, &mut path);
                self.matches(pattern, &value, &mut path);
            }
            Assign(place, value) => self.assign(place, value, &mut path),
            Update(place, update) => self.update(place, update, &mut path),
            If(..) | Match(..) => return self.branch(stmt, path),
            For(pattern, domain, body) => return self.for_each(pattern, domain, body, path),
            While(condition, body) => {
                path = self.repeat(path, |walk, path| {
                    let starts = walk.require(condition, path);
                    walk.block(body, starts)
                });
            }
            Call(procedure, arguments) => return self.call(*procedure, arguments, path, false),
            Return(result) => {
                result.iter().for_each(|result| drop(self.expr(result, &mut path)));
                self.effect.ends.push(path);
                return Vec::new();
            }
            Require(condition) | Assert(condition, _) => return self.require(condition, path),
            Choose(pattern, domain) => {
                let elements = self.elements(domain, &mut path);
                return elements.iter().flat_map(|e| self.matching(pattern, e, &path)).collect();
            }
            Either(blocks) => {
                return blocks.iter().flat_map(|b| self.block(b, vec![path.clone()])).collect();
            }
            Cover(_) | Do(_) => {}
        }
        vec![path]
    }

    fn performs(&mut self, stmt: &Stmt, path: &mut Path) -> bool {
        self.probe.run(path, |eval| eval.block(std::slice::from_ref(stmt))).is_some()
    }

    fn require(&mut self, condition: &Expr, mut path: Path) -> Vec<Path> {
        let start = self.now();
        let outcome = self.test(condition, &mut path);
        self.gate(start..self.now(), self.now()..usize::MAX);
        if outcome == Some(false) { Vec::new() } else { vec![path] }
    }

    fn matching(&mut self, pattern: &Pattern, value: &Option<Value>, path: &Path) -> Option<Path> {
        let mut path = path.clone();
        (self.matches(pattern, value, &mut path) != Some(false)).then_some(path)
    }

    fn branch(&mut self, stmt: &Stmt, mut path: Path) -> Vec<Path> {
        let start = self.now();
        let branches = match &stmt.kind {
            StmtKind::Match(subject, arms) => self.arms(subject, arms, &mut path),
            StmtKind::If(condition, then, otherwise) => {
                self.sides(condition, then, otherwise, &mut path)
            }
            _ => unreachable!("no other statement has a condition and branches"),
        };
        let middle = self.now();
        let ends: Vec<_> =
            branches.into_iter().map(|(b, path)| self.block(b, vec![path])).collect();
        let leaves_early = ends.iter().any(Vec::is_empty);
        self.gate(start..middle, middle..if leaves_early { usize::MAX } else { self.now() });
        ends.concat()
    }

    fn for_each(
        &mut self,
        pattern: &Pattern,
        domain: &Domain,
        body: &[Stmt],
        mut path: Path,
    ) -> Vec<Path> {
        let round = |walk: &mut Self, element: &Option<Value>, mut path: Path| match walk
            .matches(pattern, element, &mut path)
        {
            Some(true) => walk.block(body, vec![path]),
            Some(false) => vec![path],
            None => [walk.block(body, vec![path.clone()]), vec![path]].concat(),
        };
        match &self.elements(domain, &mut path)[..] {
            [None] => vec![self.repeat(path, |walk, path| round(walk, &None, path))],
            elements => elements.iter().fold(vec![path], |paths, element| {
                few(paths.into_iter().flat_map(|path| round(self, element, path)).collect())
            }),
        }
    }

    /// What is known after any number of rounds.
    fn repeat(&mut self, mut path: Path, round: impl Fn(&mut Self, Path) -> Vec<Path>) -> Path {
        loop {
            let ends = round(self, path.clone());
            let joined = ends.iter().fold(path.clone(), |joined, end| joined.join(end));
            if replace(&mut path, joined) == path {
                return path;
            }
        }
    }

    pub(super) fn call(
        &mut self,
        function: FunctionId,
        arguments: &[Expr],
        mut path: Path,
        is_pure: bool,
    ) -> Vec<Path> {
        let mut values: Vec<_> = arguments.iter().map(|e| self.expr(e, &mut path)).collect();
        match self.calls.iter().filter(|&&caller| caller == function).count() {
            0 if self.calls.len() < MOST_CALLS => {}
            // While the state stands still, a call with unknown arguments does all that any can.
            1 if is_pure => values.fill(None),
            2 if is_pure => return vec![path],
            _ => return vec![self.anything(path)],
        }
        let (locals, returned) = (replace(&mut path.locals, values), take(&mut self.effect.ends));
        let body = &self.machine.scope.library.functions[function.0].body;
        self.calls.push(function);
        let mut ends = with_stack(|| self.block(body, vec![path]));
        self.calls.pop();
        ends.extend(replace(&mut self.effect.ends, returned));
        ends.iter_mut().for_each(|end| end.locals.clone_from(&locals));
        ends
    }

    /// Stands for code that the walk does not follow.
    fn anything(&mut self, mut path: Path) -> Path {
        let scope = &self.machine.scope;
        for storage in scope.private.iter().chain(&scope.world.shared) {
            self.read(storage, &path);
            storage.slots().for_each(|slot| path.blur(slot, false));
        }
        path
    }

    fn assign(&mut self, place: &Expr, value: &Expr, path: &mut Path) {
        let start = self.now();
        self.expr(value, path);
        let reads = start..self.now();
        let found = self.locate(place, path);
        if let Some(slot) = self.open_slot(&found)
            && self.effect.reads[reads.clone()].contains(&Some(slot))
            && !self.machine.scope.can_fault(value)
        {
            // The old value only flows into the new one, so it matters exactly if that does.
            let own = self.effect.reads[reads].iter_mut().filter(|read| **read == Some(slot));
            return own.for_each(|read| *read = None);
        }
        self.change(&found, found.is_inside, path);
    }

    fn update(&mut self, place: &Expr, update: &Update, path: &mut Path) {
        update.operands().for_each(|operand| drop(self.expr(operand, path)));
        let found = self.locate(place, path);
        let can_fault = matches!(update, Update::InsertAt(..) | Update::RemoveAt(_))
            || place.ty.capacity().is_some()
            || place.is_entry();
        match self.open_slot(&found) {
            Some(slot) if !can_fault => path.blur(slot, false),
            _ => self.change(&found, true, path),
        }
    }

    /// The private open slot that is exactly this place.
    fn open_slot(&self, found: &Found) -> Option<Slot> {
        let [Storage::Slot(slot)] = found.storages[..] else { return None };
        (!found.is_inside && self.machine.liveness.slots.get(&slot)?.can_grow()).then_some(slot)
    }
}

/// Each of the lists with each of the values after it.
pub fn extended<T: Clone>(lists: &[Vec<T>], values: &[T]) -> Vec<Vec<T>> {
    lists.iter().flat_map(|list| values.chunks(1).map(move |last| [list, last].concat())).collect()
}

fn few(mut paths: Vec<Path>) -> Vec<Path> {
    paths.dedup();
    if paths.len() <= MOST_PATHS {
        return paths;
    }
    paths.into_iter().reduce(|a, b| a.join(&b)).into_iter().collect()
}

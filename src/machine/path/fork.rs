//! Choices and symbolic branches, and the search through all the paths that they make.

use std::mem::replace;
use std::ops::ControlFlow;

use super::trail::{Decision, Trail};
use super::{Cx, Flow, Point, Stop};
use crate::logic::{Atom, Doubt, Predicate, Sort, Truth, Var};

/// How many decisions one path may make. A loop up to a free bound would make them for ever.
const MOST_DECISIONS: usize = 100_000;
const MOST_ATOMS: usize = 2_000;

// A branch's decision: the side taken, and whether the constraint already implied it.
const HOLDS: u32 = 1;
const IMPLIED: u32 = 2;
/// The solver could not say that the side is possible, and has to be asked again.
const UNSURE: u32 = 4;

/// What a nested search may give, which the trail may keep.
pub trait Found: Clone + Send + 'static {}

impl<T: Clone + Send + 'static> Found for T {}

/// Where a nested path ended.
#[derive(Clone)]
pub struct Case<T> {
    pub value: T,
    /// What it assumed.
    pub atoms: Vec<Atom>,
    /// The logical variables that it made; those below belong to the path around it.
    pub own: std::ops::Range<u32>,
}

impl Cx {
    /// Goes on with each number below `count`.
    #[inline]
    pub fn pick(&mut self, count: usize) -> Flow<usize> {
        if count == 1 { Ok(0) } else { self.pick_where(count, |_| true) }
    }

    /// Goes on with `true` and with `false`.
    pub fn flip(&mut self) -> Flow<bool> {
        Ok(self.pick(2)? == 0)
    }

    /// Goes on with each number below `count` that passes the test.
    #[inline]
    pub fn pick_where(&mut self, count: usize, test: impl Fn(usize) -> bool) -> Flow<usize> {
        let from = |start: u32| (start as usize..count).find(|&i| test(i)).map(|i| i as u32);
        let taken = match self.trail.replay() {
            Some(taken) => {
                if let Some(frontier) = self.trail.frontier() {
                    frontier.next = from(taken + 1);
                }
                taken
            }
            None if self.trail.len() > MOST_DECISIONS => {
                return Err(
                    self.give_up(format!("one step made more than {MOST_DECISIONS} choices"))
                );
            }
            None => {
                let taken = from(0).ok_or(Stop::Blocked)?;
                self.trail.push(Decision { taken, next: from(taken + 1) });
                taken
            }
        };
        if let Some(recording) = &mut self.recording
            && self.depth == 1
            && !recording.is_symbolic
        {
            recording.decisions.push(taken);
        }
        Ok(taken as usize)
    }

    /// Reserves `count` logical variables, and gives the first one's number.
    pub fn reserve(&mut self, count: u32) -> u32 {
        if let Some(recording) = &mut self.recording {
            recording.is_symbolic = true;
        }
        self.variables += count;
        self.variables - count
    }

    pub fn variable(&mut self, sort: Sort) -> Var {
        Var { index: self.reserve(1), sort }
    }

    /// Goes on only where the condition holds. That is checked when the answer first matters.
    pub fn assume(&mut self, condition: Truth) -> Flow {
        match condition {
            Truth::Known(holds) => Stop::unless(holds),
            Truth::If(Atom::Test(Predicate::Exists(body), arguments, true)) => {
                let opening = body.opening(self.reserve(body.bound), &arguments);
                body.atoms.iter().try_for_each(|atom| self.assume(atom.substitute(&opening)))
            }
            Truth::If(atom) => {
                if !atom.is_linear() {
                    self.hard = self.site.map(|site| (atom.clone(), site));
                }
                self.atoms.push(atom);
                Ok(())
            }
        }
    }

    /// Goes on with each value that the condition can have.
    pub fn branch(&mut self, condition: Truth) -> Flow<bool> {
        let atom = match condition {
            Truth::Known(holds) => return Ok(holds),
            Truth::If(atom) => atom,
        };
        let taken = match self.trail.replay() {
            Some(taken) => taken,
            None => {
                let decision = self.weigh(&atom)?;
                self.trail.push(decision);
                decision.taken
            }
        };
        let holds = taken & HOLDS != 0;
        if taken & IMPLIED == 0 {
            self.assume(Truth::If(if holds { atom } else { atom.negated() }))?;
        }
        if taken & UNSURE == 0 {
            self.checked = self.atoms.len();
        }
        self.confirm().map(|()| holds)
    }

    fn weigh(&mut self, atom: &Atom) -> Flow<Decision> {
        if self.atoms.len() > MOST_ATOMS {
            return Err(
                self.give_up(format!("one step tested more than {MOST_ATOMS} symbolic conditions"))
            );
        }
        let (is_confirmed, opposite) = (self.checked == self.atoms.len(), atom.clone().negated());
        if is_confirmed && let Some(holds) = self.solver.look_up(&self.atoms, atom, &opposite) {
            return Ok(Decision {
                taken: if holds { HOLDS | IMPLIED } else { IMPLIED },
                next: None,
            });
        }
        let mut side = |holds: u32, atom: Atom| {
            self.atoms.push(atom);
            let answer = self.ask();
            self.atoms.pop();
            answer.map_or(Some(holds | UNSURE), |possible| possible.then_some(holds))
        };
        let yes = side(HOLDS, atom.clone());
        let no = if yes.is_none() && is_confirmed { Some(0) } else { side(0, opposite) };
        match (yes, no) {
            (Some(taken), Some(_)) => Ok(Decision { taken, next: no }),
            (Some(only), None) | (None, Some(only)) => {
                Ok(Decision { taken: only | IMPLIED, next: None })
            }
            (None, None) => Err(Stop::Blocked),
        }
    }

    fn ask(&mut self) -> Result<bool, Doubt> {
        let (known, added) = self.atoms.split_at(self.checked);
        self.solver.satisfiable(known, added)
    }

    /// Goes on only if all that the path has assumed can hold.
    #[inline]
    pub fn confirm(&mut self) -> Flow {
        if self.checked < self.atoms.len() {
            Stop::unless(self.ask().map_err(|doubt| self.doubt(doubt))?)?;
            self.checked = self.atoms.len();
        }
        Ok(())
    }

    /// Runs every path that begins with the given decisions, and shows `visit` how each real one
    /// ended, until that breaks off. The context is then as it was.
    pub fn each_path<T, B>(
        &mut self,
        prefix: &[u32],
        mut run: impl FnMut(&mut Cx) -> Flow<T>,
        mut visit: impl FnMut(&mut Cx, Flow<T>) -> ControlFlow<B>,
    ) -> Option<B> {
        let outer = (self.mark(), self.site, self.spent);
        self.take_trouble();
        let mark = self.mark();
        let (atoms, variables, free, locals) =
            (self.atoms.len(), self.variables, self.free.len(), self.locals.len());
        let (checked, calls) = (self.checked, self.calls);
        let outer_trail = replace(&mut self.trail, Trail::following(prefix));
        let outer_free = replace(&mut self.own_free, free as u32);
        self.depth += 1;
        let end = loop {
            let flow = self.follow(&mut run, &mut visit, mark.fired);
            self.undo(&mark);
            self.atoms.truncate(atoms);
            self.free.truncate(free);
            self.locals.truncate(locals);
            (self.checked, self.variables, self.calls, self.spent) =
                (checked, variables, calls, outer.2);
            match flow {
                ControlFlow::Break(end) => break Some(end),
                ControlFlow::Continue(()) if !self.trail.advance() => break None,
                ControlFlow::Continue(()) => {}
            }
        };
        self.depth -= 1;
        (self.trail, self.own_free, self.site) = (outer_trail, outer_free, outer.1);
        self.undo(&outer.0);
        end
    }

    /// How the first real path ends, for a run that has no choices or of which any path will do.
    pub fn first_path<T>(&mut self, run: impl FnMut(&mut Cx) -> Flow<T>) -> Flow<T> {
        self.each_path(&[], run, |_, end| ControlFlow::Break(end)).unwrap_or(Err(Stop::Blocked))
    }

    #[inline]
    fn follow<T, B>(
        &mut self,
        run: &mut impl FnMut(&mut Cx) -> Flow<T>,
        visit: &mut impl FnMut(&mut Cx, Flow<T>) -> ControlFlow<B>,
        fired: usize,
    ) -> ControlFlow<B> {
        let is_recorded = self.depth == 1 && self.recording.is_some();
        if let Some(recording) = self.recording.as_mut().filter(|_| is_recorded) {
            recording.restart();
        }
        let end = match self.count_path().and_then(|()| run(self)) {
            Err(Stop::Blocked) => Err(Stop::Blocked),
            // Only a budget can run out on a path that is not known to be real.
            Err(Stop::Doubt(doubt)) if !matches!(doubt.0, Doubt::Other(_)) => {
                Err(Stop::Doubt(doubt))
            }
            end => self.confirm().and(end),
        };
        if end.is_ok() {
            for point in &self.fired[fired..] {
                if let Point::Rule(rule) = point {
                    self.seen.rules[*rule] = true;
                }
                self.seen.points.iter_mut().for_each(|points| points.push(*point));
            }
        }
        if let Some(recording) = self.recording.as_ref().filter(|r| is_recorded && r.is_symbolic) {
            self.trail.cut(recording.decisions.len());
        }
        match end {
            // A recording needs to know what a blocked path read, too.
            Err(Stop::Blocked) if !is_recorded => ControlFlow::Continue(()),
            end => visit(self, end),
        }
    }

    #[inline]
    fn count_path(&mut self) -> Flow {
        self.paths = self.paths.wrapping_add(1);
        if self.paths.is_multiple_of(32) {
            self.solver.clock.remaining().map_err(|doubt| self.doubt(doubt))?;
        }
        Ok(())
    }

    /// The paths from here, up to the first for which `is_enough` says so.
    fn cases_until<T: Found>(
        &mut self,
        mut run: impl FnMut(&mut Cx) -> Flow<T>,
        is_enough: impl Fn(&Case<T>) -> bool,
    ) -> Flow<Vec<Case<T>>> {
        loop {
            self.confirm()?;
            if let Some(cases) = self.trail.recall::<Vec<Case<T>>>() {
                return Ok(cases.clone());
            }
            let (known, outer, questions) =
                (self.atoms.len(), self.variables, self.solver.tally.questions);
            let mut cases = Vec::new();
            let stop = self.each_path(&[], &mut run, |cx, end| match end {
                Ok(value) => {
                    let case =
                        Case { value, atoms: cx.atoms[known..].to_vec(), own: outer..cx.variables };
                    let is_last = is_enough(&case);
                    cases.push(case);
                    if is_last { ControlFlow::Break(None) } else { ControlFlow::Continue(()) }
                }
                Err(stop) => ControlFlow::Break(Some(stop)),
            });
            match stop.flatten() {
                None => {
                    // A search that is recalled would not pass its points again.
                    let is_costly = self.solver.tally.questions > questions;
                    if self.depth > 0 && is_costly && self.seen.points.is_none() {
                        self.trail.note(cases.clone());
                    }
                    return Ok(cases);
                }
                Some(Stop::Outer(id)) if id >= self.own_free => self.instantiate(id)?,
                Some(stop) => return Err(stop),
            }
        }
    }

    /// All the paths from here, without following any.
    pub fn cases<T: Found>(&mut self, run: impl FnMut(&mut Cx) -> Flow<T>) -> Flow<Vec<Case<T>>> {
        self.cases_until(run, |_| false)
    }

    /// Whether there is a path for some of the current valuations.
    pub fn can(&mut self, run: impl FnMut(&mut Cx) -> Flow) -> Flow<bool> {
        Ok(self.first_case(run)?.is_some())
    }

    /// The first path from here, without following it.
    pub fn first_case<T: Found>(
        &mut self,
        run: impl FnMut(&mut Cx) -> Flow<T>,
    ) -> Flow<Option<Case<T>>> {
        Ok(self.cases_until(run, |_| true)?.pop())
    }

    /// Forks into the valuations that have a path, with its result, and those that have none.
    pub fn find<T: Found>(&mut self, run: impl FnMut(&mut Cx) -> Flow<T>) -> Flow<Option<T>> {
        // To ask whether there is a path is not to pass its points.
        let points = self.seen.points.take();
        let cases = self.cases_until(run, |case| case.atoms.is_empty());
        self.seen.points = points;
        let mut cases = cases?;
        cases.sort_by_key(|case| case.atoms.len());
        for Case { value, atoms, own } in cases {
            if self.decide(atoms, own.start)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Forks on whether there is a path.
    pub fn holds(&mut self, run: impl FnMut(&mut Cx) -> Flow) -> Flow<bool> {
        Ok(self.find(run)?.is_some())
    }

    /// Forks on whether some values of the variables from `outer` up satisfy the atoms.
    pub fn decide(&mut self, atoms: Vec<Atom>, outer: u32) -> Flow<bool> {
        if atoms.is_empty() {
            return Ok(true);
        }
        let Some(conditions) = self.solver.exists(atoms, outer) else { return Ok(false) };
        for condition in conditions {
            if !self.branch(Truth::If(condition))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

//! One try at an invariant: grows cells, at a fixed precision, until every step stays inside them.
//!
//! A successor is never joined as a whole. While some point of it lies outside its cell, the cell
//! takes in that point, so the domain needs nothing of the solver but examples.

use std::collections::VecDeque;

use hashbrown::{DefaultHashBuilder, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::blame::{Growth, History, Passage};
use super::cell::{Cell, Template, holds_at};
use super::invariant::{Case, Invariant, Step};
use super::lore::Lore;
use super::moves::{Claim, End, all_paths};
use super::shape::{Place, Shape};
use super::template::Precision;
use crate::logic::{Atom, Doubt, Solver, Truth, Value};
use crate::machine::{Cx, Flow, Slot};

/// A round goes on past its first alarm, by as much again and this, to learn from others like it.
const EXTRA_EXPANSIONS: usize = 64;

/// A shape by number, and the side of each of its splits.
type Key = (usize, Vec<bool>);

struct Family {
    places: Vec<Place>,
    dead: Vec<Slot>,
    template: Template,
}

struct Node {
    cell: Cell,
    /// The cell as a case, and as atoms over all of its shape's variables, unless it has grown since.
    written: Option<(Case, Vec<Atom>)>,
    steps: Vec<Step>,
    is_queued: bool,
}

pub struct Round {
    pub precision: Precision,
    pub history: History,
    families: IndexMap<Vec<Value>, Family, DefaultHashBuilder>,
    nodes: IndexMap<Key, Node, DefaultHashBuilder>,
    /// The cells to expand. `None` is what there is before a start.
    queue: VecDeque<Option<usize>>,
    starts: IndexSet<usize>,
    /// The guards and leaves that the lore has seen, by the shape of their source.
    noted: HashSet<(usize, Vec<Atom>, Vec<Value>)>,
    expansions: usize,
    last_expansion: usize,
}

impl Round {
    /// The seeds are reachable and concrete.
    pub fn new(precision: Precision, lore: &mut Lore, seeds: &[Shape]) -> Round {
        let mut round = Round {
            precision,
            history: History::default(),
            families: IndexMap::default(),
            nodes: IndexMap::default(),
            queue: [None].into(),
            starts: IndexSet::new(),
            noted: HashSet::new(),
            expansions: 0,
            last_expansion: usize::MAX,
        };
        for seed in seeds.iter().filter(|seed| seed.is_modest()) {
            let family = round.family(lore, seed);
            let splits = round.families[family].template.splits.iter();
            let sides = splits.map(|split| holds_at(split, &seed.leaves)).collect();
            round.add((family, sides), &seed.leaves, false);
        }
        round
    }

    pub fn cells(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_over(&self) -> bool {
        self.queue.is_empty() || self.expansions >= self.last_expansion
    }

    /// The places of a cell's variables.
    pub fn places(&self, cell: usize) -> &[Place] {
        &self.families[self.family_of(cell)].places
    }

    fn family_of(&self, cell: usize) -> usize {
        self.nodes.get_index(cell).expect("cells stay").0.0
    }

    /// What a round that is over without an alarm has found.
    pub fn invariant(&mut self, claim: Claim, solver: &Solver) -> Invariant {
        let cases = (0..self.cells()).map(|cell| {
            let steps = std::mem::take(&mut self.nodes[cell].steps);
            Case { steps, ..self.written(solver, cell).0.clone() }
        });
        let cases = cases.collect();
        Invariant {
            layout: claim.system.layout.clone(),
            cases,
            starts: self.starts.iter().copied().collect(),
        }
    }

    /// Follows the paths of one cell. After a doubt that cell is still to be done.
    pub fn expand_next(&mut self, claim: Claim, cx: &mut Cx, lore: &mut Lore) -> Flow {
        let Some(source) = self.queue.pop_front() else { return Ok(()) };
        source.inspect(|&cell| self.nodes[cell].is_queued = false);
        let expanded = self.expand(claim, cx, lore, source);
        if expanded.is_err() {
            self.queue.push_front(source);
        }
        self.expansions += 1;
        if self.history.has_alarm() {
            self.last_expansion = self.last_expansion.min(2 * self.expansions + EXTRA_EXPANSIONS);
        }
        expanded
    }

    fn expand(
        &mut self,
        claim: Claim,
        cx: &mut Cx,
        lore: &mut Lore,
        source: Option<usize>,
    ) -> Flow {
        let state = source.map(|cell| self.written(&cx.solver, cell).0.state());
        let (known, held) =
            state.as_ref().map_or((0, 0), |s| (s.constraint.atoms.len(), s.constraint.held));
        let passage = |cx: &Cx| Passage { source, held, atoms: cx.atoms().to_vec(), known };
        let (mut steps, mut alarms) = (Vec::new(), Vec::new());
        claim.each_end(cx, state.as_ref(), |cx, end| {
            let passage = passage(cx);
            let End::State(label, snapshot) = end else {
                self.note(lore, &cx.solver, &passage, None);
                alarms.extend(matches!(end, End::Goal).then_some(passage));
                return Ok(());
            };
            let shape = Shape::of(&claim.system.layout, snapshot);
            self.note(lore, &cx.solver, &passage, Some(&shape));
            let (targets, guard) = (self.absorb(cx, lore, &shape, &passage)?, passage.guard());
            let Some(label) = label else {
                self.starts.extend(targets);
                return Ok(());
            };
            let step = |target| Step { label: label.clone(), guard: guard.to_vec(), target };
            steps.extend(targets.into_iter().map(step));
            Ok(())
        })?;
        if let Some(cell) = source {
            self.nodes[cell].steps = steps;
            // The cell's own error states explain an alarm in fewer atoms than a step to one does.
            let flaws = if alarms.is_empty() { Vec::new() } else { claim.flaws(cx, passage)? };
            alarms = if flaws.is_empty() { alarms } else { flaws };
        }
        alarms.into_iter().for_each(|alarm| self.history.alarm(alarm));
        Ok(())
    }

    fn note(&mut self, lore: &mut Lore, solver: &Solver, passage: &Passage, to: Option<&Shape>) {
        let (family, guard) = (passage.source.map(|cell| self.family_of(cell)), passage.guard());
        let leaves = to.map_or(Vec::new(), |shape| shape.leaves.clone());
        if self.noted.insert((family.unwrap_or(usize::MAX), guard.to_vec(), leaves)) {
            let places = family.map_or(&[][..], |family| &self.families[family].places);
            lore.note_guard(solver, places, guard);
            to.inspect(|shape| lore.note_step(solver, places, guard, shape));
        }
    }

    fn family(&mut self, lore: &mut Lore, shape: &Shape) -> usize {
        self.families.get_index_of(&shape.pattern).unwrap_or_else(|| {
            let template = lore.template(&shape.places, &self.precision);
            let family =
                Family { places: shape.places.clone(), dead: shape.dead.clone(), template };
            self.families.insert_full(shape.pattern.clone(), family).0
        })
    }

    /// Grows cells until they hold the end of a path, and gives those that it meets.
    fn absorb(
        &mut self,
        cx: &mut Cx,
        lore: &mut Lore,
        shape: &Shape,
        passage: &Passage,
    ) -> Flow<Vec<usize>> {
        if !shape.is_modest() {
            return Err(cx.doubt(Doubt::Other("a state has too many numbers".to_owned())));
        }
        let (family, mut targets) = (self.family(lore, shape), Vec::new());
        let splits = self.families[family].template.splits.iter();
        let splits: Vec<Truth> = splits.map(|split| split.at(&shape.leaves)).collect();
        let sides = |cx: &mut Cx| splits.iter().map(|split| cx.branch(split.clone())).collect();
        all_paths(cx, sides, |cx, sides: Vec<bool>| {
            let (target, has_grown) = self.cover(cx, (family, sides), &shape.leaves)?;
            if has_grown {
                let growth = Growth { passage: passage.clone(), leaves: shape.leaves.clone() };
                self.history.grew(target, growth);
            }
            targets.push(target);
            Ok(())
        })?;
        Ok(targets)
    }

    /// Gives the key's cell, and whether that had to grow to hold the leaves.
    fn cover(&mut self, cx: &mut Cx, key: Key, leaves: &[Value]) -> Flow<(usize, bool)> {
        let (known, mut has_grown) = (cx.atoms().to_vec(), false);
        loop {
            let mut outside = known.clone();
            if let Some(cell) = self.nodes.get_index_of(&key) {
                let (_, atoms) = self.written(&cx.solver, cell);
                match broken(cx, &known, atoms, leaves)? {
                    Some(condition) => condition.negated().add_to(&mut outside),
                    None => return Ok((cell, has_grown)),
                };
            }
            let point = cx.solver.corner(&outside, leaves).map_err(|doubt| cx.doubt(doubt))?;
            self.add(key.clone(), &point, true);
            has_grown = true;
            cx.solver.clock.remaining().map_err(|doubt| cx.doubt(doubt))?;
        }
    }

    fn add(&mut self, key: Key, point: &[Value], widens: bool) {
        let (template, entry) = (&self.families[key.0].template, self.nodes.entry(key));
        let cell = entry.index();
        let node =
            entry.and_modify(|node| node.cell.add(template, point, widens)).or_insert_with(|| {
                Node {
                    cell: Cell::new(template, point),
                    written: None,
                    steps: Vec::new(),
                    is_queued: false,
                }
            });
        node.written = None;
        if !std::mem::replace(&mut node.is_queued, true) {
            self.queue.push_back(Some(cell));
        }
    }

    fn written(&mut self, solver: &Solver, cell: usize) -> &(Case, Vec<Atom>) {
        let (pattern, family) = self.families.get_index(self.family_of(cell)).expect("shapes stay");
        let node = &mut self.nodes[cell];
        node.written.get_or_insert_with(|| write(solver, pattern, family, &node.cell))
    }
}

/// The first of a cell's atoms that the leaves can break, as a condition on them.
fn broken(cx: &mut Cx, known: &[Atom], atoms: &[Atom], leaves: &[Value]) -> Flow<Option<Truth>> {
    for condition in atoms.iter().map(|atom| atom.at(leaves)) {
        let can_break = match &condition {
            Truth::Known(holds) => Ok(!holds),
            Truth::If(atom) if known.contains(atom) => Ok(false),
            Truth::If(atom) => cx.solver.satisfiable(known, &[atom.clone().negated()]),
        };
        if can_break.map_err(|doubt| cx.doubt(doubt))? {
            return Ok(Some(condition));
        }
    }
    Ok(None)
}

/// A cell as a case, with its constants in the pattern, and as atoms that also state those.
fn write(solver: &Solver, pattern: &[Value], family: &Family, cell: &Cell) -> (Case, Vec<Atom>) {
    let Family { template, dead, .. } = family;
    let (constants, variables) = (cell.constants(template), template.variables.len() as u32);
    let mut atoms = Vec::new();
    for truth in cell.truths(template) {
        if let Truth::If(atom) = truth {
            atom.substitute(&|var| constants[var.index as usize].clone()).add_to(&mut atoms);
        }
    }
    let atoms = solver.exists(atoms, variables).expect("a cell holds a point");
    let mut all = Vec::new();
    for (&var, constant) in template.variables.iter().zip(&constants) {
        constant.as_ref().and_then(|constant| Truth::equal(&var.into(), constant).add_to(&mut all));
    }
    all.extend_from_slice(&atoms);
    let pattern = pattern.iter().map(|value| filled(value, &constants)).collect();
    (Case { pattern, atoms, variables, dead: dead.clone(), steps: Vec::new() }, all)
}

/// Unlike substitution, this keeps the order of a set's elements.
fn filled(pattern: &Value, constants: &[Option<Value>]) -> Value {
    match pattern {
        Value::Node(kind, parts) => {
            Value::Node(*kind, parts.iter().map(|part| filled(part, constants)).collect())
        }
        _ => pattern.substitute(&|var| constants[var.index as usize].clone()),
    }
}

//! Which of a machine's rules, branches and requirements tests have passed.

use indexmap::{IndexMap, IndexSet};

use crate::machine::{Point, System};
use crate::model::{MachineBody, MachineId, Model, Stmt, StmtKind};
use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feature {
    Rule,
    /// A block of an `if`, `match` or `either`, such as `else` or `arm 2`.
    Branch(String),
    /// A `cover` statement.
    Requirement(String),
}

#[derive(Clone, Debug)]
pub struct Covered {
    pub feature: Feature,
    pub span: Span,
    /// How many steps passed it.
    pub hits: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub points: IndexMap<Point, Covered, hashbrown::DefaultHashBuilder>,
}

impl Coverage {
    /// Nothing covered yet, of a machine and of all those that it uses.
    pub(super) fn new(model: &Model, machine: MachineId, system: &System) -> Coverage {
        let mut coverage = Coverage::default();
        for (index, rule) in system.rules.iter().enumerate() {
            coverage.list(Point::Rule(index), Feature::Rule, rule.span);
        }
        let mut blocks: Vec<&[Stmt]> = Vec::new();
        for used in model.machines_used(machine) {
            match &model.machines[used.0].body {
                MachineBody::Rules(rules) => blocks.extend(rules.rules.iter().map(|r| &r.body[..])),
                MachineBody::Scenario(scenario) => blocks.push(&scenario.body),
                _ => {}
            }
        }
        let mut called = IndexSet::new();
        while let Some(block) = blocks.pop() {
            for stmt in block {
                coverage.list_statement(stmt);
                blocks.extend(stmt.blocks().into_iter().map(Vec::as_slice));
                if let StmtKind::Call(procedure, _) = stmt.kind
                    && called.insert(procedure)
                {
                    blocks.push(&model.functions[procedure.0].body);
                }
            }
        }
        coverage.points.sort_by(|_, a, _, b| a.span.cmp(&b.span));
        coverage
    }

    fn list(&mut self, point: Point, feature: Feature, span: Span) {
        self.points.insert(point, Covered { feature, span, hits: 0 });
    }

    fn list_statement(&mut self, stmt: &Stmt) {
        let numbered = |word: &str, count: usize| -> Vec<Feature> {
            (1..=count).map(|n| Feature::Branch(format!("{word} {n}"))).collect()
        };
        let features = match &stmt.kind {
            StmtKind::Cover(name) => vec![Feature::Requirement(name.to_string())],
            StmtKind::If(..) => ["then", "else"].map(|name| Feature::Branch(name.into())).into(),
            StmtKind::Match(_, arms) => numbered("arm", arms.len()),
            StmtKind::Either(blocks) => numbered("block", blocks.len()),
            _ => Vec::new(),
        };
        for (index, feature) in features.into_iter().enumerate() {
            self.list(Point::Statement(stmt.span, index), feature, stmt.span);
        }
    }

    /// Counts one step.
    pub(super) fn hit(&mut self, points: &[Point]) {
        for (at, point) in points.iter().enumerate() {
            if let Some(covered) = self.points.get_mut(point) {
                covered.hits += u64::from(!points[..at].contains(point));
            }
        }
    }

    pub(super) fn is_missed(&self, point: &Point) -> bool {
        self.points.get(point).is_some_and(|covered| covered.hits == 0)
    }

    /// Adds the hits of other tests of the same machine.
    pub fn add(&mut self, other: &Coverage) {
        for (point, other) in &other.points {
            self.points.entry(*point).or_insert(Covered { hits: 0, ..other.clone() }).hits +=
                other.hits;
        }
    }
}

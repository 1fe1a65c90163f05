//! Which private variables a scenario may still read at each `do`, by a backward pass.

use imbl::OrdSet;

use crate::model::{
    Behaviour, BehaviourKind, Block, Domain, Expr, ExprKind, Name, Pattern, StmtKind, Update,
};

pub fn live_at_steps(body: &Block, steps: &[Behaviour]) -> Vec<Vec<usize>> {
    let mut pass = Pass { steps, live_at: Some(vec![Vec::new(); steps.len()]) };
    pass.block(body, Live::default());
    pass.live_at.unwrap_or_default()
}

struct Pass<'s> {
    steps: &'s [Behaviour],
    /// `None` while finding out what a loop reads.
    live_at: Option<Vec<Vec<usize>>>,
}

/// Each method takes what is live after the code, and gives what is live before it.
impl Pass<'_> {
    fn block(&mut self, block: &Block, after: Live) -> Live {
        (block.iter().rev()).fold(after, |live, statement| self.statement(&statement.kind, live))
    }

    fn statement(&mut self, statement: &StmtKind, after: Live) -> Live {
        match statement {
            StmtKind::Let(pattern, value) => after.pattern(pattern).expr(value),
            StmtKind::Assign(Expr { kind: ExprKind::Variable(name), .. }, value) => {
                after.pattern(&Pattern::Bind(*name)).expr(value)
            }
            StmtKind::Assign(place, value) => after.expr(value).expr(place),
            StmtKind::Update(place, update) => after.update(update).expr(place),
            StmtKind::If(condition, then, otherwise) => {
                let then = self.block(then, after.clone());
                then.or(self.block(otherwise, after)).expr(condition)
            }
            StmtKind::Match(subject, arms) => {
                let arms = arms
                    .iter()
                    .map(|(pattern, body)| self.block(body, after.clone()).pattern(pattern));
                arms.fold(Live::default(), Live::or).expr(subject)
            }
            StmtKind::For(pattern, domain, body) => {
                self.looped(body, after, |live| live.pattern(pattern)).domain(domain)
            }
            StmtKind::While(condition, body) => {
                self.looped(body, after, |live| live.expr(condition))
            }
            StmtKind::Call(_, arguments) => arguments.iter().fold(after, Live::expr),
            StmtKind::Return(value) => value.iter().fold(Live::default(), Live::expr),
            StmtKind::Require(condition) | StmtKind::Assert(condition, _) => after.expr(condition),
            StmtKind::Choose(pattern, domain) => after.pattern(pattern).domain(domain),
            StmtKind::Either(branches) => {
                (branches.iter().map(|branch| self.block(branch, after.clone())))
                    .fold(Live::default(), Live::or)
            }
            StmtKind::Cover(_) => after,
            StmtKind::Do(index) => self.step(*index, after),
        }
    }

    /// Whatever one round reads before it assigns it is live between all rounds.
    fn looped(&mut self, body: &Block, after: Live, head: impl Fn(Live) -> Live) -> Live {
        let mut scout = Pass { steps: self.steps, live_at: None };
        let between = after.or(head(scout.block(body, Live::default())));
        if self.live_at.is_some() {
            self.block(body, between.clone());
        }
        between
    }

    fn step(&mut self, index: usize, mut live: Live) -> Live {
        let step = &self.steps[index];
        step.each_name(&mut |name| live.read(name));
        if let Some(live_at) = &mut self.live_at {
            live_at[index] = live.0.iter().copied().collect();
        }
        let mut assign = |name| live.assign(name);
        step.each_behaviour(&mut |part| match &part.kind {
            BehaviourKind::Action(label) => {
                label.values.iter().for_each(|value| value.each_binder(&mut assign))
            }
            BehaviourKind::Indexed { pattern, .. } => pattern.each_binder(&mut assign),
            BehaviourKind::Let(index, _) => assign(Name::Private(*index)),
            _ => {}
        });
        live
    }
}

#[derive(Clone, Default)]
struct Live(OrdSet<usize>);

impl Live {
    fn or(self, other: Live) -> Live {
        Live(self.0.union(other.0))
    }

    fn read(&mut self, name: Name) {
        if let Name::Private(index) = name {
            self.0.insert(index);
        }
    }

    fn assign(&mut self, name: Name) {
        if let Name::Private(index) = name {
            self.0.remove(&index);
        }
    }

    /// The pattern of a statement or expression compares only with constants.
    fn pattern(mut self, pattern: &Pattern) -> Live {
        pattern.each_binder(&mut |name| self.assign(name));
        self
    }

    fn update(self, update: &Update) -> Live {
        update.operands().rfold(self, Live::expr)
    }

    fn domain(mut self, domain: &Domain) -> Live {
        domain.each_part(&mut |part| part.each_name(&mut |name| self.read(name)));
        self
    }

    /// Goes through a chain last to first, since an `is` assigns what later operands read.
    fn expr(mut self, value: &Expr) -> Live {
        match &value.kind {
            ExprKind::And(left, right) => self.expr(right).expr(left),
            ExprKind::Is(subject, pattern) => self.pattern(pattern).expr(subject),
            _ => {
                value.each_name(&mut |name| self.read(name));
                self
            }
        }
    }
}

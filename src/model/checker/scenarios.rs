//! Scenarios.

use super::context::{Context, Role};
use super::effects::Restriction;
use super::failure::Checked;
use super::liveness::live_at_steps;
use crate::model::{
    Block, Comparator, Domain, Expr, ExprKind, Pattern, Scenario, ScenarioStep, Stmt, StmtKind,
    Type, UnaryOp,
};
use crate::syntax::{Span, tree};

impl Context<'_, '_> {
    pub fn scenario(&mut self, written: &[tree::Stmt]) -> Checked<Scenario> {
        self.role = Role::Scenario;
        let body = self.restricted(Restriction::Scenario, |this| this.block(written))?;
        let live = live_at_steps(&body, &self.steps);
        let steps = self.steps.drain(..).zip(live);
        let steps = steps.map(|(behaviour, live)| ScenarioStep { behaviour, live }).collect();
        Ok(Scenario { body, steps })
    }

    pub fn step(&mut self, written: &tree::Behaviour) -> Checked<StmtKind> {
        let behaviour = self.in_sequence(written)?;
        self.steps.push(behaviour);
        Ok(StmtKind::Do(self.steps.len() - 1))
    }

    /// A `for` around a `do`, as a `while` whose progress is held in private variables.
    pub fn resumable_loop(
        &mut self,
        pattern: Pattern,
        domain: Domain,
        item: Type,
        body: Block,
        span: Span,
    ) -> Vec<StmtKind> {
        let mut statements = Vec::new();
        let (counter, end, current) = match domain {
            Domain::Range(start, end) => {
                let counter = self.hold(start, Type::Int, &mut statements);
                (counter.clone(), self.hold(end, Type::Int, &mut statements), counter)
            }
            _ => {
                let items = self.listed(domain, &item, span);
                let items = self.hold(items, Type::Seq(item.clone().into(), None), &mut statements);
                let counter = self.hold(Expr::integer(0, span), Type::Int, &mut statements);
                let current = ExprKind::Index(items.clone().into(), counter.clone().into());
                (
                    counter,
                    Expr::unary(UnaryOp::Len, items, Type::Int, span),
                    Expr::new(current, item, span),
                )
            }
        };
        let round = [
            StmtKind::Match(current, vec![(pattern, body), (Pattern::Any, Vec::new())]),
            StmtKind::Assign(counter.clone(), counter.clone().successor()),
        ];
        let goes_on = Expr::comparison(counter, Comparator::Less, end, span);
        statements.push(StmtKind::While(goes_on, round.map(|kind| Stmt { kind, span }).into()));
        statements
    }

    /// Stores a value in a new unnamed variable, and gives that variable.
    fn hold(&mut self, value: Expr, ty: Type, statements: &mut Vec<StmtKind>) -> Expr {
        let span = value.span;
        let name = self.add_variable("", &ty, span);
        statements.push(StmtKind::Let(Pattern::Bind(name), value));
        Expr::new(ExprKind::Variable(name), ty, span)
    }
}

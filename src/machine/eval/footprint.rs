//! What a loop takes from the code around it, what it binds, and whether it may write the state.

use smallvec::SmallVec;

use crate::model::{Clause, Expr, ExprKind, Name, Pattern, Stmt, StmtKind};

/// A loop's text.
#[derive(Clone, Copy)]
pub enum Code<'e> {
    /// A comprehension's clauses from some `for` on, and its element.
    Clauses(&'e [Clause], &'e Expr, Purpose),
    /// The `len` of a set or map.
    Size(&'e Expr),
    Statement(&'e Stmt),
}

/// What a comprehension is run for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Value,
    /// To go on only where it has a wanted value.
    Demand,
    Faults,
}

impl Code<'_> {
    /// The local that is each element in turn, unless a pattern takes them apart.
    pub fn variable(self) -> Option<usize> {
        match self {
            Code::Clauses([Clause::For(Pattern::Bind(Name::Local(index)), _), ..], ..)
            | Code::Statement(Stmt {
                kind: StmtKind::For(Pattern::Bind(Name::Local(index)), ..),
                ..
            }) => Some(*index),
            _ => None,
        }
    }

    /// Differs from that of any other loop that exists at the same time.
    pub fn identity(self) -> [usize; 2] {
        match self {
            Code::Clauses(clauses, _, purpose) => [clauses.as_ptr().addr(), purpose as usize],
            Code::Size(expr) => [std::ptr::from_ref(expr).addr(), 3],
            Code::Statement(stmt) => [std::ptr::from_ref(stmt).addr(), 4],
        }
    }
}

#[derive(Default)]
pub struct Footprint {
    /// The locals that it names and does not bind.
    pub locals: SmallVec<[usize; 8]>,
    pub is_writing: bool,
    bound: SmallVec<[Name; 4]>,
}

impl Footprint {
    pub fn of(code: Code) -> Footprint {
        let mut all = Footprint::default();
        match code {
            Code::Clauses(clauses, element, _) => all.comprehension(clauses, element),
            Code::Size(_) => {}
            Code::Statement(stmt) => all.stmt(stmt),
        }
        // Locals are numbered as they come into scope, so its own begin at the least that it binds.
        let is_own =
            |index| all.bound.iter().any(|own| matches!(own, Name::Local(i) if *i <= index));
        all.locals.retain(|index| !is_own(*index));
        all
    }

    /// The names that an expression binds for itself.
    pub fn binders(expr: &Expr) -> SmallVec<[Name; 4]> {
        let mut all = Footprint::default();
        all.expr(expr);
        all.bound
    }

    fn comprehension(&mut self, clauses: &[Clause], element: &Expr) {
        for clause in clauses {
            match clause {
                Clause::For(pattern, domain) => {
                    self.pattern(pattern);
                    domain.each_part(&mut |part| self.expr(part));
                }
                Clause::If(condition) => self.expr(condition),
            }
        }
        self.expr(element);
    }

    fn pattern(&mut self, pattern: &Pattern) {
        pattern.each_part(&mut |part| self.expr(part));
        pattern.each_binder(&mut |name| {
            self.is_writing |= !matches!(name, Name::Local(_));
            self.bound.push(name);
        });
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Variable(Name::Local(index)) if !self.locals.contains(index) => {
                self.locals.push(*index);
            }
            ExprKind::Comprehension(_, element, clauses) => {
                return self.comprehension(clauses, element);
            }
            ExprKind::Is(_, pattern) => self.pattern(pattern),
            ExprKind::Match(_, arms) => arms.iter().for_each(|(pattern, _)| self.pattern(pattern)),
            _ => {}
        }
        expr.each_part(&mut |part| self.expr(part));
    }

    fn place(&mut self, place: &Expr) {
        let mut root = place;
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) = &root.kind {
            root = whole;
        }
        self.is_writing |= !matches!(root.kind, ExprKind::Variable(Name::Local(_)));
        self.expr(place);
    }

    fn stmt(&mut self, stmt: &Stmt) {
        use StmtKind::*;
        match &stmt.kind {
            Let(pattern, value) => {
                self.pattern(pattern);
                self.expr(value);
            }
            Assign(place, value) => {
                self.place(place);
                self.expr(value);
            }
            Update(place, update) => {
                self.place(place);
                update.operands().for_each(|operand| self.expr(operand));
            }
            Match(subject, arms) => {
                self.expr(subject);
                arms.iter().for_each(|(pattern, _)| self.pattern(pattern));
            }
            For(pattern, domain, _) | Choose(pattern, domain) => {
                self.pattern(pattern);
                domain.each_part(&mut |part| self.expr(part));
            }
            Call(_, arguments) => {
                self.is_writing = true;
                arguments.iter().for_each(|argument| self.expr(argument));
            }
            If(expr, ..)
            | While(expr, _)
            | Return(Some(expr))
            | Require(expr)
            | Assert(expr, _) => {
                self.expr(expr);
            }
            Return(None) | Either(_) | Cover(_) | Do(_) => {}
        }
        stmt.blocks().into_iter().flatten().for_each(|inner| self.stmt(inner));
    }
}

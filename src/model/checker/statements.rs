//! Statements.

use super::calls::positional;
use super::collections::Order;
use super::context::{Access, Context, Role, Storage};
use super::failure::{Checked, Failure, fail};
use super::methods::unused_value;
use crate::model::{Block, Domain, Expr, ExprKind, Pattern, Stmt, StmtKind, Type};
use crate::syntax::tree::{self, Choices, ExprKind as Value, StmtKind as Written};
use crate::syntax::{Span, code};

impl Context<'_, '_> {
    pub fn block(&mut self, written: &[tree::Stmt]) -> Checked<Block> {
        self.scoped(|this| {
            let (mut block, mut is_wrong) = (Vec::new(), false);
            for statement in written {
                let (span, kinds) = (statement.span, this.statement(statement));
                match this.checker.record(kinds) {
                    Some(kinds) => block.extend(kinds.into_iter().map(|kind| Stmt { kind, span })),
                    // Each later use of the names that it declares would be a mistake too.
                    None if may_declare(statement) || this.checker.has_given_up() => {
                        return Err(Failure::Reported);
                    }
                    None => is_wrong = true,
                }
            }
            if is_wrong { Err(Failure::Reported) } else { Ok(block) }
        })
    }

    /// A scenario's variables must last from one step to the next.
    fn storage(&self) -> Storage {
        if self.role == Role::Scenario { Storage::Private } else { Storage::Local }
    }

    fn statement(&mut self, written: &tree::Stmt) -> Checked<Vec<StmtKind>> {
        let span = written.span;
        self.expect_allowed(written)?;
        Ok(vec![match &*written.kind {
            Written::Let(declared) => self.declaration(declared, Access::Read)?,
            Written::Var(declared) => self.declaration(declared, Access::Write)?,
            Written::Assign(place, operator, value) => {
                self.assignment(place, *operator, value, span)?
            }
            Written::Call(call) => self.call_statement(call)?,
            Written::If(condition, then, otherwise) => {
                let (condition, then) = self.guarded(condition, then)?;
                StmtKind::If(condition, then, self.block(otherwise)?)
            }
            Written::Match(subject, arms) => self.match_statement(subject, arms)?,
            Written::For(pattern, domain, body) => {
                return self.for_statement(pattern, domain, body);
            }
            Written::While(condition, body) => {
                let (condition, body) = self.guarded(condition, body)?;
                StmtKind::While(condition, body)
            }
            Written::Return(value) => self.return_statement(value.as_ref(), span)?,
            Written::Require(condition) => StmtKind::Require(self.check(condition, &Type::Bool)?),
            Written::Assert(condition, message) => StmtKind::Assert(
                self.check(condition, &Type::Bool)?,
                message.as_deref().map(Into::into),
            ),
            Written::Choose(pattern, choices, condition) => {
                return self.choice(pattern, choices, condition.as_ref());
            }
            Written::Either(branches) => StmtKind::Either(
                branches.iter().map(|branch| self.block(branch)).collect::<Checked<_>>()?,
            ),
            Written::Cover(requirement) => StmtKind::Cover(requirement.as_str().into()),
            Written::Goto(location) => self.goto(location, span)?,
            Written::Do(behaviour) => self.step(behaviour)?,
        }])
    }

    fn expect_allowed(&self, written: &tree::Stmt) -> Checked<()> {
        let keyword = match *written.kind {
            Written::Do(_) if self.role != Role::Scenario => {
                let hint = "move it to a `scenario`; a rule is one step, named by its `on`";
                return fail(
                    code::MISPLACED,
                    written.span,
                    "only a scenario has `do` statements",
                    hint,
                );
            }
            Written::Require(_) => "require",
            Written::Choose(..) => "choose",
            Written::Either(_) => "either",
            Written::Cover(_) => "cover",
            Written::Goto(_) => "goto",
            _ => return Ok(()),
        };
        self.expect_impure(&format!("use `{keyword}`"), written.span)
    }

    pub fn expect_impure(&self, deed: &str, span: Span) -> Checked<()> {
        if self.role != Role::Function {
            return Ok(());
        }
        let hint =
            "do it in the rule that calls the function, or in a procedure: a `fn` without a result";
        fail(code::EFFECT, span, format!("a function with a result cannot {deed}"), hint)
    }

    fn declaration(&mut self, declared: &tree::Declared, access: Access) -> Checked<StmtKind> {
        let annotation = declared.ty.as_ref().map(|ty| self.resolve_type(ty)).transpose()?;
        let value = self.value(&declared.value, annotation.as_ref())?;
        let ty = match (annotation, access) {
            (None, Access::Write) if value.ty.holds_unknown() => {
                let message = format!("this variable's type is only known to be `{}`", value.ty);
                return fail(
                    code::AMBIGUOUS,
                    declared.pattern.span,
                    message,
                    "write it out: `var x: T = …;`",
                );
            }
            (None, Access::Write) => value.ty.widened(),
            _ => value.ty.clone(),
        };
        Ok(StmtKind::Let(self.sure_pattern(&declared.pattern, &ty, access)?, value))
    }

    /// A pattern that must match every value. A name alone always declares a variable.
    fn sure_pattern(
        &mut self,
        written: &tree::Expr,
        ty: &Type,
        access: Access,
    ) -> Checked<Pattern> {
        let storage = self.storage();
        let mut bind = |this: &mut Self, name: &tree::Name, ty: &Type| {
            this.declare(name, ty, storage, access).map(Pattern::Bind)
        };
        if let Some(name) = written.as_name() {
            return bind(self, name, ty);
        }
        let pattern = self.pattern_with(written, ty, &mut bind)?;
        match self.missed_value(std::slice::from_ref(&pattern), ty, written.span)? {
            None => Ok(pattern),
            Some(missed) => {
                let message =
                    format!("this pattern must always match, but does not cover `{missed}`");
                fail(
                    code::NOT_EXHAUSTIVE,
                    written.span,
                    message,
                    "use `if value is pattern { … }` or `match`",
                )
            }
        }
    }

    fn guarded(&mut self, condition: &tree::Expr, body: &[tree::Stmt]) -> Checked<(Expr, Block)> {
        self.scoped(|this| Ok((this.condition(condition, this.storage())?, this.block(body)?)))
    }

    fn match_statement(
        &mut self,
        subject: &tree::Expr,
        arms: &[(tree::Expr, tree::Block)],
    ) -> Checked<StmtKind> {
        let subject = self.infer(subject, None)?;
        let arms = arms.iter().map(|(pattern, body)| {
            self.scoped(|this| {
                Ok((this.pattern(pattern, &subject.ty, this.storage())?, this.block(body)?))
            })
        });
        let (patterns, bodies): (Vec<_>, Vec<_>) = arms.collect::<Checked<_>>()?;
        self.expect_exhaustive(&patterns, &subject)?;
        Ok(StmtKind::Match(subject, patterns.into_iter().zip(bodies).collect()))
    }

    fn for_statement(
        &mut self,
        pattern: &tree::Expr,
        written: &tree::Expr,
        body: &[tree::Stmt],
    ) -> Checked<Vec<StmtKind>> {
        let (domain, item) = self.domain(written, Order::Needed)?;
        let steps_before = self.steps.len();
        let (pattern, body) = self.scoped(|this| {
            Ok((this.item_pattern(pattern, &item, this.storage())?, this.block(body)?))
        })?;
        if self.steps.len() > steps_before {
            return Ok(self.resumable_loop(pattern, domain, item, body, written.span));
        }
        Ok(vec![StmtKind::For(pattern, domain.into(), body)])
    }

    fn choice(
        &mut self,
        pattern: &tree::Expr,
        choices: &Choices,
        condition: Option<&tree::Expr>,
    ) -> Checked<Vec<StmtKind>> {
        let (pattern, domain) = match choices {
            Choices::Type(ty) => {
                let ty = self.resolve_type(ty)?;
                (self.sure_pattern(pattern, &ty, Access::Read)?, Domain::Type(ty))
            }
            Choices::In(domain) => {
                let (domain, item) = self.any_domain(domain, None)?;
                (self.item_pattern(pattern, &item, self.storage())?, domain)
            }
        };
        let condition =
            condition.map(|condition| self.check(condition, &Type::Bool)).transpose()?;
        let choice = StmtKind::Choose(pattern, domain.into());
        Ok([choice].into_iter().chain(condition.map(StmtKind::Require)).collect())
    }

    fn return_statement(&mut self, value: Option<&tree::Expr>, span: Span) -> Checked<StmtKind> {
        match (value, self.result.clone()) {
            (None, None) => Ok(StmtKind::Return(None)),
            (Some(value), Some(ty)) => Ok(StmtKind::Return(Some(self.store(value, &ty)?))),
            (None, Some(ty)) => fail(
                code::MISSING_RETURN,
                span,
                format!("this must return `{ty}`"),
                "write `return value;`",
            ),
            (Some(value), None) => {
                let hint = "declare one with `-> T` on the function or input, or write `return;`";
                fail(code::TYPE_MISMATCH, value.span, "there is no result to return here", hint)
            }
        }
    }

    fn call_statement(&mut self, call: &tree::Expr) -> Checked<StmtKind> {
        let (id, name, arguments) = match &*call.kind {
            Value::Method(receiver, name, arguments) => match self.declared_method(name) {
                Some(id) => (id, name, [receiver].into_iter().chain(arguments).collect()),
                None => return self.update(receiver, name, arguments),
            },
            Value::Call(tree::Path { owner: None, name }, arguments)
                if let Some(id) = self.function(&name.text) =>
            {
                (id, name, positional(arguments)?)
            }
            _ => return self.infer(call, None).and_then(|_| unused_value(call.span)),
        };
        if self.checker.signature(id)?.result.is_some() {
            return unused_value(call.span);
        }
        self.expect_impure(&format!("call the procedure `{name}`"), call.span)?;
        Ok(StmtKind::Call(id, self.pass(id, name, &arguments)?))
    }
}

fn may_declare(statement: &tree::Stmt) -> bool {
    matches!(
        *statement.kind,
        Written::Let(_) | Written::Var(_) | Written::Choose(..) | Written::Do(_)
    )
}

/// Fails if `owner` has a result and a path runs off the end of its body.
pub fn expect_return(body: &Block, result: Option<&Type>, owner: &tree::Name) -> Checked<()> {
    match result {
        Some(ty) if can_complete(body) => {
            let message = format!(
                "`{owner}` has a result of type `{ty}`, but a path through this returns none"
            );
            let hint = "end every path with `return value;`, and use `choose` for a value that is left open";
            fail(code::MISSING_RETURN, owner.span, message, hint)
        }
        _ => Ok(()),
    }
}

fn can_complete(block: &Block) -> bool {
    block.iter().all(|statement| match &statement.kind {
        StmtKind::Return(_) => false,
        StmtKind::Require(condition) | StmtKind::Assert(condition, _) => {
            !matches!(condition.kind, ExprKind::Bool(false))
        }
        StmtKind::While(condition, _) => !matches!(condition.kind, ExprKind::Bool(true)),
        StmtKind::If(_, then, otherwise) => can_complete(then) || can_complete(otherwise),
        StmtKind::Match(_, arms) => arms.iter().any(|(_, body)| can_complete(body)),
        StmtKind::Either(branches) => branches.iter().any(can_complete),
        _ => true,
    })
}

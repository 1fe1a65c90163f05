//! The paths through a rule's statements.

use super::Writer;
use super::path::Path;
use crate::convert::arrange::is_total;
use crate::convert::draft::Case;
use crate::convert::{Error, refusal};
use crate::model::{Rule, Type};
use crate::syntax::tree::{self, Choices, Declared, Expr, ExprKind, Operator, Stmt, StmtKind};
use crate::syntax::{Span, quoted};
use crate::tables::code::{self, LOCATION};

const MOST_COLUMNS: usize = 4096;

type Paths = Result<Vec<Path>, Error>;

/// One rule, in one table.
pub struct Walk<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    pub rule: &'w Rule,
    pub written: &'w tree::Rule,
    table: usize,
}

impl Writer<'_> {
    pub(super) fn columns(
        &mut self,
        rule: &Rule,
        written: &tree::Rule,
        table: usize,
        origin: usize,
    ) -> Result<Vec<Case>, Error> {
        let arguments = written.head.arguments.iter().flatten();
        let arguments: Vec<String> = arguments.map(|own| self.catalogue.text(own.span)).collect();
        let action = &self.catalogue.model.actions[rule.head.action.0];
        let case = Case::labelled(rule.head.action, action, code::call(&action.name, &arguments));
        let mut path = Path::default();
        path.case = Case { target: table, origin, ..case };
        path.locals = arguments.iter().flat_map(|own| self.vocabulary.binders(own)).collect();
        let mut walk = Walk { writer: self, rule, written, table };
        let paths = match &written.head.guard {
            Some(guard) => walk.test(&path, guard, true, false)?,
            None => vec![path],
        };
        Ok(walk.block(paths, &written.body)?.into_iter().map(Path::finish).collect())
    }
}

impl Walk<'_, '_> {
    fn source(&self, span: Span) -> String {
        self.writer.catalogue.text(span)
    }

    /// A column's `goto` comes last, so nothing in it can see the new location.
    pub fn text(&self, path: &Path, span: Span) -> Result<String, Error> {
        let text = path.spelt(&self.source(span));
        if path.has_moved && self.writer.vocabulary.state_in(&text).contains(LOCATION) {
            let message = "this uses the location after a `goto`, which in a table comes last";
            return Err(refusal(span, message, "move the `goto` below it"));
        }
        Ok(text.trim_end_matches([';', ' ']).to_owned())
    }

    fn block(&mut self, mut paths: Vec<Path>, block: &[Stmt]) -> Paths {
        for at in 0..block.len() {
            let mut next = Vec::new();
            for path in paths {
                match path.has_returned {
                    true => next.push(path),
                    false => next.extend(self.statement(path, &block[at..])?),
                }
                if next.len() > MOST_COLUMNS {
                    let message = format!("this rule would be more than {MOST_COLUMNS} columns");
                    let hint =
                        "move some of its branches into a procedure: a `fn` without a result";
                    return Err(refusal(self.written.head.name.span, message, hint));
                }
            }
            paths = next;
        }
        Ok(paths)
    }

    /// A block, after which only the first so many locals are in scope.
    fn scope(&mut self, paths: Vec<Path>, block: &[Stmt], outer: usize) -> Paths {
        let mut paths = self.block(paths, block)?;
        paths.iter_mut().for_each(|path| path.leave(self.writer, outer));
        Ok(paths)
    }

    fn test(&self, path: &Path, condition: &Expr, holds: bool, is_choice: bool) -> Paths {
        let mut paths = path.test(self.writer, &self.text(path, condition.span)?, holds, is_choice);
        let source = self.writer.catalogue.model.sources.text(condition.span.file);
        let binders = self.writer.vocabulary.bound_by(condition, source);
        paths.iter_mut().for_each(|path| path.locals.extend_from_slice(&binders));
        Ok(paths)
    }

    /// The paths where the names that the condition binds are no longer in scope.
    fn past(&mut self, path: &Path, condition: &Expr, holds: bool, is_choice: bool) -> Paths {
        let paths = self.test(path, condition, holds, is_choice)?;
        self.scope(paths, &[], path.locals.len())
    }

    /// Follows the first of the statements that are left of a block.
    fn statement(&mut self, mut path: Path, rest: &[Stmt]) -> Paths {
        let (span, outer) = (rest[0].span, path.locals.len());
        match &*rest[0].kind {
            StmtKind::If(condition, then, otherwise) => {
                let met = self.test(&path, condition, true, true)?;
                let unmet = self.past(&path, condition, false, true)?;
                return Ok(
                    [self.scope(met, then, outer)?, self.scope(unmet, otherwise, outer)?].concat()
                );
            }
            StmtKind::Match(subject, arms) => return self.arms(&path, subject, arms),
            StmtKind::Either(blocks) => {
                let paths = blocks.iter().map(|block| self.scope(vec![path.clone()], block, outer));
                return Ok(paths.collect::<Result<Vec<_>, _>>()?.concat());
            }
            StmtKind::Require(condition) if !path.may_fault => {
                return self.past(&path, condition, true, false);
            }
            StmtKind::For(..) | StmtKind::While(..) => self.stand_in(&mut path, rest)?,
            StmtKind::Goto(name) => {
                path.case.target = self.writer.locations[&*name.text];
                path.has_moved = true;
                if path.case.target == self.table && path.values.contains_key(LOCATION) {
                    let message = "this may undo a procedure's `goto`, which a table cannot do";
                    return Err(refusal(span, message, "keep only one of the two"));
                }
            }
            StmtKind::Return(None) => path.has_returned = true,
            other => {
                let text = self.text(&path, span)?;
                self.update(&mut path, other, text)?;
            }
        }
        Ok(vec![path])
    }

    fn arms(&mut self, path: &Path, subject: &Expr, arms: &[(Expr, tree::Block)]) -> Paths {
        let (subject, outer) =
            (code::operand(&self.text(path, subject.span)?, "is"), path.locals.len());
        let mut all = Vec::new();
        for (at, (pattern, block)) in arms.iter().enumerate() {
            let mut paths = vec![path.clone()];
            let earlier = arms[..at].iter().filter(|(other, _)| !self.are_apart(other, pattern));
            for (tested, holds) in earlier.map(|(other, _)| (other, false)).chain([(pattern, true)])
            {
                let test = match *tested.kind {
                    ExprKind::Any if at > 0 => "true".to_owned(),
                    _ => format!("{subject} is {}", self.text(path, tested.span)?),
                };
                paths = paths
                    .iter()
                    .flat_map(|path| path.test(self.writer, &test, holds, true))
                    .collect();
            }
            let binders = self.writer.vocabulary.binders(&self.source(pattern.span));
            paths.iter_mut().for_each(|path| path.locals.extend_from_slice(&binders));
            all.extend(self.scope(paths, block, outer)?);
        }
        Ok(all)
    }

    /// Whether no value matches both patterns, as far as their tops show.
    fn are_apart(&self, a: &Expr, b: &Expr) -> bool {
        let vocabulary = &self.writer.vocabulary;
        let top = |pattern: &Expr| match &*pattern.kind {
            ExprKind::Path(tree::Path { name, .. })
            | ExprKind::Call(tree::Path { name, .. }, _) => {
                let is_variant =
                    !vocabulary.is_new(&name.text) && !vocabulary.constants.contains(&*name.text);
                is_variant.then(|| name.to_string())
            }
            ExprKind::Bool(value) => Some(value.to_string()),
            ExprKind::Integer(value) => Some(value.to_string()),
            ExprKind::String(value) => Some(value.clone()),
            _ => None,
        };
        top(a).zip(top(b)).is_some_and(|(a, b)| a != b)
    }

    /// Adds a statement without a block.
    fn update(&self, path: &mut Path, statement: &StmtKind, mut text: String) -> Result<(), Error> {
        match statement {
            StmtKind::Let(declared) | StmtKind::Var(declared) => self.declare(path, declared)?,
            StmtKind::Assign(place, operator, value) if place.as_name().is_some() => {
                let (place, mut value) =
                    (self.text(path, place.span)?, self.text(path, value.span)?);
                if let Some(operator) = operator {
                    let sign = if *operator == Operator::Add { "+" } else { "-" };
                    value = format!("{place} {sign} {}", code::operand(&value, sign));
                }
                text = format!("{place} = {value}");
                self.assign(path, place.trim_matches('`'), &value);
            }
            StmtKind::Assign(..) | StmtKind::Call(_) => self.writer.change(path, &text),
            StmtKind::Choose(pattern, choices, condition) => {
                self.bind(path, pattern, None);
                path.may_block = true;
                path.may_fault |= matches!(choices, Choices::In(_))
                    || condition.as_ref().is_some_and(|own| !is_total(&self.source(own.span)));
            }
            StmtKind::Require(_) => path.may_block = true,
            StmtKind::Return(_) => path.has_returned = true,
            StmtKind::Cover(_) => {}
            _ => path.may_fault = true,
        }
        path.case.updates.push(text);
        Ok(())
    }

    fn declare(
        &self,
        path: &mut Path,
        Declared { pattern, ty, value }: &Declared,
    ) -> Result<(), Error> {
        let value = self.text(path, value.span)?;
        path.may_fault |= ty.is_some() || !is_total(&value);
        let known = path.before(self.writer, &value);
        self.bind(path, pattern, known.filter(|_| ty.is_none() && pattern.as_name().is_some()));
        Ok(())
    }

    fn bind(&self, path: &mut Path, pattern: &Expr, value: Option<String>) {
        let names = match pattern.as_name() {
            Some(name) if !self.writer.vocabulary.is_value(&name.text) => vec![name.to_string()],
            _ => self.writer.vocabulary.binders(&self.source(pattern.span)),
        };
        for name in names {
            let spelt = path.spelt(&quoted(&name));
            path.values.insert(spelt.trim_matches('`').to_owned(), value.clone());
            path.locals.push(name);
        }
    }

    /// A value of another type than these may need the variable's type to be understood.
    fn assign(&self, path: &mut Path, name: &str, value: &str) {
        let ty = self.writer.types.get(name);
        let is_plain = matches!(ty, Some(Type::Bool | Type::Int | Type::Real | Type::String));
        let is_scalar = is_plain || matches!(ty, Some(Type::Range(_)));
        path.may_fault |= !is_plain || !is_total(value);
        let known = path.before(self.writer, value).filter(|_| is_scalar);
        path.has_reals |= ty == Some(&&Type::Real);
        path.values.insert(name.to_owned(), known);
    }
}

impl Writer<'_> {
    /// Notes what a call, or an assignment to a part of a variable, may do.
    pub(super) fn change(&self, path: &mut Path, statement: &str) {
        path.may_block |= self.vocabulary.calls_procedure(statement);
        path.may_fault = true;
        path.values.extend(
            self.vocabulary.changed_by(statement).into_iter().map(|name| (name.to_owned(), None)),
        );
    }
}

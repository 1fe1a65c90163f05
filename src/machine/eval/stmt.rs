//! Statements, and resuming a scenario's after one of its `do`s.

use std::cell::Cell;

use super::Eval;
use super::footprint::Code;
use super::loops::{Carried, Elements};
use crate::logic::Value;
use crate::machine::{Flow, Point, Stop};
use crate::model::{Block, Stmt, StmtKind};

/// How a block ended.
pub enum End {
    Next,
    Return(Value),
    Do(usize),
}

impl<'a> Eval<'a> {
    pub fn block(&mut self, block: &[Stmt]) -> Flow<End> {
        for stmt in block {
            match self.stmt(stmt)? {
                End::Next => {}
                end => return Ok(end),
            }
        }
        Ok(End::Next)
    }

    /// Runs a block from just after one of the `do` statements in it.
    pub fn resume(&mut self, block: &[Stmt], after: usize) -> Flow<End> {
        let at = block.iter().take_while(|stmt| !holds_do(stmt, after)).count();
        let holds = |inner: &&Vec<Stmt>| inner.iter().any(|stmt| holds_do(stmt, after));
        let end = match block[at].blocks().into_iter().find(holds) {
            Some(inner) => self.resume(inner, after)?,
            None => End::Next,
        };
        match (end, &block[at].kind) {
            (End::Next, StmtKind::While(..)) => self.block(&block[at..]),
            (End::Next, _) => self.block(&block[at + 1..]),
            (end, _) => Ok(end),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) -> Flow<End> {
        match &stmt.kind {
            StmtKind::Let(pattern, value) => {
                let value = self.lazy(value);
                Stop::unless(self.matches(pattern, value.as_ref()?, true)?)?;
            }
            StmtKind::Assign(place, value) => self.assign(place, value)?,
            StmtKind::Update(place, update) => self.update(place, update)?,
            StmtKind::If(condition, then, otherwise) => {
                let block = if self.test(condition)? { then } else { otherwise };
                return self.branch(stmt, block);
            }
            StmtKind::Match(subject, arms) => {
                let block = self.arm(subject, arms)?;
                return self.branch(stmt, block);
            }
            StmtKind::For(pattern, domain, body) => {
                let elements = self.elements(domain, Some(stmt))?;
                return self.repeat(stmt, elements, &|eval, element| {
                    if eval.matches(pattern, element, false)? {
                        eval.block(body).map(Some)
                    } else {
                        Ok(Some(End::Next))
                    }
                });
            }
            StmtKind::While(condition, body) => {
                return self.repeat(stmt, Elements::Endless, &|eval, _| {
                    eval.test(condition)?.then(|| eval.block(body)).transpose()
                });
            }
            StmtKind::Call(procedure, arguments) => drop(self.call(*procedure, arguments, false)?),
            StmtKind::Return(None) => return Ok(End::Return(Value::Nothing)),
            StmtKind::Return(Some(value)) => return self.lazy(value).map(End::Return),
            StmtKind::Require(condition) => self.demand(condition)?,
            StmtKind::Assert(condition, message) if !self.test(condition)? => {
                let why =
                    message.as_ref().map_or_else(String::new, |message| format!(": {message}"));
                return Err(Stop::fault(format!("assertion failed{why}"), stmt.span));
            }
            StmtKind::Choose(pattern, domain) => {
                let element = self.some_element(pattern, domain)?;
                Stop::unless(self.matches(pattern, &element, true)?)?;
            }
            StmtKind::Either(blocks) => {
                let block = &blocks[self.cx.pick(blocks.len())?];
                return self.branch(stmt, block);
            }
            StmtKind::Assert(..) => {}
            StmtKind::Cover(_) => self.cx.fire(Point::Statement(stmt.span, 0)),
            StmtKind::Do(index) => return Ok(End::Do(*index)),
        }
        Ok(End::Next)
    }

    /// Runs the one of a statement's blocks that was chosen.
    #[inline]
    fn branch(&mut self, stmt: &Stmt, block: &Block) -> Flow<End> {
        if self.cx.seen.points.is_some() {
            let index = stmt.blocks().iter().take_while(|b| !std::ptr::eq(**b, block)).count();
            self.cx.fire(Point::Statement(stmt.span, index));
        }
        self.block(block)
    }

    /// Runs a loop's rounds until one ends early, or says that there is none.
    fn repeat(
        &mut self,
        stmt: &Stmt,
        elements: Elements<'a>,
        round: &dyn Fn(&mut Eval, &Value) -> Flow<Option<End>>,
    ) -> Flow<End> {
        // No loop with a `do` is recorded, so that need not be carried.
        let (mut result, next_do) = (Carried::new(), Cell::new(None));
        self.run_loop(Code::Statement(stmt), elements, &mut result, &|eval, element, result| {
            match round(eval, element)? {
                Some(End::Next) => return Ok(true),
                Some(End::Return(value)) => result.push(value),
                Some(End::Do(index)) => next_do.set(Some(index)),
                None => {}
            }
            Ok(false)
        })?;
        Ok(result.pop().map(End::Return).or(next_do.get().map(End::Do)).unwrap_or(End::Next))
    }
}

fn holds_do(stmt: &Stmt, index: usize) -> bool {
    matches!(stmt.kind, StmtKind::Do(own) if own == index)
        || stmt.blocks().into_iter().flatten().any(|inner| holds_do(inner, index))
}

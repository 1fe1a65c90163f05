//! A column cannot repeat, so a loop moves into a function.

use indexmap::{IndexMap, IndexSet};

use super::path::Path;
use super::walk::Walk;
use crate::convert::{Error, refusal};
use crate::model::{Block, Expr, ExprKind, Name, Stmt, StmtKind, Type};
use crate::syntax::{Span, quoted, tree};
use crate::tables::{Kind, Row, code};

#[derive(Clone)]
pub struct StandIn {
    /// What takes the loop's place.
    statement: String,
    /// Whether it stands for the rest of the rule too.
    returns: bool,
}

/// What some statements do.
#[derive(Default)]
struct Effects<'a> {
    /// Each use of a local variable.
    uses: Vec<&'a Expr>,
    assigned: Vec<&'a Expr>,
    returns: bool,
    /// Whether a function with a result could not do it.
    is_impure: bool,
}

impl Walk<'_, '_> {
    /// Adds a call for the loop with which the rest of a block begins.
    pub fn stand_in(&mut self, path: &mut Path, rest: &[tree::Stmt]) -> Result<(), Error> {
        let span = rest[0].span;
        if !self.writer.stand_ins.contains_key(&span) {
            let made = self.function(&path.locals, rest)?;
            self.writer.stand_ins.insert(span, made);
        }
        let StandIn { statement, returns } = self.writer.stand_ins[&span].clone();
        for moved in &rest[..if returns { rest.len() } else { 1 }] {
            self.text(path, moved.span)?;
        }
        let statement = path.spelt(&statement);
        self.writer.change(path, &statement);
        path.case.updates.push(statement);
        path.has_returned = returns;
        Ok(())
    }

    fn function(&mut self, locals: &[String], rest: &[tree::Stmt]) -> Result<StandIn, Error> {
        let (span, model) = (rest[0].span, self.writer.catalogue.model);
        let returns = Effects::within(&self.rule.body, span).returns;
        let moved = &rest[..if returns { rest.len() } else { 1 }];
        let last = &moved[moved.len() - 1];
        let effects = Effects::within(&self.rule.body, Span { end: last.span.end, ..span });
        let outer = |uses: &[&'_ Expr]| -> IndexMap<String, Type> {
            let named =
                uses.iter().map(|own| (model.sources.snippet(own.span).trim_matches('`'), &own.ty));
            let named = named.filter(|(name, _)| locals.iter().any(|own| own == name));
            named.map(|(name, ty)| (name.to_owned(), ty.clone())).collect()
        };
        let (parameters, assigned) = (outer(&effects.uses), outer(&effects.assigned));
        let action = &model.actions[self.rule.head.action.0];
        let ends_rule = matches!(*last.kind, tree::StmtKind::Return(_))
            || self.written.body.last().is_some_and(|own| own.span == last.span);
        let carried = assigned.first().filter(|_| !returns);
        let result = if returns { action.result() } else { carried.map(|(_, ty)| ty) };
        if returns && !ends_rule
            || !returns && assigned.len() > 1
            || result.is_some() && effects.is_impure
        {
            let message = format!(
                "no function can stand for this loop in `on {}`, and a table has no loops",
                action.name
            );
            let hint = "let it change only the machine's variables, or compute only one value; a comprehension such as `sum(… for …)` may do";
            return Err(refusal(span, message, hint));
        }
        let name = self.new_name(&format!("{}_loop", action.name));
        let mut body = self.writer.catalogue.block(moved);
        if let Some((carried, _)) = carried {
            body.insert_str(body.len() - 1, &format!("return {}; ", quoted(carried)));
        }
        self.declare_function(&name, &parameters, &assigned.keys().collect(), result, body);
        let call = code::call_of(&name, parameters.keys().map(|own| quoted(own)));
        let statement = match (carried, result) {
            (Some((carried, _)), _) => format!("{} = {call}", quoted(carried)),
            (None, Some(_)) => format!("return {call}"),
            (None, None) => call,
        };
        Ok(StandIn { statement, returns })
    }

    fn new_name(&mut self, name: &str) -> String {
        let name = code::fresh(name, |name| self.writer.taken.contains(name));
        self.writer.taken.insert(name.clone());
        name
    }

    /// A parameter cannot be assigned, so one that the body assigns is copied.
    fn declare_function(
        &mut self,
        name: &str,
        parameters: &IndexMap<String, Type>,
        assigned: &IndexSet<&String>,
        result: Option<&Type>,
        mut body: String,
    ) {
        let mut declared = Vec::new();
        for (own, ty) in parameters {
            let mut parameter = quoted(own).into_owned();
            if assigned.contains(own) {
                let first = quoted(&self.new_name(&format!("first_{own}"))).into_owned();
                body.insert_str(1, &format!(" var {parameter}: {ty} = {first};"));
                parameter = first;
            }
            declared.push(format!("{parameter}: {ty}"));
        }
        let result = result.map(|ty| format!(" -> {ty}")).unwrap_or_default();
        let text = format!("fn {}{result} {body}", code::call_of(name, declared.iter()));
        // A mistake in it shows when the tables are read back.
        _ = self.writer.vocabulary.declare(&Row::new(Kind::Declaration, &text));
        self.writer.declarations.push(text);
    }
}

impl<'a> Effects<'a> {
    /// Those of the statements that lie in a span.
    fn within(block: &'a Block, span: Span) -> Effects<'a> {
        let (mut effects, mut open) = (Effects::default(), Vec::from_iter(block.iter().rev()));
        while let Some(statement) = open.pop() {
            if span.start <= statement.span.start && statement.span.end <= span.end {
                effects.add(statement);
            }
            open.extend(statement.blocks().into_iter().flatten().rev());
        }
        effects
    }

    fn add(&mut self, statement: &'a Stmt) {
        use StmtKind::*;
        self.returns |= matches!(statement.kind, Return(_));
        self.is_impure |=
            matches!(statement.kind, Call(..) | Require(_) | Choose(..) | Either(_) | Cover(_));
        match &statement.kind {
            Assign(place, value) => {
                self.assign(place);
                self.read(value);
            }
            Update(place, update) => {
                self.assign(place);
                update.operands().for_each(|own| self.read(own));
            }
            Let(_, own)
            | If(own, ..)
            | Match(own, _)
            | While(own, _)
            | Require(own)
            | Assert(own, _) => self.read(own),
            Return(value) => value.iter().for_each(|own| self.read(own)),
            For(_, domain, _) | Choose(_, domain) => domain.each_part(&mut |own| self.read(own)),
            Call(_, arguments) => arguments.iter().for_each(|own| self.read(own)),
            Either(_) | Cover(_) | Do(_) => {}
        }
    }

    fn read(&mut self, expr: &'a Expr) {
        match expr.kind {
            ExprKind::Variable(Name::Local(_)) => self.uses.push(expr),
            _ => expr.each_part(&mut |part| self.read(part)),
        }
    }

    fn assign(&mut self, mut place: &'a Expr) {
        self.read(place);
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) = &place.kind {
            place = whole;
        }
        match place.kind {
            ExprKind::Variable(Name::Local(_)) => self.assigned.push(place),
            _ => self.is_impure = true,
        }
    }
}

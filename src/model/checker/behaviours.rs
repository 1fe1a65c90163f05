//! Behaviours.

use super::collections::Order;
use super::context::{Context, Storage};
use super::effects::{Effect, Restriction, Use};
use super::failure::{Checked, fail};
use super::namespace::Named;
use crate::model::{
    Behaviour, BehaviourKind, Expr, ExprKind, MachineBody, MachineDef, MachineId, Name, Operator,
    Type, Unfold,
};
use crate::syntax::tree::{self, BehaviourKind as Written, Rounds};
use crate::syntax::{Span, code};

impl Context<'_, '_> {
    pub fn behaviour(&mut self, written: &tree::Behaviour) -> Checked<Behaviour> {
        self.scoped(|this| {
            Ok(Behaviour { kind: this.behaviour_kind(written)?, span: written.span })
        })
    }

    /// Leaves in scope what an action binds with `?x`, if the behaviour is that action alone.
    pub fn in_sequence(&mut self, written: &tree::Behaviour) -> Checked<Behaviour> {
        match &*written.kind {
            Written::Label(label) => Ok(Behaviour { kind: self.named(label)?, span: written.span }),
            _ => self.behaviour(written),
        }
    }

    fn boxed(&mut self, written: &tree::Behaviour) -> Checked<Box<Behaviour>> {
        self.behaviour(written).map(Box::new)
    }

    fn behaviour_kind(&mut self, written: &tree::Behaviour) -> Checked<BehaviourKind> {
        Ok(match &*written.kind {
            Written::Label(label) => self.named(label)?,
            Written::AnyBut(labels) => BehaviourKind::AnyBut(self.filters(labels)?),
            Written::Anything => anything(written.span),
            Written::Condition(condition) => BehaviourKind::Condition(self.guard(condition)?),
            Written::Group(inner) => self.behaviour_kind(inner)?,
            Written::Joined(joiner, operands) => self.joined(*joiner, operands)?,
            Written::Indexed(joiner, pattern, elements, body) => {
                self.indexed(*joiner, pattern, elements, body)?
            }
            Written::Repeat(body, rounds) => self.repetition(body, rounds)?,
            Written::Refine(spec, implementation) => {
                BehaviourKind::Refine(self.boxed(spec)?, self.boxed(implementation)?)
            }
            Written::Let(variable, body) => {
                let (ty, index) = (self.resolve_type(&variable.ty)?, self.variables.len());
                self.bind(&variable.name, &ty, Storage::Private)?;
                BehaviourKind::Let(index, self.boxed(body)?)
            }
            Written::Hide(names, body) => {
                let actions =
                    names.iter().map(|name| self.action_named(name)).collect::<Checked<_>>()?;
                BehaviourKind::Hide(actions, self.boxed(body)?)
            }
            Written::Bind(labels, body) => {
                BehaviourKind::Bind(self.filters(labels)?, self.boxed(body)?)
            }
            Written::Translate(operand, rules) => {
                BehaviourKind::Translate(self.boxed(operand)?, self.rewrites(rules)?)
            }
            Written::Substitute(parts) => BehaviourKind::Substitute(self.substitution(parts)?),
            Written::Quiescent(operand) => BehaviourKind::Quiescent(self.boxed(operand)?),
            Written::Unfold(operand) => self.unfolding(written.span, operand)?,
        })
    }

    /// The suite that the loader has made, or until then a stand-in that uses the operand.
    fn unfolding(&mut self, span: Span, operand: &tree::Behaviour) -> Checked<BehaviourKind> {
        if let Some(suite) = self.checker.program.suites.get(&span) {
            return self.behaviour_kind(suite);
        }
        let (parameters, known) = (self.variables.len(), self.uses.len());
        let body = MachineBody::Behaviour(self.behaviour(operand)?);
        let is_read = |index: &usize| {
            let reads = |each: &Use| each.effect == Effect::Read(Name::Private(*index));
            self.uses[known..].iter().any(reads)
        };
        let locals: Vec<usize> = (0..parameters).filter(is_read).collect();
        let argument = |index: usize| match locals.contains(&index) {
            true => {
                let ty = self.variables[index].ty.clone();
                Expr::new(ExprKind::Variable(Name::Private(index)), ty, span)
            }
            false => Expr::new(ExprKind::Bool(false), Type::Bool, span),
        };
        let arguments = (0..parameters).map(argument).collect();
        let (model, variables) = (&mut self.checker.model, self.variables.clone());
        let name = model.sources.snippet(operand.span).to_owned();
        let operand = MachineId(model.machines.len());
        model.machines.push(MachineDef { name, parameters, variables, body, span });
        model.unfolds.push(Unfold { span, operand, locals });
        let kind = BehaviourKind::Instance(operand, arguments);
        Ok(BehaviourKind::Quiescent(Box::new(Behaviour { kind, span })))
    }

    fn named(&mut self, label: &tree::Label) -> Checked<BehaviourKind> {
        match self.names().behaviours.get(&label.name.text) {
            Some(Named::Machine(id)) => self.instance(id, label),
            _ => Ok(BehaviourKind::Action(self.action_pattern(label, Storage::Private)?)),
        }
    }

    fn instance(&mut self, id: MachineId, label: &tree::Label) -> Checked<BehaviourKind> {
        let name = &label.name;
        if let Some(extra) = label.result.as_ref().or(label.guard.as_ref()) {
            let message = format!("`{name}` is a machine, so it has no result or guard");
            return fail(
                code::MISPLACED,
                extra.span,
                message,
                format!("write `[condition]; {name}` to start it only then"),
            );
        }
        let count = self.checker.machines[id.0].source.parameters().len();
        let header = self.checker.header(id)?;
        let types: Vec<Type> =
            header.variables[..count].iter().map(|variable| variable.ty.clone()).collect();
        let written = label.arguments.as_deref().unwrap_or_default();
        let arguments =
            self.restricted(Restriction::Start, |this| this.arguments(name, written, &types))?;
        Ok(BehaviourKind::Instance(id, arguments))
    }

    fn joined(
        &mut self,
        operator: Operator,
        written: &[tree::Behaviour],
    ) -> Checked<BehaviourKind> {
        let operands = written.iter().map(|operand| match operator {
            Operator::Sequence => self.in_sequence(operand),
            _ => self.behaviour(operand),
        });
        Ok(BehaviourKind::Joined(operator, operands.collect::<Checked<_>>()?))
    }

    fn indexed(
        &mut self,
        operator: Operator,
        pattern: &tree::Expr,
        written: &tree::Expr,
        body: &tree::Behaviour,
    ) -> Checked<BehaviourKind> {
        let order = if operator == Operator::Sequence { Order::Needed } else { Order::Free };
        let (domain, item) =
            self.restricted(Restriction::Elements, |this| this.domain(written, order))?;
        let elements = self.listed(domain, &item, written.span);
        let first = self.variables.len();
        let pattern = self.item_pattern(pattern, &item, Storage::Private)?;
        self.fixed.extend(first..self.variables.len());
        Ok(BehaviourKind::Indexed { operator, pattern, elements, body: self.boxed(body)? })
    }

    fn repetition(&mut self, body: &tree::Behaviour, rounds: &Rounds) -> Checked<BehaviourKind> {
        let body = self.boxed(body)?;
        let mut count = |written| self.count(written).map(|count| count as u32);
        let (least, most) = match rounds {
            Rounds::Any => (0, None),
            Rounds::AtLeastOne => (1, None),
            Rounds::AtMostOne => (0, Some(1)),
            Rounds::Exactly(written) => count(written).map(|count| (count, Some(count)))?,
            Rounds::Between(least, None) => (count(least)?, None),
            Rounds::Between(least, Some(written)) => {
                let (least, most) = (count(least)?, count(written)?);
                if most < least {
                    let message =
                        format!("nothing repeats at least {least} and at most {most} times");
                    return fail(
                        code::BAD_CONSTANT,
                        written.span,
                        message,
                        "put the smaller count first",
                    );
                }
                (least, Some(most))
            }
        };
        Ok(BehaviourKind::Repeat { body, least, most })
    }
}

fn anything(span: Span) -> BehaviourKind {
    let body = Behaviour { kind: BehaviourKind::AnyBut(Vec::new()), span }.into();
    BehaviourKind::Repeat { body, least: 0, most: None }
}

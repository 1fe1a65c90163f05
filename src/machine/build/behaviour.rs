//! Builds the operators of a behaviour.

use std::sync::Arc;

use super::{Builder, Built};
use crate::logic::Value;
use crate::machine::eval::{Eval, Scope};
use crate::machine::layout::Storage;
use crate::machine::operators::*;
use crate::machine::{ActionSet, Comparison, Control, Lead, Machine, Outline, Piece, Slot};
use crate::model::{
    ActionId, ActionPattern, Behaviour, BehaviourKind, Expr, ExprKind, MachineId, Name, Operator,
    Pattern, Rewrite, Substitution, Type,
};
use crate::syntax::{Diagnostic, Span, code};

impl Builder<'_> {
    /// Builds part of the text of the machine `owner`.
    pub(super) fn behaviour(
        &mut self,
        behaviour: &Behaviour,
        owner: MachineId,
        scope: &Arc<Scope>,
    ) -> Built {
        self.note_looks(behaviour);
        let span = behaviour.span;
        let machine = self.nested(span, |builder| builder.operator(behaviour, owner, scope))?;
        self.layout.pieces.push(Piece { slots: machine.outline().slots.clone(), owner, span });
        Ok(machine)
    }

    fn note_looks(&mut self, behaviour: &Behaviour) {
        behaviour.each_part(&mut |expr| {
            expr.each_name(&mut |name| {
                if let Name::Inside(machine, variable) = name {
                    self.census.looks.push((machine, variable, expr.span));
                }
            });
        });
    }

    fn operator(&mut self, behaviour: &Behaviour, owner: MachineId, scope: &Arc<Scope>) -> Built {
        let (start, span) = (self.layout.end(), behaviour.span);
        Ok(match &behaviour.kind {
            BehaviourKind::Action(pattern) => {
                self.action(Labels::Matching(Box::new(pattern.clone())), scope)
            }
            BehaviourKind::AnyBut(patterns) => self.action(Labels::AnyBut(patterns.clone()), scope),
            BehaviourKind::Condition(condition) => self.condition(condition.clone(), scope),
            BehaviourKind::Instance(id, arguments) => self.instance(*id, arguments, scope, span)?,
            BehaviourKind::Joined(Operator::Sequence, operands) => {
                self.sequence(operands, owner, scope)?
            }
            BehaviourKind::Joined(operator, operands) => {
                let operands = operands.iter().map(|operand| (operand, scope.clone())).collect();
                self.joined(*operator, operands, owner)?
            }
            BehaviourKind::Indexed { operator, pattern, elements, body } => {
                let copies: Vec<_> = self
                    .index(pattern, elements, scope)?
                    .into_iter()
                    .map(|s| (&**body, s))
                    .collect();
                match copies.len() {
                    0 => self.unit(*operator, scope, span),
                    1 => self.behaviour(body, owner, &copies[0].1)?,
                    _ => self.joined(*operator, copies, owner)?,
                }
            }
            BehaviourKind::Repeat { body, least, most } => {
                let body = self.behaviour(body, owner, scope)?;
                self.repetition(body, *least, *most)
            }
            BehaviourKind::Let(index, body) => {
                let mut inner = scope.clone();
                Arc::make_mut(&mut inner).private[*index] = self.private(owner, *index, None);
                let body = self.behaviour(body, owner, &inner)?;
                let variable = self.model.machines[owner.0].variables[*index].clone();
                Box::new(self.frame(
                    start,
                    inner,
                    Prelude::Variables(vec![(Name::Private(*index), variable)]),
                    body,
                ))
            }
            BehaviourKind::Hide(actions, body) => {
                let rules = actions.iter().map(|&action| self.hiding(action, span)).collect();
                self.translation(body, rules, owner, scope)?
            }
            BehaviourKind::Translate(body, rules) => {
                self.translation(body, rules.clone(), owner, scope)?
            }
            BehaviourKind::Bind(patterns, body) => {
                let operand = self.behaviour(body, owner, scope)?;
                patterns.iter().for_each(|pattern| self.named.insert(pattern.action));
                Box::new(Bind::new(scope.clone(), operand, patterns.clone()))
            }
            BehaviourKind::Substitute(substitution) => {
                self.substitution(substitution, owner, scope)?
            }
            BehaviourKind::Quiescent(body) => {
                let body = self.behaviour(body, owner, scope)?;
                self.quiescent(body)
            }
            BehaviourKind::Refine(spec, implementation) => {
                let sides = [spec, implementation];
                let names = sides.map(|side| match &side.kind {
                    // A graph file's machine has a name, but no text that spells it.
                    BehaviourKind::Instance(id, arguments) if arguments.is_empty() => {
                        (self.model.machines[id.0].name.clone(), side.span)
                    }
                    _ => (self.model.sources.snippet(side.span).to_owned(), side.span),
                });
                self.pair(Comparison::Refinement, span, names, &mut |builder, side| {
                    let inner =
                        Arc::new(Scope { world: builder.world.clone(), ..(**scope).clone() });
                    builder.behaviour(sides[side], owner, &inner)
                })?
            }
        })
    }

    fn action(&mut self, labels: Labels, scope: &Arc<Scope>) -> Box<dyn Machine> {
        let taken = self.layout.control(2);
        self.layout.controls.push(Control::Step(taken));
        let outline = match &labels {
            Labels::Matching(pattern) => {
                self.naming(taken, ActionSet::from_iter([pattern.action]), Lead::Pattern)
            }
            Labels::AnyBut(patterns) => {
                patterns.iter().for_each(|pattern| self.named.insert(pattern.action));
                self.naming(taken, self.universe.clone(), Lead::Pattern)
            }
        };
        Box::new(Action { outline, scope: scope.clone(), labels, taken })
    }

    fn condition(&mut self, condition: Expr, scope: &Arc<Scope>) -> Box<dyn Machine> {
        // It needs no slot, but taking one keeps every behaviour within the limit on size.
        let slot = self.layout.control(1);
        let outline = Outline {
            slots: slot..slot + 1,
            may_fail: scope.can_fault(&condition),
            ..Outline::default()
        };
        Box::new(Condition { outline, scope: scope.clone(), condition })
    }

    /// What an indexed operator is over no elements.
    fn unit(&mut self, operator: Operator, scope: &Arc<Scope>, span: Span) -> Box<dyn Machine> {
        if operator == Operator::Intersection {
            let any = self.action(Labels::AnyBut(Vec::new()), scope);
            return self.repetition(any, 0, None);
        }
        self.condition(
            Expr { kind: ExprKind::Bool(operator != Operator::Choice), ty: Type::Bool, span },
            scope,
        )
    }

    /// A scope for each element that matches.
    fn index(
        &self,
        pattern: &Pattern,
        elements: &Expr,
        scope: &Arc<Scope>,
    ) -> Result<Vec<Arc<Scope>>, Diagnostic> {
        if !scope.is_constant(elements) {
            return Err(Diagnostic {
                code: code::INDEXED,
                message: "an indexed operator needs constant elements".to_owned(),
                span: elements.span,
                hint: "pass the machine a constant argument, or use a scenario's `for` loop"
                    .to_owned(),
            });
        }
        let values = scope
            .evaluate(elements)
            .map_err(|stop| stop.in_constant(code::NO_VALUE, elements.span))?;
        let mut blank = (**scope).clone();
        pattern.each_binder(&mut |name| {
            if let Name::Private(index) = name {
                blank.private[index] = Storage::Transient;
            }
        });
        let bind = |value: &Value| {
            let run = |cx: &mut _| {
                let mut eval = Eval::new(cx, &blank, elements.span);
                Ok(eval.matches(pattern, value, false)?.then(|| eval.into_bindings()))
            };
            let bindings = scope.scratch(0).first_path(run).ok()??;
            let mut copy = blank.clone();
            bindings.for_each(|(index, value)| copy.private[index] = Storage::Constant(value));
            Some(Arc::new(copy))
        };
        Ok(values.children().iter().filter_map(bind).collect())
    }

    /// Operands that take turns, in the slots from `start` on.
    pub(super) fn phased(
        &mut self,
        start: Slot,
        schedule: impl Schedule + 'static,
        operands: Vec<Box<dyn Machine>>,
    ) -> Box<dyn Machine> {
        let running = self.layout.control(operands.len() as u64 + 1);
        let mut outline =
            Outline::around(start..self.layout.end(), operands.iter().map(|operand| &**operand));
        let mut offered =
            operands.iter().skip(usize::from(schedule.starts_with_operand() && operands.len() > 1));
        if offered.any(|operand| operand.outline().may_fail || operand.outline().has_bounds) {
            outline.actions.insert(ActionId::TAU);
        }
        outline.may_fail |= schedule.has_code();
        self.layout.controls.push(Control::Turns {
            slots: outline.slots.clone(),
            operands: operands.iter().map(|operand| operand.outline().slots.clone()).collect(),
            running,
            progress: schedule.progress(),
        });
        Box::new(Phased { outline, schedule: Box::new(schedule), operands, running })
    }

    fn repetition(
        &mut self,
        body: Box<dyn Machine>,
        least: u32,
        most: Option<u32>,
    ) -> Box<dyn Machine> {
        let rounds = self.layout.control(u64::from(most.unwrap_or(least)) + 1);
        self.phased(body.outline().slots.start, Repetition { rounds, least, most }, vec![body])
    }

    /// Gives slots to the binders that later operands read, until the last of those is over.
    fn sequence(&mut self, operands: &[Behaviour], owner: MachineId, scope: &Arc<Scope>) -> Built {
        let started = self.layout.control(operands.len() as u64 + 1);
        let mut last_reader = hashbrown::HashMap::new();
        for (at, operand) in operands.iter().enumerate() {
            operand.each_name(&mut |name| last_reader.extend([(name, at)]));
        }
        let (mut scope, mut expiring) = (scope.clone(), vec![Vec::new(); operands.len()]);
        for (at, operand) in operands.iter().enumerate() {
            let BehaviourKind::Action(pattern) = &operand.kind else { continue };
            let mut keep = |name| {
                if let (Name::Private(index), Some(&last)) =
                    (name, last_reader.get(&name).filter(|&&last| last > at))
                {
                    let storage = self.private(owner, index, None);
                    expiring[last].push(storage.slots());
                    Arc::make_mut(&mut scope).private[index] = storage;
                }
            };
            pattern.values.iter().for_each(|value| value.each_binder(&mut keep));
        }
        let is_loop = |&at: &usize| {
            matches!(operands[at].kind, BehaviourKind::Repeat { least: 0, most: None, .. })
        };
        let loops = (0..operands.len()).filter(is_loop).collect();
        let operands = operands
            .iter()
            .map(|operand| self.behaviour(operand, owner, &scope))
            .collect::<Result<_, _>>()?;
        Ok(self.phased(started, Sequence { started, expiring, loops }, operands))
    }

    fn joined(
        &mut self,
        operator: Operator,
        operands: Vec<(&Behaviour, Arc<Scope>)>,
        owner: MachineId,
    ) -> Built {
        let (start, count) = (self.layout.end(), operands.len());
        let built = operands.iter().map(|(operand, scope)| self.behaviour(operand, owner, scope));
        let built: Vec<_> = built.collect::<Result<_, _>>()?;
        Ok(match operator {
            Operator::Sequence => {
                let started = self.layout.control(count as u64 + 1);
                let (expiring, loops) = (vec![Vec::new(); count], Vec::new());
                self.phased(start, Sequence { started, expiring, loops }, built)
            }
            Operator::Choice => {
                let is_action =
                    |kind: &_| matches!(kind, BehaviourKind::Action(_) | BehaviourKind::AnyBut(_));
                let needs_step =
                    operands.iter().map(|(operand, _)| is_action(&operand.kind)).collect();
                let chosen = self.layout.control(2);
                self.phased(start, Choice { chosen, needs_step }, built)
            }
            Operator::Permutation => {
                let started = self.layout.control(1 << count.min(16));
                self.phased(start, Permutation { started, operands: count }, built)
            }
            _ => self.balanced(operator, built),
        })
    }

    /// Splits a chain in the middle, as a step through a shallow tree is quicker.
    fn balanced(
        &mut self,
        operator: Operator,
        mut operands: Vec<Box<dyn Machine>>,
    ) -> Box<dyn Machine> {
        if operands.len() == 1 {
            return operands.remove(0);
        }
        let right = operands.split_off(operands.len().div_ceil(2));
        let sides = [self.balanced(operator, operands), self.balanced(operator, right)];
        self.parallel(operator, sides)
    }

    pub(super) fn parallel(
        &mut self,
        operator: Operator,
        sides: [Box<dyn Machine>; 2],
    ) -> Box<dyn Machine> {
        let [left, right] = [0, 1].map(|side| sides[side].outline());
        let mut outline =
            Outline::around(left.slots.start..right.slots.end, sides.iter().map(|side| &**side));
        let common = left.signature.and(&right.signature);
        let joint = match operator {
            Operator::Intersection => {
                outline.signature = common;
                self.visible()
            }
            Operator::SyncShared => common,
            _ => ActionSet::default(),
        };
        Box::new(Parallel::new(outline, self.world.clone(), sides, &joint))
    }

    fn hiding(&self, action: ActionId, span: Span) -> Rewrite {
        let any = |action: ActionId| {
            let values = vec![Pattern::Any; self.model.actions[action.0].types.len()];
            ActionPattern { action, values, guard: None, span }
        };
        Rewrite { from: any(action), to: any(ActionId::TAU) }
    }

    fn translation(
        &mut self,
        body: &Behaviour,
        rules: Vec<Rewrite>,
        owner: MachineId,
        scope: &Arc<Scope>,
    ) -> Built {
        self.named
            .extend(&rules.iter().flat_map(|rule| [rule.from.action, rule.to.action]).collect());
        let operand = self.behaviour(body, owner, scope)?;
        Ok(Box::new(Translate::new(scope.clone(), operand, rules, &self.internal())))
    }

    fn substitution(
        &mut self,
        substitution: &Substitution,
        owner: MachineId,
        scope: &Arc<Scope>,
    ) -> Built {
        let Substitution { caller, callee, call, entry, exits } = substitution;
        let pending = self.layout.slot(None, true, Value::Nothing);
        let (caller, callee) =
            (self.behaviour(caller, owner, scope)?, self.behaviour(callee, owner, scope)?);
        let outline = Outline::around(pending..self.layout.end(), [&*caller, &*callee]);
        self.layout.controls.push(Control::Call(outline.slots.clone()));
        let (scope, call, entry, exits) =
            (scope.clone(), call.clone(), entry.clone(), exits.clone());
        Ok(Box::new(Substitute { outline, scope, caller, callee, call, entry, exits, pending }))
    }
}

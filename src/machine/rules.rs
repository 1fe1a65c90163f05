//! Rule machines and STSs.

use std::ops::Range;
use std::sync::Arc;

use super::eval::{End, Eval, Scope};
use super::liveness::Liveness;
use super::{
    Cx, Fault, Flaw, Flow, Label, Machine, Obstacle, Outline, Point, Reading, Slot, Step, Stop,
    Want,
};
use crate::logic::{Names, Value};
use crate::model::{ActionPattern, Expr, MachineId, Name, Rule, Rules, Variable};
use crate::syntax::Span;

pub struct RuleMachine {
    pub outline: Outline,
    pub id: MachineId,
    pub scope: Scope,
    pub rules: Arc<Rules>,
    /// The instance's variables, of which the first `parameters` are set before it starts.
    pub variables: Vec<Variable>,
    pub parameters: usize,
    pub span: Span,
    pub running: Slot,
    /// The system's number for the first rule.
    pub first_rule: usize,
    pub liveness: Liveness,
    pub stretches: Vec<Range<usize>>,
}

/// For each location, the shortest stretch of the rules that holds all that apply there.
pub fn stretches(rules: &Rules, variables: &[Variable]) -> Vec<Range<usize>> {
    let count = rules.location.map_or(0, |at| variables[at].ty.variants());
    let (mut own, mut everywhere) = (vec![0..0; count as usize], 0..0);
    let join = |a: &Range<usize>, b: &Range<usize>| match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    };
    for (index, rule) in rules.rules.iter().enumerate() {
        let stretch = rule.location.map_or(&mut everywhere, |at| &mut own[at as usize]);
        *stretch = join(stretch, &(index..index + 1));
    }
    own.iter().map(|stretch| join(stretch, &everywhere)).collect()
}

/// Gives a variable its initial value, or every value if it has none.
pub fn initialise(eval: &mut Eval, name: Name, variable: &Variable) -> Flow {
    eval.cx.site = Some(variable.span);
    let value = match &variable.initial {
        Some(initial) => eval.lazy(initial)?,
        None => eval.cx.free(&variable.ty)?,
    };
    eval.bind(name, value)
}

pub fn run(cx: &mut Cx, scope: &Scope, rule: &Rule, label: &Label) -> Flow {
    let mut eval = Eval::new(cx, scope, rule.head.span);
    Stop::unless(eval.matches_label(&rule.head, &label.values, true)?)?;
    match (eval.block(&rule.body)?, label.values.last()) {
        (End::Return(result), Some(wanted)) if result != Value::Nothing => match cx.obstacles {
            None => cx.unify(wanted, &result),
            Some(_) => unify_or_note(cx, &rule.head, wanted, &result),
        },
        _ => Ok(()),
    }
}

impl RuleMachine {
    pub fn location(&self, cx: &mut Cx) -> Option<u32> {
        self.scope.private[self.rules.location?].gather(&mut |slot| cx.get(slot)).variant()
    }

    #[cold]
    fn note_other_locations(&self, cx: &mut Cx, want: &Want) {
        let Some((variable, here)) = self.rules.location.zip(self.location(cx)) else { return };
        let name = |at| Names::default().value(&Value::Tag(at), &self.variables[variable].ty);
        for Rule { head, location, .. } in &self.rules.rules {
            if let Some(at) = location.filter(|&at| at != here && want.allows(head.action)) {
                let (needed, actual) = (name(at), name(here));
                cx.note(Obstacle::Location { site: head.span, needed, actual });
            }
        }
    }

    /// Goes on only where an invariant is false, or evaluating any condition on the state faults.
    fn break_condition(&self, cx: &mut Cx) -> Flow {
        let Rules { invariants, bounds, accept, .. } = &*self.rules;
        let which = cx.pick(invariants.len() + bounds.len() + accept.iter().len())?;
        let outcome = match invariants.get(which) {
            Some(invariant) => {
                self.eval(cx, &invariant.condition).refute(&invariant.condition).and_then(|()| {
                    Err(Stop::fault(
                        format!("the invariant `{}` is broken", invariant.name),
                        invariant.condition.span,
                    ))
                })
            }
            None => {
                let condition = bounds
                    .iter()
                    .chain(accept)
                    .nth(which - invariants.len())
                    .ok_or(Stop::Blocked)?;
                self.eval(cx, condition).fault_in(condition)
            }
        };
        fail_state(cx, outcome)
    }

    fn eval<'a>(&'a self, cx: &'a mut Cx, condition: &Expr) -> Eval<'a> {
        Eval::new(cx, &self.scope, condition.span)
    }
}

#[cold]
fn unify_or_note(cx: &mut Cx, head: &ActionPattern, wanted: &Value, result: &Value) -> Flow {
    cx.confirm()?;
    let outcome = cx.unify(wanted, result).and_then(|()| cx.confirm());
    if let (Err(Stop::Blocked), Some(ty)) = (&outcome, cx.actions[head.action.0].result()) {
        let reading = Reading { span: head.span, value: cx.known(result), ty: ty.clone() };
        cx.note(Obstacle::Result(reading));
    }
    outcome
}

/// Reports a fault found by judging a state, and blocks any other path.
pub fn fail_state(cx: &mut Cx, outcome: Flow) -> Flow {
    match outcome {
        Err(Stop::Fault(fault)) => {
            cx.fail(Arc::new(Fault { yields_to_bounds: true, ..Arc::unwrap_or_clone(fault) }));
            Ok(())
        }
        other => other.and(Err(Stop::Blocked)),
    }
}

/// Blocks a path that faults, for a state that is an error state there anyway.
pub fn unless_faulty<T>(outcome: Flow<T>) -> Flow<T> {
    outcome.map_err(|stop| if matches!(stop, Stop::Fault(_)) { Stop::Blocked } else { stop })
}

impl Machine for RuleMachine {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        cx.set(self.running, Value::Bool(true));
        let mut variables = self.variables.iter().enumerate().skip(self.parameters);
        let started = variables
            .try_for_each(|(i, var)| {
                initialise(&mut Eval::new(cx, &self.scope, var.span), Name::Private(i), var)
            })
            .and_then(|()| Eval::new(cx, &self.scope, self.span).block(&self.rules.init));
        cx.catch(started).map(drop)
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let rules = &self.rules.rules;
        let location = self.location(cx);
        if cx.obstacles.is_some() {
            self.note_other_locations(cx, want);
        }
        let applies = |i: usize| {
            want.allows(rules[i].head.action)
                && rules[i].location.is_none_or(|at| Some(at) == location)
        };
        let near = location.map_or(0..rules.len(), |at| self.stretches[at as usize].clone());
        let which = near.start + cx.pick_where(near.len(), |i| applies(near.start + i))?;
        let label = want.label(cx, rules[which].head.action)?;
        let outcome = run(cx, &self.scope, &rules[which], &label);
        cx.catch(outcome)?;
        cx.fire(Point::Rule(self.first_rule + which));
        Ok(label.into())
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        let Some(accept) = &self.rules.accept else { return Ok(()) };
        unless_faulty(self.eval(cx, accept).expect(accept, true))
    }

    fn flaw(&self, cx: &mut Cx, flaw: Flaw) -> Flow {
        if flaw == Flaw::Error {
            return self.break_condition(cx);
        }
        let bound = &self.rules.bounds[cx.pick(self.rules.bounds.len())?];
        unless_faulty(self.eval(cx, bound).expect(bound, false))
    }

    fn dead(&self, cx: &mut Cx, dead: &mut Vec<(Slot, Value)>) {
        self.liveness.dead(self, cx, dead);
    }
}

//! The one evaluator. On concrete values it computes; on symbolic ones it builds terms and forks.

mod collection;
mod comprehension;
mod condition;
mod expr;
mod faults;
mod footprint;
mod loops;
mod obstacle;
mod place;
mod scope;
mod stmt;

use num_bigint::BigInt;
use smallvec::SmallVec;

pub use obstacle::{Obstacle, Reading};
pub use scope::{Inside, Library, Scope, World};
pub use stmt::End;

use super::layout::Storage;
use super::{Cx, Flow, Label, Stop};
use crate::logic::{Clock, Value};
use crate::model::{ActionPattern, Expr, Model};
use crate::syntax::{Diagnostic, Span, code};

/// Evaluates code of one machine instance along one path.
pub struct Eval<'a> {
    pub cx: &'a mut Cx,
    scope: &'a Scope,
    /// Where the current frame's locals begin.
    frame: usize,
    /// The binders that have no slot.
    transient: SmallVec<[(usize, Value); 1]>,
    aliases: Aliases<'a>,
}

/// The current frame's locals that stand for slots, which are read only as they are needed, and
/// whether they are read as they were before the step.
type Aliases<'a> = Vec<(usize, &'a Storage, bool)>;

impl<'a> Eval<'a> {
    pub fn new(cx: &'a mut Cx, scope: &'a Scope, site: Span) -> Eval<'a> {
        cx.site = Some(site);
        Eval { frame: cx.locals.len(), cx, scope, transient: SmallVec::new(), aliases: Vec::new() }
    }

    /// Runs a search for paths from this point of the evaluation.
    fn nested<T, R>(
        &mut self,
        search: impl FnOnce(&mut Cx, &mut dyn FnMut(&mut Cx) -> Flow<T>) -> R,
        mut run: impl FnMut(&mut Eval) -> Flow<T>,
    ) -> R {
        let Eval { scope, frame, ref transient, ref aliases, .. } = *self;
        search(self.cx, &mut |cx| {
            // The paths bind locals in a copy of the frame, which goes when they end.
            let copy = cx.locals.len();
            cx.locals.extend_from_within(frame..);
            let (transient, aliases) = (transient.clone(), aliases.clone());
            run(&mut Eval { cx, scope, frame: copy, transient, aliases })
        })
    }

    pub fn local(&self, index: usize) -> Value {
        self.cx.locals[self.frame + index].clone()
    }

    #[inline]
    pub fn set_local(&mut self, index: usize, value: Value) {
        let (locals, at) = (&mut self.cx.locals, self.frame + index);
        if at < locals.len() {
            locals[at] = value;
        } else {
            locals.resize(at, Value::Nothing);
            locals.push(value);
        }
    }

    /// The binders without slots that have been given values.
    pub fn into_bindings(self) -> impl Iterator<Item = (usize, Value)> + use<> {
        self.transient.into_iter()
    }

    /// Forks on whether a label's values match an action pattern, guard and all, and binds its
    /// names. With `must`, the caller has no use for the labels that do not.
    pub fn matches_label(
        &mut self,
        pattern: &ActionPattern,
        values: &[Value],
        must: bool,
    ) -> Flow<bool> {
        if must && self.cx.obstacles.is_some() {
            self.note_mismatch(pattern, values)?;
        }
        for (part, value) in pattern.values.iter().zip(values) {
            if !self.matches(part, value, must)? {
                return Ok(false);
            }
        }
        pattern.guard.as_ref().map_or(Ok(true), |guard| self.guard(guard, must))
    }

    /// A condition, which is false as a whole if it looks into a machine that is not running.
    pub fn guard(&mut self, condition: &Expr, must: bool) -> Flow<bool> {
        if !self.scope.world.all_running(condition, self.cx) {
            return Ok(false);
        }
        if must { self.demand(condition).map(|()| true) } else { self.test(condition) }
    }
}

/// The value of a constant integer expression, for the type checker.
pub fn evaluate_integer(model: &Model, expr: &Expr, clock: &Clock) -> Result<BigInt, Diagnostic> {
    let library = Library { clock: clock.clone(), ..Library::of(model) };
    let value = Scope::of(library).evaluate(expr).and_then(|value| match value {
        Value::Num(n) => Ok(n.rational().to_integer()),
        _ => Err(Stop::Blocked),
    });
    value.map_err(|stop| stop.in_constant(code::BAD_CONSTANT, expr.span))
}

/// The label that a pattern without variables spells, with `Nothing` for what it leaves open.
pub fn evaluate_label(model: &Model, pattern: &ActionPattern) -> Flow<Label> {
    let scope = Scope::of(Library::of(model));
    let run = |cx: &mut Cx| {
        let label = cx.free_label(pattern.action)?;
        let mut eval = Eval::new(cx, &scope, pattern.span);
        Stop::unless(eval.matches_label(pattern, &label.values, true)?)?;
        Ok(cx.known_label(&label))
    };
    scope.scratch(0).first_path(run)
}

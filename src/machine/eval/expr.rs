//! Expressions.

use std::mem::replace;

use super::place::Found;
use super::{Aliases, End, Eval};
use crate::logic::{Kind, Linear, Names, Num, Op, Relation, Value};
use crate::machine::layout::Storage;
use crate::machine::{Flow, Stop, with_stack};
use crate::model::{BinaryOp, ConstantId, Expr, ExprKind, FunctionId, Name, Type, UnaryOp};
use crate::syntax::Span;

/// How large a value may grow: bits of a number, bytes of a string, elements, or nodes of a term.
const MOST_BITS: u64 = 1 << 16;
const MOST_ELEMENTS: usize = 1 << 22;
const MOST_NODES: usize = 10_000;
/// From this many bytes or elements, copying a value takes longer than a look at the clock.
const LARGE: usize = 4096;

impl<'a> Eval<'a> {
    /// The value, with its top decided.
    #[inline]
    pub fn value(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.lazy(expr)?;
        self.cx.force(value)
    }

    /// The value, with nothing free in it.
    #[inline]
    pub fn resolved(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.lazy(expr)?;
        self.cx.resolve(value)
    }

    /// The value, which may be free if the expression only passes it on.
    pub fn lazy(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::Bool(b) => Ok(Value::Bool(*b)),
            ExprKind::Integer(n) => Ok(Value::int(*n)),
            ExprKind::Constant(id) => self.constant(*id),
            ExprKind::Variable(Name::Local(index))
                if let value = self.cx.peek(&self.cx.locals[self.frame + index])
                    && !matches!(value, Value::Nothing) =>
            {
                copy(value)
            }
            ExprKind::Variable(_) | ExprKind::Field(..) | ExprKind::Index(..) => self.read(expr),
            ExprKind::Record(variant, fields) if fields.is_empty() => Ok(Value::Tag(*variant)),
            ExprKind::Narrow(operand) => {
                let value = self.lazy(operand);
                self.narrowed(value.as_ref()?, &expr.ty, expr.span)
            }
            ExprKind::Unary(UnaryOp::Len, operand) => self.len(operand, expr),
            ExprKind::Unary(op, operand) if *op != UnaryOp::Not => self.unary(*op, operand, expr),
            ExprKind::Binary(BinaryOp::Get, map, key) => self.look_up(map, key).map(Value::option),
            ExprKind::Binary(op, left, right) if !op.is_test() => {
                self.binary(*op, left, right, expr)
            }
            _ => self.compound(expr),
        }
    }

    #[inline(never)]
    fn compound(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::Number(n) => Ok(Value::Num(n.clone().into())),
            ExprKind::String(s) => Ok(Value::Str(s.clone())),
            ExprKind::Record(variant, fields) => Ok(Value::record(*variant, self.all(fields)?)),
            ExprKind::Collection(elements) => {
                let elements = self.all(elements)?;
                self.collect(elements, &expr.ty, expr.span)
            }
            ExprKind::Repeat(element, count) => {
                Ok(Value::node(Kind::Seq, vec![self.lazy(element)?; *count]))
            }
            ExprKind::Slice(whole, start, end) => {
                self.slice(whole, [start, end].map(Option::as_deref), expr.span)
            }
            ExprKind::If(condition, then, otherwise) => {
                let branch = if self.test(condition)? { then } else { otherwise };
                self.lazy(branch)
            }
            ExprKind::Match(subject, arms) => {
                let arm = self.arm(subject, arms)?;
                self.lazy(arm)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, true),
            ExprKind::Comprehension(fold, element, clauses) => {
                self.fold(*fold, element, clauses, expr)
            }
            _ => self.test(expr).map(Value::Bool),
        }
    }

    fn all(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.lazy(expr)).collect()
    }

    fn constant(&mut self, id: ConstantId) -> Flow<Value> {
        let (expr, known) = &self.scope.library.constants[id.0];
        if let Some(value) = known.get() {
            return copy(value);
        }
        let value = self.in_frame(self.cx.locals.len(), Vec::new(), |eval| eval.value(expr))?;
        Ok(known.get_or_init(|| value).clone())
    }

    /// Calls a function, which is pure, or a procedure.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        arguments: &[Expr],
        is_pure: bool,
    ) -> Flow<Value> {
        let body = &self.scope.library.functions[id.0].body;
        Ok(match self.with_arguments(arguments, is_pure, |eval| eval.block(body))? {
            End::Return(value) => value,
            End::Next | End::Do(_) => Value::Nothing,
        })
    }

    /// Runs a function's code in a frame that holds its arguments.
    pub(super) fn with_arguments<T>(
        &mut self,
        arguments: &[Expr],
        is_pure: bool,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let (mut values, mut aliases) = (smallvec::SmallVec::<[Value; 3]>::new(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            values.push(match self.locate(argument)? {
                Found::Stored(storage, before) if is_pure && storage.is_spread() => {
                    aliases.push((index, storage, before));
                    Value::Nothing
                }
                found => self.fetch(found),
            });
        }
        let frame = self.cx.locals.len();
        self.cx.locals.extend(values);
        self.in_frame(frame, aliases, run)
    }

    fn in_frame<T>(
        &mut self,
        frame: usize,
        aliases: Aliases<'a>,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        self.cx.enter_call()?;
        let caller = (replace(&mut self.frame, frame), replace(&mut self.aliases, aliases));
        let result = with_stack(|| run(self));
        (self.frame, self.aliases) = caller;
        self.cx.calls -= 1;
        self.cx.locals.truncate(frame);
        result
    }

    /// The value as one of the type, or a fault.
    pub fn narrowed(&mut self, value: &Value, ty: &Type, span: Span) -> Flow<Value> {
        if let (Some(n), Type::Range(range)) = (value.small(), ty)
            && range.contains(&n.into())
        {
            return Ok(Value::int(n));
        }
        self.cx.narrow(value, ty)?.ok_or_else(|| {
            let text = Names::default().value(self.cx.peek(value), ty);
            Stop::fault(format!("{text} is outside its type, {ty}"), span)
        })
    }

    #[inline(never)]
    fn len(&mut self, operand: &Expr, expr: &Expr) -> Flow<Value> {
        if let (Type::Array(_, len), ExprKind::Variable(_)) = (&operand.ty, &operand.kind) {
            return Ok(Value::int(*len as i64));
        }
        match self.locate(operand).as_ref()? {
            found @ Found::Stored(Storage::Keyed { .. }, _) => self.size(found.clone(), expr),
            found if let Some(Value::Node(_, children)) = self.view(found) => {
                Ok(Value::int(children.len() as i64))
            }
            found => Ok(match self.fetch_forced(found.clone())? {
                Value::Node(_, children) => Value::int(children.len() as i64),
                text => Op::Len.apply(&[text]),
            }),
        }
    }

    #[inline(never)]
    fn unary(&mut self, op: UnaryOp, operand: &Expr, expr: &Expr) -> Flow<Value> {
        let value = &mut self.lazy(operand);
        let value = self.cx.force_in(value)?;
        let children = value.children();
        let column = |i: usize| children.iter().map(|entry| entry.children()[i].clone()).collect();
        let or_fault = |child: Option<&Value>, why| {
            child.map_or_else(|| Err(Stop::fault(why, expr.span)), copy)
        };
        match op {
            UnaryOp::Abs if !self.relates(value, Relation::Less, &Value::int(0), false)? => {
                copy(value)
            }
            UnaryOp::Abs | UnaryOp::Negate => Ok(add(&Value::int(0), value, -1)),
            UnaryOp::Floor => Ok(Op::Floor.apply(std::slice::from_ref(value))),
            UnaryOp::Keys => Ok(Value::node(Kind::Set, column(0))),
            UnaryOp::Values => self.collect(column(1), &expr.ty, expr.span),
            UnaryOp::Last => or_fault(children.last(), "`last` of nothing"),
            UnaryOp::Unwrap => or_fault(children.first(), "`unwrap` of `None`"),
            UnaryOp::Not | UnaryOp::Len => unreachable!("it has a function of its own"),
        }
    }

    #[inline(never)]
    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, expr: &Expr) -> Flow<Value> {
        let a = &mut self.lazy(left);
        let (a, b) = (self.cx.force_in(a)?, &mut self.lazy(right));
        let b = if op == BinaryOp::UnwrapOr { b.as_ref()? } else { self.cx.force_in(b)? };
        match a.small().zip(b.small()).and_then(|(a, b)| op.on_words(a, b)) {
            Some(n) => Ok(Value::int(n)),
            None => self.combine(op, a, b, expr),
        }
    }

    #[inline(never)]
    fn combine(&mut self, op: BinaryOp, a: &Value, b: &Value, expr: &Expr) -> Flow<Value> {
        let both = || [a.clone(), b.clone()];
        let value = match op {
            BinaryOp::Add => return Ok(add(a, b, 1)),
            BinaryOp::Subtract => return Ok(add(a, b, -1)),
            BinaryOp::Min | BinaryOp::Max => {
                return self.extreme(a.clone(), b.clone(), op == BinaryOp::Max);
            }
            BinaryOp::UnwrapOr => return copy(a.children().first().unwrap_or(b)),
            BinaryOp::Divide | BinaryOp::Quotient | BinaryOp::Remainder
                if self.cx.equal(b, &Value::int(0))? =>
            {
                return Err(Stop::fault("division by zero", expr.span));
            }
            BinaryOp::Multiply => self.cx.apply(Op::Multiply, both())?,
            BinaryOp::Divide => self.cx.apply(Op::Divide, both())?,
            BinaryOp::Quotient => self.cx.apply(Op::Quotient, both())?,
            BinaryOp::Remainder => self.cx.apply(Op::Remainder, both())?,
            BinaryOp::Concat if expr.ty == Type::String => Op::Concat.apply(&both()),
            BinaryOp::Concat => Value::node(Kind::Seq, [a.children(), b.children()].concat()),
            BinaryOp::Union => self.union(a, b)?,
            _ => self.filter(a, b, op == BinaryOp::Intersection)?,
        };
        self.within_limits(value)
    }

    pub(super) fn within_limits(&mut self, value: Value) -> Flow<Value> {
        let excess = match &value {
            Value::Num(n) if n.bits() > MOST_BITS => format!("a number grew past {MOST_BITS} bits"),
            Value::Str(s) if s.len() > MOST_ELEMENTS => {
                format!("a string grew past {MOST_ELEMENTS} bytes")
            }
            Value::Term(term) if term.size() > MOST_NODES => {
                format!("a term grew past {MOST_NODES} operations")
            }
            _ if value.children().len() > MOST_ELEMENTS => {
                format!("a collection grew past {MOST_ELEMENTS} elements")
            }
            _ if is_large(&value) && self.cx.is_speculating => "a value grew large".to_owned(),
            // Work on large values is slow enough for time or memory to run out between rounds.
            _ if is_large(&value) => {
                let left = self.cx.solver.clock.remaining();
                return left.map(|_| value).map_err(|doubt| self.cx.doubt(doubt));
            }
            _ => return Ok(value),
        };
        Err(self.cx.give_up(excess))
    }

    /// The greater or the lesser of two values.
    pub(super) fn extreme(&mut self, a: Value, b: Value, greater: bool) -> Flow<Value> {
        Ok(if self.relates(&a, Relation::Less, &b, false)? == greater { b } else { a })
    }
}

fn is_large(value: &Value) -> bool {
    match value {
        Value::Num(n) => matches!(n, Num::Big(_)),
        Value::Str(s) => s.len() > LARGE,
        _ => value.children().len() > LARGE,
    }
}

/// A clone that is quick for the commonest value.
#[inline(always)]
pub(super) fn copy(value: &Value) -> Flow<Value> {
    match value.small() {
        Some(n) => Ok(Value::int(n)),
        None => Ok(value.clone()),
    }
}

/// `a + sign * b`.
#[inline]
pub(super) fn add(a: &Value, b: &Value, sign: i64) -> Value {
    if let (Value::Num(a), Value::Num(b)) = (a, b) {
        return Value::Num(if sign > 0 { a + b } else { a - b });
    }
    let mut sum = Linear::of(a);
    sum.add_value(b, &Num::Small(sign));
    sum.into()
}

impl BinaryOp {
    /// Its result, if that is a matter of one machine instruction.
    #[inline(always)]
    fn on_words(self, a: i64, b: i64) -> Option<i64> {
        match self {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Subtract => a.checked_sub(b),
            BinaryOp::Multiply => a.checked_mul(b),
            BinaryOp::Quotient => a.checked_div_euclid(b),
            BinaryOp::Remainder => a.checked_rem_euclid(b),
            _ => None,
        }
    }

    /// Whether it gives a `bool` by comparing its operands.
    pub(super) fn is_test(self) -> bool {
        use BinaryOp::*;
        matches!(self, Compare(_) | Subset | Contains | StartsWith | EndsWith)
    }
}

//! Splitting a path into a few cases where that keeps its constraint linear, and so away from Z3.

use super::{Cx, Flow, Stop};
use crate::logic::{Linear, Num, Op, Sort, Value};

/// The most cases that one term is split into.
const FEW: i64 = 8;

impl Cx {
    fn bounds(&mut self, value: &Value) -> Option<[Num; 2]> {
        match value {
            Value::Term(term) if term.sort() == Sort::Int => {
                self.note_other_input();
                self.solver.bounds(&self.atoms, term)
            }
            _ => None,
        }
    }

    /// Goes on with each value of an integer term that has few, and with any other as it is.
    pub fn spell_few(&mut self, value: Value) -> Flow<Value> {
        let Some((least, count)) = self.bounds(&value).and_then(few) else { return Ok(value) };
        let distance = self.among(&value, &least, count)?.ok_or(Stop::Blocked)?;
        Ok(Value::Num(&least + &Num::Small(distance as i64)))
    }

    /// Does that for the terms in a value that pass the test.
    pub fn spell_few_in(&mut self, value: &Value, test: fn(&Linear) -> bool) -> Flow<Value> {
        let mut outcome = Ok(());
        let spelled = value.map_leaves(&mut |leaf| match leaf {
            Value::Term(term) if outcome.is_ok() && test(term) => self
                .spell_few(leaf.clone())
                .map_err(|stop| outcome = Err(stop))
                .ok()
                .filter(Value::is_concrete),
            _ => None,
        });
        outcome.map(|()| spelled)
    }

    /// Applies a function that is not linear. Its operands are not faulty.
    #[inline]
    pub fn apply<const N: usize>(&mut self, op: Op, mut operands: [Value; N]) -> Flow<Value> {
        let mut result = op.apply(&operands);
        for at in (0..N).rev() {
            if !result.is_nonlinear() {
                break;
            }
            if let (Op::Quotient | Op::Remainder, [dividend, Value::Num(divisor)]) =
                (op, &operands[..])
                && let Some(quotient) = self.few_quotients(dividend, divisor)?
            {
                let remainder =
                    Linear::difference(dividend, &Value::Num(&quotient * divisor)).into();
                return Ok(if op == Op::Quotient { Value::Num(quotient) } else { remainder });
            }
            operands[at] = self.spell_few(std::mem::take(&mut operands[at]))?;
            result = op.apply(&operands);
        }
        Ok(result)
    }

    /// Goes on with each quotient, if there are few.
    fn few_quotients(&mut self, dividend: &Value, divisor: &Num) -> Flow<Option<Num>> {
        let size = divisor.abs();
        let quotients = self.bounds(dividend).map(|ends| ends.map(|end| end.quotient(&size)));
        let Some((least, count)) = quotients.and_then(few) else { return Ok(None) };
        let quotient = &least + &Num::Small(self.pick(count)? as i64);
        let start = &quotient * &size;
        let end = &start + &size;
        self.is_between(dividend, &Value::Num(start), &Value::Num(end), true)?;
        self.confirm()?;
        Ok(Some(if divisor.is_negative() { -&quotient } else { quotient }))
    }
}

/// The first of the integers between two bounds, and their number, if that is small.
fn few([least, greatest]: [Num; 2]) -> Option<(Num, usize)> {
    let width = (&greatest - &least).small().filter(|width| (0..FEW).contains(width))?;
    Some((least, width as usize + 1))
}

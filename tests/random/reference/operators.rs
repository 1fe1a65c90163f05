//! The operators of expressions, on values.

use std::rc::Rc;

use num_traits::{Euclid, Signed, Zero};
use sennit::model::{BinaryOp, Comparator, UnaryOp};

use super::value::{Fallible, Fault, Value};

pub fn unary(operator: UnaryOp, operand: &Value) -> Fallible {
    let set = |items| Value::Set(Rc::new(items));
    Ok(match operator {
        UnaryOp::Not => Value::Bool(!operand.is_true()),
        UnaryOp::Negate => binary(BinaryOp::Subtract, &Value::Int(0), operand)?,
        UnaryOp::Abs => Value::number(operand.ratio().abs()),
        UnaryOp::Floor => Value::number(operand.ratio().floor()),
        UnaryOp::Len => Value::Int(operand.elements().len() as i64),
        UnaryOp::Last | UnaryOp::Unwrap => operand.parts().last().ok_or(Fault)?.clone(),
        UnaryOp::Keys => set(operand.map().keys().cloned().collect()),
        UnaryOp::Values => set(operand.map().values().cloned().collect()),
    })
}

pub fn binary(operator: BinaryOp, left: &Value, right: &Value) -> Fallible {
    use BinaryOp::*;
    Ok(match operator {
        Add | Subtract | Multiply | Divide | Quotient | Remainder => {
            arithmetic(operator, left, right)?
        }
        Min => std::cmp::min_by(left, right, |a, b| a.compare(b)).clone(),
        Max => std::cmp::max_by(left, right, |a, b| a.compare(b)).clone(),
        Compare(Comparator::Equal) => Value::Bool(left == right),
        Compare(Comparator::NotEqual) => Value::Bool(left != right),
        Compare(Comparator::Less) => Value::Bool(left.compare(right).is_lt()),
        Compare(Comparator::LessOrEqual) => Value::Bool(left.compare(right).is_le()),
        Compare(Comparator::Greater) => Value::Bool(left.compare(right).is_gt()),
        Compare(Comparator::GreaterOrEqual) => Value::Bool(left.compare(right).is_ge()),
        Concat => joined_like(left, &[left.elements(), right.elements()].concat()),
        Union => Value::Set(Rc::new(left.set() | right.set())),
        Difference => Value::Set(Rc::new(left.set() - right.set())),
        Intersection => Value::Set(Rc::new(left.set() & right.set())),
        Subset => Value::Bool(left.set().is_subset(right.set())),
        Contains => Value::Bool(left.text().contains(right.text())),
        StartsWith => Value::Bool(left.text().starts_with(right.text())),
        EndsWith => Value::Bool(left.text().ends_with(right.text())),
        Get => Value::option(left.map().get(right).cloned()),
        UnwrapOr => left.parts().first().unwrap_or(right).clone(),
    })
}

fn arithmetic(operator: BinaryOp, left: &Value, right: &Value) -> Fallible {
    if let (Value::Int(left), Value::Int(right)) = (left, right)
        && let Some(result) = small_arithmetic(operator, *left, *right)
    {
        return Ok(Value::Int(result));
    }
    let (left, right) = (left.ratio(), right.ratio());
    Ok(Value::number(match operator {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        _ if right.is_zero() => return Err(Fault),
        BinaryOp::Quotient => left.numer().div_euclid(right.numer()).into(),
        BinaryOp::Remainder => left.numer().rem_euclid(right.numer()).into(),
        _ => left / right,
    }))
}

fn small_arithmetic(operator: BinaryOp, left: i64, right: i64) -> Option<i64> {
    match operator {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Quotient => left.checked_div_euclid(right),
        BinaryOp::Remainder => left.checked_rem_euclid(right),
        _ => None,
    }
}

pub fn index(container: &Value, index: &Value) -> Fallible {
    if let Value::Map(map) = container {
        return map.get(index).cloned().ok_or(Fault);
    }
    let mut elements = container.elements();
    Ok(elements.swap_remove(index.position(elements.len())?))
}

pub fn slice(container: &Value, start: Option<Value>, end: Option<Value>) -> Fallible {
    let elements = container.elements();
    let end = end.map_or(Ok(elements.len()), |end| end.position(elements.len() + 1))?;
    let start = start.map_or(Ok(0), |start| start.position(end + 1))?;
    Ok(joined_like(container, &elements[start..end]))
}

/// A string or a list, as `model` is, of these elements.
fn joined_like(model: &Value, elements: &[Value]) -> Value {
    match model {
        Value::Text(_) => Value::Text(elements.iter().map(Value::text).collect::<String>().into()),
        _ => Value::List(elements.into()),
    }
}

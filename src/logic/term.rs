//! Terms: linear sums over logical variables and over what is not linear.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Num, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    Int,
    Real,
    String,
}

/// A logical variable. Within one constraint the index alone identifies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    pub index: u32,
    pub sort: Sort,
}

/// A function that is not linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Multiply,
    Divide,
    Quotient,
    Remainder,
    Floor,
    Len,
    Concat,
    /// The string, the offset and the length.
    Substring,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Application {
    /// The nodes of the term written out as a tree, which sharing can make far more than it stores.
    size: usize,
    sort: Sort,
    pub op: Op,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    Var(Var),
    Apply(Arc<Application>),
}

/// A sum of sorted, distinct factors with coefficients that are not 0. A string is one bare factor.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    pub terms: SmallVec<[(Factor, Num); 2]>,
    pub constant: Num,
}

impl Var {
    pub fn at(self, index: u32) -> Var {
        Var { index, ..self }
    }
}

impl Factor {
    pub fn sort(&self) -> Sort {
        match self {
            Factor::Var(var) => var.sort,
            Factor::Apply(application) => application.sort,
        }
    }

    pub fn has_variable(&self, test: &mut dyn FnMut(Var) -> bool) -> bool {
        match self {
            Factor::Var(var) => test(*var),
            Factor::Apply(application) => {
                application.arguments.iter().any(|a| a.has_variable(test))
            }
        }
    }
}

impl Hash for Factor {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Factor::Var(var) => (var.index << 2 | var.sort as u32).hash(state),
            Factor::Apply(application) => application.hash(state),
        }
    }
}

impl Linear {
    pub fn constant(constant: Num) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    pub fn of(number: &Value) -> Linear {
        match number {
            Value::Num(n) => Linear::constant(n.clone()),
            Value::Term(term) => (**term).clone(),
            _ => unreachable!("{number:?} is not a number"),
        }
    }

    pub fn difference(left: &Value, right: &Value) -> Linear {
        let mut difference = Linear::of(left);
        difference.add_value(right, &Num::Small(-1));
        difference
    }

    pub fn as_variable(&self) -> Option<Var> {
        match self.terms[..] {
            [(Factor::Var(var), Num::Small(1))] if self.constant.is_zero() => Some(var),
            _ => None,
        }
    }

    /// `Int` only if every value of the term is whole.
    pub fn sort(&self) -> Sort {
        let whole = |n: &Num| if n.is_integer() { Sort::Int } else { Sort::Real };
        let sorts = self.terms.iter().map(|(factor, times)| factor.sort().max(whole(times)));
        sorts.fold(whole(&self.constant), Sort::max)
    }

    pub fn is_linear(&self) -> bool {
        // Applications sort last.
        !matches!(self.terms.last(), Some((Factor::Apply(_), _)))
    }

    pub fn size(&self) -> usize {
        let sizes = self.terms.iter().map(|(factor, _)| match factor {
            Factor::Var(_) => 1,
            Factor::Apply(application) => application.size,
        });
        sizes.fold(0, usize::saturating_add)
    }

    pub fn has_variable(&self, test: &mut dyn FnMut(Var) -> bool) -> bool {
        self.terms.iter().any(|(factor, _)| factor.has_variable(test))
    }

    /// Whether the variable stands inside an application.
    pub fn buries(&self, var: Var) -> bool {
        let buries = |factor: &Factor| {
            matches!(factor, Factor::Apply(_)) && factor.has_variable(&mut |other| other == var)
        };
        self.terms.iter().any(|(factor, _)| buries(factor))
    }

    pub fn coefficient(&self, var: Var) -> Option<&Num> {
        self.terms.iter().find(|(factor, _)| *factor == Factor::Var(var)).map(|(_, times)| times)
    }

    #[inline]
    pub fn add_factor(&mut self, factor: Factor, times: Num) {
        if self.terms.last().is_some_and(|(last, _)| *last >= factor) {
            self.merge_factor(factor, times);
        } else if !times.is_zero() {
            self.terms.push((factor, times));
        }
    }

    fn merge_factor(&mut self, factor: Factor, times: Num) {
        let at = self.terms.iter().take_while(|(other, _)| *other < factor).count();
        match self.terms.get_mut(at) {
            Some((other, sum)) if *other == factor => {
                *sum = &*sum + &times;
                if sum.is_zero() {
                    self.terms.remove(at);
                }
            }
            _ if times.is_zero() => {}
            _ => self.terms.insert(at, (factor, times)),
        }
    }

    pub fn add(&mut self, other: &Linear, times: &Num) {
        self.constant = &self.constant + &(&other.constant * times);
        for (factor, coefficient) in &other.terms {
            self.add_factor(factor.clone(), coefficient * times);
        }
    }

    pub fn add_value(&mut self, number: &Value, times: &Num) {
        match number {
            Value::Term(term) => self.add(term, times),
            _ => self.constant = &self.constant + &(&Linear::of(number).constant * times),
        }
    }

    /// The factor is not 0.
    pub fn scaled(mut self, by: &Num) -> Linear {
        self.constant = &self.constant * by;
        for (_, times) in &mut self.terms {
            *times = &*times * by;
        }
        self
    }

    pub fn negated(self) -> Linear {
        self.scaled(&Num::Small(-1))
    }

    pub fn substitute(&self, value_of: &dyn Fn(Var) -> Option<Value>) -> Value {
        match &self.terms[..] {
            [(factor, Num::Small(1))] if self.constant.is_zero() => {
                replacement(factor, value_of).unwrap_or_else(|| self.clone().into())
            }
            _ => self.substitute_numbers(value_of).into(),
        }
    }

    pub(super) fn substitute_numbers(&self, value_of: &dyn Fn(Var) -> Option<Value>) -> Linear {
        let mut sum = Linear::constant(self.constant.clone());
        for (factor, times) in &self.terms {
            match replacement(factor, value_of) {
                Some(value) => sum.add_value(&value, times),
                None => sum.add_factor(factor.clone(), times.clone()),
            }
        }
        sum
    }
}

fn replacement(factor: &Factor, value_of: &dyn Fn(Var) -> Option<Value>) -> Option<Value> {
    match factor {
        Factor::Var(var) => value_of(*var),
        Factor::Apply(application) => {
            let arguments = application.arguments.iter().map(|a| a.substitute(value_of));
            Some(application.op.apply(&arguments.collect::<Vec<_>>()))
        }
    }
}

impl From<Factor> for Linear {
    fn from(factor: Factor) -> Linear {
        Linear { terms: smallvec![(factor, Num::ONE)], constant: Num::ZERO }
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Linear {
        Factor::Var(var).into()
    }
}

impl Op {
    /// Computes on constants and builds a term otherwise. It is total: the evaluator rules out
    /// the arguments that would be faults, so any result will do for those.
    pub fn apply(self, arguments: &[Value]) -> Value {
        use Value::{Num as N, Str};
        match (self, arguments) {
            (Op::Multiply, [N(a), N(b)]) => N(a * b),
            (Op::Multiply, [N(zero), _] | [_, N(zero)])
            | (Op::Divide | Op::Quotient | Op::Remainder, [_, N(zero)])
                if zero.is_zero() =>
            {
                Value::int(0)
            }
            (Op::Multiply, [N(n), term] | [term, N(n)]) => Linear::of(term).scaled(n).into(),
            (Op::Multiply, [a, b]) if a > b => self.apply(&[b.clone(), a.clone()]),
            (Op::Divide, [term, N(n)]) => Linear::of(term).scaled(&(&Num::ONE / n)).into(),
            (Op::Quotient, [N(a), N(b)]) => N(a.quotient(b)),
            (Op::Remainder, [N(a), N(b)]) => N(a.remainder(b)),
            (Op::Floor, [N(n)]) => N(n.floor()),
            (Op::Floor, [whole]) if whole.sort() == Some(Sort::Int) => whole.clone(),
            (Op::Len, [Str(s)]) => Value::int(s.chars().count() as i64),
            (Op::Concat, [Str(a), Str(b)]) => Str([&**a, &**b].concat().into()),
            (Op::Concat, [Str(empty), s] | [s, Str(empty)]) if empty.is_empty() => s.clone(),
            (Op::Substring, [Str(s), N(offset), N(len)]) => {
                let size = |n: &Num| n.small().and_then(|n| usize::try_from(n).ok()).unwrap_or(0);
                Str(s.chars().skip(size(offset)).take(size(len)).collect::<String>().into())
            }
            _ => Linear::from(self.symbolic(arguments)).into(),
        }
    }

    fn symbolic(self, arguments: &[Value]) -> Factor {
        let sort = match self {
            Op::Multiply => arguments.iter().filter_map(Value::sort).fold(Sort::Int, Sort::max),
            Op::Divide => Sort::Real,
            Op::Quotient | Op::Remainder | Op::Floor | Op::Len => Sort::Int,
            Op::Concat | Op::Substring => Sort::String,
        };
        let sizes = arguments.iter().map(|argument| match argument {
            Value::Term(term) => term.size(),
            _ => 1,
        });
        let size = sizes.fold(1, usize::saturating_add);
        Factor::Apply(Arc::new(Application { size, sort, op: self, arguments: arguments.to_vec() }))
    }
}

//! The values of one variable laid out along a line: null first, and then numbers. Variants and
//! strings are numbered, and -1 stands for the strings that the table does not name.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::Value as Json;

use super::intervals::Intervals;
use crate::logic::{Atom, Factor, Num, Predicate, Relation, Truth, Value};
use crate::machine::{Cx, Flow, Stop};
use crate::model::Type;

/// A place between values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    BeforeNull,
    Low,
    /// Just before a number, or just after it.
    At(Num, bool),
    High,
}

pub type Span = Intervals<Cut>;

pub struct Axis {
    /// The variable's type, without its `Option`.
    ty: Type,
    nullable: bool,
    strings: IndexSet<Arc<str>>,
    /// Once all cells are known, the cuts that they make. A set is then one of indexes into these.
    cuts: Vec<Cut>,
}

fn before(n: impl Into<i128>) -> Cut {
    Cut::At(n.into().into(), false)
}

impl Axis {
    pub fn new(ty: &Type) -> Axis {
        let nullable = matches!(ty, Type::Enum(declared) if declared.is_option);
        let ty = if nullable { &ty.fields(Type::SOME)[0] } else { ty }.clone();
        Axis { ty, nullable, strings: IndexSet::new(), cuts: Vec::new() }
    }

    fn after(&self, n: &Num) -> Cut {
        if self.ty == Type::Real {
            Cut::At(n.clone(), true)
        } else {
            Cut::At(&n.floor() + &Num::ONE, false)
        }
    }

    fn point(&self, n: &Num) -> Span {
        Span::between(Cut::At(n.clone(), false), self.after(n))
    }

    /// The place of a value whose top is decided, unless it is a term.
    fn number(&self, value: &Value) -> Option<Num> {
        Some(match value {
            Value::Num(n) => n.clone(),
            Value::Bool(truth) => Num::Small((*truth).into()),
            Value::Str(text) => {
                Num::Small(self.strings.get_index_of(text).map_or(-1, |at| at as i64))
            }
            _ => Num::Small(value.variant()?.into()),
        })
    }

    /// The values that a path leaves to the variable, if its atoms speak of nothing else.
    pub fn span(&mut self, value: &Value, atoms: &[Atom]) -> Option<Span> {
        let all = Span::between(Cut::Low, Cut::High);
        let value = match (self.nullable, value.children()) {
            (true, []) => {
                return atoms.is_empty().then(|| Span::between(Cut::BeforeNull, Cut::Low));
            }
            (true, content) => &content[0],
            (false, _) => value,
        };
        if let Value::Term(_) = value {
            value.as_variable()?;
            return atoms
                .iter()
                .try_fold(all, |span, atom| Some(span.and(&self.solve(atom, value)?)));
        }
        if let Value::Str(text) = value {
            self.strings.insert(text.clone());
        }
        let is_whole =
            atoms.is_empty() && value.children().iter().all(|part| *part == Value::Nothing);
        match value {
            Value::Nothing if is_whole => Some(all),
            _ => Some(self.point(&self.number(value).filter(|_| is_whole)?)),
        }
    }

    fn solve(&mut self, atom: &Atom, variable: &Value) -> Option<Span> {
        let (point, is_equal) = match atom {
            Atom::Test(Predicate::Same, sides, holds) => match &sides[..] {
                [Value::Str(text), other] if other == variable => {
                    (Num::Small(self.strings.insert_full(text.clone()).0 as i64), *holds)
                }
                _ => return None,
            },
            Atom::Compare(sum, relation) => {
                let [(Factor::Var(var), times)] = &sum.terms[..] else { return None };
                let root =
                    (Some(*var) == variable.as_variable()).then(|| -&(&sum.constant / times))?;
                let (start, end) = (Cut::At(root.clone(), false), self.after(&root));
                match (relation, times.is_negative()) {
                    (Relation::Less, false) => return Some(Span::between(Cut::Low, start)),
                    (Relation::AtMost, false) => return Some(Span::between(Cut::Low, end)),
                    (Relation::Less, true) => return Some(Span::between(end, Cut::High)),
                    (Relation::AtMost, true) => return Some(Span::between(start, Cut::High)),
                    _ => (root, *relation == Relation::Equal),
                }
            }
            Atom::Test(..) => return None,
        };
        let point = self.point(&point);
        Some(if is_equal { point } else { Span::between(Cut::Low, Cut::High).without(&point) })
    }

    fn everything(&self) -> Span {
        let values = match &self.ty {
            Type::Bool => (before(0), before(2)),
            Type::Enum(declared) => (before(0), before(declared.variants.len() as u32)),
            Type::String => (before(-1), before(self.strings.len() as u32)),
            Type::Range(range) => (before(range.start), before(range.end)),
            _ => (Cut::Low, Cut::High),
        };
        [values].into_iter().chain(self.nullable.then_some((Cut::BeforeNull, Cut::Low))).collect()
    }

    /// Numbers the cuts of all its cells, and gives the set of all values.
    pub fn settle<'a>(&mut self, spans: impl Iterator<Item = &'a Span>) -> Intervals {
        let everything = self.everything();
        let ends = |span: &Span| {
            span.parts().iter().flat_map(|(a, b)| [a.clone(), b.clone()]).collect_vec()
        };
        self.cuts = spans
            .flat_map(ends)
            .chain(ends(&everything))
            .chain([Cut::Low])
            .sorted()
            .dedup()
            .collect();
        self.set(&everything)
    }

    pub fn set(&self, span: &Span) -> Intervals {
        let index = |cut: &Cut| self.cuts.partition_point(|own| own < cut) as u32;
        span.parts().iter().map(|(start, end)| (index(start), index(end))).collect()
    }

    /// Whether a set has null, and its other values.
    fn split(&self, set: &Intervals) -> (bool, Span) {
        let cut = |index: u32| self.cuts[index as usize].clone();
        let span: Span = set.parts().iter().map(|&(start, end)| (cut(start), cut(end))).collect();
        let null = Span::between(Cut::BeforeNull, Cut::Low);
        (span.meets(&null), span.without(&null))
    }

    /// The strings that a span has, or that it lacks if it has all the unnamed ones.
    fn named(&self, span: &Span) -> (bool, Vec<Value>) {
        let has = |at: i64| span.meets(&self.point(&Num::Small(at)));
        let listed = self.strings.iter().zip(0..).filter(|(_, at)| has(*at) != has(-1));
        (!has(-1), listed.map(|(text, _)| Value::Str(text.clone())).collect())
    }

    /// Whether being in a set is one conjunction, so that imposing it leaves no choice.
    pub fn is_one_piece(&self, set: &Intervals) -> bool {
        let width = |(start, end): &(u32, u32)| end - start;
        match (set.parts(), &self.ty) {
            ([part], ty) => {
                width(part) == 1 || ty.is_open() && *ty != Type::String && !self.nullable
            }
            _ => false,
        }
    }

    /// Goes on only where a value is in a set. Null comes last, as it makes the poorest example.
    pub fn impose(&self, cx: &mut Cx, value: &Value, set: &Intervals) -> Flow {
        let ((has_null, span), mut value) = (self.split(set), value.clone());
        if self.nullable {
            if has_null && (span.is_empty() || !cx.flip()?) {
                return cx.unify(&value, &Value::option(None));
            }
            value = cx.force(value)?.children().first().ok_or(Stop::Blocked)?.clone();
        }
        if span.includes(&self.everything().and(&Span::between(Cut::Low, Cut::High))) {
            return Ok(());
        }
        let value = cx.force(value)?;
        if let Some(n) = self.number(&value) {
            return Stop::unless(span.meets(&self.point(&n)));
        }
        if self.ty == Type::String {
            return match self.named(&span) {
                (true, listed) => {
                    cx.pick(listed.len()).and_then(|at| cx.unify(&value, &listed[at]))
                }
                (false, listed) => listed
                    .iter()
                    .try_for_each(|text| cx.assume(Truth::equal(&value, text).negated())),
            };
        }
        let (start, end) = &span.parts()[cx.pick(span.parts().len())?];
        let relation = |is_strict: bool| if is_strict { Relation::Less } else { Relation::AtMost };
        if let Cut::At(n, is_after) = start {
            cx.assume(Truth::relate(&Value::Num(n.clone()), relation(*is_after), &value))?;
        }
        if let Cut::At(n, is_after) = end {
            cx.assume(Truth::relate(&value, relation(!is_after), &Value::Num(n.clone())))?;
        }
        Ok(())
    }

    /// A set as FEEL's unary tests would write it.
    pub fn text(&self, set: &Intervals, written: &dyn Fn(Json) -> Json) -> String {
        let (has_null, span) = self.split(set);
        let show = |value: &Value| written(value.to_json(&self.ty)).to_string();
        let mut tests: Vec<String> = match &self.ty {
            Type::String => match self.named(&span) {
                (true, listed) => listed.iter().map(show).collect(),
                (false, listed) => vec![format!("not({})", listed.iter().map(show).join(", "))],
            },
            Type::Int | Type::Real | Type::Range(_) => span
                .parts()
                .iter()
                .map(|part| self.range_text(part, &|n| show(&Value::Num(n))))
                .collect(),
            _ => {
                let values = match &self.ty {
                    Type::Enum(declared) => {
                        declared.variants.iter().map(|v| v.name.clone()).collect()
                    }
                    _ => vec![false.to_string(), true.to_string()],
                };
                let has = |(_, at): &(String, i64)| span.meets(&self.point(&Num::Small(*at)));
                values.into_iter().zip(0..).filter(has).map(|(name, _)| name).collect()
            }
        };
        tests.extend(has_null.then(|| "null".to_owned()));
        tests.join(", ")
    }

    fn range_text(&self, (start, end): &(Cut, Cut), show: &dyn Fn(Num) -> String) -> String {
        let everything = self.everything();
        let is_end = |cut: &Cut| {
            everything.parts().last().is_some_and(|(low, high)| cut == low || cut == high)
        };
        let bound = |cut: &Cut, is_upper: bool| match cut {
            Cut::At(n, _) if is_upper && self.ty != Type::Real => Some((show(n - &Num::ONE), true)),
            Cut::At(n, is_after) => Some((show(n.clone()), *is_after == is_upper)),
            _ => None,
        };
        let or_equal = |is_closed| if is_closed { "=" } else { "" };
        match (bound(start, false), bound(end, true)) {
            (Some(low), Some(high)) if low == high => low.0,
            (Some((low, is_closed)), _) if is_end(end) || *end == Cut::High => {
                format!(">{} {low}", or_equal(is_closed))
            }
            (Some((low, has_low)), Some((high, has_high))) if !is_end(start) => {
                format!(
                    "{}{low}..{high}{}",
                    if has_low { '[' } else { '(' },
                    if has_high { ']' } else { ')' }
                )
            }
            (_, Some((high, is_closed))) => format!("<{} {high}", or_equal(is_closed)),
            (_, None) => "not(null)".to_owned(),
        }
    }
}

//! The members of a set of states, as values.
//!
//! A plain member is the sequence of its slots' values. One with hidden variables stands for many
//! states: it is a sealed template followed by the observed terms that fill it in. Two sets with
//! equal templates and equal observed terms are equal, so sets need no subsumption of their own.

use std::cell::RefCell;
use std::sync::Arc;

use crate::logic::{Atom, Canonical, Kind, Linear, Num, Relation, Sealed, Sort, Truth, Value, Var};
use crate::machine::path::Case;
use crate::machine::{Cx, Flow, Stop};

pub fn is_hidden(member: &Value) -> bool {
    matches!(member, Value::Node(Kind::Record(_), _))
}

/// The slots' values, with new variables for those that the member hides.
pub fn open(cx: &mut Cx, member: &Value) -> Flow<Arc<[Value]>> {
    match member {
        Value::Node(Kind::Seq, values) => Ok(values.clone()),
        _ => {
            let [Value::Sealed(template), arguments @ ..] = member.children() else {
                return Err(Stop::Blocked);
            };
            let opening = template.opening(cx.reserve(template.bound), arguments);
            template.atoms.iter().try_for_each(|atom| cx.assume(atom.substitute(&opening)))?;
            Ok(template.values.iter().map(|value| value.substitute(&opening)).collect())
        }
    }
}

/// The same outside a path, with the hidden variables numbered from `fresh`, and what holds of them.
pub fn unsealed(member: &Value, fresh: u32) -> (Vec<Value>, Vec<Atom>) {
    let [Value::Sealed(template), arguments @ ..] = member.children() else {
        return (member.children().to_vec(), Vec::new());
    };
    let (opening, mut atoms) = (template.opening(fresh, arguments), Vec::new());
    for atom in &template.atoms {
        atom.substitute(&opening).add_to(&mut atoms);
    }
    (template.values.iter().map(|value| value.substitute(&opening)).collect(), atoms)
}

/// Whether each state of `narrow` is one of `wide`, whatever has been observed.
pub fn covers(cx: &mut Cx, wide: &Value, narrow: &Value) -> Flow<bool> {
    let take_apart = |cx: &mut Cx, member: &Value| {
        let mut leaves = Vec::new();
        Flow::Ok((Value::Node(Kind::Seq, open(cx, member)?).shape(&mut leaves), leaves))
    };
    let escapes = cx.can(|cx| {
        let (shape, leaves) = take_apart(cx, narrow)?;
        let is_inside = cx.holds(|cx| {
            let (wide_shape, wide_leaves) = take_apart(cx, wide)?;
            Stop::unless(shape == wide_shape)?;
            leaves.iter().zip(&wide_leaves).try_for_each(|(a, b)| cx.assume(Truth::equal(a, b)))
        })?;
        Stop::unless(!is_inside)
    })?;
    Ok(!escapes)
}

/// Forks on whether a nested path exists, and makes a member of the values that it ended with.
pub fn seal(cx: &mut Cx, case: Case<Vec<Value>>) -> Flow<Option<Value>> {
    let Case { value: values, atoms, own } = case;
    let outer = own.start;
    if own.is_empty()
        || !values.iter().any(|value| value.has_variable(&mut |var| var.index >= outer))
    {
        return Ok(cx.decide(atoms, outer)?.then(|| Value::node(Kind::Seq, values)));
    }
    let Canonical { values, constraint, .. } = cx.solver.canonical(&values, &atoms, outer, own.end);
    if !cx.decide(constraint.atoms.clone(), outer)? {
        return Ok(None);
    }
    if constraint.held == outer {
        return Ok(Some(Value::node(Kind::Seq, values)));
    }
    let mut guard: Vec<(Atom, Option<Linear>)> = Vec::new();
    // The other atoms are decided, and would keep old observations alive for ever.
    for atom in constraint.bearing_on_held(outer) {
        add_to_guard(cx, &mut guard, atom, outer)?;
    }
    guard.sort_by(|a, b| a.0.cmp(&b.0));
    let template =
        Template { outer, bound: constraint.variables - outer, arguments: RefCell::default() };
    let values =
        values.iter().map(|value| value.map_leaves(&mut |leaf| template.leaf(leaf))).collect();
    let atoms = guard.into_iter().map(|(atom, observed)| template.atom(atom, observed)).collect();
    let sealed = Value::Sealed(Arc::new(Sealed { values, atoms, bound: template.bound }));
    Ok(Some(Value::record(0, [sealed].into_iter().chain(template.arguments.into_inner()))))
}

/// The part of a sum that holds hidden variables, and the rest.
fn split(sum: &Linear, outer: u32) -> (Linear, Linear) {
    let mut parts = [Linear::constant(sum.constant.clone()), Linear::constant(Num::ZERO)];
    for (factor, times) in &sum.terms {
        let is_hidden = factor.has_variable(&mut |var| var.index >= outer);
        parts[usize::from(is_hidden)].add_factor(factor.clone(), times.clone());
    }
    let [observed, hidden] = parts;
    (hidden, observed)
}

/// Adds an atom, a comparison as its hidden and observed parts. Of two bounds on the same hidden
/// sum only the tighter stays, so that a guard does not grow with every observation.
fn add_to_guard(
    cx: &mut Cx,
    guard: &mut Vec<(Atom, Option<Linear>)>,
    atom: Atom,
    outer: u32,
) -> Flow {
    let Atom::Compare(sum, relation) = &atom else {
        guard.push((atom, None));
        return Ok(());
    };
    let (hidden, observed) = split(sum, outer);
    let key = Atom::Compare(hidden, *relation);
    for (_, other) in guard.iter_mut().filter(|(other, _)| *other == key) {
        let Some(rival) = other.clone().map(Value::from) else { continue };
        let own = Value::from(observed.clone());
        if let Relation::Less | Relation::AtMost = relation {
            if cx.branch(Truth::relate(&rival, Relation::Less, &own))? {
                *other = Some(observed);
            }
            return Ok(());
        } else if cx.equal(&rival, &own)? {
            return Ok(());
        }
    }
    guard.push((key, Some(observed)));
    Ok(())
}

/// Renumbers hidden variables from 0, and turns observed terms into parameters after them.
struct Template {
    outer: u32,
    bound: u32,
    arguments: RefCell<Vec<Value>>,
}

impl Template {
    fn parameter(&self, argument: Value) -> Value {
        let mut arguments = self.arguments.borrow_mut();
        let var = Var {
            index: self.bound + arguments.len() as u32,
            sort: argument.sort().unwrap_or(Sort::Int),
        };
        arguments.push(argument);
        var.into()
    }

    fn renamed(&self, sum: &Linear) -> Value {
        sum.substitute(&|var| match var.index.checked_sub(self.outer) {
            Some(index) => Some(var.at(index).into()),
            None => Some(self.parameter(var.into())),
        })
    }

    fn join(&self, hidden: &Linear, observed: Linear) -> Linear {
        let mut sum = Linear::of(&self.renamed(hidden));
        sum.add_value(&self.parameter(observed.into()), &Num::ONE);
        sum
    }

    fn leaf(&self, leaf: &Value) -> Option<Value> {
        let Value::Term(term) = leaf else { return None };
        Some(match split(term, self.outer) {
            (hidden, _) if hidden.terms.is_empty() => self.parameter(leaf.clone()),
            (hidden, _) if hidden == **term => self.renamed(term),
            (hidden, observed) => self.join(&hidden, observed).into(),
        })
    }

    /// The result is not in normal form, which opening the member restores.
    fn atom(&self, atom: Atom, observed: Option<Linear>) -> Atom {
        match atom {
            Atom::Compare(hidden, relation) => Atom::Compare(
                self.join(&hidden, observed.unwrap_or(Linear::constant(Num::ZERO))),
                relation,
            ),
            Atom::Test(predicate, arguments, holds) => {
                let arguments =
                    arguments.into_iter().map(|argument| self.leaf(&argument).unwrap_or(argument));
                Atom::Test(predicate, arguments.collect(), holds)
            }
        }
    }
}

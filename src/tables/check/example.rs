//! Values for a path's variables that are easy to read and to type.

use itertools::Itertools;
use serde_json::Value as Json;

use super::Variable;
use crate::logic::{Atom, Factor, Num, Predicate, Solver, Sort, Truth, Value, Var};
use crate::machine::{Cx, Flow};
use crate::model::Type;

/// An object with a value for each input, at the end of a path that has left these values.
pub fn of(cx: &mut Cx, values: &[Value], types: &[Type], variables: &[Variable]) -> Flow<Json> {
    let (mut values, mut atoms) = (values.to_vec(), cx.atoms().to_vec());
    while let Some(var) = first_variable(&values) {
        let value = match simple(var, &atoms, &mut cx.solver) {
            Some(value) => value,
            None => {
                cx.solver.example(&atoms, &[var.into()]).map_err(|doubt| cx.doubt(doubt))?.remove(0)
            }
        };
        atoms = fixed(&atoms, var, &value).unwrap_or_default();
        values = values
            .iter()
            .map(|each| each.substitute(&|own| (own == var).then(|| value.clone())))
            .collect();
    }
    let inputs =
        variables.iter().zip(values.iter().zip(types)).filter(|(variable, _)| variable.is_input);
    let json = |(variable, (value, ty)): (&Variable, (&Value, &Type))| {
        (variable.label.clone(), (variable.written)(filled(value, ty).to_json(ty)))
    };
    Ok(inputs.map(json).collect())
}

fn first_variable(values: &[Value]) -> Option<Var> {
    let mut first = None;
    values.iter().for_each(|value| value.each_variable(|var| first = first.or(Some(var))));
    first
}

/// The atoms once a variable has a value, unless that makes one false.
fn fixed(atoms: &[Atom], var: Var, value: &Value) -> Option<Vec<Atom>> {
    let mut rest = Vec::new();
    let truths =
        atoms.iter().map(|atom| atom.substitute(&|own| (own == var).then(|| value.clone())));
    truths.into_iter().try_for_each(|truth: Truth| truth.add_to(&mut rest)).map(|()| rest)
}

/// A value at or near the bounds that the variable has by itself, if one of those will do.
fn simple(var: Var, atoms: &[Atom], solver: &mut Solver) -> Option<Value> {
    let own = atoms.iter().filter(|atom| atom.mentions(var)).cloned().collect_vec();
    let is_alone = !own.iter().any(|atom| atom.has_variable(&mut |other| other != var));
    let candidates = if var.sort == Sort::String { strings(&own) } else { numbers(&own, var.sort) };
    candidates.into_iter().find(|value| match is_alone {
        true => fixed(&own, var, value).is_some(),
        false => fixed(atoms, var, value)
            .is_some_and(|rest| matches!(solver.satisfiable(&[], &rest), Ok(true))),
    })
}

fn strings(atoms: &[Atom]) -> Vec<Value> {
    let named = atoms.iter().flat_map(|atom| match atom {
        Atom::Test(Predicate::Exists(_), ..) | Atom::Test(_, _, false) | Atom::Compare(..) => {
            &[][..]
        }
        Atom::Test(_, arguments, true) => arguments,
    });
    named.filter(|value| value.is_concrete()).cloned().chain([Value::Str("other".into())]).collect()
}

/// Whole numbers first, and the smaller before the larger.
fn numbers(atoms: &[Atom], sort: Sort) -> Vec<Value> {
    let root = |atom: &Atom| match atom {
        Atom::Compare(sum, _) if let [(Factor::Var(_), times)] = &sum.terms[..] => {
            Some(-&(&sum.constant / times))
        }
        _ => None,
    };
    let roots = atoms.iter().filter_map(root).sorted().collect_vec();
    let near =
        roots.iter().flat_map(|n| [n.clone(), &n.floor() + &Num::ONE, &n.ceiling() - &Num::ONE]);
    let between = roots.iter().tuple_windows().map(|(a, b)| &(a + b) / &Num::Small(2));
    let all = near.chain(between).filter(|n| n.is_integer() || sort == Sort::Real);
    let all = all.sorted_by_key(|n| (!n.is_integer(), n.is_negative(), n.abs()));
    all.chain([0, 1, 100].map(Num::Small)).map(Value::Num).collect()
}

/// Puts some value wherever any will do.
fn filled(value: &Value, ty: &Type) -> Value {
    match value {
        Value::Nothing => Value::first_of(ty),
        Value::Node(kind, _) => Value::node(
            *kind,
            value.typed_children(ty).map(|(part, ty)| filled(part, &ty)).collect(),
        ),
        _ => value.clone(),
    }
}

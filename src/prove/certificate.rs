//! Checks an invariant without trusting whatever found it: it holds the start states, no step leaves
//! it, and no state in it leads to the goal. Z3 answers every question.
//!
//! A case's steps only say where to look for its successors, so wrong ones can only fail the check.

use std::sync::Arc;

use indexmap::IndexSet;

use super::invariant::{Case, Invariant};
use super::moves::{Claim, End};
use crate::logic::{Atom, Predicate, Sealed, Sort, Truth, Value};
use crate::machine::{Cx, Flow, Stop};

/// Checks the paths from one case, or with none the starts. It is blocked if one is not covered.
pub fn certify(claim: Claim, cx: &mut Cx, invariant: &Invariant, source: Option<&Case>) -> Flow {
    debug_assert!(cx.solver.is_plain());
    let targets: IndexSet<usize> = match source {
        Some(case) => case.steps.iter().map(|step| step.target).collect(),
        None => invariant.starts.iter().copied().collect(),
    };
    claim.each_end(cx, source.map(Case::state).as_ref(), |cx, end| match end {
        End::Goal => Err(Stop::Blocked),
        End::Beyond => {
            cx.seen.bound = true;
            Ok(())
        }
        End::State(label, snapshot) => {
            label.iter().for_each(|label| cx.seen.actions.insert(label.action));
            let cases = targets.iter().map(|&target| &invariant.cases[target]);
            lies_in_one(cx, cases.filter_map(|case| membership(case, &snapshot.values)))
        }
    })
}

/// Goes on only if every valuation of the path satisfies one of the conjunctions.
fn lies_in_one(cx: &mut Cx, conjunctions: impl Iterator<Item = Vec<Atom>>) -> Flow {
    let (known, mut outside) = (cx.atoms().to_vec(), Vec::new());
    for mut atoms in conjunctions {
        atoms.retain(|atom| !known.contains(atom));
        if atoms.is_empty() {
            return Ok(());
        }
        outside.push(not_all(&atoms));
    }
    Stop::unless(!cx.solver.satisfiable(&known, &outside).map_err(|doubt| cx.doubt(doubt))?)
}

fn not_all(atoms: &[Atom]) -> Atom {
    let mut variables = IndexSet::new();
    for atom in atoms {
        atom.each_variable(|var| {
            variables.insert(var);
        });
    }
    let position = |var| variables.get_index_of(&var).expect("it was listed") as u32;
    let atoms = atoms.iter().map(|atom| atom.rename(position)).collect();
    let all = Predicate::Exists(Arc::new(Sealed { values: Vec::new(), atoms, bound: 0 }));
    Atom::Test(all, variables.into_iter().map(Value::from).collect(), false)
}

/// When a state lies in a case; `None` if never.
fn membership(case: &Case, values: &[Value]) -> Option<Vec<Atom>> {
    let (mut bindings, mut atoms) = (vec![Value::Nothing; case.variables as usize], Vec::new());
    let mut open: Vec<(&Value, &Value)> = case.pattern.iter().zip(values).collect();
    while let Some((pattern, value)) = open.pop() {
        match (pattern, value) {
            (Value::Term(term), _) => {
                let (var, sort) = (term.as_variable()?, value.sort()?);
                let fits = sort == var.sort || (sort, var.sort) == (Sort::Int, Sort::Real);
                let former = std::mem::replace(&mut bindings[var.index as usize], value.clone());
                (fits && former == Value::Nothing).then_some(())?;
            }
            (Value::Num(_), Value::Term(term)) if term.sort() != Sort::String => {
                Truth::equal(pattern, value).add_to(&mut atoms)?;
            }
            (Value::Node(kind, xs), Value::Node(other, ys)) => {
                (kind == other && xs.len() == ys.len()).then_some(())?;
                open.extend(xs.iter().zip(ys.iter()));
            }
            _ => (pattern == value).then_some(())?,
        }
    }
    case.atoms.iter().try_for_each(|atom| atom.at(&bindings).add_to(&mut atoms))?;
    Some(atoms)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::check;
    use crate::explore::{Goal, Options};
    use crate::load;
    use crate::logic::{Relation, Var};
    use crate::machine::{Subject, System, with_stack};

    #[test]
    fn a_damaged_invariant_is_not_certified() {
        let source = "input a; input b; machine M { var x: int = 0; var y: int = 0; var on_hold: bool = false;
               on a { x += 1; } on b where y < x { y += 1; on_hold = !on_hold; } invariant i: y <= x; }
             check it: safe(M);";
        let model = load::text("a.snt", source, &Default::default()).unwrap().model;
        let invariant =
            check(&model, &model.checks[0], &Options::default()).unwrap().invariant.unwrap();
        let system = System::new(&model, Subject::Machine(model.checks[0].operands[0])).unwrap();
        let passes = |goal, damage: &dyn Fn(&mut Invariant)| {
            let mut copy = invariant.clone();
            damage(&mut copy);
            let mut cx = system.context(Options { plain: true, ..Options::default() }.solver());
            let (claim, mut sources) =
                (Claim { system: &system, goal }, copy.cases.iter().map(Some).chain([None]));
            with_stack(|| sources.all(|case| certify(claim, &mut cx, &copy, case).is_ok()))
        };
        assert!(passes(Goal::Error, &|_| {}));
        assert!(!passes(Goal::ErrorOrAcceptance, &|_| {}));
        assert!(!passes(Goal::Error, &|invariant| invariant.starts.clear()));
        for at in 0..invariant.cases.len() {
            let x = Value::from(Var { index: 0, sort: Sort::Int });
            let small = Truth::relate(&x, Relation::Less, &Value::int(1_000_000));
            let narrow = |i: &mut Invariant| small.clone().add_to(&mut i.cases[at].atoms).unwrap();
            assert!(!passes(Goal::Error, &narrow));
            assert!(!passes(Goal::Error, &|invariant| invariant.cases[at].atoms.clear()));
            assert!(!passes(Goal::Error, &|i| i.cases[at].steps.retain(|step| step.target == at)));
        }
    }
}

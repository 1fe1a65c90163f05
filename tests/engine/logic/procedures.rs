//! The search for cycles and the simplex method, each by itself against Z3, on questions large
//! enough to need many splits and pivots.

use fastrand::Rng;
use sennit::logic::{
    Atom, Linear, Num, Relation, Solution, Sort, Truth, Value, Var, decide_differences, simplex,
};

use super::generator::{RELATIONS, extreme, fraction};
use super::{Oracle, seeds};

fn variables(rng: &mut Rng, sorts: &[Sort]) -> Vec<Value> {
    let variable = |index| Var { index, sort: *rng.choice(sorts).unwrap() }.into();
    (0..7).map(variable).collect()
}

/// Adds conditions one at a time, and keeps those that Z3 allows, so that most questions are close
/// calls. Gives how often `decide` said no and how often yes.
fn tighten(
    oracle: &mut Oracle,
    mut condition: impl FnMut() -> Truth,
    decide: impl Fn(&[Atom]) -> Option<bool>,
) -> [u32; 2] {
    let (mut atoms, mut answers) = (Vec::new(), [0; 2]);
    for _ in 0..24 {
        let Truth::If(atom) = condition() else { continue };
        atoms.push(atom);
        let expected = oracle.satisfiable(&atoms);
        if let (Some(answer), Some(expected)) = (decide(&atoms), expected) {
            assert_eq!(answer, expected, "{atoms:?}");
            answers[usize::from(answer)] += 1;
        }
        if expected != Some(true) {
            atoms.pop();
        }
    }
    answers
}

fn assert_both_are_common(answers: &[[u32; 2]]) {
    for answer in [0, 1] {
        let times: u32 = answers.iter().map(|counts| counts[answer]).sum();
        assert!(times as usize > answers.len(), "{answers:?}");
    }
}

fn difference(rng: &mut Rng, variables: &[Value]) -> Truth {
    let left = rng.choice(variables).unwrap();
    let peers = variables.iter().filter(|other| other.sort() == left.sort());
    let right = rng.choice(peers.collect::<Vec<_>>()).filter(|_| rng.u8(..3) > 0);
    if left.sort() == Some(Sort::String) {
        let constant = Value::Str(rng.choice(["", "a", "b"]).unwrap().into());
        let same = Truth::equal(left, right.unwrap_or(&constant));
        return if rng.bool() { same } else { same.negated() };
    }
    let mut sum = Linear::difference(left, right.unwrap_or(&Value::int(0)));
    sum.constant = fraction(rng.i64(-2..=1), rng.choice([1, 1, 1, 2]).unwrap());
    let relation = rng.choice(
        RELATIONS.into_iter().chain([Relation::AtMost, Relation::NotEqual]).collect::<Vec<_>>(),
    );
    Truth::compare(if rng.bool() { sum } else { sum.negated() }, relation.unwrap())
}

#[test]
fn cycles_agree_with_z3() {
    use Sort::{Int, Real, String};
    let kinds: [&[Sort]; 6] =
        [&[Int], &[Real], &[String], &[Int, Real], &[Int, String], &[Int, Real, String]];
    let mut oracle = Oracle::new();
    let answers = seeds(24).map(|(seed, mut rng)| {
        let variables = variables(&mut rng, kinds[seed as usize % kinds.len()]);
        let decide = |atoms: &[Atom]| decide_differences(atoms.iter());
        tighten(&mut oracle, || difference(&mut rng, &variables), decide)
    });
    assert_both_are_common(&answers.collect::<Vec<_>>());
}

fn weighted_sum(rng: &mut Rng, variables: &[Value], is_extreme: bool) -> Truth {
    let number = |rng: &mut Rng| match is_extreme && rng.u8(..8) == 0 {
        true => extreme(rng),
        false => fraction(rng.i64(-3..=3), rng.choice([1, 1, 1, 2, 3]).unwrap()),
    };
    // Bounds that meet at the origin make pivots that move nothing.
    let mut sum = Linear::constant(if rng.bool() { Num::ZERO } else { number(rng) });
    for _ in 0..rng.usize(1..=4) {
        sum.add_value(rng.choice(variables).unwrap(), &number(rng));
    }
    let relations = if rng.u8(..4) == 0 { &RELATIONS[..] } else { &RELATIONS[..2] };
    Truth::compare(sum, *rng.choice(relations).unwrap())
}

/// Also checks the point that it gives.
fn decide_by_simplex(atoms: &[Atom]) -> Option<bool> {
    let Solution::At(point) = simplex(atoms)? else { return Some(false) };
    assert!(point.iter().all(|(var, value)| var.sort == Sort::Real || value.is_integer()));
    let value_of = |var| Some(Value::Num(point.iter().find(|(own, _)| *own == var)?.1.clone()));
    assert!(atoms.iter().all(|atom| atom.substitute(&value_of) == Truth::Known(true)), "{atoms:?}");
    Some(true)
}

#[test]
fn the_simplex_method_agrees_with_z3() {
    use Sort::{Int, Real};
    let kinds: [(&[Sort], bool); 4] =
        [(&[Real], false), (&[Real], true), (&[Int], false), (&[Int, Real, Real], false)];
    let mut oracle = Oracle::new();
    let answers = seeds(16).map(|(seed, mut rng)| {
        let (sorts, is_extreme) = kinds[seed as usize % kinds.len()];
        let variables = variables(&mut rng, sorts);
        tighten(&mut oracle, || weighted_sum(&mut rng, &variables, is_extreme), decide_by_simplex)
    });
    assert_both_are_common(&answers.collect::<Vec<_>>());
}

//! The values that are worth giving: the boundaries of comparisons, and samples of parameters.

use super::samples;
use crate::logic::{Atom, Linear, Num, Relation, Sort, Truth, Value};
use crate::machine::Label;
use crate::model::{Action, Direction, Type};

/// How many sets of sample values one rule gets.
const MOST_PROBES: usize = 20_000;
/// How many samples twins share.
const ALIKE: usize = 2;

/// The equations that put a comparison's sum at the nearest values for which it holds.
pub fn boundaries(atom: &Atom) -> Vec<Atom> {
    let Atom::Compare(sum, relation) = atom else { return Vec::new() };
    let distances: &[i64] = match relation {
        Relation::Equal => &[],
        Relation::NotEqual => &[1, -1],
        Relation::Less => &[1],
        Relation::AtMost => &[0, 1],
    };
    let unit = if sum.sort() == Sort::Int { Num::ONE } else { samples::fraction(1, 1024) };
    let mut equations = Vec::new();
    for distance in distances {
        let constant = &sum.constant + &(&unit * &Num::Small(*distance));
        Truth::compare(Linear { constant, ..sum.clone() }, Relation::Equal).add_to(&mut equations);
    }
    equations
}

/// The pairs of an input's parameters that could be given the same value, which programs forget.
pub fn twins(action: &Action) -> impl Iterator<Item = (usize, usize)> {
    let count = if action.direction == Direction::Input { action.parameters.len() } else { 0 };
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.filter(|&(a, b)| action.types[a] == action.types[b] && action.types[a] != Type::Bool)
}

/// For each pair of twins whose values are still open, the equation that makes them the same.
pub fn aliases(label: &Label, action: &Action) -> Vec<Atom> {
    let mut equations = Vec::new();
    for (a, b) in twins(action).map(|(a, b)| (&label.values[a], &label.values[b])) {
        if a.sort().and(b.sort()).is_some() {
            Truth::equal(a, b).add_to(&mut equations);
        }
    }
    equations
}

/// The labels that give sample values to `strength` of an input's parameters, or to all, and those
/// that give one value to twins of which the model ignores one.
pub fn probes(like: &Label, action: &Action, strength: usize) -> Vec<Label> {
    let (count, mut blank) = (action.parameters.len(), like.clone());
    blank.values.fill(Value::Nothing);
    let is_ignored =
        |&(a, b): &(usize, usize)| [a, b].iter().any(|&at| like.values[at].has_nothing());
    let alike = twins(action).filter(is_ignored).flat_map(|(a, b)| {
        let (ty, blank) = (&action.types[a], &blank);
        let samples = samples::of(ty).into_iter().filter(|sample| !sample.has_nothing());
        samples.take(ALIKE).map(move |sample| {
            let mut label = blank.clone();
            (label.values[a], label.values[b]) = (sample.clone(), sample);
            label
        })
    });
    let alike: Vec<Label> = alike.collect();
    let strength = strength.min(count);
    let mut partial = vec![(blank, 0)];
    for (position, ty) in action.types[..count].iter().enumerate() {
        let samples = samples::of(ty);
        let unfinished = partial.iter().filter(|(_, fixed)| *fixed < strength);
        let longer = unfinished.flat_map(|(label, fixed)| {
            samples.iter().map(move |sample| {
                let mut label = label.clone();
                label.values[position] = sample.clone();
                (label, fixed + 1)
            })
        });
        partial.extend(longer.take(MOST_PROBES).collect::<Vec<_>>());
    }
    let finished = partial.into_iter().filter(|(_, fixed)| *fixed == strength && strength > 0);
    alike.into_iter().chain(finished.map(|(label, _)| label)).collect()
}

//! What is found is what it is said to be, and what is said not to exist cannot be found.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use fastrand::Rng;
use sennit::fsm::{Finding, Identification, Mealy, Word};
use sennit::logic::Clock;
use sennit::model::Memory;

use crate::{Shape, clock, machine, run, with_open_output, words};

fn responses(machine: &Mealy, word: &[usize]) -> Option<Vec<(Vec<usize>, usize)>> {
    (0..machine.states.len()).map(|state| run(machine, state, word)).collect()
}

fn is_preset(machine: &Mealy, word: &[usize]) -> bool {
    responses(machine, word).is_some_and(|all| {
        HashSet::<_>::from_iter(all.iter().map(|each| &each.0)).len() == all.len()
    })
}

fn synchronises(machine: &Mealy, word: &[usize]) -> bool {
    responses(machine, word).is_some_and(|all| all.iter().all(|each| each.1 == all[0].1))
}

fn separates(machine: &Mealy, (a, b): (usize, usize), word: &[usize]) -> bool {
    (1..=word.len()).any(|length| {
        let [a, b] = [a, b].map(|state| run(machine, state, &word[..length]));
        a.zip(b).is_some_and(|(a, b)| a.0 != b.0)
    })
}

fn pairs(machine: &Mealy) -> impl Iterator<Item = (usize, usize)> {
    (0..machine.states.len()).flat_map(|a| (0..a).map(move |b| (a, b)))
}

fn is_uio(machine: &Mealy, state: usize, word: &[usize]) -> bool {
    (0..machine.states.len())
        .all(|other| other == state || separates(machine, (state, other), word))
}

/// Whether some experiment of so many inputs tells the states apart.
fn can_tell(machine: &Mealy, states: &[usize], depth: usize) -> bool {
    let works = |input| {
        let mut parts = BTreeMap::<usize, Vec<usize>>::new();
        for &state in states {
            let Some(transition) = machine.on(state, input).first() else { return false };
            parts.entry(transition.output).or_default().push(transition.target);
        }
        parts.values().all(|part| can_tell(machine, part, depth - 1))
    };
    states.len() == 1 || depth > 0 && (0..machine.inputs.len()).any(works)
}

/// The finding is a shortest word with the property, or none of the candidates has it.
#[track_caller]
fn assert_shortest(finding: &Finding<Word>, candidates: &[Word], has: impl Fn(&[usize]) -> bool) {
    let longest = match finding {
        Finding::Found(word) => {
            assert!(has(word));
            word.len()
        }
        Finding::Absent => usize::MAX,
        Finding::Unknown(reason) => panic!("{reason}"),
    };
    assert!(!candidates.iter().any(|word| word.len() < longest && has(word)));
}

#[test]
fn findings_agree_with_brute_force() {
    let mut kinds = HashSet::new();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let machine = &Shape::small(rng, 5).random(rng).reachable();
        let found = Identification::new(machine, &mut clock()).unwrap();
        let (all, states) =
            (words(machine.inputs.len(), 5), Vec::from_iter(0..machine.states.len()));
        assert_shortest(&found.preset, &all, |word| is_preset(machine, word));
        assert_shortest(&found.synchronising, &all, |word| synchronises(machine, word));
        for &state in &states {
            assert_shortest(&found.uios[state], &all, |word| is_uio(machine, state, word));
        }
        if let Finding::Found(words) = &found.adaptive {
            for (a, b) in pairs(machine) {
                let shared = words[a].iter().zip(&words[b]).take_while(|(a, b)| a == b).count();
                assert!(separates(machine, (a, b), &words[a][..shared]), "seed {seed}");
            }
        } else {
            assert!(
                found.adaptive == Finding::Absent && !can_tell(machine, &states, 7),
                "seed {seed}"
            );
        }
        if let Finding::Found(set) = &found.characterising {
            assert!(
                pairs(machine).all(|pair| set.iter().any(|word| separates(machine, pair, word)))
            );
        } else {
            assert!(!all.iter().any(|word| separates(machine, found.inseparable.unwrap(), word)));
        }
        kinds.insert((found.adaptive == Finding::Absent, found.inseparable.is_some()));
    }
    assert_eq!(kinds.len(), 3);
}

#[test]
fn outputs_that_overlap_tell_no_states_apart() {
    let mut presets = 0;
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape { outputs: 3, ..Shape::small(rng, 4) };
        let machine = &with_open_output(shape.random(rng)).reachable();
        let (found, table) =
            (Identification::new(machine, &mut clock()).unwrap(), machine.table().unwrap());
        let tells = |(a, b), word: &[usize]| table.separating_prefix(a, b, word).is_some();
        let all = words(machine.inputs.len(), 5);
        assert_shortest(&found.preset, &all, |word| {
            responses(machine, word).is_some() && pairs(machine).all(|pair| tells(pair, word))
        });
        for (state, uio) in found.uios.iter().enumerate() {
            let others = || (0..machine.states.len()).filter(|&other| other != state);
            assert_shortest(uio, &all, |word| others().all(|other| tells((state, other), word)));
        }
        if let Finding::Found(words) = &found.adaptive {
            for (a, b) in pairs(machine) {
                let shared = words[a].iter().zip(&words[b]).take_while(|(a, b)| a == b).count();
                assert!(tells((a, b), &words[a][..shared]), "seed {seed}");
            }
        }
        presets += usize::from(matches!(&found.preset, Finding::Found(word) if word.len() > 1));
    }
    assert!(presets > 5);
}

#[test]
fn a_limit_is_not_taken_for_absence() {
    let machine = Shape::total(6, 2, 3).random(&mut Rng::with_seed(1)).reachable();
    let mut expired = Clock::start(Some(Duration::ZERO), Memory::Unlimited, Default::default());
    let found = Identification::new(&machine, &mut expired).unwrap();
    assert!(
        found.preset.is_unknown()
            && found.adaptive.is_unknown()
            && found.characterising.is_unknown()
    );
    assert!(found.synchronising.is_unknown() && found.uios.iter().all(Finding::is_unknown));
    assert!(!found.is_settled());
}

#[test]
fn cernys_machine_takes_its_known_number_of_inputs_to_synchronise() {
    let steps: Vec<_> = (0..7)
        .flat_map(|state| [(state, 0, 0, (state + 1) % 7), (state, 1, 0, state.max(1))])
        .collect();
    let found = Identification::new(&machine(7, 2, &steps), &mut clock()).unwrap();
    assert!(matches!(found.synchronising, Finding::Found(word) if word.len() == 36));
}

//! Fewer rows and columns: conditions that are logically one share a row, impossible columns go, and
//! two columns that differ in one condition become one. What the solver cannot tell stays as it is.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::Error;
use super::arrange::is_total;
use super::draft::{Case, Draft};
use super::stepwise::{Piece, Prover};
use crate::explore::Options;
use crate::load;
use crate::machine::Part;
use crate::model::{ActionId, MachineId, Model};
use crate::tables::vocabulary::Vocabulary;
use crate::tables::{Kind, code};

/// How many earlier conditions over the same names a condition is compared with.
const MOST_RIVALS: usize = 24;

/// A condition, with its column's label if it needs that.
type Test = (Option<(ActionId, Kind, String)>, String);

pub fn simplified(mut draft: Draft, options: &Options) -> Result<Draft, Error> {
    let vocabulary = Vocabulary::of_texts(&draft.declarations);
    let tests = tests(&draft, &vocabulary);
    let model = probes(&draft, &tests, &vocabulary)?;
    let Ok(mut prover) = Prover::new(&model, &[(MachineId(0), &[])], options) else {
        return Ok(draft);
    };
    let mut rules = 0..;
    let mut next = |at: usize| Piece {
        machine: 0,
        at: at as u32,
        part: Part::Step(rules.next().unwrap_or(0)),
    };
    for (at, (_, cases)) in draft.tables.iter_mut().enumerate() {
        cases.retain(|_| !prover.is_impossible(next(at)));
    }
    let pieces = tests.into_iter().map(|test| (test, [(); 2].map(|()| next(draft.tables.len()))));
    let twins = twins(pieces.collect(), &mut prover);
    for (_, cases) in &mut draft.tables {
        cases.iter_mut().for_each(|case| share(case, &twins));
        *cases = merged(std::mem::take(cases));
    }
    Ok(draft)
}

/// The conditions that mean the same in every column with their label.
fn tests(draft: &Draft, vocabulary: &Vocabulary) -> IndexSet<Test> {
    let all =
        draft.cases().flat_map(|case| case.conditions.iter().map(|(text, _)| (&case.label, text)));
    let test = |(label, text): (&Option<(_, _, String)>, &String)| {
        let locals = vocabulary.binders(text);
        let is_argument =
            |name: &String| label.iter().any(|(.., own)| code::names(own).any(|own| own == name));
        let stands_alone =
            locals.iter().all(is_argument) && !vocabulary.state_in(text).contains(code::LOCATION);
        stands_alone.then(|| (label.clone().filter(|_| !locals.is_empty()), text.clone()))
    };
    IndexSet::<_>::from_iter(all).into_iter().filter_map(test).collect()
}

/// A model with a rule for each column, and then two for each test: one for either outcome.
fn probes(draft: &Draft, tests: &IndexSet<Test>, vocabulary: &Vocabulary) -> Result<Model, Error> {
    let mut probes = draft.clone();
    // A constant may be given another value, so a switch that is off rules out no column.
    let is_switch = |text: &str| {
        let mentions = code::mentions(text);
        !mentions.is_empty() && mentions.iter().all(|own| vocabulary.constants.contains(own.name))
    };
    for case in probes.tables.iter_mut().flat_map(|(_, cases)| cases) {
        case.conditions.retain(|(text, _)| vocabulary.constants.is_empty() || !is_switch(text));
    }
    let target = probes.tables.len();
    probes.add_tables(["Probes".to_owned()]);
    for (label, text) in tests {
        probes.tables[target].1.extend([true, false].map(|holds| Case {
            label: label.clone(),
            conditions: vec![(text.clone(), holds)],
            target,
            ..Case::default()
        }));
    }
    Ok(load::book("the tables", &probes.book())?)
}

/// For each test that says what an earlier one does, that one's text, and whether they agree.
fn twins(tests: Vec<(Test, [Piece; 2])>, prover: &mut Prover) -> HashMap<Test, (String, bool)> {
    let (mut earlier, mut twins) =
        (HashMap::<_, Vec<(&String, [Piece; 2])>>::new(), HashMap::new());
    for (test @ (label, text), pieces) in &tests {
        let rivals = earlier.entry((label, BTreeSet::from_iter(code::names(text)))).or_default();
        let twin = rivals.iter().rev().take(MOST_RIVALS).find_map(|(other, theirs)| {
            let mut is_same =
                |own: usize, side: usize| prover.are_same(&[pieces[own]], &[theirs[side]]);
            let side = (0..2).find(|&side| is_same(0, side) && is_same(1, 1 - side))?;
            Some(((*other).clone(), side == 0))
        });
        match twin {
            Some(twin) => drop(twins.insert(test.clone(), twin)),
            None => rivals.push((text, *pieces)),
        }
    }
    twins
}

fn share(case: &mut Case, twins: &HashMap<Test, (String, bool)>) {
    let shared = std::mem::take(&mut case.conditions).into_iter().map(|(text, holds)| {
        let twin = [None, case.label.clone()]
            .into_iter()
            .find_map(|label| twins.get(&(label, text.clone())));
        twin.map_or((text, holds), |(twin, agrees)| (twin.clone(), holds == *agrees))
    });
    case.conditions = IndexSet::<_>::from_iter(shared).into_iter().collect();
}

/// Joins columns of one rule that do the same whichever way some condition goes.
fn merged(cases: Vec<Case>) -> Vec<Case> {
    let mut all = Vec::new();
    for rule in cases.chunk_by(|a, b| a.origin == b.origin) {
        let mut cases: IndexSet<Case> = rule.iter().cloned().collect();
        while cases.len() > 1
            && let Some(fewer) = merged_once(&cases)
        {
            cases = fewer;
        }
        all.extend(cases);
    }
    all
}

fn merged_once(cases: &IndexSet<Case>) -> Option<IndexSet<Case>> {
    let (mut fewer, mut is_used) = (IndexSet::new(), vec![false; cases.len()]);
    for (index, case) in cases.iter().enumerate() {
        if std::mem::replace(&mut is_used[index], true) {
            continue;
        }
        let mut case = case.clone();
        for at in (0..case.conditions.len()).rev() {
            case.conditions[at].1 ^= true;
            let other = cases.get_index_of(&case).filter(|&other| !is_used[other]);
            case.conditions[at].1 ^= true;
            if let Some(other) = other.filter(|_| is_total(&case.conditions[at].0)) {
                is_used[other] = true;
                case.conditions.remove(at);
                break;
            }
        }
        fewer.insert(case);
    }
    (fewer.len() < cases.len()).then_some(fewer)
}

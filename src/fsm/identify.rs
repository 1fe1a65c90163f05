//! The sequences that tell which state a machine was in, or bring it into a known one.

use super::search::{Puzzle, TOO_LARGE};
use super::separation::{Separation, pairs};
use super::{Input, Mealy, Output, State, Table, Trouble, Word, adaptive};
use crate::logic::{Clock, Doubt};

/// The size of one search, and of those for all the UIO sequences together.
const BUDGET: usize = 1 << 24;
const UIO_BUDGET: usize = 1 << 28;
/// Ends each block in a list of states.
const END: State = State::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding<T> {
    Found(T),
    /// It is shown not to exist.
    Absent,
    /// The search stopped short, for this reason.
    Unknown(String),
}

impl<T> Finding<T> {
    fn of(outcome: Result<Option<T>, Doubt>) -> Finding<T> {
        match outcome {
            Ok(found) => found.map_or(Finding::Absent, Finding::Found),
            Err(doubt) => Finding::Unknown(doubt.to_string()),
        }
    }

    pub fn found(self) -> Option<T> {
        match self {
            Finding::Found(found) => Some(found),
            Finding::Absent | Finding::Unknown(_) => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Finding::Unknown(_))
    }

    /// What is missing among some of the inputs may exist among all.
    fn within(self, machine: &Mealy) -> Finding<T> {
        match self {
            Finding::Absent if machine.is_sampled => Finding::Unknown(
                "there is none among the sampled inputs, and the others are too many".into(),
            ),
            finding => finding,
        }
    }
}

pub struct Identification {
    /// One word to which all states respond differently.
    pub preset: Finding<Word>,
    /// For each state, the inputs of an experiment that picks each by the outputs so far.
    pub adaptive: Finding<Vec<Word>>,
    /// For each state, a word to which no other responds as it does.
    pub uios: Vec<Finding<Word>>,
    /// Words of which one separates any two states.
    pub characterising: Finding<Vec<Word>>,
    /// Two states that no word separates, which rules out all of the above for them.
    pub inseparable: Option<(State, State)>,
    /// A word that leads from all states to one.
    pub synchronising: Finding<Word>,
}

impl Identification {
    /// Of a machine that [`Mealy::reachable`] or [`Mealy::minimal`] gave.
    pub fn new(machine: &Mealy, clock: &mut Clock) -> Result<Identification, Trouble> {
        let table = &machine.table()?;
        let separation = Separation::new(table, clock);
        let inseparable = separation.as_ref().ok().and_then(Separation::inseparable_pair);
        let characterising = match &separation {
            Ok(_) if inseparable.is_some() => Finding::Absent,
            Ok(separation) => Finding::of(separation.characterise(clock).map(|it| Some(it.words))),
            Err(doubt) => Finding::Unknown(doubt.to_string()),
        };
        let synchronising = synchronising(table, clock).within(machine);
        let (preset, adaptive) = match inseparable {
            Some(_) => (Finding::Absent, Finding::Absent),
            None => {
                let (preset, adaptive) = distinguishing(table, clock);
                (preset.within(machine), adaptive.within(machine))
            }
        };
        let uios = (0..table.states()).map(|state| match &separation {
            Ok(separation) if separation.twins(state).next().is_some() => Finding::Absent,
            _ => uio(table, state, &adaptive, clock).within(machine),
        });
        let uios = uios.collect();
        Ok(Identification { preset, adaptive, uios, characterising, inseparable, synchronising })
    }

    pub fn is_settled(&self) -> bool {
        let mut words = self.uios.iter().chain([&self.preset, &self.synchronising]);
        !(words.any(Finding::is_unknown)
            || self.adaptive.is_unknown()
            || self.characterising.is_unknown())
    }
}

/// A preset and an adaptive distinguishing sequence. The first is also one of the second kind.
pub(super) fn distinguishing(
    table: &Table,
    clock: &mut Clock,
) -> (Finding<Word>, Finding<Vec<Word>>) {
    let adaptive = adaptive(table, clock);
    if adaptive == Finding::Absent {
        return (Finding::Absent, adaptive);
    }
    match preset(table, clock) {
        Finding::Found(word) if adaptive.is_unknown() => {
            (Finding::Found(word.clone()), Finding::Found(vec![word; table.states()]))
        }
        preset => (preset, adaptive),
    }
}

/// The search takes outputs that overlap for different, so what it finds may not work with them.
pub(super) fn adaptive(table: &Table, clock: &mut Clock) -> Finding<Vec<Word>> {
    let tells_apart = |words: &[Word], (a, b): (State, State)| {
        let length = table.separating_prefix(a, b, &words[a]);
        length.is_some_and(|length| words[b].starts_with(&words[a][..length]))
    };
    match Finding::of(adaptive::sequence(table, clock)) {
        Finding::Found(words)
            if table.has_overlaps()
                && !pairs(table.states()).all(|pair| tells_apart(&words, pair)) =>
        {
            Finding::Unknown("the search cannot rule out every use of outputs that overlap".into())
        }
        finding => finding,
    }
}

/// The lists hold blocks of states that have answered alike so far. Where outputs overlap that is
/// not transitive, so each pair is a block of its own.
fn preset(table: &Table, clock: &mut Clock) -> Finding<Word> {
    let start = if !table.has_overlaps() {
        (0..table.states()).chain([END]).collect()
    } else if table.states().pow(2) * table.inputs() <= BUDGET {
        pairs(table.states()).flat_map(|(a, b)| [a, b, END]).collect()
    } else {
        return Finding::Unknown(TOO_LARGE.into());
    };
    let is_alike = |a: &(Output, State), b: &(Output, State)| !table.differ(a.0, b.0);
    // A state that is told from the others still limits the word if it refuses some inputs.
    let smallest = if table.is_complete() { 2 } else { 1 };
    let step = |list: &[State], input| {
        let mut parts = Vec::new();
        for block in blocks(list) {
            let mut steps: Vec<_> =
                block.iter().map(|&state| table.step(state, input)).collect::<Option<_>>()?;
            steps.sort_unstable();
            if steps.windows(2).any(|two| is_alike(&two[0], &two[1]) && two[0].1 == two[1].1) {
                return None;
            }
            let alike = steps.chunk_by(is_alike).filter(|part| part.len() >= smallest);
            parts.extend(
                alike.map(|part| Vec::from_iter(part.iter().map(|step| step.1).chain([END]))),
            );
        }
        parts.sort_unstable();
        parts.dedup();
        Some(parts.concat())
    };
    let distance = |list: &[State]| blocks(list).map(|block| block.len() * (block.len() - 1)).sum();
    Puzzle { start, inputs: table.inputs(), step, distance }.solve(BUDGET, clock)
}

fn blocks(list: &[State]) -> impl Iterator<Item = &[State]> {
    list.split(|&state| state == END).filter(|block| !block.is_empty())
}

/// An adaptive distinguishing sequence holds one, which serves where the search is too large.
pub(super) fn uio(
    table: &Table,
    state: State,
    adaptive: &Finding<Vec<Word>>,
    clock: &mut Clock,
) -> Finding<Word> {
    let budget = BUDGET.min(UIO_BUDGET / table.states());
    let Finding::Found(words) = adaptive else { return search_uio(table, state, budget, clock) };
    let is_affordable = table.states() * table.inputs() <= budget;
    let searched = is_affordable.then(|| search_uio(table, state, budget, clock));
    searched.filter(|it| !it.is_unknown()).unwrap_or_else(|| Finding::Found(words[state].clone()))
}

/// The lists hold the states that have answered alike so far, and then the state itself.
fn search_uio(table: &Table, state: State, budget: usize, clock: &mut Clock) -> Finding<Word> {
    // Even to make each state's first list takes quadratic time.
    if let Err(doubt) = clock.remaining() {
        return Finding::Unknown(doubt.to_string());
    }
    let step = |list: &[State], input| {
        let (&own, others) = list.split_last()?;
        let (output, own) = table.step(own, input)?;
        let mut alike = Vec::new();
        for &other in others {
            let (answer, other) = table.step(other, input)?;
            if !table.differ(answer, output) {
                alike.push((other != own).then_some(other)?);
            }
        }
        alike.sort_unstable();
        alike.dedup();
        alike.push(own);
        Some(alike)
    };
    let start = (0..table.states()).filter(|&other| other != state).chain([state]).collect();
    let budget = budget.max(4 * table.states() * table.inputs());
    Puzzle { start, inputs: table.inputs(), step, distance: |list: &[State]| list.len() - 1 }
        .solve(budget, clock)
}

fn synchronising(table: &Table, clock: &mut Clock) -> Finding<Word> {
    let mut states = Vec::from_iter(0..table.states());
    let at_once = merging(table, states.clone(), clock);
    if !at_once.is_unknown() || !table.is_complete() {
        return at_once;
    }
    // Where every input is defined, no word does harm, so the states can be merged two at a time.
    let mut word = Word::new();
    while states.len() > 1 {
        let more = match merging(table, states[..2].to_vec(), clock) {
            Finding::Found(more) => more,
            otherwise => return otherwise,
        };
        states = set(states.iter().map(|&state| table.after(state, &more)).collect());
        word.extend(more);
    }
    Finding::Found(word)
}

fn merging(table: &Table, start: Vec<State>, clock: &mut Clock) -> Finding<Word> {
    let step = |states: &[State], input: Input| {
        let targets = states.iter().map(|&state| Some(table.step(state, input)?.1));
        targets.collect::<Option<_>>().map(set)
    };
    Puzzle { start, inputs: table.inputs(), step, distance: |list: &[State]| list.len() - 1 }
        .solve(BUDGET, clock)
}

fn set(mut states: Vec<State>) -> Vec<State> {
    states.sort_unstable();
    states.dedup();
    states
}

//! The methods of test generation, and what each needs of a machine.

use super::complete::{self, USUAL_EFFORT};
use super::plan::{Checks, Plan};
use super::separation::{Characterisation, Separation};
use super::{Finding, Mealy, State, StateName, Tour, Trouble, Word, identify, refuse};
use crate::logic::Clock;

const MAX_EXTRA_STATES: usize = 100;
const MAX_INPUTS: usize = 200_000_000;
/// Where states cannot be separated, a suite is exponential in them however small the machine.
const MAX_INPUTS_IF_INSEPARABLE: usize = 10_000_000;
const OTHER_METHOD_HINT: &str = "`--method complete` needs no such sequence";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Takes every transition, and so finds wrong outputs but not wrong targets.
    Tour,
    /// Checks each state with one preset distinguishing sequence.
    Ds,
    /// Checks each target with its UIO sequence, after trying all of them in every state.
    Uio,
    /// Checks each state with a characterising set.
    W,
    /// As `W`, but checks each target with only the part of the set that it needs.
    Wp,
    /// Checks each state with its harmonised identifier.
    Hsi,
    /// Our smallest.
    Complete,
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub method: Method,
    /// How many more states than the minimal machine an implementation may have.
    pub extra_states: usize,
    /// The steps that `Complete` may spend in search of a smaller suite.
    pub effort: usize,
    /// A suite that would have more inputs is given up.
    pub most_inputs: usize,
}

pub struct Suite {
    /// The machine whose inputs the words hold.
    pub machine: Mealy,
    /// Every implementation with at most so many states that differs fails. A tour has no such bound.
    pub most_states: Option<usize>,
    /// How many words the method names before prefixes are dropped.
    pub sequences: usize,
    pub inputs: usize,
    words: Words,
}

enum Words {
    Stored(Vec<Word>),
    Planned(Box<Plan>),
}

/// The sequences and the inputs of a suite.
type Counts = (usize, usize);

impl Recipe {
    pub fn new(method: Method, extra_states: usize) -> Recipe {
        Recipe { method, extra_states, effort: USUAL_EFFORT, most_inputs: MAX_INPUTS }
    }

    pub fn suite(self, machine: &Mealy, clock: &mut Clock) -> Result<Suite, Trouble> {
        let machine = if self.method == Method::Tour {
            machine.reachable()
        } else {
            machine.minimal(clock)?
        };
        self.check(&machine)?;
        let table = machine.table()?;
        if self.method == Method::Tour {
            let words = Words::Stored(Tour::new(&machine, clock)?.tests());
            let (sequences, inputs) = self.count(&words, clock)?;
            return Ok(Suite { machine, most_states: None, sequences, inputs, words });
        }
        let separation = Separation::new(&table, clock)?;
        let (words, (sequences, inputs)) = match separation.inseparable_pair() {
            None => self.counted_words(&separation, &machine, clock)?,
            Some(pair) => self.despite(pair, &separation, &machine, clock)?,
        };
        let most_states = Some(table.states() + self.extra_states);
        Ok(Suite { machine, most_states, sequences, inputs, words })
    }

    /// The words for a machine with inseparable states, which are the cause of any trouble.
    fn despite(
        self,
        (a, b): (State, State),
        separation: &Separation,
        machine: &Mealy,
        clock: &mut Clock,
    ) -> Result<(Words, Counts), Trouble> {
        let [a, b] = [a, b].map(|state| &machine.states[state].name);
        let cause = format!("no sequence separates `{a}` from `{b}`");
        if matches!(self.method, Method::Ds | Method::Uio) {
            return refuse(
                format!("this method needs to identify states, but {cause}"),
                OTHER_METHOD_HINT,
            );
        }
        let most_inputs = self.most_inputs.min(MAX_INPUTS_IF_INSEPARABLE);
        match (Recipe { most_inputs, ..self }).counted_words(separation, machine, clock) {
            Err(Trouble::Limit(limit)) => Err(Trouble::Limit(format!(
                "{limit}: {cause}, and a complete suite grows exponentially with such states. \
                 Define more of the machine's inputs and outputs, or use `--method tour`"
            ))),
            outcome => outcome,
        }
    }

    fn check(self, machine: &Mealy) -> Result<(), Trouble> {
        if machine.transition_count() == 0 {
            refuse("the machine takes no input".into(), "`--method cover` tests outputs alone")
        } else if self.method == Method::Tour && self.extra_states > 0 {
            refuse("a tour cannot find extra states".into(), "use `--method complete`")
        } else if self.extra_states > MAX_EXTRA_STATES {
            let reason = format!("more than {MAX_EXTRA_STATES} extra states are too many");
            refuse(reason, "each one multiplies the suite by the number of inputs")
        } else if self.method != Method::Tour && machine.is_sampled {
            let reason = "a complete suite gives every input vector in every state, and there are too many bits";
            refuse(reason.into(), "`--method tour` takes every row")
        } else {
            Ok(())
        }
    }

    fn counted_words(
        self,
        separation: &Separation,
        machine: &Mealy,
        clock: &mut Clock,
    ) -> Result<(Words, Counts), Trouble> {
        let (table, groups) = (separation.table, separation.groups(clock)?);
        let words = if self.method == Method::Complete && groups.len() == 1 {
            // Each class takes at least one input, and as a rule several.
            self.check_size(complete::classes(table, self.extra_states).saturating_mul(4))?;
            Words::Stored(complete::suite(separation, self, clock)?)
        } else {
            let checks = self.checks(separation, machine, clock)?;
            Words::Planned(Box::new(Plan::new(table, &groups, self.extra_states, checks)))
        };
        let counts = self.count(&words, clock)?;
        Ok((words, counts))
    }

    fn checks(
        self,
        separation: &Separation,
        machine: &Mealy,
        clock: &mut Clock,
    ) -> Result<Checks, Trouble> {
        let table = separation.table;
        Ok(match self.method {
            Method::Ds => {
                let (found, _) = identify::distinguishing(table, clock);
                Checks::Common(vec![needed(found, "preset distinguishing sequence")?])
            }
            Method::Uio => {
                let adaptive = identify::adaptive(table, clock);
                let find = |state| identify::uio(table, state, &adaptive, clock);
                let uios = all_needed((0..table.states()).map(find), machine)?;
                let own = uios.iter().map(|uio| vec![uio.clone()]).collect();
                Checks::OwnAtLast(uios, own)
            }
            method => {
                let Characterisation { words, identifiers } = separation.characterise(clock)?;
                match method {
                    Method::W => Checks::Common(words),
                    Method::Wp => Checks::OwnAtLast(words, identifiers),
                    _ => Checks::Own(identifiers),
                }
            }
        })
    }

    fn count(self, words: &Words, clock: &mut Clock) -> Result<Counts, Trouble> {
        let mut walk = match words {
            Words::Stored(tests) => return Ok((tests.len(), tests.iter().map(Vec::len).sum())),
            Words::Planned(plan) => plan.walk(),
        };
        let (mut sequences, mut inputs) = (0, 0);
        while let Some(visit) = walk.next() {
            sequences += usize::from(visit.is_sequence);
            inputs += if visit.is_test { walk.word.len() } else { 0 };
            self.check_size(inputs)?;
            if sequences % 1024 == 0 {
                clock.remaining()?;
            }
        }
        Ok((sequences, inputs))
    }

    fn check_size(self, inputs: usize) -> Result<(), Trouble> {
        if inputs <= self.most_inputs {
            return Ok(());
        }
        Err(Trouble::Limit(format!("the suite would have more than {} inputs", self.most_inputs)))
    }
}

fn needed(finding: Finding<Word>, what: &str) -> Result<Word, Trouble> {
    match finding {
        Finding::Found(word) => Ok(word),
        Finding::Absent => refuse(format!("the machine has no {what}"), OTHER_METHOD_HINT),
        Finding::Unknown(reason) => Err(Trouble::Limit(format!("no {what} was found: {reason}"))),
    }
}

/// One that does not exist is worth more to know than one that was not found.
fn all_needed(
    uios: impl Iterator<Item = Finding<Word>>,
    machine: &Mealy,
) -> Result<Vec<Word>, Trouble> {
    let mut named: Vec<_> = uios.zip(&machine.states).collect();
    named.sort_by_key(|(uio, _)| *uio != Finding::Absent);
    let need =
        |(uio, state): (_, &StateName)| needed(uio, &format!("UIO sequence for `{}`", state.name));
    named.into_iter().map(need).collect()
}

impl Suite {
    /// The inputs of each test. None begins another.
    pub fn words(&self) -> Box<dyn Iterator<Item = Word> + '_> {
        match &self.words {
            Words::Stored(tests) => Box::new(tests.iter().cloned()),
            Words::Planned(plan) => {
                let mut walk = plan.walk();
                Box::new(std::iter::from_fn(move || {
                    walk.find(|visit| visit.is_test).map(|_| walk.word.clone())
                }))
            }
        }
    }
}

//! One suite, built by proving the transitions one after another.

use std::cell::Cell;
use std::rc::Rc;

use fastrand::Rng;

use super::beam::Beam;
use super::evidence::Evidence;
use super::probe::{Probe, Prober, Witnesses};
use super::style::Style;
use crate::fsm::separation::Separation;
use crate::fsm::table::{Cover, drop_prefixes};
use crate::fsm::{Input, State, Table, Word};
use crate::logic::{Clock, Doubt};

const FEW_RIVALS: f32 = 12.0;

/// The class that a word leads to from a state.
#[derive(Clone)]
struct Place {
    from: State,
    word: Word,
}

impl Place {
    fn of(state: State) -> Place {
        Place { from: state, word: Word::new() }
    }

    fn then(&self, more: &[Input]) -> Place {
        Place { from: self.from, word: [&self.word, more].concat() }
    }
}

pub struct Prover<'a> {
    table: &'a Table,
    separation: &'a Separation<'a>,
    style: &'a Style,
    extra_states: usize,
    evidence: Evidence<'a>,
    /// Each state's inputs that may be unproved, and how many are.
    agenda: Vec<Vec<Input>>,
    unproved: Vec<usize>,
    states: Rc<[Place]>,
    /// For each state, words that are known to set it apart from all the others, once it needs them.
    identifiers: Vec<Option<Vec<Word>>>,
    work: &'a Cell<usize>,
    /// The work that each class may take on average, and the sum of that so far. Beyond it the
    /// identifiers are used as they are.
    allowance: usize,
    allowed: usize,
    clock: &'a mut Clock,
}

impl<'a> Prover<'a> {
    pub fn new(
        separation: &'a Separation<'a>,
        extra_states: usize,
        style: &'a Style,
        (work, allowance): (&'a Cell<usize>, usize),
        clock: &'a mut Clock,
    ) -> Self {
        let (table, mut rng) = (separation.table, Rng::with_seed(style.seed));
        let cover = Cover::preferring(table, |moves| rng.shuffle(moves));
        let evidence = Evidence::new(table, cover, style.detour);
        let mut agenda = vec![Vec::new(); table.states()];
        for (state, inputs) in agenda.iter_mut().enumerate() {
            inputs.extend(table.moves(state).map(|(input, _)| input));
            inputs.retain(|&input| !evidence.is_proved(state, input));
            rng.shuffle(inputs);
        }
        Prover {
            table,
            separation,
            style,
            extra_states,
            evidence,
            unproved: agenda.iter().map(Vec::len).collect(),
            agenda,
            states: (0..table.states()).map(Place::of).collect(),
            identifiers: vec![None; table.states()],
            work,
            allowance,
            allowed: work.get(),
            clock,
        }
    }

    pub fn suite(mut self) -> Result<Vec<Word>, Doubt> {
        let order = self.evidence.cover.order.clone();
        for &state in &order {
            self.identify(&Place::of(state))?;
        }
        self.allowed = self.work.get();
        for state in order {
            while let Some((source, input)) =
                self.convenient().or_else(|| self.unproved_input(state).map(|input| (state, input)))
            {
                let target = self.table.after(source, &[input]);
                let sides = [Place::of(source).then(&[input]), Place::of(target)];
                self.compare(&sides, self.extra_states, &[])?;
                self.evidence.confirm(source, input, target);
                self.unproved[source] -= 1;
            }
        }
        drop_prefixes(&mut self.evidence.tests);
        Ok(self.evidence.tests)
    }

    /// An unproved transition that a test has entered, or ends just before.
    fn convenient(&mut self) -> Option<(State, Input)> {
        while let Some((state, input)) = self.evidence.entered.pop() {
            if !self.evidence.is_proved(state, input) {
                return Some((state, input));
            }
        }
        while let Some(&state) = self.evidence.reached.last() {
            if self.evidence.ends(state) > 0
                && let Some(input) = self.unproved_input(state)
            {
                return Some((state, input));
            }
            self.evidence.reached.pop();
        }
        None
    }

    fn unproved_input(&mut self, state: State) -> Option<Input> {
        std::iter::from_fn(|| self.agenda[state].pop())
            .find(|&input| !self.evidence.is_proved(state, input))
    }

    /// Follows both sides through all words of up to `depth` inputs, and sets each class on the
    /// way apart from the states and the earlier classes that it should differ from.
    fn compare(&mut self, sides: &[Place], depth: usize, earlier: &[Place]) -> Result<(), Doubt> {
        let is_open = |side: &&Place| {
            !self.probe(side).class.is_some_and(|class| self.evidence.is_state(class))
        };
        let open: Vec<Place> = sides.iter().filter(is_open).cloned().collect();
        let (table, state) = (self.table, self.probe(&sides[0]).state);
        // Longer words go first, as they often tell enough about their prefixes.
        if depth > 0 {
            let earlier = [earlier, &open].concat();
            for (input, _) in table.moves(state) {
                let next: Vec<Place> = sides.iter().map(|side| side.then(&[input])).collect();
                self.compare(&next, depth - 1, &earlier)?;
            }
        }
        for side in &open {
            self.identify(side)?;
            self.separate(side, earlier)?;
            self.evidence.add(side.from, &side.word);
        }
        Ok(())
    }

    /// Sets a class apart from every state but its own.
    fn identify(&mut self, place: &Place) -> Result<(), Doubt> {
        self.clock.remaining()?;
        self.allowed += self.allowance;
        let (state, states) = (self.probe(place).state, self.states.clone());
        if self.work.get() + states.len() <= self.allowed {
            self.separate(place, &states)?;
        } else if let Some(words) = &self.identifiers[state] {
            words.iter().for_each(|word| self.evidence.add(place.from, &place.then(word).word));
        } else {
            self.identifiers[state] = Some(self.identifier(place, &states)?);
        }
        Ok(())
    }

    /// Sets a class apart from the others that stand for another state, adding as little as it can.
    fn separate(&mut self, place: &Place, others: &[Place]) -> Result<(), Doubt> {
        let rivals = self.rivals(place, others);
        let witnesses = self.witnesses(place, &rivals);
        let left = rivals.iter().enumerate().filter(|&(index, _)| !witnesses.is_apart(index));
        let left: Vec<&Place> = left.map(|(_, &rival)| rival).collect();
        self.add_words(place, left.clone())?;
        let witnesses = self.witnesses(place, &left);
        for (rival, best) in left.iter().zip(&witnesses.best) {
            let (word, _) = best.expect("a known word separates each rival");
            self.evidence.add(rival.from, &rival.then(&witnesses.word(word)).word);
        }
        Ok(())
    }

    /// The same with words that owe nothing to the class's past, so that others can use them too.
    fn identifier(&mut self, place: &Place, others: &[Place]) -> Result<Vec<Word>, Doubt> {
        let (state, rivals) = (self.probe(place).state, self.rivals(place, others));
        let words = self.add_words(place, rivals.clone())?;
        for rival in rivals {
            let probe = self.probe(rival);
            let prefixes = words.iter().filter_map(|word| {
                Some(&word[..self.table.separating_prefix(state, probe.state, word)?])
            });
            let priced = prefixes.map(|word| (self.prober().follow(probe, word).price(), word));
            if let Some((1.., word)) = priced.min() {
                self.evidence.add(rival.from, &rival.then(word).word);
            }
        }
        Ok(words)
    }

    fn rivals<'p>(&self, place: &Place, others: &'p [Place]) -> Vec<&'p Place> {
        let state = self.probe(place).state;
        others.iter().filter(|other| self.probe(other).state != state).collect()
    }

    /// Tries words after a class until each rival would answer one of them differently.
    fn add_words(&mut self, place: &Place, mut rivals: Vec<&Place>) -> Result<Vec<Word>, Doubt> {
        let (state, mut words) = (self.probe(place).state, Vec::new());
        while !rivals.is_empty() {
            self.clock.remaining()?;
            let word = self.best_word(place, &self.probes(&rivals));
            self.evidence.add(place.from, &place.then(&word).word);
            rivals.retain(|rival| {
                self.table.separating_prefix(state, self.probe(rival).state, &word).is_none()
            });
            words.push(word);
        }
        Ok(words)
    }

    fn best_word(&mut self, place: &Place, rivals: &[Probe]) -> Word {
        let cost = self.evidence.cost_of_reaching(place.from) as u32;
        let prober = self.prober();
        let own = prober.follow(Probe { cost, ..prober.at(place.from) }, &place.word);
        let afresh = (self.evidence.cover.depths[place.from] + 1 + place.word.len()) as f32;
        let (separation, style, unproved) = (self.separation, self.style, &self.unproved);
        // Putting rivals off to a further word saves nothing, so many must not outweigh that word.
        let support = style.support * (FEW_RIVALS / rivals.len() as f32).min(1.0);
        Beam { prober, separation, style, unproved, support, afresh }.best_word(own, rivals)
    }

    fn witnesses(&self, place: &Place, rivals: &[&Place]) -> Witnesses {
        self.prober().witnesses(self.probe(place), &self.probes(rivals))
    }

    fn probes(&self, places: &[&Place]) -> Vec<Probe> {
        places.iter().map(|place| self.probe(place)).collect()
    }

    #[inline]
    fn probe(&self, place: &Place) -> Probe {
        let prober = self.prober();
        prober.spend(1);
        prober.follow(prober.at(place.from), &place.word)
    }

    fn prober(&self) -> Prober<'_> {
        Prober { table: self.table, evidence: &self.evidence, work: self.work }
    }
}

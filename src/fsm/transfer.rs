//! Convergent transfer subgraphs: strategies that reach a state whatever the system answers.
//!
//! Such a subgraph has no cycle, picks one input in each state but its sink, and holds every
//! transition on that input. The machine around it may have cycles.

use std::collections::VecDeque;

use super::{Input, Mealy, State, Transition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Sink,
    Give(Input),
}

/// A subgraph with at most one input in each state, as its characteristic function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strategy {
    /// `None` for the states outside it.
    pub choices: Vec<Option<Choice>>,
}

/// Why there is no strategy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// No path leads there.
    Unreachable,
    /// The system can keep to these states, the source first: each input has an outcome among them.
    Evasion(Vec<State>),
}

/// A game in which a tester picks one of a state's plays, and the system one of that play's outcomes.
pub struct Arena {
    /// Each play's state, and its number of outcomes.
    plays: Vec<(State, usize)>,
    /// For each state, the plays that may lead to it.
    arrivals: Vec<Vec<usize>>,
}

/// What to do in a state in order to get to another.
#[derive(Clone, Copy, Debug)]
pub struct Pull {
    /// Plays are numbered in the order in which they were added.
    pub play: usize,
    /// The outcome to plan for: the farthest, or the nearest if some may not get there.
    pub via: State,
    /// Whether it gets there whatever the system does.
    pub is_sure: bool,
}

impl Arena {
    pub fn new(states: usize) -> Arena {
        Arena { plays: Vec::new(), arrivals: vec![Vec::new(); states] }
    }

    /// Adds a play. From an outcome of `None` nothing can be reached.
    pub fn add(&mut self, state: State, outcomes: impl Iterator<Item = Option<State>>) {
        let mut count = 0;
        for outcome in outcomes {
            count += 1;
            outcome.into_iter().for_each(|target| self.arrivals[target].push(self.plays.len()));
        }
        self.plays.push((state, count));
    }

    /// A pull for each other state with a path to `to`, in linear time. Working backwards, a state
    /// joins once all the outcomes of one of its plays have. When none is left that can, those with
    /// some such outcome join, so that the pulls count on the system as seldom as possible.
    pub fn attract(&self, to: State) -> Vec<Option<Pull>> {
        let mut missing: Vec<usize> = self.plays.iter().map(|(_, count)| *count).collect();
        let mut pulls = vec![None; self.arrivals.len()];
        let mut join = |pull: Pull, queue: &mut VecDeque<State>| {
            let (state, _) = self.plays[pull.play];
            if state != to && pulls[state].is_none() {
                pulls[state] = Some(pull);
                queue.push_back(state);
            }
        };
        let (mut queue, mut gambles, mut is_sure) = (VecDeque::from([to]), Vec::new(), true);
        while let Some(via) = queue.pop_front() {
            for &play in &self.arrivals[via] {
                missing[play] -= 1;
                match missing[play] {
                    0 => join(Pull { play, via, is_sure }, &mut queue),
                    _ => gambles.push(Pull { play, via, is_sure: false }),
                }
            }
            if queue.is_empty() {
                is_sure = false;
                gambles.drain(..).for_each(|pull| join(pull, &mut queue));
            }
        }
        pulls
    }
}

impl Strategy {
    /// The strategy with the fewest inputs in the worst case, found in linear time.
    pub fn between(machine: &Mealy, from: State, to: State) -> Result<Strategy, Obstacle> {
        let all = Strategy::towards(machine, to);
        if all.choices[from].is_some() {
            return Ok(all.project(machine, from));
        }
        let targets =
            |state: State| machine.transitions[state].iter().map(|transition| transition.target);
        if !reach(machine, from, targets).contains(&to) {
            return Err(Obstacle::Unreachable);
        }
        let escapes = |state| {
            machine.choices(state).filter_map(|choice| {
                choice
                    .iter()
                    .map(|transition| transition.target)
                    .find(|&target| all.choices[target].is_none())
            })
        };
        Err(Obstacle::Evasion(reach(machine, from, escapes)))
    }

    /// A choice for every state from which `to` can be forced.
    pub fn towards(machine: &Mealy, to: State) -> Strategy {
        let (mut arena, mut inputs) = (Arena::new(machine.states.len()), Vec::new());
        for state in 0..machine.states.len() {
            for choice in machine.choices(state) {
                arena.add(state, choice.iter().map(|transition| Some(transition.target)));
                inputs.push(choice[0].input);
            }
        }
        let give = |pull: Option<Pull>| {
            pull.filter(|pull| pull.is_sure).map(|pull| Choice::Give(inputs[pull.play]))
        };
        let mut choices: Vec<_> = arena.attract(to).into_iter().map(give).collect();
        choices[to] = Some(Choice::Sink);
        Strategy { choices }
    }

    /// Its states that `from` can reach, nearest first.
    pub fn states_from(&self, machine: &Mealy, from: State) -> Vec<State> {
        reach(machine, from, |state| {
            self.outcomes(machine, state).iter().map(|transition| transition.target)
        })
    }

    /// Its transitions out of a state.
    pub fn outcomes<'m>(&self, machine: &'m Mealy, state: State) -> &'m [Transition] {
        match self.choices[state] {
            Some(Choice::Give(input)) => machine.on(state, input),
            Some(Choice::Sink) | None => &[],
        }
    }

    /// The projection `G[x]`: the part that can be reached from one of its states.
    pub fn project(&self, machine: &Mealy, from: State) -> Strategy {
        let mut choices = vec![None; self.choices.len()];
        for state in self.states_from(machine, from) {
            choices[state] = self.choices[state];
        }
        Strategy { choices }
    }

    /// The composition `G₁ ⊕ G₂`: the second's choice wherever it has one.
    pub fn compose(&self, second: &Strategy) -> Strategy {
        let choices =
            self.choices.iter().zip(&second.choices).map(|(first, second)| second.or(*first));
        Strategy { choices: choices.collect() }
    }
}

fn reach<I: Iterator<Item = State>>(
    machine: &Mealy,
    from: State,
    next: impl Fn(State) -> I,
) -> Vec<State> {
    let (mut found, mut is_found, mut done) = (vec![from], vec![false; machine.states.len()], 0);
    is_found[from] = true;
    while let Some(&state) = found.get(done) {
        found.extend(next(state).filter(|&next| !std::mem::replace(&mut is_found[next], true)));
        done += 1;
    }
    found
}

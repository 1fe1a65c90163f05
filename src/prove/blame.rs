//! Follows an alarm backward, by exact preimages, to the cell that first let in too much.

use hashbrown::HashMap;

use crate::logic::{Atom, Doubt, Solver, Value};

/// How many alarms of one round are followed.
const MOST_ALARMS: usize = 64;

/// A path from a cell as it then was, or from before the start.
#[derive(Clone)]
pub struct Passage {
    pub source: Option<usize>,
    /// How many variables the source has.
    pub held: u32,
    /// The source's atoms, of which there are `known`, and then the path's.
    pub atoms: Vec<Atom>,
    pub known: usize,
}

/// A path that made a cell grow, and the leaves that it ended with.
pub struct Growth {
    pub passage: Passage,
    pub leaves: Vec<Value>,
}

#[derive(Default)]
pub struct History {
    /// By cell, each with its time.
    growth: HashMap<usize, Vec<(usize, Growth)>>,
    /// The paths to the goal, each with its time.
    alarms: Vec<(usize, Passage)>,
    time: usize,
}

pub enum Culprit {
    /// No path brought any of these valuations to this cell, so it should be split on the atoms.
    Cell(usize, Vec<Atom>),
    /// The goal can really be reached.
    Model,
}

impl Passage {
    pub fn guard(&self) -> &[Atom] {
        &self.atoms[self.known..]
    }

    /// The valuations of the source from which the path can meet some conditions.
    fn preimage(&self, solver: &Solver, conditions: &[Atom]) -> Vec<Atom> {
        solver.exists([self.guard(), conditions].concat(), self.held).unwrap_or_default()
    }
}

impl History {
    pub fn grew(&mut self, cell: usize, growth: Growth) {
        self.growth.entry(cell).or_default().push((self.time, growth));
        self.time += 1;
    }

    pub fn alarm(&mut self, passage: Passage) {
        if self.alarms.len() < MOST_ALARMS {
            self.alarms.push((self.time, passage));
        }
    }

    pub fn has_alarm(&self) -> bool {
        !self.alarms.is_empty()
    }

    pub fn culprits(&self, solver: &mut Solver) -> Result<Vec<Culprit>, Doubt> {
        self.alarms.iter().map(|(time, alarm)| self.culprit(solver, *time, alarm)).collect()
    }

    fn culprit(
        &self,
        solver: &mut Solver,
        mut time: usize,
        alarm: &Passage,
    ) -> Result<Culprit, Doubt> {
        let (mut source, mut bad) = (alarm.source, alarm.preimage(solver, &[]));
        'cells: while let Some(cell) = source {
            solver.clock.remaining()?;
            let earlier = self.growth.get(&cell).into_iter().flatten();
            for (then, Growth { passage, leaves }) in earlier.filter(|(then, _)| *then < time) {
                let mut conditions = Vec::new();
                if bad.iter().all(|atom| atom.at(leaves).add_to(&mut conditions).is_some())
                    && solver.satisfiable(&passage.atoms, &conditions)?
                {
                    (source, bad) = (passage.source, passage.preimage(solver, &conditions));
                    time = *then;
                    continue 'cells;
                }
            }
            return Ok(Culprit::Cell(cell, bad));
        }
        Ok(Culprit::Model)
    }
}

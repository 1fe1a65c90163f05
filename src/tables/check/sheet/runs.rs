//! The columns that could apply, but that no run from the start ever takes.

use hashbrown::{HashMap, HashSet};

use crate::explore::{Goal, Options, Search};
use crate::machine::{Subject, System};
use crate::model::{MachineId, Model};
use crate::syntax::{Diagnostic, Span};
use crate::tables::check::{Checked, Finding, Kind};
use crate::tables::{self, Book, code};

/// Most tables take every column early, so the search starts small and is run again ever larger.
const FIRST_STATES: u64 = 64;

/// A book and its machine.
pub struct Runs {
    pub book: Book,
    pub model: Model,
    pub machine: MachineId,
}

/// A table's name, and a column's number in it.
type Place<'a> = (&'a str, usize);

impl Runs {
    /// Adds what a search shows to the findings, up to `most` unreachable columns for a table.
    pub fn add_to(&self, all: &mut [Checked], most: usize, options: &Options) {
        if self.starts_everywhere() {
            return;
        }
        let living = |checked: &Checked| {
            let dead = checked.findings.iter().filter(|finding| finding.kind == Kind::Unreachable);
            let dead: HashSet<usize> = dead.map(|finding| finding.columns[0]).collect();
            let is_done = checked.cut.contains(&Kind::Unreachable);
            (0..checked.table.columns.len()).filter(move |at| !is_done && !dead.contains(at))
        };
        let wanted = all.iter().flat_map(|own| {
            living(own).map(|at| (own.table.name.clone(), own.table.columns[at].number))
        });
        let wanted = wanted.collect();
        let (untaken, doubt) = self.untaken(wanted, options).unwrap_or_else(|mistake| {
            (self.places().into_values().collect(), Some(mistake.message))
        });
        for checked in all.iter_mut() {
            let name = checked.table.name.clone();
            for at in living(checked) {
                if !untaken.contains(&(&*name, checked.table.columns[at].number)) {
                    continue;
                }
                match &doubt {
                    Some(why) => {
                        let name = &checked.table.columns[at].name;
                        checked.doubt.get_or_insert(format!("no run has taken {name}, but {why}"));
                    }
                    None => checked.add(
                        Finding { is_by_runs: true, ..Finding::of(Kind::Unreachable, vec![at]) },
                        most,
                    ),
                }
            }
            checked.sort();
        }
    }

    /// Whether every state is a start state, so that a search has nothing to add.
    fn starts_everywhere(&self) -> bool {
        let limits_start = |text: &str| match code::first_word(text) {
            "var" => code::has_value(text),
            word => word == "init",
        };
        self.book.tables.len() == 1 && !self.book.declarations().any(|row| limits_start(&row.text))
    }

    /// The column of each cell to which a rule of the machine can be traced.
    fn places(&self) -> HashMap<String, Place<'_>> {
        let mut places = HashMap::new();
        for table in &self.book.tables {
            for (number, column) in (1..).zip(&table.columns) {
                let labels = table.marked(column).filter(|(row, _)| {
                    matches!(row.kind, tables::Kind::Input | tables::Kind::Output)
                });
                let entries = labels.map(|(row, _)| column.entry(row));
                places.extend(
                    entries
                        .chain([column.cell.clone()])
                        .map(|cell| (cell.to_string(), (&*table.name, number))),
                );
            }
        }
        places
    }

    /// The wanted columns that no run was seen to take, and why one still might.
    fn untaken(
        &self,
        wanted: HashSet<(String, usize)>,
        options: &Options,
    ) -> Result<(HashSet<Place<'_>>, Option<String>), Diagnostic> {
        let (system, places) =
            (System::new(&self.model, Subject::Machine(self.machine))?, self.places());
        let place = |rule: Span| {
            let keyword = self
                .model
                .sources
                .snippet(rule)
                .strip_prefix("on ")
                .map_or(0, |_| "on ".len() as u32);
            let cell = self.model.sources.cell(Span { start: rule.start + keyword, ..rule })?;
            places.get(&cell.to_string()).copied()
        };
        let columns: Vec<_> = system.rules.iter().map(|rule| place(rule.span)).collect();
        let mut untaken: HashSet<_> = columns
            .iter()
            .flatten()
            .copied()
            .filter(|&(table, number)| wanted.contains(&(table.to_owned(), number)))
            .collect();
        let (clock, mut states) = (options.solver().clock, FIRST_STATES);
        while !untaken.is_empty() {
            let limit = options.max_states.unwrap_or(u64::MAX).min(states);
            let (options, mut solver) =
                (Options { max_states: Some(limit), ..options.clone() }, options.solver());
            solver.clock = clock.clone();
            let outcome = Search::new(&system, Goal::Everything, &options, solver).run()?;
            for (place, &has_fired) in columns.iter().zip(&outcome.seen.rules) {
                if let (Some(place), true) = (place, has_fired) {
                    untaken.remove(place);
                }
            }
            let is_full = outcome.counts.states + outcome.counts.subsumed >= states / 2;
            if outcome.gap.is_none() || limit < states || !is_full {
                return Ok((untaken, outcome.gap.map(|gap| gap.reason)));
            }
            states *= 16;
        }
        Ok((untaken, None))
    }
}

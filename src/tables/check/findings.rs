//! The questions that are asked of a table.

use std::ops::ControlFlow;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use serde_json::Value as Json;

use super::probe::Probe;
use super::search::partial;
use super::space::{Cube, Demand, Region, Space, narrowed};
use super::{Checked, Finding, Kind, Policy, Table};
use crate::logic::Solver;
use crate::machine::{Flow, Routines};
use crate::model::Model;

const EXAMPLE: Demand = Demand { example: true, disagree: None };

/// Checks tables whose [`probes`](super::probes) the model holds, each with a solver of its own.
/// Of each kind it gives at most so many findings for a table. Each is checked when it is asked for.
pub fn check(
    model: &Model,
    tables: &[Table],
    most: usize,
    solver: &dyn Fn() -> Solver,
) -> impl Iterator<Item = Checked> {
    let routines = Routines::new(model);
    let check = move |(index, table): (usize, &Table)| {
        let probe = Probe::new(model, &routines, index, table);
        let mut space = Space::new(routines.cx(solver()), table, probe);
        let checked =
            Checked { table: table.clone(), doubt: table.doubt.clone(), ..Checked::default() };
        let laid_out = space.lay_out();
        let columns = std::mem::take(&mut space.columns);
        let (neighbours, dead) = (Vec::new(), FixedBitSet::with_capacity(columns.len()));
        let mut inquiry =
            Inquiry { space, table, columns: &columns, most, checked, neighbours, dead };
        if let Err(stop) = laid_out.and_then(|()| inquiry.run()) {
            inquiry.checked.doubt = Some(stop.to_string());
        }
        inquiry.checked.sort();
        Checked { solver_calls: inquiry.space.cx.solver.tally.solver_calls, ..inquiry.checked }
    };
    tables.iter().enumerate().map(check)
}

struct Inquiry<'a> {
    space: Space<'a>,
    table: &'a Table,
    columns: &'a [Cube],
    most: usize,
    checked: Checked,
    /// For each column, the others whose boxes meet its own.
    neighbours: Vec<FixedBitSet>,
    /// The columns that were found dead. They can all go at once.
    dead: FixedBitSet,
}

impl<'a> Inquiry<'a> {
    /// Gaps can take far the longest to rule out, so they come after overlaps.
    fn run(&mut self) -> Flow {
        let count = self.columns.len();
        if self.table.is_cut_off {
            (0..count.min(self.most.saturating_add(1)))
                .for_each(|column| self.report(Kind::Unreachable, vec![column], vec![], None));
            return Ok(());
        }
        self.neighbours = vec![FixedBitSet::with_capacity(count); count];
        for column in 0..count {
            self.meet_earlier(column)?;
            for earlier in self.neighbours[column].clone().ones() {
                self.ask(Kind::Overlap, |this| this.overlap(earlier, column))?;
            }
        }
        if !self.table.may_have_gaps {
            self.ask(Kind::Gap, Self::gaps)?;
        }
        (0..count)
            .try_for_each(|column| self.ask(Kind::Unreachable, |this| this.unreachable(column)))?;
        (0..count)
            .rev()
            .try_for_each(|column| self.ask(Kind::Redundant, |this| this.redundant(column)))
    }

    /// A question that cannot be answered leaves a doubt, and the others are still asked.
    fn ask(&mut self, kind: Kind, question: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.checked.cut.contains(&kind) {
            return Ok(());
        }
        match question(self) {
            Err(stop) if !stop.is_final() => _ = self.checked.doubt.get_or_insert(stop.to_string()),
            outcome => outcome?,
        }
        Ok(())
    }

    fn report(
        &mut self,
        kind: Kind,
        columns: Vec<usize>,
        others: Vec<usize>,
        example: Option<Json>,
    ) {
        self.checked.add(Finding { others, example, ..Finding::of(kind, columns) }, self.most);
    }

    fn region(&self, columns: &[usize]) -> Region {
        columns
            .iter()
            .fold(self.space.domain.clone(), |region, &at| narrowed(&region, &self.columns[at]))
    }

    /// A point at which some columns apply and others do not.
    fn find(&mut self, inside: &[usize], outside: &[usize], demand: Demand) -> Flow<Option<Json>> {
        let outside = outside.iter().map(|&at| &self.columns[at]).collect_vec();
        Ok(self.space.find(&self.region(inside), &outside, demand)?.map(|(point, _)| point))
    }

    fn agree(&self, a: usize, b: usize) -> bool {
        self.table.columns[a].outcome == self.table.columns[b].outcome
    }

    fn meet_earlier(&mut self, column: usize) -> Flow {
        let (region, cx) = (self.region(&[column]), &mut self.space.cx);
        cx.solver.clock.remaining().map_err(|doubt| cx.doubt(doubt))?;
        for earlier in (0..column).filter(|_| self.table.policy != Policy::All) {
            if self.space.meets(&region, &self.columns[earlier])? {
                self.neighbours[column].insert(earlier);
                self.neighbours[earlier].insert(column);
            }
        }
        Ok(())
    }

    fn overlap(&mut self, a: usize, b: usize) -> Flow {
        let disagree = match self.table.policy {
            Policy::Unique => None,
            Policy::Any if !self.agree(a, b) => Some([a, b]),
            _ => return Ok(()),
        };
        if let example @ Some(_) = self.find(&[a, b], &[], Demand { example: true, disagree })? {
            self.report(Kind::Overlap, vec![a, b], vec![], example);
        }
        Ok(())
    }

    /// Each gap is grown as far as it goes, so that one hole is one finding where it is a box.
    fn gaps(&mut self) -> Flow {
        let (columns, mut gaps) = (self.columns.iter().collect_vec(), Vec::<Cube>::new());
        let (most, mut found) = (self.most, Vec::new());
        let outcome =
            self.space.uncovered(self.space.domain.clone(), &columns, &mut |space, part| {
                while let Some((example, around)) =
                    space.find(part, &gaps.iter().collect_vec(), EXAMPLE)?
                {
                    let gap = space.widened(around, &columns);
                    found.push((space.conditions(&gap), Some(example)));
                    gaps.push(gap.into_iter().enumerate().collect());
                    if gaps.len() > most {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Ok(ControlFlow::Continue(()))
            });
        for (conditions, example) in found {
            self.checked
                .add(Finding { conditions, example, ..Finding::of(Kind::Gap, vec![]) }, most);
        }
        outcome.map(drop)
    }

    fn unreachable(&mut self, column: usize) -> Flow {
        let beats = |&other: &usize| match self.table.policy {
            Policy::First => other < column,
            Policy::Priority => other < column && !self.agree(other, column),
            _ => false,
        };
        let winners = self.neighbours[column].ones().filter(beats).collect_vec();
        if self.find(&[column], &winners, Demand::default())?.is_none() {
            self.bury(Kind::Unreachable, column, winners)?;
        }
        Ok(())
    }

    /// Whether each point of a column would get the same outcome from the columns that are left.
    fn redundant(&mut self, column: usize) -> Flow {
        let is_ranked = matches!(self.table.policy, Policy::First | Policy::Priority);
        let neighbours = self.neighbours[column].ones().collect_vec();
        let living = neighbours.iter().copied().filter(|&other| !self.dead[other]).collect_vec();
        let stands_in = |&other: &usize| self.agree(other, column) || is_ranked && other < column;
        let cover = living.iter().copied().filter(stands_in).collect_vec();
        if self.dead[column]
            || !cover.iter().any(|&other| self.agree(other, column))
            || self.find(&[column], &cover, Demand::default())?.is_some()
        {
            return Ok(());
        }
        for rival in neighbours.into_iter().filter(|&other| is_ranked && other > column) {
            let before = &living[..living.partition_point(|&other| other < rival)];
            if !self.agree(rival, column)
                && self.find(&[column, rival], before, Demand::default())?.is_some()
            {
                return Ok(());
            }
        }
        self.bury(Kind::Redundant, column, cover)
    }

    /// Reports a dead column, with one of the others if that is enough to cover it.
    fn bury(&mut self, kind: Kind, column: usize, others: Vec<usize>) -> Flow {
        self.dead.insert(column);
        let (example, region) = (self.find(&[column], &[], EXAMPLE)?, self.region(&[column]));
        let others =
            match others.iter().find(|&&other| partial(&region, &self.columns[other]).count() == 0)
            {
                _ if example.is_none() => Vec::new(),
                Some(&one) => vec![one],
                None => others,
            };
        self.report(kind, vec![column], others, example);
        Ok(())
    }
}

//! A table's columns as boxes, and the real points that lie in a box.

use std::ops::ControlFlow;

use itertools::Itertools;
use serde_json::Value as Json;

use super::axis::{Axis, Span};
use super::intervals::Intervals;
use super::probe::Probe;
use super::{Cell, Table, example};
use crate::logic::{Doubt, Value};
use crate::machine::{Cx, Flow, Stop};

/// A cell with more paths than this is not laid out on its variable's axis.
const MOST_PATHS: usize = 5_000;
/// The places on the axis of such a cell.
const FAILS: u32 = 0;
const HOLDS: u32 = 1;

/// A set on each axis that it restricts, in the order of the axes.
pub type Cube = Vec<(usize, Intervals)>;
/// A set on every axis.
pub type Region = Vec<Intervals>;

pub struct Space<'a> {
    pub cx: Cx,
    table: &'a Table,
    probe: Probe<'a>,
    /// Those of the variables. After them comes one for each of the `opaque` cells.
    axes: Vec<Axis>,
    opaque: Vec<usize>,
    everything: Region,
    /// The region that the table's domain leaves.
    pub domain: Region,
    pub columns: Vec<Cube>,
    /// Whether some box has turned out to hold no real point.
    pub is_entangled: bool,
}

/// What is wanted of a point besides its place.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub example: bool,
    /// Two columns whose outcomes differ there.
    pub disagree: Option<[usize; 2]>,
}

impl<'a> Space<'a> {
    pub fn new(cx: Cx, table: &'a Table, probe: Probe<'a>) -> Self {
        let axes = probe.types.iter().map(Axis::new).collect();
        let (opaque, everything, domain, columns) = Default::default();
        Space { cx, table, probe, axes, opaque, everything, domain, columns, is_entangled: false }
    }

    pub fn lay_out(&mut self) -> Flow {
        let spans: Vec<_> =
            (0..self.probe.cells.len()).map(|cell| self.span(cell)).try_collect()?;
        for (variable, axis) in self.axes.iter_mut().enumerate() {
            let own = spans.iter().flatten().filter(|(of, _)| *of == variable);
            self.everything.push(axis.settle(own.map(|(_, span)| span)));
        }
        let mut place = |(cell, span): (usize, Option<(usize, Span)>)| match span {
            Some((variable, span)) => (variable, self.axes[variable].set(&span)),
            None => {
                self.opaque.push(cell);
                self.everything.push(Intervals::between(FAILS, HOLDS + 1));
                (self.everything.len() - 1, Intervals::between(HOLDS, HOLDS + 1))
            }
        };
        let sets = spans.into_iter().enumerate().map(&mut place).collect_vec();
        self.columns =
            self.table.columns.iter().map(|column| self.cube(&column.cells, &sets)).collect();
        self.domain = narrowed(&self.everything, &self.cube(&self.table.domain, &sets));
        Ok(())
    }

    /// The one variable that a cell reads and the values for which it holds, if it is that simple.
    fn span(&mut self, cell: usize) -> Flow<Option<(usize, Span)>> {
        let (probe, axes) = (&self.probe, &mut self.axes);
        let (mut variable, mut parts, mut paths) = (None, Vec::new(), 0);
        let run = |cx: &mut Cx| {
            let label = cx.free_label(probe.action)?;
            probe.run(cx, &probe.cells[cell..=cell], &label.values)?;
            Ok(cx.known_label(&label).values)
        };
        let end = self.cx.each_path(&[], run, |cx, end| {
            let values = match end {
                Err(stop @ Stop::Doubt(_)) if stop.is_final() => {
                    return ControlFlow::Break(Err(stop));
                }
                end => end.unwrap_or_default(),
            };
            let read = values.iter().positions(|value| *value != Value::Nothing).exactly_one().ok();
            let read =
                read.filter(|read| *variable.get_or_insert(*read) == *read && paths < MOST_PATHS);
            let Some(span) = read.and_then(|read| axes[read].span(&values[read], cx.atoms()))
            else {
                return ControlFlow::Break(Ok(None));
            };
            parts.extend_from_slice(span.parts());
            paths += 1;
            ControlFlow::Continue(())
        });
        end.unwrap_or_else(|| Ok(variable.map(|variable| (variable, parts.into_iter().collect()))))
    }

    fn cube(&self, cells: &[Cell], sets: &[(usize, Intervals)]) -> Cube {
        let signed = cells.iter().filter_map(|cell| {
            let (axis, set) = &sets[self.probe.statements.get_index_of(&*cell.statement)?];
            let all = &self.everything[*axis];
            Some((*axis, if cell.holds { all.and(set) } else { all.without(set) }))
        });
        let merge = |a: (usize, Intervals), b: (usize, Intervals)| {
            if a.0 == b.0 { Ok((a.0, a.1.and(&b.1))) } else { Err((a, b)) }
        };
        signed.sorted_by_key(|(axis, _)| *axis).coalesce(merge).collect()
    }

    /// Whether a region and a box may share a point. With `--plain` the solver says.
    #[inline]
    pub fn meets(&mut self, region: &Region, cube: &Cube) -> Flow<bool> {
        if !self.cx.solver.is_plain() {
            return Ok(cube.iter().all(|(axis, set)| region[*axis].meets(set)));
        }
        let sets = region.iter().enumerate().chain(cube.iter().map(|(axis, set)| (*axis, set)));
        let (cx, parts) = self.parts();
        let mut sets = sets.filter(|(axis, set)| **set != parts.everything[*axis]).collect_vec();
        sets.sort_by_key(|(axis, _)| *axis);
        cx.can(|cx| {
            let values = cx.free_label(parts.probe.action)?.values;
            sets.iter().try_for_each(|(axis, set)| parts.impose(cx, &values, *axis, set))
        })
    }

    fn parts(&mut self) -> (&mut Cx, Parts<'_>) {
        let Space { cx, probe, axes, opaque, everything, .. } = self;
        (cx, Parts { probe, axes, opaque, everything })
    }

    /// A real point of a region, which is null unless an example is wanted.
    pub fn point(&mut self, region: &Region, demand: Demand) -> Flow<Option<Json>> {
        let table = self.table;
        let (cx, parts) = self.parts();
        let run = |cx: &mut Cx| {
            let label = cx.free_label(parts.probe.action)?;
            parts.enter(cx, &label.values, region, demand.disagree)?;
            Ok(cx.known_label(&label).values)
        };
        let mut doubt = None;
        let found = cx.each_path(&[], run, |cx, end| {
            let shown = end.and_then(|values| match demand.example {
                true => example::of(cx, &values, parts.probe.types, &table.variables),
                false => Ok(Json::Null),
            });
            match shown.map_err(|stop| unless_sized(cx, stop)) {
                Err(stop) if !stop.is_final() => {
                    doubt = Some(stop);
                    ControlFlow::Continue(())
                }
                shown => ControlFlow::Break(shown),
            }
        });
        let found = found.or(doubt.map(Err)).transpose()?;
        self.is_entangled |= found.is_none();
        Ok(found)
    }

    /// What sets a region apart from the domain.
    pub fn conditions(&self, region: &Region) -> Vec<String> {
        let restricted =
            region.iter().enumerate().filter(|(axis, set)| **set != self.domain[*axis]);
        let condition = |(axis, set): (usize, &Intervals)| match self.table.variables.get(axis) {
            Some(variable) => {
                format!("{}: {}", variable.label, self.axes[axis].text(set, &*variable.written))
            }
            None => {
                let text = self.probe.statements[self.opaque[axis - self.axes.len()]];
                format!("{text}: {}", set.parts()[0].0 == HOLDS)
            }
        };
        restricted.map(condition).collect()
    }
}

/// A list of any length is no mistake here, but there is no going through them all.
fn unless_sized(cx: &Cx, stop: Stop) -> Stop {
    match stop {
        Stop::Unsized(_) => {
            cx.doubt(Doubt::Other("it looks into a list that may have any length".to_owned()))
        }
        stop => stop,
    }
}

pub fn narrowed(region: &Region, cube: &Cube) -> Region {
    let mut region = region.clone();
    cube.iter().for_each(|(axis, set)| region[*axis] = region[*axis].and(set));
    region
}

/// What a path needs of a space.
#[derive(Clone, Copy)]
struct Parts<'a> {
    probe: &'a Probe<'a>,
    axes: &'a [Axis],
    opaque: &'a [usize],
    everything: &'a Region,
}

impl Parts<'_> {
    fn impose(self, cx: &mut Cx, values: &[Value], axis: usize, set: &Intervals) -> Flow {
        let (first, _) = *set.parts().first().ok_or(Stop::Blocked)?;
        let Some(&cell) = axis.checked_sub(self.axes.len()).map(|at| &self.opaque[at]) else {
            return self.axes[axis].impose(cx, &values[axis], set);
        };
        let pass =
            |cx: &mut Cx| self.probe.pass(cx, &self.probe.cells[cell..=cell], values).map(drop);
        if first == HOLDS { pass(cx) } else { Stop::unless(!cx.holds(pass)?) }
    }

    /// Goes on only where two columns have different outcomes. A fault is like no other outcome.
    fn disagree(self, cx: &mut Cx, values: &[Value], a: usize, b: usize) -> Flow {
        let mut outcome = |column: usize| self.probe.run(cx, self.probe.outcomes[column], values);
        match outcome(a).and_then(|a| Ok((a, outcome(b)?))) {
            Ok((a, b)) => Stop::unless(!cx.equal(&a, &b)?),
            Err(Stop::Fault(_)) => Ok(()),
            Err(stop) => Err(stop),
        }
    }

    /// Goes on only where the variables are in a region, and can have those values. What may fail
    /// comes before what forks, so that a failure is not met again on every branch.
    fn enter(
        self,
        cx: &mut Cx,
        values: &[Value],
        region: &Region,
        disagree: Option<[usize; 2]>,
    ) -> Flow {
        let restricted =
            || region.iter().enumerate().filter(|(axis, set)| **set != self.everything[*axis]);
        let is_simple = |(axis, set): &(usize, &Intervals)| {
            *axis < self.axes.len() && self.axes[*axis].is_one_piece(set)
        };
        restricted()
            .filter(is_simple)
            .try_for_each(|(axis, set)| self.impose(cx, values, axis, set))?;
        self.probe.pass(cx, self.probe.setup, values)?;
        if let Some([a, b]) = disagree {
            self.disagree(cx, values, a, b)?;
        }
        for (axis, set) in restricted().rev().filter(|each| !is_simple(each)) {
            self.impose(cx, values, axis, set)?;
            cx.confirm()?;
        }
        self.probe.pass(cx, self.probe.allowed, values).map(drop)
    }
}

//! The parts of a region that some boxes leave uncovered, found by cutting it in two.

use std::ops::ControlFlow;

use itertools::Itertools;
use serde_json::Value as Json;

use super::intervals::Intervals;
use super::space::{Cube, Demand, Region, Space};
use crate::machine::{Flow, with_stack};

/// Is shown each uncovered part until it breaks off.
type Visit<'v, 'a, T> = &'v mut dyn FnMut(&mut Space<'a>, &Region) -> Flow<ControlFlow<T>>;

impl<'a> Space<'a> {
    /// A real point of a region that is in none of the boxes, and an uncovered part around it.
    pub fn find(
        &mut self,
        region: &Region,
        outside: &[&Cube],
        demand: Demand,
    ) -> Flow<Option<(Json, Region)>> {
        self.uncovered(region.clone(), outside, &mut |space, part| {
            let found = space.point(part, demand)?.map(|point| (point, part.clone()));
            Ok(found.map_or(ControlFlow::Continue(()), ControlFlow::Break))
        })
    }

    pub fn uncovered<T>(
        &mut self,
        mut region: Region,
        boxes: &[&Cube],
        visit: Visit<'_, 'a, T>,
    ) -> Flow<Option<T>> {
        self.cx.solver.clock.remaining().map_err(|doubt| self.cx.doubt(doubt))?;
        let Some(boxes) = self.trim(&mut region, boxes)? else { return Ok(None) };
        if boxes.is_empty() {
            return Ok(visit(self, &region)?.break_value());
        }
        if self.is_entangled && matches!(self.point(&region, Demand::default()), Ok(None)) {
            return Ok(None);
        }
        let Cut { axis, at, below, above } = Cut::best(&region, &boxes);
        let mut halves = [(0, at), (at, u32::MAX)];
        // A gap is likelier where there are fewer boxes.
        halves.rotate_left(usize::from(above < below));
        for (start, end) in halves {
            let mut half = region.clone();
            half[axis] = region[axis].and(&Intervals::between(start, end));
            if let found @ Some(_) = with_stack(|| self.uncovered(half, &boxes, visit))? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Takes from a region each box that leaves just a smaller region. Gives the boxes that still
    /// meet it, or nothing if they cover it.
    fn trim<'c>(&mut self, region: &mut Region, boxes: &[&'c Cube]) -> Flow<Option<Vec<&'c Cube>>> {
        let mut live = boxes.to_vec();
        while !region.iter().any(Intervals::is_empty) {
            let mut is_trimmed = false;
            for cube in std::mem::take(&mut live) {
                if !self.meets(region, cube)? {
                    continue;
                }
                match partial(region, cube).at_most_one().ok() {
                    Some(None) => return Ok(None),
                    Some(Some((axis, set))) => {
                        (region[*axis], is_trimmed) = (region[*axis].without(set), true)
                    }
                    None => live.push(cube),
                }
            }
            if !is_trimmed {
                return Ok(Some(live));
            }
        }
        Ok(None)
    }

    /// Grows a region that meets none of the boxes as far as it can, one axis after another.
    pub fn widened(&self, mut region: Region, boxes: &[&Cube]) -> Region {
        for axis in 0..region.len() {
            let in_line = boxes.iter().filter(|cube| {
                cube.iter().all(|(own, set)| *own == axis || region[*own].meets(set))
            });
            let sets = in_line.map(|cube| side(cube, axis).unwrap_or(&self.domain[axis]));
            let taken: Intervals = sets.flat_map(|set| set.parts().iter().copied()).collect();
            let free = self.domain[axis].without(&taken);
            region[axis] = free.parts().iter().chain(region[axis].parts()).copied().collect();
        }
        region
    }
}

fn side(cube: &Cube, axis: usize) -> Option<&Intervals> {
    cube.iter().find(|(own, _)| *own == axis).map(|(_, set)| set)
}

/// The sides of a box that do not span the region.
pub fn partial<'c>(
    region: &Region,
    cube: &'c Cube,
) -> impl Iterator<Item = &'c (usize, Intervals)> {
    cube.iter().filter(|(axis, set)| !set.includes(&region[*axis]))
}

/// A place at which to cut a region, with how many boxes reach below it and above it.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    at: u32,
    below: usize,
    above: usize,
}

impl Cut {
    /// One that parts the boxes well, as in a table that was made by dividing; or else one along
    /// the box that is nearest to covering the region. Every box meets the region, and none spans it.
    fn best(region: &Region, boxes: &[&Cube]) -> Cut {
        let sides = boxes.iter().flat_map(|cube| partial(region, cube));
        let sides = sides.map(|(axis, set)| (*axis, set)).into_group_map();
        let cuts = sides
            .iter()
            .flat_map(|(axis, sets)| Cut::all(*axis, &region[*axis], sets, boxes.len()))
            .collect_vec();
        let cost = |cut: &&Cut| (cut.below.pow(2) + cut.above.pow(2), cut.axis, cut.at);
        let clean = cuts.iter().filter(|cut| 8 * (cut.below + cut.above) <= 9 * boxes.len());
        let along_widest = || {
            let widest = boxes.iter().min_by_key(|cube| partial(region, cube).count())?;
            let is_along = |cut: &&Cut| {
                let mut sides = partial(region, widest).filter(|(axis, _)| *axis == cut.axis);
                sides.any(|(_, set)| {
                    set.parts().iter().any(|&(start, end)| cut.at == start || cut.at == end)
                })
            };
            cuts.iter().filter(is_along).min_by_key(cost)
        };
        *clean
            .min_by_key(cost)
            .or_else(along_widest)
            .expect("a box that does not span a region has an edge in it")
    }

    /// The cuts at the edges of some sets, of `count` boxes in all.
    fn all(
        axis: usize,
        whole: &Intervals,
        sets: &[&Intervals],
        count: usize,
    ) -> impl Iterator<Item = Cut> + use<> {
        let hull = |set: &Intervals| (set.parts()[0].0, set.parts()[set.parts().len() - 1].1);
        let (mut starts, mut ends): (Vec<_>, Vec<_>) = sets.iter().map(|set| hull(set)).unzip();
        starts.sort_unstable();
        ends.sort_unstable();
        let (low, high) = hull(whole);
        let edges = sets.iter().flat_map(|set| set.parts()).flat_map(|&(start, end)| [start, end]);
        let edges = edges.filter(|at| low < *at && *at < high).sorted_unstable().dedup();
        edges.map(move |at| Cut {
            axis,
            at,
            below: count - (starts.len() - starts.partition_point(|start| *start < at)),
            above: count - ends.partition_point(|end| *end <= at),
        })
    }
}

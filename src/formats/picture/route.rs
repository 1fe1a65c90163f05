//! The ways of arrows. One runs straight through each row and bends only between rows, so it never
//! passes behind a box or another arrow's label.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::layout::{Layout, Route};
use super::sketch::{Kind, Sketch};

/// A gap between rows grows by this share of the widest bend in it, up to a limit.
const SLOPE: f64 = 1.0 / 9.0;
const MOST_GROWTH: f64 = 160.0;

#[derive(Clone, Copy, Default)]
struct Row {
    half_height: f64,
    /// The furthest that an arrow moves sideways on its way from the row above.
    widest_bend: f64,
    /// Its middle, once the gaps have grown.
    y: f64,
}

impl Layout {
    /// Turns each route, so far the middles of what it passes from top to bottom, into the places
    /// where it enters and leaves each row.
    pub(super) fn route(&mut self, sketch: &Sketch) {
        let (rows, ports) = (self.spread_rows(sketch), self.ports(sketch));
        for ((arrow, route), ports) in sketch.arrows.iter().zip(&mut self.routes).zip(ports) {
            let Some([top, bottom]) = arrow.kind.ends() else { continue };
            let through = |&(x, y): &(f64, f64)| {
                let Row { y, half_height, .. } = rows[&(y.round() as i64)];
                [(x, y - half_height), (x, y + half_height)]
            };
            let last = route.points.len() - 1;
            (route.points[0].0, route.points[last].0) = ports.into();
            route.points = route.points.iter().flat_map(through).collect();
            route.points[0].1 = self.boxes[top].top() + self.boxes[top].height;
            route.points[2 * last + 1].1 = self.boxes[bottom].top();
            if top != arrow.kind.source {
                route.points.reverse();
            }
        }
    }

    /// Moves the boxes and labels apart, so that no bend is too flat to follow. Gives the rows by
    /// where they were.
    fn spread_rows(&mut self, sketch: &Sketch) -> BTreeMap<i64, Row> {
        let mut rows: BTreeMap<i64, Row> = BTreeMap::new();
        for bend in self.routes.iter().flat_map(|route| route.points.windows(2)) {
            let row = rows.entry(bend[1].1.round() as i64).or_default();
            row.widest_bend = row.widest_bend.max((bend[0].0 - bend[1].0).abs());
        }
        // A node's loops are stacked beside it later.
        let (mut labels, mut loops) = (Vec::new(), vec![0.0; self.boxes.len()]);
        for (arrow, route) in sketch.arrows.iter().zip(&mut self.routes) {
            match arrow.kind.ends() {
                Some(_) => labels.push(&mut route.label),
                None => loops[arrow.kind.source] += route.label.height,
            }
        }
        let mut rects: Vec<_> = self.boxes.iter_mut().chain(labels).collect();
        for (rect, loops) in rects.iter().zip(loops.into_iter().chain(std::iter::repeat(0.0))) {
            let row = rows.entry(rect.y.round() as i64).or_default();
            row.half_height = row.half_height.max(rect.height.max(loops) / 2.0);
        }
        let mut growth = 0.0;
        for (&y, row) in &mut rows {
            growth += (row.widest_bend * SLOPE).min(MOST_GROWTH);
            row.y = y as f64 + growth;
        }
        rects.iter_mut().for_each(|rect| rect.y = rows[&(rect.y.round() as i64)].y);
        self.height += growth;
        rows
    }

    /// Where each arrow meets its upper and its lower box: spread out, in the order of their ways.
    fn ports(&self, sketch: &Sketch) -> Vec<[f64; 2]> {
        let mut sides: HashMap<(usize, usize), Vec<(f64, usize)>> = HashMap::new();
        let kinds = sketch.arrows.iter().map(|arrow| arrow.kind);
        for (index, (ends, Route { points, .. })) in
            kinds.map(Kind::ends).zip(&self.routes).enumerate()
        {
            let Some([top, bottom]) = ends else { continue };
            sides.entry((top, 0)).or_default().push((points[1].0, index));
            sides.entry((bottom, 1)).or_default().push((points[points.len() - 2].0, index));
        }
        let mut ports = vec![[0.0; 2]; self.routes.len()];
        for ((node, end), mut ways) in sides {
            ways.sort_by(|a, b| a.0.total_cmp(&b.0));
            let rect = self.boxes[node];
            let share = (rect.width - 12.0) / ways.len() as f64;
            for (place, (way, index)) in ways.into_iter().enumerate() {
                let middle = rect.left() + 6.0 + share * (place as f64 + 0.5);
                let slack = (share / 2.0 - 7.0).max(0.0);
                ports[index][end] = way.clamp(middle - slack, middle + slack);
            }
        }
        ports
    }
}

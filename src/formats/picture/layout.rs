//! Where the boxes and labels of a sketch go. `dugong`, a port of dagre, puts them in rows.

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LayoutError, NodeLabel, WorkControl, WorkError};

use super::sketch::{Arrow, Kind, Node, Sketch};
use crate::machine::with_stack;

/// Of a character and of a line in the picture's monospaced font.
pub const COLUMN: f64 = 7.3;
pub const LINE: f64 = 15.0;
pub const PADDING: f64 = 9.0;
/// The room for a start state's arrow on its left, and for a loop on its right.
pub const REACH: f64 = 28.0;
const MARGIN: f64 = 12.0;
const ROW_GAP: f64 = 26.0;
/// About a second's work for the library, in its own units.
const BUDGET: usize = 40_000_000;

#[derive(Clone, Copy, Default)]
pub struct Rect {
    /// Its centre.
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Layout {
    pub width: f64,
    pub height: f64,
    pub boxes: Vec<Rect>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Default)]
pub struct Route {
    pub label: Rect,
    /// From source to target. A loop has only its two ends.
    pub points: Vec<(f64, f64)>,
}

type Rows = Graph<NodeLabel, EdgeLabel, GraphLabel>;

struct Budget(usize);

impl WorkControl for Budget {
    fn charge(&mut self, units: usize) -> Result<(), WorkError> {
        self.0 = self.0.checked_sub(units).ok_or(WorkError::Interrupted)?;
        Ok(())
    }
}

impl Rect {
    pub fn left(&self) -> f64 {
        self.x - self.width / 2.0
    }

    pub fn top(&self) -> f64 {
        self.y - self.height / 2.0
    }

    fn around<'t>(lines: impl Iterator<Item = &'t String>, padding: f64) -> Rect {
        let widths: Vec<usize> = lines.map(|line| textwrap::core::display_width(line)).collect();
        let width = *widths.iter().max().unwrap_or(&0) as f64 * COLUMN + 2.0 * padding;
        Rect { width, height: widths.len() as f64 * LINE + padding, ..Rect::default() }
    }
}

impl Node<'_> {
    /// The line at the foot of a state that has steps which are not drawn.
    pub fn footer(&self) -> Option<String> {
        (self.folded > 0).then(|| format!("+{} folded", self.folded))
    }

    fn size(&self) -> Rect {
        let head = format!("{} #{}", self.heading, self.number).trim().to_owned();
        let footer = self.footer();
        let text = Rect::around([&head].into_iter().chain(&self.lines).chain(&footer), PADDING);
        Rect { width: text.width.max(44.0), height: text.height + 4.0, ..text }
    }
}

impl Layout {
    /// Fails if the sketch is too tangled to lay out quickly.
    pub fn of(sketch: &Sketch) -> Result<Layout, LayoutError> {
        let boxes = sketch.nodes.iter().map(Node::size).collect();
        let route =
            |arrow: &Arrow| Route { label: Rect::around(arrow.lines.iter(), 3.0), points: vec![] };
        let routes = sketch.arrows.iter().map(route).collect();
        let mut layout = Layout { width: 0.0, height: 0.0, boxes, routes };
        let mut loops = vec![Vec::new(); sketch.nodes.len()];
        for (index, Arrow { kind, .. }) in sketch.arrows.iter().enumerate() {
            loops[kind.source].extend((kind.source == kind.target).then_some(index));
        }
        let mut graph = layout.graph(sketch, &loops);
        with_stack(|| dugong::layout_controlled(&mut graph, &mut Budget(BUDGET)))?;
        layout.read(sketch, &graph);
        layout.route(sketch);
        for (node, loops) in loops.iter().enumerate().filter(|(_, loops)| !loops.is_empty()) {
            layout.stack_loops(node, loops);
        }
        Ok(layout)
    }

    /// Every edge points away from the start, which keeps that on top. A node's loops are one edge.
    fn graph(&self, sketch: &Sketch, loops: &[Vec<usize>]) -> Rows {
        let mut graph = Graph::new(GraphOptions { multigraph: true, ..GraphOptions::default() });
        graph.set_graph(GraphLabel {
            nodesep: REACH + 8.0,
            edgesep: 14.0,
            ranksep: 2.0 * ROW_GAP,
            marginx: MARGIN + REACH,
            marginy: MARGIN,
            ..GraphLabel::default()
        });
        for (index, &Rect { width, height, .. }) in self.boxes.iter().enumerate() {
            graph.set_node(index.to_string(), NodeLabel { width, height, ..NodeLabel::default() });
        }
        let mut add = |[from, to]: [String; 2], name: String, width, height, weight| {
            let label = EdgeLabel { width, height, weight, ..EdgeLabel::default() };
            graph.set_edge_named(from, to, Some(name), Some(label));
        };
        for (index, (arrow, Route { label, .. })) in
            sketch.arrows.iter().zip(&self.routes).enumerate()
        {
            if arrow.kind.ends().is_some() {
                // A heavy edge is kept short.
                let weight = if arrow.turns.is_empty() { 1.0 } else { 4.0 };
                add(names(arrow.kind), index.to_string(), label.width, label.height, weight);
            }
        }
        for (node, loops) in loops.iter().enumerate().filter(|(_, loops)| !loops.is_empty()) {
            let labels = loops.iter().map(|&index| self.routes[index].label);
            let width = labels.clone().map(|label| label.width).fold(0.0, f64::max) + MARGIN;
            let height = labels.map(|label| label.height).sum();
            add([node.to_string(), node.to_string()], loops[0].to_string(), width, height, 1.0);
        }
        graph
    }

    fn read(&mut self, sketch: &Sketch, graph: &Rows) {
        (self.width, self.height) = (graph.graph().width, graph.graph().height);
        for (index, rect) in self.boxes.iter_mut().enumerate() {
            let node = graph.node(&index.to_string()).expect("every node was added");
            (rect.x, rect.y) = node.x.zip(node.y).unwrap_or_default();
        }
        for (index, (Arrow { kind, .. }, route)) in
            sketch.arrows.iter().zip(&mut self.routes).enumerate()
        {
            let [from, to] = names(*kind);
            let Some(edge) = graph.edge(&from, &to, Some(&index.to_string())) else { continue };
            (route.label.x, route.label.y) = edge.x.zip(edge.y).unwrap_or_default();
            let Some(ends) = kind.ends() else { continue };
            let between = edge.points[1..edge.points.len() - 1].iter().map(|p| (p.x, p.y));
            let [top, bottom] = ends.map(|end| (self.boxes[end].x, self.boxes[end].y));
            route.points = [top].into_iter().chain(between).chain([bottom]).collect();
        }
    }

    /// Puts a node's loops one below the other on its right, each beside its label.
    fn stack_loops(&mut self, node: usize, loops: &[usize]) {
        let height: f64 = loops.iter().map(|&index| self.routes[index].label.height).sum();
        let rect = self.boxes[node];
        let (right, share) = (rect.left() + rect.width, (rect.height - 8.0) / loops.len() as f64);
        let mut top = rect.y - height / 2.0;
        for (place, &index) in loops.iter().enumerate() {
            let Route { label, points } = &mut self.routes[index];
            (label.x, label.y) = (right + REACH + label.width / 2.0, top + label.height / 2.0);
            top += label.height;
            let (middle, half) = (rect.top() + 4.0 + share * (place as f64 + 0.5), share / 3.0);
            *points = vec![(right, middle - half.min(8.0)), (right, middle + half.min(8.0))];
        }
    }
}

/// The names of an arrow's upper and lower node.
fn names(kind: Kind) -> [String; 2] {
    kind.ends().unwrap_or([kind.source; 2]).map(|node| node.to_string())
}

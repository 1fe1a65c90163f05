//! The Mealy machine of a KISS2 table, whose inputs are vectors of bits.

use indexmap::IndexSet;

use super::{Mealy, Response, Stimulus, Transition};
use crate::logic::{Clock, Doubt, Kind, Value};
use crate::machine::Label;
use crate::model::{ActionId, Bits, Edge, Graph};

/// Up to this many bits, every vector is an input.
const MOST_LISTED_BITS: usize = 12;

/// The vectors that have the given bits.
type Cube = Vec<Option<bool>>;

/// Of a graph whose edges all have bits, and this action.
pub(super) fn expand(graph: &Graph, action: ActionId, clock: &mut Clock) -> Result<Mealy, Doubt> {
    let width = graph
        .edges
        .iter()
        .flat_map(|edges| rows(edges))
        .next()
        .map_or(0, |(row, _)| row.input.len());
    let is_sampled = width > MOST_LISTED_BITS;
    let vectors = if is_sampled { sample(graph, width, clock)? } else { every_vector(width) };
    let (mut mealy, mut outputs) = (Mealy::with_states_of(graph), IndexSet::new());
    for edges in &graph.edges {
        clock.remaining()?;
        let mut all = Vec::new();
        for (row, target) in rows(edges) {
            let output = outputs.insert_full(&row.output).0;
            let inputs = (0..vectors.len()).filter(|&input| meet(&vectors[input], &row.input));
            all.extend(inputs.map(|input| Transition { input, output, target }));
        }
        all.sort_unstable();
        all.dedup();
        // KISS2 writes an undefined input as one that leads to any state with any output.
        let is_open = |each: &&Transition| outputs[each.output].iter().all(Option::is_none);
        let states = graph.states.len();
        let defined = (all.chunk_by(|a, b| a.input == b.input))
            .filter(|choice| states == 1 || choice.iter().filter(is_open).count() < states);
        mealy.transitions.push(defined.flatten().copied().collect());
    }
    for vector in &vectors {
        let label = Label { action, values: [value(vector)].into_iter().collect() };
        mealy.inputs.push(Stimulus { text: Bits::text(vector), label });
    }
    for cube in outputs {
        mealy.outputs.push(Response {
            text: Bits::text(cube),
            result: Some(value(cube)),
            outputs: Vec::new(),
        });
    }
    Ok(Mealy { is_sampled, ..mealy })
}

fn rows(edges: &[Edge]) -> impl Iterator<Item = (&Bits, usize)> {
    edges.iter().filter_map(|edge| Some((edge.bits.as_deref()?, edge.target as usize)))
}

fn every_vector(width: usize) -> Vec<Cube> {
    let vector = |number: usize| (0..width).rev().map(|bit| Some(number >> bit & 1 == 1)).collect();
    (0..1 << width).map(vector).collect()
}

/// Vectors on which each two states show every combination of rows that they can.
fn sample(graph: &Graph, width: usize, clock: &mut Clock) -> Result<Vec<Cube>, Doubt> {
    let mut cells = IndexSet::new();
    for edges in &graph.edges {
        let rows = rows(edges).map(|(row, _)| &row.input).collect();
        cells.extend(split(width, rows, clock)?);
    }
    let mut vectors: Vec<Cube> = Vec::new();
    for (index, a) in cells.iter().enumerate() {
        for b in cells.iter().skip(index).filter(|b| meet(a, b)) {
            clock.remaining()?;
            let both = intersection(a, b);
            match vectors.iter_mut().find(|vector| meet(vector, &both)) {
                Some(vector) => *vector = intersection(vector, &both),
                None => vectors.push(both),
            }
        }
    }
    vectors.iter_mut().flatten().for_each(|bit| *bit = bit.or(Some(false)));
    Ok(vectors)
}

/// Cuts all vectors into cubes that each lie inside a row or outside it. Cutting at the bit that
/// the most rows ask about keeps them few.
fn split(width: usize, rows: Vec<&Cube>, clock: &mut Clock) -> Result<Vec<Cube>, Doubt> {
    let (mut cells, mut open) = (Vec::new(), vec![(vec![None; width], rows)]);
    while let Some((mut cube, rows)) = open.pop() {
        clock.remaining()?;
        let askers = |index: usize| rows.iter().filter(|row| row[index].is_some()).count();
        let uncut = (0..width).filter(|&index| cube[index].is_none());
        let Some((1.., index)) = uncut.map(|index| (askers(index), index)).max() else {
            cells.push(cube);
            continue;
        };
        for bit in [true, false] {
            cube[index] = Some(bit);
            let rows = rows.iter().copied().filter(|row| row[index] != Some(!bit));
            open.push((cube.clone(), rows.collect()));
        }
    }
    Ok(cells)
}

fn meet(a: &Cube, b: &Cube) -> bool {
    a.iter().zip(b).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b))
}

fn intersection(a: &Cube, b: &Cube) -> Cube {
    a.iter().zip(b).map(|(a, b)| a.or(*b)).collect()
}

fn value(cube: &Cube) -> Value {
    Value::node(Kind::Seq, cube.iter().map(|bit| bit.map_or(Value::Nothing, Value::Bool)).collect())
}

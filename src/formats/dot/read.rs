//! The machine that a DOT graph stands for.

use std::sync::Arc;

use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::label::Label;
use super::parser::{Arrow, Digraph, check_edge_count, parse};
use crate::formats::import::{Actions, Fault, Source};
use crate::model::{ActionId, Direction, Edge, GraphKind, ImportedGraph};
use crate::syntax::{Diagnostic, FileId, Span};

/// How the name of a node begins if it only points at the start state.
pub(super) const START_MARKER: &str = "__start";

/// Reads a Mealy machine if every label has an input and an output, else a transition system.
pub fn read_dot(text: &str, file: FileId) -> Result<ImportedGraph, Diagnostic> {
    let dot = parse(Source::new(text, file)?)?;
    let mut reader = Reader::new(&dot);
    for arrow in &dot.arrows {
        reader.sort(arrow)?;
    }
    reader.check_unlabelled()?;
    reader.finish()
}

/// An action, with its output in a Mealy machine.
type Event = (ActionId, Option<Arc<str>>);

struct Transition {
    source: u32,
    /// An index into the labels in use.
    label: usize,
    target: u32,
}

struct Reader<'a> {
    dot: &'a Digraph<'a>,
    states: Vec<String>,
    /// Each node's state; a start marker has none.
    state_of: Vec<Option<u32>>,
    /// The targets of start markers.
    starts: IndexSet<u32>,
    /// The labels of edges between states, by their index in the graph.
    labels: IndexMap<u32, (Label, Span)>,
    transitions: Vec<Transition>,
    unlabelled: Vec<&'a Arrow>,
    actions: Actions,
}

impl<'a> Reader<'a> {
    fn new(dot: &'a Digraph<'a>) -> Self {
        let mut states = Vec::new();
        let state_of = dot.nodes.keys().map(|name| {
            (!name.starts_with(START_MARKER)).then(|| {
                states.push(name.to_string());
                states.len() as u32 - 1
            })
        });
        Reader {
            dot,
            state_of: state_of.collect(),
            states,
            starts: IndexSet::new(),
            labels: IndexMap::new(),
            transitions: Vec::new(),
            unlabelled: Vec::new(),
            actions: Actions::default(),
        }
    }

    /// Files an edge as a start, a transition, or one that lacks a label.
    fn sort(&mut self, arrow: &'a Arrow) -> Result<(), Diagnostic> {
        let Some(target) = self.state_of[arrow.head as usize] else {
            let hint = "a node whose name begins with `__start` is no state; rename it";
            return Err(Fault::Start.at(arrow.span, "this edge leads to a start marker", hint));
        };
        let Some(source) = self.state_of[arrow.tail as usize] else {
            self.starts.insert(target);
            return Ok(());
        };
        match arrow.label.and_then(|label| self.use_label(label)) {
            Some(label) => self.transitions.push(Transition { source, label, target }),
            None if arrow.is_invisible => {}
            None => self.unlabelled.push(arrow),
        }
        Ok(())
    }

    /// A label's index among those in use, unless it is blank.
    fn use_label(&mut self, index: u32) -> Option<usize> {
        let (id, span) = self.dot.labels.get_index(index as usize)?;
        let entry = self.labels.entry(index);
        let index = entry.index();
        let (label, _) = entry.or_insert_with(|| (Label::new(id), *span));
        (!label.text.is_empty()).then_some(index)
    }

    /// In a `strict` graph, an edge without a label may be a labelled one named again.
    fn check_unlabelled(&self) -> Result<(), Diagnostic> {
        let mut labelled = HashSet::new();
        if self.dot.is_strict {
            labelled.extend(self.transitions.iter().map(|it| [Some(it.source), Some(it.target)]));
        }
        let ends = |arrow: &Arrow| [arrow.tail, arrow.head].map(|it| self.state_of[it as usize]);
        match self.unlabelled.iter().find(|arrow| !labelled.contains(&ends(arrow))) {
            Some(arrow) => Err(Fault::Label.at(
                arrow.span,
                "this edge has no label",
                "add `[label=\"in/out\"]` or `[label=\"action\"]`; \
                 to mark the start state, draw the edge from a node named `__start0`",
            )),
            None => Ok(()),
        }
    }

    fn finish(mut self) -> Result<ImportedGraph, Diagnostic> {
        let is_mealy =
            self.labels.values().all(|(it, _)| it.exchanges.is_some() || it.text.is_empty());
        let mut edges = self.edges(is_mealy)?;
        if !is_mealy {
            self.refuse_moore()?;
        }
        let start = match self.starts.len() {
            0 => self.unmarked_start()?,
            1 => self.starts[0],
            _ => self.join_starts(&mut edges, is_mealy),
        };
        Ok(ImportedGraph {
            states: self.states,
            start,
            actions: self.actions.list,
            edges,
            kind: if is_mealy { GraphKind::Mealy } else { GraphKind::Transitions },
        })
    }

    fn edges(&mut self, is_mealy: bool) -> Result<Vec<(u32, Edge)>, Diagnostic> {
        let mut events = Vec::new();
        for (label, span) in self.labels.values() {
            events.push(if is_mealy {
                mealy_events(label, *span, &mut self.actions)?
            } else if label.text.is_empty() {
                Vec::new()
            } else {
                vec![(self.actions.add_label(&label.text, *span), None)]
            });
        }
        let count = self.transitions.iter().map(|it| events[it.label].len()).sum();
        check_edge_count(count, self.dot.span)?;
        let mut edges = Vec::with_capacity(count);
        for &Transition { source, label, target } in &self.transitions {
            for (action, result) in events[label].iter().cloned() {
                edges.push((source, Edge { action, result, bits: None, target }));
            }
        }
        Ok(edges)
    }

    /// Learning tools write a Moore machine's outputs into its nodes, as `state|output` or
    /// `state / output`. Read as a transition system, it would lose them all.
    fn refuse_moore(&self) -> Result<(), Diagnostic> {
        let states = self.dot.nodes.values().zip(&self.state_of).filter(|node| node.1.is_some());
        let outputs = states.map(|(node, _)| {
            let (label, span) = self.dot.labels.get_index(node.label? as usize)?;
            (Label::new(label).text.matches(['|', '/']).count() == 1).then_some(*span)
        });
        let has_directions = self.actions.list.iter().any(|action| action.direction.is_some());
        match outputs.collect::<Option<Vec<Span>>>().as_deref() {
            Some([first, ..]) if !has_directions => Err(Fault::Unsupported.at(
                *first,
                "this is a Moore machine, with its outputs in the labels of its nodes",
                "label each edge `input/output` with its target's output; if these are no \
                 outputs, remove the nodes' labels or mark an edge's input as `?input`",
            )),
            _ => Ok(()),
        }
    }

    /// The first red state, else the first state.
    fn unmarked_start(&self) -> Result<u32, Diagnostic> {
        if self.states.is_empty() {
            let hint = "add an edge such as `a -> b [label=\"in/out\"]`";
            return Err(Fault::Start.at(self.dot.span, "the graph has no states", hint));
        }
        let mut nodes = self.dot.nodes.values().zip(&self.state_of);
        Ok(nodes.find_map(|(node, state)| state.filter(|_| node.is_red == Some(true))).unwrap_or(0))
    }

    /// Adds one start state that has the traces of all the marked ones. It reaches them by
    /// internal steps, or copies their edges in a Mealy machine, which has no such steps.
    fn join_starts(&mut self, edges: &mut Vec<(u32, Edge)>, is_mealy: bool) -> u32 {
        let start = self.states.len() as u32;
        self.states.push(START_MARKER.into());
        let first_steps: Vec<Edge> = if is_mealy {
            let copied = edges.iter().filter(|(source, _)| self.starts.contains(source));
            copied.map(|(_, edge)| edge.clone()).collect()
        } else {
            let action = self.actions.add_label("tau", self.dot.span);
            self.starts
                .iter()
                .map(|&target| Edge { action, result: None, bits: None, target })
                .collect()
        };
        edges.extend(first_steps.into_iter().map(|edge| (start, edge)));
        start
    }
}

fn mealy_events(
    label: &Label,
    span: Span,
    actions: &mut Actions,
) -> Result<Vec<Event>, Diagnostic> {
    let mut events = Vec::new();
    for exchange in label.exchanges.iter().flatten() {
        let output = Arc::<str>::from(&*exchange.output);
        for input in &exchange.inputs {
            if input.is_empty() {
                let hint = "write the input before the output, as in `coin/tea`";
                return Err(Fault::Label.at(span, "this label has no input", hint));
            }
            let action = actions.add(input, Some(Direction::Input), span);
            events.push((action, Some(output.clone())));
        }
    }
    Ok(events)
}

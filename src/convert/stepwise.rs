//! Proofs about single steps from any state. They need no search, so they end for machines whose
//! states never do.

use std::ops::ControlFlow;

use super::draft::Draft;
use super::named;
use crate::explore::Options;
use crate::machine::{Cx, Flow, Isolated, Part, Stop};
use crate::model::{Expr, MachineBody, MachineId, Model};

/// A part of one of a prover's machines, at a location.
#[derive(Clone, Copy)]
pub struct Piece {
    pub machine: usize,
    pub at: u32,
    pub part: Part,
}

/// Each answer is `false` unless it is proved.
pub struct Prover<'m> {
    machines: Isolated<'m>,
    cx: Cx,
    /// For each location of the second machine, the first one's.
    locations: &'m [u32],
}

impl<'m> Prover<'m> {
    pub fn new(
        model: &'m Model,
        all: &[(MachineId, &[Expr])],
        options: &Options,
    ) -> Flow<Prover<'m>> {
        let mut machines = Isolated::new(model)?;
        all.iter().try_for_each(|(id, arguments)| machines.add(*id, arguments))?;
        Ok(Prover { cx: machines.context(options.solver()), machines, locations: &[] })
    }

    pub fn is_impossible(&mut self, piece: Piece) -> bool {
        self.is_among(piece, &[])
    }

    /// Whether the two have the same labels, faults and ends in every state.
    pub fn are_same(&mut self, ours: &[Piece], theirs: &[Piece]) -> bool {
        ours.iter().all(|&piece| self.is_among(piece, theirs))
            && theirs.iter().all(|&piece| self.is_among(piece, ours))
    }

    /// Whether one of the others can do whatever the piece can.
    fn is_among(&mut self, piece: Piece, others: &[Piece]) -> bool {
        let Prover { machines, cx, locations } = self;
        let exception = |cx: &mut Cx| {
            let label = machines.begin(cx, piece.machine, piece.at, piece.part)?;
            let run = |cx: &mut Cx, Piece { machine, at, part }| {
                let end = machines.run(cx, machine, at, part, label.as_ref())?;
                let location = |at: u32| if machine == 0 { at } else { locations[at as usize] };
                Flow::Ok(end.map(|end| (location(end.location), end.values)))
            };
            let own = run(cx, piece)?;
            let answer = |cx: &mut Cx| {
                let other = others[cx.pick(others.len())?];
                match (&own, run(cx, other)?) {
                    (Some((at, ours)), Some((other, theirs))) if *at == other => {
                        ours.iter().zip(&theirs).try_for_each(|(a, b)| cx.unify(a, b))
                    }
                    (own, other) => Stop::unless(own.is_none() && other.is_none()),
                }
            };
            Stop::unless(!cx.holds(answer)?)
        };
        cx.solver.clock.remaining().is_ok()
            && cx.each_path(&[], exception, |_, _| ControlFlow::Break(())).is_none()
    }
}

/// Whether a machine and what was read back of its draft start, step, accept and fail alike. The
/// draft only says which parts to compare; every part of either machine is among them.
pub fn agree(
    model: &Model,
    [source, result]: [MachineId; 2],
    draft: &Draft,
    options: &Options,
) -> bool {
    let (source, arguments) = named(model, source);
    let Ok(prover) = Prover::new(model, &[(source, arguments), (result, &[])], options) else {
        return false;
    };
    let mut prover = Prover { locations: &draft.locations, ..prover };
    let [source, result] = [source, result].map(|id| Survey::of(model, id));
    if draft.locations.is_empty()
        || [source.steps.len(), result.steps.len()] != [draft.tables.len(); 2]
    {
        return false;
    }
    let conditions = source.conditions.iter().chain(&result.conditions);
    let conditions = indexmap::IndexSet::<_>::from_iter(conditions);
    (0..).zip(&draft.tables).zip(&draft.locations).all(|((table, (_, cases)), &location)| {
        let ours = |part| Piece { machine: 0, at: location, part };
        let theirs = |part| Piece { machine: 1, at: table, part };
        let (rules, columns) = (&source.steps[location as usize], &result.steps[table as usize]);
        let mut made = cases.iter().zip(columns).peekable();
        let start = (table == 0).then_some(&Part::Start);
        cases.len() == columns.len()
            && conditions
                .iter()
                .copied()
                .chain(start)
                .all(|&part| prover.are_same(&[ours(part)], &[theirs(part)]))
            && rules.iter().all(|&rule| {
                let own = std::iter::from_fn(|| made.next_if(|(case, _)| case.origin == rule));
                let own: Vec<Piece> = own.map(|(_, &column)| theirs(Part::Step(column))).collect();
                prover.are_same(&[ours(Part::Step(rule))], &own)
            })
            && made.next().is_none()
    })
}

/// A machine's parts.
struct Survey {
    /// The rules or edges at each location.
    steps: Vec<Vec<usize>>,
    conditions: Vec<Part>,
}

impl Survey {
    fn of(model: &Model, id: MachineId) -> Survey {
        let (definition, mut survey) =
            (&model.machines[id.0], Survey { steps: vec![], conditions: vec![] });
        match &definition.body {
            MachineBody::Graph(graph) => {
                survey.steps.extend(graph.edges.iter().map(|edges| (0..edges.len()).collect()));
            }
            MachineBody::Rules(rules) => {
                let count = rules.location.map_or(1, |at| definition.variables[at].ty.variants());
                survey.steps.resize(count as usize, Vec::new());
                for (index, rule) in rules.rules.iter().enumerate() {
                    let locations = rule.location.map_or(0..count, |at| at..at + 1);
                    locations.for_each(|at| survey.steps[at as usize].push(index));
                }
                survey.conditions.extend(rules.accept.iter().map(|_| Part::Accept));
                survey.conditions.extend((0..rules.invariants.len()).map(Part::Invariant));
                survey.conditions.extend((0..rules.bounds.len()).map(Part::Bound));
            }
            _ => {}
        }
        survey
    }
}

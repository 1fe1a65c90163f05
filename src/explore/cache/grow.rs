//! Growing the tree from recorded runs of the evaluator.

use std::mem::take;
use std::ops::ControlFlow;

use indexmap::IndexMap;

use super::effects::{Codes, codes};
use super::nodes::Question;
use super::{Cache, EVALUATE, Fan, Miss, Origin, Prefix};
use crate::explore::packing::Packing;
use crate::logic::Doubt;
use crate::machine::{Cx, Flow, Recording, Site, Stop};

/// Something that a path asked of the state.
#[derive(Clone, Copy)]
struct Asked {
    question: Question,
    answer: u32,
    /// How many decisions came before it.
    decisions: usize,
}

/// A path as the evaluator ran it, from the node that missed.
struct Run {
    asked: Vec<Asked>,
    decisions: Vec<u32>,
    /// Its outcome and writes, unless it was blocked.
    end: Option<(u32, Codes)>,
}

/// Runs that lack a fan, with their node and where its question is among theirs.
type Pending = (Option<(u32, usize)>, Vec<Run>);

enum Setback {
    Doubt(Doubt),
    /// These loops cannot be cached by themselves.
    Spoiled(Vec<Site>),
}

impl Cache {
    /// Runs the paths of the misses on the state, which is loaded. `run` gives a path's outcome.
    /// Call [`Cache::refresh`] before the next walk.
    pub fn grow(
        &mut self,
        misses: &[Miss],
        state: &[u64],
        (cx, packing): (&mut Cx, &mut Packing),
        run: &mut dyn FnMut(&mut Cx) -> Flow<u32>,
    ) -> Result<(), Doubt> {
        self.lessons += 1;
        for &miss in misses {
            match self.record(miss, state, (cx, packing), run) {
                Ok(runs) => self.build(miss, runs, packing),
                Err(Setback::Doubt(doubt)) => return Err(doubt),
                Err(Setback::Spoiled(sites)) => {
                    self.inlined.extend(sites);
                    let (inlined, edition) = (take(&mut self.inlined), self.edition + 1);
                    *self = Cache { inlined, edition, ..Cache::new(self.keeps_writes) };
                    return self.grow(&[None], state, (cx, packing), run);
                }
            }
        }
        Ok(())
    }

    fn record(
        &mut self,
        miss: Miss,
        state: &[u64],
        (cx, packing): (&mut Cx, &mut Packing),
        run: &mut dyn FnMut(&mut Cx) -> Flow<u32>,
    ) -> Result<Vec<Run>, Setback> {
        let depth = miss.map_or(0, |node| self.origins[node as usize].depth);
        let (mut runs, prefixes) = (Vec::new(), self.miss_prefixes(miss).to_vec());
        cx.record(Some(Recording::with_loops(self.inlined.clone(), self.keeps_writes)));
        let mut visit = |cx: &mut Cx, end: Flow<u32>| {
            let writes = if self.keeps_writes { cx.recorded_writes() } else { Vec::new() };
            let Some(recording) = &mut cx.recording else { return ControlFlow::Continue(()) };
            let end = match end {
                Err(Stop::Doubt(doubt)) if doubt.0.is_final() => {
                    return ControlFlow::Break(Setback::Doubt(doubt.0));
                }
                _ if !recording.spoiled.is_empty() => {
                    return ControlFlow::Break(Setback::Spoiled(take(&mut recording.spoiled)));
                }
                Err(Stop::Blocked) if !recording.is_symbolic => None,
                Ok(outcome) if !recording.is_symbolic && outcome != EVALUATE => {
                    Some((outcome, codes(writes, packing)))
                }
                _ => Some((EVALUATE, Codes::default())),
            };
            let asked = recording.take_events().skip(depth).map(|(event, decisions)| {
                let (question, answer) = self.loops.learn(event, state, packing);
                Asked { question, answer, decisions }
            });
            runs.push(Run { asked: asked.collect(), decisions: recording.decisions.clone(), end });
            ControlFlow::Continue(())
        };
        let setback =
            prefixes.iter().find_map(|prefix| cx.each_path(prefix, &mut *run, &mut visit));
        cx.record(None);
        setback.map_or(Ok(runs), Err)
    }

    /// Makes the fan that a miss lacks, and all below it.
    fn build(&mut self, miss: Miss, runs: Vec<Run>, packing: &Packing) {
        let mut work: Vec<Pending> = vec![(miss.map(|node| (node, 0)), runs)];
        while let Some((parent, runs)) = work.pop() {
            let Some((node, at)) = parent else {
                self.root = self.fan(runs, 0, 0, packing, &mut work);
                continue;
            };
            // A run that was given up may not have got as far as the node.
            let Some(&Asked { question, answer, .. }) =
                runs.first().and_then(|run| run.asked.get(at))
            else {
                continue;
            };
            debug_assert_eq!(self.nodes.question(node), question, "a path is not repeatable");
            if self.nodes.target(node, answer).is_none() {
                let depth = self.origins[node as usize].depth + 1;
                let fan = self.fan(runs, at + 1, depth, packing, &mut work);
                self.nodes.attach(node, answer, fan);
            }
        }
    }

    /// Sorts runs that agree before their question number `at`, the `depth`th of their paths.
    fn fan(
        &mut self,
        runs: Vec<Run>,
        at: usize,
        depth: usize,
        packing: &Packing,
        work: &mut Vec<Pending>,
    ) -> Fan {
        let (first_leaf, first_node) = (self.outcomes.len() as u32, self.nodes.len());
        let mut groups: IndexMap<Question, Vec<Run>, hashbrown::DefaultHashBuilder> =
            IndexMap::default();
        for run in runs {
            if let Some(asked) = run.asked.get(at) {
                groups.entry(asked.question).or_default().push(run);
            } else if let Some((outcome, writes)) = run.end {
                self.outcomes.push(outcome);
                self.effects.add(writes);
                self.prefixes.push(run.decisions.into());
            }
        }
        for (question, runs) in groups {
            let mut prefixes: Vec<Prefix> =
                runs.iter().map(|run| run.decisions[..run.asked[at].decisions].into()).collect();
            prefixes.dedup();
            self.origins.push(Origin { depth, prefixes: prefixes.into() });
            work.push((Some((self.nodes.add(question, packing), at)), runs));
        }
        Fan {
            leaves: [first_leaf, self.outcomes.len() as u32],
            nodes: [first_node, self.nodes.len()],
        }
    }
}

//! A machine that is ready to run, for each kind of analysis.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Builder, Built};
use crate::logic::Solver;
use crate::machine::eval::{Library, Scope};
use crate::machine::layout::Shown;
use crate::machine::sets::{Side, no_start_state};
use crate::machine::{ActionSet, Comparison, Cx, Label, Layout, Machine, Want, with_stack};
use crate::model::{Action, ActionId, Handles, MachineId, Model};
use crate::syntax::{Diagnostic, Span};

/// What to analyse. The machines have no parameters.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Machine(MachineId),
    /// The first, every state of it accepting, intersected with the second.
    Pattern(MachineId, MachineId),
    /// A spec and an implementation.
    Pair(Comparison, MachineId, MachineId),
}

/// A rule of one of the machines in a system.
#[derive(Clone, Debug)]
pub struct RuleSite {
    pub machine: MachineId,
    pub span: Span,
}

pub struct System {
    pub machine: Box<dyn Machine>,
    pub layout: Layout,
    pub actions: Arc<[Action]>,
    handles: Handles,
    /// In the order of [`Seen::rules`](crate::machine::Seen::rules).
    pub rules: Vec<RuleSite>,
    pub name: String,
    pub span: Span,
}

impl System {
    pub fn new(model: &Model, subject: Subject) -> Result<System, Diagnostic> {
        let (Subject::Machine(main) | Subject::Pattern(main, _) | Subject::Pair(_, main, _)) =
            subject;
        System::assemble(model, main, |builder| builder.subject(subject))
    }

    /// A system whose state is the set of states that a machine can be in after a trace, and that
    /// set. With a `pattern` it is the machine of [`Subject::Pattern`].
    pub fn tracking(
        model: &Model,
        main: MachineId,
        pattern: Option<MachineId>,
        is_quiescent: bool,
    ) -> Result<(System, Arc<Side>), Diagnostic> {
        let mut tracked = None;
        let system = System::assemble(model, main, |builder| {
            let machine = builder.tracked(main, pattern, is_quiescent)?;
            tracked = Some(machine.side.clone());
            Ok(Box::new(machine))
        })?;
        Ok((system, tracked.expect("the machine was built")))
    }

    /// One side of a comparison, in which `_` covers `quiet` if the other side names that too.
    pub fn beside(model: &Model, own: MachineId, other: MachineId) -> Result<System, Diagnostic> {
        System::assemble(model, own, |builder| {
            let mut aside = Builder::new(model, &builder.scope(), &builder.visible());
            aside.subject(Subject::Machine(other))?;
            builder.named = aside.named;
            builder.subject(Subject::Machine(own))
        })
    }

    /// The runs of a machine, internal steps and all, whose traces begin the given concrete one.
    /// It accepts once that is done.
    pub fn along(
        model: &Model,
        main: MachineId,
        trace: &[Label],
        is_quiescent: bool,
    ) -> Result<System, Diagnostic> {
        System::assemble(model, main, |builder| {
            let subject = |builder: &mut Builder| {
                let machine = builder.whole(main)?;
                Ok(if is_quiescent { builder.quiescent(machine) } else { machine })
            };
            builder.in_new_world(None, |builder| {
                builder.matching(subject, |builder| Ok(builder.script(trace)))
            })
        })
    }

    /// The bisimulation [`Game`](crate::machine::Game) on two machines.
    pub fn game(model: &Model, sides: [MachineId; 2]) -> Result<System, Diagnostic> {
        System::assemble(model, sides[0], |builder| builder.game(sides))
    }

    pub(super) fn assemble(
        model: &Model,
        main: MachineId,
        mut build: impl FnMut(&mut Builder) -> Built,
    ) -> Result<System, Diagnostic> {
        with_stack(|| {
            let scope = Scope::of(Library::computed(model)?);
            // `_` covers a built-in action only if something names it, which a first build finds out.
            let built_in: ActionSet =
                model.waiting.iter().copied().chain([ActionId::QUIET]).collect();
            let (system, named) =
                Builder::new(model, &scope, &built_in).system(main, &mut build)?;
            if !named.meets(&built_in) {
                return Ok(system);
            }
            Ok(Builder::new(model, &scope, &built_in.without(&named)).system(main, &mut build)?.0)
        })
    }

    pub fn context(&self, solver: Solver) -> Cx {
        Cx::new(
            solver,
            self.actions.clone(),
            self.handles.clone(),
            self.layout.end(),
            self.rules.len(),
        )
    }

    pub fn any_step(&self) -> Want {
        Want::Any(self.machine.outline().actions.clone())
    }

    pub fn no_start_state(&self) -> Diagnostic {
        no_start_state(&self.name, self.span)
    }
}

impl Builder<'_> {
    fn system(
        mut self,
        main: MachineId,
        build: impl FnOnce(&mut Self) -> Built,
    ) -> Result<(System, ActionSet), Diagnostic> {
        let machine = build(&mut self)?;
        self.shorten_names();
        let (main, actions) = (&self.model.machines[main.0], self.library.actions.clone());
        let (layout, rules) = (self.layout, self.rules);
        Ok((
            System {
                machine,
                layout,
                actions,
                handles: self.model.handles.clone(),
                rules,
                name: main.name.clone(),
                span: main.span,
            },
            self.named,
        ))
    }

    /// Drops the machine's name from variables when there is only one, and numbers repeated names.
    fn shorten_names(&mut self) {
        let owner = |shown: &Shown| shown.name.rsplit_once('.').map(|(owner, _)| owner.to_owned());
        let owners: hashbrown::HashSet<String> =
            self.layout.shown.iter().filter_map(owner).collect();
        let mut counts: HashMap<String, usize> = HashMap::new();
        for shown in &mut self.layout.shown {
            if let (1, Some((_, own))) = (owners.len(), shown.name.rsplit_once('.')) {
                shown.name = own.to_owned();
            }
            let count = counts.entry(shown.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                shown.name = format!("{}#{count}", shown.name);
            }
        }
    }
}

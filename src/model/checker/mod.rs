//! The checker: from syntax trees to a [`Model`].
//!
//! Declarations may come in any order, so each is checked when it is first needed. That also puts
//! everything that a constant expression reaches into the model before it is evaluated.

mod actions;
mod behaviours;
mod calls;
mod collections;
mod context;
mod effects;
mod exhaustive;
mod expressions;
mod failure;
mod habits;
mod items;
mod labels;
mod liveness;
mod locations;
mod machines;
mod methods;
mod namespace;
mod operators;
mod patterns;
mod places;
mod properties;
mod recursion;
mod relations;
mod scenarios;
mod statements;
mod types;

use std::collections::HashMap;
use std::sync::Arc;

use num_bigint::BigInt;

use self::actions::ActionItem;
use self::failure::{Checked, Failure};
use self::items::{FunctionItem, Item};
use self::machines::MachineItem;
use self::namespace::Namespace;
use super::{ActionId, ConstantId, Expr, ImportedGraph, MachineId, Model, Type};
use crate::syntax::{Diagnostic, FileId, MAX_MISTAKES, Sources, Span, tree};

/// Evaluates a constant expression against the part of the model that is checked so far.
pub type Evaluate<'a> = &'a dyn Fn(&Model, &Expr) -> Result<BigInt, Diagnostic>;

/// What one file holds.
#[derive(Default)]
pub struct Module {
    pub file: FileId,
    pub declarations: Vec<tree::Declaration>,
    /// The modules that it imports, which come before it in [`Program::modules`].
    pub imports: Vec<usize>,
    /// The imported decision tables, which come before it too. Their declarations give way to any
    /// other of the same name, as a table has to repeat what it shares with a model.
    pub tables: Vec<usize>,
    pub graphs: Vec<(tree::Name, ImportedGraph)>,
    pub natives: Vec<(tree::Name, Arc<dyn super::Native>)>,
}

pub struct Program {
    pub modules: Vec<Module>,
    /// Each constant to override, with the source that holds its new value.
    pub defines: Vec<(String, FileId)>,
    pub goal: Goal,
    /// What stands for the `unfold` at each of these places.
    pub suites: HashMap<Span, tree::Behaviour>,
}

/// What the model is for, in terms of indexes into [`Program::modules`].
pub enum Goal {
    File { root: usize, behaviour: Option<tree::Behaviour>, property: Option<tree::Property> },
    Refinement { spec: usize, implementation: usize, ioco: bool },
}

/// Gives the model and the machine that the goal picks, or the mistakes in the order of the text.
pub fn check(
    program: &Program,
    sources: Sources,
    evaluate: Evaluate,
) -> Result<(Model, Option<MachineId>), (Sources, Vec<Diagnostic>)> {
    let mut checker = Checker::new(program, sources, evaluate);
    checker.declare_names();
    checker.check_items();
    checker.check_actions();
    checker.check_machines();
    let machine = checker.check_goal();
    checker.check_machine_uses();
    let Checker { model, mut diagnostics, .. } = checker;
    if diagnostics.is_empty() {
        return Ok((model, machine));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup();
    Err((model.sources, diagnostics))
}

struct Checker<'a> {
    program: &'a Program,
    evaluate: Evaluate<'a>,
    model: Model,
    diagnostics: Vec<Diagnostic>,
    /// One for each module.
    namespaces: Vec<Namespace>,
    types: Vec<Item<'a, tree::TypeDeclaration, Type>>,
    constants: Vec<Item<'a, tree::Constant, ConstantId>>,
    // These four are indexed as the model's lists are.
    shared: Vec<Item<'a, tree::Variable, Type>>,
    functions: Vec<FunctionItem<'a>>,
    actions: Vec<ActionItem<'a>>,
    machines: Vec<MachineItem<'a>>,
    /// All modules share their actions by name.
    action_ids: HashMap<Arc<str>, ActionId>,
    /// The declarations that are being checked, each waiting for the next.
    pending: Vec<&'a tree::Name>,
    /// How many expressions, types and blocks are open, over all pending declarations.
    depth: usize,
}

impl<'a> Checker<'a> {
    fn new(program: &'a Program, sources: Sources, evaluate: Evaluate<'a>) -> Self {
        Checker {
            program,
            evaluate,
            model: Model { sources, ..Model::default() },
            diagnostics: Vec::new(),
            namespaces: Vec::new(),
            types: Vec::new(),
            constants: Vec::new(),
            shared: Vec::new(),
            functions: Vec::new(),
            actions: Vec::new(),
            machines: Vec::new(),
            action_ids: HashMap::new(),
            pending: Vec::new(),
            depth: 0,
        }
    }

    fn has_given_up(&self) -> bool {
        self.diagnostics.len() >= MAX_MISTAKES
    }

    /// Notes a failure, so that checking can go on with something else.
    fn record<T>(&mut self, result: Checked<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(Failure::New(diagnostic)) => self.diagnostics.push(*diagnostic),
            Err(Failure::Reported) => {}
        }
        None
    }
}

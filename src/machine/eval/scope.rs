//! What the names in a machine instance's code stand for.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hashbrown::HashMap;

use super::Eval;
use crate::logic::{Clock, Solver, Value};
use crate::machine::layout::Storage;
use crate::machine::{Cx, Flow, Slot};
use crate::model::{Action, Expr, Function, Handles, MachineId, Model, Name};
use crate::syntax::{Diagnostic, code};

/// The code that all machines share.
pub struct Library {
    pub actions: Arc<[Action]>,
    pub handles: Handles,
    pub functions: Vec<Function>,
    pub constants: Vec<(Expr, OnceLock<Value>)>,
    /// For what is computed while a machine is built. A step runs by the clock of its own context.
    pub clock: Clock,
}

impl Library {
    pub fn of(model: &Model) -> Library {
        Library {
            actions: model.actions.clone().into(),
            handles: model.handles.clone(),
            functions: model.functions.clone(),
            constants: model.constants.iter().map(|c| (c.value.clone(), OnceLock::new())).collect(),
            clock: Clock::within(&model.constant_limits),
        }
    }

    /// With every constant computed. Which choices a path makes depends on the constants that are
    /// known, so none may become known between one run of it and the next.
    pub fn computed(model: &Model) -> Result<Arc<Library>, Diagnostic> {
        let scope = Scope::of(Library::of(model));
        for (expr, known) in &scope.library.constants {
            let value =
                scope.evaluate(expr).map_err(|stop| stop.in_constant(code::NO_VALUE, expr.span))?;
            known.get_or_init(|| value);
        }
        Ok(scope.library)
    }
}

/// What the machines on one side of a refinement, or outside any, can see of each other.
#[derive(Default)]
pub struct World {
    pub shared: Vec<Storage>,
    pub shared_slots: Range<Slot>,
    /// The rule machines that behaviours look into, known once all are built.
    pub insides: OnceLock<HashMap<MachineId, Inside>>,
}

#[derive(Clone)]
pub struct Inside {
    /// Holds `true` while the machine runs.
    pub running: Slot,
    pub variables: Vec<Storage>,
    /// The variables that behaviours read.
    pub watched: Vec<usize>,
}

impl World {
    pub fn inside(&self, machine: MachineId) -> Option<&Inside> {
        self.insides.get()?.get(&machine)
    }

    #[inline]
    pub(super) fn all_running(&self, condition: &Expr, cx: &mut Cx) -> bool {
        let Some(insides) = self.insides.get().filter(|insides| !insides.is_empty()) else {
            return true;
        };
        let mut all_running = true;
        condition.each_name(&mut |name| {
            if let Name::Inside(machine, _) = name {
                all_running &= cx.before(insides[&machine].running) != Value::Nothing;
            }
        });
        all_running
    }
}

#[derive(Clone)]
pub struct Scope {
    pub library: Arc<Library>,
    pub world: Arc<World>,
    pub private: Vec<Storage>,
    /// Whether its code assigns shared variables, and so reads its own writes to them.
    pub is_rules: bool,
}

impl Scope {
    pub fn of(library: impl Into<Arc<Library>>) -> Scope {
        Scope {
            library: library.into(),
            world: Arc::default(),
            private: Vec::new(),
            is_rules: false,
        }
    }

    /// A context for evaluating what needs neither a solver nor a clock.
    pub fn scratch(&self, slots: usize) -> Cx {
        Cx::new(
            Solver::new(false, Duration::ZERO, Clock::default()),
            self.library.actions.clone(),
            self.library.handles.clone(),
            slots,
            0,
        )
    }

    /// Whether an expression reads no slot.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        let mut is_constant = true;
        expr.each_name(&mut |name| {
            is_constant &= match name {
                Name::Local(_) => true,
                Name::Private(index) => matches!(self.private[index], Storage::Constant(_)),
                Name::Shared(_) | Name::Inside(..) => false,
            }
        });
        is_constant
    }

    /// The value of a constant expression.
    pub fn evaluate(&self, expr: &Expr) -> Flow<Value> {
        let run = |cx: &mut Cx| Eval::new(cx, self, expr.span).value(expr);
        let mut cx = self.scratch(0);
        cx.solver.clock = self.library.clock.clone();
        cx.first_path(run)
    }
}

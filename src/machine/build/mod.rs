//! Assembles the machine for an analysis from a checked model, and lays out its state.

mod arguments;
mod behaviour;
mod comparison;
mod instance;
mod system;
mod world;

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use self::world::Census;
use super::eval::{Library, Scope, World};
use super::layout::{Shown, Storage};
use super::operators::{Frame, Group, Prelude};
use super::{ActionSet, Cx, Layout, Machine, Outline, Slot, with_stack};
use crate::model::{ActionId, Direction, Graph, MachineId, Model, Operator, Rules, Variable};
use crate::syntax::{Diagnostic, Span, code};

pub use arguments::{MOST_CASES, arguments_of};
pub use system::{RuleSite, Subject, System};

/// How large a behaviour may be once every use of a machine is written out.
const MOST_SLOTS: usize = 1 << 20;
const MOST_DEPTH: usize = 4000;

type Built = Result<Box<dyn Machine>, Diagnostic>;

struct Builder<'m> {
    model: &'m Model,
    library: Arc<Library>,
    layout: Layout,
    scratch: Cx,
    rules: Vec<RuleSite>,
    /// Each rule machine's code, and the number of its first rule.
    code: HashMap<MachineId, (Arc<Rules>, usize)>,
    graphs: HashMap<MachineId, Arc<Graph>>,
    world: Arc<World>,
    census: Census,
    /// The cycle of calls whose bodies are being built.
    group: Option<(Vec<MachineId>, Arc<OnceLock<Group>>)>,
    /// What `_` covers.
    universe: ActionSet,
    /// At least the built-in actions that the text names.
    named: ActionSet,
    /// What the names of shown variables begin with.
    prefix: String,
    depth: usize,
    /// A machine, and the arguments of each use of it so far.
    watched: Option<(MachineId, Vec<Vec<Storage>>)>,
}

impl<'m> Builder<'m> {
    fn new(model: &'m Model, scope: &Scope, uncovered: &ActionSet) -> Builder<'m> {
        let mut builder = Builder {
            model,
            library: scope.library.clone(),
            layout: Layout::default(),
            scratch: scope.scratch(0),
            rules: Vec::new(),
            code: HashMap::new(),
            graphs: HashMap::new(),
            world: Arc::default(),
            census: Census::default(),
            group: None,
            universe: ActionSet::default(),
            named: ActionSet::default(),
            prefix: String::new(),
            depth: 0,
            watched: None,
        };
        builder.universe = builder.visible().without(uncovered);
        builder
    }

    fn subject(&mut self, subject: Subject) -> Built {
        match subject {
            Subject::Machine(id) => self.in_new_world(None, |builder| builder.whole(id)),
            Subject::Pattern(id, pattern) => {
                self.in_new_world(None, |builder| builder.pattern(id, pattern))
            }
            Subject::Pair(comparison, spec, implementation) => {
                let sides = [spec, implementation].map(|id| &self.model.machines[id.0]);
                let span = sides[1].span;
                self.pair(
                    comparison,
                    span,
                    sides.map(|side| (side.name.clone(), side.span)),
                    &mut |builder, side| builder.whole([spec, implementation][side]),
                )
            }
        }
    }

    fn pattern(&mut self, id: MachineId, pattern: MachineId) -> Built {
        self.matching(|builder| builder.whole(id), |builder| builder.whole(pattern))
    }

    /// The first, every state of it accepting, intersected with the second.
    fn matching(
        &mut self,
        subject: impl FnOnce(&mut Self) -> Built,
        pattern: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let start = self.layout.end();
        let body = subject(self)?;
        let mut accepting = self.frame(start, self.scope(), Prelude::Variables(Vec::new()), body);
        accepting.accepts_always = true;
        let sides = [Box::new(accepting), pattern(self)?];
        Ok(self.parallel(Operator::Intersection, sides))
    }

    fn whole(&mut self, id: MachineId) -> Built {
        self.instance(id, &[], &self.scope(), self.model.machines[id.0].span)
    }

    fn scope(&self) -> Arc<Scope> {
        Arc::new(Scope {
            library: self.library.clone(),
            world: self.world.clone(),
            private: Vec::new(),
            is_rules: false,
        })
    }

    fn with_direction(&self, test: impl Fn(Direction) -> bool) -> ActionSet {
        let actions = self.model.actions.iter().enumerate();
        actions.filter(|(_, action)| test(action.direction)).map(|(id, _)| ActionId(id)).collect()
    }

    fn visible(&self) -> ActionSet {
        self.with_direction(|direction| direction != Direction::Internal)
    }

    fn internal(&self) -> ActionSet {
        self.with_direction(|direction| direction == Direction::Internal)
    }

    /// Puts the variables from slot `start` up around a body that was built after them.
    fn frame(
        &self,
        start: Slot,
        scope: Arc<Scope>,
        prelude: Prelude,
        body: Box<dyn Machine>,
    ) -> Frame {
        let mut outline = Outline::around(start..self.layout.end(), [&*body]);
        outline.may_fail |= match &prelude {
            Prelude::Arguments(arguments) => !arguments.is_empty(),
            Prelude::Variables(variables) => {
                variables.iter().any(|(_, variable)| variable.initial.is_some())
            }
        };
        Frame {
            own: start..body.outline().slots.start.max(start),
            outline,
            scope,
            prelude,
            body,
            accepts_always: false,
        }
    }

    /// Slots for a variable, which is shown unless the checker made it up.
    fn variable(
        &mut self,
        prefix: &str,
        variable: &Variable,
        alive: Option<Slot>,
        is_boundable: bool,
    ) -> Storage {
        let storage = self.layout.place(&variable.ty, &mut self.scratch);
        if !variable.name.is_empty() {
            let (name, ty) = (format!("{prefix}{}", variable.name), variable.ty.clone());
            self.layout.shown.push(Shown {
                name,
                ty,
                storage: storage.clone(),
                alive,
                state_names: None,
                is_boundable,
            });
        }
        storage
    }

    /// Runs a nested build, within the limits on size.
    fn nested(&mut self, span: Span, build: impl FnOnce(&mut Self) -> Built) -> Built {
        if self.layout.end() > MOST_SLOTS || self.depth > MOST_DEPTH {
            return Err(Diagnostic {
                code: code::TOO_LARGE,
                message: "the behaviour is too large once every use of a machine is written out"
                    .to_owned(),
                span,
                hint: format!(
                    "its state may have {MOST_SLOTS} parts, and its operators may nest {MOST_DEPTH} deep"
                ),
            });
        }
        self.depth += 1;
        let built = with_stack(|| build(self));
        self.depth -= 1;
        built
    }
}

/// What a machine puts before its variables' names: nothing if it is called by its whole text.
fn prefix_of(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word { format!("{name}.") } else { String::new() }
}

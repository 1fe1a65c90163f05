//! The pieces of machines, run one at a time from any state, reachable or not.

use std::sync::Arc;

use indexmap::IndexMap;

use super::eval::{Eval, Library, Scope, World};
use super::layout::Storage;
use super::{Cx, Flow, Label, Stop, graph, rules};
use crate::logic::{Solver, Value};
use crate::model::{Expr, MachineBody, MachineDef, MachineId, Model, Name, Rules, Type, Variable};

/// Holds the location of whichever machine runs.
const LOCATION: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Start,
    /// A rule by its number, or one of a graph's edges from the location.
    Step(usize),
    Accept,
    Invariant(usize),
    Bound(usize),
}

/// Where a part leaves the machine.
pub struct End {
    pub location: u32,
    /// Each variable's value, and then a condition's.
    pub values: Vec<Value>,
}

/// Rule machines and graphs that have their variables of one name in common.
pub struct Isolated<'m> {
    model: &'m Model,
    library: Arc<Library>,
    machines: Vec<(&'m MachineDef, Scope)>,
    /// In the order of their slots, which follow the location's.
    variables: IndexMap<&'m str, &'m Type>,
}

impl<'m> Isolated<'m> {
    pub fn new(model: &'m Model) -> Flow<Isolated<'m>> {
        let library = Library::computed(model).map_err(|mistake| Stop::Mistake(mistake.into()))?;
        Ok(Isolated { model, library, machines: Vec::new(), variables: IndexMap::new() })
    }

    /// Machines are numbered in the order in which they are added.
    pub fn add(&mut self, id: MachineId, arguments: &[Expr]) -> Flow {
        let (model, definition) = (self.model, &self.model.machines[id.0]);
        let shared = model.shared.iter().map(|variable| self.storage(variable)).collect();
        let world = Arc::new(World { shared, ..World::default() });
        let mut scope =
            Scope { library: self.library.clone(), world, private: Vec::new(), is_rules: true };
        for (index, variable) in definition.variables.iter().enumerate() {
            scope.private.push(match (arguments.get(index), &definition.body) {
                (Some(argument), _) => Storage::Constant(scope.evaluate(argument)?),
                (_, MachineBody::Rules(rules)) if rules.location == Some(index) => {
                    Storage::Slot(LOCATION)
                }
                _ => self.storage(variable),
            });
        }
        self.machines.push((definition, scope));
        Ok(())
    }

    fn storage(&mut self, variable: &'m Variable) -> Storage {
        Storage::Slot(1 + self.variables.insert_full(&variable.name, &variable.ty).0)
    }

    pub fn context(&self, solver: Solver) -> Cx {
        let Library { actions, handles, .. } = &*self.library;
        Cx::new(solver, actions.clone(), handles.clone(), 1 + self.variables.len(), 0)
    }

    /// Gives each variable any value, and gives any label of the part's action.
    pub fn begin(&self, cx: &mut Cx, machine: usize, at: u32, part: Part) -> Flow<Option<Label>> {
        for (slot, ty) in (1..).zip(self.variables.values()) {
            let value = cx.free(ty)?;
            cx.set(slot, value);
        }
        let action = match (part, &self.machines[machine].0.body) {
            (Part::Step(index), MachineBody::Rules(rules)) => rules.rules[index].head.action,
            (Part::Step(index), MachineBody::Graph(graph)) => {
                graph.edges[at as usize][index].action
            }
            _ => return Ok(None),
        };
        cx.free_label(action).map(Some)
    }

    /// Follows one path of a part from a location, and takes back its writes. `None` is a fault.
    pub fn run(
        &self,
        cx: &mut Cx,
        machine: usize,
        at: u32,
        part: Part,
        label: Option<&Label>,
    ) -> Flow<Option<End>> {
        let ((definition, scope), mark) = (&self.machines[machine], cx.mark());
        cx.set(LOCATION, Value::Tag(at));
        let verdict = match (&definition.body, part, label) {
            (MachineBody::Rules(rules), Part::Step(index), Some(label)) => {
                let rule = &rules.rules[index];
                let applies = rule.location.is_none_or(|own| own == at);
                Stop::unless(applies && rule.head.action == label.action)?;
                rules::run(cx, scope, rule, label).map(|()| true)
            }
            (MachineBody::Rules(rules), ..) => {
                self.judge(&mut Eval::new(cx, scope, definition.span), definition, rules, part)
            }
            (MachineBody::Graph(graph), Part::Step(index), Some(label)) => {
                let edge = &graph.edges[at as usize][index];
                Stop::unless(edge.action == label.action)?;
                graph::follow(cx, edge, label, LOCATION).map(|()| true)
            }
            (MachineBody::Graph(graph), Part::Start, _) => {
                cx.set(LOCATION, Value::Tag(graph.start));
                Ok(true)
            }
            _ => Ok(true),
        };
        let end = cx.catch(verdict)?.map(|verdict| {
            let values = (1..=self.variables.len()).map(|slot| cx.get(slot));
            let values = values.chain([Value::Bool(verdict)]).collect();
            End { location: cx.get(LOCATION).variant().unwrap_or(at), values }
        });
        cx.undo(&mark);
        Ok(end)
    }

    fn judge(
        &self,
        eval: &mut Eval,
        definition: &MachineDef,
        rules: &Rules,
        part: Part,
    ) -> Flow<bool> {
        let condition = match part {
            Part::Start => return self.start(eval, definition, rules).map(|()| true),
            Part::Step(_) => return Err(Stop::Blocked),
            Part::Accept => rules.accept.as_ref(),
            Part::Invariant(index) => rules.invariants.get(index).map(|own| &own.condition),
            Part::Bound(index) => rules.bounds.get(index),
        };
        condition.map_or(Ok(true), |condition| eval.test(condition))
    }

    fn start(&self, eval: &mut Eval, definition: &MachineDef, rules: &Rules) -> Flow {
        let shared = self.model.shared.iter().enumerate().map(|(at, own)| (Name::Shared(at), own));
        let private = definition.variables.iter().enumerate().skip(definition.parameters);
        for (name, variable) in shared.chain(private.map(|(at, own)| (Name::Private(at), own))) {
            rules::initialise(eval, name, variable)?;
        }
        eval.block(&rules.init).map(drop)
    }
}

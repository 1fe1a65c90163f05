//! Actions, which declarations and imported graphs share by name.

use std::sync::Arc;

use super::Checker;
use super::failure::{Checked, Failure, fail};
use super::namespace::{Named, Namespace};
use crate::model::{
    Action, ActionId, Direction, Edge, Graph, GraphKind, ImportedAction, ImportedGraph, Type,
};
use crate::syntax::{Span, code, tree};

const BUILT_IN: [(&str, Direction); 2] =
    [("tau", Direction::Internal), ("quiet", Direction::Output)];

/// Every place that says what an action is.
#[derive(Default)]
pub struct ActionItem<'a> {
    /// Each with its module.
    declarations: Vec<(usize, &'a tree::Action)>,
    /// Each with the kind of its graph.
    labels: Vec<(&'a ImportedAction, GraphKind)>,
    is_wrong: bool,
}

/// What one place says of an action.
struct Claim {
    action: Action,
    is_directed: bool,
    /// `None` for a built-in action.
    span: Option<Span>,
}

pub fn built_in_action(name: &str) -> Option<ActionId> {
    BUILT_IN.iter().position(|(built_in, _)| *built_in == name).map(ActionId)
}

fn plain_action(name: &str, direction: Direction) -> Action {
    Action { name: name.to_owned(), direction, parameters: Vec::new(), types: Vec::new() }
}

fn imported_action(label: &ImportedAction, kind: GraphKind) -> Action {
    let plain = plain_action(&label.name, label.direction.unwrap_or(Direction::Input));
    match kind {
        GraphKind::Transitions => plain,
        GraphKind::Mealy => Action { types: vec![Type::String], ..plain },
        GraphKind::Bits { inputs, outputs } => {
            let types = [inputs, outputs].map(|width| Type::Array(Type::Bool.into(), width)).into();
            Action { parameters: vec!["bits".into()], types, ..plain }
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn add_built_in_actions(&mut self) {
        for (name, _) in BUILT_IN {
            self.action_id(name.into());
        }
    }

    fn action_id(&mut self, name: Arc<str>) -> ActionId {
        *self.action_ids.entry(name).or_insert_with_key(|name| {
            self.actions.push(ActionItem::default());
            self.model.actions.push(plain_action(name, Direction::Input));
            ActionId(self.actions.len() - 1)
        })
    }

    pub(super) fn declare_action(
        &mut self,
        names: &mut Namespace,
        module: usize,
        declared: &'a tree::Action,
    ) -> Checked<()> {
        let (name, id) = (&declared.name, self.action_id(declared.name.text.clone()));
        let declarations = &mut self.actions[id.0].declarations;
        if let Some((_, earlier)) = declarations.last().filter(|(other, _)| *other == module) {
            let place = self.model.sources.place(earlier.name.span);
            let message = format!("`{name}` is already declared at {place}");
            return fail(code::DUPLICATE, name.span, message, "rename or remove one of them");
        }
        declarations.push((module, declared));
        names.behaviours.declare(name, Named::Action(id), &self.model.sources)
    }

    pub(super) fn declare_label(
        &mut self,
        names: &mut Namespace,
        graph: &ImportedGraph,
        label: &'a ImportedAction,
    ) -> Checked<()> {
        let name = tree::Name { text: label.name.as_str().into(), span: label.span };
        let id = self.action_id(name.text.clone());
        self.actions[id.0].labels.push((label, graph.kind));
        names.behaviours.declare(&name, Named::Action(id), &self.model.sources)
    }

    pub(super) fn check_actions(&mut self) {
        for index in 0..self.actions.len() {
            let action = self.claims(index).and_then(|claims| self.agree(claims));
            match self.record(action) {
                Some(action) => self.model.actions[index] = action,
                None => self.actions[index].is_wrong = true,
            }
        }
    }

    pub(super) fn action(&self, id: ActionId) -> Checked<Action> {
        if self.actions[id.0].is_wrong {
            return Err(Failure::Reported);
        }
        Ok(self.model.actions[id.0].clone())
    }

    fn claims(&mut self, index: usize) -> Checked<Vec<Claim>> {
        let mut claims = Vec::from_iter(BUILT_IN.get(index).map(|&(name, direction)| Claim {
            action: plain_action(name, direction),
            is_directed: true,
            span: None,
        }));
        for (module, declared) in self.actions[index].declarations.clone() {
            let action = self.declared_action(module, declared)?;
            claims.push(Claim { action, is_directed: true, span: Some(declared.name.span) });
        }
        for &(label, kind) in &self.actions[index].labels {
            let (action, is_directed) = (imported_action(label, kind), label.direction.is_some());
            claims.push(Claim { action, is_directed, span: Some(label.span) });
        }
        Ok(claims)
    }

    fn declared_action(&mut self, module: usize, declared: &tree::Action) -> Checked<Action> {
        let direction = declared.direction;
        let mut context = self.context(module);
        let mut types = context.parameter_types(&declared.parameters)?;
        if let Some(result) = &declared.result {
            if direction != Direction::Input {
                let hint = "make the value a parameter";
                return fail(code::MISPLACED, result.span, "only an input has a result", hint);
            }
            types.push(context.resolve_type(result)?);
        }
        let parameters = declared.parameters.iter().map(|parameter| parameter.name.to_string());
        Ok(Action {
            name: declared.name.to_string(),
            direction,
            parameters: parameters.collect(),
            types,
        })
    }

    fn agree(&self, mut claims: Vec<Claim>) -> Checked<Action> {
        let first = claims.remove(claims.iter().position(|claim| claim.is_directed).unwrap_or(0));
        // Values are matched by position, so a name may differ but not move.
        let has_moved = |(at, name): (usize, &String)| {
            first.action.parameters.iter().position(|own| own == name).is_some_and(|own| own != at)
        };
        let differs = |other: &&Claim| {
            other.action.types != first.action.types
                || other.action.parameters.iter().enumerate().any(has_moved)
                || other.action.parameters.len() != first.action.parameters.len()
                || other.is_directed && other.action.direction != first.action.direction
        };
        let Some(other) = claims.iter().find(differs) else {
            return Ok(first.action);
        };
        let place = first.span.map(|span| format!("at {}", self.model.sources.place(span)));
        let place = place.unwrap_or_else(|| "in every model".to_owned());
        let message = match (describe(&other.action), describe(&first.action)) {
            (here, there) if here == there => {
                format!("`{here}` has types of the same names but other contents {place}")
            }
            (here, there) => format!("this is `{here}`, but it is `{there}` {place}"),
        };
        let hint = "actions of one name are one action: give them the same direction and types, or rename one";
        fail(code::DISAGREEMENT, other.span.unwrap_or_default(), message, hint)
    }

    pub(super) fn graph(&self, imported: &ImportedGraph) -> Graph {
        let id = |label: &ImportedAction| self.action_ids[label.name.as_str()];
        let actions: Vec<ActionId> = imported.actions.iter().map(id).collect();
        let mut edges = vec![Vec::new(); imported.states.len()];
        for (source, edge) in &imported.edges {
            edges[*source as usize].push(Edge { action: actions[edge.action.0], ..edge.clone() });
        }
        for edges in &mut edges {
            edges.sort();
            edges.dedup();
        }
        Graph { states: imported.states.clone(), start: imported.start, edges }
    }
}

fn describe(action: &Action) -> String {
    let direction = action.direction.word();
    let parameters = action.parameters.iter().zip(&action.types);
    let parameters: Vec<String> = parameters.map(|(name, ty)| format!("{name}: {ty}")).collect();
    let result = action.result().map(|ty| format!(" -> {ty}")).unwrap_or_default();
    format!("{direction} {}({}){result}", action.name, parameters.join(", "))
}

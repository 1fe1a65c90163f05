//! Actions: their declarations, and the patterns that name them.

use super::conditions::{condition, conjunction, windows};
use super::context::{Action, Generator};
use super::expressions::{expr, integer, pattern};
use super::tree::Tree;
use super::types::{self, Ty};

impl Action {
    pub fn built_in(name: &str) -> Action {
        Action { name: name.into(), kind: "internal", parameters: vec![], result: None }
    }

    /// Writes `a(arguments)/result`.
    pub fn with_values(&self, mut value: impl FnMut(&Ty) -> Tree) -> Tree {
        let call = self.with_arguments(&mut value);
        match &self.result {
            Some(result) => form!("$/$", call, value(result)),
            None => call,
        }
    }

    pub fn with_arguments(&self, value: impl FnMut(&Ty) -> Tree) -> Tree {
        let arguments: Vec<_> = self.parameters.iter().map(value).collect();
        if arguments.is_empty() {
            return (&self.name).into();
        }
        form!("$($)", &self.name, Tree::List(", ", arguments))
    }
}

/// Declares an action with at most a few hundred labels.
pub fn declare(g: &mut Generator, kind: &'static str) -> Tree {
    let has_results = u32::from(kind == "input");
    let (parameters, result) = one_of! { g;
        6 => (vec![], None),
        2 => (vec![types::small(g)], None),
        13 => (vec![types::listable(g)], None),
        1 => (vec![Ty::Bool, types::wide(g)], None),
        2 * has_results => (vec![], Some(types::listable(g))),
        has_results => (vec![Ty::Bool], Some(types::wide(g))),
        2 * has_results => (vec![types::wide(g)], Some(Ty::Bool)),
    };
    let action = Action { name: g.fresh(kind.trim_end_matches("put")), kind, parameters, result };
    let head = action.with_arguments(|ty| form!("$: $", g.fresh("p"), ty));
    let result = (action.result.as_ref()).map_or(String::new(), |ty| format!(" -> {ty}"));
    g.actions.push(action);
    form!("$ $$;", kind, head, result)
}

/// An action as a behaviour has it. Leaves its binders in scope.
pub fn step(g: &mut Generator) -> Tree {
    let action = one_of! { g;
        10 => g.visible_action(),
        30 => g.rng.choice(&g.favoured).filter(|action| action.kind != "internal")?.clone(),
        3 => Action::built_in("tau"),
        4 * u32::from(!g.scope.is_synchronised) => g.action(|action| action.kind == "internal")?,
    };
    step_on(g, &action)
}

pub fn step_on(g: &mut Generator, action: &Action) -> Tree {
    if g.percent(20) {
        return form!("$$", &action.name, guard(g, vec![], 15));
    }
    let mut binders = vec![];
    let head = action.with_values(|ty| {
        let value = one_of! { g;
            2 => Some("_".into()),
            4 => None,
            2 => Some(form!("($)", expr(g, ty, 1))),
            2 * u32::from(ty.is_integer()) => Some(form!("($)", integer(g, 1))),
        };
        value.unwrap_or_else(|| {
            // A binder is not in scope in the other arguments.
            let name = g.bind(ty);
            binders.extend(g.scope.variables.pop());
            form!("?$", name)
        })
    });
    let (declared, chance) = (g.scope.variables.len(), if binders.is_empty() { 15 } else { 35 });
    g.scope.variables.extend(binders);
    let windows = windows(g, declared);
    form!("$$", head, guard(g, windows, chance))
}

fn guard(g: &mut Generator, mut conditions: Vec<Tree>, chance: u32) -> Tree {
    if g.scope.variables.len() + g.scope.inside.len() > 0 {
        conditions.extend(g.maybe(chance, behaviour_condition));
    }
    conjunction(" [$]", conditions)
}

/// A condition that may look into a machine.
pub fn behaviour_condition(g: &mut Generator) -> Tree {
    g.scoped(|g| {
        g.scope.variables.extend(g.scope.inside.clone());
        condition(g, 1)
    })
}

/// A rule of `translate`.
pub fn rewrite(g: &mut Generator, from: &Action) -> Tree {
    g.scoped(|g| {
        let head = from.with_values(|ty| form!("($)", pattern(g, ty)));
        let guard = guard(g, vec![], 50);
        let to = one_of! { g; 5 => g.visible_action(), 1 => Action::built_in("tau") };
        let image = to.with_values(|ty| {
            one_of! { g;
                1 => "_".into(),
                4 => form!("($)", expr(g, ty, 1)),
                u32::from(ty.is_integer()) * 2 * g.risk => form!("($)", integer(g, 1)),
            }
        });
        form!("$$ => $", head, guard, image)
    })
}

/// A rule's head. Leaves the names that it binds in scope.
pub fn head(g: &mut Generator, action: &Action) -> Tree {
    if g.percent(5) {
        return (&action.name).into();
    }
    action.with_arguments(|ty| pattern(g, ty))
}

/// `call => entry until exits`, where values of the same type mostly share a name.
pub fn replacement(g: &mut Generator, call: &Action, entry: &Action, exits: &[Action]) -> Tree {
    let mut names = vec![];
    let call = call.with_values(|ty| {
        let name = g.fresh("x");
        names.push((ty.clone(), name.clone()));
        name.into()
    });
    let mut sharing = |action: &Action| {
        let mut unused = names.clone();
        action.with_values(|ty| match unused.iter().position(|(named, _)| named == ty) {
            Some(index) if g.percent(70) => unused.remove(index).1.into(),
            _ => "_".into(),
        })
    };
    let entry = sharing(entry);
    let exits = exits.iter().map(sharing).collect();
    form!("$ => $ until $", call, entry, Tree::List(", ", exits))
}

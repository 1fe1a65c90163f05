//! A whole random model.

use super::actions::{self, step};
use super::behaviours::{behaviour, with_arguments};
use super::conditions::condition;
use super::context::{Access, Code, Function, Generator, Machine, Variable};
use super::expressions::stored;
use super::machines;
use super::statements::{self, statements};
use super::tree::Tree;
use super::types::{self, Ty};

/// What expressions take for granted.
const HELPERS: [&str; 4] = [
    "const LIMIT: int = N + 2;",
    "const HUGE = 0x7FFF_FFFF_FFFF_FFFF;",
    "fn short(s: string) -> string = if s.len() > 2 { s[0..2] } else { s };",
    "fn triangle(n: int) -> int = if n <= 0 { 0 } else { n + triangle(n - 1) };",
];

pub fn model(g: &mut Generator, checks: fn(&mut Generator) -> Vec<Tree>) -> Tree {
    let mut parts: Vec<_> =
        (types::DECLARATIONS.into_iter().chain(HELPERS)).map(Tree::from).collect();
    for (kind, count) in [("input", 2..=3), ("output", 1..=2), ("internal", 0..=1)] {
        parts.extend(g.several(count, |g| actions::declare(g, kind)));
    }
    parts.extend(g.several(0..=1, function));
    if g.percent(45) {
        parts.extend(g.several(1..=2, shared_variable));
        parts.extend(g.maybe(30, procedure));
        parts.extend(g.maybe(40, rivals).into_iter().flatten());
    }
    parts.extend(g.several(1..=2, |g| machine(g, "machine", rule_machine)).concat());
    g.scope.is_synchronised = true;
    parts.extend(g.maybe(45, |g| machine(g, "scenario", scenario)).into_iter().flatten());
    parts.extend(g.maybe(35, |g| machine(g, "machine", named_behaviour)).into_iter().flatten());
    g.scope.is_synchronised = false;
    parts.extend(checks(g));
    form!("$\n", Tree::List("\n", parts))
}

fn shared_variable(g: &mut Generator) -> Tree {
    let ty = one_of! { g; 3 => types::scalar(g), 1 => types::storable(g) };
    let name = g.declare("s", &ty, Access::Shared { is_assignable: true });
    if matches!(ty, Ty::Bool | Ty::Color | types::SMALL) && g.percent(30) {
        return form!("var $: $;", name, &ty);
    }
    form!("var $: $ = $;", name, &ty, ty.zero())
}

fn parameters(g: &mut Generator, types: &[Ty]) -> Tree {
    Tree::List(", ", types.iter().map(|ty| form!("$: $", g.bind(ty), ty)).collect())
}

/// Declares a function or, in a machine, perhaps a procedure.
pub fn function(g: &mut Generator) -> Tree {
    if g.scope.code == Code::Rule && g.rng.bool() {
        return procedure(g);
    }
    let result = one_of! { g; 2 => Ty::Int, 1 => Ty::Bool, 1 => types::storable(g) };
    callable(g, Some(result.clone()), |g| {
        g.scope.variables.iter_mut().for_each(|v| v.access = Access::Fixed);
        (g.scope.code, g.scope.result) = (Code::Function, Some(result.clone()));
        if g.rng.bool() {
            return form!("-> $ = $;", &result, stored(g, &result, 2));
        }
        let value = stored(g, &result, 0);
        let name = g.declare("t", &result, Access::Assignable);
        let template = "-> $ { var $: $ = $; $ return $; }";
        form!(template, &result, &name, &result, value, statements(g, 1..=2, 1), &name)
    })
}

fn procedure(g: &mut Generator) -> Tree {
    callable(g, None, |g| {
        g.scope.code = Code::Rule;
        let leaving = g.maybe(30, |g| form!("if $ { return; } ", condition(g, 1)));
        form!("{ $$ }", Tree::List("", Vec::from_iter(leaving)), statements(g, 1..=2, 1))
    })
}

fn callable(
    g: &mut Generator,
    result: Option<Ty>,
    body: impl FnOnce(&mut Generator) -> Tree,
) -> Tree {
    let (name, types) = (g.fresh("f"), g.several(1..=2, types::scalar));
    let text = g.scoped(|g| form!("fn $($) $", &name, parameters(g, &types), body(g)));
    g.scope.functions.push(Function { name, parameters: types, result });
    text
}

/// Declares a machine, and a twin with two mutations.
fn machine(
    g: &mut Generator,
    keyword: &str,
    body: impl Fn(&mut Generator, &mut Machine) -> Tree,
) -> [Tree; 2] {
    let name = g.fresh("M");
    let mut machine = Machine {
        twin: format!("{name}Twin"),
        name,
        parameters: Vec::from_iter(
            g.maybe(30, |g| g.pick([types::SMALL, types::WIDE, Ty::Int, Ty::Bool])),
        ),
        inside: vec![],
    };
    let text = g.scoped(|g| match &machine.parameters[..] {
        [] => form!(" $", body(g, &mut machine)),
        types => form!("($) $", parameters(g, types), body(g, &mut machine)),
    });
    let mutated = text.mutated(&mut g.rng).mutated(&mut g.rng);
    let twin = form!("$ $$", keyword, &machine.twin, mutated);
    let original = form!("$ $$", keyword, &machine.name, text);
    g.machines.push(machine);
    [original, twin]
}

fn rivals(g: &mut Generator) -> Vec<Tree> {
    let actions = g.several(1..=2, Generator::visible_action);
    let texts = g.several(3..=3, |g| machine(g, "machine", |g, _| machines::rival(g, &actions)));
    g.rivals = std::mem::take(&mut g.machines);
    texts.concat()
}

fn rule_machine(g: &mut Generator, machine: &mut Machine) -> Tree {
    let declared = g.scope.variables.len();
    let body = machines::body(g);
    let from_outside =
        |v: &Variable| Variable::fixed(format!("{}.{}", machine.name, v.name), v.ty.clone());
    machine.inside = g.scope.variables[declared..].iter().map(from_outside).collect();
    body
}

fn scenario(g: &mut Generator, _: &mut Machine) -> Tree {
    for variable in &mut g.scope.variables {
        if let Access::Shared { is_assignable } = &mut variable.access {
            *is_assignable = false;
        }
    }
    g.scope.code = Code::Scenario;
    g.scope.instances = usize::from(g.percent(20));
    let before = g.maybe(50, |g| statements(g, 1..=1, 1));
    let parts = before.into_iter().chain([statements::step(g), statements(g, 2..=4, 2)]);
    form!("{\n  $\n}", Tree::List("\n  ", parts.collect()))
}

/// Most name themselves, and some their twin too, in tail position.
fn named_behaviour(g: &mut Generator, machine: &mut Machine) -> Tree {
    g.scope.instances = usize::from(g.percent(20));
    if g.percent(30) {
        return form!("= $;", behaviour(g, 2));
    }
    let first = step(g);
    let [again, twin] = [&machine.name, &machine.twin]
        .map(|name| with_arguments(g, name.into(), &machine.parameters));
    let (middle, other) = (behaviour(g, 1), behaviour(g, 1));
    let rest = one_of! { g;
        1 => form!("($; $)?", middle.clone(), again.clone()),
        2 => form!("(($; $) | $)", middle.clone(), again.clone(), other.clone()),
        1 => form!("(($; $) | ($; $))?", middle.clone(), again.clone(), other.clone(), twin.clone()),
    };
    form!("= $; $;", first, rest)
}

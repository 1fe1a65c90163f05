//! Random statements, for functions, rules and scenarios.

use std::ops::RangeInclusive;

use super::actions;
use super::behaviours::behaviour;
use super::conditions::{condition, conjunction, likely, member, windows};
use super::context::{Access, Code, Generator, Variable};
use super::expressions::{
    call, expr, integer, near, number, other_than, part_of, refutable, stored,
};
use super::tree::{Sort, Tree};
use super::types::{self, Ty};

/// Leaves what they declare in scope.
pub fn statements(g: &mut Generator, count: RangeInclusive<usize>, depth: u32) -> Tree {
    Tree::List(" ", g.several(count, |g| statement(g, depth))).sorted(Sort::Statements)
}

fn block(g: &mut Generator, depth: u32) -> Tree {
    g.scoped(|g| statements(g, 1..=2, depth))
}

fn statement(g: &mut Generator, depth: u32) -> Tree {
    let only_in = |codes: &[Code]| u32::from(codes.contains(&g.scope.code));
    let (in_rule, in_scenario) = (only_in(&[Code::Rule]), only_in(&[Code::Scenario]));
    let may_branch = 1 - only_in(&[Code::Function]);
    let tree = one_of! { g;
        30 => change(g)?.sorted(Sort::Dispensable),
        3 => declaration(g),
        10 => control(g, depth.checked_sub(1)?),
        3 * g.risk + in_scenario => form!(g.pick(["assert $;", "assert $, \"no\";"]), likely(g)),
        may_branch => form!("require $;", likely(g)),
        4 * may_branch => {
            let ty = g.maybe(60, types::listable);
            choice(g, ty)
        },
        (3 + 5 * in_scenario) * may_branch => {
            let inner = depth.checked_sub(1)?;
            form!("either { $ } or { $ }", block(g, inner), block(g, inner))
        },
        4 * in_rule => form!("$;", call(g, 1, |function| function.result.is_none())?),
        in_rule => form!("cover \"$\";", g.fresh("REQ-")),
        in_rule => form!("goto $;", g.rng.choice(&g.scope.locations)?),
        35 * in_scenario => step(g),
        8 * in_scenario => form!("do $;", behaviour(g, 1)),
    };
    tree.sorted(Sort::Statements)
}

/// A `do` of one action, whose binders stay in scope.
pub fn step(g: &mut Generator) -> Tree {
    form!("do $;", actions::step(g))
}

fn declaration(g: &mut Generator) -> Tree {
    let ty = types::storable(g);
    let (value, name) = one_of! { g;
        2 => (integer(g, 2), form!("let $", g.bind(&Ty::Int))),
        2 => (stored(g, &ty, 1), form!("let $: $", g.bind(&ty), &ty)),
        2 => (stored(g, &ty, 1), form!("var $: $", g.declare("t", &ty, Access::Assignable), &ty)),
        1 => (
            form!("($, $)", integer(g, 1), condition(g, 0)),
            form!("let ($, $)", g.bind(&Ty::Int), g.bind(&Ty::Bool)),
        ),
    };
    form!("$ = $;", name, value)
}

/// A `choose`, from a type if one is given.
pub fn choice(g: &mut Generator, ty: Option<Ty>) -> Tree {
    let declared = g.scope.variables.len();
    let source = match ty {
        Some(ty) => form!("$: $", g.bind(&ty), &ty),
        None => member(g, false),
    };
    let mut guards = windows(g, declared);
    if g.scope.code != Code::Function {
        guards.extend(g.maybe(25, |g| condition(g, 1)));
    }
    form!("choose $$;", source, conjunction(" where $", guards))
}

fn control(g: &mut Generator, depth: u32) -> Tree {
    one_of! { g;
        4 => form!("if $ { $ }", condition(g, 1), block(g, depth)),
        4 => form!("if $ { $ } else { $ }", condition(g, 1), block(g, depth), block(g, depth)),
        3 => {
            let subject = g.variable(|variable| variable.ty != Ty::Bool)?;
            let (pattern, matched) =
                g.scoped(|g| Some((refutable(g, &subject.ty)?, block(g, depth))))?;
            let template = g.pick([
                "match $ { $ => { $ } _ => { $ } }",
                "if $ is $ { $ } else { $ }",
            ]);
            form!(template, subject.name, pattern, matched, block(g, depth))
        },
        4 => g.scoped(|g| form!("for $ { $ }", member(g, true), block(g, depth))),
        1 => g.scoped(|g| {
            let (rounds, i) = (integer(g, 0), g.bind(&Ty::Int));
            let template = "var $: int = 0; while $ < min($, 2) { $ $ += 1; }";
            form!(template, &i, &i, rounds, block(g, depth), &i)
        }),
        3 * u32::from(g.scope.code == Code::Scenario) => {
            g.scoped(|g| form!("while $ { $ $ }", condition(g, 0), step(g), block(g, depth)))
        },
        2 => {
            let result = g.scope.result.clone()?;
            form!("if $ { return $; }", condition(g, 1), stored(g, &result, 1))
        },
    }
}

/// Stores something made of the last wide integer in scope, so that states become symbolic.
pub fn intake(g: &mut Generator) -> Option<Tree> {
    let place = g.variable(|variable| variable.is_assignable() && variable.ty.is_open())?;
    let is_source =
        |v: &&Variable| v.access == Access::Fixed && v.ty.is_integer() && v.ty.is_open();
    let source = g.scope.variables.iter().rfind(is_source)?.clone();
    g.scoped(|g| {
        g.scope.variables = vec![source.clone()];
        let mut attempts = (0..5).map(|_| change_of(g, &place));
        attempts.find(|change| change.to_string().contains(&source.name))
    })
}

pub fn change(g: &mut Generator) -> Option<Tree> {
    let place = g.variable(Variable::is_assignable)?;
    Some(change_of(g, &place))
}

/// Assigns a variable or a part of one, or changes a collection.
fn change_of(g: &mut Generator, place: &Variable) -> Tree {
    let (name, ty) = (&place.name, &place.ty);
    one_of! { g;
        4 => form!("$ = $;", name, other_than(g, place, 1)?),
        if ty.indexing().is_some_and(|(_, part)| part.element().is_some()) { 30 } else { 4 } => {
            let (part, is_there) = part_of(g, place)?;
            form!("if $ { $ }", is_there, change_of(g, &part))
        },
        if ty.is_integer() { 3 } else { 20 } => match ty {
            Ty::Int | Ty::Range(..) => count(g, place),
            Ty::Array(element) => {
                let index = form!("$ % $", integer(g, 1), 2 + g.risk as i64);
                form!("$[$] = $;", name, index, stored(g, element, 1))
            }
            Ty::Seq(element, _) => change_sequence(g, place, element),
            Ty::Set(element, _) => change_keyed(g, place, element, None),
            Ty::Map(key, value, _) => change_keyed(g, place, key, Some(value)),
            _ => None?,
        },
    }
}

fn count(g: &mut Generator, place: &Variable) -> Tree {
    let name = &place.name;
    let end = match place.ty {
        _ if place.access == Access::Bounded => {
            return form!("$ += $;", name, expr(g, &types::SMALL, 0));
        }
        Ty::Range(_, end) if g.scope.is_roomy || end < 9 => end,
        _ => g.rng.i64(3..7),
    };
    let amount = one_of! { g; 1 => number(g, 1, 3), 1 => integer(g, 0) };
    let sign = g.pick(["+", "+", "-"]);
    let fits = form!("$ $ $ in 0..$", name, sign, amount.clone(), end);
    let change = form!("$ $= $;", name, sign, amount);
    if g.scope.code != Code::Function && g.percent(25) {
        form!("require $; $", fits, change)
    } else {
        form!("if $ { $ }", fits, change)
    }
}

fn change_sequence(g: &mut Generator, place: &Variable, element: &Ty) -> Tree {
    let (name, index) = (&place.name, integer(g, 0));
    let at_index = |g: &mut Generator, change: Tree| match g.risk == 1 && g.percent(30) {
        true => change,
        false => form!("if $ in 0..$.len() { $ }", index.clone(), name, change),
    };
    let item = stored(g, element, 1);
    let item = || item.clone();
    one_of! { g;
        8 => growing(g, place, form!("$.push($);", name, item())),
        1 => growing(g, place, form!("$ += [$];", name, item())),
        2 => {
            let position = form!("$ % ($.len() + 1)", index.clone(), name);
            growing(g, place, form!("$.insert($, $);", name, position, item()))
        },
        2 => form!("if !$.is_empty() { $.remove(0); }", name, name),
        2 => at_index(g, form!("$.remove($);", name, index.clone())),
        2 => at_index(g, form!("$[$] = $;", name, index.clone(), item())),
        1 => form!("$.clear();", name),
    }
}

fn change_keyed(g: &mut Generator, place: &Variable, key: &Ty, value: Option<&Ty>) -> Tree {
    let (name, key) = (&place.name, stored(g, key, 1));
    one_of! { g;
        8 => {
            let insert = match value {
                Some(value) => form!("$[$] = $;", name, key.clone(), stored(g, value, 1)),
                None => form!("$.insert($);", name, key.clone()),
            };
            growing(g, place, insert)
        },
        3 => form!("$.remove($);", name, key.clone()),
        2 * u32::from(value.is_none()) => {
            let change = form!("$ $= {$};", name, g.pick(["+", "-"]), key.clone());
            growing(g, place, change)
        },
        1 => form!("$.clear();", name),
    }
}

/// Guards a statement that adds an element, unless a bound or a fault will stop the growth.
fn growing(g: &mut Generator, place: &Variable, statement: Tree) -> Tree {
    let (Ty::Seq(_, capacity) | Ty::Set(_, capacity) | Ty::Map(_, _, capacity)) = place.ty else {
        unreachable!("only collections grow")
    };
    if place.access == Access::Bounded || capacity.is_some() && g.risk == 1 && g.percent(50) {
        return statement;
    }
    let most = capacity.unwrap_or(2) as i64;
    form!("if $.len() < $ { $ }", &place.name, near(most, 1, 3), statement)
}

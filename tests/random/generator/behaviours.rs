//! Random behaviours. Each is an atom or in parentheses, so it can stand as any operand.

use super::actions::{self, behaviour_condition, step, step_on};
use super::conditions::window;
use super::context::{Action, Generator, Machine};
use super::expressions::arguments;
use super::tree::{Sort, Tree};
use super::types::{self, Ty};

pub fn behaviour(g: &mut Generator, depth: u32) -> Tree {
    let tree = one_of! { g;
        8 => g.scoped(|g| form!("($)", step(g))),
        4 => instance(g)?,
        1 => wildcard(g),
        1 => test(g)?,
        24 => regular(g, depth.checked_sub(1)?),
        12 => operator(g, depth.checked_sub(1)?),
    };
    tree.sorted(Sort::Behaviour)
}

/// A use of a declared machine, if the scope allows another.
pub fn instance(g: &mut Generator) -> Option<Tree> {
    let machine = g.rng.choice(&g.machines)?.clone();
    g.scope.instances = g.scope.instances.checked_sub(1)?;
    Some(use_of(g, &machine))
}

/// A mutation turns it into a use of the machine's twin.
pub fn use_of(g: &mut Generator, machine: &Machine) -> Tree {
    let name = Tree::Word(machine.name.clone(), vec![machine.twin.clone()]);
    with_arguments(g, name, &machine.parameters).sorted(Sort::Behaviour)
}

pub fn with_arguments(g: &mut Generator, name: Tree, parameters: &[Ty]) -> Tree {
    match parameters {
        [] => name,
        _ => form!("$($)", name, g.starting(|g| arguments(g, parameters, 1))),
    }
}

fn wildcard(g: &mut Generator) -> Tree {
    let excluded = |g: &mut Generator| {
        let action = g.visible_action();
        g.scoped(|g| step_on(g, &action))
    };
    one_of! { g;
        2 => form!("($)", g.word(&["_", "..."])),
        1 => form!("(!$)", g.visible_action().name),
        2 => form!("(!($))", Tree::List(" | ", g.several(1..=2, excluded))),
    }
}

/// `[c]`, if there is anything to read.
fn test(g: &mut Generator) -> Option<Tree> {
    let can_read = g.scope.variables.len() + g.scope.inside.len() > 0;
    can_read.then(|| form!("[$]", behaviour_condition(g)))
}

fn regular(g: &mut Generator, depth: u32) -> Tree {
    one_of! { g;
        10 => sequence(g, depth),
        4 => form!("($)", Tree::List(" | ", g.several(2..=3, |g| behaviour(g, depth)))),
        1 => form!("($)", Tree::List(" & ", g.several(2..=3, |g| behaviour(g, 0)))),
        5 => {
            let counts = ["*", "*", "*", "*", "+", "?", "{0}", "{2}", "{2,}", "{0,2}", "{1,3}"];
            let count = g.word(&counts);
            form!("($$)", behaviour(g, depth), count)
        },
    }
}

/// The binders of its actions reach the operands after them.
pub fn sequence(g: &mut Generator, depth: u32) -> Tree {
    let operand = |g: &mut Generator| one_of! { g; 3 => step(g), 2 => behaviour(g, depth) };
    let separator = if g.percent(12) { " -> " } else { "; " };
    let operands = g.declaring(|g| g.several(2..=4, operand));
    form!("($)", Tree::List(separator, operands)).sorted(Sort::Behaviour)
}

/// What a search may look for: some steps, with anything before and between them.
pub fn purpose(g: &mut Generator) -> Tree {
    let gap = |g: &mut Generator| {
        one_of! { g;
            6 => "...".into(),
            1 => form!("$*", wildcard(g)),
            1 => g.word(&["_", "_{2}", "_{1,3}"]),
        }
    };
    let inspects = u32::from(!g.scope.inside.is_empty());
    let goal = |g: &mut Generator| {
        one_of! { g;
            8 => step(g),
            1 => behaviour(g, 1),
            1 + 6 * inspects => form!("_; $", test(g)?),
        }
    };
    let stages = g.declaring(|g| g.several(1..=3, |g| form!("$; $", gap(g), goal(g))));
    form!("($)", Tree::List("; ", stages)).sorted(Sort::Behaviour)
}

fn operator(g: &mut Generator, depth: u32) -> Tree {
    one_of! { g;
        5 => parallel(g, |g| behaviour(g, depth)),
        2 => indexed(g, depth),
        2 => with_every_value(g, depth),
        7 => {
            let operand = behaviour(g, depth);
            adapted(g, operand)
        },
    }
}

pub fn parallel(g: &mut Generator, operand: impl Fn(&mut Generator) -> Tree) -> Tree {
    let operator = g.pick([" ||| ", " ||| ", " |?| ", " |?| ", " || "]);
    let was_synchronised = g.scope.is_synchronised;
    g.scope.is_synchronised |= operator != " ||| ";
    let most = if g.percent(10) { 3 } else { 2 };
    let operands = g.several(2..=most, operand);
    g.scope.is_synchronised = was_synchronised;
    form!("($)", Tree::List(operator, operands)).sorted(Sort::Behaviour)
}

/// Rivals that step together, grouped in any way and under any operator.
pub fn crowd(g: &mut Generator, size: usize) -> Option<Tree> {
    let rival = g.rng.choice(&g.rivals)?.clone();
    g.scope.is_synchronised = true;
    let tree = if size == 1 {
        use_of(g, &rival)
    } else {
        let (left, operator) = (g.rng.usize(1..size), g.pick(["||", "||", "|?|"]));
        form!("($ $ $)", crowd(g, left)?, operator, crowd(g, size - left)?)
    };
    let tree = one_of! { g;
        12 => tree.clone(),
        3 => adapted(g, tree.clone()),
        1 => form!("($*)", tree.clone()),
    };
    Some(tree.sorted(Sort::Behaviour))
}

fn indexed(g: &mut Generator, depth: u32) -> Tree {
    let operator = g.pick([";", "|", "|", "&", "|||", "||", "|?|"]);
    let (elements, ty) = one_of! { g;
        4 => (g.word(&["0..2", "1..=2", "[3, 1]", "1..2"]), Ty::Int),
        1 => ("Color".into(), Ty::Color),
        // The language leaves open what the signature is over no elements.
        u32::from(!g.scope.is_synchronised) => ("0..0".into(), Ty::Int),
    };
    g.scoped(|g| {
        g.scope.is_synchronised = true;
        g.scope.instances = 0;
        let index = g.bind(&ty);
        form!("($ for $ in $: $)", operator, index, elements, behaviour(g, depth.min(1)))
    })
}

fn with_every_value(g: &mut Generator, depth: u32) -> Tree {
    let ty = types::listable(g);
    g.declaring(|g| {
        let name = g.bind(&ty);
        let limit = window(g, &name, &ty).map_or(Tree::nothing(), |limit| form!("[$]; ", limit));
        form!("(let $: $ in $$)", name, &ty, limit, behaviour(g, depth))
    })
}

/// An operator that changes what the operand shows.
pub fn adapted(g: &mut Generator, operand: Tree) -> Tree {
    let operand = || operand.clone();
    let tree = one_of! { g;
        3 => form!("(hide $ in $)", names(one_or_two_actions(g)), operand()),
        3 => {
            let actions = one_or_two_actions(g);
            let patterns = g.several(1..=3, |g| {
                let action = &actions[g.rng.usize(..actions.len())];
                g.scoped(|g| step_on(g, action))
            });
            form!("(bind $ in $)", Tree::List(", ", patterns), operand())
        },
        4 => {
            let mut sources = one_or_two_actions(g);
            sources.extend(g.action(|action| action.kind == "internal").filter(|_| g.rng.bool()));
            let rules = sources.iter().map(|from| actions::rewrite(g, from)).collect();
            form!("(translate ($) { $ })", operand(), Tree::List(", ", rules))
        },
        2 => form!("quiescent($)", operand()),
        3 => substitution(g, operand()),
        2 => refinement(g, &operand())?,
    };
    tree.sorted(Sort::Behaviour)
}

/// Only where nothing looks into a machine, which would be on the other side of the `~>`.
pub fn refinement(g: &mut Generator, operand: &Tree) -> Option<Tree> {
    let [spec, system] = with_variant(g, operand.clone());
    (g.scope.inside.is_empty()).then(|| form!("($ ~> $)", spec, system).sorted(Sort::Behaviour))
}

/// A behaviour and, mostly, a mutation of it, in either order.
pub fn with_variant(g: &mut Generator, original: Tree) -> [Tree; 2] {
    let mutations = g.pick([0, 1, 1, 1, 1, 1, 2, 2]);
    let variant = (0..mutations).fold(original.clone(), |tree, _| tree.mutated(&mut g.rng));
    let mut both = [original, variant];
    g.rng.shuffle(&mut both);
    both
}

fn substitution(g: &mut Generator, caller: Tree) -> Tree {
    let (call, entry, exits) = (g.visible_action(), g.visible_action(), one_or_two_actions(g));
    let callee = one_of! { g;
        1 => instance(g)?,
        3 => g.declaring(|g| {
            let (first, middle) = (step_on(g, &entry), behaviour(g, 0));
            form!("($; $?; $)*", first, middle, step_on(g, &exits[0]))
        }),
    };
    let caller = one_of! { g;
        1 => caller.clone(),
        1 => g.declaring(|g| form!("$; $", step_on(g, &call), caller.clone())),
    };
    let rule = actions::replacement(g, &call, &entry, &exits);
    form!("(substitute ($) with ($) { $ })", caller, callee, rule)
}

fn one_or_two_actions(g: &mut Generator) -> Vec<Action> {
    let mut actions = g.several(1..=2, Generator::visible_action);
    actions.dedup();
    actions
}

fn names(actions: Vec<Action>) -> Tree {
    Tree::List(", ", actions.into_iter().map(|a| a.name.into()).collect())
}

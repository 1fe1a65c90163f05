//! Random checks, shaped so that about half of them hold.

use super::behaviours::{
    adapted, behaviour, crowd, instance, parallel, purpose, refinement, sequence, use_of,
    with_variant,
};
use super::context::Generator;
use super::tree::{Sort, Tree};

pub fn check(g: &mut Generator) -> Tree {
    let property = g.scoped(|g| {
        g.scope.instances = 2;
        one_of! { g;
            6 => form!("$($)", g.pick(["safe", "safe", "deadlock_free", "can_finish"]), system(g)),
            6 => search(g),
            2 => inspection(g)?,
            3 => {
                let system = system(g);
                form!("safe($)", refinement(g, &system)?)
            },
            9 => comparison(g),
        }
    });
    let negation = if g.percent(10) { "!" } else { "" };
    form!("check $: $$;", g.fresh("c"), negation, property)
}

/// What a user might put under test.
fn system(g: &mut Generator) -> Tree {
    let part = |g: &mut Generator| one_of! { g; 3 => instance(g)?, 1 => behaviour(g, 1) };
    let tree = one_of! { g;
        6 => instance(g)?,
        4 => parallel(g, part),
        20 => crowd(g, 3)?,
        5 => {
            let operand = part(g);
            adapted(g, operand)
        },
        2 => form!("($; $)", part(g), part(g)),
        2 => form!("($*)", sequence(g, 1)),
        3 => behaviour(g, 2),
    };
    tree.sorted(Sort::Behaviour)
}

fn search(g: &mut Generator) -> Tree {
    g.scope.is_synchronised = true;
    let system = system(g);
    g.scope.instances = 0;
    let purpose = purpose(g);
    one_of! { g;
        3 => form!("$($, $)", g.pick(["never", "possible"]), system.clone(), purpose.clone()),
        2 => form!("$($ || $)", g.pick(["empty", "nonempty"]), system.clone(), purpose.clone()),
        1 => form!("$($)", g.pick(["empty", "nonempty"]), system.clone()),
    }
}

/// A search whose purpose looks into a rule machine.
fn inspection(g: &mut Generator) -> Option<Tree> {
    let machine = g.rng.choice(&g.machines).filter(|m| !m.inside.is_empty())?.clone();
    (g.scope.instances, g.scope.is_synchronised) = (0, true);
    let only_use = use_of(g, &machine);
    g.scope.inside = machine.inside;
    let system = one_of! { g;
        4 => only_use.clone(),
        1 => form!("($; $)", behaviour(g, 0), only_use.clone()),
        1 => form!("($; $)", only_use.clone(), behaviour(g, 1)),
        1 => form!("($ ||| $)", only_use.clone(), behaviour(g, 1)),
        1 => form!("($*)", only_use.clone()),
        1 => adapted(g, only_use.clone()),
    };
    Some(form!("$($, $)", g.pick(["never", "possible"]), system, purpose(g)))
}

fn comparison(g: &mut Generator) -> Tree {
    let property = g.pick(["conforms", "conforms", "includes", "equivalent", "bisimilar"]);
    let [left, right] = one_of! { g;
        10 => {
            let system = system(g);
            with_variant(g, system)
        },
        2 => {
            let operand = instance(g)?;
            let mut both = [adapted(g, operand.clone()), operand];
            g.rng.shuffle(&mut both);
            both
        },
        2 => law(g),
    };
    form!("$($, $)", property, left, right)
}

/// Two behaviours that are alike by some of the relations.
fn law(g: &mut Generator) -> [Tree; 2] {
    let operands = [(); 3].map(|()| behaviour(g, 1));
    let sides = g.pick([
        ["(0; (1 | 2))", "((0; 1) | (0; 2))"],
        ["((0 | 1); 2)", "((0; 2) | (1; 2))"],
        ["(0 ||| 1)", "(1 ||| 0)"],
        ["(0 & 1)", "(0 ||| 1)"],
        ["(0; tau; 1)", "(0; 1)"],
        ["((0; 1)*; 0)", "(0; (1; 0)*)"],
        ["(0 | 1)", "0"],
    ]);
    sides.map(|side| {
        let used = side.chars().filter_map(|c| Some(operands[c.to_digit(3)? as usize].clone()));
        Tree::fill(&side.replace(['0', '1', '2'], "$"), used.collect()).sorted(Sort::Behaviour)
    })
}

/// The checks named `law_…` must hold. The others are about three similar systems.
pub fn laws(g: &mut Generator) -> Vec<Tree> {
    let [a, b, c] = g.scoped(|g| {
        (g.scope.instances, g.scope.is_synchronised) = (2, true);
        [(); 3].map(|()| form!("($)", behaviour(g, 1)))
    });
    let operator = g.pick([";", "|", "||", "|?|", "|||"]);
    let associative = format!(
        "check law_associative: equivalent(($ {operator} $) {operator} $, $ {operator} ($ {operator} $));"
    );
    let operator = g.pick(["&", "|", "||", "|?|", "|||"]);
    let commutative = format!("check law_commutative: equivalent($ {operator} $, $ {operator} $);");
    let first = g.scoped(|g| {
        g.scope.instances = 1;
        system(g)
    });
    let [first, second] = with_variant(g, first);
    let [_, third] = with_variant(g, second.clone());
    let refines = |name: &str, spec: &Tree, implementation: &Tree| {
        form!("check $: safe(($) ~> ($));", name, spec.clone(), implementation.clone())
    };
    vec![
        Tree::fill(&associative, [&a, &b, &c, &a, &b, &c].map(Tree::clone).into()),
        Tree::fill(&commutative, [&a, &b, &b, &a].map(Tree::clone).into()),
        form!("check is_safe: safe($);", first.clone()),
        refines("reflexive", &first, &first),
        refines("first_second", &first, &second),
        refines("second_third", &second, &third),
        refines("first_third", &first, &third),
    ]
}

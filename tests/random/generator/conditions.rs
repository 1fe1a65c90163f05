//! Random boolean expressions, and the guards that keep a model small.

use super::context::{Generator, Variable};
use super::expressions::{
    expr, indirect, integer, near, number, other_than, part_of, pattern, refutable,
};
use super::tree::{Sort, Tree};
use super::types::{SMALL, Ty, WIDE};

const BOOL: Sort = Sort::Value(Ty::Bool);

pub fn condition(g: &mut Generator, depth: u32) -> Tree {
    condition_of(g, depth, true)
}

/// An inspection may hold values of `bool` again, so the innermost must do without.
pub fn truth_value(g: &mut Generator, depth: u32) -> Tree {
    condition_of(g, depth, depth > 0)
}

fn condition_of(g: &mut Generator, depth: u32, may_inspect: bool) -> Tree {
    let tree = one_of! { g;
        12 => comparison(g, depth)?,
        4 => form!("$$", g.word(&["", "!"]), g.name_of(|ty| *ty == Ty::Bool)?),
        8 => {
            let variable = g.variable(|v| may_inspect && !v.ty.is_integer() && v.ty != Ty::Bool)?;
            inspection(g, &variable, depth)
        },
        1 => g.word(&["true", "false"]),
        2 * g.risk => form!("(2 / $ > 0)", g.name_of(Ty::is_integer)?),
        6 => compound(g, depth.checked_sub(1)?),
    };
    tree.sorted(BOOL)
}

/// A condition that holds in most states, those at the start above all.
pub fn likely(g: &mut Generator) -> Tree {
    let tree = one_of! { g;
        6 => form!("($ != $)", g.name_of(Ty::is_integer)?, number(g, 2, 6)),
        3 => form!("($ + $ < $)", g.name_of(Ty::is_integer)?, integer(g, 0), near(7, 0, 9)),
        3 => {
            let collection = g.name_of(|ty| matches!(ty, Ty::Seq(..) | Ty::Set(..) | Ty::Map(..)))?;
            form!("($.len() == 2 ==> $)", collection, condition(g, 1))
        },
        6 => {
            let later = g.rng.choice(g.scope.locations.get(1..)?)?.clone();
            form!("(at($) ==> $)", later, condition(g, 1))
        },
        1 => form!("($ || $)", condition(g, 1), condition(g, 1)),
    };
    tree.sorted(BOOL)
}

/// All the conditions; nothing at all, not even the template, if there are none.
pub fn conjunction(template: &str, conditions: Vec<Tree>) -> Tree {
    if conditions.is_empty() {
        return Tree::nothing();
    }
    Tree::List("", vec![form!(template, Tree::List(" && ", conditions))])
}

fn relation(g: &mut Generator) -> Tree {
    g.word(&["<", "<=", ">", ">=", "==", "!=", "!="])
}

fn comparison(g: &mut Generator, depth: u32) -> Option<Tree> {
    let name = g.name_of(Ty::is_integer)?;
    let other =
        |g: &mut Generator, depth| Some(integer(g, depth)).filter(|e| e.to_string() != name);
    Some(one_of! { g;
        6 => form!("($ $ $)", &name, relation(g), number(g, -3, 66)),
        8 => form!("($ $ $)", other(g, depth)?, relation(g), &name),
        5 => form!("($ - $ $ $)", &name, other(g, 0)?, relation(g), number(g, -3, 4)),
        2 => form!("($ + $ $ $)", &name, integer(g, depth), relation(g), number(g, 2, 9)),
        2 => form!("($ % $ == $)", &name, g.word(&["2", "3"]), g.word(&["0", "1"])),
        1 => form!("($ in $..$)", &name, number(g, 0, 3), integer(g, 0)),
        1 => form!("($ in {$, $})", &name, number(g, 0, 9), integer(g, 0)),
        1 => form!("($ $ $)", expr(g, &Ty::Real, depth), relation(g), &name),
    })
}

/// A test of a variable, or of a part of it.
fn inspection(g: &mut Generator, variable: &Variable, depth: u32) -> Tree {
    let (name, ty, inner) = (&variable.name, &variable.ty, depth.saturating_sub(1));
    one_of! { g;
        2 => form!("($ $ $)", name, g.word(&["==", "!="]), other_than(g, variable, inner)?),
        4 => {
            let (part, is_there) = part_of(g, variable)?;
            form!("($ $ $)", is_there, g.word(&["&&", "==>"]), inspection(g, &part, inner))
        },
        3 => g.scoped(|g| {
            let pattern = refutable(g, ty)?;
            let further = g.maybe(70 * depth, |g| condition(g, inner));
            Some(form!("($ is $$)", name, pattern, conjunction(" && $", Vec::from_iter(further))))
        })?,
        6 => match ty {
            Ty::Real | Ty::Color => form!("($ $ $)", name, relation(g), expr(g, ty, inner)),
            Ty::String => text_test(g, name, inner),
            _ => collection_test(g, name, ty, inner)?,
        },
    }
}

fn text_test(g: &mut Generator, name: &str, depth: u32) -> Tree {
    one_of! { g;
        3 => {
            let method = g.word(&["contains", "starts_with", "ends_with"]);
            form!("$.$($)", name, method, expr(g, &Ty::String, depth))
        },
        1 => form!("$.matches(\"$\")", name, g.word(&["a*", "[ab]+", "a|.b", "[^a]?"])),
    }
}

fn collection_test(g: &mut Generator, name: &str, ty: &Ty, depth: u32) -> Option<Tree> {
    let member = match ty {
        Ty::Map(key, ..) => *key.clone(),
        _ => ty.element()?,
    };
    Some(one_of! { g;
        4 => form!("($ in $)", expr(g, &member, depth), name),
        1 => form!("($.len() $ 1)", name, relation(g)),
        3 => match ty {
            Ty::Set(..) if g.rng.bool() => form!("($ <= $)", name, expr(g, ty, depth)),
            Ty::Set(..) => form!("(($ + $).len() == 2)", name, expr(g, ty, depth)),
            Ty::Seq(..) => form!("$$.is_empty()", g.word(&["", "!"]), name),
            Ty::Map(..) if g.rng.bool() => form!("($ in $.keys())", expr(g, &member, depth), name),
            Ty::Map(_, value, _) => form!("($ in $.values())", expr(g, value, depth), name),
            _ => None?,
        },
    })
}

fn compound(g: &mut Generator, depth: u32) -> Tree {
    one_of! { g;
        5 => {
            let operator = g.word(&["&&", "||", "||", "==>", "=="]);
            form!("($ $ $)", condition(g, depth), operator, condition(g, depth))
        },
        1 => form!("(!$)", condition(g, depth)),
        2 => g.scoped(|g| {
            let clauses = clauses(g, depth);
            form!("$($ $)", g.word(&["all", "any"]), condition(g, depth), clauses)
        }),
        2 => indirect(g, &Ty::Bool, depth),
    }
}

/// `for x in c`, perhaps with more clauses. Declares the names that they bind.
pub fn clauses(g: &mut Generator, depth: u32) -> Tree {
    let first = form!("for $", member(g, false));
    let further = g.maybe(40, |g| {
        one_of! { g;
            3 => form!(" if $", condition(g, depth)),
            1 => form!(" for $", member(g, false)),
        }
    });
    form!("$$", first, Tree::List("", Vec::from_iter(further)))
}

/// `pattern in collection`. Declares the names that it binds.
pub fn member(g: &mut Generator, is_ordered: bool) -> Tree {
    if g.percent(35)
        && let Some(indexes) = indexes(g, is_ordered)
    {
        return indexes;
    }
    let (source, element) = one_of! { g;
        12 => {
            let is_listed = |ty: &Ty| !is_ordered || matches!(ty, Ty::Seq(..) | Ty::Array(_));
            let collection = g.variable(|v| v.ty.element().is_some() && is_listed(&v.ty))?;
            (collection.name.into(), collection.ty.element()?)
        },
        1 => (g.word(&["0..2", "1..=2", "0..N"]), Ty::Int),
        1 => (form!("0..($ % 3)", integer(g, 0)), Ty::Int),
        1 => g.pick([("Color".into(), Ty::Color), ("Small".into(), SMALL)]),
        1 => (form!("[$, $]", integer(g, 0), integer(g, 0)), Ty::Int),
    };
    form!("$ in $", pattern(g, &element), source)
}

/// `i in 0..xs.len()` or `k in m.keys()`. Declares the name, and what it indexes.
fn indexes(g: &mut Generator, is_ordered: bool) -> Option<Tree> {
    let is_fit = |ty: &Ty| ty.indexing().is_some() && !(is_ordered && matches!(ty, Ty::Map(..)));
    let whole = g.variable(|variable| is_fit(&variable.ty))?;
    let index = g.bind(&whole.ty.indexing()?.0);
    g.scope.variables.extend(whole.at(&index));
    Some(form!("$ in $", index, whole.indexes()))
}

/// Guards that leave few values to the variables declared since there were `declared` of them.
/// One that is left free is from then on an `int`, which is cut down before it is stored.
pub fn windows(g: &mut Generator, declared: usize) -> Vec<Tree> {
    let mut guards = vec![];
    for index in declared..g.scope.variables.len() {
        let variable = g.scope.variables[index].clone();
        if g.scope.is_roomy && g.percent(60) {
            continue;
        }
        if variable.ty.is_wide() && !variable.is_assignable() && g.percent(20) {
            g.scope.variables[index].ty = Ty::Int;
        } else {
            guards.extend(window(g, &variable.name, &variable.ty));
        }
    }
    guards
}

/// A guard that leaves few values, for a type that has many.
pub fn window(g: &mut Generator, name: &str, ty: &Ty) -> Option<Tree> {
    let item = g.fresh("x");
    let tree = match ty {
        Ty::Range(start, end) if ty.is_wide() => {
            let least = g.rng.i64((*start).max(-1)..=2);
            let most = near(least + g.rng.i64(1..=3), 0, 9);
            one_of! { g;
                5 => form!("($ <= $ && $ <= $)", least, name, name, most.clone()),
                3 => form!("($ in $..=$)", name, least, most.clone()),
                2 => form!("(2 * $ < $)", name, near(start + 7, 0, 9)),
                1 => form!("($ $ $)", name, g.word(&[">", ">="]), end - 3),
                1 => form!("($ % 32 == 1)", name),
            }
        }
        Ty::Packet => window(g, &format!("{name}.seq"), &WIDE)?,
        Ty::Msg => form!("($ is Data($) ==> $)", name, &item, window(g, &item, &WIDE)?),
        Ty::Option(some) => form!("($ is Some($) ==> $)", name, &item, window(g, &item, some)?),
        _ => form!("all($ for $ in $)", window(g, &item, &ty.element()?)?, &item, name),
    };
    Some(tree.sorted(BOOL))
}

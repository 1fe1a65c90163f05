//! Random expressions and patterns. Those of a compound type need that type to be expected.

use super::conditions::{clauses, condition, truth_value};
use super::context::{Function, Generator, Variable};
use super::tree::{Sort, Tree};
use super::types::{SMALL, Ty, WIDE};

pub fn expr(g: &mut Generator, ty: &Ty, depth: u32) -> Tree {
    let tree = match ty {
        Ty::Bool => return truth_value(g, depth),
        Ty::Int => return integer(g, depth),
        _ => one_of! { g;
            4 => g.name_of(|found| found.is_within(ty))?.into(),
            1 => indirect(g, ty, depth.checked_sub(1)?),
            5 => built(g, ty, depth),
        },
    };
    tree.sorted(Sort::Value(ty.clone()))
}

/// An expression that takes only a few values however often it is stored and read again.
pub fn stored(g: &mut Generator, ty: &Ty, depth: u32) -> Tree {
    let tree = match ty {
        Ty::Int => expr(g, &Ty::Range(-3, 66), depth),
        Ty::Real => one_of! { g;
            2 => form!("($ * 0.5)", g.name_of(|ty| matches!(ty, Ty::Range(..)))?),
            2 => form!("(min(max(floor($ * 2), -1), 3) * 0.5)", expr(g, ty, depth)),
            1 => g.word(&["0.5", "1.25", "-1.5"]),
        },
        Ty::String => form!("short($)", expr(g, ty, depth)),
        _ => return expr(g, ty, depth),
    };
    tree.sorted(Sort::Value(ty.clone()))
}

/// A value for a variable, unless it came out as the variable itself.
pub fn other_than(g: &mut Generator, variable: &Variable, depth: u32) -> Option<Tree> {
    Some(stored(g, &variable.ty, depth)).filter(|value| value.to_string() != variable.name)
}

/// A literal in `start..end`, most often a small one.
pub fn number(g: &mut Generator, start: i64, end: i64) -> Tree {
    let value = one_of! { g; 16 => g.rng.i64(0..5), 2 => g.rng.i64(-2..8), 1 => end - 1 };
    near(value.clamp(start, end - 1), start, end)
}

/// A literal that a mutation may change by one, within `start..end`.
pub fn near(value: i64, start: i64, end: i64) -> Tree {
    let others = [value - 1, value + 1].into_iter().filter(|other| (start..end).contains(other));
    Tree::Word(value.to_string(), others.map(|n| n.to_string()).collect())
}

pub fn integer(g: &mut Generator, depth: u32) -> Tree {
    let tree = one_of! { g;
        12 => g.name_of(Ty::is_integer)?.into(),
        2 => number(g, -3, 66),
        1 => g.pick(["N", "LIMIT"]).into(),
        2 => form!("$.len()", g.name_of(|ty| ty.element().is_some() || *ty == Ty::String)?),
        2 => form!("floor($)", g.name_of(|ty| *ty == Ty::Real)?),
        12 => arithmetic(g, depth.checked_sub(1)?),
        3 => aggregate(g, depth.checked_sub(1)?),
        5 => indirect(g, &Ty::Int, depth.checked_sub(1)?),
    };
    tree.sorted(Sort::Value(Ty::Int))
}

fn arithmetic(g: &mut Generator, depth: u32) -> Tree {
    let left = integer(g, depth);
    let right = one_of! { g; 1 => integer(g, depth), 1 => number(g, 1, 6) };
    let (left, right) = (|| left.clone(), || right.clone());
    one_of! { g;
        20 => form!("($ $ $)", left(), g.word(&["+", "-"]), right()),
        6 => form!("($ * $)", g.word(&["2", "3", "-2"]), left()),
        8 => form!("($ $ $)", left(), g.pick(["%", "%", "/"]), g.word(&["2", "3", "4", "-2"])),
        5 => form!("$($, $)", g.word(&["min", "max"]), left(), right()),
        2 => form!("abs($ - $)", left(), right()),
        1 => form!("(-($))", left()),
        1 => form!("($ * $)", g.name_of(|ty| *ty == SMALL)?, left()),
        1 => form!("(($ + HUGE) - HUGE)", left()),
        1 => form!("triangle($ % 4)", left()),
        1 => form!("floor($)", expr(g, &Ty::Real, depth)),
        4 * g.risk => form!("($ $ ($ - 2))", right(), g.pick(["/", "%"]), left()),
    }
}

fn aggregate(g: &mut Generator, depth: u32) -> Tree {
    g.scoped(|g| {
        let clauses = clauses(g, depth);
        one_of! { g;
            3 => form!("sum($ $)", integer(g, depth), clauses.clone()),
            3 => form!("count($ $)", condition(g, depth), clauses.clone()),
            1 => form!("({$ $}).len()", integer(g, depth), clauses.clone()),
            4 * g.risk => {
                form!("$($ $)", g.word(&["min", "max"]), integer(g, depth), clauses.clone())
            },
        }
    })
}

/// An integer that stays in `start..end`, and in a few of its values.
fn confined(g: &mut Generator, start: i64, end: i64, depth: u32) -> Tree {
    let (least, most) = (start.max(-1), (end - 1).min(g.rng.i64(2..5)));
    let value = integer(g, depth);
    let value = || value.clone();
    one_of! { g;
        3 => number(g, start, end),
        4 => form!("($ % $)", value(), most + 1),
        4 => form!("min(max($, $), $)", value(), least, most),
        1 => form!("(if $ in $..=$ { $ } else { 0 })", value(), least, most, value()),
        2 * u32::from(g.scope.is_roomy) => form!("($ % $)", value(), end),
        g.risk * u32::from(end - start < 9) * 4 => form!("($ + 1)", g.name_of(Ty::is_integer)?),
        g.risk * u32::from(start == 0) * 2 => {
            form!("(min($, $) - 1)", g.name_of(Ty::is_integer)?, most)
        },
    }
}

/// An expression that puts a value of the type together.
fn built(g: &mut Generator, ty: &Ty, depth: u32) -> Tree {
    let inner = depth.saturating_sub(1);
    match ty {
        Ty::Bool | Ty::Int => expr(g, ty, depth),
        Ty::Range(start, end) => confined(g, *start, *end, depth),
        Ty::Real => real(g, depth),
        Ty::String => string(g, depth),
        Ty::Color => g.word(&["Red", "Green", "Color::Blue"]),
        Ty::Msg => one_of! { g;
            1 => "Ping".into(),
            3 => form!("Data($)", stored(g, &WIDE, inner)),
            1 => form!("Pair($, $)", stored(g, &SMALL, inner), condition(g, 0)),
        },
        Ty::Packet => {
            let template = g.pick(["Packet($, $)", "Packet(seq: $, bit: $)"]);
            form!(template, stored(g, &WIDE, inner), condition(g, 0))
        }
        Ty::Tuple(a, b) => form!("($, $)", stored(g, a, inner), stored(g, b, inner)),
        Ty::Option(some) => one_of! { g;
            1 => "None".into(),
            3 => form!("Some($)", stored(g, some, inner)),
        },
        Ty::Array(element) => one_of! { g;
            1 => form!("[$; 2]", stored(g, element, inner)),
            2 => form!("[$, $]", stored(g, element, inner), stored(g, element, inner)),
        },
        Ty::Seq(element, most) => sequence(g, ty, element, most.unwrap_or(2), inner),
        Ty::Set(element, most) => set(g, ty, element, most.unwrap_or(2), inner),
        Ty::Map(key, value, _) => map(g, ty, key, value, inner),
    }
}

fn real(g: &mut Generator, depth: u32) -> Tree {
    let part = |g: &mut Generator| Some(expr(g, &Ty::Real, depth.checked_sub(1)?));
    one_of! { g;
        1 => g.word(&["0.5", "1.25", "2.5"]),
        3 => form!("($ $)", g.name_of(Ty::is_integer)?, g.word(&["* 0.5", "/ 1.5", "+ 0.25"])),
        3 => form!("($ $ $)", part(g)?, g.word(&["+", "-"]), part(g)?),
        1 => form!("$($, $)", g.word(&["min", "max"]), part(g)?, part(g)?),
        1 => form!("($ / 3)", part(g)?),
        g.risk => form!("(1.5 / ($ - 0.5))", part(g)?),
    }
}

fn string(g: &mut Generator, depth: u32) -> Tree {
    let part = |g: &mut Generator| Some(expr(g, &Ty::String, depth.checked_sub(1)?));
    let position = |g: &mut Generator| form!("$ % 3", integer(g, 0));
    one_of! { g;
        3 => g.word(&["\"a\"", "\"b\"", "\"ab\"", "\"\"", "\"é\""]),
        3 => form!("\"abé\"[$]", position(g)),
        1 => form!("\"abé\"[($)..3]", position(g)),
        2 => form!("($ + $)", part(g)?, part(g)?),
        g.risk => form!("$[$]", part(g)?, position(g)),
    }
}

fn sequence(g: &mut Generator, ty: &Ty, element: &Ty, most: usize, depth: u32) -> Tree {
    one_of! { g;
        3 => form!("[$]", Tree::List(", ", g.several(0..=most, |g| stored(g, element, depth)))),
        2 => {
            let old = g.name_of(|found| found == ty)?;
            let cut = form!("($ % ($.len() + 1))", integer(g, depth), &old);
            form!(g.pick(["$[$..]", "$[..$]"]), old, cut)
        },
        1 => {
            let old = g.name_of(|found| found == ty)?;
            form!("($ + [$])[1..]", old, stored(g, element, depth))
        },
        2 => derived(g, ty, "[$ for $ in $ if $]", depth, |g| stored(g, element, depth))?,
        2 * g.risk => form!("$[1..]", g.name_of(|found| found == ty)?),
    }
}

fn set(g: &mut Generator, ty: &Ty, element: &Ty, most: usize, depth: u32) -> Tree {
    let literal = |g: &mut Generator, least| {
        form!("{$}", Tree::List(", ", g.several(least..=most, |g| stored(g, element, depth))))
    };
    let old = |g: &mut Generator| g.name_of(|found| found == ty);
    one_of! { g;
        3 => literal(g, 0),
        3 => form!("($ $ $)", old(g)?, g.word(&["-", "*"]), literal(g, 1)),
        2 => derived(g, ty, "{$ for $ in $ if $}", depth, |g| stored(g, element, depth))?,
    }
}

fn map(g: &mut Generator, ty: &Ty, key: &Ty, value: &Ty, depth: u32) -> Tree {
    let entry = |g: &mut Generator| form!("$: $", stored(g, key, depth), stored(g, value, depth));
    one_of! { g;
        3 => form!("{$}", Tree::List(", ", g.several(0..=1 + g.risk as usize, entry))),
        2 => derived(g, ty, "{$ for $ in $ if $}", depth, |g| {
            let pair = g.scope.variables.last().expect("it was just bound").name.clone();
            form!("$.0: $", pair, stored(g, value, depth))
        })?,
    }
}

/// A comprehension over a variable of the same type, which therefore keeps within its capacity.
fn derived(
    g: &mut Generator,
    ty: &Ty,
    template: &str,
    depth: u32,
    element: impl FnOnce(&mut Generator) -> Tree,
) -> Option<Tree> {
    let old = g.name_of(|found| found == ty)?;
    g.scoped(|g| {
        let name = g.bind(&ty.element()?);
        Some(form!(template, element(g), name, old, condition(g, depth)))
    })
}

/// The forms that give a value of any type.
pub fn indirect(g: &mut Generator, ty: &Ty, depth: u32) -> Tree {
    let branch = |g: &mut Generator| expr(g, ty, depth);
    one_of! { g;
        2 => form!("(if $ { $ } else { $ })", condition(g, depth), branch(g), branch(g)),
        3 => {
            let subject = g.variable(|v| v.ty != Ty::Bool)?;
            let (pattern, matched) = g.scoped(|g| Some((refutable(g, &subject.ty)?, branch(g))))?;
            let template = g.pick([
                "(match $ { $ => $, _ => $ })",
                "(if $ is $ { $ } else { $ })",
            ]);
            form!(template, subject.name, pattern, matched, branch(g))
        },
        10 => looked_up(g, ty, depth)?,
        3 => call(g, depth, |function| function.result.as_ref().is_some_and(|r| r.is_within(ty)))?,
    }
}

/// An element or entry of a variable, and the condition that it is there.
pub fn part_of(g: &mut Generator, whole: &Variable) -> Option<(Variable, Tree)> {
    let index = match whole.ty.indexing()? {
        (key, _) if matches!(whole.ty, Ty::Map(..)) => stored(g, &key, 0),
        _ => one_of! { g; 1 => "0".into(), 2 => form!("($ % 2)", integer(g, 0)) },
    };
    let is_there = match whole.ty {
        _ if g.percent(10 + 40 * g.risk) => "true".into(),
        Ty::Map(..) => form!("$ in $", index.clone(), &whole.name),
        _ => form!("$ < $.len()", index.clone(), &whole.name),
    };
    Some((whole.at(index)?, is_there))
}

/// A value out of an `Option` or a collection.
fn looked_up(g: &mut Generator, ty: &Ty, depth: u32) -> Option<Tree> {
    let holder = g.variable(|variable| match &variable.ty {
        Ty::Option(held) | Ty::Array(held) | Ty::Seq(held, _) | Ty::Map(_, held, _) => {
            held.is_within(ty)
        }
        _ => false,
    })?;
    let (name, index) = (&holder.name, integer(g, depth));
    let other = expr(g, ty, 0);
    let may_fault = g.risk == 1 && g.percent(50);
    Some(match &holder.ty {
        Ty::Option(_) if may_fault => form!("$.unwrap()", name),
        Ty::Option(held) => form!("$.unwrap_or($)", name, stored(g, held, 0)),
        Ty::Map(key, ..) if may_fault => form!("$[$]", name, stored(g, key, depth)),
        Ty::Map(key, held, _) => {
            form!("$.get($).unwrap_or($)", name, stored(g, key, depth), stored(g, held, 0))
        }
        _ if may_fault => form!("$[$ % 3]", name, index),
        Ty::Array(_) => form!("$[$ % 2]", name, index),
        _ if g.percent(30) => form!("(if $.is_empty() { $ } else { $.last() })", name, other, name),
        _ => {
            let template = "(if $ in 0..$.len() { $[$] } else { $ })";
            form!(template, index.clone(), name, name, index, other)
        }
    })
}

pub fn call(g: &mut Generator, depth: u32, is_wanted: impl Fn(&Function) -> bool) -> Option<Tree> {
    let wanted: Vec<_> = g.scope.functions.iter().filter(|f| is_wanted(f)).collect();
    let function = g.rng.choice(wanted)?.clone();
    Some(form!("$($)", function.name, arguments(g, &function.parameters, depth)))
}

pub fn arguments(g: &mut Generator, types: &[Ty], depth: u32) -> Tree {
    Tree::List(", ", types.iter().map(|ty| stored(g, ty, depth)).collect())
}

/// Declares the names that it binds.
pub fn pattern(g: &mut Generator, ty: &Ty) -> Tree {
    one_of! { g;
        10 => g.bind(ty).into(),
        1 => "_".into(),
        if ty.is_integer() { 1 } else { 5 } => refutable(g, ty)?,
        10 => match ty {
            Ty::Tuple(first, second) => form!("($, $)", g.bind(first), g.bind(second)),
            _ => None?,
        },
    }
}

/// A pattern that some values of the type do not match.
pub fn refutable(g: &mut Generator, ty: &Ty) -> Option<Tree> {
    Some(match ty {
        Ty::Bool => g.word(&["true", "false"]),
        Ty::Int => g.word(&["0", "1", "N"]),
        Ty::Range(start, end) => number(g, *start, *end),
        Ty::String => g.word(&["\"a\"", "\"ab\""]),
        Ty::Color => g.word(&["Red", "Green", "Blue"]),
        Ty::Msg => one_of! { g;
            1 => "Ping".into(),
            3 => form!("Data($)", pattern(g, &WIDE)),
            1 => form!("Pair($, $)", pattern(g, &SMALL), pattern(g, &Ty::Bool)),
        },
        Ty::Packet => form!("Packet($, $)", pattern(g, &WIDE), g.word(&["true", "false"])),
        Ty::Tuple(first, second) => form!("($, $)", pattern(g, first), refutable(g, second)?),
        Ty::Option(some) => one_of! { g;
            1 => "None".into(),
            3 => form!("Some($)", pattern(g, some)),
        },
        _ => return None,
    })
}

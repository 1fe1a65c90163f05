//! The bodies of random rule machines.

use super::actions::head;
use super::conditions::{condition, conjunction, likely, window, windows};
use super::context::{Access, Action, Code, Generator, Variable};
use super::declarations::function;
use super::expressions::{expr, near, stored};
use super::statements::{change, choice, intake, statements};
use super::tree::{Sort, Tree};
use super::types::{self, Ty};

/// Leaves the machine's variables, and a test of each location, in scope.
pub fn body(g: &mut Generator) -> Tree {
    let mut types = g.several(1..=2, types::storable);
    if !types.iter().any(|ty| ty.is_integer() && ty.is_open()) && g.percent(70) {
        types.truncate(1);
        types.push(g.pick([types::WIDE, types::SIGNED, Ty::Int]));
    }
    let is_alone = g.scope.variables.iter().all(|other| !other.ty.is_open());
    g.scope.is_roomy = is_alone && matches!(&types[..], [only] if only.is_wide());
    let (mut members, mut start): (Vec<_>, Vec<_>) = types.iter().map(|ty| variable(g, ty)).unzip();
    start.push(g.maybe(12, init));
    let start: Vec<_> = start.into_iter().flatten().collect();
    if !start.is_empty() {
        members.push(form!("init { $ }", Tree::List(" ", start)));
    }
    if g.percent(60) {
        g.scope.locations = g.several(2..=4, |g| g.fresh("L"));
    }
    g.scope.code = Code::Rule;
    members.extend(g.scoped(|g| {
        let mut members = Vec::from_iter(g.maybe(25, function));
        members.extend(rules(g));
        members.extend(judgements(g));
        members
    }));
    let tests = g.scope.locations.iter().map(|at| format!("at({at})"));
    (g.scope.variables).extend(tests.map(|test| Variable::fixed(test, Ty::Bool)));
    form!("{\n  $\n}", Tree::List("\n  ", members))
}

/// The body of a machine whose steps on these actions write shared variables, fail, or both.
pub fn rival(g: &mut Generator, actions: &[Action]) -> Tree {
    g.scope.code = Code::Rule;
    let ending = |g: &mut Generator| {
        let mut parts = Vec::from_iter(g.maybe(60, change).flatten());
        parts.extend(g.maybe(25, |g| form!("assert $;", condition(g, 0))));
        g.rng.shuffle(&mut parts);
        Tree::List(" ", parts)
    };
    let mut members: Vec<_> = actions.iter().map(|on| rule_on(g, on, None, ending)).collect();
    members.extend(g.maybe(30, judgements).into_iter().flatten());
    form!("{\n  $\n}", Tree::List("\n  ", members))
}

/// A `var`, and what `init` must do to keep its start values few.
fn variable(g: &mut Generator, ty: &Ty) -> (Tree, Option<Tree>) {
    let can_grow =
        matches!(ty, Ty::Int | Ty::Seq(_, None) | Ty::Set(_, None) | Ty::Map(_, _, None));
    let is_listable = matches!(ty, Ty::Bool | Ty::Color | Ty::Range(..) | Ty::Msg | Ty::Packet);
    let is_bounded = can_grow && g.percent(35);
    let value = g.starting(|g| one_of! { g; 3 => ty.zero().into(), 1 => stored(g, ty, 0) });
    let name = g.declare("v", ty, if is_bounded { Access::Bounded } else { Access::Assignable });
    if is_listable && g.percent(20) {
        let limit = window(g, &name, ty).filter(|_| !g.scope.is_roomy || g.rng.bool());
        return (form!("var $: $;", name, ty), limit.map(|limit| form!("require $;", limit)));
    }
    let bound = match ty {
        _ if !is_bounded => Tree::nothing(),
        Ty::Int => form!(" bound $ <= $;", &name, near(4, 0, 9)),
        _ => form!(" bound $.len() <= $;", &name, near(2, 0, 3)),
    };
    (form!("var $: $ = $;$", name, ty, value, bound), None)
}

fn init(g: &mut Generator) -> Tree {
    g.starting(|g| {
        g.scope.code = Code::Function;
        let chosen = choice(g, Some(types::WIDE));
        form!("$ $", chosen, intake(g).unwrap_or_else(|| statements(g, 1..=1, 1)))
    })
}

/// The rules, with a ring of them through the locations so that each can be reached.
fn rules(g: &mut Generator) -> Vec<Tree> {
    let locations = g.scope.locations.clone();
    let mut blocks: Vec<Vec<Tree>> = (locations.iter().cycle().skip(1).take(locations.len()))
        .map(|next| {
            let mut block = vec![rule(g, None, |_| form!("goto $;", next))];
            block.extend(g.maybe(50, plain_rule));
            block
        })
        .collect();
    let mut members = g.several(if blocks.is_empty() { 2..=4 } else { 0..=1 }, plain_rule);
    if !g.scope.is_roomy && g.percent(35) {
        members.extend(latch(g, &mut blocks));
    }
    let blocks = (locations.iter().zip(blocks))
        .map(|(at, block)| form!("at $ {\n    $\n  }", at, Tree::List("\n    ", block)));
    blocks.chain(members).collect()
}

/// A variable that one rule sets and only one other reads, so that it is dead in between.
fn latch(g: &mut Generator, blocks: &mut [Vec<Tree>]) -> Vec<Tree> {
    let (held, ty) = (g.fresh("held"), types::wide(g));
    let fill = |g: &mut Generator, then: Tree| form!("$ = $; $", &held, stored(g, &ty, 0), then);
    let drain = |g: &mut Generator, guard, then: Tree| {
        g.scoped(|g| {
            g.scope.variables.push(Variable::fixed(held.clone(), ty.clone()));
            rule(g, guard, |g| form!("$ $", intake(g).unwrap_or(Tree::nothing()), then))
        })
    };
    let mut members = vec![form!("var $: $ = 0;", &held, &ty)];
    if let [filling, draining, ..] = blocks {
        let [first, second] = [0, 1].map(|at| form!("goto $;", &g.scope.locations[at]));
        filling[0] = rule(g, None, |g| fill(g, second));
        draining.push(drain(g, None, first));
    } else {
        let full = g.fresh("full");
        members.extend([
            form!("var $: bool = false;", &full),
            rule(g, None, |g| fill(g, form!("$ = true;", &full))),
            drain(g, Some((&full).into()), form!("$ = false;", &full)),
        ]);
    }
    members
}

fn plain_rule(g: &mut Generator) -> Tree {
    rule(g, None, |_| Tree::nothing()).sorted(Sort::Dispensable)
}

fn rule(
    g: &mut Generator,
    guard: Option<Tree>,
    ending: impl FnOnce(&mut Generator) -> Tree,
) -> Tree {
    let action = one_of! { g;
        30 => g.visible_action(),
        20 => g.action(|action| action.parameters.iter().any(Ty::is_open))?,
        4 => Action::built_in("tau"),
        1 => Action::built_in("quiet"),
        6 => g.action(|action| action.kind == "internal")?,
    };
    rule_on(g, &action, guard, ending)
}

fn rule_on(
    g: &mut Generator,
    action: &Action,
    guard: Option<Tree>,
    ending: impl FnOnce(&mut Generator) -> Tree,
) -> Tree {
    g.favoured.push(action.clone());
    g.scoped(|g| {
        let mut guards = Vec::from_iter(guard);
        let head = guarded_head(g, action, &mut guards);
        guards.extend(g.maybe(30, |g| condition(g, 2)));
        let guard = conjunction(" where $", guards);
        let mut body = effects(g, action);
        body.push(ending(g));
        body.extend(action.result.iter().map(|ty| form!("return $;", stored(g, ty, 1))));
        form!("on $$ { $ }", head, guard, Tree::List(" ", body))
    })
}

/// Most rules keep something of an argument, or of a value that they choose unseen.
fn effects(g: &mut Generator, action: &Action) -> Vec<Tree> {
    let chance = if action.parameters.is_empty() { 25 } else { 5 };
    let mut effects = Vec::from_iter(g.maybe(chance, |g| choice(g, Some(types::WIDE))));
    effects.extend(g.maybe(75, intake).flatten());
    let least = usize::from(effects.is_empty());
    effects.push(statements(g, least..=least + 1, 1));
    effects
}

/// An output mostly tells something about the state; other arguments are held to a few values.
fn guarded_head(g: &mut Generator, action: &Action, guards: &mut Vec<Tree>) -> Tree {
    if let [ty] = &action.parameters[..]
        && action.kind == "output"
        && g.percent(70)
    {
        let value = expr(g, ty, 1);
        let name = g.bind(ty);
        guards.push(form!("$ == $", &name, value));
        return form!("$($)", &action.name, name);
    }
    let declared = g.scope.variables.len();
    let head = head(g, action);
    guards.extend(windows(g, declared));
    head
}

/// `accept`, an invariant and a bound.
fn judgements(g: &mut Generator) -> Vec<Tree> {
    let location = |g: &mut Generator| Some(form!("at($)", g.rng.choice(&g.scope.locations)?));
    let accept = g.maybe(60, |g| {
        one_of! { g;
            3 => location(g)?,
            3 => form!("$ && $", location(g)?, condition(g, 1)),
            1 => condition(g, 1),
            2 => form!("!$", likely(g)),
        }
    });
    let invariant = g.maybe(25, |g| form!("invariant $: $;", g.fresh("sound"), likely(g)));
    let accept = accept.map(|accept| form!("accept $;", accept));
    let bound = g.maybe(10, |g| form!("bound $;", likely(g)));
    [accept, invariant, bound].into_iter().flatten().collect()
}

//! `unfold(B)`: the loader makes the suite of `B`, and checks the program again with that in its place.

use super::{Checked, check};
use crate::explore::Options;
use crate::formats::suite::behaviour;
use crate::logic::{Names, Value};
use crate::machine::{Label, MOST_CASES, arguments_of};
use crate::model::checker::{Goal, Module, Program};
use crate::model::{
    ActionId, Behaviour, BehaviourKind, Direction, Expr, ExprKind, MachineBody, MachineDef,
    MachineId, Model, Type, Unfold, Variable,
};
use crate::syntax::{Diagnostic, Sources, Span, code, parse_behaviour, parse_file, quoted};
use crate::testing::{self, Error, Item, Method, Recipe, Target, Test};

const WAITING: &str = "input start_wait; output timeout;";

/// Checks a program that uses `unfold`, the innermost uses first.
pub fn check_unfolding(mut program: Program, mut sources: Sources, options: &Options) -> Checked {
    declare_waiting(&mut program, &mut sources);
    loop {
        let (mut model, machine) = check(&program, sources, options)?;
        model.waiting = vec![ActionId(ActionId::QUIET.0 + 1), ActionId(ActionId::QUIET.0 + 2)];
        let is_innermost = |unfold: &&Unfold| {
            let used = model.machines_used(unfold.operand);
            (model.unfolds.iter())
                .all(|other| other.operand == unfold.operand || !used.contains(&other.operand))
        };
        let Some(unfold) = model.unfolds.iter().find(is_innermost).cloned() else {
            return Ok((model, machine));
        };
        let (span, text) = (unfold.span, suites(&mut model, &unfold, options));
        sources = model.sources;
        let parsed = text.and_then(|text| {
            let file = sources.add(format!("the suite of {}", sources.snippet(span)), text);
            parse_behaviour(sources.text(file), file)
        });
        match parsed {
            Ok(suite) => drop(program.suites.insert(span, suite)),
            Err(mistake) => return Err((sources, vec![mistake])),
        }
    }
}

/// Makes every module import the two actions from a new first one, so that they are the first declared.
fn declare_waiting(program: &mut Program, sources: &mut Sources) {
    let file = sources.add("`unfold`".to_owned(), WAITING.to_owned());
    let declarations = parse_file(WAITING, file).expect("the declarations are well formed");
    for module in &mut program.modules {
        module.imports = [0].into_iter().chain(module.imports.iter().map(|at| at + 1)).collect();
        module.tables.iter_mut().for_each(|at| *at += 1);
    }
    program.modules.insert(0, Module { file, declarations, ..Module::default() });
    match &mut program.goal {
        Goal::File { root, .. } => *root += 1,
        Goal::Refinement { spec, implementation, .. } => {
            (*spec, *implementation) = (*spec + 1, *implementation + 1);
        }
    }
}

/// The text that stands for an `unfold`: a suite for each case of the local names that it reads.
fn suites(model: &mut Model, unfold: &Unfold, options: &Options) -> Result<String, Diagnostic> {
    let Unfold { span, operand, ref locals } = *unfold;
    let MachineDef { name, variables, parameters, .. } = model.machines[operand.0].clone();
    let cases = match locals.is_empty() {
        true => [vec![Value::Bool(false); parameters]].into(),
        false => arguments_of(model, operand).map_err(|at| {
            let message = format!(
                "`unfold` needs a suite for each value that `{}` can have, which are more than {MOST_CASES}",
                variables[at].name
            );
            let hint = "pass a constant, or give the name a small range as its type";
            Diagnostic::new(code::LIMIT, span, message, hint)
        })?,
    };
    let mut texts = Vec::new();
    for case in cases {
        let arguments = case.iter().zip(&variables).map(|(value, v)| literal(value, &v.ty, span));
        let kind = BehaviourKind::Instance(operand, arguments.collect());
        let (name, body) = (name.clone(), MachineBody::Behaviour(Behaviour { kind, span }));
        model.machines.push(MachineDef { name, parameters: 0, variables: vec![], body, span });
        let suite = suite(model, span, MachineId(model.machines.len() - 1), options)?;
        let equation = |&at: &usize| {
            let Variable { name, ty, .. } = &variables[at];
            format!("[{} == {}]; ", quoted(name), Names::for_source().value(&case[at], ty))
        };
        texts.push(format!("({}{suite})", locals.iter().map(equation).collect::<String>()));
    }
    Ok(if texts.is_empty() { "[false]".to_owned() } else { texts.join(" | ") })
}

fn literal(value: &Value, ty: &Type, span: Span) -> Expr {
    let parts = || value.typed_children(ty).map(|(part, ty)| literal(part, &ty, span)).collect();
    let kind = match (value, value.variant()) {
        (Value::Bool(truth), _) => ExprKind::Bool(*truth),
        (Value::Num(number), _) => ExprKind::Number(number.rational()),
        (Value::Str(text), _) => ExprKind::String(text.clone()),
        (_, Some(variant)) => ExprKind::Record(variant, parts()),
        _ => ExprKind::Collection(parts()),
    };
    Expr { kind, ty: ty.clone(), span }
}

/// The text of the choice of an operand's tests.
fn suite(
    model: &Model,
    span: Span,
    operand: MachineId,
    options: &Options,
) -> Result<String, Diagnostic> {
    let refuse = |code, reason: &str| {
        let hint = "unfold a smaller behaviour, such as the model intersected with a purpose";
        Diagnostic::new(code, span, format!("this has no suite: {reason}"), hint)
    };
    let recipe = Recipe { method: Method::Unfolding, ..Recipe::default() };
    let generated = match testing::generate(Target::new(model, operand), &recipe, options) {
        Ok(generated) => generated,
        Err(Error::Model(mistake)) => return Err(*mistake),
        Err(error) => return Err(refuse(code::BUDGET, &error.to_string())),
    };
    if let Some(gap) = generated.gap {
        return Err(refuse(code::BUDGET, &gap.reason));
    } else if generated.tests.is_empty() {
        return Err(refuse(code::NO_TESTS, "no test ends in an accepting state"));
    }
    let tests = generated.tests.into_iter().map(|test| with_waits(test, false, model)).collect();
    Ok(behaviour(&model.actions, &Test(vec![Item::Choice(tests)])))
}

/// Marks where a test turns from active to passive and back. An active state has only its input.
fn with_waits(test: Test, mut is_passive: bool, model: &Model) -> Test {
    let [start_wait, timeout] = [0, 1].map(|at| Item::from(Label::bare(model.waiting[at])));
    let is_input = |item: &Item| matches!(item, Item::Step(step) if model.actions[step.action.0].direction == Direction::Input);
    let starts_with_input = |branch: &Test| branch.0.first().is_some_and(is_input);
    let mut items = Vec::new();
    for item in test.0 {
        let is_active = match &item {
            Item::Choice(branches) => branches.iter().any(starts_with_input),
            step => is_input(step),
        };
        if is_active == is_passive {
            items.push(if is_active { timeout.clone() } else { start_wait.clone() });
            is_passive = !is_active;
        }
        match item {
            Item::Step(step) if step.action == ActionId::QUIET => {
                items.push(timeout.clone());
                is_passive = false;
            }
            Item::Choice(mut branches) => {
                branches.retain(|branch| !is_active || starts_with_input(branch));
                let branches = branches.into_iter().map(|b| with_waits(b, is_passive, model));
                items.push(Item::Choice(branches.collect()));
                return Test(items);
            }
            step => items.push(step),
        }
    }
    // A last `[true]` keeps the leaves of the tree apart.
    items.push(Item::Choice(vec![Test::default()]));
    Test(items)
}

//! A suite as a model: the declarations, a machine for each test, and last their choice.

use std::io::{self, Write};

use indexmap::IndexSet;

use super::{FORMAT, VERSION, unused};
use crate::logic::{Names, Value};
use crate::model::{Action, ActionId, Direction, Type};
use crate::syntax::quoted;
use crate::testing::{Argument, Item, Step, Test};

/// After this many bytes a line ends at the next step.
const LINE_LENGTH: usize = 80;

pub fn write(
    actions: &[Action],
    tests: impl Iterator<Item = (String, Test)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "// {FORMAT} {VERSION}\n\n{}", declarations(actions))?;
    let mut all = Text::new(actions);
    for (index, (name, test)) in tests.enumerate() {
        writeln!(out, "machine {name} = {};", behaviour(actions, &test))?;
        all.separate(index, " |", 1);
        all.text += &name;
    }
    writeln!(out, "\nmachine {} = {};", unused("Suite", actions), all.text)
}

/// The visible actions and the types that they use.
pub fn declarations(actions: &[Action]) -> String {
    let declared = actions[ActionId::QUIET.0 + 1..].iter();
    let declared = declared.filter(|action| action.direction != Direction::Internal);
    let mut lines = IndexSet::new();
    declared.clone().flat_map(|action| &action.types).for_each(|ty| declare_type(ty, &mut lines));
    lines.extend(declared.map(|action| {
        let direction = if action.direction == Direction::Input { "input" } else { "output" };
        let parameters = bracketed(fields(&action.parameters, &action.types));
        let result = action.result().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        format!("{direction} {}{parameters}{result};\n", quoted(&action.name))
    }));
    lines.into_iter().collect()
}

fn declare_type(ty: &Type, lines: &mut IndexSet<String>) {
    let parts = (0..ty.variants()).flat_map(|variant| ty.fields(variant)).cloned();
    parts.chain(ty.element()).for_each(|part| declare_type(&part, lines));
    let (keyword, members) = match ty {
        Type::Struct(declared) => ("struct", fields(&declared.field_names, &declared.fields)),
        Type::Enum(declared) if !declared.is_option => {
            let variants = declared.variants.iter().map(|variant| {
                let types = variant.fields.iter().map(Type::to_string).collect();
                format!("{}{}", quoted(&variant.name), bracketed(types))
            });
            ("enum", variants.collect())
        }
        _ => return,
    };
    lines.insert(format!("{keyword} {ty} {{ {} }}\n", members.join(", ")));
}

fn fields(names: &[String], types: &[Type]) -> Vec<String> {
    names.iter().zip(types).map(|(name, ty)| format!("{}: {ty}", quoted(name))).collect()
}

fn bracketed(parts: Vec<String>) -> String {
    if parts.is_empty() { String::new() } else { format!("({})", parts.join(", ")) }
}

pub fn behaviour(actions: &[Action], test: &Test) -> String {
    let mut text = Text::new(actions);
    text.test(test, 1);
    text.text
}

struct Text<'a> {
    actions: &'a [Action],
    text: String,
    line_start: usize,
}

impl Text<'_> {
    fn new(actions: &[Action]) -> Text<'_> {
        Text { actions, text: String::new(), line_start: 0 }
    }

    fn new_line(&mut self, depth: usize) {
        self.line_start = self.text.len();
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", depth));
    }

    /// Goes before each element of a list.
    fn separate(&mut self, index: usize, separator: &str, depth: usize) {
        if index > 0 {
            self.text += separator;
            match self.text.len() - self.line_start > LINE_LENGTH + 2 * depth {
                true => self.new_line(depth),
                false => self.text.push(' '),
            }
        }
    }

    fn test(&mut self, test: &Test, depth: usize) {
        if test.0.is_empty() {
            self.text += "[true]";
        }
        for (index, item) in test.0.iter().enumerate() {
            self.separate(index, ";", depth);
            match item {
                Item::Step(step) => self.text += &step_text(step, &self.actions[step.action.0]),
                // After a hidden step the system need not take the input on the branch beside it.
                Item::Astray if index == 0 => self.text += "tau; [false]",
                Item::Astray => self.text += "[false]",
                Item::Choice(branches) => self.choice(branches, depth),
                Item::Idle(outputs) => {
                    let texts =
                        outputs.iter().map(|step| step_text(step, &self.actions[step.action.0]));
                    self.text += &format!("({})*", texts.collect::<Vec<_>>().join(" | "));
                }
            }
        }
    }

    fn choice(&mut self, branches: &[Test], depth: usize) {
        for (index, branch) in branches.iter().enumerate() {
            self.text.truncate(self.text.trim_end().len());
            self.new_line(depth);
            self.text += if index == 0 { "( " } else { "| " };
            self.test(branch, depth + 1);
        }
        self.text += " )";
    }
}

fn step_text(step: &Step, action: &Action) -> String {
    let text = |(argument, ty): (&Argument, &Type)| match argument {
        Argument::Value(value) => Names::for_source().value(value, ty),
        Argument::Bind(name) => format!("?{name}"),
        Argument::Expression(text) => text.clone(),
    };
    let mut values: Vec<String> = step.values.iter().zip(&action.types).map(text).collect();
    let result = match (values.split_off(action.parameters.len()).pop(), step.values.last()) {
        (None, _) => String::new(),
        (Some(text), Some(result)) if needs_parentheses(result) => format!("/({text})"),
        (Some(text), _) => format!("/{text}"),
    };
    let guard = step.guard.as_ref().map(|guard| format!(" [{guard}]")).unwrap_or_default();
    format!("{}{}{result}{guard}", quoted(&action.name), bracketed(values))
}

/// After `/` stands only a name, a literal or a call.
fn needs_parentheses(result: &Argument) -> bool {
    match result {
        Argument::Value(Value::Num(n)) => !n.is_integer(),
        Argument::Value(value @ Value::Node(..)) => value.variant().is_none(),
        Argument::Value(_) | Argument::Bind(_) => false,
        Argument::Expression(text) => *quoted(text) != **text,
    }
}

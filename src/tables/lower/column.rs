//! A column, taken apart into its labels and what has to happen at each.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Lowering;
use crate::syntax::code::{ARGUMENTS, COLUMN, DISAGREEMENT, LIMIT, UNKNOWN_NAME};
use crate::syntax::tree::{self, Direction, Expr, ExprKind};
use crate::syntax::{Cell, quoted};
use crate::tables::code::{self, part};
use crate::tables::vocabulary::Signature;
use crate::tables::{Column, Kind, Mistake, Row, Table};

/// Each subset of a column's inputs is a location.
const MOST_INPUTS: usize = 10;

/// How far a column has come, or must have come.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Progress {
    /// A bit for each input.
    pub inputs: u32,
    /// How many outputs.
    pub outputs: usize,
}

impl Progress {
    pub fn with(self, other: Progress) -> Progress {
        Progress { inputs: self.inputs | other.inputs, outputs: self.outputs.max(other.outputs) }
    }

    pub fn includes(self, other: Progress) -> bool {
        self.with(other) == self
    }
}

pub struct Label {
    pub action: String,
    pub patterns: Vec<String>,
    /// The names that it binds, with their types.
    pub names: Vec<(String, String)>,
    pub result: Option<Outcome>,
    pub stub: Cell,
    /// The column's cell in its row.
    pub entry: Cell,
}

pub enum Outcome {
    /// A name and its type.
    Chosen(String, String),
    Computed(String, String),
}

pub struct Statement {
    pub text: String,
    pub cell: Cell,
    pub when: Progress,
}

pub struct Condition {
    pub test: Rc<Test>,
    pub cell: Cell,
    pub when: Progress,
}

/// A condition or its opposite, which all the columns that have it share.
pub struct Test {
    pub text: String,
    pub names: Vec<String>,
    /// The names that it binds with `is`.
    pub binds: Vec<String>,
}

#[derive(Default)]
pub struct Plan {
    pub inputs: Vec<Label>,
    pub outputs: Vec<Label>,
    pub conditions: Vec<Condition>,
    pub statements: Vec<Statement>,
    pub target: String,
    /// When each name that a label or a condition binds is known.
    known: HashMap<String, Progress>,
    /// What an output's arguments must equal, with the output's number.
    equations: Vec<(usize, String)>,
}

impl Plan {
    /// `None` for a column that only says that the table is quiet.
    pub fn of(
        lowering: &mut Lowering,
        table: &Table,
        column: &Column,
    ) -> Result<Option<Plan>, Mistake> {
        let rows = |kind| table.marked(column).filter(move |(row, _)| row.kind == kind);
        let mut plan = Plan { target: target(lowering, table, column)?, ..Plan::default() };
        if let Some((row, _)) = rows(Kind::Input).nth(MOST_INPUTS) {
            let message = format!("this column has more than {MOST_INPUTS} inputs");
            let hint = "they may come in any order; spread them over several tables";
            return Err(Mistake::at(&column.entry(row), LIMIT, message, hint));
        }
        for (row, _) in rows(Kind::Input).chain(rows(Kind::Output)) {
            plan.add_label(lowering, row, column.entry(row))?;
        }
        if plan.inputs.is_empty() && plan.outputs.is_empty() {
            if let Some((quiet, _)) = rows(Kind::Quiet).next() {
                let stays = plan.target == lowering.locations[&*table.name];
                let message = "a quiet column is no step, so it cannot update or go anywhere";
                let mistake =
                    Mistake::at(&column.entry(quiet), COLUMN, message, "write `!quiet` for a step");
                return if stays && rows(Kind::Update).next().is_none() {
                    Ok(None)
                } else {
                    Err(mistake)
                };
            }
            let tau = Row { cell: column.cell.clone(), ..Row::new(Kind::Output, "tau") };
            plan.add_label(lowering, &tau, column.cell.clone())?;
        }
        for (row, holds) in rows(Kind::Condition) {
            plan.add_condition(lowering, &row.text, holds, &row.cell)?;
        }
        plan.time_conditions();
        plan.add_statements(table.marked(column).map(|(row, _)| row))?;
        Ok(Some(plan))
    }

    pub fn all_inputs(&self) -> Progress {
        Progress { inputs: (1 << self.inputs.len()) - 1, outputs: 0 }
    }

    fn add_label(
        &mut self,
        lowering: &mut Lowering,
        row: &Row,
        entry: Cell,
    ) -> Result<(), Mistake> {
        let written = row.label()?;
        let Signature { parameters, result, .. } = lowering.signature(row, &written)?;
        let when = match row.kind {
            Kind::Input => Progress { inputs: 1 << self.inputs.len(), outputs: 0 },
            _ => Progress { outputs: self.outputs.len() + 1, ..self.all_inputs() },
        };
        let (action, stub) = (written.name.to_string(), row.cell.clone());
        let mut label =
            Label { action, patterns: vec![], names: vec![], result: None, stub, entry };
        for (argument, (parameter, ty)) in written.arguments.iter().flatten().zip(parameters) {
            let text = part(&row.text, argument.span);
            if self.is_literal(lowering, argument, text) {
                label.patterns.push(text.to_owned());
                continue;
            }
            let name = self.name_for(lowering, row, argument, &parameter)?;
            self.known.insert(name.clone(), when);
            label.patterns.push(quoted(&name).into_owned());
            label.names.push((name, ty));
        }
        label.result = match (result, &written.result) {
            (None, None) => None,
            (None, Some(_)) => {
                let message = format!("`{}` has no result", label.action);
                return Err(Mistake::at(&row.cell, ARGUMENTS, message, "declare it with `-> T`"));
            }
            (Some(ty), Some(value)) if !matches!(*value.kind, ExprKind::Any) => {
                Some(match value.as_name().filter(|name| self.is_new(lowering, &name.text)) {
                    Some(name) => {
                        self.known.insert(name.to_string(), when);
                        label.names.push((name.to_string(), ty.clone()));
                        Outcome::Chosen(name.to_string(), ty)
                    }
                    None => Outcome::Computed(part(&row.text, value.span).to_owned(), ty),
                })
            }
            (Some(ty), _) => Some(Outcome::Chosen(self.fresh(lowering, "result"), ty)),
        };
        if row.kind == Kind::Input {
            self.inputs.push(label)
        } else {
            self.outputs.push(label)
        }
        Ok(())
    }

    fn is_new(&self, lowering: &Lowering, name: &str) -> bool {
        lowering.vocabulary.is_new(name) && !self.known.contains_key(name)
    }

    pub fn fresh(&self, lowering: &Lowering, name: &str) -> String {
        let mut name = name.to_lowercase();
        // Some capitals, such as `ℕ`, have no small letter, and a name that binds needs one.
        if name.starts_with(char::is_uppercase) {
            name.insert(0, 'v');
        }
        code::fresh(&name, |name| lowering.taken.contains(name) || !self.is_new(lowering, name))
    }

    /// Whether an argument can stand in a rule's head as it is, and binds nothing.
    fn is_literal(&self, lowering: &Lowering, argument: &Expr, text: &str) -> bool {
        let is_fixed = |name| {
            let vocabulary = &lowering.vocabulary;
            !vocabulary.is_new(name) && !vocabulary.variables.contains_key(name)
        };
        is_pattern(lowering, argument) && code::names(text).all(is_fixed)
    }

    /// The name of an argument's value. Unless the argument is a new name, it constrains the value.
    fn name_for(
        &mut self,
        lowering: &mut Lowering,
        row: &Row,
        argument: &Expr,
        parameter: &str,
    ) -> Result<String, Mistake> {
        if let Some(name) = argument.as_name().filter(|name| self.is_new(lowering, &name.text)) {
            return Ok(name.to_string());
        }
        let (name, text) = (self.fresh(lowering, parameter), part(&row.text, argument.span));
        let binds = code::names(text).any(|name| self.is_new(lowering, name));
        if binds && is_pattern(lowering, argument) {
            self.add_condition(lowering, &format!("{} is {text}", quoted(&name)), true, &row.cell)?;
            return Ok(name);
        }
        let equation = format!("{} == {}", quoted(&name), code::operand(text, "=="));
        match row.kind {
            Kind::Input => self.add_condition(lowering, &equation, true, &row.cell)?,
            _ => self.equations.push((self.outputs.len() + 1, equation)),
        }
        Ok(name)
    }

    fn add_condition(
        &mut self,
        lowering: &mut Lowering,
        text: &str,
        holds: bool,
        cell: &Cell,
    ) -> Result<(), Mistake> {
        let (test, when) = (lowering.parsed(text, holds, cell)?, Progress::default());
        self.known.extend(test.binds.iter().map(|name| (name.clone(), when)));
        self.conditions.push(Condition { test, cell: cell.clone(), when });
        Ok(())
    }

    fn needs<'a>(&self, names: impl Iterator<Item = &'a str>) -> Progress {
        let known = names.filter_map(|name| self.known.get(name).copied());
        known.fold(Progress::default(), Progress::with)
    }

    /// A condition is tested as soon as the names in it are known.
    fn time_conditions(&mut self) {
        for index in 0..self.conditions.len() {
            let when = self.needs(self.conditions[index].test.names.iter().map(String::as_str));
            let condition = &mut self.conditions[index];
            condition.when = when;
            self.known.extend(condition.test.binds.iter().map(|name| (name.clone(), when)));
        }
    }

    /// A statement runs as soon as those above it have, and the names in it are known.
    fn add_statements<'a>(&mut self, rows: impl Iterator<Item = &'a Row>) -> Result<(), Mistake> {
        let mut when =
            Progress { outputs: usize::from(self.inputs.is_empty()), ..self.all_inputs() };
        let mut outputs = 0;
        for row in rows.filter(|row| matches!(row.kind, Kind::Output | Kind::Update)) {
            let mut texts = vec![row.text.clone()];
            if row.kind == Kind::Output {
                outputs += 1;
                when.outputs = outputs;
                let own = self.equations.iter().filter(|(output, _)| *output == outputs);
                texts = own.map(|(_, equation)| format!("require {equation}")).collect();
            }
            for text in texts {
                when = when.with(self.needs(code::names(&text)));
                if when.outputs > outputs + usize::from(row.kind == Kind::Update) {
                    let message = "this uses a value of an output that comes later";
                    return Err(Mistake::at(
                        &row.cell,
                        COLUMN,
                        message,
                        "move it below that output",
                    ));
                }
                self.statements.push(Statement { text, cell: row.cell.clone(), when });
            }
        }
        Ok(())
    }
}

impl Lowering<'_> {
    fn parsed(&mut self, text: &str, holds: bool, cell: &Cell) -> Result<Rc<Test>, Mistake> {
        let tests = &mut self.tests[usize::from(holds)];
        if let Some(test) = tests.get(text) {
            return Ok(test.clone());
        }
        let parsed = code::expression(text).map_err(|error| Mistake::parsing(cell, text, error))?;
        let binds = if holds { self.vocabulary.bound_by(&parsed, text) } else { Vec::new() };
        let names = code::names(text).map(str::to_owned).collect();
        let test = Rc::new(Test { text: code::signed(text, holds), names, binds });
        tests.insert(text.to_owned(), test.clone());
        Ok(test)
    }

    /// What is declared of a row's action. One without parameters is declared by its use.
    fn signature(&mut self, row: &Row, label: &tree::Label) -> Result<Signature, Mistake> {
        let (name, count) = (&*label.name.text, label.arguments.as_ref().map(Vec::len));
        let (own, word) = match row.kind {
            Kind::Input => (Direction::Input, "input"),
            _ => (Direction::Output, "output"),
        };
        let plain = |direction| Signature { direction, parameters: Vec::new(), result: None };
        let signature = match self.vocabulary.actions.get(name) {
            Some(declared) => declared.clone(),
            None if matches!(name, "tau" | "quiet") => plain(Direction::Output),
            None if count > Some(0) || label.result.is_some() => {
                let hint = format!(
                    "add a row such as `{word} {}(value: int)` above the tables",
                    quoted(name)
                );
                let message = format!("`{name}` has values, but no row declares it");
                return Err(Mistake::at(&row.cell, UNKNOWN_NAME, message, hint));
            }
            None => plain(self.implicit.entry(name.into()).or_insert((own, row.cell.clone())).0),
        };
        if matches!(signature.direction, Direction::Input) != (row.kind == Kind::Input) {
            let message = format!("`{name}` is an {word} here, but not elsewhere");
            let hint = "an input's row starts with `?`, and that of any other action with `!`";
            return Err(Mistake::at(&row.cell, DISAGREEMENT, message, hint));
        }
        if let Some(count) = count.filter(|count| *count != signature.parameters.len()) {
            let message =
                format!("`{name}` takes {} values, not {count}", signature.parameters.len());
            let hint = "give one for each parameter, and write fractions with a point";
            return Err(Mistake::at(&row.cell, ARGUMENTS, message, hint));
        }
        Ok(signature)
    }
}

fn target(lowering: &mut Lowering, table: &Table, column: &Column) -> Result<String, Mistake> {
    let mut jumps = table.marked(column).filter(|(row, _)| row.kind >= Kind::Goto);
    match (jumps.next(), jumps.next()) {
        (Some((first, _)), Some((second, _))) => {
            let message =
                format!("this column has both `{}` and `{}`", first.stub(), second.stub());
            let hint = "mark one of them, or make it two columns";
            Err(Mistake::at(&column.entry(second), COLUMN, message, hint))
        }
        (Some((row, _)), _) if row.kind == Kind::Stop => Ok(lowering.stop()),
        (jump, _) => {
            Ok(lowering.locations[&**jump.map_or(&table.name, |(row, _)| &row.text)].clone())
        }
    }
}

fn is_pattern(lowering: &Lowering, written: &Expr) -> bool {
    use ExprKind::*;
    match &*written.kind {
        Bool(_) | Integer(_) | Decimal(_) | String(_) | Any | Path(_) => true,
        Negate(operand) => matches!(*operand.kind, Integer(_) | Decimal(_)),
        Tuple(fields) => fields.iter().all(|field| is_pattern(lowering, field)),
        Call(path, fields) => {
            let name = &*path.name.text;
            !lowering.vocabulary.is_new(name)
                && !lowering.vocabulary.functions.contains_key(name)
                && fields.iter().all(|field| is_pattern(lowering, &field.value))
        }
        _ => false,
    }
}

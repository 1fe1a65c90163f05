//! A spreadsheet's column as conditions on its group's variables, and as a value that says what it does.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Group;
use super::state::{EVENT, variant};
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{Token, quoted, tokens};
use crate::tables::check::Cell;
use crate::tables::vocabulary::Vocabulary;
use crate::tables::{Column, Kind, Row, code};

/// Updates that use each other's values can double their text with each row.
const MOST_BYTES: usize = 10_000;

pub struct Label {
    pub action: String,
    pub arguments: Vec<Argument>,
    result: Option<Argument>,
}

pub struct Argument {
    pub text: String,
    is_name: bool,
}

impl Label {
    pub fn of(row: &Row) -> Option<Label> {
        let label = matches!(row.kind, Kind::Input | Kind::Output).then(|| row.label().ok())??;
        let argument = |value: &Expr| Argument {
            text: code::part(&row.text, value.span).to_owned(),
            is_name: value.as_name().is_some() && !matches!(*value.kind, ExprKind::Any),
        };
        let arguments = label.arguments.iter().flatten().map(argument).collect();
        Some(Label {
            action: label.name.to_string(),
            arguments,
            result: label.result.as_ref().map(argument),
        })
    }

    /// The names that it may bind, but for those that are all of an input's argument.
    pub fn binders(&self, kind: Kind, vocabulary: &Vocabulary) -> Vec<String> {
        let arguments = self.arguments.iter().filter(|own| kind == Kind::Output || !own.is_name);
        arguments.chain(&self.result).flat_map(|own| vocabulary.binders(&own.text)).collect()
    }
}

impl Argument {
    pub fn new_name(&self, vocabulary: &Vocabulary) -> Option<&str> {
        Some(self.text.trim_matches('`')).filter(|name| self.is_name && vocabulary.is_new(name))
    }
}

/// A condition in the names of its group.
#[derive(Clone)]
struct Test {
    text: String,
    names: Vec<String>,
    binds: Vec<String>,
    /// For one that may have no value, so that `F` says more than "not `T`".
    opposite: Option<String>,
}

/// What a column's inputs make of its names.
#[derive(Default)]
struct Head {
    parameters: HashMap<String, String>,
    /// What the arguments that are no new names demand.
    tests: Vec<Test>,
    /// The condition of each row that has been needed.
    rows: HashMap<usize, Test>,
}

pub struct Reading<'a> {
    group: &'a Group<'a>,
    /// By the rows of the inputs.
    heads: HashMap<Vec<usize>, Head>,
    /// The variables that some column assigns as a whole.
    assigned: IndexSet<&'a str>,
    /// Why some column may apply less often than its cells say.
    pub doubt: Option<String>,
}

impl<'a> Reading<'a> {
    pub fn new(group: &'a Group<'a>) -> Self {
        let rows = group
            .rows
            .iter()
            .map(|&at| &group.table.rows[at])
            .filter(|row| row.kind == Kind::Update);
        let assigned = rows.filter_map(|row| Some(group.assignment(row)?.0)).collect();
        Reading { group, heads: HashMap::new(), assigned, doubt: None }
    }

    /// An outcome is what can only be compared as text, the outputs, and the new values.
    pub fn outcome_type(&self) -> String {
        let values = self.assigned.iter().map(|&name| &self.group.vocabulary.variables[name]);
        format!("(string, Seq<{EVENT}>, {})", values.format(", "))
    }

    pub fn column(&mut self, column: &Column) -> (Vec<Cell>, String) {
        let (group, inputs) = (self.group, self.group.inputs(column));
        let key = inputs.iter().map(|(row, _)| *row).collect();
        let head = self.heads.entry(key).or_insert_with(|| group.head(&inputs));
        let conditions =
            column.marks.iter().filter(|(row, _)| group.table.rows[*row].kind == Kind::Condition);
        for &(row, _) in conditions.clone() {
            head.rows.entry(row).or_insert_with(|| {
                group.test(&renamed(&group.table.rows[row].text, &head.parameters))
            });
        }
        let required = group.required(column, head).unwrap_or_else(|row| {
            let why = format!("cell {} requires what earlier updates leave", row.cell);
            self.doubt.get_or_insert(why);
            Vec::new()
        });
        let tests = (head.tests.iter().map(|test| (test, true)))
            .chain(conditions.map(|(row, holds)| (&head.rows[row], *holds)))
            .chain(required.iter().map(|test| (test, true)))
            .collect_vec();
        let chosen = group.chosen(column, head, &tests);
        let mut own: IndexSet<&String> = chosen.keys().collect();
        own.extend(tests.iter().filter(|(_, holds)| *holds).flat_map(|(test, _)| &test.binds));
        // Conditions that share a name of the column's own hold or fail together.
        let (joint, apart): (Vec<_>, Vec<_>) =
            tests.iter().partition(|(test, _)| test.names.iter().any(|name| own.contains(name)));
        let joint = joint
            .iter()
            .map(|(test, holds): &&(&Test, bool)| code::signed(&test.text, *holds))
            .collect_vec();
        let mut cells =
            apart.iter().map(|(test, holds)| Cell::of(&test.text, *holds)).collect_vec();
        let denied = apart.iter().filter(|(_, holds)| !*holds);
        let opposites = denied.filter_map(|(test, _)| test.opposite.as_deref());
        cells.extend(opposites.map(|opposite| Cell::of(opposite, true)));
        let condition = code::conjunction(&joint);
        if !joint.is_empty() {
            let choices =
                chosen.iter().map(|(name, ty)| format!("choose {}: {ty}; ", quoted(name))).join("");
            let statement = format!("if true {{ {choices}require {condition}; }}");
            cells.push(Cell { statement, text: condition.clone(), holds: true });
        }
        let effects = group.effects(column, head, &own);
        let (shape, events, values) = effects
            .unwrap_or_else(|| (group.written(column, head, &condition), vec![], HashMap::new()));
        let values = self
            .assigned
            .iter()
            .map(|&name| values.get(name).cloned().unwrap_or_else(|| quoted(name).into_owned()));
        (cells, format!("({shape:?}, [{}], {})", events.join(", "), values.format(", ")))
    }
}

fn renamed(text: &str, meanings: &HashMap<String, String>) -> String {
    code::substitute(text, |name| meanings.get(name).cloned())
}

/// Whether it divides by more than a number, or takes an element.
fn may_fault(condition: &str) -> bool {
    tokens(condition).array_windows().any(|[(_, first, _), (_, second, _)]| match (first, second) {
        (Token::Fixed("/" | "%"), divisor) => !matches!(divisor, Token::Number(_)),
        (Token::Name(_) | Token::Fixed(")" | "]"), Token::Fixed("[")) => true,
        (Token::Fixed("."), Token::Name("unwrap" | "last")) => true,
        _ => false,
    })
}

/// The two sides of `let name = value`.
fn definition(statement: &str) -> Option<(&str, &str)> {
    code::assignment(statement.strip_prefix("let ")?)
        .filter(|(name, _)| code::first_word(name) == *name)
}

/// The order of a column's labels and its target, its outputs, and the variables' new values.
type Effects = (String, Vec<String>, HashMap<String, String>);

impl Group<'_> {
    fn test(&self, text: &str) -> Test {
        let parsed = code::expression(text);
        let binds =
            parsed.map(|parsed| self.vocabulary.bound_by(&parsed, text)).unwrap_or_default();
        let (names, text) = (code::names(text).map(str::to_owned).collect(), self.stateless(text));
        let opposite = may_fault(&text).then(|| code::signed(&text, false));
        Test { text, names, binds, opposite }
    }

    fn head(&self, inputs: &[(usize, &Label)]) -> Head {
        let (mut head, mut parameters, mut others) =
            (Head::default(), self.parameters.keys(), Vec::new());
        for (_, label) in inputs {
            let count = self.vocabulary.parameters(&label.action).len();
            let parameters =
                parameters.by_ref().take(count).map(|name| quoted(name).into_owned()).collect_vec();
            for (parameter, argument) in parameters.into_iter().zip(&label.arguments) {
                match argument
                    .new_name(self.vocabulary)
                    .filter(|name| !head.parameters.contains_key(*name))
                {
                    Some(name) => drop(head.parameters.insert(name.to_owned(), parameter)),
                    None => others.push((parameter, &argument.text)),
                }
            }
        }
        for (parameter, text) in others.into_iter().filter(|(_, text)| *text != "_") {
            let binds = self
                .vocabulary
                .binders(text)
                .iter()
                .any(|name| !head.parameters.contains_key(name));
            let has_blank = code::nesting(text).any(|(_, range, _)| &text[range] == "_");
            head.tests.push(self.test(&match binds || has_blank {
                true => format!("{parameter} is {text}"),
                false => format!(
                    "{parameter} == {}",
                    code::operand(&renamed(text, &head.parameters), "==")
                ),
            }));
        }
        head
    }

    /// What the `require` rows of a column's first step demand of the state before it, or the
    /// first one that cannot be restated so.
    fn required(&self, column: &Column, head: &Head) -> Result<Vec<Test>, &Row> {
        let (mut tests, mut values) = (Vec::new(), Some(head.parameters.clone()));
        let mut labels = usize::from(!self.inputs(column).is_empty());
        let rows = column.marks.iter().map(|(at, _)| &self.table.rows[*at]);
        let first_step = rows.take_while(|row| {
            labels += usize::from(row.kind == Kind::Output);
            labels < 2
        });
        let updates = first_step.filter(|row| row.kind == Kind::Update).collect_vec();
        let is_test = |row: &&Row| code::first_word(&row.text) == "require";
        for &row in &updates[..updates.iter().rposition(is_test).map_or(0, |last| last + 1)] {
            let restated = |text: &str| {
                let text = renamed(&self.stateless(text.trim()), values.as_ref()?);
                (text.len() < MOST_BYTES).then_some(text)
            };
            if is_test(&row) {
                let text = restated(&row.text["require".len()..]).ok_or(row)?;
                let test = self.test(&text);
                tests.push(Test { text, ..test });
            } else if !matches!(code::first_word(&row.text), "assert" | "cover" | "return") {
                let update = self.assignment(row).or_else(|| definition(&row.text));
                let new = update.and_then(|(name, text)| Some((name.to_owned(), restated(text)?)));
                values = values.zip(new).map(|(mut values, (name, value))| {
                    values.insert(name, value);
                    values
                });
            }
        }
        Ok(tests)
    }

    /// The values that a column is free to choose, for its outputs and results, with their types.
    fn chosen(
        &self,
        column: &Column,
        head: &Head,
        tests: &[(&Test, bool)],
    ) -> IndexMap<String, String> {
        let mut chosen = IndexMap::new();
        for (row, _) in &column.marks {
            let Some(label) = &self.labels[*row] else { continue };
            let Some(signature) = self.vocabulary.actions.get(&label.action) else { continue };
            let arguments =
                label.arguments.iter().zip(signature.parameters.iter().map(|(_, ty)| ty));
            for (argument, ty) in arguments.chain(label.result.iter().zip(&signature.result)) {
                let is_bound = |name: &str| {
                    head.parameters.contains_key(name)
                        || tests.iter().any(|(test, _)| test.binds.iter().any(|own| own == name))
                };
                let name = argument.new_name(self.vocabulary).filter(|name| !is_bound(name));
                chosen.extend(name.map(|name| (name.to_owned(), ty.clone())));
            }
        }
        chosen
    }

    /// The variable and the value of an update that assigns all of one.
    fn assignment<'r>(&self, row: &'r Row) -> Option<(&'r str, &'r str)> {
        let (place, value) = code::assignment(&row.text)?;
        Some((place.trim_matches('`'), value))
            .filter(|(name, _)| self.vocabulary.variables.contains_key(*name))
    }

    /// Nothing unless all that the column does is a function of the group's variables.
    fn effects(&self, column: &Column, head: &Head, own: &IndexSet<&String>) -> Option<Effects> {
        let (mut events, mut values, mut actions) =
            (Vec::new(), head.parameters.clone(), Vec::new());
        for &(at, _) in &column.marks {
            let row = &self.table.rows[at];
            let value = |text: &str| {
                let is_known = |name: &str| {
                    !self.vocabulary.is_new(name) || head.parameters.contains_key(name)
                };
                let is_open = code::nesting(text).any(|(_, range, _)| &text[range] == "_")
                    || code::names(text)
                        .any(|name| !is_known(name) || own.iter().any(|own| *own == name));
                Some(renamed(&self.stateless(text), &values))
                    .filter(|text| !is_open && text.len() < MOST_BYTES)
            };
            match (row.kind, &self.labels[at]) {
                (_, Some(Label { result: Some(_), .. })) => return None,
                (Kind::Output, Some(label)) => {
                    let count = self.vocabulary.parameters(&label.action).len();
                    let arguments: Vec<_> = label
                        .arguments
                        .iter()
                        .map(|own| value(&own.text))
                        .collect::<Option<_>>()?;
                    (arguments.len() == count).then(|| actions.push(&label.action))?;
                    events.extend(
                        (count > 0).then(|| code::call(&variant(&label.action), &arguments)),
                    );
                }
                (Kind::Update, _) => {
                    let (name, text) = self.assignment(row)?;
                    let value = value(text)?;
                    values.insert(name.to_owned(), value);
                }
                _ => {}
            }
        }
        Some((format!("{} {}", actions.iter().format(" "), self.target(column)), events, values))
    }

    fn target(&self, column: &Column) -> String {
        let jumps = self.table.marked(column).map(|(row, _)| row);
        let jumps = jumps.filter(|row| {
            row.kind >= Kind::Quiet && (row.kind != Kind::Goto || row.text != self.table.name)
        });
        jumps.map(Row::stub).join(" ")
    }

    /// What a column does, as it is written, under the condition on its own names.
    fn written(&self, column: &Column, head: &Head, condition: &str) -> String {
        let parts = column.marks.iter().filter_map(|&(at, _)| {
            match (self.table.rows[at].kind, &self.labels[at]) {
                (Kind::Input, Some(label)) => label.result.as_ref().map(|result| &result.text),
                (Kind::Output | Kind::Update, _) => Some(&self.table.rows[at].text),
                _ => None,
            }
        });
        format!(
            "{condition}: {}; {}",
            parts.map(|text| renamed(text, &head.parameters)).format("; "),
            self.target(column)
        )
    }
}

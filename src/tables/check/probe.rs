//! The functions that are added to a model so that the parts of its tables can be run one by one.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Table, Variable};
use crate::logic::Value;
use crate::machine::{Cx, Flow, Routines, unless_faulty};
use crate::model::{ActionId, Model, Stmt, Type};

/// The text to add to a model for these tables.
pub fn probes(tables: &[Table]) -> String {
    tables.iter().enumerate().map(|(index, table)| text(index, table)).collect()
}

fn name(index: usize, part: &str) -> String {
    format!("{part} of table {index}")
}

/// Each cell's statement, and its text.
fn statements(table: &Table) -> IndexMap<&str, &str> {
    let cells = table.columns.iter().flat_map(|column| &column.cells).chain(&table.domain);
    cells.map(|cell| (&*cell.statement, &*cell.text)).collect()
}

fn outcomes(table: &Table) -> IndexSet<&str> {
    table.columns.iter().map(|column| column.outcome.as_str()).collect()
}

fn text(index: usize, table: &Table) -> String {
    let declared = |name: &str, variable: &Variable| format!("{name}: {}", variable.ty);
    let all = table.variables.iter().map(|v| declared(&v.name, v)).join(", ");
    // The setup binds the derived variables anew, and they have to come out as they were given.
    let given = |(at, v): (usize, &Variable)| {
        if v.is_input { v.name.clone() } else { format!("_given{at}") }
    };
    let numbered = || table.variables.iter().enumerate();
    let renamed = numbered().map(|each| declared(&given(each), each.1)).join(", ");
    let derived = numbered().filter(|(_, variable)| !variable.is_input);
    let equations = derived.map(|each| format!("require {} == {};", each.1.name, given(each)));
    let allowed = table.allowed.iter().map(|condition| format!("require {condition};"));
    let outcomes = outcomes(table).into_iter().map(|outcome| format!("return {outcome};"));
    let functions = [
        ("cells", format!("({all})"), statements(table).keys().join("\n")),
        ("setup", format!("({renamed})"), table.setup.iter().cloned().chain(equations).join("\n")),
        ("allowed", format!("({all})"), allowed.collect()),
    ];
    let results = (!table.columns.is_empty())
        .then(|| ("outcomes", format!("({all}) -> {}", table.outcome_type), outcomes.collect()));
    let functions = functions.into_iter().chain(results);
    let function =
        |(part, head, body)| format!("fn `{}`{head} {{\n{body}\n}}\n", name(index, part));
    format!(
        "\ninternal `{}`({all});\n{}",
        name(index, "variables"),
        functions.map(function).join("")
    )
}

/// The parts of one table, in the model that its text was added to.
pub struct Probe<'a> {
    routines: &'a Routines,
    /// Has the variables as its parameters.
    pub action: ActionId,
    pub types: &'a [Type],
    /// The text of each of the `cells`.
    pub statements: IndexMap<&'a str, &'a str>,
    pub cells: &'a [Stmt],
    pub setup: &'a [Stmt],
    pub allowed: &'a [Stmt],
    /// For each column, a statement that returns its outcome.
    pub outcomes: Vec<&'a [Stmt]>,
}

impl<'a> Probe<'a> {
    pub fn new(model: &'a Model, routines: &'a Routines, index: usize, table: &'a Table) -> Self {
        let first = name(0, "variables");
        let first = model.actions.iter().position(|action| action.name == first);
        let action = first.expect("the model holds the tables' probes") + index;
        let body = |part| routines.body(&name(index, part));
        let (distinct, returns) = (outcomes(table), body("outcomes"));
        let places =
            table.columns.iter().filter_map(|column| distinct.get_index_of(&*column.outcome));
        Probe {
            routines,
            action: ActionId(action),
            types: &model.actions[action].types,
            statements: statements(table),
            cells: body("cells"),
            setup: body("setup"),
            allowed: body("allowed"),
            outcomes: places.map(|at| &returns[at..=at]).collect(),
        }
    }

    pub fn run(&self, cx: &mut Cx, statements: &[Stmt], values: &[Value]) -> Flow<Value> {
        self.routines.run(cx, statements, values)
    }

    /// The same, but where the statements fault there is no path.
    pub fn pass(&self, cx: &mut Cx, statements: &[Stmt], values: &[Value]) -> Flow<Value> {
        unless_faulty(self.run(cx, statements, values))
    }
}

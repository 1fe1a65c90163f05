//! From a book to the text of an STS: a location for each table, and a rule for each label.

mod column;
mod steps;
mod text;

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

pub use text::Lowered;

use self::column::{Plan, Test};
use super::vocabulary::{MEMBERS, Vocabulary};
use super::{Book, Kind, Mistake, Row, Table, code};
use crate::syntax::code::LIMIT;
use crate::syntax::tree::Direction;
use crate::syntax::{Cell, quoted};

const MOST_MIB: usize = 512;

/// What the columns share.
struct Lowering<'a> {
    vocabulary: Vocabulary,
    /// Every name that the book uses.
    taken: HashSet<&'a str>,
    /// Each table's location.
    locations: HashMap<&'a str, String>,
    used_locations: HashSet<String>,
    /// The locations inside columns.
    inner: Vec<String>,
    stop: Option<String>,
    /// The actions that no row declares.
    implicit: IndexMap<String, (Direction, Cell)>,
    /// The variable that carries each name, of each type, from one step of a column to the next.
    carriers: IndexMap<(String, String), (String, Cell)>,
    /// By its text, each condition that has been met with `F`, and each with `T`.
    tests: [HashMap<String, Rc<Test>>; 2],
}

impl Book {
    /// The machine gets the name, unless an action has it.
    pub fn lower(&self, name: &str) -> Result<Lowered, Mistake> {
        let mut lowering = Lowering::new(self)?;
        let mut blocks = Lowered::default();
        for table in &self.tables {
            lowering.table(table, &mut blocks)?;
        }
        let mut whole = Lowered::default();
        let members = lowering.declarations(self, &mut whole);
        let is_action = |name: &str| {
            lowering.vocabulary.actions.contains_key(name) || lowering.implicit.contains_key(name)
        };
        let name = if is_action(name) {
            code::fresh(&format!("{name}_machine"), is_action)
        } else {
            name.into()
        };
        whole.gap();
        whole.put(&format!("machine {} {{\n", quoted(&name)), &self.tables[0].cell);
        lowering.members(&members, blocks, &mut whole);
        whole.text += "}\n";
        Ok(whole)
    }
}

impl<'a> Lowering<'a> {
    fn new(book: &'a Book) -> Result<Self, Mistake> {
        let rows = book.tables.iter().flat_map(|table| &table.rows).chain(&book.preamble);
        let mut lowering = Lowering {
            vocabulary: Vocabulary::of(book.declarations())?,
            taken: rows
                .filter(|row| row.kind != Kind::Goto)
                .flat_map(|row| code::names(&row.text))
                .collect(),
            locations: HashMap::new(),
            used_locations: book.tables.iter().map(|table| table.name.clone()).collect(),
            inner: Vec::new(),
            stop: None,
            implicit: IndexMap::new(),
            carriers: IndexMap::new(),
            tests: Default::default(),
        };
        for Table { name, .. } in &book.tables {
            let is_number =
                name.bytes().all(|byte| byte.is_ascii_digit()) && !lowering.taken.contains(&**name);
            let location =
                if is_number { lowering.location(&format!("S{name}")) } else { name.clone() };
            lowering.locations.insert(name, location);
        }
        Ok(lowering)
    }

    /// A name for a new location.
    fn location(&mut self, name: &str) -> String {
        let name = code::fresh(name, |name| self.used_locations.contains(name));
        self.used_locations.insert(name.clone());
        name
    }

    fn stop(&mut self) -> String {
        let stop = self.stop.take().unwrap_or_else(|| self.location("Stopped"));
        self.stop.insert(stop).clone()
    }

    /// Writes a table's block, and after it those of the locations inside its columns.
    fn table(&mut self, table: &Table, out: &mut Lowered) -> Result<(), Mistake> {
        let mut inside = Vec::new();
        let mut first_steps = Lowered::default();
        for (number, column) in (1..).zip(&table.columns) {
            if let Some(plan) = Plan::of(self, table, column)? {
                let mut blocks = plan.blocks(self, &table.name, number)?.into_iter();
                first_steps.comment("    ", &column.title);
                for rule in blocks.next().into_iter().flat_map(|(_, rules)| rules) {
                    first_steps.rule(&rule);
                }
                inside.extend(blocks);
            }
        }
        out.block(&self.locations[&*table.name], &table.cell, first_steps);
        for (location, rules) in inside {
            let mut steps = Lowered::default();
            rules.iter().for_each(|rule| steps.rule(rule));
            out.block(&location, &table.cell, steps);
            self.inner.push(location);
        }
        if out.text.len() > MOST_MIB << 20 {
            let message = format!("the tables up to here stand for over {MOST_MIB} MiB of rules");
            return Err(Mistake::at(&table.cell, LIMIT, message, "put fewer inputs in a column"));
        }
        Ok(())
    }

    /// Writes what stands outside the machine, and gives the rest.
    fn declarations<'b>(&self, book: &'b Book, out: &mut Lowered) -> Vec<&'b Row> {
        let notes = book.preamble.iter().filter(|row| row.kind == Kind::Note);
        notes.for_each(|note| out.comment("", note.text.trim_start_matches(['/', '#'])));
        let (members, outer): (Vec<&Row>, _) = book.declarations().partition(|row| {
            let word = code::first_word(&row.text);
            let has_state = || !self.vocabulary.state_in(&row.text).is_empty();
            word == "var" || MEMBERS.contains(&word) || word == "fn" && has_state()
        });
        let implicit = self.implicit.iter().map(|(name, (direction, cell))| {
            let word = if matches!(direction, Direction::Input) { "input" } else { "output" };
            (format!("{word} {}", quoted(name)), cell)
        });
        let mut lines: Vec<_> =
            outer.iter().map(|row| (row.text.clone(), &row.cell)).chain(implicit).collect();
        let group = |text: &str| match code::first_word(text) {
            "const" => (0, 0),
            "input" => (2, 0),
            "output" => (2, 1),
            "internal" => (2, 2),
            "fn" => (3, 0),
            _ => (1, 0),
        };
        lines.sort_by_key(|(text, _)| group(text));
        for lines in lines.chunk_by(|a, b| group(&a.0).0 == group(&b.0).0) {
            out.gap();
            lines.iter().for_each(|(text, cell)| out.declaration("", text, cell));
        }
        members
    }

    fn members(&self, members: &[&Row], blocks: Lowered, out: &mut Lowered) {
        let starting = |words: &'static [&str]| {
            members.iter().filter(move |row| words.contains(&code::first_word(&row.text)))
        };
        starting(&["var"]).for_each(|row| out.declaration("  ", &row.text, &row.cell));
        for ((_, ty), (name, cell)) in &self.carriers {
            out.declaration("  ", &format!("var {}: Option<{ty}> = None", quoted(name)), cell);
        }
        out.gap();
        starting(&["fn", "init"]).for_each(|row| out.declaration("  ", &row.text, &row.cell));
        out.gap();
        out.append(blocks);
        self.stop.iter().for_each(|stop| out.text += &format!("  at {} {{ }}\n", quoted(stop)));
        out.gap();
        let between = self.between_columns();
        for row in starting(&["accept"]) {
            let both: Vec<_> =
                between.iter().cloned().chain([row.text["accept".len()..].trim().into()]).collect();
            out.declaration("  ", &format!("accept {}", code::conjunction(&both)), &row.cell);
        }
        if let Some(between) = between.filter(|_| starting(&["accept"]).next().is_none()) {
            out.text += &format!("  accept {between};\n");
        }
        starting(&["invariant", "bound"])
            .for_each(|row| out.declaration("  ", &row.text, &row.cell));
        out.text.truncate(out.text.trim_end().len() + 1);
    }

    /// The condition that no column is under way, unless that is always so.
    fn between_columns(&self) -> Option<String> {
        let list = |locations: Vec<&String>, sign: &str, joiner: &str| {
            let tests = locations.iter().map(|location| format!("{sign}at({})", quoted(location)));
            tests.collect::<Vec<_>>().join(joiner)
        };
        let mut tables: Vec<&String> = self.locations.values().chain(&self.stop).collect();
        tables.sort();
        (!self.inner.is_empty()).then(|| match self.inner.len() < tables.len() {
            true => list(self.inner.iter().collect(), "!", " && "),
            false => list(tables, "", " || "),
        })
    }
}

//! The members of sets as rows of numbers, and whole sets as values.
//!
//! A small set is the set of its members. A large one has few different values in its slots, so
//! it is a table: its width, its numbers row after row, and then the values that they stand for.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use super::member::is_hidden;
use crate::logic::{Kind, Value};

/// The numbers of a plain member's values, or [`HIDDEN`] and the number of the whole member.
pub type Row = SmallVec<[u32; 12]>;

const HIDDEN: u32 = u32::MAX;
/// A table does not show which values stand where, so subsumption sees less of it than of a list.
const MOST_LISTED: usize = 64;

pub fn is_plain(row: &[u32]) -> bool {
    row.first() != Some(&HIDDEN)
}

/// Numbers the values in the slots of one machine.
#[derive(Default)]
pub struct Codes {
    values: IndexSet<Value, DefaultHashBuilder>,
    is_concrete: Vec<bool>,
    /// The number of each value's shape, once that was needed.
    shapes: Vec<Option<u32>>,
}

impl Codes {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn code(&mut self, value: Value) -> u32 {
        let (code, is_new) = self.values.insert_full(value);
        if is_new {
            self.is_concrete.push(self.values[code].is_concrete());
            self.shapes.push(None);
        }
        code as u32
    }

    pub fn value(&self, code: u32) -> &Value {
        &self.values[code as usize]
    }

    pub fn is_concrete(&self, code: u32) -> bool {
        code != HIDDEN && self.is_concrete[code as usize]
    }

    pub fn row(&mut self, member: &Value) -> Row {
        match is_hidden(member) {
            true => smallvec![HIDDEN, self.code(member.clone())],
            false => member.children().iter().map(|value| self.code(value.clone())).collect(),
        }
    }

    pub fn member(&self, row: &[u32]) -> Value {
        match row {
            &[HIDDEN, code] => self.value(code).clone(),
            _ => Value::Node(Kind::Seq, row.iter().map(|&code| self.value(code).clone()).collect()),
        }
    }

    /// What a member has in common with all those that it could cover.
    pub fn shape(&mut self, row: &[u32]) -> Row {
        if let &[HIDDEN, code] = row
            && let [Value::Sealed(template), ..] = self.value(code).clone().children()
        {
            let shapes = template.values.iter().map(|value| value.shape(&mut Vec::new()));
            return shapes.map(|shape| self.code(shape)).collect();
        }
        let shape = |&code: &u32| {
            let known = self.shapes[code as usize];
            let shape = known.unwrap_or_else(|| self.code(self.value(code).shape(&mut Vec::new())));
            *self.shapes[code as usize].insert(shape)
        };
        row.iter().map(shape).collect()
    }

    /// The members of a set, in its order.
    pub fn rows(&mut self, set: &Set) -> Vec<Row> {
        let Some((width, cells, values)) = set.table() else {
            return set.0.children().iter().map(|member| self.row(member)).collect();
        };
        let codes: Vec<u32> = values.iter().map(|value| self.code(value.clone())).collect();
        cells.chunks(width).map(|row| row.iter().map(|&at| codes[at as usize]).collect()).collect()
    }

    /// Equal sets give equal values, however their values are numbered.
    pub fn set(&self, mut rows: Vec<Row>) -> Value {
        if rows.len() <= MOST_LISTED || !rows.iter().all(|row| is_plain(row)) {
            return Value::node(Kind::Set, rows.iter().map(|row| self.member(row)).collect());
        }
        let mut places: hashbrown::HashMap<u32, u32> =
            rows.iter().flatten().map(|&code| (code, 0)).collect();
        let mut used: Vec<u32> = places.keys().copied().collect();
        used.sort_unstable_by_key(|&code| self.value(code));
        places.extend(used.iter().copied().zip(0..));
        rows.iter_mut().flatten().for_each(|code| *code = places[&*code]);
        rows.sort_unstable();
        let table = [Value::Tag(rows[0].len() as u32), Value::Cells(rows.concat().into())];
        let values = used.into_iter().map(|code| self.value(code).clone());
        Value::record(0, table.into_iter().chain(values))
    }
}

/// A value that [`Codes::set`] has made.
pub struct Set(pub Value);

impl Set {
    /// Its width, cells and values, if it is a table.
    fn table(&self) -> Option<(usize, &[u32], &[Value])> {
        match self.0.children() {
            [Value::Tag(width), Value::Cells(cells), values @ ..] => {
                Some((*width as usize, cells, values))
            }
            _ => None,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.table().map_or(self.0.children().len(), |(width, cells, _)| cells.len() / width)
    }

    pub(super) fn member(&self, at: usize) -> Value {
        let Some((width, cells, values)) = self.table() else {
            return self.0.children()[at].clone();
        };
        let row = cells[at * width..][..width].iter();
        Value::Node(Kind::Seq, row.map(|&at| values[at as usize].clone()).collect())
    }
}

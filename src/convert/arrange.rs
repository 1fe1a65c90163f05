//! One order for a table's rows that suits every column. A row stands twice only where two columns
//! need it on different sides of another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use crate::syntax::{Token, tokens};
use crate::tables::{Kind, Row, code};

#[derive(Default)]
pub struct Order {
    rows: Vec<Row>,
    copies: HashMap<(Kind, String), Vec<usize>>,
    /// For each row, those that must stand below it.
    below: Vec<HashSet<usize>>,
}

impl Order {
    /// A row that may stand anywhere among those of its kind.
    pub fn row(&mut self, kind: Kind, text: &str) -> usize {
        self.place(kind, text, &[], &[])
    }

    /// Rows for the texts, which keep their order except where neighbours commute.
    pub fn rows<'a>(
        &mut self,
        kind: Kind,
        texts: impl Iterator<Item = &'a str>,
        commute: impl Fn(&str, &str) -> bool,
    ) -> Vec<usize> {
        // The rows from `run` on commute, and stand below those from `previous` up to there.
        let (mut rows, mut previous, mut run) = (Vec::<usize>::new(), 0, 0);
        for text in texts {
            if !rows[run..].iter().all(|&row| commute(&self.rows[row].text, text)) {
                (previous, run) = (run, rows.len());
            }
            rows.push(self.place(kind, text, &rows[previous..run], &rows));
        }
        rows
    }

    fn place(&mut self, kind: Kind, text: &str, above: &[usize], used: &[usize]) -> usize {
        let key = (kind, text.to_owned());
        let fits = |row: &&usize| !used.contains(row) && self.can_follow(**row, above);
        let known = self.copies.get(&key).and_then(|copies| copies.iter().find(fits)).copied();
        let row = known.unwrap_or_else(|| {
            self.copies.entry(key).or_default().push(self.rows.len());
            self.rows.push(Row::new(kind, text));
            self.below.push(HashSet::new());
            self.rows.len() - 1
        });
        above.iter().for_each(|&upper| _ = self.below[upper].insert(row));
        row
    }

    fn can_follow(&self, row: usize, above: &[usize]) -> bool {
        if above.iter().all(|&upper| self.below[upper].contains(&row)) {
            return true;
        }
        let (mut lower, mut open) = (HashSet::new(), vec![row]);
        while let Some(next) = open.pop() {
            open.extend(self.below[next].iter().filter(|row| lower.insert(**row)));
        }
        above.iter().all(|upper| !lower.contains(upper))
    }

    /// The rows from top to bottom, and where each has come to stand.
    pub fn finish(self) -> (Vec<Row>, Vec<usize>) {
        let mut waiting = vec![0; self.rows.len()];
        self.below.iter().flatten().for_each(|&row| waiting[row] += 1);
        let rank = |row: usize| {
            let Row { kind, text, .. } = &self.rows[row];
            Reverse((*kind, code::first_word(text) == "return", row))
        };
        let mut ready: BinaryHeap<_> =
            (0..waiting.len()).filter(|&row| waiting[row] == 0).map(rank).collect();
        let (mut rows, mut places) = (Vec::new(), vec![0; waiting.len()]);
        while let Some(Reverse((.., row))) = ready.pop() {
            places[row] = rows.len();
            rows.push(self.rows[row].clone());
            for &lower in &self.below[row] {
                waiting[lower] -= 1;
                ready.extend((waiting[lower] == 0).then(|| rank(lower)));
            }
        }
        (rows, places)
    }
}

/// Whether an expression surely has a value, and binds no name.
pub fn is_total(text: &str) -> bool {
    let tokens = tokens(text);
    let next = |at: usize| tokens.get(at + 1).map(|token| token.1);
    tokens.iter().enumerate().all(|(at, &(_, token, _))| match (token, next(at)) {
        (Token::Fixed("/" | "%"), Some(Token::Number(n))) => n.starts_with(|c| c != '0'),
        (Token::Fixed("is"), Some(Token::Name(name))) => name.starts_with(char::is_uppercase),
        (Token::Fixed(symbol), _) => !matches!(symbol, "[" | "{" | "/" | "%" | "is"),
        (Token::Name(name), Some(Token::Fixed("("))) => matches!(name, "len" | "is_empty"),
        _ => true,
    })
}

/// Whether two statements are assignments, neither of which reads or writes the other's place.
pub fn are_independent(a: &str, b: &str) -> bool {
    let ignores = |one: &str, other: &str| {
        let place = code::assignment(other).and_then(|(place, _)| code::names(place).next());
        let is_apart = |own: &code::Mention| !own.is_call && Some(own.name) != place;
        place.is_some() && code::mentions(one).iter().all(is_apart)
    };
    ignores(a, b) && ignores(b, a)
}

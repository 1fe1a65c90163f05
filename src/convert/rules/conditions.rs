//! A condition taken apart into the tests that evaluating it makes.

use crate::syntax::tree::{Expr, ExprKind};
use crate::tables::code::{self, part};
use crate::tables::vocabulary::Vocabulary;

/// A condition with more ways to come out than this stays in one piece.
const MOST_WAYS: usize = 16;

/// Tests in their order, each with its outcome.
pub type Way = Vec<(String, bool)>;

/// The ways in which a condition has this outcome. No two apply at once.
pub fn ways(vocabulary: &Vocabulary, text: &str, holds: bool) -> Vec<Way> {
    match code::expression(text) {
        Ok(parsed) => Splitter { vocabulary, text }.ways(&parsed, holds),
        Err(_) => vec![vec![(text.to_owned(), holds)]],
    }
}

struct Splitter<'a> {
    vocabulary: &'a Vocabulary,
    text: &'a str,
}

impl Splitter<'_> {
    fn ways(&self, condition: &Expr, holds: bool) -> Vec<Way> {
        // What an operand binds would reach further in rows than it does here.
        let binds = |operand: &Expr| !self.vocabulary.bound_by(operand, self.text).is_empty();
        let ways = match &*condition.kind {
            ExprKind::Bool(value) => return Vec::from_iter((*value == holds).then(Vec::new)),
            ExprKind::And(all) if holds => return self.all(all.iter().map(|each| (each, true))),
            ExprKind::And(all) => self.first_not(all.iter().map(|each| (each, true))),
            ExprKind::Not(inner) if !binds(inner) => self.ways(inner, !holds),
            ExprKind::Not(inner) if holds => return vec![self.whole(inner, false)],
            ExprKind::Or(any) if !any.iter().any(binds) => {
                self.either(any.iter().map(|each| (each, false)), holds)
            }
            ExprKind::Implies(left, right) if !binds(left) && !binds(right) => {
                self.either([(left, true), (right, false)].into_iter(), holds)
            }
            _ => return vec![self.whole(condition, holds)],
        };
        if ways.len() > MOST_WAYS { vec![self.whole(condition, holds)] } else { ways }
    }

    /// A row that begins with `!` might be taken for an output.
    fn whole(&self, condition: &Expr, holds: bool) -> Way {
        let text = part(self.text, condition.span);
        vec![(if text.starts_with('!') { format!("({text})") } else { text.to_owned() }, holds)]
    }

    /// A disjunction, which is false if its operands have these outcomes.
    fn either<'e>(&self, tests: impl Iterator<Item = (&'e Expr, bool)>, holds: bool) -> Vec<Way> {
        if holds { self.first_not(tests) } else { self.all(tests) }
    }

    fn all<'e>(&self, tests: impl Iterator<Item = (&'e Expr, bool)>) -> Vec<Way> {
        tests.fold(vec![Way::new()], |before, (test, holds)| self.then(before, test, holds))
    }

    fn first_not<'e>(&self, tests: impl Iterator<Item = (&'e Expr, bool)>) -> Vec<Way> {
        let (mut before, mut ways) = (vec![Way::new()], Vec::new());
        for (test, holds) in tests {
            ways.extend(self.then(before.clone(), test, !holds));
            if ways.len() > MOST_WAYS {
                break;
            }
            before = self.then(before, test, holds);
        }
        ways
    }

    fn then(&self, mut before: Vec<Way>, test: &Expr, holds: bool) -> Vec<Way> {
        let mut ways = self.ways(test, holds);
        if ways.len() > 1 && before.len() * ways.len() > MOST_WAYS {
            ways = vec![self.whole(test, holds)];
        }
        if let [only] = &ways[..] {
            before.iter_mut().for_each(|way| way.extend_from_slice(only));
            return before;
        }
        before
            .iter()
            .flat_map(|first| ways.iter().map(move |way| [&first[..], way].concat()))
            .collect()
    }
}

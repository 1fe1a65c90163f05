//! A test that is being written: a main line, and beside it all else that the system may do.

use super::fork::{Branch, Position};
use super::suite::{Item, Test};
use crate::logic::Value;
use crate::machine::Point;

/// How many forks may lie on one run of a test. Each nests the rest, which a parser limits.
pub const MOST_FORKS: usize = 200;

/// A finished part of a test, and the points that every run of it passes.
#[derive(Clone, Default)]
pub struct Piece {
    pub test: Test,
    pub sure: Vec<Point>,
}

impl Piece {
    pub fn leaf(branch: Branch) -> Piece {
        Piece { test: Test(vec![Item::Step(branch.step)]), sure: branch.points }
    }

    /// One of several.
    pub fn choice(mut pieces: Vec<Piece>) -> Piece {
        if pieces.len() <= 1 {
            return pieces.pop().unwrap_or_default();
        }
        let mut sure = std::mem::take(&mut pieces[0].sure);
        sure.sort_unstable();
        sure.dedup();
        sure.retain(|point| pieces[1..].iter().all(|other| other.sure.contains(point)));
        let branches = pieces.into_iter().map(|piece| piece.test).collect();
        Piece { test: Test(vec![Item::Choice(branches)]), sure }
    }

    pub fn then(mut self, next: Piece) -> Piece {
        self.test.0.extend(next.test.0);
        self.sure.extend(next.sure);
        self
    }
}

impl From<Item> for Piece {
    fn from(item: Item) -> Piece {
        Piece { test: Test(vec![item]), sure: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Draft {
    pub at: Position,
    /// The main line, each piece with its alternatives and the points that it may pass. It is
    /// shared by the copies that are kept in order to go back.
    line: imbl::Vector<(Piece, Vec<Piece>, Vec<Point>)>,
    pub forks: usize,
    /// The numbers and strings on the way here.
    pub seen: Vec<Value>,
}

impl Draft {
    pub fn new(at: Position) -> Draft {
        Draft { at, line: imbl::Vector::new(), forks: 0, seen: Vec::new() }
    }

    /// The start of a side branch.
    pub fn beside(&self, branch: Branch) -> Draft {
        let (forks, seen) = (self.forks + 1, self.seen.clone());
        let mut draft = Draft { forks, seen, ..Draft::new(branch.target.clone()) };
        draft.push(Piece::leaf(branch), Vec::new(), Vec::new());
        draft
    }

    pub fn len(&self) -> usize {
        self.line.len()
    }

    pub fn last(&self) -> Option<&Item> {
        self.line.back().and_then(|(piece, ..)| piece.test.0.last())
    }

    /// The points of each step of the main line.
    pub fn points(&self) -> impl Iterator<Item = &[Point]> {
        self.line.iter().map(|(_, _, points)| &points[..])
    }

    pub fn push(&mut self, piece: Piece, others: Vec<Piece>, points: Vec<Point>) {
        self.forks += usize::from(!others.is_empty());
        self.line.push_back((piece, others, points));
    }

    pub fn end_with(&mut self, leaves: Vec<Piece>) {
        self.push(Piece::choice(leaves), Vec::new(), Vec::new());
        self.at.is_end = true;
    }

    pub fn finish(self) -> Piece {
        let join = |backward: &mut Vec<Piece>| {
            backward.drain(..).rev().fold(Piece::default(), Piece::then)
        };
        let mut backward = Vec::new();
        for (piece, mut others, _) in self.line.into_iter().rev() {
            backward.push(piece);
            if !others.is_empty() {
                others.insert(0, join(&mut backward));
                backward.push(Piece::choice(others));
            }
        }
        join(&mut backward)
    }
}

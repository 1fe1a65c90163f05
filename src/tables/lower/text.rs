//! The text of a model as it is laid out, with the cell behind each piece.

use crate::syntax::{Cell, quoted};
use crate::tables::code;
use crate::tables::vocabulary::terminated;

const LINE_LENGTH: usize = 100;

/// A book as a model.
#[derive(Clone, Debug, Default)]
pub struct Lowered {
    pub text: String,
    /// The byte of the text at which each cell's part begins.
    pub origins: Vec<(u32, Cell)>,
}

/// A piece of the text, and the cell that is to blame for it.
pub type Piece = (String, Cell);

#[derive(Default)]
pub struct Rule {
    /// The action's name, and then what follows it.
    pub head: Vec<Piece>,
    pub guard: Vec<Piece>,
    pub body: Vec<Vec<Piece>>,
}

impl Lowered {
    pub(super) fn put(&mut self, text: &str, cell: &Cell) {
        self.origins.push((self.text.len() as u32, cell.clone()));
        self.text += text;
    }

    pub(super) fn append(&mut self, other: Lowered) {
        let shift = self.text.len() as u32;
        self.origins.extend(other.origins.into_iter().map(|(at, cell)| (at + shift, cell)));
        self.text += &other.text;
    }

    /// An empty line, where one parts anything.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") && !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
    }

    pub(super) fn comment(&mut self, indent: &str, text: &str) {
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
            self.text += &format!("{indent}// {line}\n");
        }
    }

    /// A long one gets a line for each statement.
    pub(super) fn declaration(&mut self, indent: &str, text: &str, cell: &Cell) {
        let text = terminated(text);
        self.put(indent, cell);
        let mut copied = 0;
        if text.len() > LINE_LENGTH && matches!(code::first_word(&text), "fn" | "init") {
            let tokens: Vec<_> = code::nesting(&text).collect();
            for [(symbol, own, depth), (next, range, _)] in tokens.array_windows() {
                let is_end = matches!(*symbol, ";" | "{" | "}") || *next == "}";
                if is_end && own.end < range.start && !matches!(*next, "else" | "or") && *depth > 0
                {
                    let depth = (*depth - i32::from(*next == "}")) as usize;
                    self.text +=
                        &format!("{}\n{indent}{}", &text[copied..own.end], "  ".repeat(depth));
                    copied = range.start;
                }
            }
        }
        self.text.extend([&text[copied..], "\n"]);
    }

    pub(super) fn block(&mut self, location: &str, cell: &Cell, rules: Lowered) {
        let is_empty = rules.text.is_empty();
        self.put(
            &format!("  at {} {{{}", quoted(location), if is_empty { "" } else { "\n" }),
            cell,
        );
        self.append(rules);
        self.text += if is_empty { " }\n" } else { "  }\n" };
    }

    pub(super) fn rule(&mut self, Rule { head, guard, body }: &Rule) {
        let length =
            |pieces: &[Piece]| pieces.iter().map(|(text, _)| text.len() + 3).sum::<usize>();
        let heading = length(head) + length(guard) + 10;
        let is_long =
            heading + body.iter().map(|statement| length(statement)).sum::<usize>() > LINE_LENGTH;
        self.text += "    on ";
        head.iter().for_each(|(text, cell)| self.put(text, cell));
        for (index, (condition, cell)) in guard.iter().enumerate() {
            let column = self.text.len() - self.text.rfind('\n').unwrap_or(0);
            self.text +=
                if index > 0 && column + condition.len() > LINE_LENGTH { "\n      " } else { " " };
            self.text += if index == 0 { "where " } else { "&& " };
            let text = if guard.len() > 1 { &code::operand(condition, "&&") } else { condition };
            self.put(text, cell);
        }
        if body.is_empty() {
            return self.text += ";\n";
        }
        self.text += " {";
        for statement in body {
            self.text += if is_long { "\n      " } else { " " };
            statement.iter().for_each(|(text, cell)| self.put(text, cell));
            self.text.push(';');
        }
        self.text += if is_long { "\n    }\n" } else { " }\n" };
    }
}

//! From a stub as people type it to text that the parser takes.

use super::Mistake;
use super::code::{self, nesting};
use crate::syntax::{Cell, Token, code::NUMBER, tokens};

/// How a file writes numbers.
#[derive(Clone, Copy, Default)]
pub struct Numbers {
    /// Whether a comma between digits inside brackets might be a decimal one.
    may_have_commas: bool,
    has_commas: bool,
}

/// Two runs of digits with only a comma between them.
struct Comma {
    at: usize,
    is_bracketed: bool,
    /// As in `1,000` and `1.000,50`.
    may_group_thousands: bool,
}

impl Numbers {
    pub fn of<'a>(stubs: impl Iterator<Item = &'a str> + Clone, has_semicolons: bool) -> Numbers {
        let is_plainly_decimal = |comma: &Comma| !comma.is_bracketed && !comma.may_group_thousands;
        let has_commas = stubs.clone().any(|stub| commas(stub).iter().any(is_plainly_decimal));
        let is_fraction = |token| matches!(token, (_, Token::Number(n), _) if n.contains('.'));
        let has_points = || stubs.clone().any(|stub| tokens(stub).into_iter().any(is_fraction));
        Numbers { has_commas, may_have_commas: has_commas || has_semicolons && !has_points() }
    }

    /// Turns decimal commas into points, and refuses a number that can be read in two ways.
    fn read(self, text: &str, cell: &Cell) -> Result<String, Mistake> {
        let refuse = |message: &str, hint: &str| Err(Mistake::at(cell, NUMBER, message, hint));
        let thousands = "write a thousand as `1000`, and a fraction with a point, as in `1.5`";
        let mut result = text.to_owned();
        for comma in commas(text) {
            match (comma.is_bracketed, comma.may_group_thousands) {
                (true, _) if self.may_have_commas => {
                    let message = "a comma here may be a decimal comma, or separate two values";
                    return refuse(message, "write one number as `1.50`, and two as `1, 50`");
                }
                (true, _) => {}
                (false, true) => {
                    let message = "a number here may have a decimal comma or a thousands separator";
                    return refuse(message, thousands);
                }
                (false, false) => result.replace_range(comma.at..=comma.at, "."),
            }
        }
        let is_grouped = |token| match token {
            (_, Token::Number(n), _) => n.split_once('.').is_some_and(are_thousands),
            _ => false,
        };
        if self.has_commas && tokens(text).into_iter().any(is_grouped) {
            let message = "the file has decimal commas, so a point here may separate thousands";
            return refuse(message, thousands);
        }
        Ok(result)
    }
}

fn are_thousands((above, below): (&str, &str)) -> bool {
    above.len() <= 3 && !above.starts_with('0') && below.len() == 3
}

fn commas(text: &str) -> Vec<Comma> {
    let depths: Vec<i32> = nesting(text).map(|(.., depth)| depth).collect();
    let comma = |(window, depth): (&[_], &i32)| match *window {
        [
            (_, Token::Number(above), end),
            (at, Token::Fixed(","), _),
            (start, Token::Number(below), _),
        ] if end == at && start == at + 1 => {
            let has_point = above.contains('.') || below.contains('.');
            let may_group_thousands = has_point || are_thousands((above, below));
            Some(Comma { at: at as usize, is_bracketed: *depth > 0, may_group_thousands })
        }
        _ => None,
    };
    tokens(text).windows(3).zip(&depths).filter_map(comma).collect()
}

/// The text with the symbols that word processors put in replaced, but not inside strings.
pub fn plain(text: &str, numbers: Numbers, cell: &Cell) -> Result<String, Mistake> {
    let straight = if text.contains(['"', '`']) {
        text.into()
    } else {
        text.replace(['“', '”', '„'], "\"")
    };
    let respelled = respell(&straight, |_, token, _| match token {
        "≥" => Some(">="),
        "≤" => Some("<="),
        "≠" => Some("!="),
        "−" | "–" => Some("-"),
        "×" => Some("*"),
        _ => None,
    });
    numbers.read(code::tidy(&respelled).trim_end_matches([';', ' ']), cell)
}

/// With `==` for `=`, and `!=` for `<>`.
pub fn condition(text: &str) -> String {
    respell(text, |before, token, after| match token {
        "=" if !before.ends_with('>') => Some("=="),
        "<" if after.starts_with('>') => Some("!"),
        ">" if before.ends_with('<') => Some("="),
        _ => None,
    })
}

/// With `=` for `:=`, if the text is an assignment.
pub fn update(text: &str) -> Option<String> {
    let mut outer = nesting(text).filter(|(.., depth)| *depth == 0);
    let (symbol, sign, _) = outer.find(|(symbol, sign, _)| {
        matches!(*symbol, "+=" | "-=") || *symbol == ":" && text[sign.end..].starts_with('=')
    })?;
    Some(match symbol {
        ":" => format!("{} = {}", text[..sign.start].trim(), text[sign.end + 1..].trim()),
        _ => text.to_owned(),
    })
}

/// `replacement` sees each token between the text before and after it.
fn respell(text: &str, replacement: impl Fn(&str, &str, &str) -> Option<&'static str>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (_, range, _) in nesting(text) {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        if let Some(new) = replacement(before, &text[range.clone()], after) {
            result.extend([&text[copied..range.start], new]);
            copied = range.end;
        }
    }
    result + &text[copied..]
}

//! Pieces of a model as text: the names in them, and how to rewrite them.

use std::ops::Range;

use crate::syntax::tree::{Comparator, Expr, ExprKind, Operator};
use crate::syntax::{Diagnostic, FileId, Span, Token, parse_expression, quoted, tokens};

/// Stands among the variables for the location, which `at(L)` reads and `goto` writes.
pub const LOCATION: &str = "at";

/// How tightly a name or a call binds, which is more than any operator does.
const ATOM: u8 = 9;

pub struct Mention<'a> {
    /// Without backticks.
    pub name: &'a str,
    /// Whether `(` follows.
    pub is_call: bool,
    range: Range<usize>,
    /// An expression in its place needs parentheses unless it binds at least so tightly.
    needs: u8,
}

/// The names in a text, but for fields, locations and what follows `::`.
pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let tokens = tokens(text);
    let symbol = |at: usize| tokens.get(at).map_or("", |token| fixed(token.1));
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, &(start, token, end)) in tokens.iter().enumerate() {
        let (before, after) = (symbol(at.wrapping_sub(1)), symbol(at + 1));
        let name = match token {
            Token::Fixed("at" | "goto") => LOCATION,
            Token::Name(_) if before == "." && after != "(" => continue,
            Token::Name(_) if matches!(before, "::" | "goto") => continue,
            Token::Name(_) if before == "(" && symbol(at.wrapping_sub(2)) == "at" => continue,
            Token::Name(_) if after == ":" && open.last() == Some(&"(") => continue,
            Token::Name(name) => name.trim_matches('`'),
            Token::Fixed(bracket @ ("(" | "[" | "{")) => {
                open.push(bracket);
                continue;
            }
            Token::Fixed(")" | "]" | "}") => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        // A `-` may be a sign, and comparisons do not chain.
        let left = match before {
            "-" => ATOM - 1,
            "=" if at > 1 && tokens[at - 2].1 == Token::AngleBeforeEquals => tightness(">") + 1,
            _ => tightness(before) + 1,
        };
        let right = match tightness(after) {
            _ if matches!(after, "." | "[") => ATOM,
            level @ (1 | 4 | 5) => level + 1,
            level => level,
        };
        let (is_call, range) = (after == "(" && name != LOCATION, start as usize..end as usize);
        found.push(Mention { name, is_call, range, needs: left.max(right) });
    }
    found
}

/// The names of values in a text.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    mentions(text).into_iter().filter(|mention| !mention.is_call).map(|mention| mention.name)
}

/// A symbol or keyword, with `>` for the first half of `>=`; else nothing.
pub fn fixed<'a>(token: Token<'a>) -> &'a str {
    match token {
        Token::Fixed(symbol) => symbol,
        Token::AngleBeforeEquals => ">",
        _ => "",
    }
}

fn tightness(symbol: &str) -> u8 {
    match symbol {
        "==>" => 1,
        "||" => 2,
        "&&" => 3,
        "==" | "!=" | "<" | "<=" | ">" | "in" | "is" => 4,
        ".." | "..=" => 5,
        "+" | "-" => 6,
        "*" | "/" | "%" | "!" => 7,
        _ => 0,
    }
}

/// Each token's symbol and range, with the number of brackets that are open after it.
pub fn nesting(text: &str) -> impl Iterator<Item = (&str, Range<usize>, i32)> {
    tokens(text).into_iter().scan(0, |depth, (start, token, end)| {
        let symbol = fixed(token);
        *depth += i32::from(matches!(symbol, "(" | "[" | "{"));
        *depth -= i32::from(matches!(symbol, ")" | "]" | "}"));
        Some((symbol, start as usize..end as usize, *depth))
    })
}

/// How tightly the loosest operator outside all brackets binds.
fn binding(text: &str) -> u8 {
    let outer = nesting(text).filter(|(.., depth)| *depth == 0);
    let levels = outer.map(|(symbol, ..)| if symbol == "!" { ATOM - 1 } else { tightness(symbol) });
    levels.filter(|level| *level > 0).min().unwrap_or(ATOM)
}

/// The expression as an operand of the operator, on either side.
pub fn operand(text: &str, operator: &str) -> String {
    let is_bare = match operator {
        // Every condition of every column comes here, and few need to be split into tokens.
        "&&" if !text.contains("||") && !text.contains("==>") => true,
        "&&" => binding(text) >= tightness(operator),
        _ => binding(text) > tightness(operator),
    };
    if is_bare { text.to_owned() } else { format!("({text})") }
}

/// Puts expressions in the place of names.
pub fn substitute(text: &str, meaning: impl Fn(&str) -> Option<String>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for Mention { name, is_call, range, needs } in mentions(text) {
        let Some(value) = meaning(name).filter(|_| !is_call) else { continue };
        result += &text[copied..range.start];
        result += &if binding(&value) < needs { format!("({value})") } else { value };
        copied = range.end;
    }
    result + &text[copied..]
}

/// The text on one line, without comments.
pub fn tidy(text: &str) -> String {
    let (mut result, mut last) = (String::new(), 0);
    for (start, _, end) in tokens(text) {
        if start > last && !result.is_empty() {
            result.push(' ');
        }
        result += &text[start as usize..end as usize].replace('\n', r"\n");
        last = end;
    }
    result
}

pub fn part(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}

pub fn expression(text: &str) -> Result<Expr, Diagnostic> {
    parse_expression(text, FileId::default())
}

pub fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Whether a declaration goes on with `=` and a value.
pub fn has_value(declaration: &str) -> bool {
    nesting(declaration).any(|(symbol, _, depth)| symbol == "=" && depth == 0)
}

/// The two sides of `place = value`.
pub fn assignment(statement: &str) -> Option<(&str, &str)> {
    let is_keyword = matches!(first_word(statement), "let" | "var" | "choose");
    let mut outer = nesting(statement).filter(|(.., depth)| *depth == 0 && !is_keyword);
    let (symbol, sign, _) = outer.find(|(symbol, ..)| matches!(*symbol, "=" | ">"))?;
    (symbol == "=").then(|| (statement[..sign.start].trim(), statement[sign.end..].trim()))
}

/// The condition, or its opposite as a person would write that.
pub fn signed(condition: &str, holds: bool) -> String {
    if holds {
        return condition.to_owned();
    }
    if let Ok(parsed) = expression(condition)
        && let ExprKind::Binary(Operator::Compare(how), left, right) = &*parsed.kind
        && let Some((own, opposite)) = opposite(*how, right)
        && let gap = &condition[left.span.end as usize..right.span.start as usize]
        && let Some(at) = gap.find(own).map(|at| at + left.span.end as usize)
    {
        return format!("{}{opposite}{}", &condition[..at], &condition[at + own.len()..]);
    }
    format!("!{}", operand(condition, "!"))
}

fn opposite(how: Comparator, right: &Expr) -> Option<(&'static str, &'static str)> {
    // Sets have `<=` too, and are not all ordered by it.
    let is_number = matches!(*right.kind, ExprKind::Integer(_) | ExprKind::Decimal(_));
    match how {
        Comparator::Equal => Some(("==", "!=")),
        Comparator::NotEqual => Some(("!=", "==")),
        Comparator::Less => Some(("<", ">=")),
        Comparator::Greater => Some((">", "<=")),
        Comparator::GreaterOrEqual => Some((">=", "<")),
        Comparator::LessOrEqual if is_number => Some(("<=", ">")),
        Comparator::LessOrEqual => None,
    }
}

/// All the conditions in turn.
pub fn conjunction(conditions: &[String]) -> String {
    match conditions {
        [only] => only.clone(),
        _ => conditions.iter().map(|each| operand(each, "&&")).collect::<Vec<_>>().join(" && "),
    }
}

/// `name(arguments)`, or the name alone.
pub fn call(name: &str, arguments: &[String]) -> String {
    match arguments {
        [] => quoted(name).into_owned(),
        _ => call_of(name, arguments),
    }
}

/// `name(arguments)`, as a function needs it even without any.
pub fn call_of(name: &str, arguments: impl IntoIterator<Item: ToString>) -> String {
    let arguments = Vec::from_iter(arguments.into_iter().map(|argument| argument.to_string()));
    format!("{}({})", quoted(name), arguments.join(", "))
}

/// The name, with a number if it is taken.
pub fn fresh(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    let mut candidates = std::iter::once(name.to_owned()).chain(numbered);
    candidates.find(|name| !is_taken(name)).expect("there is no end of numbers")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitution_keeps_the_meaning() {
        for (text, value, result) in [
            ("x > 3 && f(x)", "a + 1", "a + 1 > 3 && f(a + 1)"),
            ("2 * x - x", "a + 1", "2 * (a + 1) - (a + 1)"),
            ("-x", "a / 2", "-(a / 2)"),
            ("!x || x == y", "a < b", "!(a < b) || (a < b) == y"),
            ("x.len() + p.x + P(x: x).x", "a + b", "(a + b).len() + p.x + P(x: a + b).x"),
            ("{x: x(1)} == \"x\"", "k", "{k: x(1)} == \"x\""),
        ] {
            assert_eq!(substitute(text, |name| (name == "x").then(|| value.to_owned())), result);
        }
    }

    #[test]
    fn opposites_read_well() {
        for (condition, opposite) in [
            ("b >= 1.50", "b < 1.50"),
            ("(a + b) == (c)", "(a + b) != (c)"),
            ("s <= t", "!(s <= t)"),
            ("q.is_empty()", "!q.is_empty()"),
            ("a || b", "!(a || b)"),
        ] {
            assert_eq!(signed(condition, false), opposite);
        }
    }
}

//! Cutting tokens into pieces that are parsed alone, so that one mistake hides no other.

use std::ops::Range;

use super::MAX_NESTING;
use super::token::{DECLARATIONS, KEYWORDS, Located, Token};

/// The keywords that start a machine's member, and no statement.
const MEMBERS: &[&str] = &["on", "fn", "init", "accept", "invariant", "bound"];

/// A declaration ends at a `;` or `}`, outside all braces, before what looks like another.
pub fn declaration_length(tokens: &[Located]) -> usize {
    let mut depth = 0;
    let ends_here = |window: &[Located]| {
        depth = (depth + braces(&window[0])).max(0);
        depth == 0
            && matches!(window[0].1, Token::Fixed(";" | "}"))
            && starts_declaration(window[1].1, window[2].1)
    };
    (tokens.windows(3).position(ends_here)).map_or(tokens.len(), |last| last + 1)
}

fn starts_declaration(first: Token, second: Token) -> bool {
    match (first, second) {
        // A keyword before a symbol is meant as a name.
        (_, Token::Fixed(symbol)) if !KEYWORDS.contains(&symbol) => false,
        (Token::Fixed(word), _) => DECLARATIONS.contains(&word),
        // Of two names in a row, the first is a misspelt keyword.
        (Token::Name(_), Token::Name(_) | Token::Text(_)) => true,
        _ => false,
    }
}

/// Where the members of a rule machine are, those inside `at` blocks included. There are none if
/// its braces do not match, since any cut would then be a guess.
pub fn members(machine: &[Located]) -> Vec<Range<usize>> {
    let (mut members, mut depth, mut at) = (Vec::new(), 0, 1);
    if machine[0].1 != Token::Fixed("machine") || machine.iter().map(braces).sum::<i32>() != 0 {
        return members;
    }
    while at + 1 < machine.len() {
        let starts = matches!(machine[at - 1].1, Token::Fixed(";" | "{" | "}"))
            && matches!(machine[at].1, Token::Fixed(word)
                if depth > 0 && MEMBERS.contains(&word) || depth == 1 && word == "var");
        let length = if starts { member_length(&machine[at..]) } else { 1 };
        members.extend(starts.then_some(at..at + length));
        depth += machine[at..at + length].iter().map(braces).sum::<i32>();
        at += length;
    }
    members
}

fn member_length(tokens: &[Located]) -> usize {
    let (mut depth, mut squares) = (0, 0);
    let ends_here = |pair: &[Located]| {
        depth += braces(&pair[0]);
        squares += nesting(&pair[0], "[", "]");
        depth == 0
            && match (pair[0].1, pair[1].1) {
                (_, Token::Fixed("}")) => true,
                (Token::Fixed(";"), _) => squares <= 0,
                (Token::Fixed("}"), Token::Fixed(next)) => {
                    MEMBERS.contains(&next) || ["var", "at"].contains(&next)
                }
                _ => false,
            }
    };
    tokens.windows(2).position(ends_here).map_or(tokens.len(), |last| last + 1)
}

/// The parser learns a tree's height only on the way back up, when its stack may hold gigabytes.
pub fn far_too_deep<'t, 's>(tokens: &'t [Located<'s>]) -> Option<&'t Located<'s>> {
    let (mut brackets, mut signs) = (0, 0);
    tokens.iter().find(|token| {
        brackets += braces(token) + nesting(token, "(", ")") + nesting(token, "[", "]");
        signs = if matches!(token.1, Token::Fixed("!" | "-")) { signs + 1 } else { 0 };
        brackets.max(signs) > 10 * MAX_NESTING as i32
    })
}

fn braces(token: &Located) -> i32 {
    nesting(token, "{", "}")
}

fn nesting((_, token, _): &Located, open: &str, close: &str) -> i32 {
    i32::from(*token == Token::Fixed(open)) - i32::from(*token == Token::Fixed(close))
}

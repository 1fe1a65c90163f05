//! FEEL's tokens. A name may hold spaces and symbols, so the lexer is told the file's names.

use super::Refusal;

const KEYWORDS: [&str; 15] = [
    "and", "between", "else", "every", "false", "for", "function", "if", "in", "instance", "null",
    "or", "some", "then", "true",
];
/// Each before any that it starts with.
const SYMBOLS: [&str; 22] = [
    "..", "**", "<=", ">=", "!=", "<", ">", "=", "+", "-", "*", "/", "(", ")", "[", "]", "{", "}",
    ",", ".", ":", "@",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Number(String),
    Text(String),
    /// A symbol or a keyword.
    Fixed(&'static str),
}

/// The names have single spaces between their words.
pub fn tokens(mut rest: &str, names: &[String]) -> Result<Vec<Token>, Refusal> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start();
        if let Some(comment) = rest.strip_prefix("//") {
            rest = comment.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").ok_or("a comment is not closed")?.1;
        } else if rest.is_empty() {
            return Ok(tokens);
        } else {
            let (token, length) = token(rest, names)?;
            tokens.push(token);
            rest = &rest[length..];
        }
    }
}

fn token(text: &str, names: &[String]) -> Result<(Token, usize), Refusal> {
    let first = text.chars().next().unwrap_or_default();
    if first == '"' {
        return string(text);
    }
    if first == '`' {
        let (name, _) = text[1..].split_once('`').ok_or("a backtick is not closed")?;
        return Ok((Token::Name(name.to_owned()), name.len() + 2));
    }
    if first.is_alphabetic() || first == '_' || first == '?' {
        return Ok(name(text, names));
    }
    if let length @ 1.. = number_length(text) {
        return Ok((Token::Number(text[..length].to_owned()), length));
    }
    let symbol = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol));
    let symbol = symbol.ok_or_else(|| format!("`{first}` is no part of FEEL"))?;
    Ok((Token::Fixed(symbol), symbol.len()))
}

fn number_length(text: &str) -> usize {
    // The end of the digits that follow one of the marks at `at`, or `at` if there are none.
    let part = |at: usize, marks: &[&str]| {
        let after = marks.iter().find_map(|mark| text[at..].strip_prefix(mark));
        let rest = after.and_then(|after| after.strip_prefix(|c: char| c.is_ascii_digit()));
        rest.map_or(at, |rest| {
            text.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len()
        })
    };
    match part(part(0, &[""]), &["."]) {
        0 => 0,
        mantissa => part(mantissa, &["e-", "e+", "e", "E-", "E+", "E"]),
    }
}

fn string(text: &str) -> Result<(Token, usize), Refusal> {
    let (mut value, mut rest) = (String::new(), text[1..].chars());
    loop {
        match rest.next().ok_or("a string is not closed")? {
            '"' => return Ok((Token::Text(value), text.len() - rest.as_str().len())),
            '\\' => match rest.next() {
                Some('n') => value.push('\n'),
                Some('r') => value.push('\r'),
                Some('t') => value.push('\t'),
                Some(mark @ ('u' | 'U')) => {
                    let digits: String =
                        rest.by_ref().take(if mark == 'u' { 4 } else { 6 }).collect();
                    let code = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                    value.push(code.ok_or_else(|| format!("`\\{mark}{digits}` is no character"))?);
                }
                Some(plain @ ('"' | '\'' | '\\')) => value.push(plain),
                other => value.extend(['\\'].into_iter().chain(other)),
            },
            plain => value.push(plain),
        }
    }
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '?')
}

fn word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_name_part).len()]
}

/// The longest of a known name, a keyword, and the words up to the next keyword or symbol.
fn name(text: &str, names: &[String]) -> (Token, usize) {
    let mut length = word(text).len();
    let keyword = KEYWORDS.into_iter().find(|keyword| **keyword == text[..length]);
    while let rest = text[length..].trim_start()
        && let next = word(rest)
        && !(keyword.is_some() || next.is_empty() || KEYWORDS.contains(&next))
    {
        length = text.len() - rest.len() + next.len();
    }
    let known = names.iter().filter_map(|name| Some((spelled(text, name)?, name))).max();
    match (known, keyword) {
        (Some((longer, name)), _) if longer > length => (Token::Name(name.clone()), longer),
        (_, Some(keyword)) => (Token::Fixed(keyword), length),
        _ => (Token::Name(super::plain_name(&text[..length])), length),
    }
}

/// The length of the name at the start of the text, whatever space is between its words.
fn spelled(text: &str, name: &str) -> Option<usize> {
    let rest = name.split(' ').try_fold(text, |rest, word| rest.trim_start().strip_prefix(word))?;
    (!rest.starts_with(is_name_part)).then_some(text.len() - rest.len())
}

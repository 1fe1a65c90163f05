//! The words and symbols of the language.

use std::borrow::Cow;

use logos::{FilterResult, Lexer, Logos};

/// The words that need backticks to be names, sorted.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "accept", "as", "assert", "at", "bind", "bound", "check", "choose", "const", "cover", "do",
    "either", "else", "enum", "false", "fn", "for", "goto", "hide", "if", "import", "in", "init",
    "input", "internal", "invariant", "is", "let", "machine", "match", "on", "or", "output",
    "quiescent", "require", "return", "scenario", "struct", "substitute", "translate", "true",
    "type", "unfold", "until", "var", "where", "while", "with",
];

/// The keywords that start a declaration.
pub const DECLARATIONS: &[&str] = &[
    "import", "const", "type", "enum", "struct", "fn", "input", "output", "internal", "var",
    "machine", "scenario", "check",
];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{FEFF}]+")]
#[logos(skip(r"//[^\n\r]*", allow_greedy = true))]
pub enum Token<'s> {
    #[regex(r"\p{XID_Start}\p{XID_Continue}*|_\p{XID_Continue}+")]
    #[regex(r"`[^`\n]+`")]
    Name(&'s str),
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?|0[xX]_*[0-9a-fA-F][0-9a-fA-F_]*")]
    Number(&'s str),
    #[regex(r#""([^"\\]|\\[\s\S])*""#)]
    Text(&'s str),
    /// A symbol or a keyword.
    #[regex(r"[-+*/%!<>=&|?.,:;_(){}\[\]]")]
    #[regex(r"[-+!<>=]=|==>|=>|->|~>|&&|\|\||\|\|\||\|\?\||\.\.|\.\.=|\.\.\.|::")]
    Fixed(&'s str),
    /// Text that is no token. No rule of the grammar takes it.
    #[token("/*", skip_comment)]
    Invalid,
    /// The first half of `>=`, which also closes the type in `Option<int>= None`.
    AngleBeforeEquals,
    /// The `;` that ends a declaration, as opposed to one that joins behaviours.
    Terminator,
    /// Put before the text to say what it should be.
    Start(Goal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Declaration,
    Behaviour,
    Property,
    Expression,
}

/// A token between its first byte and the byte after it.
pub type Located<'s> = (u32, Token<'s>, u32);

fn skip_comment<'s>(lexer: &mut Lexer<'s, Token<'s>>) -> FilterResult<(), ()> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.map_or(FilterResult::Emit(()), |_| FilterResult::Skip)
}

/// A name as source text: in backticks, unless it is an identifier and no keyword.
pub fn quoted(name: &str) -> Cow<'_, str> {
    let is_plain = Token::lexer(name).next() == Some(Ok(Token::Name(name)))
        && KEYWORDS.binary_search(&name).is_err();
    if is_plain { name.into() } else { format!("`{name}`").into() }
}

pub fn has_keyword(text: &str, keyword: &str) -> bool {
    text.contains(keyword) && Token::lexer(text).any(|token| token == Ok(Token::Name(keyword)))
}

pub fn tokens(text: &str) -> Vec<Located<'_>> {
    let mut tokens = Vec::new();
    for (token, range) in Token::lexer(text).spanned() {
        let (start, end) = (range.start as u32, range.end as u32);
        match token.unwrap_or(Token::Invalid) {
            Token::Name(word) if KEYWORDS.binary_search(&word).is_ok() => {
                tokens.push((start, Token::Fixed(word), end));
            }
            Token::Fixed(">=") => tokens.extend([
                (start, Token::AngleBeforeEquals, start + 1),
                (start + 1, Token::Fixed("="), end),
            ]),
            token => tokens.push((start, token, end)),
        }
    }
    tokens
}

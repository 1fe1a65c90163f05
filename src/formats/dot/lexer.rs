//! The tokens of the DOT language.

use std::borrow::Cow;

use logos::{FilterResult, Lexer, Logos};

use crate::formats::import::{Fault, Source};
use crate::syntax::{Diagnostic, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
#[logos(skip(r"(//|#)[^\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[token("strict", ignore(case))]
    Strict,
    #[token("graph", ignore(case))]
    Graph,
    #[token("digraph", ignore(case))]
    Digraph,
    #[token("subgraph", ignore(case))]
    Subgraph,
    #[token("node", ignore(case))]
    Node,
    #[token("edge", ignore(case))]
    Edge,
    #[regex(r"[a-zA-Z_[^\x00-\x7f\s]][a-zA-Z_0-9[^\x00-\x7f\s]]*")]
    #[regex(r"-?(\.[0-9]+|[0-9]+(\.[0-9]*)?)")]
    Word,
    #[token("\"", close_quote)]
    Quoted,
    #[token("<", close_html)]
    Html,
    #[token("->")]
    Arrow,
    #[token("--")]
    Line,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("=")]
    Equals,
    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("+")]
    Plus,
    #[token("/*", skip_comment)]
    End,
}

fn close_quote(lexer: &mut Lexer<Token>) -> bool {
    let mut escaped = false;
    close(lexer, |byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })
}

fn close_html(lexer: &mut Lexer<Token>) -> bool {
    let mut depth = 1_i64;
    close(lexer, |byte| {
        depth += i64::from(byte == b'<') - i64::from(byte == b'>');
        depth == 0
    })
}

fn skip_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    let mut previous = 0;
    if close(lexer, |byte| std::mem::replace(&mut previous, byte) == b'*' && byte == b'/') {
        FilterResult::Skip
    } else {
        FilterResult::Error(())
    }
}

/// Extends the token through the first byte that closes it, if there is one.
fn close(lexer: &mut Lexer<Token>, closes: impl FnMut(u8) -> bool) -> bool {
    let last = lexer.remainder().bytes().position(closes);
    last.inspect(|last| lexer.bump(last + 1)).is_some()
}

/// A name or a value, without its quotes or outer angle brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id<'a> {
    pub text: Cow<'a, str>,
    pub is_html: bool,
}

/// A stream of tokens that ends in [`Token::End`].
pub(super) struct Tokens<'a> {
    source: Source<'a>,
    lexer: Lexer<'a, Token>,
    pub next: Token,
    /// The place of the next token; at the end of the file, that of the last one.
    pub span: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(source: Source<'a>) -> Result<Self, Diagnostic> {
        let mut tokens = Tokens {
            source,
            lexer: Token::lexer(source.content()),
            next: Token::End,
            span: source.span(0..0),
        };
        tokens.advance()?;
        Ok(tokens)
    }

    pub fn advance(&mut self) -> Result<(), Diagnostic> {
        self.next = match self.lexer.next() {
            Some(token) => {
                self.span = self.source.locate(self.lexer.slice());
                token.map_err(|()| self.bad_token())?
            }
            None => Token::End,
        };
        Ok(())
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: Token) -> Result<bool, Diagnostic> {
        let found = self.next == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn at_id(&self) -> bool {
        matches!(self.next, Token::Word | Token::Quoted | Token::Html)
    }

    /// Takes an id, joining strings that have `+` between them.
    pub fn id(&mut self, what: &str) -> Result<Id<'a>, Diagnostic> {
        let mut id = self.id_part(what)?;
        while self.eat(Token::Plus)? {
            if self.next != Token::Quoted {
                return Err(self.expected("a quoted string", "`+` joins quoted strings"));
            }
            id.text.to_mut().push_str(&self.id_part(what)?.text);
        }
        Ok(id)
    }

    fn id_part(&mut self, what: &str) -> Result<Id<'a>, Diagnostic> {
        let slice = self.lexer.slice();
        let text = match self.next {
            Token::Word => slice.into(),
            Token::Quoted => unquote(&slice[1..slice.len() - 1]),
            Token::Html => with_line_feeds(&slice[1..slice.len() - 1]),
            _ => return Err(self.expected(what, QUOTE_HINT)),
        };
        let is_html = self.next == Token::Html;
        self.advance()?;
        Ok(Id { text, is_html })
    }

    pub fn expected(&self, what: &str, hint: &str) -> Diagnostic {
        if self.next == Token::End {
            let message = format!("expected {what}, but the file ends");
            return Fault::Truncated.at(self.span, message, "check that the file was saved whole");
        }
        let found = match self.next {
            Token::Quoted | Token::Html => "a string".into(),
            _ => format!("`{:.40}`", self.lexer.slice()),
        };
        Fault::Syntax.at(self.span, format!("expected {what}, found {found}"), hint)
    }

    fn bad_token(&self) -> Diagnostic {
        let (what, closer) = match self.lexer.slice() {
            "\"" => ("string", "\""),
            "<" => ("HTML label", ">"),
            "/*" => ("comment", "*/"),
            other => {
                let message = format!("unexpected `{}`", other.escape_debug());
                return Fault::Syntax.at(self.span, message, QUOTE_HINT);
            }
        };
        let hint = format!("add `{closer}`, here or where an earlier {what} lacks it");
        Fault::Truncated.at(self.span, format!("this {what} is never closed"), &hint)
    }
}

const QUOTE_HINT: &str = "put a keyword, or text that is not one word or number, in double quotes";

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// Resolves `\"` and continued lines. As in Graphviz, every other backslash stays.
fn unquote(inside: &str) -> Cow<'_, str> {
    let text = with_line_feeds(inside);
    if !text.contains('\\') {
        return text;
    }
    let parts = text.split(r"\\");
    let parts = parts.map(|part| part.replace("\\\"", "\"").replace("\\\n", ""));
    parts.collect::<Vec<_>>().join(r"\\").into()
}

//! FEEL expressions, and unary tests as the conditions that they stand for.

use super::lexer::{Token, tokens};
use super::{Expr, INPUT, Refusal, SUBJECT};
use crate::logic::Num;
use crate::tables::dmn::temporal::Temporal;

const MOST_DEPTH: usize = 100;
const COMPARISONS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];

type Parsed<T = Expr> = Result<T, Refusal>;

/// An empty text or a dash is null. `names` are those that may hold spaces and symbols.
pub fn expression(text: &str, names: &[String]) -> Parsed {
    let tokens = tokens(text, names)?;
    match tokens[..] {
        [] | [Token::Fixed("-")] => Ok(Expr::Null),
        _ => Parser::whole(&tokens, Parser::expression),
    }
}

/// A condition on the [`SUBJECT`] and the [`INPUT`], for which `alias` is another name.
pub fn unary_tests(text: &str, names: &[String], alias: &str) -> Parsed {
    let mut tokens = tokens(text, names)?;
    for token in tokens.iter_mut().filter(|token| is_name(token, alias)) {
        *token = Token::Name(INPUT.to_owned());
    }
    let tests = |tokens| Parser::whole(tokens, |parser| parser.alternatives(Parser::cell_test));
    match &tokens[..] {
        [] | [Token::Fixed("-")] => Ok(Expr::Bool(true)),
        [not, Token::Fixed("("), inner @ .., Token::Fixed(")")]
            if is_name(not, "not")
                && let Ok(inner) = tests(inner) =>
        {
            Ok(Expr::Not(inner.into()))
        }
        all => tests(all),
    }
}

fn is_name(token: &Token, wanted: &str) -> bool {
    matches!(token, Token::Name(name) if name == wanted)
}

fn subject_is(comparison: &'static str, end: Expr) -> Expr {
    Expr::Compare(comparison, Expr::Name(SUBJECT.to_owned()).into(), end.into())
}

fn among(value: Expr) -> Expr {
    match value {
        Expr::List(values) => Expr::Or(values.into_iter().map(among).collect()),
        value => Expr::Among(value.into()),
    }
}

fn joined(join: fn(Vec<Expr>) -> Expr, mut parts: Vec<Expr>) -> Expr {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

struct Parser<'a> {
    rest: &'a [Token],
    depth: usize,
}

impl<'a> Parser<'a> {
    fn whole(tokens: &'a [Token], parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let mut parser = Parser { rest: tokens, depth: 0 };
        let parsed = parse(&mut parser)?;
        if parser.rest.is_empty() { Ok(parsed) } else { Err(parser.unexpected("the end")) }
    }

    fn unexpected(&self, wanted: &str) -> Refusal {
        let found = match self.rest.first() {
            Some(Token::Fixed(word @ ("for" | "some" | "every" | "function" | "instance"))) => {
                return format!("FEEL's `{word}` is not supported");
            }
            Some(Token::Fixed("[")) => return "a filter or index, `[…]`, is not supported".into(),
            Some(Token::Fixed("..")) => return "a range is supported only as a test".into(),
            Some(Token::Fixed(text)) => format!("`{text}`"),
            Some(Token::Name(text) | Token::Number(text)) => format!("`{text}`"),
            Some(Token::Text(text)) => format!("{text:?}"),
            None => "the end".to_owned(),
        };
        format!("expected {wanted}, found {found}")
    }

    fn take(&mut self, choices: &[&str]) -> Option<&'static str> {
        let [Token::Fixed(next), rest @ ..] = self.rest else { return None };
        choices.contains(next).then(|| self.rest = rest).map(|()| *next)
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        self.take(&[wanted]).map(drop).ok_or_else(|| self.unexpected(&format!("`{wanted}`")))
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        match self.depth {
            ..=MOST_DEPTH => Ok(()),
            _ => Err(format!("it is nested more than {MOST_DEPTH} deep")),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let depth = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    fn separated<T>(&mut self, by: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(&[by]).is_some() {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.take(&[close]).is_some() {
            return Ok(Vec::new());
        }
        let items = self.separated(",", item)?;
        self.expect(close).map(|()| items)
    }

    fn alternatives(&mut self, test: fn(&mut Self) -> Parsed) -> Parsed {
        Ok(joined(Expr::Or, self.separated(",", test)?))
    }

    /// In a cell, an expression that names the input is a condition in itself.
    fn cell_test(&mut self) -> Parsed {
        if let Some(test) = self.bounds()? {
            return Ok(test);
        }
        let before = self.rest;
        let value = self.expression()?;
        let read = &before[..before.len() - self.rest.len()];
        Ok(if read.iter().any(|token| is_name(token, INPUT)) { value } else { among(value) })
    }

    fn test(&mut self) -> Parsed {
        self.bounds()?.map_or_else(|| self.sum().map(among), Ok)
    }

    /// A comparison without its left side, or a range.
    fn bounds(&mut self) -> Parsed<Option<Expr>> {
        if let Some(comparison) = self.take(&COMPARISONS) {
            return Ok(Some(subject_is(comparison, self.sum()?)));
        }
        let Some(open) = self.is_at_range().then(|| self.take(&["[", "(", "]"])).flatten() else {
            return Ok(None);
        };
        let low = subject_is(if open == "[" { ">=" } else { ">" }, self.sum()?);
        self.expect("..")?;
        let end = self.sum()?;
        let close = self.take(&["]", ")", "["]).ok_or_else(|| self.unexpected("`]` or `)`"))?;
        Ok(Some(Expr::And(vec![low, subject_is(if close == "]" { "<=" } else { "<" }, end)])))
    }

    fn is_at_range(&self) -> bool {
        let [Token::Fixed("[" | "(" | "]"), inside @ ..] = self.rest else { return false };
        let mut depth = 0;
        for token in inside {
            match (token, depth) {
                (Token::Fixed(".."), _) => return depth == 0,
                (Token::Fixed(")" | "]" | ","), 0) => break,
                (Token::Fixed("(" | "["), _) => depth += 1,
                (Token::Fixed(")" | "]"), _) => depth -= 1,
                _ => {}
            }
        }
        false
    }

    fn expression(&mut self) -> Parsed {
        let conjunction =
            |parser: &mut Self| Ok(joined(Expr::And, parser.separated("and", Self::comparison)?));
        Ok(joined(Expr::Or, self.separated("or", conjunction)?))
    }

    fn comparison(&mut self) -> Parsed {
        let left = self.sum()?;
        if let Some(comparison) = self.take(&COMPARISONS) {
            return Ok(Expr::Compare(comparison, left.into(), self.sum()?.into()));
        }
        let test = match self.take(&["between", "in"]) {
            None => return Ok(left),
            Some("between") => {
                let low = subject_is(">=", self.sum()?);
                self.expect("and")?;
                Expr::And(vec![low, subject_is("<=", self.sum()?)])
            }
            _ if !self.is_at_range() && self.take(&["("]).is_some() => {
                Expr::Or(self.list(")", Self::test)?)
            }
            _ => self.test()?,
        };
        Ok(Expr::In(left.into(), test.into()))
    }

    fn sum(&mut self) -> Parsed {
        self.nested(|parser| parser.operations(&[&["+", "-"], &["*", "/"], &["**"]]))
    }

    /// The levels are the operators, loosest first.
    fn operations(&mut self, levels: &[&[&str]]) -> Parsed {
        let [operators, tighter @ ..] = levels else { return self.negation() };
        let mut left = self.operations(tighter)?;
        while let Some(operator) = self.take(operators) {
            self.descend()?;
            left = Expr::Arithmetic(operator, left.into(), self.operations(tighter)?.into());
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed {
        if self.take(&["-"]).is_none() {
            return self.nested(Self::path);
        }
        Ok(match self.nested(Self::negation)? {
            Expr::Number(n) => Expr::Number(-&n),
            other => Expr::Arithmetic("*", Expr::Number(Num::Small(-1)).into(), other.into()),
        })
    }

    fn path(&mut self) -> Parsed {
        let mut value = self.primary()?;
        while self.take(&["."]).is_some() {
            let [Token::Name(field), rest @ ..] = self.rest else {
                return Err(self.unexpected("a name"));
            };
            self.descend()?;
            (value, self.rest) = (Expr::Field(value.into(), field.clone()), rest);
        }
        match self.rest {
            [Token::Fixed("("), ..] => Err("a method or imported function is not supported".into()),
            _ => Ok(value),
        }
    }

    fn primary(&mut self) -> Parsed {
        let before = self.rest;
        let Some(token) = self.rest.split_off_first() else {
            return Err(self.unexpected("a value"));
        };
        Ok(match token {
            Token::Number(text) => Expr::Number(
                Num::parse(&format!("0{text}")).ok_or_else(|| format!("`{text}` is too large"))?,
            ),
            Token::Text(text) => Expr::Text(text.clone()),
            Token::Name(name) if self.take(&["("]).is_some() => self.call(name)?,
            Token::Name(name) => Expr::Name(name.clone()),
            Token::Fixed("null") => Expr::Null,
            Token::Fixed(word @ ("true" | "false")) => Expr::Bool(*word == "true"),
            Token::Fixed("@") if let Some(Token::Text(text)) = self.rest.split_off_first() => {
                time(text, &Temporal::ALL)?
            }
            Token::Fixed("(") => self.before(")")?,
            Token::Fixed("[") => Expr::List(self.list("]", Self::expression)?),
            Token::Fixed("{") => Expr::Context(self.list("}", Self::entry)?),
            Token::Fixed("if") => {
                Expr::If([self.before("then")?, self.before("else")?, self.expression()?].into())
            }
            Token::Fixed(_) => return Err(Parser { rest: before, depth: 0 }.unexpected("a value")),
        })
    }

    fn before(&mut self, end: &str) -> Parsed {
        let value = self.expression()?;
        self.expect(end).map(|()| value)
    }

    fn key(&mut self) -> Option<String> {
        let [Token::Name(key) | Token::Text(key), Token::Fixed(":"), rest @ ..] = self.rest else {
            return None;
        };
        self.rest = rest;
        Some(key.clone())
    }

    fn entry(&mut self) -> Parsed<(String, Expr)> {
        Ok((self.key().ok_or_else(|| self.unexpected("a name and `:`"))?, self.expression()?))
    }

    fn call(&mut self, name: &str) -> Parsed {
        let mut arguments = self.list(")", |parser| Ok((parser.key(), parser.expression()?)))?;
        match (name, &arguments[..]) {
            ("not", [_]) => Ok(Expr::Not(arguments.remove(0).1.into())),
            ("date", [(_, Expr::Text(text))]) => time(text, &[Temporal::Date]),
            ("time", [(_, Expr::Text(text))]) => time(text, &[Temporal::Time]),
            ("date and time", [(_, Expr::Text(text))]) => time(text, &[Temporal::DateTime]),
            ("duration", [(_, Expr::Text(text))]) => {
                time(text, &[Temporal::Seconds, Temporal::Months])
            }
            _ => Ok(Expr::Call(name.to_owned(), arguments)),
        }
    }
}

fn time(text: &str, kinds: &[Temporal]) -> Parsed {
    let read = kinds.iter().find_map(|kind| Some(Expr::Time(*kind, kind.read(text)?)));
    read.ok_or_else(|| format!("expected {}, found {text:?}", kinds[0].form()))
}

//! Syntax errors in users' words.

use lalrpop_util::ParseError;

use super::token::{DECLARATIONS, KEYWORDS, Located, Token};
use super::{Diagnostic, FileId, Span, code, idioms};

/// Sets of tokens that have a name: the token that marks the set, the name, and the members.
#[rustfmt::skip]
const GROUPS: &[(&str, &str, &[&str])] = &[
    ("machine", "a declaration", DECLARATIONS),
    ("invariant", "a member of the machine", &[
        "on", "at", "var", "fn", "init", "accept", "invariant", "bound",
    ]),
    ("while", "a statement", &[
        "let", "var", "if", "match", "for", "while", "return", "require", "assert", "choose",
        "either", "cover", "goto", "do", "NAME", "NUMBER", "TEXT", "true", "false", "_", "?",
    ]),
    ("...", "a behaviour", &[
        "NAME", "_", "...", "!", "[", "(", "translate", "substitute", "quiescent", "unfold", "let",
        "hide", "bind",
    ]),
    ("match", "an expression", &[
        "NAME", "NUMBER", "TEXT", "true", "false", "_", "?", "(", "[", "{", "-", "!", "if", "match",
        "at",
    ]),
    ("NUMBER", "a type", &["NAME", "NUMBER", "TEXT", "true", "false", "_", "?", "(", "[", "-", "!"]),
    ("+=", "an assignment", &["=", "+=", "-=", ".", "[", "(", "::"]),
    ("&&", "an operator", &[
        "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", "ANGLE", "&&", "||", "==>", "..",
        "..=", "is", "in", ".", "[", "(", "::",
    ]),
    ("%", "an operator", &["+", "-", "*", "/", "%", "..", "..=", ".", "[", "(", "::", "<"]),
    ("|?|", "an operator", &[
        "*", "+", "?", "{", "->", "|", "&", "||", "|?|", "|||", "~>", "/", "[", "(",
    ]),
];

pub fn explain(
    error: ParseError<u32, Token, Diagnostic>,
    tokens: &[Located],
    text: &str,
    file: FileId,
) -> Diagnostic {
    let ((start, token, end), expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token, expected } => (token, expected),
        ParseError::ExtraToken { token } => (token, Vec::new()),
        ParseError::InvalidToken { location } => ((location, Token::Invalid, location), Vec::new()),
        ParseError::UnrecognizedEof { location, expected } => {
            let span = Span { file, start: location, end: location };
            let message = format!("expected {} after this", describe(&unquoted(&expected)));
            let hint = "look for a missing `;` or a bracket that is never closed";
            return Diagnostic::new(code::SYNTAX, span, message, hint);
        }
    };
    let span = Span { file, start, end };
    let found = &text[start as usize..end as usize];
    let refused = tokens.partition_point(|token| token.0 < start);
    let expected = match (&unquoted(&expected)[..], tokens[..refused].last()) {
        ([] | ["TERMINATOR"], Some((_, Token::Fixed(";" | "}"), _))) => DECLARATIONS.to_vec(),
        (others, _) => others.to_vec(),
    };
    let habit = match (token, place(&expected)) {
        (Token::Name(word), Some("FILE")) if misspelt(word, &expected).is_some() => None,
        (_, place) => idioms::hint(tokens, refused, place, text),
    };
    if token == Token::Invalid {
        let mistake = invalid(found, span);
        return Diagnostic { hint: habit.unwrap_or(mistake.hint), ..mistake };
    }
    let shown = match token {
        Token::Text(_) => "a string".to_owned(),
        Token::AngleBeforeEquals => "`>=`".to_owned(),
        Token::Fixed(word) if KEYWORDS.contains(&word) => format!("the keyword `{word}`"),
        _ => format!("`{}`", found.trim_matches('`')),
    };
    let message = format!("expected {}, found {shown}", describe(&expected));
    Diagnostic::new(code::SYNTAX, span, message, habit.unwrap_or_else(|| hint(token, &expected)))
}

/// A text that does not even begin as a property is most likely a condition on states.
pub fn in_property(mistake: Diagnostic, tokens: &[Located]) -> Diagnostic {
    let mut rest = tokens.iter().map(|token| token.1).skip_while(|t| *t == Token::Fixed("!"));
    if let (Some(Token::Name(_)), Some(Token::Fixed("("))) = (rest.next(), rest.next()) {
        return mistake;
    }
    Diagnostic { hint: idioms::NO_PROPERTY.to_owned(), ..mistake }
}

/// Rust's `assert!(c)` fits the grammar, but as the opposite of what its writer means.
pub fn assert_macros(tokens: &[Located], file: FileId) -> impl Iterator<Item = Diagnostic> {
    tokens.array_windows().filter_map(move |window| match *window {
        [(start, Token::Fixed("assert"), gap), (mark, Token::Fixed("!"), end), (_, next, _)]
            if gap == mark && next == Token::Fixed("(") =>
        {
            let message = "`assert!(c)` would assert that `c` is false";
            let hint = "write `assert c;`, or `assert !(c);` with a space if that is meant";
            Some(Diagnostic::new(code::SYNTAX, Span { file, start, end }, message, hint))
        }
        _ => None,
    })
}

/// What the patterns of [`idioms`] call the place where these tokens may stand.
fn place(expected: &[&str]) -> Option<&'static str> {
    let places = [("machine", "FILE"), ("invariant", "MACHINE"), ("on", "AT")];
    places.into_iter().find(|(token, _)| expected.contains(token)).map(|(_, place)| place)
}

fn unquoted(terminals: &[String]) -> Vec<&str> {
    terminals.iter().map(|name| name.trim_matches('"')).collect()
}

fn invalid(found: &str, span: Span) -> Diagnostic {
    let first = found.chars().next().unwrap_or_default();
    let (message, hint) = match first {
        '"' => ("this string is never closed".to_owned(), "end it with `\"`"),
        '/' => ("this comment is never closed".to_owned(), "end it with `*/`"),
        '`' => (
            "this name is empty or never closed".to_owned(),
            "write the name between two backticks on one line",
        ),
        _ => (
            match first.is_ascii_graphic() {
                true => format!("the character `{first}` means nothing here"),
                false => format!("the character {first:?} means nothing here"),
            },
            "strings stand in double quotes, unusual names in backticks, and comments after `//`",
        ),
    };
    let end = span.start + first.len_utf8() as u32;
    Diagnostic::new(code::TOKEN, Span { end, ..span }, message, hint)
}

fn describe(expected: &[&str]) -> String {
    let mut rest = expected.to_vec();
    let mut groups = Vec::new();
    for (marker, name, members) in GROUPS {
        // After a `.` stands a position, which is a number but no type.
        if rest.contains(marker) && (*marker != "NUMBER" || rest.contains(&"(")) {
            rest.retain(|token| !members.contains(token));
            groups.push((*name).to_owned());
        }
    }
    let single = rest.iter().map(|token| match *token {
        "NAME" => "a name".to_owned(),
        "NUMBER" => "a number".to_owned(),
        "TEXT" => "a string".to_owned(),
        "TERMINATOR" => "`;`".to_owned(),
        "ANGLE" => "`>`".to_owned(),
        token => format!("`{token}`"),
    });
    let words: indexmap::IndexSet<String> = single.chain(groups).collect();
    match Vec::from_iter(words).as_slice() {
        [] => "nothing more".to_owned(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} or {last}", first.join(", ")),
    }
}

/// The expected keyword that a word is a slip for.
fn misspelt<'e>(word: &str, expected: &[&'e str]) -> Option<&'e str> {
    let is_close = |keyword: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), keyword) <= 1;
    let mut keywords = expected.iter().copied().filter(|token| KEYWORDS.contains(token));
    keywords.find(is_close).filter(|_| word.len() > 2)
}

fn hint(found: Token, expected: &[&str]) -> String {
    let expects = |token| expected.contains(&token);
    let hint = match found {
        Token::Fixed("let" | "hide" | "bind") if expects("...") => "put this in parentheses",
        Token::Fixed(word @ ("on" | "at" | "accept" | "invariant" | "machine" | "check"))
            if expects("while") =>
        {
            return format!(
                "is a `}}` missing before this? As a name, it needs backticks: `{word}`"
            );
        }
        Token::Fixed(word) if KEYWORDS.contains(&word) && expects("NAME") => {
            return format!("to use a keyword as a name, put it in backticks: `{word}`");
        }
        Token::Name(word) if let Some(keyword) = misspelt(word, expected) => {
            return format!("did you mean `{keyword}`?");
        }
        Token::Fixed("=" | "," | ")") if expected == [":"] => "give it a type, as in `name: int`",
        Token::Fixed("+" | "-" | "*" | "/" | "%" | "==") if expects("+=") => {
            "a statement assigns with `=`, `+=` or `-=`, and gives a result with `return`"
        }
        Token::Fixed("=") if expects("==") => "compare with `==`",
        Token::Fixed("<" | "<=" | ">" | "==" | "!=" | "in" | "is") | Token::AngleBeforeEquals
            if expects("&&") =>
        {
            "comparisons do not chain: write `a < b && b < c`"
        }
        Token::Fixed("<" | "<=" | ">" | "==" | "!=") | Token::AngleBeforeEquals
            if expects("|?|") =>
        {
            "in a behaviour, a condition stands in brackets, as in `...; [M.n == 3]`"
        }
        Token::Fixed("on" | "at" | "init" | "accept" | "invariant" | "bound")
            if expects("machine") =>
        {
            "this belongs inside a machine; is there a `}` too many before it?"
        }
        Token::Fixed("~>") if !expects("?") => "`~>` does not chain: add parentheses",
        Token::Fixed("|" | "&" | "||" | "|?|" | "|||" | "->" | "~>")
            if expects("?") && !expects("NAME") =>
        {
            "after `do`, put anything looser than a repetition in parentheses"
        }
        Token::Fixed("}") if expects("+=") => "a function gives its result with `return value;`",
        Token::Fixed("}") if expects(";") => "end the statement with `;`",
        _ if expected == ["{"] => "write a block, `{ … }`; a `match` statement has one in each arm",
        _ if expects("else") && !expects("while") => "an `if` that gives a value needs an `else`",
        _ if expects(";") || expects("TERMINATOR") => "is a `;` missing before this?",
        _ if expects(",") => "is a `,` or a closing bracket missing before this?",
        _ if expects("machine") => {
            "a file holds `input`, `output`, `internal`, `machine`, `scenario`, `check`, `var`, `const`, `type`, `enum`, `struct`, `fn` and `import`"
        }
        _ if expects("invariant") => {
            "a machine holds `var`, `fn`, `on`, `at`, `init`, `accept`, `invariant` and `bound`; is a `}` missing?"
        }
        _ => return format!("write {} here", describe(expected)),
    };
    hint.to_owned()
}

//! The entry points of the parser.

use super::builder::{Builder, Parsed, too_deep};
use super::token::{Goal, Located, Token, tokens};
use super::tree::{Behaviour, Declaration, Expr, Property};
use super::{Diagnostic, FileId, MAX_MISTAKES, Span, mistakes, pieces};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    sennit
);

/// Parses each declaration on its own, so that one mistake hides no other.
pub fn parse_file(text: &str, file: FileId) -> Result<Vec<Declaration>, Vec<Diagnostic>> {
    let mut tokens = tokens(text);
    let mut declarations = Vec::new();
    let mut errors: Vec<_> = mistakes::assert_macros(&tokens, file).take(MAX_MISTAKES).collect();
    let mut rest = tokens.as_mut_slice();
    while !rest.is_empty() && errors.len() < MAX_MISTAKES {
        let (first, others) = rest.split_at_mut(pieces::declaration_length(rest));
        match parse(Goal::Declaration, first, text, file) {
            Ok(Parsed::Declaration(declaration)) => declarations.push(declaration),
            Ok(_) => unreachable!("the goal decides what is parsed"),
            Err(error) => {
                errors.extend(later_mistakes(first, error.span.end, text, file));
                errors.push(error);
            }
        }
        rest = others;
    }
    errors.sort_by_key(|error| error.span);
    if errors.is_empty() { Ok(declarations) } else { Err(errors) }
}

/// Parses each member of a machine that starts after a mistake, as a machine of its own.
fn later_mistakes(machine: &[Located], after: u32, text: &str, file: FileId) -> Vec<Diagnostic> {
    let later = pieces::members(machine).into_iter().filter(|at| machine[at.start].0 >= after);
    let mistakes = later.filter_map(|member| {
        let next = machine.get(member.end).filter(|next| next.1 == Token::Fixed("}"));
        let member = &machine[member];
        let (start, end) = (member[0].0 - 1, member[member.len() - 1].2);
        let opening = [Token::Fixed("machine"), Token::Name("M"), Token::Fixed("{")];
        let closing = next.copied().unwrap_or((end, Token::Fixed("}"), end));
        let mut alone = [&opening.map(|token| (start, token, start)), member, &[closing]].concat();
        parse(Goal::Declaration, &mut alone, text, file).err()
    });
    mistakes.take(MAX_MISTAKES).collect()
}

pub fn parse_behaviour(text: &str, file: FileId) -> Result<Behaviour, Diagnostic> {
    match parse(Goal::Behaviour, &mut tokens(text), text, file)? {
        Parsed::Behaviour(behaviour) => Ok(behaviour),
        _ => unreachable!("the goal decides what is parsed"),
    }
}

pub fn parse_property(text: &str, file: FileId) -> Result<Property, Diagnostic> {
    let mut tokens = tokens(text);
    let parsed = parse(Goal::Property, &mut tokens, text, file);
    match parsed.map_err(|mistake| mistakes::in_property(mistake, &tokens))? {
        Parsed::Property(property) => Ok(property),
        _ => unreachable!("the goal decides what is parsed"),
    }
}

pub fn parse_expression(text: &str, file: FileId) -> Result<Expr, Diagnostic> {
    match parse(Goal::Expression, &mut tokens(text), text, file)? {
        Parsed::Expression(expression) => Ok(expression),
        _ => unreachable!("the goal decides what is parsed"),
    }
}

/// The grammar has one entry, since each would get its own copy of the generated code.
fn parse(
    goal: Goal,
    tokens: &mut [Located],
    text: &str,
    file: FileId,
) -> Result<Parsed, Diagnostic> {
    if let Some((_, last @ Token::Fixed(";"), _)) = tokens.last_mut() {
        *last = Token::Terminator;
    }
    if let Some(&(start, _, end)) = pieces::far_too_deep(tokens) {
        return Err(too_deep(Span { file, start, end }));
    }
    let input = std::iter::once((0, Token::Start(goal), 0)).chain(tokens.iter().copied());
    (sennit::StartParser::new().parse(&mut Builder::new(file), input))
        .map_err(|error| mistakes::explain(error, tokens, text, file))
}

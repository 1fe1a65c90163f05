//! A book's declarations without its machine. The state becomes arguments.

use itertools::Itertools;

use crate::syntax::{Token, quoted, tokens};
use crate::tables::Book;
use crate::tables::code::{self, LOCATION};
use crate::tables::vocabulary::{MEMBERS, Vocabulary, terminated};

/// The parameter that holds the name of the table.
const HERE: &str = "_table";
/// An enum with a variant for each action, which has its arguments.
pub const EVENT: &str = "`an event`";

/// The types, constants and functions, and [`EVENT`].
pub fn declarations(book: &Book, vocabulary: &Vocabulary) -> String {
    let is_procedure = |text: &str| {
        code::mentions(text).first().is_some_and(|own| vocabulary.is_procedure(own.name))
    };
    let kept =
        book.declarations().map(|row| &row.text).filter(|text| match code::first_word(text) {
            "fn" => !is_procedure(text),
            word => word != "var" && !MEMBERS.contains(&word),
        });
    let declared = kept.map(|text| match code::first_word(text) {
        "fn" => stateless(&terminated(text), vocabulary, HERE),
        _ => terminated(text),
    });
    let variants = vocabulary.actions.iter().map(|(name, signature)| {
        let types = signature.parameters.iter().map(|(_, ty)| ty.clone()).collect_vec();
        code::call(&variant(name), &types)
    });
    let events =
        format!("enum {EVENT} {{ `Nothing happens`, {} }}\n", variants.sorted().join(", "));
    declared.chain([events]).join("\n")
}

pub fn variant(action: &str) -> String {
    format!("Event {action}")
}

/// The text as it reads in a table: each function is passed the state that it reads, and `at(L)`
/// compares `L` with the expression `here`.
pub fn stateless(text: &str, vocabulary: &Vocabulary, here: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    let all = tokens(text);
    for (at, &(start, token, _)) in all.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |before| code::fixed(all[before].1));
        let (end, new) = match (token, &all[at + 1..]) {
            (Token::Fixed("at"), [_, (_, Token::Name(table), _), (.., end), ..]) => {
                (end, format!("({here} == {:?})", table.trim_matches('`')))
            }
            (Token::Name(name), [(_, Token::Fixed("("), end), ..]) if before != "." => {
                let argument = |variable: &str| match (variable, before) {
                    (LOCATION, "fn") => format!("{HERE}: string, "),
                    (LOCATION, _) => format!("{here}, "),
                    (_, "fn") => {
                        format!("{}: {}, ", quoted(variable), vocabulary.variables[variable])
                    }
                    _ => format!("{}, ", quoted(variable)),
                };
                let call = format!("{name}(");
                let state: String =
                    vocabulary.state_behind(&call).into_iter().map(argument).collect();
                (end, call + &state)
            }
            _ => continue,
        };
        result.extend([&text[copied..start as usize], &new]);
        copied = *end as usize;
    }
    result + &text[copied..]
}

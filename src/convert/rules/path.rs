//! One path through a rule. A table tests its conditions first, so a test that follows an update is
//! restated on the state before the step, or else becomes a `require` among the updates.

use hashbrown::HashMap;

use super::Writer;
use super::conditions::ways;
use crate::convert::arrange::is_total;
use crate::convert::draft::Case;
use crate::syntax::quoted;
use crate::syntax::tree::ExprKind;
use crate::tables::code;

/// A longer expression does not take a name's place.
const MOST_RESTATED: usize = 120;

#[derive(Clone, Default)]
pub struct Path {
    pub case: Case,
    /// The local names in scope, as the source has them.
    pub locals: Vec<String>,
    /// A column has no scopes, so a name that is declared again needs another.
    renamed: HashMap<String, String>,
    spent: Vec<String>,
    /// What each name that has been given a value holds, if that can be said of the state before.
    pub values: HashMap<String, Option<String>>,
    /// Whether an integer may stand for a real among the values, and so divide differently.
    pub has_reals: bool,
    /// Whether an update so far may fault, or may end the path.
    pub may_fault: bool,
    pub may_block: bool,
    pub has_moved: bool,
    pub has_returned: bool,
}

impl Path {
    /// A piece of the source, with the names that the column uses.
    pub fn spelt(&self, text: &str) -> String {
        code::substitute(text, |name| self.renamed.get(name).map(|new| quoted(new).into_owned()))
    }

    /// Ends the scope of all but the first so many locals.
    pub fn leave(&mut self, writer: &Writer, outer: usize) {
        for name in self.locals.split_off(outer) {
            let is_taken =
                |new: &str| writer.taken.contains(new) || self.spent.iter().any(|own| own == new);
            let new = code::fresh(&name, is_taken);
            self.spent.push(new.clone());
            self.renamed.insert(name, new);
        }
    }

    /// The expression's value in terms of the state before the step.
    pub fn before(&self, writer: &Writer, text: &str) -> Option<String> {
        if self.values.is_empty() {
            return Some(text.to_owned());
        }
        let is_hidden = |name: &&str| self.values.contains_key(*name);
        let is_unknown = |name| self.values.get(name) == Some(&None);
        if writer.vocabulary.state_behind(text).iter().any(is_hidden)
            || code::names(text).any(is_unknown)
        {
            return None;
        }
        let restated = code::substitute(text, |name| self.values.get(name).cloned().flatten());
        let is_clear = restated.len() <= MOST_RESTATED && !(self.has_reals && text.contains('/'));
        (restated == text || is_clear).then_some(restated)
    }

    /// The paths on which a condition has this outcome. `is_choice` says that another path takes
    /// the other outcome, so that an earlier fault is not lost if the test moves above it.
    pub fn test(&self, writer: &Writer, text: &str, holds: bool, is_choice: bool) -> Vec<Path> {
        let follow = |way: Vec<(String, bool)>| {
            way.iter().fold(vec![self.clone()], |paths, (test, holds)| {
                let next = |path: Path| path.one_test(writer, test, *holds, is_choice);
                paths.into_iter().flat_map(next).collect()
            })
        };
        ways(&writer.vocabulary, text, holds).into_iter().flat_map(follow).collect()
    }

    fn one_test(mut self, writer: &Writer, text: &str, holds: bool, is_choice: bool) -> Vec<Path> {
        let can_move =
            |test: &String| (is_choice || !self.may_fault) && (!self.may_block || is_total(test));
        match self.before(writer, text).filter(can_move) {
            Some(test) if test == text => Vec::from_iter(self.meet(test, holds, is_choice)),
            Some(test) => {
                let follow = |way: Vec<(String, bool)>| {
                    let meet = |path: Path, (test, holds)| path.meet(test, holds, is_choice);
                    way.into_iter().try_fold(self.clone(), meet)
                };
                ways(&writer.vocabulary, &test, holds).into_iter().filter_map(follow).collect()
            }
            None => {
                self.require(writer, text, holds);
                vec![self]
            }
        }
    }

    fn meet(mut self, test: String, holds: bool, is_choice: bool) -> Option<Path> {
        let conditions = &mut self.case.conditions;
        match conditions.iter().find(|(own, _)| *own == test) {
            Some((_, own)) if *own == holds => {}
            Some(_) if is_choice || conditions.iter().all(|(own, _)| is_total(own)) => return None,
            _ => conditions.push((test, holds)),
        }
        Some(self)
    }

    /// Only `choose` binds names for the statements after it.
    fn require(&mut self, writer: &Writer, text: &str, holds: bool) {
        let parsed = code::expression(text).ok().filter(|_| holds);
        let statement = match parsed.as_ref().map(|parsed| (parsed, &*parsed.kind)) {
            Some((parsed, ExprKind::Is(subject, pattern)))
                if let binders @ [_, ..] = &writer.vocabulary.bound_by(parsed, text)[..] =>
            {
                self.values.extend(binders.iter().map(|name| (name.clone(), None)));
                let [subject, pattern] = [subject, pattern].map(|own| code::part(text, own.span));
                format!("choose {pattern} in [{subject}]")
            }
            _ => format!("require {}", code::signed(text, holds)),
        };
        self.may_fault |= !is_total(text);
        self.may_block = true;
        self.case.updates.push(statement);
    }

    /// The column, without the `let`s that only its conditions needed.
    pub fn finish(mut self) -> Case {
        let updates = &mut self.case.updates;
        for at in (0..updates.len()).rev() {
            let declared = updates[at].strip_prefix("let ").and_then(|rest| rest.split_once(" = "));
            let is_used = |name| {
                updates[at + 1..].iter().any(|later| code::names(later).any(|own| own == name))
            };
            if declared.is_some_and(|(name, value)| {
                quoted(name) == name && is_total(value) && !is_used(name)
            }) {
                updates.remove(at);
            }
        }
        self.case
    }
}

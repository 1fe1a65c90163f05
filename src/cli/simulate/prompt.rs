//! Reading lines from a terminal, with history and completion.

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{Behavior, CompletionType, Config, Context, Editor, Helper, Result};

use super::order::COMMANDS;

pub struct Prompt(Editor<Completions, DefaultHistory>);

pub struct Completions {
    /// The enabled steps: a whole label if it is concrete, else its beginning.
    pub enabled: Vec<String>,
    pub actions: Vec<String>,
}

impl Prompt {
    pub fn new() -> Result<Prompt> {
        // The prompt goes to the terminal even if standard output does not.
        let config = Config::builder().behavior(Behavior::PreferTerm);
        let config = config.completion_type(CompletionType::List).auto_add_history(true);
        Editor::with_config(config.build()).map(Prompt)
    }

    /// Ctrl-C drops the line, and Ctrl-D gives `None`.
    pub fn read(&mut self, completions: Completions) -> Result<Option<String>> {
        self.0.set_helper(Some(completions));
        match self.0.readline("> ") {
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            line => line.map(Some),
        }
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> Result<(usize, Vec<String>)> {
        let typed = &line[..end];
        let commands = COMMANDS.map(String::from);
        let (rest, pools): (_, &[&[String]]) = match typed.trim_start_matches(':').split_once(' ') {
            Some(("why" | "steps", rest)) => (rest, &[&self.actions]),
            _ if let Some(rest) = typed.strip_prefix(':') => (rest, &[&commands]),
            _ => (typed, &[&self.enabled, &commands]),
        };
        let fitting = pools.concat().into_iter().filter(|candidate| candidate.starts_with(rest));
        Ok((end - rest.len(), fitting.collect()))
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}

//! The system under test, as the tester reaches it.

use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::logic::{JsonError, Names, Value};
use crate::machine::Label;
use crate::model::{Action, ActionId, Direction};

/// How many characters of an offending line an error quotes.
const MOST_QUOTED: usize = 300;

/// Why there is no verdict on the system.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AdapterError {
    #[error("cannot reach the adapter `{0}`: {1}")]
    Unreachable(String, String),
    #[error("the adapter {0} before it answered {1}")]
    Ended(String, String),
    #[error("the adapter did not answer within {}: {request}", humantime::format_duration(*time))]
    Late { time: Duration, request: String },
    #[error("the adapter floods: it wrote {what}: {line}")]
    Flood { what: String, line: String },
    #[error("the adapter broke the protocol: {problem}: {line}")]
    Garbage { problem: String, line: String },
    #[error("the adapter failed: {0}")]
    Failed(String),
    #[error("interrupted")]
    Interrupted,
}

pub(super) type Linked<T = ()> = Result<T, AdapterError>;

impl AdapterError {
    /// Whether what the adapter wrote before cannot be trusted either, a failure included.
    pub fn is_discrediting(&self) -> bool {
        matches!(self, AdapterError::Flood { .. } | AdapterError::Garbage { .. })
    }

    pub(super) fn garbage(problem: impl ToString, line: &[u8]) -> AdapterError {
        AdapterError::Garbage { problem: problem.to_string(), line: quote(line) }
    }
}

pub(super) fn quote(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(&line[..line.len().min(MOST_QUOTED)]);
    format!("{}{}", text.trim(), if line.len() > MOST_QUOTED { "…" } else { "" })
}

/// What came of an input.
pub struct Reply {
    /// The outputs that came before the system took or refused it.
    pub before: Vec<Label>,
    /// The input with its result, unless it was refused.
    pub taken: Option<Label>,
}

/// A connection to a system, in a model's labels. [`Connection`](super::Connection) is one, and so
/// is every [`Adapter`].
pub trait Link {
    fn restart(&mut self) -> Linked;

    fn give(&mut self, input: &Label, actions: &[Action]) -> Linked<Reply>;

    /// The next output. With `waits`, `None` is silence; without, that there is none yet.
    fn observe(&mut self, waits: bool, actions: &[Action]) -> Linked<Option<Label>>;

    /// Whether silence can be seen without waiting for it.
    fn says_quiet(&self) -> bool;
}

/// A system in the same process, for use inside `cargo test`. Values are JSON, as in the protocol.
pub trait Adapter {
    /// Puts the system in its start state.
    fn reset(&mut self) -> Result<(), Box<dyn std::error::Error>>;

    /// Gives the system an input, whose arguments are the fields of `args`.
    fn input(&mut self, action: &str, args: &Json) -> Result<Answer, Box<dyn std::error::Error>>;

    /// The action and arguments of the system's next output, or `None` if it is quiet.
    fn output(&mut self) -> Result<Option<(String, Json)>, Box<dyn std::error::Error>> {
        Ok(None)
    }
}

/// What a system did with an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It took an input that has no result.
    Done,
    /// It took the input, and gave this result.
    Result(Json),
    /// It did not take the input.
    Refused,
}

impl<A: Adapter> Link for A {
    fn restart(&mut self) -> Linked {
        self.reset().map_err(failed)
    }

    fn give(&mut self, input: &Label, actions: &[Action]) -> Linked<Reply> {
        let action = &actions[input.action.0];
        let args = &input.to_json(action, &Names::default())["args"];
        let answer = match self.input(&action.name, args).map_err(failed)? {
            Answer::Done => json!({}),
            Answer::Result(result) => json!({ "result": result }),
            Answer::Refused => return Ok(Reply { before: Vec::new(), taken: None }),
        };
        let taken = with_result(input, action, &answer).map_err(misread(&answer))?;
        Ok(Reply { before: Vec::new(), taken: Some(taken) })
    }

    fn observe(&mut self, _waits: bool, actions: &[Action]) -> Linked<Option<Label>> {
        let Some((action, args)) = self.output().map_err(failed)? else { return Ok(None) };
        let output = json!({"action": action, "args": args});
        read_label(&output, Direction::Output, actions).map(Some).map_err(misread(&output))
    }

    fn says_quiet(&self) -> bool {
        true
    }
}

fn failed(error: Box<dyn std::error::Error>) -> AdapterError {
    AdapterError::Failed(error.to_string())
}

fn misread(json: &Json) -> impl FnOnce(JsonError) -> AdapterError {
    move |problem| AdapterError::garbage(problem, json.to_string().as_bytes())
}

/// The input with the result that an answer gives it.
pub(super) fn with_result(
    input: &Label,
    action: &Action,
    answer: &Json,
) -> Result<Label, JsonError> {
    let mut taken = input.clone();
    match (action.result(), answer.get("result")) {
        (Some(ty), Some(result)) => {
            taken.values[action.parameters.len()] = Value::from_json(result, ty)
                .map_err(|error| error.within("result").within(&action.name))?;
        }
        (None, None | Some(Json::Null)) => {}
        (Some(_), None) => return Err(JsonError::new(format!("`{}` needs a result", action.name))),
        (None, Some(_)) => return Err(JsonError::new(format!("`{}` has no result", action.name))),
    }
    Ok(taken)
}

pub(super) fn read_label(
    json: &Json,
    direction: Direction,
    actions: &[Action],
) -> Result<Label, JsonError> {
    let label = Label::from_json(json, actions)?;
    let action = &actions[label.action.0];
    if action.direction == direction && label.action != ActionId::QUIET {
        return Ok(label);
    }
    let kind = if direction == Direction::Input { "input" } else { "output" };
    Err(JsonError::new(format!("`{}` is not a declared {kind}", action.name)))
}

//! What comes of asking a model something.

use std::fmt;

use serde::Deserialize;
use serde_json::Value as Json;

use super::Label;
use crate::check::Verdict;
use crate::load::LoadError;

/// A verdict, with all that explains it. It displays as the command prints it.
#[must_use = "a failure is a report too; call `assert` or read `verdict`"]
#[derive(Clone, Debug)]
pub struct Report {
    verdict: Verdict,
    text: String,
    json: Json,
}

impl Report {
    pub(super) fn new(verdict: Verdict, text: String, json: Json) -> Report {
        Report { verdict, text, json }
    }

    /// `Holds` is also a test that passed, and a whole exploration without an error state.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The counterexample or the witness. It is empty if there is none.
    pub fn trace(&self) -> Vec<Label> {
        Vec::deserialize(&self.json["trace"]).expect("every report has a trace of labels")
    }

    /// The object that the command prints with `--json`; for a check, its entry in `checks`.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// Panics with the whole report unless the verdict is `Holds`.
    #[track_caller]
    pub fn assert(&self) {
        assert!(self.verdict == Verdict::Holds, "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Why there is no verdict. Each case holds the message that the command would print.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot be read or is wrong, or so is the property or behaviour.
    #[error("{0}")]
    Model(String),
    /// The adapter failed, or gave an action or a value that the model does not declare.
    #[error("{0}")]
    Adapter(String),
    /// The behaviour is no finite-state machine within the limits, or has no such state.
    #[error("{0}")]
    Fsm(String),
}

/// So that `unwrap`, and a `main` that returns it, show the message as it is laid out.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[doc(hidden)]
impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        // Only `fsm`, which gives no report, has to call a spent budget an error.
        let case = if error.doubt().is_some() { Error::Fsm } else { Error::Model };
        case(error.to_string())
    }
}

//! How a command ends.

use std::process::ExitCode;

use sennit::check::Verdict;
use sennit::formats::SaveError;
use sennit::fsm::Trouble;
use sennit::load::LoadError;
use sennit::model::Model;
use sennit::report::{self, Complaint, Palette};
use sennit::syntax::{Diagnostic, code};
use sennit::testing::{self, AdapterError};

/// In rising order of weight, so that the `max` of several outcomes is that of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    Inconclusive,
    Failed,
    BadInput,
    AdapterBroke,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Success => 0,
            Exit::Failed => 1,
            Exit::BadInput => 2,
            Exit::Inconclusive => 3,
            Exit::AdapterBroke => 4,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        exit.code().into()
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Exit {
        match verdict {
            Verdict::Holds => Exit::Success,
            Verdict::Fails => Exit::Failed,
            Verdict::Inconclusive => Exit::Inconclusive,
        }
    }
}

/// What is wrong with the command line or an input file.
pub enum Failure {
    Arguments(clap::Error),
    InFile(LoadError),
    Other(Complaint),
    /// Not a mistake: a limit was reached before there was anything to report.
    Inconclusive(String),
}

impl Failure {
    pub fn new(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Failure::Other(Complaint { code, message: message.into(), hint: hint.into() })
    }

    /// A mistake in a model that only running it could show.
    pub fn in_model(model: &Model, mistake: Diagnostic) -> Failure {
        Failure::InFile(LoadError { diagnostics: vec![mistake], sources: model.sources.clone() })
    }

    /// Why testing gave no verdict, where that is not just inconclusive.
    pub fn in_testing(model: &Model, error: testing::Error) -> Failure {
        match error {
            testing::Error::Model(mistake) => Failure::in_model(model, *mistake),
            testing::Error::Inconclusive(gap) => Failure::Inconclusive(gap.reason),
            testing::Error::Adapter(error) => error.into(),
        }
    }

    /// Why there is no verdict, if nothing is known to be wrong.
    fn doubt(&self) -> Option<&str> {
        match self {
            Failure::Inconclusive(reason) => Some(reason),
            Failure::InFile(error) => error.doubt(),
            _ => None,
        }
    }

    pub fn exit(&self) -> Exit {
        match self {
            Failure::Other(Complaint { code: code::ADAPTER, .. }) => Exit::AdapterBroke,
            _ if self.doubt().is_some() => Exit::Inconclusive,
            _ => Exit::BadInput,
        }
    }

    pub fn text(&self, palette: Palette) -> String {
        match self {
            Failure::Arguments(error) if palette.colour => error.render().ansi().to_string(),
            Failure::Arguments(error) => error.to_string(),
            Failure::InFile(error) => error.render(palette.colour),
            Failure::Other(complaint) => complaint.text(palette),
            Failure::Inconclusive(reason) => format!("inconclusive: {reason}"),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        let errors = match self {
            Failure::Arguments(error) => {
                let text = error.to_string();
                let (message, hint) = text.split_once("\n\n").unwrap_or((&text, ""));
                let [message, hint] =
                    [message.trim_start_matches("error: "), hint].map(report::one_line);
                vec![Complaint { code: code::USAGE, message, hint }.json()]
            }
            Failure::InFile(LoadError { diagnostics, sources }) => {
                diagnostics.iter().map(|each| report::diagnostic_json(each, sources)).collect()
            }
            Failure::Other(complaint) => vec![complaint.json()],
            Failure::Inconclusive(_) => Vec::new(),
        };
        match self.doubt() {
            Some(reason) => serde_json::json!({"verdict": "inconclusive", "reason": reason}),
            None => serde_json::json!({ "errors": errors }),
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Failure {
        Failure::Arguments(error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        Failure::InFile(error)
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Failure {
        Failure::new(code::UNWRITABLE, error.to_string(), "")
    }
}

impl From<AdapterError> for Failure {
    fn from(error: AdapterError) -> Failure {
        Failure::new(code::ADAPTER, error.to_string(), "")
    }
}

impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Failure {
        match trouble {
            Trouble::Refused { reason, hint } => Failure::new(code::UNSUITABLE, reason, hint),
            Trouble::Limit(reason) => Failure::Inconclusive(reason),
            Trouble::Mistake(mistake, sources) => {
                Failure::InFile(LoadError { diagnostics: vec![*mistake], sources })
            }
        }
    }
}

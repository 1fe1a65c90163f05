//! What a command has found so far, which is reported if the process has to end at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sennit::report::table;
use sennit::tables::check::Checked;
use serde_json::{Value as Json, json};

use super::console::Console;
use super::exit::{Exit, Failure};

pub struct Standing {
    pub console: Console,
    /// For `check` and `refine`: the names of the checks, and the JSON and the exit of those that
    /// are decided.
    pub checks: Vec<String>,
    pub decided: Vec<Json>,
    pub exit: Exit,
    /// For `table check`: the tables that it is through with.
    pub tables: Vec<Checked>,
    /// For `test`: the text and the JSON of a failure as it was before shrinking.
    pub failure: Option<(String, Json)>,
    /// Whether the command is `explore`, for which any error state is the verdict.
    pub is_exploring: bool,
    pub has_met_error: bool,
}

static STANDING: Mutex<Standing> = Mutex::new(Standing {
    console: Console { json: false },
    checks: Vec::new(),
    decided: Vec::new(),
    exit: Exit::Success,
    tables: Vec::new(),
    failure: None,
    is_exploring: false,
    has_met_error: false,
});

pub fn standing() -> MutexGuard<'static, Standing> {
    STANDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints what was found, and why there is no more.
pub fn report(reason: &str) -> Exit {
    // The reason may be an allocation that failed under this lock.
    let Ok(standing) = STANDING.try_lock() else { return Exit::Inconclusive };
    let Standing { console, checks, decided, tables, .. } = &*standing;
    if let Some((text, json)) = &standing.failure {
        console.text(|_| text.clone());
        console.aside(|_| format!("note: this failure is neither shrunk nor saved: {reason}"));
        console.json(|| {
            let mut json = json.clone();
            json["unfinished"] = reason.into();
            json
        });
        return Exit::Failed;
    }
    if standing.is_exploring && standing.has_met_error {
        let found = "an error state was found; `sennit check --that 'safe(…)'` shows the way";
        console.aside(|_| format!("error: {found}\nnote: {reason}"));
        console.json(
            || json!({"verdict": "error", "reason": found, "unfinished": reason, "trace": []}),
        );
        return Exit::Failed;
    }
    let verdicts = tables.iter().map(|checked| checked.verdict().into());
    let exit = verdicts.fold(standing.exit, Exit::max).max(Exit::Inconclusive);
    let failure = Failure::Inconclusive(reason.to_owned());
    tables.iter().for_each(|checked| console.text(|palette| table::text(checked, palette)));
    console.aside(|palette| failure.text(palette));
    console.json(|| {
        if !checks.is_empty() {
            let open = checks.iter().skip(decided.len());
            let open =
                open.map(|name| json!({"name": name, "verdict": "inconclusive", "reason": reason}));
            json!({"checks": Vec::from_iter(decided.iter().cloned().chain(open))})
        } else if !tables.is_empty() {
            let mut json = table::json(tables);
            json["reason"] = reason.into();
            if exit == Exit::Inconclusive {
                json["verdict"] = "inconclusive".into();
            }
            json
        } else {
            failure.json()
        }
    });
    exit
}

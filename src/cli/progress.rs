//! The line that shows how far a search has come.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sennit::explore::{Counts, Options};
use sennit::report;

use super::last_resort;
use super::standing::standing;

/// Runs a search with a progress line on standard error, which is drawn only on a terminal.
pub fn watch<T>(title: &str, options: &Options, search: impl FnOnce(&Options) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("a valid template");
    let line = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    let title = report::one_line(title);
    let show = move |counts: &Counts| {
        standing().has_met_error |= counts.errors > 0;
        line.set_message(format!("{title}: {}", report::size(counts)));
    };
    let options = Options { progress: Some(Arc::new(show)), ..options.clone() };
    last_resort::guard(&options, || search(&options))
}

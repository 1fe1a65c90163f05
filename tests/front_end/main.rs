//! The parser, checker and loader, through `sennit::load`.

mod accepted;
mod files;
mod limits;
mod newcomers;
mod outline;
mod refused;
mod shapes;

use sennit::load::{self, LoadError, Request};
use sennit::model::Model;

fn try_load(source: &str) -> Result<Model, LoadError> {
    load::text("model.snt", source, &Request::default()).map(|loaded| loaded.model)
}

#[track_caller]
fn model(source: &str) -> Model {
    try_load(source).unwrap()
}

/// The code and line of each mistake.
fn mistakes(error: &LoadError) -> Vec<(&'static str, usize)> {
    (error.diagnostics.iter())
        .map(|diagnostic| (diagnostic.code, error.sources.line(diagnostic.span)))
        .collect()
}

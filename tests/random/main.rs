//! Random models, and the brute-force reference that says what their checks must give.

mod agreement;
mod conversion;
mod generator;
mod known;
mod laws;
mod loops;
mod reference;
mod variety;

use sennit::load::{LoadError, Request};
use sennit::model::Model;

fn load(source: &str) -> Result<Model, LoadError> {
    Ok(sennit::load::text("random.snt", source, &Request::default())?.model)
}

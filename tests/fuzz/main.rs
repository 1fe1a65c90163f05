//! Every reader of users' text, on damaged copies of good files. None may panic or hang.
//!
//! `SENNIT_FUZZ_SECONDS` sets the time for each reader in place of a few fixed inputs, and
//! `SENNIT_FUZZ_SEED` picks other mutations.

mod campaign;
mod mutate;
mod readers;

use campaign::fuzz;

#[test]
fn models() {
    fuzz("snt", readers::machine);
}

#[test]
fn dot() {
    fuzz("dot", readers::machine);
}

#[test]
fn aut() {
    fuzz("aut", readers::machine);
}

#[test]
fn kiss() {
    fuzz("kiss2", readers::machine);
}

#[test]
fn csv() {
    fuzz("csv", readers::tables);
}

#[test]
fn markdown() {
    fuzz("md", readers::machine);
}

#[test]
fn dmn() {
    fuzz("dmn", readers::decisions);
}

#[test]
fn feel() {
    fuzz("feel", readers::feel);
}

#[test]
fn suites() {
    fuzz("suite", readers::suite);
}

#[test]
fn values() {
    fuzz("label", readers::label);
}

#[test]
fn adapter_lines() {
    fuzz("lines", readers::adapter);
}

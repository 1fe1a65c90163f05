//! Every machine of a random model becomes tables that the reference finds bisimilar to it.

use std::collections::BTreeMap;
use std::path::Path;

use sennit::convert::{Conversion, Error, Format, Verdict};
use sennit::explore::Options;
use sennit::load::{self, Request};
use sennit::model::{Check, Property};

use crate::agreement::{options, seeds};
use crate::generator::RandomModel;
use crate::reference;

/// How the conversion ended, or what is wrong with it.
fn outcome(input: &Path, name: &str, output: &Path) -> Result<&'static str, String> {
    let request = &Request { behaviour: Some(format!("`{name}`")), ..Request::default() };
    let (loaded, options) =
        (&load::file(input, request).unwrap(), &Options { max_states: Some(40), ..options(false) });
    let (machine, format) = (loaded.machine.unwrap(), Format::of(output).unwrap());
    let converted =
        match (Conversion { input, request, loaded, machine, output, format, options }).run() {
            Ok(converted) => converted,
            Err(Error::Unreadable(error)) => return Err(error.to_string()),
            Err(Error::Refused(_)) => return Ok("refused"),
            Err(Error::Limit(_)) => return Ok("too large"),
        };
    if let Verdict::Differs(how) = converted.verdict {
        return Err(how);
    }
    let grid = if let Format::Tables(grid) = format { Some(grid) } else { None };
    let (both, result) = load::beside(input, request, output, grid, &converted.bytes).unwrap();
    let operands = vec![both.machine.unwrap(), result.unwrap()];
    let check = Check { property: Property::Bisimilar, operands, ..both.model.safety(machine) };
    match reference::check(&both.model, &check) {
        Ok(verdict) if verdict.holds => Ok("bisimilar"),
        Ok(_) => Err(format!("not bisimilar, but {:?}", converted.verdict)),
        Err(_) => Ok("without the reference"),
    }
}

#[test]
fn random_machines_become_bisimilar_tables() {
    let folder = tempfile::tempdir().unwrap();
    let (input, mut tally, mut faults) = (folder.path().join("m.snt"), BTreeMap::new(), 0);
    for seed in seeds().step_by(7) {
        let source = RandomModel::new(seed).source();
        std::fs::write(&input, &source).unwrap();
        let model = crate::load(&source).unwrap();
        let is_named = |name: &str| {
            ["machine", "scenario"].iter().any(|word| source.contains(&format!("{word} {name} ")))
        };
        let machines =
            model.machines.iter().filter(|own| own.parameters == 0 && is_named(&own.name));
        for (machine, output) in machines
            .zip(["t.csv", "t.md", "t.snt", "t.xlsx"].iter().cycle().skip(seed as usize % 4))
        {
            match outcome(&input, &machine.name, Path::new(output)) {
                Ok(how) => *tally.entry(how).or_insert(0) += 1,
                Err(fault) => {
                    println!(
                        "--- seed {seed}\n{source}\n=== {} as {output}: {fault}",
                        machine.name
                    );
                    faults += 1;
                }
            }
        }
    }
    println!("{tally:?}");
    assert_eq!(faults, 0);
    assert!(tally["bisimilar"] * 2 > tally.values().sum::<i32>());
}

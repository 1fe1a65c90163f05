//! The arguments that a machine is used with, as far as they are known before anything runs.

use indexmap::IndexSet;

use super::{Builder, Subject, System};
use crate::logic::Value;
use crate::machine::layout::Storage;
use crate::model::{MachineId, Model};

/// How many cases one use may have for the arguments that only a run decides.
pub const MOST_CASES: u64 = 256;

/// Every list of arguments that the behaviours of a model can give a machine. One that is not
/// constant has each value of its type, and if those are too many the error is its position.
pub fn arguments_of(model: &Model, callee: MachineId) -> Result<IndexSet<Vec<Value>>, usize> {
    let mut found = Vec::new();
    for (id, _) in model.machines.iter().enumerate().filter(|(_, root)| root.parameters == 0) {
        if model.machines_used(MachineId(id)).contains(&callee) {
            // A mistake is reported by the analysis that has it.
            let _ = System::assemble(model, MachineId(id), |builder| {
                builder.watched = Some((callee, Vec::new()));
                let built = builder.subject(Subject::Machine(MachineId(id)));
                let uses = builder.watched.take().into_iter().flat_map(|(_, uses)| uses);
                found.extend(uses.map(|arguments| builder.cases(callee, &arguments)));
                built
            });
        }
    }
    Ok(found.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

impl Builder<'_> {
    fn cases(&mut self, id: MachineId, arguments: &[Storage]) -> Result<Vec<Vec<Value>>, usize> {
        let mut cases = vec![Vec::new()];
        for (at, argument) in arguments.iter().enumerate() {
            let ty = &self.model.machines[id.0].variables[at].ty;
            let values = match argument {
                Storage::Constant(value) => vec![value.clone()],
                _ if ty.cardinality().is_none_or(|n| n > MOST_CASES / cases.len() as u64) => {
                    return Err(at);
                }
                _ => (self.scratch)
                    .first_path(|cx| cx.values_of(ty))
                    .ok()
                    .filter(|values| !values.is_empty())
                    .ok_or(at)?,
            };
            let with =
                |case: &Vec<Value>, value: &Value| [case, std::slice::from_ref(value)].concat();
            cases = cases.iter().flat_map(|case| values.iter().map(|v| with(case, v))).collect();
        }
        Ok(cases)
    }
}

//! The whole model: an action for each decision, and the machine that takes them.

use itertools::Itertools;

use super::lower::Lowering;
use super::names::{Namer, verbatim};

const MACHINE: &str = "Decisions";

impl Lowering<'_> {
    pub fn text(&mut self) -> String {
        let mut namer = Namer::default();
        ["tau", "quiet"].into_iter().for_each(|built_in| drop(namer.exact(built_in.to_owned())));
        let (actions, rules): (Vec<_>, Vec<_>) = (0..self.decisions.len())
            .map(|at| {
                self.action(at, &namer.exact(self.locals[self.decisions[at].local].label.clone()))
            })
            .unzip();
        let structures = self.structures.values().map(|(_, declaration)| declaration).join("\n");
        let machine =
            format!("machine {} {{\n{}}}\n", namer.exact(MACHINE.to_owned()), rules.concat());
        let parts =
            [structures, actions.join("\n")].into_iter().chain(self.functions.iter().cloned());
        parts.filter(|part| !part.is_empty()).chain([machine]).join("\n\n")
    }

    /// A decision's declaration and rule. Any result may be null, as another version's might.
    fn action(&mut self, at: usize, name: &str) -> (String, String) {
        let own = self.decisions[at].local;
        let (needs, result) = (self.needs([own]), self.locals[own].code.clone());
        let ty = result.ty.kind.clone().or_null();
        let mut parameter = |&input: &usize| {
            let ty = self.locals[input].code.ty.clone();
            format!("{}: {}", verbatim(&self.locals[input].label), self.parameter_type(&ty))
        };
        let parameters = needs.inputs.iter().map(&mut parameter).join(", ");
        let declaration = format!("input {name}({parameters}) -> {};", self.type_text(&ty));
        let guard = needs.allowed.iter().enumerate().map(|(i, condition)| {
            format!("\n    {} {condition}", if i == 0 { "where" } else { "   &&" })
        });
        let head = self.call_text(name, &needs.inputs) + &guard.collect::<String>();
        let body = needs
            .statements
            .into_iter()
            .chain([format!("return {};", result.as_a(&ty))])
            .join("\n    ");
        (declaration, format!("  on {head} {{\n    {body}\n  }}\n"))
    }
}

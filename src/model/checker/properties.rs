//! Checks, and what the caller wants of the model.

use super::failure::{Checked, expect_count, expect_distinct, fail, unknown};
use super::{Checker, Goal};
use crate::model::{
    Behaviour, BehaviourKind, Check, MachineBody, MachineDef, MachineId, Property, Variable,
};
use crate::syntax::tree::{self, Declaration};
use crate::syntax::{Span, code};

/// Each property's name and how many behaviours it takes.
const PROPERTIES: [(&str, Property, usize); 11] = [
    ("safe", Property::Safe, 1),
    ("empty", Property::Empty, 1),
    ("nonempty", Property::Nonempty, 1),
    ("never", Property::Never, 2),
    ("possible", Property::Possible, 2),
    ("deadlock_free", Property::DeadlockFree, 1),
    ("can_finish", Property::CanFinish, 1),
    ("conforms", Property::Conforms, 2),
    ("includes", Property::Includes, 2),
    ("equivalent", Property::Equivalent, 2),
    ("bisimilar", Property::Bisimilar, 2),
];

impl Checker<'_> {
    /// Adds the checks that the goal asks for, and gives the machine that it picks.
    pub(super) fn check_goal(&mut self) -> Option<MachineId> {
        match &self.program.goal {
            Goal::File { root, behaviour, property } => {
                self.add_file_checks(*root);
                if let Some(property) = property {
                    let name = self.model.sources.text(property.span.file).trim().to_owned();
                    let check = self.check(*root, name, property);
                    self.model.checks = Vec::from_iter(self.record(check));
                }
                let Some(behaviour) = behaviour else {
                    return self.default_machine(*root);
                };
                let machine = self.unnamed(*root, behaviour);
                self.record(machine)
            }
            Goal::Refinement { spec, implementation, ioco } => {
                let machine = self.add_refinement(*spec, *implementation, *ioco);
                self.record(machine)
            }
        }
    }

    fn add_file_checks(&mut self, module: usize) {
        let mut names = Vec::new();
        for declaration in &self.program.modules[module].declarations {
            if let Declaration::Check(name, property) = declaration {
                names.push(name);
                let check = self.check(module, name.to_string(), property);
                let check = self.record(check);
                self.model.checks.extend(check);
            }
        }
        self.record(expect_distinct("a check", names));
    }

    fn check(&mut self, module: usize, name: String, written: &tree::Property) -> Checked<Check> {
        let Some(&(_, property, count)) =
            PROPERTIES.iter().find(|(name, ..)| **name == *written.name.text)
        else {
            let known = PROPERTIES.map(|(name, ..)| name);
            return unknown(
                "property",
                &written.name,
                known,
                &format!("the properties are {}", known.join(", ")),
            );
        };
        expect_count(&written.name, count, written.operands.len())?;
        let operands = written.operands.iter().map(|operand| self.unnamed(module, operand));
        let operands = operands.collect::<Checked<_>>()?;
        Ok(Check { name, negated: written.negated, property, operands, span: written.span })
    }

    pub(super) fn unnamed(
        &mut self,
        module: usize,
        written: &tree::Behaviour,
    ) -> Checked<MachineId> {
        let name = self.model.sources.snippet(written.span).to_owned();
        let mut context = self.context(module);
        let behaviour = context.behaviour(written)?;
        let variables = context.variables;
        Ok(self.add_unnamed(name, variables, behaviour))
    }

    fn add_unnamed(
        &mut self,
        name: String,
        variables: Vec<Variable>,
        behaviour: Behaviour,
    ) -> MachineId {
        let (span, body) = (behaviour.span, MachineBody::Behaviour(behaviour));
        self.model.machines.push(MachineDef { name, parameters: 0, variables, body, span });
        MachineId(self.model.machines.len() - 1)
    }

    fn default_machine(&self, module: usize) -> Option<MachineId> {
        // An imported machine belongs to the file that names it.
        let file = self.program.modules[module].file;
        (self.machines.iter().enumerate())
            .filter(|(_, machine)| {
                machine.name.span.file == file && machine.source.parameters().is_empty()
            })
            .max_by_key(|(_, machine)| machine.name.span)
            .map(|(index, _)| MachineId(index))
    }

    /// Gives the implementation's machine.
    fn add_refinement(
        &mut self,
        spec: usize,
        implementation: usize,
        ioco: bool,
    ) -> Checked<MachineId> {
        let shared: Vec<String> = self.namespaces[spec].types.names().map(str::to_owned).collect();
        for name in shared {
            let agreement = self.expect_same_type(&name, spec, implementation);
            self.record(agreement);
        }
        let (spec, implementation) = (self.side(spec)?, self.side(implementation)?);
        let span = self.model.machines[spec.0].span;
        let (property, operands) = if ioco {
            let sides = [implementation, spec].map(|side| {
                let (name, instance) = self.instance(side);
                self.add_unnamed(name, Vec::new(), instance)
            });
            (Property::Conforms, sides.into())
        } else {
            let [(left_name, left), (right_name, right)] =
                [spec, implementation].map(|side| self.instance(side));
            let refinement =
                Behaviour { kind: BehaviourKind::Refine(left.into(), right.into()), span };
            let name = format!("{left_name} ~> {right_name}");
            (Property::Safe, vec![self.add_unnamed(name, Vec::new(), refinement)])
        };
        self.model.checks =
            vec![Check { name: "refines".to_owned(), negated: false, property, operands, span }];
        Ok(implementation)
    }

    fn instance(&self, id: MachineId) -> (String, Behaviour) {
        let MachineDef { name, span, .. } = &self.model.machines[id.0];
        (name.clone(), Behaviour { kind: BehaviourKind::Instance(id, Vec::new()), span: *span })
    }

    fn side(&self, module: usize) -> Checked<MachineId> {
        let file = self.program.modules[module].file;
        let message =
            format!("`{}` has no machine without parameters", self.model.sources.name(file));
        let hint = "end the file with one, such as `machine Main = Other(3);`";
        let start = Span { file, ..Span::default() };
        self.default_machine(module)
            .map_or_else(|| fail(code::NO_MACHINE, start, message, hint), Ok)
    }

    fn expect_same_type(&mut self, name: &str, first: usize, second: usize) -> Checked<()> {
        let [Some(first), Some(second)] =
            [first, second].map(|module| self.namespaces[module].types.get(name))
        else {
            return Ok(());
        };
        if self.declared_type(first)? == self.declared_type(second)? {
            return Ok(());
        }
        let place = self.model.sources.place(self.types[first].declared.name.span);
        let message = format!("the type `{name}` differs from the one at {place}");
        let hint =
            "types of one name must agree in the two files: make them the same, or rename one";
        fail(code::DISAGREEMENT, self.types[second].declared.name.span, message, hint)
    }
}

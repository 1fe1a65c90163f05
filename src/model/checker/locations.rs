//! Locations, and how behaviours look into a rule machine.

use std::sync::Arc;

use indexmap::IndexSet;

use super::context::Context;
use super::failure::{Checked, fail, unknown};
use super::machines::MachineItem;
use super::namespace::Named;
use crate::model::{
    Comparator, Enum, Expr, ExprKind, MachineId, Name, StmtKind, Type, Variable, Variant,
};
use crate::syntax::tree::{self, Member};
use crate::syntax::{Span, code};

impl Context<'_, '_> {
    /// The index of a machine's location variable, the variant for `name`, and their type.
    pub fn location(
        &mut self,
        machine: Option<MachineId>,
        name: &tree::Name,
    ) -> Checked<(usize, u32, Type)> {
        let header = machine.map(|id| self.checker.header(id)).transpose()?;
        let variable = header.as_ref().and_then(|header| {
            header.location.map(|index| (index, header.variables[index].ty.clone()))
        });
        let Some((index, ref ty @ Type::Enum(ref locations))) = variable else {
            let hint = format!(
                "add `at {name} {{ … }}` to a rule machine; a behaviour tests it with `Machine.at({name})`"
            );
            return fail(code::MISPLACED, name.span, "there are no locations here", hint);
        };
        match header.and_then(|header| header.locations.get(&*name.text).copied()) {
            Some(variant) => Ok((index, variant, ty.clone())),
            None => {
                let known = locations.variants.iter().map(|variant| &variant.name);
                unknown("location", name, known, &format!("add the block `at {name} {{ }}`"))
            }
        }
    }

    pub fn goto(&mut self, name: &tree::Name, span: Span) -> Checked<StmtKind> {
        let (index, variant, ty) = self.location(self.machine, name)?;
        let place = Expr::new(ExprKind::Variable(Name::Private(index)), ty.clone(), span);
        Ok(StmtKind::Assign(place, Expr::new(ExprKind::Record(variant, Vec::new()), ty, name.span)))
    }

    pub fn at(
        &mut self,
        owner: Option<&tree::Expr>,
        name: &tree::Name,
        span: Span,
    ) -> Checked<Expr> {
        let other = match owner.map(|owner| (owner, self.machine_named(owner))) {
            None => None,
            Some((_, Some(machine))) => Some(self.expect_visible(machine, span)?),
            Some((owner, None)) => {
                let hint = "write `Machine.at(Location)`";
                return fail(code::TYPE_MISMATCH, owner.span, "this is not a machine's name", hint);
            }
        };
        let (index, variant, ty) = self.location(other.or(self.machine), name)?;
        let variable = other.map_or(Name::Private(index), |machine| Name::Inside(machine, index));
        let current = self.read(variable, ty.clone(), span);
        let wanted = Expr::new(ExprKind::Record(variant, Vec::new()), ty, name.span);
        Ok(Expr::comparison(current, Comparator::Equal, wanted, span))
    }

    /// The machine that the `M` of `M.v` names, unless `M` is a value.
    pub fn machine_named(&self, written: &tree::Expr) -> Option<MachineId> {
        let name = written.as_name().filter(|name| !self.is_value(&name.text))?;
        match self.names().behaviours.get(&name.text)? {
            Named::Machine(id) => Some(id),
            Named::Action(_) => None,
        }
    }

    pub fn inside(&mut self, machine: MachineId, name: &tree::Name, span: Span) -> Checked<Expr> {
        self.expect_visible(machine, span)?;
        let variables = &self.checker.header(machine)?.variables;
        match variables.iter().rposition(|variable| *variable.name == *name.text) {
            Some(index) => {
                Ok(self.read(Name::Inside(machine, index), variables[index].ty.clone(), span))
            }
            None => {
                let what = format!("variable of `{}`", self.checker.machines[machine.0].name);
                unknown(
                    &what,
                    name,
                    variables.iter().map(|variable| &variable.name),
                    "declare it there with `var`",
                )
            }
        }
    }

    fn expect_visible(&self, machine: MachineId, span: Span) -> Checked<MachineId> {
        let MachineItem { name, source, .. } = self.checker.machines[machine.0];
        if !self.scope.may_look_inside {
            let message =
                format!("only a guard or a `[condition]` of a behaviour can look into `{name}`");
            let hint = format!(
                "write it in square brackets, as in `a(?x) [x == {name}.v]`, or use a shared `var`"
            );
            return fail(code::MISPLACED, span, message, hint);
        }
        if source.members().is_none() {
            let message = format!("`{name}` is not a rule machine, so nothing can look into it");
            return fail(
                code::MISPLACED,
                span,
                message,
                "name the machine that declares the variable or location",
            );
        }
        Ok(machine)
    }
}

/// The variable `at`, if there are locations. Blocks of one name are one location.
pub fn location_variable(members: &[Member]) -> Option<Variable> {
    let mut blocks = members
        .iter()
        .filter_map(|member| match member {
            Member::Location(name, _) => Some(name),
            _ => None,
        })
        .peekable();
    let span = blocks.peek()?.span;
    let names: IndexSet<String> = blocks.map(|name| name.to_string()).collect();
    let variants = names.into_iter().map(|name| Variant { name, fields: Vec::new() }).collect();
    let ty = Type::Enum(Arc::new(Enum { name: "Location".to_owned(), variants, is_option: false }));
    let initial = Some(Expr::new(ExprKind::Record(0, Vec::new()), ty.clone(), span));
    Some(Variable { name: "at".to_owned(), ty, initial, span })
}

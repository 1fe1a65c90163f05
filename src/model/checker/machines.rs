//! Machines: their variables and rules.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::Checker;
use super::context::{Access, Context, Scope, Storage};
use super::effects::Restriction;
use super::failure::{Checked, expect_distinct, fail};
use super::items::Progress;
use super::locations::location_variable;
use super::namespace::Table;
use super::statements::expect_return;
use crate::model::{
    Behaviour, BehaviourKind, FunctionId, ImportedGraph, Invariant, MachineBody, MachineDef,
    MachineId, Name, Native, Rule, Rules, Type, Variable,
};
use crate::syntax::code;
use crate::syntax::tree::{self, Member};

pub struct MachineItem<'a> {
    pub module: usize,
    pub name: &'a tree::Name,
    pub source: MachineSource<'a>,
    pub functions: Table<FunctionId>,
    header: Progress<Rc<Header>>,
}

#[derive(Clone, Copy)]
pub enum MachineSource<'a> {
    Text(&'a tree::Machine),
    Graph(&'a ImportedGraph),
    Native(&'a Arc<dyn Native>),
}

impl<'a> MachineSource<'a> {
    pub fn parameters(self) -> &'a [tree::Parameter] {
        match self {
            MachineSource::Text(declared) => &declared.parameters,
            MachineSource::Graph(_) | MachineSource::Native(_) => &[],
        }
    }

    /// `None` unless it is a rule machine.
    pub fn members(self) -> Option<&'a [Member]> {
        match self {
            MachineSource::Text(tree::Machine {
                body: tree::MachineBody::Rules(members), ..
            }) => Some(members),
            _ => None,
        }
    }
}

/// A machine's parameters, location and `var`s: all that other code needs to know of it.
pub struct Header {
    scope: Scope,
    /// Without their initialisers, but for the location's.
    pub variables: Vec<Variable>,
    pub location: Option<usize>,
    /// Each location's variant.
    pub locations: HashMap<String, u32>,
}

impl<'a> Checker<'a> {
    pub(super) fn add_machine(
        &mut self,
        module: usize,
        name: &'a tree::Name,
        source: MachineSource<'a>,
    ) -> MachineId {
        let id = MachineId(self.machines.len());
        let mut functions = Table::default();
        for member in source.members().unwrap_or_default() {
            if let Member::Function(declared) = member {
                let function = self.add_function(module, Some(id), declared);
                let added = functions.declare(&declared.name, function, &self.model.sources);
                self.record(added);
            }
        }
        self.machines.push(MachineItem {
            module,
            name,
            source,
            functions,
            header: Progress::Waiting,
        });
        id
    }

    pub(super) fn header(&mut self, id: MachineId) -> Checked<Rc<Header>> {
        let MachineItem { module, name, source, .. } = self.machines[id.0];
        self.demand(
            name,
            |checker| &mut checker.machines[id.0].header,
            |checker| checker.context(module).header(source).map(Rc::new),
        )
    }

    /// The context of the code inside a machine.
    pub(super) fn machine_context(&mut self, id: MachineId) -> Checked<Context<'_, 'a>> {
        let header = self.header(id)?;
        let MachineItem { module, source, .. } = self.machines[id.0];
        Ok(Context {
            machine: Some(id),
            scope: header.scope.clone(),
            variables: header.variables.clone(),
            fixed: (0..source.parameters().len()).collect(),
            ..self.context(module)
        })
    }

    pub(super) fn check_machines(&mut self) {
        // All have their places first, as `unfold` adds machines. One that turns out wrong stays
        // like this, so that its users can break no rule against it.
        self.model.machines.extend(self.machines.iter().map(
            |MachineItem { name, source, .. }| {
                let step = Behaviour { kind: BehaviourKind::AnyBut(Vec::new()), span: name.span };
                MachineDef {
                    name: name.to_string(),
                    parameters: source.parameters().len(),
                    variables: Vec::new(),
                    body: MachineBody::Behaviour(step),
                    span: name.span,
                }
            },
        ));
        for index in 0..self.machines.len() {
            let source = self.machines[index].source;
            let checked = self.machine_context(MachineId(index)).and_then(|mut context| {
                let body = context.machine_body(source)?;
                Ok((body, context.variables))
            });
            if let Some(checked) = self.record(checked) {
                let machine = &mut self.model.machines[index];
                (machine.body, machine.variables) = checked;
            }
        }
    }
}

impl Context<'_, '_> {
    fn header(mut self, source: MachineSource) -> Checked<Header> {
        for parameter in source.parameters() {
            let ty = self.resolve_type(&parameter.ty)?;
            self.declare(&parameter.name, &ty, Storage::Private, Access::Read)?;
        }
        let members = source.members().unwrap_or_default();
        let location = location_variable(members).map(|variable| {
            self.variables.push(variable);
            self.variables.len() - 1
        });
        for member in members {
            if let Member::Variable(declared) = member {
                let ty = self.resolve_type(&declared.ty)?;
                self.declare(&declared.name, &ty, Storage::Private, Access::Write)?;
            }
        }
        let locations = match location.map(|index| &self.variables[index].ty) {
            Some(Type::Enum(all)) => {
                all.variants.iter().map(|own| own.name.clone()).zip(0..).collect()
            }
            _ => HashMap::new(),
        };
        Ok(Header { scope: self.scope, variables: self.variables, location, locations })
    }

    fn machine_body(&mut self, source: MachineSource) -> Checked<MachineBody> {
        let declared = match source {
            MachineSource::Graph(graph) => {
                return Ok(MachineBody::Graph(self.checker.graph(graph)));
            }
            MachineSource::Native(native) => return Ok(MachineBody::Native(native.clone())),
            MachineSource::Text(declared) => declared,
        };
        Ok(match &declared.body {
            tree::MachineBody::Rules(members) => {
                MachineBody::Rules(self.rules(members, declared.parameters.len())?)
            }
            tree::MachineBody::Scenario(body) => MachineBody::Scenario(self.scenario(body)?),
            tree::MachineBody::Behaviour(body) => MachineBody::Behaviour(self.behaviour(body)?),
        })
    }

    fn rules(&mut self, members: &[Member], parameters: usize) -> Checked<Rules> {
        let is_sts = members.iter().any(|member| matches!(member, Member::Location(..)));
        let mut rules = Rules {
            location: is_sts.then_some(parameters),
            init: Vec::new(),
            rules: Vec::new(),
            accept: None,
            invariants: Vec::new(),
            bounds: Vec::new(),
        };
        for member in members {
            let added = self.member(member, &mut rules);
            self.checker.record(added);
        }
        expect_no_repeats(members)?;
        Ok(rules)
    }

    fn member(&mut self, member: &Member, rules: &mut Rules) -> Checked<()> {
        self.result = None;
        match member {
            Member::Function(_) => {}
            Member::Variable(declared) => {
                if let Name::Private(index) = self.scope.names[&declared.name.text].name {
                    let ty = self.variables[index].ty.clone();
                    self.variables[index].initial = self.initialiser(declared, &ty, index)?;
                }
            }
            Member::Rule(rule) => rules.rules.push(self.rule(rule, None)?),
            Member::Location(name, written) => {
                let (_, location, _) = self.location(self.machine, name)?;
                for rule in written {
                    let rule = self.rule(rule, Some(location));
                    rules.rules.extend(self.checker.record(rule));
                }
            }
            Member::Init(_, body) => {
                rules.init = self.restricted(Restriction::Start, |this| this.block(body))?
            }
            Member::Accept(condition) => rules.accept = Some(self.check(condition, &Type::Bool)?),
            Member::Invariant(name, condition) => {
                let condition = self.check(condition, &Type::Bool)?;
                rules.invariants.push(Invariant { name: name.to_string(), condition });
            }
            Member::Bound(condition) => rules.bounds.push(self.check(condition, &Type::Bool)?),
        }
        Ok(())
    }

    fn rule(&mut self, written: &tree::Rule, location: Option<u32>) -> Checked<Rule> {
        self.scoped(|this| {
            let head = this.head(&written.head)?;
            this.result = this.checker.action(head.action)?.result().cloned();
            let body = this.block(&written.body)?;
            expect_return(&body, this.result.as_ref(), &written.head.name)?;
            Ok(Rule { location, head, body })
        })
    }
}

fn expect_no_repeats(members: &[Member]) -> Checked<()> {
    let (mut inits, mut accepts, mut invariants) = (Vec::new(), Vec::new(), Vec::new());
    for member in members {
        match member {
            Member::Init(span, _) => inits.push(*span),
            Member::Accept(condition) => accepts.push(condition.span),
            Member::Invariant(name, _) => invariants.push(name),
            _ => {}
        }
    }
    if let Some(second) = inits.get(1) {
        return fail(
            code::DUPLICATE,
            *second,
            "a machine has at most one `init`",
            "merge the blocks",
        );
    }
    if let Some(second) = accepts.get(1) {
        let hint = "join the conditions with `||` or `&&`";
        return fail(code::DUPLICATE, *second, "a machine has at most one `accept`", hint);
    }
    expect_distinct("an invariant", invariants)
}

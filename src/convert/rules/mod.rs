//! A rule machine as tables: one for each location, with a column for each path through a rule.

mod conditions;
mod loops;
mod path;
mod walk;

use hashbrown::{HashMap, HashSet};

use super::Error;
use super::declarations::{Catalogue, words};
use super::draft::Draft;
use crate::model::{Expr, MachineBody, MachineDef, MachineId, Rules, Type};
use crate::syntax::tree::{self, Declaration, Member};
use crate::syntax::{Span, quoted};
use crate::tables::vocabulary::Vocabulary;

/// What the paths of a machine's rules share.
struct Writer<'a> {
    catalogue: &'a Catalogue<'a>,
    declarations: Vec<String>,
    vocabulary: Vocabulary,
    /// Every name in the machine and its declarations.
    taken: HashSet<String>,
    types: HashMap<&'a str, &'a Type>,
    locations: HashMap<String, usize>,
    /// The function that stands for the loop at each place.
    stand_ins: HashMap<Span, loops::StandIn>,
}

pub fn draft(catalogue: &Catalogue, id: MachineId, arguments: &[Expr]) -> Result<Draft, Error> {
    let definition = &catalogue.model.machines[id.0];
    let MachineBody::Rules(rules) = &definition.body else { unreachable!("the caller has looked") };
    let (machine, members) = written(catalogue, definition, rules);
    let written_rules: Vec<&tree::Rule> = members.iter().flat_map(rules_of).collect();
    let mut writer = Writer::new(catalogue, definition, rules, machine, arguments, members);
    let mut draft = Draft::default();
    let names = match rules.location.map(|at| &definition.variables[at].ty) {
        Some(Type::Enum(locations)) => {
            locations.variants.iter().map(|own| own.name.clone()).collect()
        }
        _ => vec![definition.name.clone()],
    };
    writer.locations = names.iter().cloned().zip(0..).collect();
    draft.locations = (0..names.len() as u32).collect();
    draft.tables = names.into_iter().map(|name| (name, Vec::new())).collect();
    for (origin, (rule, written)) in rules.rules.iter().zip(written_rules).enumerate() {
        let tables = rule.location.map_or(0..draft.tables.len(), |at| at as usize..at as usize + 1);
        for table in tables {
            draft.tables[table].1.extend(writer.columns(rule, written, table, origin)?);
        }
    }
    Ok(Draft { declarations: writer.declarations, ..draft })
}

/// The machine as its file has it. An imported table's name stands in another file than its rules.
fn written<'a>(
    catalogue: &'a Catalogue,
    definition: &MachineDef,
    rules: &Rules,
) -> (&'a tree::Machine, &'a [Member]) {
    let inside = definition.variables.iter().map(|variable| variable.span);
    let inside = inside.chain(rules.rules.iter().map(|rule| rule.head.span)).next();
    let file = inside.unwrap_or(definition.span).file;
    let declarations =
        catalogue.files.iter().filter(|(own, _)| *own == file).flat_map(|(_, all)| all);
    let mut machines = declarations.filter_map(|declaration| match declaration {
        Declaration::Machine(
            machine @ tree::Machine { body: tree::MachineBody::Rules(members), .. },
        ) => Some((machine, &members[..])),
        _ => None,
    });
    let is_it = |(machine, _): &(&tree::Machine, _)| {
        machine.name.span == definition.span || file != definition.span.file
    };
    machines.find(is_it).expect("a rule machine comes from a text")
}

fn rules_of(member: &Member) -> &[tree::Rule] {
    match member {
        Member::Rule(rule) => std::slice::from_ref(rule),
        Member::Location(_, rules) => rules,
        _ => &[],
    }
}

impl<'a> Writer<'a> {
    fn new(
        catalogue: &'a Catalogue,
        definition: &'a MachineDef,
        rules: &Rules,
        machine: &tree::Machine,
        arguments: &[Expr],
        members: &[Member],
    ) -> Writer<'a> {
        let constants = machine.parameters.iter().zip(arguments).map(|(parameter, argument)| {
            let [ty, value] = [parameter.ty.span, argument.span].map(|span| catalogue.text(span));
            format!("const {}: {ty} = {value}", quoted(&parameter.name.text))
        });
        let own: Vec<_> =
            constants.chain(members.iter().filter_map(|own| member(catalogue, own))).collect();
        let code = members.iter().flat_map(rules_of).flat_map(|rule| {
            let head = rule.head.arguments.iter().flatten().chain(&rule.head.guard);
            head.map(|part| catalogue.text(part.span)).chain([catalogue.block(&rule.body)])
        });
        let texts: Vec<String> = code.chain(own.iter().cloned()).collect();
        let private = definition.variables.iter().map(|variable| &*variable.name);
        let private = private.filter(|name| *name != crate::tables::code::LOCATION).collect();
        let actions = rules.rules.iter().map(|rule| rule.head.action);
        let mut declarations =
            catalogue.needed(Some(machine.name.span.file), actions, &texts, &private);
        declarations.extend(own);
        let variables = catalogue.model.shared.iter().chain(&definition.variables);
        Writer {
            catalogue,
            vocabulary: Vocabulary::of_texts(&declarations),
            taken: texts
                .iter()
                .chain(&declarations)
                .flat_map(|text| words(text))
                .map(String::from)
                .collect(),
            declarations,
            types: variables.map(|variable| (&*variable.name, &variable.ty)).collect(),
            locations: HashMap::new(),
            stand_ins: HashMap::new(),
        }
    }
}

/// Its declaration, unless it is made of rules.
fn member(catalogue: &Catalogue, member: &Member) -> Option<String> {
    Some(match member {
        Member::Variable(variable) => catalogue.variable(variable),
        Member::Function(function) => catalogue.function(function, &HashSet::new()),
        Member::Init(_, block) => format!("init {}", catalogue.block(block)),
        Member::Accept(condition) => format!("accept {}", catalogue.text(condition.span)),
        Member::Bound(condition) => format!("bound {}", catalogue.text(condition.span)),
        Member::Invariant(name, condition) => {
            format!("invariant {}: {}", quoted(&name.text), catalogue.text(condition.span))
        }
        Member::Rule(_) | Member::Location(..) => return None,
    })
}

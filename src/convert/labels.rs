//! A step, given by the values of its label, as a column; and an imported graph as tables.

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::declarations::Catalogue;
use super::draft::{Case, Draft};
use crate::logic::{Atom, Kind, Names, Sort, Value, Var};
use crate::machine::Label;
use crate::model::{Action, Edge, Graph, Type};
use crate::syntax::quoted;
use crate::tables::code;

/// A table for each state, the start first, and a column for each edge.
pub fn draft(catalogue: &Catalogue, graph: &Graph) -> Draft {
    let others = (0..graph.states.len() as u32).filter(|state| *state != graph.start);
    let mut draft =
        Draft { locations: [graph.start].into_iter().chain(others).collect(), ..Draft::default() };
    draft.add_tables(Vec::from_iter(
        draft.locations.iter().map(|&at| graph.states[at as usize].clone()),
    ));
    let table = |state: u32| match state == graph.start {
        true => 0,
        false => state as usize + usize::from(state < graph.start),
    };
    let taken = HashSet::new();
    for ((_, cases), &state) in draft.tables.iter_mut().zip(&draft.locations) {
        for (origin, edge) in graph.edges[state as usize].iter().enumerate() {
            let mut step = Step::new(Names::for_source(), IndexSet::new(), &taken);
            step.label(&label(edge), &catalogue.model.actions[edge.action.0]);
            cases.push(Case { target: table(edge.target), origin, ..step.finish(&[], &[]) });
        }
    }
    Draft { declarations: catalogue.needed(None, draft.actions(), &[], &HashSet::new()), ..draft }
}

fn label(Edge { action, result, bits, .. }: &Edge) -> Label {
    let array = |bits: &Vec<Option<bool>>| {
        Value::Node(
            Kind::Seq,
            bits.iter().map(|bit| bit.map_or(Value::Nothing, Value::Bool)).collect(),
        )
    };
    let bits = bits.iter().flat_map(|bits| [&bits.input, &bits.output]).map(array);
    Label { action: *action, values: bits.chain(result.clone().map(Value::Str)).collect() }
}

pub fn type_of(var: Var) -> Type {
    match var.sort {
        Sort::Int => Type::Int,
        Sort::Real => Type::Real,
        Sort::String => Type::String,
    }
}

/// A column in the making. A logical variable is called after the first place that holds it alone,
/// and one that no place holds is chosen.
pub struct Step<'a> {
    case: Case,
    names: Names,
    named: IndexSet<Var>,
    taken: &'a HashSet<String>,
    locals: Vec<String>,
    /// Places in the label, each with the value that it must have.
    equations: Vec<(String, Value, Type)>,
    result: Option<(Value, Type)>,
}

impl<'a> Step<'a> {
    pub fn new(names: Names, named: IndexSet<Var>, taken: &'a HashSet<String>) -> Step<'a> {
        Step {
            case: Case::default(),
            names,
            named,
            taken,
            locals: vec![],
            equations: vec![],
            result: None,
        }
    }

    fn local(&mut self, name: &str) -> String {
        let is_taken =
            |name: &str| self.taken.contains(name) || self.locals.iter().any(|own| own == name);
        self.locals.push(code::fresh(&name.to_lowercase(), is_taken));
        quoted(&self.locals[self.locals.len() - 1]).into_owned()
    }

    pub fn label(&mut self, label: &Label, action: &Action) {
        let values = action.parameters.iter().zip(&label.values).zip(&action.types);
        let arguments: Vec<_> =
            values.map(|((name, value), ty)| self.argument(name, value, ty)).collect();
        let mut text = code::call(&action.name, &arguments);
        match action.result().zip(label.values.last()) {
            None | Some((_, Value::Nothing)) => {}
            Some((ty, value)) if value.has_nothing() => {
                text += &format!("/{}", self.argument("result", value, ty));
            }
            Some((ty, value)) => self.result = Some((value.clone(), ty.clone())),
        }
        self.case.label = Case::labelled(label.action, action, text).label;
    }

    fn argument(&mut self, parameter: &str, value: &Value, ty: &Type) -> String {
        if *value == Value::Nothing || is_literal(value) && !matches!(ty, Type::Array(..)) {
            return self.names.value(value, ty);
        }
        let name = self.local(parameter);
        self.describe(&name, value, ty);
        name
    }

    /// Adds the conditions that a place in the label holds the value.
    fn describe(&mut self, place: &str, value: &Value, ty: &Type) {
        let mut places = Vec::new();
        match (value, ty) {
            (Value::Nothing, _) => {}
            (Value::Bool(holds), _) => self.case.conditions.push((place.to_owned(), *holds)),
            _ if value.as_variable().is_some_and(|var| {
                (var.sort == Sort::Real) == (*ty == Type::Real) && self.named.insert(var)
            }) =>
            {
                self.names.learn(place, value, ty);
            }
            (_, Type::Array(_, len)) => places.extend((0..*len).map(|at| format!("{place}[{at}]"))),
            (Value::Node(Kind::Record(_), fields), _) if !is_literal(value) => match ty {
                Type::Struct(declared) => places.extend(
                    declared.field_names.iter().map(|own| format!("{place}.{}", quoted(own))),
                ),
                Type::Enum(declared) => {
                    places.extend(fields.iter().map(|_| self.local("field")));
                    let variant = &declared.variants[value.variant().unwrap_or(0) as usize].name;
                    self.case
                        .conditions
                        .push((format!("{place} is {}", code::call(variant, &places)), true));
                }
                _ => places.extend((0..fields.len()).map(|at| format!("{place}.{at}"))),
            },
            _ => self.equations.push((place.to_owned(), value.clone(), ty.clone())),
        }
        for (place, (child, ty)) in places.iter().zip(value.typed_children(ty)) {
            self.describe(place, child, &ty);
        }
    }

    /// `assignments` happen at once, and give variables their values.
    pub fn finish(mut self, guard: &[Atom], assignments: &[(String, Value)]) -> Case {
        let known = self.named.len();
        let values = self.equations.iter().map(|(_, value, _)| value);
        let values = values.chain(self.result.iter().map(|(value, _)| value));
        let mut note = |var| _ = self.named.insert(var);
        values
            .chain(assignments.iter().map(|(_, value)| value))
            .for_each(|own| own.each_variable(&mut note));
        guard.iter().for_each(|atom| atom.each_variable(&mut note));
        let chosen = self.named.split_off(known);
        for &var in &chosen {
            let name = self.local("chosen");
            self.names.learn(&name, &var.into(), &type_of(var));
            self.case.updates.push(format!("choose {name}: {}", type_of(var)));
        }
        let is_chosen = &mut |var: Var| chosen.contains(&var);
        let equations = self.equations.iter().map(|(place, value, ty)| {
            (format!("{place} == {}", self.names.value(value, ty)), value.has_variable(is_chosen))
        });
        let mut tests = Vec::from_iter(equations);
        tests
            .extend(guard.iter().map(|atom| (self.names.atom(atom), atom.has_variable(is_chosen))));
        for (test, is_late) in tests {
            match test.strip_prefix('!') {
                _ if is_late => self.case.updates.push(format!("require {test}")),
                Some(opposite) => self.case.conditions.push((opposite.to_owned(), false)),
                None => self.case.conditions.push((test, true)),
            }
        }
        let result =
            self.result.iter().map(|(value, ty)| format!("return {}", self.names.value(value, ty)));
        self.case.updates.extend(result);
        let text =
            |(name, value): &(String, Value)| (name.clone(), self.names.value(value, &Type::Int));
        let assignments =
            assignments.iter().map(text).filter(|(name, value)| name != value).collect();
        self.assign(assignments);
        self.case
    }

    /// A table's updates happen in turn, so a variable changes only when no other needs its value.
    fn assign(&mut self, mut open: Vec<(String, String)>) {
        while !open.is_empty() {
            let is_needed = |at: usize| {
                let reads = |value: &str| code::names(value).any(|name| quoted(name) == open[at].0);
                open.iter().enumerate().any(|(other, (_, value))| other != at && reads(value))
            };
            let ready = (0..open.len()).find(|&at| !is_needed(at));
            let (name, value) = open.remove(ready.unwrap_or(0));
            if ready.is_none() {
                let old = self.local(&format!("old_{}", name.trim_matches('`')));
                self.case.updates.push(format!("let {old} = {name}"));
                for (_, value) in &mut open {
                    *value =
                        code::substitute(value, |own| (quoted(own) == name).then(|| old.clone()));
                }
            }
            self.case.updates.push(format!("{name} = {value}"));
        }
    }
}

fn is_literal(value: &Value) -> bool {
    value.is_concrete() && !value.has_nothing()
}

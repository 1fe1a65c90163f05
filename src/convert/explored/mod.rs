//! A composed machine as tables: one for each state of its graph, with variables for what stays
//! symbolic there.

mod ends;

use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::declarations::{Catalogue, words};
use super::draft::{Case, Draft};
use super::labels::{Step, type_of};
use super::simplify::simplified;
use super::{Conversion, Error};
use crate::explore::{Destination, Effect, Goal, Graph, Search, StateId, Target, Transition};
use crate::logic::{Atom, Names, Predicate, Sort, Var};
use crate::machine::{Subject, System};
use crate::syntax::{KEYWORDS, quoted};
use crate::tables::code;

impl Conversion<'_> {
    pub(super) fn system(&self) -> Result<System, Error> {
        Ok(System::new(self.model(), Subject::Machine(self.machine))?)
    }

    /// A search that has found the whole graph.
    pub(super) fn explore<'s>(&self, system: &'s System) -> Result<(Search<'s>, Graph), Error> {
        let mut search = Search::new(system, Goal::Everything, self.options, self.options.solver());
        search.graph = Some(Graph::default());
        let gap = search.run()?.gap;
        let graph = search.graph.clone().unwrap_or_default();
        gap.map_or(Ok((search, graph)), |gap| Err(Error::Limit(gap.reason)))
    }
}

pub fn draft(conversion: &Conversion, catalogue: &Catalogue) -> Result<Draft, Error> {
    let system = conversion.system()?;
    let (mut search, graph) = conversion.explore(&system)?;
    let transitions = search.transitions();
    let transitions = search.unless_stopped(transitions)?.unwrap_or_default();
    if let Some(gap) = search.outcome(None).gap {
        return Err(Error::Limit(gap.reason));
    }
    let starts = graph.starts.iter().filter_map(|start| start.state());
    let starts = starts.map(|id| (id, search.within_maximal(id).1)).collect();
    let actions = graph.edges.iter().map(|edge| search.label(edge.label).0.action);
    let declarations = catalogue.needed(None, actions, &[], &HashSet::new());
    let mut writer = Writer::new(conversion, &search, &graph, declarations);
    let mut accepting = Vec::new();
    for own in transitions.chunk_by(|a, b| a.source == b.source) {
        writer.add_columns(own)?;
        for accepts in own.iter().filter(|own| own.destination == Destination::Acceptance) {
            accepting.push((writer.tables[&accepts.source], writer.condition(accepts)?));
        }
    }
    let flags = writer.accept(accepting);
    writer.start(&starts, flags.as_deref())?;
    let has_conditions = writer.draft.cases().any(|case| !case.conditions.is_empty());
    if has_conditions { simplified(writer.draft, conversion.options) } else { Ok(writer.draft) }
}

struct Writer<'a> {
    conversion: &'a Conversion<'a>,
    search: &'a Search<'a>,
    graph: &'a Graph,
    draft: Draft,
    taken: HashSet<String>,
    /// The table of each maximal state.
    tables: HashMap<StateId, usize>,
    /// Those for error states, by their cause, and for what lies beyond a bound.
    ends: HashMap<Option<&'a str>, usize>,
    /// For each symbolic state, its logical variables in order, and the variables that hold them.
    held: HashMap<StateId, Vec<(Var, String)>>,
}

impl<'a> Writer<'a> {
    fn new(
        conversion: &'a Conversion,
        search: &'a Search,
        graph: &'a Graph,
        declarations: Vec<String>,
    ) -> Self {
        let states: Vec<StateId> =
            (0..search.stored()).filter(|&id| search.maximal(id) == id).collect();
        let taken =
            declarations.iter().filter(|own| ["const", "enum"].contains(&code::first_word(own)));
        let taken = taken.flat_map(|own| words(own));
        let taken = taken.chain(KEYWORDS.iter().copied()).map(String::from).collect();
        let mut draft = Draft { declarations, ..Draft::default() };
        draft.add_tables((0..states.len()).map(|number| format!("S{number}")));
        let tables = states.iter().copied().zip(0..).collect();
        let (ends, held) = Default::default();
        let mut writer = Writer { conversion, search, graph, draft, taken, tables, ends, held };
        let mut variables = IndexMap::new();
        states
            .into_iter()
            .filter(|&id| !search.is_plain(id))
            .for_each(|id| writer.hold(id, &mut variables));
        writer
    }

    fn new_name(&mut self, text: &str) -> String {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("_").to_lowercase();
        let name = code::fresh(if name.is_empty() { "value" } else { &name }, |name| {
            self.taken.contains(name)
        });
        self.taken.insert(name.clone());
        quoted(&name).into_owned()
    }

    /// States share a variable where the source has one place.
    fn hold(&mut self, id: StateId, variables: &mut IndexMap<(String, Sort, usize), String>) {
        let (state, mut all) = (self.search.state(id), IndexSet::new());
        state.values.iter().for_each(|value| value.each_variable(|var| _ = all.insert(var)));
        all.sort();
        let (names, mut places) = (self.search.system.layout.names(&state.values), Vec::new());
        for var in all {
            let place = names.value(&var.into(), &type_of(var));
            let key = (place.clone(), var.sort, places.iter().filter(|own| **own == place).count());
            let name = variables.entry(key).or_insert_with(|| {
                let name = self.new_name(&place);
                let initial = if var.sort == Sort::String { "\"\"" } else { "0" };
                self.draft.declarations.push(format!("var {name}: {} = {initial}", type_of(var)));
                name
            });
            self.held.entry(id).or_default().push((var, name.clone()));
            places.push(place);
        }
    }

    fn held(&self, id: StateId) -> &[(Var, String)] {
        self.held.get(&id).map_or(&[], Vec::as_slice)
    }

    fn names(&self, id: StateId) -> Names {
        let mut names = Names::for_source();
        self.held(id)
            .iter()
            .for_each(|(var, name)| names.learn(name, &(*var).into(), &type_of(*var)));
        names
    }

    fn table(&mut self, target: Target) -> usize {
        let cause = match target {
            Target::State(id) | Target::Inside(id) => return self.tables[&self.search.maximal(id)],
            Target::Error(fault) => Some(&*self.graph.faults[fault as usize].message),
            Target::Beyond => None,
        };
        if !self.ends.contains_key(&cause) {
            let table = self.draft.tables.len();
            self.draft.add_tables([if cause.is_some() { "Error" } else { "Beyond" }.to_owned()]);
            let start = cause.map_or("bound".to_owned(), |cause| {
                format!("invariant {}:", self.new_name(&format!("never {cause}")))
            });
            self.draft.declarations.push(format!("{start} !at({})", self.draft.tables[table].0));
            self.ends.insert(cause, table);
        }
        self.ends[&cause]
    }

    /// Those of one state. Only the graph's edges tell an error state from a bound.
    fn add_columns(&mut self, transitions: &[Transition]) -> Result<(), Error> {
        let (source, mut cases) = (transitions[0].source, IndexSet::new());
        if transitions.iter().all(|own| own.effect.is_none()) {
            let edges =
                &self.graph.edges[self.graph.edges.partition_point(|edge| edge.source < source)..];
            for edge in edges.iter().take_while(|edge| edge.source == source) {
                cases.insert(self.column(source, edge.label, &Effect::default(), edge.target));
            }
        }
        for transition in transitions {
            match (transition.effect.as_deref(), transition.destination) {
                (None, _) | (_, Destination::Acceptance) => {}
                (Some(effect), Destination::State(id)) => {
                    self.expect_plain(&effect.guard)?;
                    cases.insert(self.column(source, transition.label, effect, Target::State(id)));
                }
                (_, Destination::Unexplored) => {
                    let message = "a symbolic step of this composition ends in an error state or beyond a bound";
                    return Err(self
                        .conversion
                        .refusal(message, "convert its rule machines one by one, with `-m`"));
                }
            }
        }
        self.draft.tables[self.tables[&source]].1.extend(cases);
        Ok(())
    }

    fn column(&mut self, source: StateId, label: u32, effect: &Effect, target: Target) -> Case {
        let (label, _) = self.search.label(label);
        let named = self.held(source).iter().map(|(var, _)| *var).collect();
        let mut step = Step::new(self.names(source), named, &self.taken);
        step.label(label, &self.search.system.actions[label.action.0]);
        let held = target.state().map_or(&[][..], |id| self.held(id));
        let assigned = held
            .iter()
            .map(|(var, name)| (name.clone(), effect.values[var.index as usize].clone()));
        let case = step.finish(&effect.guard, &Vec::from_iter(assigned));

        Case { target: self.table(target), ..case }
    }

    fn expect_plain(&self, atoms: &[Atom]) -> Result<(), Error> {
        match atoms.iter().any(|atom| matches!(atom, Atom::Test(Predicate::Exists(_), ..))) {
            true => Err(self.hidden_values()),
            false => Ok(()),
        }
    }

    fn hidden_values(&self) -> Error {
        let message = "a condition in this machine's graph asks whether hidden values exist, which a table cannot";
        self.conversion.refusal(message, "convert its rule machines one by one, with `-m`")
    }
}

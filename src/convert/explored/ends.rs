//! Where the tables of an explored machine start, and where they accept.

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::Writer;
use crate::convert::Error;
use crate::convert::labels::Step;
use crate::explore::{StateId, Target, Transition};
use crate::logic::{Names, Value};

/// If more tables than this accept and more do not, a variable says which do.
const MOST_LISTED: usize = 12;

impl Writer<'_> {
    /// What the variables must satisfy for a state to accept.
    pub(super) fn condition(&self, accepts: &Transition) -> Result<Vec<String>, Error> {
        let Some(effect) = &accepts.effect else { return Ok(Vec::new()) };
        let fixed = self.search.constraint(accepts.source).variables;
        let left =
            self.search.cx.solver.canonical(&[], &effect.guard, fixed, effect.variables).constraint;
        self.expect_plain(&left.atoms)?;
        if left.atoms.iter().any(|atom| atom.has_variable(&mut |var| var.index >= fixed)) {
            return Err(self.hidden_values());
        }
        let names = self.names(accepts.source);
        Ok(left.atoms.iter().map(|atom| names.atom(atom)).collect())
    }

    /// Declares where the machine accepts. If a variable says so, gives its update for each table.
    pub(super) fn accept(&mut self, accepting: Vec<(usize, Vec<String>)>) -> Option<Vec<String>> {
        let mut always = vec![false; self.draft.tables.len()];
        accepting.iter().for_each(|(table, conditions)| always[*table] |= conditions.is_empty());
        let [yes, no] = [true, false]
            .map(|is| Vec::from_iter((0..self.tables.len()).filter(|&at| always[at] == is)));
        let flag = (yes.len().min(no.len()) > MOST_LISTED).then(|| self.new_name("accepting"));
        let at = |table: &usize| format!("at({})", self.draft.tables[*table].0);
        let mut ways = match &flag {
            _ if no.is_empty() => return None,
            Some(flag) => vec![flag.clone()],
            None if yes.len() <= no.len() => yes.iter().map(at).collect(),
            None => {
                vec![Vec::from_iter(no.iter().map(|table| format!("!{}", at(table)))).join(" && ")]
            }
        };
        let sometimes = accepting.iter().filter(|(table, _)| !always[*table]);
        ways.extend(
            sometimes
                .map(|(table, conditions)| format!("{} && {}", at(table), conditions.join(" && "))),
        );
        let condition = if ways.is_empty() { "false".to_owned() } else { ways.join(" || ") };
        self.draft
            .declarations
            .extend(flag.iter().map(|flag| format!("var {flag}: bool = {}", always[0])));
        self.draft.declarations.push(format!("accept {condition}"));
        let flag = flag?;
        always.resize(always.len() + self.graph.starts.len(), false);
        let updates = Vec::from_iter(always.iter().map(|accepts| format!("{flag} = {accepts}")));
        for (source, (_, cases)) in self.draft.tables.iter_mut().enumerate() {
            let changes = cases.iter_mut().filter(|case| always[case.target] != always[source]);
            changes.for_each(|case| case.updates.push(updates[case.target].clone()));
        }
        Some(updates)
    }

    /// Declares the start states, unless the first table is the only one. `values` are those of the
    /// variables of the maximal state that covers each.
    pub(super) fn start(
        &mut self,
        values: &HashMap<StateId, Vec<Value>>,
        flags: Option<&[String]>,
    ) -> Result<(), Error> {
        let (graph, search, mut blocks) = (self.graph, self.search, IndexSet::new());
        // A start state that lies inside another start state adds nothing.
        let is_whole = |id: StateId| {
            search.maximal(id) == id || !graph.starts.contains(&Target::State(search.maximal(id)))
        };
        for &start in &graph.starts {
            let mut statements = match start {
                Target::State(id) if is_whole(id) => self.valuation(id, &values[&id])?,
                Target::State(_) | Target::Inside(_) => continue,
                Target::Error(_) | Target::Beyond => Vec::new(),
            };
            let table = self.table(start);
            if table > 0 {
                statements.extend(flags.map(|flags| flags[table].clone()));
                statements.push(format!("goto {}", self.draft.tables[table].0));
            }
            blocks.insert(format!(
                "{{ {}}}",
                String::from_iter(statements.iter().map(|own| format!("{own}; ")))
            ));
        }
        self.draft.declarations.extend(match &Vec::from_iter(blocks)[..] {
            [only] => (only != "{ }").then(|| format!("init {only}")),
            blocks => Some(format!("init {{ either {} }}", blocks.join(" or "))),
        });
        Ok(())
    }

    /// The statements that give the variables the values of a start state.
    fn valuation(&self, id: StateId, values: &[Value]) -> Result<Vec<String>, Error> {
        let (state, table) = (self.search.state(id), self.search.maximal(id));
        self.expect_plain(&state.constraint.atoms)?;
        let assigned = self
            .held(table)
            .iter()
            .map(|(var, name)| (name.clone(), values[var.index as usize].clone()));
        let step = Step::new(Names::for_source(), IndexSet::new(), &self.taken);
        Ok(step.finish(&state.constraint.atoms, &Vec::from_iter(assigned)).updates)
    }
}

//! A column as rules. What one step learns and a later one needs is carried in a variable.

use indexmap::{IndexMap, IndexSet};

use super::Lowering;
use super::column::{Condition, Label, Outcome, Plan, Progress, Test};
use super::text::{Piece, Rule};
use crate::syntax::code::COLUMN;
use crate::syntax::{Cell, quoted};
use crate::tables::{Mistake, code};

/// One label of a column, after some of the others.
struct Step<'a> {
    from: Progress,
    to: Progress,
    label: &'a Label,
    guard: Vec<Piece>,
    statements: Vec<Piece>,
    /// The names from earlier steps that it uses, and the variables whose old values it does.
    recalls: IndexSet<String>,
}

impl Plan {
    /// The rules of the table's own location, and then those of each location inside the column.
    pub(super) fn blocks(
        &self,
        lowering: &mut Lowering,
        table: &str,
        number: usize,
    ) -> Result<Vec<(String, Vec<Rule>)>, Mistake> {
        let own = lowering.locations[table].clone();
        let mut blocks = IndexMap::from([(Progress::default(), (own.clone(), Vec::new()))]);
        let (mut steps, mut next) = (Vec::new(), 0);
        while let Some((&from, _)) = blocks.get_index(next) {
            for (label, to) in self.labels_after(from) {
                steps.push(self.step(lowering, from, label, to)?);
                if self.labels_after(to).next().is_some() && !blocks.contains_key(&to) {
                    let location = lowering.location(&format!("{own}_{number}_{}", blocks.len()));
                    blocks.insert(to, (location, Vec::new()));
                }
            }
            next += 1;
        }
        let recalled =
            steps.iter().flat_map(|step| step.recalls.iter().map(|name| (name, step.label)));
        let carriers: IndexMap<String, String> = recalled
            .map(|(name, label)| (name.clone(), self.carrier(lowering, name, &label.stub)))
            .collect();
        for step in steps {
            let from = step.from;
            let target = blocks.get(&step.to).map_or(&self.target, |(location, _)| location);
            let goto = (*target != blocks[&from].0).then(|| format!("goto {}", quoted(target)));
            let rule = self.rule(lowering, step, &carriers, goto)?;
            blocks[&from].1.push(rule);
        }
        Ok(blocks.into_values().collect())
    }

    fn labels_after(&self, from: Progress) -> impl Iterator<Item = (&Label, Progress)> {
        let inputs =
            self.inputs.iter().enumerate().filter(move |(bit, _)| from.inputs >> bit & 1 == 0);
        let output = self.outputs.get(from.outputs).filter(|_| from.includes(self.all_inputs()));
        (inputs
            .map(move |(bit, input)| (input, Progress { inputs: from.inputs | 1 << bit, ..from })))
        .chain(output.map(|output| (output, Progress { outputs: from.outputs + 1, ..from })))
    }

    fn step<'a>(
        &self,
        lowering: &Lowering,
        from: Progress,
        label: &'a Label,
        to: Progress,
    ) -> Result<Step<'a>, Mistake> {
        let is_due = |when: Progress| {
            to.includes(when) && (from == Progress::default() || !from.includes(when))
        };
        let statements = self.statements.iter().filter(|item| is_due(item.when));
        let statements: Vec<Piece> =
            statements.map(|item| (item.text.clone(), item.cell.clone())).collect();
        let result = match &label.result {
            Some(Outcome::Computed(result, _)) => &**result,
            _ => "",
        };
        let texts = statements.iter().map(|(text, _)| &**text).chain([result]);
        let mut used: IndexSet<&str> = texts.flat_map(code::names).collect();
        // A condition that binds a name is tested again wherever the name is used.
        let mut conditions = Vec::new();
        for condition in self.conditions.iter().rev() {
            let Test { names, binds, .. } = &*condition.test;
            if is_due(condition.when) || binds.iter().any(|name| used.contains(&**name)) {
                used.extend(names.iter().map(String::as_str));
                conditions.insert(0, condition);
            }
        }
        let is_earlier = |name: &&str| {
            self.type_of(name).is_some() && label.names.iter().all(|(own, _)| own != name)
        };
        let recalls = used.into_iter().filter(is_earlier).map(str::to_owned).collect();
        let mut step = Step { from, to, label, guard: Vec::new(), statements, recalls };
        conditions
            .into_iter()
            .try_for_each(|condition| self.test(lowering, condition, &mut step))?;
        Ok(step)
    }

    /// Adds a condition, which reads the state before the column whatever has run since.
    fn test(
        &self,
        lowering: &Lowering,
        condition: &Condition,
        step: &mut Step,
    ) -> Result<(), Mistake> {
        let vocabulary = &lowering.vocabulary;
        let done = self.statements.iter().filter(|item| step.from.includes(item.when));
        let changed: IndexSet<&str> =
            done.flat_map(|item| vocabulary.changed_by(&item.text)).collect();
        let mut text = condition.test.text.clone();
        if !changed.is_empty() {
            if let Some(name) = vocabulary.state_behind(&text).intersection(&changed).next() {
                let message = format!(
                    "this tests an output with a function that reads `{name}`, which the column has changed by then"
                );
                let hint =
                    format!("pass `{name}` to the function, or move its update below the output");
                return Err(Mistake::at(&condition.cell, COLUMN, message, hint));
            }
            let is_old =
                |name: &str| changed.contains(name) && vocabulary.variables.contains_key(name);
            step.recalls.extend(code::names(&text).filter(|name| is_old(name)).map(str::to_owned));
            text =
                code::substitute(&text, |name| is_old(name).then(|| self.recalled(lowering, name)));
        }
        step.guard.push((text, condition.cell.clone()));
        Ok(())
    }

    /// The type of a name that a label binds.
    fn type_of(&self, name: &str) -> Option<&String> {
        let mut names = self.inputs.iter().chain(&self.outputs).flat_map(|label| &label.names);
        names.find(|(own, _)| own == name).map(|(_, ty)| ty)
    }

    /// What a carried value is called in the step that uses it.
    fn recalled(&self, lowering: &Lowering, name: &str) -> String {
        match self.type_of(name) {
            Some(_) => quoted(name).into_owned(),
            None => quoted(&self.fresh(lowering, &format!("old_{name}"))).into_owned(),
        }
    }

    fn carrier(&self, lowering: &mut Lowering, name: &str, cell: &Cell) -> String {
        let ty = self.type_of(name).unwrap_or_else(|| &lowering.vocabulary.variables[name]);
        let key = (name.to_owned(), ty.clone());
        let is_taken = |name: &str| {
            lowering.taken.contains(name) || lowering.carriers.values().any(|(own, _)| own == name)
        };
        let new = code::fresh(&format!("kept_{name}"), is_taken);
        quoted(&lowering.carriers.entry(key).or_insert((new, cell.clone())).0).into_owned()
    }

    fn rule(
        &self,
        lowering: &Lowering,
        mut step: Step,
        carriers: &IndexMap<String, String>,
        goto: Option<String>,
    ) -> Result<Rule, Mistake> {
        let label = step.label;
        let own = |text: String| (text, label.stub.clone());
        let name = quoted(&label.action).into_owned();
        let arguments = code::call(&label.action, &label.patterns)[name.len()..].to_owned();
        let mut rule =
            Rule { head: vec![(name, label.entry.clone()), own(arguments)], ..Rule::default() };
        let recall = |name: &String| {
            format!("{} is Some({})", carriers[name], self.recalled(lowering, name))
        };
        rule.guard.extend(step.recalls.iter().map(recall).map(own));
        let result = self.result(lowering, &mut step, &mut rule)?;
        rule.guard.append(&mut step.guard);
        let is_last = self.labels_after(step.to).next().is_none();
        let is_learnt = |name: &String| match self.type_of(name) {
            Some(_) => label.names.iter().any(|(own, _)| own == name),
            None => step.from == Progress::default(),
        };
        let learnt = carriers.iter().filter(|(name, _)| !is_last && is_learnt(name));
        rule.body.extend(
            learnt.map(|(name, carrier)| vec![own(format!("{carrier} = Some({})", quoted(name)))]),
        );
        for (text, cell) in step.statements {
            // An output's argument is a guard like any other until something has run.
            match text.strip_prefix("require ") {
                Some(test)
                    if rule.body.is_empty() && cell.row == label.stub.row && cell.row > 0 =>
                {
                    rule.guard.push((test.to_owned(), cell));
                }
                _ => rule.body.push(vec![(text, cell)]),
            }
        }
        let cleared =
            carriers.values().filter(|_| is_last).map(|carrier| own(format!("{carrier} = None")));
        rule.body.extend(cleared.chain(goto.map(own)).chain(result).map(|piece| vec![piece]));
        Ok(rule)
    }

    /// Gives the `return` statement that ends the rule, and adds what has to precede it.
    fn result(
        &self,
        lowering: &Lowering,
        step: &mut Step,
        rule: &mut Rule,
    ) -> Result<Option<Piece>, Mistake> {
        let stub = &step.label.stub;
        let is_return = |(text, _): &Piece| code::first_word(text) == "return";
        let has_row = self.statements.iter().any(|item| code::first_word(&item.text) == "return");
        let (at, ty) = match (step.statements.iter().position(is_return), &step.label.result) {
            (Some(at), Some(Outcome::Chosen(name, ty)))
                if self.inputs.len() == 1 && self.type_of(name).is_none() =>
            {
                (at, ty)
            }
            (Some(at), _) => return Err(misplaced_return(&step.statements[at].1)),
            (None, Some(Outcome::Computed(value, ty))) => {
                step.statements.insert(0, (format!("return {value}"), stub.clone()));
                (0, ty)
            }
            (None, Some(Outcome::Chosen(name, ty))) if !has_row || self.type_of(name).is_some() => {
                rule.body.push(choice(name, ty, step));
                return Ok(Some((format!("return {}", quoted(name)), stub.clone())));
            }
            (None, _) => return Ok(None),
        };
        if let Some((_, cell)) = step.statements[at + 1..].iter().find(|piece| is_return(piece)) {
            return Err(misplaced_return(cell));
        }
        if at + 1 == step.statements.len() {
            return Ok(step.statements.pop());
        }
        let (name, (text, cell)) = (self.fresh(lowering, "answer"), &mut step.statements[at]);
        *text = format!("let {name}: {ty} ={}", &text["return".len()..]);
        Ok(Some((format!("return {name}"), cell.clone())))
    }
}

/// Chooses a result, with the conditions from the first that names it.
fn choice(name: &str, ty: &str, step: &mut Step) -> Vec<Piece> {
    let first = step.guard.iter().position(|(text, _)| code::names(text).any(|own| own == name));
    let conditions = step.guard.split_off(first.unwrap_or(step.guard.len()));
    let mut pieces = vec![(format!("choose {}: {ty}", quoted(name)), step.label.stub.clone())];
    for (text, cell) in conditions {
        let joiner = if pieces.len() == 1 { "where" } else { "&&" };
        pieces.push((format!(" {joiner} {}", code::operand(&text, "&&")), cell));
    }
    pieces
}

fn misplaced_return(cell: &Cell) -> Mistake {
    let hint = "a column with one input that has a result may `return` once, above its outputs; with several, write `?get(key)/value`";
    Mistake::at(cell, COLUMN, "this `return` answers no input", hint)
}

//! A decision table as statements, and as `table check` sees it.

use std::collections::BTreeSet;
use std::mem::{replace, take};
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::document::Element;
use super::feel::{SUBJECT, plain_name};
use super::lower::{Lowered, Lowering, Source};
use super::policy::HitPolicy;
use super::rules::{Rule, written};
use super::types::{Code, Kind, Type, common, list};
use crate::tables::check::{self, Variable};

/// A column of conditions.
struct Input<'a> {
    element: Element<'a>,
    /// The value, and the local that holds it.
    value: Code,
    local: usize,
}

/// The rules' cells, column by column.
struct Cells<'a> {
    rules: Vec<Element<'a>>,
    inputs: Vec<Vec<Element<'a>>>,
    outputs: Vec<Vec<Element<'a>>>,
}

impl<'a> Cells<'a> {
    fn of(table: Element<'a>) -> Lowered<Self> {
        let rules = table.children("rule").collect_vec();
        let columns = |head, entry| {
            let mut columns = vec![Vec::new(); table.children(head).count()];
            for rule in &rules {
                let (found, wanted) = (rule.children(entry).count(), columns.len());
                if found != wanted {
                    return Err(
                        rule.refuse(format!("it has {found} {head} entries for {wanted} columns"))
                    );
                }
                columns.iter_mut().zip(rule.children(entry)).for_each(|(all, one)| all.push(one));
            }
            Ok(columns)
        };
        let (inputs, outputs) =
            (columns("input", "inputEntry")?, columns("output", "outputEntry")?);
        Ok(Cells { rules, inputs, outputs })
    }
}

/// What each rule gives, and what the table gives if none matches.
struct Outcomes {
    ty: Type,
    of_rules: Vec<String>,
    default: Option<Code>,
}

impl Outcomes {
    /// The strings that the table can give, if each is written out.
    fn strings(&self) -> Option<Vec<String>> {
        let all = self.of_rules.iter().chain(self.default.iter().map(|default| &default.text));
        all.unique().map(|text| text.starts_with('"').then(|| text.clone())).collect()
    }
}

impl<'a> Lowering<'a> {
    /// Adds a table's statements to the frame, and gives its result. The `outer` ones run before.
    pub fn table(&mut self, table: Element<'a>, outer: &[String]) -> Lowered {
        let (policy, cells) = (HitPolicy::of(table)?, Cells::of(table)?);
        let inputs: Vec<_> = (table.children("input").zip(&cells.inputs))
            .map(|(input, cells)| self.input(input, cells))
            .try_collect()?;
        let setup = [outer, &self.frame.statements].concat();
        let before = take(&mut self.frame.reads);
        let mut domain = Vec::new();
        let mut rules = (1..=cells.rules.len()).map(Rule::numbered).collect_vec();
        for (input, cells) in inputs.iter().zip(&cells.inputs) {
            let Some(input) = input else { continue };
            domain.extend(self.domain(input)?);
            let conditions = self.once_each(cells, |this, cell| this.cell(input, cell))?;
            rules.iter_mut().zip(conditions).for_each(|(rule, cell)| rule.cells.push(cell));
        }
        let outcomes = self.outcomes(table, &cells.outputs)?;
        rules
            .iter_mut()
            .zip(&outcomes.of_rules)
            .for_each(|(rule, text)| rule.outcome.clone_from(text));
        if policy.is_by_priority() {
            let ranks = self.ranks(table, &cells.outputs)?;
            rules.sort_by_key(|rule| {
                ranks.iter().map(|column| column[rule.number - 1]).collect_vec()
            });
        }
        let variables = self.frame.reads.clone();
        self.frame.reads.extend(before);
        if !self.frame.is_call {
            let checked = check::Table {
                name: self.frame.owner.clone(),
                policy: policy.for_check(),
                subtitle: policy.name().to_owned(),
                may_have_gaps: outcomes.default.is_some(),
                outcome_type: self.type_text(&outcomes.ty),
                columns: rules.iter().map(Rule::for_check).collect(),
                domain: domain.iter().map(|condition| check::Cell::of(condition, true)).collect(),
                ..self.surroundings(&variables, setup)?
            };
            self.tables.extend(self.open.last().map(|&unit| (unit, checked)));
        }
        self.frame.strings = outcomes.strings();
        self.result(policy, &rules, outcomes).map_err(|why| table.refuse(why))
    }

    /// Nothing for a column that has neither a type nor a test.
    fn input(&mut self, input: Element<'a>, cells: &[Element<'a>]) -> Lowered<Option<Input<'a>>> {
        let expression = input.child("inputExpression").unwrap_or(input);
        let (text, mut kind) = (expression.content(), self.declared(expression)?);
        let is_idle = cells.iter().all(|cell| matches!(cell.content().as_str(), "" | "-"));
        if is_idle && (kind == Kind::Unknown || text.is_empty()) {
            return Ok(None);
        }
        // Camunda's editor calls every new column a string, and its `date` may have a time.
        let first = cells
            .iter()
            .find_map(|&cell| self.document.unary_tests(cell, SUBJECT).ok()?.kind_tested());
        if !self.document.declares_inputs
            && first.is_some_and(|own| Type::from(own).join(&kind.clone().into()).is_err())
        {
            kind = Kind::Unknown;
        }
        let label = [text.as_str()]
            .into_iter()
            .chain(input.attribute("inputVariable"))
            .chain(input.attribute("label"));
        let label = plain_name(label.into_iter().find(|name| !name.is_empty()).unwrap_or_default());
        let parsed = match text.is_empty() {
            true if label.is_empty() => Err("it has no expression".to_owned()),
            true => Ok(super::feel::Expr::Name(label.clone())),
            false => self.document.expression(expression),
        };
        let before = take(&mut self.frame.reads);
        let whole =
            parsed.and_then(|expr| self.value(&expr)).map_err(|why| expression.refuse(why))?;
        let whole = self.learn(whole, &kind);
        let reads = replace(&mut self.frame.reads, before);
        let is_of_inputs = reads.iter().all(|&local| self.locals[local].source == Source::Input);
        self.frame.reads.extend(reads);
        if let Some(tests) = input_values(input).filter(|_| is_of_inputs && !self.frame.is_call) {
            let condition = self.passes(&whole, None, tests, SUBJECT)?;
            self.frame.allowed.push(condition);
        }
        let (value, local) = self.named(&label, &whole);
        Ok(Some(Input { element: input, value, local }))
    }

    /// The conditions that a column's value meets. The table asserts those that are its own.
    fn domain(&mut self, input: &Input<'a>) -> Lowered<Vec<String>> {
        self.frame.reads.insert(input.local);
        let mut domain = self.allowed_of(&input.value)?;
        let Code { text, ty, .. } = &input.value;
        if let (Source::Decision(at), Kind::Text) = (self.locals[input.local].source, &ty.kind)
            && let Some(strings) = &self.decisions[at].strings
        {
            let values = strings.iter().map(|string| Code::new(string, Kind::Text).as_a(ty));
            domain.push(format!(
                "{text} in {{{}}}",
                values.chain(ty.nullable.then(|| Code::null().text)).join(", ")
            ));
        }
        if let Some(tests) = input_values(input.element) {
            let condition = self.cell(input, tests)?;
            let message =
                format!("`{}` is not among {}", self.locals[input.local].label, tests.content());
            self.frame.statements.push(format!("assert {condition}, {message:?};"));
            domain.push(condition);
        }
        Ok(domain)
    }

    fn cell(&mut self, input: &Input<'a>, tests: Element<'a>) -> Lowered<String> {
        let alias = input.element.attribute("inputVariable").unwrap_or("cellInput");
        self.passes(&input.value, Some(input.local), tests, alias)
    }

    /// Cells that are written alike get the same text, by which later steps know them.
    fn once_each<T: Clone>(
        &mut self,
        cells: &[Element<'a>],
        mut lower: impl FnMut(&mut Self, Element<'a>) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        let mut known: HashMap<String, T> = HashMap::new();
        let each = cells.iter().map(|&cell| match known.entry(cell.content()) {
            hashbrown::hash_map::Entry::Occupied(same) => Ok(same.get().clone()),
            hashbrown::hash_map::Entry::Vacant(new) => Ok(new.insert(lower(self, cell)?).clone()),
        });
        each.collect()
    }

    fn outcomes(&mut self, table: Element<'a>, cells: &[Vec<Element<'a>>]) -> Lowered<Outcomes> {
        let default = |output: Element<'a>| {
            output.child("defaultOutputEntry").filter(|d| !d.content().is_empty())
        };
        let has_default = table.children("output").any(|output| default(output).is_some());
        let mut rows = vec![Vec::new(); table.children("rule").count() + usize::from(has_default)];
        for (output, cells) in table.children("output").zip(cells) {
            let kind = self.declared(output)?;
            let lower =
                |this: &mut Self, cell| this.literal(cell).map(|value| this.learn(value, &kind));
            let mut values = self.once_each(cells, lower)?;
            if has_default {
                values.push(default(output).map_or(Ok(Code::null()), |cell| lower(self, cell))?);
            }
            let mut ty = Type::default();
            for (value, cell) in values.iter().zip(cells.iter().chain([&output])) {
                ty = ty.join(&value.ty).map_err(|why| cell.refuse(why))?;
            }
            for (row, value) in rows.iter_mut().zip(values) {
                row.push((output.name(), Code::new(value.as_a(&ty), ty.clone())));
            }
        }
        let whole = |mut row: Vec<(String, Code)>| {
            if row.len() == 1 { Ok(row.remove(0).1) } else { self.record(&row) }
        };
        let mut values: Vec<Code> =
            rows.into_iter().map(whole).try_collect().map_err(|why| table.refuse(why))?;
        let ty = common(values.first()).map_err(|why| table.refuse(why))?;
        let default = values.pop_if(|_| has_default);
        Ok(Outcomes {
            ty,
            of_rules: values.iter().map(|value| value.text.clone()).collect(),
            default,
        })
    }

    /// For each output that lists its values, the place in that list of each rule's.
    fn ranks(
        &mut self,
        table: Element<'a>,
        cells: &[Vec<Element<'a>>],
    ) -> Lowered<Vec<Vec<usize>>> {
        let mut ranks = Vec::new();
        for (output, cells) in table.children("output").zip(cells) {
            let own = output.child("outputValues").filter(|tests| !tests.content().is_empty());
            let of_type = super::inputs::Shape::declared(output, self.document)?.allowed.pop();
            let Some(tests) = own.or(of_type) else { continue };
            let tests =
                self.document.unary_tests(tests, SUBJECT).map_err(|why| tests.refuse(why))?;
            let Some(values) = tests.listed() else { continue };
            let rank = |cell: &Element| {
                let value = self.document.expression(*cell).ok();
                let rank = values.iter().position(|listed| Some(*listed) == value.as_ref());
                let null = (value == Some(super::feel::Expr::Null)).then_some(values.len());
                rank.or(null).ok_or_else(|| {
                    cell.refuse(
                        "its priority is unknown, as it is none of the output's values".to_owned(),
                    )
                })
            };
            ranks.push(cells.iter().map(rank).try_collect()?);
        }
        Ok(ranks)
    }

    /// The parts of a checked table that say where the values of its variables come from.
    fn surroundings(
        &mut self,
        read: &BTreeSet<usize>,
        setup: Vec<String>,
    ) -> Lowered<check::Table> {
        let needs = self.needs(self.frame.reads.iter().copied());
        let own = self.allowed(&needs.inputs)?.into_iter().map(|(_, condition)| condition);
        let allowed = own.chain(needs.allowed).chain(self.frame.allowed.clone()).unique().collect();
        let derived = read.iter().filter(|local| !needs.inputs.contains(local));
        let variable = |&local: &usize| {
            let (label, Code { text, ty, .. }) =
                (self.locals[local].label.clone(), self.locals[local].code.clone());
            let is_input = self.locals[local].source == Source::Input;
            let type_text = self.parameter_type(&ty);
            Variable {
                label,
                name: text,
                ty: type_text,
                is_input,
                written: Arc::new(move |json| ty.written(json)),
            }
        };
        let variables = needs.inputs.iter().chain(derived).map(variable).collect();
        Ok(check::Table {
            variables,
            setup: [needs.statements, setup].concat(),
            allowed,
            ..Default::default()
        })
    }

    fn result(
        &mut self,
        policy: HitPolicy,
        rules: &[Rule],
        outcomes: Outcomes,
    ) -> Result<Code, String> {
        let Outcomes { ty, default, .. } = outcomes;
        let otherwise = default.clone().unwrap_or_else(Code::null);
        let single = ty.join(&otherwise.ty)?;
        if let HitPolicy::First | HitPolicy::Priority = policy {
            let give =
                |outcome: &str| format!("return {};", Code::new(outcome, ty.clone()).as_a(&single));
            self.frame.statements.extend(written(rules, &give));
            return Ok(Code::new(otherwise.as_a(&single), single));
        }
        let hits = Code::new("hits", Kind::List(ty.clone().into()));
        let declaration = format!("var hits: {} = [];", self.type_text(&hits.ty));
        self.frame.statements.push(declaration);
        self.frame.statements.extend(written(rules, &|outcome| format!("hits.push({outcome});")));
        let (found, otherwise) = match policy {
            HitPolicy::Unique | HitPolicy::Any => {
                self.frame.statements.push(policy.assertion().to_owned());
                (Code::new("hits[0]", ty), Some(otherwise))
            }
            HitPolicy::Collect(Some(aggregation)) => (self.aggregate(aggregation, hits)?, default),
            _ => (hits, default.map(|default| list(&[default])).transpose()?),
        };
        let Some(otherwise) = otherwise else { return Ok(found) };
        let ty = common([&found, &otherwise])?;
        let (found, otherwise) = (found.as_a(&ty), otherwise.as_a(&ty));
        Ok(Code::new(format!("(if hits.is_empty() {{ {otherwise} }} else {{ {found} }})"), ty))
    }
}

fn input_values(input: Element) -> Option<Element> {
    input.child("inputValues").filter(|tests| !tests.content().is_empty())
}

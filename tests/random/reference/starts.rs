//! The start states of behaviours and machines.

use std::collections::BTreeSet;
use std::rc::Rc;

use sennit::model::{
    ActionId, Behaviour, BehaviourKind, Expr, MachineBody, MachineId, Operator, Pattern,
};

use super::expressions::{Frame, Private};
use super::interpreter::Interpreter;
use super::node::{Closure, Halt, Node, Plan, Reached, Text, World, Wrapper, both};
use super::pairs::Relation;
use super::scenarios::Running;
use super::substitution::Substituted;
use super::value::{Fallible, Value};

pub type Starts<'m> = Vec<Reached<'m>>;

pub fn wrap<'m>(starts: Starts<'m>, wrapper: Wrapper<'m>) -> Starts<'m> {
    let wrap = |start: Reached<'m>| Ok(start?.wrapped(&wrapper));
    starts.into_iter().map(wrap).collect()
}

fn followed<'m>(starts: Starts<'m>, rest: Plan<'m>) -> Starts<'m> {
    let follow = |start: Reached<'m>| Ok(start?.then(&rest));
    starts.into_iter().map(follow).collect()
}

impl<'m> Interpreter<'m> {
    pub fn instantiate(&self, machine: MachineId, mut arguments: Vec<Value>) -> Starts<'m> {
        let definition = &self.model.machines[machine.0];
        arguments.resize(definition.variables.len(), Value::Unset);
        let private = Rc::new(arguments);
        match &definition.body {
            MachineBody::Rules(rules) => self.start_rules(machine, rules, private),
            MachineBody::Scenario(scenario) => vec![Ok(Running::start(scenario, private))],
            MachineBody::Behaviour(behaviour) => self.start(behaviour, &private),
            MachineBody::Graph(graph) => vec![Ok(Node::Graph(Text(graph), graph.start))],
            MachineBody::Native(_) => unreachable!("the random models are text"),
        }
    }

    pub fn start(&self, behaviour: &'m Behaviour, private: &Private) -> Starts<'m> {
        (self.try_start(behaviour, private)).unwrap_or_else(|fault| vec![Err(Halt::from(fault))])
    }

    fn try_start(&self, behaviour: &'m Behaviour, private: &Private) -> Fallible<Starts<'m>> {
        use BehaviourKind::*;
        let start = |operand| self.start(operand, private);
        let own = private.clone();
        Ok(match &behaviour.kind {
            Action(pattern) => vec![Ok(Node::Action(Text(pattern), Text(&[]), own))],
            AnyBut(patterns) => vec![Ok(Node::AnyBut(Text(patterns), own))],
            Condition(condition) => vec![Ok(Node::Condition(Text(condition), own))],
            Instance(machine, arguments) => {
                let arguments = self.eval_all(arguments, &mut Frame::new(World::EMPTY, private))?;
                self.instantiate(*machine, arguments)
            }
            Joined(Operator::Sequence, operands) => self.start_sequence(operands, private),
            Joined(operator, operands) => {
                let close = |operand| (Text(operand), private.clone());
                self.join(*operator, operands.iter().map(close).collect())
            }
            Indexed { operator, pattern, elements, body } => {
                self.join(*operator, self.copies(pattern, elements, body, private)?)
            }
            Repeat { body, least, most } => self.start_rounds(&(Text(body), own), *least, *most),
            Refine(spec, system) => {
                vec![self.start_pair(Relation::Refines, start(spec), start(system))]
            }
            Let(variable, body) => self.start_let(behaviour, *variable, body, private),
            Hide(actions, operand) => wrap(start(operand), Wrapper::Hide(Text(actions))),
            Bind(patterns, operand) => wrap(start(operand), Wrapper::Bind(Text(patterns), own)),
            Translate(operand, rules) => wrap(start(operand), Wrapper::Translate(Text(rules), own)),
            Quiescent(operand) => wrap(start(operand), Wrapper::Quiescent),
            Substitute(text) => self.pair_up(&start(&text.caller), &start(&text.callee), |a, b| {
                Substituted::start(text, private, a, b)
            }),
        })
    }

    pub fn start_plan(&self, plan: &Plan<'m>) -> Starts<'m> {
        match plan {
            Plan::Whole((behaviour, private)) => self.start(behaviour.0, private),
            Plan::Sequence(operands, private) => self.start_sequence(operands.0, private),
            Plan::Chain(operands) => self.join(Operator::Sequence, operands.clone()),
            Plan::Permutation(operands) => self.join(Operator::Permutation, operands.clone()),
            Plan::Leading(first, operands) => {
                let mut others = operands.clone();
                let (first, private) = others.remove(*first);
                followed(self.start(first.0, &private), Plan::Permutation(others))
            }
            Plan::Rounds(body, least, most) => self.start_rounds(body, *least, *most),
        }
    }

    fn start_sequence(&self, operands: &'m [Behaviour], private: &Private) -> Starts<'m> {
        let (first, rest) = (&operands[0], Text(&operands[1..]));
        match &first.kind {
            BehaviourKind::Action(action) => {
                vec![Ok(Node::Action(Text(action), rest, private.clone()))]
            }
            _ => followed(self.start(first, private), Plan::Sequence(rest, private.clone())),
        }
    }

    fn start_rounds(&self, body: &Closure<'m>, least: u32, most: Option<u32>) -> Starts<'m> {
        let only = match (least, most) {
            (_, Some(0)) => Node::Done,
            (0, None) => Node::Star(body.clone()),
            (0, _) => Node::Optional(Plan::Rounds(body.clone(), 1, most)),
            _ => {
                let rest = Plan::Rounds(body.clone(), least - 1, most.map(|most| most - 1));
                return followed(self.start(body.0.0, &body.1), rest);
            }
        };
        vec![Ok(only)]
    }

    fn start_let(
        &self,
        whole: &Behaviour,
        variable: usize,
        body: &'m Behaviour,
        private: &Private,
    ) -> Starts<'m> {
        let start = |value| {
            let mut private = private.clone();
            Rc::make_mut(&mut private)[variable] = value;
            self.start(body, &private)
        };
        let ty = &self.owner(whole).variables[variable].ty;
        self.values(ty).into_iter().flat_map(start).collect()
    }

    /// The body of an indexed operator, once for each element.
    fn copies(
        &self,
        pattern: &Pattern,
        elements: &Expr,
        body: &'m Behaviour,
        private: &Private,
    ) -> Fallible<Vec<Closure<'m>>> {
        let mut frame = Frame::new(World::EMPTY, private);
        let mut copies = vec![];
        for element in self.eval(elements, &mut frame)?.elements() {
            if self.matches(&element, pattern, &mut frame)? {
                copies.push((Text(body), frame.private.clone()));
            }
        }
        Ok(copies)
    }

    fn join(&self, operator: Operator, operands: Vec<Closure<'m>>) -> Starts<'m> {
        let Some(((first, private), rest)) = operands.split_first() else {
            return vec![Ok(Node::unit(operator))];
        };
        let choice = |plans| vec![Ok(Node::Choice(plans))];
        match operator {
            _ if rest.is_empty() => self.start(first.0, private),
            Operator::Sequence => followed(self.start(first.0, private), Plan::Chain(rest.into())),
            Operator::Choice => choice(operands.into_iter().map(Plan::Whole).collect()),
            Operator::Permutation => {
                let leading = |first| Plan::Leading(first, operands.clone());
                choice((0..operands.len()).map(leading).collect())
            }
            _ => self.start_parallel(
                &self.start(first.0, private),
                &self.join(operator, rest.into()),
                self.synchronised(operator, first, rest),
            ),
        }
    }

    fn synchronised(
        &self,
        operator: Operator,
        first: &Behaviour,
        rest: &[Closure],
    ) -> BTreeSet<ActionId> {
        match operator {
            Operator::Intersection => self.visible.clone(),
            Operator::SyncShared => {
                let others = rest.iter().flat_map(|(other, _)| self.signature(other));
                &self.signature(first) & &others.collect()
            }
            _ => BTreeSet::new(),
        }
    }

    pub fn start_parallel(
        &self,
        left: &[Reached<'m>],
        right: &[Reached<'m>],
        synchronised: BTreeSet<ActionId>,
    ) -> Starts<'m> {
        let synchronised = Rc::new(synchronised);
        self.pair_up(left, right, |left, right| {
            Node::Parallel(Rc::new(left), Rc::new(right), synchronised.clone())
        })
    }

    fn pair_up(
        &self,
        left: &[Reached<'m>],
        right: &[Reached<'m>],
        join: impl Fn(Node<'m>, Node<'m>) -> Node<'m>,
    ) -> Starts<'m> {
        (left.iter().take_while(|_| self.afford(right.len())))
            .flat_map(|left| right.iter().map(move |right| both(left, right)))
            .map(|pair| pair.map(|(left, right)| join(left, right)))
            .collect()
    }
}

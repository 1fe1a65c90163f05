//! The parts of expressions, statements and behaviours, for passes that treat most kinds alike.

use indexmap::IndexSet;

use super::{
    ActionPattern, Behaviour, BehaviourKind, Block, Clause, Domain, Expr, ExprKind, MachineBody,
    MachineDef, MachineId, Model, Name, Pattern, Stmt, StmtKind, Type,
};

type Visit<'a, 'v> = &'v mut dyn FnMut(&'a Expr);

impl Expr {
    /// Visits the expressions directly inside this one.
    pub fn each_part<'a>(&'a self, visit: Visit<'a, '_>) {
        use ExprKind::*;
        match &self.kind {
            Bool(_) | Integer(_) | Number(_) | String(_) | Constant(_) | Variable(_) => {}
            Narrow(e) | Repeat(e, _) | Field(e, _) | Unary(_, e) | Matches(e, _) => visit(e),
            Record(_, parts) | Collection(parts) | Call(_, parts) => parts.iter().for_each(visit),
            Index(a, b) | Binary(_, a, b) | And(a, b) | Or(a, b) => {
                [a, b].into_iter().for_each(|e| visit(e))
            }
            If(a, b, c) => [a, b, c].into_iter().for_each(|e| visit(e)),
            Slice(whole, start, end) => {
                visit(whole);
                start.iter().chain(end).for_each(|e| visit(e));
            }
            In(element, domain) => {
                visit(element);
                domain.each_part(visit);
            }
            Is(subject, pattern) => {
                visit(subject);
                pattern.each_part(visit);
            }
            Match(subject, arms) => {
                visit(subject);
                for (pattern, arm) in arms {
                    pattern.each_part(visit);
                    visit(arm);
                }
            }
            Comprehension(_, element, clauses) => {
                for clause in clauses {
                    match clause {
                        Clause::For(pattern, domain) => {
                            domain.each_part(visit);
                            pattern.each_part(visit);
                        }
                        Clause::If(condition) => visit(condition),
                    }
                }
                visit(element);
            }
        }
    }

    /// Visits every variable that it names, not counting those in the functions that it calls.
    pub fn each_name(&self, visit: &mut dyn FnMut(Name)) {
        match self.kind {
            ExprKind::Variable(name) => visit(name),
            _ => self.each_part(&mut |part| part.each_name(visit)),
        }
    }

    /// Whether it is `m[k]` of a map, which need not have that key.
    pub fn is_entry(&self) -> bool {
        matches!(&self.kind, ExprKind::Index(whole, _) if matches!(whole.ty, Type::Map(..)))
    }
}

impl Domain {
    pub fn each_part<'a>(&'a self, visit: Visit<'a, '_>) {
        match self {
            Domain::Range(start, end) => [start, end].into_iter().for_each(visit),
            Domain::Type(_) => {}
            Domain::Collection(collection) => visit(collection),
        }
    }
}

impl Pattern {
    pub fn each_part<'a>(&'a self, visit: Visit<'a, '_>) {
        match self {
            Pattern::Any | Pattern::Bind(_) => {}
            Pattern::Equal(value) => visit(value),
            Pattern::Record(_, fields) => fields.iter().for_each(|field| field.each_part(visit)),
        }
    }

    pub fn each_binder(&self, visit: &mut dyn FnMut(Name)) {
        match self {
            Pattern::Any | Pattern::Equal(_) => {}
            Pattern::Bind(name) => visit(*name),
            Pattern::Record(_, fields) => fields.iter().for_each(|field| field.each_binder(visit)),
        }
    }

    pub fn matches_all(&self) -> bool {
        matches!(self, Pattern::Any | Pattern::Bind(_))
    }
}

impl ActionPattern {
    pub fn each_part<'a>(&'a self, visit: Visit<'a, '_>) {
        self.values.iter().for_each(|value| value.each_part(visit));
        self.guard.iter().for_each(visit);
    }
}

impl Stmt {
    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StmtKind::If(_, then, otherwise) => vec![then, otherwise],
            StmtKind::Match(_, arms) => arms.iter().map(|(_, block)| block).collect(),
            StmtKind::For(_, _, body) | StmtKind::While(_, body) => vec![body],
            StmtKind::Either(blocks) => blocks.iter().collect(),
            _ => Vec::new(),
        }
    }
}

impl Behaviour {
    /// The behaviours directly inside this one.
    pub fn operands(&self) -> Vec<&Behaviour> {
        use BehaviourKind::*;
        match &self.kind {
            Action(_) | AnyBut(_) | Condition(_) | Instance(..) => Vec::new(),
            Joined(_, operands) => operands.iter().collect(),
            Indexed { body, .. } | Repeat { body, .. } => vec![body],
            Let(_, body) | Hide(_, body) | Bind(_, body) | Translate(body, _) | Quiescent(body) => {
                vec![body]
            }
            Refine(spec, implementation) => vec![spec, implementation],
            Substitute(substitution) => vec![&substitution.caller, &substitution.callee],
        }
    }

    /// The action patterns of this operator itself.
    pub fn patterns(&self) -> Vec<&ActionPattern> {
        use BehaviourKind::*;
        match &self.kind {
            Action(pattern) => vec![pattern],
            AnyBut(patterns) | Bind(patterns, _) => patterns.iter().collect(),
            Translate(_, rules) => rules.iter().flat_map(|rule| [&rule.from, &rule.to]).collect(),
            Substitute(s) => [&s.call, &s.entry].into_iter().chain(&s.exits).collect(),
            _ => Vec::new(),
        }
    }

    /// Visits this behaviour and all those inside it, but not those of the machines that it names.
    pub fn each_behaviour<'a>(&'a self, visit: &mut dyn FnMut(&'a Behaviour)) {
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.each_behaviour(visit));
    }

    /// Visits the expressions of this operator itself.
    pub fn each_part<'a>(&'a self, visit: Visit<'a, '_>) {
        self.patterns().into_iter().for_each(|pattern| pattern.each_part(visit));
        match &self.kind {
            BehaviourKind::Condition(expr) | BehaviourKind::Indexed { elements: expr, .. } => {
                visit(expr)
            }
            BehaviourKind::Instance(_, arguments) => arguments.iter().for_each(visit),
            _ => {}
        }
    }

    /// Visits every variable that it reads.
    pub fn each_name(&self, visit: &mut dyn FnMut(Name)) {
        self.each_behaviour(&mut |behaviour| {
            behaviour.each_part(&mut |expr| expr.each_name(visit))
        });
    }
}

impl MachineDef {
    /// Its body if that is a behaviour, or a scenario's `do`s.
    pub fn behaviours(&self) -> Vec<&Behaviour> {
        match &self.body {
            MachineBody::Behaviour(behaviour) => vec![behaviour],
            MachineBody::Scenario(scenario) => {
                scenario.steps.iter().map(|step| &step.behaviour).collect()
            }
            MachineBody::Rules(_) | MachineBody::Graph(_) | MachineBody::Native(_) => Vec::new(),
        }
    }
}

impl Model {
    /// A machine, and all those that it names or that these do.
    pub fn machines_used(&self, machine: MachineId) -> IndexSet<MachineId> {
        let (mut used, mut next) = (IndexSet::from([machine]), 0);
        while let Some(id) = used.get_index(next) {
            for behaviour in self.machines[id.0].behaviours() {
                behaviour.each_behaviour(&mut |part| {
                    if let BehaviourKind::Instance(callee, _) = part.kind {
                        used.insert(callee);
                    }
                });
            }
            next += 1;
        }
        used
    }
}

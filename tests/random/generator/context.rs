//! The generator's dice, and what has been declared where it is writing.

use std::fmt::Display;

use super::tree::Tree;
use super::types::Ty;

pub struct Generator {
    pub rng: fastrand::Rng,
    names: usize,
    /// 1 in a model whose code may fault, else 0: a factor for weights.
    pub risk: u32,
    pub actions: Vec<Action>,
    /// The actions of the rules written so far, which behaviours had best name too.
    pub favoured: Vec<Action>,
    pub machines: Vec<Machine>,
    /// Machines without variables, which write the shared ones on the same actions.
    pub rivals: Vec<Machine>,
    pub scope: Scope,
}

/// What can be written at one place in a model.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// `M.v` and `M.at(L)`, which only guards may read.
    pub inside: Vec<Variable>,
    pub functions: Vec<Function>,
    pub locations: Vec<String>,
    pub code: Code,
    /// What a `return` here must give.
    pub result: Option<Ty>,
    /// Whether there is so little state that a variable may take all values of a wide range.
    pub is_roomy: bool,
    /// Whether this may end up inside `||` or `|?|`.
    pub is_synchronised: bool,
    /// How many machines a behaviour may use, since their states multiply.
    pub instances: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Code {
    /// A function with a result or an `init`: code that must have a path to its end.
    #[default]
    Function,
    Rule,
    Scenario,
}

/// A variable, or anything else that can be read without a fault.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Fixed,
    /// A shared variable, which cannot be read while starting.
    Shared {
        is_assignable: bool,
    },
    Assignable,
    /// Assignable, and a `bound` stops it from growing for ever.
    Bounded,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Ty>,
    pub result: Option<Ty>,
}

#[derive(Clone, PartialEq)]
pub struct Action {
    pub name: String,
    pub kind: &'static str,
    pub parameters: Vec<Ty>,
    pub result: Option<Ty>,
}

#[derive(Clone)]
pub struct Machine {
    pub name: String,
    pub parameters: Vec<Ty>,
    /// A slightly different copy.
    pub twin: String,
    /// For a rule machine, what a guard can see of it.
    pub inside: Vec<Variable>,
}

impl Variable {
    pub fn fixed(name: String, ty: Ty) -> Variable {
        Variable { name, ty, access: Access::Fixed }
    }

    pub fn is_assignable(&self) -> bool {
        match self.access {
            Access::Fixed => false,
            Access::Shared { is_assignable } => is_assignable,
            Access::Assignable | Access::Bounded => true,
        }
    }

    /// Its element or entry, which need not be there.
    pub fn at(&self, index: impl Display) -> Option<Variable> {
        // A bound holds only the number of elements.
        let access = if self.access == Access::Bounded { Access::Assignable } else { self.access };
        Some(Variable {
            name: format!("{}[{index}]", self.name),
            ty: self.ty.indexing()?.1,
            access,
        })
    }

    /// The collection of all that it can be indexed by.
    pub fn indexes(&self) -> Tree {
        form!(if let Ty::Map(..) = self.ty { "$.keys()" } else { "0..$.len()" }, &self.name)
    }

    fn with_projections(&self) -> Vec<Variable> {
        let project = |(suffix, ty)| Variable {
            name: format!("{}{suffix}", self.name),
            ty,
            access: self.access,
        };
        let parts = self.ty.projections().into_iter().map(project);
        (parts.flat_map(|part| part.with_projections())).chain([self.clone()]).collect()
    }
}

/// A weight, and how to write the option if it is possible here.
type Weighted<'a, T> = (u32, &'a dyn Fn(&mut Generator) -> Option<T>);

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Generator {
            risk: u32::from(rng.u32(..4) == 0),
            rng,
            names: 0,
            actions: vec![],
            favoured: vec![],
            machines: vec![],
            rivals: vec![],
            scope: Scope::default(),
        }
    }

    pub fn one_of<T>(&mut self, options: &[Weighted<T>]) -> T {
        let tickets =
            || (options.iter()).flat_map(|(weight, write)| (0..*weight).map(move |_| write));
        let count = tickets().count();
        loop {
            let declared = self.scope.variables.len();
            let write = tickets().nth(self.rng.usize(..count)).expect("it is in range");
            match write(self) {
                Some(written) => return written,
                None => self.scope.variables.truncate(declared),
            }
        }
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    pub fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.rng.choice(options).expect("there are options")
    }

    /// One of the options, which a mutation may change to another.
    pub fn word(&mut self, options: &[&str]) -> Tree {
        let mut others: Vec<_> = options.iter().map(|&option| option.to_owned()).collect();
        let chosen = others.swap_remove(self.rng.usize(..options.len()));
        others.retain(|other| *other != chosen);
        Tree::Word(chosen, others)
    }

    pub fn several<T>(
        &mut self,
        count: std::ops::RangeInclusive<usize>,
        mut write: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.rng.usize(count)).map(|_| write(self)).collect()
    }

    pub fn maybe<T>(&mut self, chance: u32, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.percent(chance).then(|| write(self))
    }

    /// Forgets afterwards what `write` declares.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// Forgets the variables that `write` declares, but not the machines that it uses.
    pub fn declaring<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let declared = self.scope.variables.len();
        let written = write(self);
        self.scope.variables.truncate(declared);
        written
    }

    /// Writes what runs when a machine starts, and so reads no shared variable.
    pub fn starting<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|g| {
            (g.scope.variables).retain(|v| !matches!(v.access, Access::Shared { .. }));
            write(g)
        })
    }

    /// No two names in a model are the same, so none shadows another.
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, prefix: &str, ty: &Ty, access: Access) -> String {
        let name = self.fresh(prefix);
        self.scope.variables.push(Variable { name: name.clone(), ty: ty.clone(), access });
        name
    }

    pub fn bind(&mut self, ty: &Ty) -> String {
        self.declare("x", ty, Access::Fixed)
    }

    /// A variable or a part of one, more likely one declared late.
    pub fn variable(&mut self, is_wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let all = self.scope.variables.iter().flat_map(Variable::with_projections);
        let mut wanted: Vec<_> = all.filter(is_wanted).collect();
        let first = self.rng.choice(0..wanted.len())?;
        let second = self.rng.usize(..wanted.len());
        Some(wanted.swap_remove(if self.rng.bool() { first } else { first.max(second) }))
    }

    pub fn name_of(&mut self, is_wanted: impl Fn(&Ty) -> bool) -> Option<String> {
        Some(self.variable(|variable| is_wanted(&variable.ty))?.name)
    }

    pub fn action(&mut self, is_wanted: impl Fn(&Action) -> bool) -> Option<Action> {
        let wanted: Vec<_> = self.actions.iter().filter(|a| is_wanted(a)).collect();
        self.rng.choice(wanted).cloned()
    }

    pub fn visible_action(&mut self) -> Action {
        (self.action(|action| action.kind != "internal")).expect("a model has an input")
    }
}

//! A model's functions, for those who call them without a machine.

use hashbrown::HashMap;

use super::eval::{End, Eval, Library, Scope};
use super::{Cx, Flow};
use crate::logic::{Solver, Value};
use crate::model::{Model, Stmt};

pub struct Routines {
    scope: Scope,
    by_name: HashMap<String, usize>,
}

impl Routines {
    pub fn new(model: &Model) -> Routines {
        // A constant that has no value stops the code that reads it.
        let scope =
            Scope::of(Library::computed(model).unwrap_or_else(|_| Library::of(model).into()));
        let names = scope.library.functions.iter().map(|function| function.name.clone());
        Routines { by_name: names.zip(0..).collect(), scope }
    }

    pub fn cx(&self, solver: Solver) -> Cx {
        Cx::new(solver, self.scope.library.actions.clone(), Default::default(), 0, 0)
    }

    /// The statements of the function with this name; none if there is no such function.
    pub fn body(&self, name: &str) -> &[Stmt] {
        self.by_name.get(name).map_or(&[], |&at| &self.scope.library.functions[at].body)
    }

    /// Runs statements of a function that reads no variable, and gives what they return.
    pub fn run(&self, cx: &mut Cx, statements: &[Stmt], arguments: &[Value]) -> Flow<Value> {
        let Some(first) = statements.first() else { return Ok(Value::Nothing) };
        let mut eval = Eval::new(cx, &self.scope, first.span);
        arguments.iter().enumerate().for_each(|(at, value)| eval.set_local(at, value.clone()));
        Ok(match eval.block(statements)? {
            End::Return(value) => value,
            End::Next | End::Do(_) => Value::Nothing,
        })
    }
}

//! Types, constants, shared variables and functions, each checked once, when first needed.

use std::rc::Rc;

use super::Checker;
use super::context::{Access, Context, Role};
use super::effects::{Restriction, Use};
use super::failure::{Checked, Failure, expect_distinct, fail, suggestion};
use super::namespace::Global;
use super::statements::expect_return;
use crate::model::{
    Constant, ConstantId, Expr, ExprKind, Function, FunctionId, MachineId, Name, Type, Variable,
};
use crate::syntax::{FileId, MAX_NESTING, Span, code, parse_expression, tree};

/// How deep checking may go through declarations that wait for each other.
const MAX_DEPTH: usize = 3 * MAX_NESTING;

pub enum Progress<T> {
    Waiting,
    Running,
    Failed,
    Done(T),
}

pub struct Item<'a, Declared, T> {
    pub module: usize,
    pub declared: &'a Declared,
    progress: Progress<T>,
}

impl<'a, Declared, T> Item<'a, Declared, T> {
    pub fn new(module: usize, declared: &'a Declared) -> Self {
        Item { module, declared, progress: Progress::Waiting }
    }
}

pub struct FunctionItem<'a> {
    module: usize,
    machine: Option<MachineId>,
    declared: &'a tree::Function,
    signature: Progress<Rc<Signature>>,
    uses: Progress<Rc<[Use]>>,
}

pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

impl<'a> Checker<'a> {
    /// Does `work` for a declaration unless that is done, and remembers the outcome.
    pub(super) fn demand<T: Clone>(
        &mut self,
        name: &'a tree::Name,
        progress: impl Fn(&mut Self) -> &mut Progress<T>,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        match progress(self) {
            Progress::Done(outcome) => return Ok(outcome.clone()),
            Progress::Failed => return Err(Failure::Reported),
            Progress::Running => return self.cycle(name),
            Progress::Waiting => {}
        }
        if self.depth + self.pending.len() > MAX_DEPTH {
            let message = format!("too many declarations wait for `{name}`, each through the next");
            return fail(code::LIMIT, name.span, message, "declare it before those that use it");
        }
        *progress(self) = Progress::Running;
        self.pending.push(name);
        let outcome = work(self);
        self.pending.pop();
        let outcome = self.record(outcome);
        *progress(self) = outcome.clone().map_or(Progress::Failed, Progress::Done);
        outcome.ok_or(Failure::Reported)
    }

    fn cycle<T>(&self, name: &tree::Name) -> Checked<T> {
        let circle = self.pending.iter().skip_while(|other| other.span != name.span);
        let path: String = circle.map(|other| format!("{other} → ")).collect();
        let message = format!("`{name}` depends on itself: {path}{name}");
        let hint = "a constant cannot use its own value, and a type cannot hold itself; keep linked values in a `Seq` or `Map` and store their indexes";
        fail(code::CYCLE, name.span, message, hint)
    }

    /// Checks what nothing has asked for yet. Failures are recorded where they happen.
    pub(super) fn check_items(&mut self) {
        for index in 0..self.constants.len() {
            _ = self.constant(index);
        }
        for index in 0..self.types.len() {
            _ = self.declared_type(index);
        }
        for index in 0..self.shared.len() {
            let variable = self.shared_variable(index);
            let variable = self.record(variable);
            self.model.shared.extend(variable);
        }
        for index in 0..self.functions.len() {
            _ = self.function_uses(FunctionId(index));
        }
        for (name, file) in &self.program.defines {
            if !self.has_given_up() {
                self.record(self.expect_constant(name, *file));
            }
        }
    }

    pub(super) fn declared_type(&mut self, index: usize) -> Checked<Type> {
        let Item { module, declared, .. } = self.types[index];
        self.demand(
            &declared.name,
            |checker| &mut checker.types[index].progress,
            |checker| checker.context(module).define_type(declared),
        )
    }

    pub(super) fn constant(&mut self, index: usize) -> Checked<ConstantId> {
        let Item { module, declared, .. } = self.constants[index];
        let work = |checker: &mut Self| {
            let value = checker.context(module).constant_value(declared)?;
            let name = declared.name.to_string();
            checker.model.constants.push(Constant { name, value });
            Ok(ConstantId(checker.model.constants.len() - 1))
        };
        self.demand(&declared.name, |checker| &mut checker.constants[index].progress, work)
    }

    fn expect_constant(&self, name: &str, value: FileId) -> Checked<()> {
        let known = || self.constants.iter().map(|constant| &*constant.declared.name.text);
        if known().any(|constant| constant == name) {
            return Ok(());
        }
        let hint = suggestion(name, known());
        let hint = hint.unwrap_or_else(|| "only a `const` can be overridden".to_owned());
        let message = format!("there is no constant named `{name}` to override");
        fail(code::UNKNOWN_NAME, self.whole(value), message, hint)
    }

    pub(super) fn whole(&self, file: FileId) -> Span {
        Span { file, start: 0, end: self.model.sources.text(file).len() as u32 }
    }

    pub(super) fn shared_type(&mut self, index: usize) -> Checked<Type> {
        let Item { module, declared, .. } = self.shared[index];
        self.demand(
            &declared.name,
            |checker| &mut checker.shared[index].progress,
            |checker| checker.context(module).resolve_type(&declared.ty),
        )
    }

    fn shared_variable(&mut self, index: usize) -> Checked<Variable> {
        let Item { module, declared, .. } = self.shared[index];
        let ty = self.shared_type(index)?;
        let initial = self.context(module).initialiser(declared, &ty, 0)?;
        Ok(Variable { name: declared.name.to_string(), ty, initial, span: declared.name.span })
    }

    pub(super) fn add_function(
        &mut self,
        module: usize,
        machine: Option<MachineId>,
        declared: &'a tree::Function,
    ) -> FunctionId {
        let (signature, uses) = (Progress::Waiting, Progress::Waiting);
        self.functions.push(FunctionItem { module, machine, declared, signature, uses });
        let (name, span) = (declared.name.to_string(), declared.name.span);
        self.model.functions.push(Function { name, body: Vec::new(), span });
        FunctionId(self.functions.len() - 1)
    }

    pub(super) fn signature(&mut self, id: FunctionId) -> Checked<Rc<Signature>> {
        let FunctionItem { module, declared, .. } = self.functions[id.0];
        let work = |checker: &mut Self| {
            let mut context = checker.context(module);
            let parameters = context.parameter_types(&declared.parameters)?;
            let result = declared.result.as_ref().map(|ty| context.resolve_type(ty));
            Ok(Rc::new(Signature { parameters, result: result.transpose()? }))
        };
        self.demand(&declared.name, |checker| &mut checker.functions[id.0].signature, work)
    }

    /// Checks the function's body, and gives what that uses directly.
    pub(super) fn function_uses(&mut self, id: FunctionId) -> Checked<Rc<[Use]>> {
        let FunctionItem { module, machine, declared, .. } = self.functions[id.0];
        let work = |checker: &mut Self| {
            let signature = checker.signature(id)?;
            let mut context = match machine {
                Some(machine) => checker.machine_context(machine)?,
                None => checker.context(module),
            };
            context.result = signature.result.clone();
            context.role = if context.result.is_some() { Role::Function } else { Role::Step };
            for (parameter, ty) in declared.parameters.iter().zip(&signature.parameters) {
                context.declare_local(&parameter.name, ty, Access::Read)?;
            }
            let body = context.block(&declared.body)?;
            expect_return(&body, signature.result.as_ref(), &declared.name)?;
            let uses = context.uses.into();
            checker.model.functions[id.0].body = body;
            Ok(uses)
        };
        self.demand(&declared.name, |checker| &mut checker.functions[id.0].uses, work)
    }
}

impl Context<'_, '_> {
    /// The value has the constant's type, even where its own is narrower.
    fn constant_value(&mut self, declared: &tree::Constant) -> Checked<Expr> {
        let ty = declared.ty.as_ref().map(|ty| self.resolve_type(ty)).transpose()?;
        let mut value = self
            .restricted(Restriction::Constant, |this| this.value(&declared.value, ty.as_ref()))?;
        let defines = &self.checker.program.defines;
        if let Some((_, file)) = defines.iter().rfind(|(name, _)| **name == *declared.name.text) {
            let ty = ty.unwrap_or_else(|| value.ty.widened());
            value = self.restricted(Restriction::Constant, |this| this.overriding(*file, &ty))?;
        }
        // A literal within the range would not have been narrowed.
        if let ExprKind::Narrow(operand) = &value.kind
            && let ExprKind::Integer(literal) = operand.kind
        {
            let message = format!("`{}` cannot be {literal}", declared.name);
            return fail(
                code::BAD_CONSTANT,
                value.span,
                message,
                format!("give it a value in `{}`", value.ty),
            );
        }
        Ok(value)
    }

    fn overriding(&mut self, file: FileId, ty: &Type) -> Checked<Expr> {
        let text = self.checker.model.sources.text(file);
        // A shell takes the quotes off `-D NAME="text"`.
        if *ty == Type::String && !text.starts_with('"') {
            return Ok(Expr::new(
                ExprKind::String(text.into()),
                Type::String,
                self.checker.whole(file),
            ));
        }
        let value = parse_expression(text, file).map_err(|error| Failure::New(error.into()))?;
        self.value(&value, Some(ty))
    }

    /// `earlier` is how many private variables have their values by then.
    pub(super) fn initialiser(
        &mut self,
        declared: &tree::Variable,
        ty: &Type,
        earlier: usize,
    ) -> Checked<Option<Expr>> {
        let check = |value| {
            self.restricted(Restriction::Initialiser(earlier), |this| this.store(value, ty))
        };
        declared.initial.as_ref().map(check).transpose()
    }

    pub(super) fn parameter_types(&mut self, parameters: &[tree::Parameter]) -> Checked<Vec<Type>> {
        expect_distinct(
            "a parameter or field",
            parameters.iter().map(|parameter| &parameter.name),
        )?;
        parameters.iter().map(|parameter| self.resolve_type(&parameter.ty)).collect()
    }

    pub(super) fn global(&mut self, global: Global, span: Span) -> Checked<Expr> {
        match global {
            Global::Constant(index) => {
                let id = self.checker.constant(index)?;
                let ty = self.checker.model.constants[id.0].value.ty.clone();
                Ok(Expr::new(ExprKind::Constant(id), ty, span))
            }
            Global::Shared(index) => {
                let ty = self.checker.shared_type(index)?;
                Ok(self.read(Name::Shared(index), ty, span))
            }
        }
    }
}

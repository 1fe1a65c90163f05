//! Names and calls: variables, functions, and the makers of structs and variants.

use std::borrow::Borrow;

use super::context::Context;
use super::effects::{Effect, Use};
use super::failure::{Checked, expect_count, fail, mismatch, unknown};
use super::types::limited;
use crate::model::{BinaryOp, Expr, ExprKind, FunctionId, Type, UnaryOp};
use crate::syntax::tree::{self, Argument, Path};
use crate::syntax::{Span, code};

pub const BUILT_IN_FUNCTIONS: [&str; 4] = ["abs", "floor", "min", "max"];

/// A struct (variant 0), or a variant of an enum.
pub struct Constructor {
    pub ty: Type,
    pub variant: u32,
}

impl Constructor {
    /// The variant of that name, if `ty` has one.
    pub fn variant(ty: &Type, name: &tree::Name) -> Option<Constructor> {
        Some(Constructor { variant: ty.variant_named(&name.text)?, ty: ty.clone() })
    }

    pub fn fields(&self) -> &[Type] {
        self.ty.fields(self.variant)
    }

    /// The arguments in the order of the fields. Only named ones can leave a field out.
    pub fn arrange<'t>(
        &self,
        name: &tree::Name,
        arguments: &'t [Argument],
    ) -> Checked<Vec<Option<&'t tree::Expr>>> {
        let declared = match &self.ty {
            Type::Struct(declared) if arguments.iter().any(|argument| argument.field.is_some()) => {
                declared
            }
            _ => {
                expect_count(name, self.fields().len(), arguments.len())?;
                return Ok(positional(arguments)?.into_iter().map(Some).collect());
            }
        };
        let mut arranged = vec![None; declared.fields.len()];
        for Argument { field, value } in arguments {
            let Some(field) = field else {
                return fail(
                    code::ARGUMENTS,
                    value.span,
                    "this field has no name",
                    "name all the fields or none",
                );
            };
            if arranged[field_position(&self.ty, field)?].replace(value).is_some() {
                return fail(
                    code::DUPLICATE,
                    field.span,
                    format!("`{field}` is given twice"),
                    "remove one",
                );
            }
        }
        Ok(arranged)
    }
}

/// The position of a struct's or tuple's field.
pub fn field_position(ty: &Type, field: &tree::Name) -> Checked<usize> {
    let names = match ty {
        Type::Struct(declared) => declared.field_names.clone(),
        _ => (0..ty.fields(0).len()).map(|position| position.to_string()).collect(),
    };
    match names.iter().position(|name| **name == *field.text) {
        Some(position) => Ok(position),
        None => unknown(
            &format!("field of `{ty}`"),
            field,
            &names,
            &format!("its fields are {}", names.join(", ")),
        ),
    }
}

pub fn positional(arguments: &[Argument]) -> Checked<Vec<&tree::Expr>> {
    if let Some(field) = arguments.iter().find_map(|argument| argument.field.as_ref()) {
        let hint = format!("remove `{field}:`");
        return fail(code::ARGUMENTS, field.span, "only a struct's fields are given by name", hint);
    }
    Ok(arguments.iter().map(|argument| &argument.value).collect())
}

impl Context<'_, '_> {
    pub fn path(&mut self, path: &Path, hint: Option<&Type>, span: Span) -> Checked<Expr> {
        let name = &path.name;
        if path.owner.is_none() {
            if let Some(binding) = self.scope.names.get(&name.text).cloned() {
                if binding.level < self.scope.level {
                    let message = format!("`{name}` is not a constant");
                    let hint = "bounds, sizes and counts need a `const`; `(; for i in 0..n: B)` repeats a behaviour as often as a parameter says";
                    return fail(code::NOT_CONSTANT, span, message, hint);
                }
                return Ok(self.read(binding.name, binding.ty, span));
            }
            let is_expected_variant =
                hint.is_some_and(|hint| hint.variant_named(&name.text).is_some());
            if let Some(global) =
                self.names().values.get(&name.text).filter(|_| !is_expected_variant)
            {
                return self.global(global, span);
            }
        }
        match self.variant(path, hint)? {
            Some(constructor) => self.construct(constructor, name, &[], span),
            None => self.unknown_value(name),
        }
    }

    pub fn is_value(&self, name: &str) -> bool {
        self.scope.names.contains_key(name) || self.names().values.get(name).is_some()
    }

    pub fn unknown_value<T>(&self, name: &tree::Name) -> Checked<T> {
        let names = self.names();
        let locals = self.scope.names.keys().chain(names.variants.keys()).map(|name| &**name);
        let advice = if self.function(&name.text).is_some() {
            format!("call the function: `{name}(…)`")
        } else if self.variables.iter().any(|variable| *variable.name == *name.text) {
            format!(
                "the earlier `{name}` is out of scope here: `?{name}` lasts to the end of its sequence or block"
            )
        } else if names.behaviours.get(&name.text).is_some() {
            format!(
                "to take this step, write `do {name};` in a scenario or `on {name}` in a machine"
            )
        } else {
            format!(
                "declare it with `const`, `var` or `let`; in a behaviour, `?{name}` binds a value and `M.{name}` reads a machine's variable"
            )
        };
        let known = locals.chain(names.values.names()).chain(["None", "true", "false"]);
        unknown("variable, constant or variant", name, known, &advice)
    }

    /// Whether only a hint can tell what the name means.
    pub fn is_ambiguous(&self, path: &Path) -> bool {
        let (name, names) = (&*path.name.text, self.names());
        let variants = names.variants.get(name).map_or(0, |enums| enums.len());
        let has_rival = names.values.get(name).is_some() || names.types.get(name).is_some();
        path.owner.is_none() && variants + usize::from(has_rival) > 1
    }

    /// The variant that a path names. An `Option` that the hint does not give has an unknown content.
    pub fn variant(&mut self, path: &Path, hint: Option<&Type>) -> Checked<Option<Constructor>> {
        let name = &path.name;
        let option = hint.filter(|hint| hint.option_inner().is_some()).cloned();
        let option = option.unwrap_or_else(|| Type::option(Type::unknown()));
        if let Some(owner) = &path.owner {
            if ["Seq", "Set", "Map"].contains(&&*owner.text) {
                let hint = "write `[]` for an empty sequence, and `{}` for an empty set or map";
                return fail(
                    code::UNKNOWN_NAME,
                    name.span,
                    format!("there is no `{owner}::{name}`"),
                    hint,
                );
            }
            let ty = if &*owner.text == "Option" { option } else { self.named_type(owner)? };
            return Constructor::variant(&ty, name)
                .map_or_else(|| unknown_variant(&ty, name), |found| Ok(Some(found)));
        }
        if let Some(expected) = hint.and_then(|hint| Constructor::variant(hint, name)) {
            return Ok(Some(expected));
        }
        let mut found = Vec::new();
        for index in self.names().variants.get(&name.text).cloned().unwrap_or_default() {
            found.extend(Constructor::variant(&self.checker.declared_type(index)?, name));
        }
        found.extend(Constructor::variant(&option, name));
        if let [first, second, ..] = found.as_slice() {
            let message =
                format!("`{name}` is a variant of both `{}` and `{}`", first.ty, second.ty);
            return fail(
                code::AMBIGUOUS,
                name.span,
                message,
                format!("say which, as in `{}::{name}`", first.ty),
            );
        }
        Ok(found.pop())
    }

    /// What a call or a pattern with arguments makes.
    pub fn constructor(
        &mut self,
        path: &Path,
        hint: Option<&Type>,
    ) -> Checked<Option<Constructor>> {
        let is_expected_variant =
            hint.is_some_and(|hint| hint.variant_named(&path.name.text).is_some());
        if path.owner.is_none()
            && !is_expected_variant
            && let Some(index) = self.names().types.get(&path.name.text)
            && let ty @ Type::Struct(_) = self.checker.declared_type(index)?
        {
            return Ok(Some(Constructor { ty, variant: 0 }));
        }
        self.variant(path, hint)
    }

    fn construct(
        &mut self,
        constructor: Constructor,
        name: &tree::Name,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Expr> {
        let arranged = constructor.arrange(name, arguments)?;
        if let (Some(inner), [Some(value)]) = (constructor.ty.option_inner(), arranged.as_slice()) {
            let value = self.infer(value, Some(inner))?;
            let ty = limited(Type::option(value.ty.clone()), span)?;
            return Ok(Expr::new(ExprKind::Record(Type::SOME, vec![value]), ty, span));
        }
        if let (Type::Struct(declared), Some(missing)) =
            (&constructor.ty, arranged.iter().position(Option::is_none))
        {
            let field = &declared.field_names[missing];
            return fail(
                code::ARGUMENTS,
                span,
                format!("the field `{field}` is missing"),
                format!("add `{field}: …`"),
            );
        }
        let values: Vec<_> = arranged.into_iter().flatten().collect();
        let fields = self.arguments(name, &values, constructor.fields())?;
        Ok(Expr::new(ExprKind::Record(constructor.variant, fields), constructor.ty, span))
    }

    pub fn arguments(
        &mut self,
        callee: &tree::Name,
        written: &[impl Borrow<tree::Expr>],
        types: &[Type],
    ) -> Checked<Vec<Expr>> {
        expect_count(callee, types.len(), written.len())?;
        written.iter().zip(types).map(|(value, ty)| self.store(value.borrow(), ty)).collect()
    }

    pub fn function(&self, name: &str) -> Option<FunctionId> {
        let own =
            self.machine.and_then(|machine| self.checker.machines[machine.0].functions.get(name));
        own.or_else(|| self.names().functions.get(name))
    }

    pub fn call(
        &mut self,
        path: &Path,
        arguments: &[Argument],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Expr> {
        if let (None, Some(id)) = (&path.owner, self.function(&path.name.text)) {
            return self.function_call(id, &path.name, &positional(arguments)?, span);
        }
        match self.constructor(path, hint)? {
            Some(constructor) => self.construct(constructor, &path.name, arguments, span),
            None if BUILT_IN_FUNCTIONS.contains(&&*path.name.text) => {
                self.built_in_call(&path.name, &positional(arguments)?, span)
            }
            None => self.unknown_function(&path.name),
        }
    }

    pub fn function_call(
        &mut self,
        id: FunctionId,
        name: &tree::Name,
        arguments: &[&tree::Expr],
        span: Span,
    ) -> Checked<Expr> {
        let Some(result) = self.checker.signature(id)?.result.clone() else {
            let hint = "call it as a statement, or give it a result with `-> T`";
            return fail(
                code::TYPE_MISMATCH,
                span,
                format!("the procedure `{name}` gives no value"),
                hint,
            );
        };
        Ok(Expr::new(ExprKind::Call(id, self.pass(id, name, arguments)?), result, span))
    }

    /// The arguments of a call to a function or procedure.
    pub fn pass(
        &mut self,
        id: FunctionId,
        name: &tree::Name,
        arguments: &[&tree::Expr],
    ) -> Checked<Vec<Expr>> {
        self.uses.push(Use { effect: Effect::Call(id), span: name.span });
        let signature = self.checker.signature(id)?;
        self.arguments(name, arguments, &signature.parameters)
    }

    pub fn built_in_call(
        &mut self,
        name: &tree::Name,
        arguments: &[&tree::Expr],
        span: Span,
    ) -> Checked<Expr> {
        match (&*name.text, arguments) {
            ("floor", [operand]) => {
                Ok(Expr::unary(UnaryOp::Floor, self.numeric(operand)?, Type::Int, span))
            }
            ("abs", [operand]) => {
                let operand = self.numeric(operand)?;
                let ty = operand.ty.widened();
                Ok(Expr::unary(UnaryOp::Abs, operand, ty, span))
            }
            (which @ ("min" | "max"), [left, right]) => {
                let ([left, right], common) = self.operands(left, right, None)?;
                if !common.is_numeric() {
                    return mismatch("a number", &left);
                }
                let op = if which == "min" { BinaryOp::Min } else { BinaryOp::Max };
                Ok(Expr::binary(op, left, right, common.widened(), span))
            }
            (which, _) => {
                let hint = match which {
                    "min" | "max" => format!("write `{name}(a, b)` or `{name}(x for x in c)`"),
                    _ => format!("write `{name}(x)`"),
                };
                fail(
                    code::ARGUMENTS,
                    span,
                    format!("`{name}` has the wrong number of arguments"),
                    hint,
                )
            }
        }
    }

    pub fn unknown_function<T>(&self, name: &tree::Name) -> Checked<T> {
        let names = self.names();
        let own = self
            .machine
            .iter()
            .flat_map(|machine| self.checker.machines[machine.0].functions.names());
        let known = (own.chain(names.functions.names()).chain(names.types.names()))
            .chain(names.variants.keys().map(|variant| &**variant))
            .chain(BUILT_IN_FUNCTIONS)
            .chain(["Some"]);
        let advice = match &*name.text {
            "all" | "any" | "count" | "sum" => format!("write `{name}(… for x in c)`"),
            text if names.behaviours.get(text).is_some() => format!(
                "to take this step, write `do {name}(…);` in a scenario or `on {name}(…)` in a machine"
            ),
            _ => "declare it with `fn`".to_owned(),
        };
        unknown("function, struct or variant", name, known, &advice)
    }
}

pub fn unknown_variant<T>(ty: &Type, name: &tree::Name) -> Checked<T> {
    let known: Vec<&str> = match ty {
        Type::Enum(declared) => declared.variants.iter().map(|variant| &*variant.name).collect(),
        _ => Vec::new(),
    };
    let advice = match known.as_slice() {
        [] => "only an enum has variants; a name that binds starts with a lower-case letter"
            .to_owned(),
        _ => format!("its variants are {}", known.join(", ")),
    };
    unknown(&format!("variant of `{ty}`"), name, &known, &advice)
}

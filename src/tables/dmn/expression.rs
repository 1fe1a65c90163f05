//! FEEL expressions as the model's. An operation on null gives null.

use itertools::Itertools;

use super::feel::{Expr, Refusal};
use super::lower::{Lowering, Source};
use super::names::verbatim;
use super::temporal::{DAY, Temporal};
use super::types::{Code, Kind, Type, common, list};
use crate::logic::Num;

/// An operand may be written out twice, so nesting could double the text at each level.
const MOST_BYTES: usize = 1 << 20;
const LARGEST_EXPONENT: i64 = 16;
const DIVIDE: &str = "\
fn divide(a: real, b: real) -> Option<real> = if b == 0 { None } else { Some(a / b) };";

pub type Translated<T = Code> = Result<T, Refusal>;

impl Lowering<'_> {
    pub fn value(&mut self, expr: &Expr) -> Translated {
        let code = match expr {
            Expr::Null => Code::null(),
            Expr::Bool(truth) => Code::new(truth.to_string(), Kind::Bool),
            Expr::Number(n) => Code::new(n.to_string(), Kind::Number),
            Expr::Text(text) => Code::new(format!("{text:?}"), Kind::Text),
            Expr::Time(temporal, value) => {
                let written = temporal.write(*value).unwrap_or_default();
                Code::new(format!("{value} /* {written} */"), Kind::Time(*temporal))
            }
            Expr::Name(name) => self.name(name)?,
            Expr::Field(whole, name) => {
                self.value(whole).and_then(|whole| self.field(&whole, name))?
            }
            Expr::Arithmetic(operator, left, right) => self.arithmetic(operator, left, right)?,
            Expr::If(parts) => self.conditional(parts)?,
            Expr::List(items) => {
                list(&items.iter().map(|item| self.value(item)).collect::<Translated<Vec<_>>>()?)?
            }
            Expr::Context(entries) => self.entries(entries)?,
            Expr::Call(name, arguments) => {
                let mut given = Vec::new();
                for (name, argument) in arguments {
                    given.push((name.clone(), self.value(argument)?));
                }
                self.call(name, given)?
            }
            condition => self.truth(condition)?,
        };
        within_size(&code.text).map(|()| code)
    }

    fn name(&mut self, name: &str) -> Translated {
        if let Some((_, code, local)) = self.frame.scope.iter().rfind(|(own, ..)| own == name) {
            self.frame.reads.extend(*local);
            return Ok(self.current(code.clone()));
        }
        let is_declared = self.inputs.fields.contains_key(name);
        if self.frame.is_call || name == "?" || self.inputs.is_closed && !is_declared {
            return Err(format!("`{name}` is no input, and no decision that this one requires"));
        }
        let origin = vec![name.to_owned()];
        let is_it =
            |local: &super::lower::Local| local.source == Source::Input && local.label == name;
        let local = self.locals.iter().position(is_it).unwrap_or_else(|| {
            let ty = self.inputs.at(&origin).ty();
            self.local(name, ty, Source::Input)
        });
        self.frame.reads.insert(local);
        self.locals[local].code.origin = origin;
        Ok(self.current(self.locals[local].code.clone()))
    }

    /// The value with what this pass has learned about its type.
    fn current(&mut self, mut value: Code) -> Code {
        if value.ty.kind == Kind::Unknown && !value.origin.is_empty() {
            value.ty.kind = self.inputs.at(&value.origin).ty().kind;
        }
        value
    }

    /// Gives an input of unknown type this one.
    pub fn learn(&mut self, value: Code, kind: &Kind) -> Code {
        let shape = self.inputs.at(&value.origin);
        if !value.origin.is_empty() && shape.is_unknown() && *kind != Kind::Unknown {
            (shape.kind, shape.is_list, self.has_learned) = (kind.clone(), false, true);
        }
        self.current(value)
    }

    /// The value, which has to be of this kind or null.
    pub fn demand(&mut self, value: Code, kind: &Kind) -> Translated {
        let value = self.learn(value, kind);
        match value.ty.join(&kind.clone().into()) {
            Ok(_) => Ok(value),
            Err(_) => Err(format!("expected {kind}, found {}", value.ty.kind)),
        }
    }

    pub fn field(&mut self, whole: &Code, name: &str) -> Translated {
        let shape = self.inputs.at(&whole.origin);
        let is_input = !whole.origin.is_empty() && shape.kind == Kind::Unknown && !shape.is_list;
        let has_room = is_input && (!shape.is_closed || shape.fields.contains_key(name));
        let origin =
            if has_room { [&whole.origin[..], &[name.to_owned()]].concat() } else { vec![] };
        let known = match &whole.ty.kind {
            Kind::Record(fields) => {
                fields.iter().find(|(own, _)| own == name).map(|(_, ty)| ty.clone())
            }
            Kind::List(element) => {
                let binder = self.binder();
                let part = self.field(&Code::new(&binder, (**element).clone()), name)?;
                let each = |list: &[String]| format!("[{} for {binder} in {}]", part.text, list[0]);
                return Ok(self.lifted([whole], Kind::List(part.ty.clone().into()).into(), each));
            }
            _ => None,
        };
        let ty = known.or_else(|| has_room.then(|| self.inputs.at(&origin).ty()));
        let ty = ty.ok_or_else(|| format!("{} has no field `{name}` here", whole.ty.kind))?;
        let part = self.lifted([whole], ty, |whole| format!("{}.{}", whole[0], verbatim(name)));
        let part = self.current(Code { origin, ..part });
        self.fields.extend((has_room && part.ty.kind == Kind::Unknown).then(|| part.clone()));
        Ok(part)
    }

    pub fn binder(&mut self) -> String {
        self.frame.binders += 1;
        format!("_v{}", self.frame.binders)
    }

    /// The conditions under which no operand is null, and the operands as they are then.
    pub fn unwrapped<'c>(
        &mut self,
        operands: impl IntoIterator<Item = &'c Code>,
    ) -> (Vec<String>, Vec<String>) {
        let mut guards = Vec::new();
        let mut unwrap = |operand: &Code| {
            if !operand.ty.nullable {
                return operand.text.clone();
            }
            let binder = self.binder();
            guards.push(format!("{} is Some({binder})", operand.text));
            binder
        };
        let texts = operands.into_iter().map(&mut unwrap).collect();
        (guards, texts)
    }

    /// An operation whose result has this type where no operand is null.
    pub fn lifted<'c>(
        &mut self,
        operands: impl IntoIterator<Item = &'c Code> + Clone,
        ty: Type,
        write: impl FnOnce(&[String]) -> String,
    ) -> Code {
        if operands.clone().into_iter().any(Code::is_null) {
            return Code::new("None", ty.kind.or_null());
        }
        let (guards, texts) = self.unwrapped(operands);
        let result = Code::new(write(&texts), ty);
        if guards.is_empty() {
            return result;
        }
        let ty = result.ty.kind.clone().or_null();
        let text =
            format!("(if {} {{ {} }} else {{ None }})", guards.join(" && "), result.as_a(&ty));
        Code::new(text, ty)
    }

    fn arithmetic(&mut self, operator: &str, left: &Expr, right: &Expr) -> Translated {
        let (a, b) = (self.value(left)?, self.value(right)?);
        if matches!(a.ty.kind, Kind::Time(_)) || matches!(b.ty.kind, Kind::Time(_)) {
            return self.time_arithmetic(operator, &a, &b);
        }
        if operator == "+" && (a.ty.kind == Kind::Text || b.ty.kind == Kind::Text) {
            let operands = [self.demand(a, &Kind::Text)?, self.demand(b, &Kind::Text)?];
            return Ok(
                self.lifted(&operands, Kind::Text.into(), |x| format!("({} + {})", x[0], x[1]))
            );
        }
        let operands = [self.demand(a, &Kind::Number)?, self.demand(b, &Kind::Number)?];
        let number = Type::from(Kind::Number);
        Ok(match (operator, right) {
            ("**", Expr::Number(Num::Small(times @ 1..=LARGEST_EXPONENT))) => {
                let power = |x: &[String]| format!("({})", (0..*times).map(|_| &x[0]).join(" * "));
                self.lifted(&operands, number, power)
            }
            ("**", _) => {
                return Err(format!(
                    "`**` is supported only with a literal exponent from 1 to {LARGEST_EXPONENT}"
                ));
            }
            ("/", Expr::Number(divisor)) if !divisor.is_zero() => {
                let point = if divisor.is_integer() { ".0" } else { "" };
                self.lifted(&operands, number, |x| format!("({} / {}{point})", x[0], x[1]))
            }
            ("/", _) => self.quotient(&operands),
            _ => self.lifted(&operands, number, |x| format!("({} {operator} {})", x[0], x[1])),
        })
    }

    pub fn quotient(&mut self, operands: &[Code]) -> Code {
        self.functions.insert(DIVIDE.to_owned());
        self.lifted(operands, Kind::Number.or_null(), |x| format!("divide({}, {})", x[0], x[1]))
    }

    fn time_arithmetic(&mut self, operator: &str, a: &Code, b: &Code) -> Translated {
        use Temporal::{Date, DateTime, Months, Seconds, Time};
        let refusal =
            || format!("`{operator}` of {} and {} is not supported", a.ty.kind, b.ty.kind);
        let (Kind::Time(left), Kind::Time(right)) = (&a.ty.kind, &b.ty.kind) else {
            return Err(refusal());
        };
        let (result, [before, between, after]) = match (left, operator, right) {
            (Date, "-", Date) => (Seconds, ["(".into(), String::new(), format!(") * {DAY}")]),
            (Date, "+" | "-", Seconds) => {
                (Date, ["(".into(), format!(" * {DAY}"), format!(") / {DAY}")])
            }
            (DateTime, "-", DateTime) | (Time, "-", Time) => (Seconds, Default::default()),
            (DateTime | Seconds, "+" | "-", Seconds) | (Months, "+" | "-", Months) => {
                (*left, Default::default())
            }
            _ => return Err(refusal()),
        };
        let write =
            |x: &[String]| format!("({before}{}{between} {operator} {}{after})", x[0], x[1]);
        Ok(self.lifted([a, b], Kind::Time(result).into(), write))
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Translated {
        let condition = self.holds(condition, true)?;
        let [then, otherwise] = self.alike(then, otherwise)?;
        let ty = common([&then, &otherwise])?;
        let (then, otherwise) = (then.as_a(&ty), otherwise.as_a(&ty));
        Ok(Code::new(format!("(if {condition} {{ {then} }} else {{ {otherwise} }})"), ty))
    }

    /// Two values, each of which shows the other's type.
    pub fn alike(&mut self, a: &Expr, b: &Expr) -> Translated<[Code; 2]> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        let a = self.learn(a, &b.ty.kind);
        let b = self.learn(b, &a.ty.kind);
        Ok([a, b])
    }

    fn entries(&mut self, entries: &[(String, Expr)]) -> Translated {
        let outer = self.frame.scope.len();
        for (name, expr) in entries {
            let value = self.value(expr)?;
            self.frame.scope.push((name.clone(), value, None));
        }
        let fields =
            self.frame.scope.drain(outer..).map(|(name, code, _)| (name, code)).collect_vec();
        self.record(&fields)
    }
}

pub fn within_size(text: &str) -> Translated<()> {
    if text.len() > MOST_BYTES { Err("the expression is too large".to_owned()) } else { Ok(()) }
}

//! FEEL's conditions, which are true, false or null, as two of the model's: "is true" and "is false".

use itertools::Itertools;

use super::document::Element;
use super::expression::{Translated, within_size};
use super::feel::{Expr, INPUT, SUBJECT};
use super::lower::{Lowered, Lowering};
use super::types::{Code, Kind, common};

impl<'a> Lowering<'a> {
    /// The condition that a value, which reads this local, passes an element's unary tests.
    pub fn passes(
        &mut self,
        value: &Code,
        local: Option<usize>,
        tests: Element<'a>,
        alias: &str,
    ) -> Lowered<String> {
        let outer = self.frame.scope.len();
        self.frame
            .scope
            .extend([INPUT, SUBJECT].map(|name| (name.to_owned(), value.clone(), local)));
        let condition =
            self.document.unary_tests(tests, alias).and_then(|expr| self.holds(&expr, true));
        self.frame.scope.truncate(outer);
        condition.map_err(|why| tests.refuse(why))
    }

    /// The condition that an expression has the wanted value. It can stand as an operand of `&&`.
    pub fn holds(&mut self, expr: &Expr, wanted: bool) -> Translated<String> {
        let text = match expr {
            Expr::Bool(truth) => (*truth == wanted).to_string(),
            Expr::Not(operand) => self.holds(operand, !wanted)?,
            Expr::Or(_)
                if let Some(values) = expr.listed()
                    && values.len() > 1
                    && values.iter().all(|value| value.is_literal()) =>
            {
                self.is_listed(&values, wanted)?
            }
            Expr::And(parts) | Expr::Or(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.holds(part, wanted)).try_collect()?;
                match (matches!(expr, Expr::And(_)) == wanted, parts.is_empty()) {
                    (all, true) => all.to_string(),
                    (true, _) => parts.join(" && "),
                    (false, _) => format!("({})", parts.join(" || ")),
                }
            }
            Expr::In(subject, test) => {
                let subject = self.value(subject)?;
                self.frame.scope.push((SUBJECT.to_owned(), subject, None));
                let condition = self.holds(test, wanted);
                self.frame.scope.pop();
                condition?
            }
            Expr::Among(values) => self.is_among(values, wanted)?,
            Expr::Compare(sign @ ("=" | "!="), a, b) => {
                self.equals(a, b, wanted == (*sign == "="))?
            }
            Expr::Compare(sign, a, b) => self.is_ordered(sign, a, b, wanted)?,
            _ => {
                let value = self.value(expr).and_then(|value| self.demand(value, &Kind::Bool))?;
                self.guarded([&value], |x| format!("{}{}", if wanted { "" } else { "!" }, x[0]))
            }
        };
        within_size(&text).map(|()| text)
    }

    /// A condition as a value.
    pub fn truth(&mut self, condition: &Expr) -> Translated {
        let binders = self.frame.binders;
        let yes = self.holds(condition, true)?;
        // Whatever may be null has been given a binder, or made the condition a constant.
        if self.frame.binders == binders && !yes.contains("false") {
            return Ok(Code::new(format!("({yes})"), Kind::Bool));
        }
        let no = self.holds(condition, false)?;
        let text =
            format!("(if {yes} {{ Some(true) }} else if {no} {{ Some(false) }} else {{ None }})");
        Ok(Code::new(text, Kind::Bool.or_null()))
    }

    fn guarded<const N: usize>(
        &mut self,
        operands: [&Code; N],
        write: impl FnOnce(&[String]) -> String,
    ) -> String {
        if operands.into_iter().any(Code::is_null) {
            return false.to_string();
        }
        let (guards, texts) = self.unwrapped(operands);
        guards.into_iter().chain([write(&texts)]).join(" && ")
    }

    fn equals(&mut self, a: &Expr, b: &Expr, wanted: bool) -> Translated<String> {
        let [a, b] = self.alike(a, b)?;
        for (value, other) in [(&a, &b), (&b, &a)] {
            if other.is_null() && !value.origin.is_empty() {
                let shape = self.inputs.at(&value.origin);
                self.has_learned |= !std::mem::replace(&mut shape.is_nullable, true);
            }
        }
        let ty = common([&a, &b])?;
        Ok(format!("{} {} {}", a.as_a(&ty), if wanted { "==" } else { "!=" }, b.as_a(&ty)))
    }

    fn is_listed(&mut self, values: &[&Expr], wanted: bool) -> Translated<String> {
        let values: Vec<Code> = values.iter().map(|value| self.value(value)).try_collect()?;
        let subject = self.value(&Expr::Name(SUBJECT.to_owned()))?;
        let subject = self.learn(subject, &values[0].ty.kind);
        let ty = common([&subject].into_iter().chain(&values))?;
        let test =
            format!("{} in {{{}}}", subject.text, values.iter().map(|v| v.as_a(&ty)).join(", "));
        Ok(if wanted { test } else { format!("!({test})") })
    }

    fn is_among(&mut self, values: &Expr, wanted: bool) -> Translated<String> {
        let name = Expr::Name(SUBJECT.to_owned());
        let (subject, list) = (self.value(&name)?, self.value(values)?);
        match (&subject.ty.kind, &list.ty.kind) {
            (Kind::List(_), _) => self.equals(&name, values, wanted),
            (_, Kind::List(_)) => {
                let is_in = self.list_contains(list, subject)?;
                Ok(self.guarded([&is_in], |x| format!("{} == {wanted}", x[0])))
            }
            _ => self.equals(&name, values, wanted),
        }
    }

    fn is_ordered(&mut self, sign: &str, a: &Expr, b: &Expr, wanted: bool) -> Translated<String> {
        let [a, b] = self.alike(a, b)?;
        let [a, b] = match common([&a, &b])?.kind {
            Kind::Time(_) => [a, b],
            Kind::Text => return Err(format!("`{sign}` of strings is not supported")),
            _ => [self.demand(a, &Kind::Number)?, self.demand(b, &Kind::Number)?],
        };
        let sign = match (sign, wanted) {
            (_, true) => sign,
            ("<", _) => ">=",
            ("<=", _) => ">",
            (">", _) => "<=",
            _ => "<",
        };
        Ok(self.guarded([&a, &b], |x| format!("{} {sign} {}", x[0], x[1])))
    }
}

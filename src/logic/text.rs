//! Values and constraints written as a model would write them.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::{Atom, Factor, Kind, Linear, Num, Op, Predicate, Relation, Value, Var};
use crate::model::Type;
use crate::syntax::quoted;

/// What to call logical variables. One without a name is `x0`, `x1` and so on.
#[derive(Clone, Debug, Default)]
pub struct Names {
    names: HashMap<u32, String>,
    is_source: bool,
}

impl Names {
    /// Names whose text can be parsed again, at the price of backticks and `1.0/3`.
    pub fn for_source() -> Names {
        Names { is_source: true, ..Names::default() }
    }

    fn word<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.is_source { quoted(name) } else { name.into() }
    }

    fn number(&self, n: &Num) -> String {
        if self.is_source { n.to_string().replace('/', ".0/") } else { n.to_string() }
    }

    /// Names each variable that stands alone in the value after its place, unless it has a name.
    pub fn learn(&mut self, place: &str, value: &Value, ty: &Type) {
        if let Some(var) = value.as_variable() {
            self.names.entry(var.index).or_insert_with(|| place.to_owned());
        }
        for (i, (child, child_type)) in value.typed_children(ty).enumerate() {
            if child.is_concrete() {
                continue;
            }
            if let (Type::Map(types, _), [key, content]) = (ty, child.children()) {
                self.learn(&format!("{place}.key{i}"), key, &types[0]);
                self.learn(&format!("{place}[{}]", self.value(key, &types[0])), content, &types[1]);
                continue;
            }
            let place = match ty {
                Type::Struct(declared) => format!("{place}.{}", declared.field_names[i]),
                Type::Tuple(_) | Type::Enum(_) => format!("{place}.{i}"),
                _ => format!("{place}[{i}]"),
            };
            self.learn(&place, child, &child_type);
        }
    }

    /// The same names, each with a prime.
    pub fn primed(mut self) -> Names {
        self.names.values_mut().for_each(|name| name.push('\''));
        self
    }

    /// Whether some variable is called so.
    pub fn has(&self, name: &str) -> bool {
        self.names.values().any(|known| known == name)
    }

    /// Takes the other's names for the variables that have none.
    pub fn extend(&mut self, other: Names) {
        for (index, name) in other.names {
            self.names.entry(index).or_insert(name);
        }
    }

    pub fn value(&self, value: &Value, ty: &Type) -> String {
        let parts = || value.typed_children(ty).map(|(child, ty)| self.value(child, &ty));
        let list = || parts().collect::<Vec<_>>().join(", ");
        match (value, ty) {
            (Value::Tag(variant), Type::Enum(declared)) => {
                self.word(&declared.variants[*variant as usize].name).into_owned()
            }
            (Value::Node(Kind::Record(variant), _), Type::Enum(declared)) => {
                format!("{}({})", self.word(&declared.variants[*variant as usize].name), list())
            }
            (Value::Node(..) | Value::Tag(_), Type::Struct(declared)) => {
                let fields = declared
                    .field_names
                    .iter()
                    .zip(parts())
                    .map(|(name, part)| format!("{}: {part}", self.word(name)));
                format!("{}({})", self.word(&declared.name), fields.collect::<Vec<_>>().join(", "))
            }
            (Value::Node(_, entries), Type::Map(types, _)) => {
                let entry = |entry: &Value| {
                    let [key, value] = [0, 1].map(|i| self.value(&entry.children()[i], &types[i]));
                    format!("{key}: {value}")
                };
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
            (Value::Node(Kind::Set, _), _) => format!("{{{}}}", list()),
            (Value::Node(Kind::Seq, _), _) => format!("[{}]", list()),
            (Value::Node(..) | Value::Tag(_), _) => format!("({})", list()),
            _ => self.scalar(value),
        }
    }

    fn scalar(&self, value: &Value) -> String {
        match value {
            Value::Bool(b) => b.to_string(),
            Value::Num(n) => self.number(n),
            Value::Str(s) => format!("{s:?}"),
            Value::Term(term) => self.sum(term),
            _ => "_".to_owned(),
        }
    }

    fn operand(&self, value: &Value) -> String {
        let is_simple = value.as_variable().is_some() || value.is_concrete();
        if is_simple { self.scalar(value) } else { format!("({})", self.scalar(value)) }
    }

    fn sum(&self, sum: &Linear) -> String {
        let terms = sum.terms.iter().map(|(factor, times)| {
            let text = match factor {
                _ if times.is_unit() => self.factor(factor),
                Factor::Var(_) => {
                    format!("{} * {}", self.number(&times.abs()), self.factor(factor))
                }
                Factor::Apply(_) => {
                    format!("{} * ({})", self.number(&times.abs()), self.factor(factor))
                }
            };
            (times.is_negative(), text)
        });
        let constant = (!sum.constant.is_zero() || sum.terms.is_empty())
            .then(|| (sum.constant.is_negative(), self.number(&sum.constant.abs())));
        terms.chain(constant).fold(String::new(), |text, (is_negative, part)| {
            match (&*text, is_negative) {
                ("", false) => part,
                ("", true) if part.contains(['/', '%']) => format!("-({part})"),
                ("", true) => format!("-{part}"),
                (_, false) => format!("{text} + {part}"),
                (_, true) => format!("{text} - {part}"),
            }
        })
    }

    fn factor(&self, factor: &Factor) -> String {
        let application = match factor {
            Factor::Var(var) => return self.variable(*var),
            Factor::Apply(application) => application,
        };
        let operand = |i: usize| self.operand(&application.arguments[i]);
        match application.op {
            Op::Multiply => format!("{} * {}", operand(0), operand(1)),
            Op::Divide | Op::Quotient => format!("{} / {}", operand(0), operand(1)),
            Op::Remainder => format!("{} % {}", operand(0), operand(1)),
            Op::Concat => format!("{} + {}", operand(0), operand(1)),
            Op::Floor => format!("floor({})", self.scalar(&application.arguments[0])),
            Op::Len => format!("{}.len()", operand(0)),
            Op::Substring => format!("{}[{1}..{1} + {2}]", operand(0), operand(1), operand(2)),
        }
    }

    fn variable(&self, var: Var) -> String {
        self.names.get(&var.index).cloned().unwrap_or_else(|| format!("x{}", var.index))
    }

    pub fn atom(&self, atom: &Atom) -> String {
        let (predicate, arguments, holds) = match atom {
            Atom::Compare(sum, relation) => return self.comparison(sum, *relation),
            Atom::Test(predicate, arguments, holds) => (predicate, arguments, *holds),
        };
        let not = if holds { "" } else { "!" };
        let call = |method: &str, argument: String| {
            format!("{not}{}.{method}({argument})", self.operand(&arguments[0]))
        };
        match predicate {
            Predicate::Same => {
                let sign = if holds { "==" } else { "!=" };
                format!("{} {sign} {}", self.scalar(&arguments[1]), self.scalar(&arguments[0]))
            }
            Predicate::Contains => call("contains", self.scalar(&arguments[1])),
            Predicate::StartsWith => call("starts_with", self.scalar(&arguments[1])),
            Predicate::EndsWith => call("ends_with", self.scalar(&arguments[1])),
            Predicate::Matches(regex) => call("matches", format!("{:?}", regex.source)),
            Predicate::Exists(body) => {
                let bound = (0..body.bound).map(|i| format!("y{i}"));
                let names =
                    bound.clone().chain(arguments.iter().map(|argument| self.operand(argument)));
                let inner = Names { names: (0..).zip(names).collect(), ..*self };
                format!(
                    "{not}(for some {}: {})",
                    bound.collect::<Vec<_>>().join(", "),
                    inner.conjunction(&body.atoms)
                )
            }
        }
    }

    pub fn conjunction(&self, atoms: &[Atom]) -> String {
        atoms.iter().map(|atom| self.atom(atom)).collect::<Vec<_>>().join(" && ")
    }

    /// Puts what is added on the left and what is subtracted on the right.
    fn comparison(&self, sum: &Linear, relation: Relation) -> String {
        let is_flipped = sum.terms.iter().all(|(_, times)| times.is_negative());
        let sum = if is_flipped { sum.clone().negated() } else { sum.clone() };
        let mut sides = [Linear::constant(Num::ZERO), Linear::constant(-&sum.constant)];
        for (factor, times) in sum.terms {
            sides[usize::from(times.is_negative())].add_factor(factor, times.abs());
        }
        let sign = match (relation, is_flipped) {
            (Relation::Equal, _) => "==",
            (Relation::NotEqual, _) => "!=",
            (Relation::Less, false) => "<",
            (Relation::Less, true) => ">",
            (Relation::AtMost, false) => "<=",
            (Relation::AtMost, true) => ">=",
        };
        format!("{} {sign} {}", self.sum(&sides[0]), self.sum(&sides[1]))
    }
}

impl Value {
    /// Its children with their types. A map's are (key, value) tuples.
    pub fn typed_children<'a>(&'a self, ty: &'a Type) -> impl Iterator<Item = (&'a Value, Type)> {
        self.children().iter().enumerate().map(move |(i, child)| match ty.element() {
            Some(element) => (child, element),
            None => (child, ty.fields(self.variant().unwrap_or(0))[i].clone()),
        })
    }
}

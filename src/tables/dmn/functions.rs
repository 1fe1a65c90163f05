//! Calls, and those of FEEL's built-in functions that the model can say exactly.

use itertools::Itertools;

use super::expression::Translated;
use super::lower::Lowering;
use super::types::{Code, Kind, Type, common, list};

const ROUND: &str = "\
/// To the nearest multiple of `unit`, and from halfway to the even one.
fn round(value: real, unit: real) -> real {
  let above = value / unit + 0.5;
  let nearest = floor(above);
  return unit * (if nearest == above && nearest % 2 == 1 { nearest - 1 } else { nearest });
}";
const MOST_DECIMALS: usize = 34;

/// The parameters, result and text of a function that is one expression; `#` is each argument.
fn formula(name: &str) -> Option<(&'static [Kind], Kind, &'static str)> {
    use Kind::{Bool, Number, Text};
    const NUMBER: &[Kind] = &[Number];
    const TEXTS: &[Kind] = &[Text, Text];
    Some(match name {
        "abs" => (NUMBER, Number, "abs(#)"),
        "floor" => (NUMBER, Number, "floor(1.0 * #)"),
        "ceiling" => (NUMBER, Number, "(-floor(-1.0 * #))"),
        "contains" => (TEXTS, Bool, "(#.contains(#))"),
        "starts with" => (TEXTS, Bool, "(#.starts_with(#))"),
        "ends with" => (TEXTS, Bool, "(#.ends_with(#))"),
        "string length" => (&TEXTS[..1], Number, "(#.len())"),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub fn call(&mut self, name: &str, given: Vec<(Option<String>, Code)>) -> Translated {
        let mut models = self.document.root.children("businessKnowledgeModel");
        if let Some(model) = models.find(|model| model.name() == name) {
            return self.invoke(model, given);
        }
        if given.iter().any(|(name, _)| name.is_some()) {
            return Err(format!("the function `{name}` is not supported with named arguments"));
        }
        let arguments = given.into_iter().map(|(_, argument)| argument).collect_vec();
        match (name, &arguments[..]) {
            _ if let Some((kinds, result, text)) = formula(name)
                && kinds.len() == arguments.len() =>
            {
                let arguments = self.demand_all(&arguments, kinds)?;
                let fill = |x: &[String]| {
                    text.split('#').interleave(x.iter().map(String::as_str)).collect()
                };
                Ok(self.lifted(&arguments, result.into(), fill))
            }
            ("sum" | "min" | "max" | "count", [values]) => self.aggregate(name, values.clone()),
            ("sum" | "min" | "max", [_, _, ..]) => {
                let kind = common(&arguments)?.kind;
                let kind = if kind == Kind::Unknown { Kind::Number } else { kind };
                let values = list(&self.demand_all(&arguments, &vec![kind; arguments.len()])?)?;
                self.aggregate(name, values)
            }
            ("list contains", [values, value]) => self.list_contains(values.clone(), value.clone()),
            ("modulo", [_, _]) => {
                let mut operands = self.demand_all(&arguments, &[Kind::Number, Kind::Number])?;
                operands.push(self.quotient(&operands));
                let rest = |x: &[String]| format!("({} - {} * floor({}))", x[0], x[1], x[2]);
                Ok(self.lifted(&operands, Kind::Number.into(), rest))
            }
            ("decimal", [value, scale])
                if let Ok(scale @ 0..=MOST_DECIMALS) = scale.text.parse() =>
            {
                let value = self.demand(value.clone(), &Kind::Number)?;
                let unit = if scale == 0 { "1".to_owned() } else { format!("0.{:0>scale$}", 1) };
                self.functions.insert(ROUND.to_owned());
                Ok(self
                    .lifted([&value], Kind::Number.into(), |x| format!("round({}, {unit})", x[0])))
            }
            _ => {
                Err(format!("the function `{name}` is not supported, or not with these arguments"))
            }
        }
    }

    fn demand_all(&mut self, values: &[Code], kinds: &[Kind]) -> Translated<Vec<Code>> {
        values.iter().zip(kinds).map(|(value, kind)| self.demand(value.clone(), kind)).collect()
    }

    /// A list and the type of its elements, which for an untyped input are of the `usual` kind.
    fn elements(&mut self, values: Code, usual: Kind) -> Translated<(Code, Type)> {
        let values = self.learn(values, &Kind::List(Type::from(usual).into()));
        match values.ty.kind.clone() {
            Kind::List(element) => Ok((values, (*element).clone())),
            other => Err(format!("expected a list, found {other}")),
        }
    }

    /// `count`; or `sum`, `min` or `max`, which are null if the list is empty or holds a null.
    pub fn aggregate(&mut self, name: &str, values: Code) -> Translated {
        let (values, element) = self.elements(values, Kind::Number)?;
        if name == "count" {
            return Ok(self.lifted([&values], Kind::Number.into(), |x| format!("({}.len())", x[0])));
        }
        let kind = match element.kind {
            Kind::Number | Kind::Integer => Kind::Number,
            Kind::Time(_) if name != "sum" => element.kind,
            other => {
                return Err(format!("the {name} of a list that holds {other} is not supported"));
            }
        };
        let (each, pattern) = (self.binder(), |each| format!("Some({each})"));
        Ok(self.lifted([&values], kind.or_null(), |x| {
            let (pattern, has_null) = match element.nullable {
                true => (pattern(&each), format!(" || None in {}", x[0])),
                false => (each.clone(), String::new()),
            };
            let fold = format!("{name}({each} for {pattern} in {})", x[0]);
            format!("(if {}.is_empty(){has_null} {{ None }} else {{ Some({fold}) }})", x[0])
        }))
    }

    pub fn list_contains(&mut self, values: Code, value: Code) -> Translated {
        let (values, element) = self.elements(values, value.ty.kind.clone())?;
        let value = self.learn(value, &element.kind);
        let (each, ty) = (Code::new(self.binder(), element.clone()), element.join(&value.ty)?);
        let test = format!("{} == {} for {}", each.as_a(&ty), value.as_a(&ty), each.text);
        Ok(self.lifted([&values], Kind::Bool.into(), |x| format!("any({test} in {})", x[0])))
    }
}

//! The atoms of a constraint, each in a normal form.

use std::sync::Arc;

use super::{Factor, Linear, Num, Sealed, Sort, Value, Var};
use crate::model::Regex;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// How a sum compares with 0. Over integers its coefficients are coprime and it is never
    /// `Less`; otherwise its first coefficient is 1 or -1.
    Compare(Linear, Relation),
    /// A predicate, its arguments, and whether it holds.
    Test(Predicate, Vec<Value>, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    AtMost,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Predicate {
    /// Two strings are equal.
    Same,
    Contains,
    StartsWith,
    EndsWith,
    Matches(Regex),
    /// Some values of the bound variables satisfy the atoms.
    Exists(Arc<Sealed>),
}

/// A condition that may have simplified away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Truth {
    Known(bool),
    If(Atom),
}

impl Truth {
    pub fn compare(mut sum: Linear, mut relation: Relation) -> Truth {
        let Some((_, first)) = sum.terms.first() else {
            let sign = sum.constant.cmp(&Num::ZERO);
            return Truth::Known(match relation {
                Relation::Equal => sign.is_eq(),
                Relation::NotEqual => sign.is_ne(),
                Relation::Less => sign.is_lt(),
                Relation::AtMost => sign.is_le(),
            });
        };
        let integers = sum.terms.iter().all(|(factor, _)| factor.sort() == Sort::Int);
        let is_order = matches!(relation, Relation::Less | Relation::AtMost);
        let mut unit = first.abs();
        if integers && !sum.terms.iter().all(|(_, times)| times.is_unit()) {
            unit = sum.terms.iter().fold(unit, |unit, (_, times)| unit.gcd(times));
        }
        if !is_order && first.is_negative() {
            unit = -&unit;
        }
        if unit != Num::ONE {
            sum = sum.scaled(&(&Num::ONE / &unit));
        }
        match relation {
            _ if !integers => {}
            Relation::Less => {
                sum.constant = &sum.constant.floor() + &Num::ONE;
                relation = Relation::AtMost;
            }
            _ if sum.constant.is_integer() => {}
            Relation::AtMost => sum.constant = sum.constant.ceiling(),
            _ => return Truth::Known(relation == Relation::NotEqual),
        }
        Truth::If(Atom::Compare(sum, relation))
    }

    /// How two numbers compare.
    pub fn relate(left: &Value, relation: Relation, right: &Value) -> Truth {
        Truth::compare(Linear::difference(left, right), relation)
    }

    /// Whether two numbers, or two strings, are equal.
    pub fn equal(left: &Value, right: &Value) -> Truth {
        match left.sort() {
            Some(Sort::String) => Truth::test(Predicate::Same, vec![left.clone(), right.clone()]),
            _ => Truth::relate(left, Relation::Equal, right),
        }
    }

    pub fn test(predicate: Predicate, mut arguments: Vec<Value>) -> Truth {
        use Value::Str;
        Truth::Known(match (&predicate, &arguments[..]) {
            (Predicate::Same, [Str(a), Str(b)]) => a == b,
            (Predicate::Contains, [Str(a), Str(b)]) => a.contains(&**b),
            (Predicate::StartsWith, [Str(a), Str(b)]) => a.starts_with(&**b),
            (Predicate::EndsWith, [Str(a), Str(b)]) => a.ends_with(&**b),
            (Predicate::Matches(regex), [Str(s)]) => regex.whole.is_match(s),
            (Predicate::Same, [a, b]) if a == b => true,
            _ => {
                if predicate == Predicate::Same {
                    arguments.sort();
                }
                return Truth::If(Atom::Test(predicate, arguments, true));
            }
        })
    }

    pub fn negated(self) -> Truth {
        match self {
            Truth::Known(holds) => Truth::Known(!holds),
            Truth::If(atom) => Truth::If(atom.negated()),
        }
    }

    /// Adds the condition to a conjunction; `None` if it is false.
    pub fn add_to(self, atoms: &mut Vec<Atom>) -> Option<()> {
        match self {
            Truth::Known(holds) => holds.then_some(()),
            Truth::If(atom) => {
                atoms.push(atom);
                Some(())
            }
        }
    }
}

impl Atom {
    pub fn negated(self) -> Atom {
        match self {
            Atom::Test(predicate, arguments, holds) => Atom::Test(predicate, arguments, !holds),
            Atom::Compare(sum, Relation::Equal) => Atom::Compare(sum, Relation::NotEqual),
            Atom::Compare(sum, Relation::NotEqual) => Atom::Compare(sum, Relation::Equal),
            Atom::Compare(sum, Relation::Less) => Atom::Compare(sum.negated(), Relation::AtMost),
            Atom::Compare(sum, Relation::AtMost) => {
                match Truth::compare(sum.negated(), Relation::Less) {
                    Truth::If(atom) => atom,
                    Truth::Known(_) => {
                        unreachable!("an inequality with a variable is not constant")
                    }
                }
            }
        }
    }

    pub fn has_variable(&self, test: &mut dyn FnMut(Var) -> bool) -> bool {
        match self {
            Atom::Compare(sum, _) => sum.has_variable(test),
            Atom::Test(_, arguments, _) => arguments.iter().any(|a| a.has_variable(test)),
        }
    }

    pub fn each_variable(&self, mut visit: impl FnMut(Var)) {
        self.has_variable(&mut |var| {
            visit(var);
            false
        });
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.has_variable(&mut |other| other == var)
    }

    /// Whether the variable stands anywhere but as a factor of a compared sum.
    pub fn buries(&self, var: Var) -> bool {
        match self {
            Atom::Compare(sum, _) => sum.buries(var),
            Atom::Test(..) => self.mentions(var),
        }
    }

    pub fn substitute(&self, value_of: &dyn Fn(Var) -> Option<Value>) -> Truth {
        match self {
            Atom::Compare(sum, relation) => {
                Truth::compare(sum.substitute_numbers(value_of), *relation)
            }
            Atom::Test(predicate, arguments, holds) => {
                let arguments = arguments.iter().map(|a| a.substitute(value_of)).collect();
                let truth = Truth::test(predicate.clone(), arguments);
                if *holds { truth } else { truth.negated() }
            }
        }
    }

    /// The condition where the first variables, by number, have these values.
    pub fn at(&self, values: &[Value]) -> Truth {
        self.substitute(&|var| values.get(var.index as usize).cloned())
    }

    /// The same atom over other variables. No two may get the same index.
    pub fn rename(&self, index_of: impl Fn(Var) -> u32) -> Atom {
        let renamed = match self {
            Atom::Compare(sum, relation) if sum.is_linear() => {
                let mut renamed = Linear::constant(sum.constant.clone());
                for (factor, times) in &sum.terms {
                    if let Factor::Var(var) = factor {
                        renamed.add_factor(Factor::Var(var.at(index_of(*var))), times.clone());
                    }
                }
                Truth::compare(renamed, *relation)
            }
            _ => self.substitute(&|var| Some(var.at(index_of(var)).into())),
        };
        match renamed {
            Truth::If(atom) => atom,
            Truth::Known(_) => unreachable!("renaming keeps variables apart"),
        }
    }

    /// The value that this equation gives a variable, if the variable's sort can always hold it.
    pub fn solve_for(&self, var: Var) -> Option<Value> {
        match self {
            Atom::Compare(sum, Relation::Equal) if !sum.buries(var) => {
                let mut value = sum.clone().scaled(&(&Num::Small(-1) / sum.coefficient(var)?));
                value.add_factor(Factor::Var(var), Num::ONE);
                (value.sort() <= var.sort).then(|| value.into())
            }
            Atom::Test(Predicate::Same, sides, true) => {
                let other =
                    &sides[1 - sides.iter().position(|side| side.as_variable() == Some(var))?];
                (!other.has_variable(&mut |inner| inner == var)).then(|| other.clone())
            }
            _ => None,
        }
    }

    /// Whether it is a linear comparison, or says that two strings are equal or not.
    pub fn is_linear(&self) -> bool {
        match self {
            Atom::Compare(sum, _) => sum.is_linear(),
            Atom::Test(predicate, sides, _) => {
                *predicate == Predicate::Same && !sides.iter().any(Value::is_nonlinear)
            }
        }
    }

    pub(super) fn is_linear_comparison(&self) -> bool {
        matches!(self, Atom::Compare(sum, _) if sum.is_linear())
    }

    pub fn is_equation(&self) -> bool {
        matches!(self, Atom::Compare(_, Relation::Equal) | Atom::Test(Predicate::Same, _, true))
    }
}

impl Sealed {
    /// The substitution that numbers the bound variables from `fresh` and fills in the arguments.
    pub fn opening(&self, fresh: u32, arguments: &[Value]) -> impl Fn(Var) -> Option<Value> {
        move |var| match var.index.checked_sub(self.bound) {
            None => Some(var.at(fresh + var.index).into()),
            Some(argument) => Some(arguments[argument as usize].clone()),
        }
    }
}

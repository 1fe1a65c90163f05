//! The only file that talks to Z3.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use num_rational::BigRational;
use regex_syntax::hir::{Hir, HirKind};
use z3::ast::{self, Ast, Bool, Dynamic, Int, Real, Regexp};
use z3::{Model, Params, SatResult, Solver, Tactic};

use super::alphabet::{Alphabet, characters};
use super::project::variables;
use super::{Atom, Factor, Linear, Num, Op, Predicate, Relation, Sealed, Sort, Truth, Value, Var};

/// Older versions number their operators differently from what the `z3` crate expects.
const OLDEST: (u32, u32, u32) = (5, 3, 0);
/// The time that each strategy first gets; it grows by this factor from round to round.
const FIRST_SLICE: Duration = Duration::from_millis(250);
const SLICE_GROWTH: u32 = 4;
/// The limits that we try in turn on the strings of an example.
const STRING_LENGTHS: [i64; 2] = [16, 256];
/// Some tens of milliseconds of linear arithmetic, in the units of Z3's `rlimit`.
const LITTLE_WORK: u32 = 100_000;
/// The most bytes of a string in an example.
const LONGEST_STRING: usize = 1 << 20;

/// A way to put a question. Each is quick on some questions on which the others give up.
#[derive(Clone, Copy)]
enum Strategy {
    Incremental,
    Fresh,
    Tactics(&'static [&'static str]),
}

const QUANTIFIER_FREE: &[Strategy] = &[Strategy::Incremental, Strategy::Fresh];
const QUANTIFIED: &[Strategy] = &[
    Strategy::Tactics(&["simplify", "qsat"]),
    Strategy::Fresh,
    Strategy::Tactics(&["simplify", "qe", "smt"]),
];

pub struct Z3 {
    incremental: Solver,
    /// Setting a solver's parameters is slow, so we remember its time limit.
    slice: std::cell::Cell<Option<Duration>>,
    /// Once it is set, no further attempt begins.
    interrupt: Arc<AtomicBool>,
}

impl Z3 {
    pub fn start(interrupt: Arc<AtomicBool>) -> Result<Z3, String> {
        let (mut version, mut revision) = ((0, 0, 0), 0);
        // SAFETY: it only writes the four numbers.
        unsafe {
            z3_sys::Z3_get_version(&mut version.0, &mut version.1, &mut version.2, &mut revision)
        };
        if version < OLDEST {
            let (major, minor, patch) = OLDEST;
            return Err(format!(
                "Z3 {major}.{minor}.{patch} or later is needed, but {} was loaded",
                z3::full_version()
            ));
        }
        Ok(Z3 { incremental: Solver::new(), slice: Some(Duration::ZERO).into(), interrupt })
    }

    /// An error gives the reason why Z3 does not know.
    pub fn satisfiable(&self, atoms: &[Atom], time: Duration) -> Result<bool, String> {
        Ok(self.solve(atoms, &Alphabet::of(atoms), time, |_| ())?.is_some())
    }

    /// Z3 may choose a string too long for it to spell out, so then we ask for short ones.
    pub fn example(
        &self,
        atoms: &[Atom],
        values: &[Value],
        time: Duration,
    ) -> Result<Vec<Value>, String> {
        // Left to itself Z3 may pick a string of thousands of characters.
        let strings = variables(atoms, 0).into_iter().filter(|var| var.sort == Sort::String);
        let is_long =
            |value: &Value| matches!(value, Value::Str(s) if s.len() as i64 > STRING_LENGTHS[0]);
        let found = self.any_example(atoms, values, time)?;
        for most in STRING_LENGTHS {
            if found.as_ref().is_none_or(|found| found.iter().any(is_long))
                && strings.clone().next().is_some()
            {
                let mut atoms = atoms.to_vec();
                for len in strings.clone().map(|var| Op::Len.apply(&[var.into()])) {
                    Truth::relate(&len, Relation::AtMost, &Value::int(most)).add_to(&mut atoms);
                }
                if let Ok(Some(shorter)) = self.any_example(&atoms, values, time) {
                    return Ok(shorter);
                }
            }
        }
        found.ok_or_else(|| "its example is irrational, or too long".to_owned())
    }

    /// `None` if we cannot read Z3's example.
    fn any_example(
        &self,
        atoms: &[Atom],
        values: &[Value],
        time: Duration,
    ) -> Result<Option<Vec<Value>>, String> {
        let alphabet = Alphabet::of(atoms);
        let model = self
            .solve(atoms, &alphabet, time, Solver::get_model)?
            .flatten()
            .ok_or("it found no example")?;
        let mut constants = hashbrown::HashMap::new();
        for value in values {
            value.each_variable(|var| {
                constants.entry(var).or_insert_with(|| read(&model, var, &alphabet));
            });
        }
        if constants.values().any(Option::is_none) {
            return Ok(None);
        }
        Ok(Some(values.iter().map(|v| v.substitute(&|var| constants[&var].clone())).collect()))
    }

    /// `None` if the atoms cannot hold; else what `inspect` takes from the solver that says they can.
    fn solve<T>(
        &self,
        atoms: &[Atom],
        alphabet: &Alphabet,
        time: Duration,
        inspect: impl Fn(&Solver) -> T,
    ) -> Result<Option<T>, String> {
        let formula =
            Scope { alphabet, depth: 0, bound: 0, arguments: Vec::new() }.conjunction(atoms);
        if atoms.iter().all(is_easy)
            && let Ok(answer) = self.attempt(Strategy::Incremental, &formula, None, &inspect)
        {
            return Ok(answer);
        }
        let is_quantified = atoms
            .iter()
            .any(|atom| matches!(atom, Atom::Test(Predicate::Exists(body), ..) if body.bound > 0));
        let mut strategies = if is_quantified { QUANTIFIED } else { QUANTIFIER_FREE }.to_vec();
        let (started, mut slice, mut reason) = (Instant::now(), FIRST_SLICE, "timeout".to_owned());
        while !strategies.is_empty() {
            for strategy in std::mem::take(&mut strategies) {
                if self.interrupt.load(Ordering::Relaxed) {
                    return Err("interrupted".to_owned());
                }
                let Some(left) = time.checked_sub(started.elapsed()) else {
                    return Err("timeout".to_owned());
                };
                let attempt = Instant::now();
                match self.attempt(strategy, &formula, Some(slice.min(left)), &inspect) {
                    Ok(answer) => return Ok(answer),
                    Err(_) if attempt.elapsed() >= slice.min(left) => strategies.push(strategy),
                    Err(why) => reason = why,
                }
            }
            slice *= SLICE_GROWTH;
        }
        Err(reason)
    }

    /// With no time, the attempt gets a little work instead: a timer costs Z3 a thread switch.
    fn attempt<T>(
        &self,
        strategy: Strategy,
        formula: &Bool,
        time: Option<Duration>,
        inspect: impl Fn(&Solver) -> T,
    ) -> Result<Option<T>, String> {
        let fresh = match strategy {
            Strategy::Incremental => None,
            Strategy::Fresh => Some(Solver::new()),
            Strategy::Tactics(names) => names
                .iter()
                .map(|name| Tactic::new(name))
                .reduce(|a, b| a.and_then(&b))
                .map(|t| t.solver()),
        };
        let solver = fresh.as_ref().unwrap_or(&self.incremental);
        if fresh.is_some() || self.slice.replace(time) != time {
            let mut params = Params::new();
            let milliseconds = time.and_then(|time| u32::try_from(time.as_millis() + 1).ok());
            params.set_u32("timeout", milliseconds.unwrap_or(u32::MAX));
            params.set_u32("rlimit", if time.is_some() { 0 } else { LITTLE_WORK });
            // Otherwise Z3 takes Ctrl-C for itself.
            params.set_bool("ctrl_c", false);
            solver.set_params(&params);
        }
        if fresh.is_none() {
            solver.push();
        }
        solver.assert(formula);
        let answer = match solver.check() {
            SatResult::Sat => Ok(Some(inspect(solver))),
            SatResult::Unsat => Ok(None),
            SatResult::Unknown => Err(solver.get_reason_unknown().unwrap_or_default()),
        };
        if fresh.is_none() {
            solver.pop(1);
        }
        answer
    }
}

/// Whether it is linear, or a group of linear atoms that binds no variable.
fn is_easy(atom: &Atom) -> bool {
    match atom {
        Atom::Test(Predicate::Exists(body), arguments, _) if body.bound == 0 => {
            body.atoms.iter().all(Atom::is_linear) && !arguments.iter().any(Value::is_nonlinear)
        }
        _ => atom.is_linear(),
    }
}

/// A number or string in Z3.
#[derive(Clone)]
enum Term {
    Int(Int),
    Real(Real),
    String(ast::String),
}

impl Term {
    fn variable(var: Var, depth: u32) -> Term {
        let name = format!("{:?}{}_{depth}", var.sort, var.index);
        match var.sort {
            Sort::Int => Term::Int(Int::new_const(name)),
            Sort::Real => Term::Real(Real::new_const(name)),
            Sort::String => Term::String(ast::String::new_const(name)),
        }
    }

    fn number(n: &Num) -> Term {
        match n {
            Num::Small(n) => Term::Int(Int::from_i64(*n)),
            Num::Big(n) if n.is_integer() => {
                Term::Int(n.numer().to_string().parse().expect("digits"))
            }
            _ => {
                let n = n.rational();
                let (numerator, denominator) = (n.numer().to_string(), n.denom().to_string());
                Term::Real(Real::from_rational_str(&numerator, &denominator).expect("digits"))
            }
        }
    }

    fn int(&self) -> Int {
        match self {
            Term::Int(n) => n.clone(),
            _ => self.real().to_int(),
        }
    }

    fn real(&self) -> Real {
        match self {
            Term::Int(n) => n.to_real(),
            Term::Real(n) => n.clone(),
            Term::String(_) => unreachable!("a string is not a number"),
        }
    }

    fn string(&self) -> &ast::String {
        match self {
            Term::String(s) => s,
            _ => unreachable!("a number is not a string"),
        }
    }

    fn dynamic(&self) -> Dynamic {
        match self {
            Term::Int(n) => Dynamic::from_ast(n),
            Term::Real(n) => Dynamic::from_ast(n),
            Term::String(s) => Dynamic::from_ast(s),
        }
    }

    /// Works on integers if all the operands are integers.
    fn combine(operands: &[Term], int: fn(&[Int]) -> Int, real: fn(&[Real]) -> Real) -> Term {
        match operands {
            [only] => only.clone(),
            _ if operands.iter().all(|operand| matches!(operand, Term::Int(_))) => {
                Term::Int(int(&operands.iter().map(Term::int).collect::<Vec<_>>()))
            }
            _ => Term::Real(real(&operands.iter().map(Term::real).collect::<Vec<_>>())),
        }
    }
}

/// The namespace of the atoms being translated: the outermost one, or that of a quantifier.
struct Scope<'a> {
    alphabet: &'a Alphabet,
    depth: u32,
    bound: u32,
    arguments: Vec<Term>,
}

impl Scope<'_> {
    fn conjunction(&self, atoms: &[Atom]) -> Bool {
        Bool::and(&atoms.iter().map(|atom| self.atom(atom)).collect::<Vec<_>>())
    }

    fn atom(&self, atom: &Atom) -> Bool {
        macro_rules! compare {
            ($sum:expr, $relation:expr, $zero:expr) => {
                match $relation {
                    Relation::Equal => $sum.eq($zero),
                    Relation::NotEqual => $sum.ne($zero),
                    Relation::Less => $sum.lt($zero),
                    Relation::AtMost => $sum.le($zero),
                }
            };
        }
        match atom {
            Atom::Compare(sum, relation) => match self.sum(sum) {
                Term::Int(sum) => compare!(sum, relation, Int::from_i64(0)),
                sum => compare!(sum.real(), relation, Real::from_rational(0, 1)),
            },
            Atom::Test(predicate, arguments, holds) => {
                let test = self.test(predicate, self.terms(arguments));
                if *holds { test } else { test.not() }
            }
        }
    }

    fn test(&self, predicate: &Predicate, arguments: Vec<Term>) -> Bool {
        let string = |i: usize| arguments[i].string();
        match predicate {
            Predicate::Same => string(0).eq(string(1)),
            Predicate::Contains => string(0).contains(string(1)),
            Predicate::StartsWith => string(1).prefix(string(0)),
            Predicate::EndsWith => string(1).suffix(string(0)),
            Predicate::Matches(regex) => {
                string(0).regex_matches(&language(&regex.tree, self.alphabet))
            }
            Predicate::Exists(body) => self.exists(body, arguments),
        }
    }

    fn exists(&self, body: &Sealed, arguments: Vec<Term>) -> Bool {
        let inner = Scope { depth: self.depth + 1, bound: body.bound, arguments, ..*self };
        let bound = variables(&body.atoms, 0).into_iter().filter(|var| var.index < body.bound);
        let bound: Vec<Dynamic> =
            bound.map(|var| Term::variable(var, inner.depth).dynamic()).collect();
        let bound: Vec<&dyn Ast> = bound.iter().map(|var| var as &dyn Ast).collect();
        ast::exists_const(&bound, &[], &inner.conjunction(&body.atoms))
    }

    fn terms(&self, values: &[Value]) -> Vec<Term> {
        let term = |value: &Value| match value {
            Value::Str(text) => Term::String(escaped(self.alphabet.encode(text)).into()),
            number => self.sum(&Linear::of(number)),
        };
        values.iter().map(term).collect()
    }

    fn sum(&self, sum: &Linear) -> Term {
        let mut parts = Vec::new();
        for (factor, times) in &sum.terms {
            let factor = self.factor(factor);
            parts.push(match times {
                Num::Small(1) => factor,
                _ => Term::combine(&[Term::number(times), factor], Int::mul, Real::mul),
            });
        }
        if parts.is_empty() || !sum.constant.is_zero() {
            parts.push(Term::number(&sum.constant));
        }
        Term::combine(&parts, Int::add, Real::add)
    }

    fn factor(&self, factor: &Factor) -> Term {
        let application = match factor {
            Factor::Var(var) if self.depth > 0 && var.index >= self.bound => {
                return self.arguments[(var.index - self.bound) as usize].clone();
            }
            Factor::Var(var) => return Term::variable(*var, self.depth),
            Factor::Apply(application) => application,
        };
        let a = self.terms(&application.arguments);
        match application.op {
            Op::Multiply => Term::combine(&a, Int::mul, Real::mul),
            Op::Divide => Term::Real(a[0].real().div(a[1].real())),
            // SMT-LIB's `div` and `mod` are Euclidean too.
            Op::Quotient => Term::Int(a[0].int().div(a[1].int())),
            Op::Remainder => Term::Int(a[0].int().modulo(a[1].int())),
            Op::Floor => Term::Int(a[0].int()),
            Op::Len => Term::Int(a[0].string().length()),
            Op::Concat => Term::String(ast::String::concat(&[a[0].string(), a[1].string()])),
            Op::Substring => Term::String(a[0].string().substr(a[1].int(), a[2].int())),
        }
    }
}

/// Z3 reads escapes in a literal, and other text as bytes, so every character goes as an escape.
fn escaped(codes: impl IntoIterator<Item = u32>) -> String {
    codes.into_iter().map(|code| format!("\\u{{{code:x}}}")).collect()
}

fn language(tree: &Hir, alphabet: &Alphabet) -> Regexp {
    let all = |trees: &[Hir]| trees.iter().map(|t| language(t, alphabet)).collect::<Vec<_>>();
    match tree.kind() {
        HirKind::Empty => Regexp::literal(""),
        HirKind::Literal(bytes) => {
            Regexp::literal(&escaped(alphabet.encode(&String::from_utf8_lossy(&bytes.0))))
        }
        HirKind::Class(class) => {
            let ranges = alphabet.ranges(&characters(class)).into_iter().map(range);
            ranges.reduce(|a, b| Regexp::union(&[a, b])).unwrap_or_else(Regexp::empty)
        }
        HirKind::Capture(group) => language(&group.sub, alphabet),
        HirKind::Concat(parts) => Regexp::concat(&all(parts)),
        HirKind::Alternation(choices) => Regexp::union(&all(choices)),
        HirKind::Repetition(repetition) => {
            let body = language(&repetition.sub, alphabet);
            match (repetition.min, repetition.max) {
                (0, None) => body.star(),
                (least, None) => Regexp::concat(&[body.r#loop(least, least), body.star()]),
                (least, Some(most)) => body.r#loop(least, most),
            }
        }
        HirKind::Look(_) => unreachable!("the checker refuses anchors and word boundaries"),
    }
}

fn range(codes: RangeInclusive<u32>) -> Regexp {
    let [start, end] = [codes.start(), codes.end()].map(|&c| ast::String::from(escaped([c])));
    let context = z3::Context::thread_local();
    // SAFETY: both strings are live in this context. `Regexp::range` passes its ends as bytes.
    unsafe {
        let range =
            z3_sys::Z3_mk_re_range(context.get_z3_context(), start.get_z3_ast(), end.get_z3_ast());
        Regexp::wrap(&context, range.expect("both ends are strings"))
    }
}

/// A variable's value in a model, if the language has that value.
fn read(model: &Model, var: Var, alphabet: &Alphabet) -> Option<Value> {
    constant(&model.eval(&Term::variable(var, 0).dynamic(), true)?, alphabet)
}

/// Z3 writes a long string as concatenations and powers of short ones.
fn spelled_out(value: &Dynamic, alphabet: &Alphabet) -> Option<Value> {
    let name = value.safe_decl().ok()?.name();
    let mut parts = value.children().into_iter().map(|part| constant(&part, alphabet));
    match (name.rsplit('.').next()?, parts.next()??) {
        ("++", first) => {
            parts.try_fold(first, |whole, part| Some(Op::Concat.apply(&[whole, part?])))
        }
        ("power", Value::Str(base)) => {
            let times = usize::try_from(parts.next()??.small()?).ok()?;
            (base.len().saturating_mul(times) <= LONGEST_STRING)
                .then(|| Value::Str(base.repeat(times).into()))
        }
        _ => None,
    }
}

fn constant(value: &Dynamic, alphabet: &Alphabet) -> Option<Value> {
    let context = value.get_ctx().get_z3_context();
    // SAFETY: the value is live, each call's precondition is tested before it, the buffer has the
    // string's length, and the digits are copied before the next call frees them.
    unsafe {
        if z3_sys::Z3_is_string(context, value.get_z3_ast()) {
            let len = z3_sys::Z3_get_string_length(context, value.get_z3_ast());
            let mut codes = vec![0; len as usize];
            z3_sys::Z3_get_string_contents(context, value.get_z3_ast(), len, codes.as_mut_ptr());
            let text: Option<String> =
                codes.into_iter().map(|code| alphabet.decode(code)).collect();
            Some(Value::Str(text?.into()))
        } else if z3_sys::Z3_is_numeral_ast(context, value.get_z3_ast()) {
            let digits = std::ffi::CStr::from_ptr(z3_sys::Z3_get_numeral_string(
                context,
                value.get_z3_ast(),
            ));
            Some(Value::Num(digits.to_str().ok()?.parse::<BigRational>().ok()?.into()))
        } else {
            spelled_out(value, alphabet)
        }
    }
}

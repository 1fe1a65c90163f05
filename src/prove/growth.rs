//! What was still growing when a search was cut short, and the `bound` that would limit it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::watch::sample;
use crate::explore::{Gap, Search, State, StateId};
use crate::logic::{Atom, Num, Relation, Value, corner};
use crate::machine::Shown;
use crate::model::Type;
use crate::syntax::quoted;

const SAMPLE: u32 = 200;
/// A suggested limit is taken from fewer states if it would be above this.
const LARGE: i64 = 1_000_000;
/// A collection is judged by so many of its last elements.
const ELEMENTS: usize = 32;

/// What there is to say of a search that did not close.
#[derive(Clone, Debug)]
pub struct Unfinished {
    /// Every run of up to so many steps was looked at.
    pub depth: u64,
    pub growing: Vec<Growing>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Growing {
    pub variable: String,
    pub trend: Trend,
    /// A condition for a `bound`, if one can limit it.
    pub bound: Option<String>,
}

/// Something that can grow: its variable, and the text of a bound before and after the limit.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Measure {
    variable: String,
    before: String,
    after: String,
    trend: Trend,
    is_boundable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trend {
    Up,
    /// The measure is the negated value.
    Down,
    /// The measure is the size of a denominator, which no bound limits.
    Finer,
}

type Peaks = IndexMap<Measure, Num>;

/// How far a search has come, level by level.
#[derive(Default)]
pub struct Milestones {
    /// How many levels have begun, and how many of them with nothing missed.
    levels: u64,
    whole_levels: u64,
    /// How many states there were when the last one began.
    stored: StateId,
    /// Some levels, each with the number of states down to it.
    sizes: Vec<(u64, StateId)>,
}

impl Milestones {
    /// Notes that a level begins.
    pub fn pass(&mut self, search: &Search) {
        if self.sizes.last().is_none_or(|&(_, before)| search.stored() > before + before / 8) {
            self.sizes.push((self.levels, search.stored()));
        }
        self.levels += 1;
        self.stored = search.stored();
        self.whole_levels += u64::from(!search.has_gap());
    }

    pub fn unfinished(&self, search: &Search, gap: &Gap) -> Option<Unfinished> {
        let down_to = |level| self.sizes.iter().rfind(|(own, _)| *own <= level).map(|size| size.1);
        let stages = [down_to(self.levels / 4)?, down_to(self.levels / 2)?, search.stored()];
        let depth = search.complete_depth(self.whole_levels.checked_sub(1)?);
        // A search that only could not follow some path has still run out of states.
        let has_run_out = gap.site.is_some() && search.stored() == self.stored;
        let growing = if has_run_out { Vec::new() } else { growing(search, stages) };
        Some(Unfinished { depth, growing })
    }
}

/// What has a higher peak at each of three stages, which are given by their numbers of states.
fn growing(search: &Search, stages: [StateId; 3]) -> Vec<Growing> {
    let peaks = |ids| {
        let mut peaks = Peaks::new();
        sample(search, ids, SAMPLE).for_each(|state| measure(search, &state, &mut peaks));
        peaks
    };
    let [first, second, third] = stages.map(|stored| peaks(0..stored));
    let starts = [SAMPLE, SAMPLE / 16].map(|most| peaks(0..stages[0].min(most)));
    let initial = peaks(0..1);
    let rising = third.into_iter().filter_map(|(measure, peak)| {
        let (early, middle) = (first.get(&measure)?, second.get(&measure)?);
        // A bound must leave it room to move.
        let limits = starts.iter().filter_map(|start| start.get(&measure)).chain([early, middle]);
        let limits = limits.filter(|limit| Some(*limit) > initial.get(&measure));
        let is_legible = |limit: &&Num| limit.abs() <= Num::Small(LARGE);
        let limit = limits.clone().find(is_legible).or(limits.min())?;
        let Measure { variable, before, after, trend, is_boundable } = measure;
        let bound = match trend {
            Trend::Up => Some(format!("{before} <= {}{after}", limit.ceiling())),
            Trend::Down => Some(format!("{before} >= {}{after}", -&limit.ceiling())),
            Trend::Finer => None,
        };
        let bound = bound.filter(|_| is_boundable);
        (early < middle && *middle < peak).then_some(Growing { variable, trend, bound })
    });
    rising.unique().collect()
}

/// A symbolic state is judged by the limits on its variables, and by one of its valuations.
fn measure(search: &Search, state: &State, peaks: &mut Peaks) {
    let mut convex = state.constraint.atoms.clone();
    convex.retain(|atom| {
        matches!(atom, Atom::Compare(sum, relation) if sum.is_linear() && *relation != Relation::NotEqual)
    });
    let point = (state.constraint.variables > 0).then(|| corner(&convex, &state.values)).flatten();
    let valuations = point.iter().chain([&state.values]);
    for (shown, value) in valuations.flat_map(|values| search.system.layout.variables(values)) {
        // A bound stands inside the machine, where `Reader.seen#2` is just `seen`.
        let name =
            shown.name.rsplit('.').flat_map(|name| name.split('#')).next().unwrap_or_default();
        let mut gauge = Gauge { variable: shown, atoms: &state.constraint.atoms, peaks };
        gauge.walk(
            &value,
            &shown.ty,
            &Context { subject: quoted(name).into(), ..Context::default() },
        );
    }
}

/// How a bound gets at a part of a variable: `before`, a condition on `subject`, `after`.
#[derive(Clone, Default)]
struct Context {
    before: String,
    subject: String,
    after: String,
    binders: usize,
}

impl Context {
    fn field(&self, name: impl std::fmt::Display) -> Context {
        Context { subject: format!("{}.{name}", self.subject), ..self.clone() }
    }

    /// Goes into a part that `around` binds to a name, with the text before and after it.
    fn inside(&self, around: impl Fn(&str, &str) -> (String, String)) -> Context {
        let binder = format!("_{}", self.binders + 1);
        let (before, after) = around(&self.subject, &binder);
        let (before, after) = (self.before.clone() + &before, after + &self.after);
        Context { before, subject: binder, after, binders: self.binders + 1 }
    }
}

struct Gauge<'a> {
    variable: &'a Shown,
    atoms: &'a [Atom],
    peaks: &'a mut Peaks,
}

impl Gauge<'_> {
    fn note(&mut self, at: &Context, trend: Trend, size: Num) {
        let (before, after) = (at.before.clone() + &at.subject, at.after.clone());
        let Shown { name, is_boundable, .. } = self.variable;
        let measure =
            Measure { variable: name.clone(), before, after, trend, is_boundable: *is_boundable };
        let peak = self.peaks.entry(measure).or_insert_with(|| size.clone());
        *peak = size.max(peak.clone());
    }

    fn walk(&mut self, value: &Value, ty: &Type, at: &Context) {
        let len = |len: usize| Num::Small(len as i64);
        match (ty, value) {
            _ if !ty.is_open() && ty.cardinality().is_some() => {}
            (Type::String, Value::Str(s)) => {
                self.note(&at.field("len()"), Trend::Up, len(s.chars().count()))
            }
            (Type::Int | Type::Real | Type::Range(_), _) => self.number(value, at),
            (Type::Array(..) | Type::Seq(..) | Type::Set(..) | Type::Map(..), _) => {
                self.note(&at.field("len()"), Trend::Up, len(value.children().len()));
                let each =
                    at.inside(|whole, part| ("all(".into(), format!(" for {part} in {whole})")));
                let Some(element) = ty.element() else { return };
                let last = value.children().iter().rev().take(ELEMENTS);
                last.for_each(|child| self.walk(child, &element, &each));
            }
            _ => {
                for (i, (child, child_type)) in value.typed_children(ty).enumerate() {
                    self.walk(child, &child_type, &part(value, ty, i, at));
                }
            }
        }
    }

    /// A variable is judged by the constants that it alone is compared with.
    fn number(&mut self, value: &Value, at: &Context) {
        let mut landmarks = Vec::new();
        match value {
            Value::Num(n) => landmarks.push(n.clone()),
            Value::Term(term) if let Some(var) = term.as_variable() => {
                landmarks.extend(self.atoms.iter().filter_map(|atom| match atom {
                    Atom::Compare(sum, _) if sum.terms.len() == 1 => {
                        Some(-&(&sum.constant / sum.coefficient(var)?))
                    }
                    _ => None,
                }));
            }
            _ => {}
        }
        for n in landmarks {
            self.note(at, Trend::Finer, Num::Small(n.rational().denom().bits() as i64));
            self.note(at, Trend::Down, (-&n).ceiling());
            self.note(at, Trend::Up, n.ceiling());
        }
    }
}

/// The context of a field of a tuple, struct or variant.
fn part(value: &Value, ty: &Type, field: usize, at: &Context) -> Context {
    match ty {
        Type::Struct(declared) => at.field(quoted(&declared.field_names[field])),
        Type::Enum(declared) => at.inside(|whole, part| {
            let variant = quoted(&declared.variants[value.variant().unwrap_or(0) as usize].name);
            let mut fields = vec!["_"; value.children().len()];
            fields[field] = part;
            (format!("{whole} is {variant}({}) ==> ", fields.join(", ")), String::new())
        }),
        _ => at.field(field),
    }
}

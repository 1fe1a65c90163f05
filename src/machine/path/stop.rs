//! The ways in which a path ends short of its goal.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::logic::Doubt;
use crate::syntax::{Diagnostic, Span, code};

pub type Flow<T = ()> = Result<T, Stop>;

/// Why a path goes no further.
#[derive(Clone, Debug)]
pub enum Stop {
    /// There is no such path.
    Blocked,
    /// Unwinds an evaluation to the machine that began it.
    Fault(Arc<Fault>),
    /// The rule or pattern here needs the size of a free collection that has no capacity.
    Unsized(Span),
    /// A nested search needs this free value of the path around it.
    Outer(u32),
    /// There may be such a path, from the rule or pattern here, but we cannot follow it.
    Doubt(Box<(Doubt, Option<Span>)>),
    /// The model is wrong.
    Mistake(Box<Diagnostic>),
}

impl Stop {
    /// The mistake that [`Stop::Unsized`] is, once nothing else can fix the size.
    pub fn unsized_mistake(span: Span) -> Diagnostic {
        Diagnostic::new(
            code::UNSIZED,
            span,
            "this stores or looks into a free collection before anything fixes its size",
            "give its type a capacity, as in `Seq<int, 4>`, or first equate it with a value, as in `where xs == [1, 2]`",
        )
    }

    /// Why a constant has no value. `code` is for a fault; a budget that runs out proves nothing.
    pub(in crate::machine) fn in_constant(&self, code: &'static str, span: Span) -> Diagnostic {
        if let Stop::Doubt(_) = self {
            let message = format!("this constant could not be computed: {self}");
            let hint = "look for a loop or recursion that does not end, or make it smaller";
            return Diagnostic::new(code::BUDGET, span, message, hint);
        }
        let span = if let Stop::Fault(fault) = self { fault.span } else { span };
        let hint = "a constant is computed once, before anything runs, and must not fault";
        Diagnostic::new(code, span, format!("this constant has no value: {self}"), hint)
    }

    #[inline]
    pub fn unless(condition: bool) -> Flow {
        if condition { Ok(()) } else { Err(Stop::Blocked) }
    }

    /// Whether there is no point in trying other paths.
    pub fn is_final(&self) -> bool {
        !matches!(self, Stop::Doubt(doubt) if !doubt.0.is_final())
    }

    /// Adds it to the stops of a search for paths, which breaks off at a final one.
    pub fn note_in(self, stops: &mut Vec<Stop>) -> ControlFlow<()> {
        let flow = if self.is_final() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        stops.push(self);
        flow
    }

    #[cold]
    pub fn fault(message: impl Into<String>, span: Span) -> Stop {
        Stop::Fault(Arc::new(Fault { message: message.into(), span, yields_to_bounds: false }))
    }
}

/// Lets `?` look into a result where it lies. To move a value that was just written stalls the
/// processor, for longer than most operations on it take.
impl From<&Stop> for Stop {
    #[cold]
    fn from(stop: &Stop) -> Stop {
        stop.clone()
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Fault(fault) => f.write_str(&fault.message),
            Stop::Doubt(doubt) => doubt.0.fmt(f),
            Stop::Mistake(mistake) => f.write_str(&mistake.message),
            Stop::Blocked | Stop::Unsized(_) | Stop::Outer(_) => f.write_str("it has no value"),
        }
    }
}

/// Why a state is an error state.
#[derive(Clone, Debug)]
pub struct Fault {
    pub message: String,
    pub span: Span,
    /// Whether it was found by judging a state, which a state beyond a bound is spared.
    pub yields_to_bounds: bool,
}

//! The ways in which a path ends short of its goal.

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
            "this stores or looks into a free collection whose size nothing fixes",
            "give its type a capacity, as in `Seq<int, 4>`, or equate it with a value in the same step",
        )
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

/// Why a state is an error state.
#[derive(Clone, Debug)]
pub struct Fault {
    pub message: String,
    pub span: Span,
    /// Whether it was found by judging a state, which a state beyond a bound is spared.
    pub yields_to_bounds: bool,
}

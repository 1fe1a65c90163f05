//! Machines that are written in Rust.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use serde_json::Value as Json;

use super::rules::fail_state;
use super::{Cx, Flaw, Flow, Label, Machine, Outline, Slot, Step, Stop, Want};
use crate::logic::Value;
use crate::model::{Action, Native};
use crate::syntax::{Diagnostic, Span, code};

type Edges = Arc<[(Label, u32)]>;

pub struct NativeMachine {
    pub outline: Outline,
    pub native: Arc<dyn Native>,
    pub actions: Arc<[Action]>,
    pub span: Span,
    pub state: Slot,
    /// Every path from a state asks for its steps again, and must get them in the same order.
    pub edges: Mutex<HashMap<u32, Edges>>,
}

impl NativeMachine {
    fn state(&self, cx: &mut Cx) -> Flow<u32> {
        cx.get(self.state).variant().ok_or(Stop::Blocked)
    }

    fn edges(&self, state: u32) -> Flow<Edges> {
        let known = || self.edges.lock().expect("nothing panics under this lock");
        if let Some(edges) = known().get(&state) {
            return Ok(edges.clone());
        }
        let steps = self.native.steps(state).into_iter();
        let edges = steps.map(|(json, target)| {
            Ok((self.label(&json).map_err(|problem| self.mistake(&json, &problem))?, target))
        });
        let edges = edges.collect::<Flow<Edges>>()?;
        Ok(known().entry(state).or_insert(edges).clone())
    }

    fn label(&self, json: &Json) -> Result<Label, String> {
        let label = Label::from_json(json, &self.actions).map_err(|error| error.to_string())?;
        if !self.outline.actions.contains(label.action) {
            return Err("its action is not among `ACTIONS`".to_owned());
        }
        if label.values.contains(&Value::Nothing) {
            return Err("it needs a result".to_owned());
        }
        Ok(label)
    }

    fn mistake(&self, label: &Json, problem: &str) -> Stop {
        let message = format!("`steps` gave the label {label}: {problem}");
        let hint = "give a label the arguments and the result that the model declares";
        Stop::Mistake(Box::new(Diagnostic::new(code::TYPE_MISMATCH, self.span, message, hint)))
    }
}

impl Machine for NativeMachine {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        cx.set(self.state, Value::Tag(0));
        Ok(())
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let edges = self.edges(self.state(cx)?)?;
        let is_wanted = |i: usize| want.allows(edges[i].0.action);
        let (label, target) = &edges[cx.pick_where(edges.len(), is_wanted)?];
        want.meet(cx, label)?;
        cx.set(self.state, Value::Tag(*target));
        Ok(label.clone().into())
    }

    fn accept(&self, cx: &mut Cx) -> Flow {
        Stop::unless(self.native.accepts(self.state(cx)?))
    }

    fn flaw(&self, cx: &mut Cx, flaw: Flaw) -> Flow {
        Stop::unless(flaw == Flaw::Error)?;
        let message = self.native.error(self.state(cx)?).ok_or(Stop::Blocked)?;
        fail_state(cx, Err(Stop::fault(message, self.span)))
    }
}

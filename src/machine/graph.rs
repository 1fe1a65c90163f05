//! Imported machines.

use std::sync::Arc;

use super::{Cx, Flow, Label, Machine, Outline, Slot, Step, Stop, Want};
use crate::logic::Value;
use crate::model::{Edge, Graph};

pub struct GraphMachine {
    pub outline: Outline,
    pub graph: Arc<Graph>,
    pub state: Slot,
}

impl Machine for GraphMachine {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn start(&self, cx: &mut Cx) -> Flow {
        cx.set(self.state, Value::Tag(self.graph.start));
        Ok(())
    }

    fn step(&self, cx: &mut Cx, want: &Want) -> Flow<Step> {
        let state = cx.get(self.state).variant().ok_or(Stop::Blocked)?;
        let mut edges = &self.graph.edges[state as usize][..];
        if let Want::This(label) = want {
            edges = &edges[edges.partition_point(|edge| edge.action < label.action)..];
            edges = &edges[..edges.partition_point(|edge| edge.action == label.action)];
        }
        let edge = &edges[cx.pick_where(edges.len(), |i| want.allows(edges[i].action))?];
        let label = want.label(cx, edge.action)?;
        follow(cx, edge, &label, self.state)?;
        Ok(label.into())
    }

    fn accept(&self, _cx: &mut Cx) -> Flow {
        Ok(())
    }
}

/// Goes on only where the edge has the label's values, and puts its target in the slot.
pub fn follow(cx: &mut Cx, edge: &Edge, label: &Label, state: Slot) -> Flow {
    if let (Some(result), Some(wanted)) = (&edge.result, label.values.last()) {
        cx.unify(wanted, &Value::Str(result.clone()))?;
    }
    if let Some(bits) = &edge.bits {
        fit(cx, &label.values[0], &bits.input)?;
        fit(cx, &label.values[1], &bits.output)?;
    }
    cx.set(state, Value::Tag(edge.target));
    Ok(())
}

/// Goes on only where an array has these bits.
fn fit(cx: &mut Cx, array: &Value, bits: &[Option<bool>]) -> Flow {
    for (value, bit) in cx.force(array.clone())?.children().iter().zip(bits) {
        match bit {
            Some(bit) => cx.unify(value, &Value::Bool(*bit))?,
            None => cx.leave_symbolic(value),
        }
    }
    Ok(())
}

//! The trait for machines that are written in Rust.

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexSet;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value as Json, json};

use crate::model::Native;

/// A machine that is written in Rust, for [`Model::machine`](crate::Model::machine).
///
/// A value of the type is a state, and traces show it as `Debug` does. The methods run only on the
/// states that a search reaches, on any thread, and must give the same answers for equal states.
pub trait Machine: Debug + Eq + Hash + Send + Sync + Sized + 'static {
    /// The actions of all its steps. Each is `tau` or one that the model declares.
    const ACTIONS: &[&str];

    /// Every step from this state: its label, and the state that it leads to.
    fn steps(&self) -> Vec<(Label, Self)>;

    /// Whether a run may end here.
    fn accepts(&self) -> bool {
        true
    }

    /// Why this is an error state, if it is one.
    fn error(&self) -> Option<String> {
        None
    }
}

/// An action with its values, which are JSON as in the command's reports.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    /// The action's name.
    pub action: String,
    /// The arguments, by their parameters' names.
    pub args: Map<String, Json>,
    /// The result, if the action has one.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
}

/// `null` is a result too: a model's `None`.
fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(from).map(Some)
}

impl Label {
    /// The label of an action, without values yet.
    pub fn new(action: &str) -> Label {
        Label { action: action.to_owned(), args: Map::new(), result: None }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, name: &str, value: impl Into<Json>) -> Label {
        self.args.insert(name.to_owned(), value.into());
        self
    }

    /// Sets the result.
    #[must_use]
    pub fn result(self, value: impl Into<Json>) -> Label {
        Label { result: Some(value.into()), ..self }
    }
}

/// Numbers a machine's states in the order in which they are found.
struct Numbered<M>(Mutex<IndexSet<Arc<M>>>);

/// Gives what makes a new numbering, so that no search keeps the states of an earlier one.
pub(super) fn starter<M: Machine>(start: M) -> impl Fn() -> Arc<dyn Native> {
    let start = Arc::new(start);
    move || Arc::new(Numbered(Mutex::new(IndexSet::from([start.clone()]))))
}

impl<M> Numbered<M> {
    fn states(&self) -> MutexGuard<'_, IndexSet<Arc<M>>> {
        self.0.lock().expect("`Hash` and `Eq` do not panic")
    }

    fn state(&self, number: u32) -> Arc<M> {
        self.states()[number as usize].clone()
    }
}

impl<M> Debug for Numbered<M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(std::any::type_name::<M>())
    }
}

impl<M: Machine> Native for Numbered<M> {
    fn actions(&self) -> &[&str] {
        M::ACTIONS
    }

    fn steps(&self, state: u32) -> Vec<(Json, u32)> {
        let step = |(label, target)| {
            let (number, _) = self.states().insert_full(Arc::new(target));
            (json!(label), u32::try_from(number).expect("memory ends first"))
        };
        self.state(state).steps().into_iter().map(step).collect()
    }

    fn accepts(&self, state: u32) -> bool {
        self.state(state).accepts()
    }

    fn error(&self, state: u32) -> Option<String> {
        self.state(state).error()
    }

    fn describe(&self, state: u32) -> String {
        format!("{:?}", self.state(state))
    }
}

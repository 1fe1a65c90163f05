//! Tests as data: what generation makes and suite files hold.

use smallvec::SmallVec;

use crate::logic::Value;
use crate::machine::Label;
use crate::model::ActionId;

/// How the name of a test that replays a failure begins.
pub const FAILURE: &str = "failure";

/// The inputs to give and everything that the system may do in between, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Test(pub Vec<Item>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Step(Step),
    /// One of these, settled by its first step. With an empty one the test may end here.
    Choice(Vec<Test>),
    /// Any number of these outputs, which change nothing.
    Idle(Vec<Step>),
    /// The system has done nothing wrong, but has left the way to what the test is to show.
    Astray,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub action: ActionId,
    /// The arguments, then the result if there is one.
    pub values: SmallVec<[Argument; 2]>,
    /// A condition on the names bound so far, as source text.
    pub guard: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A concrete value, or `Nothing` for any.
    Value(Value),
    /// Any value, which has this name from here on.
    Bind(String),
    /// Source text over the names bound so far.
    Expression(String),
}

impl From<Label> for Item {
    fn from(label: Label) -> Item {
        let values = label.values.into_iter().map(Argument::Value).collect();
        Item::Step(Step { action: label.action, values, guard: None })
    }
}

/// A test that does not branch.
impl FromIterator<Label> for Test {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Test {
        Test(labels.into_iter().map(Item::from).collect())
    }
}

impl Test {
    /// How many steps it has on all its branches, silences aside.
    pub fn size(&self) -> usize {
        let size = |item: &Item| match item {
            Item::Step(step) => usize::from(step.action != ActionId::QUIET),
            Item::Idle(outputs) => outputs.len(),
            Item::Astray => 0,
            Item::Choice(branches) => branches.iter().map(Test::size).sum(),
        };
        self.0.iter().map(size).sum()
    }
}

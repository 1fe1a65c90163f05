//! Labels, and what a caller asks of a step's label.

use serde_json::{Map, Value as Json, json};
use smallvec::SmallVec;

use super::{Cx, Flow, Stop};
use crate::logic::{JsonError, Names, Value};
use crate::model::{Action, ActionId, Direction};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub action: ActionId,
    /// The arguments, then the result if there is one.
    pub values: SmallVec<[Value; 2]>,
}

impl Label {
    pub fn bare(action: ActionId) -> Label {
        Label { action, values: SmallVec::new() }
    }

    /// Stands for every label of an action.
    pub fn any(action: ActionId, actions: &[Action]) -> Label {
        Label { action, values: smallvec::smallvec![Value::Nothing; actions[action.0].types.len()] }
    }

    pub fn is_concrete(&self) -> bool {
        self.values.iter().all(Value::is_concrete)
    }

    /// As a behaviour would name it: `coin(150)`, `get("a")/None`.
    pub fn text(&self, action: &Action, names: &Names) -> String {
        let mut values: Vec<String> = self
            .values
            .iter()
            .zip(&action.types)
            .map(|(value, ty)| names.value(value, ty))
            .collect();
        let result = values.split_off(action.parameters.len());
        let arguments =
            if values.is_empty() { String::new() } else { format!("({})", values.join(", ")) };
        let result = result.first().map_or_else(String::new, |result| format!("/{result}"));
        format!("{}{arguments}{result}", action.name)
    }

    /// `{"action": …, "args": {…}, "result": …}`, without a result that may be anything.
    pub fn to_json(&self, action: &Action, names: &Names) -> Json {
        let mut values = self.values.iter().zip(&action.types);
        let arguments = action.parameters.iter().zip(&mut values);
        let arguments: Json =
            arguments.map(|(name, (value, ty))| (name, names.json(value, ty))).collect();
        let mut json = json!({"action": action.name, "args": arguments});
        if let Some((result, ty)) = values.find(|(result, _)| **result != Value::Nothing) {
            json["result"] = names.json(result, ty);
        }
        if action.direction == Direction::Internal {
            json["internal"] = json!(true);
        }
        json
    }

    /// Reads what [`Label::to_json`] writes, from an object that may have other fields too.
    /// Empty `args` may be left out, and a result that is left out may be anything.
    pub fn from_json(json: &Json, actions: &[Action]) -> Result<Label, JsonError> {
        let name = json["action"].as_str();
        let name =
            name.ok_or_else(|| JsonError::expected(r#"an object with an "action""#, json))?;
        let id = actions.iter().position(|action| action.name == name);
        let id = id.ok_or_else(|| JsonError::new(format!("there is no action {name:?}")))?;
        let action = &actions[id];
        let read = |object| Value::from_json_object(object, &action.parameters, &action.types);
        let none = Map::new();
        let arguments = match &json["args"] {
            Json::Null => read(&none),
            Json::Object(object) => read(object),
            other => Err(JsonError::expected("an object", other)),
        };
        let mut values = arguments.map_err(|error| error.within("args"))?;
        match (action.result(), json.get("result")) {
            (Some(ty), Some(result)) => {
                values.push(Value::from_json(result, ty).map_err(|error| error.within("result"))?)
            }
            (Some(_), None) => values.push(Value::Nothing),
            (None, None | Some(Json::Null)) => {}
            (None, Some(_)) => return Err(JsonError::new(format!("{name:?} has no result"))),
        }
        Ok(Label { action: ActionId(id), values: values.into() })
    }

    /// Calls the variables that stand alone in it after the action's parameters.
    pub fn name_variables(&self, action: &Action, names: &mut Names) {
        let places = action.parameters.iter().map(String::as_str).chain(["result"]);
        for ((place, value), ty) in places.zip(&self.values).zip(&action.types) {
            names.learn(place, value, ty);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ActionSet(SmallVec<[u64; 2]>);

impl ActionSet {
    #[inline]
    pub fn contains(&self, action: ActionId) -> bool {
        self.0.get(action.0 / 64).is_some_and(|word| word >> (action.0 % 64) & 1 == 1)
    }

    pub fn insert(&mut self, action: ActionId) {
        self.0.resize(self.0.len().max(action.0 / 64 + 1), 0);
        self.0[action.0 / 64] |= 1 << (action.0 % 64);
    }

    pub fn extend(&mut self, other: &ActionSet) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn and(&self, other: &ActionSet) -> ActionSet {
        ActionSet(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn without(&self, other: &ActionSet) -> ActionSet {
        ActionSet(
            self.0
                .iter()
                .zip(other.0.iter().chain(std::iter::repeat(&0)))
                .map(|(a, b)| a & !b)
                .collect(),
        )
    }

    #[inline]
    pub fn meets(&self, other: &ActionSet) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|word| *word == 0)
    }

    /// One more than any member's number.
    fn limit(&self) -> usize {
        self.0.len() * 64
    }

    pub fn iter(&self) -> impl Iterator<Item = ActionId> {
        (0..self.limit()).map(ActionId).filter(|&action| self.contains(action))
    }
}

impl FromIterator<ActionId> for ActionSet {
    fn from_iter<I: IntoIterator<Item = ActionId>>(actions: I) -> ActionSet {
        let mut set = ActionSet::default();
        actions.into_iter().for_each(|action| set.insert(action));
        set
    }
}

/// The label found so far, which a composed step threads through its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    Any(ActionSet),
    /// This label, whose free values the step may pin down.
    This(Label),
}

impl Want {
    #[inline]
    pub fn allows(&self, action: ActionId) -> bool {
        match self {
            Want::Any(actions) => actions.contains(action),
            Want::This(label) => label.action == action,
        }
    }

    #[inline]
    pub fn meets(&self, actions: &ActionSet) -> bool {
        match self {
            Want::Any(wanted) => wanted.meets(actions),
            Want::This(label) => actions.contains(label.action),
        }
    }

    /// The part of it among these actions, which it meets.
    pub fn within(&self, actions: &ActionSet) -> Want {
        match self {
            Want::Any(wanted) => Want::Any(wanted.and(actions)),
            Want::This(_) => self.clone(),
        }
    }

    /// Goes on with each wanted one of these actions.
    pub fn pick(&self, cx: &mut Cx, actions: &ActionSet) -> Flow<ActionId> {
        match self {
            Want::This(label) if actions.contains(label.action) => Ok(label.action),
            Want::This(_) => Err(Stop::Blocked),
            Want::Any(wanted) => {
                let is_option = |i| wanted.contains(ActionId(i)) && actions.contains(ActionId(i));
                cx.pick_where(actions.limit(), is_option).map(ActionId)
            }
        }
    }

    /// The most general wanted label of an action.
    #[inline]
    pub fn label(&self, cx: &mut Cx, action: ActionId) -> Flow<Label> {
        match self {
            _ if !self.allows(action) => Err(Stop::Blocked),
            Want::This(label) => Ok(label.clone()),
            Want::Any(_) => cx.free_label(action),
        }
    }

    /// Goes on only where a finished label is a wanted one.
    pub fn meet(&self, cx: &mut Cx, label: &Label) -> Flow {
        Stop::unless(self.allows(label.action))?;
        if let Want::This(wanted) = self {
            for (wanted, value) in wanted.values.iter().zip(&label.values) {
                cx.unify(wanted, value)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load;

    fn rewritten(json: Json) -> Result<Json, String> {
        let source = "input get(key: string) -> Option<int>; output ping; internal lose(n: int);";
        let actions = load::text("a.snt", source, &Default::default()).unwrap().model.actions;
        let label = Label::from_json(&json, &actions).map_err(|error| error.to_string())?;
        Ok(label.to_json(&actions[label.action.0], &Names::default()))
    }

    #[test]
    fn labels_come_back_as_written() {
        for json in [
            json!({"action": "get", "args": {"key": "a"}, "result": null}),
            json!({"action": "get", "args": {"key": "a"}}),
            json!({"action": "ping", "args": {}}),
            json!({"action": "lose", "args": {"n": 1}, "internal": true}),
        ] {
            assert_eq!(rewritten(json.clone()), Ok(json));
        }
    }

    #[test]
    fn wrong_labels_are_refused() {
        for (json, message) in [
            (json!(3), r#"expected an object with an "action", found 3"#),
            (json!({"action": "pong"}), r#"there is no action "pong""#),
            (json!({"action": "get"}), r#"at `args`: the field "key" is missing"#),
            (json!({"action": "ping", "result": 1}), r#""ping" has no result"#),
        ] {
            assert_eq!(rewritten(json), Err(message.to_owned()));
        }
    }
}

//! A case of an invariant as a condition that a model can hold.

use hashbrown::HashSet;
use itertools::Itertools;

use crate::explore::State;
use crate::logic::{Atom, Names, Value, Var};
use crate::machine::Layout;
use crate::model::Type;
use crate::syntax::quoted;
use crate::tables::code::LOCATION;

/// The condition, and remarks on what no expression can read: a graph's state, a second use of a
/// machine, or the members of a set of states. Each term of the state is a bare variable.
pub(super) fn of(layout: &Layout, state: &State) -> (String, Vec<String>) {
    let (names, mut remarks) = (layout.names(&state.values), Vec::new());
    let mut writer = Writer { names: Names::for_source(), ..Writer::default() };
    let texts = layout.describe(&state.values, &names, false);
    for ((shown, value), (name, text)) in layout.variables(&state.values).zip(texts) {
        let place = name
            .split('.')
            .map(|word| if word == LOCATION { word.into() } else { quoted(word) })
            .join(".");
        if shown.state_names.is_some() || name.contains('#') {
            remarks.extend((text != name && text != "_").then(|| format!("{name} == {text}")));
        } else if name.rsplit('.').next() == Some(LOCATION) {
            writer.test(format!("{place}({})", quoted(&text)));
        } else {
            writer.describe(&place, &value, &shown.ty);
        }
    }
    let is_hidden = |atom: &&Atom| atom.has_variable(&mut |var| !writer.named.contains(&var));
    let (hidden, readable): (Vec<_>, Vec<_>) = state.constraint.atoms.iter().partition(is_hidden);
    remarks.extend(hidden.into_iter().map(|atom| names.atom(atom)));
    readable.into_iter().for_each(|atom| writer.test(writer.names.atom(atom)));
    (writer.finish(), remarks)
}

enum Part {
    Test(String),
    /// All that follows holds for some element of a set or map: its name, and the collection.
    ForSome(String, String),
}

#[derive(Default)]
struct Writer {
    parts: Vec<Part>,
    names: Names,
    named: HashSet<Var>,
    binders: usize,
}

impl Writer {
    fn test(&mut self, text: String) {
        self.parts.push(Part::Test(text));
    }

    fn binder(&mut self) -> String {
        self.binders += 1;
        format!("_{}", self.binders)
    }

    /// Adds the tests that a place has a value's shape, and calls its variables after their places.
    fn describe(&mut self, place: &str, value: &Value, ty: &Type) {
        let parts = value.children();
        let places: Vec<String> = match ty {
            _ if value.is_concrete() => {
                return self.test(format!("{place} == {}", self.names.value(value, ty)));
            }
            _ if let Some(var) = value.as_variable() => {
                self.named.insert(var);
                return self.names.learn(place, value, ty);
            }
            _ if parts.is_empty() => return,
            Type::Struct(declared) => {
                declared.field_names.iter().map(|own| format!("{place}.{}", quoted(own))).collect()
            }
            Type::Enum(declared) => {
                let variant = &declared.variants[value.variant().unwrap_or(0) as usize].name;
                let binders = parts.iter().map(|_| self.binder()).collect_vec();
                self.test(format!("{place} is {}({})", quoted(variant), binders.join(", ")));
                binders
            }
            Type::Map(types, _) if parts.iter().all(|entry| entry.children()[0].is_concrete()) => {
                return self.describe_keyed(place, parts, &types[..]);
            }
            Type::Set(..) | Type::Map(..) => return self.describe_unordered(place, value, ty),
            Type::Array(..) | Type::Seq(..) => {
                if let Type::Seq(..) = ty {
                    self.test(format!("{place}.len() == {}", parts.len()));
                }
                (0..parts.len()).map(|at| format!("{place}[{at}]")).collect()
            }
            _ => (0..parts.len()).map(|at| format!("{place}.{at}")).collect(),
        };
        for (place, (part, ty)) in places.iter().zip(value.typed_children(ty)) {
            self.describe(place, part, &ty);
        }
    }

    /// An entry that nothing can read again may as well be missing.
    fn describe_keyed(&mut self, place: &str, entries: &[Value], types: &[Type]) {
        let all = entries.iter().map(Value::children);
        let live = all.filter(|entry| !matches!(entry[1], Value::Free(_))).collect_vec();
        if live.len() == entries.len() {
            self.test(format!("{place}.len() == {}", entries.len()));
        }
        for entry in live {
            let key = self.names.value(&entry[0], &types[0]);
            self.test(format!("{key} in {place}"));
            self.describe(&format!("{place}[{key}]"), &entry[1], &types[1]);
        }
    }

    fn describe_unordered(&mut self, place: &str, value: &Value, ty: &Type) {
        self.test(format!("{place}.len() == {}", value.children().len()));
        for (element, ty) in value.typed_children(ty).filter(|(own, _)| !own.is_concrete()) {
            let binder = self.binder();
            self.parts.push(Part::ForSome(binder.clone(), place.to_owned()));
            self.describe(&binder, element, &ty);
        }
        self.test(format!("{place} == {}", self.names.value(value, ty)));
    }

    fn finish(self) -> String {
        let (mut text, mut ends) = (String::new(), String::new());
        for (at, part) in self.parts.iter().enumerate() {
            if at > 0 && matches!(self.parts[at - 1], Part::Test(_)) {
                text += " && ";
            }
            match part {
                Part::Test(test) => text += test,
                Part::ForSome(binder, collection) => {
                    text += "any(";
                    ends.insert_str(0, &format!(" for {binder} in {collection})"));
                }
            }
        }
        if text.is_empty() { "true".to_owned() } else { text + &ends }
    }
}

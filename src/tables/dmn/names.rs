//! Names for the model's text, which is stricter about them than FEEL is.

use hashbrown::HashSet;
use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::syntax::{KEYWORDS, quoted};
use crate::tables::code;

/// Gives out each name once.
#[derive(Clone, Default)]
pub struct Namer(HashSet<String>);

impl Namer {
    /// For a function or a local, which has to start in lower case.
    pub fn value(&mut self, wish: &str) -> String {
        let name = wish.to_snake_case().chars().take(40).collect::<String>();
        let is_fit = name.starts_with(char::is_lowercase) && !KEYWORDS.contains(&name.as_str());
        self.exact(if is_fit { name } else { format!("v_{name}") })
    }

    pub fn structure(&mut self, wish: &str) -> String {
        self.exact(format!("{}Data", wish.to_upper_camel_case()))
    }

    pub fn exact(&mut self, wish: String) -> String {
        let name = code::fresh(&wish, |name| self.0.contains(name));
        verbatim(self.0.get_or_insert(name).as_str())
    }
}

/// A name that shows in labels, and so stays as it is.
pub fn verbatim(name: &str) -> String {
    quoted(&name.replace(['`', '\n'], "'")).into_owned()
}

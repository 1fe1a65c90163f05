//! What a conversion has done, for people and for scripts.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::{Converted, Format, Proof, Verdict};
use crate::report::{count, one_line};

pub struct Outcome<'a> {
    pub converted: &'a Converted,
    pub format: Format,
    pub path: &'a Path,
}

impl Outcome<'_> {
    /// What the format calls its states and steps, and how many it has.
    fn sizes(&self) -> [(&'static str, usize); 2] {
        let [state, step] = match self.format {
            Format::Model => ["location", "rule"],
            Format::Tables(_) => ["table", "rule"],
            Format::Dot | Format::Aut => ["state", "step"],
        };
        [(state, self.converted.states), (step, self.converted.steps)]
    }

    pub fn text(&self) -> String {
        let Converted { lost, verdict, .. } = self.converted;
        let same = if lost.is_empty() {
            "it behaves as its source does"
        } else {
            "it has its source's steps"
        };
        let (deed, finding) = match verdict {
            Verdict::Same(Proof::BoundedSearch) => {
                ("wrote", format!("read back, {same}, within the model's bounds"))
            }
            Verdict::Same(_) => ("wrote", format!("read back, {same}")),
            Verdict::Differs(how) => (
                "did not write",
                format!("read back, it would differ from its source: {}", one_line(how)),
            ),
            Verdict::Inconclusive(why) => {
                ("wrote", format!("the comparison with its source is inconclusive: {why}"))
            }
        };
        let size = self.sizes().map(|(noun, number)| count(number as u64, noun)).join(", ");
        let lost = String::from_iter(lost.iter().map(|what| format!("\n  not kept: {what}")));
        format!("{deed} {} ({size})\n  {finding}{lost}", self.path.display())
    }

    pub fn json(&self) -> Json {
        let (verdict, proof, reason) = match &self.converted.verdict {
            Verdict::Same(Proof::Text) => ("same", Some("text"), None),
            Verdict::Same(Proof::Steps) => ("same", Some("steps"), None),
            Verdict::Same(Proof::Search | Proof::BoundedSearch) => ("same", Some("search"), None),
            Verdict::Differs(how) => ("differs", None, Some(how)),
            Verdict::Inconclusive(why) => ("inconclusive", None, Some(why)),
        };
        let [(state, states), (step, steps)] = self.sizes();
        json!({
            "verdict": verdict, "proof": proof, "reason": reason,
            "bounded": self.converted.verdict == Verdict::Same(Proof::BoundedSearch),
            "written": (verdict != "differs").then(|| self.path.to_string_lossy()),
            format!("{state}s"): states, format!("{step}s"): steps, "lost": self.converted.lost,
        })
    }
}

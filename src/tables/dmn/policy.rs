//! Hit policies.

use super::document::Element;
use super::lower::Lowered;
use crate::tables::check::Policy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HitPolicy {
    Unique,
    Any,
    First,
    Priority,
    RuleOrder,
    OutputOrder,
    /// With the FEEL function that aggregates.
    Collect(Option<&'static str>),
}

const NAMES: [(&str, HitPolicy); 11] = [
    ("UNIQUE", HitPolicy::Unique),
    ("ANY", HitPolicy::Any),
    ("FIRST", HitPolicy::First),
    ("PRIORITY", HitPolicy::Priority),
    ("RULE ORDER", HitPolicy::RuleOrder),
    ("OUTPUT ORDER", HitPolicy::OutputOrder),
    ("COLLECT", HitPolicy::Collect(None)),
    ("COLLECT SUM", HitPolicy::Collect(Some("sum"))),
    ("COLLECT MIN", HitPolicy::Collect(Some("min"))),
    ("COLLECT MAX", HitPolicy::Collect(Some("max"))),
    ("COLLECT COUNT", HitPolicy::Collect(Some("count"))),
];

impl HitPolicy {
    pub fn of(table: Element) -> Lowered<HitPolicy> {
        let mut name =
            table.attribute("hitPolicy").unwrap_or("UNIQUE").to_uppercase().replace('_', " ");
        if let Some(aggregation) = table.attribute("aggregation").filter(|_| name == "COLLECT") {
            name = format!("{name} {}", aggregation.to_uppercase());
        }
        let found = NAMES.iter().find(|(known, _)| *known == name).map(|(_, policy)| *policy);
        found.ok_or_else(|| table.refuse(format!("`{name}` is no hit policy")))
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, policy)| *policy == self).map_or("", |(name, _)| name)
    }

    pub fn is_by_priority(self) -> bool {
        matches!(self, HitPolicy::Priority | HitPolicy::OutputOrder)
    }

    pub fn for_check(self) -> Policy {
        match self {
            HitPolicy::Unique => Policy::Unique,
            HitPolicy::Any => Policy::Any,
            HitPolicy::First => Policy::First,
            HitPolicy::Priority => Policy::Priority,
            _ => Policy::All,
        }
    }

    /// What `UNIQUE` or `ANY` demands of the outcomes of the rules that match.
    pub fn assertion(self) -> &'static str {
        match self {
            HitPolicy::Unique => {
                r#"assert hits.len() <= 1, "several rules match, but the hit policy is UNIQUE";"#
            }
            _ => {
                r#"assert all(hit == hits[0] for hit in hits), "rules that disagree match, but the hit policy is ANY";"#
            }
        }
    }
}

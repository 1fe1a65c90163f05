//! What `table check` found.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::Palette;
use super::answer::word;
use super::words::{count, printable};
use crate::check::Verdict;
use crate::tables::check::{Checked, Finding, Kind, Policy};

/// How many columns a sentence names.
const MOST_NAMED: usize = 6;
/// Each kind's name, and what a summary counts.
const KINDS: [(&str, &str); 4] = [
    ("gap", "gap"),
    ("overlap", "overlap"),
    ("unreachable", "unreachable rule"),
    ("redundant", "redundant rule"),
];

pub fn text(checked: &Checked, palette: Palette) -> String {
    let Checked { table, findings, cut, doubt, .. } = checked;
    let kinds = findings.iter().map(|finding| finding.kind).dedup_with_count();
    let mut kinds = kinds.map(|(number, kind)| {
        let more = if cut.contains(&kind) { "more than " } else { "" };
        format!("{more}{}", count(number as u64, KINDS[kind as usize].1))
    });
    let summary = match checked.verdict() {
        Verdict::Holds => "no findings".to_owned(),
        Verdict::Fails => kinds.join(", "),
        Verdict::Inconclusive => "inconclusive".to_owned(),
    };
    let about = format!("({}, {})", table.subtitle, count(table.columns.len() as u64, "rule"));
    let summary = palette.verdict(checked.verdict(), &summary);
    let mut lines =
        vec![format!("{} {}: {summary}", palette.strong(&table.name), palette.faint(&about))];
    for finding in findings {
        let kind = palette.strong(KINDS[finding.kind as usize].0);
        lines.push(format!("  {kind}: {}", printable(&message(checked, finding))));
        let example = finding.example.iter().filter(|example| **example != json!({}));
        lines.extend(
            example.map(|example| format!("    example: {}", printable(&example.to_string()))),
        );
    }
    lines.extend(doubt.iter().map(|doubt| format!("  not checked in full: {}", printable(doubt))));
    lines.join("\n")
}

fn message(checked: &Checked, finding: &Finding) -> String {
    let names = |columns: &[usize]| {
        let mut names = columns
            .iter()
            .take(MOST_NAMED)
            .map(|&at| checked.table.columns[at].name.clone())
            .collect_vec();
        names.extend(
            (columns.len() > MOST_NAMED).then(|| format!("{} more", columns.len() - MOST_NAMED)),
        );
        let last = names.pop().unwrap_or_default();
        if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
    };
    let (own, others) = (names(&finding.columns), names(&finding.others));
    match finding.kind {
        Kind::Gap if finding.conditions.is_empty() => "no rule ever applies".to_owned(),
        Kind::Gap => format!("no rule applies for {}", finding.conditions.join("; ")),
        Kind::Overlap if checked.table.policy == Policy::Unique => {
            format!("{own} both apply, and only one may")
        }
        Kind::Overlap => format!("{own} both apply, and disagree"),
        Kind::Unreachable if checked.table.is_cut_off => {
            format!("{own} is in a table that no `goto` leads to")
        }
        Kind::Unreachable if finding.is_by_runs => {
            format!("{own} is taken by no run from the start")
        }
        Kind::Unreachable if others.is_empty() => format!("{own} never applies"),
        Kind::Unreachable => format!("{own} is hidden by {others}"),
        Kind::Redundant => format!("{own} adds nothing to {others}"),
    }
}

pub fn json(all: &[Checked]) -> Json {
    let has = |verdict: &Verdict| all.iter().any(|checked| checked.verdict() == *verdict);
    let verdict = [Verdict::Fails, Verdict::Inconclusive].into_iter().find(has);
    json!({
        "verdict": word(verdict.unwrap_or(Verdict::Holds)),
        "tables": all.iter().map(table_json).collect_vec(),
        "solver_calls": all.iter().map(|checked| checked.solver_calls).sum::<u64>(),
    })
}

fn table_json(checked: &Checked) -> Json {
    let numbers = |columns: &[usize]| {
        columns.iter().map(|&at| checked.table.columns[at].number).collect_vec()
    };
    let finding = |finding: &Finding| {
        json!({
            "kind": KINDS[finding.kind as usize].0,
            "rules": numbers(&finding.columns),
            "because_of": numbers(&finding.others),
            "message": message(checked, finding),
            "example": finding.example,
        })
    };
    json!({
        "name": checked.table.name,
        "about": checked.table.subtitle,
        "rules": checked.table.columns.len(),
        "verdict": word(checked.verdict()),
        "reason": checked.doubt,
        "findings": checked.findings.iter().map(finding).collect_vec(),
        "more": checked.cut.iter().map(|&kind| KINDS[kind as usize].0).collect_vec(),
    })
}

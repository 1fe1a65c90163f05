//! `sennit table check`, on tables with known faults and against brute force.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use serde_json::{Value as Json, json};

use crate::dmn::{decision, file, input};
use crate::{Folder, assert_has};

type Holds = Box<dyn Fn(&Point) -> bool>;
/// A rule's entries and its outcome.
type Column = (Vec<Option<bool>>, u8);

/// The kind and the rules of each finding.
fn findings(table: &Json) -> Vec<String> {
    let all = table["findings"].as_array().unwrap().iter();
    all.map(|finding| format!("{} {}", finding["kind"].as_str().unwrap(), finding["rules"]))
        .collect()
}

fn check_sheet(code: i32, text: &str) -> Vec<Vec<String>> {
    let report = Folder::with(&[("t.csv", text)]).json(code, &["table", "check", "t.csv"]);
    report["tables"].as_array().unwrap().iter().map(findings).collect()
}

#[test]
fn columns_disagree_by_their_values() {
    let table = |update: &str| {
        format!(
            "var total: int\ninput pay(n: int)\noutput receipt(n: int)\ntable Till\n?pay(a),T,\n?pay(b),,T\n\
             a <= 5,T,\nb >= 5,,T\ntotal := total + a,X,\ntotal := {update},,X\n!receipt(total),X,X\n"
        )
    };
    assert_eq!(check_sheet(0, &table("5 + total")), [[""; 0]]);
    assert_eq!(check_sheet(1, &table("6 + total")), [["overlap [1,2]"]]);
}

#[test]
fn columns_may_bind_names_and_read_the_state() {
    let text = "var stock: int\nfn has(n: int) -> bool = stock >= n && at(Shop)\ninvariant sane: stock >= 0\n\
        input order(n: Option<int>)\noutput ship(n: int)\ntable Shop\n?order(Some(n)),T,T,\n?order(None),,,T\n\
        has(n),T,F,\nstock >= 0,,,T\nm <= n,T,,\n!ship(m),X,,\n!sorry,,X,X\ntable Attic\n?knock,T\n";
    assert_eq!(check_sheet(1, text), [vec![], vec!["unreachable [1]"]]);
}

#[test]
fn a_require_row_is_a_condition_on_what_the_updates_above_it_leave() {
    let table = |above: &str, least: u8| {
        format!(
            "var n: int\ninput add(m: int)\ntable T\n?add(m),T,T\n{above},X,\nlet twice = 2 * n,X,\n\
             require twice < 10,X,\nrequire n + m >= {least},,X\n!ok,X,\n"
        )
    };
    assert_eq!(check_sheet(0, &table("n := n + m", 5)), [[""; 0]]);
    assert_eq!(check_sheet(1, &table("n := n + m", 6)), [["gap []"]]);
    assert_eq!(check_sheet(1, &table("n := n + m", 4)), [["overlap [1,2]"]]);
    let unclear = "var n: int\ntable T\n?add,T\nn += 1,X\nrequire n < 10,X\n";
    let report = Folder::with(&[("t.csv", unclear)]).json(3, &["table", "check", "t.csv"]);
    assert_has(report["tables"][0]["reason"].as_str().unwrap(), &["A5"]);
}

#[test]
fn a_condition_without_a_value_is_neither_true_nor_false() {
    let table = "input ask(m: real)\ntable T\n?ask(m),T,T\n10 / m > 1,T,F\n!ok,X,\n";
    let report = Folder::with(&[("t.csv", table)]).json(1, &["table", "check", "t.csv"]);
    assert_eq!(findings(&report["tables"][0]), ["gap []"]);
    assert_eq!(report["tables"][0]["findings"][0]["example"], json!({"m": 0}));
    let guarded =
        "input ask(m: real)\ntable T\n?ask(m),T,T,T\nm = 0,F,F,T\n10 / m > 1,T,F,-\n!ok,X,,\n";
    assert_eq!(check_sheet(0, guarded), [[""; 0]]);
    for (ty, value) in [("Option<int>", "m.unwrap()"), ("Seq<int, 1>", "m.last()")] {
        let table =
            format!("\"input ask(m: {ty})\"\ntable T\n?ask(m),T,T\n{value} > 1,T,F\n!ok,X,\n");
        assert_eq!(check_sheet(1, &table), [["gap []"]], "{value}");
    }
}

#[test]
fn a_column_that_no_run_takes_is_unreachable() {
    let table = "var n: int = 0\ntable Count\n?tick,T,T,T\nn < 0,T,F,F\nn < 100,,T,F\nn := n + 1,,X,\n!full,,,X\n";
    assert_eq!(check_sheet(1, table), [["unreachable [1]"]]);
    let endless = Folder::with(&[("t.csv", &table.replace("!full", "n := n + 2"))]);
    let report = endless.json(3, &["table", "check", "t.csv", "--max-states", "500"]);
    assert_has(report["tables"][0]["reason"].as_str().unwrap(), &["no run has taken rule 1"]);
}

#[test]
fn what_cannot_be_decided_is_no_pass() {
    let text = "\"input f(a: int, b: int, c: int)\"\ntable T\n\"?f(a, b, c)\",T\na*a*a + b*b*b + c*c*c == 33,F\n";
    let report = Folder::with(&[("t.csv", text)])
        .json(3, &["table", "check", "t.csv", "--solver-timeout", "50ms"]);
    assert_has(report["tables"][0]["reason"].as_str().unwrap(), &["unknown"]);
}

/// Values of the inputs `a`, `b`, `r`, `s` and `t`.
struct Point([f64; 3], String, bool);

struct Condition {
    /// The input expression and the unary test of a DMN column.
    feel: (&'static str, String),
    row: String,
    holds: Holds,
}

fn condition(random: &mut Rng) -> Condition {
    let (n, text) = (f64::from(random.u8(0..3)), ["x", "y"][random.usize(..2)]);
    let (column, test, row, holds): (_, _, _, Holds) = match random.u8(..9) {
        0 => ("a", format!("> {n}"), format!("a > {n}"), Box::new(move |p| p.0[0] > n)),
        1 => (
            "a",
            format!("{n}, 3"),
            format!("a == {n} || a == 3"),
            Box::new(move |p| [n, 3.0].contains(&p.0[0])),
        ),
        2 => (
            "a + b",
            format!("<= {n}"),
            format!("a + b <= {n}"),
            Box::new(move |p| p.0[0] + p.0[1] <= n),
        ),
        3 => ("a", "< b".into(), "a < b".into(), Box::new(|p| p.0[0] < p.0[1])),
        4 => ("b", format!("{n}"), format!("b == {n}"), Box::new(move |p| p.0[1] == n)),
        5 => (
            "r",
            format!("({n}..2]"),
            format!("r > {n} && r <= 2"),
            Box::new(move |p| p.0[2] > n && p.0[2] <= 2.0),
        ),
        6 => ("r", format!("< {n}"), format!("r < {n}"), Box::new(move |p| p.0[2] < n)),
        7 => ("s", format!("{text:?}"), format!("s == {text:?}"), Box::new(move |p| p.1 == text)),
        _ => ("t", "true".into(), "t".into(), Box::new(|p| p.2)),
    };
    Condition { feel: (column, test), row, holds }
}

struct Table {
    policy: &'static str,
    conditions: Vec<Condition>,
    /// What each rule demands of each condition, and its outcome.
    rules: Vec<Column>,
}

impl Table {
    fn random(random: &mut Rng, policy: &'static str) -> Table {
        let conditions = (0..random.usize(1..6)).map(|_| condition(random)).collect_vec();
        let rule = |random: &mut Rng| {
            let cells =
                conditions.iter().map(|_| [None, Some(true), Some(false)][random.usize(..3)]);
            (cells.collect(), random.u8(..3))
        };
        let rules = (0..random.usize(1..8)).map(|_| rule(random)).collect();
        Table { policy, conditions, rules }
    }

    fn dmn(&self, name: usize) -> String {
        let limited = input("a", "integer", "[0..3]") + &input("b", "integer", "[0..2]");
        let heads =
            self.conditions.iter().map(|condition| input(condition.feel.0, "", "")).join("");
        let rule = |(cells, outcome): &(Vec<Option<bool>>, u8)| {
            let cells =
                cells.iter().zip(&self.conditions).map(
                    |(cell, Condition { feel, .. })| match cell {
                        None => "-".to_owned(),
                        Some(true) => feel.1.clone(),
                        Some(false) => format!("not({})", feel.1),
                    },
                );
            [String::new(), String::new()]
                .into_iter()
                .chain(cells)
                .chain([outcome.to_string()])
                .collect_vec()
        };
        let heads = format!(
            "{limited}{heads}<output><outputValues><text>0, 1, 2</text></outputValues></output>"
        );
        decision(&name.to_string(), self.policy, &heads, &self.rules.iter().map(rule).collect_vec())
    }

    /// Each table leads to the next.
    fn sheet(&self, name: usize, next: usize) -> String {
        let row = |stub: &str, entry: &dyn Fn(&Column) -> &'static str| {
            format!(
                "\"{}\",{}\n",
                stub.replace('"', "\"\""),
                self.rules.iter().map(entry).join(",")
            )
        };
        let mark = |cell: Option<bool>| cell.map_or("-", |holds| if holds { "T" } else { "F" });
        let conditions = self
            .conditions
            .iter()
            .enumerate()
            .map(|(at, own)| row(&own.row, &|rule| mark(rule.0[at])));
        let outputs =
            (0..3).map(|n| row(&format!("!say({n})"), &|rule| if rule.1 == n { "X" } else { "" }));
        let input = row("?ask(a, b, r, s, t)", &|_| "T");
        let skip = format!("?skip{0},T\ngoto T{next}{0},X\n", ",".repeat(self.rules.len()));
        format!("table T{name}\n{input}{}{skip}", conditions.chain(outputs).join(""))
    }

    fn applies(&self, rule: usize, point: &Point) -> bool {
        let mut cells = self.rules[rule].0.iter().zip(&self.conditions);
        cells.all(|(cell, condition)| cell.is_none_or(|wanted| (condition.holds)(point) == wanted))
    }

    /// The rules that count at a point, once some are taken out.
    fn winners(&self, point: &Point, without: &[usize]) -> Vec<usize> {
        let all = (0..self.rules.len())
            .filter(|rule| !without.contains(rule) && self.applies(*rule, point));
        match self.policy {
            "FIRST" => all.take(1).collect(),
            "PRIORITY" => all.min_set_by_key(|&rule| self.rules[rule].1),
            _ => all.collect(),
        }
    }

    fn can_spare(&self, rules: &[usize], points: &[Point]) -> bool {
        let outcomes = |point, without| {
            self.winners(point, without)
                .into_iter()
                .map(|rule| self.rules[rule].1)
                .sorted()
                .dedup()
                .collect_vec()
        };
        points.iter().all(|point| outcomes(point, &[]) == outcomes(point, rules))
    }

    fn compare(&self, report: &Json, points: &[Point]) {
        let of = |kind: &str| {
            let all = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|finding| finding["kind"] == kind);
            all.map(|finding| self.rules_of(finding, kind)).collect_vec()
        };
        let rules = || 0..self.rules.len();
        assert_eq!(
            of("gap").is_empty(),
            points.iter().all(|point| !self.winners(point, &[]).is_empty()),
            "{report}"
        );
        let clash = |&(a, b): &(usize, usize)| {
            (self.policy == "UNIQUE" || self.policy == "ANY" && self.rules[a].1 != self.rules[b].1)
                && points.iter().any(|point| self.applies(a, point) && self.applies(b, point))
        };
        let pairs = iproduct!(rules(), rules()).filter(|(a, b)| a < b);
        assert_eq!(
            of("overlap"),
            pairs.filter(clash).map(|(a, b)| vec![a, b]).collect_vec(),
            "{report}"
        );
        let unreachable = rules()
            .filter(|rule| points.iter().all(|point| !self.winners(point, &[]).contains(rule)));
        assert_eq!(of("unreachable").concat(), unreachable.collect_vec(), "{report}");
        let dead = [of("unreachable"), of("redundant")].concat().concat();
        assert!(
            self.can_spare(&dead, points)
                && dead.iter().all(|&rule| self.can_spare(&[rule], points)),
            "{report}"
        );
        let is_missed = |rule| {
            self.can_spare(&[rule], points)
                && self.can_spare(&[&dead[..], &[rule]].concat(), points)
        };
        assert!(!rules().filter(|rule| !dead.contains(rule)).any(is_missed), "{report}");
    }

    /// Those of a finding, whose example has to show it.
    fn rules_of(&self, finding: &Json, kind: &str) -> Vec<usize> {
        let rules = finding["rules"]
            .as_array()
            .unwrap()
            .iter()
            .map(|n| n.as_u64().unwrap() as usize - 1)
            .collect_vec();
        let example = &finding["example"];
        let numbers = ["a", "b", "r"].map(|name| example[name].as_f64().unwrap_or_default());
        let point = Point(
            numbers,
            example["s"].as_str().unwrap_or_default().into(),
            example["t"] == json!(true),
        );
        assert!(
            (0.0..=3.0).contains(&numbers[0]) && (0.0..=2.0).contains(&numbers[1]),
            "{finding}"
        );
        assert!(
            match kind {
                "gap" => example.is_object() && self.winners(&point, &[]).is_empty(),
                "unreachable" if example.is_null() => true,
                _ => example.is_object() && rules.iter().all(|&rule| self.applies(rule, &point)),
            },
            "{finding}"
        );
        rules
    }
}

fn agrees_with_brute_force(name: &str, policies: &[&'static str], count: usize, flags: &[&str]) {
    let mut random = Rng::with_seed(count as u64);
    let tables = policies
        .iter()
        .cycle()
        .take(count)
        .map(|policy| Table::random(&mut random, policy))
        .collect_vec();
    let text = match name {
        "t.dmn" => file(&tables.iter().enumerate().map(|(at, table)| table.dmn(at)).join("")),
        _ => {
            let actions = "\"input ask(a: 0..4, b: 0..3, r: real, s: string, t: bool)\"\noutput say(n: int)\n";
            actions.to_owned()
                + &tables
                    .iter()
                    .enumerate()
                    .map(|(at, table)| table.sheet(at, (at + 1) % count))
                    .join("")
        }
    };
    let report =
        Folder::with(&[(name, &text)]).json(1, &[&["table", "check", name], flags].concat());
    let points = iproduct!(0..4, 0..3, -1..6, ["x", "y", "z"], [false, true])
        .map(|(a, b, r, s, t)| Point([a.into(), b.into(), f64::from(r) / 2.0], s.into(), t))
        .collect_vec();
    for (table, report) in tables.iter().zip_eq(
        report["tables"].as_array().unwrap().iter().filter(|table| table["about"] != "?skip"),
    ) {
        assert_eq!(report["reason"], Json::Null);
        table.compare(report, &points);
    }
}

#[test]
fn random_decisions() {
    let policies = ["UNIQUE", "ANY", "FIRST", "PRIORITY"];
    agrees_with_brute_force("t.dmn", &policies, 200, &[]);
    agrees_with_brute_force("t.dmn", &policies, 12, &["--plain"]);
}

#[test]
fn random_sheets() {
    agrees_with_brute_force("t.csv", &["ANY"], 80, &[]);
    agrees_with_brute_force("t.csv", &["ANY"], 6, &["--plain"]);
}

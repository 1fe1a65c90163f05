//! What people write out of habit from other languages, and what they are told.
//!
//! `SENNIT_SNAPSHOTS=write` puts the present messages into `newcomers.txt`, to be read in the diff.

use crate::try_load;

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/front_end/newcomers.txt");
const DECLARATIONS: &str = "input a; input put(x: int); enum Color { Red } struct P { x: int }";

/// The program, and under it each mistake.
fn told(program: &str) -> String {
    let source = format!("{DECLARATIONS}\n{program}");
    let error = try_load(&source).err().unwrap_or_else(|| panic!("accepted: {program}"));
    let mistakes = error.diagnostics.iter().map(|it| {
        let column = error.sources.column(it.span);
        format!("\n  {column}: {} {}\n    {}", it.code, it.message, it.hint)
    });
    program.to_owned() + &mistakes.collect::<String>()
}

#[test]
fn each_habit_is_told_what_to_write() {
    let expected = std::fs::read_to_string(SNAPSHOT).unwrap();
    let entries: Vec<&str> = expected.trim_end().split("\n\n").collect();
    let now = entries.iter().map(|entry| match entry.starts_with("== ") {
        true => entry.to_string(),
        false => told(entry.lines().next().unwrap()),
    });
    let now: Vec<String> = now.collect();
    if std::env::var_os("SENNIT_SNAPSHOTS").is_some_and(|value| value == "write") {
        std::fs::write(SNAPSHOT, now.join("\n\n") + "\n").unwrap();
    }
    now.iter().zip(entries).for_each(|(now, entry)| assert_eq!(now, entry));
}

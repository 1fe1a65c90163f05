//! A `console` block: commands, each with what it prints.

use regex::Regex;

pub struct Command {
    pub line: String,
    shown: String,
}

pub fn commands(block: &str) -> Result<Vec<Command>, String> {
    let mut commands: Vec<Command> = Vec::new();
    for line in block.lines() {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(line), _) => commands.push(Command { line: line.into(), shown: String::new() }),
            (None, Some(command)) => command.shown += &format!("{line}\n"),
            (None, None) => return Err("a `console` block begins with `$ `".to_owned()),
        }
    }
    Ok(commands)
}

impl Command {
    pub fn compare(&self, printed: &str) -> Result<(), String> {
        let pattern = regex::escape(&timeless(&self.shown));
        let pattern = pattern.split_inclusive('\n').map(|line| match line.trim() {
            "…" => "(?:.*\n)*".to_owned(),
            _ => line.replace('…', ".*"),
        });
        let pattern = Regex::new(&format!("^{}$", pattern.collect::<String>())).unwrap();
        match pattern.is_match(&timeless(printed)) {
            true => Ok(()),
            false => Err(format!("`{}` prints\n{printed}\nand not\n{}", self.line, self.shown)),
        }
    }
}

/// Without timings, and without blanks at the ends of the lines and of the whole.
fn timeless(text: &str) -> String {
    let timing = Regex::new(r#"\d+\.\d+ s\b|"seconds": ?[\d.e-]+"#).unwrap();
    let text = timing.replace_all(text.trim_end(), "TIME");
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

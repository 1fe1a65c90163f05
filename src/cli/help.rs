//! The examples in each command's help, and `sennit completions`.

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use super::console::Console;
use super::exit::{Exit, Failure};

/// The command in whose help it stands, an example's arguments, and what they do.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &str, &str)] = &[
    ("sennit", "check shop.snt", "Run a model's checks"),
    ("sennit", "explore shop.snt -o shop.html", "Look at its states"),
    ("sennit", "test shop.snt -- python3 adapter.py", "Test a system against it"),
    ("sennit", "check --help", "See a command's options and examples"),
    ("explore", "shop.snt -D N=5", "Count the states, with a constant changed"),
    ("explore", "shop.snt -m 'Shop || Purpose' -o slice.html", "Draw a part of the model"),
    ("check", "shop.snt", "Run the file's checks"),
    ("check", "shop.snt solvent --time-limit 5min", "Run one of them, with more time"),
    ("check", "shop.snt --that 'deadlock_free(Shop)'", "Check another property"),
    ("refine", "spec.snt design.snt", "Check a design against its specification"),
    ("refine", "spec.aut learned.aut --ioco", "Also fail it for staying silent"),
    ("simulate", "shop.snt", "Choose each step"),
    ("simulate", "shop.snt --steps 20 -o run.snt", "Save a random run as a scenario"),
    ("convert", "rules.xlsx rules.snt", "Turn decision tables into a model"),
    ("convert", "shop.snt shop.aut -m Shop", "Write one machine as a graph"),
    ("table check", "rules.csv", "Find gaps, overlaps and dead columns"),
    ("table eval", r#"loan.dmn --input '{"Age": 30}'"#, "Evaluate each decision"),
    ("fsm info", "tls.dot", "Describe a Mealy machine"),
    ("fsm minimize", "tls.dot -o small.dot", "Write its smallest equivalent"),
    ("fsm identify", "tls.dot", "Find sequences that tell its states apart"),
    ("fsm transfer", "tls.dot --to s3", "Find a way from the start to a state"),
    ("test", "shop.snt -- python3 adapter.py", "Start an adapter, and test through it"),
    ("test", "shop.snt --connect localhost:7000 --seed 7", "Repeat a run over TCP"),
    ("test", "shop.snt -- sennit serve design.snt", "Test another model as the system"),
    ("generate", "shop.snt -o suite.snt", "Cover the model"),
    ("generate", "tls.dot --method wp --extra-states 1 -o suite.json", "Write a complete suite"),
    ("run", "suite.snt -- python3 adapter.py", "Run a suite or a saved failure"),
    ("run", "suite.snt --jobs 4 --junit report.xml -- ./adapter", "Run it in CI"),
    ("serve", "shop.snt", "Answer the adapter protocol on standard input"),
    ("completions", "bash > ~/.local/share/bash-completion/completions/sennit", "Set up Bash"),
    ("completions", "fish > ~/.config/fish/completions/sennit.fish", "Set up fish"),
];

/// The command line's definition, with examples.
pub fn command() -> Command {
    with_examples(Cli::command(), "sennit")
}

/// A group such as `fsm` shows the examples of all its commands.
fn with_examples(command: Command, path: &str) -> Command {
    let is_own = |of: &str| {
        of.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let mut help = "Examples:\n".to_owned();
    for (of, arguments, purpose) in EXAMPLES.iter().filter(|example| is_own(example.0)) {
        let program = if *of == "sennit" { "" } else { "sennit " };
        help += &format!("  # {purpose}\n  {program}{of} {arguments}\n");
    }
    help.extend(command.get_after_help().map(|rest| format!("\n{rest}")));
    command.after_help(help).mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_examples(inner, path.trim_start_matches("sennit "))
    })
}

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: Console) -> Result<Exit, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "sennit", &mut script);
        let script = String::from_utf8_lossy(&script);
        console.text(|_| script.trim_end().to_owned());
        console.json(|| serde_json::json!({ "script": script }));
        Ok(Exit::Success)
    }
}

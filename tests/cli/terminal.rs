//! Help, completions, colour and pipes.

use std::process::Stdio;

use crate::{Folder, assert_has};

/// The commands that a help text lists.
fn commands(help: &str) -> Vec<&str> {
    let lines = help.lines().take_while(|line| *line != "Examples:");
    let lines = lines.skip_while(|line| *line != "Commands:").skip(1);
    lines.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect()
}

#[test]
fn every_command_has_an_example_whose_arguments_are_right() {
    let (folder, mut waiting) = (Folder::with(&[]), vec![String::new()]);
    while let Some(path) = waiting.pop() {
        let help = folder.text(0, &path.split_whitespace().chain(["--help"]).collect::<Vec<_>>());
        waiting.extend(commands(&help).iter().map(|name| format!("{path} {name}")));
        assert_has(&help, &["Examples:", &format!("\n  sennit{path} ")]);
        let examples = help.lines().filter_map(|line| line.strip_prefix("  sennit "));
        for example in examples.filter(|_| commands(&help).is_empty() && path != " completions") {
            let parts = example.split('\'').enumerate().flat_map(|(at, part)| match at % 2 {
                0 => part.split_whitespace().collect(),
                _ => vec![part],
            });
            // The files are missing, and that must be all that is wrong.
            assert_has(&folder.run(&parts.collect::<Vec<_>>()).stderr, &["E0001"]);
        }
    }
}

#[test]
fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Folder::with(&[]).text(0, &["completions", shell]), &["refine", "time-limit"]);
    }
}

#[test]
fn a_pipe_gets_no_colour_unless_it_is_forced() {
    let folder = Folder::with(&[("m.snt", "input a; machine M = a;"), ("bad.snt", "input")]);
    for arguments in [&["check", "m.snt"][..], &["check", "bad.snt"], &["--help"], &["chek"]] {
        for is_forced in [false, true] {
            let mut command = folder.command(arguments);
            command.env_remove("NO_COLOR").envs(is_forced.then_some(("CLICOLOR_FORCE", "1")));
            let output = command.output().unwrap();
            let has_colour = [output.stdout, output.stderr].concat().contains(&0x1b);
            assert_eq!(has_colour, is_forced, "{arguments:?}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::model("input a; machine M = a*;");
    for arguments in [
        &["check", "m.snt"][..],
        &["explore", "m.snt", "--json"],
        &["simulate", "m.snt", "--steps=3"],
        &["completions", "bash"],
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let output =
            folder.command(arguments).stdin(Stdio::null()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(141), &b""[..]), "{arguments:?}");
    }
}

//! The `sennit` command, run as users run it.

mod checks;
mod convert;
mod dmn;
mod errors;
mod explore;
mod fsm;
mod limits;
mod manual;
mod models;
mod pictures;
mod proofs;
mod refine;
mod simulate;
mod table_check;
mod terminal;
mod testing;
mod unknown;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value as Json;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A folder of its own for a test's files, in which commands run.
struct Folder(TempDir);

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        folder
    }

    /// A folder that holds `m.snt`.
    fn model(text: &str) -> Folder {
        Folder::with(&[("m.snt", text)])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sennit"));
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        Run { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The standard output of a command that must end with this code.
    #[track_caller]
    fn text(&self, code: i32, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "{arguments:?}\n{}{}", run.stdout, run.stderr);
        run.stdout
    }

    /// The same with `--json`, which must give exactly one object.
    #[track_caller]
    fn json(&self, code: i32, arguments: &[&str]) -> Json {
        serde_json::from_str(&self.text(code, &[arguments, &["--json"]].concat())).unwrap()
    }
}

/// One field of each item of a list.
fn each<'a>(list: &'a Json, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

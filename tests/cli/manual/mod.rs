//! Runs what the README and the pages in `docs/` show. `docs/architecture.md` gives the rules.

mod blocks;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::{Folder, ROOT};
use blocks::Block;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension() == Some("md".as_ref()));
    docs.chain([Path::new(ROOT).join("README.md")]).collect()
}

/// Where one page's commands run, beside copies of the models in the repository.
struct Reader(Folder);

impl Reader {
    fn new() -> Reader {
        let reader = Reader(Folder::with(&[]));
        let (code, text) = reader.shell(&format!("cp -R '{ROOT}/examples' '{ROOT}/benches' ."));
        assert_eq!(code, 0, "{text}");
        reader
    }

    /// The exit code, and both output streams as a terminal would mix them.
    fn shell(&self, line: &str) -> (i32, String) {
        let binary = Path::new(env!("CARGO_BIN_EXE_sennit"));
        let path = format!("{}:{}", binary.parent().unwrap().display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(self.0.path(""));
        let output = shell.env("PATH", path).env_remove("CLICOLOR_FORCE").output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    }

    /// The tutorial finds a bug in CPython, which a later Python may have fixed.
    fn has_python_bug(&self) -> bool {
        let probe = "f = open('probe', 'a+b'); f.truncate(0); f.seek(0); \
            f.write(b'a'); f.seek(0); f.write(b'a'); print(f.tell())";
        let (code, position) = self.shell(&format!("python3 -c \"{probe}\""));
        assert_eq!(code, 0, "{position}");
        position.trim() != "2"
    }

    fn follow(&self, block: &Block) -> Result<(), String> {
        match (block.language.as_str(), &block.file) {
            (_, Some(file)) => self.save(file, &block.text),
            ("console", _) => transcript::commands(&block.text)?
                .iter()
                .filter(|command| !command.line.contains("bug.snt") || self.has_python_bug())
                .try_for_each(|command| command.compare(&self.shell(&command.line).1)),
            ("sh", _) => {
                block.text.lines().filter(|line| line.starts_with("sennit ")).try_for_each(|line| {
                    match self.shell(line) {
                        (0, _) => Ok(()),
                        (code, text) => Err(format!("`{line}` ends with {code}:\n{text}")),
                    }
                })
            }
            (language @ ("snt" | "dot" | "aut" | "kiss2" | "csv"), _) => {
                self.load(&format!("block.{language}"), &block.text)
            }
            _ => Ok(()),
        }
    }

    fn save(&self, file: &str, text: &str) -> Result<(), String> {
        match fs::read_to_string(Path::new(ROOT).join(file)) {
            Ok(quoted) if quoted.contains(text) => Ok(()),
            Ok(_) => Err(format!("this is not what {file} says")),
            Err(_) => fs::write(self.0.path(file), text).map_err(|error| error.to_string()),
        }
    }

    fn load(&self, file: &str, text: &str) -> Result<(), String> {
        self.save(file, text)?;
        let loaded = sennit::load::file(&self.0.path(file), &Default::default());
        let model = loaded.map_err(|error| error.to_string())?.model;
        match (!model.checks.is_empty()).then(|| self.shell(&format!("sennit check {file}"))) {
            Some((1.., text)) => Err(text),
            _ => Ok(()),
        }
    }
}

/// What is wrong with a page, each with its line.
fn mistakes(text: &str) -> Vec<String> {
    let reader = Reader::new();
    let mistake = |block: &Block| Some(format!("{}: {}", block.line, reader.follow(block).err()?));
    blocks::of(text).iter().filter_map(mistake).collect()
}

#[test]
fn every_page_is_true() {
    let check = |page: PathBuf| {
        let found = mistakes(&fs::read_to_string(&page).unwrap());
        found.into_iter().map(move |mistake| format!("{}:{mistake}\n", page.display()))
    };
    let report: String = pages().into_par_iter().flat_map_iter(check).collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in blocks::links(&fs::read_to_string(&page).unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = |text: String| blocks::anchors(&text).contains(&anchor.to_owned());
            let is_whole = anchor.is_empty() || fs::read_to_string(&target).is_ok_and(has_anchor);
            if !(link.contains("://") || target.exists() && is_whole) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_wrong_page_is_noticed() {
    for (block, is_wrong) in [
        ("console\n$ echo 'a (0.25 s)'\na (1.00 s)", false),
        ("console\n$ seq 4\n1\n…\n4", false),
        ("console\n$ seq 4\n1\n…\n3", true),
        ("console\n$ echo 2 states\n3 states", true),
        ("console\n$ echo more", true),
        ("console\nno command", true),
        ("sh\nsennit check missing.snt", true),
        ("snt\nmachine M = missing;", true),
        ("snt\ninput a; check c: empty(a);", true),
        ("snt examples/locker.snt\nmachine Other = open;", true),
    ] {
        assert_eq!(mistakes(&format!("```{block}\n```\n")).len(), usize::from(is_wrong), "{block}");
    }
}

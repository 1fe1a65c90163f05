//! The loop that feeds one reader, and keeps the inputs that get a new kind of answer.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, panic};

use crate::mutate::Mutator;

const QUICK_INPUTS: u64 = 150;
const MOST_SEEDS: usize = 2000;
const LONGEST_SEED: usize = 20_000;
/// In a timed run, an input that takes longer counts as a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// Reads a file, and gives the message with which it refuses it.
pub type Reader = fn(&Path) -> Result<(), String>;

/// Mutates the seed files that have this extension.
pub fn fuzz(extension: &str, read: Reader) {
    let (time, seed) = (setting("SECONDS").map(Duration::from_secs), setting("SEED").unwrap_or(0));
    // An input that ends the whole process is still in this file afterwards.
    let path = scratch(&format!("latest-{seed}.{extension}"));
    let seeds = seeds(extension, read, time.is_some());
    let mut mutator = Mutator::new(seed, seeds);
    let (mut answers, mut findings) = (HashSet::new(), BTreeMap::new());
    let (started, mut inputs, mut accepted) = (Instant::now(), 0, 0);
    while time.map_or(inputs < QUICK_INPUTS, |time| started.elapsed() < time) {
        let (input, began) = (mutator.input(), Instant::now());
        // File systems flush a file that is truncated, which would take most of the time.
        _ = fs::remove_file(&path);
        fs::write(&path, &input).unwrap();
        inputs += 1;
        let answer = panic::catch_unwind(|| read(&path)).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            kind(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default())
        });
        let is_late = time.is_some() && began.elapsed() > PATIENCE;
        match if is_late { Err("too slow".to_owned()) } else { answer } {
            Ok(answer) => {
                accepted += u64::from(answer.is_ok());
                let is_new = answer.map_or_else(|text| answers.insert(kind(&text)), |()| true);
                if is_new && input.len() < LONGEST_SEED {
                    mutator.keep(&input, MOST_SEEDS);
                }
            }
            Err(cause) => {
                let kept = scratch(&format!("found-{seed}-{inputs}.{extension}"));
                findings.entry(cause).or_insert_with(|| fs::write(&kept, &input).map(|()| kept));
            }
        }
    }
    println!("{extension}: {inputs} inputs, {accepted} read, {} kinds of error", answers.len());
    assert!(findings.is_empty(), "{findings:#?}");
    assert!(accepted > 0 && answers.len() > 2, "the mutations do not reach far");
}

fn setting(name: &str) -> Option<u64> {
    env::var(format!("SENNIT_FUZZ_{name}")).ok().map(|text| text.parse().expect("a number"))
}

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

/// A timed run also starts from the examples and the other tests' files.
fn seeds(extension: &str, read: Reader, is_timed: bool) -> Vec<String> {
    let files = |folder: &str| {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        paths
    };
    let mut paths = files("tests/fuzz/seeds");
    paths.iter().for_each(|path| assert_eq!(read(path), Ok(()), "{path:?}"));
    if is_timed {
        paths.extend(["examples", "tests/cases"].into_iter().flat_map(files));
    }
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// The first line of a message, without the numbers and quotations that vary with the input.
fn kind(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let words = line.split(['`', '"', '\'']).step_by(2).flat_map(str::chars);
    words.filter(char::is_ascii_alphabetic).take(60).collect()
}

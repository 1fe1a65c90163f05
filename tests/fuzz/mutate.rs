//! Mutations that respect words, lines and brackets, so that many mutants get past the parser.

use std::ops::Range;

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "-1", "64", "65", "1000", "100001", "4294967295", "4294967296", "0.5", "1e9999",
    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "0x_", "1.", "1/0",
    "170141183460469231731687303715884105727", "-170141183460469231731687303715884105728",
];

#[rustfmt::skip]
const ODD: &[&str] = &[
    "\0", "\r", "\r\n", "\n", "\t", "\u{feff}", "\u{a0}", "\u{2028}", "\u{1b}", "é", "İ", "ß", "𝔘",
    "e\u{301}", "\\", "\"", "'", "`", "/*", "//", "<", ">", "&#0;", "null", "\"\"", "[]", "{}", "()",
];

const BRACKETS: [(&str, &str); 4] = [("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")];

type Words = Vec<String>;

pub struct Mutator {
    random: Rng,
    /// The good files, and after them the mutants that were worth keeping.
    seeds: Vec<Words>,
    originals: usize,
}

impl Mutator {
    pub fn new(seed: u64, seeds: Vec<String>) -> Mutator {
        let seeds: Vec<Words> = seeds.iter().map(|text| words(text)).collect();
        Mutator { random: Rng::with_seed(seed), originals: seeds.len(), seeds }
    }

    pub fn keep(&mut self, input: &[u8], most: usize) {
        if self.seeds.len() >= most {
            self.seeds.swap_remove(self.random.usize(self.originals..most));
        }
        if !input.is_empty() {
            self.seeds.push(words(&String::from_utf8_lossy(input)));
        }
    }

    pub fn input(&mut self) -> Vec<u8> {
        let mut words = self.seed();
        for _ in 0..[1, 1, 1, 2, 2, 4][self.random.usize(..6)] {
            if !words.is_empty() {
                let donor = if self.random.bool() { words.clone() } else { self.seed() };
                let (place, new) = self.edit(&words, &donor);
                words.splice(place, [new]);
            }
        }
        let mut bytes = words.concat().into_bytes();
        if !bytes.is_empty() && self.random.u8(..50) == 0 {
            let at = self.random.usize(..bytes.len());
            bytes[at] = self.random.u8(..);
        }
        bytes
    }

    fn seed(&mut self) -> Words {
        let count = if self.random.bool() { self.originals } else { self.seeds.len() };
        self.seeds[self.random.usize(..count)].clone()
    }

    /// Some words, and what to put in their place.
    fn edit(&mut self, words: &[String], donor: &[String]) -> (Range<usize>, String) {
        let random = &mut self.random;
        let (at, from) = (random.usize(..words.len()), random.usize(..donor.len()));
        let times = [2, 2, 3, 20, 1100][random.usize(..5)];
        let (open, close) = BRACKETS[random.usize(..BRACKETS.len())];
        let part = group(words, at, open, close);
        match random.u8(..16) {
            0 => (at..at + 1, String::new()),
            1 => (at..words.len(), String::new()),
            2 => (at..at, ODD[random.usize(..ODD.len())].into()),
            3 => (at..at, donor[from].clone()),
            4 => (line(words, at), String::new()),
            5 => (line(words, at), words[line(words, at)].concat().repeat(times.min(20))),
            6 => (line(words, at), donor[line(donor, from)].concat()),
            7 | 8 => (part, donor[group(donor, from, open, close)].concat()),
            9 => (at..at + 1, open.repeat(times) + &words[at] + &close.repeat(times)),
            10 => (at..at, words[at..words.len().min(at + 4)].concat().repeat(times)),
            11 => {
                let number = next(words, at, |word| class(word) == Class::Number);
                (number..number + 1, NUMBERS[random.usize(..NUMBERS.len())].into())
            }
            _ => {
                let at = next(words, at, |word| class(word) != Class::Space);
                let alike = next(donor, from, |word| class(word) == class(&words[at]));
                (at..at + 1, donor[alike].clone())
            }
        }
    }
}

#[derive(PartialEq)]
enum Class {
    Number,
    Capital,
    Word,
    Space,
    Punctuation,
    Operator,
}

fn class(word: &str) -> Class {
    match word.chars().next().unwrap_or(' ') {
        '0'..='9' => Class::Number,
        first if first.is_uppercase() => Class::Capital,
        first if first.is_alphabetic() || first == '_' => Class::Word,
        first if first.is_whitespace() => Class::Space,
        first if "()[]{},;\"".contains(first) => Class::Punctuation,
        _ => Class::Operator,
    }
}

fn words(text: &str) -> Words {
    let mut words = Words::new();
    for character in text.split_inclusive(|_| true) {
        let joins = |word: &&mut String| match (class(word), class(character)) {
            (Class::Word | Class::Capital, Class::Word | Class::Capital | Class::Number) => true,
            (first, second) => first == second && matches!(first, Class::Number | Class::Operator),
        };
        match words.last_mut().filter(joins) {
            Some(word) => word.push_str(character),
            None => words.push(character.into()),
        }
    }
    words
}

/// The first such word from `at` on, or else `at`.
fn next(words: &[String], at: usize, is_wanted: impl Fn(&str) -> bool) -> usize {
    (at..words.len()).find(|at| is_wanted(&words[*at])).unwrap_or(at)
}

fn line(words: &[String], at: usize) -> Range<usize> {
    let start = words[..at].iter().rposition(|word| word == "\n").map_or(0, |end| end + 1);
    start..next(words, at, |word| word == "\n") + 1
}

/// The next pair of these brackets with what is between them, or else one word.
fn group(words: &[String], at: usize, open: &str, close: &str) -> Range<usize> {
    let (start, mut depth) = (next(words, at, |word| word == open), 0);
    let length = words[start..].iter().position(|word| {
        depth += i32::from(word == open) - i32::from(word == close);
        depth <= 0
    });
    start..start + length.unwrap_or(0) + 1
}

//! Suite files, whose tests are loaded a batch at a time, since there may be millions.

use std::ops::Range;
use std::path::Path;

use super::{LoadError, Request, read_text};
use crate::formats::suite::{FORMAT, JsonSuite, VERSION, behaviour, snt_version};
use crate::model::{Action, ActionId, BehaviourKind, MachineDef, Model};
use crate::syntax::{Diagnostic, Sources, Span, code, quoted};

const MAX_SUITE_MIB: usize = 2048;
/// How much text is checked at once.
const BATCH_BYTES: usize = 1 << 18;

pub struct Suite {
    name: String,
    text: String,
    request: Request,
    declarations: String,
    /// Where each test is in the text.
    tests: Vec<Range<usize>>,
    /// For JSON, what the declarations declare.
    actions: Option<Vec<Action>>,
}

impl Suite {
    /// Reads a suite in either format, whatever the file is called.
    pub fn open(path: &Path, request: Request) -> Result<Suite, LoadError> {
        let name = path.to_string_lossy().into_owned();
        let text = read_text(path, MAX_SUITE_MIB)?;
        let mut suite = Suite {
            name,
            text,
            request,
            declarations: String::new(),
            tests: Vec::new(),
            actions: None,
        };
        let is_json = suite.text.trim_start().starts_with('{');
        let version = if is_json { suite.split_json() } else { suite.split_snt() };
        match version.map_err(|problem| suite.refusal(&problem))? {
            VERSION if suite.tests.is_empty() => Err(suite.refusal("it has no tests")),
            VERSION if is_json => {
                suite.actions = Some(suite.load(&suite.declarations)?.actions);
                Ok(suite)
            }
            VERSION => Ok(suite),
            other => Err(suite.refusal(&format!(
                "its format has version {other}, and this release reads {VERSION}"
            ))),
        }
    }

    /// Each test starts a line with `machine`, and so does their choice, which comes last.
    fn split_snt(&mut self) -> Result<u64, String> {
        let version = snt_version(&self.text);
        let version = version.ok_or(format!("its first line is not `// {FORMAT} {VERSION}`"))?;
        let starts: Vec<usize> =
            self.text.match_indices("\nmachine ").map(|(at, _)| at + 1).collect();
        let is_whole = |last: &usize| {
            self.text[*last..].starts_with("machine Suite") && self.text[*last..].contains(';')
        };
        if version == VERSION && !starts.last().is_some_and(is_whole) {
            return Err(
                "it does not end with `machine Suite = …;`, and may have been cut short".into()
            );
        }
        if version == VERSION && starts.last().is_some_and(|last| hides_tests(&self.text[*last..]))
        {
            return Err("`Suite` must come last and only name tests, as in `t1 | t2`".into());
        }
        self.declarations = self.text[..starts.first().copied().unwrap_or(0)].to_owned();
        self.tests = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        Ok(version)
    }

    fn split_json(&mut self) -> Result<u64, String> {
        let suite: JsonSuite =
            serde_json::from_str(&self.text).map_err(|error| error.to_string())?;
        if suite.format != FORMAT {
            return Err(format!("its \"format\" is not {FORMAT:?}"));
        }
        let place = |test: &str| {
            let start = test.as_ptr().addr() - self.text.as_ptr().addr();
            start..start + test.len()
        };
        self.tests = suite.tests.iter().map(|test| place(test.get())).collect();
        let declarations = suite.declarations.or((suite.version != VERSION).then(String::new));
        self.declarations = declarations.ok_or("it lacks the \"declarations\" of its actions")?;
        Ok(suite.version)
    }

    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    /// Models whose machines are the tests with the chosen numbers, counted from 0.
    pub fn batches(
        &self,
        is_chosen: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Result<Model, LoadError>> {
        let mut tests = (0..self.tests.len()).filter(move |at| is_chosen(*at)).peekable();
        std::iter::from_fn(move || {
            tests.peek()?;
            let (mut batch, mut size) = (Vec::new(), 0);
            while let Some(at) = tests.next_if(|_| size < BATCH_BYTES) {
                size += self.tests[at].len();
                batch.push(at);
            }
            Some(self.batch(&batch))
        })
    }

    fn batch(&self, tests: &[usize]) -> Result<Model, LoadError> {
        let mut source = self.declarations.clone();
        for &at in tests {
            let text = &self.text[self.tests[at].clone()];
            match &self.actions {
                None => source += text,
                Some(actions) => {
                    let read = JsonSuite::test(text, actions);
                    let (name, test) = read.map_err(|e| {
                        self.refusal(&e.within(&format!("tests[{at}]")).to_string())
                    })?;
                    source +=
                        &format!("\nmachine {} = {};", quoted(&name), behaviour(actions, &test));
                }
            }
        }
        // The lines of a mistake are right only in the whole file.
        let model = self.load(&source).map_err(|error| match self.actions {
            None if self.text.len() < super::MAX_MODEL_MIB << 20 => {
                self.load(&self.text).err().unwrap_or(error)
            }
            _ => error,
        })?;
        model.machines.iter().find_map(flaw).map_or(Ok(model), |flaw| Err(self.refusal(&flaw)))
    }

    fn load(&self, source: &str) -> Result<Model, LoadError> {
        Ok(super::text(&self.name, source, &self.request)?.model)
    }

    fn refusal(&self, problem: &str) -> LoadError {
        let message = format!("cannot run `{}` as a suite: {problem}", self.name);
        let hint = "`sennit generate` writes suites, and `sennit test` takes a model";
        let mut sources = Sources::default();
        let span = Span { file: sources.add(self.name.clone(), String::new()), ..Span::default() };
        LoadError { diagnostics: vec![Diagnostic::new(code::SUITE, span, message, hint)], sources }
    }
}

/// Why a machine is no test. One without a step would pass whatever the system does.
fn flaw(test: &MachineDef) -> Option<String> {
    let mut is_empty = !test.behaviours().is_empty();
    for behaviour in test.behaviours() {
        behaviour.each_behaviour(&mut |part| match &part.kind {
            BehaviourKind::Action(step) => is_empty &= step.action == ActionId::TAU,
            BehaviourKind::AnyBut(_) | BehaviourKind::Instance(..) => is_empty = false,
            _ => {}
        });
    }
    let flaw = if test.parameters > 0 { "parameters" } else { is_empty.then_some("no steps")? };
    Some(format!("the test `{}` has {flaw}", test.name))
}

/// Whether the text from `machine Suite` on, which is never run, holds more than a choice of names.
fn hides_tests(text: &str) -> bool {
    let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let code = code.collect::<Vec<_>>().join(" ");
    let (_, body) = code.split_once('=').unwrap_or_default();
    let (choice, rest) = body.split_once(';').unwrap_or_default();
    let is_name = |name: &str| name.trim().chars().all(|c| c.is_alphanumeric() || c == '_');
    !choice.split('|').all(is_name) || !rest.trim().is_empty()
}

//! The library's documented interface, beyond what its page shows.

use std::error::Error;

use sennit::{Adapter, Answer, Json, Label, Machine, Model, Options, Settings, Verdict, json};

const ACTIONS: &str = "input a(n: int); output b(n: int); input ask -> Option<int>;";

/// A state of a graph that a seed determines.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Random(u64, u64);

impl Random {
    const STATES: u64 = 6;

    fn edges(&self) -> Vec<(&'static str, u64, u64)> {
        let mut rng = fastrand::Rng::with_seed(self.0 * Random::STATES + self.1);
        let edge = |_| (Self::ACTIONS[rng.usize(..3)], rng.u64(..2), rng.u64(..Random::STATES));
        (0..(self.0 + self.1 + 1) % 4).map(edge).collect()
    }

    fn in_the_language(seed: u64) -> String {
        let rules = (0..Random::STATES).flat_map(|from| {
            Random(seed, from).edges().into_iter().map(move |(action, n, to)| {
                let head = if action == "tau" { "tau".into() } else { format!("{action}({n})") };
                format!("on {head} where s == {from} {{ s = {to}; }}")
            })
        });
        let rules: String = rules.collect();
        format!(
            "machine Twin {{ var s: 0..6 = 0; {rules} accept s % 2 == 1; invariant i: s != 5; }}"
        )
    }
}

impl Machine for Random {
    const ACTIONS: &[&str] = &["a", "b", "tau"];

    fn steps(&self) -> Vec<(Label, Random)> {
        let step = |(action, n, to)| {
            let label = Label::new(action);
            (if action == "tau" { label } else { label.arg("n", n) }, Random(self.0, to))
        };
        self.edges().into_iter().map(step).collect()
    }

    fn accepts(&self) -> bool {
        self.1 % 2 == 1
    }

    fn error(&self) -> Option<String> {
        (self.1 == 5).then(|| "five is out".to_owned())
    }
}

#[test]
fn a_machine_in_rust_behaves_as_its_twin_in_the_language() {
    let mut verdicts = Vec::new();
    for seed in 0..12 {
        let model = Model::text(format!("{ACTIONS} {}", Random::in_the_language(seed)))
            .machine("Rust", Random(seed, 0))
            .options(Options { plain: seed % 5 == 0, ..Options::default() });
        model.check("bisimilar(Rust, Twin)").unwrap().assert();
        for property in [
            "safe(X)",
            "deadlock_free(X ||| X)",
            "can_finish(X; X)",
            "nonempty(X || (a(?n) [n > 0]; ...))",
            "safe(X ~> (hide b in X))",
        ] {
            let [rust, twin] = ["Rust", "Twin"].map(|name| {
                let report = model.check(&property.replace('X', name)).unwrap();
                (report.verdict(), report.trace().len())
            });
            assert_eq!(rust, twin, "{property} with seed {seed}");
            verdicts.push(rust.0);
        }
    }
    assert!(verdicts.contains(&Verdict::Holds) && verdicts.contains(&Verdict::Fails));
}

/// Counts for ever, with one label.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Counter(u32, Label);

impl Machine for Counter {
    const ACTIONS: &[&str] = &["a", "ask"];

    fn steps(&self) -> Vec<(Label, Counter)> {
        vec![(self.1.clone(), Counter(self.0 + 1, self.1.clone()))]
    }

    fn error(&self) -> Option<String> {
        (self.0 == 3).then(|| "it reached three".to_owned())
    }
}

fn counting(label: Label) -> Model {
    Model::text(format!("{ACTIONS} machine Last = Counter;")).machine("Counter", Counter(0, label))
}

#[test]
fn a_failure_shows_the_states_and_a_null_result() {
    let none = Label::new("ask").result(Json::Null);
    let [report] = &counting(none.clone()).check_all().unwrap()[..] else { panic!("one check") };
    assert_eq!((report.verdict(), report.trace()), (Verdict::Fails, vec![none; 3]));
    let text = report.to_string();
    assert!(text.contains("→ Counter(3, ") && text.contains("it reached three"), "{text}");
    assert!(std::panic::catch_unwind(|| report.assert()).is_err());
}

#[test]
fn a_limit_is_no_pass() {
    let options = Options { max_depth: Some(1), ..Options::default() };
    let report = counting(Label::new("a").arg("n", 1)).options(options).explore("Counter");
    let report = report.unwrap();
    assert_eq!(report.verdict(), Verdict::Inconclusive);
    assert!(std::panic::catch_unwind(|| report.assert()).is_err());
}

#[test]
fn a_constant_that_outruns_its_budget_is_inconclusive() {
    struct Idle;
    impl Adapter for Idle {
        fn reset(&mut self) -> Result<(), Box<dyn Error>> {
            Ok(())
        }

        fn input(&mut self, _: &str, _: &Json) -> Result<Answer, Box<dyn Error>> {
            Ok(Answer::Done)
        }
    }
    // A type needs it while the model loads, and a value only when the machine is built.
    for variable in ["var n: 0..C;", "var n: int = C;"] {
        let model = Model::text(format!(
            "input a; fn f(x: int) -> int = f(x * x); const C = f(2); machine M {{ {variable} on a; }}"
        ));
        let tested = model.test("M", &mut Idle, &Settings::default());
        let all = model.check_all().map(|mut reports| reports.remove(0));
        for report in [model.check("safe(M)"), all, model.explore("M"), tested].map(Result::unwrap)
        {
            assert_eq!((report.verdict(), report.trace()), (Verdict::Inconclusive, vec![]));
            assert!(report.to_string().contains("constant"), "{report}");
        }
        assert!(matches!(model.fsm("M"), Err(sennit::Error::Fsm(_))));
    }
}

#[test]
fn a_wrong_machine_is_an_error_that_names_the_cause() {
    let undeclared = Model::text("input a; check c: safe(Counter);")
        .machine("Counter", Counter(0, Label::new("a")));
    for (model, cause) in [
        (counting(Label::new("a")), r#"the field "n" is missing"#),
        (counting(Label::new("a").arg("n", "one")), "at `args.n`"),
        (counting(Label::new("b").arg("n", 1)), "not among `ACTIONS`"),
        (counting(Label::new("ask")), "it needs a result"),
        (counting(Label::new("ask")).machine("a", Random(0, 0)), "already declared"),
        (undeclared, "`ask`, which the model does not declare"),
        (Model::file("missing.snt"), "cannot read `missing.snt`"),
        (Model::text(""), "nothing to check"),
    ] {
        let error = model.check_all().unwrap_err();
        assert!(matches!(&error, sennit::Error::Model(text) if text.contains(cause)), "{error}");
    }
}

struct Always(Json);

impl Adapter for Always {
    fn reset(&mut self) -> Result<(), Box<dyn Error>> {
        Ok(())
    }

    fn input(&mut self, _: &str, _: &Json) -> Result<Answer, Box<dyn Error>> {
        Ok(Answer::Result(self.0.clone()))
    }
}

#[test]
fn a_system_is_tested_against_a_machine_in_rust() {
    let model = counting(Label::new("ask").result(7));
    let settings = Settings { steps: Some(50), duration: None, ..Settings::default() };
    let test = |result| model.test("Counter || ask?", &mut Always(result), &settings);
    test(json!(7)).unwrap().assert();
    assert_eq!(test(json!(8)).unwrap().trace(), [Label::new("ask").result(8)]);
    assert!(matches!(test(json!("seven")), Err(sennit::Error::Adapter(_))));
}

#[test]
fn messages_name_no_option_of_the_command() {
    let model = Model::text("const N = 1; input a;");
    for (outcome, origin) in [
        (model.check("safe(b)"), "<property>:1:6"),
        (model.explore("a; b"), "<behaviour>:1:4"),
        (model.clone().define("N", "true").explore("a"), "<value of N>:1:1"),
        (model.clone().define("Other", 2).explore("a"), "<value of Other>:1:1"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(origin) && !message.contains("-D"), "{message}");
    }
}

#[test]
fn any_number_of_threads_will_do() {
    let model = Model::text(
        "input up; input add(x: int);
         machine M { var n: 0..9 = 0; on up where n < 8 { n += 1; } on add(x) where x > n; }",
    );
    for threads in [0, usize::MAX] {
        let options = sennit::Options { threads, ..sennit::Options::default() };
        assert_eq!(model.clone().options(options).explore("M").unwrap().json()["states"], 9);
    }
}

#[test]
fn a_condition_is_told_from_a_property() {
    let model = Model::text("input a; machine M = a;");
    let message = |property| model.check(property).unwrap_err().to_string();
    for condition in ["n < 2", "M", "!done", "[] n < 2", ""] {
        assert!(message(condition).contains("such as `safe(M)`"), "{}", message(condition));
    }
    assert!(message("!safe(M").contains("never closed"));
}

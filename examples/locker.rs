//! Tests Rust code against the model `locker.snt`, in the same process.

use std::error::Error;

use sennit::{Adapter, Answer, Json, Model, Settings, Verdict, json};

#[derive(Default)]
struct Locker {
    /// The bug: it ignores the last digit of a code.
    is_sloppy: bool,
    pin: Option<i128>,
    pending: Option<&'static str>,
}

impl Adapter for Locker {
    fn reset(&mut self) -> Result<(), Box<dyn Error>> {
        (self.pin, self.pending) = (None, None);
        Ok(())
    }

    fn input(&mut self, action: &str, args: &Json) -> Result<Answer, Box<dyn Error>> {
        let number = |name| args[name].as_number().and_then(|n| n.as_i128()).ok_or("too large");
        Ok(match (action, self.pin) {
            ("deposit", None) => {
                self.pin = Some(1000 + number("weight")? % 9000);
                Answer::Result(json!(self.pin))
            }
            ("enter", Some(pin)) => {
                let code = number("code")?;
                let opens = code == pin || self.is_sloppy && code / 10 == pin / 10;
                (self.pin, self.pending) =
                    if opens { (None, Some("open")) } else { (Some(pin), Some("beep")) };
                Answer::Done
            }
            _ => Answer::Refused,
        })
    }

    fn output(&mut self) -> Result<Option<(String, Json)>, Box<dyn Error>> {
        Ok(self.pending.take().map(|action| (action.to_owned(), json!({}))))
    }
}

fn main() -> Result<(), sennit::Error> {
    let model = Model::file(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/locker.snt"));
    let settings = Settings { steps: Some(500), duration: None, ..Settings::default() };
    for (is_sloppy, verdict) in [(false, Verdict::Holds), (true, Verdict::Fails)] {
        let mut locker = Locker { is_sloppy, ..Locker::default() };
        let report = model.test("Locker", &mut locker, &settings)?;
        println!("{report}");
        assert_eq!(report.verdict(), verdict);
    }
    Ok(())
}

//! The commands `test`, `generate`, `run` and `serve`, and `unfold`, as users run them.

mod adapters;
mod choices;
mod examples;
mod on_the_fly;
mod python;
mod suites;
mod unfold;

use serde_json::Value as Json;

use crate::{Folder, ROOT, assert_has, each};

const SENNIT: &str = env!("CARGO_BIN_EXE_sennit");

const VENDING: &str = "
enum Drink { Coffee, Tea }
input coin(value: int); input press(drink: Drink); output serve(drink: Drink); output refund(amount: int);
machine Vending {
  var balance: int = 0;
  var order: Drink = Tea;
  fn price(d: Drink) -> int = if d == Coffee { 150 } else { 100 };
  at Idle {
    on coin(v) where v > 0 { balance += v; }
    on press(d) where balance >= price(d) { balance -= price(d); order = d; goto Brewing; }
  }
  at Brewing { on serve(d) where order == d { goto Paying; } }
  at Paying { on refund(a) where a == balance { cover \"exact\"; balance = 0; goto Idle; } }
  accept at(Idle);
}";

/// The system chooses the handles, inside an `Option`.
const FILES: &str = "
input open -> Option<int>; input write(handle: int, data: string); input read(handle: int) -> string;
machine Files {
  var files: Map<int, string> = {};
  on open {
    if files.len() == 2 { return None; }
    choose h: int where h > 1000 && !(h in files);
    files[h] = \"\";
    return Some(h);
  }
  on write(h, data) where h in files { files[h] = data; }
  on read(h) where h in files { return files[h]; }
}";

impl Folder {
    /// Holds a model as `m.snt`, and as `mutant.snt` with one change.
    fn with_mutant(model: &str, old: &str, new: &str) -> Folder {
        assert!(model.contains(old));
        Folder::with(&[("m.snt", model), ("mutant.snt", &model.replace(old, new))])
    }

    /// Runs a command against an adapter, and gives its JSON.
    #[track_caller]
    fn against(&self, code: i32, command: &str, adapter: &[&str]) -> Json {
        // A busy machine must not make an adapter look silent or dead.
        let patience = [["--quiescence", "20s"], ["--reply-timeout", "60s"]].into_iter();
        let patience = patience.filter(|[option, _]| !command.contains(option)).flatten();
        let arguments: Vec<&str> =
            command.split(' ').chain(patience).chain(["--json", "--"]).collect();
        serde_json::from_str(&self.text(code, &[&arguments, adapter].concat())).unwrap()
    }

    /// The same against `serve`.
    #[track_caller]
    fn served(&self, code: i32, command: &str, model: &str) -> Json {
        self.against(code, command, &[SENNIT, "serve", model, "--seed", "7"])
    }

    #[track_caller]
    fn generate(&self, arguments: &str) -> Json {
        let command = format!("generate m.snt --seed 1 --time-limit none {arguments}");
        self.json(0, &command.split(' ').collect::<Vec<_>>())
    }
}

//! The base class for adapters in Python.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value as Json;

use super::{Folder, ROOT};

const SYSTEM: &str = "
import subprocess, time
from sennit_adapter import Adapter, Refused

class System(Adapter):
    is_due = False
    def reset(self): self.output('old'); self.take_effect(); self.output('hello')
    def on_react(self): self.output('x')
    def on_refuse(self): self.output('x'); raise Refused
    def on_late(self): self.output('x'); self.take_effect(); self.output('y'); raise Refused
    def on_slow(self): self.is_due = True; subprocess.run(['cat'])
    def settle(self):
        if self.is_due:
            time.sleep(0.2); self.output('x'); self.is_due = False
        return True

System().serve()
";

fn folder() -> Folder {
    let base = std::fs::read_to_string(format!("{ROOT}/examples/sennit_adapter.py")).unwrap();
    let model = "input slow; output hello; output x; machine M = hello; (slow; x)*;";
    Folder::with(&[("sennit_adapter.py", &base), ("system.py", SYSTEM), ("m.snt", model)])
}

#[test]
fn outputs_and_answers_are_in_the_order_of_events() {
    let (folder, mut command) = (folder(), Command::new("python3"));
    command.arg(folder.path("system.py")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let input = |action| format!(r#"{{"op":"input","action":"{action}","args":{{}}}}"#);
    let inputs = ["react", "refuse", "late"].map(input).join("\n");
    writeln!(child.stdin.take().unwrap(), "{{\"op\":\"reset\"}}\n{inputs}").unwrap();
    let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let lines: Vec<Json> = text.lines().map(|line| line.parse().unwrap()).collect();
    let words = lines.iter().map(|line| line["action"].as_str().or(line["op"].as_str()).unwrap());
    assert_eq!(
        words.collect::<Vec<_>>().join(" "),
        "old ready hello quiet done x quiet x refused quiet x refused y quiet"
    );
}

#[test]
fn a_slow_reaction_is_no_silence_and_a_child_gets_no_requests() {
    folder().against(0, "test m.snt --steps 6 --quiescence 10ms", &["python3", "system.py"]);
}

#[test]
fn exact_numbers_and_sets_pass_both_ways() {
    let folder = folder();
    let model = "input add(x: real) -> Set<real>;
        machine M = add(0.1)/({0.3}); add(9007199254740992.001)/({9007199254740992.201});";
    std::fs::write(folder.path("m.snt"), model).unwrap();
    for real in ["Decimal", "Fraction"] {
        let system = format!(
            "from decimal import Decimal
from fractions import Fraction
from sennit_adapter import Adapter
class System(Adapter):
    real = {real}
    def reset(self): pass
    def on_add(self, x): return {{x + {real}('0.2')}}
System().serve()"
        );
        let report = folder.against(0, "test m.snt --steps 6", &["python3", "-c", &system]);
        assert!(report["steps"].as_u64() >= Some(2));
    }
}

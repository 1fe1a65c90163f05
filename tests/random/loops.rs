//! Loops over the state give the reference's graph, though the step cache takes them apart.

use fastrand::Rng;
use sennit::explore::{Goal, Options, Search};
use sennit::machine::{Subject, System};
use sennit::model::MachineId;

use crate::agreement::seeds;
use crate::{load, reference};

const DECLARATIONS: &str = "
    type Id = 0..3;
    type Cells = [0..2; 3];
    enum Note { Ask(Id), Done }
    struct Pair { low: bool, high: bool }
    input a(i: Id, up: bool); input b(i: Id, up: bool); input c(i: Id, up: bool);
    var level: 0..2 = 0;
    fn total(cells: Cells) -> int = sum(cell for cell in cells);
    fn first(cells: Cells, wanted: int) -> int {
      for j in Id { if cells[j] == wanted { return j; } }
      return 3;
    }
    fn run(cells: Cells) -> int {
      var n = 0;
      while n < 3 && cells[n] == cells[0] { n += 1; }
      return n;
    }";

/// Each variable with conditions on it and statements that change it. `#` is 0, 1 or 2.
const VARIABLES: [(&str, &[&str], &[&str]); 4] = [
    (
        "var x: Cells = [0; 3]; fn lower(j: Id) { x[j] = 0; }",
        &[
            "total(x) != #",
            "first(x, 1) != i",
            "run(x) > #",
            "count(x[j] != x[i] for j in Id) != #",
            "any(x[j] == 0 && j != i for j in Id)",
            "all(cell <= x[i] + level for cell in x)",
            "any(1 / (x[j] + x[i] + i) >= 0 for j in Id)",
            "max(x[j] + x[k] for j in Id for k in Id if j < k) != #",
            "{j for j in Id if x[j] == 1} != {i}",
        ],
        &[
            "x[i] = 1 - x[i];",
            "for j in Id { x[j] = x[(j + 1) % 3]; }",
            "for cell in x { x[i] = (x[i] + cell) % 2; }",
            "for j in Id { if j != i { lower(j); } }",
            "for j in Id { if x[j] == 1 { either { x[j] = 0; } or { } } }",
            "for j in Id { if x[j] == 0 { x[j] = 1; return; } }",
            "for j in Id { require x[j] == 0 || j != #; x[j] = 1 - x[j]; }",
            "for j in Id { level = (level + x[j]) % 2; }",
            "for j in Id { x[j] += x[i] * (j / 2); }",
            "for j in Id { for k in Id { x[k] = (x[k] + x[j] + k) % 2; } }",
        ],
    ),
    (
        "var notes: Set<Note> = {};",
        &[
            "notes.len() != #",
            "count(j <= i for Ask(j) in notes) != #",
            "!any(note is Ask(j) && j == i + level for note in notes)",
            "{j for Ask(j) in notes if j != #} != {i}",
        ],
        &[
            "notes.insert(if up { Ask(i) } else { Done });",
            "for j in Id { if j != i { notes.remove(Ask(j)); } }",
            "choose Ask(k) in notes; notes.remove(Ask(k));",
            "level = sum(j for Ask(j) in notes) % 2;",
        ],
    ),
    (
        "var flags: Map<Id, bool> = {};",
        &["all(flag == up || j != i for (j, flag) in flags)", "flags.len() != #"],
        &["flags[i] = up;", "for j in Id { if j in flags && flags[j] == up { flags.remove(j); } }"],
    ),
    (
        "var pairs: [Pair; 3] = [Pair(false, false); 3]; var last: bool = false;",
        &["count(pair.low != last for pair in pairs) != #", "!all(pair.high for pair in pairs)"],
        &["pairs[i].low = up;", "last = up; for j in Id { pairs[j].high = pairs[j].low == up; }"],
    ),
];

const COMPOSITIONS: [&str; 7] = [
    "M",
    "M",
    "M || Watcher",
    "Watcher |?| M",
    "M || (a | ([level == 0]; b) | c)*",
    "M ~> M",
    "(M || (a; b))*",
];

fn source(random: &mut Rng) -> String {
    let used = random.choose_multiple(VARIABLES, 2);
    let mut part = |is_statement: bool| {
        let (_, conditions, statements) = used[random.usize(..2)];
        let text = random.choice(if is_statement { statements } else { conditions }).unwrap();
        text.replace('#', &random.u8(..3).to_string())
    };
    let rules = ["a", "b", "c"].map(|action| {
        let [guard, other, inner] = [false; 3].map(&mut part);
        let [one, two, three] = [true; 3].map(&mut part);
        let rest = format!("if {inner} {{ {two} }} else {{ {three} }}");
        format!("on {action}(i, up) where {guard} || {other} {{ if true {{ {one} }} {rest} }}")
    });
    let mut on_state = || format!("any({} for i in Id for up in bool)", part(false));
    let (accept, invariant) = (on_state(), on_state());
    format!(
        "{DECLARATIONS}
        machine M {{ {} {}\n{}\naccept {accept}; invariant sane: {invariant} || level == 0; }}
        machine Watcher {{ on a(i, up) where level == 0 || up {{ }} on b(i, up) {{ level = i % 2; }} }}
        machine Whole = {};",
        used[0].0,
        used[1].0,
        rules.join("\n"),
        random.choice(COMPOSITIONS).unwrap(),
    )
}

#[test]
fn cached_loops_give_the_same_graph() {
    let mut states = 0;
    for seed in seeds() {
        let source = source(&mut Rng::with_seed(seed));
        let model = load(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let whole = MachineId(model.machines.iter().position(|m| m.name == "Whole").unwrap());
        let system = System::new(&model, Subject::Machine(whole)).unwrap();
        let [cached, plain] = [false, true].map(|plain| {
            // A machine has far more sets of states than states.
            let max_depth = source.contains("~>").then_some(2);
            let options = Options { plain, max_depth, ..Options::default() };
            let mut search = Search::new(&system, Goal::Everything, &options, options.solver());
            let counts = search.run().unwrap().counts;
            [
                counts.states,
                counts.accepting,
                counts.steps.saturating_sub(counts.errors),
                counts.errors,
            ]
        });
        assert_eq!(cached, plain, "seed {seed}\n{source}");
        // How many states a repetition or a comparison has is for each to say.
        if !source.ends_with("*;")
            && !source.contains("~>")
            && let Ok(expected) = reference::explore(&model, whole)
        {
            let expected = [expected.states, expected.accepting, expected.steps].map(|n| n as u64);
            assert_eq!(cached[..3], expected, "seed {seed}\n{source}");
            states += cached[0];
        }
    }
    assert!(states > 10 * seeds().count() as u64, "{states}");
}

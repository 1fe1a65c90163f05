//! The step cache, packing, threads and subsumption change nothing but the speed.

use sennit::check::Verdict;
use sennit::explore::{Counts, Goal, Options, Search};
use sennit::load::Loaded;
use sennit::machine::{Subject, System};

use crate::{explore, loaded, report};

fn explore_with(source: &str, options: &Options) -> Counts {
    let Loaded { model, machine, .. } = loaded(source);
    let system = System::new(&model, Subject::Machine(machine.unwrap())).unwrap();
    Search::new(&system, Goal::Everything, options, options.solver()).run().unwrap().counts
}

/// The states, steps, accepting states and errors, which every way to search must agree on.
fn sizes(source: &str) -> [u64; 4] {
    let ways = [(false, 1), (false, 3), (true, 1)].map(|(plain, threads)| {
        let counts = explore_with(source, &Options { plain, threads, ..Options::default() });
        [counts.states, counts.steps, counts.accepting, counts.errors]
    });
    assert_eq!(ways, [ways[0]; 3]);
    ways[0]
}

#[test]
fn wide_levels_are_shared_among_threads() {
    let source = "input set(i: 0..15);
        machine M { var on_: [bool; 15] = [false; 15]; on set(i) where !on_[i] { on_[i] = true; } accept on_[0]; }";
    assert_eq!(sizes(source), [1 << 15, 15 << 14, 1 << 14, 0]);
}

#[test]
fn fields_grow_without_losing_states() {
    let source = "input up; input push(b: bool);
        machine M {
          var n: int = 0; var bits: Seq<bool> = [];
          on up where n < 39 { n += 1; }
          on push(b) where bits.len() < 5 { bits.push(b); }
        }";
    assert_eq!(sizes(source), [40 * 63, 39 * 63 + 40 * 62, 40 * 63, 0]);
}

#[test]
fn states_may_span_many_words() {
    let source = "input pass;
        machine M {
          var at_: 0..60 = 0; var marks: [0..60; 60] = [0; 60];
          on pass where at_ < 59 { at_ += 1; marks[at_] = at_; }
        }";
    assert_eq!(sizes(source), [60, 59, 60, 0]);
}

#[test]
fn a_write_that_changed_nothing_once_is_still_a_write() {
    let source = "input lower; input raise;
        machine M { var up: bool = false; var raised: bool = false; on lower { up = false; } on raise { up = true; raised = true; } }";
    assert_eq!(sizes(source), [3, 6, 3, 0]);
}

#[test]
fn two_paths_to_the_same_step_count_once() {
    let source = "input a;
        machine M { var n: 0..3 = 0; on a { either { n = 1; } or { n = max(n, 1); } or { n = 2; } } invariant small: n < 2; }";
    assert_eq!(sizes(source), [2, 4, 2, 2]);
}

#[test]
fn only_maximal_states_count() {
    let source = "input one; input big(x: int); input any_(x: int);
        machine M { var v: int = 0; on one { v = 1; } on big(x) where x > 9 { v = x; } on any_(x) where x >= 0 && v > 9 { v = x; } }";
    assert_eq!(explore(source).states, 1);
}

#[test]
fn covering_finds_its_way_among_many_states_of_one_shape() {
    // Each of the 120 orders of five values, then one state that covers the 60 with `a < b`.
    let model = |widening: &str| {
        format!(
            "input narrow; input widen;
            machine M {{
              var xs: [real; 5] = [0; 5];
              init {{
                for i in 0..5 {{ choose x: real; xs[i] = x; }}
                for i in 0..5 {{ for j in 0..i {{
                  either {{ require xs[i] < xs[j]; }} or {{ require xs[i] > xs[j]; }}
                }} }}
              }}
              on narrow where xs[0] < 7;
              on widen where xs[0] < xs[1] {{ {widening} }}
              invariant used: sum(x for x in xs) + 1 > sum(x for x in xs);
            }}"
        )
    };
    assert_eq!(explore(&model("")).states, 120);
    let widening = "for i in 0..5 { choose x: real; xs[i] = x; } require xs[0] < xs[1];";
    assert_eq!(explore(&model(widening)).states, 61);
}

#[test]
fn a_state_covered_by_a_deeper_one_is_still_expanded() {
    let source = "input detour; input widen(x: int); input narrow(x: int); input probe;
        machine M {
          var v: int = 0;
          at Start { on detour { goto Aside; } on narrow(x) where x > 5 { v = x; goto Held; } }
          at Aside { on widen(x) where x > 0 { v = x; goto Held; } }
          at Held { on probe { assert v != 7; } }
        }
        check c: safe(M);";
    assert_eq!(report(source).1.len(), 2);
}

#[test]
fn strict_bounds_and_sorts_matter_to_subsumption() {
    let model = |first: &str, second: &str, broken: &str| {
        format!(
            "input first(x: real); input second(x: real); input wait; input probe;
            machine M {{
              var v: real = 0;
              at Start {{ on first(x) {{ {first} goto Held; }} on wait {{ goto Later; }} }}
              at Later {{ on second(x) where {second} {{ v = x; goto Held; }} }}
              at Held {{ on probe {{ assert v != {broken}; }} }}
            }}
            check c: safe(M);"
        )
    };
    assert_eq!(report(&model("require x > 1; v = x;", "x >= 1", "1")).0.verdict, Verdict::Fails);
    assert_eq!(report(&model("choose n: int; v = n;", "true", "0.5")).0.verdict, Verdict::Fails);
}

#[test]
fn a_long_symbolic_trace_is_made_concrete() {
    let source = "input add(x: int);
        machine M { var steps: int = 0; var sum: int = 0; on add(x) where x > 0 && x < 100 { steps += 1; sum += x; }
          invariant early: steps < 300 || sum != 300; }
        check c: safe(M);";
    assert_eq!(report(source).1, ["add(1)"; 300]);
}

#[test]
fn differences_and_equalities_never_reach_z3() {
    let source = "input pass(d: real); input reset(i: 0..2); input name(s: string);
        machine M {
          var clock: [real; 2] = [0; 2]; var last: string = \"\";
          on pass(d) where d > 0 && clock[0] + d <= 2.5 && clock[1] + d < 4 { clock[0] += d; clock[1] += d; }
          on reset(i) where clock[i] >= 1 { clock[i] = 0; }
          on name(s) where s != last { last = s; }
        }";
    let tally = explore(source).tally;
    assert!(tally.questions > 100 && tally.solver_calls == 0, "{tally:?}");
}

#[test]
fn a_step_out_of_the_search_counts_once_whether_it_is_cached_or_not() {
    for (limit, errors) in [("bound", 0), ("invariant small:", 1)] {
        let source = format!(
            "input up;
             machine M {{
               var n: int = 0;
               on up {{ n += 1; }}
               on up {{ choose k: int where k > 0; n += 1; }}
               {limit} n < 3;
             }}"
        );
        assert_eq!(sizes(&source), [3, 3, 3, errors]);
    }
}

#[test]
fn a_run_with_very_many_steps_pauses_and_loses_none() {
    let source = "input go(k: 0..32, j: 0..40); input mix;
        machine M {
          var a: 0..32 = 0; var b: 0..40 = 0; var n: 0..3 = 0;
          on go(k, j) where n == 0 { a = k; b = j; n = 1; }
          on mix where n == 1 { choose p: 0..32; choose q: 0..40; a = p; b = q; n = 2; }
        }";
    for threads in [1, 2] {
        let counts = explore_with(source, &Options { threads, ..Options::default() });
        assert_eq!([counts.states, counts.steps], [1 + 2 * 1280, 1280 + 1280 * 1280]);
    }
}

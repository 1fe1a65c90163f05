//! Values that nothing can observe again are forgotten, and no others.

use sennit::check::Verdict;

use crate::{explore, report};

const FISCHER: &str = "
    type Id = 0..N;
    enum Pc { Idle, Requesting, Waiting, Critical }
    input pass(d: real);
    input request(i: Id); input claim(i: Id); input retry(i: Id); input enter(i: Id); input leave(i: Id);
    machine Fischer {
      var pc: [Pc; N] = [Idle; N];
      var clock: [real; N] = [0; N];
      var owner: Option<Id> = None;
      on pass(d) where d >= 0 && all(pc[i] == Requesting ==> clock[i] + d <= 10 for i in Id) {
        for i in Id { clock[i] += d; }
      }
      on request(i) where pc[i] == Idle && owner == None { clock[i] = 0; pc[i] = Requesting; }
      on claim(i) where pc[i] == Requesting { owner = Some(i); clock[i] = 0; pc[i] = Waiting; }
      on retry(i) where pc[i] == Waiting && owner == None { clock[i] = 0; pc[i] = Requesting; }
      on enter(i) where pc[i] == Waiting && owner == Some(i) && clock[i] > 10 { pc[i] = Critical; }
      on leave(i) where pc[i] == Critical { owner = None; pc[i] = Idle; }
      invariant exclusive: count(p == Critical for p in pc) <= 1;
    }";

#[test]
fn a_clock_is_dead_by_its_process_and_the_owner() {
    for (n, states) in [(2, 19), (4, 351)] {
        let counts = explore(&format!("const N = {n}; {FISCHER}"));
        assert_eq!((counts.states, counts.errors), (states, 0), "N = {n}");
    }
}

/// A machine that takes a positive `x`, goes on to `Holding`, and there has these rules. They may
/// go to `Done`, where nothing happens.
fn holding(members: &str, rules: &str) -> String {
    format!(
        "input set(v: int); input go; input pick(i: 0..2); input ask -> int; output show(v: int);
         var outside: int = 1;
         machine M {{
           var x: int = 1;
           {members}
           at Empty {{ on set(v) where v > 0 {{ x = v; goto Holding; }} }}
           at Holding {{ {rules} }}
           at Done {{ }}
         }}"
    )
}

/// Each of these has an error only if `x` has lost its value, which is positive, for 0.
#[test]
fn live_values_are_kept() {
    let flag = "var flag: bool = false;";
    let pair = "var ys: [int; 2] = [1, 1];";
    let lists = "var m: Map<0..2, Seq<int>> = {0: [5]};";
    let check = "on ask { assert x > 0; return 0; }";
    let later = "on ask where flag { assert x > 0; return 0; }";
    let cases: &[(&str, &str, &str)] = &[
        ("", "", check),
        ("", "on go { let q = 1 / x; }", ""),
        ("", "on go where 1 / x >= 0 && false;", ""),
        ("", "on go { x = 1 / x + 1; goto Done; }", ""),
        ("", "on go { outside = x; goto Done; } on ask { return 0; }", ""),
        ("", "on go { if x > 0 { x = 1; } else { assert false; } }", ""),
        ("", "on go { either { x = 1; } or { } assert x > 0; }", ""),
        ("", "on go { choose n: int; if n > 5 { x = 1; } assert x > 0; }", ""),
        ("", "on go { for i in 0..0 { x = 1; } assert x > 0; }", ""),
        ("", "on go { var i: int = 0; while i < 3 { if i == 2 { assert x > 0; } i += 1; } }", ""),
        ("", "on go { x += 1; assert x > 1; goto Done; }", ""),
        ("", "on go where Some(x) is Some(v) { assert v > 0; }", ""),
        (
            "fn f(n: int) -> int = if n == 0 { x } else { f(n - 1) };",
            "on go { assert f(40) > 0; }",
            "",
        ),
        ("fn p(n: int) { if n == 0 { assert x > 0; } else { p(n - 1); } }", "on go { p(3); }", ""),
        ("fn p(n: int) { if n > 0 { return; } x = 1; }", "on set(v) { p(v); assert x > 0; }", ""),
        ("invariant positive: x > 0;", "on go { goto Done; }", ""),
        ("accept at(Done) ==> 1 / x >= 0;", "on go { goto Done; }", ""),
        (flag, "on go { flag = true; }", later),
        (flag, "on set(v) { flag = v > 0; }", later),
        (flag, "on go where outside > 0 { choose b: bool; flag = b; }", later),
        ("var s: Set<0..2> = {};", "on go where !(0 in s) { assert x > 0; }", ""),
        ("var m: Map<0..2, int> = {};", "on go where m.is_empty() { assert x > 0; }", ""),
        ("var m: Map<0..2, int> = {0: 5};", "on go { assert 0 in m; }", ""),
        ("var m: Map<0..2, int> = {0: 5};", "on go { m[0] += 0; }", ""),
        (lists, "on go { m[0].push(1); goto Done; }", ""),
        (lists, "on go { m[0].clear(); }", ""),
        ("var q: Seq<int> = [1];", "on go { q.remove(0); goto Done; }", ""),
        ("var q: Seq<int> = [1];", "on go { q[0] = 2; }", ""),
        (pair, "on set(v) { ys[v % 2] = 1; assert ys[0] > 0 && ys[1] > 0; }", ""),
        (pair, "on pick(i) { ys[i] = 1; assert ys[1 - i] > 0; }", ""),
        (pair, "on go { ys[0] = ys[1]; assert ys[0] > 0; }", ""),
    ];
    for (members, rules, more) in cases {
        let source = holding(members, &format!("{rules} {more}"));
        assert_eq!(explore(&source).errors, 0, "{source}");
    }
}

#[test]
fn labels_bounds_and_other_machines_observe_values() {
    for (members, rules, observer) in [
        ("", "on show(v) where v == x;", "...; show(0)"),
        ("", "on ask { return x; }", "...; ask/0"),
        ("", "on go;", "...; go [M.x == 0]"),
    ] {
        let source = holding(members, rules) + &format!("machine All = M || ({observer});");
        assert_eq!(explore(&source).accepting, 0, "{source}");
    }
    let bounded = holding("bound at(Done) ==> x > 0;", "on go { goto Done; }");
    assert_eq!(explore(&bounded).states, 3);
}

/// Each of these has one state at `Holding` only if what its rule for `go` changes is forgotten.
#[test]
fn dead_values_are_forgotten() {
    let flag = "var flag: bool = false;";
    for (members, rules) in [
        ("", "on go { x -= 1; }"),
        ("", "on go { x -= 1; } on ask { x = 3; return x; }"),
        ("fn reset(v: int) { x = v; }", "on go { x -= 1; } on set(v) { reset(v); require x > 0; }"),
        (flag, "on go { x -= 1; } on ask where x > 0 && flag { return x; }"),
        (flag, "on go { x -= 1; if flag { assert x > 0; } }"),
        (flag, "on go { x -= 1; if !flag { return; } assert x > 0; }"),
        ("var log: Seq<int> = [];", "on set(v) { log.push(v); }"),
    ] {
        // The symbolic value makes every state a symbolic one.
        let members = format!("{members} var kept: int; invariant uses: kept < kept + 1;");
        let source = holding(&members, rules);
        assert_eq!(explore(&source).states, 2, "{source}");
    }
}

#[test]
fn each_branch_keeps_its_own_location() {
    let source = "input set(v: int); input go;
        machine M {
          var x: int = 0;
          var kept: int;
          at Using { on go where x > kept { goto Choosing; } }
          at Choosing { on set(v) { x -= 1; if v > 0 { goto Choosing; } else { goto Done; } } }
          at Done { }
          invariant uses: kept < kept + 1;
        }";
    assert_eq!(explore(source).states, 3);
}

#[test]
fn code_too_costly_to_analyse_keeps_its_values() {
    let slow = "fn slow(n: int) -> int = if n == 0 { 1 } else { slow(n - 1) * slow(n - 1) };";
    let rules = "on go { if x < 0 { x = slow(60); } } on ask { assert x > 0; return 0; }";
    assert_eq!(explore(&holding(slow, rules)).errors, 0);
}

#[test]
fn the_state_before_a_loop_is_the_state_between_its_rounds() {
    assert_eq!(explore("input a; input b; machine M = a -> b;").states, 3);
}

#[test]
fn a_cached_step_of_a_set_is_the_same_beside_a_symbolic_value() {
    let source =
        "enum Msg { Ping, Data(0..66) } input send(m: Msg); input put(n: 0..66); output out;
        machine M(n: int) { at Here { on out; } }
        machine One = (put; M(0)) ||| send;
        machine Other = send ||| (put(?x); M(if x == 0 { 0 } else { 2 }));
        check c: equivalent(One, Other);";
    assert_eq!(report(source).0.verdict, Verdict::Holds);
}

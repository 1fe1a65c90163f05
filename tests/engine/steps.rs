//! Steps on which a plausible shortcut is wrong: free collections, faults, budgets, hidden choices.

use sennit::check::{Verdict, check};
use sennit::explore::Options;

use crate::{loaded, report};

#[test]
fn either_operand_may_give_a_free_collection_its_size() {
    let machine =
        "input put(xs: Seq<int>); machine M { var n: int = 0; on put(xs) { n = xs.len(); } }
        machine Two { on put(xs) where xs == [1, 2]; }";
    for pair in ["M || Two", "Two || M", "M || put([1, 2])", "put([1, 2]) || M"] {
        let source = format!("{machine} check c: possible({pair}, put; [M.n == 2]);");
        assert_eq!(report(&source).0.verdict, Verdict::Holds, "{pair}");
    }
    let model = loaded(&format!("{machine} check c: safe(M);")).model;
    assert_eq!(check(&model, &model.checks[0], &Options::default()).unwrap_err().code, "E0806");
}

#[test]
fn a_size_reaches_through_every_operator() {
    let machines = "input put(x: Seq<int>); input go(x: Seq<int>); input done;
        input two(x: Seq<int>, y: Seq<int>);
        machine Long { var n: int = 0; on put(x) { n += 1; require x.len() > 1; } invariant once: n < 2; }
        machine Fixed { on put(x) where x in {[1], [1, 2]}; }
        machine Callee { on go(x) where x in {[1], [1, 2]}; on done; }
        machine Left { on two(x, y) where x == [1] && y.len() > 0; }
        machine Right { on two(x, y) where y == [2] && x.len() > 0; }
        machine Capped { on put(x) { choose y: Seq<int, 1> where y == x; } }
        machine Renamed = translate Long { put(x) => go(x) };
        machine Bound = bind put(?x) [x.len() > 1] in Fixed;
        machine Calling = substitute Long with Callee { put(x) => go(x) until done };";
    for (property, labels) in [
        ("possible(Renamed, go([1]) | go([1, 2]))", &["go([1, 2])"][..]),
        ("possible(Bound, _)", &["put([1, 2])"]),
        ("possible(Calling, go; done)", &["go([1, 2])", "done"]),
        ("deadlock_free(Left || Right)", &[]),
        ("safe(Capped)", &[]),
        ("never(Renamed, go([1]))", &[]),
        ("never(Bound, put([1]))", &[]),
        ("never(Capped, put([1, 2]))", &[]),
    ] {
        let (report, trace) = report(&format!("{machines} check c: {property};"));
        assert_eq!(report.verdict, Verdict::Holds, "{property}");
        assert_eq!(trace, labels, "{property}");
    }
}

#[test]
fn a_fault_gives_no_step_to_a_partner_that_has_none() {
    let machines = "input a; input call; var v: int = 0;
        machine One { on a { v = 1; } }
        machine Two { on a { v = 2; } }
        machine Faulty { on a { assert false; } }
        machine Clash = One || Two;
        machine Caller { on call { v = 1; } }
        machine Call = substitute Caller with Two { call => a until a };";
    for (partner, verdict) in
        [("Clash", Verdict::Holds), ("Call", Verdict::Holds), ("One", Verdict::Fails)]
    {
        for property in [
            format!("safe(Faulty || {partner})"),
            format!("safe({partner} || Faulty)"),
            format!("safe(bind a [1 / v > 0] in {partner})"),
            format!("never({partner}, a [1 / v > 0])"),
        ] {
            let source = format!("{machines} check c: {property};");
            assert_eq!(report(&source).0.verdict, verdict, "{property}");
        }
    }
}

#[test]
fn the_first_pattern_of_bind_that_matches_or_faults_decides() {
    let machine = "input a(x: int); machine M { on a; }";
    for (patterns, is_fault) in [
        ("a(?x) [1 / x > 0], a", true),
        ("a(1), a(?x) [1 / x > 0], a(0)", true),
        ("a(0), a(?x) [1 / x > 0], a", false),
    ] {
        let bound = format!("(bind {patterns} in M)");
        for property in [format!("safe({bound})"), format!("possible({bound}, a(0))")] {
            let source = format!("{machine} check c: {property};");
            let verdict = if is_fault { Verdict::Fails } else { Verdict::Holds };
            assert_eq!(report(&source).0.verdict, verdict, "{property}");
        }
    }
}

#[test]
fn clearing_a_missing_entry_is_a_fault() {
    for ty in ["Map<int, Seq<int>>", "Map<0..2, Seq<int>>"] {
        for (key, verdict) in [(0, Verdict::Holds), (1, Verdict::Fails)] {
            let source = format!(
                "input a;
                machine M {{ var m: {ty} = {{0: [7]}}; on a {{ m[{key}].clear(); assert m[{key}] == []; }} }}
                check c: safe(M);"
            );
            assert_eq!(report(&source).0.verdict, verdict, "{ty}, {key}");
        }
    }
}

#[test]
fn a_step_that_never_ends_is_inconclusive() {
    for body in ["while n >= 0 { n = n * n + 2; }", "n = forever(n);", "for i in 0..x { n += 1; }"]
    {
        let source = format!(
            "input a(x: int); fn forever(n: int) -> int = forever(n + 1);
            machine M {{ var n: int = 0; at Start {{ on a(x) {{ {body} goto End; }} }} at End {{ }} }}
            check c: safe(M);"
        );
        let model = loaded(&source).model;
        let options =
            Options { time_limit: Some(std::time::Duration::from_secs(1)), ..Options::default() };
        assert_eq!(
            check(&model, &model.checks[0], &options).unwrap().verdict,
            Verdict::Inconclusive,
            "{body}"
        );
    }
}

#[test]
fn a_path_that_is_not_real_leaves_no_doubt() {
    let source = "input a(x: int); fn forever(n: int) -> int = forever(n + 1);
        machine M { on a(x) where x > 0 && x < 0 && forever(0) > 0; } check c: safe(M);";
    assert_eq!(report(source).0.verdict, Verdict::Holds);
}

#[test]
fn sizing_a_free_collection_neither_hides_a_fault_nor_makes_one() {
    let hidden =
        "input q(x: Seq<int>); machine M { on q(x) where x[0] > 0 && x == [1]; } check c: safe(M);";
    let model = loaded(hidden).model;
    assert_eq!(check(&model, &model.checks[0], &Options::default()).unwrap_err().code, "E0806");
    let made = "input q(x: Seq<int>);
        machine M { var v: Seq<int> = []; on q(x) where x == [] || v[0] == 1; }
        machine Empty { on q(x) where x == []; }
        check c: safe(M || Empty);";
    assert_eq!(report(made).0.verdict, Verdict::Holds);
}

#[test]
fn a_fault_leaves_a_collection_result_free() {
    for property in [
        "safe(Good ~> Bad)",
        "conforms(Bad, Good)",
        "includes(Good, Bad)",
        "safe(Good ~> (Bad | Good))",
    ] {
        let source = format!(
            "input get -> Seq<int>;
            machine Good {{ on get {{ return [1]; }} }}
            machine Bad {{ var v: Seq<int> = []; on get {{ return [v[0]]; }} }}
            check c: {property};"
        );
        assert_eq!(report(&source).0.verdict, Verdict::Fails, "{property}");
    }
}

#[test]
fn between_real_bounds_a_hole_may_take_the_only_integer() {
    let source = "input set(y: real, z: int); input go;
        machine M {
          var y: real = 0; var z: int = 0;
          at A { on set(p, q) { y = p; z = q; goto B; } }
          at B { on go { choose x: int where y < x && x < y + 2 && x != z; goto A; } }
        }
        check c: deadlock_free(M);";
    assert_eq!(report(source).0.verdict, Verdict::Fails);
}

#[test]
fn a_failed_comparison_shows_the_internal_steps_behind_it() {
    for property in ["safe(Spec ~> Impl)", "conforms(Impl, Spec)", "includes(Spec, Impl)"] {
        let source = format!(
            "input ask; output reply(n: int); internal double;
            machine Spec = ask; reply(1)?;
            machine Impl = ask; (reply(1) | (double; reply(2)));
            check c: {property};"
        );
        let (report, labels) = report(&source);
        assert_eq!(labels, ["ask", "reply(2)"]);
        let (side, run) = report.run.unwrap();
        assert_eq!((&*side, run.steps.len()), ("Impl", 3));
    }
}

#[test]
fn an_equation_may_stand_inside_a_guard() {
    for guard in [
        "is_one(x)",
        "if n == 1 { x == [1] } else { x == [] }",
        "match n { 1 => x == [1], _ => x == [] }",
        "any(x == [k] for k in 0..3)",
    ] {
        let source = format!(
            "output out(x: Seq<int>); fn is_one(x: Seq<int>) -> bool = x == [1];
            machine M {{ var n: int = 1; on out(x) where {guard}; }} check c: possible(M, out);"
        );
        assert_eq!(report(&source).0.verdict, Verdict::Holds, "{guard}");
    }
}

#[test]
fn explaining_a_failure_never_changes_the_verdict() {
    let source = "output out(x: Seq<int>);
        machine Short { on out(x) where x.len() <= 1; }
        check c: safe(Short ~> out([1, 2]));";
    assert_eq!(report(source).1, ["out([1, 2])"]);
}

#[test]
fn a_witness_may_need_a_long_string() {
    for most in [32, 64, 1000] {
        let source = format!(
            "input s(x: string); machine M {{ on s(x) {{ assert x.len() <= {most}; }} }} check c: safe(M);"
        );
        assert_eq!(report(&source).0.verdict, Verdict::Fails, "{most}");
    }
}

#[test]
fn no_integer_equals_a_real_between_two_neighbours() {
    let source = "input set(y: real, x: int); input a(z: int);
        check c: empty(set(?y, ?x) [x < y && y < x + 1]; a(?z) [z == y]);";
    assert_eq!(report(source).0.verdict, Verdict::Holds);
}

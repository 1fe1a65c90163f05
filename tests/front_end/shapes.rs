//! What the checked model looks like: precedence, types, narrowing and liveness.

use sennit::model::{ExprKind, MachineBody, Model, Name, Pattern, Rule, StmtKind, Update};

use crate::{model, outline};

const DECLARATIONS: &str = "
    enum Left { Both, Only } enum Right { Both } struct Cell { value: 0..4, on_: bool }
    var p: bool; var q: bool; var n: int; var small: 0..4; var r: real;
    var t: ((int, bool), int); var xs: Seq<int>; var few: Seq<0..4, 2>; var pair: [int; 2];
    var set: Set<0..4, 2>; var map: Map<0..4, 0..4>; var maybe: Option<real>; var left: Left;
    input a; input b; input c; input ask(n: 0..4) -> 0..4;
    fn same(x: 0..4) -> 0..4 = x;
";

fn last_body(model: &Model) -> &MachineBody {
    &model.machines.last().unwrap().body
}

fn first_rule(model: &Model) -> &Rule {
    let MachineBody::Rules(rules) = last_body(model) else { panic!("not a rule machine") };
    &rules.rules[0]
}

/// The outline and type of an expression.
fn checked(expression: &str) -> (String, String) {
    let model = model(&format!("{DECLARATIONS} machine M {{ on a {{ let it = {expression}; }} }}"));
    let StmtKind::Let(_, value) = &first_rule(&model).body[0].kind else { panic!("not a `let`") };
    (outline::expr(value, &model), value.ty.to_string())
}

#[test]
fn expressions_group_by_precedence() {
    for (written, expected) in [
        ("1 + 2 * 3 - 4", "(Subtract (Add 1 (Multiply 2 3)) 4)"),
        ("-n % 2", "(Remainder (Negate n) 2)"),
        ("n-1", "(Subtract n 1)"),
        ("n<-1", "(Less n -1)"),
        ("n.abs().min(1)", "(Min (Abs n) 1)"),
        ("n>=1", "(GreaterOrEqual n 1)"),
        ("!p == q", "(Equal (Not p) q)"),
        ("p || q && !p", "(Or p (And q (Not p)))"),
        ("p ==> q ==> p", "(Or (Not p) (Or (Not q) p))"),
        ("p || q ==> p", "(Or (Not (Or p q)) p)"),
        ("n + 1 in 0..n * 2 && p", "(And (In (Add n 1) 0 (Multiply n 2)) p)"),
        ("n in 0..=3", "(In n 0 (Add 3 1))"),
        ("t.0.1", "(.1 (.0 t))"),
        ("xs[t.1..t.0.0]", "(Slice xs (.1 t) (.0 (.0 t)))"),
        ("xs[1..]", "(Slice xs 1)"),
        ("xs[..=1].len()", "(Len (Slice xs (Add 1 1)))"),
        ("n / 2", "(Quotient n 2)"),
        ("n / 2.0", "(Divide n 2)"),
        ("1_000 + 0xFF + 1.50", "(Add (Add 1000 255) 3/2)"),
        ("-9_223_372_036_854_775_809", "-9223372036854775809"),
        (r#""a\n\u{e9}\x41\"/*""#, r#""a\néA\"/*""#),
        ("n /* a * b */ + // c\n 1", "(Add n 1)"),
        ("small.same()", "(Call small)"),
        ("Cell(on_: p, value: 1)", "(Record 1 p)"),
    ] {
        assert_eq!(checked(written).0, expected, "{written}");
    }
}

#[test]
fn types_are_sound() {
    for (written, expected) in [
        ("1", "int"),
        ("small", "0..4"),
        ("small + small", "int"),
        ("-small", "int"),
        ("max(small, 1)", "int"),
        ("n + r", "real"),
        ("floor(r)", "int"),
        ("if p { small } else { 9 }", "int"),
        ("if p { None } else { Some(r) }", "Option<real>"),
        ("[None, Some(1), Some(0.5)]", "Seq<Option<real>>"),
        ("[(None, 1), (Some(p), 2)]", "Seq<(Option<bool>, int)>"),
        ("[[1, 2], pair]", "Seq<[int; 2]>"),
        ("[Both, left]", "Seq<Left>"),
        ("few + few", "Seq<0..4>"),
        ("few + [n]", "Seq<int>"),
        ("set + {1}", "Set<0..4>"),
        ("set - set", "Set<0..4, 2>"),
        ("map.get(n).unwrap_or(-1)", "int"),
        ("map.values()", "Set<0..4>"),
        ("{k: v > 0 for (k, v) in map}", "Map<0..4, bool>"),
        ("sum(x for x in set)", "int"),
        ("[0; 3]", "[int; 3]"),
    ] {
        assert_eq!(checked(written).1, expected, "{written}");
    }
}

#[test]
fn narrowing_stands_where_a_value_may_not_fit() {
    for (written, expected) in [
        ("small = n;", "small (Narrow n)"),
        ("small = 3;", "small 3"),
        ("small = 4;", "small (Narrow 4)"),
        ("n = small;", "n small"),
        ("r = n;", "r n"),
        ("small += 1;", "small (Narrow (Add small 1))"),
        ("few = [];", "few Collection"),
        ("few = [1, 2, 3];", "few (Narrow (Collection 1 2 3))"),
        ("few = few + few;", "few (Narrow (Concat few few))"),
        ("map[n] = map[n];", "(Index map (Narrow n)) (Index map n)"),
        ("n = same(n);", "n (Call (Narrow n))"),
        ("p = Cell(n, p).on_;", "p (.1 (Record (Narrow n) p))"),
        ("few.push(n);", "(Narrow n)"),
        ("set.insert(n);", "(Narrow n)"),
        ("set.remove(n);", "n"),
        ("return n;", "(Narrow n)"),
    ] {
        let model =
            model(&format!("{DECLARATIONS} machine M {{ on ask {{ {written} return 0; }} }}"));
        let parts = match &first_rule(&model).body[0].kind {
            StmtKind::Assign(place, value) => vec![place, value],
            StmtKind::Update(
                _,
                Update::Push(value) | Update::Insert(value) | Update::Remove(value),
            )
            | StmtKind::Return(Some(value)) => vec![value],
            other => panic!("unexpected {other:?}"),
        };
        let parts: Vec<String> = parts.iter().map(|part| outline::expr(part, &model)).collect();
        assert_eq!(parts.join(" "), expected, "{written}");
    }
}

#[test]
fn an_actions_argument_is_not_narrowed() {
    let model = model(&format!("{DECLARATIONS} machine M = ask(n)/?x;"));
    let MachineBody::Behaviour(step) = last_body(&model) else { panic!("not a behaviour") };
    let [Pattern::Equal(argument), Pattern::Bind(Name::Private(0))] =
        &step.patterns()[0].values[..]
    else {
        panic!("unexpected {step:?}")
    };
    assert!(matches!(argument.kind, ExprKind::Variable(_)));
}

#[test]
fn behaviours_group_by_precedence() {
    for (written, expected) in [
        ("a; b; c", "(Sequence a b c)"),
        ("a?", "(0..1 a)"),
        ("a?;b+", "(Sequence (0..1 a) (1.. b))"),
        ("a{2}{1,}{0,3}", "(0..3 (1.. (2..2 a)))"),
        ("a->b; c", "(Sequence a (0.. !0) b c)"),
        ("...;a", "(Sequence (0.. !0) a)"),
        ("!a*", "(0.. !1)"),
        ("!(a | ask(1))", "!2"),
        ("ask(?m)/?x [x > m]*", "(0.. ask)"),
        ("ask/_*", "(0.. ask)"),
        ("a; b | c", "(Choice (Sequence a b) c)"),
        ("a | b & c", "(Permutation (Choice a b) c)"),
        ("a & b & c", "(Permutation a b c)"),
        ("(a & b) & c", "(Permutation (Permutation a b) c)"),
        ("a & b || c", "(Intersection (Permutation a b) c)"),
        ("a?|?|b?|c", "(SyncShared (0..1 a) (Choice (0..1 b) c))"),
        ("a ||| b ~> c", "(Refine (Interleaving a b) c)"),
        ("hide a, b in a ~> c", "(Hide (Refine a c))"),
        ("a ~> hide b in b; c", "(Refine a (Hide (Sequence b c)))"),
        ("let x: 0..4 in ask(x) || b", "(Let (Intersection ask b))"),
        ("translate a { a => b }{2}", "(2..2 (Translate a))"),
        ("(; for i in 0..2: ask(i) | a)*", "(0.. (Indexed (Choice ask a)))"),
    ] {
        let model = model(&format!("{DECLARATIONS} machine M = {written}; var after: int;"));
        let MachineBody::Behaviour(behaviour) = last_body(&model) else {
            panic!("not a behaviour")
        };
        assert_eq!(outline::behaviour(behaviour, &model), expected, "{written}");
    }
}

#[test]
fn written_types_resolve() {
    for (written, expected) in [
        ("Option<int>= None", "Option<int>"),
        ("Seq<Seq<int>>=[]", "Seq<Seq<int>>"),
        ("0..N", "0..3"),
        ("-N..=N - 1", "-3..3"),
        ("N * 2..(N + 1) * 2", "6..8"),
        ("Seq<0..N, N>", "Seq<0..3, 3>"),
        ("Map<(bool, real), Set<string>, (N + 1)>", "Map<(bool, real), Set<string>, 4>"),
        ("[[Id; N]; 2]", "[[0..3; 3]; 2]"),
    ] {
        let model = model(&format!("var v: {written}; type Id = 0..N; const N = 3;"));
        assert_eq!(model.shared[0].ty.to_string(), expected);
    }
}

#[test]
fn a_scenario_keeps_what_it_may_still_read() {
    for (body, expected) in [
        ("do get/?x; do put(x); do put(0);", "x|x|"),
        ("var x = 0; do put(1); x = 2; do put(x);", "|x"),
        ("let x = 1; let y = 2; while true { do put(x); do put(0); } do put(y);", "x y|x y|y"),
        ("while true { do get/?x; do put(x); do put(0); }", "x|x|"),
        ("let x = 1; do put(0); either { do put(x); } or { do put(0); }", "x|x|"),
        ("let x = Some(1); do put(0); if x is Some(y) && y > 0 { do put(y); }", "x|y"),
        ("for i in 0..3 { do put(i); do put(0); } do put(0);", "i _ _|_ _|"),
        ("let x = 1; do put(0); return; do put(x);", "|x"),
    ] {
        let model = model(&format!("input get -> int; input put(n: int); scenario S {{ {body} }}"));
        let MachineBody::Scenario(scenario) = last_body(&model) else { panic!("not a scenario") };
        let name = |index: &usize| match &*model.machines[0].variables[*index].name {
            "" => "_",
            name => name,
        };
        let live = |step: &sennit::model::ScenarioStep| {
            step.live.iter().map(name).collect::<Vec<_>>().join(" ")
        };
        let live: Vec<String> = scenario.steps.iter().map(live).collect();
        assert_eq!(live.join("|"), expected, "{body}");
    }
}

#[test]
fn constants_come_after_those_that_they_read() {
    let model = model("const A = f(); fn f() -> int = B + 1; const B = C; const C = 1;");
    let names: Vec<&str> = model.constants.iter().map(|constant| &*constant.name).collect();
    assert_eq!(names, ["C", "B", "A"]);
}

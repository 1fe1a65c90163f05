//! Models that must load.

use std::path::Path;

use sennit::load::{self, Request};

use crate::try_load;

#[test]
fn shipped_models_load() {
    for folder in ["tests/cases", "tests/front_end", "benches/models", "benches/models/unbounded"] {
        let entries =
            std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        let models: Vec<_> =
            paths.filter(|path| path.extension() == Some("snt".as_ref())).collect();
        assert!(!models.is_empty(), "{folder}");
        for path in models {
            let loaded = load::file(&path, &Request::default()).unwrap();
            assert!(loaded.machine.is_some(), "{path:?}");
        }
    }
}

#[test]
fn conditions_that_need_a_hint_check() {
    let declarations = "
        enum Left { Both, N, None } enum Right { Both, Wrap(Wrap) } struct Wrap { n: int } const N = 2;
        var xs: Seq<int>; var pair: [real; 2]; var left: Left; var lefts: Set<Left>;
        var map: Map<string, Option<int>>; var pairs: Set<[int; 2]>; var right: Right;
        var maybe: Option<[int; 2]>;";
    for condition in [
        "[] == xs && xs != [1, 2] && [1] + xs == xs + []",
        "[1, 2] == pair && pair == [0; N] && [1, 2] in pairs",
        "{} == map && map != {\"a\": None, \"b\": Some(1)} && None == map[\"a\"]",
        "Both == left && left != None && N == left && Both in lefts && left in [Both, N]",
        "Left::Both < Left::N && {Both} <= lefts && {} + lefts == lefts - {Both}",
        "Some([1, 2]) == maybe && maybe != Option::None && (None, []) != (maybe, xs)",
        "right == Wrap(Wrap(1)) && right is Wrap(Wrap(n: inner)) && inner > 0",
        "(maybe is Some(found)) && found[0] > 0 ==> found[1] > 0",
        "(maybe is Some(x) && x[0] > 0) && (maybe is Some(x) && x[1] > 0)",
        "all(b || !b for b in bool) && any(l == Both for l in Left) && !(1 in [])",
        "pair[0] == floor(1 / 2) && pair[1] * 1 / 2 < 0.5",
        "\"a\".matches(\"^(a|b)+\\\\$?$\")",
    ] {
        let outcome = try_load(&format!("{declarations} machine M = [{condition}];"));
        assert_eq!(outcome.map(|_| ()).map_err(|error| error.to_string()), Ok(()));
    }
}

#[test]
fn unusual_programs_check() {
    for source in [
        "machine A = B; machine B = a; A;",
        "machine A(n: int) = [n > 0]; a; (A(n - 1) | let x: int in A(x))?;",
        "machine A = Twice; A; const N = 2; machine Twice { var k: int = 0; on a { k += 1; } accept k == N; }",
        "machine A = Sts; A; machine Sts { at P { on a { goto Q; } } at Q { } accept at(Q); }",
        "machine A = S; A; scenario S { either { do a; } or { do a+; } }",
        "machine A = a || (hide c in c; a) || tau || M || bind c in M; machine M { on c; }",
        "machine A = c ||| a; check c: never(A, a);",
        "fn f(x: 0..2, b: bool) -> int = match (x, b) { (0, _) => 1, (ONE, true) => 2, (_, false) => 3 }; const ONE = 1;",
        "fn f(x: int) -> int { while true { if x > 0 { return 1; } } }",
        "fn f(x: int) -> int { if x > 0 { return 1; } else if x < 0 { return 2; } assert false; }",
        "fn price(price: int) -> int = price; machine M { fn price() -> int = 1; accept price() > 0; }",
        "input `type`(`r1(d1)`: int); var größe: int = 0; machine `my machine` = `type`(größe);",
        "enum Colour { red, green, }; input paint(c: Colour,); machine M { on paint(red); on paint(other,); }",
        "input send(m: Option<(int, int)>); machine M = send(Some((?x, _))); send(Some((x, 1)));",
        "",
    ] {
        let outcome = try_load(&format!("input a; internal c; {source}"));
        assert_eq!(outcome.map(|_| ()).map_err(|error| error.to_string()), Ok(()));
    }
}

//! Files, imports and what the command line adds.

use sennit::load::{self, LoadError, Loaded, Request};
use sennit::model::{Direction, ExprKind, Property};
use tempfile::TempDir;

use crate::{mistakes, outline};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// Loads the first file.
fn load_files(files: &[(&str, &str)]) -> Result<Loaded, LoadError> {
    load::file(&folder(files).path().join(files[0].0), &Request::default())
}

fn refine(files: &[(&str, &str)], ioco: bool, request: &Request) -> Result<Loaded, LoadError> {
    let folder = folder(files);
    load::refinement(
        &folder.path().join(files[0].0),
        &folder.path().join(files[1].0),
        ioco,
        request,
    )
}

fn defining(name: &str, value: &str) -> Request {
    Request { defines: vec![(name.to_owned(), value.to_owned())], ..Request::default() }
}

fn picked(loaded: &Loaded) -> &str {
    &loaded.model.machines[loaded.machine.unwrap().0].name
}

#[test]
fn a_diamond_is_read_once_and_imported_checks_are_dropped() {
    let loaded = load_files(&[
        ("main.SNT", "import \"sub/left.snt\"; import \"right.snt\"; const n = 1; machine M = Left; a; machine P(x: int) = a;"),
        ("sub/left.snt", "import \"../base.snt\"; machine Left = a; check dropped: safe(Left);"),
        ("right.snt", "import \"./base.snt\"; fn f(n: int) -> int = n;"),
        ("base.snt", "input a; var v: int = 0;"),
    ])
    .unwrap();
    assert_eq!((loaded.model.shared.len(), loaded.model.checks.len()), (1, 0));
    assert_eq!(picked(&loaded), "M");
}

#[test]
fn wrong_imports_are_refused() {
    for (main, code, words) in [
        ("import \"missing.snt\";", "E0001", "missing.snt"),
        ("import \"main.snt\";", "E0004", "imports itself"),
        ("import \"back.snt\";", "E0004", "imports itself"),
        ("import \"lib.snt\" as Lib;", "E0004", "remove"),
        ("import \"lts.aut\";", "E0004", "as Name"),
        ("import \"table.CSV\" as T;", "E0001", "table.CSV"),
        ("import \"notes.txt\";", "E0002", "extension"),
        ("import \"lib.snt\"; const N = 2;", "E0202", "lib.snt:1"),
        ("import \"needy.snt\"; const N = 2;", "E0201", "`N`"),
        ("import \"lib.snt\"; output a;", "E0206", "lib.snt:1"),
        ("import \"lts.aut\" as L; output a;", "E0206", "`output a()`"),
        ("import \"lts.aut\" as L; input a(x: int);", "E0206", "main.snt:1"),
        ("import \"lts.aut\" as L; import \"mealy.dot\" as M;", "E0206", "-> string"),
    ] {
        let error = load_files(&[
            ("main.snt", main),
            ("back.snt", "import \"main.snt\";"),
            ("lib.snt", "const N = 1; input a;"),
            ("needy.snt", "const M = N;"),
            ("lts.aut", "des (0,1,1)\n(0,\"?a\",0)"),
            ("mealy.dot", "digraph { s -> s [label=\"a/x\"] }"),
        ])
        .unwrap_err();
        assert_eq!(error.diagnostics.len(), 1, "{error}");
        assert_eq!(error.diagnostics[0].code, code, "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn imports_nest_only_so_deep() {
    let files: Vec<_> =
        (0..80).map(|i| (format!("{i}.snt"), format!("import \"{}.snt\";", i + 1))).collect();
    let files: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
    assert_eq!(mistakes(&load_files(&files).unwrap_err()), [("E0003", 1)]);
}

#[test]
fn plain_labels_take_the_direction_that_others_give() {
    let loaded = load_files(&[
        ("main.snt", "import \"one.aut\" as One; import \"two.aut\" as Two; output declared;"),
        (
            "one.aut",
            "des (0,5,1)\n(0,declared,0)\n(0,marked,0)\n(0,plain,0)\n(0,i,0)\n(0,\"?plain\",0)",
        ),
        ("two.aut", "des (0,1,1)\n(0,\"marked!\",0)"),
    ])
    .unwrap();
    let actions = loaded.model.actions.iter().map(|action| (&*action.name, action.direction));
    let expected = [
        ("tau", Direction::Internal),
        ("quiet", Direction::Output),
        ("declared", Direction::Output),
        ("marked", Direction::Output),
        ("plain", Direction::Input),
    ];
    assert_eq!(actions.collect::<Vec<_>>(), expected);
    let sennit::model::MachineBody::Graph(graph) = &loaded.model.machines[0].body else {
        panic!("not a graph")
    };
    assert_eq!(graph.edges[0].len(), 4);
    assert_eq!(picked(&loaded), "Two");
}

#[test]
fn a_graph_file_is_a_model() {
    let mealy = load_files(&[("door.DOT", "digraph { s -> s [label=\"push/ok\"] }")]).unwrap();
    assert_eq!(picked(&mealy), "door");
    assert_eq!(mealy.model.actions[2].result().unwrap().to_string(), "string");
    let clashing = load_files(&[("coin.aut", "des (0,1,1)\n(0,coin,0)")]).unwrap();
    assert_eq!(picked(&clashing), "coin_machine");
}

#[test]
fn files_load_as_editors_save_them() {
    let loaded =
        load_files(&[("main.snt", "\u{feff}// note\r\n\tconst S = \"a\r\nb\";\r\n")]).unwrap();
    assert!(
        matches!(&loaded.model.constants[0].value.kind, ExprKind::String(text) if &**text == "a\nb")
    );
    let folder = folder(&[]);
    let path = folder.path().join("latin.snt");
    std::fs::write(&path, b"input a;\n// caf\xe9").unwrap();
    let error = load::file(&path, &Request::default()).unwrap_err();
    assert!(error.to_string().contains("line 2 of"), "{error}");
    std::fs::File::create(&path).unwrap().set_len(17 << 20).unwrap();
    assert_eq!(mistakes(&load::file(&path, &Request::default()).unwrap_err()), [("E0003", 1)]);
}

#[test]
fn overrides_replace_constants() {
    let source =
        "const N = 2; const R: real = 1; const S = \"\"; const E = A; enum T { A, B } var v: 0..N;";
    let load = |name, value| load::text("model.snt", source, &defining(name, value));
    assert_eq!(load("N", "5").unwrap().model.shared[0].ty.to_string(), "0..5");
    for (name, value, expected) in [
        ("R", "0.5", "1/2"),
        ("S", "a b", "\"a b\""),
        ("S", "\"a\"", "\"a\""),
        ("E", "B", "Record"),
    ] {
        let model = load(name, value).unwrap().model;
        let constant = model.constants.iter().find(|constant| constant.name == name).unwrap();
        assert_eq!(outline::expr(&constant.value, &model), expected);
    }
    for (name, value, code) in
        [("n", "1", "E0201"), ("N", "true", "E0301"), ("N", "", "E0102"), ("N", "N + 1", "E0205")]
    {
        assert_eq!(mistakes(&load(name, value).unwrap_err()), [(code, 1)]);
    }
}

#[test]
fn a_behaviour_and_a_property_may_be_given() {
    let source = "input a; machine M = a; check own: safe(M);";
    let request = Request {
        behaviour: Some("M; a".to_owned()),
        property: Some("!never(M, a)".to_owned()),
        ..Request::default()
    };
    let loaded = load::text("model.snt", source, &request).unwrap();
    assert_eq!(picked(&loaded), "M; a");
    let [check] = &loaded.model.checks[..] else { panic!("not one check") };
    assert_eq!(
        (&*check.name, check.negated, check.property),
        ("!never(M, a)", true, Property::Never)
    );
    let request = Request { behaviour: Some("N".to_owned()), ..request };
    let error = load::text("model.snt", source, &request).unwrap_err();
    assert!(error.to_string().contains("-m:1:1"), "{error}");
}

#[test]
fn a_refinement_shares_only_actions() {
    let files = [
        (
            "spec.snt",
            "enum E { A } input a(e: E); const N = 1; machine Main = a; machine Spec = Main; check k: safe(Spec);",
        ),
        (
            "impl.snt",
            "enum E { A } input a(other: E); output b; const K = 1; machine Main = a(A); b{K};",
        ),
    ];
    for (ioco, property, expected) in [
        (false, Property::Safe, vec!["Spec ~> Main"]),
        (true, Property::Conforms, vec!["Main", "Spec"]),
    ] {
        let model = refine(&files, ioco, &defining("K", "2")).unwrap().model;
        let [check] = &model.checks[..] else { panic!("not one check") };
        let operands: Vec<&str> =
            check.operands.iter().map(|id| &*model.machines[id.0].name).collect();
        assert_eq!((&*check.name, check.property, operands), ("refines", property, expected));
        assert_eq!(model.actions.len(), 4);
    }
}

#[test]
fn the_sides_of_a_refinement_must_agree() {
    for (implementation, code, places) in [
        ("\nenum E { A, B } machine M { }", "E0206", ["spec.snt:1", "impl.snt:2"]),
        ("\noutput a; machine M { }", "E0206", ["spec.snt:1", "impl.snt:2"]),
        ("\ninput b(y: int, x: int); machine M { }", "E0206", ["spec.snt:1", "impl.snt:2"]),
        ("input a;", "E0005", ["impl.snt:1", "no machine"]),
    ] {
        let files = [
            ("spec.snt", "enum E { A } input a; input b(x: int, y: int); machine M = a;"),
            ("impl.snt", implementation),
        ];
        let error = refine(&files, false, &Request::default()).unwrap_err();
        assert_eq!(error.diagnostics[0].code, code, "{error}");
        assert!(places.iter().all(|place| error.to_string().contains(place)), "{error}");
    }
}

#[test]
fn a_suite_may_have_any_line_ends() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("s.snt"), include_str!("../fuzz/seeds/text.suite"));
    for end in ["\n", "\r\n", "\r"] {
        std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', end))).unwrap();
        assert_eq!(load::Suite::open(&path, Request::default()).unwrap().test_count(), 8);
    }
}

#[test]
fn a_table_loads_whose_parameter_has_a_capital_without_a_small_letter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.md");
    std::fs::write(&path, include_str!("../fuzz/seeds/till.md").replace("total", "ℕ")).unwrap();
    let model = load::file(&path, &Request::default()).unwrap().model;
    assert!(model.actions.iter().any(|action| action.parameters == ["ℕ"]));
}

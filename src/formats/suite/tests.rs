use super::*;
use crate::load;
use crate::machine::Label;

const MODEL: &str = "
    enum `an enum` { `on`, Data(real, Option<Point>) } struct Point { `at`: -3..4 }
    input t1(`in`: `an enum`) -> Map<string, Seq<real>>; output `got it`; internal lose;";

fn written(format: Format) -> String {
    let actions = load::text("a.snt", MODEL, &Default::default()).unwrap().model.actions;
    let labels = [
        r#"{"action":"t1","args":{"in":{"Data":["-1/3",{"at":-3}]}},"result":[["\"\n",[1.5]]]}"#,
        r#"{"action":"t1","args":{"in":"on"},"result":[]}"#,
        r#"{"action":"got it"}"#,
        r#"{"action":"quiet"}"#,
    ];
    let test: Test = labels
        .iter()
        .map(|json| Label::from_json(&json.parse().unwrap(), &actions).unwrap())
        .collect();
    let mut out = Vec::new();
    let size = write(format, "t", &actions, [test.clone(), test], &mut out).unwrap();
    assert_eq!(size, Size { tests: 2, steps: 6 });
    String::from_utf8(out).unwrap()
}

#[test]
fn a_suite_is_a_model_whatever_the_names_and_values() {
    let model = load::text("suite.snt", &written(Format::Snt), &Default::default()).unwrap().model;
    let names: Vec<&str> = model.machines.iter().map(|machine| machine.name.as_str()).collect();
    assert_eq!(names, ["t_1", "t_2", "Suite"]);
}

#[test]
fn json_steps_are_labels() {
    let suite: serde_json::Value = written(Format::Json).parse().unwrap();
    assert_eq!((&suite["format"], &suite["version"]), (&FORMAT.into(), &VERSION.into()));
    let test = &suite["tests"][1];
    assert_eq!(test["steps"][1].to_string(), r#"{"action":"t1","args":{"in":"on"},"result":[]}"#);
    assert_eq!((test["steps"].as_array().unwrap().len(), &test["quiet"]), (3, &true.into()));
}

#[test]
fn an_error_among_the_tests_leaves_the_file_as_it_was() {
    let actions = load::text("a.snt", "input go;", &Default::default()).unwrap().model.actions;
    let go = Label::from_json(&serde_json::json!({ "action": "go" }), &actions).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("suite.json");
    save(&path, &actions, [Test::from_iter([go.clone(), go.clone()])]).unwrap();
    let old = std::fs::read_to_string(&path).unwrap();
    let tests = [Ok(Test::from_iter([go])), Err(Box::<dyn std::error::Error>::from("late"))];
    assert_eq!(try_save(&path, &actions, tests.into_iter()).unwrap_err().to_string(), "late");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), old);
}

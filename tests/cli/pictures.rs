//! SVG images, and the data in pages. `tests/browser` uses the pages in a browser.

use serde_json::Value as Json;

use crate::{Folder, ROOT, assert_has};

const PURSE: &str = "
input put(n: int); output pay(n: int); internal lose;
machine Purse {
  var held: int = 0;
  on put(n) where n >= 0 { held += n; }
  on pay(n) where 0 < n && n <= held { held -= n; assert n < 9; }
  on lose { held = 0; }
}";

const CHAIN: &str = "
input up;
machine Chain { var n: int = 0; on up { n += 1; } invariant low: n < 1500; }";

/// What a page shows: its `texts`, and its `views`.
fn data(page: &str) -> Json {
    let (_, rest) = page.split_once(r#"<script id="data" type="application/json">"#).unwrap();
    rest.split_once("</script>").unwrap().0.parse().unwrap()
}

#[test]
fn the_readmes_picture_is_current() {
    let (folder, model) = (Folder::with(&[]), format!("{ROOT}/examples/locker.snt"));
    folder.text(0, &["explore", &model, "-m", "Locker", "-o", "locker.svg"]);
    assert!(
        folder.read("locker.svg") == folder.read(&format!("{ROOT}/docs/locker.svg")),
        "run `sennit explore examples/locker.snt -m Locker -o docs/locker.svg`"
    );
}

#[test]
fn an_image_tells_the_kinds_of_steps_and_states_apart() {
    let folder = Folder::model(PURSE);
    folder.text(1, &["explore", "m.snt", "-o", "g.svg"]);
    let classes = ["arrow input", "arrow output", "arrow internal subsumed", "state error", "halo"];
    let image = folder.read("g.svg");
    classes.iter().for_each(|class| assert_has(&image, &[&format!("class=\"{class}")]));
    assert_has(&image, &["class=\"accepting\"", "where held &gt;= 0"]);
}

#[test]
fn a_large_graph_is_folded_to_its_start_and_its_trace_and_the_page_keeps_the_rest() {
    let folder = Folder::model(CHAIN);
    folder.text(1, &["explore", "m.snt", "-o", "g.html"]);
    let view = &data(&folder.read("g.html"))["views"][0];
    let parts = ["80 of 1,501 states", ">n = 0<", ">n = 1499<", "+1 folded", "state error"];
    assert_has(view["svg"].as_str().unwrap(), &parts);
    assert_eq!(view["states"].as_array().unwrap().len(), 1501);
    assert_eq!(view["run"]["turns"].as_array().unwrap().len(), 1501);
}

#[test]
fn a_checks_page_marks_the_line_that_broke() {
    let folder = Folder::model(CHAIN);
    folder.text(1, &["check", "m.snt", "-o", "g.html"]);
    let view = &data(&folder.read("g.html"))["views"][0];
    assert_eq!(view["finding"]["verdict"], "fails");
    let marks = view["listings"][0][2].as_array().unwrap();
    assert!(marks.iter().any(|mark| mark["kind"] == "fault" && mark["line"] == 3));
    assert_has(&folder.run(&["check", "m.snt", "-o", "g.svg"]).stderr, &["must end in .html"]);
}

#[test]
fn the_fsm_commands_draw_too_and_inputs_share_their_output() {
    let graph = r#"digraph { __start0 -> p; p -> q [label="a/1"]; p -> q [label="b/1"];
        q -> p [label="a/0"]; q -> q [label="b/2"]; }"#;
    let folder = Folder::with(&[("m.dot", graph)]);
    for name in ["g.svg", "g.html"] {
        folder.text(0, &["fsm", "minimize", "m.dot", "-o", name]);
        assert_has(&folder.read(name), &["The minimal machine", "?a, ?b", "?b -&gt; 2"]);
        folder.text(0, &["fsm", "transfer", "m.dot", "--from=q", "--to=p", "-o", name]);
        assert_has(&folder.read(name), &["From q to p", "?a -&gt; 0"]);
    }
}

#[test]
fn names_stay_text() {
    let name = "</script><i>\"'&\n\u{1b}[31m\u{1}\u{ffff}<!--";
    let spelled = name.replace('"', "\\\"").replace('/', "&#47;");
    let graph = format!(
        r#"digraph {{ __start0 -> s; s [label="{spelled}"]; s -> s [label="{spelled} / {spelled}"]; }}"#
    );
    let folder = Folder::with(&[("m.dot", &graph)]);
    for command in [&["explore"][..], &["fsm", "minimize"]] {
        for file in ["g.svg", "g.html"] {
            folder.text(0, &[command, &["m.dot", "-o", file]].concat());
        }
        let (image, page) = (folder.read("g.svg"), folder.read("g.html"));
        assert_has(&image, &[r"?&lt;/script&gt;&lt;i&gt;&quot;'&amp;\n\u{1b}[31m\u{1}\u{ffff}"]);
        assert!(!image.contains(['\u{1b}', '\u{1}', '\u{ffff}']) && !image.contains("<i>"));
        assert!(!page.contains("<i>") && !page.contains("<!--"));
        assert_eq!(page.matches("</script>").count(), 2);
        let label = Json::from(format!("?{name} -> {name}"));
        assert!(data(&page)["texts"].as_array().unwrap().contains(&label));
    }
    let steps = folder.text(0, &["simulate", "m.dot", "--steps=1"]);
    assert!(steps.contains("</script>") && !steps.contains(['\u{1b}', '\u{1}']));
}

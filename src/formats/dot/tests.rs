use super::read_dot;
use crate::formats::import::testing::{assert_refused, outline};
use crate::syntax::FileId;

fn read(statements: &str) -> Vec<String> {
    outline(read_dot, &format!("digraph {{ {statements} }}"))
}

/// The actions of a lone self-loop with this label.
fn actions(label: &str) -> Vec<String> {
    let edges = read(&format!("s -> s [label={label}]")).split_off(1);
    edges.iter().map(|edge| edge[2..edge.len() - 2].into()).collect()
}

#[test]
fn the_start_is_marked_else_red_else_first() {
    let edge = "a -> b [label=x]";
    assert_eq!(read(&format!("{edge}; __start0"))[0], "a");
    assert_eq!(read(&format!("{edge}; b [color=\"red\"]"))[0], "b");
    assert_eq!(read(&format!("a; node [color=red]; {edge}"))[0], "b");
    assert_eq!(read(&format!("a [color=red]; {edge}; __start0 -> b; __start0 -> b"))[0], "b");
}

#[test]
fn a_start_marker_is_no_state_and_its_label_no_action() {
    let text = "digraph { __start -> a [label=stray]; a -> a [label=\"i/o\"] }";
    let graph = read_dot(text, FileId(0)).unwrap();
    assert_eq!((graph.states, graph.actions.len()), (vec!["a".into()], 1));
    assert_eq!(outline(read_dot, text), ["a", "a i=o a"]);
}

#[test]
fn several_starts_are_joined() {
    let lts = read("__start0 -> {a b}; a -> b [label=x]");
    assert_eq!(lts, ["__start", "a x b", "__start internal:tau a", "__start internal:tau b"]);
    let mealy = read("__start0 -> {a b}; a -> b [label=\"x/y\"]");
    assert_eq!(mealy, ["__start", "a x=y b", "__start x=y b"]);
}

#[test]
fn mealy_labels_split_at_the_first_slash() {
    assert_eq!(actions(r#""a / b/c""#), ["a=b/c"]);
    assert_eq!(actions(r#""f(x, y)|g; h/[1|2]""#), ["f(x, y)|g; h=[1|2]"]);
    assert_eq!(actions(r#""?a/""#), ["?a="]);
    assert_eq!(actions(r#""a&#47;b/&#32;c""#), ["a/b= c"]);
}

#[test]
fn html_labels() {
    assert_eq!(actions("<a | b&lt;<BR align=\"left\"/>x / y>"), ["a=x / y", "b<=x / y"]);
    assert_eq!(actions("<<b>a|b</b>\n/ x&amp;y>"), ["a|b=x&y"]);
    assert_eq!(actions("<<i>go!</i><!-- why -->>"), ["out:go"]);
    let table = "<<table border=\"0\">\n<tr><td>a/b|c</td> <td>/</td> <TD>x</TD></tr>\n</table>>";
    assert_eq!(actions(table), ["a/b|c=x"]);
}

#[test]
fn one_label_without_a_slash_makes_a_transition_system() {
    let edges = read(r#"a -> b [label="x/y"]; b -> c [label="?go"]; c -> a [label=i]"#);
    assert_eq!(edges, ["a", "a x/y b", "b in:go c", "c internal:tau a"]);
}

#[test]
fn strings_are_unescaped_and_joined() {
    assert_eq!(actions(r#""say \"a\" " + "\\n\6\\""#), [r#"say "a" \n\6\"#]);
    assert_eq!(actions(r#""a\nb\l""#), ["a\nb"]);
    assert_eq!(actions("\"a\\\r\nb\r\nc\""), ["ab\nc"]);
}

#[test]
fn ids_are_bare_quoted_or_numeric() {
    let edges = read(r#"é_1 -> "é_1" -> -1.5 -> "node" -> nodes:p:n, .5:"q" [label=x]"#);
    let expected = ["é_1", "é_1 x é_1", "é_1 x -1.5", "-1.5 x node", "node x nodes", "node x .5"];
    assert_eq!(edges, expected);
}

#[test]
fn layout_comments_and_other_attributes_do_not_matter() {
    let text = "\u{feff}# 1 \"x\"\r\n/*/ a -> b **/ DiGraph \"a\" + \"b\" {\r\n\trankdir=LR; // c -> d\r\n\
        GRAPH [label=title] Node [shape=circle; label=n,][]\r\n a [label=other] a\r\n\
        a -> a [label=old][weight=2 label=\"x//#\"]; a -> a [style=invis]\r\n}\r\n";
    assert_eq!(outline(read_dot, text), ["a", "a x=/# a"]);
}

#[test]
fn defaults_hold_until_their_subgraph_ends() {
    let edges = read(
        "edge [label=x]; a -> b; subgraph s { b -> c; EDGE [label=y]; c -> d } d -> e; subgraph s { e -> f }",
    );
    assert_eq!(edges[1..], ["a x b", "b x c", "c y d", "d x e", "e y f"]);
}

#[test]
fn an_edge_joins_every_node_of_a_subgraph() {
    let edges = read("subgraph s { a } subgraph s { { b a } } -> { c d } [label=x]");
    assert_eq!(edges[1..], ["a x c", "a x d", "b x c", "b x d"]);
}

#[test]
fn a_strict_graph_keeps_every_label() {
    let text = "strict digraph { a -> b; a -> b [label=x]; a -> b [label=y] }";
    assert_eq!(outline(read_dot, text), ["a", "a x b", "a y b"]);
}

#[test]
fn mistakes_are_refused_at_their_line() {
    for (text, code, line, words) in [
        ("", "E0902", 1, "`digraph`"),
        ("des (0,0,1)", "E0901", 1, "`digraph`"),
        ("\ngraph { a -- b }", "E0903", 2, "undirected"),
        ("digraph {\na -- b }", "E0901", 2, "`--`"),
        ("digraph {\n}", "E0905", 1, "no states"),
        ("digraph {\na -> __start0 }", "E0905", 2, "start marker"),
        ("digraph {\na -> b\n}", "E0904", 2, "no label"),
        ("digraph {\na -> b [label=\" \"] }", "E0904", 2, "no label"),
        ("digraph {\na -> b [label=\"/x\"] }", "E0904", 2, "no input"),
        ("digraph {\na -> b [label=x/y] }", "E0901", 2, "`/`"),
        ("digraph {\na -> b [label x] }", "E0901", 2, "`=`"),
        ("digraph {\nnode -> b }", "E0901", 2, "`[`"),
        ("digraph {\na [label=\"x]\n}", "E0902", 2, "string"),
        ("digraph {\na [label=<<b>x]\n}", "E0902", 2, "HTML"),
        ("digraph {\n/* a\n}", "E0902", 2, "comment"),
        ("digraph {\na;\n\n", "E0902", 2, "file ends"),
        ("digraph { a }\ndigraph { b }", "E0901", 2, "end of the file"),
    ] {
        assert_refused(read_dot, text, code, line, words);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let text = "digraph é { /* c */ a:p -> { b } [label=\"x\\\"\" + \"/é\", k=<<b>y</b>>]; }";
    assert_eq!(outline(read_dot, text), ["a", "a x\"=é b"]);
    for (end, _) in text.char_indices() {
        let error = read_dot(&text[..end], FileId(0)).unwrap_err();
        assert!(text[..end].get(error.span.start as usize..error.span.end as usize).is_some());
    }
}

#[test]
fn deep_nesting_and_huge_products_are_refused() {
    let nested = format!("digraph {}", "{".repeat(100_000));
    assert_refused(read_dot, &nested, "E0906", 1, "nested");
    let nodes: String = (0..5000).map(|node| format!("{node} ")).collect();
    let product = format!("digraph {{ {{ {nodes} }} -> {{ {nodes} }} [label=x] }}");
    assert_refused(read_dot, &product, "E0906", 1, "edges");
    let inputs = nodes.trim().replace(' ', "|");
    let shared = format!("digraph {{ a -> {{ {nodes} }} [label=<{inputs}<br/>x>] }}");
    assert_refused(read_dot, &shared, "E0906", 1, "edges");
}

#[test]
fn a_moore_machine_is_refused_by_name() {
    for label in ["s|out", "{s|out}", "s / out"] {
        let nodes = format!("digraph {{\n a [label=\"{label}\"]; __start0 -> a;");
        assert_refused(read_dot, &format!("{nodes} a -> a [label=x] }}"), "E0903", 2, "Moore");
        let marked = format!("{nodes} a -> a [label=\"?x\"] }}");
        assert_eq!(outline(read_dot, &marked), ["a", "a in:x a"]);
        let partly = format!("{nodes} a -> b [label=x] }}");
        assert_eq!(outline(read_dot, &partly), ["a", "a x b"]);
    }
}

#[test]
fn a_no_break_space_is_a_space() {
    let text = "digraph { a -> b [label=x] b -> a [label=y] }".replace(' ', "\u{a0}");
    assert_eq!(outline(read_dot, &text), ["a", "a x b", "b y a"]);
}

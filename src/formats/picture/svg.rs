//! A drawing as SVG. The page uses the same image, and finds its parts by their `data-` attributes.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::layout::{COLUMN, LINE, Layout, PADDING, REACH, Rect, Route};
use super::sketch::{Arrow, Node, Sketch};
use crate::formats::{Drawing, printable};

const STYLE: &str = include_str!("picture.css");
const MARKERS: &str = include_str!("markers.svg");

/// Draws the whole graph, or if that is too large its beginning and its run.
pub fn write_svg(drawing: &Drawing, mut out: impl Write) -> io::Result<()> {
    let whole = Sketch::whole(drawing).and_then(|all| Some((Layout::of(&all).ok()?, all)));
    let (layout, sketch) = match whole {
        Some(whole) => whole,
        None => {
            let part = Sketch::folded(drawing);
            (Layout::of(&part).map_err(io::Error::other)?, part)
        }
    };
    let (shown, all) = (sketch.nodes.len(), drawing.states.len());
    let note = (shown < all).then(|| format!("{shown} of {} states", HumanCount(all as u64)));
    let room = note.as_ref().map_or(0.0, |_| 2.0 * LINE);
    let (width, height) = (layout.width.max(30.0 * COLUMN).ceil(), layout.height.ceil() + room);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="picture" width="{width}" height="{height}" viewBox="0 -{room} {width} {height}" role="img" aria-label="{}">"#,
        escaped(&drawing.title)
    )?;
    write!(out, "<style>\n{STYLE}</style>\n{MARKERS}")?;
    writeln!(out, r#"<rect class="paper" y="-{room}" width="{width}" height="{height}"/>"#)?;
    note.iter().try_for_each(|note| text(&mut out, "note", (PADDING, -LINE / 2.0), note))?;
    write_halos(&mut out, &sketch, &layout)?;
    for (arrow, route) in sketch.arrows.iter().zip(&layout.routes) {
        write_arrow(&mut out, arrow, route, &sketch.nodes)?;
    }
    for (node, rect) in sketch.nodes.iter().zip(&layout.boxes) {
        write_node(&mut out, node, rect)?;
    }
    writeln!(out, "</svg>")
}

/// The run lies beneath all else, so that it hides nothing.
fn write_halos(out: &mut impl Write, sketch: &Sketch, layout: &Layout) -> io::Result<()> {
    let arrows = sketch.arrows.iter().zip(&layout.routes);
    for (arrow, route) in arrows.filter(|(arrow, _)| !arrow.turns.is_empty()) {
        let turns: Vec<String> = arrow.turns.iter().map(usize::to_string).collect();
        let (turns, path) = (turns.join(" "), path(arrow, route));
        writeln!(out, r#"<path class="halo" data-turns="{turns}" d="{path}"/>"#)?;
    }
    let mut boxes = sketch.nodes.iter().zip(&layout.boxes).filter(|(node, _)| node.is_on_run);
    boxes.try_for_each(|(_, rect)| rectangle(out, "halo", rect, 0.0, 8.0))
}

fn path(arrow: &Arrow, route: &Route) -> String {
    if arrow.kind.ends().is_some() { curve(route) } else { curl(route) }
}

fn write_arrow(
    out: &mut impl Write,
    arrow: &Arrow,
    route: &Route,
    nodes: &[Node],
) -> io::Result<()> {
    let (direction, path) = (arrow.kind.direction.word(), path(arrow, route));
    let subsumed = if arrow.kind.subsumed { " subsumed" } else { "" };
    let taken = if arrow.turns.is_empty() { "" } else { " taken" };
    let [source, target] = [arrow.kind.source, arrow.kind.target].map(|end| nodes[end].number);
    writeln!(
        out,
        r#"<g class="arrow {direction}{subsumed}{taken}" data-ends="{source} {target}">"#
    )?;
    tooltip(out, arrow.labels.iter().map(|label| label.signed()), &arrow.lines)?;
    writeln!(out, r#"<path class="line" d="{path}"/>"#)?;
    rectangle(out, "label", &route.label, 0.0, 3.0)?;
    let corner = (route.label.left() + 3.0, route.label.top() - 2.0);
    lines(out, "", corner, &arrow.lines)?;
    writeln!(out, "</g>")
}

/// The points come in pairs, each a straight piece through a row.
fn curve(route: &Route) -> String {
    let (pieces, _) = route.points.as_chunks::<2>();
    let mut path = format!("M{:.0} {:.0}", pieces[0][0].0, pieces[0][0].1);
    for pair in pieces.windows(2) {
        let ((x, y), (next_x, next_y)) = (pair[0][1], pair[1][0]);
        if (x - next_x).abs() >= 1.0 {
            // The bend ends a little early, so that an arrowhead sits on a straight piece.
            let end = next_y - 9.0 * (next_y - y).signum();
            let middle = (y + end) / 2.0;
            path +=
                &format!("V{y:.0}C{x:.0} {middle:.0} {next_x:.0} {middle:.0} {next_x:.0} {end:.0}");
        }
    }
    path + &format!("V{:.0}", pieces[pieces.len() - 1][1].1)
}

/// A loop, which leans toward its label.
fn curl(route: &Route) -> String {
    let [(x, from), (_, to)] = route.points[..] else { unreachable!("a loop has two ends") };
    let (far, y) = (x + REACH * 1.15, route.label.y);
    format!("M{x:.0} {from:.0}C{far:.0} {:.0} {far:.0} {:.0} {x:.0} {to:.0}", y - 18.0, y + 18.0)
}

fn write_node(out: &mut impl Write, node: &Node, rect: &Rect) -> io::Result<()> {
    let error = if node.state.error.is_some() { " error" } else { "" };
    writeln!(out, r#"<g class="state{error}" data-state="{}">"#, node.number)?;
    let whole = node.state.lines().into_iter();
    tooltip(out, whole, &node.lines)?;
    let (left, top, corner) = (rect.left(), rect.top(), if error.is_empty() { 8.0 } else { 0.0 });
    if node.is_start {
        writeln!(
            out,
            r#"<path class="start" d="M{:.0} {:.0}H{left:.0}"/>"#,
            left - REACH + 4.0,
            rect.y
        )?;
    }
    rectangle(out, "box", rect, 0.0, corner)?;
    if node.state.accepting {
        rectangle(out, "accepting", rect, 3.0, 5.0)?;
    }
    let (x, y) = (left + PADDING, top + 3.0);
    if !node.heading.is_empty() {
        text(out, "heading", (x, y + LINE), &node.heading)?;
    }
    text(out, "number", (x + rect.width - 2.0 * PADDING, y + LINE), &format!("#{}", node.number))?;
    lines(out, "", (x, y + LINE), &node.lines)?;
    let foot = y + LINE * (node.lines.len() + 1) as f64;
    lines(out, "note fold", (x, foot), node.footer().as_slice())?;
    writeln!(out, "</g>")
}

/// The whole text, if what is drawn of it was cut short.
fn tooltip(
    out: &mut impl Write,
    whole: impl Iterator<Item = String>,
    drawn: &[String],
) -> io::Result<()> {
    const MOST_LINES: usize = 100;
    if !drawn.iter().any(|line| line.starts_with('…') || line.ends_with('…')) {
        return Ok(());
    }
    let lines: Vec<String> = whole.take(MOST_LINES).map(|line| escaped(&line)).collect();
    writeln!(out, "<title>{}</title>", lines.join("\n"))
}

fn rectangle(
    out: &mut impl Write,
    class: &str,
    rect: &Rect,
    inset: f64,
    corner: f64,
) -> io::Result<()> {
    let (x, y) = (rect.left().round() + inset, rect.top().round() + inset);
    let (width, height) = (rect.width.round() - 2.0 * inset, rect.height.round() - 2.0 * inset);
    writeln!(
        out,
        r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{corner}"/>"#
    )
}

fn lines(
    out: &mut impl Write,
    class: &str,
    (x, top): (f64, f64),
    lines: &[String],
) -> io::Result<()> {
    (1..)
        .zip(lines)
        .try_for_each(|(row, line)| text(out, class, (x, top + LINE * f64::from(row)), line))
}

fn text(out: &mut impl Write, class: &str, (x, y): (f64, f64), text: &str) -> io::Result<()> {
    let class = if class.is_empty() { String::new() } else { format!(r#" class="{class}""#) };
    writeln!(out, r#"<text{class} x="{x:.0}" y="{y:.0}">{}</text>"#, escaped(text))
}

fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into_owned()
}

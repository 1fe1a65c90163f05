//! Drawings as one HTML file that needs no other.

use std::io::{self, Write};
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use super::write_svg;
use crate::formats::{Drawing, DrawnLabel, DrawnRun, DrawnState, Finding, Mark};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 5] = [
    include_str!("graph.js"),
    include_str!("canvas.js"),
    include_str!("parts.js"),
    include_str!("search.js"),
    include_str!("page.js"),
];
/// Chromium cannot hold a longer string than 512 MiB, and takes long to open half of that.
const MOST_DATA_MIB: usize = 256;

/// A number in [`Data::texts`]. A large graph has few different lines, and checks share sources.
type Text = usize;
type Texts = IndexSet<String, DefaultHashBuilder>;

#[derive(Default, Serialize)]
struct Data<'d> {
    #[serde(serialize_with = "in_order")]
    texts: Texts,
    views: Vec<View<'d>>,
}

fn in_order<S: Serializer>(texts: &Texts, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(texts)
}

#[derive(Serialize)]
struct View<'d> {
    title: &'d str,
    finding: Option<&'d Finding>,
    svg: String,
    starts: &'d [u32],
    /// Each has its kind, and then its lines.
    states: Vec<Vec<usize>>,
    labels: Vec<Label>,
    /// Four numbers for each: its source, its target, its label, and 1 if it is subsumed.
    steps: Vec<u32>,
    run: Option<Run<'d>>,
    listings: Vec<(&'d str, Text, &'d [Mark])>,
}

/// A direction and a text.
type Label = (&'static str, Text);

#[derive(Serialize)]
struct Run<'d> {
    /// The start and then each step, with the state that it reaches and what it changes.
    turns: Vec<(Option<Label>, u32, &'d [String])>,
    ending: &'d str,
}

/// Writes a page that shows one of the drawings at a time.
pub fn write_page(drawings: &[Drawing], mut out: impl Write) -> io::Result<()> {
    let mut data = Data::default();
    for drawing in drawings {
        let view = data.view(drawing)?;
        data.views.push(view);
    }
    // Without `<`, nothing in the data can end its element or begin a comment.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    if data.len() > MOST_DATA_MIB << 20 {
        let advice = "use `--max-states`, or another format";
        return Err(io::Error::other(format!("the page would pass {MOST_DATA_MIB} MiB; {advice}")));
    }
    let page = TEMPLATE.replace("/* style */", STYLE).replace("/* scripts */", &SCRIPTS.join("\n"));
    let (before, after) = page.split_once("/* data */").expect("the template has a place for it");
    write!(out, "{before}{data}{after}")
}

impl<'d> Data<'d> {
    fn text(&mut self, text: String) -> Text {
        self.texts.insert_full(text).0
    }

    fn label(&mut self, label: &DrawnLabel) -> Label {
        (label.direction.word(), self.text(label.signed()))
    }

    fn state(&mut self, state: &DrawnState) -> Vec<usize> {
        let kind = if state.error.is_some() { 2 } else { usize::from(state.accepting) };
        [kind].into_iter().chain(state.lines().into_iter().map(|line| self.text(line))).collect()
    }

    fn run(&mut self, run: &'d DrawnRun) -> Run<'d> {
        let steps = run.steps.iter();
        let steps = steps.map(|step| (Some(self.label(&step.label)), step.target, &*step.changes));
        let turns = [(None, run.start, &*run.values)].into_iter().chain(steps).collect();
        Run { turns, ending: &run.ending }
    }

    fn view(&mut self, drawing: &'d Drawing) -> io::Result<View<'d>> {
        let mut svg = Vec::new();
        if !drawing.states.is_empty() {
            write_svg(drawing, &mut svg)?;
        }
        let (mut labels, mut numbers, mut steps) = (Vec::new(), HashMap::new(), Vec::new());
        for step in &drawing.steps {
            let label = *numbers.entry(Arc::as_ptr(&step.label)).or_insert_with(|| {
                labels.push(self.label(&step.label));
                labels.len() as u32 - 1
            });
            steps.extend([step.source, step.target, label, step.subsumed.into()]);
        }
        let listings = drawing.listings.iter();
        Ok(View {
            listings: listings.map(|l| (&*l.name, self.text(l.text.clone()), &*l.marks)).collect(),
            title: &drawing.title,
            finding: drawing.finding.as_ref(),
            svg: String::from_utf8(svg).map_err(io::Error::other)?,
            starts: &drawing.starts,
            states: drawing.states.iter().map(|state| self.state(state)).collect(),
            run: drawing.run.as_ref().map(|run| self.run(run)),
            labels,
            steps,
        })
    }
}

//! What a picture shows of a drawing: which states and arrows, and the text on each.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};

use crate::formats::{Drawing, DrawnLabel, DrawnState, printable};
use crate::model::Direction;

/// A graph with more states or arrows than this is folded.
const MOST_STATES: usize = 1000;
const MOST_ARROWS: usize = 2500;
/// A folded graph shows so many states nearest to the start, and so many at each end of its run.
const FOLDED_STATES: usize = 24;
const RUN_ENDS: usize = 40;
/// The most lines in a box or on an arrow, and the most columns in a line.
const MOST_LINES: usize = 10;
const MOST_COLUMNS: usize = 50;

pub struct Sketch<'d> {
    /// Nearest to the start first.
    pub nodes: Vec<Node<'d>>,
    pub arrows: Vec<Arrow<'d>>,
}

pub struct Node<'d> {
    /// The state's number in the drawing.
    pub number: u32,
    pub state: &'d DrawnState,
    pub is_start: bool,
    pub is_on_run: bool,
    pub heading: String,
    pub lines: Vec<String>,
    /// How many of its steps lead to states that are left out.
    pub folded: usize,
}

/// All the steps of one kind from one node to another.
pub struct Arrow<'d> {
    pub kind: Kind,
    pub labels: Vec<&'d DrawnLabel>,
    pub lines: Vec<String>,
    /// The numbers of the run's steps that take it, from 1.
    pub turns: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    /// Places in [`Sketch::nodes`].
    pub source: usize,
    pub target: usize,
    pub direction: Direction,
    pub subsumed: bool,
}

impl<'d> Sketch<'d> {
    /// All of a drawing, unless it is too large.
    pub fn whole(drawing: &'d Drawing) -> Option<Sketch<'d>> {
        let count = Some(drawing.states.len()).filter(|&count| count <= MOST_STATES)?;
        let mut states = nearest(drawing, count);
        states.extend(0..count as u32);
        Some(Sketch::of(drawing, &states)).filter(|sketch| sketch.arrows.len() <= MOST_ARROWS)
    }

    pub fn folded(drawing: &'d Drawing) -> Sketch<'d> {
        let mut states = nearest(drawing, FOLDED_STATES);
        let run: Vec<u32> = drawing.run.iter().flat_map(|run| run.states()).collect();
        states.extend(run.iter().take(RUN_ENDS).chain(&run[run.len().saturating_sub(RUN_ENDS)..]));
        Sketch::of(drawing, &states)
    }

    fn of(drawing: &'d Drawing, states: &IndexSet<u32>) -> Sketch<'d> {
        let mut nodes = nodes(drawing, states);
        let mut arrows: IndexMap<Kind, Arrow> = IndexMap::new();
        for step in &drawing.steps {
            let Some(source) = states.get_index_of(&step.source) else { continue };
            let Some(target) = states.get_index_of(&step.target) else {
                nodes[source].folded += 1;
                continue;
            };
            let kind =
                Kind { source, target, direction: step.label.direction, subsumed: step.subsumed };
            arrows.entry(kind).or_insert_with(|| Arrow::new(kind)).labels.push(&step.label);
        }
        trace_run(drawing, states, &mut arrows);
        let arrows = arrows.into_values().map(|arrow| {
            let lines = fit(&by_output(&arrow.labels), |group| group_lines(group));
            Arrow { lines, ..arrow }
        });
        Sketch { nodes, arrows: arrows.collect() }
    }
}

impl Kind {
    /// Its upper and its lower node, unless it is a loop.
    pub fn ends(self) -> Option<[usize; 2]> {
        let Kind { source, target, .. } = self;
        (source != target).then_some([source.min(target), source.max(target)])
    }
}

impl Arrow<'_> {
    fn new(kind: Kind) -> Self {
        Arrow { kind, labels: Vec::new(), lines: Vec::new(), turns: Vec::new() }
    }
}

/// So many states, breadth first.
fn nearest(drawing: &Drawing, count: usize) -> IndexSet<u32> {
    let mut targets = vec![Vec::new(); drawing.states.len()];
    drawing.steps.iter().for_each(|step| targets[step.source as usize].push(step.target));
    // Many starts must leave room for where they lead.
    let mut states: IndexSet<u32> = drawing.starts.iter().copied().take(count / 3 + 1).collect();
    let mut next = 0;
    while let Some(&state) = states.get_index(next).filter(|_| states.len() < count) {
        states.extend(&targets[state as usize]);
        next += 1;
    }
    states.extend(drawing.starts.iter().take(count));
    states.truncate(count);
    states
}

/// Marks the run's arrows. A search that stopped at the run's end may not have noted all of them.
fn trace_run<'d>(
    drawing: &'d Drawing,
    states: &IndexSet<u32>,
    arrows: &mut IndexMap<Kind, Arrow<'d>>,
) {
    let Some(run) = &drawing.run else { return };
    for ((source, step), turn) in run.states().zip(&run.steps).zip(1..) {
        let places = [source, step.target].map(|state| states.get_index_of(&state));
        let [Some(source), Some(target)] = places else { continue };
        let kinds = [false, true].map(|subsumed| Kind {
            source,
            target,
            direction: step.label.direction,
            subsumed,
        });
        let has_action = |arrow: &Arrow| arrow.labels.iter().any(|l| l.action == step.label.action);
        let known = kinds.into_iter().find(|kind| arrows.get(kind).is_some_and(has_action));
        let kind = known.unwrap_or(kinds[0]);
        let arrow = arrows.entry(kind).or_insert_with(|| Arrow::new(kind));
        arrow.labels.extend(known.is_none().then_some(&step.label));
        arrow.turns.push(turn);
    }
}

fn nodes<'d>(drawing: &'d Drawing, states: &IndexSet<u32>) -> Vec<Node<'d>> {
    let on_run: IndexSet<u32> = drawing.run.iter().flat_map(|run| run.states()).collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    let lines = states.iter().flat_map(|&number| drawing.states[number as usize].lines());
    lines.for_each(|line| *uses.entry(line).or_default() += 1);
    let node = |&number: &u32| {
        let state = &drawing.states[number as usize];
        let (heading, mut lines) = heading_and_lines(state);
        if lines.len() > MOST_LINES {
            // What is rare says most about a state, and stays when the rest is cut.
            let mut rarities: Vec<usize> = lines.iter().map(|line| uses[line]).collect();
            let limit = *rarities.select_nth_unstable(MOST_LINES - 2).1;
            lines.sort_by_key(|line| (uses[line] + 1).max(limit));
        }
        let (is_start, is_on_run) = (drawing.starts.contains(&number), on_run.contains(&number));
        Node {
            number,
            state,
            is_start,
            is_on_run,
            heading,
            lines: fit(&lines, |line| wrapped(line)),
            folded: 0,
        }
    };
    states.iter().map(node).collect()
}

/// A location or an imported state's name serves as the heading. Open values go unsaid.
fn heading_and_lines(state: &DrawnState) -> (String, Vec<String>) {
    let mut lines = state.lines();
    let named = state.variables.iter().position(|(name, _)| name == "at" || name == "state");
    let heading = match named {
        _ if state.error.is_some() => "✗ error".to_owned(),
        Some(at) => {
            lines.remove(at);
            wrapped(&state.variables[at].1).concat()
        }
        None => String::new(),
    };
    lines.retain(|line| !line.ends_with(" = _"));
    (heading, lines)
}

/// Wraps the entries, and counts those for which there is no room.
fn fit<T>(entries: &[T], wrap: impl Fn(&T) -> Vec<String>) -> Vec<String> {
    let shown = if entries.len() > MOST_LINES { MOST_LINES - 1 } else { entries.len() };
    let rest = (shown < entries.len()).then(|| format!("… {} more", entries.len() - shown));
    entries[..shown].iter().flat_map(wrap).chain(rest).collect()
}

/// Each label alone, except for a Mealy machine's inputs that have the same output.
fn by_output<'d>(labels: &[&'d DrawnLabel]) -> Vec<Vec<&'d DrawnLabel>> {
    let mut groups: IndexMap<Result<&str, usize>, Vec<&DrawnLabel>> = IndexMap::new();
    for (place, &label) in labels.iter().enumerate() {
        groups.entry(label.mealy_output().ok_or(place)).or_default().push(label);
    }
    groups.into_values().collect()
}

fn group_lines(group: &[&DrawnLabel]) -> Vec<String> {
    let ([_, _, ..], Some(output)) = (group, group[0].mealy_output()) else {
        return label_lines(group[0]);
    };
    let inputs: Vec<String> = group.iter().map(|label| format!("?{}", label.action)).collect();
    [wrapped(&inputs.join(", ")), wrapped(&format!("  -> {output}"))].concat()
}

/// A long label has its guard below it, broken only between conditions.
fn label_lines(label: &DrawnLabel) -> Vec<String> {
    const GLUE: &str = "\u{a0}";
    let whole = wrapped(&label.signed());
    if whole.len() == 1 || label.guard.is_empty() {
        return whole;
    }
    let head = DrawnLabel { guard: Vec::new(), ..label.clone() }.signed();
    let glued: Vec<String> = label.guard.iter().map(|atom| atom.replace(' ', GLUE)).collect();
    let guard = wrapped(&format!(" [{}]", glued.join(&format!("{GLUE}&& "))));
    wrapped(&head).into_iter().chain(guard.iter().map(|line| line.replace(GLUE, " "))).collect()
}

fn wrapped(entry: &str) -> Vec<String> {
    const MOST_ROWS: usize = 4;
    let start: String = entry.chars().take(MOST_COLUMNS * (MOST_ROWS + 1)).collect();
    let start = printable(&start);
    let rows = textwrap::wrap(&start, textwrap::Options::new(MOST_COLUMNS).subsequent_indent("  "));
    let mut kept: Vec<String> = rows.iter().take(MOST_ROWS).map(|row| row.to_string()).collect();
    if rows.len() > MOST_ROWS {
        kept[MOST_ROWS - 1].push('…');
    }
    kept
}

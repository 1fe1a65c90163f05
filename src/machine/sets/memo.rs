//! What the evaluator has said about the members of sets, by the slots that it read.
//!
//! Each question has a tree, whose nodes read a slot and branch on its value. A term is a value like
//! any other here, as long as no path asks anything about it. What depends on more than the member,
//! or ends in trouble, is left to the evaluator each time.

use std::ops::ControlFlow;

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::rows::{Codes, Row, is_plain};
use super::space::Space;
use crate::logic::Value;
use crate::machine::{Cx, Flow, Label, Machine, Point, Slot, Status, Stop, Want, forget};

/// A memo with more entries than this starts afresh.
const MOST_ENTRIES: usize = 1 << 21;

/// Something to run from the state in a machine's slots.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    /// Where do its wanted steps lead?
    Follow(Want),
    /// Which steps does it have?
    Lead(Want),
    /// Does it have a wanted step?
    Has(Want),
    /// Does it have a step on this input's arguments, with any result?
    Takes(Label),
    Accepts,
    /// What is it without its dead values, unless it is beyond a bound?
    Judge,
}

impl Question {
    pub fn run(&self, machine: &dyn Machine, cx: &mut Cx) -> Flow {
        match self {
            Question::Follow(want) | Question::Lead(want) | Question::Has(want) => {
                machine.step(cx, want).map(drop)
            }
            Question::Takes(input) => {
                let label = cx.without_result(input)?;
                machine.step(cx, &Want::This(label)).map(drop)
            }
            Question::Accepts => machine.accept(cx),
            Question::Judge => {
                match Status::of(machine, cx)? {
                    Status::Sound if cx.has_variables() => forget(machine, cx),
                    Status::Sound => {}
                    Status::Error(fault) => cx.fail(fault),
                    Status::Beyond => return Err(Stop::Blocked),
                }
                Ok(())
            }
        }
    }

    /// Whether one path answers it.
    pub fn is_yes_or_no(&self) -> bool {
        matches!(self, Question::Has(_) | Question::Takes(_) | Question::Accepts)
    }

    fn label(&mut self) -> Option<&mut Label> {
        match self {
            Question::Follow(Want::This(label))
            | Question::Lead(Want::This(label))
            | Question::Has(Want::This(label))
            | Question::Takes(label) => Some(label),
            _ => None,
        }
    }
}

/// A question that is being put to many members on one path.
pub struct Inquiry {
    pub question: Question,
    /// Its tree, once the path has decided all that the question holds.
    root: Option<u32>,
}

impl From<Question> for Inquiry {
    fn from(question: Question) -> Inquiry {
        Inquiry { question, root: None }
    }
}

#[derive(Clone, Copy)]
enum Branch {
    /// A node, and the place in the row that it reads.
    Node(u32, u32),
    Leaf(u32),
    Evaluate,
}

/// The number of a row.
pub type Member = u32;

/// Places in a row, and their new codes.
type Writes = SmallVec<[(u32, u32); 2]>;

struct Leaf {
    /// The distinct ends of the paths.
    ends: Vec<Writes>,
    points: Vec<Point>,
}

/// Where all of a member's internal steps lead, and whether one breaks a bound.
type Targets = (SmallVec<[Member; 8]>, bool);

#[derive(Default)]
pub struct Memo {
    pub codes: Codes,
    /// Numbers the members.
    pub rows: IndexSet<Row, DefaultHashBuilder>,
    /// By member, its place in the latest set that took it. A set checks that against its own list.
    pub places: Vec<u32>,
    /// By question, and by what of the path can change how the evaluator writes a state.
    roots: HashMap<(Question, [bool; 3]), u32>,
    /// By node and code. A root is a node that reads 0.
    branches: HashMap<(u32, u32), Branch>,
    leaves: Vec<Leaf>,
    nodes: u32,
    /// By root, then by member. A set's members are mostly neighbours there.
    internal: HashMap<u32, Vec<Option<Targets>>>,
    /// What [`Space::reaches`] answers, by root and member, or that it depends on the path.
    pub reaches: HashMap<(u32, Member), Option<Option<bool>>>,
}

impl Memo {
    pub fn is_full(&self) -> bool {
        let answers = self.roots.len() + self.branches.len() + self.reaches.len();
        self.codes.len() + self.rows.len() + answers > MOST_ENTRIES
    }

    pub fn member(&mut self, row: Row) -> Member {
        let (member, is_new) = self.rows.insert_full(row);
        self.places.extend(is_new.then_some(0));
        member as Member
    }

    pub fn internal(&mut self, root: u32, member: Member) -> &mut Option<Targets> {
        let targets = self.internal.entry(root).or_default();
        targets.resize(self.rows.len(), None);
        &mut targets[member as usize]
    }

    pub fn row(&self, member: Member) -> &Row {
        &self.rows[member as usize]
    }

    pub fn value(&self, member: Member) -> Value {
        self.codes.member(self.row(member))
    }

    /// Lets go of the trees if they have grown too large. Rows and inquiries stay valid.
    pub fn trim(&mut self) {
        if self.branches.len() > MOST_ENTRIES {
            self.branches.clear();
            self.leaves.clear();
        }
    }

    #[inline]
    pub fn root(&mut self, cx: &Cx, inquiry: &mut Inquiry) -> u32 {
        inquiry.root.unwrap_or_else(|| self.find_root(cx, inquiry))
    }

    fn find_root(&mut self, cx: &Cx, inquiry: &mut Inquiry) -> u32 {
        let (mut question, mut is_decided) = (inquiry.question.clone(), true);
        for value in question.label().into_iter().flat_map(|label| &mut label.values) {
            *value = decided(cx, value, &mut is_decided);
        }
        let manner = [cx.atoms().is_empty(), cx.has_variables(), cx.seen.points.is_some()];
        let root = *self.roots.entry((question, manner)).or_insert_with(|| {
            self.nodes += 1;
            self.nodes
        });
        inquiry.root = is_decided.then_some(root);
        root
    }

    /// The leaf that answers for a member, unless that takes the evaluator.
    #[inline]
    pub fn ask(
        &mut self,
        cx: &mut Cx,
        space: &Space,
        inquiry: &mut Inquiry,
        row: &[u32],
    ) -> Flow<Option<u32>> {
        if !cx.may_recall() || !is_plain(row) {
            return Ok(None);
        }
        let mut at = (self.root(cx, inquiry), 0);
        let mut depth = 0;
        loop {
            match self.branches.get(&at) {
                Some(&Branch::Node(node, place)) => {
                    (at, depth) = ((node, row[place as usize]), depth + 1);
                }
                Some(&Branch::Leaf(leaf)) => return Ok(Some(leaf)),
                Some(Branch::Evaluate) => return Ok(None),
                None => self.grow(cx, space, &inquiry.question, row, (at, depth))?,
            }
        }
    }

    /// How many distinct ends a leaf's paths have.
    pub fn count(&self, leaf: u32) -> usize {
        self.leaves[leaf as usize].ends.len()
    }

    /// The member at one of a leaf's ends.
    #[inline]
    pub fn after(&self, leaf: u32, end: usize, row: &[u32]) -> Row {
        let mut row = Row::from_slice(row);
        for &(place, code) in &self.leaves[leaf as usize].ends[end] {
            row[place as usize] = code;
        }
        row
    }

    pub fn points(&self, leaf: u32) -> &[Point] {
        &self.leaves[leaf as usize].points
    }

    /// Adds the missing branch, which comes after so many reads.
    #[inline(never)]
    fn grow(
        &mut self,
        cx: &mut Cx,
        space: &Space,
        question: &Question,
        row: &[u32],
        (mut at, depth): ((u32, u32), usize),
    ) -> Flow {
        let (ends, inputs) = cx.aside(|cx| {
            space.put(cx, row.iter().map(|&code| self.codes.value(code)));
            self.ends(cx, space, question)
        });
        let places: Vec<u32> = inputs.slots.iter().map_while(|&slot| space.place(slot)).collect();
        let ends = ends?.filter(|_| !inputs.has_others && places.len() == inputs.slots.len());
        for &place in places.iter().skip(depth) {
            self.nodes += 1;
            self.branches.insert(at, Branch::Node(self.nodes, place));
            at = (self.nodes, row[place as usize]);
        }
        let branch = ends.map_or(Branch::Evaluate, |ends| {
            self.leaves.push(Leaf { ends, points: inputs.points });
            Branch::Leaf(self.leaves.len() as u32 - 1)
        });
        self.branches.insert(at, branch);
        Ok(())
    }

    /// Runs the paths of a question from the state in the slots, while a leaf can hold them.
    fn ends(
        &mut self,
        cx: &mut Cx,
        space: &Space,
        question: &Question,
    ) -> Flow<Option<Vec<Writes>>> {
        let keeps_writes = matches!(question, Question::Follow(_) | Question::Judge);
        let (mark, variables, questions) = (cx.mark(), cx.variables(), cx.solver.tally.questions);
        let run = |cx: &mut Cx| {
            question.run(&*space.machine, cx)?;
            if keeps_writes && !cx.is_troubled() { cx.resolve_writes(Some(&mark)) } else { Ok(()) }
        };
        let mut ends = IndexSet::<_, DefaultHashBuilder>::default();
        let early = cx.each_path(&[], run, |cx, end| {
            let writes = match end {
                Err(Stop::Doubt(doubt)) if doubt.0.is_final() => {
                    return ControlFlow::Break(Err(Stop::Doubt(doubt)));
                }
                Ok(()) if cx.solver.tally.questions > questions => None,
                Ok(()) if !keeps_writes => Some(Writes::new()),
                Ok(()) if !cx.is_troubled() && cx.variables() == variables => {
                    self.writes(cx, space, cx.writes(Some(&mark)).collect())
                }
                _ => None,
            };
            let Some(writes) = writes else { return ControlFlow::Break(Ok(false)) };
            ends.insert(writes);
            if question.is_yes_or_no() {
                ControlFlow::Break(Ok(true))
            } else {
                ControlFlow::Continue(())
            }
        });
        Ok(early.unwrap_or(Ok(true))?.then(|| ends.into_iter().collect()))
    }

    fn writes(&mut self, cx: &Cx, space: &Space, mut slots: SmallVec<[Slot; 8]>) -> Option<Writes> {
        slots.sort_unstable();
        slots.dedup();
        let write = |slot| Some((space.place(slot)?, self.codes.code(cx.written(slot)?.clone())));
        slots.into_iter().map(write).collect()
    }
}

/// The value as far as the path has decided it.
fn decided(cx: &Cx, value: &Value, is_whole: &mut bool) -> Value {
    value.map_leaves(&mut |leaf| match (leaf, cx.peek(leaf)) {
        (_, free @ Value::Free(_)) => {
            *is_whole = false;
            Some(free.clone())
        }
        (Value::Free(_), known) => Some(decided(cx, known, is_whole)),
        _ => None,
    })
}

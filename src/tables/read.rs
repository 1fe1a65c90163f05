//! From sheets of cells to a book: what each row is, and what each entry says.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::grid::Mark;
use super::spelling::{self, Numbers};
use super::stubs::{Stubbed, stubbed};
use super::vocabulary::{DECLARATIONS, MEMBERS, Vocabulary, is_declaration};
use super::{Book, Column, Kind, Mistake, Row, Sheet, Table, code};
use crate::syntax::code::{DUPLICATE, ENTRY, GRID, LAYOUT, NUMBER, UNKNOWN_NAME};
use crate::syntax::tree::{ExprKind, Path};
use crate::syntax::{Cell, Token, quoted, tokens};

const STATEMENTS: [&str; 7] = ["let", "var", "choose", "require", "assert", "cover", "return"];
const UPDATING_METHODS: [&str; 4] = ["push", "insert", "remove", "clear"];
/// What the parts of a table are called, in the singular.
const PARTS: [&str; 8] = ["", "rule", "condition", "action", "input", "output", "update", "stub"];

struct Reader {
    numbers: Numbers,
    vocabulary: Vocabulary,
    preamble: Vec<Row>,
}

impl Book {
    /// `has_semicolons` says that the cells were separated as they are where decimals have commas.
    pub fn read(sheets: &[Sheet], has_semicolons: bool) -> Result<Book, Mistake> {
        let sheets: Vec<Vec<Stubbed>> = sheets.iter().map(stubbed).collect();
        expect_no_operands(&Vec::from_iter(sheets.iter().flatten()))?;
        let stubs =
            sheets.iter().flatten().filter(|line| is_code(line)).map(|line| &*line.stub.text);
        let numbers = Numbers::of(stubs, has_semicolons);
        let mut reader =
            Reader { numbers, vocabulary: Vocabulary::default(), preamble: Vec::new() };
        let mut blocks = Vec::new();
        for sheet in &sheets {
            for block in sheet.chunk_by(|_, next| next.table_name().is_none()) {
                blocks.extend(reader.block(block)?);
            }
        }
        let mut tables =
            blocks.iter().map(|lines| reader.table(lines)).collect::<Result<Vec<_>, _>>()?;
        // "Table 1: prices" above the first real table is a title.
        while let [first, _, ..] = &tables[..]
            && first.rows.iter().all(|row| row.kind == Kind::Note)
        {
            let title = tables.remove(0).cell;
            reader
                .preamble
                .insert(0, Row { kind: Kind::Note, text: title.text.to_string(), cell: title });
        }
        if tables.is_empty() {
            let hint = "a table starts with a row whose first cell is `table NAME`";
            return Err(Mistake::in_file(LAYOUT, "the file holds no table", hint));
        }
        resolve_gotos(&mut tables)?;
        Ok(Book { preamble: reader.preamble, tables })
    }
}

fn looks_declared(line: &Stubbed) -> bool {
    let (word, rest) = line.words();
    (DECLARATIONS.contains(&&*word) || MEMBERS.contains(&&*word)) && !rest.is_empty()
}

fn is_code(line: &Stubbed) -> bool {
    line.has_marks() || looks_declared(line)
}

fn is_comment(line: &Stubbed) -> bool {
    line.stub.text.starts_with("//") || line.stub.text.starts_with('#')
}

fn note(line: &Stubbed) -> Row {
    Row { kind: Kind::Note, text: line.stub.text.to_string(), cell: line.stub.clone() }
}

/// A row without entries means nothing, so a slip in its first word must not go unnoticed.
fn expect_no_slip(line: &Stubbed, keywords: &[&str]) -> Result<(), Mistake> {
    let (word, rest) = line.words();
    let is_near = |keyword: &&&str| strsim::osa_distance(&word, keyword) <= 1 && word.len() > 2;
    match keywords.iter().find(is_near).filter(|keyword| **keyword != word && !rest.is_empty()) {
        Some(keyword) => {
            let hint = format!("write `{keyword}`, or start a comment with `//`");
            Err(Mistake::at(&line.stub, LAYOUT, format!("no row starts with `{word}`"), hint))
        }
        None => Ok(()),
    }
}

/// Where `|` parts the cells, the operand after a bare `||` would pass for a remark or an entry.
fn expect_no_operands(lines: &[&Stubbed]) -> Result<(), Mistake> {
    // Markdown also cuts between backticks, and leaves the first on the stub.
    let may_have_or = |line: &&&Stubbed| {
        (is_code(line) || line.stub.text.starts_with('`'))
            && !(is_comment(line) || line.stub.text.starts_with('?') || line.table_name().is_some())
    };
    let mut doubtful = lines
        .iter()
        .filter(may_have_or)
        .filter_map(|line| Some((line, line.after_bars?)))
        .peekable();
    if doubtful.peek().is_none() {
        return Ok(());
    }
    // A `y` is an operand if the code has that name, and the file does not mark with it elsewhere.
    let code = lines.iter().filter(|line| is_code(line) && line.table_name().is_none());
    let mut names: HashSet<&str> =
        code.clone().flat_map(|line| code::names(&line.stub.text)).collect();
    for line in code {
        for (_, text) in line.entries.iter().filter(|entry| Some(**entry) != line.after_bars) {
            names.remove(&**text);
        }
    }
    let is_operand = |text: &str| match Mark::of(text) {
        Some(_) => names.contains(text),
        None => !is_prose(text),
    };
    doubtful.find(|(_, (_, text))| is_operand(text)).map_or(Ok(()), |(line, entry)| {
        let hint = "for the operator, put the stub in quotes in CSV and write `\\|\\|` in Markdown; for an empty cell, write `| |`";
        Err(Mistake::at(&line.entry(entry), GRID, "the `||` before this ends the row's stub", hint))
    })
}

/// Whether it is a comment, or has two words in a row as no expression does.
fn is_prose(text: &str) -> bool {
    let are_words =
        |pair: &[_; 2]| matches!(pair, [(_, Token::Name(_), _), (_, Token::Name(_), _)]);
    text.starts_with("//") || tokens(text).array_windows().any(are_words)
}

/// What stands beside a declaration is a remark, but a number would be a lost part of it.
fn expect_no_value(line: &Stubbed) -> Result<(), Mistake> {
    let is_value = |text: &str| {
        text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit() || c == '=')
    };
    match line.entries.first().filter(|(_, text)| is_value(text)) {
        Some(entry) => {
            let message = format!("`{}` is no part of the declaration beside it", entry.1);
            let hint = "keep a declaration in one cell, with a point in a fraction; start a remark with `//`";
            Err(Mistake::at(&line.entry(entry), NUMBER, message, hint))
        }
        None => Ok(()),
    }
}

/// Only a row's first cell declares, so one beside it would pass for a remark or a title.
fn expect_no_declaration(line: &Stubbed) -> Result<(), Mistake> {
    // `input coin` may well be a title.
    let is_lost =
        |text: &str| text.contains([':', '=', '<', '>', '{', '(']) && is_declaration(text);
    line.entries.iter().find(|(_, text)| is_lost(text)).map_or(Ok(()), |entry| {
        let hint = "give it a row of its own, in the column of the stubs; start a remark with `//`";
        Err(Mistake::at(&line.entry(entry), LAYOUT, "this declaration is not its row's stub", hint))
    })
}

impl Reader {
    /// Takes the declarations and titles out of a table or of what precedes the first.
    fn block<'a>(&mut self, block: &'a [Stubbed]) -> Result<Option<Vec<&'a Stubbed<'a>>>, Mistake> {
        let is_table = block[0].table_name().is_some();
        let mut lines = Vec::new();
        for line in block {
            let is_bare = !line.has_marks() && !is_comment(line);
            if is_bare && line.table_name().is_none() {
                expect_no_declaration(line)?;
            }
            if is_bare && self.declare(line)? {
                continue;
            }
            if is_bare && line.words().1.split_whitespace().count() == 1 {
                expect_no_slip(line, &["table"])?;
            }
            if is_table {
                lines.push(line);
            } else if is_bare || is_comment(line) {
                self.preamble.push(note(line));
            } else {
                let hint = "put a row `table NAME` above it";
                return Err(Mistake::at(&line.stub, LAYOUT, "this row is in no table", hint));
            }
        }
        Ok(is_table.then_some(lines))
    }

    /// Gives whether the line is a declaration. A title may begin with "Input" too.
    fn declare(&mut self, line: &Stubbed) -> Result<bool, Mistake> {
        let (word, rest) = line.words();
        let has_symbols = rest.contains(['=', '<', '>', '{', '&', '|']) || rest.contains("at(");
        let is_code = has_symbols || rest.contains(':') && rest.contains('(');
        if !looks_declared(line) {
            let keywords = [&DECLARATIONS[..], &MEMBERS].concat();
            return expect_no_slip(line, if is_code { &keywords } else { &[] }).map(|()| false);
        }
        let is_sure = is_code || line.stub.text.starts_with(&word);
        let gap = if rest.starts_with('(') { "" } else { " " };
        let text = spelling::plain(&format!("{word}{gap}{rest}"), self.numbers, &line.stub)?;
        let row = Row { kind: Kind::Declaration, text, cell: line.stub.clone() };
        let is_title = MEMBERS.contains(&&*word) && !is_sure && !is_declaration(&row.text);
        match self.vocabulary.declare(&row) {
            Err(mistake) if is_sure => Err(mistake),
            Ok(()) if !is_title => {
                if is_sure {
                    expect_no_value(line)?;
                }
                self.preamble.push(row);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn table(&self, lines: &[&Stubbed]) -> Result<Table, Mistake> {
        let (mut header, mut lines) = (lines[0], &lines[1..]);
        let name = header.table_name().unwrap_or_default().replace('`', "");
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let cell = header.stub.clone();
        if let [titles, rest @ ..] = lines
            && self.are_titles(titles)
            && (header.entries.is_empty() || is_heading(titles, header))
        {
            (header, lines) = (titles, rest);
        }
        let labels = lines.iter().filter(|line| line.stub.text.starts_with(['?', '!']));
        let arguments = labels
            .filter_map(|line| line.stub.text.find(['(', '/']).map(|at| &line.stub.text[at..]));
        let tests = lines
            .iter()
            .filter_map(|line| line.stub.text.split_once(" is "))
            .map(|(_, pattern)| pattern);
        let locals: HashSet<&str> = arguments.chain(tests).flat_map(code::names).collect();
        let (mut rows, mut marks) = (Vec::new(), BTreeMap::<u32, Vec<_>>::new());
        for line in lines.iter().filter(|line| !(self.are_titles(line) && is_heading(line, header)))
        {
            let row = self.row(line, &locals)?;
            for entry in line.entries.iter().filter(|_| row.kind != Kind::Note) {
                if let Some(holds) = meaning(row.kind, line, entry)? {
                    marks.entry(entry.0).or_default().push((rows.len(), holds));
                }
            }
            rows.push(row);
        }
        let titles: HashMap<u32, &str> =
            header.entries.iter().map(|(at, title)| (*at, &**title)).collect();
        let columns = marks.into_iter().zip(1..).map(|((column, marks), number)| {
            let title = titles.get(&column).filter(|title| title.parse() != Ok(number));
            let title = title.map_or_else(String::new, |title| title.to_string());
            Column { title, cell: Cell { column, ..cell.clone() }, marks }
        });
        Ok(Table { name, columns: columns.collect(), cell, rows })
    }

    /// As in `Conditions, R1, R2`.
    fn are_titles(&self, line: &Stubbed) -> bool {
        let is_prose = line.stub.text.chars().all(|c| c.is_alphabetic() || " /:".contains(c));
        let (word, _) = line.words();
        is_prose
            && !line.entries.is_empty()
            && line.marks().next().is_none()
            && !self.vocabulary.is_value(&line.stub.text)
            && !matches!(&*word, "goto" | "stop" | "quiet")
            && (line.stub.text.is_empty() || line.stub.text.starts_with(char::is_uppercase))
    }

    fn row(&self, line: &Stubbed, locals: &HashSet<&str>) -> Result<Row, Mistake> {
        let cell = &line.stub;
        if is_comment(line) || line.entries.is_empty() {
            return Ok(note(line));
        }
        if cell.text.is_empty() {
            let hint = "write the input, condition or action here, or clear the row";
            return Err(Mistake::at(cell, LAYOUT, "this row has entries but no stub", hint));
        }
        let is_value = |name: &str| self.vocabulary.is_value(name) || locals.contains(name);
        let plain = |text: &str| spelling::plain(text, self.numbers, cell);
        let (kind, text) = match (&*cell.text.to_lowercase(), line.name_after("goto")) {
            (_, Some(name)) => (Kind::Goto, name.split_whitespace().collect::<Vec<_>>().join(" ")),
            ("stop" | "√" | "goto √", _) if !self.is_condition(line, &cell.text, is_value) => {
                (Kind::Stop, String::new())
            }
            ("quiet" | "δ", _) if !self.is_condition(line, &cell.text, is_value) => {
                (Kind::Quiet, String::new())
            }
            _ if let Some(input) = cell.text.strip_prefix('?') => {
                (Kind::Input, plain(&label(input))?)
            }
            _ if let Some(output) = cell.text.strip_prefix('!')
                && !self.is_condition(line, output.trim(), is_value) =>
            {
                (Kind::Output, plain(&label(output))?)
            }
            _ => self.statement_or_condition(line, &plain(&cell.text)?),
        };
        Ok(Row { kind, text, cell: cell.clone() })
    }

    /// `!open` may negate a variable or be an output, and a variable may be called `stop`.
    fn is_condition(&self, line: &Stubbed, text: &str, is_value: impl Fn(&str) -> bool) -> bool {
        let name = match code::mentions(text).first() {
            Some(mention) if text.starts_with('`') => mention.name,
            _ => code::first_word(text),
        };
        let is_action = self.vocabulary.actions.contains_key(name);
        match line.marks().find(|mark| matches!(mark, Mark::Cross | Mark::True)) {
            Some(Mark::Cross) => false,
            None if is_action => false,
            _ => {
                let is_built_in = matches!(name, "" | "at" | "all" | "any") && !is_action;
                is_built_in || is_value(name) || self.vocabulary.functions.contains_key(name)
            }
        }
    }

    fn statement_or_condition(&self, line: &Stubbed, text: &str) -> (Kind, String) {
        let (word, _) = line.words();
        let spelt = code::first_word(text);
        if STATEMENTS.contains(&&*word) && !self.vocabulary.is_value(spelt) {
            return (Kind::Update, format!("{word}{}", &text[spelt.len()..]));
        }
        if let Some(update) = spelling::update(text) {
            return (Kind::Update, update);
        }
        let is_update = code::expression(text).is_ok_and(|parsed| match &*parsed.kind {
            ExprKind::Method(_, name, _) | ExprKind::Call(Path { name, .. }, _) => {
                match self.vocabulary.functions.get(&*name.text) {
                    Some(function) => function.is_procedure,
                    None => UPDATING_METHODS.contains(&&*name.text),
                }
            }
            _ => false,
        });
        if is_update {
            (Kind::Update, text.to_owned())
        } else {
            (Kind::Condition, spelling::condition(text))
        }
    }
}

/// Whether a row of titles only heads a part of its table. `Customer, Gold, Silver` means more.
fn is_heading(line: &Stubbed, header: &Stubbed) -> bool {
    PARTS.contains(&line.words().0.trim_end_matches('s')) || line.entries == header.entries
}

/// An action's name needs no backticks here, even if it has spaces or is a keyword.
fn label(text: &str) -> String {
    let (name, rest) = text.split_at(text.find(['(', '/']).unwrap_or(text.len()));
    if name.contains('`') { text.to_owned() } else { format!("{}{rest}", quoted(name.trim())) }
}

/// Whether an entry makes the row part of its column, and for a condition with which value.
fn meaning(kind: Kind, line: &Stubbed, entry: &(u32, String)) -> Result<Option<bool>, Mistake> {
    let refuse =
        |message: String, hint: &str| Err(Mistake::at(&line.entry(entry), ENTRY, message, hint));
    match (kind, Mark::of(&entry.1)) {
        (Kind::Condition, Some(Mark::Cross)) => refuse(
            format!("`{}` marks an action, but `{}` is a condition", entry.1, line.stub.text),
            "a condition takes T, F or -; an update has `:=`, and an output starts with `!`",
        ),
        (Kind::Condition, Some(Mark::False)) => Ok(Some(false)),
        (_, Some(Mark::False | Mark::Dash)) => Ok(None),
        (_, Some(_)) => Ok(Some(true)),
        (_, None) => {
            let hint = match kind {
                Kind::Input => "an input takes T or F",
                Kind::Condition => {
                    "a condition takes T, F or -, and its stub holds all of the test"
                }
                _ => "an action takes X or nothing",
            };
            let message = format!("`{}` is no entry for the row `{}`", entry.1, line.stub.text);
            refuse(
                message,
                &format!(
                    "{hint}; a stub with the separator in it needs quotes in CSV, and `\\|` in Markdown; a column of remarks needs the title `Remarks`"
                ),
            )
        }
    }
}

/// Spells each `goto` as its table does, which may be in another letter case.
fn resolve_gotos(tables: &mut [Table]) -> Result<(), Mistake> {
    let (mut exact, mut folded) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for Table { name, cell, .. } in &*tables {
        if let Some(earlier) = exact.insert(name.clone(), cell.clone()) {
            let message = format!("the table `{name}` already starts at cell {earlier}");
            return Err(Mistake::at(cell, DUPLICATE, message, "rename or merge the two"));
        }
        folded.entry(name.to_lowercase()).or_default().push(name.clone());
    }
    let gotos = tables.iter_mut().flat_map(|table| &mut table.rows);
    for row in gotos.filter(|row| row.kind == Kind::Goto && !exact.contains_key(&row.text)) {
        let Some([name]) = folded.get(&row.text.to_lowercase()).map(Vec::as_slice) else {
            let message = format!("there is no table named `{}`", row.text);
            let hint = format!("start one with the row `table {}`, or write `stop`", row.text);
            return Err(Mistake::at(&row.cell, UNKNOWN_NAME, message, hint));
        };
        row.text.clone_from(name);
    }
    Ok(())
}

//! The elements of a DMN file. They are known by their local names, which all versions share.

use hashbrown::HashMap;
use roxmltree::Node;

use super::feel::{self, Expr, Refusal, plain_name};
use crate::syntax::{Diagnostic, FileId, Span, code};

/// The elements whose names expressions use.
const NAMED: [&str; 8] = [
    "variable",
    "inputData",
    "decision",
    "businessKnowledgeModel",
    "itemComponent",
    "output",
    "formalParameter",
    "parameter",
];
const MOST_DEPTH: usize = 64;

pub struct Document<'a> {
    pub root: Element<'a>,
    /// The decisions and business knowledge models, in the file's order.
    pub units: Vec<Element<'a>>,
    /// Whether it declares every input. Camunda's files read whatever variables they are given.
    pub declares_inputs: bool,
    by_id: HashMap<&'a str, Element<'a>>,
    /// The names that are more than plain words.
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    file: FileId,
}

pub fn parse(text: &str, file: FileId) -> Result<roxmltree::Document<'_>, Diagnostic> {
    roxmltree::Document::parse(text).map_err(|error| {
        let lines = text.split_inclusive('\n').take(error.pos().row as usize - 1);
        let start = lines.map(str::len).sum::<usize>() as u32;
        let message = format!("this is not well-formed XML: {error}");
        Diagnostic::new(
            code::DMN_FILE,
            Span { file, start, end: start },
            message,
            "save it again from its editor",
        )
    })
}

impl<'a> Document<'a> {
    pub fn new(xml: &'a roxmltree::Document<'a>, file: FileId) -> Result<Self, Diagnostic> {
        let root = Element { node: xml.root_element(), file };
        let units: Vec<_> = root
            .elements()
            .filter(|child| matches!(child.tag(), "decision" | "businessKnowledgeModel"))
            .collect();
        if root.tag() != "definitions" || units.is_empty() {
            return Err(
                root.mistake("this file has no DMN decision", "use a file of DMN 1.1 to 1.5")
            );
        }
        let all = || xml.descendants().map(|node| Element { node, file });
        if let Some(deep) = all().find(|element| element.node.ancestors().nth(MOST_DEPTH).is_some())
        {
            return Err(
                deep.mistake(format!("elements are nested more than {MOST_DEPTH} deep"), "")
            );
        }
        let mut names: Vec<String> =
            all().filter(|element| NAMED.contains(&element.tag())).map(Element::name).collect();
        names.retain(|name| !name.chars().all(char::is_alphanumeric));
        names.extend(["date and time", "years and months duration"].map(str::to_owned));
        let by_id = root.elements().filter_map(|child| Some((child.attribute("id")?, child)));
        let is_camunda = root.node.namespaces().any(|space| space.uri().contains("camunda"));
        let declares_inputs =
            !is_camunda && root.children("inputData").any(|input| input.holds("variable"));
        Ok(Document { root, units, declares_inputs, by_id: by_id.collect(), names })
    }

    /// The decisions that a decision requires.
    pub fn required(&self, unit: Element<'a>) -> Result<Vec<Element<'a>>, Diagnostic> {
        let links =
            unit.children("informationRequirement").filter_map(|r| r.child("requiredDecision"));
        let follow = |link: Element<'a>| {
            let href = link.attribute("href").unwrap_or_default();
            let (place, id) = href.rsplit_once('#').unwrap_or(("", href));
            let is_here = place.is_empty() || self.root.attribute("namespace") == Some(place);
            let found = self.by_id.get(id).filter(|found| is_here && found.tag() == "decision");
            found.copied().ok_or_else(|| {
                let message = format!(
                    "`{}` requires `{href}`, which is no decision of this file",
                    unit.name()
                );
                link.mistake(message, "imports of other DMN files are not supported")
            })
        };
        links.map(follow).collect()
    }

    pub fn expression(&self, element: Element) -> Result<Expr, Refusal> {
        in_feel(element, feel::expression(&element.content(), &self.names))
    }

    pub fn unary_tests(&self, element: Element, alias: &str) -> Result<Expr, Refusal> {
        in_feel(element, feel::unary_tests(&element.content(), &self.names, alias))
    }
}

/// Of another language, only what reads the same in all of them is taken: a name or a literal.
fn in_feel(element: Element, parsed: Result<Expr, Refusal>) -> Result<Expr, Refusal> {
    fn is_plain(expr: &Expr) -> bool {
        match expr {
            Expr::Field(whole, _) => is_plain(whole),
            Expr::Text(text) => !text.contains('$'),
            _ => expr.is_literal() || matches!(expr, Expr::Name(_) | Expr::Null),
        }
    }
    let language = element.node.ancestors().find_map(|node| node.attribute("expressionLanguage"));
    match language.filter(|name| !name.is_empty() && !name.to_lowercase().contains("feel")) {
        Some(other) if !parsed.as_ref().is_ok_and(is_plain) => {
            Err(format!("the expression language `{other}` is not supported"))
        }
        _ => parsed,
    }
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// One that is not empty, in any namespace.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let found = self.node.attributes().find(|attribute| attribute.name() == name);
        found.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    pub fn name(self) -> String {
        plain_name(self.attribute("name").or(self.attribute("id")).unwrap_or_default())
    }

    pub fn elements(self) -> impl Iterator<Item = Element<'a>> {
        self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    pub fn children(self, tag: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.elements().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &'static str) -> Option<Element<'a>> {
        self.children(tag).next()
    }

    /// Whether it is a boxed expression, of a kind that may not be supported.
    pub fn is_logic(self) -> bool {
        const KINDS: &str = "decisionTable literalExpression context invocation list relation \
            functionDefinition conditional filter for every some";
        KINDS.split(' ').any(|kind| kind == self.tag())
    }

    pub fn logic(self) -> Option<Element<'a>> {
        self.elements().find(|child| child.is_logic())
    }

    pub fn is_knowledge(self) -> bool {
        self.tag() == "businessKnowledgeModel"
    }

    /// Those of a knowledge model.
    pub fn parameters(self) -> impl Iterator<Item = Element<'a>> {
        self.children("encapsulatedLogic").flat_map(|logic| logic.children("formalParameter"))
    }

    pub fn holds(self, tag: &str) -> bool {
        self.node.descendants().any(|node| node.tag_name().name() == tag)
    }

    pub fn own_text(self) -> String {
        self.node.children().filter(Node::is_text).filter_map(|node| node.text()).collect()
    }

    /// What its `text` child holds.
    pub fn content(self) -> String {
        self.child("text").map_or_else(String::new, |text| text.own_text().trim().to_owned())
    }

    /// The name of its type, or of its variable's.
    pub fn type_name(self) -> Option<String> {
        let own = self.attribute("typeRef").map(str::to_owned);
        own.or_else(|| Some(self.child("typeRef")?.own_text().trim().to_owned()))
            .or_else(|| self.child("variable")?.type_name())
    }

    /// Its text if it has one, and otherwise its tag.
    pub fn span(self) -> Span {
        let range = match self.child("text").and_then(|text| text.node.first_child()) {
            Some(text) => text.range(),
            None => self.node.range().start..self.node.range().start + 1,
        };
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn mistake(self, message: impl Into<String>, hint: &str) -> Diagnostic {
        Diagnostic::new(code::DMN_FILE, self.span(), message, hint)
    }

    /// Refuses its expression, naming the decision and the cell.
    pub fn refuse(self, why: Refusal) -> Diagnostic {
        let around = self.node.ancestors().map(|node| Element { node, ..self });
        let mut places: Vec<String> = around.filter_map(Element::place).collect();
        places.reverse();
        let hint = "docs/dmn.md lists what is supported";
        Diagnostic::new(code::FEEL, self.span(), format!("{}: {why}", places.join(", ")), hint)
    }

    fn place(self) -> Option<String> {
        let is_alike = |node: &Node| node.tag_name() == self.node.tag_name();
        let number = || self.node.prev_siblings().filter(is_alike).count();
        Some(match self.tag() {
            "decision" => format!("decision `{}`", self.name()),
            "businessKnowledgeModel" => format!("knowledge model `{}`", self.name()),
            "itemDefinition" => format!("type `{}`", self.name()),
            "contextEntry" => format!("entry `{}`", self.child("variable")?.name()),
            "rule" => format!("rule {}", number()),
            "input" | "inputEntry" => format!("input {}", number()),
            "output" | "outputEntry" => format!("output {}", number()),
            _ => return None,
        })
    }
}

//! The DOT grammar, reduced as it is parsed to nodes, edges and the few attributes that matter.

use std::borrow::Cow;

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::lexer::{Id, Token, Tokens};
use crate::formats::import::{Fault, Source};
use crate::syntax::{Diagnostic, Span};

const MAX_NESTING: usize = 100;
const MAX_EDGES: usize = 20_000_000;
const STATEMENT_HINT: &str =
    "write an edge as `a -> b [label=\"in/out\"];`, and end the graph with `}`";
const ATTRIBUTE_HINT: &str = "write attributes as `[name=value, name=\"any text\"]`";

#[derive(Default)]
pub(super) struct Digraph<'a> {
    /// The first token.
    pub span: Span,
    pub is_strict: bool,
    /// In the order in which they were first named.
    pub nodes: IndexMap<Cow<'a, str>, Attributes>,
    /// Each distinct label with its first place.
    pub labels: IndexMap<Id<'a>, Span>,
    pub arrows: Vec<Arrow>,
}

/// An edge, by index into the nodes and labels.
pub(super) struct Arrow {
    pub tail: u32,
    pub head: u32,
    pub label: Option<u32>,
    pub is_invisible: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub label: Option<u32>,
    pub is_red: Option<bool>,
    is_invisible: Option<bool>,
}

impl Attributes {
    fn or(self, defaults: Attributes) -> Attributes {
        Attributes {
            label: self.label.or(defaults.label),
            is_red: self.is_red.or(defaults.is_red),
            is_invisible: self.is_invisible.or(defaults.is_invisible),
        }
    }
}

/// The graph or a subgraph. A named subgraph keeps all this when it is opened again.
#[derive(Default)]
struct Scope<'a> {
    node_defaults: Attributes,
    edge_defaults: Attributes,
    members: IndexSet<u32>,
    children: HashMap<Cow<'a, str>, usize>,
}

/// One side of `->`.
enum Endpoint {
    Nodes(SmallVec<[u32; 2]>),
    Subgraph(usize),
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    graph: Digraph<'a>,
    scopes: Vec<Scope<'a>>,
    /// The scopes around the next token, outermost first.
    open: Vec<usize>,
}

pub(super) fn parse(source: Source<'_>) -> Result<Digraph<'_>, Diagnostic> {
    let mut parser = Parser {
        tokens: Tokens::new(source)?,
        graph: Digraph::default(),
        scopes: vec![Scope::default()],
        open: Vec::new(),
    };
    parser.header()?;
    parser.body(0)?;
    parser.tokens.eat(Token::Semicolon)?;
    if parser.tokens.next != Token::End {
        let hint = "a file holds one graph; check that its braces match";
        return Err(parser.tokens.expected("the end of the file", hint));
    }
    Ok(parser.graph)
}

/// Subgraphs and shared labels multiply edges, so a short file can ask for any number of them.
pub(super) fn check_edge_count(count: usize, span: Span) -> Result<(), Diagnostic> {
    if count > MAX_EDGES {
        let message = format!("the graph has more than {MAX_EDGES} edges");
        return Err(Fault::TooLarge.at(span, message, "split or reduce the machine"));
    }
    Ok(())
}

impl<'a> Parser<'a> {
    fn header(&mut self) -> Result<(), Diagnostic> {
        self.graph.span = self.tokens.span;
        self.graph.is_strict = self.tokens.eat(Token::Strict)?;
        if self.tokens.next == Token::Graph {
            let hint = "write `digraph`, and `->` for each edge";
            let message = "an undirected graph is not a machine";
            return Err(Fault::Unsupported.at(self.tokens.span, message, hint));
        }
        self.expect(Token::Digraph, "`digraph`", "a DOT file starts with `digraph {`")?;
        self.optional_name().map(drop)
    }

    fn optional_name(&mut self) -> Result<Option<Cow<'a, str>>, Diagnostic> {
        let name = self.tokens.at_id().then(|| self.tokens.id("a name"));
        Ok(name.transpose()?.map(|name| name.text))
    }

    fn body(&mut self, scope: usize) -> Result<(), Diagnostic> {
        if self.open.len() > MAX_NESTING {
            let message = format!("subgraphs are nested more than {MAX_NESTING} deep");
            return Err(Fault::TooLarge.at(self.tokens.span, message, "flatten the subgraphs"));
        }
        self.expect(Token::OpenBrace, "`{`", "put a name of several words in double quotes")?;
        self.open.push(scope);
        while !self.tokens.eat(Token::CloseBrace)? {
            if !self.tokens.eat(Token::Semicolon)? {
                self.statement()?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn statement(&mut self) -> Result<(), Diagnostic> {
        let first = match self.tokens.next {
            Token::Graph | Token::Node | Token::Edge => return self.defaults(),
            Token::Subgraph | Token::OpenBrace => self.subgraph()?,
            _ if self.tokens.at_id() => {
                let id = self.tokens.id("a node")?;
                if self.tokens.eat(Token::Equals)? {
                    return self.tokens.id("a value").map(drop);
                }
                self.nodes(id)?
            }
            _ => return Err(self.tokens.expected("a statement or `}`", STATEMENT_HINT)),
        };
        match (self.tokens.next, first) {
            (Token::Arrow, first) => self.edges(first),
            (_, Endpoint::Subgraph(_)) => self.attributes().map(drop),
            (_, Endpoint::Nodes(nodes)) => {
                let attributes = self.attributes()?;
                for node in nodes {
                    let node = &mut self.graph.nodes[node as usize];
                    *node = attributes.or(*node);
                }
                Ok(())
            }
        }
    }

    fn defaults(&mut self) -> Result<(), Diagnostic> {
        let kind = self.tokens.next;
        self.tokens.advance()?;
        if self.tokens.next != Token::OpenBracket {
            let hint = "`graph`, `node` and `edge` are keywords; quote one to use it as a name";
            return Err(self.tokens.expected("`[`", hint));
        }
        let attributes = self.attributes()?;
        let scope = self.innermost();
        match kind {
            Token::Node => scope.node_defaults = attributes.or(scope.node_defaults),
            Token::Edge => scope.edge_defaults = attributes.or(scope.edge_defaults),
            _ => {}
        }
        Ok(())
    }

    fn subgraph(&mut self) -> Result<Endpoint, Diagnostic> {
        let fresh = self.scopes.len();
        let mut scope = fresh;
        if self.tokens.eat(Token::Subgraph)?
            && let Some(name) = self.optional_name()?
        {
            scope = *self.innermost().children.entry(name).or_insert(fresh);
        }
        if scope == fresh {
            self.scopes.push(Scope::default());
        }
        self.body(scope)?;
        Ok(Endpoint::Subgraph(scope))
    }

    /// The rest of a list such as `a:port, b`.
    fn nodes(&mut self, mut id: Id<'a>) -> Result<Endpoint, Diagnostic> {
        let mut nodes = SmallVec::new();
        loop {
            nodes.push(self.node(id.text));
            while self.tokens.eat(Token::Colon)? {
                self.tokens.id("a port")?;
            }
            if !self.tokens.eat(Token::Comma)? {
                return Ok(Endpoint::Nodes(nodes));
            }
            id = self.tokens.id("a node")?;
        }
    }

    fn node(&mut self, name: Cow<'a, str>) -> u32 {
        let defaults = self.inherited(|scope| scope.node_defaults);
        let entry = self.graph.nodes.entry(name);
        let node = entry.index() as u32;
        entry.or_insert(defaults);
        for &subgraph in &self.open[1..] {
            self.scopes[subgraph].members.insert(node);
        }
        node
    }

    /// The rest of a chain such as `a -> b -> {c d} [label=x]`.
    fn edges(&mut self, first: Endpoint) -> Result<(), Diagnostic> {
        let span = self.tokens.span;
        let mut chain = vec![first];
        while self.tokens.eat(Token::Arrow)? {
            chain.push(match self.tokens.next {
                Token::Subgraph | Token::OpenBrace => self.subgraph()?,
                _ => self.tokens.id("a node").and_then(|id| self.nodes(id))?,
            });
        }
        let attributes = self.attributes()?.or(self.inherited(|scope| scope.edge_defaults));
        for [tails, heads] in chain.array_windows() {
            let count = self.size(tails).saturating_mul(self.size(heads));
            check_edge_count(count.saturating_add(self.graph.arrows.len()), span)?;
            for index in 0..count {
                self.graph.arrows.push(Arrow {
                    tail: self.member(tails, index / self.size(heads)),
                    head: self.member(heads, index % self.size(heads)),
                    label: attributes.label,
                    is_invisible: attributes.is_invisible == Some(true),
                    span,
                });
            }
        }
        Ok(())
    }

    fn size(&self, endpoint: &Endpoint) -> usize {
        match endpoint {
            Endpoint::Nodes(nodes) => nodes.len(),
            Endpoint::Subgraph(scope) => self.scopes[*scope].members.len(),
        }
    }

    fn member(&self, endpoint: &Endpoint, index: usize) -> u32 {
        match endpoint {
            Endpoint::Nodes(nodes) => nodes[index],
            Endpoint::Subgraph(scope) => self.scopes[*scope].members[index],
        }
    }

    /// Any number of lists in square brackets.
    fn attributes(&mut self) -> Result<Attributes, Diagnostic> {
        let mut attributes = Attributes::default();
        while self.tokens.eat(Token::OpenBracket)? {
            while !self.tokens.eat(Token::CloseBracket)? {
                if !self.tokens.eat(Token::Comma)? && !self.tokens.eat(Token::Semicolon)? {
                    self.attribute(&mut attributes)?;
                }
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<(), Diagnostic> {
        let name = self.tokens.id("an attribute or `]`")?;
        self.expect(Token::Equals, "`=`", ATTRIBUTE_HINT)?;
        let span = self.tokens.span;
        let value = self.tokens.id("a value")?;
        match &*name.text {
            "label" => {
                let entry = self.graph.labels.entry(value);
                attributes.label = Some(entry.index() as u32);
                entry.or_insert(span);
            }
            "color" => attributes.is_red = Some(value.text.eq_ignore_ascii_case("red")),
            "style" => attributes.is_invisible = Some(value.text.contains("invis")),
            _ => {}
        }
        Ok(())
    }

    fn inherited(&self, defaults: fn(&Scope) -> Attributes) -> Attributes {
        let scopes = self.open.iter().map(|&scope| defaults(&self.scopes[scope]));
        scopes.fold(Attributes::default(), |outer, inner| inner.or(outer))
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.open[self.open.len() - 1]]
    }

    fn expect(&mut self, token: Token, what: &str, hint: &str) -> Result<(), Diagnostic> {
        if self.tokens.eat(token)? { Ok(()) } else { Err(self.tokens.expected(what, hint)) }
    }
}

//! The parts of a Markdown page.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

pub struct Block {
    pub line: usize,
    pub language: String,
    /// The word after the language.
    pub file: Option<String>,
    pub text: String,
}

pub fn of(page: &str) -> Vec<Block> {
    let (mut events, mut blocks) = (Parser::new(page).into_offset_iter(), Vec::new());
    while let Some((event, place)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let mut words = info.split_whitespace().map(str::to_owned);
        blocks.push(Block {
            line: page[..place.start].matches('\n').count() + 1,
            language: words.next().unwrap_or_default(),
            file: words.next(),
            text: events.by_ref().map_while(|(event, _)| text(event)).collect(),
        });
    }
    blocks
}

pub fn links(page: &str) -> Vec<String> {
    let link = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    };
    Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(link).collect()
}

/// The headings, as links name them.
pub fn anchors(page: &str) -> Vec<String> {
    let (mut events, mut anchors) = (Parser::new(page), Vec::new());
    while events.any(|event| matches!(event, Event::Start(Tag::Heading { .. }))) {
        let title: String = events.by_ref().map_while(text).collect();
        let anchor = title.to_lowercase().replace(' ', "-");
        anchors.push(anchor.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', ""));
    }
    anchors
}

fn text(event: Event) -> Option<String> {
    match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    }
}

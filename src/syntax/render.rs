//! Diagnostics as people read them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};

use super::{Diagnostic, Sources, Span};

impl Sources {
    /// The message with its code, the marked source line and the hint.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let title = Level::ERROR.primary_title(&diagnostic.message).id(diagnostic.code);
        // A hint quotes the user's names, and `message` leaves control characters as they are.
        let hint = diagnostic.hint.replace(char::is_control, " ");
        let hint = (!hint.is_empty()).then(|| Level::HELP.message(hint));
        render_group(self.marked(title, diagnostic.span).elements(hint), colour)
    }

    /// A finding about a model, with the source line if the span covers anything.
    pub fn annotate(
        &self,
        level: Level,
        message: &str,
        span: Option<Span>,
        colour: bool,
    ) -> String {
        let title = level.primary_title(message);
        let group = match span.filter(|span| span.start < span.end) {
            Some(span) => self.marked(title, span),
            None => Group::with_title(title),
        };
        render_group(group, colour)
    }

    fn marked<'a>(&'a self, title: Title<'a>, span: Span) -> Group<'a> {
        let (name, text) = (self.name(span.file), self.text(span.file));
        if let Some(cell) = self.cell(span) {
            let part = self.snippet(span);
            let found = cell.text.find(part).filter(|_| !part.is_empty());
            let range = found.map_or(0..cell.text.len(), |start| start..start + part.len());
            let shown = Snippet::source(&*cell.text).path(name).line_start(cell.row as usize);
            let label = format!("in cell {cell}").replace(char::is_control, " ");
            let marked = AnnotationKind::Primary.span(range).label(label);
            return Group::with_title(title).element(shown.annotation(marked));
        }
        if text.is_empty() {
            return Group::with_title(title).element(Origin::path(name));
        }
        let marked = AnnotationKind::Primary.span(span.start as usize..span.end as usize);
        Group::with_title(title).element(Snippet::source(text).path(name).annotation(marked))
    }
}

pub fn render_group(group: Group, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}

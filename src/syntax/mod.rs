//! Source text: tokens, the syntax tree and its parser.

mod builder;
pub mod code;
mod idioms;
mod mistakes;
mod parser;
mod pieces;
mod render;
mod source;
mod token;
pub mod tree;

pub use builder::MAX_NESTING;
pub use parser::{parse_behaviour, parse_expression, parse_file, parse_property};
pub use render::render_group;
pub use source::{Cell, Diagnostic, FileId, MAX_MISTAKES, Sources, Span};
pub use token::{KEYWORDS, Located, Token, has_keyword, quoted, tokens};

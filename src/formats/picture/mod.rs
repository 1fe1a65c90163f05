//! A drawing as a picture: an SVG image, or a page that works offline.

mod layout;
mod page;
mod route;
mod sketch;
mod svg;

pub use page::write_page;
pub use svg::write_svg;

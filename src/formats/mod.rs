//! Files in and out.

mod aut;
mod dot;
mod drawing;
pub mod grid;
mod import;
mod json;
mod kiss;
mod picture;
mod save;
mod scenario;
pub mod suite;
#[cfg(test)]
mod tests;

pub use aut::{read_aut, write_aut};
pub use dot::{read_dot, write_dot};
pub use drawing::{
    Drawing, DrawnLabel, DrawnRun, DrawnState, DrawnStep, Finding, Listing, Mark, MarkKind,
    RunStep, Tone, assignment, printable,
};
pub use json::write_json;
pub use kiss::read_kiss;
pub use picture::{write_page, write_svg};
pub use save::{GraphFormat, SaveError, check_writable, save, write_whole};
pub use scenario::SavedRun;

/// The text without its byte order mark and with plain line ends, or the line that is not UTF-8.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<String, usize> {
    let mut text = String::from_utf8(bytes.into()).map_err(|error| {
        error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count()
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// An XML file in UTF-8, from the encoding that its byte order mark or its declaration names.
pub fn xml_in_utf8(bytes: &[u8]) -> Vec<u8> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(100)]);
    let label = head.split_once("encoding").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    let declared = label.and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
    // A declaration that can be read byte by byte is not in UTF-16, whatever it says.
    match declared.unwrap_or(encoding_rs::UTF_8).output_encoding().decode(bytes) {
        (text, _, false) => text.into_owned().into_bytes(),
        _ => bytes.to_vec(),
    }
}

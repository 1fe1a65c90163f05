//! Files that are not on disk yet.

use std::path::Path;

use super::{LoadError, Loaded, Loader, MAX_MODEL_MIB, MAX_TABLE_MIB, Request, load};
use crate::formats::grid::GridFormat;
use crate::model::checker::Goal;
use crate::model::{MachineId, Model};
use crate::syntax::FileId;
use crate::tables::Book;

/// The model of some tables, whose only machine they are.
pub fn book(name: &str, book: &Book) -> Result<Model, LoadError> {
    let loaded = load(&Request::default(), |loader| {
        let root = loader.book(name, book, "Tables", None)?;
        Some(Goal::File { root, behaviour: None, property: None })
    });
    Ok(loaded?.model)
}

/// Loads a file, and beside it the bytes that a file of tables, or else a model, at `other` would
/// hold. Gives that one's machine too. They share only their actions.
pub fn beside(
    path: &Path,
    request: &Request,
    other: &Path,
    format: Option<GridFormat>,
    bytes: &[u8],
) -> Result<(Loaded, Option<MachineId>), LoadError> {
    let mut file = FileId::default();
    let loaded = load(request, |loader| {
        // The file comes first, so that its actions and edges are numbered as when it is alone.
        let root = loader.root(path);
        let module = loader.given(other, format, bytes)?;
        file = loader.modules[module].file;
        loader.file_goal(root, request)
    })?;
    let machine = loaded.model.machines.iter().rposition(|machine| machine.span.file == file);
    Ok((loaded, machine.map(MachineId)))
}

impl Loader {
    fn given(&mut self, path: &Path, format: Option<GridFormat>, bytes: &[u8]) -> Option<usize> {
        let name = path.to_string_lossy();
        let Some(format) = format else {
            let file = self.add(&name, bytes, MAX_MODEL_MIB)?;
            return self.model(path, file);
        };
        self.expect_within(&name, bytes.len(), MAX_TABLE_MIB)?;
        self.table_bytes(path, format, bytes, None)
    }
}

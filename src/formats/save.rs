//! Writing a file whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Drawing, write_aut, write_dot, write_json, write_page, write_svg};

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("cannot tell the format of {0}: its name must end in .html, .svg, .dot, .aut or .json")]
    Extension(PathBuf),
    #[error("cannot tell the format of {0}: a suite's name must end in .snt or .json")]
    SuiteExtension(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
}

/// The formats that [`save`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphFormat {
    Html,
    Svg,
    Dot,
    Aut,
    Json,
}

impl GraphFormat {
    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<GraphFormat, SaveError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("html" | "htm") => Ok(GraphFormat::Html),
            Some("svg") => Ok(GraphFormat::Svg),
            Some("dot" | "gv") => Ok(GraphFormat::Dot),
            Some("aut") => Ok(GraphFormat::Aut),
            Some("json") => Ok(GraphFormat::Json),
            _ => Err(SaveError::Extension(path.into())),
        }
    }
}

/// Writes a drawing in the format that the path names.
pub fn save(path: &Path, drawing: &Drawing) -> Result<(), SaveError> {
    let format = GraphFormat::of(path)?;
    write_whole(path, |out| match format {
        GraphFormat::Html => write_page(std::slice::from_ref(drawing), out),
        GraphFormat::Svg => write_svg(drawing, out),
        GraphFormat::Dot => write_dot(drawing, out),
        GraphFormat::Aut => write_aut(drawing, out),
        GraphFormat::Json => write_json(drawing, out),
    })
}

/// Finds out, before long work and without changing the file, whether it could be written.
pub fn check_writable(path: &Path) -> Result<(), SaveError> {
    Draft::new(path).map(drop).map_err(failure(path))
}

/// Replaces the file with what `write` writes, or leaves it as it was if anything fails.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), SaveError> {
    Draft::new(path).and_then(|draft| draft.commit(write)).map_err(failure(path))
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> SaveError {
    |cause| SaveError::Io { path: path.into(), cause }
}

/// A temporary file beside the one that it is to replace.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Draft> {
        // Follow symbolic links, so that the file is replaced and not the link.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let permissions = existing_permissions(&destination)?;
        let folder = destination.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
        // `create_new` leaves the permissions to the umask; `tempfile` would make the file private.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(permissions) = permissions {
            file.as_file().set_permissions(permissions)?;
        }
        Ok(Draft { file, destination })
    }

    fn commit(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut out = BufWriter::new(self.file.as_file());
        write(&mut out)?;
        out.into_inner()?.sync_all()?;
        self.file.persist(self.destination)?;
        Ok(())
    }
}

/// The permissions of the file to be replaced, if there is one and it may be.
fn existing_permissions(path: &Path) -> io::Result<Option<Permissions>> {
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(file) if file.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(file) => Ok(Some(file.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn the_extension_picks_the_format() {
        let folder = tempfile::tempdir().unwrap();
        let pictures = [("a.html", "<!DOCTYPE"), ("a.svg", "<svg")];
        let graphs = [("a.DOT", "digraph"), ("a.aut", "des"), ("a.json", "{")];
        for (name, opening) in pictures.into_iter().chain(graphs) {
            let path = folder.path().join(name);
            save(&path, &Drawing::default()).unwrap();
            assert!(fs::read_to_string(path).unwrap().starts_with(opening));
        }
        let refusal = save(&folder.path().join("a.png"), &Drawing::default());
        assert!(matches!(refusal, Err(SaveError::Extension(_))));
    }

    #[test]
    fn a_check_or_a_failed_write_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.dot");
        fs::write(&path, "old").unwrap();
        check_writable(&path).unwrap();
        check_writable(&folder.path().join("b.dot")).unwrap();
        let fail =
            |out: &mut dyn Write| out.write_all(&[0; 100_000]).and(Err(io::Error::other("full")));
        assert!(write_whole(&path, fail).unwrap_err().to_string().ends_with("a.dot: full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn permissions_and_links_are_as_after_a_plain_write() {
        let folder = tempfile::tempdir().unwrap();
        let [plain, new, link] = ["plain", "new", "link"].map(|name| folder.path().join(name));
        fs::write(&plain, "").unwrap();
        write_whole(&new, |_| Ok(())).unwrap();
        assert_eq!(mode(&new), mode(&plain));
        fs::set_permissions(&plain, Permissions::from_mode(0o640)).unwrap();
        symlink(&plain, &link).unwrap();
        write_whole(&link, |out| out.write_all(b"new")).unwrap();
        assert_eq!((mode(&plain), fs::read(&plain).unwrap()), (0o640, b"new".into()));
    }

    #[test]
    fn a_bad_destination_is_refused_with_its_cause() {
        let folder = tempfile::tempdir().unwrap();
        let locked = folder.path().join("locked");
        fs::write(&locked, "").unwrap();
        fs::set_permissions(&locked, Permissions::from_mode(0o444)).unwrap();
        for (path, cause) in [
            (folder.path().join("missing/a.dot"), "folder does not exist"),
            (folder.path().into(), "not a regular file"),
            (locked, "read-only"),
        ] {
            assert!(check_writable(&path).unwrap_err().to_string().ends_with(cause));
        }
    }
}

//! Chooses a Z3 library and links it in place of whichever one `z3-sys` found.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::wheel;

/// Older versions number their operators differently from the bindings in `z3-sys`.
const OLDEST: &str = "5.3.0";
const VARIABLE: &str = "SENNIT_Z3_DIR";
/// Where `archive.py` puts Z3, seen from the binary.
const IN_THE_ARCHIVE: &str = "$ORIGIN/../lib/sennit";

pub fn link() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    if let Err(cause) = choose().and_then(|folder| link_from(&folder)) {
        let message = format!(
            "Sennit needs Z3 {OLDEST} or later: {cause}\n\
             Set {VARIABLE} to the absolute path of a folder that holds {}, such as an unpacked \
             release from https://github.com/Z3Prover/z3/releases.\n\
             Without it, the build downloads Z3, which takes `python3`, pip and a network.",
            library_name()
        );
        for line in message.lines().filter(|line| !line.is_empty()) {
            println!("cargo::error={line}");
        }
    }
}

fn choose() -> io::Result<PathBuf> {
    match env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        Some(root) => named(Path::new(&root)),
        None => system().map_or_else(wheel::library_folder, Ok),
    }
}

/// Z3's releases keep the library in `bin`, and installations in `lib` or `lib64`.
fn named(root: &Path) -> io::Result<PathBuf> {
    let folders = ["", "lib", "lib64", "bin"].map(|folder| root.join(folder));
    first_with_library(folders).ok_or_else(|| {
        io::Error::other(format!("{VARIABLE} is {}, which holds no Z3", root.display()))
    })
}

fn system() -> Option<PathBuf> {
    // That variable is meant for `z3-sys`, which would take any version.
    // SAFETY: the build script has only this thread.
    unsafe { env::remove_var("Z3_NO_PKG_CONFIG") };
    let mut query = pkg_config::Config::new();
    let found = query.atleast_version(OLDEST).cargo_metadata(false).probe("z3");
    first_with_library(found.ok()?.link_paths)
}

fn first_with_library(folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    folders.into_iter().find(|folder| folder.join(library_name()).is_file())
}

fn library_name() -> &'static str {
    match env::var("CARGO_CFG_TARGET_VENDOR").as_deref() {
        Ok("apple") => "libz3.dylib",
        _ => "libz3.so",
    }
}

/// The linker finds the library through links in `OUT_DIR`, because Cargo puts such a folder before
/// the system's, and on the loader's path when it runs anything, even in crates that use this one.
fn link_from(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let links = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("z3");
    if links.exists() {
        fs::remove_dir_all(&links)?;
    }
    fs::create_dir(&links)?;
    for entry in fs::read_dir(&folder)? {
        let name = entry?.file_name();
        if name.to_string_lossy().starts_with("libz3.") {
            symlink(folder.join(&name), links.join(&name))?;
        }
    }
    println!("cargo::rerun-if-changed={}", folder.join(library_name()).display());
    println!("cargo::rustc-link-search=native={}", links.display());
    if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        load_from(IN_THE_ARCHIVE);
    }
    // An installed binary outlives `OUT_DIR`.
    load_from(&folder.to_string_lossy());
    Ok(())
}

fn load_from(folder: &str) {
    // Unlike `-Wl,`, this form allows commas in the path.
    for argument in ["-Xlinker", "-rpath", "-Xlinker", folder] {
        println!("cargo::rustc-link-arg={argument}");
    }
}

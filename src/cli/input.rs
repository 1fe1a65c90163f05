//! The arguments that say what to load.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Args;
use sennit::formats::check_writable;
use sennit::load::{self, Loaded, Request};
use sennit::model::{MachineId, Model};
use sennit::syntax::code;

use super::exit::Failure;
use super::limits::Limits;

#[derive(Args)]
pub struct Defines {
    /// Override a constant
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUE", value_parser = definition)]
    defines: Vec<(String, String)>,
}

impl Defines {
    pub fn request(&self) -> Request {
        Request { defines: self.defines.clone(), ..Request::default() }
    }
}

fn definition(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=3")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

#[derive(Args)]
pub struct Input {
    /// A .snt model, or any file that a model can import
    pub file: PathBuf,
    /// A machine's name or any behaviour [default: the file's last machine without parameters]
    #[arg(short, long, value_name = "BEHAVIOUR")]
    pub machine: Option<String>,
    #[command(flatten)]
    defines: Defines,
}

impl Input {
    pub fn request(&self) -> Request {
        Request { behaviour: self.machine.clone(), ..self.defines.request() }
    }

    pub fn read(&self, request: &Request) -> Result<Loaded, Failure> {
        Ok(load::file(&self.file, request)?)
    }

    /// The model, and the machine to work on.
    pub fn load(&self, request: &Request) -> Result<(Model, MachineId), Failure> {
        let Loaded { model, machine, .. } = self.read(request)?;
        Ok((model, machine.ok_or_else(|| self.no_machine())?))
    }

    pub fn load_within(&self, limits: &Limits) -> Result<(Model, MachineId), Failure> {
        limits.load(self.request(), |request| self.load(request))
    }

    pub fn no_machine(&self) -> Failure {
        let message = format!("`{}` has no machine without parameters", self.file.display());
        let hint = "declare one, or pick a behaviour with `-m`, as in `-m 'Queue(3)'`";
        Failure::new(code::NO_MACHINE, message, hint)
    }
}

/// Refuses, before any long work, a path that cannot be written or that the model was read from.
pub fn check_output(path: &Path, model: &Model) -> Result<(), Failure> {
    check_output_beside(path, model.sources.names().map(Path::new))
}

pub fn check_output_beside<'a>(
    path: &Path,
    mut inputs: impl Iterator<Item = &'a Path>,
) -> Result<(), Failure> {
    if inputs.any(|input| is_same_file(input, path)) {
        let message = format!(
            "cannot write {}: it is an input of this command, or another output",
            path.display()
        );
        return Err(Failure::new(code::UNWRITABLE, message, "give the output another name"));
    }
    Ok(check_writable(path)?)
}

/// Sees through links of both kinds. Two outputs that do not exist yet are compared by their place.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    match (a.metadata(), b.metadata()) {
        (Ok(a), Ok(b)) => (a.dev(), a.ino()) == (b.dev(), b.ino()),
        _ => place(a).is_some_and(|found| Some(found) == place(b)),
    }
}

//! Reads one file, or standard input.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::manifest::{FileError, MAX_FILE_BYTES, Source, read_limited};

/// What standard input is called in reports.
pub const STDIN: &str = "<stdin>";

/// A file to read.
#[derive(Clone, Debug)]
pub struct InputFile {
    pub path: PathBuf,
    /// The path below the folder that it was found in. `None` if the user named the file itself.
    pub below: Option<PathBuf>,
}

impl InputFile {
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Whether the user named the file itself, and not a folder that holds it.
    pub fn was_named(&self) -> bool {
        self.below.is_none()
    }

    pub fn read(&self) -> Result<Source, FileError> {
        read(&self.path)
    }

    /// Whether it was found in a place such as `.vscode`, where files belong to other tools.
    pub fn is_hidden(&self) -> bool {
        self.below
            .iter()
            .flat_map(|path| path.iter())
            .any(|part| part.as_encoded_bytes().starts_with(b"."))
    }
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Result<Source, FileError> {
    Source::decode(name(path), &read_bytes(path)?)
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    read_up_to(path, MAX_FILE_BYTES)
}

/// Of a file that is larger than `limit`, it returns one byte more than that.
pub(super) fn read_up_to(path: &Path, limit: usize) -> Result<Vec<u8>, FileError> {
    let bytes = if path == Path::new("-") {
        read_limited(io::stdin().lock(), limit)
    } else {
        File::open(path).and_then(|file| read_limited(file, limit))
    };
    bytes.map_err(|error| FileError::new(name(path), format_args!("cannot be read: {error}")))
}

/// What reports call `path`.
pub fn name(path: &Path) -> String {
    match path.to_string_lossy().as_ref() {
        "-" => STDIN.to_owned(),
        name => name
            .strip_prefix("./")
            .filter(|rest| !rest.is_empty())
            .unwrap_or(name)
            .to_owned(),
    }
}

pub fn is_manifest(name: &str) -> bool {
    let has_the_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    });
    // kustomize also reads a file of this name.
    has_the_extension || Path::new(name).ends_with("Kustomization")
}

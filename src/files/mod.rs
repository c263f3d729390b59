//! Finds and reads the files that a command line names.

mod base;
mod base_policy;
mod exclusions;
mod logs;
pub mod old;
mod read;
mod search;

use std::path::PathBuf;

pub use base::Base;
pub use base_policy::base_policy;
pub use logs::read_logs;
pub use read::{InputFile, STDIN, is_manifest, name, read, read_bytes};
pub use search::search;

use crate::manifest::FileError;
use crate::text::counted;

/// A [`search`] for a caller whose report has no place for skipped paths. They are counted in a warning instead.
pub fn find(paths: &[PathBuf]) -> (Vec<InputFile>, Vec<FileError>) {
    let found = search(paths);
    if !found.skipped.is_empty() {
        tracing::warn!(
            "{} not read (-v says why)",
            counted(found.skipped.len(), "path")
        );
    }
    (found.files, found.errors)
}

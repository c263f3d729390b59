//! Reads the files of daily counts.

use std::path::PathBuf;

use super::read::{name, read_up_to};
use crate::fleet::{Counts, CountsReader};
use crate::manifest::FileError;

/// A year of 10,000 sites fits, in UTF-16 too.
const MAX_BYTES: usize = 256 << 20;

/// A row of a site that is not among `sites` is an error.
pub fn read_counts<'a>(
    paths: &[PathBuf],
    sites: impl IntoIterator<Item = &'a str>,
) -> Result<Counts, Vec<FileError>> {
    let mut reader = CountsReader::for_sites(sites);
    for path in paths {
        let bytes = read_up_to(path, MAX_BYTES).and_then(|bytes| match bytes.len() {
            ..=MAX_BYTES => Ok(bytes),
            _ => Err(FileError::too_large(name(path), MAX_BYTES)),
        });
        reader.add(name(path), bytes);
    }
    reader.finish()
}

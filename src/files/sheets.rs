//! Reads the files that spreadsheets save.

use std::path::{Path, PathBuf};

use super::read::{name, read_up_to};
use crate::fleet::{Counts, CountsReader};
use crate::manifest::FileError;

/// A year of counts from 10,000 sites fits, in UTF-16 too.
const MAX_BYTES: usize = 256 << 20;

pub fn read_sheet(path: &Path) -> Result<Vec<u8>, FileError> {
    read_up_to(path, MAX_BYTES).and_then(|bytes| match bytes.len() {
        ..=MAX_BYTES => Ok(bytes),
        _ => Err(FileError::too_large(name(path), MAX_BYTES)),
    })
}

/// A row of a site that is not among `sites` is an error.
pub fn read_counts<'a>(
    paths: &[PathBuf],
    sites: impl IntoIterator<Item = &'a str>,
) -> Result<Counts, Vec<FileError>> {
    let mut reader = CountsReader::for_sites(sites);
    for path in paths {
        reader.add(name(path), read_sheet(path));
    }
    reader.finish()
}

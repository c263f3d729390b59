//! Adds files to a folder: all of them or none, and never over another.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::read::name;
use crate::text::listed;

/// `files` has each one's text by its path in `folder`, which need not exist.
pub fn create_all(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    let paths = files.keys().map(|path| folder.join(path));
    let present = Vec::from_iter(paths.filter(|path| path.symlink_metadata().is_ok()));
    ensure!(
        present.is_empty(),
        "nothing was written, since that would replace {}; name another folder",
        listed(present.iter().map(|path| name(path)))
    );
    stage_and_move(folder, files)
        .with_context(|| format!("nothing was written to {}", name(folder)))
}

/// No file has its name before all are whole, so even a killed run leaves no gate that lacks a part.
fn stage_and_move(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    let folder = std::path::absolute(folder)?;
    let existing = folder.ancestors().find(|path| path.exists());
    let existing = existing.context("no folder above it exists")?;
    let missing = folder.strip_prefix(existing)?;
    ensure!(
        !missing.iter().any(|part| part == ".."),
        "its path leads through a folder that does not exist"
    );

    let staging = tempfile::Builder::new()
        .prefix(".riskgate-")
        .tempdir_in(existing)?;
    for (path, text) in files {
        let staged = staging.path().join(missing).join(path);
        fs::create_dir_all(staged.with_file_name(""))
            .and_then(|()| fs::write(&staged, text))
            .context(path.clone())?;
    }
    let mut moved = Vec::new();
    let outcome = move_content(staging.path(), existing, &mut moved);
    if outcome.is_err() {
        for (staged, target) in moved {
            let _ = fs::rename(target, staged);
        }
    }
    outcome
}

/// Notes in `moved` from where to where each file or folder has gone.
fn move_content(from: &Path, to: &Path, moved: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        let (staged, target) = (entry.path(), to.join(entry.file_name()));
        let outcome = match (staged.is_dir(), target.is_dir()) {
            (true, true) => {
                move_content(&staged, &target, moved)?;
                continue;
            }
            // A folder replaces no file, and no folder that holds any.
            (true, false) => fs::rename(&staged, &target),
            (false, _) => TempPath::try_from_path(&staged)?
                .persist_noclobber(&target)
                .map_err(io::Error::from),
        };
        outcome.with_context(|| name(&target))?;
        moved.push((staged, target));
    }
    Ok(())
}

//! Old monitors from the files that `--old` names.

use std::collections::HashMap;
use std::path::PathBuf;

use super::find;
use super::read::InputFile;
use crate::check::{ManifestFile, OldMonitors};
use crate::manifest::FileError;

/// For each file, the path by which it is matched with its other version: its path below the folder that was named.
pub fn pairing_paths(inputs: &[InputFile]) -> Vec<Option<String>> {
    let mut uses = HashMap::<_, usize>::new();
    for input in inputs {
        *uses.entry(&input.below).or_default() += 1;
    }
    let pairing_path = |input: &InputFile| {
        let below = input.below.as_ref()?;
        // Two named folders may each hold a file of this name, and then the name does not say which is which.
        let path = if uses[&input.below] == 1 {
            below
        } else {
            &input.path
        };
        Some(path.display().to_string())
    };
    inputs.iter().map(pairing_path).collect()
}

pub fn read(
    paths: &[PathBuf],
    current: &[ManifestFile],
    namespace: &str,
    errors: &mut Vec<FileError>,
) -> OldMonitors {
    let (inputs, search_errors) = find(paths);
    errors.extend(search_errors);

    let mut old_files = Vec::new();
    for (input, pairing_path) in inputs.iter().zip(pairing_paths(&inputs)) {
        let mut file = match input.read() {
            Ok(source) => ManifestFile::as_applied(source, namespace),
            Err(error) => ManifestFile::unreadable(error),
        };
        errors.append(&mut file.errors);
        let path = pairing_path.unwrap_or_else(|| input.path.display().to_string());
        old_files.push(file.paired_as(Some(path)));
    }
    if old_files
        .iter()
        .all(|file| file.monitors().next().is_none())
    {
        tracing::warn!("--old gives no RiskMonitor, so each monitor is judged as a create");
    }

    let mut old_monitors = OldMonitors::new(old_files);
    for file in current {
        old_monitors.mark_still_defined(&file.defined_in, file.monitors());
    }
    old_monitors
}

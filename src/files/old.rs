//! Old monitors from the files that `--old` names.

use std::collections::HashMap;
use std::path::PathBuf;

use super::read::InputFile;
use super::search::search;
use crate::check::{ManifestFile, OldMonitors};
use crate::monitor::KIND;
use crate::unseen::Unseen;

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
    unseen: &mut Vec<Unseen>,
) -> OldMonitors {
    let found = search(paths, KIND);
    let inputs = found.files;
    unseen.extend(found.unseen);
    let mut old_files = Vec::new();
    for (input, pairing_path) in inputs.iter().zip(pairing_paths(&inputs)) {
        let file = match input.read() {
            Ok(source) => ManifestFile::as_applied(source, namespace),
            Err(error) => ManifestFile::unreadable(error),
        };
        unseen.extend(file.unseen());
        let path = pairing_path.unwrap_or_else(|| input.path.display().to_string());
        old_files.push(file.paired_as(Some(path)));
    }
    let mut old_monitors = OldMonitors::new(old_files);
    for file in current {
        old_monitors.mark_still_defined(&file.defined_in, file.monitors());
    }
    old_monitors
}

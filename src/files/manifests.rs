//! Reads the monitors, or the exported objects, under some paths.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::Value;

use super::read::{InputFile, name};
use super::search::search;
use crate::check::{ManifestFile, SkipReason, SkippedPath};
use crate::manifest::{DataLoss, FileError};
use crate::monitor::{GROUP, KIND};
use crate::text::escape;
use crate::unseen::Unseen;

/// `F` is what is kept of each file.
pub struct Manifests<F> {
    pub inputs: Vec<InputFile>,
    /// One for each of the inputs.
    pub files: Vec<F>,
    pub skipped: Vec<SkippedPath>,
    /// Of the search. Each file has its own too.
    pub unseen: Vec<Unseen>,
}

impl<F: Send> Manifests<F> {
    /// `keep` is called for each file as it is read, on any thread.
    pub fn read(
        paths: &[PathBuf],
        namespace: &str,
        keep: impl Fn(ManifestFile) -> F + Sync,
    ) -> Self {
        let found = search(paths, KIND);
        let read = found
            .files
            .par_iter()
            .map(|input| read_file(input, namespace).map(&keep));
        let files: Vec<_> = read.collect();
        let mut manifests = Self {
            inputs: Vec::with_capacity(files.len()),
            files: Vec::with_capacity(files.len()),
            skipped: found.skipped,
            unseen: found.unseen,
        };
        for (input, file) in found.files.into_iter().zip(files) {
            let Some(file) = file else {
                let skipped = SkippedPath {
                    path: name(&input.path),
                    reason: SkipReason::AnotherToolsFile,
                };
                tracing::debug!("{}", escape(&skipped.to_string()));
                manifests.skipped.push(skipped);
                continue;
            };
            manifests.inputs.push(input);
            manifests.files.push(file);
        }
        manifests
    }
}

/// `None` for a file such as an editor's settings, which need not parse.
fn read_file(input: &InputFile, namespace: &str) -> Option<ManifestFile> {
    let source = match input.read() {
        Ok(source) => source,
        Err(error) => return Some(ManifestFile::unreadable(error)),
    };
    let belongs_to_another_tool = input.is_hidden() && !source.text().contains(KIND);
    let file = ManifestFile::read(source, namespace, input.was_named());
    (file.errors.is_empty() || !belongs_to_another_tool).then_some(file)
}

/// Passes each object under `paths` to `add`, and returns what was not read.
pub fn read_exports(
    paths: &[PathBuf],
    mut add: impl FnMut(Value) -> Result<(), String>,
) -> Vec<Unseen> {
    let mut found = search(paths, GROUP);
    let mut read = |input: &InputFile| -> Result<(), FileError> {
        let source = input.read()?;
        for node in source.objects(DataLoss::Refuse)? {
            add(node.to_json()).map_err(|message| source.error_at(node.span.start(), message))?;
        }
        Ok(())
    };
    for input in &found.files {
        found.unseen.extend(read(input).err().map(Unseen::from));
    }
    found.unseen
}

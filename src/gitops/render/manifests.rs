//! A folder of plain manifests, read as Argo CD reads it.

use std::sync::Arc;

use crate::git::{File, Files};
use crate::gitops::model::Object;
use crate::manifest::{DataLoss, FileError, Source};

pub fn read_manifests(files: &Files) -> Result<Vec<Arc<Object>>, FileError> {
    // Of two objects with one name the last counts, and Argo CD takes the folder `a` before the file `a.yaml`.
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by(|(first, _), (second, _)| first.split('/').cmp(second.split('/')));

    let mut objects = Vec::new();
    for (path, file) in files {
        let source = decode(file)?;
        let is_manifest = if path.ends_with(".json") {
            check_json(&source)?
        } else {
            check_yaml(&source)?
        };
        if is_manifest {
            objects.extend(Object::read(source)?);
        }
    }
    Ok(objects)
}

/// Argo CD replaces bytes that are not UTF-8, and goes on.
pub fn decode(file: &File) -> Result<Source, FileError> {
    Source::decode_lossily(&file.origin, &file.content)
}

/// Whether the file holds a manifest. A JSON file must hold exactly one object.
fn check_json(source: &Source) -> Result<bool, FileError> {
    match serde_json::from_str::<serde_json::Map<_, _>>(source.text()) {
        Ok(_) => require_kinds(source).map(|()| true),
        Err(error) => Err(FileError::new(
            source.name(),
            format!("Argo CD needs a JSON file to hold exactly one object: {error}"),
        )),
    }
}

/// Whether the file holds manifests. One that does not is passed over, unless it was evidently meant to.
fn check_yaml(source: &Source) -> Result<bool, FileError> {
    let Err(error) = require_kinds(source) else {
        return Ok(true);
    };
    let has_every_key = ["apiVersion:", "kind:", "metadata:"]
        .iter()
        .all(|key| source.text().contains(key));
    if has_every_key || starts_with_an_object(source) {
        Err(error)
    } else {
        Ok(false)
    }
}

fn require_kinds(source: &Source) -> Result<(), FileError> {
    for document in source.documents(DataLoss::Imitate)? {
        if document.text("kind").is_none_or(str::is_empty) {
            return Err(source.error_at(document.span.start(), "this document has no kind"));
        }
    }
    Ok(())
}

/// Whether the first document has a kind, whatever is wrong with a later one.
fn starts_with_an_object(source: &Source) -> bool {
    for (index, part) in source.text().split("\n---").enumerate() {
        let text = if index == 0 {
            part.to_owned()
        } else {
            format!("---{part}")
        };
        match Source::new("", text)
            .documents(DataLoss::Imitate)
            .as_deref()
        {
            Ok([]) => {}
            Ok([first, ..]) => return first.text("kind").is_some(),
            Err(_) => return false,
        }
    }
    false
}

//! kustomize's `images`, by which a Deployment runs another image than it is written with.

use serde_json::Value;

use crate::manifest::{FieldPath, FileError, Node, Source};
use crate::monitor::repository_of;

/// Where a kustomization, a Flux Kustomization and an Argo CD Application list them.
const LISTS: [&[&str]; 3] = [
    &["images"],
    &["spec", "images"],
    &["spec", "source", "kustomize", "images"],
];

pub(super) struct Override {
    /// The image that it replaces, without a tag or a digest.
    repository: String,
    pub error: FileError,
}

impl Override {
    pub fn find(source: &Source, document: &Node) -> Vec<Self> {
        let mut found = Vec::new();
        for keys in LISTS {
            let Some(list) = keys.iter().try_fold(document, |node, key| node.get(key)) else {
                continue;
            };
            for (index, entry) in list.to_json().as_array().into_iter().flatten().enumerate() {
                // Argo CD writes an entry as `OLD=NEW`, or as only the new one.
                let name = entry["name"].as_str().or(entry.as_str());
                let Some(old) = name.and_then(|name| name.split('=').next()) else {
                    continue;
                };
                let field = FieldPath::of(keys.iter().copied()).index(index);
                let why = "sets the image of a monitor's runtime, and is not rendered here; use `riskgate diff`, give the \
                           rendered text, or list the file in .riskgateignore";
                found.push(Self {
                    repository: repository_of(old).to_owned(),
                    error: source.field_error(document, &field, why),
                });
            }
        }
        found
    }

    pub fn applies_to(&self, deployment: &Value) -> bool {
        let containers = deployment["spec"]["template"]["spec"]["containers"].as_array();
        let mut images = containers
            .into_iter()
            .flatten()
            .filter_map(|container| container["image"].as_str());
        images.any(|image| repository_of(image) == self.repository)
    }
}

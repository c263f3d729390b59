//! The fields of a kustomization, and of its built-in plugins, that name other files.

use serde_json::Value;

use crate::git::{Snapshot, join};
use crate::gitops::model::Fields;

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Fields that name the configuration of a plugin, which can name files in turn.
pub const PLUGIN_FIELDS: [&str; 3] = ["generators", "transformers", "validators"];

pub fn is_kustomization(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|name| FILE_NAMES.contains(&name))
}

/// The path of the kustomization in `folder`, if it has one.
pub fn file_in(snapshot: &Snapshot, folder: &str) -> Option<String> {
    FILE_NAMES
        .iter()
        .flat_map(|name| join(folder, name))
        .find(|path| snapshot.is_file(path))
}

/// Every field of `mapping` with this name. kustomize takes field names in any letter case.
pub fn fields<'a>(mapping: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    mapping
        .entries()
        .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

/// The items of every list of `mapping` with this name.
pub fn items<'a>(mapping: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    fields(mapping, name).flat_map(Value::items)
}

/// The files, folders and URLs that a kustomization names, apart from those of plugins and charts.
pub fn references_of(kustomization: &Value) -> Vec<&str> {
    let mut found = Vec::new();
    for list in [
        "resources",
        "bases",
        "components",
        "crds",
        "configurations",
        "patchesStrategicMerge",
    ] {
        found.extend(items(kustomization, list).filter_map(Value::text));
    }
    for list in ["patches", "patchesJson6902", "replacements"] {
        for item in items(kustomization, list) {
            // An old kustomization lists patches by their paths alone.
            found.extend(fields(item, "path").chain([item]).filter_map(Value::text));
        }
    }
    for openapi in fields(kustomization, "openapi") {
        found.extend(fields(openapi, "path").filter_map(Value::text));
    }
    for list in ["configMapGenerator", "secretGenerator"] {
        found.extend(items(kustomization, list).flat_map(generator_inputs));
    }
    found.retain(|reference| !is_inline(reference));
    found
}

/// The files and URLs that the configuration of a built-in plugin names.
pub fn plugin_references(configuration: &Value) -> Vec<&str> {
    let mut found = generator_inputs(configuration);
    let single = fields(configuration, "path").chain(fields(configuration, "targetFilePath"));
    let replacements = items(configuration, "replacements").flat_map(|item| fields(item, "path"));
    found.extend(
        single
            .chain(items(configuration, "paths"))
            .chain(replacements)
            .filter_map(Value::text),
    );
    found.retain(|reference| !is_inline(reference));
    found
}

/// The files that a ConfigMap or a Secret is generated from.
fn generator_inputs(generator: &Value) -> Vec<&str> {
    let mut found = Vec::new();
    for file in items(generator, "files").filter_map(Value::text) {
        found.push(file.split_once('=').map_or(file, |(_key, path)| path));
    }
    found.extend(
        items(generator, "envs")
            .chain(fields(generator, "env"))
            .filter_map(Value::text),
    );
    found
}

/// Whether it is a document, written where a path could be.
pub fn is_inline(reference: &str) -> bool {
    reference.contains('\n') || reference.starts_with('{')
}

/// Whether kustomize would take it for a URL or a git repository.
pub fn looks_remote(reference: &str) -> bool {
    let reference = reference.to_lowercase();
    let first_part = reference.split('/').next().unwrap_or("");
    reference.contains("://")
        || reference.starts_with("git::")
        || first_part.starts_with("github.com")
        || first_part.contains('@')
}

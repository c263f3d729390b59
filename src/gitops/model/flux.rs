//! Flux's Kustomization and HelmRelease, and the sources that they name.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::json::Fields;
use super::object::Object;
use super::typed::scalar_as_text;
use crate::manifest::merge_patch;

/// The kind and name of each source that `object` is, or that it makes.
pub fn sources_in(object: &Object) -> Vec<(&str, &str)> {
    match object.group() {
        "source.toolkit.fluxcd.io" => vec![(object.kind(), object.name())],
        "source.extensions.fluxcd.io" => {
            let names = object.json["spec"]["artifacts"]
                .items()
                .filter_map(|artifact| artifact["name"].text());
            names.map(|name| ("ExternalArtifact", name)).collect()
        }
        _ => Vec::new(),
    }
}

/// The label or annotation by which an object tells its Kustomization how to treat it.
pub fn switch(name: &str) -> String {
    format!("kustomize.toolkit.fluxcd.io/{name}")
}

pub fn has_switch(object: &Value, name: &str, value: &str) -> bool {
    let key = switch(name);
    let is_in = |map: &&str| {
        object["metadata"][map][&key]
            .as_text()
            .eq_ignore_ascii_case(value)
    };
    ["labels", "annotations"].iter().any(is_in)
}

pub fn without_switches(object: &Value) -> Value {
    let (mut bare, prefix) = (object.clone(), switch(""));
    for map in ["labels", "annotations"] {
        let entries = object["metadata"][map].entries();
        let others = entries.filter(|(key, _)| !key.starts_with(&prefix));
        let others = Value::from_iter(others.map(|(key, value)| (key, value.clone())));
        if let Some(Value::Object(metadata)) = bare.get_mut("metadata") {
            metadata.insert(map.to_owned(), others);
        }
    }
    bare
}

/// Names another object: a source, a ConfigMap or a Secret.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Reference {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// The same, in `namespace` unless it names its own.
    pub fn or_in(&self, namespace: &str) -> Self {
        let namespace = if self.namespace.is_empty() {
            namespace
        } else {
            &self.namespace
        };
        Self::new(&self.kind, namespace, &self.name)
    }

    /// Whether it names a ConfigMap or a Secret.
    pub fn is_to_data(&self) -> bool {
        matches!(self.kind.as_str(), "ConfigMap" | "Secret")
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizationSpec {
    pub source_ref: Reference,
    pub path: String,
    pub target_namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub patches: Vec<Patch>,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
    pub images: Vec<Value>,
    pub build_metadata: Vec<String>,
    pub common_metadata: CommonMetadata,
    pub post_build: PostBuild,
    pub decryption: Option<Value>,
    // Only the retired v1beta APIs have these.
    pub patches_strategic_merge: Vec<Value>,
    pub patches_json6902: Vec<Value>,
}

/// Unlike a kustomization's own, it cannot name a file.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct Patch {
    patch: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Value>,
}

/// Set on each object's own metadata, and not on templates or selectors.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct CommonMetadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl CommonMetadata {
    pub fn add_to(&self, mut object: Value) -> Value {
        for (field, entries) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            if !entries.is_empty() {
                object = merge_patch(object, json!({"metadata": {field: entries}}));
            }
        }
        object
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuild {
    pub substitute: Map<String, Value>,
    pub substitute_from: Vec<DataReference>,
    pub substitute_strategy: String,
}

/// An item of `substituteFrom` or `valuesFrom`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DataReference {
    pub kind: String,
    pub name: String,
    pub optional: bool,
    pub values_key: Option<String>,
    pub target_path: String,
    pub literal: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmReleaseSpec {
    pub chart: Option<HelmChartTemplate>,
    pub chart_ref: Option<Reference>,
    pub release_name: String,
    pub target_namespace: String,
    pub storage_namespace: String,
    pub values: Option<Map<String, Value>>,
    pub values_from: Vec<DataReference>,
    pub post_renderers: Vec<PostRenderer>,
    pub post_render_strategy: Option<PostRenderStrategy>,
    pub common_metadata: CommonMetadata,
    pub install: Action,
    pub upgrade: Action,
    pub test: Test,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HelmChartTemplate {
    /// A [`HelmChartSpec`].
    pub spec: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmChartSpec {
    pub chart: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub version: String,
    pub source_ref: Reference,
    pub values_files: Vec<String>,
    pub ignore_missing_values_files: bool,
    pub reconcile_strategy: String,
}

/// Whether post renderers get a release's hooks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PostRenderStrategy {
    NoHooks,
    Combined,
    Separate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PostRenderer {
    pub kustomize: KustomizePostRenderer,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizePostRenderer {
    pub patches: Vec<Patch>,
    pub images: Vec<Value>,
    // Only the retired v2beta APIs have these.
    pub patches_strategic_merge: Vec<Value>,
    pub patches_json6902: Vec<Value>,
}

/// How a release is installed or upgraded.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Action {
    pub crds: String,
    #[serde(rename = "skipCRDs")]
    pub skip_crds: bool,
    pub disable_hooks: bool,
    pub disable_schema_validation: bool,
    pub preserve_values: bool,
    pub chart_name_change_strategy: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Test {
    pub enable: bool,
}

/// The spec of a GitRepository, an OCIRepository, a Bucket or a HelmRepository.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    pub url: String,
    #[serde(rename = "ref")]
    pub revision: SourceRevision,
    pub ignore: String,
    pub include: Vec<Include>,
    pub sparse_checkout: Vec<String>,
    pub recurse_submodules: bool,
    pub insecure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceRevision {
    pub digest: String,
    #[serde(deserialize_with = "scalar_as_text")]
    commit: String,
    name: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub semver: String,
    pub semver_filter: String,
    #[serde(deserialize_with = "scalar_as_text")]
    tag: String,
    #[serde(deserialize_with = "scalar_as_text")]
    branch: String,
}

impl SourceRevision {
    /// The field that takes precedence. Empty if none is set.
    pub fn strongest(&self) -> &str {
        let fields = [
            &self.digest,
            &self.commit,
            &self.name,
            &self.semver,
            &self.tag,
            &self.branch,
        ];
        fields
            .into_iter()
            .find(|field| !field.is_empty())
            .map_or("", String::as_str)
    }
}

/// Files of another GitRepository that are copied into this one's artifact.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Include {
    pub repository: Reference,
    pub from_path: String,
    pub to_path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ArtifactGeneratorSpec {
    pub sources: Vec<AliasedSource>,
    pub artifacts: Vec<GeneratedArtifact>,
}

#[derive(Deserialize)]
pub struct AliasedSource {
    pub alias: String,
    #[serde(flatten)]
    pub reference: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GeneratedArtifact {
    pub name: String,
    pub copy: Vec<CopyOperation>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CopyOperation {
    pub from: String,
    pub to: String,
    pub exclude: Vec<String>,
    pub strategy: String,
}

impl CopyOperation {
    /// The alias and the path in `from`, which reads `@ALIAS/PATH`.
    pub fn source(&self) -> Option<(&str, &str)> {
        self.from.strip_prefix('@')?.split_once('/')
    }
}

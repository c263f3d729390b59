//! Argo CD's Application and ApplicationSet.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::json::Fields;
use super::typed::scalar_as_text;
use crate::manifest::FieldPath;

/// The address by which Argo CD knows the cluster that it runs in.
pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";

/// One source of an Application as it is written, and the way to it.
pub struct WrittenSource<'a> {
    pub field: FieldPath,
    pub json: &'a Value,
}

impl WrittenSource<'_> {
    /// Whether it renders nothing, and only lends its files to the others as `$ref/…`.
    pub fn is_only_a_ref(&self) -> bool {
        self.json["ref"].is_set() && !self.json["path"].is_set() && !self.json["chart"].is_set()
    }
}

/// The sources in an Application's `spec`.
pub fn sources(spec: &Value) -> Vec<WrittenSource<'_>> {
    if spec["sourceHydrator"].is_set() {
        let field = FieldPath::of(["spec", "sourceHydrator", "drySource"]);
        return vec![WrittenSource {
            field,
            json: &spec["sourceHydrator"]["drySource"],
        }];
    }
    if !spec["sources"].is_set() {
        return vec![WrittenSource {
            field: FieldPath::of(["spec", "source"]),
            json: &spec["source"],
        }];
    }
    let written = |(index, json)| WrittenSource {
        field: FieldPath::of(["spec", "sources"]).index(index),
        json,
    };
    spec["sources"].items().enumerate().map(written).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub target_revision: String,
    pub path: String,
    pub chart: String,
    #[serde(rename = "ref")]
    pub ref_name: String,
    pub helm: Option<Helm>,
    pub kustomize: Option<Kustomize>,
    pub directory: Option<Directory>,
    pub plugin: Option<Plugin>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Helm {
    pub release_name: String,
    pub namespace: String,
    pub value_files: Vec<String>,
    pub ignore_missing_value_files: bool,
    pub values: String,
    pub values_object: Option<Map<String, Value>>,
    pub parameters: Vec<HelmParameter>,
    pub file_parameters: Vec<HelmFileParameter>,
    #[serde(deserialize_with = "scalar_as_text")]
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
    // These change no output, but a block that has them makes the source a chart.
    version: String,
    pass_credentials: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmParameter {
    pub name: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub value: String,
    pub force_string: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct HelmFileParameter {
    pub name: String,
    pub path: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kustomize {
    pub name_prefix: String,
    pub name_suffix: String,
    pub namespace: String,
    pub images: Vec<String>,
    pub replicas: Vec<Replicas>,
    pub common_labels: BTreeMap<String, String>,
    pub force_common_labels: bool,
    pub label_without_selector: bool,
    pub label_include_templates: bool,
    pub common_annotations: BTreeMap<String, String>,
    pub force_common_annotations: bool,
    pub common_annotations_envsubst: bool,
    pub patches: Vec<Value>,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
    #[serde(deserialize_with = "scalar_as_text")]
    pub kube_version: String,
    pub api_versions: Vec<String>,
    version: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Replicas {
    pub name: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub count: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Directory {
    pub recurse: bool,
    pub include: String,
    pub exclude: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Plugin {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationSetSpec {
    /// Each is a [`Generator`], read on its own so that one's fault is not another's.
    pub generators: Vec<Value>,
    pub template: Value,
    pub template_patch: Option<String>,
    pub go_template: bool,
    pub go_template_options: Vec<String>,
    pub sync_policy: SetSyncPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetSyncPolicy {
    pub preserve_resources_on_deletion: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Generator {
    pub list: Option<ListGenerator>,
    pub git: Option<GitGenerator>,
    pub clusters: Option<ClusterGenerator>,
    pub matrix: Option<CombiningGenerator>,
    pub merge: Option<CombiningGenerator>,
    #[serde(deserialize_with = "selector")]
    pub selector: Selector,
    /// The kinds that ask a server, such as `pullRequest`.
    #[serde(flatten)]
    pub others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListGenerator {
    pub elements: Vec<Map<String, Value>>,
    pub elements_yaml: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GitGenerator {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub revision: String,
    pub directories: Vec<PathRule>,
    pub files: Vec<PathRule>,
    pub path_param_prefix: String,
    pub values: BTreeMap<String, Option<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PathRule {
    pub path: String,
    pub exclude: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterGenerator {
    #[serde(deserialize_with = "selector")]
    pub selector: Selector,
    pub values: BTreeMap<String, Option<String>>,
    pub flat_list: bool,
}

/// A matrix or a merge.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CombiningGenerator {
    /// They stay JSON, because the second of a matrix is itself a template.
    pub generators: Vec<Value>,
    pub merge_keys: Vec<String>,
}

fn selector<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Selector, D::Error> {
    let mut written = LabelSelector::deserialize(deserializer)?;
    // To Go an empty list is no list, which `In` and `NotIn` refuse.
    for requirement in written.match_expressions.iter_mut().flatten() {
        requirement.values.take_if(|values| values.is_empty());
    }
    written.try_into().map_err(D::Error::custom)
}

//! Helm's `Chart.yaml` and `Chart.lock`, and the charts that a kustomization inflates.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::typed::scalar_as_text;

/// A `Chart.yaml`, or the `requirements.yaml` of an old chart.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartMetadata {
    #[serde(deserialize_with = "scalar_as_text")]
    pub name: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub version: String,
    pub dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartLock {
    pub digest: String,
    pub dependencies: Vec<Dependency>,
}

/// It serializes exactly as in Helm, because the digest in a lock file is taken of that JSON.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Dependency {
    pub name: String,
    #[serde(
        deserialize_with = "scalar_as_text",
        skip_serializing_if = "String::is_empty"
    )]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub condition: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    enabled: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    import_values: Vec<Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub alias: String,
}

/// An item of a kustomization's `helmCharts`. kustomize takes field names in any case, so these are in lower case.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct InflatedChart {
    pub name: String,
    #[serde(deserialize_with = "scalar_as_text")]
    pub version: String,
    pub repo: String,
    #[serde(rename = "releasename")]
    pub release_name: String,
    #[serde(rename = "nametemplate")]
    pub name_template: String,
    #[serde(rename = "valuesfile")]
    pub values_file: Option<String>,
    #[serde(rename = "additionalvaluesfiles")]
    pub additional_values_files: Vec<String>,
    #[serde(rename = "apiversions")]
    pub api_versions: Vec<String>,
    pub debug: bool,
}

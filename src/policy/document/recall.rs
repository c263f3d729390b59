//! Versions that must no longer be used.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::shapes::Text;
use super::sorted_list::SortedList;

/// It covers a monitor, on any channel and site, if each list that it gives holds the monitor's value.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Recall {
    /// No release or other recall may have the same name.
    #[schemars(with = "Text")]
    pub name: String,
    /// Why. Whoever is refused sees this.
    #[schemars(with = "Text")]
    pub reason: String,
    /// The model versions that are recalled. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub model_versions: Option<Vec<String>>,
    /// The image tags, digests or references that are recalled. TAG@DIGEST covers each. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub image_tags: Option<Vec<String>>,
    /// The preprocessing versions that are recalled. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub preprocessing_versions: Option<Vec<String>>,
    /// Why this recall has ended. Once set, the entry stays as it is.
    #[schemars(with = "Option<Text>")]
    pub lifted: Option<String>,
    /// It is a release with `recalled`, and no entry of `recalls`.
    #[serde(skip)]
    pub is_release: bool,
    /// If so, the versions that each release of its model lists.
    #[serde(skip)]
    pub listed_versions: Arc<[ListedVersions]>,
}

/// What one release lists by name.
#[derive(Debug, PartialEq)]
pub struct ListedVersions {
    pub release: String,
    pub image_tags: Option<SortedList>,
    pub preprocessing_versions: Option<SortedList>,
}

//! Versions that were validated together.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approval::one;
use super::operating_points::OperatingPoints;
use super::range::Range;
use super::recall::{ListedVersions, Recall};
use super::shapes::Text;
use super::sorted_list::SortedList;
use crate::monitor::{DnsLabel, Field, ImageNames};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Release {
    #[schemars(with = "Text")]
    pub name: String,
    #[schemars(with = "Text")]
    pub model_version: String,
    /// The preprocessing versions in this release. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub preprocessing_versions: Option<SortedList>,
    /// The policy versions in this release. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub policy_versions: Option<SortedList>,
    /// The image tags, digests or references in this release. TAG@DIGEST needs both. Left out, any.
    #[schemars(with = "Option<Vec<Text>>", length(min = 1))]
    pub image_tags: Option<SortedList>,
    /// The channels that this release is approved for. Left out, all.
    #[schemars(with = "Option<Vec<DnsLabel>>")]
    pub channels: Option<SortedList>,
    /// The sites that this release is approved for, as in a wave of a rollout. Left out, all.
    #[schemars(with = "Option<Vec<DnsLabel>>")]
    pub sites: Option<SortedList>,
    pub soak: Option<Soak>,
    #[serde(default)]
    pub threshold: Range,
    pub operating_points: Option<OperatingPoints>,
    /// Where the validation of this release is recorded.
    #[schemars(with = "Option<Text>")]
    pub evidence: Option<String>,
    /// Why this release must no longer be used. That also covers its model's other versions, unless another release lists them.
    #[schemars(with = "Option<Text>")]
    pub recalled: Option<String>,
    /// Why the recall of this release has ended. Once set, both reasons stay.
    #[schemars(with = "Option<Text>")]
    pub lifted: Option<String>,
}

/// For how long the release must be seen to run before it is approved for more sites or channels.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Soak {
    /// The days for which each site must have been observed to run it.
    #[schemars(extend("exclusiveMinimum" = 0, "maximum" = 3650))]
    pub days: f64,
    /// How many of its present sites must have.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub sites: usize,
}

impl Release {
    pub fn is_for_channel(&self, name: &str) -> bool {
        self.channels.as_ref().is_none_or(|list| list.has(name))
    }

    pub fn is_for_site(&self, id: &str) -> bool {
        self.sites.as_ref().is_none_or(|sites| sites.has(id))
    }

    /// The lists that a monitor's values must be in. One that is left out allows any value.
    pub fn lists(&self) -> [(Field, Option<&SortedList>); 5] {
        [
            (
                Field::DesiredPreprocessingVersion,
                self.preprocessing_versions.as_ref(),
            ),
            (Field::DesiredPolicyVersion, self.policy_versions.as_ref()),
            (Field::DesiredImageTag, self.image_tags.as_ref()),
            (Field::RolloutChannel, self.channels.as_ref()),
            (Field::SiteId, self.sites.as_ref()),
        ]
    }

    /// What it allows in `field`. With `None`, any value.
    pub fn list(&self, field: Field) -> Option<&[String]> {
        if field == Field::DesiredModelVersion {
            return Some(std::slice::from_ref(&self.model_version));
        }
        let (_, list) = self.lists().into_iter().find(|(of, _)| *of == field)?;
        Some(list?)
    }

    /// Whether it allows every value of `field` that `other` does.
    pub fn has_each_value_of(&self, other: &Self, field: Field) -> bool {
        match (self.list(field), other.list(field)) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(ours), Some(theirs)) => {
                theirs.iter().all(|item| ours.binary_search(item).is_ok())
            }
        }
    }

    /// Whether some monitor has the versions of both, on whatever channel and site.
    pub fn shares_versions_with(&self, other: &Self) -> bool {
        (Field::VERSIONS.into_iter()).all(|field| self.shares_a_value_with(other, field))
    }

    pub fn shares_a_value_with(&self, other: &Self, field: Field) -> bool {
        let (Some(ours), Some(theirs)) = (self.list(field), other.list(field)) else {
            return true;
        };
        if field == Field::DesiredImageTag {
            let ours: HashSet<_> = ImageNames::in_list(ours).collect();
            return ImageNames::in_list(theirs).any(|name| ours.contains(name));
        }
        ours.iter().any(|item| theirs.binary_search(item).is_ok())
    }

    /// False for an entry that is there only to recall a model, and lists no versions of its own.
    pub fn approves(&self) -> bool {
        let lists = [
            &self.preprocessing_versions,
            &self.policy_versions,
            &self.image_tags,
        ];
        self.recalled.is_none() || self.lifted.is_some() || lists.iter().any(|list| list.is_some())
    }

    /// No channel, site or policy version makes a recalled model safe, so those lists are left out.
    pub fn as_recall(&self) -> Option<Recall> {
        Some(Recall {
            name: self.name.clone(),
            reason: self.recalled.clone()?,
            model_versions: Some(vec![self.model_version.clone()]),
            image_tags: self.image_tags.as_deref().map(<[_]>::to_vec),
            preprocessing_versions: self.preprocessing_versions.as_deref().map(<[_]>::to_vec),
            lifted: self.lifted.clone(),
            is_release: true,
            listed_versions: Arc::default(),
        })
    }

    /// `None` if it lists no image and no preprocessing version.
    pub fn listed_versions(&self) -> Option<ListedVersions> {
        let lists_some = self.image_tags.is_some() || self.preprocessing_versions.is_some();
        lists_some.then(|| ListedVersions {
            release: self.name.clone(),
            image_tags: self.image_tags.clone(),
            preprocessing_versions: self.preprocessing_versions.clone(),
        })
    }
}

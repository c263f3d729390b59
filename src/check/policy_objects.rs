//! The webhook's verdict on a ThresholdPolicy that a change would apply.

use jiff::Timestamp;
use serde_json::Value;

use super::location::Location;
use super::outcome::Checked;
use crate::manifest::FieldPath;
use crate::monitor::GROUP;
use crate::policy::{POLICY_KIND, PolicyManifest, Succession};

/// A ThresholdPolicy among some manifests.
#[derive(Clone)]
pub struct PolicyObject {
    /// The file or application that defines it, by the path that pairs it with its other version.
    pub path: Option<String>,
    pub json: Value,
}

impl PolicyObject {
    pub fn is_one(api_version: Option<&str>, kind: Option<&str>) -> bool {
        kind == Some(POLICY_KIND) && api_version.is_some_and(|version| version.starts_with(GROUP))
    }

    pub fn name(&self) -> &str {
        self.json["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// What it replaces: the `old` one of its name in the same place, or else each that may have moved here.
    /// Each cluster's folder may have a policy of one name, so one that is still among the `current` has not moved.
    pub fn predecessors<'a>(&self, old: &'a [Self], current: &[&Self]) -> Vec<&'a Self> {
        let is_same =
            |a: &Self, b: &Self| a.path.is_some() && a.path == b.path && a.name() == b.name();
        if let Some(same) = old.iter().find(|old| is_same(old, self)) {
            return vec![same];
        }
        let may_have_moved =
            |old: &&Self| old.name() == self.name() && !current.iter().any(|new| is_same(old, new));
        old.iter().filter(may_have_moved).collect()
    }

    /// `None` if the webhook would admit it in place of each of its `predecessors`.
    pub fn refusal(
        &self,
        predecessors: &[&Self],
        now: Timestamp,
        locate: impl Fn(&FieldPath) -> Option<Location>,
    ) -> Option<Checked> {
        let manifest = PolicyManifest::submitted(&self.json, None);
        // One that is not valid was never in force.
        let old = Vec::from_iter(
            predecessors
                .iter()
                .flat_map(|old| PolicyManifest::of(&old.json).load()),
        );
        let findings = match (manifest.validate(), &old[..]) {
            (Err(mistakes), _) => Some(mistakes),
            (Ok(new), []) => Succession::after(None, now).judge(&new).err(),
            (Ok(new), old) => {
                (old.iter()).find_map(|old| Succession::after(Some(old), now).judge(&new).err())
            }
        };
        Some(Checked::of_policy(self.name(), findings?, locate))
    }
}

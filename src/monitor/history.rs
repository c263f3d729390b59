//! What a monitor's runtime has run, as `status.history` stores it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::Values;
use super::weight::allocation;

/// A span in which the runtime stated the same versions and threshold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Period {
    /// The monitor's siteId.
    pub site: String,
    /// When these values were first seen, in RFC 3339 form.
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// When they were last seen. Left out while the period lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// What the runtime stated. A value that it did not state is left out.
    #[serde(serialize_with = "Values::serialize_stored")]
    #[schemars(schema_with = "Values::stored_schema")]
    pub running: Values,
    /// The release that the running versions matched when the period began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// The change reference of the monitor's change that asked for these values, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_ref: Option<String>,
    /// The sourceRevision of that change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_revision: Option<String>,
    /// The digest of the policy in force when the period began.
    pub policy_digest: String,
    /// The times in this period, or between it and the next, in which nothing was seen to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unobserved: Vec<Unobserved>,
}

/// A time in which nothing was seen to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Unobserved {
    /// The last look before it.
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// The first look after it. Left out while it lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// Why: NoPods, RolloutInProgress, RestartPending, RuntimeStateUnavailable, ControllerAway, Unsettled, or Various.
    pub reason: String,
}

impl Unobserved {
    /// The one reason for which it is known that nothing ran.
    pub const NO_PODS: &str = "NoPods";
}

impl Period {
    /// Whether it has not ended, and is not in an unobserved time.
    pub fn is_being_seen(&self) -> bool {
        self.until.is_none() && self.unobserved.iter().all(|gap| gap.until.is_some())
    }

    /// How far the record of it has got. Of two versions of one period, the later has the greater.
    pub fn progress(&self) -> impl Ord + use<> {
        let last_gap = self.unobserved.last().map(|gap| (gap.from, gap.until));
        (self.until.is_some(), last_gap)
    }

    /// Roughly the bytes that this takes, its own size included.
    pub fn weight(&self) -> usize {
        let optional = [&self.release, &self.change_ref, &self.source_revision];
        let texts = optional
            .into_iter()
            .flatten()
            .chain([&self.site, &self.policy_digest])
            .chain(self.unobserved.iter().map(|gap| &gap.reason));
        size_of::<Self>()
            + self.running.weight()
            + self.unobserved.capacity() * size_of::<Unobserved>()
            + texts.map(|text| allocation(text.len())).sum::<usize>()
    }
}

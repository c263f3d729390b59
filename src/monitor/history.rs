//! What a monitor's runtime has run, as `status.history` stores it.

use jiff::{RoundMode, Timestamp, TimestampRound, ToSpan, Unit};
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
    /// The monitor's change reference when the period began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_ref: Option<String>,
    /// The monitor's sourceRevision when the period began.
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
    /// Why: NoPods, RolloutInProgress, RestartPending, RuntimeStateUnavailable, ControllerAway, or Various.
    pub reason: String,
}

/// The first midnight in UTC after `time`.
///
/// A period that lasts is logged again on each new day. So a log with no later line for it vouches
/// for it only up to then.
pub fn next_midnight(time: Timestamp) -> Timestamp {
    let to_the_day = TimestampRound::new()
        .smallest(Unit::Hour)
        .increment(24)
        .mode(RoundMode::Floor);
    time.round(to_the_day)
        .and_then(|midnight| midnight.checked_add(24.hours()))
        .unwrap_or(Timestamp::MAX)
}

impl Period {
    /// Whether it has not ended, and is not in an unobserved time.
    pub fn is_being_seen(&self) -> bool {
        self.until.is_none() && self.unobserved.iter().all(|gap| gap.until.is_some())
    }

    /// Roughly the bytes that this takes, its own size included.
    pub(super) fn weight(&self) -> usize {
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

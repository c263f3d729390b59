//! What a ThresholdPolicy's status says: whether its spec is in force.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use serde::{Deserialize, Serialize};

use crate::text::clip;

const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PolicyStatus {
    pub observed_generation: Option<i64>,
    /// Of the policy in force, which is an earlier one while this spec is invalid.
    digest: Option<String>,
    conditions: [Condition; 1],
}

impl PolicyStatus {
    /// `mistakes` is why the spec of this `generation` could not be loaded, if it could not.
    pub fn new(
        generation: Option<i64>,
        digest_in_force: Option<String>,
        mistakes: Option<&str>,
        previous: Option<&Self>,
    ) -> Self {
        let (status, reason, message) = match mistakes {
            None => ("True", "InForce", "this policy is in force"),
            Some(mistakes) => ("False", "Invalid", mistakes),
        };
        let last_transition_time = match previous {
            Some(Self {
                conditions: [ready],
                ..
            }) if ready.status == status => ready.last_transition_time.clone(),
            _ => Time(now_to_the_second()),
        };
        Self {
            observed_generation: generation,
            digest: digest_in_force,
            conditions: [Condition {
                type_: "Ready".to_owned(),
                status: status.to_owned(),
                reason: reason.to_owned(),
                message: clip(message, MAX_MESSAGE_CHARS).into_owned(),
                observed_generation: generation,
                last_transition_time,
            }],
        }
    }
}

/// Kubernetes keeps times to the second.
fn now_to_the_second() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

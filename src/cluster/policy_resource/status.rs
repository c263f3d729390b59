//! What a ThresholdPolicy's status says: whether its spec is in force.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use serde::{Deserialize, Serialize};

use crate::cluster::policy_in_force::Refused;
use crate::monitor::RuleId;
use crate::policy::{ApprovalState, Policy};
use crate::text::clip;

const MAX_MESSAGE_CHARS: usize = 2000;

/// Each `None` is written as null, which removes the field in a merge patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PolicyStatus {
    pub observed_generation: Option<i64>,
    // These three are of the policy in force, which is an earlier one while this spec is not.
    digest: Option<String>,
    approvals: Option<Vec<ApprovedBy>>,
    trusted_content: Option<String>,
    conditions: [Condition; 1],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ApprovedBy {
    by: String,
    at: String,
    reason: String,
}

/// Why a spec is not in force.
#[derive(Clone)]
pub(super) struct NotInForce {
    reason: &'static str,
    pub message: String,
}

impl NotInForce {
    pub fn invalid(mistakes: &str) -> Self {
        Self {
            reason: "Invalid",
            message: mistakes.to_owned(),
        }
    }
}

impl From<Refused> for NotInForce {
    fn from(refused: Refused) -> Self {
        let drops_a_recall = refused.0[0].rule == RuleId::RECALL_DROPPED;
        Self {
            reason: if drops_a_recall {
                "RecallDropped"
            } else {
                "Unapproved"
            },
            message: refused.to_string(),
        }
    }
}

impl PolicyStatus {
    /// `problem` is why the spec of this `generation` is not the one `in_force`, if it is not.
    pub fn new(
        generation: Option<i64>,
        in_force: Option<(Arc<Policy>, ApprovalState)>,
        problem: Option<NotInForce>,
        previous: Option<&Self>,
    ) -> Self {
        let (status, reason, message) = match &problem {
            None => ("True", "InForce", "this policy is in force"),
            Some(problem) => ("False", problem.reason, &*problem.message),
        };
        let (policy, state) = in_force.unzip();
        let state = state.unwrap_or_default();
        let approvals = state.approvals.into_iter().map(|approval| ApprovedBy {
            by: approval.by,
            at: approval.at,
            reason: approval.reason,
        });
        let last_transition_time = match previous {
            Some(Self {
                conditions: [ready],
                ..
            }) if ready.status == status => ready.last_transition_time.clone(),
            _ => Time(now_to_the_second()),
        };
        Self {
            observed_generation: generation,
            digest: policy.map(|policy| policy.id().digest.clone()),
            approvals: Some(Vec::from_iter(approvals)).filter(|list| !list.is_empty()),
            trusted_content: state.trusted_content,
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

    pub fn is_ready(&self) -> bool {
        self.conditions[0].status == "True"
    }
}

/// Kubernetes keeps times to the second.
fn now_to_the_second() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

//! What is remembered of approvals from one policy to the next.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::policy::Policy;
use crate::policy::document::Approval;

/// On what authority a policy is in force, and what its successor is held to. The record keeps it with the policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ApprovalState {
    /// Those that counted when it came into force.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Approval>,
    /// Its content, if that was taken unsigned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted_content: Option<String>,
    /// The time of the newest approval that ever was in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub newest_approval: Option<Timestamp>,
    /// The contents that can no longer be taken unsigned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spent_trust: Vec<String>,
}

impl ApprovalState {
    /// What `policy` shows by itself, for whoever takes it to be in force and has no record of it.
    pub fn of(policy: &Policy, now: Timestamp) -> Self {
        let approvers = policy.approvers();
        let mut approvals = Vec::new();
        for (approval, signer) in policy.signers() {
            // A policy that has removed its approvers no longer says whose keys signed that.
            let is_an_approver = |key| approvers.is_none_or(|all| all.lists(&approval.by, key));
            if signer.is_ok_and(is_an_approver) && approval.time() <= Some(now) {
                approvals.push(approval.clone());
            }
        }
        Self {
            newest_approval: approvals.iter().filter_map(Approval::time).max(),
            approvals,
            trusted_content: (!policy.has_its_own_quorum()).then(|| policy.content().to_owned()),
            spent_trust: Vec::new(),
        }
    }
}

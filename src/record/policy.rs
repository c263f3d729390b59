//! The entry for a policy that came into force, and the check of its signatures.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy::{ApprovalState, Policy};
use crate::text::shown;

#[derive(Serialize, Deserialize)]
pub struct PolicyEntry {
    pub version: u32,
    pub policy_name: String,
    pub policy_digest: String,
    /// `None` if it is too large to store.
    pub policy: Option<Value>,
    #[serde(flatten)]
    pub state: ApprovalState,
}

/// Checks the approvals of one record's policies, in order.
#[derive(Default)]
pub struct SignatureCheck {
    /// The last policy, if it has approvers.
    previous: Option<Policy>,
    pub verified: usize,
    /// What is no fault, and an auditor should ask about.
    pub remarks: Vec<String>,
}

impl PolicyEntry {
    /// Whether the line `text` may be one. This spares parsing nearly all the others.
    pub fn may_be_in(text: &str) -> bool {
        text.contains(r#""policy""#) || text.contains(r"\u00")
    }

    /// `None` if only its digest was stored.
    pub fn load(&self) -> Result<Option<Policy>, String> {
        let Some(json) = self.policy.clone() else {
            return Ok(None);
        };
        let policy =
            Policy::from_recorded(json).map_err(|why| format!("its policy is not valid: {why}"))?;
        if policy.id().digest != self.policy_digest {
            return Err("its policy does not have its policy_digest".to_owned());
        }
        Ok(Some(policy))
    }

    fn mentions_approvals(&self) -> bool {
        let spec = self.policy.as_ref().map(|policy| &policy["spec"]);
        !self.state.approvals.is_empty() || spec.is_some_and(|spec| spec.get("approvers").is_some())
    }
}

impl SignatureCheck {
    /// The error says why no server can have written `entry`, whose number is `seq`.
    pub fn add(&mut self, seq: u64, entry: &PolicyEntry) -> Result<(), String> {
        let previous = self.previous.take();
        let policy = if entry.mentions_approvals() {
            Some(entry.load()?.ok_or("it has approvals, and no policy")?)
        } else {
            None
        };
        let mut signed = Vec::new();
        if let Some(policy) = &policy {
            for approval in &entry.state.approvals {
                let key = approval.signer(policy).map_err(|flaw| {
                    format!(
                        "the approval by {} is not genuine: {flaw}",
                        shown(&approval.by)
                    )
                })?;
                signed.push((approval, key));
            }
        }
        self.verified += signed.len();
        let signed = || signed.iter().map(|(approval, key)| (*approval, key));
        let [before, after] = [&previous, &policy].map(|policy| policy.as_ref()?.approvers());

        let mut remark = |text: &str| self.remarks.push(format!("entry {seq}: {text}"));
        if entry.state.trusted_content.is_some() {
            remark("its policy was taken unsigned, by --trust-content");
        } else if after.is_some_and(|approvers| !approvers.has_a_quorum_in(signed())) {
            return Err("too few of its policy's approvers have signed".to_owned());
        } else if before.is_some_and(|approvers| !approvers.has_a_quorum_in(signed())) {
            // The approvers may have changed twice while the record could not be written.
            remark(
                "the approvers of the policy before it did not sign, so a policy between the two is missing, or this one is forged",
            );
        }
        for (approval, key) in signed() {
            let mut approvers = before.into_iter().chain(after);
            if !approvers.any(|approvers| approvers.lists(&approval.by, key)) {
                let name = shown(&approval.by);
                remark(&format!(
                    "neither its policy nor the one before lists the key of {name}, {key}"
                ));
            }
        }
        self.previous = policy;
        Ok(())
    }
}

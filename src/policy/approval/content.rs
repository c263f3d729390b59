//! The part of a policy that an approval covers: all but the approvals, and the recalls that are in force.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::monitor::API_VERSION;
use crate::policy::{POLICY_KIND, Policy};

/// Of the policy as a cluster stores it, which is without labels, so that no tool that adds one voids a signature.
pub(super) fn digest(policy: &Policy) -> String {
    let mut spec = policy.to_json().unwrap_or_default()["spec"].take();
    if let Value::Object(fields) = &mut spec {
        fields.remove("approvals");
        if let Some(Value::Array(mut recalls)) = fields.remove("recalls") {
            recalls.retain(|recall| recall.get("lifted").is_some());
            if !recalls.is_empty() {
                fields.insert("recalls".to_owned(), recalls.into());
            }
        }
    }
    for (index, release) in policy.releases().iter().enumerate() {
        // Without its `recalled`, an entry that approves nothing would approve every version of its model.
        if release.lifted.is_none()
            && release.approves()
            && let Value::Object(fields) = &mut spec["releases"][index]
        {
            fields.remove("recalled");
        }
    }
    let content = json!({
        "apiVersion": API_VERSION,
        "kind": POLICY_KIND,
        "metadata": {"name": policy.id().name},
        "spec": spec,
    });
    format!("sha256:{:x}", Sha256::digest(content.to_string()))
}

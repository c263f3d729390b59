//! How the policy in force in a cluster compares with the one that a command was given.

use super::readings::Inventory;
use super::sought::Sought;
use crate::policy::Policy;
use crate::text::shown;
use crate::unseen::{Cause, Unseen};

/// A recall is not over while a cluster would admit the model again.
pub(super) fn lacking(inventory: &Inventory, sought: &[Sought<'_>]) -> Vec<Unseen> {
    let recalls = sought.iter().filter_map(|subject| subject.recall());
    let recalls = Vec::from_iter(recalls.filter(|recall| recall.lifted.is_none()));
    let policies = match &inventory.policies_in_force {
        Some(Ok(policies)) => policies,
        Some(Err(why)) if !recalls.is_empty() => {
            let why = format!("cannot tell whether the recall is in force: {why}");
            return vec![Cause::Unreadable.of(&inventory.source, why)];
        }
        _ => return Vec::new(),
    };
    let mut unseen = Vec::new();
    for policy in policies {
        for recall in recalls
            .iter()
            .filter(|recall| !policy.covers_all_of(recall))
        {
            let why = format!(
                "the ThresholdPolicy {} that is in force there lacks {}; apply the policy",
                shown(&policy.id().name),
                shown(&recall.name)
            );
            unseen.push(Cause::NotObserved.of(&inventory.source, why));
        }
    }
    unseen
}

/// A server that reads its policy from a file shows only that policy's digest, in the statuses that it writes.
pub(super) fn untold(inventory: &Inventory, given: &Policy) -> Option<String> {
    let Some(Ok(policies)) = &inventory.policies_in_force else {
        return None;
    };
    let statuses = inventory
        .monitors
        .iter()
        .filter_map(|listed| listed.monitor.status());
    let digests = Vec::from_iter(statuses.filter_map(|status| status.policy_digest.as_ref()));
    let is_the_given_one =
        !digests.is_empty() && digests.iter().all(|digest| **digest == given.id().digest);
    (policies.is_empty() && !is_the_given_one).then(|| {
        format!(
            "{} has no ThresholdPolicy in force, and nothing there shows that it follows this policy",
            inventory.source
        )
    })
}

/// Says so, if the cluster is not known to follow the `given` policy.
pub(super) fn difference(inventory: &Inventory, given: &Policy) -> Option<String> {
    let source = &inventory.source;
    match inventory.policies_in_force.as_ref()? {
        Err(why) => Some(format!(
            "cannot tell which policy is in force in {source}: {why}"
        )),
        Ok(policies) => match policies
            .iter()
            .find(|policy| policy.id().digest != given.id().digest)
        {
            Some(other) => Some(format!(
                "{source} has another policy in force than this one: {}, with the digest {}",
                shown(&other.id().name),
                other.id().digest
            )),
            None => untold(inventory, given),
        },
    }
}

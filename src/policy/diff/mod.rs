//! What changed between two policies, in words for a safety officer.
//!
//! The comparison is sound: if the new policy admits an edit that the old one refuses, some change is
//! `loosened` or `unclear`. Only the relief that a tightened policy gives to the monitors that it
//! leaves outside does not count. Where a change could do either, it is not called tightened.
//!
//! Each part of the policy is taken apart without `..`, so that a new field does not compile until it
//! is compared.

mod alert_rate;
mod approvers;
mod change;
mod channels;
mod exceptions;
mod monitors;
mod recalls;
mod releases;
mod rules;
mod sites;
#[cfg(test)]
mod soundness_tests;
mod tables;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use change::{ChangeEffect, PolicyChange};
pub use monitors::{AffectedMonitor, TriedMonitor};

use super::document::PolicySpec;
use super::{Policy, PolicyId};
use crate::manifest::FieldPath;
use change::{Comparison, Scope};

#[derive(Clone, Debug, Serialize)]
pub struct PolicyDiff {
    pub old: PolicyId,
    pub new: PolicyId,
    /// The loosened ones first.
    pub changes: Vec<PolicyChange>,
    /// Those whose broken rules differ, once [`Self::add_monitors`] has been called.
    pub monitors: Vec<AffectedMonitor>,
}

impl PolicyDiff {
    pub fn between(old: &Policy, new: &Policy) -> Self {
        let PolicySpec {
            enforcement,
            channels,
            sites,
            releases,
            recalls: _,
            rules,
            exceptions,
            alert_rate,
            approvers,
            approvals: _,
        } = &old.spec;
        let mut comparison = Comparison {
            old,
            new,
            changes: Vec::new(),
        };

        let mut whole = comparison.at(FieldPath::of(["spec"]), Scope::Everything);
        whole.enforcement("the policy", *enforcement, new.spec.enforcement);
        channels::compare(&mut comparison, channels, &new.spec.channels);
        sites::compare(&mut comparison, sites.as_ref(), new.spec.sites.as_ref());
        // These include the releases with `recalled`.
        recalls::compare(&mut comparison);
        releases::compare(&mut comparison, releases, &new.spec.releases);
        rules::compare(&mut comparison, rules, &new.spec.rules);
        exceptions::compare(&mut comparison, exceptions, &new.spec.exceptions);
        alert_rate::compare(&mut comparison, *alert_rate, new.alert_rate());
        approvers::compare(&mut comparison, approvers.as_ref(), new.approvers());
        let mut metadata = comparison.at(FieldPath::of(["metadata"]), Scope::Nothing);
        metadata.wording("name", "the policy's name", &old.id.name, &new.id.name);

        let mut changes = comparison.changes;
        changes.sort_by_key(|change| change.effect);
        Self {
            old: old.id.clone(),
            new: new.id.clone(),
            changes,
            monitors: Vec::new(),
        }
    }

    /// Whether the new policy may admit an edit that the old one refuses.
    pub fn may_admit_more(&self) -> bool {
        self.changes
            .iter()
            .any(|change| change.effect.may_admit_more())
    }
}

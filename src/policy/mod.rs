//! The threshold policy: its file, its rules, and how strictly they are enforced.

mod advisory;
mod approval;
mod by_image;
mod coverage;
mod custom;
mod decimal;
mod diff;
mod document;
mod dropped;
mod edit;
mod enforcement;
mod gap;
mod index;
mod lint;
mod load;
mod matching;
mod operating_change;
mod overview;
#[cfg(test)]
mod promise_tests;
#[cfg(test)]
pub mod random;
mod request;
mod resource;
mod rules;
mod runtime;
mod spelling;
mod subject;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod validated_rate;
mod validation;
mod wave;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

pub use approval::{ApprovalState, SIGNATURE_NAMESPACE, Succession};
pub use diff::{AffectedMonitor, ChangeEffect, PolicyChange, PolicyDiff, TriedMonitor};
#[cfg(test)]
pub use document::ThresholdPolicy;
pub use document::{AlertRate, Approval, Exception, Range, Recall, Release};
pub use load::{InvalidPolicy, with_document};
pub use matching::{Match, Missing};
pub use request::{Operation, Request, User};
pub use resource::{POLICY_KIND, POLICY_PLURAL, PolicyManifest, policy_resource_definition};
pub use rules::{built_in_rules, check_rule_id};
pub use runtime::{RuntimeFinding, RuntimeRequest};
pub use spelling::KnownVersions;
pub use validated_rate::{Between, ValidatedRate};
pub use wave::Wave;

use crate::monitor::Finding;
use approval::Verified;
use custom::CompiledRule;
use document::PolicySpec;
use edit::Edit;
use index::Index;

/// Which policy gave a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PolicyId {
    pub name: String,
    /// Of the content, whatever its comments, key order and encoding.
    pub digest: String,
}

/// A policy that passed every check of [`Policy::load`].
#[derive(Debug)]
pub struct Policy {
    id: PolicyId,
    /// The JSON that the digest is of.
    document: Box<str>,
    spec: PolicySpec,
    index: Index,
    custom_rules: Vec<CompiledRule>,
    verified: Verified,
}

/// All that a policy has to say of one request.
pub struct Assessment {
    /// Every rule that is broken, each with its final severity.
    pub findings: Vec<Finding>,
    pub advisories: Vec<String>,
}

impl Policy {
    /// For a command that was given no policy, and may have nothing to judge. It admits no monitor.
    pub fn absent() -> Self {
        Self {
            id: PolicyId {
                name: "none".to_owned(),
                digest: String::new(),
            },
            document: Box::default(),
            spec: PolicySpec::default(),
            index: Index::default(),
            custom_rules: Vec::new(),
            verified: Verified::default(),
        }
    }

    pub fn is_absent(&self) -> bool {
        self.id.digest.is_empty()
    }

    pub fn id(&self) -> &PolicyId {
        &self.id
    }

    /// All of it, in a form that loads again with the same digest.
    pub fn to_json(&self) -> Option<Value> {
        serde_json::from_str(&self.document).ok()
    }

    pub fn exceptions(&self) -> &[Exception] {
        &self.spec.exceptions
    }

    /// The time up to which an audit that is made `now` would come out the same.
    pub fn audits_hold_until(&self, now: Timestamp) -> Timestamp {
        if self
            .custom_rules
            .iter()
            .any(CompiledRule::audits_by_the_clock)
        {
            return now;
        }
        let ends = self.spec.exceptions.iter().map(Exception::end);
        ends.filter(|end| *end > now)
            .min()
            .unwrap_or(Timestamp::MAX)
    }

    /// Whether `request` is one that a later recall could not refuse: a stop, a relabelling, or the end of a monitor that
    /// is already recalled.
    pub fn is_harmless(&self, request: Request<'_>) -> bool {
        let edit = Edit::new(self, request);
        edit.is_harmless() || edit.stops_a_recalled_monitor()
    }

    pub fn stops_a_recalled_monitor(&self, request: Request<'_>) -> bool {
        Edit::new(self, request).stops_a_recalled_monitor()
    }

    pub fn assess(&self, request: Request<'_>) -> Assessment {
        let edit = Edit::new(self, request);
        let mut findings = rules::findings(&edit);
        findings.extend(custom::findings(&edit));
        Assessment {
            findings,
            advisories: advisory::advisories(&edit),
        }
    }
}

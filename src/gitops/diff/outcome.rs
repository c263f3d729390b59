//! The result of a comparison, ready for any output format.

use std::collections::BTreeMap;

use serde::Serialize;

use super::summary::EditGroup;
use super::trace::HeadValue;
use super::unread::Unread;
use crate::check::{Checked, PolicyEdit};
use crate::gitops::model::Kind;
use crate::policy::PolicyId;
use crate::schema::vocabulary;
use crate::unseen::{Cause, Unseen};

vocabulary! {
    /// What a change does to an application or an object.
    Change {
        Added = "added",
        Removed = "removed",
        Changed = "changed",
        Unchanged = "unchanged",
        Failed = "failed",
        NotRendered = "not-rendered",
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub tools: BTreeMap<&'static str, String>,
    pub policy: PolicyId,
    /// Whether the policy's file is among the changed files.
    pub policy_changed: bool,
    pub policy_change: Option<PolicyEdit>,
    /// The policies that the webhook would refuse.
    pub policies: Vec<Checked>,
    /// What happens to monitors, with those to which the same happens together.
    pub summary: Vec<EditGroup>,
    pub applications: Vec<AppDiff>,
    #[serde(flatten)]
    pub unread: Unread,
    pub warnings: Vec<String>,
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppDiff {
    pub kind: Kind,
    pub name: String,
    pub namespace: String,
    pub parent: Option<String>,
    /// Given if another application has the same name: the root's file and the names down from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    pub inputs_changed: bool,
    pub status: Change,
    pub reason: Option<String>,
    /// It was not rendered, and `--unjudged` allows that.
    pub unjudged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<String>,
    pub warnings: Vec<String>,
    pub resources: Vec<ResourceDiff>,
    pub values: Vec<HeadValue>,
    pub monitors: Vec<Checked>,
    /// The monitors that it no longer deploys, each judged as a delete.
    pub removed: Vec<Checked>,
    /// The Deployments and ConfigMaps that it edits, and whose monitor is not at the head.
    pub runtimes: Vec<Checked>,
    /// Whether it edits a marked object for which no monitor was found.
    #[serde(skip)]
    pub lacks_a_monitor: bool,
    /// Whether a changed monitor, or an object that one targets, has a field whose value only the cluster knows.
    #[serde(skip)]
    pub has_unjudged_field: bool,
    /// Each way in which Flux will deploy another monitor, runtime or policy than the one that was judged.
    #[serde(skip)]
    pub unseen: Vec<(Cause, String)>,
    /// It, or an application above it, did not render at the base.
    #[serde(skip)]
    pub is_unknown_at_the_base: bool,
}

#[derive(Debug, Serialize)]
pub struct ResourceDiff {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub status: Change,
    /// Unified, with every line escaped.
    pub diff: String,
    /// The fields that differ between two renders of the head.
    pub unstable: Vec<String>,
}

impl AppDiff {
    pub fn verdicts(&self) -> impl Iterator<Item = &Checked> {
        self.monitors
            .iter()
            .chain(&self.removed)
            .chain(&self.runtimes)
    }
}

impl Diff {
    pub fn verdicts(&self) -> impl Iterator<Item = &Checked> {
        self.applications.iter().flat_map(AppDiff::verdicts)
    }

    pub fn denied(&self) -> usize {
        self.verdicts()
            .filter(|checked| !checked.verdict.allowed())
            .count()
    }

    pub fn with_status(&self, status: Change) -> impl Iterator<Item = &AppDiff> {
        self.applications
            .iter()
            .filter(move |app| app.status == status)
    }

    pub fn count(&self, status: Change) -> usize {
        self.with_status(status).count()
    }

    /// Whether there is evidence that the change deploys nothing new, and leaves the policy alone.
    pub fn changes_nothing(&self) -> bool {
        self.count(Change::Unchanged) == self.applications.len()
            && self.warnings.is_empty()
            && self.unseen.is_empty()
            && self.unread.files.is_empty()
            && !self.policy_changed
            && self.policy_change.is_none()
            && self.policies.is_empty()
    }
}

//! What riskgate reports about a monitor: conditions for people, drifts for automation.

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::Field;
use super::finding::Severity;
use super::history::Period;
use super::rule_id::RuleId;
use super::weight::allocation;
use crate::schema::vocabulary;

/// How the runtime compares with the spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Status {
    /// The generation of the spec that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// What should happen next. riskgate never does it itself.
    pub action: Action,
    /// Whether the monitor needs another look: true unless the action is none.
    pub requeue: bool,
    /// Ready, the four versions, and the runtime's health, in that order.
    #[schemars(length(min = 6, max = 6))]
    pub conditions: Vec<Condition>,
    /// Each field whose observed value is not the desired one.
    pub drifts: Vec<Drift>,
    /// The sourceRevision of the last spec that was Ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_applied_source_revision: Option<String>,
    /// What the stored monitor breaks under today's policy. Only the controller writes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policy_findings: Vec<PolicyFinding>,
    /// The digest of the policy that gave policyFindings. Only the controller writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_digest: Option<String>,
    /// What the runtime has run, from the oldest of the last 16 periods. Only the controller writes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Period>,
    /// How many older periods history no longer holds. The record has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_periods: Option<i64>,
    /// What the pods were last seen to have read from the ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loaded: Option<Box<Loaded>>,
}

/// What the pods of a Deployment read from a ConfigMap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Loaded {
    pub deployment: String,
    pub config_map: String,
    /// Of the values in the ConfigMap that are compared.
    pub digest: String,
    /// Each pod that had started by this time, in RFC 3339 form, read those values.
    #[schemars(with = "String")]
    pub started_by: Timestamp,
    /// The fields whose keys the container that scores read. If it stops reading one, the runtime is Unknown.
    #[serde(default)]
    pub fields: Vec<Field>,
}

impl Status {
    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.kind == kind)
    }

    /// The status and reason of the Ready condition.
    pub fn ready(&self) -> (ConditionStatus, Reason) {
        let unknown = (ConditionStatus::Unknown, Reason::RuntimeStateUnavailable);
        self.condition(ConditionType::Ready)
            .map_or(unknown, |ready| (ready.status, ready.reason))
    }

    /// The findings that the policy denies, and does not merely warn of or make an exception for.
    /// One that version 0.1.0 wrote has no severity, and counts.
    pub fn errors(&self) -> impl Iterator<Item = &PolicyFinding> {
        self.policy_findings.iter().filter(|finding| {
            finding
                .severity
                .is_none_or(|severity| severity == Severity::Error)
        })
    }

    /// Roughly the bytes that this holds on the heap.
    pub(super) fn weight(&self) -> usize {
        let mut sizes = vec![
            self.conditions.capacity() * size_of::<Condition>(),
            self.policy_digest.as_ref().map_or(0, String::len),
            self.drifts.capacity() * size_of::<Drift>(),
            self.policy_findings.capacity() * size_of::<PolicyFinding>(),
        ];
        sizes.extend(self.history.iter().map(Period::weight));
        sizes.extend(
            self.conditions
                .iter()
                .map(|condition| condition.message.len()),
        );
        sizes.extend(
            self.drifts
                .iter()
                .flat_map(|drift| [drift.desired.len(), drift.observed.len()]),
        );
        sizes.extend(
            self.policy_findings
                .iter()
                .map(|finding| finding.message.len()),
        );
        sizes.extend(self.last_applied_source_revision.as_ref().map(String::len));
        sizes.extend(self.loaded.as_ref().map(|loaded| {
            size_of::<Loaded>()
                + loaded.deployment.len()
                + loaded.config_map.len()
                + loaded.digest.len()
                + loaded.fields.len()
        }));
        sizes.into_iter().map(allocation).sum()
    }
}

/// One aspect of the runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: ConditionType,
    pub status: ConditionStatus,
    pub reason: Reason,
    /// The reason, in words.
    pub message: Cow<'static, str>,
    /// The generation of the spec that this condition describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When the status of this condition last changed, in RFC 3339 form.
    #[schemars(with = "String")]
    pub last_transition_time: Timestamp,
}

/// A field on which the runtime differs from the spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Drift {
    pub field: Field,
    /// The value in the spec.
    pub desired: String,
    /// The value that the runtime reports.
    pub observed: String,
    /// What would remove this drift.
    pub action: Action,
}

/// A rule that the stored monitor breaks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct PolicyFinding {
    pub rule: RuleId,
    /// An error, unless the policy only warns of it or an exception covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// What is wrong, and what would be accepted.
    pub message: String,
}

vocabulary! {
    /// The aspect that a condition describes.
    ConditionType {
        Ready = "Ready",
        ModelVersionApplied = "ModelVersionApplied",
        ImageTagApplied = "ImageTagApplied",
        PolicyVersionApplied = "PolicyVersionApplied",
        PreprocessingVersionApplied = "PreprocessingVersionApplied",
        RuntimeHealthy = "RuntimeHealthy",
    }
}

vocabulary! {
    /// Whether the condition holds. What was not observed is Unknown.
    ConditionStatus {
        True = "True",
        False = "False",
        Unknown = "Unknown",
    }
}

vocabulary! {
    /// Why the condition has its status.
    Reason {
        InSync = "InSync",
        Applied = "Applied",
        Healthy = "Healthy",
        WorkloadAvailable = "WorkloadAvailable",
        Recalled = "Recalled",
        RuntimeDrift = "RuntimeDrift",
        ScaledToZero = "ScaledToZero",
        RuntimeUnhealthy = "RuntimeUnhealthy",
        HealthCheckFailed = "HealthCheckFailed",
        RolloutStalled = "RolloutStalled",
        RolloutInProgress = "RolloutInProgress",
        RestartPending = "RestartPending",
        NotReported = "NotReported",
        RuntimeStateUnavailable = "RuntimeStateUnavailable",
    }
}

impl Reason {
    /// A reason means the same in every condition that gives it.
    pub fn status(self) -> ConditionStatus {
        match self {
            Self::InSync | Self::Applied | Self::Healthy | Self::WorkloadAvailable => {
                ConditionStatus::True
            }
            Self::NotReported | Self::RuntimeStateUnavailable => ConditionStatus::Unknown,
            Self::Recalled
            | Self::RuntimeDrift
            | Self::ScaledToZero
            | Self::RuntimeUnhealthy
            | Self::HealthCheckFailed
            | Self::RolloutStalled
            | Self::RolloutInProgress
            | Self::RestartPending => ConditionStatus::False,
        }
    }
}

vocabulary! {
    /// A next step. Of those that remove a drift, the one listed first goes first.
    Action {
        RolloutRuntime = "rollout-runtime",
        RolloutModel = "rollout-model",
        ApplyPolicy = "apply-policy",
        UpdateConfig = "update-config",
        ScaleRuntime = "scale-runtime",
        RestartRuntime = "restart-runtime",
        InvestigateRuntime = "investigate-runtime",
        WaitForRollout = "wait-for-rollout",
        RetryObservation = "retry-observation",
        None = "none",
    }
}

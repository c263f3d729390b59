//! What is kept of each decision: as audit annotations in the reply, and as a line of the log.

use std::borrow::Cow;

use serde::ser::Error;
use serde::{Serialize, Serializer};

use super::review::{AdmissionRequest, Verb};
use crate::monitor::{CHANGE_REF, Field, Finding, Monitor, ObjectKey, RuleId, Values};
use crate::policy::PolicyId;
use crate::text::clipped_and_escaped;
use crate::verdict::Verdict;

/// Of the log's `decision` lines. It rises only if a field changes its meaning.
const RECORD_VERSION: u32 = 1;
/// The most of a name or a reference that is recorded.
const MAX_RECORDED_CHARS: usize = 512;

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Record<'a> {
    policy_name: &'a str,
    policy_digest: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exceptions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_ref: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicted_ready: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicted_action: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    site: Option<Cow<'a, str>>,
    #[serde(
        skip_serializing_if = "Clinical::is_empty",
        serialize_with = "as_json_text"
    )]
    old: Clinical<'a>,
    #[serde(
        skip_serializing_if = "Clinical::is_empty",
        serialize_with = "as_json_text"
    )]
    new: Clinical<'a>,
}

/// The fields of a spec that decide which patients are flagged. It is empty if there is no monitor.
#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Clinical<'a> {
    channel: Option<Cow<'a, str>>,
    model_version: Option<Cow<'a, str>>,
    image_tag: Option<Cow<'a, str>>,
    preprocessing_version: Option<Cow<'a, str>>,
    policy_version: Option<Cow<'a, str>>,
    high_risk_threshold: Option<f64>,
    replicas: Option<i64>,
}

impl<'a> Clinical<'a> {
    fn of(spec: &'a Values) -> Self {
        Self {
            channel: spec.channel().map(recorded),
            model_version: spec.model().map(recorded),
            image_tag: spec.image().map(recorded),
            preprocessing_version: spec.get(Field::DesiredPreprocessingVersion).map(recorded),
            policy_version: spec.get(Field::DesiredPolicyVersion).map(recorded),
            high_risk_threshold: spec.threshold(),
            replicas: spec.replicas(),
        }
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// An audit annotation can only be a string.
fn as_json_text<S: Serializer>(fields: &Clinical<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&serde_json::to_string(fields).map_err(S::Error::custom)?)
}

impl<'a> Record<'a> {
    pub fn new(
        verdict: &Verdict,
        policy: &'a PolicyId,
        old: Option<&'a Monitor>,
        new: Option<&'a Monitor>,
    ) -> Self {
        let monitor = new.or(old);
        let (old, new) = (old.map(Monitor::desired), new.map(Monitor::desired));
        let rules: Vec<_> = verdict.rules().into_iter().map(RuleId::as_str).collect();
        let mut exceptions: Vec<_> = verdict
            .findings
            .iter()
            .filter_map(Finding::exception)
            .collect();
        exceptions.sort_unstable();
        exceptions.dedup();
        let prediction = verdict.prediction.as_ref();
        Self {
            policy_name: &policy.name,
            policy_digest: &policy.digest,
            rules: joined(&rules, ","),
            exceptions: joined(&exceptions, "; "),
            change_ref: monitor
                .and_then(|monitor| monitor.annotation(CHANGE_REF))
                .map(recorded),
            predicted_ready: prediction.map(|status| status.ready().0.name()),
            predicted_action: prediction.map(|status| status.action.name()),
            site: new.or(old).and_then(|spec| spec.site()).map(recorded),
            old: old.map(Clinical::of).unwrap_or_default(),
            new: new.map(Clinical::of).unwrap_or_default(),
        }
    }

    pub fn log(&self, request: &AdmissionRequest<'_>, subject: &ObjectKey, allowed: bool) {
        tracing::info!(
            uid = &*recorded(&request.uid),
            user = &*recorded(request.user_name()),
            operation = request.operation.map(Verb::name),
            object = &*recorded(&subject.to_string()),
            dry_run = request.dry_run.unwrap_or(false),
            allowed,
            policy_name = self.policy_name,
            policy_digest = self.policy_digest,
            rules = self.rules,
            exceptions = self.exceptions,
            change_ref = self.change_ref.as_deref(),
            predicted_ready = self.predicted_ready,
            predicted_action = self.predicted_action,
            version = RECORD_VERSION,
            site = self.site.as_deref(),
            old_channel = self.old.channel.as_deref(),
            old_model_version = self.old.model_version.as_deref(),
            old_image_tag = self.old.image_tag.as_deref(),
            old_preprocessing_version = self.old.preprocessing_version.as_deref(),
            old_policy_version = self.old.policy_version.as_deref(),
            old_threshold = self.old.high_risk_threshold,
            old_replicas = self.old.replicas,
            new_channel = self.new.channel.as_deref(),
            new_model_version = self.new.model_version.as_deref(),
            new_image_tag = self.new.image_tag.as_deref(),
            new_preprocessing_version = self.new.preprocessing_version.as_deref(),
            new_policy_version = self.new.policy_version.as_deref(),
            new_threshold = self.new.high_risk_threshold,
            new_replicas = self.new.replicas,
            "decision"
        );
    }
}

fn joined(items: &[&str], separator: &str) -> Option<String> {
    (!items.is_empty()).then(|| items.join(separator))
}

/// A request's text, short and safe enough for a log.
pub(super) fn recorded(text: &str) -> Cow<'_, str> {
    clipped_and_escaped(text, MAX_RECORDED_CHARS)
}

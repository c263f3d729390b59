//! What is kept of each decision: as audit annotations in the reply, and as a line of the log.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::review::AdmissionRequest;
use crate::monitor::{CHANGE_REF, Field, Finding, Monitor, RuleId, Values};
use crate::policy::PolicyId;
use crate::record::{Answer, Decision, VERSION};
use crate::text::recorded;
use crate::verdict::Verdict;

pub(super) fn answer_to(request: &AdmissionRequest<'_>, object: &str, allowed: bool) -> Answer {
    Answer {
        uid: recorded(&request.uid).into_owned(),
        user: recorded(request.user_name()).into_owned(),
        operation: request.operation.map(|verb| verb.name().to_owned()),
        object: recorded(object).into_owned(),
        dry_run: request.dry_run.unwrap_or(false),
        allowed,
    }
}

pub(super) fn decision(
    answer: Answer,
    verdict: &Verdict,
    policy: &PolicyId,
    old: Option<&Monitor>,
    new: Option<&Monitor>,
) -> Decision {
    let monitor = new.or(old);
    let text = |text: &str| recorded(text).into_owned();
    let rules: Vec<_> = verdict.rules().into_iter().map(RuleId::as_str).collect();
    let mut exceptions: Vec<_> = verdict
        .findings
        .iter()
        .filter_map(Finding::exception)
        .collect();
    exceptions.sort_unstable();
    exceptions.dedup();
    let prediction = verdict.prediction.as_ref();
    Decision {
        answer,
        policy_name: policy.name.clone(),
        policy_digest: policy.digest.clone(),
        rules: joined(&rules, ","),
        exceptions: joined(&exceptions, "; "),
        change_ref: monitor
            .and_then(|monitor| monitor.annotation(CHANGE_REF))
            .map(text),
        predicted_ready: prediction.map(|status| status.ready().0.name().to_owned()),
        predicted_action: prediction.map(|status| status.action.name().to_owned()),
        version: VERSION,
        site: monitor
            .and_then(|monitor| monitor.desired().site())
            .map(text),
        old: old.map(recorded_values).unwrap_or_default(),
        new: new.map(recorded_values).unwrap_or_default(),
    }
}

fn recorded_values(monitor: &Monitor) -> Values {
    monitor.desired().with(Field::SiteId, None).clipped()
}

/// A decision as the API server's audit log gets it, in which each value can only be a string.
pub(super) struct AuditAnnotations<'a>(pub &'a Decision);

impl Serialize for AuditAnnotations<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(decision) = self;
        let (old, new) = (as_json_text(&decision.old), as_json_text(&decision.new));
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in [
            ("policy-name", Some(&decision.policy_name)),
            ("policy-digest", Some(&decision.policy_digest)),
            ("rules", decision.rules.as_ref()),
            ("exceptions", decision.exceptions.as_ref()),
            ("change-ref", decision.change_ref.as_ref()),
            ("predicted-ready", decision.predicted_ready.as_ref()),
            ("predicted-action", decision.predicted_action.as_ref()),
            ("site", decision.site.as_ref()),
            ("old", old.as_ref()),
            ("new", new.as_ref()),
        ] {
            if let Some(value) = value {
                map.serialize_entry(key, value)?;
            }
        }
        map.end()
    }
}

/// `None` if there is no monitor.
fn as_json_text(values: &Values) -> Option<String> {
    if *values == Values::default() {
        return None;
    }
    let recorded = Field::RECORDED
        .iter()
        .map(|&field| (field.names().key, field));
    let fields = [("channel", Field::RolloutChannel)]
        .into_iter()
        .chain(recorded)
        .chain([("replicas", Field::DesiredReplicas)]);
    let mut json = Vec::with_capacity(256);
    serde_json::Serializer::new(&mut json)
        .collect_map(fields.map(|(key, field)| (key, values.scalar(field))))
        .expect("values are JSON");
    Some(String::from_utf8(json).expect("JSON is UTF-8"))
}

pub(super) fn joined(items: &[&str], separator: &str) -> Option<String> {
    (!items.is_empty()).then(|| items.join(separator))
}

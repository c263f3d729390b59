//! What an observation leaves open about one monitor.

use crate::monitor::{Field, Observation, Runtime, Unavailable, Values, VersionUrl};
use crate::policy::Policy;
use crate::reconcile::{describe_unreported, unreported};
use crate::text::{quoted, shown};

/// Each is the reason for which riskgate cannot tell, or `None` if it can.
#[derive(Clone, Debug, Default)]
pub struct OpenQuestions {
    /// Whether the runtime breaks a rule.
    pub rules: Option<String>,
    /// Whether it differs from the monitor.
    pub drift: Option<String>,
}

impl OpenQuestions {
    /// `doubt` says why some pod may be running something else than was observed.
    pub fn new(
        desired: &Values,
        observation: &Observation,
        doubt: Option<String>,
        policy: &Policy,
    ) -> Self {
        // Where all was read and nothing is stated, only a recall is left in doubt: no value, no range to break.
        let has_recalls = !policy.recalls().is_empty();
        let runtime = match observation {
            Ok(runtime) => runtime,
            Err(why) => {
                let rules = (has_recalls || !why.is_absence()).then(|| why.to_string());
                return Self {
                    rules,
                    drift: Some(why.to_string()),
                };
            }
        };
        let lacks_a_source =
            runtime.unreadable.is_some() || runtime.version_url == VersionUrl::Skipped;
        let rules = doubt.clone().filter(|_| has_recalls || lacks_a_source);
        let rules = rules.or_else(|| runtime.pods.failure.clone().filter(|_| has_recalls));
        Self {
            rules: rules.or_else(|| unjudged_value(runtime, policy).filter(|_| runtime.has_pods)),
            drift: doubt.or_else(|| unstated_value(desired, &runtime.values)),
        }
    }

    /// For a monitor with no observation. It may still have been compared with what the same input `deploys`.
    pub(super) fn unobserved(desired: &Values, deploys: Option<Values>) -> Self {
        let drift = match deploys {
            Some(values) => unstated_value(desired, &values),
            None => Some(Unavailable::NoSource.to_string()),
        };
        Self { rules: None, drift }
    }
}

fn unjudged_value(runtime: &Runtime, policy: &Policy) -> Option<String> {
    if let Some(text) = runtime.values.unreadable_threshold() {
        return Some(format!(
            "the runtime's threshold {} is no number",
            quoted(text)
        ));
    }
    let (recall, missing) = runtime
        .running()
        .filter(|statement| !statement.is_sidecar)
        .find_map(|statement| policy.undecided_recall(&statement.values))?;
    Some(format!(
        "the runtime does not state its {missing}, so {} may cover it",
        shown(&recall.name)
    ))
}

fn unstated_value(desired: &Values, stated: &Values) -> Option<String> {
    let versions = unreported(desired, stated);
    if !versions.is_empty() {
        return Some(describe_unreported(&versions));
    }
    let has_threshold = stated.get(Field::HighRiskThreshold).is_some();
    (!has_threshold).then(|| "the runtime does not state its threshold".to_owned())
}

//! `POST /validate/policy`: the verdict on a write or a delete of a ThresholdPolicy, and what it would change.

use std::sync::Arc;

use jiff::Timestamp;

use super::admission::Admission;
use super::metrics::Decision;
use super::policy_preview::Preview;
use super::record::answer_to;
use super::reply::Reply;
use super::review::{AdmissionRequest, Verb};
use crate::monitor::{Finding, RuleId};
use crate::policy::{Policy, PolicyManifest, Succession};
use crate::record::Entry;
use crate::text::{clip, shown};
use crate::verdict::warnings;

/// Leaves room in a warning for a whole line of the preview.
const MAX_NAME_CHARS: usize = 50;

/// Why a request is refused.
struct Refusal {
    /// It continues "the policy NAME".
    heading: &'static str,
    problems: Vec<String>,
}

impl Refusal {
    fn invalid(problem: String) -> Self {
        Self {
            heading: "is not valid",
            problems: vec![problem],
        }
    }
}

impl From<Vec<Finding>> for Refusal {
    fn from(findings: Vec<Finding>) -> Self {
        let heading = match &findings[0].rule {
            rule if *rule == RuleId::RECALL_DROPPED => "would drop a recall",
            rule if *rule == RuleId::POLICY_UNAPPROVED => "is not approved",
            _ => "is not valid",
        };
        Self {
            heading,
            problems: findings.iter().map(ToString::to_string).collect(),
        }
    }
}

pub(super) fn decide(
    admission: &Admission,
    request: &mut AdmissionRequest<'_>,
    now: Timestamp,
) -> Reply {
    let (old, new) = request.take_objects();
    let stored = old.as_ref().map(PolicyManifest::of);
    let submitted = new.map(|new| PolicyManifest::submitted(&new, old.as_ref()));
    let name = submitted
        .as_ref()
        .or(stored.as_ref())
        .map_or("", PolicyManifest::name);

    let outcome = if let Some(error) = &request.parse_error {
        Err(Refusal::invalid(format!(
            "the policy cannot be read: {}",
            shown(&error.to_string())
        )))
    } else if request.operation == Some(Verb::Delete) && stored.is_some() {
        judge_delete(admission, name).map(|()| None)
    } else if let Some(submitted) = &submitted {
        judge_write(admission, submitted, stored.as_ref(), now).map(Some)
    } else {
        Err(Refusal::invalid(
            "the policy is missing from the request".to_owned(),
        ))
    };
    let written = outcome.as_ref().ok().and_then(Option::as_ref);
    let entry = Entry::PolicyDecision {
        answer: answer_to(request, name, outcome.is_ok()),
        policy_digest: written.map(|policy| policy.id().digest.clone()),
    };
    let reply = match (outcome, &submitted) {
        (Ok(Some(policy)), Some(manifest)) => {
            let lines = preview(admission, manifest, policy, now);
            Reply::admit(Decision::Allowed)
                .with_warnings(warnings::about(&clip(name, MAX_NAME_CHARS), &lines))
        }
        (Ok(_), _) => Reply::admit(Decision::Allowed),
        (Err(Refusal { heading, problems }), _) => {
            Reply::refuse(&format!("the policy {} {heading}", shown(name)), &problems)
        }
    };
    reply.with_entry(entry)
}

fn judge_delete(admission: &Admission, name: &str) -> Result<(), Refusal> {
    if admission.policy.resource() != Some(name) {
        return Ok(());
    }
    let problem = "it is the policy in force, and its recalls would go with it; apply a new version \
                   over it, or uninstall riskgate first";
    Err(Refusal {
        heading: "cannot be deleted",
        problems: vec![problem.to_owned()],
    })
}

fn judge_write(
    admission: &Admission,
    submitted: &PolicyManifest,
    stored: Option<&PolicyManifest>,
    now: Timestamp,
) -> Result<Arc<Policy>, Refusal> {
    let new = Arc::new(submitted.validate()?);
    let stored = stored.and_then(|stored| stored.load().ok());
    if admission.policy.resource() == Some(submitted.name()) {
        // The stored one is current even where this replica is not, unless it got past the webhook.
        let taken = admission.policy.would_take(stored, new.clone(), now);
        taken.map_err(|refused| refused.0)?;
    } else {
        Succession::after(stored.as_ref(), now).judge(&new)?;
    }
    Ok(new)
}

/// What would follow from putting `new` in force, from the most important.
fn preview(
    admission: &Admission,
    manifest: &PolicyManifest,
    new: Arc<Policy>,
    now: Timestamp,
) -> Vec<String> {
    let mut lines = Vec::new();
    match admission.policy.resource() {
        Some(followed) if followed == manifest.name() => {}
        Some(followed) => lines.push(format!(
            "this is not in force, as riskgate follows the ThresholdPolicy {followed}"
        )),
        None => {
            lines.push("this is not in force, as riskgate takes its policy from a file".to_owned())
        }
    }
    let preview = Preview {
        in_force: admission.policy.get().clone(),
        new,
        source: manifest.source(),
        cache: admission.cache.clone(),
        now,
    };
    [lines, preview.lines()].concat()
}

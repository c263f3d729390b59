//! `POST /validate/policy`: refuses an invalid ThresholdPolicy, and previews a valid one.

use jiff::Timestamp;

use super::admission::Admission;
use super::metrics::Decision;
use super::policy_preview;
use super::record::answer_to;
use super::reply::Reply;
use super::review::AdmissionRequest;
use crate::policy::{InvalidPolicy, Policy, PolicyManifest};
use crate::record::Entry;
use crate::text::{clip, shown};
use crate::verdict::warnings;

/// Leaves room in a warning for a whole line of the preview.
const MAX_NAME_CHARS: usize = 50;

pub(super) fn decide(
    admission: &Admission,
    request: &mut AdmissionRequest<'_>,
    now: Timestamp,
) -> Reply {
    let (_, object) = request.take_objects();
    let manifest = object.as_ref().map(PolicyManifest::of);
    let name = manifest.as_ref().map_or("", PolicyManifest::name);
    let loaded = load(request, manifest.as_ref());

    let entry = Entry::PolicyDecision {
        answer: answer_to(request, name, loaded.is_ok()),
        policy_digest: loaded
            .as_ref()
            .ok()
            .map(|(_, policy)| policy.id().digest.clone()),
    };
    let reply = match loaded {
        Ok((manifest, policy)) => {
            let lines = preview(admission, manifest, &policy, now);
            Reply::admit(Decision::Allowed)
                .with_warnings(warnings::about(&clip(name, MAX_NAME_CHARS), &lines))
        }
        Err(mistakes) => Reply::invalid(
            &format!("the policy {} is not valid", shown(name)),
            &mistakes,
        ),
    };
    reply.with_entry(entry)
}

/// The submitted policy, or each of its mistakes.
fn load<'a>(
    request: &AdmissionRequest<'_>,
    manifest: Option<&'a PolicyManifest>,
) -> Result<(&'a PolicyManifest, Policy), Vec<String>> {
    if let Some(error) = &request.parse_error {
        return Err(vec![format!(
            "the policy cannot be read: {}",
            shown(&error.to_string())
        )]);
    }
    let Some(manifest) = manifest else {
        return Err(vec!["the policy is missing from the request".to_owned()]);
    };
    match manifest.load() {
        Ok(policy) => Ok((manifest, policy)),
        Err(InvalidPolicy(mistakes)) => Err(mistakes
            .into_iter()
            .map(|mistake| mistake.message)
            .collect()),
    }
}

/// What would follow from putting `new` in force, from the most important.
fn preview(
    admission: &Admission,
    manifest: &PolicyManifest,
    new: &Policy,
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
    let in_force = admission.policy.get();
    let old = in_force.as_deref();
    match old {
        Some(old) => lines.extend(policy_preview::loosened(
            old,
            new,
            admission.cache.as_deref(),
            now,
        )),
        None => lines.push("no policy is in force, so there is none to compare it with".to_owned()),
    }
    lines.extend(policy_preview::newly_broken(
        old,
        new,
        admission.cache.as_deref(),
        now,
    ));
    match new.lint(&manifest.source(), now) {
        Ok(lints) => lines.extend(lints.into_iter().map(|lint| lint.message)),
        Err(error) => lines.push(format!("it could not be linted: {}", error.message)),
    }
    lines
}

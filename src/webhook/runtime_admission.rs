//! `POST /validate/runtime`: the verdict on an edit to a Deployment or ConfigMap that is marked, or that a monitor targets.
//!
//! Everything else in a cluster needs such objects too. So only a clinical edit to a marked one is refused when it
//! cannot be judged, and any other object is neither judged nor logged.

use jiff::Timestamp;

use super::admission::Admission;
use super::metrics::Decision;
use super::record::{answer_to, joined};
use super::reply::Reply;
use super::review::{AdmissionRequest, Verb};
use super::runtime_submission::{Submission, Surroundings, Unknown};
use super::unjudged::refuse_unjudged;
use crate::monitor::ObjectKey;
use crate::record::Entry;
use crate::text::recorded;
use crate::text::shown;
use crate::verdict::{Verdict, judge_runtime_edit, warnings};

/// Who deletes the contents of a namespace. A refusal would only leave that in Terminating.
const NAMESPACE_CONTROLLERS: [&str; 2] = [
    "system:serviceaccount:kube-system:namespace-controller",
    "system:kube-controller-manager",
];

pub(super) fn decide(
    admission: &Admission,
    request: &mut AdmissionRequest<'_>,
    now: Timestamp,
) -> Reply {
    if request.operation == Some(Verb::Delete)
        && NAMESPACE_CONTROLLERS.contains(&request.user_name())
    {
        return Reply::admit(Decision::Skipped);
    }
    let cache = admission.cache.as_deref();
    let submission = match Submission::read(request, cache) {
        Ok(submission) => submission,
        Err((key, why)) if request.may_write_a_marked_object() => {
            return refuse_unjudged(
                request,
                &key,
                &format!("riskgate cannot judge this edit, as {why}"),
            );
        }
        Err((key, why)) => return not_judged(&key, &why),
    };
    let key = &submission.key;
    let (surroundings, blind_spot) = match submission.surroundings(cache) {
        Ok(surroundings) => (surroundings, None),
        Err(why) => (Surroundings::default(), Some(why)),
    };
    let edits = submission.edits(&surroundings);
    if edits.is_empty() {
        return blind_spot.map_or(Reply::admit(Decision::Skipped), |why| not_judged(key, &why));
    }

    let needs_a_current_policy = edits
        .iter()
        .any(|edit| edit.is_marked() && edit.is_clinical());
    let in_force = admission.policy.get();
    let policy = match in_force.as_deref() {
        None if needs_a_current_policy => {
            return refuse_unjudged(request, key, &admission.no_policy());
        }
        None => return not_judged(key, &Unknown::NoPolicy),
        Some(_) if needs_a_current_policy && admission.policy.is_stale() => {
            return refuse_unjudged(request, key, &admission.stale_policy());
        }
        Some(policy) => policy,
    };
    let judge = |edit| judge_runtime_edit(edit, policy, now);
    let verdicts = Vec::from_iter(edits.into_iter().map(judge));
    for verdict in &verdicts {
        admission.metrics.count_findings(&verdict.findings);
    }
    answer(request, &submission, &surroundings, &verdicts, blind_spot)
}

fn answer(
    request: &AdmissionRequest<'_>,
    submission: &Submission,
    surroundings: &Surroundings,
    verdicts: &[Verdict],
    blind_spot: Option<Unknown>,
) -> Reply {
    let object = submission.key.to_string();
    let alone = blind_spot.map(|why| format!("riskgate judged this object alone, as {why}"));
    let mut warnings = warnings::about(&object, alone.as_slice());
    let mut errors = Vec::new();
    let mut rules = Vec::new();
    for verdict in verdicts {
        errors.extend(
            verdict
                .errors()
                .map(|error| format!("{}: {error}", verdict.subject)),
        );
        warnings.extend(verdict.warnings());
        rules.extend(verdict.rules().into_iter().map(|rule| rule.as_str()));
    }
    rules.sort_unstable();
    rules.dedup();
    let entry = Entry::RuntimeDecision {
        answer: answer_to(request, &object, errors.is_empty()),
        kind: submission.kind.name().to_owned(),
        monitors: recorded(&surroundings.monitor_names().join(",")).into_owned(),
        rules: joined(&rules, ","),
    };
    let reply = if errors.is_empty() {
        Reply::admit(Decision::Allowed)
    } else {
        let heading = format!(
            "{} {} would break the policy",
            submission.object_kind(),
            shown(&submission.key.name)
        );
        Reply::refuse(&heading, &errors)
    };
    let warnings = warnings::fit_in_total(&object, warnings);
    reply.with_warnings(warnings).with_entry(entry)
}

fn not_judged(key: &ObjectKey, why: &Unknown) -> Reply {
    // Whoever left a namespace out does not want each of its teams to be told so.
    if why.is_outside_the_watch() {
        return Reply::admit(Decision::Skipped);
    }
    let warning = format!("riskgate did not judge this edit, as {why}");
    Reply::admit(Decision::Errored).with_warnings(warnings::about(&key.to_string(), &[warning]))
}

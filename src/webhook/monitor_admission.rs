//! `POST /validate`: the verdict on a write or a delete of a RiskMonitor, and its record.

use jiff::Timestamp;

use super::admission::Admission;
use super::record::{self, answer_to};
use super::reply::Reply;
use super::review::{AdmissionRequest, Verb};
use super::unjudged::refuse_unjudged;
use crate::manifest::FieldPath;
use crate::monitor::{ANNOTATION_PREFIX, Finding, Monitor, RuleId};
use crate::policy::{Operation, Policy, Request};
use crate::record::Entry;
use crate::schema::Violation;
use crate::text::shown;
use crate::verdict::{Effect, Verdict, judge};

pub(super) fn decide(
    admission: &Admission,
    request: &mut AdmissionRequest<'_>,
    now: Timestamp,
) -> Reply {
    let (old, new) = request.take_monitors();
    // A delete has only an old object, and a deletecollection does not even name it.
    let subject = match new.as_ref().or(old.as_ref()) {
        Some(monitor) if !monitor.name().is_empty() => monitor.key(),
        _ => request.key_named(None),
    };
    let in_force = admission.policy.get();
    let Some(policy) = in_force.as_deref() else {
        return refuse_unjudged(request, &subject, &admission.no_policy());
    };
    let verdict = match operation(request, old.as_ref(), new.as_ref()) {
        Ok(operation) => {
            let asked = Request {
                operation,
                user: request.user_info.as_ref(),
                now,
            };
            if admission.policy.is_stale() && !policy.is_harmless(asked) {
                return refuse_unjudged(request, &subject, &admission.stale_policy());
            }
            judge_discreetly(admission, asked, policy)
        }
        Err(problem) => refusal(problem),
    };
    admission.metrics.count_findings(&verdict.findings);

    let answer = answer_to(request, &subject.to_string(), verdict.allowed());
    if let (Some(authors), Some(new)) = (&admission.authors, &new)
        && answer.allowed
        && !answer.dry_run
        && old
            .as_ref()
            .is_none_or(|old| old.desired() != new.desired())
    {
        authors.admit(new, &answer.user);
    }
    let record = record::decision(answer, &verdict, policy.id(), old.as_ref(), new.as_ref());

    let errors: Vec<_> = verdict.errors().collect();
    Reply::decide(&subject.name, &errors)
        .with_warnings(verdict.warnings())
        .with_entry(Entry::Decision(Box::new(record)))
}

/// Any pod can reach this port, and name any Deployment. So only a site's runtime is quoted in a reply.
fn judge_discreetly(admission: &Admission, request: Request<'_>, policy: &Policy) -> Verdict {
    let monitors = match request.operation {
        Operation::Delete(_) => [None, None],
        write => [Some(write.monitor()), write.old()],
    };
    let mut targets = monitors.into_iter().flatten().map(Monitor::target);
    let cache = admission.cache.as_deref();
    let Some(private) =
        cache.and_then(|cache| targets.find(|target| cache.is_another_teams(target)))
    else {
        let observer = admission.observer.as_deref().map(|observer| observer as _);
        return judge(request, policy, observer);
    };
    let mut verdict = judge(request, policy, None);
    verdict.effects.push(Effect::Advisory(format!(
        "there is no prediction, as the Deployment {} states no value in a {ANNOTATION_PREFIX} annotation, and no \
         stored monitor targets it",
        shown(private.workload)
    )));
    verdict
}

/// What the request asks for, or why its object cannot be judged.
fn operation<'a>(
    request: &AdmissionRequest<'_>,
    old: Option<&'a Monitor>,
    new: Option<&'a Monitor>,
) -> Result<Operation<'a>, String> {
    if let Some(error) = &request.parse_error {
        return Err(format!("cannot be read: {}", shown(&error.to_string())));
    }
    let verb = request.operation.ok_or("comes with no request.operation")?;
    if verb == Verb::Delete {
        return Ok(Operation::Delete(
            old.ok_or("is a delete that comes with no oldObject")?,
        ));
    }
    let new = new.ok_or("is missing from the request")?;
    if verb != Verb::Update {
        return Ok(Operation::Create(new));
    }
    // Judged as a create, an update would escape the rules about a change.
    let old = old.ok_or("is an update that comes with no oldObject")?;
    Ok(Operation::Update { old, new })
}

fn refusal(problem: String) -> Verdict {
    let violation = Violation::new(FieldPath::default(), problem);
    Verdict {
        findings: vec![Finding::error(RuleId::SCHEMA, violation)],
        ..Verdict::default()
    }
}

//! `POST /validate/runtime`: the verdict on an edit to a Deployment or ConfigMap that a monitor targets.
//!
//! Everything else in a cluster needs such objects too. So whatever cannot be judged is admitted
//! with a warning, and an object that no monitor targets is neither read nor logged.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::admission::Admission;
use super::metrics::Decision;
use super::record::{answer_to, joined, recorded};
use super::reply::Reply;
use super::review::{AdmissionRequest, RuntimeKind, Verb};
use crate::cluster::Cache;
use crate::monitor::{CONFIG_MAP, DEPLOYMENT, Monitor, ObjectKey, Problem, RuntimeObject};
use crate::record::Entry;
use crate::text::shown;
use crate::verdict::{RuntimeEdit, Verdict, judge_runtime_edit, warnings};

/// The object of a request, before and after.
struct Submission {
    kind: RuntimeKind,
    key: ObjectKey,
    old: Option<Value>,
    new: Option<Value>,
}

/// Why an edit is admitted unjudged. The text continues "did not judge this edit, as".
#[derive(Debug, thiserror::Error)]
enum NotJudged {
    #[error("the server runs without --live")]
    NotLive,
    #[error("no policy is in force")]
    NoPolicy,
    /// The parser's own message is left out, since it may quote a ConfigMap's value.
    #[error("it cannot be read")]
    Unreadable,
    #[error("{what} {problem}")]
    Cache {
        what: &'static str,
        problem: Problem,
    },
}

pub(super) fn decide(
    admission: &Admission,
    request: &mut AdmissionRequest<'_>,
    now: Timestamp,
) -> Reply {
    let (old, new) = request.take_objects();
    // A deletecollection names its object only in `oldObject`.
    let own_name = new
        .as_ref()
        .or(old.as_ref())
        .and_then(|object| object["metadata"]["name"].as_str());
    let key = request.key_named(own_name);
    let Some(kind) = request.runtime_kind() else {
        return not_judged(&key, &NotJudged::Unreadable);
    };
    let submission = Submission {
        kind,
        key,
        old,
        new,
    };
    match judge(admission, request, &submission, now) {
        Ok(verdicts) if verdicts.is_empty() => Reply::admit(Decision::Skipped),
        Ok(verdicts) => answer(request, &submission, &verdicts),
        Err(why) => not_judged(&submission.key, &why),
    }
}

/// A verdict for each monitor that targets the object.
fn judge(
    admission: &Admission,
    request: &AdmissionRequest<'_>,
    submission: &Submission,
    now: Timestamp,
) -> Result<Vec<Verdict>, NotJudged> {
    let cache = admission.cache.as_deref().ok_or(NotJudged::NotLive)?;
    let monitors = submission.monitors(cache)?;
    if monitors.is_empty() {
        return Ok(Vec::new());
    }
    let in_force = admission.policy.get();
    let policy = in_force.as_deref().ok_or(NotJudged::NoPolicy)?;
    // Without its new object, a write would be taken for a delete.
    let is_delete = request.operation == Some(Verb::Delete);
    if request.parse_error.is_some() || submission.new.is_none() != is_delete {
        return Err(NotJudged::Unreadable);
    }
    let old = submission.read(submission.old.as_ref(), cache)?;
    let new = submission.read(submission.new.as_ref(), cache)?;

    let mut verdicts = Vec::new();
    for monitor in monitors {
        let other = submission.other_object(&monitor, cache)?;
        let edit = RuntimeEdit {
            old: old.as_ref(),
            new: new.as_ref(),
            other: other.as_ref(),
        };
        verdicts.push(judge_runtime_edit(edit, &monitor, policy, now));
    }
    Ok(verdicts)
}

impl Submission {
    fn monitors(&self, cache: &Cache) -> Result<Vec<Arc<Monitor>>, NotJudged> {
        let targets_it = |monitor: &Monitor| match self.kind {
            RuntimeKind::Deployment | RuntimeKind::Scale => {
                monitor.target().workload == self.key.name
            }
            RuntimeKind::ConfigMap => monitor.target().config_map == Some(&self.key.name),
        };
        cache
            .monitors_in(&self.key.namespace, targets_it)
            .map_err(|problem| NotJudged::Cache {
                what: "the list of its namespace's monitors",
                problem,
            })
    }

    fn read(
        &self,
        object: Option<&Value>,
        cache: &Cache,
    ) -> Result<Option<RuntimeObject>, NotJudged> {
        let Some(object) = object else {
            return Ok(None);
        };
        let read = match self.kind {
            RuntimeKind::Deployment => RuntimeObject::read(DEPLOYMENT, object),
            RuntimeKind::ConfigMap => RuntimeObject::read(CONFIG_MAP, object),
            RuntimeKind::Scale => return self.scaled_deployment(object, cache).map(Some),
        };
        read.map(Some).map_err(|_| NotJudged::Unreadable)
    }

    /// A Scale holds only the replicas, so the rest comes from the cached Deployment.
    fn scaled_deployment(&self, scale: &Value, cache: &Cache) -> Result<RuntimeObject, NotJudged> {
        let replicas = match &scale["spec"]["replicas"] {
            // The API server leaves a zero out.
            Value::Null => 0,
            replicas => replicas.as_i64().ok_or(NotJudged::Unreadable)?,
        };
        let deployment = cache
            .workload(&self.key)
            .map_err(|problem| NotJudged::Cache {
                what: "its Deployment",
                problem,
            })?;
        Ok(RuntimeObject::Deployment(
            deployment.with_replicas(replicas),
        ))
    }

    /// The other half of `monitor`'s runtime, if it has one and that exists.
    fn other_object(
        &self,
        monitor: &Monitor,
        cache: &Cache,
    ) -> Result<Option<RuntimeObject>, NotJudged> {
        let target = monitor.target();
        let key = |name| ObjectKey::new(target.namespace, name);
        let found = match (self.kind, target.config_map) {
            (RuntimeKind::ConfigMap, _) => cache
                .workload(&key(target.workload))
                .map(|workload| RuntimeObject::Deployment((*workload).clone())),
            (_, Some(name)) => cache
                .config_map(&key(name))
                .map(|values| RuntimeObject::ConfigMap((*values).clone())),
            (_, None) => return Ok(None),
        };
        match found {
            Ok(object) => Ok(Some(object)),
            Err(Problem::NotFound | Problem::Malformed(_)) => Ok(None),
            Err(problem) => Err(NotJudged::Cache {
                what: "the rest of its runtime",
                problem,
            }),
        }
    }
}

fn answer(request: &AdmissionRequest<'_>, submission: &Submission, verdicts: &[Verdict]) -> Reply {
    let mut errors = Vec::new();
    let mut warnings = Vec::new();
    let mut rules = Vec::new();
    let mut monitors = Vec::new();
    for verdict in verdicts {
        errors.extend(
            verdict
                .errors()
                .map(|error| format!("{}: {error}", verdict.subject)),
        );
        warnings.extend(verdict.warnings());
        rules.extend(verdict.rules().into_iter().map(|rule| rule.as_str()));
        monitors.push(verdict.subject.name.as_str());
    }
    rules.sort_unstable();
    rules.dedup();
    let entry = Entry::RuntimeDecision {
        answer: answer_to(request, &submission.key.to_string(), errors.is_empty()),
        kind: submission.kind.name().to_owned(),
        monitors: recorded(&monitors.join(",")).into_owned(),
        rules: joined(&rules, ","),
    };
    let reply = if errors.is_empty() {
        Reply::admit(Decision::Allowed)
    } else {
        let heading = format!(
            "{} {} would break the policy",
            submission.kind,
            shown(&submission.key.name)
        );
        Reply::refuse(&heading, &errors)
    };
    let warnings = warnings::fit_in_total(&submission.key.to_string(), warnings);
    reply.with_warnings(warnings).with_entry(entry)
}

fn not_judged(key: &ObjectKey, why: &NotJudged) -> Reply {
    let warning = format!("riskgate did not judge this edit, as {why}");
    Reply::admit(Decision::Errored).with_warnings(warnings::about(&key.to_string(), &[warning]))
}

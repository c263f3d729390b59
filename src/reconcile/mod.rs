//! Spec and observation to status. The webhook predicts with it and the controller writes with it.

mod drift;
pub mod history;
#[cfg(test)]
mod pod_tests;
mod recalled;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use jiff::Timestamp;

pub use drift::{drifts, unreported};

use crate::monitor::{
    Action, Condition, ConditionType, Drift, Field, Health, Monitor, Observation, Reason, Restart,
    Rollout, Runtime, Status, Values, VersionUrl,
};
use crate::policy::Policy;
use crate::text::shown;
use recalled::{Recalled, recalled};

/// What a status takes from outside the spec and the observation.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub generation: Option<i64>,
    pub previous: Option<&'a Status>,
    /// Only its recalls count.
    pub policy: &'a Policy,
    pub now: Timestamp,
}

/// A condition's reason and message.
type Outcome = (Reason, Cow<'static, str>);

const STALLED: &str =
    "the rollout is paused or past its progress deadline, so old pods still serve";
const UNFINISHED: &str = "the rollout is unfinished, so old pods still serve";
const SETTLING: &str = "the Deployment has just changed, so old pods may still answer its URLs";

pub fn reconcile(monitor: &Monitor, observation: &Observation, context: Context<'_>) -> Status {
    // An older CRD may have let such a monitor in.
    if !monitor.has_readable_spec() {
        return context.unknown(
            "the spec does not fit the schema, so nothing was compared; see policyFindings",
        );
    }
    let runtime = match observation {
        Ok(Runtime {
            unreadable: Some(why),
            ..
        })
        | Err(why) => return context.unknown(&why.to_string()),
        Ok(runtime) => runtime,
    };
    let desired = monitor.desired();
    let drifts = drifts(desired, &runtime.values);
    let unreported = unreported(desired, &runtime.values);
    let restart = runtime.pods.restart(context.previous);
    let (ready, action) = ready(
        desired,
        runtime,
        context.policy,
        &drifts,
        &unreported,
        &restart,
    );
    let applied_revision = monitor
        .source_revision()
        .filter(|_| ready.0 == Reason::InSync);
    let [model, image, policy, preprocessing] =
        Field::VERSIONS.map(|field| applied(field, runtime, &drifts, &unreported, &restart));
    let mut status = context.status(
        [ready, model, image, policy, preprocessing, healthy(runtime)],
        drifts,
        action,
        applied_revision,
    );
    status.loaded = runtime.pods.loaded(&restart).or(status.loaded);
    status
}

impl Context<'_> {
    fn unknown(&self, why: &str) -> Status {
        let outcomes =
            std::array::from_fn(|_| (Reason::RuntimeStateUnavailable, why.to_owned().into()));
        self.status(outcomes, Vec::new(), Action::RetryObservation, None)
    }

    fn status(
        &self,
        outcomes: [Outcome; 6],
        drifts: Vec<Drift>,
        action: Action,
        applied_revision: Option<&str>,
    ) -> Status {
        let kept_revision = || self.previous?.last_applied_source_revision.clone();
        Status {
            observed_generation: self.generation,
            action,
            requeue: action != Action::None,
            conditions: ConditionType::ALL
                .iter()
                .zip(outcomes)
                .map(|(&kind, outcome)| self.condition(kind, outcome))
                .collect(),
            drifts,
            last_applied_source_revision: applied_revision
                .map(str::to_owned)
                .or_else(kept_revision),
            policy_findings: Vec::new(),
            policy_digest: None,
            history: Vec::new(),
            dropped_periods: None,
            loaded: self.previous.and_then(|previous| previous.loaded.clone()),
        }
    }

    fn condition(&self, kind: ConditionType, (reason, message): Outcome) -> Condition {
        let status = reason.status();
        let unchanged = self
            .previous
            .and_then(|previous| previous.condition(kind))
            .filter(|old| old.status == status);
        // Kubernetes keeps times to the second.
        let now = Timestamp::from_second(self.now.as_second()).unwrap_or(self.now);
        let last_transition_time = unchanged.map_or(now, |old| old.last_transition_time);
        Condition {
            kind,
            status,
            reason,
            message,
            observed_generation: self.generation,
            last_transition_time,
        }
    }
}

/// The first situation that fits gives Ready and the overall action.
fn ready(
    desired: &Values,
    runtime: &Runtime,
    policy: &Policy,
    drifts: &[Drift],
    unreported: &[Field],
    restart: &Restart,
) -> (Outcome, Action) {
    let remedy = drifts.iter().map(|drift| drift.action).min();
    let unseen = match restart {
        Restart::Unknown(why) => Some(why),
        // Only the pods can show that none is left on a recalled image.
        _ => (runtime.pods.failure.as_ref()).filter(|_| !policy.recalls().is_empty()),
    };
    let (reason, mut message, action): (_, Cow<'static, str>, _) =
        match (&runtime.health, runtime.rollout) {
            _ if let Some(Recalled {
                message,
                is_leaving,
            }) = recalled(runtime, policy) =>
            {
                let action = if is_leaving {
                    Some(Action::WaitForRollout)
                } else {
                    remedy
                };
                (
                    Reason::Recalled,
                    message.into(),
                    action.unwrap_or(Action::InvestigateRuntime),
                )
            }
            (Health::Unknown(why), _) => (
                Reason::RuntimeStateUnavailable,
                why.to_string().into(),
                Action::RetryObservation,
            ),
            _ if let Some(action) = remedy => {
                let fields: Vec<_> = drifts.iter().map(|drift| drift.field.name()).collect();
                (
                    Reason::RuntimeDrift,
                    format!("the runtime differs in {}", fields.join(", ")).into(),
                    action,
                )
            }
            _ if desired.replicas() == Some(0) => (
                Reason::ScaledToZero,
                "desiredReplicas is 0".into(),
                Action::None,
            ),
            (Health::WorkloadUnavailable | Health::CheckFailed(_), _) => (
                Reason::RuntimeUnhealthy,
                healthy(runtime).1,
                Action::InvestigateRuntime,
            ),
            (_, Rollout::Stalled) => (
                Reason::RolloutStalled,
                STALLED.into(),
                Action::InvestigateRuntime,
            ),
            (_, Rollout::Unfinished) => (
                Reason::RolloutInProgress,
                unfinished(runtime),
                Action::WaitForRollout,
            ),
            (_, Rollout::Settling) => (
                Reason::RolloutInProgress,
                SETTLING.into(),
                Action::WaitForRollout,
            ),
            _ if let Restart::Pending(why) = restart => (
                Reason::RestartPending,
                why.clone().into(),
                Action::RestartRuntime,
            ),
            _ if !unreported.is_empty() => (
                Reason::NotReported,
                describe_unreported(unreported).into(),
                Action::RetryObservation,
            ),
            _ if let Some(why) = unseen => (
                Reason::RuntimeStateUnavailable,
                why.clone().into(),
                Action::RetryObservation,
            ),
            _ => (
                Reason::InSync,
                "the runtime matches the spec".into(),
                Action::None,
            ),
        };
    if runtime.values.get(Field::HighRiskThreshold).is_none()
        && runtime.version_url != VersionUrl::Unsettled
    {
        message += "; the runtime does not state its threshold";
    }
    ((reason, message), action)
}

fn unfinished(runtime: &Runtime) -> Cow<'static, str> {
    runtime
        .pods
        .odd_one
        .clone()
        .map_or(UNFINISHED.into(), Cow::Owned)
}

pub fn describe_unreported(fields: &[Field]) -> String {
    let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
    format!("the runtime reports nothing for {}", names.join(", "))
}

fn applied(
    field: Field,
    runtime: &Runtime,
    drifts: &[Drift],
    unreported: &[Field],
    restart: &Restart,
) -> Outcome {
    // The image comes from the Deployment, and every other version from the URL.
    let awaits_answer =
        runtime.version_url == VersionUrl::Unsettled && field != Field::DesiredImageTag;
    if unreported.contains(&field) && !awaits_answer {
        return (
            Reason::NotReported,
            "the runtime does not report this value".into(),
        );
    }
    match (
        drifts.iter().find(|drift| drift.field == field),
        runtime.rollout,
    ) {
        (
            Some(Drift {
                observed, desired, ..
            }),
            _,
        ) => (
            Reason::RuntimeDrift,
            format!("running {}, desired {}", shown(observed), shown(desired)).into(),
        ),
        (_, Rollout::Stalled) => (Reason::RolloutStalled, STALLED.into()),
        (_, Rollout::Unfinished) => (Reason::RolloutInProgress, unfinished(runtime)),
        (_, Rollout::Settling) => (Reason::RolloutInProgress, SETTLING.into()),
        (_, Rollout::Finished) => match (restart, field == Field::DesiredImageTag) {
            (Restart::Pending(why), false) => (Reason::RestartPending, why.clone().into()),
            (Restart::Unknown(why), false) => (Reason::RuntimeStateUnavailable, why.clone().into()),
            _ => (
                Reason::Applied,
                "the runtime reports the desired value".into(),
            ),
        },
    }
}

fn healthy(runtime: &Runtime) -> Outcome {
    let (reason, mut message): Outcome = match &runtime.health {
        Health::Healthy => (Reason::Healthy, "the runtime is healthy".into()),
        Health::ReadinessSkipped => (
            Reason::WorkloadAvailable,
            "the Deployment is available; its readiness URL was skipped".into(),
        ),
        Health::ReadinessUnsettled => (
            Reason::RolloutInProgress,
            "the readiness URL does not pass yet, while the rollout settles".into(),
        ),
        Health::WorkloadUnavailable => (
            Reason::RuntimeUnhealthy,
            "the Deployment has no available replica".into(),
        ),
        Health::CheckFailed(how) => (Reason::HealthCheckFailed, how.clone().into()),
        Health::Unknown(why) => (Reason::RuntimeStateUnavailable, why.to_string().into()),
    };
    if runtime.version_url == VersionUrl::Skipped {
        message += "; the version URL was skipped";
    }
    (reason, message)
}

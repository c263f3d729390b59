//! The status that a monitor will get, and the effects that follow from it.

use super::effect::Effect;
use crate::monitor::{
    ConditionStatus, ConditionType, Drift, Field, Health, Monitor, Observation, Observer, Reason,
    Runtime, Status, Values, VersionUrl,
};
use crate::policy::{Operation, Policy, Request};
use crate::reconcile::{Context, describe_unreported, drifts, reconcile, unreported};

pub(super) struct Prediction {
    pub status: Status,
    pub effects: Vec<Effect>,
    /// The runtime, if it was observed and has pods.
    pub running: Option<Runtime>,
}

/// `None` for a delete, and for a write that breaks the schema, as the API server would not store it.
pub(super) fn predict(
    request: Request<'_>,
    policy: &Policy,
    observer: &dyn Observer,
) -> Option<Prediction> {
    let monitor = request.operation.monitor();
    let old = request.operation.old();
    let will_be_stored = match request.operation {
        Operation::Create(_) | Operation::Update { .. } => monitor.fits_the_schema(),
        Operation::Delete(_) => false,
        Operation::Audit(_) => true,
    };
    if !will_be_stored {
        return None;
    }
    let context = Context {
        generation: monitor.generation(),
        previous: old.unwrap_or(monitor).status(),
        policy,
        now: request.now,
    };
    let observation = observer.observe(&monitor.target());
    let status = reconcile(monitor, &observation, context);
    if !monitor.has_readable_spec() {
        return Some(Prediction {
            status,
            effects: Vec::new(),
            running: None,
        });
    }
    let desired = monitor.desired();

    let mut effects = Vec::new();
    effects.extend(not_ready(desired, &observation, &status).map(Effect::NotReady));
    let old_drifts = match old {
        Some(_) if status.drifts.is_empty() => Vec::new(),
        Some(old) if old.target() == monitor.target() => drifts_of(old, &observation),
        Some(old) => drifts_of(old, &observer.observe(&old.target())),
        None => Vec::new(),
    };
    for drift in &status.drifts {
        effects.push(Effect::Drift {
            drift: drift.clone(),
            is_inherited: old_drifts.contains(drift),
        });
    }
    let runtime = observation.as_ref().ok();
    let moves_the_threshold =
        old.is_some_and(|old| old.desired().threshold() != desired.threshold());
    if moves_the_threshold
        && runtime.is_some_and(|runtime| {
            runtime.values.get(Field::HighRiskThreshold).is_none()
                && runtime.unreadable.is_none()
                && !matches!(
                    runtime.version_url,
                    VersionUrl::Skipped | VersionUrl::Unsettled
                )
        })
    {
        effects.push(Effect::ThresholdUnconfirmable);
    }
    let running = observation.ok().filter(|runtime| runtime.has_pods);
    Some(Prediction {
        status,
        effects,
        running,
    })
}

fn drifts_of(monitor: &Monitor, observation: &Observation) -> Vec<Drift> {
    match observation {
        Ok(runtime) if monitor.has_readable_spec() => drifts(monitor.desired(), &runtime.values),
        _ => Vec::new(),
    }
}

fn not_ready(desired: &Values, observation: &Observation, predicted: &Status) -> Option<String> {
    let (status, reason) = predicted.ready();
    if status == ConditionStatus::True {
        return None;
    }
    let line = format!(
        "predicted Ready={status} ({reason}), action {}",
        predicted.action
    );
    Some(match cause(desired, observation, predicted) {
        Some(cause) => format!("{line}: {cause}"),
        None => line,
    })
}

/// What the reason and the drifts alone do not tell whoever edits the monitor.
fn cause(desired: &Values, observation: &Observation, predicted: &Status) -> Option<String> {
    let runtime = match observation {
        Ok(Runtime {
            unreadable: Some(why),
            ..
        })
        | Err(why) => return Some(why.to_string()),
        Ok(runtime) => runtime,
    };
    match (&runtime.health, predicted.ready().1) {
        (Health::Unknown(why), _) => Some(why.to_string()),
        (_, Reason::NotReported) => {
            Some(describe_unreported(&unreported(desired, &runtime.values)))
        }
        (_, Reason::Recalled | Reason::RestartPending | Reason::RuntimeStateUnavailable) => Some(
            predicted
                .condition(ConditionType::Ready)?
                .message
                .to_string(),
        ),
        (_, Reason::RolloutInProgress) if runtime.pods.odd_one.is_some() => {
            runtime.pods.odd_one.clone()
        }
        // Having no pods is the point of scaling to zero.
        (_, Reason::ScaledToZero) => None,
        // A drift outranks bad health in Ready, but the person who edits should hear of both.
        _ => {
            let health = predicted.condition(ConditionType::RuntimeHealthy)?;
            (health.status == ConditionStatus::False).then(|| health.message.to_string())
        }
    }
}

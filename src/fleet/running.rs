//! What one runtime runs, and why that may not be the whole truth.

use std::sync::Arc;

use super::inventory::Runtimes;
use crate::monitor::{
    ConditionType, Field, Monitor, ObjectKey, Observation, Observer, Reason, Rollout, Runtime,
    Status, Target, Unavailable,
};

pub(super) struct Running<'a> {
    pub observation: Observation,
    /// The status that the controller wrote, if the observation was taken from it.
    pub record: Option<&'a Status>,
    /// It is known to have no pod, not even one that is terminating.
    pub has_no_pods: bool,
    /// Why some pod may be running other versions than the observation's.
    pub doubt: Option<String>,
}

impl<'a> Running<'a> {
    pub fn of_monitor(monitor: &'a Monitor, runtimes: Option<&Runtimes>) -> Self {
        let target = monitor.target();
        let Some(runtimes) = runtimes else {
            return Self::from(match monitor.runtime_state() {
                Some(fixture) => fixture.observe(&target),
                None => Err(Unavailable::NoSource),
            });
        };
        let mut running = Self::of_deployment(&target, runtimes);
        let key = ObjectKey::new(target.namespace, target.workload);
        let deployment = runtimes.deployments.get(&key);
        if let Ok(runtime) = &mut running.observation
            && deployment.is_some_and(|deployment| deployment.has_version_url)
            && !running.has_no_pods
        {
            let record = runtimes.controller.clone();
            match record.and_then(|()| apply_record(monitor, runtime)) {
                Ok(status) => running.record = Some(status),
                Err(why) => {
                    let doubt = format!("its version URL's answer is not known: {why}");
                    running.doubt.get_or_insert(doubt);
                }
            }
        }
        running
    }

    /// What the Deployment and its ConfigMap claim.
    pub fn of_deployment(target: &Target<'_>, runtimes: &Runtimes) -> Self {
        let mut running = Self::from(runtimes.exports.observe(target));
        let key = ObjectKey::new(target.namespace, target.workload);
        let Some(deployment) = runtimes.deployments.get(&key) else {
            return running;
        };
        let pods = runtimes.pods.get(&key).copied().unwrap_or_default();
        if let Some(error) = &runtimes.pods_error {
            let doubt = format!("its pods cannot be listed: {error}");
            running.doubt.get_or_insert(doubt);
        } else if pods.terminating > 0 {
            let doubt = "an old pod is still terminating".to_owned();
            running.doubt.get_or_insert(doubt);
        } else {
            running.has_no_pods = !deployment.has_replicas && pods.all == 0;
        }
        running
    }
}

impl From<Observation> for Running<'_> {
    fn from(observation: Observation) -> Self {
        let doubt = match &observation {
            Err(why) => Some(why.to_string()),
            Ok(runtime) => match runtime.rollout {
                Rollout::Finished => None,
                Rollout::Settling | Rollout::Unfinished => Some("its rollout is unfinished".into()),
                Rollout::Stalled => Some("its rollout is paused or has stalled".into()),
            },
        };
        Self {
            observation,
            record: None,
            has_no_pods: false,
            doubt,
        }
    }
}

/// Replaces what the Deployment claims with what the controller heard from the version URL, which is in the newest period.
fn apply_record<'a>(monitor: &'a Monitor, runtime: &mut Runtime) -> Result<&'a Status, String> {
    let status = monitor.status().ok_or("the monitor has no status yet")?;
    if status.observed_generation != monitor.generation() {
        return Err("the controller has not seen the latest spec yet".to_owned());
    }
    // The controller calls no URL of a Deployment that is not available, so its record would only repeat the claims.
    if !runtime.version_url_skipped {
        return Err("no pod is available to answer".to_owned());
    }
    let Some(period) = status
        .history
        .last()
        .filter(|period| period.is_being_seen())
    else {
        let ready = status
            .condition(ConditionType::Ready)
            .filter(|ready| ready.reason != Reason::InSync);
        return Err(ready
            .map_or("its status has no current period", |ready| &ready.message)
            .to_owned());
    };
    if period.running.image() != runtime.values.recorded_for(monitor.desired()).image() {
        return Err("the controller has not seen the latest image yet".to_owned());
    }
    for &field in Field::ALL
        .iter()
        .filter(|field| field.names().annotation.is_some())
    {
        // Only a drift keeps what a period does not, such as a threshold that is no number.
        let drift = status.drifts.iter().find(|drift| drift.field == field);
        let heard = drift
            .map(|drift| drift.observed.as_str())
            .or(period.running.get(field));
        runtime.values.set(field, heard.map(Arc::from));
    }
    runtime.version_url_skipped = false;
    Ok(status)
}

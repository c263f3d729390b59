//! What one runtime runs, and why that may not be the whole truth.

use std::sync::Arc;

use super::readings::Runtimes;
use crate::monitor::{
    ConditionType, Field, Monitor, ObjectKey, Observation, Observer, Problem, Reason, Runtime,
    Status, Target, Unavailable, VersionUrl,
};

pub(super) struct Evidence<'a> {
    pub observation: Observation,
    /// The status that the controller wrote, if the observation was completed from it.
    pub record: Option<&'a Status>,
    /// It is known to have no pod, not even one that is terminating.
    pub has_no_pods: bool,
    /// Why some pod may be running other values than the observation's.
    pub doubt: Option<String>,
    /// The doubt is there because something could not be read.
    pub is_unread: bool,
}

impl<'a> Evidence<'a> {
    pub fn of_monitor(monitor: &'a Monitor, runtimes: Option<&Runtimes>) -> Self {
        let target = monitor.target();
        let Some(runtimes) = runtimes else {
            return Self::from(match monitor.runtime_state() {
                Some(fixture) => fixture.observe(&target),
                None => Err(Unavailable::NoSource),
            });
        };
        let mut observation = runtimes.exports.observe(&target);
        let mut heard = None;
        if let Ok(runtime) = &mut observation
            && runtime.version_url == VersionUrl::Skipped
        {
            let controller = runtimes.controller.clone().unwrap_or(Err(
                "only --live can tell that the controller runs".to_owned(),
            ));
            heard = Some(controller.and_then(|()| apply_record(monitor, runtime)));
        }
        let mut evidence = Self::from(observation);
        match heard {
            Some(Ok(status)) => evidence.record = Some(status),
            Some(Err(why))
                if evidence
                    .observation
                    .as_ref()
                    .is_ok_and(Runtime::lacks_only_its_url) =>
            {
                evidence.doubt = Some(format!("its version URL's answer is not known: {why}"));
                evidence.is_unread = matches!(runtimes.controller, Some(Err(_)));
            }
            _ => {}
        }
        evidence.with_pods(&target, runtimes)
    }

    /// What a Deployment that no monitor names claims.
    pub fn of_deployment(key: &ObjectKey, runtimes: &Runtimes) -> Self {
        let target = Target {
            namespace: &key.namespace,
            monitor: &key.name,
            workload: &key.name,
            config_map: None,
            container: None,
        };
        Self::from(runtimes.exports.observe(&target)).with_pods(&target, runtimes)
    }

    fn with_pods(mut self, target: &Target<'_>, runtimes: &Runtimes) -> Self {
        let key = ObjectKey::new(target.namespace, target.workload);
        let Some(workload) = runtimes.exports.workload(&key) else {
            return self;
        };
        let pods = runtimes.pods.get(&key).copied().unwrap_or_default();
        if let Some(error) = &runtimes.pods_error {
            self.is_unread |= self.doubt.is_none();
            self.doubt
                .get_or_insert(format!("its pods cannot be listed: {error}"));
        } else if pods.terminating > 0 {
            self.doubt
                .get_or_insert("an old pod is still terminating".to_owned());
        } else {
            self.has_no_pods = !workload.has_pods && pods.all == 0;
        }
        if let Ok(runtime) = &mut self.observation {
            runtime.has_pods |= pods.all > 0;
            self.doubt = self.doubt.or_else(|| runtime.doubt());
        }
        self
    }
}

impl From<Observation> for Evidence<'_> {
    fn from(observation: Observation) -> Self {
        Self {
            doubt: observation
                .as_ref()
                .map_or_else(|why| Some(why.to_string()), Runtime::doubt),
            is_unread: matches!(
                &observation,
                Err(Unavailable::Object {
                    problem: Problem::RequestFailed(_) | Problem::Malformed(_),
                    ..
                })
            ),
            observation,
            record: None,
            has_no_pods: false,
        }
    }
}

/// Replaces what the Deployment claims with what the controller heard from the version URL, which is in the newest period.
fn apply_record<'a>(monitor: &'a Monitor, runtime: &mut Runtime) -> Result<&'a Status, String> {
    let status = monitor.status().ok_or("the monitor has no status yet")?;
    if status.observed_generation != monitor.generation() {
        return Err("the controller has not seen the latest spec yet".to_owned());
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
    runtime.version_url = VersionUrl::Settled;
    Ok(status)
}

//! What one runtime runs, and why that may not be the whole truth.

use std::sync::Arc;

use super::readings::Runtimes;
use crate::monitor::{
    ConditionType, Exports, Field, Monitor, ObjectKey, Observation, Observer, Period, Problem,
    Reason, Runtime, Status, Target, Unavailable, VersionUrl,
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
            let observation = match monitor.runtime_state() {
                Some(fixture) => fixture.observe(&target),
                None => Err(Unavailable::NoSource),
            };
            return Self::new(observation, None);
        };
        let mut observation = runtimes.exports.observe(&target);
        let mut heard = None;
        if let Ok(runtime) = &mut observation
            && runtime.version_url == VersionUrl::Skipped
        {
            let look = match &runtimes.controller {
                Some(look) => look.covers(target.namespace),
                None => Err("only --live can tell that the controller runs".to_owned()),
            };
            heard = Some(look.and_then(|()| apply_record(monitor, runtime)));
        }
        let mut evidence = Self::new(observation, monitor.status());
        match heard {
            Some(Ok(status)) => evidence.record = Some(status),
            Some(Err(why))
                if evidence
                    .observation
                    .as_ref()
                    .is_ok_and(Runtime::lacks_only_its_url) =>
            {
                evidence.doubt = Some(format!("its version URL's answer is not known: {why}"));
                evidence.is_unread = (runtimes.controller.as_ref())
                    .is_some_and(|look| look.covers(target.namespace).is_err());
            }
            _ => {}
        }
        evidence.with_pods(&target, &runtimes.exports)
    }

    /// What a Deployment that no monitor names claims.
    pub fn of_deployment(key: &ObjectKey, runtimes: &Runtimes) -> Self {
        let target = Target::of_deployment(key);
        Self::new(runtimes.exports.observe(&target), None).with_pods(&target, &runtimes.exports)
    }

    fn new(observation: Observation, stored: Option<&Status>) -> Self {
        Self {
            doubt: match &observation {
                Ok(runtime) => runtime.doubt(stored),
                Err(why) => Some(why.to_string()),
            },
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

    fn with_pods(mut self, target: &Target<'_>, exports: &Exports) -> Self {
        // A site can be stopped although its ConfigMap is gone.
        let by_itself;
        let runtime = match &self.observation {
            Ok(runtime) => runtime,
            Err(_) => {
                by_itself = exports.observe(&Target::of_deployment(&ObjectKey::new(
                    target.namespace,
                    target.workload,
                )));
                let Ok(runtime) = &by_itself else { return self };
                runtime
            }
        };
        if let Some(why) = &runtime.pods.failure {
            self.is_unread |= *self.doubt.get_or_insert_with(|| why.clone()) == *why;
        } else if runtime.pods.iter().any(|own| own.pod.is_terminating) {
            // A Deployment's status stops counting a pod as soon as it is told to terminate.
            self.doubt
                .get_or_insert("an old pod is still terminating".to_owned());
        } else {
            self.has_no_pods = !runtime.has_pods;
        }
        self
    }
}

/// What the runtime of `monitor` states, with the last answer of its version URL that its status has, however old.
pub fn last_known(monitor: &Monitor, exports: &Exports) -> Observation {
    let mut runtime = exports.observe(&monitor.target())?;
    if runtime.version_url == VersionUrl::Skipped
        && let Some(status) = monitor.status()
        && let Some(period) = status
            .history
            .last()
            .filter(|period| period.until.is_none())
    {
        hear(&mut runtime, status, period);
    }
    Ok(runtime)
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
    hear(runtime, status, period);
    Ok(status)
}

fn hear(runtime: &mut Runtime, status: &Status, period: &Period) {
    for field in Field::stated() {
        // Only a drift keeps what a period does not, such as a threshold that is no number.
        let drift = status.drifts.iter().find(|drift| drift.field == field);
        let heard = drift
            .map(|drift| drift.observed.as_str())
            .or(period.running.get(field));
        runtime.hear(field, heard.map(Arc::from));
    }
}

//! Adds the history to a status, and logs each period, so that the record outlasts the monitor.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::monitor::{
    CHANGE_REF, Field, Monitor, ObjectKey, Observation, Period, Status, Values, next_midnight,
};
use crate::policy::Policy;
use crate::reconcile::history::{Look, drop_oldest, extend, last_seen, what_runs};
use crate::text::{clip, escape};

/// Of the log's `period` lines. It rises only if a field changes its meaning.
const RECORD_VERSION: u32 = 1;
const MAX_REFERENCE_CHARS: usize = 253;

/// One look of the controller at one monitor's runtime.
pub(super) struct Recorder<'a> {
    pub monitor: &'a Monitor,
    pub observation: &'a Observation,
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub previous_look: Option<Timestamp>,
    pub tolerance: Duration,
}

impl Recorder<'_> {
    /// Gives `status` the newest stored period, and what this look adds to it.
    pub fn add_to(&self, status: &mut Status) {
        if let Some(stored) = self.monitor.status() {
            status.history = stored.history.clone();
            status.dropped_periods = stored.dropped_periods;
        }
        let desired = self.monitor.desired();
        let site = desired.site().unwrap_or_default();
        let running = what_runs(self.observation);
        let look = Look {
            site,
            running: running.map(|values| values.recorded_for(desired)),
            now: self.now,
            previous: self.previous_look,
            tolerance: self.tolerance.try_into().unwrap_or(SignedDuration::MAX),
        };
        extend(&mut status.history, look, |recorded| {
            // A period keeps one name of the image, and the release may list the other.
            let release = running
                .ok()
                .and_then(|values| self.policy.release_name(&values.running_for(desired)));
            self.begin(site, recorded, release)
        });
    }

    fn begin(&self, site: &str, running: Values, release: Option<&str>) -> Period {
        let reference = |text: &str| clip(text, MAX_REFERENCE_CHARS).into_owned();
        Period {
            site: site.to_owned(),
            from: self.now,
            until: None,
            release: release.map(str::to_owned),
            running,
            change_ref: self.monitor.annotation(CHANGE_REF).map(reference),
            source_revision: self.monitor.source_revision().map(reference),
            policy_digest: self.policy.id().digest.clone(),
            unobserved: Vec::new(),
        }
    }
}

/// `status` as it is to be stored: with the earlier periods too, as far as they have room.
pub(super) fn with_earlier_periods(monitor: &Monitor, status: &Status) -> Status {
    let mut whole = status.clone();
    whole.history.splice(..0, monitor.packed_periods());
    let dropped = drop_oldest(&mut whole.history);
    if dropped > 0 {
        whole.dropped_periods = Some(status.dropped_periods.unwrap_or(0) + dropped as i64);
    }
    whole
}

/// Logs each period of `written` that `monitor` did not have in just that form.
pub(super) fn log_changes(monitor: &Monitor, written: &Status) {
    let before = monitor
        .status()
        .map(|status| status.history.as_slice())
        .unwrap_or_default();
    for period in &written.history {
        if !before.contains(period) {
            log(&monitor.key(), monitor.uid(), period);
        }
    }
}

/// Logs a period that lasts once more, if this is the day's first look at it.
pub(super) fn log_daily(
    monitor: &Monitor,
    status: &Status,
    previous_look: Option<Timestamp>,
    now: Timestamp,
) {
    if previous_look.is_some_and(|look| next_midnight(look) <= now)
        && let Some(period) = status.history.last()
        && period.until.is_none()
    {
        log(&monitor.key(), monitor.uid(), period);
    }
}

/// Logs the end of the last period of a monitor that has been deleted.
pub(super) fn log_end(
    key: &ObjectKey,
    uid: Option<&str>,
    mut period: Period,
    last_look: Option<Timestamp>,
) {
    period.until = Some(last_seen(&period, last_look));
    period.unobserved.pop_if(|gap| gap.until.is_none());
    log(key, uid, &period);
}

fn log(key: &ObjectKey, uid: Option<&str>, period: &Period) {
    let text = |value: &Option<String>| value.as_deref().map(|value| escape(value).into_owned());
    let running = |field| {
        period
            .running
            .get(field)
            .map(|value| escape(value).into_owned())
    };
    tracing::info!(
        version = RECORD_VERSION,
        namespace = key.namespace,
        name = key.name,
        uid,
        site = &*escape(&period.site),
        from = %period.from,
        until = period.until.map(|until| until.to_string()),
        model_version = running(Field::DesiredModelVersion),
        image_tag = running(Field::DesiredImageTag),
        preprocessing_version = running(Field::DesiredPreprocessingVersion),
        policy_version = running(Field::DesiredPolicyVersion),
        threshold = period.running.threshold(),
        release = text(&period.release),
        change_ref = text(&period.change_ref),
        source_revision = text(&period.source_revision),
        policy_digest = period.policy_digest,
        unobserved = %json!(period.unobserved),
        "period"
    );
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::testing::manifest;

    /// How many lines a look at `now` logs, for a period that ends at `until`.
    fn daily_lines(until: Option<&str>, previous_look: &str, now: &str) -> usize {
        let period = json!({"site": "seoul", "from": "2030-01-01T09:00:00Z", "until": until, "running": {}, "policyDigest": ""});
        let status = json!({"action": "none", "history": [period]});
        let monitor = Monitor::from_cluster(manifest(json!({"status": status})), "default");
        let time = |text: &str| text.parse().unwrap();

        let log = tempfile::NamedTempFile::new().unwrap();
        let writer = Arc::new(log.reopen().unwrap());
        tracing::subscriber::with_default(
            tracing_subscriber::fmt().with_writer(writer).finish(),
            || {
                log_daily(
                    &monitor,
                    monitor.status().unwrap(),
                    Some(time(previous_look)),
                    time(now),
                );
            },
        );
        std::fs::read_to_string(log).unwrap().lines().count()
    }

    #[test]
    fn a_lasting_period_is_logged_again_at_the_first_look_of_each_day() {
        let (evening, midnight) = ("2030-01-04T23:59:59Z", "2030-01-05T00:00:00Z");
        assert_eq!(daily_lines(None, evening, midnight), 1);
        assert_eq!(daily_lines(None, evening, "2030-02-01T12:00:00Z"), 1);
        assert_eq!(daily_lines(None, midnight, "2030-01-05T23:59:59Z"), 0);
        assert_eq!(daily_lines(Some(evening), evening, midnight), 0);
    }
}

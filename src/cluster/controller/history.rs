//! Adds the history to a status, and logs each period, so that the record outlasts the monitor.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::log;
use crate::monitor::{
    CHANGE_REF, Monitor, ObjectKey, Observation, Period, Status, Values, next_midnight,
};
use crate::policy::Policy;
use crate::reconcile::history::{Look, drop_oldest, extend, last_seen, what_runs};
use crate::record::{Entry, LoggedPeriod};
use crate::text::clip;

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
        let running = what_runs(self.observation, self.monitor.status());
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
    if let Some(period) = status.history.last()
        && is_due(period, previous_look, now)
    {
        log(&monitor.key(), monitor.uid(), period);
    }
}

fn is_due(period: &Period, previous_look: Option<Timestamp>, now: Timestamp) -> bool {
    period.until.is_none() && previous_look.is_some_and(|look| next_midnight(look) <= now)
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
    let period = LoggedPeriod::new(key.clone(), uid, period.clone());
    log::record(Entry::Period(Box::new(period)));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lasting_period_is_logged_again_at_the_first_look_of_each_day() {
        let is_logged = |until: Option<&str>, previous_look: &str, now: &str| {
            let period = json!({"site": "seoul", "from": "2030-01-01T09:00:00Z", "until": until, "running": {}, "policyDigest": ""});
            is_due(
                &serde_json::from_value(period).unwrap(),
                previous_look.parse().ok(),
                now.parse().unwrap(),
            )
        };
        let (evening, midnight) = ("2030-01-04T23:59:59Z", "2030-01-05T00:00:00Z");
        assert!(is_logged(None, evening, midnight));
        assert!(is_logged(None, evening, "2030-02-01T12:00:00Z"));
        assert!(!is_logged(None, midnight, "2030-01-05T23:59:59Z"));
        assert!(!is_logged(Some(evening), evening, midnight));
    }
}

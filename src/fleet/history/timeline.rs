//! One monitor's periods, and how far they can be trusted to reach.

use jiff::Timestamp;
use serde::Serialize;

use crate::monitor::{Monitor, Period, Unobserved, Values};
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    pub cluster: Option<String>,
    pub namespace: String,
    pub name: String,
    pub site: String,
    /// The oldest first.
    pub entries: Vec<SitePeriod>,
    /// How many periods are missing from these.
    pub dropped: i64,
    /// How many of those are still stored, and cannot be read.
    pub unreadable: usize,
    /// A period that has no end is known to have lasted until this time.
    pub known_until: Timestamp,
}

/// A period, with the monitor that it belongs to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SitePeriod {
    pub site: String,
    pub cluster: Option<String>,
    pub namespace: String,
    pub name: String,
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub running: Values,
    pub release: Option<String>,
    pub change_ref: Option<String>,
    pub source_revision: Option<String>,
    pub policy_digest: String,
    /// Who had changed the monitor to ask for these values. Only a log tells.
    pub changed_by: Option<String>,
    pub unobserved: Vec<Unobserved>,
}

impl Timeline {
    /// The history in a monitor's status, which was current at `known_until`.
    pub fn stored(monitor: &Monitor, cluster: Option<&str>, known_until: Timestamp) -> Self {
        let mut timeline = Self {
            cluster: cluster.map(String::from),
            namespace: monitor.namespace().to_owned(),
            name: monitor.name().to_owned(),
            site: monitor.desired().site().unwrap_or_default().to_owned(),
            entries: Vec::new(),
            dropped: 0,
            unreadable: monitor.unreadable_periods(),
            known_until,
        };
        if let Some(status) = monitor.status() {
            timeline.dropped = status.dropped_periods.unwrap_or(0);
            for period in &status.history {
                timeline.push(period.clone());
            }
        }
        timeline
    }

    pub fn unseen(&self) -> Option<Unseen> {
        let why = || {
            format!(
                "its status has {} that cannot be read",
                counted(self.unreadable, "period")
            )
        };
        (self.unreadable > 0).then(|| Cause::Unreadable.of(self.monitor(), why()))
    }

    pub(super) fn push(&mut self, period: Period) {
        self.entries.push(SitePeriod {
            site: period.site,
            cluster: self.cluster.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            from: period.from,
            until: period.until,
            running: period.running,
            release: period.release,
            change_ref: period.change_ref,
            source_revision: period.source_revision,
            policy_digest: period.policy_digest,
            changed_by: None,
            unobserved: period.unobserved,
        });
    }

    /// The last time at which `entry` is known to have held.
    pub fn end_of(&self, entry: &SitePeriod) -> Timestamp {
        let unobserved_since = entry.unobserved.iter().find(|gap| gap.until.is_none());
        entry
            .until
            .or(unobserved_since.map(|gap| gap.from))
            .unwrap_or(self.known_until)
            .max(entry.from)
    }

    /// `namespace/name`, after its cluster if it has one.
    pub fn monitor(&self) -> String {
        monitor_name(self.cluster.as_deref(), &self.namespace, &self.name)
    }
}

pub fn monitor_name(cluster: Option<&str>, namespace: &str, name: &str) -> String {
    Vec::from_iter(cluster.into_iter().chain([namespace, name])).join("/")
}

//! One monitor's periods, and the times that they leave open.

use jiff::Timestamp;

use super::span::Span;
use crate::monitor::{Monitor, ObjectKey, Period, Unobserved};
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

pub(super) const CONTROLLER_AWAY: &str = "ControllerAway";
/// A period may have ended or begun, but the line for that is missing.
pub(super) const NOT_IN_LOG: &str = "NotInLog";
/// The monitor did not exist, or nothing had been seen of its runtime yet.
pub(super) const NO_PERIOD: &str = "NoPeriod";

#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    pub cluster: Option<String>,
    pub key: ObjectKey,
    pub site: String,
    /// The oldest first.
    pub entries: Vec<SitePeriod>,
    /// How many periods are missing from these.
    pub dropped: i64,
    /// How many of those are still stored, and cannot be read.
    pub unreadable: usize,
    /// From when the monitor is first known, to the last time of which its source knows anything.
    pub(super) reach: Span,
    /// The reason for which a period that has no end may not be known to last for all of that.
    pub(super) why_it_fades: &'static str,
    /// Times in which a leader looked at other namespaces, and not at this one.
    pub(super) passed_over: Vec<Span>,
    /// When a record saw the monitor deleted, if none has had its name since.
    pub(super) deleted_at: Option<Timestamp>,
    /// Of the monitors that have had this name.
    pub(super) uids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SitePeriod {
    pub period: Period,
    /// Who had changed the monitor to ask for these values.
    pub changed_by: Option<String>,
    /// The last time at which it is known to have held.
    pub last_seen: Timestamp,
    /// Times in it between two looks of the record. The period itself lists only the long ones.
    pub unwatched: Vec<Span>,
    /// It is from a status or a plain log line, so a record may have it too.
    pub(super) is_a_copy: bool,
}

impl SitePeriod {
    /// With no end, `period` is known to have lasted until `known_until`.
    pub(super) fn new(period: Period, known_until: Timestamp) -> Self {
        let open_gap = period.unobserved.iter().find(|gap| gap.until.is_none());
        let end = period.until.or(open_gap.map(|gap| gap.from));
        Self {
            last_seen: end.unwrap_or(known_until).max(period.from),
            period,
            changed_by: None,
            unwatched: Vec::new(),
            is_a_copy: true,
        }
    }

    pub fn span(&self) -> Span {
        Span::new(self.period.from, self.last_seen)
    }

    /// The times in `wanted` at which it was seen to run.
    pub(super) fn seen_in(&self, wanted: Span) -> Vec<Span> {
        let Some(span) = self.span().within(wanted) else {
            return Vec::new();
        };
        let gaps = self.period.unobserved.iter().map(Span::of);
        let mut seen = span.without(gaps.chain(self.unwatched.iter().copied()));
        // Its first look may be one of which a leader that died left no other trace.
        if seen.is_empty() && span.start == self.period.from {
            seen.push(Span::new(span.start, span.start));
        }
        seen
    }

    /// The end of the period, or of the unobserved time that follows it.
    pub(super) fn accounted_until(&self) -> Timestamp {
        let last_gap = self.period.unobserved.last().map(|gap| Span::of(gap).end);
        last_gap.map_or(self.last_seen, |end| end.max(self.last_seen))
    }

    /// Makes it end before the `next` begins, and names the time in between as missing from the log.
    pub(super) fn account_for_lost_lines(&mut self, next: Timestamp) {
        if self.period.until.is_none() {
            self.period.unobserved.pop_if(|gap| gap.until.is_none());
            self.last_seen = self.last_seen.min(next);
            self.period.until = Some(self.last_seen);
        }
        let from = self.accounted_until();
        if from < next {
            (self.period.unobserved).push(gap(from, Some(next), NOT_IN_LOG));
        }
    }
}

impl Timeline {
    pub(super) fn new(
        key: ObjectKey,
        site: String,
        entries: Vec<SitePeriod>,
        known_until: Timestamp,
    ) -> Self {
        let start = entries
            .first()
            .map_or(known_until, |first| first.period.from);
        Self {
            cluster: None,
            key,
            site,
            entries,
            dropped: 0,
            unreadable: 0,
            reach: Span::new(start, known_until),
            why_it_fades: NOT_IN_LOG,
            passed_over: Vec::new(),
            deleted_at: None,
            uids: Vec::new(),
        }
    }

    /// The history in a monitor's status, which was current at `known_until`.
    pub fn stored(monitor: &Monitor, cluster: Option<&str>, known_until: Timestamp) -> Self {
        let status = monitor.status();
        let periods = status.into_iter().flat_map(|status| &status.history);
        let entries = periods.map(|period| SitePeriod::new(period.clone(), known_until));
        let site = monitor.desired().site().unwrap_or_default().to_owned();
        Self {
            cluster: cluster.map(String::from),
            dropped: status
                .and_then(|status| status.dropped_periods)
                .unwrap_or(0),
            unreadable: monitor.unreadable_periods(),
            uids: Vec::from_iter(monitor.uid().map(str::to_owned)),
            ..Self::new(monitor.key(), site, entries.collect(), known_until)
        }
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

    /// `namespace/name`, after its cluster if it has one.
    pub fn monitor(&self) -> String {
        monitor_name(self.cluster.as_deref(), &self.key.namespace, &self.key.name)
    }

    /// Each time in its reach in which nothing was seen to run, but for those in which no leader looked at all.
    pub fn unobserved(&self) -> Vec<Unobserved> {
        let mut gaps = Vec::new();
        let mut accounted_until = self.reach.start;
        for entry in &self.entries {
            if accounted_until < entry.period.from {
                gaps.push(gap(accounted_until, Some(entry.period.from), NO_PERIOD));
            }
            gaps.extend_from_slice(&entry.period.unobserved);
            accounted_until = entry.accounted_until();
        }
        if accounted_until < self.reach.end {
            let reason = match self.entries.last() {
                Some(last) if last.period.until.is_none() => self.why_it_fades,
                _ => NO_PERIOD,
            };
            gaps.push(gap(accounted_until, None, reason));
        }
        let passed_over = self.passed_over.iter();
        gaps.extend(passed_over.map(|span| gap(span.start, Some(span.end), CONTROLLER_AWAY)));
        gaps.sort_by_key(|gap| gap.from);
        gaps
    }

    /// Whether both are of one monitor, which shows in a period that went from the one source to the other.
    pub(super) fn shares_a_period_with(&self, other: &Self) -> bool {
        let is_shared = |ours: &SitePeriod| {
            let theirs = other
                .position_of(ours)
                .ok()
                .map(|index| &other.entries[index]);
            theirs.is_some_and(|theirs| ours.is_a_copy || theirs.is_a_copy)
        };
        let is_one_object = self.uids.iter().any(|uid| other.uids.contains(uid));
        is_one_object
            && (self.entries.is_empty()
                || other.entries.is_empty()
                || self.entries.iter().any(is_shared))
    }

    fn position_of(&self, entry: &SitePeriod) -> Result<usize, usize> {
        self.entries
            .binary_search_by_key(&entry.period.from, |ours| ours.period.from)
    }

    /// Adds what another source has of this monitor. Of two versions of a period, the one that knows more counts.
    pub(super) fn merge(&mut self, other: Self) {
        for mut theirs in other.entries {
            match self.position_of(&theirs) {
                Err(index) => self.entries.insert(index, theirs),
                Ok(index) => {
                    let ours = &mut self.entries[index];
                    let knowledge = |entry: &SitePeriod| {
                        (entry.period.until.is_some(), entry.accounted_until())
                    };
                    if knowledge(&theirs) > knowledge(ours) {
                        std::mem::swap(ours, &mut theirs);
                    }
                    ours.changed_by = ours.changed_by.take().or(theirs.changed_by);
                    ours.unwatched.extend(theirs.unwatched);
                }
            }
        }
        self.cluster = self.cluster.take().or(other.cluster);
        self.unreadable += other.unreadable;
        if other.reach.end > self.reach.end {
            self.deleted_at = other.deleted_at;
        }
        let first = self
            .entries
            .first()
            .map_or(Timestamp::MAX, |first| first.period.from);
        self.reach = Span::new(
            self.reach.start.min(first),
            self.reach.end.max(other.reach.end),
        );
        self.passed_over.extend(other.passed_over);
        self.uids.extend(other.uids);
    }
}

pub(super) fn gap(from: Timestamp, until: Option<Timestamp>, reason: &str) -> Unobserved {
    Unobserved {
        from,
        until,
        reason: reason.to_owned(),
    }
}

pub fn monitor_name(cluster: Option<&str>, namespace: &str, name: &str) -> String {
    Vec::from_iter(cluster.into_iter().chain([namespace, name])).join("/")
}

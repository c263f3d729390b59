//! Gathers periods from the server's log lines, which may come in any order and any number of times.
//!
//! It keeps only periods and clinical changes, so a log of any length can stream through it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

use super::timeline::{SitePeriod, Timeline};
use crate::monitor::{Period, Unobserved, Values, next_midnight};
use crate::record::{Decision, Entry, Line, LoggedPeriod, NotALine};

/// How long after midnight the controller may take to log each period that lasts.
const DAILY_LINE_DELAY: SignedDuration = SignedDuration::from_mins(1);
/// The reason for time in which a period may have ended or begun, but the line for that is missing.
const NOT_IN_LOG: &str = "NotInLog";

#[derive(Default)]
pub struct Log {
    /// By namespace, name and site, since the logs of several clusters may be mixed.
    periods: BTreeMap<[String; 3], BTreeMap<Timestamp, Sighting>>,
    /// By `namespace/name` and site, then by time and user.
    changes: HashMap<[String; 2], BTreeMap<(Timestamp, String), Values>>,
    /// The first and last time of any line of riskgate's.
    pub(super) covers: Option<(Timestamp, Timestamp)>,
    /// When the server said that it had lost lines, and how many.
    pub(super) losses: BTreeSet<(Timestamp, u64)>,
    /// The lines that gave nothing.
    pub skipped_lines: usize,
}

/// A period, as its latest line has it.
struct Sighting {
    logged_at: Timestamp,
    period: Period,
}

impl Log {
    pub fn add_line(&mut self, text: &str) -> Result<(), NotALine> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let Line {
            timestamp, entry, ..
        } = Line::parse(text).inspect_err(|_| self.skipped_lines += 1)?;
        match entry {
            Entry::Period(period) => self.add_period(timestamp, *period),
            Entry::Decision(decision) => self.add_decision(timestamp, *decision),
            Entry::LinesLost { lost_lines } => {
                self.losses.insert((timestamp, lost_lines));
            }
            Entry::PolicyDecision { .. } | Entry::RuntimeDecision { .. } | Entry::Other => {}
        }
        let (first, last) = self.covers.unwrap_or((timestamp, timestamp));
        self.covers = Some((first.min(timestamp), last.max(timestamp)));
        Ok(())
    }

    /// Each line holds the whole period, so the latest counts.
    fn add_period(&mut self, logged_at: Timestamp, line: LoggedPeriod) {
        let (monitor, period) = line.into_parts();
        let key = [monitor.namespace, monitor.name, period.site.clone()];
        let periods = self.periods.entry(key).or_default();
        let is_latest = periods
            .get(&period.from)
            .is_none_or(|known| (known.logged_at, known.period.until) < (logged_at, period.until));
        if is_latest {
            periods.insert(period.from, Sighting { logged_at, period });
        }
    }

    fn add_decision(&mut self, time: Timestamp, decision: Decision) {
        let Decision {
            answer,
            site,
            old,
            new,
            ..
        } = decision;
        // Most lines end here.
        if !answer.allowed || answer.dry_run || new == old {
            return;
        }
        // A change of only the replicas or the channel begins no period.
        let [old, new] = [old, new].map(|values| values.recorded_for(&values));
        if let Some(site) = site
            && new != old
        {
            let changes = self.changes.entry([answer.object, site]).or_default();
            changes.insert((time, answer.user), new);
        }
    }

    pub fn timelines(&self) -> Vec<Timeline> {
        let Some((_, last_line)) = self.covers else {
            return Vec::new();
        };
        let mut timelines = Vec::new();
        for ([namespace, name, site], periods) in &self.periods {
            let mut timeline = Timeline {
                cluster: None,
                namespace: namespace.clone(),
                name: name.clone(),
                site: site.clone(),
                entries: Vec::new(),
                dropped: 0,
                unreadable: 0,
                known_until: last_line,
            };
            let mut periods = periods.values().peekable();
            while let Some(logged) = periods.next() {
                timeline.push(match periods.peek() {
                    Some(next) => logged.followed_by(&next.period),
                    None => logged.as_the_last(last_line),
                });
            }
            if let Some(changes) = self
                .changes
                .get(&[format!("{namespace}/{name}"), site.clone()])
            {
                attribute(&mut timeline.entries, changes);
            }
            timelines.push(timeline);
        }
        timelines
    }
}

impl Sighting {
    /// The period, with any time before `next` that its line does not account for as a gap.
    fn followed_by(&self, next: &Period) -> Period {
        let mut period = self.period.clone();
        // Without the line that ended it, it is known to have lasted only until this one.
        let open_gap = period.unobserved.pop_if(|gap| gap.until.is_none());
        let last_seen = open_gap.map_or(self.logged_at, |gap| gap.from);
        let until = *period.until.get_or_insert(last_seen.min(next.from));
        let end_of_last_gap = period.unobserved.last().and_then(|gap| gap.until);
        let accounted_until = end_of_last_gap.map_or(until, |end| end.max(until));
        if accounted_until < next.from {
            period.unobserved.push(Unobserved {
                from: accounted_until,
                until: Some(next.from),
                reason: NOT_IN_LOG.to_owned(),
            });
        }
        period
    }

    /// The period, with an open gap if the logs go on to a later day and never mention it again.
    fn as_the_last(&self, last_line: Timestamp) -> Period {
        let mut period = self.period.clone();

        let silence = last_line.duration_since(next_midnight(self.logged_at));
        if period.is_being_seen() && silence > DAILY_LINE_DELAY {
            period.unobserved.push(Unobserved {
                from: self.logged_at,
                until: None,
                reason: NOT_IN_LOG.to_owned(),
            });
        }
        period
    }
}

/// Credits a period to the monitor's latest change before it, if that change asked for what then ran and came after the
/// previous period began. Otherwise someone changed only the runtime, and the webhook did not see who.
fn attribute(entries: &mut [SitePeriod], changes: &BTreeMap<(Timestamp, String), Values>) {
    let mut previous_from = Timestamp::MIN;
    for entry in entries {
        let earlier = changes.range(..(entry.from, String::new())).next_back();
        if let Some(((time, user), desired)) = earlier
            && *time >= previous_from
            && entry.running.or(desired) == *desired
        {
            entry.changed_by = Some(user.clone());
        }
        previous_from = entry.from;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn time(minute: usize) -> String {
        format!("2027-03-01T10:{minute:02}:00Z")
    }

    /// Two monitors go through four models each. Every period is logged as it begins and as it ends.
    fn lines() -> Vec<String> {
        let mut lines = Vec::new();
        for name in ["a", "b"] {
            for step in 0..4 {
                let (start, model) = (10 * step + 1, format!("model-{step}"));
                lines.push(json!({
                    "timestamp": time(start - 1), "level": "INFO", "message": "decision", "version": 1,
                    "object": format!("default/{name}"), "site": name, "user": format!("user-{step}"),
                    "allowed": true, "new_model_version": model,
                }));
                let mut period = json!({
                    "timestamp": time(start), "level": "INFO", "message": "period", "version": 1,
                    "namespace": "default", "name": name, "site": name, "from": time(start), "model_version": model,
                });
                lines.push(period.clone());
                period["timestamp"] = time(start + 10).into();
                period["until"] = time(start + 10).into();
                lines.push(period);
            }
        }
        lines.push(
            json!({"timestamp": time(5), "level": "WARN", "message": "log lines were lost here, because stderr did not take them", "lost_lines": 3}),
        );
        lines.iter().map(ToString::to_string).collect()
    }

    fn log_of(lines: &[String]) -> Log {
        let mut log = Log::default();
        for line in lines {
            log.add_line(line).unwrap();
        }
        log
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(200) })]

        #[test]
        fn shuffling_and_repeating_lines_changes_no_answer(
            (kept, shuffled) in proptest::sample::subsequence(lines(), 1..=25).prop_flat_map(|kept| {
                let repeats = proptest::sample::subsequence(kept.clone(), 0..=kept.len());
                let original = kept.clone();
                let with_repeats = repeats.prop_map(move |repeats| [original.clone(), repeats].concat());
                (Just(kept), with_repeats.prop_shuffle())
            })
        ) {
            let (expected, actual) = (log_of(&kept), log_of(&shuffled));
            prop_assert_eq!(actual.timelines(), expected.timelines());
            prop_assert_eq!(actual.covers, expected.covers);
            prop_assert_eq!(actual.losses, expected.losses);
        }
    }

    #[test]
    fn a_period_whose_last_line_is_missing_does_not_reach_the_next() {
        let mut lines = lines();
        lines.remove(2);
        let first = &log_of(&lines).timelines()[0].entries[0];
        assert_eq!(first.changed_by.as_deref(), Some("user-0"));
        assert_eq!(first.until, Some(first.from));
        assert_eq!(
            json!(first.unobserved),
            json!([{"from": time(1), "until": time(11), "reason": "NotInLog"}])
        );
    }

    #[test]
    fn a_period_that_is_missing_whole_leaves_a_gap() {
        let gaps = |lines: &[String]| json!(log_of(lines).timelines()[0].entries[0].unobserved);
        let mut lines = lines();
        assert_eq!(gaps(&lines), json!([]));
        lines.drain(3..6);
        assert_eq!(
            gaps(&lines),
            json!([{"from": time(11), "until": time(21), "reason": "NotInLog"}])
        );
    }

    #[test]
    fn a_period_that_lasts_is_known_only_while_each_day_has_a_line_for_it() {
        let begins = &lines()[1];
        let known_until = |later_lines: &[String]| {
            let log = log_of(&[std::slice::from_ref(begins), later_lines].concat());
            let timeline = &log.timelines()[0];
            timeline.end_of(&timeline.entries[0]).to_string()
        };
        let other_line = |time: &str| {
            json!({"timestamp": time, "level": "INFO", "message": "other"}).to_string()
        };
        let mut repeated: serde_json::Value = serde_json::from_str(begins).unwrap();
        repeated["timestamp"] = "2027-03-09T00:00:01Z".into();

        assert_eq!(
            known_until(&[other_line("2027-03-01T23:00:00Z")]),
            "2027-03-01T23:00:00Z"
        );
        assert_eq!(known_until(&[other_line("2027-03-09T12:00:00Z")]), time(1));
        assert_eq!(
            known_until(&[repeated.to_string(), other_line("2027-03-09T12:00:00Z")]),
            "2027-03-09T12:00:00Z"
        );
    }
}

//! Gathers periods from log lines that are in no record, as those of 0.2.0 are. They may come in any order and any number
//! of times, and nothing tells which are missing or what cluster each is from.
//!
//! It keeps only periods and clinical changes, so a log of any length can stream through it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

use super::past::Gap;
use super::span::Span;
use super::timeline::{NOT_IN_LOG, SitePeriod, Timeline, gap};
use crate::monitor::{ObjectKey, Period, Values};
use crate::record::{Decision, Entry, Line, LoggedPeriod};
use crate::text::counted;

/// Each period that lasted was logged again within a minute of each midnight in UTC.
const UNTIL_THE_DAILY_LINE: SignedDuration = SignedDuration::from_mins(24 * 60 + 1);

#[derive(Default)]
pub(super) struct Log {
    /// By monitor and site, and then by start.
    periods: BTreeMap<(ObjectKey, String), BTreeMap<Timestamp, Sighting>>,
    /// By `namespace/name` and site, then by time and user.
    changes: HashMap<[String; 2], BTreeMap<(Timestamp, String), Values>>,
    /// From the first line of the server's to the last.
    reach: Option<Span>,
    /// For each file, the time of its last period or decision.
    last_lines: HashMap<usize, Timestamp>,
    /// When the server said that it had lost lines, and how many.
    losses: BTreeSet<(Timestamp, u64)>,
}

/// A period, as its latest line has it.
struct Sighting {
    logged_at: Timestamp,
    file: usize,
    uid: Option<String>,
    period: Period,
}

impl Log {
    pub fn add(
        &mut self,
        Line {
            timestamp, entry, ..
        }: Line,
        file: usize,
    ) {
        let reach = self.reach.unwrap_or(Span::new(timestamp, timestamp));
        self.reach = Some(Span::new(
            reach.start.min(timestamp),
            reach.end.max(timestamp),
        ));
        match entry {
            Entry::Period(period) => self.add_period(timestamp, file, *period),
            Entry::Decision(decision) => self.add_decision(timestamp, *decision),
            Entry::LinesLost { lost_lines } => {
                self.losses.insert((timestamp, lost_lines));
            }
            Entry::PolicyDecision { .. } | Entry::RuntimeDecision { .. } => {}
            // Any program that logs as the server does may have written it.
            _ => return,
        }
        let last_line = self.last_lines.entry(file).or_insert(timestamp);
        *last_line = timestamp.max(*last_line);
    }

    /// Each line holds the whole period, so the latest counts.
    fn add_period(&mut self, logged_at: Timestamp, file: usize, mut line: LoggedPeriod) {
        let uid = line.uid.take();
        let (monitor, period) = line.into_parts();
        let periods = self
            .periods
            .entry((monitor, period.site.clone()))
            .or_default();
        let is_latest = periods
            .get(&period.from)
            .is_none_or(|known| (known.logged_at, known.period.until) < (logged_at, period.until));
        if is_latest {
            periods.insert(
                period.from,
                Sighting {
                    logged_at,
                    file,
                    uid,
                    period,
                },
            );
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

    pub fn has_periods(&self) -> bool {
        !self.periods.is_empty()
    }

    /// What the lines say of their own limits.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        if let Some(reach @ Span { start, end }) = self.reach {
            let text = format!("the logs reach only from {start:.0} to {end:.0}");
            gaps.extend(Gap::around(reach, &text));
        }
        for &(time, lost) in &self.losses {
            let lost = counted(usize::try_from(lost).unwrap_or(usize::MAX), "line");
            let text = format!("the server lost {lost} at {time:.0}");
            gaps.push(Gap::new(Span::new(Timestamp::MIN, time), NOT_IN_LOG, text).lingering());
        }
        gaps
    }

    pub fn into_timelines(self) -> Vec<Timeline> {
        let last_line = self
            .last_lines
            .values()
            .copied()
            .max()
            .unwrap_or(Timestamp::MIN);
        let mut timelines = Vec::new();
        for ((key, site), periods) in self.periods {
            let mut uids = Vec::from_iter(periods.values().filter_map(|logged| logged.uid.clone()));
            uids.dedup();
            let mut entries = Vec::new();
            let mut periods = periods.into_values().peekable();
            while let Some(logged) = periods.next() {
                entries.push(match periods.peek() {
                    Some(next) => logged.followed_by(&next.period),
                    None => {
                        let end_of_its_file = self.last_lines[&logged.file];
                        logged.into_the_last(end_of_its_file)
                    }
                });
            }
            if let Some(changes) = self.changes.get(&[key.to_string(), site.clone()]) {
                attribute(&mut entries, changes);
            }
            let timeline = Timeline::new(key, site, entries, last_line);
            timelines.push(Timeline { uids, ..timeline });
        }
        timelines
    }
}

impl Sighting {
    fn followed_by(self, next: &Period) -> SitePeriod {
        let mut entry = SitePeriod::new(self.period, self.logged_at);
        entry.account_for_lost_lines(next.from);
        entry
    }

    /// Only its own file can show that it lasted, since another may be another cluster's.
    fn into_the_last(mut self, end_of_its_file: Timestamp) -> SitePeriod {
        let to_the_day = TimestampRound::new()
            .smallest(Unit::Hour)
            .increment(24)
            .mode(RoundMode::Floor);
        let its_day = self.logged_at.round(to_the_day).unwrap_or(self.logged_at);
        if self.period.is_being_seen()
            && end_of_its_file.duration_since(its_day) > UNTIL_THE_DAILY_LINE
        {
            self.period
                .unobserved
                .push(gap(self.logged_at, None, NOT_IN_LOG));
        }
        SitePeriod::new(self.period, end_of_its_file)
    }
}

/// Credits a period to the monitor's latest changes before it, if they asked for what then ran and came after the previous
/// period began. An admitted write may have failed, so two users mean that neither is known to have made it.
fn attribute(entries: &mut [SitePeriod], changes: &BTreeMap<(Timestamp, String), Values>) {
    let mut previous_from = Timestamp::MIN;
    for SitePeriod {
        period, changed_by, ..
    } in entries
    {
        let since = changes.range((previous_from, String::new())..(period.from, String::new()));
        let asking = since
            .rev()
            .take_while(|(_, desired)| period.running.are_asked_for_by(desired));
        let mut users = BTreeSet::from_iter(asking.map(|((_, user), _)| user));
        *changed_by = users.pop_first().filter(|_| users.is_empty()).cloned();
        previous_from = period.from;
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
            log.add(Line::parse(line).unwrap(), 0);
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
            prop_assert_eq!(actual.gaps(), expected.gaps());
            prop_assert_eq!(actual.into_timelines(), expected.into_timelines());
        }
    }

    #[test]
    fn a_period_whose_last_line_is_missing_does_not_reach_the_next() {
        let mut lines = lines();
        lines.remove(2);
        let first = &log_of(&lines).into_timelines()[0].entries[0];
        assert_eq!(first.changed_by.as_deref(), Some("user-0"));
        assert_eq!(first.period.until, Some(first.period.from));
        assert_eq!(
            json!(first.period.unobserved),
            json!([{"from": time(1), "until": time(11), "reason": "NotInLog"}])
        );
    }

    #[test]
    fn a_period_that_is_missing_whole_leaves_a_gap() {
        let gaps = |lines: &[String]| {
            json!(
                log_of(lines).into_timelines()[0].entries[0]
                    .period
                    .unobserved
            )
        };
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
            log.into_timelines()[0].entries[0].last_seen.to_string()
        };
        let other_line = |time: &str| {
            json!({"timestamp": time, "level": "INFO", "message": "decision"}).to_string()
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

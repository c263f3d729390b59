//! Extends a monitor's history by one look at its runtime.
//!
//! A look that finds nothing new changes nothing, so an idle cluster gets no writes.

use jiff::{SignedDuration, Timestamp};

use crate::monitor::{
    Health, Monitor, Observation, Period, Restart, Rollout, Runtime, Unobserved, Values, VersionUrl,
};

const MAX_PERIODS: usize = 16;
/// For each period. Past this, the two oldest become one that covers both.
const MAX_UNOBSERVED: usize = 4;
/// Looks this close together count as one unbroken watch. The controller looks every second.
const UNBROKEN: SignedDuration = SignedDuration::from_secs(2);

/// One observation of a runtime, by the controller.
pub struct RuntimeLook<'a> {
    pub site: &'a str,
    /// What runs, or the reason for which nothing was seen to run.
    pub running: Result<Values, &'static str>,
    pub now: Timestamp,
    /// The last look of which the history is known to take account.
    pub previous: Option<Timestamp>,
    /// A shorter time with no look, with the same values on both sides, is not kept in the period. The record's looks
    /// name it, once for all monitors.
    pub tolerance: SignedDuration,
}

/// The values that the runtime runs, or the reason to record for the unobserved time. `newest` is the monitor's latest period.
pub fn what_runs(
    monitor: &Monitor,
    observation: &Observation,
    newest: Option<&Period>,
) -> Result<Values, &'static str> {
    let Ok(
        runtime @ Runtime {
            unreadable: None, ..
        },
    ) = observation
    else {
        return Err("RuntimeStateUnavailable");
    };
    if runtime.health == Health::WorkloadUnavailable {
        return Err(Unobserved::NO_PODS);
    }
    // Until a rollout ends, old pods serve too, though the Deployment states only the new values.
    let has_old_pods = matches!(runtime.rollout, Rollout::Unfinished | Rollout::Stalled);
    if has_old_pods || runtime.version_url == VersionUrl::Unsettled {
        return Err("RolloutInProgress");
    }
    match runtime.pods.restart(monitor.status()) {
        Restart::NotNeeded => Ok(with_its_digest(runtime, newest)),
        Restart::Pending(_) => Err("RestartPending"),
        Restart::Unknown(_) => Err("RuntimeStateUnavailable"),
    }
}

/// A tag may be pushed again, so only a digest tells two builds apart. Pods that have different ones give none.
fn with_its_digest(runtime: &Runtime, newest: Option<&Period>) -> Values {
    let values = runtime.values.clone();
    let digests = runtime.pods.digests_of(&values);
    let digest = match digests.len() {
        1 => digests.first().copied(),
        // A Deployment is still available for a moment after its last pod has gone.
        0 if runtime.pods.failure.is_none() => newest
            .filter(|period| period.is_being_seen() && period.running.image() == values.image())
            .and_then(|period| period.running.image_digest()),
        _ => None,
    };
    match digest {
        Some(digest) => values.with_digest(digest),
        None => values,
    }
}

/// Adds `look` to `history`, of which it needs only the newest period.
/// `begin` makes the period for values that are new.
pub fn extend(
    history: &mut Vec<Period>,
    look: RuntimeLook<'_>,
    begin: impl FnOnce(Values) -> Period,
) {
    let now = look.now;
    if let Some(current) = history.last_mut().filter(|period| period.until.is_none()) {
        let last_seen = last_seen(current, look.previous).min(now);
        let was_away = now.duration_since(last_seen) > UNBROKEN;
        match &look.running {
            Err(reason) => {
                // If the controller was away too, this reason does not explain all of that time.
                let is_late = now.duration_since(last_seen) > look.tolerance;
                open_gap(current, last_seen, if is_late { "Various" } else { reason });
                return;
            }
            Ok(running) if *running == current.running && look.site == current.site => {
                if has_open_gap(current) || now.duration_since(last_seen) > look.tolerance {
                    close_gap(current, last_seen, now);
                }
                return;
            }
            Ok(_) if was_away || has_open_gap(current) => {
                // The change came at some time between the two looks.
                close_gap(current, last_seen, now);
                current.until = Some(last_seen);
            }
            Ok(_) => current.until = Some(now),
        }
    }
    if let Ok(running) = look.running {
        history.push(begin(running));
    }
}

/// Ends the period of a monitor that is gone.
pub fn end(period: &mut Period, last_look: Option<Timestamp>) {
    period.until = Some(last_seen(period, last_look));
    period.unobserved.pop_if(|gap| gap.until.is_none());
}

/// Drops the periods for which a status has no room, and returns how many those are.
pub fn drop_oldest(history: &mut Vec<Period>) -> usize {
    let excess = history.len().saturating_sub(MAX_PERIODS);
    history.drain(..excess);
    excess
}

/// The last time at which the period's values are known to have been running.
fn last_seen(period: &Period, previous_look: Option<Timestamp>) -> Timestamp {
    let last_recorded = match period.unobserved.last() {
        Some(Unobserved {
            from, until: None, ..
        }) => return *from,
        Some(Unobserved {
            until: Some(until), ..
        }) => *until,
        None => period.from,
    };
    previous_look.map_or(last_recorded, |look| look.max(last_recorded))
}

fn has_open_gap(period: &Period) -> bool {
    period
        .unobserved
        .last()
        .is_some_and(|gap| gap.until.is_none())
}

/// Begins a gap, unless one is open. That one keeps the reason with which it began.
fn open_gap(period: &mut Period, from: Timestamp, reason: &str) {
    if !has_open_gap(period) {
        period.unobserved.push(Unobserved {
            from,
            until: None,
            reason: reason.to_owned(),
        });
    }
}

fn close_gap(period: &mut Period, from: Timestamp, until: Timestamp) {
    // With none open, no controller was there to open it.
    open_gap(period, from, "ControllerAway");
    let gaps = &mut period.unobserved;
    if let Some(gap) = gaps.last_mut() {
        gap.until = Some(until);
    }
    if gaps.len() > MAX_UNOBSERVED {
        let oldest = gaps.remove(0);
        gaps[0].from = oldest.from;
        gaps[0].reason = "Various".to_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[derive(Default)]
    struct Record {
        history: Vec<Period>,
        previous: Option<Timestamp>,
        dropped: usize,
    }

    impl Record {
        /// Looks once in each of `seconds`, and finds `model`, or a reason that starts with a capital.
        fn look(
            &mut self,
            seconds: impl IntoIterator<Item = i64>,
            model: &'static str,
        ) -> &mut Self {
            for now in seconds.into_iter().map(at) {
                let running = crate::testing::with_model(model);
                let look = RuntimeLook {
                    site: "seoul",
                    running: if model.starts_with(char::is_uppercase) {
                        Err(model)
                    } else {
                        Ok(running)
                    },
                    now,
                    previous: self.previous.replace(now),
                    tolerance: SignedDuration::from_secs(60),
                };
                extend(&mut self.history, look, |running| Period {
                    site: "seoul".to_owned(),
                    from: now,
                    until: None,
                    running,
                    release: None,
                    change_ref: None,
                    source_revision: None,
                    policy_digest: String::new(),
                    unobserved: Vec::new(),
                });
                self.dropped += drop_oldest(&mut self.history);
            }
            self
        }

        /// Each period as `model from-until`, with each of its gaps in brackets.
        fn outline(&self) -> Vec<String> {
            let span = |from: Timestamp, until: Option<Timestamp>| {
                let until = until.map(|until| until.as_second().to_string());
                format!("{}-{}", from.as_second(), until.unwrap_or_default())
            };
            let describe = |period: &Period| {
                let model = period.running.model().unwrap();
                let mut line = format!("{model} {}", span(period.from, period.until));
                for gap in &period.unobserved {
                    line += &format!(" [{} {}]", gap.reason, span(gap.from, gap.until));
                }
                line
            };
            self.history.iter().map(describe).collect()
        }
    }

    #[test]
    fn a_change_that_is_watched_ends_one_period_as_the_next_begins() {
        let outline = Record::default()
            .look(0..5, "NoPods")
            .look(5..100, "a")
            .look(100..200, "b")
            .look(200..300, "a")
            .outline();
        assert_eq!(outline, ["a 5-100", "b 100-200", "a 200-"]);
    }

    #[test]
    fn a_change_that_is_found_after_an_outage_is_dated_between_the_two_looks() {
        let outline = Record::default()
            .look(0..=10, "a")
            .look([30], "b")
            .outline();
        assert_eq!(outline, ["a 0-10 [ControllerAway 10-30]", "b 30-"]);
    }

    #[test]
    fn with_no_known_last_look_nothing_is_assumed_since_the_period_began() {
        let mut record = Record::default();
        record.look(0..=500, "a").previous = None;
        assert_eq!(
            record.look([900], "a").outline(),
            ["a 0- [ControllerAway 0-900]"]
        );
    }

    #[test]
    fn a_rollout_lies_between_two_periods() {
        let mut record = Record::default();
        record.look(0..=10, "a").look(11..20, "RolloutInProgress");
        assert_eq!(record.outline(), ["a 0- [RolloutInProgress 10-]"]);
        assert_eq!(
            record.look([20], "b").outline(),
            ["a 0-10 [RolloutInProgress 10-20]", "b 20-"]
        );
    }

    #[test]
    fn a_period_keeps_each_break_that_was_seen_and_each_long_time_with_no_look() {
        let outline = Record::default()
            .look(0..=10, "a")
            .look(11..20, "NoPods")
            .look([20, 50], "a")
            .look(51..200, "NoPods")
            .look([200, 300], "a")
            .outline();
        assert_eq!(
            outline,
            ["a 0- [NoPods 10-20] [NoPods 50-200] [ControllerAway 200-300]"]
        );
    }

    #[test]
    fn breaks_push_no_period_out_and_none_is_forgotten() {
        let mut record = Record::default();
        record
            .look([0], "a")
            .look([1], "b")
            .look((1..=50).map(|number| number * 100), "b");
        let gaps = "[Various 1-4700] [ControllerAway 4700-4800] [ControllerAway 4800-4900] [ControllerAway 4900-5000]";
        assert_eq!(
            record.outline(),
            ["a 0-1".to_owned(), format!("b 1- {gaps}")]
        );
    }

    #[test]
    fn the_newest_sixteen_periods_are_kept_and_the_rest_counted() {
        let mut record = Record::default();
        for second in 0..20 {
            record.look([second], if second % 2 == 0 { "a" } else { "b" });
        }
        assert_eq!(record.dropped, 4);
        assert_eq!(record.outline().len(), 16);
        assert_eq!(record.outline()[0], "a 4-5");
    }

    #[test]
    fn a_rollout_that_leaves_old_pods_is_no_period_of_the_new_values() {
        use serde_json::json;

        use crate::monitor::Observer;
        use crate::testing::{deployment, exports, monitor};

        let with_updated_replicas = |updated: u8| {
            let status = json!({"replicas": 2, "availableReplicas": 2, "updatedReplicas": updated});
            let runtimes = exports([deployment(json!({"status": status}))]);
            let monitor = monitor(json!({}));
            what_runs(&monitor, &runtimes.observe(&monitor.target()), None).map(|_| ())
        };
        assert_eq!(with_updated_replicas(1), Err("RolloutInProgress"));
        assert_eq!(with_updated_replicas(2), Ok(()));
    }
}

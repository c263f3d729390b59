//! Keeps each monitor's status current, on the replica that leads.
//!
//! Whenever anything changes, it compares every monitor with the cache. That takes microseconds for
//! each, and needs no list of which annotation, probe, policy or deadline affects which monitor.
//! While nothing changes it rests, and only checks that what it knows is still current.

mod events;
mod history;
mod progress;
mod write;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::api::Api;
use super::cache::Cache;
use super::changes::Wake;
use super::lease::{Elector, LastLook};
use super::policy_in_force::PolicyInForce;
use crate::monitor::{Monitor, ObjectKey, Observer, Period, Status, next_midnight};
use crate::policy::{Operation, Policy, Request};
use crate::verdict::judge;
use history::Recorder;
use progress::Progress;
use write::{Written, write_status};

/// Status writes in flight.
const CONCURRENCY: usize = 8;

pub struct Controller {
    api: Api,
    cache: Arc<Cache>,
    policy: PolicyInForce,
    elector: Elector,
    /// Whether the last pass, or the present one so far, left a status that may be out of date.
    may_be_stale: AtomicBool,
    /// When the latest pass began. While one drags on, no other change is acted on.
    pass_started: Mutex<Instant>,
    is_stopping: AtomicBool,
}

/// What the controller keeps of one monitor from pass to pass.
///
/// It does not hold the monitor, or a pass that writes every status would keep two versions of each.
struct Tracked {
    uid: Option<String>,
    /// The period to end if the monitor is deleted.
    newest_period: Option<Box<Period>>,
    progress: Progress,
    /// The last look at its runtime of which the stored history takes account.
    last_look: Option<Timestamp>,
    /// Whether its latest visit left its status perhaps out of date.
    may_be_stale: bool,
}

/// A monitor that a pass is about to visit.
struct Visit {
    monitor: Arc<Monitor>,
    tracked: Tracked,
}

/// What the statuses depend on, apart from the changes that the cache signals. The controller may
/// rest for as long as this holds.
struct Inputs {
    policy: Arc<Policy>,
    /// The time in which the clock alone changes no status, and makes no period due for the log.
    lasts: Range<Timestamp>,
}

impl Controller {
    pub fn new(api: Api, cache: Arc<Cache>, policy: PolicyInForce, elector: Elector) -> Self {
        Self {
            api,
            cache,
            policy,
            elector,
            may_be_stale: AtomicBool::new(false),
            pass_started: Mutex::new(Instant::now()),
            is_stopping: AtomicBool::new(false),
        }
    }

    pub fn elector(&self) -> &Elector {
        &self.elector
    }

    /// Whether, as far as this replica can tell, some status may be out of date.
    pub fn may_have_stale_status(&self) -> bool {
        let is_stuck = self.pass_started.lock().elapsed() > self.cache.stale_after();
        is_stuck
            || self.may_be_stale.load(Relaxed)
            || !self.elector.sees_a_leader()
            || !self.cache.has_every_monitor()
    }

    /// Makes [`Self::run`] return once the writes that have begun, and their Events, are done.
    ///
    /// Dropping `run`'s future instead could store a status without its Event. The next leader would
    /// find the status right, and never send that Event.
    pub fn stop(&self) {
        self.is_stopping.store(true, Relaxed);
        self.cache.changes.mark();
    }

    pub async fn run(&self) {
        let mut changes = self.cache.changes.subscribe();
        let mut tracked = HashMap::new();
        // Set while the last pass found every status right, and nothing has changed since.
        let mut resting_on = None;
        while !self.is_stopping.load(Relaxed) {
            *self.pass_started.lock() = Instant::now();
            let now = now_to_the_millisecond();
            if resting_on
                .as_ref()
                .is_some_and(|inputs| self.holds(inputs, now))
            {
                self.look_without_judging(&mut tracked, now);
            } else {
                let inputs = self.inputs(now);
                let found_all_right = self.pass(&mut tracked, now).await;
                resting_on = if found_all_right { inputs } else { None };
            }
            if changes.next().await == Wake::Change {
                resting_on = None;
            }
        }
    }

    /// `None` if the controller may not rest: it has no policy, does not lead, or has a stale cache.
    fn inputs(&self, now: Timestamp) -> Option<Inputs> {
        let policy = self.policy.get().clone()?;
        // Even at rest, no status goes unjudged for longer than the cache may be silent.
        let latest = now.checked_add(self.cache.stale_after()).ok()?;
        let end = policy
            .audits_hold_until(now)
            .min(latest)
            .min(next_midnight(now));
        let lasts = now..end;
        self.leads_with_a_current_cache()
            .then_some(Inputs { policy, lasts })
    }

    fn holds(&self, inputs: &Inputs, now: Timestamp) -> bool {
        let in_force = self.policy.get();
        let is_same_policy = in_force
            .as_ref()
            .is_some_and(|policy| Arc::ptr_eq(policy, &inputs.policy));
        is_same_policy && inputs.lasts.contains(&now) && self.leads_with_a_current_cache()
    }

    fn leads_with_a_current_cache(&self) -> bool {
        self.may_write() && self.cache.has_every_monitor() && self.cache.runtimes_are_current()
    }

    /// Each runtime is known to be as it was, which for its history is as good as a visit.
    fn look_without_judging(&self, tracked: &mut HashMap<ObjectKey, Tracked>, now: Timestamp) {
        for monitor in tracked.values_mut() {
            monitor.last_look = Some(now);
        }
        self.note_look(now);
    }

    fn note_look(&self, time: Timestamp) {
        let namespaces = self.cache.watched_namespaces();
        self.elector.note_look(LastLook { time, namespaces });
    }

    /// Visits every monitor, and forgets those that are gone. Returns whether every status is right.
    async fn pass(&self, all: &mut HashMap<ObjectKey, Tracked>, started: Timestamp) -> bool {
        let leads_and_sees_all = self.may_write() && self.cache.has_every_monitor();
        let (present, missing) = self.match_up(all);
        // Otherwise a monitor may be missing only because it is out of sight.
        if leads_and_sees_all {
            for (key, deleted) in missing {
                if let Some(period) = deleted.newest_period {
                    history::log_end(&key, deleted.uid.as_deref(), *period, deleted.last_look);
                }
            }
        }

        let mut visits = stream::iter(present)
            .map(|visit| self.visit(visit))
            .buffer_unordered(CONCURRENCY);
        let mut may_be_stale = false;
        let mut looked_at_all = leads_and_sees_all;
        while let Some((key, tracked)) = visits.next().await {
            if tracked.may_be_stale {
                // This is reported before the pass ends, which is slow if every write times out.
                self.may_be_stale.store(true, Relaxed);
                may_be_stale = true;
            }
            looked_at_all &= tracked.last_look >= Some(started);
            all.insert(key, tracked);
        }
        self.may_be_stale.store(may_be_stale, Relaxed);
        if looked_at_all {
            self.note_look(started);
        }
        looked_at_all && !may_be_stale
    }

    /// The monitors to visit, each with what is known of it, and those of `previous` that are not among them.
    /// It leaves `previous` empty.
    fn match_up(
        &self,
        previous: &mut HashMap<ObjectKey, Tracked>,
    ) -> (Vec<Visit>, Vec<(ObjectKey, Tracked)>) {
        let monitors = if self.may_write() {
            self.cache.monitors()
        } else {
            None
        };
        let mut present = Vec::new();
        let mut missing = Vec::new();
        for (key, monitor) in monitors.unwrap_or_default() {
            let tracked = match previous.remove(&key) {
                Some(known) if known.uid.as_deref() == monitor.uid() => known,
                // Any that is known under this name was deleted, and this one made in its place.
                replaced => {
                    missing.extend(replaced.map(|replaced| (key, replaced)));
                    let newest = monitor.status().and_then(|status| status.history.last());
                    Tracked {
                        uid: monitor.uid().map(str::to_owned),
                        newest_period: newest.cloned().map(Box::new),
                        progress: Progress::default(),
                        last_look: self.elector.last_look_at(monitor.namespace()),
                        may_be_stale: true,
                    }
                }
            };
            present.push(Visit { monitor, tracked });
        }
        missing.extend(previous.drain());
        (present, missing)
    }

    /// Judges one monitor, and writes its status if that has changed.
    async fn visit(
        &self,
        Visit {
            monitor,
            mut tracked,
        }: Visit,
    ) -> (ObjectKey, Tracked) {
        // Yields now and then, so that a long pass does not hold up admission on the same thread.
        tokio::task::coop::consume_budget().await;
        let progress = &mut tracked.progress;
        tracked.may_be_stale = true;
        let now = now_to_the_millisecond();
        if !progress.waits_for_warm_up(self.cache.warm_up_allowance(&monitor.target()))
            && let Some(mut status) = self.status_of(&monitor, tracked.last_look, now)
        {
            let mut is_stored = monitor.has_status(&status);
            if progress.should_write(&monitor, &status) && self.may_write() {
                let outcome = write_status(&self.api, &monitor, &status).await;
                is_stored = matches!(outcome, Ok(Written::Stored));
                progress.record(&monitor, &status, outcome);
            }
            if is_stored {
                history::log_daily(&monitor, &status, tracked.last_look, now);
                tracked.last_look = Some(now);
                tracked.newest_period = status.history.pop().map(Box::new);
            }
            tracked.may_be_stale = progress.is_failing();
        }
        (monitor.key(), tracked)
    }

    fn may_write(&self) -> bool {
        self.elector.is_leader() && !self.is_stopping.load(Relaxed)
    }

    /// `None` while there is no policy, as a status without findings would be an all-clear.
    fn status_of(
        &self,
        monitor: &Monitor,
        previous_look: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<Status> {
        let policy = self.policy.get();
        let policy = policy.as_ref()?;
        let observation = self.cache.observe(&monitor.target());
        let request = Request::anonymous(Operation::Audit(monitor), now);
        let mut status = judge(request, policy, Some(&observation))
            .into_status()
            .expect("an audit with an observer always predicts");
        status.policy_digest = Some(policy.id().digest.clone());
        let recorder = Recorder {
            monitor,
            observation: &observation,
            policy,
            now,
            previous_look,
            tolerance: self.cache.stale_after(),
        };
        recorder.add_to(&mut status);
        Some(status)
    }
}

fn now_to_the_millisecond() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

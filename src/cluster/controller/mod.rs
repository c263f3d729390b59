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
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::api::Api;
use super::cache::Cache;
use super::changes::Wake;
use super::lease::{Elector, LastLook};
use super::patience::Patience;
use super::policy_in_force::PolicyInForce;
use super::record::RecordState;
use crate::monitor::{Monitor, ObjectKey, Observer, Status};
use crate::policy::{Operation, Policy, Request};
use crate::verdict::judge;
use progress::Progress;
use write::{Written, write_status};

/// Status writes in flight.
const CONCURRENCY: usize = 8;
/// How long a status waits for its period to be stored, so that one write can show both.
const RECORD_ALLOWANCE: Duration = Duration::from_secs(2);

pub struct Controller {
    api: Api,
    cache: Arc<Cache>,
    policy: PolicyInForce,
    elector: Arc<Elector>,
    record: Arc<RecordState>,
    /// Whether the last pass, or the present one so far, left a status that may be out of date.
    may_be_stale: AtomicBool,
    /// When the latest pass began. While one drags on, no other change is acted on.
    pass_started: Mutex<Instant>,
    is_stopping: AtomicBool,
}

/// What the controller keeps of one monitor from pass to pass.
///
/// It does not hold the monitor, or a pass that writes every status would keep two versions of each.
#[derive(Default)]
struct Tracked {
    uid: Option<String>,
    progress: Progress,
    warm_up: Patience,
    recording: Patience,
    /// Whether its latest visit found or left the whole status right, with the history.
    is_current: bool,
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
    /// The time in which the clock alone changes no status.
    lasts: Range<Timestamp>,
}

impl Controller {
    pub fn new(
        api: Api,
        cache: Arc<Cache>,
        policy: PolicyInForce,
        elector: Arc<Elector>,
        record: Arc<RecordState>,
    ) -> Self {
        Self {
            api,
            cache,
            policy,
            elector,
            record,
            may_be_stale: AtomicBool::new(false),
            pass_started: Mutex::new(Instant::now()),
            is_stopping: AtomicBool::new(false),
        }
    }

    pub fn elector(&self) -> &Elector {
        &self.elector
    }

    /// Of the record's batches, if this replica has read them.
    pub fn record_bytes(&self) -> Option<usize> {
        self.record.stored_bytes()
    }

    /// Whether, as far as this replica can tell, some status or the record may be out of date.
    pub fn may_have_stale_status(&self) -> bool {
        let is_stuck = self.pass_started.lock().elapsed() > self.cache.stale_after();
        is_stuck
            || self.may_be_stale.load(Relaxed)
            || self.record.is_failing()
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
            let now = Timestamp::now();
            if resting_on
                .as_ref()
                .is_some_and(|inputs| self.holds(inputs, now))
            {
                self.note_look(now);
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
        let end = policy.audits_hold_until(now).min(latest);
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

    fn note_look(&self, time: Timestamp) {
        let namespaces = self.cache.watched_namespaces();
        self.elector.note_look(LastLook { time, namespaces });
    }

    /// Visits every monitor, and forgets those that are gone. Returns whether every status is right.
    async fn pass(&self, all: &mut HashMap<ObjectKey, Tracked>, started: Timestamp) -> bool {
        let leads_and_sees_all = self.may_write() && self.cache.has_every_monitor();
        let mut visits = stream::iter(self.match_up(all))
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
            looked_at_all &= tracked.is_current;
            all.insert(key, tracked);
        }
        self.may_be_stale.store(may_be_stale, Relaxed);
        if looked_at_all {
            self.note_look(started);
        }
        looked_at_all && !may_be_stale
    }

    /// The monitors to visit, each with what is known of it. It leaves `previous` empty.
    fn match_up(&self, previous: &mut HashMap<ObjectKey, Tracked>) -> Vec<Visit> {
        let monitors = self.may_write().then(|| self.cache.monitors()).flatten();
        let mut visits = Vec::new();
        for (key, monitor) in monitors.unwrap_or_default() {
            let tracked = match previous.remove(&key) {
                Some(known) if known.uid.as_deref() == monitor.uid() => known,
                // Any that is known under this name was deleted, and this one made in its place.
                _ => Tracked {
                    uid: monitor.uid().map(str::to_owned),
                    ..Tracked::default()
                },
            };
            visits.push(Visit { monitor, tracked });
        }
        previous.clear();
        visits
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
        (tracked.may_be_stale, tracked.is_current) = (true, false);
        // Without this, every restart would turn each monitor Unknown for a moment.
        let warm_up = self.cache.warm_up_allowance(&monitor.target());
        if !tracked.warm_up.waits(warm_up)
            && let Some((status, is_recorded)) = self.status_of(&monitor)
        {
            let is_worth_waiting = !is_recorded && !self.record.is_failing();
            let waits = tracked
                .recording
                .waits(is_worth_waiting.then_some(RECORD_ALLOWANCE));
            let progress = &mut tracked.progress;
            let mut is_stored = monitor.has_status(&status);
            if !waits && progress.should_write(&monitor, &status) && self.may_write() {
                let outcome = write_status(&self.api, &monitor, &status).await;
                is_stored = matches!(outcome, Ok(Written::Stored));
                progress.record(&monitor, &status, outcome);
            }
            tracked.is_current = is_stored && is_recorded;
            tracked.may_be_stale = progress.is_failing();
        }
        (monitor.key(), tracked)
    }

    fn may_write(&self) -> bool {
        self.elector.is_leader() && !self.is_stopping.load(Relaxed)
    }

    /// The status, and whether the record has all that it should of the monitor. `None` while there is no policy, as a
    /// status without findings would be an all-clear.
    fn status_of(&self, monitor: &Monitor) -> Option<(Status, bool)> {
        let policy = self.policy.get();
        let policy = policy.as_ref()?;
        let observation = self.cache.observe(&monitor.target());
        let request = Request::anonymous(Operation::Audit(monitor), Timestamp::now());
        let mut status = judge(request, policy, Some(&observation))
            .into_status()
            .expect("an audit with an observer always predicts");
        status.policy_digest = Some(policy.id().digest.clone());
        let is_recorded = self.record.with_account_of(monitor, |account| {
            history::add_to(&mut status, monitor, account);
            account.is_some_and(|account| account.is_up_to_date(monitor, &observation))
        });
        Some((status, is_recorded))
    }
}

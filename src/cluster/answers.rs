//! What each Deployment's URLs have answered, whether that counts yet, and when to call them again.
//!
//! A URL leads to a Service, and a Service goes on routing to old pods for a moment after the
//! Deployment has stopped counting them. So an answer counts only if the call began once the
//! rollout had finished and the Deployment had then stayed unchanged for the settling time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use tokio::time::Instant;

use crate::monitor::{ObjectKey, Probe, Probes, Values, Workload};

/// After a change has settled, calls begin at this interval and slow down to the usual one.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct ProbeTiming {
    /// The usual time between two calls of a URL.
    pub interval: Duration,
    /// How long a Deployment must stay unchanged after its rollout before an answer counts.
    pub settle: Duration,
}

pub(super) struct Answers {
    records: RwLock<HashMap<ObjectKey, Record>>,
    timing: ProbeTiming,
    stale_after: Duration,
}

/// What is known of one Deployment that has URLs.
struct Record {
    /// The store makes a new `Arc` for each change, so a different pointer means that the Deployment
    /// has changed, even if it has since changed back.
    workload: Arc<Workload>,
    /// When `workload` is old enough for answers to count.
    settles_at: Instant,
    /// False while the Deployment is as it was first found, as after a restart of the server.
    has_changed: bool,
    last_round: Option<Round>,
    /// Whether the next call is expected to time out too.
    hangs: bool,
}

/// One call of each URL that a Deployment has.
pub(super) struct Round {
    pub workload: Arc<Workload>,
    pub started: Instant,
    pub ended: Instant,
    /// Whether either URL used up its time.
    pub timed_out: bool,
    pub readiness: Probe<u16>,
    pub versions: Probe<Values>,
}

/// A Deployment whose URLs should be called.
pub(super) struct Due {
    pub key: ObjectKey,
    pub workload: Arc<Workload>,
    /// Whether the call is expected to time out.
    pub hangs: bool,
    /// When it became due.
    since: Instant,
}

impl Answers {
    pub fn new(mut timing: ProbeTiming, stale_after: Duration) -> Self {
        // An answer must be renewed well before it counts as stale.
        timing.interval = timing.interval.min(stale_after / 4);
        Self {
            records: RwLock::default(),
            timing,
            stale_after,
        }
    }

    /// Takes note of every Deployment that has URLs, and forgets all others.
    pub fn track(&self, workloads: Vec<(ObjectKey, Arc<Workload>)>) {
        let settles_at = Instant::now() + self.timing.settle;
        let mut records = self.records.write();
        let mut previous =
            std::mem::replace(&mut *records, HashMap::with_capacity(workloads.len()));
        for (key, workload) in workloads {
            let record = match previous.remove(&key) {
                Some(record) if Arc::ptr_eq(&record.workload, &workload) => record,
                Some(record) => Record {
                    // The pods that gave the last answers are gone if none is available.
                    last_round: record.last_round.filter(|_| workload.has_urls_to_call()),
                    hangs: false,
                    has_changed: true,
                    settles_at,
                    workload,
                },
                None => Record {
                    last_round: None,
                    hangs: false,
                    has_changed: false,
                    settles_at,
                    workload,
                },
            };
            records.insert(key, record);
        }
    }

    /// The Deployments to call now, from the one that has waited longest.
    pub fn due(&self) -> Vec<Due> {
        let now = Instant::now();
        let mut due = Vec::new();
        for (key, record) in self.records.read().iter() {
            if let Some(since) = record.next_call(self.timing)
                && since <= now
            {
                due.push(Due {
                    key: key.clone(),
                    workload: record.workload.clone(),
                    hangs: record.hangs,
                    since,
                });
            }
        }
        due.sort_by_key(|due| due.since);
        due
    }

    /// Keeps the outcome of a call, unless the Deployment or its last pod has gone meanwhile.
    /// Returns whether it tells anything that the last one did not.
    pub fn record(&self, key: &ObjectKey, round: Round) -> bool {
        let mut records = self.records.write();
        let Some(record) = records.get_mut(key) else {
            return false;
        };
        // No later call would replace this one, so it would go stale and stay so.
        if !record.workload.has_urls_to_call() {
            return false;
        }
        let last = record.last_round.as_ref();
        let is_repeat = last.is_some_and(|last| {
            last.says_the_same_as(&round) && record.counts(last) == record.counts(&round)
        });
        // A host that was answering is forgiven one timeout, so that it recovers quickly.
        let was_answering = last.is_some_and(|last| !last.timed_out);
        record.hangs = round.timed_out && !was_answering;
        record.last_round = Some(round);
        !is_repeat
    }

    /// Whether no URL's last call is too old to count.
    pub fn are_current(&self) -> bool {
        let records = self.records.read();
        let mut rounds = records.values().flat_map(|record| &record.last_round);
        rounds.all(|round| !self.is_stale(round))
    }

    /// Whether `workload` was found with URLs that have not had their first call yet.
    pub fn awaits_first_call(&self, key: &ObjectKey, workload: &Arc<Workload>) -> bool {
        if !workload.has_urls_to_call() {
            return false;
        }
        match self.records.read().get(key) {
            Some(record) => record.is_as_first_found(workload) && record.last_round.is_none(),
            None => true,
        }
    }

    /// How long a first call may take to come before it is overdue.
    pub fn first_call_allowance(&self) -> Duration {
        self.timing.settle + self.stale_after
    }

    /// `workload` is the Deployment as it is cached now, which the prober may not have seen yet.
    pub fn probes(&self, key: &ObjectKey, workload: &Arc<Workload>) -> Probes {
        if !workload.has_urls_to_call() {
            return no_answers_yet(true);
        }
        let records = self.records.read();
        // With no sign of a rollout there is none to report, and the answer is simply not known.
        let Some(record) = records.get(key) else {
            return no_answers_yet(workload.has_rolled_out());
        };
        let Some(round) = &record.last_round else {
            let is_at_rest = workload.has_rolled_out() && record.is_as_first_found(workload);
            return no_answers_yet(is_at_rest);
        };
        let is_same_url = round.workload.marks.readiness_url == workload.marks.readiness_url;
        Probes {
            has_settled: Arc::ptr_eq(&record.workload, workload) && record.counts(round),
            readiness: if is_same_url {
                self.unless_stale(round, &round.readiness)
            } else {
                not_called_yet()
            },
            versions: self.unless_stale(round, &round.versions),
        }
    }

    fn is_stale(&self, round: &Round) -> bool {
        round.ended.elapsed() > self.stale_after
    }

    /// Only an answer goes stale. A failure stays the last word, and vouches for nothing anyway.
    fn unless_stale<T: Clone>(&self, round: &Round, probe: &Probe<T>) -> Probe<T> {
        match probe {
            Probe::Answered(_) if self.is_stale(round) => {
                Probe::Silent("has not been called lately".into())
            }
            probe => probe.clone(),
        }
    }
}

impl Round {
    fn says_the_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.workload, &other.workload)
            && self.readiness == other.readiness
            && self.versions == other.versions
    }
}

impl Record {
    fn is_as_first_found(&self, workload: &Arc<Workload>) -> bool {
        !self.has_changed && Arc::ptr_eq(&self.workload, workload)
    }

    /// Whether only pods of the finished rollout can have answered in `round`.
    fn counts(&self, round: &Round) -> bool {
        self.workload.has_rolled_out()
            && Arc::ptr_eq(&round.workload, &self.workload)
            && round.started >= self.settles_at
    }

    /// `None` while the Deployment has no pod to answer.
    fn next_call(&self, timing: ProbeTiming) -> Option<Instant> {
        if !self.workload.has_urls_to_call() {
            return None;
        }
        let has_rolled_out = self.workload.has_rolled_out();
        let Some(round) = &self.last_round else {
            if has_rolled_out && !self.has_changed {
                return Some(self.settles_at);
            }
            // The readiness URL is of use during a rollout too, so it has been due since the change.
            return Some(self.settles_at - timing.settle);
        };
        let usual = round.ended + timing.interval;
        let next = if !has_rolled_out {
            usual
        } else if !self.counts(round) {
            usual.min(self.settles_at)
        } else if self.has_changed {
            // Calls again soon, in case the Service or the runtime took longer than the settling time.
            let settled_for = round.started - self.settles_at;
            usual.min(round.ended + settled_for.max(SHORTEST_INTERVAL))
        } else {
            usual
        };
        Some(next)
    }
}

fn no_answers_yet(has_settled: bool) -> Probes {
    Probes {
        has_settled,
        readiness: not_called_yet(),
        versions: not_called_yet(),
    }
}

fn not_called_yet<T>() -> Probe<T> {
    Probe::Silent("has not been called yet".into())
}

//! Makes the calls that are due, and stores their answers in the cache.

use std::collections::{HashSet, VecDeque};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use super::call::{CallError, Caller, HttpCaller};
use super::guard::AllowedHost;
use crate::cluster::answers::{Due, Round};
use crate::cluster::cache::Cache;
use crate::cluster::changes::Wake;
use crate::monitor::{ObjectKey, Probe, Workload};

/// Deployments probed at once, of those that answer or have not been tried. After a restart none
/// has been tried, and each that hangs holds its place for the whole timeout, so this is large.
const USUAL_CONCURRENCY: usize = 256;
/// Deployments probed at once, of those that are known to hang. They wait only for each other.
const HANGING_CONCURRENCY: usize = 64;

/// A queue of calls, with its own limit on how many are in flight.
struct Lane {
    queue: VecDeque<Due>,
    in_flight: HashSet<ObjectKey>,
    concurrency: usize,
}

impl Lane {
    fn new(concurrency: usize) -> Self {
        Self {
            queue: VecDeque::new(),
            in_flight: HashSet::new(),
            concurrency,
        }
    }

    /// The next call to start, if there is one and it has room.
    fn start_next(&mut self) -> Option<Due> {
        if self.in_flight.len() >= self.concurrency {
            return None;
        }
        let due = self.queue.pop_front()?;
        self.in_flight.insert(due.key.clone());
        Some(due)
    }
}

pub struct Prober<C = HttpCaller> {
    caller: C,
}

impl Prober {
    pub fn new(allowed: Vec<AllowedHost>) -> Self {
        Self::with_caller(HttpCaller::new(allowed))
    }
}

impl<C: Caller> Prober<C> {
    pub(super) fn with_caller(caller: C) -> Self {
        Self { caller }
    }

    /// Runs until dropped.
    pub async fn run(&self, cache: &Cache) {
        let mut changes = cache.changes.subscribe();
        let mut calls = FuturesUnordered::new();
        let mut usual = Lane::new(USUAL_CONCURRENCY);
        let mut hanging = Lane::new(HANGING_CONCURRENCY);
        let mut wake = Wake::Change;
        loop {
            if wake == Wake::Change {
                cache
                    .answers
                    .track(cache.workloads_where(Workload::has_urls));
            }
            (hanging.queue, usual.queue) = cache
                .answers
                .due()
                .into_iter()
                .filter(|due| !usual.in_flight.contains(&due.key))
                .filter(|due| !hanging.in_flight.contains(&due.key))
                .partition(|due| due.hangs);

            // Works through the queues until it is time to make new ones.
            let mut next_look = std::pin::pin!(changes.next());
            wake = loop {
                while let Some(due) = usual.start_next().or_else(|| hanging.start_next()) {
                    calls.push(self.call(due));
                }
                let (key, round) = tokio::select! {
                    Some(done) = calls.next() => done,
                    wake = &mut next_look => break wake,
                };
                usual.in_flight.remove(&key);
                hanging.in_flight.remove(&key);
                if cache.answers.record(&key, round) {
                    cache.changes.mark();
                }
            };
        }
    }

    async fn call(&self, Due { key, workload, .. }: Due) -> (ObjectKey, Round) {
        let started = Instant::now();
        let readiness = async {
            let url = workload.marks.readiness_url.as_deref()?;
            Some(self.caller.readiness(url, &key.namespace).await)
        };
        let versions = async {
            let url = workload.marks.version_url.as_deref()?;
            Some(self.caller.versions(url, &key.namespace).await)
        };
        let (readiness, versions) = tokio::join!(readiness, versions);
        let round = Round {
            started,
            ended: Instant::now(),
            timed_out: matches!(readiness, Some(Err(CallError::TimedOut)))
                || matches!(versions, Some(Err(CallError::TimedOut))),
            readiness: probe(readiness),
            versions: probe(versions),
            workload,
        };
        (key, round)
    }
}

/// `outcome` is `None` if the Deployment has no such URL.
fn probe<T>(outcome: Option<Result<T, CallError>>) -> Probe<T> {
    match outcome {
        Some(Ok(answer)) => Probe::Answered(answer),
        Some(Err(error)) => Probe::Silent(error.to_string()),
        None => Probe::Skipped,
    }
}

//! Tells a replica which policy the record has last: at its start, and whenever it may have missed a change.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::cluster::api::Api;
use crate::cluster::backoff::Backoff;
use crate::cluster::changes::ChangeSignal;
use crate::cluster::policy_in_force::PolicyInForce;
use crate::cluster::record::last_recorded_policy;

/// The longest pause between two readings while a policy is refused. Each lists the whole record.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

pub(super) struct RecordReader {
    api: Api,
    lease: String,
    in_force: PolicyInForce,
    has_read: AtomicBool,
}

impl RecordReader {
    pub fn new(api: Api, lease: String, in_force: PolicyInForce) -> Self {
        Self {
            api,
            lease,
            in_force,
            has_read: AtomicBool::new(false),
        }
    }

    /// Until then, no policy can be told from one that got past the webhook.
    pub fn has_read(&self) -> bool {
        self.has_read.load(Relaxed)
    }

    /// Runs until dropped. `refused` gives the generation of a spec that is not in force.
    pub async fn run(&self, signal: &ChangeSignal, refused: impl Fn() -> Option<i64>) {
        let mut backoff = Backoff::default();
        while !self.read(signal).await {
            sleep(backoff.next()).await;
        }
        let mut changes = signal.subscribe();
        let (mut read_for, mut next_reading) = (None, Instant::now());
        loop {
            changes.next().await;
            let generation = refused();
            if generation != read_for {
                (read_for, next_reading, backoff) =
                    (generation, Instant::now(), Backoff::default());
            }
            if generation.is_some() && next_reading <= Instant::now() {
                self.read(signal).await;
                next_reading = Instant::now() + backoff.next_up_to(LONGEST_PAUSE);
            }
        }
    }

    async fn read(&self, signal: &ChangeSignal) -> bool {
        match last_recorded_policy(&self.api, &self.lease).await {
            Ok(recorded) => {
                self.in_force.learn(recorded);
                self.has_read.store(true, Relaxed);
                signal.mark();
                true
            }
            Err(error) => {
                tracing::warn!(%error, "cannot read the record's last policy");
                false
            }
        }
    }
}

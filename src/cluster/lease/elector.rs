//! Runs an [`Election`] against a Lease.

use std::time::Duration;

use hyper::StatusCode;
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::LeaseSpec;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::client::{KubeLease, LeaseClient};
use super::election::{Election, Step};
use super::notes::{LastLook, Notes, RecordLook};
use crate::cluster::api::{Api, ApiError};

pub struct Elector<L = KubeLease> {
    lease: L,
    identity: String,
    /// Short enough that a leader can try again within its term.
    attempt_timeout: Duration,
    election: Mutex<Election>,
    notes: Mutex<Notes>,
}

impl Elector {
    /// An elector for the Lease `name` in the server's own namespace.
    pub fn new(api: Api, name: String, duration: Duration) -> Self {
        let system = rustix::system::uname();
        // A restarted container has the same host name and process id as before, hence the time.
        let identity = format!(
            "{}_{}_{:x}",
            system.nodename().to_string_lossy(),
            std::process::id(),
            Timestamp::now().as_microsecond()
        );
        Self::with_client(KubeLease::new(api, name), identity, duration)
    }
}

impl<L: LeaseClient> Elector<L> {
    pub(super) fn with_client(lease: L, identity: String, duration: Duration) -> Self {
        Self {
            lease,
            attempt_timeout: duration / 3,
            election: Mutex::new(Election::new(identity.clone(), duration)),
            identity,
            notes: Mutex::default(),
        }
    }

    /// Whether this replica may write now.
    pub fn is_leader(&self) -> bool {
        self.election.lock().is_leader(Instant::now())
    }

    /// Whether any replica is known to lead now.
    pub fn sees_a_leader(&self) -> bool {
        self.election.lock().sees_a_leader(Instant::now())
    }

    /// What the latest leader, which may be this one, has noted.
    pub fn notes(&self) -> Notes {
        self.notes.lock().clone()
    }

    /// The next renewal leaves this in the Lease, as it does the next method's.
    pub fn note_look(&self, look: LastLook) {
        self.notes.lock().statuses = Some(look);
    }

    pub fn note_record_look(&self, look: RecordLook) {
        self.notes.lock().record = Some(look);
    }

    /// Takes the Lease when it is free and renews it, until dropped.
    pub async fn campaign(&self) {
        let lease = self.lease.name();
        let mut was_leader = false;
        let mut was_failing = false;
        loop {
            let started = Instant::now();
            let outcome = timeout(self.attempt_timeout, self.attempt(started))
                .await
                .unwrap_or(Err(ApiError::Timeout(self.attempt_timeout)));
            match outcome {
                Ok(()) => was_failing = false,
                // Another replica was quicker.
                Err(error) if error.is(StatusCode::CONFLICT) => {}
                Err(_) if was_failing => {}
                Err(error) => {
                    tracing::warn!(lease, %error, "cannot read or renew the Lease");
                    was_failing = true;
                }
            }

            let is_leader = self.is_leader();
            if is_leader && !was_leader {
                tracing::info!(lease, identity = self.identity, "became the leader");
            } else if was_leader && !is_leader {
                tracing::info!(lease, identity = self.identity, "no longer the leader");
            }
            was_leader = is_leader;

            let next_attempt = self.election.lock().next_attempt(started);
            sleep_until(next_attempt).await;
        }
    }

    /// Frees the Lease, so that another replica need not wait for it to run out.
    pub async fn resign(&self) -> Result<(), ApiError> {
        self.election.lock().step_down();
        // A claim that was cut short may still land, so this looks even if it did not lead.
        loop {
            let Some(stored) = self.lease.get().await? else {
                return Ok(());
            };
            if !self.election.lock().is_holder_of(&stored.spec) {
                return Ok(());
            }
            match self.lease.release(&stored.resource_version).await {
                Err(error) if error.is(StatusCode::CONFLICT) => continue,
                released => return released,
            }
        }
    }

    /// Reads the Lease, and claims it if this replica may.
    async fn attempt(&self, started: Instant) -> Result<(), ApiError> {
        let (resource_version, spec) = match self.lease.get().await? {
            Some(stored) => {
                // The last to write counts, and not the latest time, which may be from a clock that was ahead.
                if !self.election.lock().is_holder_of(&stored.spec) {
                    *self.notes.lock() = stored.notes;
                }
                (Some(stored.resource_version), stored.spec)
            }
            None => (None, LeaseSpec::default()),
        };
        let Step::Claim(claim) = self.election.lock().observe(spec, Instant::now()) else {
            return Ok(());
        };
        match resource_version {
            Some(version) => self.lease.update(&version, claim, self.notes()).await?,
            None => self.lease.create(claim).await?,
        }
        self.election.lock().claimed(started);
        Ok(())
    }
}

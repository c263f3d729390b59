//! Keeps the policy in force equal to one ThresholdPolicy, and that object's status true.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, anyhow};
use hyper::StatusCode;
use kube::api::Patch;
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::sleep;

use super::object::{PolicyObject, policies};
use super::record_reader::RecordReader;
use super::status::{NotInForce, PolicyStatus};
use crate::cluster::api::{Api, ApiError};
use crate::cluster::backoff::Backoff;
use crate::cluster::budget::Budget;
use crate::cluster::changes::ChangeSignal;
use crate::cluster::params::patch_params;
use crate::cluster::policy_in_force::PolicyInForce;
use crate::cluster::store::{Store, StoreConfig};
use crate::cluster::watch::keep_current;
use crate::monitor::ObjectKey;
use crate::policy::{POLICY_KIND, Policy};

/// For all the cluster's ThresholdPolicies. etcd takes at most 1.5 MB for each.
const BUDGET_BYTES: usize = 16 << 20;

pub struct PolicyFollower {
    api: Api,
    name: String,
    in_force: PolicyInForce,
    store: Store<PolicyObject>,
    changes: ChangeSignal,
    /// The version of the object that was last looked at. `None` while there is no object.
    last_attempt: Mutex<Option<Attempt>>,
    /// `None` without a controller. There is then no record, and no leader.
    record: Option<RecordReader>,
    has_synced: AtomicBool,
}

#[derive(Clone)]
struct Attempt {
    object: Arc<PolicyObject>,
    /// Its spec, or its mistakes.
    policy: Result<Arc<Policy>, String>,
    outcome: Result<(), NotInForce>,
}

impl PolicyFollower {
    /// `lease` is the controller's, if the server has one.
    pub fn new(
        api: Api,
        name: String,
        trust: Option<&str>,
        stale_after: Duration,
        lease: Option<String>,
    ) -> Self {
        let changes = ChangeSignal::default();
        let config = StoreConfig {
            stale_after,
            budget: Budget::new(BUDGET_BYTES),
            changes: changes.clone(),
        };
        let in_force = PolicyInForce::awaiting(Some(&name), trust);
        Self {
            record: lease.map(|lease| RecordReader::new(api.clone(), lease, in_force.clone())),
            api,
            in_force,
            name,
            store: Store::new(None, config),
            changes,
            last_attempt: Mutex::default(),
            has_synced: AtomicBool::new(false),
        }
    }

    pub fn in_force(&self) -> PolicyInForce {
        self.in_force.clone()
    }

    /// Whether the policy has been loaded, or is known to be missing, invalid or refused.
    pub fn has_synced(&self) -> bool {
        self.has_synced.load(Relaxed)
    }

    /// Runs until dropped. `report` hears often that all is well, and once of each new problem.
    pub async fn run(&self, report: impl Fn(&Result<()>), is_leader: impl Fn() -> bool) {
        tokio::join!(
            keep_current(&self.api, &self.store),
            self.keep_loading(report),
            // These are loops of their own, so that a slow request never holds up a new policy.
            self.keep_up_with_the_record(),
            self.keep_status(is_leader),
        );
    }

    async fn keep_loading(&self, report: impl Fn(&Result<()>)) {
        let mut changes = self.changes.subscribe();
        let mut last_problem = None;
        loop {
            changes.next().await;
            let knows_the_last = self.record.as_ref().is_none_or(RecordReader::has_read);
            let Some(silence) = self.store.age().filter(|_| knows_the_last) else {
                // Until both are read, the server is unready, and their readers log any failure.
                continue;
            };
            let problem = self.load().err();
            let time_left = self.store.stale_after().saturating_sub(silence);
            self.in_force.stays_current_for(time_left);
            self.has_synced.store(true, Relaxed);
            match &problem {
                None => report(&Ok(())),
                Some(text) if problem != last_problem => report(&Err(anyhow!("{text}"))),
                Some(_) => {}
            }
            last_problem = problem;
        }
    }

    /// Puts the stored spec in force if it may be. An error says why what is in force may differ.
    fn load(&self) -> Result<(), String> {
        let mut last_attempt = self.last_attempt.lock();
        let last = last_attempt.take();
        let object = self
            .store
            .look_up(&ObjectKey::new("", &self.name))
            .map_err(|problem| format!("the {POLICY_KIND} {} {problem}", self.name))?;
        let policy = match last {
            Some(last) if last.object.manifest == object.manifest => last.policy,
            _ => (object.manifest.load().map(Arc::new)).map_err(|invalid| invalid.to_string()),
        };
        // A refused one is offered again and again, as the clock or the record may catch up with it.
        let outcome = match &policy {
            Ok(policy) => self.in_force.offer(policy.clone()).map_err(Into::into),
            Err(mistakes) => Err(NotInForce::invalid(mistakes)),
        };
        if outcome.is_err() {
            self.in_force.keep_the_last_good();
        }
        *last_attempt = Some(Attempt {
            object,
            policy,
            outcome: outcome.clone(),
        });
        outcome.map_err(|why| why.message)
    }

    async fn keep_up_with_the_record(&self) {
        if let Some(record) = &self.record {
            let refused = || self.refused_generation();
            record.run(&self.changes, refused).await;
        }
    }

    fn refused_generation(&self) -> Option<i64> {
        let attempt = self.last_attempt.lock().clone()?;
        attempt.outcome.err().and(attempt.object.generation)
    }

    async fn keep_status(&self, is_leader: impl Fn() -> bool) {
        let mut changes = self.changes.subscribe();
        let mut backoff = Backoff::default();
        loop {
            changes.next().await;
            match self.write_status(is_leader()).await {
                Ok(()) => backoff = Backoff::default(),
                // Another replica was quicker, or the watch has yet to bring our own write.
                Err(error) if error.is(StatusCode::CONFLICT) => {}
                Err(error) => {
                    tracing::warn!(policy = self.name, %error, "cannot write the policy's status");
                    sleep(backoff.next()).await;
                }
            }
        }
    }

    /// Any replica describes a new generation, but only the leader corrects a description: replicas can disagree, and
    /// would take turns. Where none leads, one that has put the spec in force says so.
    async fn write_status(&self, is_leader: bool) -> Result<(), ApiError> {
        let Some(Attempt {
            object, outcome, ..
        }) = self.last_attempt.lock().clone()
        else {
            return Ok(());
        };
        let stored = object.status.as_ref();
        let may_correct = is_leader
            || (self.record.is_none()
                && outcome.is_ok()
                && stored.is_some_and(|stored| !stored.is_ready()));
        let in_force = self.in_force.with_its_state();
        let status = PolicyStatus::new(object.generation, in_force, outcome.err(), stored);
        let is_described =
            stored.is_some_and(|stored| stored.observed_generation == object.generation);
        if stored == Some(&status) || (is_described && !may_correct) {
            return Ok(());
        }
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": object.resource_version},
            "status": status,
        }));
        let policies = policies(&self.api);
        self.api
            .call(policies.patch_status(&self.name, &patch_params(), &patch))
            .await?;
        Ok(())
    }
}

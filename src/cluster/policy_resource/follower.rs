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
use super::status::PolicyStatus;
use crate::cluster::api::{Api, ApiError};
use crate::cluster::backoff::Backoff;
use crate::cluster::budget::Budget;
use crate::cluster::changes::ChangeSignal;
use crate::cluster::params::patch_params;
use crate::cluster::policy_in_force::PolicyInForce;
use crate::cluster::store::{Store, StoreConfig};
use crate::cluster::watch::keep_current;
use crate::monitor::ObjectKey;
use crate::policy::POLICY_KIND;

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
    has_synced: AtomicBool,
}

#[derive(Clone)]
struct Attempt {
    object: Arc<PolicyObject>,
    /// Why it is not in force, if it is not.
    mistakes: Option<String>,
}

impl PolicyFollower {
    pub fn new(api: Api, name: String, stale_after: Duration) -> Self {
        let changes = ChangeSignal::default();
        let config = StoreConfig {
            stale_after,
            budget: Budget::new(BUDGET_BYTES),
            changes: changes.clone(),
        };
        Self {
            api,
            in_force: PolicyInForce::awaiting(Some(&name)),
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

    /// Whether the policy has been loaded, or is known to be missing or invalid.
    pub fn has_synced(&self) -> bool {
        self.has_synced.load(Relaxed)
    }

    /// Runs until dropped. `report` hears often that all is well, and once of each new problem.
    pub async fn run(&self, report: impl Fn(&Result<()>), is_leader: impl Fn() -> bool) {
        tokio::join!(
            keep_current(&self.api, &self.store),
            self.keep_loading(report),
            // This is a loop of its own, so that a slow write never holds up a new policy.
            self.keep_status(is_leader),
        );
    }

    async fn keep_loading(&self, report: impl Fn(&Result<()>)) {
        let mut changes = self.changes.subscribe();
        let mut last_problem = None;
        loop {
            changes.next().await;
            let Some(silence) = self.store.age() else {
                // Until the first list, the server is unready, and the watch logs any failure.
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

    /// Puts the stored spec in force if it is new. An error says why what is in force may differ.
    fn load(&self) -> Result<(), String> {
        let mut last_attempt = self.last_attempt.lock();
        let last = last_attempt.take();
        let object = self
            .store
            .look_up(&ObjectKey::new("", &self.name))
            .map_err(|problem| format!("the {POLICY_KIND} {} {problem}", self.name))?;
        let mistakes = match last {
            Some(last) if last.object.manifest == object.manifest => last.mistakes,
            _ => match object.manifest.load() {
                Ok(policy) => {
                    self.in_force.replace(policy);
                    None
                }
                Err(invalid) => Some(invalid.to_string()),
            },
        };
        *last_attempt = Some(Attempt {
            object,
            mistakes: mistakes.clone(),
        });
        mistakes.map_or(Ok(()), Err)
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

    /// Any replica describes a new generation, but only the leader corrects a description. Replicas
    /// can disagree, as when one has restarted since the last good policy, and would take turns.
    async fn write_status(&self, is_leader: bool) -> Result<(), ApiError> {
        let Some(Attempt { object, mistakes }) = self.last_attempt.lock().clone() else {
            return Ok(());
        };
        let digest = self
            .in_force
            .get()
            .as_ref()
            .map(|policy| policy.id().digest.clone());
        let stored = object.status.as_ref();
        let status = PolicyStatus::new(object.generation, digest, mistakes.as_deref(), stored);
        let is_described =
            stored.is_some_and(|stored| stored.observed_generation == object.generation);
        if stored == Some(&status) || (is_described && !is_leader) {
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

//! The policy that the webhook and the controller judge by.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwapOption, Guard};
use parking_lot::Mutex;

use crate::policy::Policy;

/// Holds the last good policy. Clones share it.
#[derive(Clone)]
pub struct PolicyInForce {
    current: Arc<ArcSwapOption<Policy>>,
    resource: Option<Arc<str>>,
    /// Past this, its source may have a newer policy. `None` if the source is no cluster.
    current_until: Arc<Mutex<Option<Instant>>>,
}

impl PolicyInForce {
    /// Empty until a policy has been loaded, from the ThresholdPolicy `resource` if it names one.
    pub fn awaiting(resource: Option<&str>) -> Self {
        Self {
            current: Arc::default(),
            resource: resource.map(Arc::from),
            current_until: Arc::default(),
        }
    }

    /// For a policy that does not come from the cluster.
    pub fn new(policy: Policy) -> Self {
        let in_force = Self::awaiting(None);
        in_force.current.store(Some(Arc::new(policy)));
        in_force
    }

    /// Whether the API server has been silent about it for so long that it may lack a recall.
    pub fn is_stale(&self) -> bool {
        self.current_until
            .lock()
            .is_some_and(|until| Instant::now() >= until)
    }

    pub(super) fn stays_current_for(&self, time: Duration) {
        *self.current_until.lock() = Some(Instant::now() + time);
    }

    pub fn get(&self) -> Guard<Option<Arc<Policy>>> {
        self.current.load()
    }

    /// The name of the ThresholdPolicy that it comes from, if it comes from one.
    pub fn resource(&self) -> Option<&str> {
        self.resource.as_deref()
    }

    pub fn replace(&self, policy: Policy) {
        let id = policy.id().clone();
        self.current.store(Some(Arc::new(policy)));
        tracing::info!(
            policy_name = id.name,
            policy_digest = id.digest,
            "loaded the policy"
        );
    }
}

//! The versions of monitors that have lately left the cache. Without them, the first of two quick edits would have
//! no entry, nor would the first of two while no replica leads.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::cluster::cache::Cache;
use crate::monitor::ObjectKey;
use crate::record::Change;

/// Past this, only each monitor's latest version is recorded.
const MAX_VERSIONS: usize = 2000;
/// Long enough for a replica to take over as the leader.
const KEPT_FOR: Duration = Duration::from_secs(120);

/// The oldest first.
pub(super) struct Replaced(Arc<Mutex<Vec<(Instant, Change)>>>);

impl Replaced {
    pub fn from_now_on(cache: &Cache) -> Self {
        let versions = Arc::new(Mutex::new(Vec::new()));
        let shared = versions.clone();
        cache.on_monitor_replaced(move |old, new| {
            let has_the_same_spec = new
                .is_some_and(|new| (new.uid(), new.generation()) == (old.uid(), old.generation()));
            let mut versions = shared.lock();
            if !has_the_same_spec && versions.len() < MAX_VERSIONS {
                versions.push((Instant::now(), Change::to(old)));
            }
        });
        Self(versions)
    }

    pub fn by_monitor(&self) -> HashMap<ObjectKey, Vec<Change>> {
        let mut by_monitor = HashMap::<_, Vec<_>>::new();
        for (_, version) in self.0.lock().iter() {
            let versions = by_monitor.entry(version.monitor.clone()).or_default();
            versions.push(version.clone());
        }
        by_monitor
    }

    /// Forgets those that were old already when a round that has succeeded `began`.
    pub fn forget_the_old(&self, began: Instant) {
        self.0
            .lock()
            .retain(|(replaced, _)| *replaced + KEPT_FOR > began);
    }
}

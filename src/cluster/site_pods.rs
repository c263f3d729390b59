//! The pods of the sites in one scope, sorted by Deployment. Every other pod is dropped as it is read.
//!
//! So when a Deployment becomes a site's, its pods may have been dropped already. All pods are then listed again, and
//! that site's are unknown until the list has ended.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::api::Api;
use super::store::{Listing, Store, StoreConfig};
use super::watch::keep_current;
use crate::monitor::{ObjectKey, Pod, PodSelector, PodsByDeployment, Problem, Selectors, Workload};

pub(super) struct SitePods {
    store: Store<Pod>,
    sorted: RwLock<Sorted>,
}

#[derive(Default)]
struct Sorted {
    sites: HashMap<ObjectKey, Site>,
    selectors: Arc<Selectors>,
    pods: PodsByDeployment,
    /// The latest listing that `pods` takes account of. `None` while the store lacks some pod.
    listing: Option<Listing>,
    /// It has once had an answer for each site.
    has_synced: bool,
}

struct Site {
    selector: Option<Arc<PodSelector>>,
    /// The first listing that keeps its pods.
    kept_from: Listing,
}

impl SitePods {
    pub fn new(namespace: Option<String>, config: StoreConfig) -> Self {
        let store = Store::new(namespace, config);
        store.keep_only(|_, _| false);
        Self {
            store,
            sorted: RwLock::default(),
        }
    }

    /// Watches until dropped, from the time at which there is a site.
    pub async fn watch(&self, api: &Api) {
        self.store.await_a_wanted_listing().await;
        keep_current(api, &self.store).await;
    }

    /// Takes in the Deployments that are sites' now, and what the watch has brought. Returns whether that changes an answer.
    pub fn sort(&self, deployments: Vec<(ObjectKey, Arc<Workload>)>) -> bool {
        self.keep_the_pods_of(deployments);
        let listing = self
            .store
            .last_listing()
            .filter(|_| self.store.is_complete());
        let kept = self.store.select(|_| true);
        let selectors = self.sorted.read().selectors.clone();
        let pods = selectors.sort(kept.iter().map(|(key, pod)| (key, pod)));

        let sorted = &mut *self.sorted.write();
        let has_changed = sorted.listing != listing || sorted.pods != pods;
        (sorted.listing, sorted.pods) = (listing, pods);
        sorted.has_synced |= self.store.refusal().is_some()
            || sorted
                .sites
                .values()
                .all(|site| listing >= Some(site.kept_from));
        has_changed
    }

    fn keep_the_pods_of(&self, deployments: Vec<(ObjectKey, Arc<Workload>)>) {
        let sorted = &mut *self.sorted.write();
        let has_a_new_one =
            (deployments.iter()).any(|(key, workload)| sorted.site(key, workload).is_none());
        if !has_a_new_one && deployments.len() == sorted.sites.len() {
            return;
        }
        let all = deployments
            .iter()
            .map(|(key, workload)| (key.clone(), workload.selector.clone()));
        let selectors = Arc::new(Selectors::from_iter(all));
        sorted.selectors = selectors.clone();
        let next = (self.store).keep_only(move |key, pod| {
            !pod.has_ended && !selectors.selecting(&key.namespace, pod).is_empty()
        });
        if has_a_new_one {
            self.store.want(next);
        }
        let site = |(key, workload): (ObjectKey, Arc<Workload>)| {
            let kept_from = sorted
                .site(&key, &workload)
                .map_or(next, |known| known.kept_from);
            let selector = workload.selector.clone();
            (
                key,
                Site {
                    selector,
                    kept_from,
                },
            )
        };
        sorted.sites = deployments.into_iter().map(site).collect();
    }

    /// The unfinished pods that the Deployment selects.
    pub fn of(&self, key: &ObjectKey, workload: &Workload) -> Result<Vec<Arc<Pod>>, Problem> {
        if let Some(refusal) = self.store.refusal() {
            return Err(Problem::RequestFailed(refusal));
        }
        self.store.check_whole()?;
        let sorted = self.sorted.read();
        match sorted.site(key, workload) {
            Some(site) if sorted.listing >= Some(site.kept_from) => {
                Ok(sorted.pods.get(key).cloned().unwrap_or_default())
            }
            _ => Err(Problem::CacheNotSynced),
        }
    }

    pub fn answers_from_memory(&self) -> bool {
        self.store.answers_from_memory() && self.store.refusal().is_none()
    }

    pub fn has_synced(&self) -> bool {
        self.sorted.read().has_synced
    }

    /// Whether time alone has changed no answer. A change to any of this marks the cache.
    pub fn has_not_gone_stale(&self) -> bool {
        self.store.is_current() || self.store.age().is_none() || self.store.refusal().is_some()
    }
}

impl Sorted {
    fn site(&self, key: &ObjectKey, workload: &Workload) -> Option<&Site> {
        self.sites
            .get(key)
            .filter(|site| site.selector == workload.selector)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;
    use tokio::time::Instant;

    use super::*;
    use crate::testing::{deployment, pod};

    fn site(name: &str) -> (ObjectKey, Arc<Workload>) {
        let selects = deployment(json!({"spec": {"selector": {"matchLabels": {"app": name}}}}));
        let workload = Workload::from_deployment(selects).unwrap();
        (ObjectKey::new("default", name), Arc::new(workload))
    }

    fn list(pods: &SitePods, apps: &[&str], meanwhile: impl FnOnce()) {
        pods.store.begin_listing();
        for app in apps {
            let object = pod(json!({"metadata": {"name": app, "labels": {"app": app}}}));
            pods.store.put(
                ObjectKey::new("default", app),
                &to_raw_value(&object).unwrap(),
            );
        }
        meanwhile();
        pods.store.end_listing(Instant::now());
    }

    fn count(pods: &SitePods, name: &str) -> Result<usize, Problem> {
        let (key, workload) = site(name);
        pods.of(&key, &workload).map(|pods| pods.len())
    }

    #[test]
    fn only_a_sites_pods_are_kept_and_a_new_sites_are_unknown_until_a_whole_listing_has_kept_them()
    {
        let config = StoreConfig::standalone(1 << 20);
        let (budget, pods) = (config.budget.clone(), SitePods::new(None, config));
        pods.sort(vec![site("a")]);
        list(&pods, &["a", "b"], || {});
        assert!(pods.sort(vec![site("a")]));
        assert_eq!(count(&pods, "a"), Ok(1));
        let with_one_site = budget.used();

        let both = || vec![site("a"), site("b")];
        list(&pods, &["a", "b", "c", "d"], || assert!(!pods.sort(both())));
        pods.sort(both());
        assert_eq!(budget.used(), with_one_site);
        assert_eq!(
            (count(&pods, "a"), count(&pods, "b")),
            (Ok(1), Err(Problem::CacheNotSynced))
        );

        list(&pods, &["a", "b", "c", "d"], || {});
        pods.sort(both());
        assert_eq!(count(&pods, "b"), Ok(1));
        assert!(!pods.sort(both()));

        pods.sort(Vec::new());
        assert_eq!(budget.used(), 0);
    }
}

//! The live cluster, in memory, for the webhook and the controller alike.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, join_all, join3};

use super::answers::{Answers, ProbeTiming};
use super::api::{Api, Resource};
use super::budget::Budget;
use super::changes::{ChangeSignal, Wake};
use super::site_pods::SitePods;
use super::store::{Store, StoreConfig};
use super::watch::keep_current;
use crate::monitor::{
    Monitor, ObjectKey, Observation, Observer, Problem, StoredConfig, Target, Workload, assemble,
};
use crate::record::Namespaces;

/// Monitors get this much however small the cache is. A runtime that is left out is Unknown, but a
/// monitor that is left out would keep its last status.
const LEAST_MONITOR_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug)]
pub struct CacheLimits {
    /// For Deployments, ConfigMaps and pods together. Monitors get as much again.
    pub bytes: usize,
    pub stale_after: Duration,
}

pub struct Cache {
    scopes: Vec<Scope>,
    stale_after: Duration,
    /// Separate, so that neither runtimes nor monitors can push the others out.
    runtime_budget: Arc<Budget>,
    monitor_budget: Arc<Budget>,
    pub(super) answers: Answers,
    pub(super) changes: ChangeSignal,
}

/// One namespace, or the whole cluster.
struct Scope {
    workloads: Store<Workload>,
    config_maps: Store<StoredConfig>,
    pods: SitePods,
    monitors: Store<Monitor>,
}

impl Scope {
    fn answers_from_memory(&self) -> bool {
        self.workloads.answers_from_memory()
            || self.config_maps.answers_from_memory()
            || self.pods.answers_from_memory()
            || self.monitors.answers_from_memory()
    }

    /// The Deployments that are marked, or that a monitor targets.
    fn sites(&self) -> Vec<(ObjectKey, Arc<Workload>)> {
        let mut targeted = HashSet::new();
        self.monitors.for_each(|_, monitor| {
            let target = monitor.target();
            targeted.insert(ObjectKey::new(target.namespace, target.workload));
        });
        let unmarked = targeted.into_iter().filter_map(|key| {
            let workload = self.workloads.look_up(&key).ok()?;
            (!workload.is_marked()).then_some((key, workload))
        });
        let mut sites = self.workloads.select(Workload::is_marked);
        sites.extend(unmarked);
        sites
    }
}

impl Cache {
    /// A cache of `namespaces`, or of all if there are none. It is empty until it watches a cluster.
    pub fn new(namespaces: &[String], limits: CacheLimits, timing: ProbeTiming) -> Self {
        let runtimes = StoreConfig {
            stale_after: limits.stale_after,
            budget: Budget::new(limits.bytes),
            changes: ChangeSignal::default(),
        };
        let monitors = StoreConfig {
            budget: Budget::new(limits.bytes.max(LEAST_MONITOR_BYTES)),
            ..runtimes.clone()
        };
        let mut namespaces: BTreeSet<_> = namespaces.iter().cloned().map(Some).collect();
        if namespaces.is_empty() {
            namespaces.insert(None);
        }
        let scopes = namespaces.into_iter().map(|namespace| Scope {
            workloads: Store::new(namespace.clone(), runtimes.clone()),
            config_maps: Store::new(namespace.clone(), runtimes.clone()),
            pods: SitePods::new(namespace.clone(), runtimes.clone()),
            monitors: Store::new(namespace, monitors.clone()),
        });
        Self {
            scopes: scopes.collect(),
            stale_after: limits.stale_after,
            runtime_budget: runtimes.budget,
            monitor_budget: monitors.budget,
            answers: Answers::new(timing, limits.stale_after),
            changes: runtimes.changes,
        }
    }

    /// Watches Deployments, ConfigMaps and pods until dropped.
    pub async fn watch_runtimes(&self, api: &Api) {
        let watches = self.scopes.iter().map(|scope| {
            join3(
                keep_current(api, &scope.workloads),
                keep_current(api, &scope.config_maps),
                scope.pods.watch(api),
            )
        });
        join(join_all(watches), self.keep_pods_sorted()).await;
    }

    async fn keep_pods_sorted(&self) {
        let mut changes = self.changes.subscribe();
        loop {
            // Each new site costs a list of all pods, so the first list waits until the Deployments are known.
            for scope in self
                .scopes
                .iter()
                .filter(|scope| scope.workloads.is_current())
            {
                if scope.pods.sort(scope.sites()) {
                    self.changes.mark();
                }
            }
            while changes.next().await == Wake::Tick {}
        }
    }

    /// Watches RiskMonitors until dropped.
    pub async fn watch_monitors(&self, api: &Api) {
        let watches = self
            .scopes
            .iter()
            .map(|scope| keep_current(api, &scope.monitors));
        join_all(watches).await;
    }

    /// How long the least current watch of Deployments or ConfigMaps has been silent. `None` before the first sync.
    pub fn age(&self) -> Option<Duration> {
        let mut oldest = Duration::ZERO;
        for scope in &self.scopes {
            if !scope.pods.has_synced() {
                return None;
            }
            oldest = oldest
                .max(scope.workloads.age()?)
                .max(scope.config_maps.age()?);
        }
        Some(oldest)
    }

    /// Whether nothing that is known of any runtime has gone stale.
    pub(super) fn runtimes_are_current(&self) -> bool {
        self.age().is_some_and(|age| age <= self.stale_after)
            && self
                .scopes
                .iter()
                .all(|scope| scope.pods.has_not_gone_stale())
            && self.answers.are_current()
    }

    pub fn stale_after(&self) -> Duration {
        self.stale_after
    }

    pub fn runtime_budget(&self) -> &Budget {
        &self.runtime_budget
    }

    pub fn monitor_budget(&self) -> &Budget {
        &self.monitor_budget
    }

    /// The monitors of every scope whose watch is current. `None` if there is no such scope.
    pub fn monitors(&self) -> Option<Vec<(ObjectKey, Arc<Monitor>)>> {
        let stores = self.scopes.iter().map(|scope| &scope.monitors);
        let current: Vec<_> = stores.filter(|store| store.is_current()).collect();
        if current.is_empty() {
            return None;
        }
        Some(
            current
                .iter()
                .flat_map(|store| store.select(|_| true))
                .collect(),
        )
    }

    /// Whether [`Self::monitors`] gives those of any namespace.
    pub(super) fn has_some_monitors(&self) -> bool {
        self.scopes.iter().any(|scope| scope.monitors.is_current())
    }

    /// Whether [`Self::monitors`] gives every monitor of the watched namespaces.
    pub fn has_every_monitor(&self) -> bool {
        let mut stores = self.scopes.iter().map(|scope| &scope.monitors);
        stores.all(|store| store.is_current() && store.is_complete())
    }

    pub(super) fn monitor(&self, key: &ObjectKey) -> Result<Arc<Monitor>, Problem> {
        let scope = self
            .scope(&key.namespace)
            .ok_or(Problem::NamespaceNotWatched)?;
        scope.monitors.look_up(key)
    }

    /// Calls `tell` with each monitor that leaves the cache, and any that takes its place.
    pub(super) fn on_monitor_replaced(
        &self,
        tell: impl Fn(&Monitor, Option<&Monitor>) + Clone + Send + Sync + 'static,
    ) {
        for scope in &self.scopes {
            scope.monitors.on_replaced(tell.clone());
        }
    }

    /// Those in which it has every monitor, and would hear of any change.
    pub(super) fn namespaces_in_sight(&self) -> Namespaces {
        let in_sight = self.scopes.iter().filter(|scope| {
            scope.monitors.is_current()
                && scope.monitors.is_complete()
                && !scope.answers_from_memory()
        });
        Namespaces::of(in_sight.map(|scope| scope.monitors.namespace()))
    }

    /// Whether what it says of `namespace` is from before a watch failed, and is not stale yet.
    pub(super) fn answers_from_memory(&self, namespace: &str) -> bool {
        self.scope(namespace)
            .is_some_and(Scope::answers_from_memory)
    }

    /// Empty if it watches all.
    pub(super) fn watched_namespaces(&self) -> Vec<String> {
        self.scopes
            .iter()
            .filter_map(|scope| scope.monitors.namespace())
            .map(str::to_owned)
            .collect()
    }

    pub fn watches_all_namespaces(&self) -> bool {
        self.watched_namespaces().is_empty()
    }

    /// The monitors of `namespace` that pass `wanted`, by name, if all of them are known.
    pub fn monitors_in(
        &self,
        namespace: &str,
        wanted: impl Fn(&Monitor) -> bool,
    ) -> Result<Vec<Arc<Monitor>>, Problem> {
        let scope = self.scope(namespace).ok_or(Problem::NamespaceNotWatched)?;
        let mut found = scope
            .monitors
            .select_all(|monitor| monitor.namespace() == namespace && wanted(monitor))?;
        found.sort_by(|(first, _), (second, _)| first.cmp(second));
        Ok(found.into_iter().map(|(_, monitor)| monitor).collect())
    }

    /// Whether the Deployment of `target` exists, and nothing that is stored says that it is a site's runtime.
    pub fn is_another_teams(&self, target: &Target<'_>) -> bool {
        let key = ObjectKey::new(target.namespace, target.workload);
        let is_targeted = || {
            self.monitors_in(target.namespace, |monitor| {
                monitor.target().workload == target.workload
            })
            .is_ok_and(|monitors| !monitors.is_empty())
        };
        self.workload(&key)
            .is_ok_and(|workload| !workload.is_marked() && !is_targeted())
    }

    pub fn workload(&self, key: &ObjectKey) -> Result<Arc<Workload>, Problem> {
        let scope = self
            .scope(&key.namespace)
            .ok_or(Problem::NamespaceNotWatched)?;
        scope.workloads.look_up(key)
    }

    pub fn config_map(&self, key: &ObjectKey) -> Result<Arc<StoredConfig>, Problem> {
        let scope = self
            .scope(&key.namespace)
            .ok_or(Problem::NamespaceNotWatched)?;
        scope.config_maps.look_up(key)
    }

    pub fn workloads_where(
        &self,
        wanted: fn(&Workload) -> bool,
    ) -> Vec<(ObjectKey, Arc<Workload>)> {
        self.scopes
            .iter()
            .flat_map(|scope| scope.workloads.select(wanted))
            .collect()
    }

    /// How long `target` may reasonably stay unobserved, if all that it waits for is a watch's sync
    /// or a URL's first call. `None` if it waits for neither.
    pub(super) fn warm_up_allowance(&self, target: &Target<'_>) -> Option<Duration> {
        let scope = self.scope(target.namespace)?;
        if !scope.workloads.is_current() || !scope.config_maps.is_current() {
            return Some(self.stale_after() / 4);
        }
        let key = ObjectKey::new(target.namespace, target.workload);
        let workload = scope.workloads.get(&key).ok()?;
        if self.answers.awaits_first_call(&key, &workload) {
            return Some(self.answers.first_call_allowance());
        }
        (scope.pods.of(&key, &workload) == Err(Problem::CacheNotSynced)).then(|| self.stale_after())
    }

    fn scope(&self, namespace: &str) -> Option<&Scope> {
        self.scopes.iter().find(|scope| {
            let watched = scope.workloads.namespace();
            watched.is_none() || watched == Some(namespace)
        })
    }
}

impl Observer for Cache {
    fn observe(&self, target: &Target<'_>) -> Observation {
        let key = ObjectKey::new(target.namespace, target.workload);
        let Some(scope) = self.scope(target.namespace) else {
            return Err(key.unavailable(Resource::DEPLOYMENTS.kind, Problem::NamespaceNotWatched));
        };
        let workload = scope.workloads.get(&key)?;
        let config_map = match target.config_map {
            Some(name) => Some(
                scope
                    .config_maps
                    .get(&ObjectKey::new(target.namespace, name))?,
            ),
            None => None,
        };
        let probes = self.answers.probes(&key, &workload);
        let pods = scope.pods.of(&key, &workload);
        assemble(
            target,
            &workload,
            config_map.as_ref(),
            pods.as_deref(),
            probes,
        )
    }
}

#[cfg(test)]
impl Cache {
    /// Stores a Deployment in the namespace `default`, as a watch would.
    pub(super) fn put_deployment(&self, name: &str, deployment: &serde_json::Value) {
        let object = serde_json::value::to_raw_value(deployment).unwrap();
        self.scopes[0]
            .workloads
            .put(ObjectKey::new("default", name), &object);
    }

    pub(super) fn confirm_runtimes(&self) {
        self.scopes[0].workloads.confirm();
        self.scopes[0].config_maps.confirm();
        self.scopes[0].pods.sort(Vec::new());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;
    use crate::testing::{deployment, manifest, monitor};

    fn cache(bytes: usize) -> Cache {
        let stale_after = Duration::from_secs(3600);
        let timing = ProbeTiming {
            interval: stale_after,
            settle: stale_after,
        };
        let cache = Cache::new(&[], CacheLimits { bytes, stale_after }, timing);
        cache.confirm_runtimes();
        cache.scopes[0].monitors.confirm();
        cache
    }

    fn put_monitors(cache: &Cache, count: usize, patch: serde_json::Value) {
        let object = to_raw_value(&manifest(patch)).unwrap();
        for number in 0..count {
            let key = ObjectKey::new("default", &format!("m-{number}"));
            cache.scopes[0].monitors.put(key, &object);
        }
    }

    #[test]
    fn monitors_that_overflow_leave_the_runtimes_their_room() {
        let cache = cache(1 << 20);
        cache.put_deployment("m", &deployment(json!({})));
        let runtime_bytes = cache.runtime_budget().used();
        put_monitors(
            &cache,
            170,
            json!({"metadata": {"annotations": {"note": "x".repeat(200_000)}}}),
        );
        assert!(!cache.has_every_monitor());
        assert_eq!(cache.runtime_budget().used(), runtime_bytes);

        cache.put_deployment("m", &deployment(json!({"spec": {"replicas": 3}})));
        let runtime = cache.observe(&monitor(json!({})).target()).unwrap();
        assert_eq!(runtime.values.replicas(), Some(3));
    }

    #[test]
    fn runtimes_that_overflow_leave_the_monitors_their_room() {
        let cache = cache(0);
        cache.put_deployment("m", &deployment(json!({})));
        put_monitors(&cache, 10, json!({}));
        assert!(cache.has_every_monitor());
        let why = cache.observe(&monitor(json!({})).target()).unwrap_err();
        assert_eq!(
            why.to_string(),
            "Deployment default/m cannot be read: the cache is full"
        );
    }

    #[test]
    fn ten_thousand_monitors_stay_below_the_alert_at_the_default_limit() {
        let cache = cache(64 << 20);
        let stored = include_str!("../../tests/data/released/0.1.0/stored-monitor.json");
        put_monitors(&cache, 100, serde_json::from_str(stored).unwrap());
        let budget = cache.monitor_budget();
        let bytes = budget.used() * 100;
        assert!(
            bytes < budget.limit() / 10 * 9,
            "they would take {bytes} bytes"
        );
    }
}

//! The text of `/metrics`. Gauges are read from their sources at each scrape, so none is out of date.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use jiff::Timestamp;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::live::Live;
use super::reload_metrics::ReloadMetrics;
use super::site_metrics::SiteMetrics;
use crate::cluster::{Budget, Cache, Controller, PolicyInForce};
use crate::log::stderr_queue;
use crate::monitor::{ConditionStatus, Monitor, ObjectKey, RuleId, Status, Workload};
use crate::policy::Policy;
use crate::verdict::runs_a_recalled_version;
use crate::webhook::{Metrics, Tls};

/// Everything that has metrics.
pub(super) struct Exporter {
    pub webhook: Arc<Metrics>,
    pub reloads: ReloadMetrics,
    pub policy: PolicyInForce,
    pub tls: Arc<Tls>,
    pub live: Option<Live>,
    pub per_monitor: bool,
}

impl Exporter {
    pub fn render(&self) -> String {
        let mut registry = Registry::with_prefix("riskgate");
        self.webhook.register(&mut registry);
        self.reloads.register(&mut registry);
        registry.register(
            "log_lines_lost",
            "Log lines, decisions among them, that stderr did not take",
            ConstCounter::new(stderr_queue().lost_lines()),
        );
        if let Some(expiry) = self.tls.expiry() {
            registry.register(
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate expires",
                ConstGauge::new(expiry.as_second()),
            );
        }
        if let Some(policy) = &*self.policy.get() {
            register_policy(&mut registry, policy);
        }
        if let Some(live) = &self.live {
            register_cache(&mut registry, &live.cache);
            if let Some(controller) = &live.controller {
                register_controller(&mut registry, controller);
                let policy = self.policy.get();
                register_monitors(&mut registry, &live.cache, policy.as_deref());
                if self.per_monitor
                    && let Some(monitors) = live.cache.monitors()
                {
                    let sites = SiteMetrics::new(monitors, policy.clone(), &*live.cache);
                    registry.register_collector(Box::new(sites));
                }
            }
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("writing to a string cannot fail");
        text
    }
}

fn register_policy(registry: &mut Registry, policy: &Policy) {
    let info = Family::<[(&str, String); 2], Gauge>::default();
    let labels = [
        ("name", policy.id().name.clone()),
        ("digest", policy.id().digest.clone()),
    ];
    info.get_or_create(&labels).set(1);
    registry.register("policy_info", "The policy in force", info);

    let expiries = Family::<[(&str, String); 3], Gauge>::default();
    for (index, exception) in policy.exceptions().iter().enumerate() {
        let (site, monitor) = exception.scope();
        let labels = [
            ("index", index.to_string()),
            ("site", site.unwrap_or_default().to_owned()),
            ("monitor", monitor.unwrap_or_default().to_owned()),
        ];
        expiries
            .get_or_create(&labels)
            .set(exception.end().as_second());
    }
    registry.register(
        "exception_expiry_timestamp_seconds",
        "When each exception of the policy stops holding",
        expiries,
    );
}

fn register_cache(registry: &mut Registry, cache: &Cache) {
    let age = cache.age();
    registry.register(
        "cache_current",
        "1 while the cache is synced and not stale",
        flag(age.is_some_and(|age| age <= cache.stale_after())),
    );
    if let Some(age) = age {
        registry.register(
            "cache_age_seconds",
            "Time since the least current watch was confirmed",
            ConstGauge::new(age.as_secs_f64()),
        );
    }
    register_budget(
        registry,
        "cache",
        "Deployments, ConfigMaps and pods",
        cache.runtime_budget(),
    );
}

fn register_controller(registry: &mut Registry, controller: &Controller) {
    registry.register(
        "leader",
        "1 on the replica that holds the Lease and writes statuses",
        flag(controller.elector().is_leader()),
    );
    registry.register(
        "controller_failing",
        "1 while no replica leads, a monitor cannot be read, or a status or the record cannot be written",
        flag(controller.may_have_stale_status()),
    );
    if let Some(bytes) = controller.record_bytes() {
        registry.register(
            "record_bytes",
            "The size of the entries in all RiskRecords, as they are stored",
            amount(bytes),
        );
    }
}

fn register_monitors(registry: &mut Registry, cache: &Cache, policy: Option<&Policy>) {
    register_budget(
        registry,
        "monitor_cache",
        "RiskMonitors",
        cache.monitor_budget(),
    );
    // Without a current watch there are no counts, since zeros would look like good news.
    let Some(monitors) = cache.monitors() else {
        return;
    };
    let by_ready = Family::<[(&str, &str); 1], Gauge<f64, AtomicU64>>::default();
    for ready in ConditionStatus::ALL {
        by_ready.get_or_create(&[("ready", ready.name())]).set(0.0);
    }
    let mut breaking_policy = 0;
    let mut running_recalled = policy.map_or(0, |policy| {
        unmonitored_on_a_recall(cache, &monitors, policy)
    });
    for (_, monitor) in &monitors {
        let status = monitor.status();
        let ready = status.map_or(ConditionStatus::Unknown, |status| status.ready().0);
        by_ready.get_or_create(&[("ready", ready.name())]).inc();
        let mut errors = status.into_iter().flat_map(Status::errors).peekable();
        breaking_policy += usize::from(errors.peek().is_some());
        running_recalled += usize::from(errors.any(|error| error.rule == RuleId::RUNTIME_RECALLED));
    }
    registry.register(
        "monitors",
        "Stored monitors by the status of Ready",
        by_ready,
    );
    registry.register(
        "monitors_breaking_policy",
        "Stored monitors with an error among their policyFindings",
        amount(breaking_policy),
    );
    registry.register(
        "monitors_running_recalled",
        "Runtimes that state a recalled version: those of stored monitors, and marked Deployments that have none",
        amount(running_recalled),
    );
}

/// The marked Deployments that run a recalled version, and that none of the `monitors` targets.
fn unmonitored_on_a_recall(
    cache: &Cache,
    monitors: &[(ObjectKey, Arc<Monitor>)],
    policy: &Policy,
) -> usize {
    let targets = monitors.iter().map(|(_, monitor)| monitor.target());
    let monitored =
        HashSet::<_>::from_iter(targets.map(|target| (target.namespace, target.workload)));
    let now = Timestamp::now();
    let mut marked = cache.workloads_where(Workload::is_marked);
    marked.retain(|(key, workload)| {
        !monitored.contains(&(&key.namespace, &key.name))
            && runs_a_recalled_version(key, workload, policy, now)
    });
    marked.len()
}

fn register_budget(registry: &mut Registry, name: &str, objects: &str, budget: &Budget) {
    registry.register(
        format!("{name}_bytes"),
        format!("The estimated size of the cached {objects}"),
        amount(budget.used()),
    );
    registry.register(
        format!("{name}_limit_bytes"),
        format!("The size past which new {objects} are left out"),
        amount(budget.limit()),
    );
}

fn flag(value: bool) -> ConstGauge<i64> {
    ConstGauge::new(value.into())
}

fn amount(value: usize) -> ConstGauge<f64> {
    ConstGauge::new(value as f64)
}

//! The prober and the cache together, with stand-in runtimes, on paused time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Prober;
use super::call::{CallError, Caller};
use crate::cluster::answers::ProbeTiming;
use crate::cluster::cache::{Cache, CacheLimits};
use crate::monitor::{Monitor, Observer, Status, Values};
use crate::reconcile::{Context, reconcile};
use crate::testing::{deployment, monitor, now, patched};

/// The model that the fixture's monitor desires, and that its Deployment's annotation claims.
const RIGHT: Service = Service::Serves("risk-24h-1.4.0");
const WRONG: Service = Service::Serves("risk-24h-0.0.1");

/// What is behind a Deployment's URLs.
#[derive(Clone, Copy)]
enum Service {
    Serves(&'static str),
    Refuses,
    Hangs,
}

/// The Services by URL, and when each was called.
#[derive(Default)]
struct Network {
    services: Mutex<HashMap<String, Service>>,
    calls: Mutex<HashMap<String, Vec<Instant>>>,
}

impl Network {
    async fn get(&self, url: &str) -> Result<&'static str, CallError> {
        let service = self.services.lock()[url];
        match service {
            Service::Serves(model) => Ok(model),
            Service::Refuses => Err(CallError::Failed("did not answer: refused".into())),
            Service::Hangs => {
                sleep(Duration::from_secs(2)).await;
                Err(CallError::TimedOut)
            }
        }
    }
}

impl Caller for Arc<Network> {
    async fn readiness(&self, url: &str, _: &str) -> Result<u16, CallError> {
        self.get(url).await.map(|_| 200)
    }

    async fn versions(&self, url: &str, _: &str) -> Result<Values, CallError> {
        self.calls
            .lock()
            .entry(url.into())
            .or_default()
            .push(Instant::now());
        Ok(serde_json::from_value(json!({"modelVersion": self.get(url).await?})).unwrap())
    }
}

struct Fleet {
    cache: Arc<Cache>,
    network: Arc<Network>,
}

impl Fleet {
    /// With the server's default times.
    fn start() -> Self {
        let limits = CacheLimits {
            bytes: 64 << 20,
            stale_after: Duration::from_secs(60),
        };
        let timing = ProbeTiming {
            interval: Duration::from_secs(10),
            settle: Duration::from_secs(5),
        };
        let cache = Arc::new(Cache::new(&[], limits, timing));
        let network = Arc::new(Network::default());
        let prober = Prober::with_caller(network.clone());
        tokio::spawn({
            let cache = cache.clone();
            async move { prober.run(&cache).await }
        });
        Self { cache, network }
    }

    /// A fleet of the one site `m`, long after its last rollout.
    async fn steady(service: Service) -> Self {
        let fleet = Self::start();
        fleet.route("m", service);
        fleet.deploy("m", json!({}));
        fleet.history("m", 30).await;
        fleet
    }

    fn route(&self, name: &str, service: Service) {
        self.network.services.lock().insert(name.into(), service);
    }

    /// Stores the fixture's Deployment under `name`, with `patch`, and with its name for both URLs.
    fn deploy(&self, name: &str, patch: Value) {
        let urls = json!({"metadata": {"annotations": {
            "samd.tirosh.ai/readiness-url": name,
            "samd.tirosh.ai/version-url": name,
        }}});
        self.cache
            .put_deployment(name, &deployment(patched(urls, patch)));
    }

    fn status(&self, monitor: &Monitor) -> Status {
        self.cache.confirm_runtimes();
        let context = Context {
            generation: None,
            previous: None,
            policy: &crate::policy::Policy::absent(),
            now: now(),
        };
        reconcile(monitor, &self.cache.observe(&monitor.target()), context)
    }

    /// The reasons that Ready goes through in the next `seconds`.
    async fn history(&self, name: &str, seconds: u32) -> Vec<&'static str> {
        let monitor = monitor(json!({"metadata": {"name": name}}));
        let mut reasons = Vec::new();
        for _ in 0..seconds * 10 {
            reasons.push(self.status(&monitor).ready().1.name());
            sleep(Duration::from_millis(100)).await;
        }
        reasons.dedup();
        reasons
    }

    /// Rolls `m` out. Its old pod answers until two seconds after the Deployment calls that finished.
    async fn roll_out(&self, new_pod: Service) -> Vec<&'static str> {
        let generation = |status: Value| json!({"metadata": {"generation": 3}, "status": status});
        self.deploy(
            "m",
            generation(json!({"observedGeneration": 3, "updatedReplicas": 1})),
        );
        let mut reasons = self.history("m", 25).await;
        self.deploy("m", generation(json!({"observedGeneration": 3})));
        reasons.extend(self.history("m", 2).await);
        self.route("m", new_pod);
        reasons.extend(self.history("m", 5).await);
        reasons.dedup();
        reasons
    }
}

#[tokio::test(start_paused = true)]
async fn a_rollout_to_the_wrong_model_is_never_ready() {
    let fleet = Fleet::steady(RIGHT).await;
    assert_eq!(
        fleet.roll_out(WRONG).await,
        ["RolloutInProgress", "RuntimeDrift"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_rollout_to_the_right_model_shows_no_drift_from_the_old_pod() {
    let fleet = Fleet::steady(WRONG).await;
    assert_eq!(fleet.roll_out(RIGHT).await, ["RolloutInProgress", "InSync"]);
}

#[tokio::test(start_paused = true)]
async fn a_rollout_that_the_watch_missed_must_settle_too() {
    let fleet = Fleet::steady(RIGHT).await;
    fleet.deploy(
        "m",
        json!({"metadata": {"generation": 3}, "status": {"observedGeneration": 3}}),
    );
    assert_eq!(fleet.history("m", 2).await, ["RolloutInProgress"]);
    fleet.route("m", WRONG);
    assert_eq!(
        fleet.history("m", 5).await,
        ["RolloutInProgress", "RuntimeDrift"]
    );
}

#[tokio::test(start_paused = true)]
async fn scaling_from_zero_is_a_rollout_and_never_unknown() {
    let fleet = Fleet::steady(RIGHT).await;
    fleet.route("m", Service::Refuses);
    fleet.deploy("m", json!({"status": {"availableReplicas": 0}}));
    assert_eq!(fleet.history("m", 20).await, ["RuntimeUnhealthy"]);
    fleet.deploy("m", json!({}));
    assert_eq!(fleet.history("m", 2).await, ["RolloutInProgress"]);
    fleet.route("m", RIGHT);
    assert_eq!(fleet.history("m", 5).await, ["RolloutInProgress", "InSync"]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_outlasts_the_last_pod_leaves_nothing_to_go_stale() {
    let fleet = Fleet::start();
    fleet.route("m", Service::Hangs);
    fleet.deploy("m", json!({}));
    while fleet.network.calls.lock().is_empty() {
        sleep(Duration::from_millis(100)).await;
    }
    fleet.deploy("m", json!({"status": {"availableReplicas": 0}}));
    sleep(Duration::from_secs(120)).await;
    assert!(
        fleet.cache.answers.are_current(),
        "the controller would never rest"
    );
}

#[tokio::test(start_paused = true)]
async fn while_it_settles_no_version_is_called_applied_or_unreported() {
    let fleet = Fleet::steady(Service::Refuses).await;
    fleet.deploy("m", json!({"spec": {"replicas": 3}}));
    let status = fleet.status(&monitor(json!({"spec": {"sourceRevision": "new"}})));
    let reasons: Vec<_> = status
        .conditions
        .iter()
        .map(|condition| condition.reason.name())
        .collect();
    assert_eq!(reasons, ["RolloutInProgress"; 6]);
    assert_eq!(status.action.name(), "wait-for-rollout");
    assert_eq!(status.last_applied_source_revision, None);
}

#[tokio::test(start_paused = true)]
async fn a_stalled_rollout_is_not_judged_by_its_old_pods_version() {
    let fleet = Fleet::steady(WRONG).await;
    fleet.deploy(
        "m",
        json!({"spec": {"paused": true}, "status": {"updatedReplicas": 1}}),
    );
    assert_eq!(fleet.history("m", 30).await, ["RolloutStalled"]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_starts_as_a_rollout_ends_does_not_believe_the_old_pod() {
    let fleet = Fleet::start();
    fleet.route("m", RIGHT);
    fleet.deploy("m", json!({}));
    assert_eq!(fleet.history("m", 2).await, ["RuntimeStateUnavailable"]);
    let status = fleet.status(&monitor(json!({})));
    assert_eq!(
        status.conditions[0].message,
        "Deployment default/m has a version URL that has not been called yet"
    );
    fleet.route("m", WRONG);
    assert_eq!(
        fleet.history("m", 5).await,
        ["RuntimeStateUnavailable", "RuntimeDrift"]
    );
}

#[tokio::test(start_paused = true)]
async fn calls_come_soon_after_a_change_and_then_slow_down() {
    let fleet = Fleet::steady(RIGHT).await;
    fleet.deploy(
        "m",
        json!({"metadata": {"generation": 3}, "status": {"observedGeneration": 3}}),
    );
    fleet.history("m", 5).await;
    fleet.network.calls.lock().clear();
    fleet.history("m", 50).await;
    let calls = fleet.network.calls.lock()["m"].clone();
    let gaps: Vec<_> = calls
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).as_secs())
        .collect();
    assert!(gaps[0] <= 2, "seconds between calls: {gaps:?}");
    assert!(gaps.is_sorted(), "seconds between calls: {gaps:?}");
    assert!(gaps.last() >= Some(&10), "seconds between calls: {gaps:?}");
}

/// A server that starts among 1,100 sites whose URLs lead to `others`, and the healthy site `m`.
fn start_in_a_crowd(others: Service) -> Fleet {
    let fleet = Fleet::start();
    for number in 0..1100 {
        fleet.route(&format!("other-{number}"), others);
        fleet.deploy(&format!("other-{number}"), json!({}));
    }
    fleet.route("m", RIGHT);
    fleet.deploy("m", json!({}));
    fleet
}

impl Fleet {
    /// The longest time, in whole seconds, between two calls of the site `name`.
    fn longest_gap(&self, name: &str) -> u64 {
        let calls = &self.network.calls.lock()[name];
        calls
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).as_secs())
            .max()
            .unwrap()
    }
}

#[tokio::test(start_paused = true)]
async fn hosts_that_hang_do_not_delay_one_that_answers() {
    let fleet = start_in_a_crowd(Service::Hangs);
    let healthy = monitor(json!({}));
    // For as long as it is Unknown, the controller must know to leave its status alone.
    let started = Instant::now();
    while fleet.status(&healthy).ready().1.name() != "InSync" {
        let allowance = fleet.cache.warm_up_allowance(&healthy.target());
        assert!(
            Some(started.elapsed()) < allowance,
            "Unknown after {:?}",
            started.elapsed()
        );
        sleep(Duration::from_millis(100)).await;
    }
    assert_eq!(fleet.history("m", 70).await, ["InSync"]);
    // The interval, up to the prober's next tick.
    assert_eq!(fleet.longest_gap("m"), 11);

    let status = fleet.status(&monitor(json!({"metadata": {"name": "other-0"}})));
    assert_eq!(
        status.conditions[0].message,
        "Deployment default/other-0 has a version URL that did not answer within 2s"
    );
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_all_other_hosts_leaves_one_that_answers_ready() {
    let fleet = start_in_a_crowd(RIGHT);
    sleep(Duration::from_secs(10)).await;
    for number in 0..1100 {
        fleet.route(&format!("other-{number}"), Service::Hangs);
    }
    assert_eq!(fleet.history("m", 80).await, ["InSync"]);
    let gap = fleet.longest_gap("m");
    assert!(gap <= 20, "it was not called for {gap} s");
}

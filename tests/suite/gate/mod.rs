//! A refusal reaches what runs, whichever tool applies it. `real_node` has Argo CD's controller, and an outage with pods.

mod kubectl;
mod offline;
mod recipes;
mod selection;

use crate::support::*;

/// `model-1` and `model-2` are approved, `bad` is recalled, and the threshold may rise by 0.02.
const POLICY: &str = "\
spec:
  channels:
    staging: {threshold: {min: 0.75, max: 0.90}, maxStep: {up: 0.02}, requireRelease: true, protect: true}
  releases: [{name: R-0, modelVersion: bad}, {name: R-1, modelVersion: model-1}, {name: R-2, modelVersion: model-2}]
  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [bad]}]
";

/// The chart's defaults, but with time for a busy machine to answer.
fn guarded_cluster() -> (Cluster, Server) {
    let cluster = Cluster::with_policy(POLICY, "--set runtimeGuard.timeoutSeconds=30");
    let server = cluster.start_replica("--rollout-settle 0");
    (cluster, server)
}

/// Runs the Deployment `name` with its monitor, and waits until the webhook knows both.
fn run_site(cluster: &Cluster, name: &str) {
    cluster.run_workload(&confirming_deployment(name, "v1"));
    cluster.create(MONITORS, &monitor(name, json!({})));
    cluster.await_reason(name, "InSync");
}

/// What the Deployment `name` states in the annotation `key`.
fn stated(cluster: &Cluster, name: &str, key: &str) -> Value {
    let mut stored = cluster.get(&format!("{DEPLOYMENTS}/{name}"));
    stored["metadata"]["annotations"][format!("samd.tirosh.ai/{key}")].take()
}

/// A ConfigMap that states the model and the threshold.
fn loaded(name: &str, threshold: &str) -> Value {
    let data = json!({"modelVersion": "model-1", "highRiskThreshold": threshold});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn monitor_of_config_map(name: &str) -> Value {
    annotated(monitor("m", json!({})), "runtime-configmap-name", name)
}

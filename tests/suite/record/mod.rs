//! The record of what ran where is kept whole, names its own gaps, and can be checked.

mod authors;
mod damage;
mod exports;
mod faults;
mod front;
mod keeping;
mod logs;
pub mod made_up;
mod questions;
mod skew;
mod storage;

use crate::recall::POLICY;
use crate::support::*;

const RECORDS: &str = "/apis/samd.tirosh.ai/v1alpha1/riskrecords";

/// With the CRDs, no webhook, `policy.yaml` in its folder, and the site `m`, which runs as desired.
fn cluster_with_a_site() -> Cluster {
    let cluster = Cluster::with_crd();
    cluster.folder.write("policy.yaml", POLICY);
    cluster.kubectl("create namespace riskgate").run().exits(0);
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster
}

fn controller(cluster: &Cluster, flags: &str) -> std::process::Command {
    let serve =
        "serve --tls-cert server.crt --tls-key server.key --policy policy.yaml --live --controller";
    let quick = "--shutdown-delay 0 --lease-duration 6 -n riskgate";
    cluster.tool(BINARY, &format!("{serve} {quick} {flags}"))
}

fn start_controller(cluster: &Cluster, flags: &str) -> Server {
    Server::start(&mut controller(cluster, flags))
}

fn claim(cluster: &Cluster, name: &str, key: &str, value: &str) {
    cluster.patch(
        &format!("{DEPLOYMENTS}/{name}"),
        annotated(json!({}), key, value),
    );
}

/// Waits until the status of `name` shows a period of `model` as its newest.
#[track_caller]
fn await_period(cluster: &Cluster, name: &str, model: &str) {
    eventually(&format!("{name} has a period of {model}"), || {
        newest_period(cluster, name)["running"]["modelVersion"] == model
    });
}

fn newest_period(cluster: &Cluster, name: &str) -> Value {
    let history = cluster.status(name)["history"].take();
    let newest = history.as_array().and_then(|periods| periods.last());
    newest.cloned().unwrap_or_default()
}

#[track_caller]
fn run_model(cluster: &Cluster, name: &str, model: &str) {
    claim(cluster, name, "model-version", model);
    await_period(cluster, name, model);
}

fn ask(cluster: &Cluster, arguments: &str) -> Ran {
    cluster.tool(BINARY, arguments).run()
}

fn parsed(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The entries of the cluster's record that have this `message`.
#[track_caller]
fn entries(cluster: &Cluster, message: &str) -> Vec<Value> {
    let mut all = parsed(&ask(cluster, "record export").exits(0).stdout);
    all.retain(|entry| entry["message"] == message);
    all
}

/// The model of each period in a `history -o json`.
fn models(history: &Value) -> Vec<&str> {
    let periods = history["periods"].as_array().unwrap().iter();
    periods
        .map(|period| period["running"]["modelVersion"].as_str().unwrap())
        .collect()
}

//! With no flag and no chart value, nothing gives a wrong result, drops a recall or leaks.

mod admission;
mod chart;
mod delivery;
mod no_policy;
mod pull_requests;
mod rules;

use crate::support::*;

/// `model-1` is approved, `bad` is recalled, and the threshold may rise by 0.02.
const SPEC: &str = "\
spec:
  channels:
    staging: {threshold: {min: 0.75, max: 0.90}, maxStep: {up: 0.02}, protect: true}
  releases: [{name: R-1, modelVersion: bad}, {name: R-2, modelVersion: model-1}]
";
const RECALL: &str = "  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [bad]}]\n";

fn with_the_recall() -> String {
    as_resource(&format!("{SPEC}{RECALL}"))
}

fn before_the_recall() -> String {
    as_resource(SPEC)
}

fn with_the_recall_lifted() -> String {
    with_the_recall().replace("[bad]}", "[bad], lifted: The sensor was at fault}")
}

fn on_model(model: &str) -> Value {
    monitor("m", json!({"desiredModelVersion": model}))
}

/// A repository with the policy in `policy.yaml`, and an application that deploys the monitor in `site/m.json`.
fn repository(policy: &str) -> Folder {
    Folder::repository(&[
        ("policy.yaml", policy),
        ("app.json", &application_of_folder("site")),
        ("site/m.json", &on_model("model-1").to_string()),
    ])
}

//! No all-clear without evidence: what could change a verdict, and was not seen, is named and is exit 2.

mod agreement;
mod changes;
mod files;
mod formats;
mod names;
mod record;
mod runtimes;

use crate::support::*;

/// `model-1` is approved, `bad` is recalled, and the threshold may rise by 0.02.
const POLICY: &str = "\
spec:
  channels:
    staging: {threshold: {min: 0.75, max: 0.90}, maxStep: {up: 0.02}}
  releases: [{name: R-1, modelVersion: bad}, {name: R-2, modelVersion: model-1}]
  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [bad]}]
";

/// A folder with [`POLICY`] in `policy.yaml`, and these objects.
fn folder(files: &[(&str, Value)]) -> Folder {
    let folder = Folder::with(&[("policy.yaml", POLICY)]);
    for (name, object) in files {
        folder.write(name, object.to_string());
    }
    folder
}

fn judge(folder: &Folder, arguments: &str) -> Ran {
    folder.riskgate(&format!("{arguments} --policy policy.yaml"))
}

fn at_threshold(threshold: f64) -> Value {
    monitor("m", json!({"highRiskThreshold": threshold}))
}

/// A monitor at a site of its own that desires the recalled model.
fn recalled_monitor(name: &str) -> Value {
    monitor(name, json!({"siteId": name, "desiredModelVersion": "bad"}))
}

/// A Deployment that states all that the monitor of the same name desires.
fn runtime(name: &str) -> Value {
    confirming_deployment(name, "v1")
}

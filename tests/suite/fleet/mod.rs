//! `fleet`, `exposure` and `history`, and how the fleet's health shows in other tools.

mod browser;
mod exposure;
mod formats;
mod health;
mod history;
mod live;
mod sources;

use crate::support::*;

const DEMO: &str = "examples/fleet/monitors.yaml --observed examples/fleet/runtimes.yaml \
                    --policy examples/fleet/policy.yaml --now 2027-01-15";

/// The fixtures desire and run R-1. `bad` is recalled.
const POLICY: &str = "\
metadata: {name: test}
spec:
  channels: {staging: {}}
  releases: [{name: R-0, modelVersion: bad}, {name: R-1, modelVersion: model-1}]
  recalls: [{name: CAPA-1, reason: Wrong, modelVersions: [bad]}]
";

/// A folder with `policy.yaml`, `monitors.json` and `runtimes.json`.
fn fleet_of(monitors: &[Value], runtimes: &[Value]) -> Folder {
    Folder::with(&[
        ("policy.yaml", POLICY),
        ("monitors.json", &stream(monitors)),
        ("runtimes.json", &stream(runtimes)),
    ])
}

const FILES: &str = "monitors.json --observed runtimes.json --policy policy.yaml";

/// A pod of the Deployment of this name.
fn pod(deployment: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{deployment}-5d8f"), "uid": "u"});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": format!("{deployment}-5d8f-x"), "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "api", "image": "risk:v1"}]},
    })
}

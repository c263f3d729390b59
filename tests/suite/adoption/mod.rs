//! From sites that know nothing of riskgate to a gate.

mod folder;
mod live;
mod places;
mod spreadsheet;

use crate::support::*;

const KEYS: &str = "--key highRiskThreshold=ALERT_THRESHOLD --key modelVersion=MODEL";
const MODEL: &str = "risk-24h-1.4.0";

/// An unmarked Deployment of the site `namespace`, whose container has these `fields` too.
fn unmarked(namespace: &str, fields: Value) -> Value {
    let api = json!({"name": "api", "image": "registry.example/risk-api:1.4.2"});
    let labels = json!({"app": "risk"});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "risk", "namespace": namespace, "labels": labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [patched(api, fields)]}},
        },
    })
}

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

fn settings(namespace: &str, threshold: &str) -> Value {
    let data = json!({"MODEL": MODEL, "ALERT_THRESHOLD": threshold, "PASSWORD": "hunter2"});
    config_map(namespace, "settings", data)
}

fn importing(names: &[&str]) -> Value {
    let import = |name| json!({"configMapRef": {"name": name}});
    json!({"envFrom": Value::from_iter(names.iter().map(import))})
}

fn literals(threshold: &str) -> Value {
    json!({"env": [{"name": "MODEL", "value": MODEL}, {"name": "ALERT_THRESHOLD", "value": threshold}]})
}

fn with_pod_spec(deployment: Value, spec: Value) -> Value {
    patched(deployment, json!({"spec": {"template": {"spec": spec}}}))
}

/// The objects of a site, which keeps its values in one of four ways, by its `number`.
fn site(number: usize, threshold: &str) -> Vec<Value> {
    let namespace = &format!("site-{number}");
    let key = |name| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": "settings", "key": name}}});
    let deployment = match number % 4 {
        0 => unmarked(namespace, importing(&["settings"])),
        1 => unmarked(namespace, literals(threshold)),
        2 => unmarked(
            namespace,
            json!({"env": [key("MODEL"), key("ALERT_THRESHOLD")]}),
        ),
        _ => with_pod_spec(
            unmarked(
                namespace,
                json!({"volumeMounts": [{"name": "v", "mountPath": "/etc/risk"}]}),
            ),
            json!({"volumes": [{"name": "v", "configMap": {"name": "settings"}}]}),
        ),
    };
    vec![settings(namespace, threshold), deployment]
}

fn exported(objects: &[Value]) -> Folder {
    Folder::with(&[("running.json", &stream(objects))])
}

fn init(folder: &Folder, flags: &str) -> Ran {
    folder.riskgate(&format!(
        "init gate --observed running.json -l app=risk {KEYS} {flags}"
    ))
}

fn assert_passes_as_it_is(folder: &Folder) {
    let check = "check gate/clusters --policy gate/policy.yaml --fail-on warning";
    folder.riskgate(check).exits(0);
    let test = folder
        .command(BINARY, "policy test gate/policy-cases")
        .run_with_no_policy();
    test.exits(0).says("0 failed");
    folder
        .riskgate("policy validate gate/policy.yaml")
        .exits(0)
        .says("with 0 warnings");
}

/// Each file and folder in it.
fn listing(folder: &Folder) -> Vec<String> {
    let found = folder
        .command("find", ". -mindepth 1")
        .run()
        .exits(0)
        .stdout;
    let mut paths = Vec::from_iter(found.lines().map(|path| path[2..].to_owned()));
    paths.sort();
    paths
}

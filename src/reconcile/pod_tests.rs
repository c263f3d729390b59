//! What a site's pods do to its status.

use serde_json::{Value, json};

use super::*;
use crate::monitor::Observer;
use crate::testing::*;

const POLICY: &str = "
spec:
  channels: {prod: {}}
  releases:
    - {name: R-1, modelVersion: bad, imageTags: ['1.3.4']}
    - {name: R-2, modelVersion: risk-24h-1.4.0, imageTags: ['1.4.2', '1.4.1@sha256:b']}
  recalls:
    - {name: MODEL, reason: Bad, modelVersions: [bad]}
    - {name: BUILD, reason: Bad, imageTags: ['1.4.1']}
";

fn status_with(monitor_patch: Value, objects: Vec<Value>, previous: Option<&Status>) -> Status {
    let monitor = monitor(monitor_patch);
    let context = Context {
        generation: None,
        previous,
        policy: &policy(POLICY),
        now: now(),
    };
    reconcile(
        &monitor,
        &exports(objects).observe(&monitor.target()),
        context,
    )
}

fn outline(status: &Status) -> String {
    format!("{} {}", status.ready().1, status.action)
}

fn pod_of(image: &str, patch: Value) -> Value {
    let container = json!({"name": "api", "image": format!("registry:5000/risk:{image}")});
    patched(pod(json!({"spec": {"containers": [container]}})), patch)
}

#[test]
fn a_recalled_site_waits_only_while_its_last_pods_are_leaving() {
    let claims_it =
        || json!({"metadata": {"annotations": {"samd.tirosh.ai/model-version": "bad"}}});
    let rolling = || json!({"status": {"updatedReplicas": 1}});
    let terminating = json!({"metadata": {"deletionTimestamp": "2027-01-01T11:00:00Z"}});
    let pulled =
        json!({"status": {"containerStatuses": [{"name": "api", "imageID": "risk@sha256:b"}]}});
    for (workload, pod, expected) in [
        (json!({}), pod_of("1.4.2", json!({})), "InSync none"),
        (
            claims_it(),
            pod_of("1.4.2", json!({})),
            "Recalled rollout-model",
        ),
        (
            patched(claims_it(), rolling()),
            pod_of("1.4.2", json!({})),
            "Recalled rollout-model",
        ),
        (
            patched(claims_it(), json!({"spec": {"replicas": 0}})),
            pod_of("1.4.2", json!({})),
            "Recalled wait-for-rollout",
        ),
        (
            json!({}),
            pod_of("1.4.2", claims_it()),
            "Recalled investigate-runtime",
        ),
        (
            json!({}),
            pod_of("1.4.2", pulled),
            "Recalled investigate-runtime",
        ),
        (
            json!({}),
            pod_of("1.3.4", json!({})),
            "Recalled investigate-runtime",
        ),
        (
            rolling(),
            pod_of("1.3.4", json!({})),
            "Recalled wait-for-rollout",
        ),
        (
            json!({}),
            pod_of("1.3.4", terminating),
            "Recalled wait-for-rollout",
        ),
        (
            json!({}),
            pod_of("1.3.4", json!({"status": {"phase": "Failed"}})),
            "InSync none",
        ),
        (
            json!({}),
            pod_of("1.5.0", json!({})),
            "RolloutInProgress wait-for-rollout",
        ),
    ] {
        let case = format!("{workload} {pod}");
        assert_eq!(
            outline(&status_with(
                json!({}),
                vec![deployment(workload), pod],
                None
            )),
            expected,
            "{case}"
        );
    }
}

fn at(time: &str) -> String {
    format!("2027-01-01T{time}Z")
}

/// With a ConfigMap that was `written` then, and a pod that was scheduled at 10:00:00 and whose containers `started` then.
fn status_of_a_reader(
    site: &str,
    written: &str,
    started: [&str; 2],
    previous: Option<&Status>,
) -> Status {
    let manager =
        |time: &str, key: &str| json!({"time": at(time), "fieldsV1": {"f:data": {key: {}}}});
    let managers = [manager(written, "f:siteId"), manager("11:59:00", "f:notes")];
    let config_map = json!({"kind": "ConfigMap", "metadata": {"name": "c", "managedFields": managers}, "data": {"siteId": site}});
    let container = |name| json!({"name": name, "image": "registry:5000/risk:1.4.2", "envFrom": [{"configMapRef": {"name": "c"}}]});
    let state = |name, time| json!({"name": name, "state": {"running": {"startedAt": at(time)}}});
    let reader = pod(json!({
        "spec": {"containers": [container("api"), container("other")]},
        "status": {"containerStatuses": [state("api", started[0]), state("other", started[1])]},
    }));
    let names_it = json!({"metadata": {"annotations": {"samd.tirosh.ai/runtime-configmap-name": "c"}}, "spec": {"siteId": site}});
    status_with(
        names_it,
        vec![deployment(json!({})), config_map, reader],
        previous,
    )
}

#[test]
fn a_restart_is_pending_while_any_container_may_have_read_other_values() {
    let (in_sync, pending) = ("InSync none", "RestartPending restart-runtime");
    let first = status_of_a_reader("a", "09:00:00", ["10:00:01"; 2], None);
    for (site, written, started, previous, expected) in [
        ("a", "10:00:00", ["10:00:01"; 2], None, in_sync),
        ("a", "10:00:01", ["10:00:02"; 2], None, pending),
        // It waited for the ConfigMap.
        ("a", "10:00:10", ["10:00:15"; 2], None, in_sync),
        ("b", "10:00:00", ["10:00:01"; 2], Some(&first), pending),
        (
            "b",
            "11:00:00",
            ["10:00:01", "11:30:00"],
            Some(&first),
            pending,
        ),
        ("b", "11:00:00", ["11:30:00"; 2], Some(&first), in_sync),
        // The same tool has written another key.
        ("a", "11:00:00", ["10:00:01"; 2], Some(&first), in_sync),
        (
            "a",
            "11:00:00",
            ["10:00:01", "11:30:00"],
            Some(&first),
            in_sync,
        ),
        // Or it has changed a value and changed it back, and a container started in between.
        (
            "a",
            "11:00:00",
            ["10:00:01", "10:30:00"],
            Some(&first),
            pending,
        ),
    ] {
        let status = status_of_a_reader(site, written, started, previous);
        assert_eq!(outline(&status), expected, "{site} {written} {started:?}");
        if expected == pending {
            assert_eq!(
                status.loaded,
                previous.and_then(|previous| previous.loaded.clone())
            );
        }
    }
}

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

/// Ready's reason and message, once the container `api` of the one pod has had each of these `containers` in turn.
/// Null stands for no pod, and a text for one with an owner of that kind.
fn ready_after(containers: &[Value]) -> String {
    let mut status = None;
    for container in containers {
        let written = json!([{"time": at("09:00:00"), "fieldsV1": {"f:data": {"f:LIMIT": {}}}}]);
        let keys = json!({"samd.tirosh.ai/keys": "highRiskThreshold=LIMIT"});
        let metadata = json!({"name": "c", "annotations": keys, "managedFields": written});
        let config_map =
            json!({"kind": "ConfigMap", "metadata": metadata, "data": {"LIMIT": "0.8"}});
        let api = json!({"name": "api", "image": "registry:5000/risk:1.4.2"});
        let sidecar = json!({"name": "logs", "image": "logs:1", "envFrom": [{"configMapRef": {"name": "c"}}]});
        let pod = pod(json!({"spec": {
            "containers": [patched(api, container.clone()), sidecar],
            "volumes": [
                {"name": "v", "configMap": {"name": "c"}},
                {"name": "chosen", "configMap": {"name": "c", "items": [{"key": "LIMIT", "path": "etc/limit"}]}},
                {"name": "log", "configMap": {"name": "c", "items": [{"key": "log", "path": "LIMIT"}]}},
            ],
        }}));
        let names_it =
            json!({"metadata": {"annotations": {"samd.tirosh.ai/runtime-configmap-name": "c"}}});
        let pod = match container {
            Value::Null => None,
            Value::String(kind) => {
                let owners =
                    json!({"metadata": {"ownerReferences": [{"kind": kind, "name": "once"}]}});
                Some(patched(pod_of("1.4.2", json!({})), owners))
            }
            _ => Some(pod),
        };
        let selector = json!({"spec": {"selector": {"matchLabels": {"app": "m"}}}});
        let pod = pod.map(|pod| patched(pod, json!({"metadata": {"labels": {"app": "m"}}})));
        let objects = Vec::from_iter([deployment(selector), config_map].into_iter().chain(pod));
        status = Some(status_with(names_it, objects, status.as_ref()));
    }
    let ready = &status.unwrap().conditions[0];
    format!("{}: {}", ready.reason, ready.message)
}

fn importing(names: &[&str]) -> Value {
    let source = |name| json!({"configMapRef": {"name": name}});
    json!({"envFrom": Value::from_iter(names.iter().map(source))})
}

fn literal(name: &str, value: &str) -> Value {
    json!({"env": [{"name": name, "value": value}]})
}

const IN_SYNC: &str = "InSync: the runtime matches the spec";

#[test]
fn a_config_map_that_the_pods_stop_reading_is_not_believed_until_they_read_it_again() {
    let reference = json!({"configMapKeyRef": {"name": "c", "key": "LIMIT"}});
    let by_key = json!({"env": [{"name": "T", "valueFrom": reference}]});
    let mounting = |name, path| json!({"volumeMounts": [{"name": name, "subPath": path}]});
    for reader in [
        importing(&["c"]),
        by_key,
        mounting("v", ""),
        mounting("v", "LIMIT"),
        mounting("chosen", "etc"),
    ] {
        for other in [
            json!({}),
            importing(&["c-20251001"]),
            literal("T", "0.99"),
            mounting("v", "log"),
            mounting("log", ""),
        ] {
            assert_eq!(ready_after(&[other.clone(), other.clone()]), IN_SYNC);
            let mut steps = vec![reader.clone(), other.clone(), other];
            let ready = ready_after(&steps);
            assert!(
                ready.starts_with("RuntimeStateUnavailable: the pod"),
                "{ready}"
            );
            assert!(
                ready.contains("no longer reads LIMIT from the ConfigMap c;"),
                "{ready}"
            );
            steps.push(importing(&["c"]));
            assert_eq!(ready_after(&steps), IN_SYNC);
        }
    }
}

#[test]
fn a_pod_whose_own_variables_may_override_the_config_map_is_not_ready() {
    for (container, expected) in [
        (literal("LIMIT", "0.80"), IN_SYNC),
        (
            literal("LIMIT", "0.99"),
            "the variable LIMIT does not come from the ConfigMap c",
        ),
        (
            json!({"env": [{"name": "LIMIT", "valueFrom": {"secretKeyRef": {}}}]}),
            "the variable LIMIT does not come from the ConfigMap c",
        ),
        (
            patched(
                literal("LIMIT", "0.99"),
                json!({"envFrom": [{"configMapRef": {"name": "c"}, "prefix": "OLD_"}]}),
            ),
            "the variable LIMIT does not come from the ConfigMap c",
        ),
        (importing(&["injected", "c"]), IN_SYNC),
        (
            importing(&["c", "injected"]),
            "the ConfigMap injected may override the variable LIMIT",
        ),
    ] {
        let ready = ready_after(&[container]);
        assert!(ready.contains(expected), "{ready}");
        assert_eq!(ready.starts_with("InSync"), expected == IN_SYNC, "{ready}");
    }
}

#[test]
fn where_no_pod_is_found_the_template_must_read_what_the_pods_did() {
    assert_eq!(ready_after(&[json!({}), Value::Null]), IN_SYNC);
    let ready = ready_after(&[importing(&["c"]), Value::Null]);
    assert!(
        ready.starts_with("RuntimeStateUnavailable: its Deployment no longer reads LIMIT"),
        "{ready}"
    );
}

#[test]
fn a_jobs_pod_says_nothing_of_what_the_runtime_reads() {
    assert_eq!(ready_after(&[json!("Job"), json!({})]), IN_SYNC);
    let ready = ready_after(&[importing(&["c"]), json!("Job")]);
    assert!(
        ready.contains("its Deployment no longer reads LIMIT"),
        "{ready}"
    );
    let ready = ready_after(&[importing(&["c"]), json!("Job"), json!({})]);
    assert!(ready.contains("no longer reads LIMIT"), "{ready}");
}

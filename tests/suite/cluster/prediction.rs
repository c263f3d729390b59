//! On random sites, the controller writes what admission predicted.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

/// A status without what no prediction has: the times of transitions, the policy's digest and findings, and the history.
fn comparable(mut status: Value) -> Value {
    status["policyDigest"] = Value::Null;
    status["policyFindings"] = Value::Null;
    status["history"] = Value::Null;
    for condition in status["conditions"].as_array_mut().unwrap() {
        condition["lastTransitionTime"] = Value::Null;
    }
    status
}

/// Up to two of `patches`.
fn some_of(patches: Value) -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(select(patches.as_array().unwrap().clone()), 0..3)
}

/// A monitor, and the Deployment, the ConfigMap and the pod that exist for it.
struct Site {
    monitor: Value,
    deployment: Option<Value>,
    config_map: Option<Value>,
    pod: Option<Value>,
}

const RECALL: &str = "  recalls: [{name: C, reason: Bad, imageTags: [v0]}]\n";

fn any_site(name: &str, runner: &mut TestRunner) -> Site {
    let specs = some_of(json!([
        {"desiredImageTag": "v2"},
        {"desiredModelVersion": "model-2"},
        {"desiredPolicyVersion": "policy-2"},
        {"desiredPreprocessingVersion": "prep-2"},
        {"desiredReplicas": 0},
        {"desiredReplicas": 1},
        {"desiredReplicas": 1},
        {"sourceRevision": "abc"},
        {"sourceRevision": "def"},
        {"highRiskThreshold": 0.85},
    ]));
    let runtimes = some_of(json!([
        {"spec": {"replicas": 0}},
        {"status": {"availableReplicas": 0}},
        {"status": {"observedGeneration": 1, "updatedReplicas": 1}},
        {"status": {"observedGeneration": 1}},
        {"spec": {"paused": true}, "status": {"observedGeneration": 1}},
        {"metadata": {"annotations": {"samd.tirosh.ai/model-version": null}}},
        {"metadata": {"annotations": {"samd.tirosh.ai/high-risk-threshold": "0.80"}}},
    ]));
    let data = some_of(json!([
        {"modelVersion": " model-2 "},
        {"policyVersion": ""},
        {"highRiskThreshold": "high"},
        {"siteId": "busan-02"},
        {"rolloutChannel": "staging"},
    ]));
    let containers = select(vec![
        json!({"name": "api", "image": "risk:v0"}),
        json!({"name": "api", "image": "risk:v2"}),
        json!({"name": "api", "image": "risk:v1"}),
        json!({"name": "api", "image": "risk:v1", "envFrom": [{"configMapRef": {"name": name}}]}),
        json!({"name": "api", "image": "risk:v1", "envFrom": [{"configMapRef": {"name": name}}]}),
    ]);
    // Before its ConfigMap is written, or after.
    let starts = select(vec!["2020-01-01T00:00:00Z", "2100-01-01T00:00:00Z"]);
    // The outer option is whether the monitor names a ConfigMap, the inner whether that exists.
    let all = (
        specs,
        prop::option::weighted(0.95, runtimes),
        prop::option::weighted(0.4, prop::option::weighted(0.9, data)),
        prop::option::weighted(0.6, (containers, starts)),
    );
    let (spec, runtime, config, pod) = all.new_tree(runner).unwrap().current();
    let merged = |base, patches: Vec<Value>| patches.into_iter().fold(base, patched);
    let mut monitor = monitor(name, merged(json!({}), spec));
    if config.is_some() {
        monitor = annotated(monitor, "runtime-configmap-name", name);
    }
    Site {
        monitor,
        deployment: runtime.map(|patches| merged(deployment(name, "v1"), patches)),
        config_map: config
            .flatten()
            .map(|data| json!({"metadata": {"name": name}, "data": merged(json!({"policyVersion": "policy-1"}), data)})),
        pod: pod.map(|(container, start)| {
            let metadata = json!({"name": name, "labels": {"app": name}});
            json!({"metadata": metadata, "spec": {"containers": [container]}, "status": {"startTime": start}})
        }),
    }
}

/// Checks that admission's `warnings` foretold `status`.
#[track_caller]
fn assert_foretold(status: &Value, warnings: &str) {
    let ready = status["conditions"][0]["status"].as_str().unwrap();
    let reason = status["conditions"][0]["reason"].as_str().unwrap();
    let action = status["action"].as_str().unwrap();
    if ready == "True" {
        assert_eq!(warnings, "");
    } else {
        let prediction = format!("predicted Ready={ready} ({reason}), action {action}");
        assert!(
            warnings.contains(&prediction),
            "no {prediction:?} in {warnings}"
        );
    }
    let drifting = each(&status["drifts"], "field");
    assert_eq!(
        warnings.matches(": drift ").count(),
        drifting.len(),
        "{warnings}"
    );
    for field in drifting {
        assert!(
            warnings.contains(&format!("drift {field}:")),
            "no {field} in {warnings}"
        );
    }
}

#[test]
#[ignore = "needs a control plane"]
fn the_prediction_comes_true_and_an_idle_cluster_gets_no_writes() {
    let cluster = Cluster::with_policy(
        &(project_file("examples/demo-policy.yaml") + RECALL),
        UNGUARDED,
    );
    cluster
        .kubectl("create serviceaccount default")
        .run()
        .exits(0);
    let mut runner = TestRunner::deterministic();
    let sites: Vec<_> = (0..250)
        .map(|number| any_site(&format!("m-{number:03}"), &mut runner))
        .collect();
    for site in &sites {
        if let Some(deployment) = &site.deployment {
            cluster.run_workload(deployment);
        }
        if let Some(config_map) = &site.config_map {
            cluster.create(CONFIG_MAPS, config_map);
        }
        if let Some(pod) = &site.pod {
            cluster.create(PODS, pod);
            let name = pod["metadata"]["name"].as_str().unwrap();
            cluster.patch(
                &format!("{PODS}/{name}/status"),
                json!({"status": pod["status"]}),
            );
        }
    }
    let _server = cluster.start_replica("--stale-after 8");
    let mut warnings = Vec::new();
    for site in &sites {
        let response = cluster.request("POST", MONITORS, &site.monitor);
        warnings.push(response.headers("warning").join("\n"));
    }

    let stored = until("every status is written", || {
        let list = cluster.get(MONITORS);
        let mut monitors = list["items"].as_array().unwrap().iter();
        let written = monitors.all(|monitor| monitor["status"]["conditions"].is_array());
        written.then_some(list)
    });
    let first_generation = json!({"metadata": {"generation": 1}});
    let manifests: String = sites
        .iter()
        .map(|site| patched(site.monitor.clone(), first_generation.clone()).to_string())
        .collect();
    let checked = cluster
        .tool(BINARY, "check --live - -o json")
        .env_remove("RISKGATE_POLICY")
        .feed(manifests)
        .exits(0)
        .json();
    let mut reasons = BTreeSet::new();
    for (index, warned) in warnings.iter().enumerate() {
        let status = &stored["items"][index]["status"];
        assert_eq!(
            comparable(status.clone()),
            comparable(checked["results"][index]["prediction"].clone()),
            "monitor {index}"
        );
        assert_eq!(
            each(&status["policyFindings"], "rule"),
            each(&checked["results"][index]["findings"], "rule")
        );
        assert_foretold(status, warned);
        reasons.insert(status["conditions"][0]["reason"].to_string());
    }
    assert_eq!(
        reasons.len(),
        10,
        "every row of the status table should be met: {reasons:?}"
    );

    let requests = |wanted: &dyn Fn(&Value) -> bool| {
        cluster
            .requests_of_riskgate()
            .iter()
            .filter(|request| wanted(request))
            .count()
    };
    let writes = || {
        requests(&|request| {
            (request["verb"] == "patch" || request["verb"] == "create")
                && request["objectRef"]["namespace"] == "default"
        })
    };
    let statuses = stored["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|monitor| &monitor["status"]);
    assert!(statuses.clone().any(|status| status["loaded"].is_object()));
    // A status and an Event for each, and another Event if it breaks the policy.
    let expected = 500
        + statuses
            .filter(|status| status["policyFindings"].is_array())
            .count();
    eventually("each monitor has a status and its Events", || {
        writes() >= expected
    });
    let watches = || {
        requests(&|request| request["verb"] == "watch" && request["stage"] == "ResponseComplete")
    };
    let before = watches();
    eventually("every watch has been renewed twice", || {
        watches() >= before + 10
    });
    assert_eq!(writes(), expected);
}

#[test]
#[ignore = "needs a control plane"]
fn the_prediction_knows_what_the_pods_were_seen_to_read() {
    let cluster = Cluster::with_policy(&project_file("examples/demo-policy.yaml"), UNGUARDED);
    cluster
        .kubectl("create serviceaccount default")
        .run()
        .exits(0);
    cluster.run_workload(&deployment("m", "v1"));
    let config_map = json!({"metadata": {"name": "c"}, "data": {"policyVersion": "policy-1"}});
    cluster.create(CONFIG_MAPS, &config_map);
    let start_pod = |name: &str, config_map: &str| {
        let container = json!({"name": "api", "image": "risk:v1", "envFrom": [{"configMapRef": {"name": config_map}}]});
        let metadata = json!({"name": name, "labels": {"app": "m"}});
        cluster.create(
            PODS,
            &json!({"metadata": metadata, "spec": {"containers": [container]}}),
        );
    };
    start_pod("reader", "c");
    let _server = cluster.start_replica("");
    cluster.create(
        MONITORS,
        &annotated(monitor("m", json!({})), "runtime-configmap-name", "c"),
    );
    let assert_predicts = |reason: &str| {
        let status = cluster.await_reason("m", reason);
        let edit = json!({"spec": {"sourceRevision": reason}});
        let response = cluster.request("PATCH", &format!("{MONITORS}/m"), &edit);
        assert_foretold(&status, &response.headers("warning").join("\n"));
    };
    assert_predicts("InSync");

    // This moves the ConfigMap's time past the pod's start, which Kubernetes keeps to the second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    cluster.patch(
        &format!("{CONFIG_MAPS}/c"),
        json!({"data": {"policyVersion": "policy-2"}}),
    );
    assert_predicts("RuntimeDrift");
    cluster.patch(&format!("{CONFIG_MAPS}/c"), config_map);
    assert_predicts("InSync");

    start_pod("other", "hotfix");
    assert_predicts("RuntimeStateUnavailable");
}

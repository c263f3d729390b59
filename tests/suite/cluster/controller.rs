//! The status that the controller writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::Signal;

use crate::support::*;

/// Ready's reason, RuntimeHealthy's reason, the action, and the fields that drift.
fn outline(status: &Value) -> String {
    let reasons = each(&status["conditions"], "reason");
    let action = status["action"].as_str().unwrap();
    let drifts = each(&status["drifts"], "field").join(" ");
    format!("{}, {}, {action}, [{drifts}]", reasons[0], reasons[5])
}

#[test]
#[ignore = "needs a control plane"]
fn each_fault_of_a_runtime_has_its_own_result() {
    let ready = Arc::new(AtomicBool::new(false));
    let is_ready = ready.clone();
    let api = mock(move |request, _| match request {
        "GET /ready" => (
            if is_ready.load(Ordering::Relaxed) {
                "204 No Content"
            } else {
                "503 Unavailable"
            },
            String::new(),
        ),
        "GET /moved" => ("302 Found\r\nLocation: /version", String::new()),
        "GET /version" => (
            "200 OK",
            json!({"modelVersion": "model-0", "highRiskThreshold": 0.8}).to_string(),
        ),
        "GET /huge" => (
            "200 OK",
            json!({"modelVersion": "x".repeat(70_000)}).to_string(),
        ),
        _ => {
            std::thread::sleep(Duration::from_secs(10));
            ("200 OK", String::new())
        }
    });
    let cluster = Cluster::with_chart(&format!("--set readinessAllow={{127.0.0.1:{api}}}"));
    let _server = cluster.start_replica("--probe-interval 1");
    let with_url = |name, key, path| {
        annotated(
            deployment(name, "v1"),
            key,
            &format!("http://127.0.0.1:{api}{path}"),
        )
    };
    let unlisted = mock(|_, _| unreachable!("a host that is not allowed was called"));
    for deployment in [
        deployment("no-config", "v1"),
        patched(
            with_url("down", "readiness-url", "/silent"),
            json!({"status": {"availableReplicas": 0}}),
        ),
        with_url("failing", "readiness-url", "/ready"),
        with_url("moved", "readiness-url", "/moved"),
        with_url("silent", "readiness-url", "/silent"),
        annotated(
            deployment("unlisted", "v0"),
            "readiness-url",
            &format!("http://127.0.0.1:{unlisted}/"),
        ),
        with_url("honest", "version-url", "/version"),
        with_url("huge", "version-url", "/huge"),
    ] {
        cluster.run_workload(&deployment);
    }
    // For each monitor: a part of Ready's message, and the status as `outline` gives it.
    let unobserved = "RuntimeStateUnavailable, RuntimeStateUnavailable, retry-observation, []";
    let check_failed = "RuntimeUnhealthy, HealthCheckFailed, investigate-runtime, []";
    for (name, message, expected) in [
        (
            "absent",
            "Deployment default/absent was not found",
            unobserved,
        ),
        (
            "no-config",
            "ConfigMap default/loaded was not found",
            unobserved,
        ),
        (
            "down",
            "no available replica",
            "RuntimeUnhealthy, RuntimeUnhealthy, investigate-runtime, []",
        ),
        ("failing", "answered 503", check_failed),
        ("moved", "answered 302", check_failed),
        ("silent", "did not answer within 2s", unobserved),
        (
            "unlisted",
            "is not allowed",
            "RuntimeStateUnavailable, RuntimeStateUnavailable, retry-observation, [desiredImageTag]",
        ),
        (
            "honest",
            "desiredModelVersion",
            "RuntimeDrift, Healthy, rollout-model, [desiredModelVersion]",
        ),
        ("huge", "above 64 KiB", unobserved),
    ] {
        let config_map = if name == "no-config" { "loaded" } else { "" };
        cluster.create(
            MONITORS,
            &annotated(
                monitor(name, json!({})),
                "runtime-configmap-name",
                config_map,
            ),
        );
        let status = until(&format!("{name} says {message:?}"), || {
            let status = cluster.status(name);
            let says_it = status["conditions"][0]["message"]
                .as_str()?
                .contains(message);
            says_it.then_some(status)
        });
        assert_eq!(outline(&status), expected, "{name}");
    }

    // Each thing that an observation is made of brings the status up to date.
    ready.store(true, Ordering::Relaxed);
    cluster.await_reason("failing", "InSync");
    cluster.create(CONFIG_MAPS, &json!({"metadata": {"name": "loaded"}}));
    cluster.await_reason("no-config", "InSync");
    cluster.patch(
        &format!("{MONITORS}/absent"),
        annotated(json!({}), "runtime-workload-name", "no-config"),
    );
    cluster.await_reason("absent", "InSync");
    cluster
        .kubectl("delete deployment no-config")
        .run()
        .exits(0);
    cluster.await_reason("absent", "RuntimeStateUnavailable");
    eventually("the Events are there", || {
        cluster
            .kubectl("describe riskmonitor failing")
            .run()
            .mentions("Ready=True, action none")
    });
}

#[test]
#[ignore = "needs a control plane"]
fn a_stuck_rollout_is_never_ready() {
    let cluster = Cluster::with_chart("");
    let _manager =
        cluster.run_controller_manager("--controllers=deployment,replicaset,serviceaccount");
    let _server = cluster.start_replica("");
    let make_ready = |tag: &str| {
        let has_tag = |pod: &&Value| pod["spec"]["containers"][0]["image"] == format!("risk:{tag}");
        let pod = until("the pod exists", || {
            cluster.get("/api/v1/namespaces/default/pods")["items"]
                .as_array()?
                .iter()
                .find(has_tag)
                .cloned()
        });
        let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
        cluster.patch(
            &format!(
                "/api/v1/namespaces/default/pods/{}/status",
                pod["metadata"]["name"].as_str().unwrap()
            ),
            status,
        );
    };
    cluster.create(DEPLOYMENTS, &deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({"sourceRevision": "one"})));
    make_ready("v1");
    cluster.await_reason("m", "InSync");

    cluster.patch(
        &format!("{MONITORS}/m"),
        json!({"spec": {"desiredImageTag": "v2", "sourceRevision": "two"}}),
    );
    cluster.await_reason("m", "RuntimeDrift");
    cluster.set_image("m", "v2");
    cluster.await_reason("m", "RolloutInProgress");
    cluster.patch(
        &format!("{DEPLOYMENTS}/m"),
        json!({"spec": {"progressDeadlineSeconds": 1}}),
    );
    // Had it been Ready for even a moment, the revision would have moved on.
    assert_eq!(
        cluster.await_reason("m", "RolloutStalled")["lastAppliedSourceRevision"],
        "one"
    );
    make_ready("v2");
    assert_eq!(
        cluster.await_reason("m", "InSync")["lastAppliedSourceRevision"],
        "two"
    );
}

#[test]
#[ignore = "needs a control plane"]
fn of_two_replicas_one_writes_and_the_other_takes_over() {
    let cluster = Cluster::with_chart("");
    let flags = "--lease-duration 4 --shutdown-delay 0 -v";
    let first = cluster.start_replica(flags);
    eventually("the first leads", || {
        first.logged("became the leader").len() == 1
    });
    let second = cluster.start_replica(flags);
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.await_reason("m", "InSync");
    eventually("the first has written", || {
        !first.logged("wrote the status").is_empty()
    });
    assert_eq!(second.logged("wrote the status"), NO_LINES);
    assert_eq!(second.logged("became the leader"), NO_LINES);

    let lease = || {
        cluster.get("/apis/coordination.k8s.io/v1/namespaces/riskgate/leases/riskgate")["spec"]
            .take()
    };
    drop(first);
    let last_renewal = time(&lease()["renewTime"]);
    cluster.set_image("m", "v2");
    cluster.await_reason("m", "RuntimeDrift");
    let waited = time(&lease()["acquireTime"]).duration_since(last_renewal);
    println!("took over {waited:#} after the last renewal");
    assert!(
        waited.as_secs_f64() > 4.0 * 2.0 / 3.0,
        "the Lease was taken while its holder could still write"
    );

    second.process.signal(Signal::TERM);
    eventually("an orderly exit frees the Lease", || {
        lease()["holderIdentity"].is_null()
    });
}

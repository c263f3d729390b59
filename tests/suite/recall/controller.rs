//! What the controller says of a recall, and when its word counts.

use std::sync::Arc;

use parking_lot::Mutex;

use super::*;

#[test]
#[ignore = "needs a control plane"]
fn a_site_that_runs_a_recalled_model_is_not_ready() {
    let cluster = cluster_with(POLICY);
    for (name, model) in [("approved", "model-1"), ("recalled", "bad")] {
        cluster.run_workload(&annotated(deployment(name, "v1"), "model-version", model));
        cluster.create(
            MONITORS,
            &monitor(name, json!({"desiredModelVersion": model})),
        );
    }
    let _controller = start_controller(&cluster, "--policy policy.yaml");
    let ready = |name: &str, time: &str| {
        cluster
            .kubectl(&format!(
                "wait --for=condition=Ready riskmonitor/{name} --timeout {time}"
            ))
            .run()
    };
    ready("approved", "2m").exits(0);
    let status = cluster.await_reason("recalled", "Recalled");
    assert_eq!(status["action"], "investigate-runtime");
    ready("recalled", "1s").exits(1).says("timed out");
}

const PROBING: &str = "--readiness-allow 127.0.0.1 --probe-interval 1 --rollout-settle 1";

/// The site `m`, whose version URL answers the model that the result holds.
fn site_with_a_url(cluster: &Cluster) -> Arc<Mutex<&'static str>> {
    let model = Arc::new(Mutex::new("model-1"));
    let answered = model.clone();
    let port = mock(move |_, _| {
        (
            "200 OK",
            json!({"modelVersion": *answered.lock()}).to_string(),
        )
    });
    cluster.run_workload(&annotated(
        deployment("m", "v1"),
        "version-url",
        &format!("http://127.0.0.1:{port}/"),
    ));
    cluster.create(MONITORS, &monitor("m", json!({})));
    model
}

#[track_caller]
fn assert_unknown(cluster: &Cluster, why: &str) {
    assert_eq!(
        states(&exposure_in(cluster, "").exits(2)),
        [format!(
            "m unknown: its version URL's answer is not known: {why}"
        )]
    );
}

const IDLE: &str = "the controller renews the Lease default/riskgate, but is not keeping statuses current; see its log";

#[test]
#[ignore = "needs a control plane"]
fn a_controller_that_cannot_write_vouches_for_nothing() {
    let cluster = cluster_with(POLICY);
    let model = site_with_a_url(&cluster);
    grant(
        &cluster,
        "rest",
        &[
            "riskmonitors",
            "deployments",
            "pods",
            "configmaps",
            "events",
            "leases",
            "riskrecords",
        ],
    );
    grant(&cluster, "status", &["riskmonitors/status"]);
    let controller = start_controller(
        &cluster,
        &format!("--policy policy.yaml --as limited {PROBING}"),
    );
    cluster.await_reason("m", "InSync");
    exposure_in(&cluster, "").exits(0);

    cluster
        .kubectl("delete clusterrolebinding status")
        .run()
        .exits(0);
    eventually("the right is gone", || {
        !cluster.allows("limited", "patch riskmonitors --subresource status")
    });
    *model.lock() = "bad";
    controller.await_log("cannot write the status");
    assert_unknown(&cluster, IDLE);
    let fleet = cluster
        .tool(
            BINARY,
            "fleet --live --policy policy.yaml --lease default/riskgate -o json",
        )
        .run();
    assert_eq!(fleet.exits(2).json()["monitors"][0]["ready"], "Unknown");
}

#[test]
#[ignore = "needs a control plane"]
fn a_controller_with_no_policy_or_other_namespaces_vouches_for_nothing() {
    let cluster = cluster_with(POLICY);
    let model = site_with_a_url(&cluster);
    let mut first = start_controller(&cluster, &format!("--policy policy.yaml {PROBING}"));
    cluster.await_reason("m", "InSync");
    exposure_in(&cluster, "").exits(0);
    first.stop();
    *model.lock() = "bad";

    let elsewhere = "the controller does not watch the namespace default";
    for (flags, why) in [
        ("--policy-resource missing", IDLE),
        (
            "--policy policy.yaml --watch-namespace kube-public",
            elsewhere,
        ),
    ] {
        let mut idle = start_controller(&cluster, &format!("{flags} {PROBING}"));
        idle.await_log("became the leader");
        assert_unknown(&cluster, why);
        cluster
            .tool(
                BINARY,
                "history --live --policy policy.yaml --lease default/riskgate",
            )
            .run()
            .exits(2)
            .says(why);
        idle.stop();
    }
}

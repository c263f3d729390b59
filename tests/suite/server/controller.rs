//! A controller that cannot keep statuses current says so, and one that stops loses nothing.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
#[ignore = "needs a control plane and Helm"]
fn with_no_leader_every_replica_reports_the_controller_as_failing() {
    let cluster = Cluster::with_chart("");
    let replicas = [(); 2].map(|()| cluster.start_replica("--lease-duration 4"));
    let await_state = |leaders: f64, failing: f64| {
        eventually(
            &format!("{leaders} lead, and controller_failing is {failing}"),
            || {
                let gauge = |name| {
                    replicas
                        .each_ref()
                        .map(|replica| replica.metric(name).unwrap())
                };
                gauge("leader").iter().sum::<f64>() == leaders
                    && gauge("controller_failing") == [failing; 2]
            },
        );
    };
    await_state(1.0, 0.0);

    cluster
        .kubectl("delete rolebinding riskgate-lease -n riskgate")
        .run()
        .exits(0);
    await_state(0.0, 1.0);
    for replica in &replicas {
        replica.await_error("leases.coordination.k8s.io \"riskgate\" is forbidden");
    }

    cluster
        .kubectl("create rolebinding again -n riskgate --role riskgate-lease --serviceaccount riskgate:riskgate")
        .run()
        .exits(0);
    await_state(1.0, 0.0);
}

#[test]
#[ignore = "needs a control plane"]
fn a_status_that_an_older_crd_prunes_is_reported_and_still_follows_the_runtime() {
    let cluster = Cluster::with_crd();
    let current = riskgate("crd").run().stdout;
    let older = current
        .replace("lastAppliedSourceRevision:", "someOtherField:")
        .replace(
            "x-kubernetes-preserve-unknown-fields: true",
            "nullable: false",
        );
    cluster.kubectl("apply -f -").feed(older).exits(0);
    cluster.await_crds();
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({"sourceRevision": "abc"})));
    let server = cluster.start_controller("");
    server.await_log("the API server drops part of the status");
    server.await_metric("controller_failing", 1.0);

    cluster.set_image("m", "v2");
    cluster.await_reason("m", "RuntimeDrift");
    cluster.set_image("m", "v1");
    cluster.await_reason("m", "InSync");

    cluster.kubectl("apply -f -").feed(current).exits(0);
    eventually("the upgraded CRD gets the whole status", || {
        cluster.status("m")["lastAppliedSourceRevision"] == "abc"
    });
    server.await_metric("controller_failing", 0.0);
}

#[test]
#[ignore = "needs a control plane"]
fn a_leader_that_is_stopped_while_it_writes_loses_no_event() {
    let cluster = Cluster::with_crd();
    for number in 0..100 {
        cluster.create(MONITORS, &monitor(&format!("m-{number}"), json!({})));
    }
    let mut server = cluster.start_controller("-v");
    server.await_log("wrote the status");
    server.stop();

    let items = |collection| cluster.get(collection)["items"].as_array().unwrap().clone();
    let with_a_status: BTreeSet<_> = items(MONITORS)
        .iter()
        .filter(|monitor| monitor["status"]["conditions"].is_array())
        .map(|monitor| monitor["metadata"]["name"].to_string())
        .collect();
    let with_an_event: BTreeSet<_> = items(EVENTS)
        .iter()
        .filter(|event| event["source"]["component"] == "riskgate")
        .map(|event| event["involvedObject"]["name"].to_string())
        .collect();
    assert!(!with_a_status.is_empty());
    assert_eq!(with_an_event, with_a_status);
}

#[test]
#[ignore = "needs a control plane"]
fn a_restart_leaves_a_status_alone_and_a_rollout_must_settle_before_it_is_ready() {
    let cluster = Cluster::with_crd();
    let runtime = mock(|_, _| ("200 OK", json!({"modelVersion": "model-1"}).to_string()));
    let url = format!("http://127.0.0.1:{runtime}/version");
    cluster.run_workload(&annotated(deployment("m", "v1"), "version-url", &url));
    cluster.create(MONITORS, &monitor("m", json!({"sourceRevision": "one"})));
    let start = |settle: &str| {
        cluster.start_controller(&format!(
            "--readiness-allow 127.0.0.1:{runtime} --rollout-settle {settle}"
        ))
    };
    let stored = || cluster.get(&format!("{MONITORS}/m"));

    let mut first = start("0");
    cluster.await_reason("m", "InSync");
    first.stop();
    let before = stored();
    let mut second = start("2");
    second.await_metric("controller_failing", 0.0);
    assert_eq!(stored(), before);
    second.stop();

    // With this settling time, the rollout below never ends.
    let third = start("1h");
    third.await_metric("cache_current", 1.0);
    third.await_metric("leader", 1.0);
    eventually("a change is seen as a rollout", || {
        cluster
            .kubectl("set env deployment/m")
            .arg(format!("AT={}", jiff::Timestamp::now()))
            .run()
            .exits(0);
        cluster.status("m")["conditions"][0]["reason"] == "RolloutInProgress"
    });
    cluster.patch(
        &format!("{MONITORS}/m"),
        json!({"spec": {"sourceRevision": "two"}}),
    );
    eventually("the new spec has a status", || {
        cluster.status("m")["observedGeneration"] == 2
    });
    let status = cluster.status("m");
    assert_eq!(status["conditions"][0]["reason"], "RolloutInProgress");
    assert_eq!(status["lastAppliedSourceRevision"], "one");
}

#[test]
#[ignore = "needs a control plane"]
fn a_status_write_that_hangs_is_reported_even_with_no_request_timeout() {
    let cluster = Cluster::with_crd();
    // It takes connections and never answers, so the API server holds each write for many seconds.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = json!({
        "name": "silent.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
        "clientConfig": {"url": format!("https://{}/", silent.local_addr().unwrap())},
        "rules": [{
            "apiGroups": ["samd.tirosh.ai"],
            "apiVersions": ["*"],
            "resources": ["riskmonitors/status"],
            "operations": ["UPDATE"],
        }],
    });
    cluster.create(
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
        &json!({"metadata": {"name": "silent"}, "webhooks": [webhook]}),
    );
    let server = cluster.start_controller("--request-timeout 0 --stale-after 4");
    server.await_metric("controller_failing", 0.0);
    cluster.create(MONITORS, &monitor("m", json!({})));
    server.await_metric("controller_failing", 1.0);
    assert_eq!(server.logged("cannot write the status"), NO_LINES);
}

#[test]
#[ignore = "needs a control plane"]
fn a_controller_at_rest_still_follows_the_policy_and_the_clock() {
    let cluster = Cluster::with_crd();
    let set_rule = |expression: &str| {
        let rule = json!({"id": "a", "expression": expression, "message": "m"});
        let policy = json!({"spec": {"channels": {"staging": {}}, "rules": [rule]}});
        cluster
            .folder
            .project_volume("policy", &[("policy.yaml", &policy.to_string())]);
    };
    let await_findings = |count: usize| {
        eventually(&format!("there are {count} findings"), || {
            cluster.status("m")["policyFindings"]
                .as_array()
                .map_or(0, Vec::len)
                == count
        });
    };
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    set_rule("false");
    let _controller = cluster.start_controller("--policy policy/policy.yaml");
    await_findings(1);

    // Nothing in the cluster changes from here on.
    let deadline = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(12);
    set_rule(&format!("now < timestamp('{deadline}')"));
    await_findings(0);
    await_findings(1);
}

#[test]
#[ignore = "needs a control plane"]
fn a_message_that_reads_the_clock_does_not_keep_the_controller_writing() {
    let cluster = Cluster::with_crd();
    let rule = json!({
        "id": "review", "expression": "now < timestamp('2020-01-01T00:00:00Z')",
        "message": "the review is overdue", "messageExpression": "'overdue on ' + string(now)",
    });
    let policy = json!({"spec": {"channels": {"staging": {}}, "rules": [rule]}});
    cluster.folder.write("policy.json", policy.to_string());
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    let _controller = cluster.start_controller("--policy policy.json");
    let findings = cluster.await_reason("m", "InSync")["policyFindings"].to_string();
    assert!(findings.contains("the review is overdue"), "{findings}");

    let version = || cluster.get(&format!("{MONITORS}/m"))["metadata"]["resourceVersion"].take();
    let settled = version();
    // Each of these makes the controller judge every monitor again.
    for name in ["a", "b", "c"] {
        cluster.run_workload(&deployment(name, "v1"));
        cluster.create(MONITORS, &monitor(name, json!({})));
        cluster.await_reason(name, "InSync");
    }
    assert_eq!(version(), settled);
}

//! Which change a period cites, and who made that.

use super::*;

fn with_writers() -> Cluster {
    let cluster = Cluster::with_policy(POLICY, UNGUARDED);
    let bind = "create clusterrolebinding writers --clusterrole cluster-admin --user release-bot --user second";
    cluster.kubectl(bind).run().exits(0);
    eventually("the binding holds", || {
        cluster.allows("second", "create riskmonitors")
    });
    cluster
}

fn asking(threshold: f64, reference: &str) -> Value {
    annotated(
        monitor("m", json!({"highRiskThreshold": threshold})),
        "change-ref",
        reference,
    )
}

fn runs(cluster: &Cluster, threshold: f64) {
    claim(cluster, "m", "high-risk-threshold", &threshold.to_string());
    eventually(&format!("{threshold} is recorded"), || {
        newest_period(cluster, "m")["running"]["highRiskThreshold"] == threshold
    });
}

/// The change reference and the author of the newest period.
fn cited(cluster: &Cluster) -> [Value; 2] {
    let mut periods = ask(cluster, "history --live -o json").exits(0).json()["periods"].take();
    let mut newest = periods.as_array_mut().unwrap().pop().unwrap();
    ["changeRef", "changedBy"].map(|key| newest[key].take())
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_period_cites_its_change_in_either_order_and_a_drift_cites_none() {
    let cluster = with_writers();
    let leader = cluster.start_replica("--lease-duration 6");
    leader.await_log("became the leader");
    // From here on, only the replica that does not lead hears who writes.
    cluster.service.cut();
    let follower = cluster.start_replica("--lease-duration 6");
    cluster.run_workload(&confirming_deployment("m", "v1"));
    cluster
        .apply("--as release-bot", &asking(0.8, "CR-1"))
        .exits(0);
    runs(&cluster, 0.8);
    follower.await_log("author");
    assert_eq!(cited(&cluster), ["CR-1", "release-bot"]);

    runs(&cluster, 0.81);
    assert_eq!(cited(&cluster), [Value::Null, Value::Null]);
    cluster
        .apply("--as second", &asking(0.81, "CR-60"))
        .exits(0);
    assert_eq!(
        cluster.await_reason("m", "InSync")["history"][1]["changeRef"],
        "CR-60"
    );
    assert_eq!(cited(&cluster), ["CR-60", "second"]);

    // A later change of only the replicas does not take the credit.
    cluster
        .apply("--as release-bot", &asking(0.82, "CR-61"))
        .exits(0);
    cluster
        .apply(
            "--as second",
            &patched(
                asking(0.82, "CR-62"),
                json!({"spec": {"desiredReplicas": 1}}),
            ),
        )
        .exits(0);
    runs(&cluster, 0.82);
    assert_eq!(cited(&cluster), ["CR-61", "release-bot"]);
    assert_eq!(leader.logged("author"), NO_LINES);
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn nobody_is_named_whose_write_was_not_stored() {
    let cluster = with_writers();
    let server = cluster.start_replica("--lease-duration 6");
    let post = |object: &Value| {
        let request = json!({"request": {"userInfo": {"username": "made-up"}}});
        let review = patched(serde_json::from_str(&review(object)).unwrap(), request);
        let mut connection =
            tls(server.port, "riskgate.riskgate.svc", &cluster.ca_bundle()).unwrap();
        assert_eq!(
            validate(&mut connection, &review.to_string())
                .unwrap()
                .json()["response"]["allowed"],
            true
        );
    };
    cluster.run_workload(&confirming_deployment("m", "v1"));
    cluster
        .apply("--as release-bot", &asking(0.81, "CR-1"))
        .exits(0);
    cluster
        .kubectl("create --as second -f -")
        .feed(asking(0.81, "CR-1").to_string())
        .exits(1)
        .says("AlreadyExists");
    cluster
        .apply("--as second --dry-run=server", &asking(0.82, "CR-2"))
        .exits(0);
    runs(&cluster, 0.81);
    let stored = cluster.get(&format!("{MONITORS}/m"));
    post(&stored);
    assert_eq!(cited(&cluster), ["CR-1", "release-bot"]);

    // A claim that foretells the next write cannot be told from the real one.
    post(&patched(
        stored,
        json!({"metadata": {"generation": 2}, "spec": {"highRiskThreshold": 0.82}}),
    ));
    cluster
        .apply("--as release-bot", &asking(0.82, "CR-2"))
        .exits(0);
    runs(&cluster, 0.82);
    assert_eq!(cited(&cluster), [json!("CR-2"), Value::Null]);
    assert_eq!(
        each(&entries(&cluster, "author").into(), "user"),
        ["release-bot", "made-up", "release-bot"]
    );
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn two_edits_while_nobody_leads_each_keep_their_author() {
    let cluster = with_writers();
    let leader = cluster.start_replica("--lease-duration 6");
    cluster.run_workload(&confirming_deployment("m", "v1"));
    cluster.apply("--as second", &asking(0.8, "CR-1")).exits(0);
    assert_eq!(cited(&cluster), ["CR-1", "second"]);
    cluster.service.cut();
    let _follower = cluster.start_replica("--lease-duration 6");

    drop(leader);
    cluster
        .apply("--as release-bot", &asking(0.81, "CR-2"))
        .exits(0);
    let scaled = patched(
        asking(0.81, "CR-3"),
        json!({"spec": {"desiredReplicas": 1}}),
    );
    cluster.apply("--as second", &scaled).exits(0);
    runs(&cluster, 0.81);
    assert_eq!(cited(&cluster), ["CR-2", "release-bot"]);
}

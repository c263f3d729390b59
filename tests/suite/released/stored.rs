//! What a released version left in a cluster, or in a log, opens whole.

use super::*;

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/riskgate/leases";
const POLICIES: &str = "/apis/samd.tirosh.ai/v1alpha1/thresholdpolicies";

fn stored(name: &str) -> Value {
    recorded(name, &Value::Null)
}

/// Puts `object` back as a restore from a backup would, and asserts that the API server kept all of it.
fn restore(cluster: &Cluster, collection: &str, object: &Value) {
    let fresh = json!({"metadata": {"resourceVersion": null, "uid": null}});
    let mut written = cluster.create(collection, &patched(object.clone(), fresh));
    if let Some(status) = object.get("status") {
        let name = object["metadata"]["name"].as_str().unwrap();
        written = cluster.patch(
            &format!("{collection}/{name}/status"),
            json!({"status": status}),
        );
    }
    assert_eq!(written["spec"], object["spec"]);
    assert_eq!(written["status"], object["status"]);
}

#[test]
#[ignore = "needs a control plane"]
fn the_controller_carries_on_a_status_of_0_1_0() {
    let cluster = Cluster::with_crd();
    let mut object = monitor("seoul", json!({}));
    for part in ["spec", "status"] {
        object[part] = stored("0.1.0/stored-monitor")[part].take();
    }
    restore(&cluster, MONITORS, &object);

    let _controller = cluster.start_controller("");
    let status = cluster.await_reason("seoul", "RuntimeStateUnavailable");
    assert_eq!(status["lastAppliedSourceRevision"], "ready-once");
}

#[test]
#[ignore = "needs a control plane"]
fn the_controller_carries_on_the_history_the_lease_and_the_policy_of_0_2_0() {
    let cluster = Cluster::with_crd();
    cluster
        .kubectl("apply -f -")
        .feed(riskgate("crd --policy").run().stdout)
        .exits(0);
    cluster.await_crds();
    cluster.kubectl("create namespace riskgate").run().exits(0);
    let [monitor, mut deployment, lease, policy] =
        ["monitor", "deployment", "lease", "threshold-policy"]
            .map(|name| stored(&format!("0.2.0/{name}")));
    deployment["status"]["observedGeneration"] = 1.into();
    restore(&cluster, POLICIES, &policy);
    restore(&cluster, LEASES, &lease);
    restore(&cluster, DEPLOYMENTS, &deployment);
    restore(&cluster, MONITORS, &monitor);

    let volumes = Volumes::new();
    let mut serve =
        volumes.serve("--live --controller -n riskgate --policy-resource ours --stale-after 4");
    let _controller = Server::start(serve.env("KUBECONFIG", cluster.folder.path("kubeconfig")));
    let mut status = until("the time with no controller is recorded", || {
        Some(cluster.status("seoul"))
            .filter(|status| status["history"][15]["unobserved"].is_array())
    });

    let gaps = status["history"][15]
        .as_object_mut()
        .unwrap()
        .remove("unobserved")
        .unwrap();
    let last_look = &lease["metadata"]["annotations"]["samd.tirosh.ai/last-look"];
    assert_eq!(each(&gaps, "reason"), ["ControllerAway"]);
    assert_eq!(time(&gaps[0]["from"]), time(last_look));
    for field in [
        "history",
        "droppedPeriods",
        "policyDigest",
        "lastAppliedSourceRevision",
    ] {
        assert_eq!(status[field], monitor["status"][field], "{field}");
    }
    let in_force = cluster.get(&format!("{POLICIES}/ours"));
    assert_eq!(in_force["status"]["digest"], policy["status"]["digest"]);
}

#[test]
fn an_exported_threshold_policy_loads_with_its_digest() {
    let digest = stored("0.2.0/threshold-policy")["status"]["digest"].take();
    for file in ["0.2.0/threshold-policy.json", "inputs/ward-policy.yaml"] {
        riskgate(&format!("policy validate tests/data/released/{file}"))
            .run()
            .exits(0)
            .says(digest.as_str().unwrap());
    }
}

#[test]
fn the_log_of_0_2_0_holds_every_period_that_its_status_holds() {
    let arguments = "history --log tests/data/released/0.2.0/riskgate.log --site seoul -o json";
    let history = riskgate(arguments).run().exits(0).json();
    let status = stored("0.2.0/monitor")["status"].take();
    let dropped = status["droppedPeriods"].as_u64().unwrap() as usize;
    let logged = json!(history["periods"].as_array().unwrap()[dropped..]);
    assert_eq!(breaks("", &status["history"], &logged, false), [""; 0]);
    assert_eq!(history["skippedLines"], 0);
}

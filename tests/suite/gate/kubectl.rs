//! Each way in which kubectl could change what runs, on a default install.

use super::*;

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_guard_is_on_and_leaves_other_teams_alone() {
    let (cluster, _server) = guarded_cluster();
    run_site(&cluster, "m");
    let kubectl = |arguments: &str| cluster.kubectl(arguments).run();
    let annotate = |pairs: &str| kubectl(&format!("annotate deployment m --overwrite {pairs}"));

    annotate("samd.tirosh.ai/high-risk-threshold=0.81").exits(0);
    kubectl("create deployment unrelated --image=web:1")
        .exits(0)
        .omits("Warning");
    annotate("samd.tirosh.ai/model-version=bad samd.tirosh.ai/high-risk-threshold=0.99")
        .exits(1)
        .says("(Forbidden)")
        .says("[runtime-recalled] metadata.annotations[samd.tirosh.ai/model-version]")
        .says("[runtime-range] metadata.annotations[samd.tirosh.ai/high-risk-threshold]");
    for stop in ["scale deployment m --replicas 0", "delete deployment m"] {
        kubectl(stop).exits(1).says("[runtime-protected]");
    }
    annotate("samd.tirosh.ai/retire=Closed").exits(0);
    kubectl("delete deployment m")
        .exits(0)
        .says("loses its Deployment");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn force_deletes_neither_a_monitor_nor_its_deployment() {
    let (cluster, _server) = guarded_cluster();
    // Retired, so that nothing but the kind of refusal stands between `--force` and a delete.
    let site = |threshold: f64| {
        let deployment = annotated(
            deployment("m", "v1"),
            "high-risk-threshold",
            &threshold.to_string(),
        );
        let objects = [
            monitor("m", json!({"highRiskThreshold": threshold})),
            deployment,
        ];
        objects.map(|object| annotated(object, "retire", "Closing"))
    };
    let stored = || {
        [MONITORS, DEPLOYMENTS]
            .map(|kind| cluster.get(&format!("{kind}/m"))["metadata"]["uid"].take())
    };
    for object in site(0.76) {
        cluster.apply("", &object).exits(0);
    }
    let before = stored();
    for (object, rule) in site(0.9).iter().zip(["[threshold-step]", "[runtime-step]"]) {
        cluster.apply("--force", object).exits(1).says(rule);
    }
    assert_eq!(stored(), before);
    assert_eq!(stated(&cluster, "m", "high-risk-threshold"), "0.76");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_site_that_was_stopped_for_a_recall_is_not_scaled_up() {
    let (cluster, _server) = guarded_cluster();
    let stopped = patched(deployment("m", "v1"), json!({"spec": {"replicas": 0}}));
    cluster.create(DEPLOYMENTS, &annotated(stopped, "model-version", "bad"));
    let scale_up = "scale deployment m --replicas 2";
    eventually("the cache has the Deployment", || {
        cluster
            .kubectl(&format!("{scale_up} --dry-run=server"))
            .run()
            .code
            == 1
    });
    cluster
        .kubectl(scale_up)
        .run()
        .exits(1)
        .says("[runtime-recalled]")
        .says("Misses patients");
    cluster
        .kubectl("annotate deployment m --overwrite samd.tirosh.ai/model-version=model-1")
        .run()
        .exits(0);
    eventually("it may start on an approved model", || {
        cluster.kubectl(scale_up).run().code == 0
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_write_to_the_status_cannot_change_an_annotation_unjudged() {
    let (cluster, _server) = guarded_cluster();
    run_site(&cluster, "m");
    let patch = annotated(json!({}), "high-risk-threshold", "0.95");
    let response = cluster.request("PATCH", &format!("{DEPLOYMENTS}/m/status"), &patch);
    assert_eq!(response.status, 403);
    assert!(
        response.body.contains("[runtime-range]"),
        "{}",
        response.body
    );
    assert_eq!(stated(&cluster, "m", "high-risk-threshold"), "0.8");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_rollback_annotation_restores_no_recalled_image_and_holds_back_no_stop() {
    let (cluster, server) = guarded_cluster();
    let _manager = cluster.run_controller_manager("--controllers=deployment");
    let stored = || cluster.get(&format!("{DEPLOYMENTS}/m"));
    let await_revision = |revision: &str| {
        eventually(&format!("the Deployment is at revision {revision}"), || {
            stored()["metadata"]["annotations"]["deployment.kubernetes.io/revision"] == revision
        });
    };
    cluster.create(DEPLOYMENTS, &deployment("m", "v0"));
    await_revision("1");
    cluster.set_image("m", "v1");
    await_revision("2");
    cluster.set_policy(&POLICY.replace(
        "recalls: [",
        "recalls: [{name: CAPA-2, reason: Crashes, imageTags: [v0]}, ",
    ));

    cluster
        .kubectl("annotate deployment m deprecated.deployment.rollback.to=1")
        .run()
        .exits(0);
    eventually("the controller's write is refused", || {
        let decisions = server.logged("runtime decision");
        decisions
            .iter()
            .any(|line| line["allowed"] == false && line["rules"] == "runtime-recalled")
    });
    assert_eq!(
        stored()["spec"]["template"]["spec"]["containers"][0]["image"],
        "risk:v1"
    );

    cluster
        .kubectl("scale deployment m --replicas 0")
        .run()
        .exits(0);
    eventually("no ReplicaSet asks for a pod", || {
        let sets = cluster.get("/apis/apps/v1/namespaces/default/replicasets");
        sets["items"]
            .as_array()
            .unwrap()
            .iter()
            .all(|set| set["spec"]["replicas"] == 0)
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_recalled_deployment_with_no_monitor_is_counted() {
    let (cluster, server) = guarded_cluster();
    cluster.run_workload(&annotated(
        deployment("alone", "v1"),
        "model-version",
        "model-2",
    ));
    server.await_metric("monitors_running_recalled", 0.0);
    cluster.set_policy(&POLICY.replace("[bad]", "[bad, model-2]"));
    server.await_metric("monitors_running_recalled", 1.0);
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_hash_named_config_map_is_swapped_only_by_a_legal_step() {
    let (cluster, _server) = guarded_cluster();
    let (first, next) = ("config-5f7gk2m9tb", "config-6h8gk2m9tb");
    cluster.create(CONFIG_MAPS, &loaded(first, "0.8"));
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor_of_config_map(first));
    cluster.await_reason("m", "InSync");

    cluster
        .apply("", &loaded(next, "0.9"))
        .exits(1)
        .says("[runtime-step]");
    let of_another_site = annotated(loaded(next, "0.9"), "site-id", "busan-02");
    cluster.apply("--dry-run=server", &of_another_site).exits(0);
    cluster
        .kubectl(&format!("delete configmap {first}"))
        .run()
        .exits(0);
    cluster.apply("", &loaded(next, "0.82")).exits(0);
}

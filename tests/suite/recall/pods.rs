//! Pods on a real API server. No kubelet runs there, so these tests write what one would.

use std::time::Duration;

use jiff::Timestamp;

use super::*;

const CONTROLLERS: &str = "--controllers=deployment,replicaset,serviceaccount,garbagecollector";

/// Calls each pod ready, until the Deployment `m` has rolled out.
fn roll_out(cluster: &Cluster) {
    let ready = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    eventually("it has rolled out", || {
        for pod in cluster.get(PODS)["items"].as_array().unwrap() {
            let name = pod["metadata"]["name"].as_str().unwrap();
            cluster.request("PATCH", &format!("{PODS}/{name}/status"), &ready);
        }
        cluster
            .kubectl("rollout status deployment/m --timeout 1s")
            .run()
            .code
            == 0
    });
}

fn on_the_recalled_release() -> Value {
    annotated(deployment("m", "v0"), "model-version", "bad")
}

#[test]
#[ignore = "needs a control plane"]
fn orphaned_pods_are_found() {
    let cluster = cluster_with(&policy_with_images());
    let _manager = cluster.run_controller_manager(CONTROLLERS);
    cluster.create(DEPLOYMENTS, &on_the_recalled_release());
    roll_out(&cluster);
    cluster
        .kubectl("delete deployment m --cascade=orphan")
        .run()
        .exits(0);
    cluster.create(
        DEPLOYMENTS,
        &patched(deployment("new", "v1"), json!({"metadata": {"name": "m"}})),
    );
    cluster.create(MONITORS, &monitor("m", json!({})));
    roll_out(&cluster);

    let rows = states(&exposure_in(&cluster, "").exits(1));
    let why = "running: this pod is no site's, and the releases list its image v0 only with the model bad";
    assert!(
        rows[0].starts_with("m-") && rows[0].ends_with(why),
        "{rows:?}"
    );
    assert_eq!(rows[1..], ["m clear: its runtime states R-2"]);
    cluster.kubectl("delete replicaset -l app=m").run().exits(0);
    exposure_in(&cluster, "--wait 1m").exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn the_old_image_that_rollout_undo_brings_back_under_new_annotations_is_found() {
    let cluster = cluster_with(&policy_with_images());
    let _manager = cluster.run_controller_manager(CONTROLLERS);
    cluster.create(DEPLOYMENTS, &on_the_recalled_release());
    cluster.create(MONITORS, &monitor("m", json!({})));
    roll_out(&cluster);
    for step in [
        "annotate deployment m --overwrite samd.tirosh.ai/model-version=model-1",
        "set image deployment/m api=risk:v1",
    ] {
        cluster.kubectl(step).run().exits(0);
        roll_out(&cluster);
    }
    exposure_in(&cluster, "--wait 1m").exits(0);
    cluster.kubectl("rollout undo deployment/m").run().exits(0);
    roll_out(&cluster);
    assert_eq!(
        states(&exposure_in(&cluster, "").exits(1)),
        ["m running: the releases list its image v0 only with the model bad"]
    );
}

/// The site `m`, which states its model only in the ConfigMap `loaded`.
struct Configured(Cluster);

impl Configured {
    fn on(model: &str) -> Self {
        let cluster = cluster_with(POLICY);
        cluster.create(
            CONFIG_MAPS,
            &json!({"metadata": {"name": "loaded"}, "data": {"modelVersion": model}}),
        );
        cluster.run_workload(&annotated(deployment("m", "v1"), "model-version", ""));
        let desired = monitor("m", json!({"desiredModelVersion": model}));
        cluster.create(
            MONITORS,
            &annotated(desired, "runtime-configmap-name", "loaded"),
        );
        Self(cluster)
    }

    /// Kubernetes keeps the time of each of these steps to the second.
    fn in_a_later_second(&self) -> &Cluster {
        std::thread::sleep(Duration::from_millis(1100));
        &self.0
    }

    fn start_pod(&self, name: &str, container: Value) {
        self.in_a_later_second()
            .create(PODS, &pod(name, "m", container));
        let status = json!({"status": {"phase": "Running", "startTime": Timestamp::now()}});
        self.0.patch(&format!("{PODS}/{name}/status"), status);
    }

    fn write(&self, data: Value) {
        self.in_a_later_second()
            .patch(&format!("{CONFIG_MAPS}/loaded"), json!({"data": data}));
    }

    fn move_to(&self, model: &str) {
        self.write(json!({"modelVersion": model}));
        self.0.patch(
            &format!("{MONITORS}/m"),
            json!({"spec": {"desiredModelVersion": model}}),
        );
    }

    fn replace_pod(&self, old: &str, new: &str) {
        self.start_pod(new, reader());
        self.0.kubectl(&format!("delete pod {old}")).run().exits(0);
    }
}

fn reader() -> Value {
    json!({"envFrom": [{"configMapRef": {"name": "loaded"}}]})
}

const PENDING: &str =
    "the pod old read the ConfigMap loaded as it started, and that has changed since";

#[test]
#[ignore = "needs a control plane"]
fn editing_a_config_map_clears_nothing_until_the_pods_restart() {
    let site = Configured::on("bad");
    let cluster = &site.0;
    site.start_pod("old", reader());
    let _controller = start_controller(cluster, "--policy policy.yaml");
    cluster.await_reason("m", "Recalled");
    exposure_in(cluster, "").exits(1);

    site.move_to("model-1");
    let status = cluster.await_reason("m", "RestartPending");
    assert_eq!(
        (&status["action"], &status["conditions"][0]["status"]),
        (&json!("restart-runtime"), &json!("False"))
    );
    assert_eq!(
        states(&exposure_in(cluster, "").exits(2)),
        [format!("m unknown: {PENDING}")]
    );
    assert_eq!(
        status["history"].as_array().unwrap().len(),
        1,
        "no pod has run model-1"
    );
    assert_eq!(
        status["history"][0]["unobserved"][0]["reason"],
        "RestartPending"
    );

    site.replace_pod("old", "new");
    cluster.await_reason("m", "InSync");
    exposure_in(cluster, "").exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn with_no_controller_kubernetes_own_times_tell_and_an_export_without_them_is_unknown() {
    let site = Configured::on("bad");
    let cluster = &site.0;
    site.start_pod("old", reader());
    site.move_to("model-1");
    assert_eq!(
        states(&exposure_in(cluster, "").exits(2)),
        [format!("m unknown: {PENDING}")]
    );
    site.replace_pod("old", "new");
    exposure_in(cluster, "").exits(0);

    let of_an_export = |flags: &str| {
        let export = cluster
            .kubectl(&format!(
                "get riskmonitors,deployments,configmaps,pods -o yaml {flags}"
            ))
            .run();
        cluster.folder.write("all.yaml", export.exits(0).stdout);
        cluster
            .folder
            .riskgate("exposure CAPA-1 all.yaml --observed all.yaml --policy policy.yaml")
    };
    of_an_export("")
        .exits(2)
        .says("export both with --show-managed-fields");
    of_an_export("--show-managed-fields").exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn only_a_compared_value_that_a_pod_has_not_read_needs_a_restart() {
    let site = Configured::on("model-1");
    let cluster = &site.0;
    site.start_pod("old", reader());
    let mut controller = start_controller(cluster, "--policy policy.yaml");
    cluster.await_reason("m", "InSync");

    site.write(json!({"logLevel": "debug"}));
    exposure_in(cluster, "").exits(0);
    site.move_to("model-2");
    cluster.await_reason("m", "RestartPending");
    site.move_to("model-1");
    cluster.await_reason("m", "InSync");

    // No controller sees this pod read the recalled model.
    controller.stop();
    site.write(json!({"modelVersion": "bad"}));
    site.replace_pod("old", "new");
    site.write(json!({"modelVersion": "model-1"}));
    exposure_in(cluster, "")
        .exits(2)
        .says("the pod new read the ConfigMap");
    let _controller = start_controller(cluster, "--policy policy.yaml");
    cluster.await_reason("m", "RestartPending");
}

#[test]
#[ignore = "needs a control plane"]
fn a_config_map_that_the_runtime_writes_is_ready_and_still_needs_a_restart_after_a_recall() {
    let site = Configured::on("bad");
    let cluster = &site.0;
    site.start_pod("old", json!({}));
    let _controller = start_controller(cluster, "--policy policy.yaml");
    cluster.await_reason("m", "Recalled");
    site.move_to("model-1");
    cluster.await_reason("m", "InSync");
    assert_eq!(
        states(&exposure_in(cluster, "").exits(2)),
        ["m unknown: its pod old was there when it last ran CAPA-1; restart it"]
    );
    site.replace_pod("old", "new");
    exposure_in(cluster, "").exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn a_config_map_that_the_pods_stop_reading_clears_nothing() {
    let site = Configured::on("model-1");
    let cluster = &site.0;
    site.start_pod("old", reader());
    let mut controller = start_controller(cluster, "--policy policy.yaml");
    cluster.await_reason("m", "InSync");

    controller.stop();
    site.start_pod(
        "new",
        json!({"envFrom": [{"configMapRef": {"name": "hotfix"}}]}),
    );
    cluster.kubectl("delete pod old").run().exits(0);
    let why = "the pod new no longer reads modelVersion from the ConfigMap loaded";
    exposure_in(cluster, "").exits(2).says(why);
    let _controller = start_controller(cluster, "--policy policy.yaml");
    let status = cluster.await_reason("m", "RuntimeStateUnavailable");
    assert!(status["conditions"][0]["message"].to_string().contains(why));
    exposure_in(cluster, "").exits(2).says(why);

    site.replace_pod("new", "newer");
    cluster.await_reason("m", "InSync");
    exposure_in(cluster, "").exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn the_pods_of_a_deployment_that_becomes_a_sites_later_are_found() {
    let cluster = cluster_with(&POLICY.replace("modelVersions: [bad]", "imageTags: [v0]"));
    cluster.run_workload(&deployment("first", "v1"));
    cluster.create(MONITORS, &monitor("first", json!({})));
    cluster.run_workload(&patched(
        deployment("m", "v1"),
        json!({"metadata": {"annotations": null}}),
    ));
    cluster.create(PODS, &pod("debug", "m", json!({"image": "risk:v0"})));
    let _controller = start_controller(&cluster, "--policy policy.yaml");
    cluster.await_reason("first", "InSync");

    cluster.create(MONITORS, &monitor("m", json!({})));
    let status = cluster.await_reason("m", "Recalled");
    assert_eq!(
        status["conditions"][0]["message"],
        "the pod debug runs versions of CAPA-1; the runtime does not state its threshold"
    );
    assert_eq!(
        each(&status["policyFindings"], "rule"),
        ["runtime-recalled"]
    );
    cluster.patch(
        &format!("{PODS}/debug"),
        json!({"metadata": {"labels": {"app": "first"}}}),
    );
    cluster.await_reason("first", "Recalled");
    cluster.await_reason("m", "NotReported");
}

#[test]
#[ignore = "needs a control plane"]
fn without_the_right_to_list_pods_only_what_depends_on_them_is_unknown() {
    let site = Configured::on("model-1");
    let cluster = &site.0;
    cluster.run_workload(&deployment("plain", "v1"));
    cluster.create(MONITORS, &monitor("plain", json!({})));
    let all_but_pods = [
        "riskmonitors",
        "riskmonitors/status",
        "thresholdpolicies",
        "deployments",
        "configmaps",
        "events",
        "leases",
    ];
    grant(cluster, "rest", &all_but_pods);
    cluster
        .folder
        .write("in-force.yaml", "spec: {channels: {staging: {}}}");
    let _controller = start_controller(cluster, "--policy in-force.yaml --as limited");

    let forbidden = "its pods cannot be listed: the API server answered 403 Forbidden";
    let is_unknown = |name| {
        let status = cluster.await_reason(name, "RuntimeStateUnavailable");
        assert!(
            each(&status["conditions"], "message")[0].starts_with(forbidden),
            "{status:#}"
        );
    };
    cluster.await_reason("plain", "InSync");
    is_unknown("m");
    cluster.folder.write("in-force.yaml", POLICY);
    is_unknown("plain");
    exposure_in(cluster, "--as limited")
        .exits(2)
        .says(forbidden);

    grant(cluster, "pods", &["pods"]);
    cluster.await_reason("m", "InSync");
    cluster.await_reason("plain", "InSync");
    exposure_in(cluster, "--as limited").exits(0);
}

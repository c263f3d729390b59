//! The policy as a ThresholdPolicy, and who may do what, with the real kubectl and two replicas.

use crate::support::*;

const FAILING: &str = r#"reload_failing{what="policy"}"#;

#[test]
fn the_policys_crd_is_current() {
    let printed = riskgate("crd --policy").run().exits(0).stdout;
    for path in [
        "deploy/policy-crd.yaml",
        "deploy/chart/files/policy-crd.yaml",
    ] {
        assert!(
            project_file(path) == printed,
            "run: riskgate crd --policy > {path}"
        );
    }
}

/// One API server takes long to start, so these steps share it. Each leaves the state that the next needs.
#[test]
#[ignore = "needs a control plane and Helm"]
fn the_life_of_a_policy_resource() {
    let cluster = Cluster::start().connected_to_chart("--set policy.readerGroups={clinicians}");
    let _manager = cluster.run_controller_manager("--controllers=clusterrole-aggregation");
    let replicas = [(); 2].map(|()| start_replica(&cluster));

    without_a_policy_no_monitor_is_admitted(&cluster, &replicas[0]);
    let digest = the_example_file_comes_into_force_on_both_replicas(&cluster, &replicas);
    a_broken_policy_is_refused_with_every_mistake(&cluster);
    a_dry_run_previews_a_recall(&cluster);
    view_can_audit_and_edit_cannot_write_the_policy(&cluster);
    an_invalid_stored_policy_leaves_the_last_good_one(&cluster, &replicas, &digest);
    a_deleted_policy_stays_in_force_until_a_restart(&cluster, replicas);
}

fn start_replica(cluster: &Cluster) -> Server {
    let server = Server::start(&mut cluster.container(cluster.port, "--lease-duration 4"));
    eventually("it is ready", || server.admin("/readyz").status == 200);
    cluster.service.point_at(server.port);
    server
}

fn apply_file(cluster: &Cluster, flags: &str, text: &str) -> Ran {
    cluster.kubectl(&format!("apply -f - {flags}")).feed(text)
}

/// A monitor that the example policy admits.
fn site_monitor(name: &str, site: &str) -> Value {
    monitor(name, json!({"siteId": site, "rolloutChannel": "staging"}))
}

fn without_a_policy_no_monitor_is_admitted(cluster: &Cluster, replica: &Server) {
    let why =
        format!("no policy is in force: the ThresholdPolicy {POLICY_NAME} is missing or invalid");
    eventually("the webhook says why it refuses", || {
        cluster
            .apply("", &site_monitor("early", "seoul-01"))
            .exits(1)
            .mentions(&why)
    });
    replica.await_metric(FAILING, 1.0);
    replica.await_error(&format!("the ThresholdPolicy {POLICY_NAME} was not found"));
    assert_eq!(replica.metric("policy_info"), None);
}

fn the_example_file_comes_into_force_on_both_replicas(
    cluster: &Cluster,
    replicas: &[Server],
) -> String {
    let started = std::time::Instant::now();
    apply_file(cluster, "", &project_file("examples/policy.yaml")).exits(0);
    let applied = started.elapsed();
    let loaded: Vec<_> = replicas
        .iter()
        .map(|replica| replica.await_log("loaded the policy"))
        .collect();
    println!(
        "in force {:?} after kubectl returned",
        started.elapsed() - applied
    );
    let digest = loaded[0][0]["policy_digest"].as_str().unwrap();
    assert_eq!(loaded[1][0]["policy_digest"], digest);
    riskgate("policy validate examples/policy.yaml")
        .run()
        .exits(0)
        .says(digest);

    cluster
        .kubectl(&format!(
            "wait --for=condition=Ready thresholdpolicy/{POLICY_NAME} --timeout=2m"
        ))
        .run()
        .exits(0);
    let status = cluster.get(POLICY_IN_FORCE)["status"].take();
    assert_eq!(status["digest"], digest);
    assert_eq!(status["observedGeneration"], 1);
    for (name, site) in [("a", "seoul-01"), ("b", "busan-02")] {
        cluster.apply("", &site_monitor(name, site)).exits(0);
        eventually("its status names the policy", || {
            cluster.status(name)["policyDigest"] == digest
        });
    }
    for replica in replicas {
        replica.await_metric(FAILING, 0.0);
        replica.await_metric(r#"monitors{ready="Unknown"}"#, 2.0);
    }
    digest.to_owned()
}

fn broken_policy() -> String {
    project_file("examples/policy.yaml")
        .replacen("maxStep", "maxStpe", 1)
        .replacen("max: 0.90", "max: 7", 1)
}

fn a_broken_policy_is_refused_with_every_mistake(cluster: &Cluster) {
    apply_file(cluster, "", &broken_policy())
        .exits(1)
        .says("spec.channels.staging.maxStpe")
        .says("did you mean maxStep?")
        .says("spec.channels.prod.threshold.max: is the number 7");
}

fn a_dry_run_previews_a_recall(cluster: &Cluster) {
    let mut policy = cluster.get(POLICY_IN_FORCE);
    let recall =
        json!({"name": "RC-1", "modelVersions": ["model-1"], "reason": "It misses sepsis"});
    policy["spec"]["recalls"]
        .as_array_mut()
        .unwrap()
        .push(recall);
    policy["spec"]["channels"]["staging"]["threshold"]["max"] = json!(0.99);
    cluster
        .apply("--dry-run=server", &policy)
        .exits(0)
        .says(&format!("Warning: {POLICY_NAME}: Loosened: staging's highest threshold goes from 0.95 to 0.99 (2 sites)\n"))
        .says(&format!("Warning: {POLICY_NAME}: 2 monitors would newly break [release-recalled], at busan-02, seoul-01\n"));
    assert_eq!(cluster.get(POLICY_IN_FORCE)["metadata"]["generation"], 1);

    let other = project_file("examples/policy.yaml")
        .replace(&format!("name: {POLICY_NAME}"), "name: other");
    apply_file(cluster, "--dry-run=server", &other)
        .exits(0)
        .says(&format!(
            "other: this is not in force, as riskgate follows the ThresholdPolicy {POLICY_NAME}"
        ));
}

fn view_can_audit_and_edit_cannot_write_the_policy(cluster: &Cluster) {
    for binding in [
        "clusterrolebinding viewer --clusterrole view --user viewer",
        "clusterrolebinding editor --clusterrole edit --user editor",
        "clusterrolebinding officer --clusterrole riskgate-policy-writer --user officer",
        "rolebinding nurse -n default --clusterrole view --user nurse",
    ] {
        cluster.kubectl(&format!("create {binding}")).run().exits(0);
    }
    eventually("the roles are aggregated", || {
        cluster.allows("editor", "create riskmonitors")
            && cluster.allows("editor", "get thresholdpolicies")
            && cluster.allows("viewer", "list riskmonitors")
            && cluster.allows("viewer", "get thresholdpolicies")
    });
    let audit = |user: &str| {
        cluster
            .tool(
                BINARY,
                &format!("audit -n default --policy cluster:{POLICY_NAME} --as {user}"),
            )
            .run()
    };
    // The policy is read. These monitors have no runtime, which its recall might cover.
    audit("viewer")
        .exits(2)
        .says("cannot tell whether it runs what the policy allows")
        .says(&format!("against policy {POLICY_NAME}"));
    // A role that is bound in one namespace gives no right to an object outside all namespaces.
    audit("nurse")
        .exits(2)
        .says("cannot get resource \"thresholdpolicies\"");
    audit("nurse --as-group clinicians")
        .exits(2)
        .says(&format!("against policy {POLICY_NAME}"));

    cluster
        .apply("--as viewer", &site_monitor("c", "seoul-01"))
        .exits(1)
        .says("Forbidden");
    cluster
        .apply(
            "--as editor --dry-run=server",
            &site_monitor("c", "seoul-01"),
        )
        .exits(0);
    let label = |user: &str| {
        cluster
            .kubectl(&format!(
                "label thresholdpolicy {POLICY_NAME} by=someone --as {user}"
            ))
            .run()
    };
    label("editor")
        .exits(1)
        .says("cannot patch resource \"thresholdpolicies\"");
    label("officer").exits(0);
}

fn an_invalid_stored_policy_leaves_the_last_good_one(
    cluster: &Cluster,
    replicas: &[Server],
    digest: &str,
) {
    let without_its_webhook =
        r#"{"webhooks": [{"name": "policy.riskgate.samd.tirosh.ai", "$patch": "delete"}]}"#;
    cluster
        .kubectl("patch validatingwebhookconfiguration riskgate -p")
        .arg(without_its_webhook)
        .run()
        .exits(0);
    eventually("the broken policy is stored", || {
        apply_file(cluster, "", &broken_policy()).code == 0
    });
    for replica in replicas {
        replica.await_metric(FAILING, 1.0);
        assert_eq!(replica.logged("loaded the policy").len(), 1);
    }
    eventually("the status is of the broken policy", || {
        cluster.get(POLICY_IN_FORCE)["status"]["observedGeneration"] == 2
    });
    let status = cluster.get(POLICY_IN_FORCE)["status"].take();
    assert_eq!(status["digest"], digest);
    assert_eq!(each(&status["conditions"], "status"), ["False"]);
    let message = each(&status["conditions"], "message").concat();
    assert!(message.contains("did you mean maxStep?"), "{message}");
    cluster.dry_run(&site_monitor("c", "seoul-01")).unwrap();
}

fn a_deleted_policy_stays_in_force_until_a_restart(cluster: &Cluster, replicas: [Server; 2]) {
    apply_file(cluster, "", &project_file("examples/policy.yaml")).exits(0);
    for replica in &replicas {
        replica.await_metric(FAILING, 0.0);
    }
    cluster
        .kubectl(&format!("delete thresholdpolicy {POLICY_NAME}"))
        .run()
        .exits(0);
    for replica in &replicas {
        replica.await_metric(FAILING, 1.0);
    }
    cluster.dry_run(&site_monitor("c", "seoul-01")).unwrap();

    drop(replicas);
    let before = cluster.status("a");
    let restarted = start_replica(cluster);
    without_a_policy_no_monitor_is_admitted(cluster, &restarted);
    restarted.await_metric("leader", 1.0);
    restarted.await_metric(r#"monitors{ready="Unknown"}"#, 2.0);
    restarted.await_metric("controller_failing", 1.0);
    assert_eq!(cluster.status("a"), before);
    cluster
        .kubectl("delete riskmonitor a")
        .run()
        .exits(1)
        .says("no policy is in force");
}

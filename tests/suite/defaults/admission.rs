//! The chart with its defaults, on a real API server.

use super::*;

#[test]
#[ignore = "needs a control plane and Helm"]
fn neither_an_older_file_nor_a_delete_ends_a_recall() {
    let cluster = Cluster::with_policy(&with_the_recall(), "");
    let _server = cluster.start_replica("");
    let kubectl =
        |arguments: &str, text: String| cluster.kubectl(&format!("{arguments} -f -")).feed(text);
    cluster
        .replace_policy("", &before_the_recall())
        .exits(1)
        .says("[recall-dropped]")
        .says("add `lifted: REASON`");
    kubectl("delete", with_the_recall())
        .exits(1)
        .says("it is the policy in force");
    cluster
        .kubectl("delete thresholdpolicies --all")
        .run()
        .exits(1)
        .says("it is the policy in force");
    assert!(
        cluster
            .dry_run(&on_model("bad"))
            .unwrap_err()
            .contains("[release-recalled]")
    );

    let draft = || with_the_recall().replace(POLICY_NAME, "draft");
    kubectl("create", draft()).exits(0);
    kubectl("delete", draft()).exits(0);

    cluster.set_policy(&with_the_recall_lifted());
    cluster.dry_run(&on_model("bad")).unwrap();
    for older in [with_the_recall(), before_the_recall()] {
        cluster
            .replace_policy("", &older)
            .exits(1)
            .says("the recall CAPA-1 was lifted, and its entry must stay");
    }
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_protected_monitor_outlasts_a_webhook_that_is_down_or_has_no_policy() {
    let cluster = Cluster::with_policy(&with_the_recall(), "");
    let server = cluster.start_replica("");
    cluster.create(MONITORS, &on_model("model-1"));
    let delete = || cluster.kubectl("delete riskmonitor m").run().exits(1);
    delete().says("[protected]");
    drop(server);
    delete().says("failed calling webhook");

    let server = Server::start(&mut cluster.container(cluster.port, "--policy-resource absent"));
    eventually("it is ready", || server.admin("/readyz").status == 200);
    cluster.service.point_at(server.port);
    eventually("it says why", || delete().mentions("no policy is in force"));
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_replica_that_is_cut_off_from_its_policy_admits_only_stops_and_policies() {
    let unprotected = |policy: String| policy.replace(", protect: true", "");
    let (cluster, network) = (
        Cluster::with_policy(&unprotected(before_the_recall()), ""),
        Relay::new(),
    );
    network.point_at(cluster.port);
    let server = Server::start(&mut cluster.container(network.port, "--stale-after 4"));
    cluster.route_to(&server);
    let running = patched(on_model("bad"), json!({"spec": {"desiredReplicas": 2}}));
    eventually("the monitor is stored", || {
        cluster.apply("", &running).code == 0
    });

    network.cut();
    let edit = |spec: Value| {
        cluster.apply(
            "--dry-run=server",
            &patched(running.clone(), json!({"spec": spec})),
        )
    };
    let why = "has not heard from the API server about the ThresholdPolicy hospital-at-home";
    eventually("a clinical change is refused", || {
        edit(json!({"highRiskThreshold": 0.81})).mentions(why)
    });
    edit(json!({"desiredReplicas": 3})).exits(1).says(why);
    cluster
        .apply("", &monitor("new", json!({})))
        .exits(1)
        .says(why);
    cluster
        .kubectl("delete riskmonitor m")
        .run()
        .exits(1)
        .says(why);
    edit(json!({"desiredReplicas": 0})).exits(0);
    cluster
        .replace_policy("", &unprotected(with_the_recall()))
        .exits(0);
    cluster
        .replace_policy("", &before_the_recall())
        .exits(1)
        .says("[recall-dropped]");
    assert_eq!(server.admin("/readyz").status, 200);

    network.point_at(cluster.port);
    eventually("it has caught up", || {
        edit(json!({"highRiskThreshold": 0.81})).mentions("[release-recalled]")
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_caller_at_the_port_learns_nothing_of_another_teams_deployment() {
    let cluster = Cluster::with_policy(&with_the_recall(), UNGUARDED);
    cluster.run_workload(&deployment("marked", "v7"));
    cluster
        .kubectl("create deployment db --image postgres:unpatched --replicas 73")
        .run()
        .exits(0);
    let server = cluster.start_replica("");
    let ask = |name: &str| {
        let mut connection =
            tls(server.port, "riskgate.riskgate.svc", &cluster.ca_bundle()).unwrap();
        let asked = monitor(name, json!({"desiredReplicas": 1}));
        validate(&mut connection, &review(&asked)).unwrap().json()["response"]["warnings"]
            .to_string()
    };
    assert!(ask("marked").contains("running v7, desired v1"));
    assert_eq!(
        ask("db"),
        r#"["default/db: there is no prediction, as the Deployment db states no value in a samd.tirosh.ai/ annotation, and no stored monitor targets it"]"#
    );

    cluster.create(MONITORS, &monitor("db", json!({})));
    eventually("it is a site's runtime", || {
        ask("db").contains("running unpatched")
    });
}

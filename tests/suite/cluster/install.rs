//! The chart, and the binary as the chart runs it.

use crate::support::*;

/// Admission, status, policy findings, Events and metrics, all without a 403.
fn does_its_whole_job(cluster: &Cluster, server: &Server) {
    cluster.run_workload(&deployment("m", "v1"));
    cluster
        .apply("", &monitor("m", json!({"highRiskThreshold": 0.99})))
        .exits(1)
        .says("[threshold-range]");
    cluster.apply("", &monitor("m", json!({}))).exits(0);
    cluster.await_reason("m", "InSync");
    cluster.set_policy(&policy("tightened", 0.7));
    eventually("the stored monitor breaks the policy", || {
        each(&cluster.status("m")["policyFindings"], "rule") == ["threshold-range"]
    });
    for series in ["monitors_breaking_policy", "monitors{ready=\"True\"}"] {
        eventually(&format!("{series} is 1"), || {
            server.metric(series) == Some(1.0)
        });
    }
    cluster.set_policy(&policy("loosened", 0.9));
    eventually("the finding is gone", || {
        cluster.status("m")["policyFindings"].is_null()
    });
    let events = || cluster.get(EVENTS)["items"].take();
    for reason in ["InSync", "PolicyViolated", "PolicySatisfied"] {
        eventually(&format!("there is an Event {reason}"), || {
            each(&events(), "reason").contains(&reason)
        });
    }

    let requests = cluster.requests_of_riskgate();
    let forbidden: Vec<_> = requests
        .iter()
        .filter(|request| request["responseStatus"]["code"] == 403)
        .collect();
    assert!(requests.len() > 10, "too few requests: {requests:#?}");
    assert!(forbidden.is_empty(), "refused requests: {forbidden:#?}");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn by_default_replicas_that_start_together_agree_on_their_certificate() {
    let cluster = Cluster::with_chart("");
    cluster.sync_volumes();
    let mut commands = [(); 3].map(|()| cluster.container(cluster.port, ""));
    let replicas = std::thread::scope(|scope| {
        commands
            .each_mut()
            .map(|command| scope.spawn(|| Server::start(command)))
            .map(|starting| starting.join().unwrap())
    });
    for replica in &replicas {
        eventually("it is ready", || replica.admin("/readyz").status == 200);
    }
    let served = replicas.each_ref().map(|replica| {
        let connection = tls(replica.port, "riskgate.riskgate.svc", &cluster.ca_bundle());
        served_certificate(&connection.unwrap())
    });
    assert_eq!(served[0], served[1], "the first two replicas' certificates");
    assert_eq!(served[1], served[2], "the last two replicas' certificates");
    cluster.route_to(&replicas[0]);
    does_its_whole_job(&cluster, &replicas[0]);
    for action in [
        "list secrets -n riskgate",
        "create secrets -n riskgate",
        "patch deployments",
        "patch riskmonitors",
        "patch validatingwebhookconfigurations/other",
    ] {
        assert!(
            !cluster.allows(SERVICE_ACCOUNT, action),
            "the server may {action}"
        );
    }

    // Only a replica that has read the record knows its size, and the leader always has.
    let leads = |replica: &&Server| replica.metric("leader") == Some(1.0);
    let leader = until("a replica leads", || replicas.iter().find(leads));
    let metrics = leader.admin("/metrics").body;
    let alerts = project_file("deploy/chart/files/alerts.yaml");
    for name in regex::Regex::new("riskgate_[a-z_]+")
        .unwrap()
        .find_iter(&alerts)
        .map(|found| found.as_str())
    {
        // A counter is declared without the suffix that its series have.
        let declaration = match name.strip_suffix("_total") {
            Some(counter) => format!("# TYPE {counter} counter"),
            None => format!("# TYPE {name} "),
        };
        assert!(
            metrics.contains(&declaration) || name.contains("exception"),
            "an alert uses {name}, which is not exported"
        );
    }
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn with_an_own_secret_and_one_namespace_it_reads_only_policies_cluster_wide() {
    let volumes = Volumes::new();
    let cluster = Cluster::with_own_secret(&volumes, "--set watchNamespaces={default}");
    let server = cluster.start_replica("");
    does_its_whole_job(&cluster, &server);
    for (action, expected) in [
        ("list configmaps", true),
        ("list configmaps -A", false),
        ("get secrets/own -n riskgate", false),
    ] {
        assert_eq!(
            cluster.allows(SERVICE_ACCOUNT, action),
            expected,
            "may the server {action}?"
        );
    }
    cluster
        .apply("-n kube-public", &monitor("m", json!({})))
        .exits(0)
        .says("is outside the watched namespaces");

    assert_eq!(server.metric("controller_failing"), Some(0.0));
    let revoke = r#"[{"op": "replace", "path": "/rules/3/verbs", "value": ["get"]}]"#;
    cluster
        .kubectl("patch role riskgate-observe --type json -p")
        .arg(revoke)
        .run()
        .exits(0);
    cluster.apply("", &monitor("unwritten", json!({}))).exits(0);
    eventually("the refused write shows", || {
        server.metric("controller_failing") == Some(1.0)
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_chart_installs_upgrades_and_uninstalls_without_losing_anything() {
    let cluster = Cluster::start();
    cluster
        .tool(BINARY, "audit -A")
        .run()
        .exits(2)
        .says("does not have the RiskMonitor CRD");
    for (group, kind) in [
        ("cert-manager.io", "Certificate"),
        ("cert-manager.io", "Issuer"),
        ("monitoring.coreos.com", "ServiceMonitor"),
        ("monitoring.coreos.com", "PrometheusRule"),
    ] {
        cluster.apply("", &stand_in_crd(group, "v1", kind)).exits(0);
    }
    cluster.await_crds();
    // The namespace warns of any pod template that breaks the restricted level.
    cluster
        .install("--set certificates.mode=cert-manager,metrics.serviceMonitor=true,metrics.alertRules=true")
        .exits(0)
        .omits("PodSecurity");
    cluster
        .kubectl("get certificates,issuers,servicemonitors,prometheusrules,pdb -n riskgate -o name")
        .run()
        .exits(0)
        .says("issuer.cert-manager.io/riskgate-ca")
        .says("prometheusrule");
    cluster
        .kubectl("get validatingwebhookconfiguration riskgate -o yaml")
        .run()
        .says("cert-manager.io/inject-ca-from: riskgate/riskgate");

    cluster.install("--reset-values").exits(0);
    cluster.sync_volumes();
    let server = Server::start(&mut cluster.container(cluster.port, ""));
    let bundle = until("caBundle is set", || {
        Some(cluster.ca_bundle()).filter(|bundle| !bundle.is_empty())
    });
    drop(server);
    cluster.install("--set replicas=3").exits(0);
    assert_eq!(cluster.ca_bundle(), bundle);
    assert_eq!(
        decode(&cluster.get("/api/v1/namespaces/riskgate/secrets/riskgate-tls")["data"]["ca.crt"]),
        bundle
    );

    cluster
        .tool("helm", "uninstall riskgate -n riskgate")
        .run()
        .exits(0);
    eventually("monitors can be written again", || {
        cluster.dry_run(&monitor("m", json!({}))).is_ok()
    });
    cluster
        .kubectl("explain riskmonitor.spec.highRiskThreshold")
        .run()
        .exits(0)
        .says("counts as high risk");
}

#[test]
#[ignore = "needs Helm"]
fn values_that_cannot_work_are_refused() {
    let table = [
        ("--set replica=3", "replica"),
        (
            "--set certificates.mode=secret",
            "certificates.mode=secret needs",
        ),
        ("--set live=false", "controller needs live"),
    ];
    for (values, message) in table {
        command(
            "helm",
            &format!("template riskgate deploy/chart --set policy.resource=p {values}"),
        )
        .run()
        .exits(1)
        .says(message);
    }
}

#[test]
#[ignore = "needs Helm"]
fn the_plain_manifests_are_current() {
    let arguments = "template riskgate deploy/chart -n riskgate --set crd.install=false,policy.resource=hospital-at-home";
    let rendered = command("helm", arguments).run().exits(0).stdout;
    let committed = project_file("deploy/riskgate.yaml");
    assert!(
        rendered == committed,
        "{}\nrun: helm {arguments} > deploy/riskgate.yaml",
        similar::TextDiff::from_lines(&committed, &rendered).unified_diff()
    );
}

#[test]
#[ignore = "needs Helm"]
fn helm_3_finds_no_fault_in_the_chart() {
    let helm3 = std::env::var("RISKGATE_TEST_HELM3").expect("scripts/test.sh sets it");
    command(&helm3, "lint --strict deploy/chart --set policy.resource=p")
        .run()
        .exits(0);
}

#[test]
fn the_charts_app_version_is_the_crates() {
    let chart = project_file("deploy/chart/Chart.yaml");
    let app_version = chart
        .lines()
        .find_map(|line| line.strip_prefix("appVersion: "));
    assert_eq!(app_version, Some(env!("CARGO_PKG_VERSION")));
}

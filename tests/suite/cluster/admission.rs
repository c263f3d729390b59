//! What a user of the real kubectl sees.

use crate::support::*;

#[test]
#[ignore = "needs a control plane"]
fn kubectl_shows_the_verdict_and_the_predicted_drift() {
    let cluster = Cluster::with_chart("--set controller=false");
    let server = cluster.start_replica("");
    cluster.run_workload(&deployment("m", "v1"));
    eventually("the cache has the Deployment", || {
        cluster.dry_run(&monitor("m", json!({}))) == Ok(String::new())
    });
    let stored = |name: &str| {
        cluster
            .request("GET", &format!("{MONITORS}/{name}"), &Value::Null)
            .status
            == 200
    };

    let drifting = monitor("m", json!({"desiredImageTag": "v2"}));
    let warnings = "Warning: default/m: predicted Ready=False (RuntimeDrift), action rollout-runtime\n\
                    Warning: default/m: drift desiredImageTag: running v1, desired v2 (rollout-runtime)\n";
    assert_eq!(
        cluster.apply("--dry-run=server", &drifting).exits(0).stderr,
        warnings
    );
    assert!(!stored("m"));
    assert_eq!(cluster.apply("", &drifting).exits(0).stderr, warnings);
    assert!(stored("m"));
    assert_eq!(
        cluster.apply("", &monitor("m", json!({}))).exits(0).stderr,
        ""
    );
    assert_eq!(
        server
            .logged("decision")
            .iter()
            .rev()
            .take(3)
            .map(|line| line["dry_run"] == true)
            .collect::<Vec<_>>(),
        [false, false, true]
    );
    assert!(
        cluster
            .audit_log()
            .contains(r#""riskgate.samd.tirosh.ai/predicted-action":"rollout-runtime""#)
    );

    cluster.set_image("m", "v3");
    let unchanged = || {
        cluster
            .apply(
                "--server-side --force-conflicts --dry-run=server",
                &monitor("m", json!({})),
            )
            .exits(0)
    };
    eventually("the prediction follows the Deployment", || {
        unchanged().mentions("running v3, desired v1 (rollout-runtime), already drifting")
    });

    cluster.set_policy(&project_file("examples/policy.yaml"));
    eventually("the policy is reloaded", || {
        server.logged("loaded the policy").len() == 2
    });
    let four = monitor(
        "four",
        json!({"siteId": "nowhere", "rolloutChannel": "prod", "highRiskThreshold": 0.95, "desiredImageTag": "latest"}),
    );
    let refusal = cluster
        .apply("", &four)
        .exits(1)
        .says("Error from server (Forbidden)")
        .says("RiskMonitor four would break the policy:");
    for rule in [
        "site-unknown",
        "threshold-range",
        "release-unapproved",
        "image-tag-forbidden",
    ] {
        assert!(
            refusal
                .stderr
                .lines()
                .any(|line| line.starts_with(&format!("* [{rule}] spec."))),
            "{refusal:?}"
        );
    }
    assert_eq!(cluster.apply("--dry-run=server", &four), refusal);
    assert!(!stored("four"));

    let example = project_file("examples/policy.yaml");
    cluster.set_policy(&example.replace("{min: 0.70, max: 0.95}", "{max: 0.70}"));
    eventually("the policy is tightened", || {
        server.logged("loaded the policy").len() == 3
    });
    cluster
        .kubectl("label riskmonitor m team=cardiology")
        .run()
        .exits(0)
        .says("Warning: default/m: [threshold-range]");
    cluster
        .apply("", &monitor("m", json!({"desiredImageTag": "v4"})))
        .exits(1)
        .says("[threshold-range]");
    // The trap that the docs warn of: this is no check at all.
    cluster
        .apply("--dry-run=server", &monitor("m", json!({})))
        .exits(0)
        .says("unchanged")
        .omits("threshold-range");
    unchanged().says("[threshold-range]");
}

#[test]
#[ignore = "needs a control plane"]
fn the_demo_prints_what_the_readme_shows() {
    let demo = command(&project("scripts/demo.sh"), "")
        .env("RISKGATE", BINARY)
        .run()
        .exits(0)
        .stdout;
    let (shown, table) = demo
        .split_once("$ kubectl apply -f examples/demo/in-sync.yaml")
        .unwrap();
    assert!(
        project_file("README.md").contains(&shown.replace(" \n", "\n")),
        "the README should show:\n{shown}"
    );
    let (admitted, rest) = table.split_at(table.find("$ kubectl set image").unwrap());
    let (refusal, table) = rest.split_once("$ kubectl get").unwrap();
    assert!(
        project_file("docs/runtime.md").contains(refusal),
        "docs/runtime.md should show:\n{refusal}"
    );
    assert!(
        table.contains("True    InSync") && !admitted.contains("Warning"),
        "{table}"
    );
}

#[test]
#[ignore = "needs a control plane"]
fn helm_waits_for_a_monitor_that_has_no_status_yet() {
    let cluster = Cluster::with_crd();
    cluster.folder.write(
        "site/Chart.yaml",
        "{apiVersion: v2, name: site, version: 1.0.0}",
    );
    cluster.folder.write("site/templates/monitor.yaml", MONITOR);
    cluster
        .tool("helm", "install site ./site --wait --timeout 3s")
        .run()
        .exits(1)
        .says("RiskMonitor/default/m not ready");
    assert_eq!(cluster.status("m"), json!({"observedGeneration": -1}));
}

#[test]
#[ignore = "needs a control plane"]
fn the_controller_carries_on_a_status_from_a_later_version() {
    let cluster = Cluster::with_chart("");
    let _server = cluster.start_replica("");
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.await_reason("m", "RuntimeStateUnavailable");
    let later = json!({
        "lastAppliedSourceRevision": "ready-once",
        "policyFindings": [{"rule": "from-the-future", "message": "unknown here"}],
        "fromTheFuture": [1],
    });
    cluster.patch(&format!("{MONITORS}/m/status"), json!({"status": later}));

    let status = until("the finding that no rule makes is gone", || {
        Some(cluster.status("m")).filter(|status| status["policyFindings"].is_null())
    });
    assert_eq!(status["lastAppliedSourceRevision"], "ready-once");
    assert_eq!(status["fromTheFuture"], json!([1]));
}

//! The chart fits the clusters and release names that people have.

use crate::support::*;

fn render(release: &str, values: &str) -> String {
    let arguments = format!(
        "template {release} deploy/chart --namespace default --set policy.resource=p {values}"
    );
    command("helm", &arguments).run().exits(0).stdout
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn any_release_name_gives_objects_that_the_api_server_accepts() {
    let cluster = Cluster::start();
    let longest = "a".repeat(53);
    let cut_at_a_dot = format!("1{}.b", "a".repeat(43));
    let table = [
        ("riskgate", "riskgate"),
        ("true", "true-riskgate"),
        ("ward.v1", "ward-v1-riskgate"),
        ("2024", "riskgate-2024"),
        ("1.0-riskgate", "riskgate-1-0-riskgate"),
        (&longest, &longest),
        (&cut_at_a_dot, &format!("riskgate-1{}", "a".repeat(43))),
    ];
    for (release, service) in table {
        cluster
            .kubectl("create --dry-run=server --output name -f -")
            .feed(render(release, ""))
            .exits(0)
            .says(&format!("service/{service}\n"));
    }

    let deployment = |values: &str| {
        let values = format!("--show-only templates/deployment.yaml {values}");
        let objects = cluster
            .kubectl("create --dry-run=server --output json -f -")
            .feed(render("riskgate", &values))
            .exits(0);
        let mut deployment = serde_json::Deserializer::from_str(&objects.stdout)
            .into_iter::<Value>()
            .map(Result::unwrap)
            .find(|object| object["kind"] == "Deployment")
            .unwrap();
        deployment["spec"].take()
    };
    let usual = deployment("");
    let container = &usual["template"]["spec"]["containers"][0];
    assert_eq!(container["args"][1], "--listen=[::]:8443");
    assert_eq!(container["args"][2], "--admin-listen=[::]:9090");
    assert_eq!(
        container["terminationMessagePolicy"],
        "FallbackToLogsOnError"
    );

    let on_nodes = deployment("--set hostNetwork=true,ports.webhook=18443");
    let pod = &on_nodes["template"]["spec"];
    assert_eq!(pod["hostNetwork"], true);
    assert_eq!(pod["dnsPolicy"], "ClusterFirstWithHostNet");
    assert_eq!(pod["containers"][0]["args"][1], "--listen=[::]:18443");
    assert_eq!(pod["containers"][0]["ports"][0]["containerPort"], 18443);
    assert_eq!(
        on_nodes["strategy"]["rollingUpdate"],
        json!({"maxSurge": 0, "maxUnavailable": 1})
    );
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn of_a_terminating_monitor_only_the_finalizers_change_without_the_webhook() {
    let cluster = Cluster::with_crd();
    let finalizers = json!({"finalizers": ["example.com/hold"]});
    let bare = patched(monitor("bare", json!({})), json!({"metadata": finalizers}));
    let marked = patched(
        annotated(bare.clone(), "runtime-workload-name", "ward"),
        json!({"metadata": {"name": "marked", "labels": {"team": "icu"}}}),
    );
    for object in [&bare, &marked] {
        cluster.create(MONITORS, object);
    }
    cluster
        .kubectl("delete riskmonitors --all --wait=false")
        .run()
        .exits(0);

    // No server runs, so every request that goes to the webhook fails.
    cluster.install("--set crd.install=false").exits(0);
    eventually("the webhook is registered", || {
        cluster.dry_run(&monitor("probe", json!({}))).is_err()
    });
    let annotation = "samd.tirosh.ai/runtime-workload-name";
    let judged = [
        ("bare", json!({"spec": {"highRiskThreshold": 0.9}})),
        (
            "bare",
            json!({"metadata": {"annotations": {annotation: "other"}}}),
        ),
        ("bare", json!({"metadata": {"labels": {"team": "other"}}})),
        (
            "marked",
            json!({"metadata": {"annotations": {annotation: "other"}}}),
        ),
        (
            "marked",
            json!({"metadata": {"annotations": {"note": "any"}}}),
        ),
        ("marked", json!({"metadata": {"annotations": null}})),
        (
            "marked",
            json!({"metadata": {"labels": null, "finalizers": null}}),
        ),
    ];
    for (name, patch) in judged {
        let response = cluster.request("PATCH", &format!("{MONITORS}/{name}"), &patch);
        assert!(
            response.body.contains("failed calling webhook"),
            "{patch} on {name} gave {}",
            response.body
        );
    }
    for name in ["bare", "marked"] {
        let patch = json!({"metadata": {"finalizers": null}});
        cluster.patch(&format!("{MONITORS}/{name}"), patch);
    }
    assert_eq!(cluster.get(MONITORS)["items"], json!([]));
}

//! The whole way, on a real API server.

use super::*;

const SITES: usize = 40;

fn replica_sets(cluster: &Cluster) -> Vec<String> {
    let all = cluster.get("/apis/apps/v1/replicasets?labelSelector=app%3Drisk");
    let uids = all["items"].as_array().unwrap().iter();
    uids.map(|set| set["metadata"]["uid"].to_string()).collect()
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn forty_unmarked_sites_get_a_gate_and_no_pod_restarts() {
    let cluster = Cluster::start();
    let mut objects = Vec::new();
    for number in 0..SITES {
        let name = format!("site-{number}");
        objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        objects.extend(site(number, &format!("0.8{}", number % 6)));
    }
    cluster
        .kubectl("create -f -")
        .feed(stream(&objects))
        .exits(0);
    let _deployments =
        cluster.run_controller_manager("--controllers=deployment --kube-api-qps=500");
    eventually("each site has its ReplicaSet", || {
        replica_sets(&cluster).len() == SITES
    });
    let before = replica_sets(&cluster);

    let folder = Folder::new();
    let (gate, sheet) = (
        folder.path("gate"),
        project("examples/adoption/validation.csv"),
    );
    let arguments = format!(
        "init {} --live -l app=risk {KEYS} --validation {sheet} --ci github",
        gate.display()
    );
    cluster
        .tool(BINARY, &arguments)
        .run_with_no_policy()
        .exits(0)
        .says("40 monitors for 40 sites");
    assert_passes_as_it_is(&folder);

    folder.init();
    folder.commit();
    let monitor = "gate/clusters/site-0/risk.yaml";
    folder.edit(monitor, "highRiskThreshold: 0.8", "highRiskThreshold: 0.95");
    let pull_request = folder.riskgate("check gate/clusters --policy gate/policy.yaml --base HEAD");
    pull_request
        .exits(1)
        .says("0.95 is above the maximum 0.85 of channel prod");
    folder.git("checkout .");

    // The runtimes are annotated last, so that the webhook judges each of those edits with its monitor.
    cluster.store_policy(&folder.read("gate/policy.yaml"));
    let cluster = cluster.connected_to_chart(
        "--take-ownership --force-conflicts --set runtimeGuard.timeoutSeconds=30",
    );
    let _server = cluster.start_replica("");
    cluster
        .kubectl("apply -R -f")
        .arg(gate.join("clusters"))
        .run()
        .exits(0);
    cluster
        .tool("sh", "")
        .arg(gate.join("annotations.sh"))
        .run()
        .exits(0)
        .omits("Warning");
    let audit = cluster.tool(BINARY, "audit -A").run_with_no_policy();
    audit
        .exits(0)
        .says("40 RiskMonitors")
        .says("0 breaking the policy")
        .omits("RuntimeDrift");
    assert_eq!(replica_sets(&cluster), before);

    let patch = r#"patch configmap settings -n site-3 -p {"data":{"ALERT_THRESHOLD":"0.95"}}"#;
    let set = |number| format!("set env deployment/risk -n site-{number} ALERT_THRESHOLD=0.95");
    for edit in [set(0), set(1), set(2), patch.to_owned()] {
        let refusal = cluster.kubectl(&edit).run().exits(1);
        refusal
            .says("[runtime-range]")
            .says("0.95 is above the maximum 0.85");
    }
}

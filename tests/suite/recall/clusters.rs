//! Which clusters were read, and which policy each has in force.

use super::*;

fn without_the_recall() -> String {
    POLICY[..POLICY.find("  recalls:").unwrap()].to_owned()
}

fn add_site(cluster: &Cluster) {
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
}

#[test]
#[ignore = "needs a control plane"]
fn a_recall_is_not_over_until_it_is_in_force() {
    let cluster = Cluster::with_policy(&without_the_recall(), "");
    cluster.folder.write("policy.yaml", as_resource(POLICY));
    let _server = cluster.start_replica("");
    add_site(&cluster);
    cluster.await_reason("m", "InSync");
    cluster
        .kubectl("wait --for=condition=Ready thresholdpolicies --all")
        .run()
        .exits(0);
    let fleet = || {
        cluster
            .tool(BINARY, "fleet --live --policy policy.yaml")
            .run()
            .exits(0)
    };

    exposure_in(&cluster, "")
        .exits(2)
        .says("the current context: the ThresholdPolicy hospital-at-home that is in force there lacks CAPA-1");
    fleet().says("warning: the current context has another policy in force than this one");
    cluster.set_policy(&POLICY.replace(
        "modelVersions: [bad]",
        "modelVersions: [bad], imageTags: [v1]",
    ));
    exposure_in(&cluster, "").exits(2).says("lacks CAPA-1");
    cluster.set_policy(POLICY);
    exposure_in(&cluster, "--wait 1m").exits(0);
    fleet().omits("warning");

    grant(&cluster, "rest", &["riskmonitors", "deployments", "pods"]);
    exposure_in(&cluster, "--as limited")
        .exits(2)
        .says("cannot tell whether the recall is in force: cannot list ThresholdPolicies");
}

#[test]
#[ignore = "needs a control plane"]
fn two_contexts_of_one_cluster_count_once_and_two_clusters_twice() {
    let (seoul, busan) = (cluster_with(POLICY), cluster_with(POLICY));
    for cluster in [&seoul, &busan] {
        add_site(cluster);
        cluster.create(PODS, &pod("stray", "other", json!({})));
    }
    let relay = Relay::new();
    relay.point_at(seoul.port);
    seoul.add_context("again", &seoul, relay.port);
    seoul.add_context("busan", &busan, busan.port);

    let twice = exposure_in(&seoul, "--context local --context again")
        .says("context again reaches the same cluster as context local, so that is counted once");
    assert_eq!(each(&twice.json()["sites"], "name"), ["stray", "m"]);
    let fleet = seoul
        .tool(
            BINARY,
            "fleet --live --policy policy.yaml --context local --context again",
        )
        .run();
    fleet
        .says("reaches the same cluster")
        .says("1 RiskMonitor at 1 site");

    let both = exposure_in(&seoul, "--context local --context busan").omits("same cluster");
    assert_eq!(
        each(&both.json()["sites"], "name"),
        ["stray", "stray", "m", "m"]
    );
}

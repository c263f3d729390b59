//! No install, upgrade or rollback of the chart can change the policy.

use super::*;

#[test]
#[ignore = "needs Helm"]
fn the_chart_names_a_policy_and_carries_none() {
    let render =
        |values: &str| command("helm", &format!("template riskgate deploy/chart {values}")).run();
    render("").exits(1).says("policy.resource is required");
    for (value, message) in [
        (
            "--set-file policy.content=examples/policy.yaml",
            "policy.content is gone",
        ),
        ("--set policy.content=", "policy.content is gone"),
        (
            "--set policy.existingConfigMap=ours",
            "policy.existingConfigMap is gone",
        ),
    ] {
        render(&format!("--set policy.resource=ours {value}"))
            .exits(1)
            .says(message);
    }
    render("--set policy.resource=ours,crd.install=false")
        .exits(0)
        .says("--policy-resource=ours")
        .omits("channels");
    assert!(!project_file("deploy/riskgate.yaml").contains("channels"));
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn an_upgrade_cannot_switch_to_a_policy_that_lacks_a_recall() {
    let cluster = Cluster::with_policy(&with_the_recall(), "");
    let _server = cluster.start_replica("");
    let switch = || cluster.install("--set policy.resource=next --dry-run=server");
    let apply = |text: String| {
        cluster
            .kubectl("apply -f -")
            .feed(text.replace(POLICY_NAME, "next"))
            .exits(0)
    };
    switch().exits(1).says("there is no ThresholdPolicy next");
    apply(before_the_recall());
    switch()
        .exits(1)
        .says("the ThresholdPolicy next lacks the recall CAPA-1");
    apply(with_the_recall());
    switch().exits(0);
}

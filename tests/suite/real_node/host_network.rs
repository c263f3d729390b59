use super::node::Node;
use super::stand_in::ward;
use super::statuses::Statuses;
use crate::support::*;

#[test]
#[ignore = "needs the real node"]
fn on_the_nodes_network_the_webhook_answers_and_still_reaches_services_by_name() {
    let node = Node::enter();
    node.kubectl("label namespace riskgate --overwrite pod-security.kubernetes.io/enforce=privileged pod-security.kubernetes.io/warn=privileged").run().exits(0);
    node.install_with_policy(
        &project_file("examples/demo-policy.yaml"),
        "--set hostNetwork=true,replicas=1,ports.webhook=18443,ports.admin=19090",
    );
    let probe = exchange(
        &mut tcp(19090).unwrap(),
        &head("GET /readyz HTTP/1.1", "", 0),
    );
    assert_eq!(probe.unwrap().status, 200);

    let statuses = Statuses::record(&node);
    node.apply_all(ward("ward", "right", "first"));
    statuses.await_latest("ward", "is Ready", |seen| seen.ready == "True");
}

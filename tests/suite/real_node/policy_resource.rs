use super::node::{Node, code_blocks};
use super::stand_in::ward_monitor;
use super::traffic::with_no_failed_request;
use crate::support::*;

const POLICY: &str = "/apis/samd.tirosh.ai/v1alpha1/thresholdpolicies/hospital-at-home";

#[test]
#[ignore = "needs the real node"]
fn the_documented_move_to_a_threshold_policy_fails_no_request() {
    let node = Node::enter();
    node.folder
        .write("policy.yaml", project_file("examples/policy.yaml"));
    node.install_chart(
        "deploy/chart",
        "current",
        "--set-file policy.content=policy.yaml",
    );
    node.apply_all([ward_monitor("lab", "right", "first")]);
    let of_the_file = until("the monitor has a status", || {
        Some(node.status("lab")["policyDigest"].take()).filter(Value::is_string)
    });
    let in_force = || node.get(POLICY)["status"]["digest"].take();

    with_no_failed_request(&node, || {
        let steps = code_blocks("docs/install.md", "### Moving a running install", "sh");
        node.run_block(&steps[0]).exits(0);
        eventually("only pods that follow the resource are left", || {
            let containers = node.riskgate_containers();
            let follows =
                |container: &Value| container["args"].to_string().contains("--policy-resource");
            containers.len() == 2 && containers.iter().all(follows)
        });
        assert_eq!(in_force(), of_the_file);

        node.patch(
            POLICY,
            json!({"spec": {"channels": {"dev": {"threshold": {"max": 0.98}}}}}),
        );
        node.kubectl("wait thresholdpolicy/hospital-at-home --for=condition=Ready")
            .run()
            .exits(0);
        let changed = in_force();
        assert_ne!(changed, of_the_file);
        eventually("the monitor is judged by the changed policy", || {
            node.status("lab")["policyDigest"] == changed
        });
    });
}

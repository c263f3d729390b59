use super::node::{Node, code_blocks, setting};
use super::stand_in::ward_monitor;
use super::traffic::with_no_failed_request;
use crate::support::*;

const HEADING: &str = "### Move the policy to a ThresholdPolicy";

fn revision(node: &Node) -> Value {
    node.tool("helm", "status riskgate -n riskgate -o json")
        .run()
        .exits(0)
        .json()["version"]
        .take()
}

/// Each way of leaving a step out stops before Helm has made a revision.
fn skipping_a_step_changes_nothing(node: &Node) {
    let upgrade = |flags: &str| {
        node.tool(
            "helm",
            &format!("upgrade riskgate deploy/chart -n riskgate {flags}"),
        )
        .run()
        .exits(1)
    };
    let moved =
        "--set policy.resource=hospital-at-home,policy.content=null,policy.existingConfigMap=null";
    for (flags, advice) in [
        ("", "policy.content is gone"),
        ("--set replicas=3", "policy.resource is required"),
        (
            "--reset-then-reuse-values --set policy.resource=hospital-at-home",
            "policy.content is gone",
        ),
        (
            &format!("--reuse-values {moved}"),
            "Use --reset-then-reuse-values",
        ),
        (
            &format!("--reset-then-reuse-values {moved}"),
            "there is no ThresholdPolicy hospital-at-home",
        ),
    ] {
        upgrade(flags)
            .says(advice)
            .says(HEADING.trim_start_matches("### "));
    }

    let example = project_file("examples/policy.yaml");
    let (before_the_recall, _) = example.split_once("  recalls:").unwrap();
    node.kubectl("apply -f -").feed(before_the_recall).exits(0);
    upgrade(&format!("--reset-then-reuse-values {moved}")).says("lacks the recall CAPA-71");
    node.kubectl("delete thresholdpolicy --all").run().exits(0);
    assert_eq!(revision(node), 1);
}

#[test]
#[ignore = "needs the real node"]
fn the_changelogs_move_from_a_config_map_fails_no_request_and_keeps_each_recall() {
    let node = Node::enter();
    let in_a_config_map = format!(
        "--set-file policy.content={}",
        project("examples/policy.yaml")
    );
    node.install_chart(
        setting("RELEASED_CHART").to_str().unwrap(),
        "released",
        &in_a_config_map,
    );
    node.await_the_webhook();
    node.apply_all([ward_monitor("lab", "right", "first")]);
    let of_the_file = until("the monitor has a status", || {
        Some(node.status("lab")["policyDigest"].take()).filter(Value::is_string)
    });
    let in_force = || node.get(POLICY_IN_FORCE)["status"]["digest"].take();
    let recalled = patched(
        ward_monitor("lab", "right", "none"),
        json!({"metadata": {"name": "recalled"}, "spec": {"desiredModelVersion": "risk-24h-1.3.0"}}),
    );

    with_no_failed_request(&node, &[recalled], || {
        skipping_a_step_changes_nothing(&node);
        for step in code_blocks("CHANGELOG.md", HEADING, "sh") {
            node.run_block(&format!("TAG=current\n{step}")).exits(0);
        }
        node.await_riskgate_pods(&["current"; 2]);
        assert_eq!(in_force(), of_the_file);

        node.patch(
            POLICY_IN_FORCE,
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

        for command in [
            "upgrade riskgate deploy/chart --reuse-values --set replicas=3",
            "rollback riskgate",
        ] {
            node.tool("helm", &format!("{command} -n riskgate --wait"))
                .run()
                .exits(0);
            assert_eq!(in_force(), changed, "after helm {command}");
        }
        node.tool("helm", "rollback riskgate 1 -n riskgate")
            .run()
            .exits(1)
            .says("has no 1 version");
    });
}

use super::node::{Node, setting};
use super::stand_in::{ward, ward_monitor};
use super::statuses::Statuses;
use super::traffic::with_no_failed_request;
use crate::support::*;

/// The start and the values of each of the steady monitor's periods.
fn periods(node: &Node) -> Vec<(Value, Value)> {
    let history = node.status("steady")["history"].take();
    let periods = history.as_array().expect("it has a history").iter();
    periods
        .map(|period| (period["from"].clone(), period["running"].clone()))
        .collect()
}

#[test]
#[ignore = "needs the real node"]
fn no_request_fails_and_nothing_is_lost_from_the_released_version_and_back() {
    let node = Node::enter();
    let follows = format!("--set policy.resource={POLICY_NAME}");
    node.install_chart(
        setting("RELEASED_CHART").to_str().unwrap(),
        "released",
        &follows,
    );
    node.apply_policy(&project_file("examples/demo-policy.yaml"));
    let statuses = Statuses::record(&node);
    for name in ["steady", "drifting"] {
        node.apply_all(ward(name, "right", "first"));
    }
    for name in ["steady", "drifting"] {
        statuses.await_latest(name, "is Ready", |seen| seen.applied == "first");
    }
    // From here on, only the stored status knows that `first` was ever applied. No controller could work it out again.
    node.apply_all([ward_monitor("drifting", "never-rolled-out", "second")]);
    let drifting = statuses.await_latest("drifting", "drifts", |seen| {
        seen.revision == "second" && seen.action == "rollout-runtime"
    });
    let recorded = periods(&node);

    // Waits until only that version runs and writes statuses, which must then be as they were.
    let settle = |image_tag: &str, revision: &str| {
        node.await_riskgate_pods(&[image_tag; 2]);
        node.apply_all([ward_monitor("steady", "right", revision)]);
        statuses.await_latest("steady", &format!("has applied {revision}"), |seen| {
            seen.ready == "True" && seen.applied == revision
        });
        statuses.await_latest("drifting", "has its drifts", |seen| {
            seen.ready == "False" && seen.drifts == drifting.drifts
        });
        assert_eq!(periods(&node), recorded, "once {revision}");
    };
    with_no_failed_request(&node, &[], || {
        for (image_tag, revision) in [
            ("current", "upgraded"),
            ("released", "returned"),
            ("current", "upgraded-again"),
        ] {
            node.install_chart("deploy/chart", image_tag, &follows);
            settle(image_tag, revision);
        }
        node.tool(
            "helm",
            "rollback riskgate 1 -n riskgate --wait --timeout 3m",
        )
        .run()
        .exits(0);
        settle("released", "rolled-back");
    });

    statuses.never("a status was lost", |seen| {
        (seen.revision == "second" && seen.applied != "first")
            || (seen.revision != "first" && seen.ready.is_empty())
    });
}

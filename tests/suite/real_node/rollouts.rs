use super::node::Node;
use super::stand_in::ward;
use super::statuses::{Seen, Statuses};
use crate::support::*;

const WARDS: [&str; 5] = ["ward-1", "ward-2", "ward-3", "ward-4", "ward-5"];

/// As a rollout ends, the Service still leads to the old pod for a moment. Its answer must not count.
#[test]
#[ignore = "needs the real node"]
fn no_rollout_is_judged_by_the_answer_of_an_old_pod() {
    let node = Node::enter();
    node.install_with_policy(&project_file("examples/demo-policy.yaml"), "");
    let statuses = Statuses::record(&node);
    let roll_out = |image_tag: &str, revision: &str, is_done: fn(&Seen) -> bool| {
        node.apply_all(
            WARDS
                .iter()
                .flat_map(|name| ward(name, image_tag, revision)),
        );
        for name in WARDS {
            node.kubectl(&format!("rollout status deployment/{name} --timeout 3m"))
                .run()
                .exits(0);
            statuses.await_latest(name, &format!("has the status for {revision}"), |seen| {
                seen.revision == revision && is_done(seen)
            });
        }
    };

    roll_out("right", "first", |seen| seen.ready == "True");
    for round in 1..=2 {
        roll_out("wrong", &format!("wrong-{round}"), |seen| {
            seen.action == "rollout-model"
        });
        roll_out("right", &format!("right-{round}"), |seen| {
            seen.ready == "True"
        });
    }

    statuses.never("a monitor was Ready on the wrong model", |seen| {
        seen.is_current && seen.revision.starts_with("wrong") && seen.ready == "True"
    });
    statuses.never(
        "a revision with the wrong model counted as applied",
        |seen| seen.applied.starts_with("wrong"),
    );
    statuses.never(
        "a rollout of the right model asked for rollout-model",
        |seen| {
            seen.is_current && seen.revision.starts_with("right") && seen.action == "rollout-model"
        },
    );
}

use regex::Regex;

use super::node::{Node, code_blocks, first_containers};
use super::stand_in::{runtime, ward_monitor};
use super::statuses::Statuses;
use crate::support::*;

const POLICY: &str = "spec:\n  channels:\n    dev: {}\n    prod: {threshold: {max: 0.90}}\n";

fn runbook(language: &str) -> Vec<String> {
    code_blocks("docs/recall.md", "## In a cluster", language)
}

/// A site on the model that is to be recalled.
fn site(name: &str) -> [Value; 3] {
    let [deployment, service] = runtime(name, "registry.example/risk-api:1.3.4");
    let model = json!({"spec": {"desiredModelVersion": "risk-24h-1.3.0"}});
    [
        deployment,
        service,
        patched(ward_monitor(name, "1.3.4", "first"), model),
    ]
}

#[test]
#[ignore = "needs the real node"]
fn the_runbook_works_word_for_word() {
    let node = Node::enter();
    node.install_with_policy(POLICY, "");
    let statuses = Statuses::record(&node);
    let mut busan = site("busan");
    // Its pod outlasts its Deployment's count of it, and the other site's whole rollout.
    busan[0]["spec"]["template"]["spec"]["containers"][0]["lifecycle"] =
        json!({"preStop": {"sleep": {"seconds": 20}}});
    node.apply_all(site("seoul").into_iter().chain(busan));
    for name in ["seoul", "busan"] {
        statuses.await_latest(name, "is Ready", |seen| seen.ready == "True");
    }

    let [validate, look, enforce, move_seoul, stop_busan, wait] = &runbook("sh")[..] else {
        panic!("the runbook has other blocks than this scenario runs");
    };
    node.folder
        .write("policy.yaml", as_resource(POLICY) + &runbook("yaml")[0]);
    node.run_block(validate).exits(0);
    node.run_block(look)
        .exits(1)
        .says("exposed to CAPA-71: 2 running.");
    for block in [enforce, move_seoul, stop_busan] {
        node.run_block(block).exits(0);
    }
    node.run_block(wait)
        .exits(0)
        .says("No site is exposed to CAPA-71: 1 stopped, 1 clear.");
    // A pod is still listed for a moment after its containers have ended.
    let not_ended = "fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed";
    let running =
        first_containers(&node.get(&format!("/api/v1/namespaces/default/pods?{not_ended}"))).into();
    assert_eq!(each(&running, "image"), ["registry.example/risk-api:1.4.2"]);

    // The statuses now stand still, and still say that all is well.
    node.kubectl("scale -n riskgate deployment/riskgate --replicas 0")
        .run()
        .exits(0);
    node.await_riskgate_pods(&[]);
    let answer = node.run_block(look).exits(2).stdout;
    let unknown = Regex::new(r"(?m)^unknown +seoul .* Lease riskgate/riskgate").unwrap();
    assert!(unknown.is_match(&answer), "{answer}");
}

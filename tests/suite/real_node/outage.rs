use super::node::Node;
use super::stand_in::ward;
use crate::support::*;

const POLICY: &str =
    "spec:\n  channels:\n    dev: {protect: true}\n    prod: {threshold: {max: 0.90}}\n";

#[test]
#[ignore = "needs the real node"]
fn with_the_webhook_down_only_a_clinical_edit_fails() {
    let node = Node::enter();
    node.install_with_policy(POLICY, "");
    let kubectl = |arguments: &str| node.kubectl(arguments).run();
    let await_rollout =
        |name: &str| kubectl(&format!("rollout status deployment/{name} --timeout 3m")).exits(0);
    let pods_of = |name: &str| {
        let pods = node.get(&format!(
            "/api/v1/namespaces/default/pods?labelSelector=app%3D{name}"
        ));
        let pods = pods["items"].as_array().unwrap().iter();
        Vec::from_iter(pods.map(|pod| {
            (
                pod["metadata"]["name"].clone(),
                pod["status"]["phase"] == "Running",
            )
        }))
    };
    node.apply_all(ward("seoul", "right", "first"));
    kubectl("create namespace closing").exits(0);
    let in_closing = json!({"metadata": {"namespace": "closing"}});
    node.apply_all(
        ward("busan", "right", "first").map(|object| patched(object, in_closing.clone())),
    );
    await_rollout("seoul");
    kubectl("scale -n riskgate deployment/riskgate --replicas 0").exits(0);
    node.await_riskgate_pods(&[]);

    for clinical in [
        "set image deployment/seoul api=node.test/runtime:wrong",
        "annotate deployment seoul samd.tirosh.ai/high-risk-threshold=0.8",
        "annotate deployment seoul samd.tirosh.ai/version-url-",
    ] {
        kubectl(clinical).exits(1).says("failed calling webhook");
    }

    for of_another_team in [
        "create deployment shop --image node.test/runtime:right",
        "set image deployment/shop runtime=node.test/runtime:wrong",
        "create configmap shop --from-literal modelVersion=7",
        "label configmap shop team=sales",
    ] {
        kubectl(of_another_team).exits(0);
    }
    await_rollout("shop");
    kubectl("delete deployment,configmap shop").exits(0);

    for replacement in [
        "delete pods -l app=seoul",
        "rollout restart deployment/seoul",
    ] {
        let before = pods_of("seoul");
        kubectl(replacement).exits(0);
        eventually(
            &format!("a new pod runs after {replacement}"),
            || matches!(&pods_of("seoul")[..], [(name, true)] if before.iter().all(|(old, _)| old != name)),
        );
    }

    kubectl("delete namespace closing --timeout 2m").exits(0);
    kubectl("scale deployment seoul --replicas 0").exits(0);
    eventually("the site has stopped", || pods_of("seoul").is_empty());
}
